//! Fixtures and stand-ins for tad-controller, and its demo, benchmark and faults.

mod bench;
mod bench_commands;
mod bench_schedule;
mod chaos;
mod clickhouse;
mod database;
mod demo;
pub mod flows;
mod runs;
pub mod spark;
mod stress;
pub mod traffic;

use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::bench::bench;
pub use self::chaos::{churn, scenarios};
pub use self::clickhouse::{ClickHouse, manual_grants};
pub use self::database::{Database, Tables};
pub use self::demo::demo;
pub use self::runs::Runs;
pub use self::stress::{growth, stress};
use crate::harness::{Api, Cluster, Controller, Launch, Namespace};

pub const CONTROLLER: &str = "tad-controller";
pub const JOB: &str = "ThroughputAnomalyDetector";
pub const SCHEDULE: &str = "ScheduledThroughputAnomalyDetector";
const API_VERSION: &str = "crd.theia.antrea.io/v1alpha1";

/// A namespace and a database on the shared servers.
pub struct Bed {
    pub ns: Namespace,
    pub db: Database,
}

impl Bed {
    pub fn new(hint: &str) -> Self {
        Self::with(ClickHouse::shared().database(), hint)
    }

    pub fn with(db: Database, hint: &str) -> Self {
        Cluster::shared().install(CONTROLLER);
        Self {
            ns: Cluster::shared().namespace(hint),
            db,
        }
    }

    /// A controller for the two.
    pub fn launch(&self) -> Launch<'static> {
        self.db
            .connect(Cluster::shared().controller(CONTROLLER).watching(&self.ns))
    }

    pub fn start(&self) -> Controller {
        self.launch().start()
    }

    /// Runs a job to its end, and gives its rows.
    #[track_caller]
    pub fn run(&self, name: &str, spec: Value) -> Vec<Value> {
        self.ns.create(job(name, spec));
        self.db.rows(id_of(&completed(&self.ns, name)))
    }

    /// Runs a job to its end, and gives its summary.
    #[track_caller]
    pub fn summary(&self, name: &str, spec: Value) -> Value {
        self.ns.create(job(name, spec));
        completed(&self.ns, name)["status"]["summary"].take()
    }
}

pub fn job(name: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": JOB, "metadata": {"name": name}, "spec": spec})
}

pub fn schedule(name: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": SCHEDULE, "metadata": {"name": name}, "spec": spec})
}

/// A random id, for a name like Theia's.
pub fn new_id() -> String {
    format!(
        "{:08x}-0000-4000-8000-{:012x}",
        fastrand::u32(..),
        fastrand::u64(..1 << 48)
    )
}

pub fn id_of(job: &Value) -> &str {
    job["status"]["sparkApplication"]
        .as_str()
        .unwrap_or_default()
}

pub fn state_of(job: &Value) -> &str {
    job["status"]["state"].as_str().unwrap_or_default()
}

pub fn error_of(job: &Value) -> &str {
    job["status"]["errorMsg"].as_str().unwrap_or_default()
}

pub fn has_ended(job: &Value) -> bool {
    matches!(state_of(job), "COMPLETED" | "FAILED")
}

/// Waits for a job's end, which must be a good one.
#[track_caller]
pub fn completed(namespace: &Api, name: &str) -> Value {
    let job = namespace.wait(JOB, name, "the job to end", has_ended);
    assert_eq!(state_of(&job), "COMPLETED", "{}", error_of(&job));
    job
}

pub fn rfc3339(second: i64) -> String {
    Timestamp::from_second(second).unwrap().to_string()
}

pub fn now() -> i64 {
    Timestamp::now().as_second()
}
