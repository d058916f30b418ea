//! Steps that go on after one has failed, as a boot is too slow to spend on one finding.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use e2e::harness::{Api, Cluster, wait_within};
use e2e::tools::try_output;
use serde_json::Value;

/// An emulated node is slow, and slower still on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Steps<'a> {
    cluster: &'a Cluster,
    failed: Vec<String>,
}

impl<'a> Steps<'a> {
    pub fn on(cluster: &'a Cluster) -> Self {
        let failed = Vec::new();
        Self { cluster, failed }
    }

    /// Runs one step and reports it. Gives its result, if it passed.
    pub fn run<T>(&mut self, name: &str, step: impl FnOnce() -> T) -> Option<T> {
        let start = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(step)).ok();
        let verdict = if result.is_some() { "ok" } else { "FAILED" };
        println!("{verdict:7} {name} ({} s)", start.elapsed().as_secs());
        if result.is_none() {
            self.failed.push(name.to_owned());
            for query in ["get pods -A", "events -A --types=Warning"] {
                let shown = try_output(self.cluster.kubectl().args(query.split(' ')));
                println!("{}", shown.unwrap_or_else(|error| error));
            }
        }
        result
    }

    pub fn finish(self) {
        assert!(self.failed.is_empty(), "failed: {:#?}", self.failed);
    }
}

/// Asks `probe` until it succeeds, seldom enough to leave the processors to the node.
#[track_caller]
pub fn wait<T>(what: &str, mut probe: impl FnMut() -> Result<T, String>) -> T {
    wait_within(PATIENCE, what, || {
        probe().inspect_err(|_| std::thread::sleep(Duration::from_secs(2)))
    })
}

/// Waits until an object is `done`, and gives it.
#[track_caller]
pub fn wait_on(api: &Api, kind: &str, name: &str, done: impl Fn(&Value) -> bool) -> Value {
    wait(&format!("{kind} {name}"), || {
        let object = api.try_get(kind, name).map_err(|error| error.message)?;
        if done(&object) {
            return Ok(object);
        }
        Err(format!("its status is {}", object["status"]))
    })
}
