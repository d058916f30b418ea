//! The daily and weekly pattern of a series, and rates that are far from it.

use super::history::History;
use super::side::{Change, Side};
use super::sudden::matters;
use crate::detect::stats::median;

/// The rate must be held for this many minutes.
const MINUTES: u32 = 8;

/// It is compared with the rates that were held for this many minutes on earlier days.
const PRECEDENT: u32 = 3;

/// How many times beyond those it must be.
const FACTOR: f64 = 2.5;

/// The same in the first week, when the first weekend may be still to come.
const FIRST_WEEK_FACTOR: f64 = 6.0;

/// The days to compare with: the same weekday once there are two of them, and until then
/// every day of the last week.
fn like_days(history: &History) -> &'static [u32] {
    match history.days_ago(14) {
        Some(_) => &[7, 14, 21, 28],
        None => &[1, 2, 3, 4, 5, 6, 7],
    }
}

/// The usual level at this time of day, if there is an earlier day.
pub(super) fn typical(history: &History) -> Option<f64> {
    let levels = like_days(history)
        .iter()
        .filter_map(|&days| history.level_days_ago(days));
    median(&mut levels.collect::<Vec<_>>())
}

/// Judges the latest bucket.
pub(super) fn find(history: &History, strictness: f64) -> Option<Change> {
    history.days_ago(2)?;
    let (buckets, run) = (
        history.clock.buckets(MINUTES),
        history.clock.buckets(PRECEDENT),
    );
    let latest = &history.normal[history.normal.len().checked_sub(buckets)?..];
    let factor = history.days_ago(7).map_or(FIRST_WEEK_FACTOR, |_| FACTOR);
    let factor = 1.0 + (factor - 1.0) * strictness;
    let days = like_days(history);

    [Side::Rise, Side::Fall].into_iter().find_map(|side| {
        let held = side.held(latest);
        let is_beyond = |rate: f64| side.is_beyond(held, side.stretch(rate, factor));
        // Nearly every bucket is near the level of the first like day, which is quick to see.
        if history
            .level_days_ago(days[0])
            .is_some_and(|level| !is_beyond(level))
        {
            return None;
        }
        let usual = typical(history)?;
        if !is_beyond(usual) || !matters(history, side, held, usual) {
            return None;
        }
        let on_day = |days: u32| side.record(&history.rates[history.same_time(days)], run);
        let records: Vec<f64> = days
            .iter()
            .map(|&days| on_day(days))
            .filter(|r| !r.is_nan())
            .collect();
        let mut record = records.iter().fold(usual, |a, &b| side.further(a, b));
        // If yesterday too was unlike its weekday, the series has changed for good.
        if side.is_beyond(on_day(1), side.stretch(on_day(8), factor.sqrt())) {
            record = side.further(record, side.stretch(on_day(1), factor));
        }
        // A short burst on a timetable is for the rules on sudden changes to judge.
        if side == Side::Rise {
            record = record.max(side.record(&history.rates[history.same_time(days[0])], 1));
        }
        (records.len() >= 2 && is_beyond(record)).then(|| Change {
            side,
            usual,
            limit: side.stretch(record, factor),
            buckets,
            run,
            breaks_pattern: true,
        })
    })
}
