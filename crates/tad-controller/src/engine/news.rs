//! Runs a detector on a series, and picks the anomalies that no earlier run has reported. Pure.

use crate::detect::{Algorithm, Anomaly, Detection, Detector, Progress, Rates};
use crate::store::{Buckets, Series};

/// The verdicts on a series of either kind. AUTO goes on `from` its progress in the buckets before
/// these, and gives its progress at the `bookmark`, if the series has begun by then.
pub fn detect(
    detector: &Detector,
    series: &Series,
    from: Option<&Progress>,
    bookmark: Option<i64>,
) -> (Detection, Option<Progress>) {
    let Some(buckets) = &series.buckets else {
        return (detector.run(&series.times, &series.values), None);
    };
    let keep_at = bookmark.map(|time| series.times.partition_point(|end| *end <= time));
    let keep_at = keep_at.filter(|at| *at > 0 || from.is_some());
    detector.resume(&rates(series, buckets, &series.values), from, keep_at)
}

pub(super) fn rates<'a>(series: &Series, buckets: &'a Buckets, values: &'a [f64]) -> Rates<'a> {
    let start = series.times.first().copied().unwrap_or_default();
    Rates {
        others: &buckets.others,
        // A bucket's time is its end.
        watched_since: buckets.watched_since + buckets.width,
        ..Rates::new(start, buckets.width, values)
    }
}

/// A point that a late flow has changed is news only if it was normal without that flow.
pub(super) fn among(
    detector: &Detector,
    series: &Series,
    from: Option<&Progress>,
    detection: &Detection,
) -> Vec<Anomaly> {
    let mut news = detection.anomalies.clone();
    match (&series.buckets, &series.earlier) {
        (Some(buckets), _) => match &buckets.earlier {
            None => news.retain(|anomaly| anomaly.index >= buckets.first_new),
            Some(earlier) => {
                let before = detector
                    .resume(&rates(series, buckets, earlier), from, None)
                    .0;
                news.retain(|anomaly| !was_reported(detector, anomaly, detection, &before));
            }
        },
        (None, Some(earlier)) => keep_new_points(detector, series, earlier, &mut news),
        (None, None) => {}
    }
    news
}

/// AUTO reports an incident once, even if late flows move its alarm to another bucket.
fn was_reported(
    detector: &Detector,
    anomaly: &Anomaly,
    now: &Detection,
    before: &Detection,
) -> bool {
    match now.incident_at(anomaly.index) {
        Some(new) if detector.algorithm() == Algorithm::Auto => {
            (before.incidents.iter()).any(|old| {
                let is_same_kind = old.reason == new.reason || old.alarm.abs_diff(new.alarm) <= 5;
                is_same_kind && old.onset < new.end && new.onset < old.end
            })
        }
        _ => (before.anomalies)
            .binary_search_by_key(&anomaly.index, |old| old.index)
            .is_ok(),
    }
}

fn keep_new_points(
    detector: &Detector,
    series: &Series,
    earlier: &[Option<f64>],
    anomalies: &mut Vec<Anomaly>,
) {
    anomalies.retain(|a| earlier[a.index] != Some(series.values[a.index]));
    if anomalies.iter().all(|a| earlier[a.index].is_none()) {
        return;
    }
    let seen = series.times.iter().zip(earlier);
    let (times, values): (Vec<i64>, Vec<f64>) = seen
        .filter_map(|(&time, &value)| Some((time, value?)))
        .unzip();
    let before = detector.run(&times, &values).anomalies;
    let reported: Vec<i64> = before.iter().map(|a| times[a.index]).collect();
    anomalies.retain(|a| reported.binary_search(&series.times[a.index]).is_err());
}
