//! Decides what a schedule should do now. Pure.

use common::status::set_condition;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::incidents;
use super::runs::{self, Run};
use super::services::Fate;
use super::settings::Settings;
use super::status::{self, READY};
use crate::api::{Job, Schedule, ScheduleStatus, State};

/// A schedule has stopped succeeding when this many runs have come due since its last success.
const MISSED_RUNS: usize = 3;

/// Each pass lists all runs, so the number that are kept for their anomalies is limited.
const MOST_RUNS_WITH_ANOMALIES: usize = 500;

/// The controller's settings that bear on a plan.
pub struct Policy {
    /// The namespace whose jobs theia-manager runs.
    pub theia_namespace: Option<String>,
    /// How long after its `timeInserted` a flow is visible to queries.
    pub insert_lag: SignedDuration,
}

#[derive(Default)]
pub struct Actions<'a> {
    /// The status to store. It does not yet know of `start`.
    pub status: ScheduleStatus,
    /// The runs that have ended since the stored status, oldest first.
    pub ended: Vec<Run<'a>>,
    pub start: Option<Job>,
    /// The runs to delete, after `status` is stored.
    pub expired: Vec<&'a Job>,
    /// When to look again.
    pub next: Option<Timestamp>,
    /// When to alert, unless a run has completed by then.
    pub success_deadline: Option<Timestamp>,
}

impl Actions<'_> {
    fn look_again_at(&mut self, time: Option<Timestamp>) {
        self.next = self.next.into_iter().chain(time).min();
    }
}

pub fn plan<'a>(
    schedule: &Schedule,
    jobs: &'a [Job],
    policy: &Policy,
    fate: &dyn Fn(&str) -> Fate,
    now: Timestamp,
) -> Actions<'a> {
    let runs = runs::numbered(schedule, jobs);
    let mut actions = Actions::default();
    (actions.status, actions.ended) = status::after(schedule, &runs, now);

    let settings = Settings::new(&schedule.spec, now);
    let mute = settings.as_ref().map_or(&[][..], |settings| &settings.mute);
    let is_suspended = schedule.spec.suspend == Some(true);
    incidents::close_deleted(&mut actions.status, fate);
    let open = &mut actions.status.incidents;
    if is_suspended {
        actions.status.more_incidents = None;
        // No run would ever say that they are over.
        open.clear();
    }
    incidents::close(open, mute, now);
    actions.next = open.iter().filter_map(incidents::closes_at).min();

    let is_theias =
        policy.theia_namespace.is_some() && policy.theia_namespace == schedule.namespace();
    let last = actions.status.last_schedule_time.as_ref().map(|it| it.0);
    let was_ahead = last.is_some_and(|last| common::timetable::is_ahead(last, now));
    let (reason, message) = match (&settings, obstacle(&runs)) {
        (Err(invalid), _) => ("InvalidSpec", format!("spec.{invalid}")),
        _ if is_theias => (
            "TheiasNamespace",
            "theia-manager runs the jobs of this namespace: create the schedule in another".into(),
        ),
        // The schedule's windows and baselines have moved to that time too, so a run would judge
        // nothing.
        _ if was_ahead => (
            "ClockWentBack",
            "the last run lies in the future: check the clock, then delete the schedule and create it again".into(),
        ),
        (_, Some(error)) => ("RunDelayed", error.to_owned()),
        _ if is_suspended => ("Suspended", "spec.suspend is true".into()),
        _ => ("Scheduled", "runs start when they are due".into()),
    };
    let (conditions, generation) = (&mut actions.status.conditions, schedule.metadata.generation);
    set_condition(
        conditions,
        READY,
        reason == "Scheduled",
        reason,
        &message,
        generation,
    );

    let created = schedule.creation_timestamp().map_or(now, |time| time.0);
    let last_success = actions.status.last_successful_time.as_ref();
    let last_success = last_success.map_or(created, |time| time.0);
    actions.success_deadline = (!is_suspended).then_some(last_success);
    let Ok(settings) = settings else {
        return actions;
    };
    expire(&mut actions, &runs, &settings, now);
    if !is_suspended && !is_theias {
        actions.start = next_run(schedule, &actions.status, &settings, policy, now);
        actions.look_again_at(settings.timetable.next_after(now));
        actions.success_deadline = settings.timetable.nth_after(last_success, MISSED_RUNS);
    }
    actions
}

/// The error that holds up the active run.
fn obstacle<'a>(runs: &[Run<'a>]) -> Option<&'a str> {
    let (_, active) = runs.iter().find(|(_, job)| !job.state().has_ended())?;
    Some(active.status.as_ref()?.error_msg.as_str()).filter(|error| !error.is_empty())
}

fn next_run(
    schedule: &Schedule,
    status: &ScheduleStatus,
    settings: &Settings,
    policy: &Policy,
    now: Timestamp,
) -> Option<Job> {
    let created = schedule.creation_timestamp().map_or(now, |time| time.0);
    let last = status
        .last_schedule_time
        .as_ref()
        .map_or(created, |it| it.0);
    let due = (settings.timetable.due(last, now)).filter(|_| status.active.is_none())?;
    let number = status.last_run.unwrap_or(0).saturating_add(1);
    let window = settings.window(schedule, status, policy.insert_lag, now);
    Some(runs::new(schedule, number, due, window))
}

/// A run stays if it is among the newest of its state, if it found anomalies not long ago, or if it
/// holds the evidence of an open incident.
fn expire<'a>(actions: &mut Actions<'a>, runs: &[Run<'a>], settings: &Settings, now: Timestamp) {
    let (mut completed, mut failed, mut with_anomalies) = (0, 0, 0);
    for &(_, run) in runs.iter().rev() {
        let (count, limit) = match run.state() {
            _ if run.metadata.deletion_timestamp.is_some() => continue,
            State::Completed => (&mut completed, settings.keep_completed),
            State::Failed => (&mut failed, settings.keep_failed),
            _ => continue,
        };
        *count += 1;
        let kept_until = runs::end_time(run)
            .filter(|_| runs::anomalies(run) > 0 && with_anomalies < MOST_RUNS_WITH_ANOMALIES)
            .and_then(|end| end.0.checked_add(settings.keep_anomalies_for).ok())
            .filter(|until| now < *until);
        with_anomalies += usize::from(kept_until.is_some());
        actions.look_again_at(kept_until);
        let name = run.name_any();
        let is_evidence = actions.status.incidents.iter().any(|open| open.run == name);
        if *count > limit && kept_until.is_none() && !is_evidence {
            actions.expired.push(run);
        }
    }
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

    fn decide<'a>(schedule: &Schedule, jobs: &'a [Job], now: Timestamp) -> Actions<'a> {
        let policy = Policy {
            theia_namespace: Some("flow-visibility".to_owned()),
            insert_lag: SignedDuration::from_secs(5),
        };
        plan(schedule, jobs, &policy, &|_| Fate::Unknown, now)
    }

    /// The first run, completed at minute 1 with this summary.
    fn first_run(schedule: &Schedule, summary: serde_json::Value) -> [Job; 1] {
        let mut run = in_state(decide(schedule, &[], at(1)).start.unwrap(), "COMPLETED", 1);
        run.status.as_mut().unwrap().summary = serde_json::from_value(summary).unwrap();
        [run]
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
    fn a_run_with_anomalies_stays_for_a_week_and_while_its_incident_is_open() {
        const WEEK: i64 = 7 * 24 * 60;
        let mut schedule = schedule();
        let found = json!([{"series": "web", "time": at(1), "throughput": 0, "algoCalc": 9}]);
        let open = first_run(&schedule, json!({"anomalies": 1, "ongoing": found}));
        assert!(decide(&schedule, &open, at(2 * WEEK)).expired.is_empty());

        let over = first_run(&schedule, json!({"anomalies": 1}));
        schedule.spec.suspend = Some(true);
        let kept = decide(&schedule, &over, at(WEEK));
        assert_eq!((kept.expired.len(), kept.next), (0, Some(at(WEEK + 1))));
        assert_eq!(decide(&schedule, &over, at(WEEK + 1)).expired.len(), 1);
    }

    #[test]
    fn a_first_run_reports_from_the_creation_and_the_next_from_where_it_stopped() {
        let schedule = schedule();
        let report_from = |run: &Job| run.spec.incremental.clone().unwrap().report_from.unwrap().0;
        // Buckets wait for late records, so an early run stops before the schedule was created.
        for (judged_until, next) in [(-2, 0), (1, 1)] {
            let summary = json!({"anomalies": 0, "judgedUntil": at(judged_until)});
            let first = first_run(&schedule, summary);
            assert_eq!(report_from(&first[0]), at(0));
            let second = decide(&schedule, &first, at(2)).start.unwrap();
            assert_eq!(report_from(&second), at(next));
        }
    }

    #[test]
    fn a_schedule_in_theias_namespace_starts_nothing_and_says_why() {
        let mut schedule = schedule();
        schedule.metadata.namespace = Some("flow-visibility".to_owned());
        let actions = decide(&schedule, &[], at(9));
        assert!(actions.start.is_none());
        assert_eq!(actions.status.conditions[0].reason, "TheiasNamespace");
    }

    #[test]
    fn a_schedule_whose_last_run_lies_in_the_future_is_not_ready() {
        let mut schedule = schedule();
        let runs = first_run(&schedule, json!(null));
        schedule.status = Some(decide(&schedule, &runs, at(1)).status);
        let ready = |now| {
            let conditions = decide(&schedule, &runs, now).status.conditions;
            conditions.into_iter().find(|it| it.type_ == READY).unwrap()
        };
        assert_eq!(ready(at(2)).reason, "Scheduled");
        let ready = ready(at(-24 * 60));
        assert_eq!((&*ready.status, &*ready.reason), ("False", "ClockWentBack"));
    }

    #[test]
    fn a_suspended_schedule_starts_nothing_and_raises_no_alarm() {
        let mut schedule = schedule();
        schedule.spec.suspend = Some(true);
        let decision = decide(&schedule, &[], at(9));
        assert!(decision.start.is_none() && decision.success_deadline.is_none());
    }
}
