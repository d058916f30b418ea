//! One pass over a DorisScheduledBackup.

use std::sync::Arc;
use std::time::Duration;

use common::retry::{Failure, Outcome};
use common::{Key, status, timetable};
use jiff::Timestamp;
use kube::api::ListParams;
use kube::{Api, ResourceExt};

use super::Backups;
use crate::backup::api::{DorisBackup, DorisScheduledBackup, JobPhase};
use crate::backup::apply;
use crate::backup::bucket::Bucket;
use crate::backup::model::Job;
use crate::backup::observe::read_keys;
use crate::backup::plan::schedule::{self as plan, SCHEDULE_UID, SchedulePlan};
use crate::problem::Cause;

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
            self.gauges.set(&key, None, None);
            return Ok(Outcome::Settled);
        };
        let (meta, old) = (&schedule.metadata, schedule.status.as_ref());
        let own = ListParams::default().labels(&format!(
            "{SCHEDULE_UID}={}",
            schedule.uid().unwrap_or_default()
        ));
        let backups = api
            .list(&own)
            .await
            .map_err(|error| Failure::api("listing the schedule's backups", &error))?;
        let backups: Vec<Job> = backups.into_iter().map(Job::from).collect();
        let Some(restores) = self.known_restores.get() else {
            return Ok(Outcome::LookAgain(Duration::from_millis(100)));
        };
        let restores = restores.all().into_iter();
        let restores: Vec<Job> = restores
            .filter_map(|(_, restore)| restore.unended.as_deref().cloned())
            .collect();

        let plan = plan::plan(&schedule, &backups, &restores, Timestamp::now());
        self.gauges.set(
            &key,
            plan.status.last_successful_time.as_ref().map(|time| time.0),
            plan.deadline,
        );

        let mut status = plan.status.clone();
        let mut applied = Ok(());
        if let Some(backup) = &plan.start {
            applied = apply::start(&api, backup).await;
            if applied.is_ok() {
                let note = format!("created DorisBackup {}", backup.name_any());
                events.normal::<DorisScheduledBackup>(meta, "BackupStarted", &note);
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
            Ok(deleted) => applied = applied.and(deleted),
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

    async fn delete_expired(
        &self,
        api: &Api<DorisBackup>,
        schedule: &DorisScheduledBackup,
        plan: &SchedulePlan<'_>,
    ) -> Result<(), Failure> {
        let has_files = |backup: &Job| {
            backup.status.repository_id.is_some() && !plan::labels_of(backup).is_empty()
        };
        if let Some(last_good) = plan.last_good
            && plan
                .expired
                .iter()
                .any(|backup| has_files(backup) && backup.status.phase() != JobPhase::Expired)
        {
            self.require_in_bucket(schedule, last_good).await?;
        }
        // One backup that cannot be deleted does not keep the others.
        let mut result = Ok(());
        for backup in &plan.expired {
            let expire = async {
                let bucket = match has_files(backup) {
                    true => Some(self.bucket(schedule, backup).await?),
                    false => None,
                };
                apply::expire(&self.process, api, backup, bucket.as_ref()).await?;
                let note = format!("deleted DorisBackup {} and its snapshots", backup.name());
                self.process.events.normal::<DorisScheduledBackup>(
                    &schedule.metadata,
                    "BackupExpired",
                    &note,
                );
                Ok(())
            };
            result = result.and(expire.await);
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
                Failure::retry("RetentionFailed", format!("cannot read {cause}"))
            })? {
                let message = format!(
                    "no backup is deleted, because snapshot {} of the last good one is not in the bucket",
                    database.snapshot
                );
                return Err(Failure::retry("LastBackupMissing", message));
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
                "RetentionFailed",
                format!("cannot reach the files of {}: {why}", backup.name()),
            )
        };
        let location = plan::location_of(backup, &schedule.spec).map_err(failed)?;
        let keys = read_keys(&self.process.client, &backup.cluster().namespace, &location).await?;
        Bucket::open(location, keys, &self.role_endpoints).map_err(failed)
    }
}
