//! The same features on real FEs. Their backends are stand-ins that hold no rows, so only FE's own
//! files reach the bucket.

use e2e::backup::{Keys, S3};
use e2e::doris::secret;
use e2e::fe::real::{Login, PATIENCE, Tasks};
use e2e::fe::rig::{NAME, RealRig, Rig, manifest};
use e2e::harness::{Prometheus, condition, wait_until, wait_within};
use serde_json::{Value, json};

use crate::bed::*;
use crate::monitoring::{Exporter, assert_dashboard_has_data, backend_metrics, labels, rules};

fn set_secrets(rig: &RealRig, root: &str, ops: &str) {
    rig.ns.apply(secret("root", json!({"password": root})));
    rig.ns
        .apply(secret("ops", json!({"username": "ops", "password": ops})));
}

fn wait_for_login(rig: &RealRig, user: &str, password: &str) {
    let login = Login::new(user, password);
    wait_within(PATIENCE, &format!("{user}'s login"), || {
        rig.doris.sql_as(&login, "SHOW FRONTENDS")
    });
}

fn is_refused(rig: &RealRig, user: &str, password: &str) -> bool {
    let reply = rig
        .doris
        .sql_as(&Login::new(user, password), "SHOW FRONTENDS");
    reply.is_err_and(|error| error.contains("Access denied for user"))
}

pub fn tables(rig: &RealRig, database: &str) -> Vec<String> {
    let rows = rig.doris.sql(&format!("SHOW TABLES FROM `{database}`"));
    rows.iter()
        .map(|row| row[&format!("Tables_in_{database}")].clone())
        .collect()
}

/// Waits as long as a real FE may need.
pub fn wait(rig: &RealRig, kind: &str, name: &str, done: impl Fn(&Value) -> bool) -> Value {
    wait_within(PATIENCE, &format!("{kind} {name}"), || {
        let object = rig.ns.get(kind, name);
        if done(&object) {
            Ok(object)
        } else {
            Err(object.to_string())
        }
    })
}

pub fn run(rig: &RealRig, kind: &str, name: &str, spec: Value) {
    rig.ns.create(object(kind, name, spec));
    wait(rig, kind, name, has_ended);
}

pub fn bucket(rig: &RealRig) -> Value {
    rig.ns.apply(S3::shared().keys.secret("s3"));
    S3::shared().spec(&rig.ns.name)
}

/// One test, because an FE is slow to start.
#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_is_backed_up_restored_and_monitored() {
    let rig = Rig::real();
    rig.create(manifest(1, 1, json!({})));
    let s3 = bucket(&rig);
    rig.doris.load("shop.orders", 2, 1);
    for statement in [
        "CREATE DATABASE IF NOT EXISTS empty",
        "CREATE VIEW IF NOT EXISTS shop.recent AS SELECT id FROM shop.orders",
        "CREATE MATERIALIZED VIEW IF NOT EXISTS shop.totals BUILD DEFERRED REFRESH COMPLETE ON MANUAL \
         DISTRIBUTED BY RANDOM BUCKETS 1 PROPERTIES ('replication_num' = '1') \
         AS SELECT count(id) AS n FROM shop.orders",
    ] {
        wait_within(PATIENCE, statement, || rig.doris.try_sql(statement));
    }
    back_up_and_restore(&rig, &s3);
    fail_to_back_up(&rig, &s3);
    monitor(&rig);

    let (backups, events) = (rig.ns.list(BACKUP, ""), rig.ns.list("Event", ""));
    let shown = format!("{backups:?} {events:?} {}", rig.operator.logs());
    let keys = &S3::shared().keys;
    assert!(!shown.contains(&keys.access) && !shown.contains(&keys.secret));
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_starts_with_its_passwords_and_follows_the_secrets() {
    let rig = Rig::real();
    start_with_passwords(&rig);
    let audit = rig.doris.logs("fe-0").join("fe.audit.log");
    let audit = || std::fs::read_to_string(&audit).unwrap();
    wait_until("the audit log", || audit().contains("SET PASSWORD"));
    assert!(!audit().contains("-pw") && !rig.operator.logs().contains("-pw"));
}

fn start_with_passwords(rig: &RealRig) {
    let spec = json!({"rootPasswordSecret": "root", "authSecret": "ops"});
    set_secrets(rig, "root-pw", "ops-pw");
    rig.ns.apply(manifest(1, 1, spec));
    wait_within(PATIENCE, "FE", || rig.doris.try_sql("SHOW FRONTENDS"));
    assert!(is_refused(rig, "root", ""));
    wait_for_login(rig, "root", "root-pw");

    set_secrets(rig, "new \"root\" \\-pw", "ops-pw");
    rig.settle("fe 1/1, be 1/1");
    wait_for_login(rig, "root", "new \"root\" \\-pw");
    set_secrets(rig, "third-pw", "new-ops-pw");
    for (user, password) in [
        ("ops", "new-ops-pw"),
        ("admin", "third-pw"),
        ("root", "third-pw"),
    ] {
        wait_for_login(rig, user, password);
        assert!(
            is_refused(rig, user, "") && is_refused(rig, user, "ops-pw"),
            "{user}"
        );
    }
}

fn fail_to_back_up(rig: &RealRig, s3: &Value) {
    let mut wrong = s3.clone();
    wrong["credentialsSecret"] = "wrong".into();
    rig.ns.apply(
        Keys {
            secret: "not-the-key".into(),
            ..S3::shared().keys.clone()
        }
        .secret("wrong"),
    );
    run(rig, BACKUP, "key", json!({"s3": wrong}));
    let message = failed(&rig.ns, BACKUP, "key", "BucketUnusable");
    assert!(
        message.contains("signature") || message.contains("403"),
        "{message}"
    );

    rig.doris.set_tasks("UPLOAD", Tasks::Failed);
    rig.ns.create(object(BACKUP, "full", json!({"s3": s3})));
    wait(rig, BACKUP, "full", |job| {
        condition(job, "Progressing")["reason"] == "TasksFailing"
    });
    rig.ns.delete(BACKUP, "full");
    rig.ns.wait_until_gone(BACKUP, "full");
    assert_eq!(
        rig.doris.sql("SHOW BACKUP FROM shop").last().unwrap()["State"],
        "CANCELLED"
    );
    rig.doris.set_tasks("UPLOAD", Tasks::Done);
}

fn back_up_and_restore(rig: &RealRig, s3: &Value) {
    let spec = json!({"s3": s3, "schedule": "* * * * * *", "retention": {"count": 1}});
    rig.ns.create(object(SCHEDULE, "often", spec));
    let schedule = wait(rig, SCHEDULE, "often", |schedule| {
        condition(schedule, "LastBackupSucceeded").is_object()
    });
    assert_eq!(
        condition(&schedule, "LastBackupSucceeded")["status"],
        "True",
        "{schedule:#}"
    );
    rig.ns.patch(
        SCHEDULE,
        "often",
        json!({"spec": {"schedule": "0 0 29 2 *"}}),
    );
    let schedule = wait(rig, SCHEDULE, "often", |schedule| {
        schedule["status"]["active"].is_null()
    });
    rig.ns.wait_for_event("often", "BackupExpired");
    let name = schedule["status"]["lastSuccessfulBackup"].as_str().unwrap();
    let status = &rig.ns.get(BACKUP, name)["status"];
    assert_eq!(status["leftOut"], json!(["empty (it has no tables)"]));
    wait_until("one snapshot", || {
        labels_in(s3) == [status["databases"][0]["snapshot"].as_str().unwrap()]
    });

    let into_copy = json!([{"name": "shop", "into": "shop-copy"}]);
    run(
        rig,
        RESTORE,
        "copy",
        json!({"source": {"s3": s3, "backup": name}, "databases": into_copy}),
    );
    complete(&rig.ns, RESTORE, "copy");
    assert_eq!(tables(rig, "shop-copy"), ["orders", "recent", "totals"]);

    let orders = json!([{"name": "shop", "into": "shop-copy", "tables": ["orders"]}]);
    run(
        rig,
        RESTORE,
        "careful",
        json!({"backupName": name, "databases": orders}),
    );
    failed(&rig.ns, RESTORE, "careful", "TablesExist");
    run(
        rig,
        RESTORE,
        "again",
        json!({"backupName": name, "databases": orders, "overwrite": true}),
    );
    complete(&rig.ns, RESTORE, "again");
    assert_eq!(rig.doris.sql("SHOW RESTORE FROM `shop-copy`").len(), 2);

    run(
        rig,
        RESTORE,
        "few",
        json!({"backupName": name, "databases": [{"name": "shop", "into": "few"}], "replicas": 3}),
    );
    assert!(failed(&rig.ns, RESTORE, "few", "RestoreFailed").contains("lower spec.replicas"));
}

fn monitor(rig: &RealRig) {
    let backend = Exporter::start(backend_metrics(50));
    let targets = [
        (
            rig.doris.address_of("fe-0", 8030),
            labels(&rig.ns.name, "fe", 0),
        ),
        (backend.address(), labels(&rig.ns.name, "be", 0)),
        (rig.operator.metrics_address, json!({})),
    ];
    let prometheus = Prometheus::start(&targets, &rules());
    assert_dashboard_has_data(&prometheus, &rig.ns.name);
    wait_until("no alert", || prometheus.alerts().is_empty());
    rig.doris.sql(&format!(
        "ALTER SYSTEM ADD BACKEND '{}:9050'",
        rig.doris.host("be-1")
    ));
    assert_eq!(
        prometheus.wait_for_alerts("DorisBackendDead", 1)[0]["labels"]["cluster"],
        NAME
    );
    rig.doris.crash("fe-0");
    prometheus.wait_for_alerts("DorisNoMaster", 1);
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_finishes_a_backup_and_a_restore_once_across_a_change_of_master() {
    let rig = Rig::real();
    rig.create(manifest(3, 1, json!({})));
    assert!(
        rig.wait(
            "the warning",
            |cluster| condition(cluster, "Warning")["status"] == "True"
        )
        .to_string()
        .contains("root has no password")
    );
    rig.doris.load("shop.orders", 2, 1);
    let restore = json!({"backupName": "job", "databases": [{"name": "shop", "into": "copy"}]});
    for (kind, spec, task, show) in [
        (
            BACKUP,
            json!({"s3": bucket(&rig)}),
            "UPLOAD",
            "SHOW BACKUP FROM shop",
        ),
        (RESTORE, restore, "DOWNLOAD", "SHOW RESTORE FROM copy"),
    ] {
        wait_within(PATIENCE, "three followers", || {
            rig.doris
                .can_lose_a_follower()
                .then_some(())
                .ok_or(String::new())
        });
        rig.doris.set_tasks(task, Tasks::Held);
        rig.ns.create(object(kind, "job", spec));
        wait(&rig, kind, "job", |job| {
            job["status"].to_string().contains(&format!("{task}ING"))
        });
        rig.doris.crash(&rig.doris.master().unwrap());
        rig.operator.restart();
        rig.doris.set_tasks(task, Tasks::Done);
        wait(&rig, kind, "job", has_ended);
        complete(&rig.ns, kind, "job");
        assert_eq!(rig.doris.sql(show).len(), 1);
    }
    assert_eq!(tables(&rig, "copy"), ["orders"]);
}
