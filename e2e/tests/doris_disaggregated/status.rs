//! What the status says.

use e2e::doris::is_ready;
use e2e::fe::cloud::CloudDoris;
use e2e::harness::{Fate, condition};
use serde_json::json;

use crate::rig::*;

#[test]
fn the_status_follows_the_pods_down_and_up() {
    let groups = [group("cg1", 2, json!({})), group("idle", 0, json!({}))];
    let rig = Rig::start(
        json!({"feSpec": {"replicas": 3, "electionNumber": 3}, "computeGroups": groups}),
    );
    let cluster = rig.until("the group's id", |cluster| {
        cluster["status"]["computeGroupStatuses"][0]["computeGroupId"].is_string()
    });
    let status = &cluster["status"];
    let meta_service = json!({
        "phase": "Ready", "availableStatus": "Available",
        "metaServiceEndpoint": format!("db-ms.{}:5000", rig.name),
    });
    assert_eq!(status["metaServiceStatus"], meta_service);
    assert_eq!(
        status["feStatus"]["clusterId"],
        *env(&rig.template("fe"), "CLUSTER_ID")
    );
    let first = json!({
        "uniqueId": "cg1", "phase": "Ready", "availableStatus": "Available",
        "statefulsetName": "db-cg1", "serviceName": "db-cg1", "replicas": 2, "availableReplicas": 2,
        "computeGroupId": CloudDoris::group_id("cg1"),
    });
    assert_eq!(status["computeGroupStatuses"][0], first);
    assert_eq!(status["computeGroupStatuses"][1]["phase"], "Ready");
    let health = json!({
        "health": "green", "feAvailable": true,
        "cgCount": 2, "cgAvailableCount": 1, "cgFullAvailableCount": 2,
    });
    assert_eq!(status["clusterHealth"], health);

    rig.nodes.set_fate("db-cg1-1", Fate::CrashLoop);
    rig.until("the group to be short of a pod", |cluster| {
        let status = &cluster["status"];
        status["computeGroupStatuses"][0]["phase"] == "Reconciling"
            && status["clusterHealth"]["cgFullAvailableCount"] == 1
    });

    // One follower of three is ready, and that is no quorum.
    rig.nodes.set_fate("db-fe-1", Fate::Unready);
    rig.nodes.set_fate("db-fe-2", Fate::Unready);
    let cluster = rig.until("FE to be unavailable", |cluster| {
        cluster["status"]["clusterHealth"]["feAvailable"] == false
    });
    assert_eq!(cluster["status"]["clusterHealth"]["health"], "red");
    assert_eq!(
        cluster["status"]["feStatus"]["availableStatus"],
        "UnAvailable"
    );
    assert_eq!(
        cluster["status"]["computeGroupStatuses"][0]["computeGroupId"],
        first["computeGroupId"]
    );

    for pod in ["db-cg1-1", "db-fe-1", "db-fe-2"] {
        rig.nodes.clear_fate(pod);
    }
    rig.until("recovery", |cluster| {
        is_ready(cluster) && cluster["status"]["clusterHealth"] == health
    });

    // A token that Apache's operator published is taken out.
    rig.patch_status(
        KIND,
        NAME,
        json!({"metaServiceStatus": {"msToken": "greedisgood9999"}}),
    );
    rig.edit(json!({"enableDecommission": true}));
    rig.until("the token to go", |cluster| {
        cluster["status"]["metaServiceStatus"] == meta_service
    });
}

#[test]
fn a_cluster_with_no_default_storage_vault_gets_a_warning() {
    let rig = Rig::empty();
    rig.doris.set(|doris| doris.default_vault = false);
    rig.launch(json!({}));
    assert_eq!(
        rig.reported("Warning", "CREATE STORAGE VAULT"),
        "NoDefaultStorageVault"
    );
    rig.wait_for_event(NAME, "NoDefaultStorageVault");

    rig.doris.set(|doris| doris.default_vault = true);
    rig.operator.restart();
    rig.until("the warning to go", |cluster| {
        condition(cluster, "Warning")["reason"] != "NoDefaultStorageVault"
            && condition(cluster, "Connected")["status"] == "True"
    });
}
