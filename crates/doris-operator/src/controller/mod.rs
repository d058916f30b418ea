//! The controller: the I/O around [`crate::decide`], [`crate::ops`] and [`crate::status`].
//!
//! ```text
//! DorisCluster, StatefulSet, Service, autoscaler ── by name ──────────┐
//! Pod, claim ────────────────────────────────────── by label ─────────┼─▶ queue ─▶ reconcile
//! ConfigMap, Secret (metadata only), shared claim ─ by who names it ──┘
//! ```

mod apply;
mod caches;
mod changes;
mod fresh;
mod reconcile;
mod redact;
mod referenced;
mod report;

use std::sync::Arc;
use std::time::Duration;

use common::process::{Process, ProcessArgs};
use common::retry::{Limits, Queue};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use self::caches::Caches;
use self::report::Reporter;
use crate::crd::DorisCluster;
use crate::disaggregated;
use crate::doris::Address;
use crate::ops::Ops;

/// Apache's operator's, so that the two never act at once.
const LEASE: &str = "e1370669.selectdb.com";

struct Context {
    process: Process,
    caches: Caches,
    ops: Ops,
    reporter: Reporter,
}

/// Runs until shutdown.
pub async fn run(args: &ProcessArgs, fe_address: Option<Address>) -> anyhow::Result<()> {
    let process = Process::start("doris-operator", LEASE, args).await?;
    process.require::<DorisCluster>().await?;
    tokio::try_join!(
        process.require::<StatefulSet>(),
        process.require::<Service>(),
        process.require::<Pod>(),
        process.require::<PersistentVolumeClaim>(),
        process.require::<HorizontalPodAutoscaler>(),
        process.require::<PodDisruptionBudget>(),
        process.require::<ConfigMap>(),
        process.require::<Secret>(),
    )?;
    if let Some(warning) = disaggregated::warning(&process.client, &process.namespaces).await {
        tracing::warn!("{warning}");
    }
    process.lead(lead(&process, fe_address)).await
}

async fn lead(process: &Process, fe_address: Option<Address>) -> anyhow::Result<()> {
    let limits = Limits {
        // A frontend that hangs holds a worker until its call times out.
        concurrency: 32,
        first_retry: Duration::from_millis(50),
        longest_retry: Duration::from_secs(30),
        ..Limits::default()
    };
    let queue = Queue::new("reconcile", limits);
    let wake = queue.clone();
    let start = async {
        tokio::join!(
            Caches::start(process, &queue),
            Ops::start(process, fe_address, move |key| wake.push(key))
        )
    };
    let Some((caches, ops)) = process.shutdown.run_until_cancelled(start).await else {
        return Ok(());
    };
    let reporter = Reporter::new(&process.metrics);
    let context = Arc::new(Context {
        process: process.clone(),
        caches,
        ops,
        reporter,
    });
    let reconcile = |key| {
        let context = Arc::clone(&context);
        async move { context.reconcile(&key).await }
    };
    tokio::select! {
        () = queue.run(&process.metrics, &process.shutdown, reconcile) => {}
        () = context.await_new_crd(&queue) => {}
    }
    Ok(())
}
