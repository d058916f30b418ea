//! A schedule's spec, checked: when runs are due, and which flows each one sees.

use common::timetable::Timetable;
use common::timetable::duration::{self, FORM};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::api::{Cutoff, Incremental, ScheduleSpec};
use crate::plan::{Invalid, Plan};

const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 3660);

pub struct Settings {
    pub timetable: Timetable,
    lookback: SignedDuration,
    delay: SignedDuration,
    pub keep_completed: usize,
    pub keep_failed: usize,
}

impl Settings {
    pub fn new(spec: &ScheduleSpec, now: Timestamp) -> Result<Self, Invalid> {
        let job = &spec.template.spec;
        let default_delay = if job.agg_flow.is_empty() { "0s" } else { "1m" };
        let settings = Self {
            timetable: Timetable::new(&spec.schedule, spec.time_zone.as_deref(), now)
                .map_err(|bad| Invalid::new(bad.field, bad.problem))?,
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
        Ok(settings)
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
        let mut until = Cutoff::new(
            before(now, SignedDuration::from_secs(5)),
            before(now, self.delay),
        );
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
            ..Incremental::default()
        }
    }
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

    fn settings(fields: Value) -> Result<Settings, Invalid> {
        let mut spec =
            json!({"schedule": "0/15 * * * *", "template": {"spec": {"jobType": "AUTO"}}});
        spec.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        Settings::new(&serde_json::from_value(spec).unwrap(), at("01-01T00:00"))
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
            assert_eq!(settings(json!({field: value})).err().unwrap().field, named);
        }
    }

    #[test]
    fn a_window_opens_where_the_last_one_closed_and_never_moves_back() {
        let settings = settings(json!({"lookback": "1d", "delay": "1h"})).unwrap();
        let since = Cutoff::new(at("01-02T10:00"), at("01-02T10:00"));
        let after_outage = settings.window(Some(&since), at("01-01T00:00"), at("01-09T10:00"));
        assert_eq!(after_outage.learn_from.0, at("01-01T10:00"));
        assert_eq!(after_outage.until.ended_before.0, at("01-09T09:00"));
        let clock_set_back = settings.window(Some(&since), at("01-01T00:00"), at("01-02T09:00"));
        assert_eq!(clock_set_back.until, since);
    }

    #[test]
    fn a_fuzzed_settings_is_refused_or_moves_forwards() {
        let samples = [
            "*/5 1-3,7 L * MON#2|1h30m",
            "@daily|7d",
            "0/2 * * 15W JAN-MAR ?|PT1.5S",
        ];
        common::fuzz::text(&samples, |input| {
            let (line, lookback) = input.split_once('|').unwrap_or((input, "1h"));
            if let Ok(settings) = settings(json!({"schedule": line, "lookback": lookback})) {
                let now = at("01-01T00:00");
                assert!(settings.timetable.next_after(now).unwrap() > now);
                assert!(settings.window(None, now, now).learn_from.0 < now);
            }
        });
    }
}
