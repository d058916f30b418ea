//! Summary statistics.

/// The sample standard deviation, or `None` for fewer than two values.
///
/// Measured from the first value, so that a constant series gives exactly zero
/// and small changes on a huge level are not rounded away.
pub(super) fn sample_std_dev(values: &[f64]) -> Option<f64> {
    let [origin, _, ..] = values else {
        return None;
    };
    let count = values.len() as f64;
    let mean = values.iter().map(|x| x - origin).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|x| (x - origin - mean).powi(2)).sum();
    Some((squares / (count - 1.0)).sqrt().min(f64::MAX))
}
