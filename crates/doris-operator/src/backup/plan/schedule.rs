//! Which backup a schedule starts, and which it deletes.

use std::collections::BTreeSet;

use common::status::set_condition;
use common::timetable::{CLOCK_SKEW, Timetable, is_ahead};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use super::{positive_duration, timeout};
use crate::backup::api::{
    DatabaseState, DorisBackup, DorisScheduledBackup, JobPhase, S3, ScheduleSpec, ScheduleStatus,
};
use crate::backup::model::{Job, Label, Location, Task, backup_id};
use crate::problem::Cause;
use crate::reason::Reason;

/// The schedule's name, for people.
const SCHEDULE: &str = "doris.selectdb.com/schedule";
/// The schedule's UID. Only a backup that has it is ever deleted.
pub const SCHEDULE_UID: &str = "doris.selectdb.com/schedule-uid";
/// The end of a backup's name: when it was due, in UTC.
const DUE_FORMAT: &str = "%Y%m%d-%H%M%S";
/// Failed backups stay for their messages, until a later one is complete.
const FAILURES_KEPT: usize = 3;

/// A schedule's spec, checked.
struct Rules {
    timetable: Timetable,
    count: Option<usize>,
    max_age: Option<SignedDuration>,
    alert_after: Option<SignedDuration>,
}

impl Rules {
    fn new(spec: &ScheduleSpec, now: Timestamp) -> Result<Self, String> {
        Location::new("spec.s3", &spec.backup.s3)?;
        timeout(&spec.backup)?;
        let retention = spec.retention.clone().unwrap_or_default();
        let duration = |field, text: &Option<String>| {
            text.as_deref()
                .map(|text| positive_duration(field, text))
                .transpose()
        };
        Ok(Self {
            timetable: Timetable::new(&spec.schedule, spec.time_zone.as_deref(), now)
                .map_err(|invalid| format!("spec.{invalid}"))?,
            count: retention.count.and_then(|count| count.try_into().ok()),
            max_age: duration("spec.retention.maxAge", &retention.max_age)?,
            alert_after: duration("spec.alertAfter", &spec.alert_after)?,
        })
    }
}

pub struct SchedulePlan<'a> {
    pub start: Option<DorisBackup>,
    /// The backups to delete, oldest first.
    pub expired: Vec<&'a Job>,
    pub last_good: Option<&'a Job>,
    /// The status once `start` exists.
    pub status: ScheduleStatus,
    /// When the last good backup is too old. A suspended schedule has no deadline.
    pub deadline: Option<Timestamp>,
    pub invalid: Option<String>,
}

/// `backups` may hold others than the schedule's own. Those that one of `restores` needs are kept.
pub fn plan<'a>(
    schedule: &DorisScheduledBackup,
    backups: &'a [Job],
    restores: &[Job],
    now: Timestamp,
) -> SchedulePlan<'a> {
    let spec = &schedule.spec;
    let mut own: Vec<_> = backups
        .iter()
        .filter_map(|job| Some((due_time(schedule, job)?, job)))
        .collect();
    // A backup from a clock that was ahead is older than any that has been made since.
    own.sort_by_key(|&(due, _)| (is_ahead(due, now), std::cmp::Reverse(due)));
    let latest = |wanted: fn(JobPhase) -> bool| {
        own.iter()
            .map(|&(_, job)| job)
            .find(|job| wanted(job.status.phase()))
    };
    let last_good = latest(|phase| phase == JobPhase::Complete);

    let mut status = schedule.status.clone().unwrap_or_default();
    status.active = latest(|phase| !phase.has_ended()).map(|job| job.name().to_owned());
    let stored = status.last_schedule_time.as_ref().map(|time| time.0);
    let times = stored.into_iter().chain(own.first().map(|&(due, _)| due));
    status.last_schedule_time = times.filter(|&it| !is_ahead(it, now)).max().map(Time);
    status.next_schedule_time = None;
    status.last_successful_backup = last_good.map(|job| job.name().to_owned());
    status.last_successful_time = last_good.and_then(|job| job.status.start_time.clone());
    if let Some(last) = latest(|phase| matches!(phase, JobPhase::Complete | JobPhase::Failed))
        && let Some(outcome) = last.status.progress()
    {
        let succeeded = last.status.phase() == JobPhase::Complete;
        let message = format!("{}: {}", last.name(), outcome.message);
        set_condition(
            &mut status.conditions,
            "LastBackupSucceeded",
            succeeded,
            &outcome.reason,
            &message,
            schedule.metadata.generation,
        );
    }
    let has_passed = |time: &Option<Time>| time.clone().filter(|it| !is_ahead(it.0, now));
    let lately = now.checked_sub(CLOCK_SKEW).unwrap_or(now);
    let created = time_or(&has_passed(&schedule.metadata.creation_timestamp), lately);
    let good_at = time_or(&has_passed(&status.last_successful_time), created);
    let mut plan = SchedulePlan {
        start: None,
        expired: Vec::new(),
        last_good,
        status,
        deadline: None,
        invalid: None,
    };

    let rules = match Rules::new(spec, now) {
        Ok(_) if spec.suspend == Some(true) => return plan,
        Ok(rules) => rules,
        Err(why) => {
            return SchedulePlan {
                invalid: Some(why),
                deadline: Some(good_at),
                ..plan
            };
        }
    };
    plan.deadline = match rules.alert_after {
        Some(age) => good_at.checked_add(age).ok(),
        None => rules.timetable.nth_after(good_at, 2),
    };
    let last = plan.status.last_schedule_time.as_ref().map(|time| time.0);
    let first = (last.is_none() && spec.immediate == Some(true)).then_some(created);
    let due = rules.timetable.due(last.unwrap_or(created), now).or(first);
    if let Some(due) = due.filter(|_| plan.status.active.is_none()) {
        let backup = backup_for(schedule, due);
        plan.status.active.clone_from(&backup.metadata.name);
        plan.status.last_schedule_time = Some(Time(due));
        plan.start = Some(backup);
    }
    plan.status.next_schedule_time = rules.timetable.next_after(now).map(Time);
    plan.expired = expired(&rules, &own, now);
    plan.expired.retain(|backup| {
        backup.status.phase() == JobPhase::Expired
            || !restores.iter().any(|restore| needs(restore, backup))
    });
    plan
}

/// The schedule's `Ready` condition. `trouble` is what went wrong when the plan was applied.
pub fn readiness(
    spec: &ScheduleSpec,
    plan: &SchedulePlan,
    trouble: Option<Cause>,
) -> (bool, Cause) {
    match (&plan.invalid, trouble) {
        (Some(why), _) => (false, Cause::new(Reason::InvalidSpec, why)),
        (_, Some(trouble)) => (false, trouble),
        _ if spec.suspend == Some(true) => (
            true,
            Cause::new(Reason::Suspended, "no backup is started or deleted"),
        ),
        _ => (
            true,
            Cause::new(Reason::Scheduled, "backups start on schedule"),
        ),
    }
}

/// Every label under which `backup` may have files. A label that does not carry the ID of this very
/// object is left out, so an edited status cannot get another backup's files deleted.
pub fn labels_of(backup: &Job) -> Vec<String> {
    let labels = backup
        .status
        .databases
        .iter()
        .filter_map(|database| Label::parse(&database.snapshot));
    let own = labels.filter(|label| label.backup == backup_id(&backup.meta));
    own.flat_map(|label| label.attempts())
        .map(|label| label.to_string())
        .collect()
}

/// Where the files of `backup` are. While the schedule names the same bucket, its present Secret
/// is used, as the one from the time of the backup may be gone.
pub fn location_of(backup: &Job, spec: &ScheduleSpec) -> Result<Location, String> {
    let present = Location::new("spec.s3", &spec.backup.s3)?;
    let Task::Backup(then) = &backup.task else {
        return Ok(present);
    };
    let mut location = Location::new("spec.s3", &then.s3)?;
    if let Some(name) = backup
        .status
        .source
        .as_ref()
        .and_then(|it| it.repository.clone())
    {
        location.repository = name;
    }
    if (&location.endpoint, &location.bucket) == (&present.endpoint, &present.bucket) {
        location.secret = present.secret;
    }
    Ok(location)
}

/// The name follows from the time, so a backup cannot be created twice.
fn backup_for(schedule: &DorisScheduledBackup, due: Timestamp) -> DorisBackup {
    let name = format!("{}-{}", schedule.name_any(), due.strftime(DUE_FORMAT));
    let mut backup = DorisBackup::new(&name, schedule.spec.backup.clone());
    backup.labels_mut().extend(labels(schedule));
    backup
}

/// The labels of the jobs that `schedule` makes.
pub fn labels(schedule: &DorisScheduledBackup) -> [(String, String); 2] {
    [
        (SCHEDULE.to_owned(), schedule.name_any()),
        (SCHEDULE_UID.to_owned(), schedule.uid().unwrap_or_default()),
    ]
}

/// A backup without what [`plan`] does not read, so that a schedule's many backups fit in memory.
pub fn outline(mut backup: Job) -> Job {
    if let Task::Backup(spec) = &mut backup.task {
        (spec.databases, spec.exclude_tables) = Default::default();
    }
    let status = &mut backup.status;
    (
        backup.meta.managed_fields,
        backup.meta.annotations,
        status.left_out,
    ) = Default::default();
    status.conditions.retain(|it| it.type_ == "Progressing");
    if status.phase() != JobPhase::Failed {
        status.databases = Vec::new();
    }
    backup
}

/// When `job` was due, if this schedule made it. A copy has the label but another name.
fn due_time(schedule: &DorisScheduledBackup, job: &Job) -> Option<Timestamp> {
    let uid = job.meta.labels.as_ref()?.get(SCHEDULE_UID)?;
    let end = job
        .name()
        .strip_prefix(&format!("{}-", schedule.name_any()))?;
    let due = Timestamp::strptime(format!("{DUE_FORMAT}%z"), format!("{end}+0000")).ok()?;
    (Some(uid) == schedule.metadata.uid.as_ref()).then_some(due)
}

/// The name of the schedule that made `job`.
pub fn schedule_of(job: &Job) -> Option<&String> {
    job.meta.labels.as_ref()?.get(SCHEDULE)
}

fn expired<'a>(
    rules: &Rules,
    newest_first: &[(Timestamp, &'a Job)],
    now: Timestamp,
) -> Vec<&'a Job> {
    let has_retention = rules.count.is_some() || rules.max_age.is_some();
    let (mut good, mut failed, mut saved, mut expired) = (0, 0, BTreeSet::new(), Vec::new());
    for &(due, job) in newest_first {
        let has_expired = match job.status.phase() {
            JobPhase::Pending | JobPhase::Running => false,
            JobPhase::Expired => true,
            JobPhase::Complete => {
                good += 1;
                let started = time_or(&job.status.start_time, due);
                let too_old = rules
                    .max_age
                    .is_some_and(|age| now.duration_since(started) > age);
                good > 1 && (too_old || rules.count.is_some_and(|count| good > count))
            }
            JobPhase::Failed => {
                failed += 1;
                // A backup that failed in part may hold the newest copy of some database.
                let whole = job
                    .status
                    .databases
                    .iter()
                    .filter(|database| database.state == DatabaseState::Complete);
                let newest_copies = whole
                    .filter(|database| saved.insert(&database.name))
                    .count();
                has_retention && (good > 0 || (failed > FAILURES_KEPT && newest_copies == 0))
            }
        };
        expired.extend(has_expired.then_some(job));
    }
    expired.reverse();
    expired
}

fn needs(restore: &Job, backup: &Job) -> bool {
    let Task::Restore(spec) = &restore.task else {
        return false;
    };
    let named = spec
        .backup_name
        .as_ref()
        .or(spec.source.as_ref().map(|source| &source.backup));
    let place = |s3: &S3| {
        let it = Location::new("", s3).ok()?;
        Some((it.endpoint, it.bucket, it.path))
    };
    // A restore that only waits has not shown that it can read the bucket, so it must not hold up
    // another namespace's retention.
    let reads_its_bucket = || match (&spec.source, &backup.task) {
        (Some(source), Task::Backup(made)) => {
            restore.status.phase() == JobPhase::Running && place(&source.s3) == place(&made.s3)
        }
        _ => false,
    };
    !restore.status.phase().has_ended()
        && (restore.meta.namespace == backup.meta.namespace || reads_its_bucket())
        && named.is_some_and(|name| name == backup.name() || *name == backup_id(&backup.meta))
}

fn time_or(time: &Option<Time>, default: Timestamp) -> Timestamp {
    time.as_ref().map_or(default, |time| time.0)
}
