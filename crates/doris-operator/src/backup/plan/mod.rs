//! The next step of a backup or a restore. A job works on one database at a time, and its status
//! is all that it remembers, so it can be stopped after any write.

mod backup;
mod restore;
pub mod schedule;
#[cfg(test)]
mod tests;
pub mod verification;

pub use self::backup::leave_out;
use common::status::set_condition;
use common::timetable::duration;
use common::truncate;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::backup::api::{
    BackupSource, BackupSpec, DatabaseState, DatabaseStatus, JobPhase, JobStatus,
};
use crate::backup::model::{Job, Keys, Location, Task, backup_id};
use crate::backup::observe::{JobView, direction};
use crate::backup::sql::{JobChange, JobRow, is_busy, is_label_taken, is_temporary_partition};
use crate::doris::Error;
use crate::problem::Cause;
use crate::reason::Reason;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Store the changed status before anything else is done.
    Record,
    /// Point Doris's repository at this job's bucket.
    CreateRepository,
    Send(JobChange),
    /// Put back what Doris's restore changed in the tables of the database with this index.
    MendTables(usize),
    /// Give the tables of the database with this index the colocation groups that they had.
    RejoinGroups(usize),
    /// Mend all that the restore may, and store the differences that are left.
    Compare,
    /// Another cluster's job is sending a statement to the same Doris.
    Yield,
    /// All is well, and Doris or another job needs time.
    Wait(Cause),
    /// Something is wrong that may be mended.
    Stall(Cause),
    Complete(Cause),
    Fail(Cause),
    /// The job is being deleted, and nothing of it runs in Doris.
    Release,
}

impl Step {
    pub fn wait(reason: Reason, message: impl Into<String>) -> Self {
        Self::Wait(Cause::new(reason, message))
    }

    pub fn stall(reason: Reason, message: impl Into<String>) -> Self {
        Self::Stall(Cause::new(reason, message))
    }

    pub fn fail(reason: Reason, message: impl Into<String>) -> Self {
        Self::Fail(Cause::new(reason, message))
    }
}

/// Where the job's backup is, or the step to take while that is not known. `named` is the
/// DorisBackup that a restore names, if it exists.
pub fn source(job: &Job, named: Option<&Job>) -> Result<(BackupSource, Location), Box<Step>> {
    let invalid = |message| Step::fail(Reason::InvalidSpec, message);
    let (field, source) = match (&job.task, &job.status.source) {
        (_, Some(source)) => ("status.source.s3", source.clone()),
        (Task::Backup(spec), None) => {
            timeout(spec).map_err(invalid)?;
            let (s3, backup) = (spec.s3.clone(), backup_id(&job.meta));
            (
                "spec.s3",
                BackupSource {
                    s3,
                    backup,
                    repository: None,
                },
            )
        }
        (Task::Restore(spec), None) => ("spec.source.s3", restore::source(spec, named)?),
    };
    let location = Location::of(field, &source).map_err(invalid)?;
    Ok((source, location))
}

/// Marks the job as running. From now on its cluster starts no scale-in or rollout.
pub fn begin(status: &mut JobStatus, source: BackupSource, now: Time) -> Step {
    status.phase = Some(JobPhase::Running);
    status.start_time = Some(now);
    status.source = Some(source);
    Step::Record
}

/// The next step of a running job. It may change the job's status.
pub fn plan(job: &mut Job, view: &JobView, now: Timestamp) -> Step {
    let row = own_row(job, view);
    let is_running = row.is_some_and(JobRow::is_running);
    let running = job.status.current().filter(|_| is_running);
    let database = running.map(|index| job.status.databases[index].name.clone());
    let cancel = database.map(|name| Step::Send(JobChange::Cancel(direction(job), name)));
    if let JobView::Scratch(name) = view {
        return Step::Send(JobChange::DropScratch(name.clone()));
    }
    let is_due = |it: &DatabaseStatus| {
        !it.uncolocated.is_empty()
            && (job.is_deleted()
                || matches!(it.state, DatabaseState::Complete | DatabaseState::Failed))
    };
    let rejoin = job
        .status
        .databases
        .iter()
        .position(is_due)
        .map(Step::RejoinGroups);
    if job.is_deleted() {
        return cancel.or(rejoin).unwrap_or(Step::Release);
    }
    if let Some(step) = rejoin {
        return step;
    }
    if let (Some(cancel), Some(_)) = (cancel, overdue(job, now)) {
        return cancel;
    }
    let step = advance(job, view, row);
    let last = job
        .status
        .databases
        .iter()
        .rfind(|database| database.state != DatabaseState::Pending);
    let has_failed = last.is_some_and(|database| database.state == DatabaseState::Failed);
    match step {
        // What Doris finished while the operator was away still counts.
        Step::Complete(_) | Step::Fail(_) => step,
        Step::Record if !has_failed => step,
        step => overdue(job, now).unwrap_or(step),
    }
}

fn advance(job: &mut Job, view: &JobView, row: Option<&JobRow>) -> Step {
    let (scratch, status) = (job.scratch(), &mut job.status);
    match (&job.task, view, status.current()) {
        (Task::Backup(spec), JobView::Databases(tables), _) => backup::choose(spec, status, tables),
        (Task::Restore(spec), JobView::Bucket(bucket), _) => {
            restore::choose(spec, status, bucket, scratch)
        }
        (Task::Backup(spec), JobView::Database(view), Some(index)) => {
            backup::advance(spec, status, index, view, row)
        }
        (Task::Restore(spec), JobView::Database(view), Some(index)) => {
            restore::advance(spec, (index, &mut status.databases[index]), view, row)
        }
        (_, JobView::NoRepository, _) => Step::CreateRepository,
        (Task::Backup(_), ..) => outcome(
            status,
            Reason::BackupFailed,
            Step::Complete(backup::summary(status)),
        ),
        (Task::Restore(_), ..) if status.differences.is_none() => Step::Compare,
        (Task::Restore(spec), ..) => outcome(
            status,
            Reason::RestoreFailed,
            restore::summary(spec, status),
        ),
    }
}

/// Doris's job for the current database. A backup's label is unique, but a snapshot can be restored
/// many times, so a restore first records which row was there before its own.
fn own_row<'a>(job: &Job, view: &'a JobView) -> Option<&'a JobRow> {
    let JobView::Database(view) = view else {
        return None;
    };
    let database = &job.status.databases[job.status.current()?];
    let last = view.last_job(&database.snapshot)?;
    let is_new = database.state != DatabaseState::Pending
        && database.previous_job.as_ref() != Some(&last.id);
    (matches!(job.task, Task::Backup(_)) || is_new).then_some(last)
}

/// The step after `error`. `attempted` is the step that met it, or `None` if a read did.
pub fn after_error(
    job: &mut Job,
    attempted: Option<&Step>,
    error: &Error,
    keys: Option<&Keys>,
    now: Timestamp,
) -> Step {
    let mut message = error.to_string();
    let (is_busy, is_label_taken) = (is_busy(&message), is_label_taken(&message));
    if let Some(keys) = keys.filter(|_| error.is_answer()) {
        keys.withhold(&mut message);
    }
    if !error.is_answer() {
        return Step::stall(error.reason(), message);
    }
    if is_busy {
        return Step::wait(Reason::DorisBusy, message);
    }
    let (reason, message) = match attempted {
        _ if error.is_denied() => (
            Reason::AccessDenied,
            format!(
                "{message}. The operator's user needs ADMIN_PRIV: as root, run GRANT ADMIN_PRIV ON *.*.* TO 'USER'@'%'"
            ),
        ),
        Some(Step::CreateRepository) => (Reason::BucketUnusable, message),
        _ => (error.reason(), message),
    };
    let status = &mut job.status;
    let has_begun = (status.databases.iter()).any(|it| it.state != DatabaseState::Pending);
    match (attempted, status.current()) {
        (Some(Step::CreateRepository), _) if !has_begun => Step::fail(reason, message),
        (Some(Step::Send(JobChange::Cancel(..) | JobChange::DropScratch(_))), _) => {
            Step::stall(reason, message)
        }
        (Some(Step::Send(JobChange::Backup { .. })), Some(index)) if is_label_taken => {
            backup::try_again(&mut status.databases[index], &message)
        }
        (Some(Step::Send(JobChange::Backup { .. })), Some(index))
            if is_temporary_partition(&message) =>
        {
            backup::wait_for_partition(&mut status.databases[index], error, now)
        }
        (Some(Step::Send(JobChange::Restore { .. })), Some(index)) => {
            let advised = format!("{message}{}", restore::advice(&message));
            fail_database(&mut status.databases[index], &advised)
        }
        (Some(Step::Send(_)), Some(index)) => fail_database(&mut status.databases[index], &message),
        // A job of ours may be running in Doris, or have finished, so this is no outcome.
        (_, Some(_)) => {
            // The keys may have changed. A new repository takes those that are in the Secret now.
            if matches!(error, Error::Unreadable { .. }) {
                status.repository_id = None;
            }
            Step::stall(reason, message)
        }
        _ if has_begun => Step::stall(reason, message),
        _ => Step::fail(reason, message),
    }
}

/// When a backup has used up its time.
pub fn deadline(job: &Job) -> Option<Timestamp> {
    let Task::Backup(spec) = &job.task else {
        return None;
    };
    (job.meta.creation_timestamp.as_ref()?.0)
        .checked_add(timeout(spec).ok()?)
        .ok()
}

/// The failure of a backup that has used up its time.
pub fn overdue(job: &Job, now: Timestamp) -> Option<Step> {
    let Task::Backup(spec) = &job.task else {
        return None;
    };
    let (created, limit) = (job.meta.creation_timestamp.as_ref()?.0, timeout(spec).ok()?);
    (now.duration_since(created) > limit && !job.is_deleted()).then(|| {
        let last = job
            .status
            .progress()
            .map_or("it had not begun", |condition| &condition.message);
        Step::fail(
            Reason::TimedOut,
            format!("not done within {limit:#}. The last news was: {last}"),
        )
    })
}

/// Writes `step` into the status. Gives the note for an event, and whether it is a warning, if the
/// step is news.
pub fn report(job: &mut Job, step: &Step, now: Time) -> Option<(Cause, bool)> {
    let status = &mut job.status;
    let started = Cause::new(Reason::Started, "the job has started");
    let is_new = status
        .progress()
        .is_none_or(|old| old.reason != Reason::Started.as_str());
    let (phase, note) = match step {
        Step::Record if status.databases.is_empty() && is_new => (JobPhase::Running, &started),
        Step::Wait(note) | Step::Stall(note) => (status.phase(), note),
        Step::Complete(note) => (JobPhase::Complete, note),
        Step::Fail(note) => (JobPhase::Failed, note),
        _ => return None,
    };
    let is_news = status
        .progress()
        .is_none_or(|old| old.reason != note.reason.as_str());
    status.phase = Some(phase);
    if phase.has_ended() {
        status.completion_time = Some(now);
    }
    if phase == JobPhase::Failed
        && let Some(index) = status.current()
    {
        for database in &mut status.databases[index..] {
            database.state = DatabaseState::Failed;
        }
    }
    set_conditions(job, note);
    let is_warning = matches!(step, Step::Stall(_) | Step::Fail(_))
        || note.reason == Reason::CompleteWithDifferences;
    is_news.then(|| (note.clone(), is_warning))
}

/// Sets the three conditions from the phase. `Progressing` always carries the message.
pub fn set_conditions(job: &mut Job, note: &Cause) {
    let (phase, generation) = (job.status.phase(), job.meta.generation);
    let conditions = &mut job.status.conditions;
    for (kind, holds) in [
        ("Progressing", !phase.has_ended()),
        ("Complete", phase == JobPhase::Complete),
        ("Failed", phase == JobPhase::Failed),
    ] {
        let message = if holds || kind == "Progressing" {
            &note.message
        } else {
            ""
        };
        set_condition(conditions, kind, holds, note.reason, message, generation);
    }
}

fn timeout(spec: &BackupSpec) -> Result<SignedDuration, String> {
    positive_duration("spec.timeout", spec.timeout.as_deref().unwrap_or("24h"))
}

fn positive_duration(field: &str, text: &str) -> Result<SignedDuration, String> {
    let problem = || {
        format!(
            "{field} must be a duration {}, not {:?}",
            duration::FORM,
            truncate(text, 64)
        )
    };
    duration::parse(text)
        .filter(|length| length.is_positive())
        .ok_or_else(problem)
}

/// What to say while Doris works on `row`.
fn in_progress(database: &mut DatabaseStatus, row: &JobRow) -> Step {
    database.state = DatabaseState::Running;
    let doing = format!("database {} is in state {}", database.name, row.state);
    match causes(row) {
        causes if causes.is_empty() => Step::wait(Reason::Running, doing),
        causes => Step::stall(
            Reason::TasksFailing,
            format!("{doing}, and Doris keeps trying after: {causes}"),
        ),
    }
}

fn causes(row: &JobRow) -> String {
    let causes = [&row.error, &row.task_error]
        .into_iter()
        .filter(|cause| !cause.is_empty());
    causes
        .map(|cause| truncate(cause, 480))
        .collect::<Vec<_>>()
        .join("; ")
}

/// One database's failure does not stop the others.
fn fail_database(database: &mut DatabaseStatus, message: &str) -> Step {
    database.state = DatabaseState::Failed;
    database.message = Some(truncate(message, 1024));
    Step::Record
}

fn outcome(status: &JobStatus, failure: Reason, success: Step) -> Step {
    let failed: Vec<_> = (status.databases.iter())
        .filter(|database| database.state == DatabaseState::Failed)
        .collect();
    let Some(first) = failed.first() else {
        return success;
    };
    let (name, cause) = (&first.name, first.message.as_deref().unwrap_or_default());
    Step::fail(
        failure,
        format!(
            "{} of {} databases failed. {name}: {cause}",
            failed.len(),
            status.databases.len()
        ),
    )
}

/// A job's size in words, as in `2 databases with 14 tables and views`.
fn size(status: &JobStatus) -> String {
    let tables: i64 = status
        .databases
        .iter()
        .filter_map(|database| database.tables)
        .sum();
    format!(
        "{} database(s) with {tables} table(s) and view(s)",
        status.databases.len()
    )
}

/// The first few `names`, and how many more there are.
fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names
        .by_ref()
        .take(10)
        .map(|name| truncate(name.as_ref(), 200))
        .collect();
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
