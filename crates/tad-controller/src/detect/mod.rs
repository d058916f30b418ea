//! The detectors: pure functions from one series to its verdicts.
//!
//! Nothing here knows of Kubernetes, ClickHouse or files, and it needs only the
//! standard library. The same series always gives the same answer, which is what
//! lets both engines write the same rows.

mod arima;
mod auto;
mod dbscan;
mod ewma;
mod parameters;
mod stats;
mod verdict;

use parameters::Settings;
pub use parameters::{Algorithm, ParameterError, Parameters, UnknownAlgorithm};
pub use verdict::{Anomaly, Detection, Reason};

/// An algorithm with checked parameters, ready for any number of series.
#[derive(Clone, Copy, Debug)]
pub struct Detector {
    settings: Settings,
}

impl Detector {
    /// Checks `parameters` and fills in the defaults.
    pub fn new(algorithm: Algorithm, parameters: &Parameters) -> Result<Self, ParameterError> {
        let settings = parameters.resolve(algorithm)?;
        Ok(Self { settings })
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

    /// Judges one series of finite `values`.
    ///
    /// `times` holds each value's Unix time in seconds, in ascending order. Only
    /// AUTO reads it; the others take the points as evenly spaced.
    pub fn run(&self, times: &[i64], values: &[f64]) -> Detection {
        let std_dev = stats::sample_std_dev(values);
        let spread = std_dev.unwrap_or(0.0);
        let (expected, anomalies) = match self.settings {
            Settings::Ewma { alpha, threshold } => {
                let expected = ewma::smooth(values, alpha);
                let anomalies = match std_dev {
                    Some(spread) => verdict::deviations(values, &expected, spread, threshold),
                    None => Vec::new(),
                };
                (expected, anomalies)
            }
            Settings::Arima { threshold } => {
                let expected = arima::forecasts(values);
                let anomalies = verdict::deviations(values, &expected, spread, threshold);
                (expected, anomalies)
            }
            Settings::Dbscan { eps, min_samples } => (
                vec![0.0; values.len()],
                dbscan::noise(values, eps, min_samples),
            ),
            Settings::Auto { sensitivity } => auto::judge(times, values, sensitivity),
        };
        Detection {
            expected,
            anomalies,
            std_dev,
            too_short: values.len() < self.min_points(),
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
