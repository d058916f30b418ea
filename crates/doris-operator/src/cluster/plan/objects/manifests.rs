//! New StatefulSets, Services and claims, as JSON.

use serde_json::{Value, json};

use crate::cluster::model::{Cluster, Group, Service, Volume, normalize};
use crate::names::Labels;

/// The owner reference of a cluster's children. It blocks no deletion, which would take more
/// permissions.
pub fn owner(cluster: &Cluster) -> Value {
    json!({
        "apiVersion": cluster.resource.api_version,
        "kind": cluster.resource.kind,
        "name": cluster.meta.name,
        "uid": cluster.meta.uid,
        "controller": true,
    })
}

pub fn metadata(cluster: &Cluster, name: &str, labels: &Labels) -> Value {
    normalize(json!({
        "name": name,
        "namespace": cluster.meta.namespace,
        "labels": labels,
        "ownerReferences": [owner(cluster)],
    }))
}

pub fn stateful_set(
    cluster: &Cluster,
    group: &Group,
    replicas: u32,
    volumes: &[Volume],
    template: Value,
) -> Value {
    let mut set = normalize(json!({
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": metadata(cluster, &group.set_name, &group.labels),
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": group.selector},
            "serviceName": group.headless_service,
            "podManagementPolicy": "Parallel",
            // The operator restarts pods itself, in the order that Doris needs.
            "updateStrategy": {"type": "OnDelete"},
            "revisionHistoryLimit": 5,
            "volumeClaimTemplates": volumes.iter().map(claim_template).collect::<Value>(),
        },
    }));
    set["spec"]["template"] = template;
    set
}

pub fn claim_template(volume: &Volume) -> Value {
    normalize(json!({
        "metadata": {"name": volume.mount.name, "annotations": volume.annotations},
        "spec": volume.spec,
    }))
}

/// A claim has no owner, so that it outlives the cluster.
pub fn claim(cluster: &Cluster, group: &Group, volume: &Volume, name: &str) -> Value {
    let mut claim = claim_template(volume);
    claim["apiVersion"] = "v1".into();
    claim["kind"] = "PersistentVolumeClaim".into();
    claim["metadata"]["name"] = name.into();
    claim["metadata"]["namespace"] = json!(cluster.meta.namespace);
    claim["metadata"]["labels"] = json!(group.selector);
    normalize(claim)
}

pub fn service(cluster: &Cluster, wanted: &Service) -> Value {
    let mut service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata(cluster, &wanted.name, &wanted.labels),
        "spec": wanted.shape,
    });
    service["metadata"]["annotations"] = json!(wanted.annotations);
    service["spec"]["clusterIP"] = json!(wanted.headless.then_some("None"));
    for (field, value) in &wanted.extra {
        service["spec"][field] = value.clone();
    }
    normalize(service)
}
