//! A cluster with the default passwords, and the ways in which it can be broken.

use e2e::doris::{is_ready, secret_texts};
use e2e::fe::real::{Login, PATIENCE};
use e2e::fe::rig::RealRig;
use e2e::harness::{condition, wait_within};
use serde_json::json;

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_is_closed_by_default_and_ready_only_while_it_works() {
    let rig = crate::start_closed(4);
    is_closed(&rig);
    keeps_room_for_partitions_to_come(&rig);

    rig.doris.silence("be-1");
    rig.doris.silence("be-2");
    let db = rig.wait("Ready to be false", |db| !is_ready(db));
    assert!(
        condition(&db, "Ready").to_string().contains("db-be-1"),
        "{db:#}"
    );
}

fn is_closed(rig: &RealRig) {
    let passwords = secret_texts(&rig.ns, "db-generated-passwords");
    let log_in = |user: &str, password: &str| {
        rig.doris
            .sql_as(&Login::new(user, password), "SHOW FRONTENDS")
    };
    for (user, password) in &passwords {
        wait_within(PATIENCE, user, || log_in(user, password));
        assert!(
            log_in(user, "").is_err_and(|error| error.starts_with("1045")),
            "{user}"
        );
    }
    let first = rig
        .doris
        .sql("SHOW FRONTEND CONFIG LIKE 'initial_root_password'");
    let current = format!(
        "*{}",
        hex::encode_upper(e2e::fe::wire::hash(&passwords["root"]))
    );
    assert!(first[0]["Value"].starts_with('*') && first[0]["Value"] != current);

    rig.doris
        .sql("SET PASSWORD FOR 'doris_operator' = PASSWORD('by-hand')");
    rig.operator.restart();
    wait_within(PATIENCE, "the password to be put back", || {
        log_in("doris_operator", &passwords["doris_operator"])
    });
}

/// Each table would be short of a backend in a way of its own, and the status has the cure.
fn keeps_room_for_partitions_to_come(rig: &RealRig) {
    rig.doris.load(crate::TABLE, 2, 3);
    let columns = "(day DATE, id INT) DUPLICATE KEY(day)";
    let buckets = "DISTRIBUTED BY HASH(id) BUCKETS 1";
    for sql in [
        format!(
            "CREATE TABLE shop.daily {columns} PARTITION BY RANGE(day) () {buckets} PROPERTIES ( \
             'dynamic_partition.enable' = 'true', 'dynamic_partition.time_unit' = 'DAY', \
             'dynamic_partition.end' = '1', 'dynamic_partition.prefix' = 'p', 'replication_num' = '4')"
        ),
        "ALTER TABLE shop.daily MODIFY PARTITION (*) SET ('replication_num' = '3')".to_owned(),
        format!(
            "CREATE TABLE shop.paired {columns} {buckets} PROPERTIES ('replication_num' = '4', 'colocate_with' = 'pair')"
        ),
        format!(
            "CREATE MATERIALIZED VIEW shop.ids BUILD DEFERRED REFRESH COMPLETE ON MANUAL {buckets} \
                 PROPERTIES ('replication_num' = '4') AS SELECT id FROM shop.orders"
        ),
    ] {
        rig.doris.sql(&sql);
    }
    rig.edit(json!({"beSpec": {"replicas": 3}}));
    let mut cures = Vec::new();
    wait_within(PATIENCE, "the scale-in", || {
        let db = rig.ns.get(e2e::doris::KIND, "db");
        let message = db["status"]["operation"]["message"]
            .as_str()
            .unwrap_or_default();
        let message = message.trim_end_matches(" (safety gate: capacity)");
        let start = ["ALTER ", "DROP "]
            .iter()
            .filter_map(|verb| message.find(verb))
            .min();
        for cure in start
            .into_iter()
            .flat_map(|start| message[start..].split("; "))
        {
            if !cures.iter().any(|it| it == cure) {
                rig.doris.sql(cure);
                cures.push(cure.to_owned());
            }
        }
        e2e::fe::rig::settled(&rig.ns, "fe 1/1, be 3/3")
    });
    for words in ["dynamic_partition.", "COLOCATE GROUP", "MATERIALIZED VIEW"] {
        assert!(
            cures.iter().any(|cure| cure.contains(words)),
            "{words} in {cures:?}"
        );
    }
}
