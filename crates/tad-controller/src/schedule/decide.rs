//! What a schedule should do now. Pure.
//!
//! Runs are numbered, and the number is in the name. So whoever starts run 7, and however often,
//! there is one run 7.

use common::status::set_condition;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{Resource, ResourceExt};

use super::settings::Settings;
use crate::api::{Job, Schedule, ScheduleStatus, State};

/// On each run: the uid of its schedule, as a name may be too long for a label.
pub const OWNER: &str = "crd.theia.antrea.io/schedule-uid";
const DUE_AT: &str = "crd.theia.antrea.io/scheduled-at";

/// A schedule has stopped succeeding when this many runs have come due since its last success.
const MISSED_RUNS: usize = 3;

pub struct Decision<'a> {
    /// As it should be before `start` exists.
    pub status: ScheduleStatus,
    /// The runs that have ended since the stored status, oldest first.
    pub ended: Vec<(i64, &'a Job)>,
    pub start: Option<Job>,
    /// To be deleted once `status` is stored.
    pub expired: Vec<&'a Job>,
    pub next: Option<Timestamp>,
    /// When to raise the alarm, unless a run has completed by then.
    pub success_deadline: Option<Timestamp>,
}

pub fn decide<'a>(schedule: &Schedule, jobs: &'a [Job], now: Timestamp) -> Decision<'a> {
    let mut runs: Vec<_> = jobs
        .iter()
        .filter_map(|job| Some((number(schedule, job)?, job)))
        .collect();
    runs.sort_by_key(|(number, _)| *number);
    let mut status = schedule.status.clone().unwrap_or_default();
    let generation = schedule.metadata.generation;
    let ended = take_in(&mut status, &runs, generation);

    let created = schedule.creation_timestamp().map_or(now, |time| time.0);
    let last_success = status
        .last_successful_time
        .as_ref()
        .map_or(created, |time| time.0);
    let is_suspended = schedule.spec.suspend == Some(true);
    let mut decision = Decision {
        status,
        ended,
        start: None,
        expired: Vec::new(),
        next: None,
        success_deadline: (!is_suspended).then_some(last_success),
    };
    let status = &mut decision.status;
    let settings = match Settings::new(&schedule.spec, now) {
        Ok(settings) => settings,
        Err(invalid) => {
            let message = format!("spec.{invalid}");
            set_condition(
                &mut status.conditions,
                "Ready",
                false,
                "InvalidSpec",
                &message,
                generation,
            );
            return decision;
        }
    };
    for (state, keep) in [
        (State::Completed, settings.keep_completed),
        (State::Failed, settings.keep_failed),
    ] {
        let newest_first = runs.iter().rev().map(|(_, job)| *job);
        let kept = newest_first
            .filter(|job| job.state() == state && job.metadata.deletion_timestamp.is_none());
        decision.expired.extend(kept.skip(keep));
    }

    let active = runs
        .iter()
        .map(|(_, job)| job)
        .find(|job| !job.state().has_ended());
    let obstacle = active
        .and_then(|job| Some(&job.status.as_ref()?.error_msg))
        .filter(|text| !text.is_empty());
    let (ready, reason, message) = match obstacle {
        Some(error) => (false, "RunDelayed", error.as_str()),
        None if is_suspended => (false, "Suspended", "spec.suspend is true"),
        None => (true, "Scheduled", "runs start when they are due"),
    };
    set_condition(
        &mut status.conditions,
        "Ready",
        ready,
        reason,
        message,
        generation,
    );
    if is_suspended {
        return decision;
    }

    let last = status
        .last_schedule_time
        .as_ref()
        .map_or(created, |time| time.0);
    if let Some(due) = settings
        .timetable
        .due(last, now)
        .filter(|_| active.is_none())
    {
        let mut run = new_run(
            schedule,
            status.last_run.unwrap_or(0).saturating_add(1),
            due,
        );
        run.spec.incremental = Some(settings.window(status.reported.as_ref(), created, now));
        decision.start = Some(run);
    }
    decision.next = settings.timetable.next_after(now);
    decision.success_deadline = settings.timetable.nth_after(last_success, MISSED_RUNS);
    decision
}

/// Brings `status` up to date with `runs`, and gives those whose end is news to it.
fn take_in<'a>(
    status: &mut ScheduleStatus,
    runs: &[(i64, &'a Job)],
    generation: Option<i64>,
) -> Vec<(i64, &'a Job)> {
    let mut ended = Vec::new();
    status.active = None;
    for &(number, run) in runs {
        if Some(number) > status.last_run {
            status.last_run = Some(number);
            let due = run
                .annotations()
                .get(DUE_AT)
                .and_then(|text| text.parse().ok());
            status.last_schedule_time = due.map(Time).or(run.creation_timestamp());
        }
        let Some(result) = run.status.as_ref().filter(|_| run.state().has_ended()) else {
            status.active = run.metadata.name.clone();
            continue;
        };
        if Some(number) <= status.last_ended_run {
            continue;
        }
        status.last_ended_run = Some(number);
        ended.push((number, run));
        let succeeded = run.state() == State::Completed;
        if succeeded {
            status.last_successful_time = result.end_time.clone();
            if let Some(window) = &run.spec.incremental {
                status.reported = Some(window.until.clone());
            }
            if run.summary().is_some_and(|summary| summary.anomalies > 0) {
                status.last_anomaly_time = result.end_time.clone();
            }
        }
        let reason = if succeeded {
            "RunCompleted"
        } else {
            "RunFailed"
        };
        set_condition(
            &mut status.conditions,
            "LastRunSucceeded",
            succeeded,
            reason,
            &outcome(run),
            generation,
        );
    }
    ended
}

/// How a run ended, in a line.
pub fn outcome(run: &Job) -> String {
    let status = run.status.clone().unwrap_or_default();
    match status.summary {
        Some(summary) => format!("{} found {summary}", run.name_any()),
        None => format!(
            "{} is {}: {}",
            run.name_any(),
            status.state,
            status.error_msg
        ),
    }
}

/// The start of each run's name. The uid keeps it from the runs of an earlier namesake.
fn prefix(schedule: &Schedule) -> String {
    let name: String = schedule.name_any().chars().take(44).collect();
    let uid: String = schedule.uid().unwrap_or_default().chars().take(5).collect();
    format!("{}-{uid}-", name.trim_end_matches(['-', '.']))
}

fn number(schedule: &Schedule, job: &Job) -> Option<i64> {
    job.metadata
        .name
        .as_deref()?
        .strip_prefix(&prefix(schedule))?
        .parse()
        .ok()
}

fn new_run(schedule: &Schedule, number: i64, due: Timestamp) -> Job {
    let template = schedule.spec.template.clone();
    let mut run = Job::new(&format!("{}{number}", prefix(schedule)), template.spec);
    let mut extra = template.metadata.unwrap_or_default();
    extra
        .labels
        .insert(OWNER.to_owned(), schedule.uid().unwrap_or_default());
    extra.annotations.insert(DUE_AT.to_owned(), due.to_string());
    run.metadata.labels = Some(extra.labels);
    run.metadata.annotations = Some(extra.annotations);
    run.metadata.owner_references = schedule.controller_owner_ref(&()).map(|owner| vec![owner]);
    run
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + 60 * minute).unwrap()
    }

    fn schedule() -> Schedule {
        serde_json::from_value(json!({
            "metadata": {"name": "n".repeat(253), "uid": "0123456", "creationTimestamp": at(0)},
            "spec": {
                "schedule": "* * * * *", "successfulJobsHistoryLimit": 0,
                "template": {"spec": {"jobType": "AUTO"}},
            },
        }))
        .unwrap()
    }

    fn in_state(mut run: Job, state: &str, minute: i64) -> Job {
        run.status =
            serde_json::from_value(json!({"state": state, "endTime": at(minute)})).unwrap();
        run
    }

    #[test]
    fn a_run_that_the_status_lacks_is_not_started_again() {
        let schedule = schedule();
        let run = decide(&schedule, &[], at(1)).start.unwrap();
        assert!(run.name_any().len() <= 63);
        assert!(
            decide(&schedule, std::slice::from_ref(&run), at(9))
                .start
                .is_none()
        );
        assert!(
            decide(&schedule, &[in_state(run, "COMPLETED", 1)], at(1))
                .start
                .is_none()
        );
    }

    #[test]
    fn a_failed_run_leaves_its_window_to_the_next_even_with_no_history() {
        let mut schedule = schedule();
        let first = [in_state(
            decide(&schedule, &[], at(1)).start.unwrap(),
            "COMPLETED",
            1,
        )];
        let decision = decide(&schedule, &first, at(2));
        assert_eq!((decision.ended.len(), decision.expired.len()), (1, 1));
        assert_eq!(decision.success_deadline, Some(at(4)));
        schedule.status = Some(decision.status);
        assert!(decide(&schedule, &first, at(2)).ended.is_empty());

        let second = [in_state(decision.start.unwrap(), "FAILED", 2)];
        let third = decide(&schedule, &second, at(3)).start.unwrap();
        assert!(third.name_any().ends_with("-01234-3"));
        let window = |run: &Job| run.spec.incremental.clone().unwrap();
        assert_eq!(window(&third).since, Some(window(&first[0]).until));
    }

    #[test]
    fn a_suspended_schedule_starts_nothing_and_raises_no_alarm() {
        let mut schedule = schedule();
        schedule.spec.suspend = Some(true);
        let decision = decide(&schedule, &[], at(9));
        assert!(decision.start.is_none() && decision.success_deadline.is_none());
    }
}
