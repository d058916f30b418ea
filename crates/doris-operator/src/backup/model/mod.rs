//! Backups and restores as the operator sees them.

mod label;
mod location;

use std::fmt;

use common::Key;
use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use kube::api::ObjectMeta;
use serde::de::DeserializeOwned;

pub use self::label::{Label, SCRATCH, backup_id, label_start, scratch_prefix};
pub use self::location::{Keys, Location, REPOSITORY, amazon, origin, repository_of_guest};
use crate::backup::api::{BackupSpec, DorisBackup, DorisRestore, JobStatus, RestoreSpec};

/// A DorisBackup or a DorisRestore.
#[derive(Clone, Debug)]
pub struct Job {
    pub meta: ObjectMeta,
    pub task: Task,
    pub status: JobStatus,
}

#[derive(Clone, Debug)]
pub enum Task {
    Backup(BackupSpec),
    Restore(RestoreSpec),
}

/// Restores come first in a cluster's queue, because somebody is usually waiting for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobKind {
    Restore,
    Backup,
}

impl fmt::Display for JobKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Restore => "DorisRestore",
            Self::Backup => "DorisBackup",
        })
    }
}

impl Job {
    pub fn name(&self) -> &str {
        self.meta.name.as_deref().unwrap_or_default()
    }

    pub fn kind(&self) -> JobKind {
        match self.task {
            Task::Backup(_) => JobKind::Backup,
            Task::Restore(_) => JobKind::Restore,
        }
    }

    pub fn cluster(&self) -> Key {
        let name = match &self.task {
            Task::Backup(spec) => &spec.cluster_name,
            Task::Restore(spec) => &spec.cluster_name,
        };
        Key::new(self.meta.namespace.clone().unwrap_or_default(), name)
    }

    /// What the names of the job's scratch databases start with, if the job is a verification.
    pub fn scratch(&self) -> Option<String> {
        let verifies = matches!(&self.task, Task::Restore(spec) if spec.is_verification());
        verifies.then(|| scratch_prefix(&self.meta))
    }

    pub fn is_deleted(&self) -> bool {
        self.meta.deletion_timestamp.is_some()
    }
}

impl From<DorisBackup> for Job {
    fn from(backup: DorisBackup) -> Self {
        Self {
            meta: backup.metadata,
            task: Task::Backup(backup.spec),
            status: backup.status.unwrap_or_default(),
        }
    }
}

impl From<DorisRestore> for Job {
    fn from(restore: DorisRestore) -> Self {
        Self {
            meta: restore.metadata,
            task: Task::Restore(restore.spec),
            status: restore.status.unwrap_or_default(),
        }
    }
}

/// The custom resource of a [`Job`].
pub trait JobResource:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Into<Job>
    + Clone
    + DeserializeOwned
    + fmt::Debug
    + Send
    + Sync
    + 'static
{
    const KIND: JobKind;
}

impl JobResource for DorisBackup {
    const KIND: JobKind = JobKind::Backup;
}

impl JobResource for DorisRestore {
    const KIND: JobKind = JobKind::Restore;
}
