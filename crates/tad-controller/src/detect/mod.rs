//! The detectors: pure functions from one series to its verdicts.
//!
//! Nothing here knows of Kubernetes, ClickHouse or files.
//! The same series always gives the same answer, so both engines
//! write the same rows.

mod arima;
mod auto;
mod dbscan;
mod ewma;
mod minimums;
mod parameters;
mod rates;
mod stats;
mod verdict;

pub use auto::Progress;
pub use minimums::Minimums;
use parameters::Settings;
pub use parameters::{Algorithm, ParameterError, Parameters, UnknownAlgorithm};
use rates::Resampled;
pub use rates::{Measure, Rates};
pub use verdict::{Anomaly, Detection, Incident, Reason};

/// An algorithm with checked parameters, ready for any number of series.
#[derive(Clone, Copy, Debug, PartialEq)]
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

    /// Makes the detector leave out incidents that are too small or too short.
    pub fn with_minimums(self, minimums: Minimums) -> Result<Self, ParameterError> {
        let least = minimums.throughput.unwrap_or(0.0);
        let in_range = least >= 0.0 && least.is_finite();
        parameters::require("minThroughput", least, in_range, "a number, 0 or more")?;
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

    /// Judges one series of finite `values`, in bits a second.
    ///
    /// `times` holds each value's Unix time in seconds, in ascending order. AUTO puts the points
    /// into buckets. The others take them as evenly spaced.
    pub fn run(&self, times: &[i64], values: &[f64]) -> Detection {
        self.run_in(1.0, times, values)
    }

    /// The same for values of which 1 stands for `unit` bits a second. Only AUTO knows of sizes.
    pub fn run_in(&self, unit: f64, times: &[i64], values: &[f64]) -> Detection {
        let std_dev = stats::sample_std_dev(values);
        let deviating = |expected: Vec<f64>, threshold| {
            let flagged = std_dev.map(|it| verdict::deviations(values, &expected, it, threshold));
            (expected, flagged.unwrap_or_default())
        };
        let (expected, flagged) = match self.settings {
            Settings::Ewma { alpha, threshold } => {
                deviating(ewma::smooth(values, alpha), threshold)
            }
            Settings::Arima { threshold } => deviating(arima::forecasts(values), threshold),
            Settings::Dbscan { eps, min_samples } => (
                vec![0.0; values.len()],
                dbscan::noise(values, eps, min_samples),
            ),
            Settings::Auto { .. } => return self.run_on_buckets_of(unit, times, values),
        };
        let (anomalies, incidents) = self.minimums.report(&flagged, times, values, &expected);
        Detection {
            expected,
            anomalies,
            std_dev,
            too_short: values.len() < self.min_points(),
            incidents,
        }
    }

    /// Judges the buckets of one series. AUTO gives one anomaly for each incident. The other
    /// algorithms judge the known buckets as [`run`](Self::run) does.
    pub fn run_rates(&self, rates: &Rates) -> Detection {
        self.resume(rates, None, None).0
    }

    /// The same for the rest of a series, of which AUTO has judged the start up to `from`. It also
    /// gives AUTO's progress just before the bucket with the index `keep_at`.
    pub fn resume(
        &self,
        rates: &Rates,
        from: Option<&Progress>,
        keep_at: Option<usize>,
    ) -> (Detection, Option<Progress>) {
        let (buckets, known): (Vec<usize>, Vec<f64>) = rates.known().unzip();
        let Settings::Auto { sensitivity } = self.settings else {
            let times = Vec::from_iter(buckets.iter().map(|&it| rates.time(it as i64)));
            let mut detection = self.run(&times, &known);
            let mut expected = vec![0.0; rates.values.len()];
            for (&bucket, &value) in buckets.iter().zip(&detection.expected) {
                expected[bucket] = value;
            }
            detection.reindex(expected, |point| buckets[point]);
            return (detection, None);
        };
        let mut detection = Detection {
            std_dev: stats::sample_std_dev(&known),
            ..Detection::default()
        };
        let mut progress = from.map_or_else(|| Progress::new(rates, sensitivity), Clone::clone);
        let (end, minimums) = (rates.values.len(), &self.minimums);
        let middle = keep_at.unwrap_or(0).min(end);
        progress.judge(rates, 0..middle, minimums, &mut detection);
        let kept = keep_at.map(|_| progress.clone());
        progress.judge(rates, middle..end, minimums, &mut detection);
        (detection, kept)
    }

    fn run_on_buckets_of(&self, unit: f64, times: &[i64], values: &[f64]) -> Detection {
        let even = Resampled::new(times, values);
        let rates = Rates::new(even.start, even.interval, &even.values);
        let mut detection = self.run_rates(&Rates { unit, ..rates });
        let expected = even
            .buckets
            .iter()
            .map(|&it| detection.expected[it])
            .collect();
        // A bucket stands for its last point.
        let point = |bucket| even.buckets.partition_point(|&it| it <= bucket).max(1) - 1;
        detection.reindex(expected, point);
        detection
    }

    /// The length of the shortest series on which a verdict means something.
    pub(crate) fn min_points(&self) -> usize {
        match self.settings {
            Settings::Ewma { .. } => 2,
            Settings::Arima { .. } => arima::WARM_UP + 1,
            Settings::Dbscan { min_samples, .. } => min_samples,
            Settings::Auto { .. } => auto::WARM_UP as usize + 1,
        }
    }
}
