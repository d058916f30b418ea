//! Restarts and upgrades.

use e2e::doris::is_ready;
use e2e::harness::{Fate, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

fn release(version: &str) -> Value {
    let be = json!({"image": image("be", version)});
    json!({
        "metaService": {"replicas": 2, "image": image("ms", version)},
        "feSpec": {"replicas": 4, "electionNumber": 3, "image": image("fe", version)},
        "computeGroups": [group("cg1", 2, be.clone()), group("cg2", 1, be)],
    })
}

#[test]
fn an_upgrade_goes_meta_service_then_groups_then_fe_with_the_master_last() {
    let rig = Rig::start(release("4.0.1"));
    rig.edit(release("4.0.2"));
    rig.until("the upgrade", |cluster| {
        is_ready(cluster) && rig.history("start").len() == 9
    });
    let order = [
        "ms-1", "ms-0", "cg1-1", "cg1-0", "cg2-0", "fe-3", "fe-2", "fe-1", "fe-0",
    ];
    let one_at_a_time = order.map(|pod| [format!("stop {pod}"), format!("start {pod}")]);
    assert_eq!(rig.doris.history(), one_at_a_time.concat());
}

#[test]
fn a_rollout_holds_while_a_backend_is_dead_until_the_gate_is_opened() {
    let rig = Rig::start(one_group(2, json!({})));
    rig.doris
        .set(|doris| _ = doris.deaf.insert("cg1-1".to_owned()));
    rig.edit(one_group(2, json!({"annotations": {"restart": "1"}})));
    wait_until("the first restart", || {
        rig.history("start") == ["start cg1-1"]
    });
    rig.reported("Progressing", "db-cg1-1 to be alive in Doris");
    let phase = rig.get(KIND, NAME)["status"]["computeGroupStatuses"][0]["phase"].take();
    assert_eq!(phase, "GracefulRolling");
    rig.stays("the other pod is left alone", || {
        rig.history("stop") == ["stop cg1-1"]
    });

    rig.nodes.set_fate("db-cg1-1", Fate::CrashLoop);
    assert_eq!(rig.reported("Degraded", "db-cg1-1"), "CrashLoopBackOff");
    let annotations = json!({"doris.selectdb.com/override": "health"});
    rig.patch(
        KIND,
        NAME,
        json!({"metadata": {"annotations": annotations}}),
    );
    wait_until("the second restart", || {
        rig.history("start cg1-0").len() == 1
    });
    assert!(
        rig.operator
            .requests()
            .iter()
            .all(|request| request.resource != "pods/exec")
    );
}

#[test]
fn a_release_is_not_skipped_and_a_paused_cluster_is_not_changed() {
    let rig = Rig::start(json!({}));
    rig.edit(json!({"paused": true, "metaService": {"replicas": 2}}));
    rig.until("the pause", |cluster| {
        e2e::harness::condition(cluster, "Progressing")["reason"] == "Paused"
    });
    rig.stays("nothing is scaled", || rig.size("ms") == 1);

    rig.edit(json!({"paused": false, "metaService": {"image": image("ms", "3.0.8")}}));
    rig.reported("Degraded", "safety gate: version");
    assert_eq!(rig.history("stop"), [""; 0]);
}
