//! Theia's three detectors.

use tad_controller::detect::Algorithm::{Arima, Dbscan, Ewma};
use tad_controller::detect::Parameters;

use crate::traffic::{eventful, noisy, times};
use crate::{NONE, detect, detect_with, flagged};

#[test]
fn ewma_starts_from_zero_and_so_flags_the_start_as_theia_does() {
    let detection = detect(Ewma, &[80.0, 80.0, 88.0, 80.0]);
    assert_eq!(detection.expected, [40.0, 60.0, 74.0, 77.0]);
    assert_eq!(detection.std_dev, Some(4.0));
    assert_eq!(flagged(&detection), [0, 1, 2]);
    assert!(detect(Ewma, &[80.0]).anomalies.is_empty());
}

#[test]
fn alpha_and_threshold_override_the_defaults() {
    let parameters = Parameters {
        alpha: Some(0.75),
        threshold: Some(2.0),
        ..NONE
    };
    let detection = detect_with(Ewma, parameters, &times(4), &[80.0, 80.0, 88.0, 80.0]);
    assert_eq!(detection.expected[..2], [60.0, 75.0]);
    assert_eq!(flagged(&detection), [0]);
}

#[test]
fn dbscan_flags_every_point_of_a_series_under_four_as_theia_does() {
    let detection = detect(Dbscan, &[5.0; 3]);
    assert_eq!(flagged(&detection), [0, 1, 2]);
    assert!(detection.too_short);
}

#[test]
fn dbscan_agrees_with_its_definition() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let values: Vec<f64> = (0..rng.usize(..40))
            .map(|_| f64::from(rng.u8(..60)))
            .collect();
        let (eps, min_samples) = (f64::from(rng.u8(1..6)), rng.usize(1..6));
        let near = |x: f64| values.iter().copied().filter(move |y| (x - y).abs() <= eps);
        let is_noise = |&i: &usize| near(values[i]).all(|y| near(y).count() < min_samples);
        let noise: Vec<usize> = (0..values.len()).filter(is_noise).collect();
        let parameters = Parameters {
            eps: Some(eps),
            min_samples: Some(min_samples as i64),
            ..NONE
        };
        assert_eq!(
            flagged(&detect_with(
                Dbscan,
                parameters,
                &times(values.len()),
                &values
            )),
            noise
        );
    }
}

#[test]
fn arima_forecasts_from_earlier_points_only() {
    let values = &eventful(2)[..300];
    let whole = detect(Arima, values).expected;
    for cut in 4..120 {
        let mut changed = values[..cut].to_vec();
        changed[cut - 1] *= 50.0;
        assert_eq!(detect(Arima, &changed).expected, whole[..cut]);
    }
}

#[test]
fn arima_forecasts_an_arima_process_almost_as_well_as_its_true_model() {
    let shocks = noisy(5, 3000, 1e6, |_| 0.0);
    let (mut level, mut change, mut values) = (5e9, 0.0, Vec::new());
    for pair in shocks.windows(2) {
        change = 0.6 * change + pair[1] + 0.3 * pair[0];
        level += change;
        values.push(level);
    }
    let forecasts = detect(Arima, &values).expected;
    let error: f64 = values
        .iter()
        .zip(forecasts)
        .skip(200)
        .map(|(x, f)| (x - f).powi(2))
        .sum();
    let ideal: f64 = shocks[201..].iter().map(|shock| shock * shock).sum();
    assert!((0.98..1.03).contains(&(error / ideal)), "{}", error / ideal);
}

#[test]
fn arima_judges_a_series_with_zeros_and_a_quiet_one_at_a_high_rate() {
    let mut values = noisy(1, 60, 2e7, |_| 1e9);
    assert!(
        detect(Arima, &values)
            .expected
            .iter()
            .all(|f| (0.8e9..1.2e9).contains(f))
    );
    (values[0], values[10], values[40]) = (0.0, 0.0, 9e9);
    let alarms = flagged(&detect(Arima, &values));
    assert!(alarms.contains(&40) && alarms.len() <= 3, "{alarms:?}");
    assert!(detect(Arima, &[1.0, 9e9, 1.0]).anomalies.is_empty());
}
