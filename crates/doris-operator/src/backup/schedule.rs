//! One pass over a DorisScheduledBackup.

use std::sync::Arc;
use std::time::Duration;

use common::retry::{Failure, Outcome};
use common::{Key, status, timetable};
use jiff::Timestamp;
use kube::api::ListParams;
use kube::{Api, ResourceExt};

use super::Backups;
use crate::backup::api::{
    DorisBackup, DorisRestore, DorisScheduledBackup, JobPhase, ScheduleStatus,
};
use crate::backup::apply;
use crate::backup::bucket::Bucket;
use crate::backup::model::{Job, JobResource};
use crate::backup::observe::{read_job, read_keys};
use crate::backup::plan::schedule::{self as plan, SCHEDULE_UID, SchedulePlan};
use crate::backup::plan::verification;
use crate::problem::Cause;
use crate::reason::Reason;

/// How long one pass deletes. The next pass first starts a backup that is due, and then goes on.
const DELETION_TIME: Duration = Duration::from_secs(90);

impl Backups {
    pub(super) async fn schedule_pass(self: Arc<Self>, key: Key) -> Result<Outcome, Failure> {
        let (client, events) = (&self.process.client, &self.process.events);
        let schedules = Api::<DorisScheduledBackup>::namespaced(client.clone(), &key.namespace);
        let api = Api::<DorisBackup>::namespaced(client.clone(), &key.namespace);

        let schedule = schedules.get_opt(&key.name).await;
        let schedule = schedule.map_err(|error| Failure::api("reading the schedule", &error))?;
        let Some(schedule) =
            schedule.filter(|schedule| schedule.metadata.deletion_timestamp.is_none())
        else {
            self.gauges.set(&key, None, None, None);
            return Ok(Outcome::Settled);
        };
        let (meta, old) = (&schedule.metadata, schedule.status.as_ref());
        let backups = own_jobs(&api, &schedule).await?;
        let Some(restores) = self.known_restores.get() else {
            return Ok(Outcome::LookAgain(Duration::from_millis(100)));
        };
        let restores = restores.all().into_iter();
        let restores: Vec<Job> = restores
            .filter_map(|(_, restore)| restore.unended.as_deref().cloned())
            .collect();

        let plan = plan::plan(&schedule, &backups, &restores, Timestamp::now());
        let mut status = plan.status.clone();
        let verified = self.verify(&schedule, &mut status).await;
        let last_good = status.last_successful_time.as_ref().map(|time| time.0);
        self.gauges.set(
            &key,
            last_good,
            plan.deadline,
            verified.clone().unwrap_or(Some(false)),
        );
        let mut applied = Ok(());
        if let Some(backup) = &plan.start {
            applied = apply::start(&api, backup).await;
            if applied.is_ok() {
                let note = format!("created DorisBackup {}", backup.name_any());
                events.normal::<DorisScheduledBackup>(meta, Reason::BackupStarted, &note);
            } else {
                status.active = None;
                status.last_schedule_time = old.and_then(|old| old.last_schedule_time.clone());
            }
        }
        let mut wait = status
            .next_schedule_time
            .as_ref()
            .map(|next| timetable::wait_until(next.0));
        match tokio::time::timeout(DELETION_TIME, self.delete_expired(&api, &schedule, &plan)).await
        {
            Ok(deleted) => applied = applied.and(deleted).and(verified.map(drop)),
            Err(_) => wait = Some(Duration::ZERO),
        }

        let trouble = applied
            .clone()
            .err()
            .filter(|failure| !failure.is_conflict());
        let (ready, note) = plan::readiness(&schedule.spec, &plan, trouble.map(Cause::from));
        status::set_condition(
            &mut status.conditions,
            "Ready",
            ready,
            note.reason,
            &note.message,
            meta.generation,
        );
        let stored = status::patch(&schedules, meta, old, &status).await;
        stored.map_err(|error| Failure::api("writing the schedule's status", &error))?;
        for new in &status.conditions {
            if new.status == "False" && old.is_none_or(|old| !old.conditions.contains(new)) {
                events.warning::<DorisScheduledBackup>(meta, &new.reason, &new.message);
            }
        }
        match applied {
            // A plain retry could come later than the next backup is due.
            Err(failure) if !failure.is_conflict() => {
                let soon = wait.unwrap_or(Duration::MAX).min(Duration::from_secs(30));
                Err(Failure::look_again(soon, failure.reason, failure.message))
            }
            applied => applied.map(|()| wait.map_or(Outcome::Settled, Outcome::LookAgain)),
        }
    }

    /// Gives the result of the last verification.
    async fn verify(
        &self,
        schedule: &DorisScheduledBackup,
        status: &mut ScheduleStatus,
    ) -> Result<Option<bool>, Failure> {
        let api = Api::<DorisRestore>::namespaced(
            self.process.client.clone(),
            &Key::of(&schedule.metadata).namespace,
        );
        let restores = own_jobs(&api, schedule).await?;
        let plan = verification::plan(schedule, status, &restores);
        if let Some(restore) = &plan.start {
            apply::start(&api, restore).await?;
        }
        for restore in plan.spent {
            common::delete(
                &api,
                restore.name(),
                restore.meta.uid.as_deref().unwrap_or_default(),
            )
            .await?;
        }
        Ok(plan.passed)
    }

    async fn delete_expired(
        &self,
        api: &Api<DorisBackup>,
        schedule: &DorisScheduledBackup,
        plan: &SchedulePlan<'_>,
    ) -> Result<(), Failure> {
        let has_files = |backup: &Job| {
            backup.status.repository_id.is_some() && !plan::labels_of(backup).is_empty()
        };
        let mut unchecked = plan.last_good;
        // One backup that cannot be deleted does not keep the others.
        let mut result = Ok(());
        for backup in &plan.expired {
            let expire = async {
                let backup = &whole(api, backup).await?;
                if has_files(backup)
                    && backup.status.phase() != JobPhase::Expired
                    && let Some(last_good) = unchecked
                {
                    self.require_in_bucket(schedule, &whole(api, last_good).await?)
                        .await?;
                    unchecked = None;
                }
                let bucket = match has_files(backup) {
                    true => Some(self.bucket(schedule, backup).await?),
                    false => None,
                };
                apply::expire(&self.process, api, backup, bucket.as_ref()).await?;
                let note = format!("deleted DorisBackup {} and its snapshots", backup.name());
                self.process.events.normal::<DorisScheduledBackup>(
                    &schedule.metadata,
                    Reason::BackupExpired,
                    &note,
                );
                Ok(())
            };
            result = result.and(expire.await);
            if result.is_err() && unchecked.is_some() {
                break;
            }
        }
        result
    }

    /// An older backup may go only if the last good one is still there.
    async fn require_in_bucket(
        &self,
        schedule: &DorisScheduledBackup,
        backup: &Job,
    ) -> Result<(), Failure> {
        let bucket = self.bucket(schedule, backup).await?;
        for database in &backup.status.databases {
            let found = bucket.has_snapshot(&database.snapshot).await;
            if !found.map_err(|cause| {
                Failure::retry(Reason::RetentionFailed, format!("cannot read {cause}"))
            })? {
                let message = format!(
                    "no backup is deleted, because snapshot {} of the last good one is not in the bucket",
                    database.snapshot
                );
                return Err(Failure::retry(Reason::LastBackupMissing, message));
            }
        }
        Ok(())
    }

    async fn bucket(
        &self,
        schedule: &DorisScheduledBackup,
        backup: &Job,
    ) -> Result<Bucket, Failure> {
        let failed = |why| {
            Failure::retry(
                Reason::RetentionFailed,
                format!("cannot reach the files of {}: {why}", backup.name()),
            )
        };
        let location = plan::location_of(backup, &schedule.spec).map_err(failed)?;
        let keys = read_keys(&self.process.client, &backup.cluster().namespace, &location).await?;
        Bucket::open(location, keys, &self.role_endpoints).map_err(failed)
    }
}

/// The outlines of the jobs that `schedule` made.
async fn own_jobs<K: JobResource>(
    api: &Api<K>,
    schedule: &DorisScheduledBackup,
) -> Result<Vec<Job>, Failure> {
    let own = format!("{SCHEDULE_UID}={}", schedule.uid().unwrap_or_default());
    let outline = |job: K| Some(plan::outline(job.into()));
    let listed = common::watch::list(api, &ListParams::default().labels(&own), outline).await;
    let failed = |error: anyhow::Error| {
        Failure::retry(
            Reason::ApiError,
            format!(
                "listing the schedule's {}s: {}",
                K::KIND,
                common::describe(error.as_ref())
            ),
        )
    };
    Ok(listed.map_err(failed)?.0)
}

/// The backup that has this outline.
async fn whole(api: &Api<DorisBackup>, outline: &Job) -> Result<Job, Failure> {
    let found = read_job(api, outline.name()).await?;
    let same = found.filter(|it| it.meta.resource_version == outline.meta.resource_version);
    same.ok_or_else(|| Failure::retry(Reason::Conflict, format!("{} has changed", outline.name())))
}
