//! Brings a schedule's status up to date with its runs. Pure.

use common::status::set_condition;
use jiff::Timestamp;
use kube::ResourceExt;

use super::incidents;
use super::runs::{self, Run};
use crate::api::{Job, Schedule, ScheduleStatus, State, Summary};

pub const READY: &str = "Ready";
pub const FLOWS_ARRIVING: &str = "FlowsArriving";
pub const WARNING: &str = "Warning";

/// The new status, and the runs that have ended since the stored one, oldest first.
pub fn after<'a>(
    schedule: &Schedule,
    runs: &[Run<'a>],
    now: Timestamp,
) -> (ScheduleStatus, Vec<Run<'a>>) {
    let (mut status, mut ended) = (schedule.status.clone().unwrap_or_default(), Vec::new());
    status.active = None;
    for &(number, run) in runs {
        if Some(number) > status.last_run {
            status.last_run = Some(number);
            status.last_schedule_time = runs::due_at(run);
        }
        if !run.state().has_ended() {
            status.active = run.metadata.name.clone();
        } else if Some(number) > status.last_ended_run {
            status.last_ended_run = Some(number);
            ended.push((number, run));
            record_end(&mut status, schedule, run, now);
        }
    }
    (status, ended)
}

fn record_end(status: &mut ScheduleStatus, schedule: &Schedule, run: &Job, now: Timestamp) {
    let generation = schedule.metadata.generation;
    let succeeded = run.state() == State::Completed;
    let reason = if succeeded {
        "RunCompleted"
    } else {
        "RunFailed"
    };
    let (conditions, outcome) = (&mut status.conditions, runs::outcome(run));
    set_condition(
        conditions,
        "LastRunSucceeded",
        succeeded,
        reason,
        &outcome,
        generation,
    );
    if !succeeded {
        return;
    }
    status.last_successful_time = runs::end_time(run);
    if let Some(window) = &run.spec.incremental {
        status.reported = Some(window.until.clone());
    }
    let Some(summary) = run.summary() else {
        return;
    };
    status.scope = run.status.as_ref().and_then(|it| it.scope);
    status.more_incidents = summary.more_ongoing;
    if summary.anomalies > 0 {
        status.last_anomaly_time = runs::end_time(run);
    }
    status.judged_until = summary.judged_until.clone().max(status.judged_until.take());
    let created = schedule.creation_timestamp().map_or(now, |time| time.0);
    incidents::update(
        &mut status.incidents,
        &run.name_any(),
        summary,
        created,
        now,
    );
    record_flows(status, summary, generation);
    record_warnings(status, summary, generation);
}

fn record_flows(status: &mut ScheduleStatus, summary: &Summary, generation: Option<i64>) {
    let Some(are_arriving) = summary.flows_arriving else {
        return;
    };
    let (reason, message) = if are_arriving {
        ("FlowsArriving", "ClickHouse is receiving flows".to_owned())
    } else {
        let since = summary.last_flow_time.as_ref();
        let since = since.map_or("lately".to_owned(), |time| format!("since {}", time.0));
        let advice = "check Antrea's flow exporter and flow aggregator";
        (
            "NoFlows",
            format!("no flow has reached ClickHouse {since}: {advice}"),
        )
    };
    let conditions = &mut status.conditions;
    set_condition(
        conditions,
        FLOWS_ARRIVING,
        are_arriving,
        reason,
        &message,
        generation,
    );
}

fn record_warnings(status: &mut ScheduleStatus, summary: &Summary, generation: Option<i64>) {
    let conditions = &mut status.conditions;
    let Some(first) = summary.warnings.first() else {
        return conditions.retain(|condition| condition.type_ != WARNING);
    };
    let messages: Vec<&str> = summary.warnings.iter().map(|it| &*it.message).collect();
    set_condition(
        conditions,
        WARNING,
        true,
        &first.reason,
        &messages.join(". "),
        generation,
    );
}
