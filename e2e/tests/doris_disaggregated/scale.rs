//! Shrinking, suspending, autoscaling and removing compute groups, and shrinking FE.

use e2e::harness::{Fate, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

fn group_phase(cluster: &Value) -> &Value {
    &cluster["status"]["computeGroupStatuses"][0]["phase"]
}

#[test]
fn a_scale_in_stops_then_drops_then_deletes_claims() {
    let rig = Rig::start(one_group(2, json!({})));
    rig.nodes.set_fate("db-cg1-1", Fate::Untouched);
    rig.doris.set(|doris| doris.copies = false);
    rig.edit(one_group(1, json!({})));
    let cluster = rig.until("the wait for the pod", |cluster| {
        rig.doris.members().contains(&"cg1-1 dead".to_owned()) && group_phase(cluster) == "Scaling"
    });
    assert_eq!(cluster["status"]["operation"]["kind"], "ScaleIn");
    rig.stays("a pod that is stopping keeps its row", || {
        rig.doris.statements().is_empty()
    });

    rig.nodes.clear_fate("db-cg1-1");
    wait_until("the drop", || rig.history("drop") == ["drop cg1-1"]);
    rig.operator.restart();
    rig.stays("the claim waits for the row to go", || {
        rig.claimed().len() == 3
    });
    rig.doris.set(|doris| doris.copies = true);
    rig.settle(&["cg1-0", "fe-0"]);
    wait_until("the claim to go", || rig.claimed() == ["cg1-0", "fe-0"]);
    let mut history = rig.history("cg1");
    history.dedup();
    assert_eq!(
        history,
        ["stop cg1-1", "drop cg1-1", "gone cg1-1", "unclaim cg1-1"]
    );
}

#[test]
fn removing_a_group_drops_its_own_rows_and_keeps_its_claims() {
    let (first, second) = (group("cg1", 1, json!({})), group("night_etl", 2, json!({})));
    let rig = Rig::start(json!({"computeGroups": [first, second], "enableDecommission": true}));
    rig.doris.add_by_hand("metal-1.example.com", "night_etl");
    // No recorded id is needed: rows are matched by host.
    rig.patch_status(KIND, NAME, json!({"computeGroupStatuses": null}));
    rig.edit(one_group(1, json!({})));
    rig.wait_until_gone("StatefulSet", "db-night-etl");
    rig.wait_until_gone("Service", "db-night-etl");
    rig.wait_until_gone("Service", "db-night-etl-external");
    rig.wait_until_gone("PodDisruptionBudget", "db-night-etl");
    let cluster = rig.settle(&["cg1-0", "fe-0", "metal-1.example.com"]);
    assert_eq!(cluster["status"]["clusterHealth"]["cgCount"], 1);
    assert_eq!(
        rig.claimed(),
        ["cg1-0", "fe-0", "night-etl-0", "night-etl-1"]
    );
}

fn decommission_waits_for_tablets_and_logs(version: &str) {
    let fe = json!({"image": image("fe", version)});
    let be = json!({"image": image("be", version)});
    let mut spec = one_group(2, be.clone());
    spec["enableDecommission"] = true.into();
    spec["feSpec"] = fe;
    let rig = Rig::start(spec);
    rig.doris
        .set(|doris| (doris.pace, doris.unflushed) = (0, true));
    rig.edit(one_group(1, be));
    rig.until("the decommission", |cluster| {
        group_phase(cluster) == "Decommissioning"
            && cluster["status"]["operation"]["tabletsLeft"] == 12
    });
    rig.stays("the pod runs while it has tablets", || rig.size("cg1") == 2);
    // Only release 4 tells whether the write-ahead log is flushed.
    rig.doris
        .set(|doris| (doris.pace, doris.unflushed) = (4, version.starts_with('4')));
    if version.starts_with('4') {
        rig.until("the tablets to go", |cluster| {
            cluster["status"]["operation"]["tabletsLeft"] == 0
        });
        rig.reported("Progressing", "write-ahead logs");
        rig.stays("the pod runs while it has logs", || rig.size("cg1") == 2);
        rig.doris.set(|doris| doris.unflushed = false);
    }
    rig.settle(&["cg1-0", "fe-0"]);
    assert_eq!(
        rig.history("cg1")[..4],
        [
            "decommission cg1-1",
            "stop cg1-1",
            "drop cg1-1",
            "gone cg1-1"
        ]
    );
}

#[test]
fn a_decommission_on_release_3_waits_for_tablets() {
    decommission_waits_for_tablets_and_logs("3.0.8");
}

#[test]
fn a_decommission_on_release_4_waits_for_tablets_and_logs() {
    decommission_waits_for_tablets_and_logs("4.0.1");
}

#[test]
fn a_decommissioned_backend_that_is_wanted_again_is_dropped_and_registers_anew() {
    let mut spec = one_group(2, json!({}));
    spec["enableDecommission"] = true.into();
    let rig = Rig::start(spec);
    rig.doris.set(|doris| doris.pace = 0);
    rig.edit(one_group(1, json!({})));
    wait_until("the decommission", || {
        !rig.history("decommission").is_empty()
    });
    rig.edit(one_group(2, json!({})));
    rig.reported("Progressing", "cannot be cancelled");

    // A drop that fails is reported, and tried again.
    rig.doris.set(|doris| {
        doris.refuse = Some((
            "DROPP",
            "failed to alter backends errorCode: KV_TXN_COMMIT_ERR",
        ));
        doris.pace = 4;
    });
    rig.reported("Degraded", "KV_TXN_COMMIT_ERR");
    assert_eq!(group_phase(&rig.get(KIND, NAME)), "ScaleDownFailed");
    rig.doris.set(|doris| doris.refuse = None);
    rig.settle(&["cg1-0", "cg1-1", "fe-0"]);
    let steps = ["decommission", "drop", "gone", "stop", "start", "add"];
    assert_eq!(
        rig.history("cg1"),
        steps.map(|step| format!("{step} cg1-1"))
    );
    assert_eq!(rig.claimed(), ["cg1-0", "cg1-1", "fe-0"]);
}

#[test]
fn observers_are_dropped_one_by_one_and_keep_their_claims_until_then() {
    let rig = Rig::start(json!({"feSpec": {"replicas": 3}}));
    rig.doris.set(|doris| doris.young_frontends = true);
    rig.edit(json!({"feSpec": {"replicas": 1}}));
    rig.reported("Progressing", "safe time");
    rig.stays("the claims stay", || rig.claimed().len() == 4);

    rig.doris.set(|doris| doris.young_frontends = false);
    rig.settle(&["cg1-0", "fe-0"]);
    wait_until("the claims to go", || rig.claimed() == ["cg1-0", "fe-0"]);
    assert_eq!(rig.history("drop").len(), 2);
    let names_one = |statement: &String| statement.matches('"').count() == 2;
    assert!(rig.doris.statements().iter().all(names_one));
}

#[test]
fn a_suspended_group_keeps_its_claims_and_rows_and_comes_back() {
    let rig = Rig::start(one_group(2, json!({})));
    rig.edit(one_group(2, json!({"suspend": true})));
    let cluster = rig.settle(&["cg1-0 dead", "cg1-1 dead", "fe-0"]);
    assert_eq!(group_phase(&cluster), "Suspended");
    assert_eq!(
        cluster["status"]["computeGroupStatuses"][0]["suspendReplicas"],
        2
    );
    assert_eq!(cluster["status"]["clusterHealth"]["health"], "green");
    assert_eq!(names(&rig, "Pod"), ["db-fe-0", "db-ms-0"]);
    assert_eq!(rig.claimed(), ["cg1-0", "cg1-1", "fe-0"]);

    rig.edit(one_group(2, json!({})));
    let cluster = rig.settle(&["cg1-0", "cg1-1", "fe-0"]);
    assert_eq!(group_phase(&cluster), "Ready");
    assert_eq!(rig.doris.statements(), [""; 0]);

    // Its rows go with it, though it has no pod left to stop.
    rig.edit(one_group(2, json!({"suspend": true})));
    rig.settle(&["cg1-0 dead", "cg1-1 dead", "fe-0"]);
    rig.edit(json!({"computeGroups": []}));
    rig.wait_until_gone("StatefulSet", "db-cg1");
    assert_eq!(rig.doris.members(), ["fe-0"]);
}

#[test]
fn an_autoscaler_sets_the_size_and_the_dead_rows_go() {
    let policy = json!({"autoScalingPolicy": {"minReplicas": 1, "maxReplicas": 4}});
    let rig = Rig::start(one_group(1, policy.clone()));
    let autoscaler = rig.get("HorizontalPodAutoscaler", "db-cg1-autoscaler");
    assert_eq!(autoscaler["spec"]["scaleTargetRef"]["name"], "db-cg1");
    assert_eq!(autoscaler["spec"]["maxReplicas"], 4);
    // There is no metrics server, so the test writes what the autoscaler would.
    let scale = |to: u32| {
        rig.patch(
            "StatefulSet",
            "db-cg1/scale",
            json!({"spec": {"replicas": to}}),
        )
    };
    scale(3);
    rig.settle(&["cg1-0", "cg1-1", "cg1-2", "fe-0"]);
    scale(2);
    rig.settle(&["cg1-0", "cg1-1", "fe-0"]);
    assert_eq!(rig.size("cg1"), 2);
    assert_eq!(rig.claimed(), ["cg1-0", "cg1-1", "cg1-2", "fe-0"]);

    let mut suspended = policy.clone();
    suspended["suspend"] = true.into();
    rig.edit(one_group(1, suspended));
    rig.settle(&["cg1-0 dead", "cg1-1 dead", "fe-0"]);
    rig.edit(one_group(1, policy));
    rig.settle(&["cg1-0", "cg1-1", "fe-0"]);

    rig.edit(one_group(1, json!({})));
    rig.wait_until_gone("HorizontalPodAutoscaler", "db-cg1-autoscaler");
    rig.settle(&["cg1-0", "fe-0"]);
}

#[test]
fn a_backend_known_by_its_address_is_dropped_too() {
    let rig = Rig::start(one_group(2, json!({})));
    let by_address =
        json!({"containers": [{"name": "compute", "env": [{"name": "HOST_TYPE", "value": "IP"}]}]});
    let groups = |replicas| {
        let by_address = group("ip", replicas, json!({"podTemplate": {"spec": by_address}}));
        json!({"computeGroups": [group("cg1", 2, json!({})), by_address]})
    };
    rig.edit(groups(2));
    rig.settle(&["cg1-0", "cg1-1", "fe-0", "ip-0", "ip-1"]);
    rig.edit(groups(1));
    rig.settle(&["cg1-0", "cg1-1", "fe-0", "ip-0"]);
    assert!(rig.doris.statements()[0].contains("\"198.18."));
}

#[test]
fn with_no_master_a_scale_in_says_why_it_cannot_end_and_keeps_the_claims() {
    let rig = Rig::start(one_group(2, json!({})));
    rig.doris.set(|doris| doris.elections = false);
    rig.edit(one_group(1, json!({})));
    rig.reported("Degraded", "master");
    assert_eq!(rig.claimed(), ["cg1-0", "cg1-1", "fe-0"]);
    rig.doris.set(|doris| doris.elections = true);
    rig.settle(&["cg1-0", "fe-0"]);
}

#[test]
fn a_scale_in_waits_for_write_ahead_logs_and_keeps_their_claim() {
    let group = |replicas| one_group(replicas, json!({"ephemeral": null}));
    let rig = Rig::start(group(2));
    rig.doris.set(|doris| doris.unflushed = true);
    rig.edit(group(1));
    rig.reported("Progressing", "db-cg1-1 has 1 write-ahead logs");
    rig.stays("the pod runs", || rig.size("cg1") == 2);
    rig.doris.set(|doris| doris.unflushed = false);
    rig.settle(&["cg1-0", "fe-0"]);
    rig.wait_until_gone("PersistentVolumeClaim", "file-cache-db-cg1-1");
    assert!(
        rig.get("PersistentVolumeClaim", "doris-wal-db-cg1-1")["metadata"]["deletionTimestamp"]
            .is_null()
    );
}
