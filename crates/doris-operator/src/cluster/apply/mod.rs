//! The writes of a cluster's pass: to the API server, and to Doris.

mod objects;
mod operations;
mod redact;
mod status;

use common::process::Process;
use common::retry::Failure;

pub use self::status::StatusWriter;
use crate::cluster::model::Cluster;
use crate::cluster::observe::Caches;
use crate::cluster::plan::Plan;
use crate::doris::Fe;
use crate::reason::Reason;

pub struct Writer<'a> {
    pub process: &'a Process,
    /// The caches are told of each write, so that the next pass sees it.
    pub caches: &'a Caches,
    pub namespace: &'a str,
    /// Kept out of what the API server says.
    pub password: &'a str,
}

impl Writer<'_> {
    /// Does as much of `plan` as it can, notes each refusal in it, and gives the first failure.
    pub async fn apply(&self, plan: &mut Plan<'_>, mut fe: Option<Fe>) -> Result<(), Failure> {
        if plan.cluster().paused {
            return Ok(());
        }
        let written = self.write_objects(plan).await;
        // A lost race voids all that the plan rests on.
        if written.as_ref().is_err_and(Failure::is_conflict) {
            return written;
        }
        let operated = self.operate(plan, fe.as_mut()).await;
        if let Some(fe) = fe {
            fe.close().await;
        }
        written.and(operated)
    }

    fn record_event(&self, cluster: &Cluster, reason: Reason, note: &str) {
        let events = self.process.events.about(&cluster.resource, &cluster.meta);
        events.normal(reason, note);
    }
}
