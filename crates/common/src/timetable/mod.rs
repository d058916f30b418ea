//! When something that repeats is due: a cron line in a time zone. Also reads durations.

mod cron;
pub mod duration;

use std::time::Duration;

use croner::Cron;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// A cron line and its time zone, both checked.
#[derive(Clone, Debug)]
pub struct Timetable {
    cron: Cron,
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
        let next = self
            .cron
            .find_next_occurrence(&time.to_zoned(self.zone.clone()), false);
        next.ok().map(|next| next.timestamp())
    }

    /// When `count` more times have come due after `time`.
    pub fn nth_after(&self, time: Timestamp, count: usize) -> Option<Timestamp> {
        (0..count).try_fold(time, |time, _| self.next_after(time))
    }

    /// The latest time that is due after `last` and by `now`. After an outage, one run replaces
    /// all that were missed.
    pub fn due(&self, last: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.next_after(last).filter(|first| *first <= now)?;
        let latest = self
            .cron
            .find_previous_occurrence(&now.to_zoned(self.zone.clone()), true);
        Some(latest.map_or(first, |latest| latest.timestamp().clamp(first, now)))
    }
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
    use jiff::SignedDuration;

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

    #[test]
    fn a_daily_run_is_due_once_on_the_days_that_the_clocks_change() {
        for midnight in [at("03-29T23:00"), at("10-25T22:00")] {
            let timetable = Timetable::new("30 2 * * *", Some("Europe/Paris"), midnight).unwrap();
            let (mut last, mut runs) = (midnight, 0);
            for minutes in 0..12 * 60 {
                let now = midnight + SignedDuration::from_mins(minutes);
                if let Some(due) = timetable.due(last, now) {
                    (last, runs) = (due, runs + 1);
                }
            }
            assert_eq!(runs, 1, "{midnight}");
        }
    }
}
