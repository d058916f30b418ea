//! The detectors: pure functions from one series to its verdicts.
//!
//! Nothing here knows of Kubernetes, ClickHouse or files, and it needs only the
//! standard library. The same series always gives the same answer, so both engines
//! write the same rows.

mod arima;
mod auto;
mod dbscan;
mod episode;
mod ewma;
mod parameters;
mod rates;
mod stats;
mod verdict;

pub use auto::Limits;
use episode::Episode;
pub use episode::Minimums;
use parameters::Settings;
pub use parameters::{Algorithm, ParameterError, Parameters, UnknownAlgorithm};
pub use rates::Rates;
pub use verdict::{Anomaly, Detection, Incident, Reason};

/// An algorithm with checked parameters, ready for any number of series.
#[derive(Clone, Copy, Debug)]
pub struct Detector {
    settings: Settings,
    minimums: Minimums,
}

impl Detector {
    /// Checks `parameters` and fills in the defaults.
    pub fn new(algorithm: Algorithm, parameters: &Parameters) -> Result<Self, ParameterError> {
        Ok(Self {
            settings: parameters.resolve(algorithm)?,
            minimums: Minimums::default(),
        })
    }

    /// AUTO with other `limits` than a sensitivity gives, to compare them on labelled series.
    pub fn auto_with(limits: Limits) -> Self {
        Self {
            settings: Settings::Auto {
                sensitivity: 0.5,
                limits,
            },
            minimums: Minimums::default(),
        }
    }

    /// Makes the detector leave out incidents that are too small or too short.
    pub fn with_minimums(self, minimums: Minimums) -> Result<Self, ParameterError> {
        minimums.check()?;
        Ok(Self { minimums, ..self })
    }

    /// The algorithm that this detector runs.
    pub(crate) fn algorithm(&self) -> Algorithm {
        match self.settings {
            Settings::Ewma { .. } => Algorithm::Ewma,
            Settings::Arima { .. } => Algorithm::Arima,
            Settings::Dbscan { .. } => Algorithm::Dbscan,
            Settings::Auto { .. } => Algorithm::Auto,
        }
    }

    /// Judges one series of finite `values`, in any unit.
    ///
    /// `times` holds each value's Unix time in seconds, in ascending order. Only
    /// AUTO reads it; the others take the points as evenly spaced.
    pub fn run(&self, times: &[i64], values: &[f64]) -> Detection {
        let std_dev = stats::sample_std_dev(values);
        let spread = std_dev.unwrap_or(0.0);
        let runs = |anomalies| Episode::from_runs(anomalies, values.len());
        let (expected, episodes) = match self.settings {
            Settings::Ewma { alpha, threshold } => {
                let expected = ewma::smooth(values, alpha);
                let anomalies = match std_dev {
                    Some(spread) => verdict::deviations(values, &expected, spread, threshold),
                    None => Vec::new(),
                };
                (expected, runs(anomalies))
            }
            Settings::Arima { threshold } => {
                let expected = arima::forecasts(values);
                let anomalies = verdict::deviations(values, &expected, spread, threshold);
                (expected, runs(anomalies))
            }
            Settings::Dbscan { eps, min_samples } => (
                vec![0.0; values.len()],
                runs(dbscan::noise(values, eps, min_samples)),
            ),
            Settings::Auto { limits, .. } => auto::judge(times, values, limits),
        };
        // A point stands for the time since the point before it.
        let seconds =
            |first: usize, last: usize| match (times.get(first.saturating_sub(1)), times.get(last))
            {
                (Some(from), Some(to)) => to.abs_diff(*from),
                _ => 0,
            };
        let (anomalies, incidents) = self.minimums.report(episodes, values, &expected, seconds);
        Detection {
            expected,
            anomalies,
            std_dev,
            too_short: values.len() < self.min_points(),
            incidents,
        }
    }

    /// Judges the traffic of one series, in bits a second.
    ///
    /// AUTO uses the rules that are made for paging, and gives one anomaly for each incident.
    /// The other algorithms judge the known buckets as [`run`](Self::run) does.
    pub fn run_rates(&self, rates: &Rates) -> Detection {
        let Settings::Auto { sensitivity, .. } = self.settings else {
            return self.run_on_known_buckets(rates);
        };
        let known: Vec<f64> = rates.known().map(|(_, rate)| rate).collect();
        let (expected, episodes) = rates::judge(rates, sensitivity);
        let seconds = |first: usize, last: usize| {
            ((last - first + 1) as u64).saturating_mul(rates.interval.unsigned_abs())
        };
        let (anomalies, incidents) =
            self.minimums
                .report(episodes, rates.values, &expected, seconds);
        Detection {
            expected,
            anomalies,
            std_dev: stats::sample_std_dev(&known),
            too_short: rates.is_too_short(),
            incidents,
        }
    }

    fn run_on_known_buckets(&self, rates: &Rates) -> Detection {
        let (buckets, values): (Vec<usize>, Vec<f64>) = rates.known().unzip();
        let times: Vec<i64> = buckets.iter().map(|&bucket| rates.time(bucket)).collect();
        let mut detection = self.run(&times, &values);
        let mut expected = vec![0.0; rates.values.len()];
        for (&bucket, &value) in buckets.iter().zip(&detection.expected) {
            expected[bucket] = value;
        }
        for anomaly in &mut detection.anomalies {
            anomaly.index = buckets[anomaly.index];
        }
        for incident in &mut detection.incidents {
            incident.onset = buckets[incident.onset];
            incident.alarm = buckets[incident.alarm];
            incident.end = buckets[incident.end - 1] + 1;
        }
        Detection {
            expected,
            ..detection
        }
    }

    /// The length of the shortest series on which a verdict means something.
    pub(crate) fn min_points(&self) -> usize {
        match self.settings {
            Settings::Ewma { .. } => 2,
            Settings::Arima { .. } => arima::WARM_UP + 1,
            Settings::Dbscan { min_samples, .. } => min_samples,
            Settings::Auto { .. } => auto::WARM_UP + 1,
        }
    }
}
