//! The PodMonitor of a cluster. The chart's alerts and dashboard rely on the labels that it sets.

use serde_json::{Value, json};

use crate::api::monitoring::Monitoring;
use crate::names;

/// Marks the PodMonitors that this operator made, and holds the cluster's name.
pub const MONITORED: &str = "doris.selectdb.com/monitored-cluster";

pub fn name(cluster: &str) -> String {
    format!("{cluster}-doris")
}

/// `owner` is a reference to the cluster.
pub fn manifest(cluster: &str, owner: Value, monitoring: &Monitoring) -> Value {
    let endpoint = |component: &str, port: &str| {
        let set = |label: &str, value: &str| json!({"action": "replace", "targetLabel": label, "replacement": value});
        let mut endpoint = json!({
            "port": port,
            "path": "/metrics",
            "relabelings": [set("job", "doris"), set("cluster", cluster), set("component", component)],
        });
        if let Some(interval) = monitoring.interval.as_ref().filter(|text| !text.is_empty()) {
            endpoint["interval"] = interval.as_str().into();
        }
        endpoint
    };
    let mut labels = monitoring.labels.clone();
    labels.insert(MONITORED.into(), cluster.into());
    json!({
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PodMonitor",
        "metadata": {"name": name(cluster), "labels": labels, "ownerReferences": [owner]},
        "spec": {
            "selector": {"matchLabels": {names::CLUSTER: cluster}},
            // Each port name belongs to one component.
            "podMetricsEndpoints": [endpoint("fe", "http-port"), endpoint("be", "webserver-port")],
        },
    })
}
