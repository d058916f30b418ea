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

    use_as_an_ordinary_user(&rig);

    let mut typo = cold.clone();
    typo["location"] = "clod".into();
    rig.edit(json!({"bePools": [typo]}));
    assert!(rig.blocked_by("NotEnoughBackends").contains("shop.logs"));
    rig.edit(json!({"bePools": [cold]}));
    rig.settle("fe 1/1, be 3/3, be-cold 3/3");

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

/// The stand-in backends run no query, so FE is asked only where it would read.
fn use_as_an_ordinary_user(rig: &RealRig) {
    for sql in [
        "CREATE USER app IDENTIFIED BY 'made-up'",
        "GRANT SELECT_PRIV, CREATE_PRIV ON shop.* TO app",
    ] {
        rig.doris.sql(sql);
    }
    let as_app = |sql: &str| {
        rig.doris
            .sql_as(&e2e::fe::real::Login::new("app", "made-up"), sql)
    };
    as_app("CREATE TABLE shop.own (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1").unwrap();
    let recipe = MANUAL
        .lines()
        .find(|line| line.starts_with("SET PROPERTY"))
        .unwrap();
    rig.doris.sql(recipe.trim_end_matches(';'));
    assert!(as_app("SHOW PROPERTY LIKE 'resource_tags'").unwrap()[0]["Value"].contains("cold"));
    as_app("EXPLAIN SELECT * FROM shop.logs").unwrap();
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
