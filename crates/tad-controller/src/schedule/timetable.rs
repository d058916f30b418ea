//! A schedule's spec, checked: when runs are due, and which flows each one sees.

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::cron;
use crate::api::{Cutoff, Incremental, ScheduleSpec};
use crate::duration::{self, FORM};
use crate::engine::INSERT_LAG;
use crate::plan::{Invalid, Plan};

const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 3660);

pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
    lookback: SignedDuration,
    delay: SignedDuration,
    pub keep_completed: usize,
    pub keep_failed: usize,
}

impl Timetable {
    pub fn new(spec: &ScheduleSpec, now: Timestamp) -> Result<Self, Invalid> {
        let job = &spec.template.spec;
        let default_delay = if job.agg_flow.is_empty() { "0s" } else { "1m" };
        let timetable = Self {
            cron: cron::parse(&spec.schedule)?,
            zone: zone(spec.time_zone.as_deref().unwrap_or("UTC"))?,
            lookback: duration("lookback", spec.lookback.as_deref().unwrap_or("12h"), 1)?,
            delay: duration("delay", spec.delay.as_deref().unwrap_or(default_delay), 0)?,
            keep_completed: limit(
                "successfulJobsHistoryLimit",
                spec.successful_jobs_history_limit.unwrap_or(3),
            )?,
            keep_failed: limit(
                "failedJobsHistoryLimit",
                spec.failed_jobs_history_limit.unwrap_or(1),
            )?,
        };
        if timetable.next_after(now).is_none() {
            return Err(Invalid::new(
                "schedule",
                format!("{:?} is never due", spec.schedule),
            ));
        }
        let in_template = |field: &str| format!("template.spec.{field}");
        let plan =
            Plan::new(job).map_err(|bad| Invalid::new(in_template(&bad.field), bad.problem))?;
        for (field, is_set) in [
            ("startInterval", plan.selection.start.is_some()),
            ("endInterval", plan.selection.end.is_some()),
            ("incremental", job.incremental.is_some()),
        ] {
            if is_set {
                let problem = "must not be set: the schedule gives each run its window";
                return Err(Invalid::new(in_template(field), problem));
            }
        }
        Ok(timetable)
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = self
            .cron
            .find_next_occurrence(&time.to_zoned(self.zone.clone()), false);
        next.ok().map(|next| next.timestamp())
    }

    /// The latest time that is due after `last` and by `now`: one run stands for all that were missed.
    pub fn due(&self, last: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.next_after(last).filter(|first| *first <= now)?;
        let latest = self
            .cron
            .find_previous_occurrence(&now.to_zoned(self.zone.clone()), true);
        Some(latest.map_or(first, |latest| latest.timestamp().clamp(first, now)))
    }

    /// The window of a run that starts `now`. Its lookback ends at `since`, or at `created` until
    /// a run has completed.
    pub fn window(
        &self,
        since: Option<&Cutoff>,
        created: Timestamp,
        now: Timestamp,
    ) -> Incremental {
        let before = |time: Timestamp, by| time.checked_sub(by).unwrap_or(Timestamp::MIN);
        let mut until = Cutoff::new(before(now, INSERT_LAG), before(now, self.delay));
        // A clock that is set back, or a longer delay, must not bring a flow up twice.
        if let Some(since) = since {
            until.inserted_before = until.inserted_before.max(since.inserted_before.clone());
            until.ended_before = until.ended_before.max(since.ended_before.clone());
        }
        let news_from = since.map_or(created.min(until.ended_before.0), |since| {
            since.ended_before.0
        });
        Incremental {
            learn_from: Time(before(news_from, self.lookback)),
            since: since.cloned(),
            until,
        }
    }
}

fn zone(name: &str) -> Result<TimeZone, Invalid> {
    let problem = || format!("must be an IANA time zone such as Europe/Paris, not {name:?}");
    let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or_else(|| Invalid::new("timeZone", problem()))
}

/// Whole seconds, `least` or more.
fn duration(field: &str, text: &str, least: i64) -> Result<SignedDuration, Invalid> {
    let problem = || format!("must be a duration from {least}s to ten years, {FORM}, not {text:?}");
    duration::parse(text)
        .map(|length| SignedDuration::from_secs(length.as_secs()))
        .filter(|length| (SignedDuration::from_secs(least)..=LONGEST).contains(length))
        .ok_or_else(|| Invalid::new(field, problem()))
}

fn limit(field: &str, count: i64) -> Result<usize, Invalid> {
    usize::try_from(count)
        .map_err(|_| Invalid::new(field, format!("must be 0 or more, not {count}")))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(text: &str) -> Timestamp {
        format!("2025-{text}:00Z").parse().unwrap()
    }

    fn timetable(fields: Value) -> Result<Timetable, Invalid> {
        let mut spec =
            json!({"schedule": "0/15 * * * *", "template": {"spec": {"jobType": "AUTO"}}});
        spec.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        Timetable::new(&serde_json::from_value(spec).unwrap(), at("01-01T00:00"))
    }

    #[test]
    fn a_bad_spec_names_its_field() {
        let windowed = json!({"spec": {"jobType": "AUTO", "startInterval": at("01-01T00:00")}});
        for (field, value, named) in [
            ("schedule", json!("61 * * * *"), "schedule"),
            ("schedule", json!("0 0 30 2 *"), "schedule"),
            ("schedule", json!("TZ=UTC * * * * *"), "schedule"),
            ("timeZone", json!("Mars/Olympus"), "timeZone"),
            ("lookback", json!("12"), "lookback"),
            ("lookback", json!("0s"), "lookback"),
            ("lookback", json!("1 month"), "lookback"),
            ("delay", json!("-1m"), "delay"),
            (
                "failedJobsHistoryLimit",
                json!(-1),
                "failedJobsHistoryLimit",
            ),
            (
                "template",
                json!({"spec": {"jobType": "X"}}),
                "template.spec.jobType",
            ),
            ("template", windowed, "template.spec.startInterval"),
        ] {
            assert_eq!(timetable(json!({field: value})).err().unwrap().field, named);
        }
    }

    #[test]
    fn one_run_stands_for_all_that_were_missed() {
        let timetable = timetable(json!({})).unwrap();
        assert_eq!(timetable.due(at("01-01T10:00"), at("01-01T10:14")), None);
        assert_eq!(
            timetable.due(at("01-01T10:00"), at("01-01T10:15")),
            Some(at("01-01T10:15"))
        );
        assert_eq!(
            timetable.due(at("01-01T10:00"), at("03-01T07:40")),
            Some(at("03-01T07:30"))
        );
    }

    #[test]
    fn a_daily_run_is_due_once_on_the_days_that_the_clocks_change() {
        let timetable =
            timetable(json!({"schedule": "30 2 * * *", "timeZone": "Europe/Paris"})).unwrap();
        for midnight in [at("03-29T23:00"), at("10-25T22:00")] {
            let (mut last, mut runs) = (midnight, 0);
            for minutes in 0..12 * 60 {
                if let Some(due) =
                    timetable.due(last, midnight + SignedDuration::from_mins(minutes))
                {
                    (last, runs) = (due, runs + 1);
                }
            }
            assert_eq!(runs, 1, "{midnight}");
        }
    }

    #[test]
    fn a_window_opens_where_the_last_one_closed_and_never_moves_back() {
        let timetable = timetable(json!({"lookback": "1d", "delay": "1h"})).unwrap();
        let since = Cutoff::new(at("01-02T10:00"), at("01-02T10:00"));
        let after_outage = timetable.window(Some(&since), at("01-01T00:00"), at("01-09T10:00"));
        assert_eq!(after_outage.learn_from.0, at("01-01T10:00"));
        assert_eq!(after_outage.until.ended_before.0, at("01-09T09:00"));
        let clock_set_back = timetable.window(Some(&since), at("01-01T00:00"), at("01-02T09:00"));
        assert_eq!(clock_set_back.until, since);
    }

    #[test]
    fn a_fuzzed_timetable_is_refused_or_moves_forwards() {
        let samples = [
            "*/5 1-3,7 L * MON#2|1h30m",
            "@daily|7d",
            "0/2 * * 15W JAN-MAR ?|PT1.5S",
        ];
        common::fuzz::text(&samples, |input| {
            let (line, lookback) = input.split_once('|').unwrap_or((input, "1h"));
            if let Ok(timetable) = timetable(json!({"schedule": line, "lookback": lookback})) {
                let now = at("01-01T00:00");
                assert!(timetable.next_after(now).unwrap() > now);
                assert!(timetable.window(None, now, now).learn_from.0 < now);
            }
        });
    }
}
