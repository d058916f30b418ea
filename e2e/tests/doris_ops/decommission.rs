//! How a decommission ends, and what the operator says when it cannot.

use e2e::doris::{secret, wait_for_condition};
use e2e::fe::rig::{NAME, Rig, manifest};
use e2e::harness::{Fate, condition, wait_until};
use serde_json::{Value, json};

const RECORD: &str = "doris.selectdb.com/operation";

/// A cluster whose operator logs in as the images' user, who has only `NODE_PRIV`.
pub fn with_node_user(backends: u32) -> Rig {
    let rig = Rig::empty();
    let users = [("root", "unknown"), ("node", "node-pw")];
    let users = users.map(|(user, password)| (user.into(), password.into()));
    rig.doris.set(|settings| settings.users = users.into());
    let login = json!({"username": "node", "password": "node-pw"});
    rig.ns.apply(secret("login", login));
    rig.create(manifest(1, backends, json!({"authSecret": "login"})));
    rig
}

/// Waits until the operator has noted `tablets` left, and makes that note an hour old.
fn let_an_hour_pass(rig: &Rig, tablets: u64) {
    wait_until("the progress to be noted", || {
        let set = rig.ns.get("StatefulSet", "db-be");
        let text = set["metadata"]["annotations"][RECORD].as_str();
        let mut record: Value = serde_json::from_str(text.unwrap_or("{}")).unwrap();
        let now = rig.ns.get(e2e::doris::KIND, NAME)["status"]["operation"]["tabletsLeft"].take();
        if record["drain"].is_null() || now != tablets {
            return false;
        }
        let since = jiff::Timestamp::now().as_second() - 3600;
        record["drain"] = json!({"tablets": tablets, "since": since});
        let version = &set["metadata"]["resourceVersion"];
        let meta = json!({"resourceVersion": version, "annotations": {RECORD: record.to_string()}});
        (rig.ns
            .try_patch("StatefulSet", "db-be", json!({"metadata": meta})))
        .is_ok()
    });
}

fn stall_message(rig: &Rig, tablets: u64) -> String {
    let_an_hour_pass(rig, tablets);
    rig.blocked_by("DecommissionStalled")
}

fn drops(rig: &Rig) -> usize {
    rig.doris.received("DROPP")
}

#[test]
fn no_amount_of_time_drops_a_backend_that_doris_keeps_for_its_logs() {
    let rig = with_node_user(2);
    rig.doris.load(2, 2, 1);
    rig.doris.set(|settings| settings.unflushed = true);

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    let message = stall_message(&rig, 0);
    assert!(
        message.contains("db-be-1 has 3 write-ahead logs"),
        "{message}"
    );
    assert_eq!((rig.size("be"), drops(&rig)), (2, 0));

    rig.doris.set(|settings| settings.unflushed = false);
    rig.settle("fe 1/1, be 1/1");
    assert_eq!(drops(&rig), 0);
}

#[test]
fn where_doris_does_not_drop_the_operator_does_so_only_on_a_count_of_no_logs() {
    let rig = with_node_user(2);
    rig.doris.load(2, 2, 1);
    rig.doris.set(|settings| {
        (settings.drop_backend_after_decommission, settings.unflushed) = (false, true);
    });

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    let says = |words: &'static str| {
        move |db: &Value| {
            db["status"]["operation"]["message"]
                .to_string()
                .contains(words)
        }
    };
    rig.wait("the logs to show", says("3 write-ahead logs"));

    rig.doris
        .set(|settings| (settings.http, settings.unflushed) = (false, false));
    let message = stall_message(&rig, 0);
    assert!(message.contains("ALTER SYSTEM DROPP BACKEND"), "{message}");
    assert_eq!(drops(&rig), 0);

    rig.doris.set(|settings| settings.http = true);
    rig.settle("fe 1/1, be 1/1");
    assert_eq!(drops(&rig), 1);
}

#[test]
fn a_dead_backend_is_never_dropped_by_the_operator() {
    let rig = with_node_user(2);
    rig.doris.set(|settings| {
        (settings.drop_backend_after_decommission, settings.unflushed) = (false, true);
    });
    rig.nodes.set_fate("db-be-1", Fate::CrashLoop);
    wait_until("the crash", || rig.doris.members()[1] == "be-1 dead");

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    assert!(stall_message(&rig, 0).contains("db-be-1 is dead"));
    rig.stays("it stays", || drops(&rig) == 0);
}

#[test]
fn a_stall_names_its_cause_and_its_cure() {
    let rig = with_node_user(2);
    rig.doris.load(2, 4, 1);
    rig.doris
        .set(|settings| settings.disable_tablet_scheduler = true);
    rig.edit(json!({"beSpec": {"replicas": 1}}));
    let says = |words: &str| {
        rig.wait(words, |db| {
            let operation = &db["status"]["operation"];
            operation["blockedBy"] == "DecommissionStalled"
                && operation["message"].as_str().unwrap().contains(words)
        });
    };

    let_an_hour_pass(&rig, 2);
    says(r#"ADMIN SET FRONTEND CONFIG ("disable_tablet_scheduler" = "false")"#);
    wait_for_condition(&rig.ns, NAME, "Degraded", "DecommissionStalled");

    rig.doris.stop_scoring();
    rig.nodes.set_fate("db-be-1", Fate::CrashLoop);
    wait_until("the crash", || rig.doris.members()[1].contains("dead"));
    rig.doris
        .set(|settings| settings.disable_tablet_scheduler = false);
    says("db-be-1 is dead, and 2 tablets have no other good replica");
    rig.wait("Degraded to give the crash and the stall", |db| {
        let degraded = condition(db, "Degraded");
        let stall = "blocked by DecommissionStalled: the decommission has made no progress";
        degraded["reason"] == "CrashLoopBackOff"
            && degraded["message"].as_str().unwrap().contains(stall)
    });

    rig.doris
        .set(|settings| settings.drop_backend_after_decommission = false);
    rig.doris.drop_table("shop.orders");
    rig.nodes.clear_fate("db-be-1");
    says("CATALOG RECYCLE BIN");

    let cure = r#"ADMIN SET FRONTEND CONFIG ("drop_backend_after_decommission" = "true")"#;
    says(cure);
    rig.doris.execute(cure).unwrap();
    wait_until("the end", || rig.size("be") == 1);
}

#[test]
fn a_table_that_gains_replicas_in_mid_drain_is_named() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.doris.set(|settings| settings.pace = 0);
    rig.edit(json!({"beSpec": {"replicas": 1}}));
    wait_until("the decommission", || {
        rig.doris.members()[1].contains("decommissioned")
    });

    let raise = r#"ALTER TABLE `shop`.`orders` MODIFY PARTITION (*) SET ("replication_allocation" = "tag.location.default: 2")"#;
    rig.doris.execute(raise).unwrap();
    assert!(stall_message(&rig, 2).contains("shop.orders"));
}

#[test]
fn a_refusal_names_the_internal_tables_and_a_statement_that_cures_it() {
    let rig = with_node_user(3);
    // The mean of this database is under 2.
    for (table, tablets, replicas) in [("column_statistics", 2, 3), ("audit_log", 9, 1)] {
        let name = format!("__internal_schema.{table}");
        rig.doris
            .create_table(&name, tablets, &[("default", replicas)]);
    }

    rig.edit(json!({"beSpec": {"replicas": 2}}));
    let message = rig.blocked_by("NotEnoughBackends");
    assert!(
        message.contains("__internal_schema.column_statistics"),
        "{message}"
    );
    assert!(!message.contains("audit_log"), "{message}");
    assert_eq!(rig.doris.statements(), [""; 0]);

    let cure = &message[message.find("ALTER TABLE").unwrap()..];
    rig.doris
        .execute(&cure[..cure.find("\")").unwrap() + 2])
        .unwrap();
    rig.settle("fe 1/1, be 2/2");
}
