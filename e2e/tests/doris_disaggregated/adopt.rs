//! Taking over a compute group as an older release of Apache's operator left it.

use e2e::doris::{fingerprint, is_ready, wait_for_pods};
use e2e::harness::wait_until;
use serde_json::{Value, json};

use crate::rig::*;

const GRACEFUL_ACTION: &str = "doris.disaggregated.cluster/graceful-action";

/// Starts a cluster with no compute group, and then makes the objects of `cg1` by hand: the
/// user's label is in its selector, its Service is not headless, and its claim has an older name.
fn inherit() -> Rig {
    let rig = Rig::start(json!({"computeGroups": []}));
    let mut spec = one_group(
        2,
        json!({"labels": {"team": "a"}, "service": {"type": "NodePort"}}),
    );
    spec["paused"] = true.into();
    rig.edit(spec);
    let cluster = rig.until("the pause", |_| true);
    let owner = json!({"apiVersion": cluster["apiVersion"], "kind": KIND, "name": NAME, "uid": cluster["metadata"]["uid"]});
    let labels = |key: &str, value: &str| json!({"app.doris.disaggregated.cluster": NAME, "app.doris.disaggregated.cg-uniqueid": "cg1", key: value});
    let metadata = json!({
        "name": "db-cg1", "ownerReferences": [owner],
        "labels": labels("app.doris.disaggregated.ownerreference/name", NAME),
    });
    let mut selector = labels("app.doris.disaggregated.type", "compute");
    let ports = json!([{"name": "heartbeat-port", "port": 9050}]);
    let service = json!({"type": "NodePort", "selector": selector, "ports": ports});
    rig.create(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service}),
    );
    selector["team"] = "a".into();
    let container = json!({
        "name": "compute", "image": image("be", "4.0.1"),
        "env": [{"name": "COMPUTE_GROUP_NAME", "value": "cg1"}],
        "volumeMounts": [{"name": "be-storage0", "mountPath": "/opt/apache-doris/be/file_cache"}],
    });
    let claim = json!({"metadata": {"name": "be-storage0"}, "spec": volume("1Gi")["persistentVolumeClaimSpec"]});
    rig.create(json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata,
        "spec": {
            "replicas": 2, "serviceName": "db-cg1", "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": selector}, "volumeClaimTemplates": [claim],
            "template": {"metadata": {"labels": selector}, "spec": {"containers": [container]}},
        },
    }));
    wait_for_pods(&rig);
    wait_until("the members", || {
        rig.doris.members() == ["cg1-0", "cg1-1", "fe-0"]
    });
    rig.doris.clear_history();
    rig
}

#[test]
fn an_adopted_selector_keeps_its_labels_and_a_new_one_gets_none() {
    let rig = inherit();
    let before = fingerprint(&rig);
    rig.edit(json!({"paused": false}));
    rig.settle(&["cg1-0", "cg1-1", "fe-0"]);
    let mut after = fingerprint(&rig);
    after
        .as_object_mut()
        .unwrap()
        .remove("Service db-cg1-external")
        .unwrap();
    assert_eq!(after, before);
    assert_eq!(rig.reported("Warning", "db-cg1"), "ServiceDiffers");

    let labels = json!({"labels": {"team": "b", "tier": "hot"}});
    rig.edit(json!({"computeGroups": [group("cg1", 2, labels.clone()), group("cg2", 1, labels)]}));
    rig.until("the restart", |cluster| {
        is_ready(cluster) && rig.history("start").len() == 3
    });
    rig.reported("Warning", "spec.computeGroups[0].labels: team stays \"a\"");
    let pod = rig.get("Pod", "db-cg1-0");
    assert_eq!(
        [
            &pod["metadata"]["labels"]["team"],
            &pod["metadata"]["labels"]["tier"]
        ],
        ["a", "hot"]
    );
    assert_eq!(
        pod["spec"]["containers"][0]["volumeMounts"][1]["name"],
        "be-storage0"
    );
    assert_eq!(
        rig.set("cg2")["spec"]["selector"]["matchLabels"]["team"],
        Value::Null
    );
    assert_eq!(rig.template("cg2")["metadata"]["labels"]["team"], "b");
}

#[test]
fn a_pod_that_was_being_drained_is_replaced_once() {
    let mut action = json!({"type": "RollingUpdate", "phase": "WaitDrain", "currentPod": "db-cg1-1", "sentinelWritten": true});
    let rig = inherit();
    action["initialPodUID"] = rig.get("Pod", "db-cg1-1")["metadata"]["uid"].take();
    let annotations = json!({GRACEFUL_ACTION: action.to_string()});
    rig.patch(
        "StatefulSet",
        "db-cg1",
        json!({"metadata": {"annotations": annotations}}),
    );
    rig.edit(json!({"paused": false}));
    rig.wait("StatefulSet", "db-cg1", "the annotation to go", |set| {
        set["metadata"]["annotations"][GRACEFUL_ACTION].is_null()
    });
    rig.until("the new pod", |cluster| {
        is_ready(cluster) && !rig.history("start").is_empty()
    });
    rig.reports_alive("fe 1/1, cg1 2/2");
    rig.operator.assert_at_rest();
    assert_eq!(rig.doris.history(), ["stop cg1-1", "start cg1-1"]);
}
