//! One pass over a cluster's PodMonitor.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use common::retry::{Failure, Outcome};
use common::{Key, lock};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::Context;
use crate::apply::pod_monitor as apply;
use crate::model::Problem;

/// PodMonitors are not watched. One that was edited or deleted is put back after this long.
const RECHECK: Duration = Duration::from_secs(600);

/// The clusters that may have a PodMonitor. It is listed once, so the others cost no request.
#[derive(Default)]
pub struct Monitored(OnceCell<Mutex<HashSet<Key>>>);

/// The PodMonitor that a cluster should have, if any.
pub type Request = Option<Box<Value>>;

impl Context {
    pub(super) async fn pod_monitor_pass(&self, key: &Key) -> Result<Outcome, Failure> {
        let Some(request) = self.pod_monitors.get(key) else {
            return Ok(Outcome::Settled);
        };
        let list = || async {
            apply::monitored_clusters(&self.process)
                .await
                .map(Mutex::new)
        };
        let monitored = self.monitored.0.get_or_try_init(list).await?;
        let wanted = request.as_deref();
        if wanted.is_some() {
            lock(monitored).insert(key.clone());
        } else if !lock(monitored).contains(key) {
            return Ok(Outcome::Settled);
        }
        let written = apply::write(&self.process.client, key, wanted).await;
        let warning = |why| Problem::warning("MonitoringFailed", format!("spec.monitoring: {why}"));
        self.pod_monitors
            .set_warning(key, written.as_ref().err().map(warning));
        written?;
        if wanted.is_some() {
            return Ok(Outcome::LookAgain(RECHECK));
        }
        lock(monitored).remove(key);
        Ok(Outcome::Settled)
    }
}
