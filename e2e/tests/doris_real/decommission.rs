//! Decommissions that cannot end by themselves. Each is cured with what the operator says to run.

use std::time::Duration;

use e2e::fe::real::Login;
use e2e::fe::rig::RealRig;
use e2e::harness::{Fate, condition, holds_for};
use serde_json::{Value, json};

const RECORD: &str = "doris.selectdb.com/operation";

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_each_stuck_decommission_is_explained_and_ends_once_cured() {
    let rig = crate::start(1, 7);
    a_backend_with_unwritten_logs_stays_whoever_is_to_drop_it(&rig);
    a_dead_backend_with_the_only_replica_stays_until_it_returns(&rig);
    a_stall_names_the_scheduler_and_then_the_recycle_bin(&rig);
    a_refusal_names_each_table_with_too_many_replicas_and_its_cure(&rig);
}

fn scale_to(rig: &RealRig, backends: u32) {
    rig.edit(json!({"beSpec": {"replicas": backends}}));
}

fn configure(rig: &RealRig, key: &str, value: bool) {
    let statement = format!(r#"ADMIN SET FRONTEND CONFIG ("{key}" = "{value}")"#);
    rig.doris.sql(&statement);
}

/// Makes the operator's note of its last progress an hour old, until it reports a stall that
/// mentions `words`. Gives the message.
#[track_caller]
fn stall(rig: &RealRig, words: &str) -> String {
    let db = rig.wait(&format!("a stall for {words:?}"), |db| {
        let operation = &db["status"]["operation"];
        age_the_note(rig, &operation["tabletsLeft"]);
        let degraded = condition(db, "Degraded");
        degraded["status"] == "True"
            && operation["blockedBy"] == "DecommissionStalled"
            && degraded["message"].as_str().unwrap().contains(words)
    });
    let message = &db["status"]["operation"]["message"];
    eprintln!("{message}");
    message.as_str().unwrap().to_owned()
}

fn age_the_note(rig: &RealRig, tablets: &Value) {
    let set = rig.ns.get("StatefulSet", "db-be");
    let text = set["metadata"]["annotations"][RECORD].as_str();
    let mut record: Value = serde_json::from_str(text.unwrap_or("{}")).unwrap();
    let long_ago = jiff::Timestamp::now().as_second() - 3600;
    if tablets.is_number() && record["drain"]["since"].as_i64() > Some(long_ago) {
        record["drain"] = json!({"tablets": tablets, "since": long_ago});
        let version = &set["metadata"]["resourceVersion"];
        let meta = json!({"resourceVersion": version, "annotations": {RECORD: record.to_string()}});
        // After a conflict, the next look tries again.
        let _ = rig
            .ns
            .try_patch("StatefulSet", "db-be", json!({"metadata": meta}));
    }
}

/// Runs the statement in `message` that starts with `verb`.
#[track_caller]
fn cure(rig: &RealRig, message: &str, verb: &str) {
    let statement = &message[message.find(verb).expect(message)..];
    rig.doris
        .sql(&statement[..statement.find("\")").expect(message) + 2]);
}

fn drops(rig: &RealRig) -> usize {
    let statements = rig.doris.statements();
    statements
        .iter()
        .filter(|sql| sql.contains("DROPP"))
        .count()
}

fn a_backend_with_unwritten_logs_stays_whoever_is_to_drop_it(rig: &RealRig) {
    rig.doris
        .sql("SET PASSWORD FOR 'root' = PASSWORD('unknown')");
    let refusal = rig.doris.sql_as(&Login::root(), "SHOW FRONTENDS");
    assert!(refusal.unwrap_err().starts_with("1045"));

    for (last, doris_drops) in [(6, true), (5, false)] {
        let pod = format!("be-{last}");
        configure(rig, "drop_backend_after_decommission", doris_drops);
        rig.doris.set_wals(&pod, 2);
        scale_to(rig, last);
        stall(rig, &format!("db-{pod} has 2 write-ahead logs"));
        // FE looks at a decommission every 10 seconds.
        holds_for(Duration::from_secs(15), "it stays", || {
            rig.size("be") == u64::from(last) + 1 && drops(rig) == 0
        });

        rig.doris.set_wals(&pod, 0);
        rig.settle(&format!("fe 1/1, be {last}/{last}"));
        assert_eq!(drops(rig), usize::from(!doris_drops));
    }
}

fn a_dead_backend_with_the_only_replica_stays_until_it_returns(rig: &RealRig) {
    let before = drops(rig);
    configure(rig, "drop_backend_after_decommission", true);
    rig.doris.load("shop.single", 10, 1);
    rig.nodes.set_fate("db-be-4", Fate::CrashLoop);
    rig.wait("FE to miss it", |_| rig.doris.members()[4] == "be-4 dead");

    scale_to(rig, 4);
    stall(rig, "db-be-4 is dead, and");
    assert_eq!((rig.size("be"), drops(rig)), (5, before));

    rig.nodes.clear_fate("db-be-4");
    rig.settle("fe 1/1, be 4/4");
    rig.wait("every tablet to be healthy", |_| rig.doris.is_healthy());
}

fn a_stall_names_the_scheduler_and_then_the_recycle_bin(rig: &RealRig) {
    let before = drops(rig);
    rig.doris.load("shop.old", 8, 3);
    rig.doris.stop_tracking("shop.old");
    configure(rig, "disable_tablet_scheduler", true);
    configure(rig, "drop_backend_after_decommission", false);
    rig.doris.sql("DROP TABLE shop.old");

    scale_to(rig, 3);
    cure(rig, &stall(rig, "disable_tablet_scheduler"), "ADMIN SET");
    cure(rig, &stall(rig, "CATALOG RECYCLE BIN"), "ADMIN SET");
    rig.settle("fe 1/1, be 3/3");
    assert_eq!(drops(rig), before);
}

fn a_refusal_names_each_table_with_too_many_replicas_and_its_cure(rig: &RealRig) {
    // The score would hold it to the three replicas that it was created with.
    rig.doris.stop_tracking(crate::TABLE);
    rig.doris.load("shop.pairs", 8, 2);

    let before = rig.doris.statements();
    scale_to(rig, 2);
    let mut message = rig.blocked_by("NotEnoughBackends");
    for table in ["__internal_schema.column_statistics", crate::TABLE] {
        assert!(message.contains(table), "{message}");
    }
    assert!(!message.contains("pairs"), "{message}");
    assert_eq!(rig.doris.statements(), before);

    loop {
        eprintln!("{message}");
        cure(rig, &message, "ALTER TABLE");
        let db = rig.wait("the next table", |db| {
            db["status"]["operation"]["message"] != message
        });
        if db["status"]["operation"]["blockedBy"].is_null() {
            break;
        }
        message = rig.blocked_by("NotEnoughBackends");
    }
    rig.settle("fe 1/1, be 2/2");
}
