//! A schedule's spec, checked: when runs are due, and which flows each one sees. Pure.

use common::timetable::Timetable;
use common::timetable::duration::{self, FORM};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use crate::api::{Cutoff, Incremental, Memory, Mute, Schedule, ScheduleSpec, ScheduleStatus};
use crate::plan::{self, Invalid, Plan};

const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 3660);

pub struct Settings {
    pub timetable: Timetable,
    lookback: SignedDuration,
    delay: SignedDuration,
    pub keep_completed: usize,
    pub keep_failed: usize,
    pub keep_anomalies_for: SignedDuration,
    /// The globs of `spec.mute` that have not ended.
    pub mute: Vec<String>,
}

impl Settings {
    pub fn new(spec: &ScheduleSpec, now: Timestamp) -> Result<Self, Invalid> {
        let job = &spec.template.spec;
        let default_delay = if job.series_kind() == "connection" {
            "0s"
        } else {
            "1m"
        };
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
            keep_anomalies_for: duration(
                "keepAnomaliesFor",
                spec.keep_anomalies_for.as_deref().unwrap_or("1w"),
                0,
            )?,
            mute: globs_in_force(&spec.mute, now)?,
        };
        plan::retention("retention", spec.retention.as_deref())?;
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

    /// The `spec.incremental` of a run that starts `now`.
    pub fn window(
        &self,
        schedule: &Schedule,
        status: &ScheduleStatus,
        insert_lag: SignedDuration,
        now: Timestamp,
    ) -> Incremental {
        let created = schedule.creation_timestamp().map_or(now, |time| time.0);
        let since = status.reported.as_ref();
        let before = |time: Timestamp, by| time.checked_sub(by).unwrap_or(Timestamp::MIN);
        let mut until = Cutoff::new(before(now, insert_lag), before(now, self.delay));
        // If the clock is set back or the delay grows, no flow may be reported twice.
        if let Some(since) = since {
            until.inserted_before = until.inserted_before.max(since.inserted_before.clone());
            until.ended_before = until.ended_before.max(since.ended_before.clone());
        }
        let new_from = since.map_or(created.min(until.ended_before.0), |it| it.ended_before.0);
        // Runs from before buckets existed left no `judgedUntil`.
        let judged_until = status.judged_until.as_ref().map_or(new_from, |it| it.0);
        Incremental {
            learn_from: Time(before(new_from, self.lookback)),
            since: since.cloned(),
            until,
            report_from: Some(Time(judged_until.max(created))),
            mute: self.mute.clone(),
            deleted_services: status.deleted_services.clone(),
            memory: Some(Memory::of(schedule)),
            unreadable: None,
        }
    }
}

/// The CRD limits the number and the length of the entries.
fn globs_in_force(mute: &[Mute], now: Timestamp) -> Result<Vec<String>, Invalid> {
    let mut globs = Vec::new();
    for (index, entry) in mute.iter().enumerate() {
        let until = plan::time(&format!("mute[{index}].until"), entry.until.as_deref())?;
        if until.is_none_or(|until| now < until) {
            globs.push(entry.series.trim().to_owned());
        }
    }
    Ok(globs)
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

    fn window(settings: &Settings, since: Option<&Cutoff>, now: Timestamp) -> Incremental {
        let status = ScheduleStatus {
            reported: since.cloned(),
            ..ScheduleStatus::default()
        };
        let schedule = Schedule::new("name", ScheduleSpec::default());
        settings.window(&schedule, &status, SignedDuration::from_secs(5), now)
    }

    #[test]
    fn a_mute_holds_until_its_end() {
        let mute = json!([
            {"series": "always"},
            {"series": "over", "until": "2025-01-01T01:00:00+01:00"},
            {"series": "not yet", "until": "2025-01-01T00:00:01Z"},
            {"series": "no end", "until": "9999-12-31T23:59:59Z"},
        ]);
        let settings = settings(json!({"mute": mute})).unwrap();
        assert_eq!(settings.mute, ["always", "not yet", "no end"]);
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
            ("retention", json!("5"), "retention"),
            ("keepAnomaliesFor", json!("1 month"), "keepAnomaliesFor"),
            (
                "mute",
                json!([{"series": "*", "until": "Monday"}]),
                "mute[0].until",
            ),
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
        let after_outage = window(&settings, Some(&since), at("01-09T10:00"));
        assert_eq!(after_outage.learn_from.0, at("01-01T10:00"));
        assert_eq!(after_outage.until.ended_before.0, at("01-09T09:00"));
        let clock_set_back = window(&settings, Some(&since), at("01-02T09:00"));
        assert_eq!(clock_set_back.until, since);
    }

    #[test]
    fn a_fuzzed_settings_is_refused_or_moves_forwards() {
        let samples = [
            "*/5 1-3,7 L * MON#2|1h30m",
            "@daily|7d",
            "0/2 * * 15W JAN-MAR ?|PT1.5S",
        ];
        fuzz::text(&samples, |input| {
            let (line, lookback) = input.split_once('|').unwrap_or((input, "1h"));
            if let Ok(settings) = settings(json!({"schedule": line, "lookback": lookback})) {
                let now = at("01-01T00:00");
                assert!(settings.timetable.next_after(now).unwrap() > now);
                assert!(window(&settings, None, now).learn_from.0 < now);
            }
        });
    }
}
