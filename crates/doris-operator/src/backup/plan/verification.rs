//! `verify`: which backup a schedule tests, and what came of the last test.

use common::status::set_condition;
use kube::{Resource, ResourceExt};

use super::schedule::labels;
use crate::backup::api::{
    DorisRestore, DorisScheduledBackup, JobPhase, RestoreSpec, ScheduleStatus,
};
use crate::backup::model::Job;

const CONDITION: &str = "Verified";

#[derive(Default)]
pub struct Verification<'a> {
    pub start: Option<DorisRestore>,
    /// The verifications that a later one has replaced.
    pub spent: Vec<&'a Job>,
    /// The result of the last that ended.
    pub passed: Option<bool>,
}

/// `restores` are those that the schedule made. The verification's condition is set in `status`.
pub fn plan<'a>(
    schedule: &DorisScheduledBackup,
    status: &mut ScheduleStatus,
    restores: &'a [Job],
) -> Verification<'a> {
    let spec = &schedule.spec;
    let mut ended: Vec<_> = restores
        .iter()
        .filter(|job| job.status.phase().has_ended())
        .collect();
    let is_idle = ended.len() == restores.len();
    if spec.verify != Some(true) {
        status.conditions.retain(|it| it.type_ != CONDITION);
        return Verification {
            spent: ended,
            ..Verification::default()
        };
    }
    ended.sort_by_key(|job| (job.meta.creation_timestamp.clone(), job.name()));
    if let Some((last, outcome)) = ended
        .pop()
        .and_then(|job| Some((job, job.status.progress()?)))
    {
        let (passed, message) = (
            last.status.phase() == JobPhase::Complete,
            format!("{}: {}", last.name(), outcome.message),
        );
        set_condition(
            &mut status.conditions,
            CONDITION,
            passed,
            &outcome.reason,
            &message,
            schedule.metadata.generation,
        );
    }
    let due = status
        .last_successful_backup
        .as_ref()
        .filter(|_| is_idle && spec.suspend != Some(true));
    let start = due.map(|backup| {
        let spec = RestoreSpec {
            cluster_name: spec.backup.cluster_name.clone(),
            backup_name: Some(backup.clone()),
            verify: Some(true),
            ..RestoreSpec::default()
        };
        let mut restore = DorisRestore::new(&format!("{backup}-verify"), spec);
        restore.labels_mut().extend(labels(schedule));
        restore
            .owner_references_mut()
            .extend(schedule.owner_ref(&()));
        restore
    });
    let result = status.conditions.iter().find(|it| it.type_ == CONDITION);
    Verification {
        start: start.filter(|new| restores.iter().all(|old| old.name() != new.name_any())),
        spent: ended,
        passed: result.map(|it| it.status == "True"),
    }
}
