//! A group's HorizontalPodAutoscaler.

use serde_json::{Value, json};

use super::edit::Edit;
use super::manifests;
use crate::api::AutoScalingPolicy;
use crate::cluster::model::{Cluster, Group, normalize};
use crate::cluster::plan::state::GroupState;
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names::{self, Labels};

const KIND: ObjectKind = ObjectKind::HorizontalPodAutoscaler;

pub fn write(cluster: &Cluster, state: &GroupState) -> Option<Write> {
    let (group, live) = (state.group, state.live.autoscaler.as_ref());
    let Some(policy) = (group.workload.as_ref()).and_then(|it| it.autoscaling.as_ref()) else {
        let live = live.filter(|live| !live.meta.deleting);
        return live.map(|live| Write::delete(KIND, &live.meta));
    };
    let floor = state.set().map_or(0, |set| set.operation.floor);
    let wanted = manifest(cluster, group, policy, floor.try_into().unwrap_or(i32::MAX));
    let Some(live) = live else {
        return Some(Write::create(KIND, wanted));
    };
    let mut edit = Edit::new(cluster, &live.meta, &labels(group));
    edit.set_spec(&live.spec, &wanted["spec"]);
    edit.finish(KIND)
}

fn labels(group: &Group) -> Labels {
    let mut labels = group.labels.clone();
    (labels.entry(names::COMPONENT.into())).and_modify(|it| *it = "autoscaler".into());
    labels
}

/// The group's autoscaler, which keeps `floor` pods or more. The API server's defaults are spelt out,
/// so that its spec compares equal to the stored one. Both versions are one object on the server.
fn manifest(cluster: &Cluster, group: &Group, policy: &AutoScalingPolicy, floor: i32) -> Value {
    let details = policy
        .hpa_policy
        .clone()
        .filter(|_| policy.version != "v1")
        .unwrap_or_default();
    let metrics = match details.metrics.is_empty() {
        true => json!([{
            "type": "Resource",
            "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
        }]),
        false => json!(details.metrics),
    };
    let mut behavior = normalize(json!(details.behavior));
    if !behavior.is_null() {
        let step = |type_, value| json!({"type": type_, "value": value, "periodSeconds": 15});
        let defaults = [
            ("scaleUp", "stabilizationWindowSeconds", json!(0)),
            ("scaleUp", "selectPolicy", json!("Max")),
            (
                "scaleUp",
                "policies",
                json!([step("Pods", 4), step("Percent", 100)]),
            ),
            ("scaleDown", "selectPolicy", json!("Max")),
            ("scaleDown", "policies", json!([step("Percent", 100)])),
        ];
        for (direction, field, default) in defaults {
            if behavior[direction][field].is_null() {
                behavior[direction][field] = default;
            }
        }
    }
    normalize(json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": manifests::metadata(cluster, &group.autoscaler_name(), &labels(group)),
        "spec": {
            "scaleTargetRef": {
                "apiVersion": "apps/v1",
                "kind": "StatefulSet",
                "name": group.set_name,
            },
            "minReplicas": policy.min_replicas.unwrap_or(1).max(floor),
            "maxReplicas": policy.max_replicas.max(floor),
            "metrics": metrics,
            "behavior": behavior,
        },
    }))
}
