//! Writes and deletes PodMonitors. Their CRD is the Prometheus operator's, and may be missing.

use std::collections::HashSet;

use common::Key;
use common::process::Process;
use common::retry::Failure;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
    Preconditions,
};
use kube::{Api, Client, ResourceExt};
use serde_json::Value;

use crate::pod_monitor::plan::{MONITORED, name};
use crate::reason::Reason;

fn resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(
        "monitoring.coreos.com",
        "v1",
        "PodMonitor",
    ))
}

/// The clusters that have a PodMonitor of ours. None has if the kind is missing or forbidden.
pub async fn monitored_clusters(process: &Process) -> Result<HashSet<Key>, Failure> {
    let within = |name: &String| {
        Api::<DynamicObject>::namespaced_with(process.client.clone(), name, &resource())
    };
    let mut apis: Vec<_> = process.namespaces.iter().map(within).collect();
    if apis.is_empty() {
        apis.push(Api::all_with(process.client.clone(), &resource()));
    }
    let mut clusters = HashSet::new();
    for api in apis {
        match api
            .list_metadata(&ListParams::default().labels(MONITORED))
            .await
        {
            Ok(list) => clusters.extend(
                list.iter()
                    .filter_map(|it| Some(Key::new(it.namespace()?, it.labels().get(MONITORED)?))),
            ),
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {}
            Err(error) => return Err(Failure::api("listing PodMonitors", &error)),
        }
    }
    Ok(clusters)
}

/// Makes the cluster's PodMonitor `wanted`, or deletes it. Somebody else's is left alone.
pub async fn write(client: &Client, cluster: &Key, wanted: Option<&Value>) -> Result<(), Failure> {
    let api =
        Api::<DynamicObject>::namespaced_with(client.clone(), &cluster.namespace, &resource());
    let name = name(&cluster.name);
    let failed = |error: kube::Error| match &error {
        kube::Error::Api(status) if status.code == 404 => Failure::retry(
            Reason::NotFound,
            "the Prometheus operator's PodMonitor CRD is not installed",
        ),
        _ => Failure::api(format!("writing PodMonitor {name}"), &error),
    };
    let live = match api.get_metadata(&name).await {
        Err(kube::Error::Api(status)) if status.code == 404 => None,
        live => Some(live.map_err(failed)?),
    };
    let is_ours = live
        .as_ref()
        .map(|live| live.labels().contains_key(MONITORED));
    match (wanted, is_ours) {
        (Some(_), Some(false)) => Err(Failure::retry(
            Reason::NameTaken,
            format!("PodMonitor {name} belongs to somebody else"),
        )),
        (Some(wanted), _) => {
            let options = PatchParams::apply("doris-operator").force();
            api.patch(&name, &options, &Patch::Apply(wanted))
                .await
                .map(drop)
                .map_err(failed)
        }
        (None, Some(true)) => {
            let only = Preconditions {
                uid: live.and_then(|live| live.uid()),
                resource_version: None,
            };
            api.delete(&name, &DeleteParams::default().preconditions(only))
                .await
                .map(drop)
                .map_err(failed)
        }
        (None, _) => Ok(()),
    }
}
