//! What all four detectors must survive or refuse.

use tad_controller::detect::Algorithm::{self, Arima, Auto, Dbscan, Ewma};
use tad_controller::detect::{Detector, Parameters};

use crate::traffic::times;
use crate::{NONE, detect_with};

#[test]
fn extreme_values_and_times_give_finite_answers() {
    let top = u64::MAX as f64;
    let palettes: [&[f64]; 6] = [
        &[0.0],
        &[top],
        &[0.0, top],
        &[top, top - 4096.0],
        &[0.0, 1e-300, 1.0, -5.0],
        &[f64::MAX, f64::MIN, 0.0, 5e-324],
    ];
    let mut rng = fastrand::Rng::with_seed(9);
    for (palette, count) in palettes
        .into_iter()
        .flat_map(|p| [0, 1, 2, 4, 30, 700].map(|n| (p, n)))
    {
        let values: Vec<f64> = (0..count).map(|_| *rng.choice(palette).unwrap()).collect();
        let mut wild: Vec<i64> = (0..count)
            .map(|_| rng.choice([i64::MIN, 0, 86_400, i64::MAX]).unwrap())
            .collect();
        wild.sort_unstable();
        for algorithm in Algorithm::ALL {
            for times in [&times(count), &wild] {
                let detection = detect_with(algorithm, NONE, times, &values);
                assert_eq!(detection.expected.len(), count);
                let severities = detection.anomalies.iter().map(|a| &a.severity);
                let mut numbers = detection
                    .expected
                    .iter()
                    .chain(severities)
                    .chain(&detection.std_dev);
                assert!(numbers.all(|x| x.is_finite()), "{algorithm} on {palette:?}");
            }
        }
    }
}

#[test]
fn a_bad_parameter_is_named() {
    let cases = [
        (
            Ewma,
            Parameters {
                alpha: Some(0.0),
                ..NONE
            },
            "alpha must be above 0 and at most 1, not 0",
        ),
        (
            Arima,
            Parameters {
                threshold: Some(f64::NAN),
                ..NONE
            },
            "threshold must be a number above 0, not NaN",
        ),
        (
            Dbscan,
            Parameters {
                min_samples: Some(0),
                ..NONE
            },
            "minSamples must be at least 1, not 0",
        ),
        (
            Auto,
            Parameters {
                sensitivity: Some(2.0),
                ..NONE
            },
            "sensitivity must be from 0 to 1, not 2",
        ),
        (
            Auto,
            Parameters {
                eps: Some(1.0),
                ..NONE
            },
            "eps does not apply to AUTO",
        ),
    ];
    for (algorithm, parameters, message) in cases {
        assert_eq!(
            Detector::new(algorithm, &parameters)
                .unwrap_err()
                .to_string(),
            message
        );
    }
}
