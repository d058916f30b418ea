//! The recipes of `docs/doris-operator/pools.md`.

use std::collections::BTreeSet;

use e2e::fe::rig::{RealRig, pool};
use serde_json::json;

const MANUAL: &str = include_str!("../../../docs/doris-operator/pools.md");

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_moves_data_between_pools() {
    let rig = crate::start(1, 3);
    rig.doris.load("shop.logs", 4, 3);
    let mut cold = pool("cold", 3);
    cold["location"] = "cold".into();
    rig.edit(json!({"bePools": [cold]}));
    rig.settle("fe 1/1, be 3/3, be-cold 3/3");
    rig.wait("the tags", |_| {
        let backends = rig.doris.sql("SHOW BACKENDS");
        (backends.iter()).all(|row| row["Host"].contains("cold") == row["Tag"].contains("cold"))
    });

    place_logs(&rig, "cold");
    wait_for_holders(&rig, "shop.logs", "db-be-cold");
    wait_for_holders(&rig, crate::TABLE, "db-be");

    // The cold backends are no help to tables in `default`.
    rig.edit(json!({"beSpec": {"replicas": 0}}));
    rig.blocked_by("NotEnoughBackends");
    rig.edit(json!({"bePools": [cold, pool("fast", 3)]}));
    rig.settle("fe 1/1, be-cold 3/3, be-fast 3/3");
    wait_for_holders(&rig, crate::TABLE, "db-be-fast");

    rig.edit(json!({"bePools": [pool("fast", 3)]}));
    let message = rig.blocked_by("NotEnoughBackends");
    assert!(message.contains("shop.logs"), "{message}");
    assert_eq!(rig.size("be-cold"), 3);
    place_logs(&rig, "default");
    rig.settle("fe 1/1, be-fast 3/3");
    wait_for_holders(&rig, "shop.logs", "db-be-fast");
    rig.ns.wait_until_gone("StatefulSet", "db-be-cold");
}

fn place_logs(rig: &RealRig, location: &str) {
    for line in MANUAL.lines().filter(|line| line.starts_with("ALTER")) {
        let statement = line.replace("logs", "shop.logs").replace("cold", location);
        rig.doris.sql(statement.trim_end_matches(';'));
    }
}

/// Waits until every replica of `table` is on a pod of the StatefulSet `set`.
#[track_caller]
fn wait_for_holders(rig: &RealRig, table: &str, set: &str) {
    rig.wait(&format!("{table} to be on {set} alone"), |_| {
        let mut backends = rig.doris.sql("SHOW BACKENDS");
        backends.retain(|row| row["Host"].contains(&format!(".{set}-internal.")));
        let wanted: BTreeSet<_> = backends.iter().map(|row| &row["BackendId"]).collect();
        let replicas = rig.doris.sql(&format!("SHOW TABLETS FROM {table}"));
        let holders: BTreeSet<_> = replicas.iter().map(|row| &row["BackendId"]).collect();
        holders == wanted && rig.doris.is_healthy()
    });
}
