//! From an empty ClickHouse to a result: `schema`, `check`, grants, and other shapes of tables.

use std::process::Command;

use e2e::harness::{condition, wait_until};
use e2e::tad::Runs;
use e2e::tad::flows::{START, connection, metered, with};
use e2e::tad::{
    Bed, CONTROLLER, ClickHouse, Database, JOB, Tables, error_of, job, manual_grants, now,
};
use e2e::tools::{self, output, try_output};
use serde_json::json;

use crate::buckets::{MBIT, every_bucket, rates, to};
use crate::series_table::minute;

fn tad(db: &Database, words: &str) -> Command {
    let mut command = Command::new(tools::binary(CONTROLLER));
    command.env_clear().envs(db.env()).args(words.split(' '));
    command
}

#[test]
fn the_manuals_grants_are_those_that_schema_prints() {
    let print = |more: &[&str]| {
        let mut command = Command::new(tools::binary(CONTROLLER));
        output(
            command
                .env_clear()
                .args(["schema", "--grant-to=tad"])
                .args(more),
        )
    };
    let grants = manual_grants();
    assert_eq!(print(&[]), grants[0]);
    let on_a_cluster = print(&["--clickhouse-cluster=two"]);
    assert!(grants[1].lines().all(|line| on_a_cluster.contains(line)));
}

#[test]
fn check_names_each_cure_until_a_job_runs_on_tables_that_the_controller_made() {
    let grants = &manual_grants()[0];
    let clickhouse = ClickHouse::granting(grants);
    let bed = Bed::with(clickhouse.database_with(Tables::None), "empty");
    let fault = |command: &mut Command, words: &[&str]| {
        let printed = try_output(command).unwrap_err();
        assert!(words.iter().all(|word| printed.contains(word)), "{printed}");
    };
    let check = || tad(&bed.db, "check");
    fault(
        check().env("CLICKHOUSE_URL", "http://127.0.0.1:1"),
        &["no answer", "HTTP port"],
    );
    fault(
        check().env("CLICKHOUSE_PASSWORD", "wrong"),
        &["refuses", "CLICKHOUSE_PASSWORD"],
    );
    fault(
        &mut check(),
        &["a table is missing", "tad-controller schema"],
    );
    fault(
        check().arg("--create-flows-table"),
        &["GRANT CREATE TABLE, SELECT ON `db0`.`flows`"],
    );
    let _controller = bed.start();
    bed.ns.create(job("early", json!({"jobType": "AUTO"})));
    bed.ns.wait(JOB, "early", "the cure", |job| {
        error_of(job).contains("tad-controller schema")
    });

    let schema = output(&mut tad(&bed.db, "schema"));
    let statements = Vec::from_iter(schema.split_terminator(";\n"));
    assert_eq!(statements.len(), 4);
    bed.db.sql(statements[0]);
    fault(&mut check(), &["has no flows", "flow aggregator"]);
    let surge = (0..120).map(|minute| if minute == 100 { 900 * MBIT } else { 8 * MBIT });
    bed.db.insert(metered(&connection(1), now() - 7200, surge));
    assert!(!output(&mut check()).contains("FAULT"));
    let done = e2e::tad::completed(&bed.ns, "early");
    assert_eq!(
        done["status"]["summary"]["worst"][0]["series"],
        "data/db:sql"
    );
    assert_eq!(bed.db.sql("SELECT count() FROM $db.tadetector_owners"), "1");

    bed.db
        .sql("ALTER TABLE $db.flows DROP COLUMN egressNodeName");
    fault(&mut check(), &["ADD COLUMN egressNodeName String;"]);
}

#[test]
fn addresses_may_be_of_the_type_ipv6() {
    let bed = Bed::new("ipv6");
    bed.db.sql("DROP TABLE $db.flows");
    bed.db.sql(
        "ALTER TABLE $db.flows_local MODIFY COLUMN sourceIP IPv6, MODIFY COLUMN destinationIP IPv6",
    );
    let _controller = bed.launch().env("FLOWS_TABLE", "flows_local").start();
    for address in ["198.18.0.7", "2001:db8::7"] {
        let flow = with(
            &connection(1),
            json!({"flowType": 3, "destinationIP": address}),
        );
        let surge = (0..120).map(|minute| if minute < 100 { MBIT } else { 90 * MBIT });
        bed.db.insert(metered(&flow, START, surge));
    }
    for (name, address) in [("four", "198.18.0.7"), ("six", "2001:db8::7")] {
        let summary = bed.summary(
            name,
            json!({"jobType": "AUTO", "aggFlow": "external", "externalIp": address}),
        );
        assert_eq!(summary["worst"][0]["series"], address);
        assert_eq!(
            summary["worst"][0]["contributors"][0]["address"],
            "192.0.2.1"
        );
    }
    assert_eq!(
        bed.summary("all", json!({"jobType": "AUTO", "aggFlow": "external"}))["anomalies"],
        2
    );
    let connections = bed.summary("each", json!({"jobType": "AUTO", "aggFlow": "connection"}));
    assert_eq!(
        connections["worst"][0]["series"],
        "192.0.2.1:1 -> 198.18.0.7:5432 TCP"
    );
}

#[test]
fn flows_that_wait_for_their_shard_are_stored_and_a_host_without_the_table_is_named() {
    let shards = ClickHouse::start_shards();
    let [first, second] = shards.each_ref().map(|shard| shard.database());
    let bed = Bed::with(first, "shards");
    let over_both = |table: &str| {
        let engine = format!("Distributed(two, $db, {table}_local, rand())");
        bed.db.sql(&format!(
            "CREATE OR REPLACE TABLE $db.{table} AS $db.{table}_local ENGINE = {engine}"
        ));
    };
    over_both("flows");
    // This ClickHouse has no ON CLUSTER, so the test creates the series table on each host.
    let schema = output(&mut tad(
        &bed.db,
        "schema --series-table=tadetector_series_local",
    ));
    let series_table = schema.split_terminator(";\n").last().unwrap();
    bed.db.sql(series_table);
    over_both("tadetector_series");
    bed.db.insert(metered(&to("a"), START, [8 * MBIT; 120]));
    let _controller = bed.start();
    let mut runs = Runs::new(&bed, every_bucket(json!({})), START);
    let warning = runs.at(minute(30))["status"]["summary"]["warnings"][0].take();
    let (message, host) = (
        warning["message"].as_str().unwrap(),
        shards[1].native.to_string(),
    );
    assert!(
        message.contains("There is no table") && message.contains(&host),
        "{warning}"
    );

    second.sql(series_table);
    runs.at(minute(70));
    // These keep the time at which they were first inserted, 29 minutes before the run.
    second.insert(metered(&to("a"), minute(40), [MBIT; 2]));
    runs.at(minute(71));
    let sum = "SELECT sum(most) FROM (SELECT max(bytes) AS most FROM $db.tadetector_series \
        WHERE aggType = 'svc' AND toUInt32(bucketStart) = {} GROUP BY insertedSlot)";
    assert_eq!(
        bed.db.sql(&sum.replace("{}", &minute(40).to_string())),
        (9 * MBIT * 60 / 8).to_string()
    );
    let run = runs.at(minute(80));
    assert_eq!(rates(&bed.db.rows(e2e::tad::id_of(&run)), "a").len(), 9);

    shards[1].kill();
    bed.ns.create(job("partial", json!({"jobType": "DBSCAN"})));
    wait_until("the job to wait for the shard", || {
        let job = bed.ns.get(JOB, "partial");
        condition(&job, "Complete")["reason"] == "ClickHouseError"
            && error_of(&job).contains("connection tries failed")
    });
}
