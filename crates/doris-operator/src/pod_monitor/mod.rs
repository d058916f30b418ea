//! The queue that keeps each cluster's PodMonitor.

mod apply;
mod plan;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::process::Process;
use common::retry::{Failure, Outcome, Queue};
use common::{Key, lock};
use serde_json::Value;
use tokio::sync::OnceCell;

pub use self::plan::manifest;
use crate::problem::Problem;
use crate::reason::Reason;
use crate::request_queue::RequestQueue;

/// PodMonitors are not watched. One that was edited or deleted is put back after this long.
const RECHECK: Duration = Duration::from_secs(600);

/// The PodMonitor that a cluster should have, if any.
pub type Request = Option<Box<Value>>;

pub struct PodMonitors {
    process: Process,
    pub requests: RequestQueue<Request>,
    /// The clusters that may have a PodMonitor. They are listed once, so the others cost no request.
    monitored: OnceCell<Mutex<HashSet<Key>>>,
}

impl PodMonitors {
    pub fn new(process: &Process, clusters: &Queue<Key>) -> Arc<Self> {
        Arc::new(Self {
            process: process.clone(),
            requests: RequestQueue::new("pod_monitor", clusters),
            monitored: OnceCell::new(),
        })
    }

    /// Runs until shutdown.
    pub async fn run(self: &Arc<Self>) {
        let pass = |key| Arc::clone(self).pass(key);
        self.requests.run(&self.process, pass).await;
    }

    async fn pass(self: Arc<Self>, key: Key) -> Result<Outcome, Failure> {
        let key = &key;
        let Some(request) = self.requests.get(key) else {
            return Ok(Outcome::Settled);
        };
        let list = || async {
            apply::monitored_clusters(&self.process)
                .await
                .map(Mutex::new)
        };
        let monitored = self.monitored.get_or_try_init(list).await?;
        let wanted = request.as_deref();
        if wanted.is_some() {
            lock(monitored).insert(key.clone());
        } else if !lock(monitored).contains(key) {
            return Ok(Outcome::Settled);
        }
        let written = apply::write(&self.process.client, key, wanted).await;
        let warning =
            |why| Problem::warning(Reason::MonitoringFailed, format!("spec.monitoring: {why}"));
        self.requests
            .set_warning(key, written.as_ref().err().map(warning));
        written?;
        if wanted.is_some() {
            return Ok(Outcome::LookAgain(RECHECK));
        }
        lock(monitored).remove(key);
        Ok(Outcome::Settled)
    }
}
