//! What the controller's workers share: clients, queues and in-memory state.

use std::fmt;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use common::Key;
use common::process::Process;
use common::retry::{Failure, Limits, Queue};
use common::watch::Cache;
use kube::Api;
use prometheus_client::metrics::{counter::Counter, family::Family};

use super::args::ControllerArgs;
use super::claims::Claims;
use super::marks::Outline;
use super::slots::Slots;
use crate::api::{Job, JobId};
use crate::engine;
use crate::store::{Scope, Store};

/// How long after a job is deleted its executors, or an insert in flight, may still add rows.
pub const GRACE: Duration = Duration::from_secs(60);

/// A page of a list is held whole, and a job can be as large as a megabyte.
pub const JOBS_PER_PAGE: u32 = 50;

/// A key of the cleanup queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leftover {
    /// The rows of a job. Only the namespace of the key matters: the queue takes them in turn.
    Rows(Key, JobId),
    /// The same rows, after [`GRACE`]. It is a separate key so that the queue keeps both.
    LateRows(Key, JobId),
    Application(Key),
    /// Starts the watch of applications, which finds those that have no job.
    Applications,
    /// Looks at every id in the results table.
    Sweep,
}

impl AsRef<Key> for Leftover {
    fn as_ref(&self) -> &Key {
        static NO_NAMESPACE: LazyLock<Key> = LazyLock::new(|| Key::new("", ""));
        match self {
            Self::Rows(key, _) | Self::LateRows(key, _) | Self::Application(key) => key,
            Self::Applications | Self::Sweep => &NO_NAMESPACE,
        }
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(_, id) | Self::LateRows(_, id) => write!(f, "rows/{id}"),
            Self::Application(key) => write!(f, "application/{key}"),
            Self::Applications => f.write_str("applications"),
            Self::Sweep => f.write_str("sweep"),
        }
    }
}

pub struct Context {
    pub process: Process,
    pub args: ControllerArgs,
    pub store: Store,
    /// Whether our rights come from a ClusterRole, and so outlast any namespace.
    pub is_cluster_wide: bool,
    pub claims: Claims,
    pub slots: Slots,
    pub passes: Queue<Key>,
    pub embedded: Queue<Key>,
    pub cleanups: Queue<Leftover>,
    /// The keys of the SparkApplications. The watch starts when their CRD is first seen.
    pub applications: OnceLock<Cache<()>>,
    pub ended: Family<[(&'static str, &'static str); 2], Counter>,
}

impl Context {
    pub fn new(
        process: &Process,
        args: ControllerArgs,
        store: Store,
        is_cluster_wide: bool,
    ) -> Self {
        let slots = args.max_concurrent_jobs.into();
        let passes = Limits {
            // No watch reports that a stuck job's namespace is now being deleted.
            longest_retry: Duration::from_secs(60),
            ..Limits::default()
        };
        let cleanups = Limits {
            concurrency: 2,
            first_retry: Duration::from_secs(1),
            ..Limits::default()
        };
        let embedded = Limits {
            concurrency: slots,
            // A job may take any time, as long as ClickHouse keeps answering.
            deadline: Duration::MAX,
            ..cleanups
        };
        let help = "Jobs that completed or failed";
        Self {
            ended: (process.metrics).register("jobs_ended", help, Family::default()),
            process: process.clone(),
            args,
            store,
            is_cluster_wide,
            claims: Claims::default(),
            slots: Slots::new(slots),
            passes: Queue::new("reconcile", passes),
            embedded: Queue::new("job", embedded),
            cleanups: Queue::new("cleanup", cleanups),
            applications: OnceLock::new(),
        }
    }

    pub fn jobs(&self, namespace: &str) -> Api<Job> {
        Api::namespaced(self.process.client.clone(), namespace)
    }

    /// The job as the API server has it now.
    pub async fn read_job(&self, key: &Key) -> Result<Option<Job>, Failure> {
        let job = self.jobs(&key.namespace).get_opt(&key.name).await;
        job.map_err(|error| Failure::api("reading the job", &error))
    }

    /// Deletes all that a job has written to the results table.
    pub async fn delete_rows(&self, id: &JobId) -> Result<(), Failure> {
        engine::delete_notes(&self.store, id).await?;
        Ok(self.store.delete(&Scope::whole(id.clone())).await?)
    }

    pub fn is_theias(&self, namespace: &str) -> bool {
        self.args.theia_namespace.as_deref() == Some(namespace)
    }

    /// Jobs in Theia's namespace are Theia's, except those that we accepted earlier.
    pub fn serves(&self, key: &Key, job: &Outline) -> bool {
        job.is_accepted || !self.is_theias(&key.namespace)
    }

    pub fn sweep_soon(&self) {
        if self.args.sweep_interval > 0 {
            self.cleanups.push(Leftover::Sweep);
        }
    }
}
