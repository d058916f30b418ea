//! The jobs of a schedule: their names, labels and annotations. Pure.
//!
//! Each run has a number, which is part of its name. So run 7 exists at most once, even if two
//! leaders try to start it.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{Resource, ResourceExt};

use crate::api::{Incremental, Job, JobSpec, Schedule};

/// The label that holds the uid of a run's schedule. A name could be too long for a label.
pub const OWNER: &str = "crd.theia.antrea.io/schedule-uid";
const DUE_AT: &str = "crd.theia.antrea.io/scheduled-at";

/// A job and its number.
pub type Run<'a> = (i64, &'a Job);

/// The schedule's runs among `jobs`, oldest first.
pub fn numbered<'a>(schedule: &Schedule, jobs: &'a [Job]) -> Vec<Run<'a>> {
    let prefix = prefix(schedule);
    let run = |job: &'a Job| {
        let number = job.metadata.name.as_deref()?.strip_prefix(&prefix)?;
        Some((number.parse().ok()?, job))
    };
    let mut runs: Vec<Run> = jobs.iter().filter_map(run).collect();
    runs.sort_by_key(|(number, _)| *number);
    runs
}

pub fn new(schedule: &Schedule, number: i64, due: Timestamp, window: Incremental) -> Job {
    let template = schedule.spec.template.clone();
    let mut run = Job::new(&format!("{}{number}", prefix(schedule)), template.spec);
    run.spec.incremental = Some(window);
    let mut extra = template.metadata.unwrap_or_default();
    (extra.labels).insert(OWNER.to_owned(), schedule.uid().unwrap_or_default());
    extra.annotations.insert(DUE_AT.to_owned(), due.to_string());
    run.metadata.labels = Some(extra.labels);
    run.metadata.annotations = Some(extra.annotations);
    run.metadata.owner_references = schedule.controller_owner_ref(&()).map(|owner| vec![owner]);
    run
}

/// The run without what its template gave it. A schedule can have hundreds of runs.
pub fn slim(mut run: Job) -> Job {
    run.annotations_mut().retain(|name, _| name == DUE_AT);
    (run.metadata.labels, run.metadata.managed_fields) = (None, None);
    let mut incremental = run.spec.incremental.take();
    if let Some(window) = &mut incremental {
        (window.mute, window.deleted_services) = Default::default();
    }
    run.spec = JobSpec {
        incremental,
        ..JobSpec::default()
    };
    run
}

pub fn due_at(run: &Job) -> Option<Time> {
    let due = run.annotations().get(DUE_AT).and_then(|it| it.parse().ok());
    due.map(Time).or(run.creation_timestamp())
}

pub fn end_time(run: &Job) -> Option<Time> {
    run.status.as_ref()?.end_time.clone()
}

pub fn anomalies(run: &Job) -> i64 {
    run.summary().map_or(0, |summary| summary.anomalies)
}

/// How a run ended, in one line.
pub fn outcome(run: &Job) -> String {
    let (name, state) = (run.name_any(), run.state().as_str());
    let error = run.status.as_ref().map_or("", |status| &status.error_msg);
    match run.summary() {
        Some(summary) => {
            // The summary's own text ends with the worst anomaly's first contributor.
            let peers = summary.worst.iter().take(1).flat_map(|it| &it.contributors);
            let others: String = peers.skip(1).map(|peer| format!("; {peer}")).collect();
            format!("{name} found {summary}{others}")
        }
        None => format!("{name} is {state}: {error}"),
    }
}

/// The start of each run's name. The uid sets it apart from an earlier schedule of the same name.
fn prefix(schedule: &Schedule) -> String {
    let name: String = schedule.name_any().chars().take(44).collect();
    let uid: String = schedule.uid().unwrap_or_default().chars().take(5).collect();
    format!("{}-{uid}-", name.trim_end_matches(['-', '.']))
}
