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
use super::doomed::Doomed;
use super::metadata::Outline;
use super::slots::Slots;
use crate::api::{Job, JobId};
use crate::engine::Checkpoints;
use crate::store::Store;

/// How long after a job is deleted its executors, or an insert in flight, may still add rows.
pub const GRACE: Duration = Duration::from_secs(60);

/// The rows of a deleted job wait this long for those of others. Nobody waits for those of a run,
/// so they wait longer than ClickHouse keeps the parts that a mutation has replaced.
const JOB_ROWS_WAIT: Duration = Duration::from_secs(1);
const RUN_ROWS_WAIT: Duration = Duration::from_secs(600);

/// A page of a list is held whole, and a job can be as large as a megabyte.
pub const JOBS_PER_PAGE: u32 = 50;

/// A key of the cleanup queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leftover {
    /// The rows of all jobs in [`Context::doomed`].
    Rows,
    /// The rows of a job that was cut short, once more after [`GRACE`].
    LateRows(JobId),
    Application(Key),
    /// Starts the watch of applications, which finds those that have no job.
    Applications,
    /// Creates the flows table, which Antrea waits for.
    Tables,
    /// Looks at every id in the results table.
    Sweep,
}

impl AsRef<Key> for Leftover {
    fn as_ref(&self) -> &Key {
        static NO_NAMESPACE: LazyLock<Key> = LazyLock::new(|| Key::new("", ""));
        match self {
            Self::Application(key) => key,
            _ => &NO_NAMESPACE,
        }
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows => f.write_str("rows"),
            Self::LateRows(id) => write!(f, "rows/{id}"),
            Self::Tables => f.write_str("tables"),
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
    pub checkpoints: Checkpoints,
    pub doomed: Doomed,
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
    pub fn new(process: &Process, args: ControllerArgs, store: Store) -> Self {
        let slots = args.max_concurrent_jobs.into();
        let passes = Limits {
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
            checkpoints: Checkpoints::default(),
            doomed: Doomed::default(),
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

    /// Has the rows of a job deleted, with those of others.
    pub fn doom(&self, id: JobId, is_run: bool) {
        self.doomed.add([id]);
        let wait = if is_run { RUN_ROWS_WAIT } else { JOB_ROWS_WAIT };
        self.cleanups.push_after(Leftover::Rows, wait);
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
