//! The detectors, through their public interface.
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "test helpers")]

mod bad_input;
mod classic;
mod cluster;
mod rates;
mod reference_cloud;
mod reference_nab;
mod reference_series;
mod reference_traffic;
mod traffic;

use std::path::PathBuf;

use tad_controller::detect::{Algorithm, Detection, Detector, Parameters};

const NONE: Parameters = Parameters {
    alpha: None,
    threshold: None,
    eps: None,
    min_samples: None,
    sensitivity: None,
};

/// Runs `algorithm` with its defaults on points five minutes apart.
fn detect(algorithm: Algorithm, values: &[f64]) -> Detection {
    detect_with(
        algorithm,
        Parameters::default(),
        &traffic::times(values.len()),
        values,
    )
}

fn detect_with(
    algorithm: Algorithm,
    parameters: Parameters,
    times: &[i64],
    values: &[f64],
) -> Detection {
    Detector::new(algorithm, &parameters)
        .unwrap()
        .run(times, values)
}

fn flagged(detection: &Detection) -> Vec<usize> {
    detection
        .anomalies
        .iter()
        .map(|anomaly| anomaly.index)
        .collect()
}

fn reference_path(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("REFERENCE_DIR").expect("REFERENCE_DIR is not set")).join(path)
}
