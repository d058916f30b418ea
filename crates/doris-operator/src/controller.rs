//! The start of the controller: its Lease, and the kinds that it cannot do without.

use common::process::{Process, ProcessArgs};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service};

use crate::api::DorisCluster;
use crate::doris::Route;
use crate::{backup, cluster};

/// Apache's operator's, so that the two never act at once.
const LEASE: &str = "e1370669.selectdb.com";

/// Runs until shutdown.
pub async fn run(args: &ProcessArgs, route: Route, backup: backup::Args) -> anyhow::Result<()> {
    let process = Process::start("doris-operator", LEASE, args).await?;
    process.require::<DorisCluster>().await?;
    tokio::try_join!(
        process.require::<StatefulSet>(),
        process.require::<Service>(),
        process.require::<Pod>(),
        process.require::<PersistentVolumeClaim>(),
        process.require::<HorizontalPodAutoscaler>(),
        process.require::<ConfigMap>(),
        process.require::<Secret>(),
    )?;
    process.lead(cluster::run(&process, route, backup)).await
}
