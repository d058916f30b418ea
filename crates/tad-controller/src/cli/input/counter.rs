//! Counters: readings that only grow, until a restart sets them back.

use jiff::Timestamp;

/// The growth a second between each reading and the one before it.
///
/// A reading below the one before it is a reset. Nobody knows how much was counted in that
/// interval, so it gives no point.
pub(super) fn rates(readings: &[(Timestamp, f64)]) -> Vec<(Timestamp, f64)> {
    let rate = |pair: &[(Timestamp, f64)]| {
        let ((then, before), (now, after)) = (pair[0], pair[1]);
        let rate = (after - before) / now.duration_since(then).as_secs_f64();
        (after >= before && rate.is_finite()).then_some((now, rate))
    };
    readings.windows(2).filter_map(rate).collect()
}

/// Whether the readings grow, and their few falls go most of the way to zero.
pub(super) fn looks_like_one(readings: &[(Timestamp, f64)]) -> bool {
    let rises = count(readings, |before, after| after > before);
    let resets = count(readings, |before, after| after < before / 2.0);
    let falls = count(readings, |before, after| after < before);
    rises >= 10 && falls == resets && falls * 10 <= rises
}

/// More than a quarter of the readings are below the one before them.
pub(super) fn falls_too_often(readings: &[(Timestamp, f64)]) -> bool {
    let falls = count(readings, |before, after| after < before);
    falls > 1 && falls * 4 > readings.len()
}

fn count(readings: &[(Timestamp, f64)], step: fn(f64, f64) -> bool) -> usize {
    readings
        .windows(2)
        .filter(|pair| step(pair[0].1, pair[1].1))
        .count()
}
