//! When something that repeats is due: a cron line in a time zone. Also reads durations.

mod cron;
pub mod duration;

use std::time::Duration;

use croner::Cron;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, Zoned};

/// How far the clocks of two healthy machines may differ.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// A cron line and its time zone, both checked.
#[derive(Clone, Debug)]
pub struct Timetable {
    cron: Cron,
    /// The line names its hours, so each of its times is due once, also on the days that the clocks
    /// change.
    names_hours: bool,
    zone: TimeZone,
}

/// What is wrong with a timetable. It prints as `schedule must be a cron line …`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {problem}")]
pub struct Invalid {
    /// `schedule` or `timeZone`, as a CronJob names them.
    pub field: &'static str,
    pub problem: String,
}

impl Timetable {
    /// Reads a cron line. The zone is an IANA name, UTC by default. A line that is never due after
    /// `now`, such as one for 30 February, is refused.
    pub fn new(line: &str, zone: Option<&str>, now: Timestamp) -> Result<Self, Invalid> {
        let timetable = Self {
            cron: cron::parse(line)?,
            names_hours: cron::names_hours(line),
            zone: time_zone(zone.unwrap_or("UTC"))?,
        };
        match timetable.next_after(now) {
            Some(_) => Ok(timetable),
            None => Err(Invalid {
                field: "schedule",
                problem: format!("{line:?} is never due"),
            }),
        }
    }

    /// The first time that is due after `time`.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = |time: &Zoned| self.cron.find_next_occurrence(time, false).ok();
        let all = std::iter::successors(next(&self.reading_at(time)?), next);
        (all.map_while(|reading| self.time_of(&reading))).find(|next| *next > time)
    }

    /// When `count` more times have come due after `time`.
    pub fn nth_after(&self, time: Timestamp, count: usize) -> Option<Timestamp> {
        (0..count).try_fold(time, |time, _| self.next_after(time))
    }

    /// The latest time that is due after `last` and by `now`. After an outage, one run replaces
    /// all that were missed.
    pub fn due(&self, last: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.next_after(last).filter(|first| *first <= now)?;
        let latest = (self.cron).find_previous_occurrence(&self.reading_at(now)?, true);
        let latest = latest.ok().and_then(|reading| self.time_of(&reading));
        Some(latest.map_or(first, |latest| latest.clamp(first, now)))
    }

    /// What the line is matched against. For named hours it is the wall clock, as if that were UTC.
    fn reading_at(&self, time: Timestamp) -> Option<Zoned> {
        let zoned = time.to_zoned(self.zone.clone());
        match self.names_hours {
            true => zoned.datetime().to_zoned(TimeZone::UTC).ok(),
            false => Some(zoned),
        }
    }

    /// A reading that the clock shows twice counts the first time. One that it skips counts at the jump.
    fn time_of(&self, reading: &Zoned) -> Option<Timestamp> {
        if !self.names_hours {
            return Some(reading.timestamp());
        }
        let time = self.zone.to_ambiguous_timestamp(reading.datetime());
        let earlier = time.earlier().ok()?;
        match time.offset() {
            AmbiguousOffset::Gap { .. } => Some(self.zone.following(earlier).next()?.timestamp()),
            _ => Some(earlier),
        }
    }
}

/// Whether `time`, which should have passed, was read from a clock that was ahead of ours.
pub fn is_ahead(time: Timestamp, now: Timestamp) -> bool {
    time.duration_since(now) > CLOCK_SKEW
}

/// How long to sleep before looking again at something that is due at `time`. It is at most ten
/// minutes, because timers do not notice when the wall clock is set.
pub fn wait_until(time: Timestamp) -> Duration {
    let wait = Duration::try_from(time.duration_since(Timestamp::now()));
    wait.unwrap_or_default().min(Duration::from_secs(600))
}

fn time_zone(name: &str) -> Result<TimeZone, Invalid> {
    let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or_else(|| Invalid {
        field: "timeZone",
        problem: format!("must be an IANA time zone such as Europe/Paris, not {name:?}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        format!("2025-{text}:00Z").parse().unwrap()
    }

    #[test]
    fn one_run_replaces_all_that_were_missed() {
        let last = at("01-01T10:00");
        let timetable = Timetable::new("0/15 * * * *", None, last).unwrap();
        let due = |now| timetable.due(last, at(now));
        assert_eq!(due("01-01T10:14"), None);
        assert_eq!(due("01-01T10:15"), Some(at("01-01T10:15")));
        assert_eq!(due("03-01T07:40"), Some(at("03-01T07:30")));
    }

    /// The runs in the first 20 hours after `midnight` in Paris.
    fn runs(line: &str, midnight: Timestamp) -> usize {
        let timetable = Timetable::new(line, Some("Europe/Paris"), midnight).unwrap();
        let (mut last, mut runs) = (midnight, 0);
        for minutes in 0..=20 * 60 {
            let now = midnight + SignedDuration::from_mins(minutes);
            if let Some(due) = timetable.due(last, now) {
                assert_eq!((due, timetable.next_after(last)), (now, Some(now)));
                (last, runs) = (due, runs + 1);
            }
        }
        runs
    }

    #[test]
    fn no_run_is_skipped_or_doubled_on_the_days_that_the_clocks_change() {
        for midnight in [at("03-29T23:00"), at("10-25T22:00")] {
            for (line, count) in [
                ("30 2 * * *", 1),
                ("30 2,14 * * *", 2),
                ("0 30 1-4 * * *", 4),
                ("*/15 * * * *", 80),
                ("@hourly", 20),
            ] {
                assert_eq!(runs(line, midnight), count, "{line} after {midnight}");
            }
        }
    }
}
