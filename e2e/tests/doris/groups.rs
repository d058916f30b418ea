//! BE pools, hibernation and overlays, with a stand-in FE that fails a test if anything is lost.

use e2e::doris::{self, KIND, is_observed, volume};
use e2e::fe::rig::{NAME, Rig, names, pool, settled};
use e2e::harness::{PATIENCE, condition, wait_until, wait_within};
use serde_json::{Value, json};

const CLAIM: &str = "PersistentVolumeClaim";

fn uids(rig: &Rig, kind: &str) -> Vec<Value> {
    let all = rig.ns.list(kind, "").into_iter();
    all.map(|mut object| object["metadata"]["uid"].take())
        .collect()
}

/// The stand-in counts an outage as a loss, and here one is meant. So these waits keep no score.
fn hibernate(rig: &Rig, patch: Value) -> Value {
    rig.doris.stop_scoring();
    rig.edit(patch);
    rig.ns.wait(KIND, NAME, "hibernation", |db| {
        is_observed(db) && condition(db, "Ready")["reason"] == "Hibernated"
    })
}

fn wake(rig: &Rig, patch: Value, alive: &str) {
    rig.edit(patch);
    wait_within(PATIENCE, alive, || settled(&rig.ns, alive));
    wait_until("every replica to catch up", || rig.doris.is_healthy());
}

#[test]
fn data_moves_to_a_new_pool_and_back_when_the_pool_is_removed() {
    let rig = Rig::start(1, 3, json!({}));
    rig.doris.load(3, 6, 2);
    let pods = uids(&rig, "Pod");

    rig.edit(json!({"bePools": [pool("fast", 3)]}));
    let db = rig.settle("fe 1/1, be 3/3, be-fast 3/3");
    let status = &db["status"]["bePoolStatuses"][0];
    assert_eq!(status["name"], "fast");
    assert_eq!(status["componentCondition"]["phase"], "available");
    assert!(pods.iter().all(|pod| uids(&rig, "Pod").contains(pod)));
    rig.ns.wait(
        "PodDisruptionBudget",
        "db-be",
        "one budget for both",
        |budget| {
            budget["status"]["expectedPods"] == 6 && budget["status"]["disruptionsAllowed"] == 1
        },
    );

    rig.edit(json!({"beSpec": {"replicas": 0}}));
    rig.settle("fe 1/1, be-fast 3/3");
    assert!(rig.doris.is_healthy());

    rig.edit(json!({"bePools": null}));
    rig.blocked_by("NotEnoughBackends");
    assert_eq!(rig.size("be-fast"), 3);
    rig.edit(json!({"beSpec": {"replicas": 3}}));
    rig.settle("fe 1/1, be 3/3");
    assert!(rig.doris.is_healthy());
    rig.ns.wait_until_gone("StatefulSet", "db-be-fast");
    rig.ns.wait_until_gone("Service", "db-be-fast-service");
    assert!(rig.ns.find(CLAIM, "data-db-be-fast-0").is_some());
}

#[test]
fn hibernation_stops_every_pod_and_brings_the_same_cluster_back() {
    let rig = Rig::start(3, 2, json!({}));
    rig.doris.load(2, 4, 2);
    let (claims, members) = (uids(&rig, CLAIM), rig.doris.members());

    let db = hibernate(
        &rig,
        json!({"hibernate": true, "feSpec": {"replicas": null}}),
    );
    assert_eq!(
        db["status"]["feStatus"]["componentCondition"]["phase"],
        "hibernated"
    );
    assert_eq!(condition(&db, "Degraded")["status"], "False");
    assert_eq!(names(&rig.ns, "Pod"), [""; 0]);
    let stops = rig.history(&["stop"]);
    assert!(
        stops.len() == 5 && stops[..2].iter().all(|it| it.contains("be-")),
        "{stops:?}"
    );
    rig.operator.assert_at_rest();

    wake(&rig, json!({"hibernate": null}), "fe 3/3, be 2/2");
    assert_eq!((uids(&rig, CLAIM), rig.doris.members()), (claims, members));
    assert_eq!(rig.doris.statements(), [""; 0]);
}

#[test]
fn a_size_that_was_lowered_in_hibernation_is_reached_by_a_scale_in() {
    let rig = Rig::start(1, 4, json!({}));
    rig.doris.load(4, 8, 1);
    hibernate(&rig, json!({"hibernate": true}));

    wake(
        &rig,
        json!({"hibernate": false, "beSpec": {"replicas": 3}}),
        "fe 1/1, be 3/3",
    );
    assert!(rig.doris.statements()[0].contains("DECOMMISSION"));
}

#[test]
fn a_cluster_with_no_volume_for_its_metadata_does_not_hibernate() {
    let logs = json!([volume("log", "/opt/apache-doris/fe/log", "1Gi")]);
    let rig = Rig::start(1, 1, json!({"feSpec": {"persistentVolumes": logs}}));
    let pods = uids(&rig, "Pod");
    rig.edit(json!({"hibernate": true}));
    assert!(rig.blocked_by("NoPersistentVolume").contains("db-fe"));
    assert_eq!(uids(&rig, "Pod"), pods);
}

#[test]
fn the_production_example_runs_and_its_overlays_come_and_go() {
    let rig = Rig::empty();
    let mut example =
        e2e::harness::read_yaml(e2e::root().join("examples/doris-operator/production.yaml"));
    let mut cluster = example.pop().unwrap();
    cluster["metadata"]["name"] = NAME.into();
    example
        .into_iter()
        .for_each(|object| drop(rig.ns.apply(object)));
    rig.ns.apply(cluster);
    let db = rig.settle("fe 3/3, be-a 1/1, be-b 1/1, be-c 1/1");
    assert_ne!(condition(&db, "Warning")["reason"], "DataNotPersistent");
    let pod = rig.ns.get("Pod", "db-fe-0");
    assert_eq!(
        pod["spec"]["topologySpreadConstraints"][0]["topologyKey"],
        "topology.kubernetes.io/zone"
    );
    let policy = || rig.ns.get("Service", "db-fe-service")["spec"]["trafficDistribution"].take();
    assert_eq!(policy(), "PreferClose");
    rig.operator.assert_at_rest();

    rig.ns.patch(
        "Service",
        "db-fe-service",
        json!({"spec": {"trafficDistribution": null}}),
    );
    wait_until("the field to be restored", || policy() == "PreferClose");
    let pods = uids(&rig, "Pod");
    doris::edit(&rig.ns, NAME, json!({"feSpec": {"service": null}}));
    assert_eq!(policy(), Value::Null);
    assert_eq!(uids(&rig, "Pod"), pods);

    rig.edit(json!({"feSpec": {"podTemplate": null}}));
    rig.ns.wait(KIND, NAME, "FE to restart", |db| {
        let has_none = |pod: &Value| pod["spec"]["topologySpreadConstraints"].is_null();
        doris::is_ready(db) && rig.ns.list("Pod", "").iter().all(has_none)
    });
}
