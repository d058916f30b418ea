//! DorisBackup.

use e2e::backup::{Keys, S3};
use e2e::doris::{KIND, secret};
use e2e::fe::rig::NAME;
use e2e::harness::Cluster;
use e2e::tools;
use serde_json::{Value, json};

use crate::bed::*;

#[test]
fn a_backup_holds_every_database_and_names_what_it_left_out() {
    let bed = Bed::new();
    bed.catalog().databases.insert("empty".into(), [].into());
    bed.catalog()
        .databases
        .get_mut("shop")
        .unwrap()
        .insert("mv_sales".into(), String::new());
    let backup = bed.back_up("all.of.it");

    let status = &backup["status"];
    let id = format!(
        "all-of-it_{}",
        &backup["metadata"]["uid"].as_str().unwrap()[..8]
    );
    assert_eq!(status["source"], json!({"s3": bed.s3, "backup": id}));
    assert_eq!(bed.labels(), [format!("{id}_1of2"), format!("{id}_2of2")]);
    let shop = json!({"name": "shop", "state": "Complete", "snapshot": format!("{id}_2of2"), "timestamp": "2026-12-25-14-54-26", "tables": 2});
    assert_eq!(status["databases"][1], shop);
    assert_eq!(
        status["leftOut"],
        json!(["empty (it has no tables)", "shop.mv_sales"])
    );
    assert!(
        bed.ns
            .wait_for_event("all.of.it", "CompleteWithOmissions")
            .contains("shop.mv_sales")
    );

    let namespace = backup["metadata"]["namespace"].as_str().unwrap();
    let listed =
        tools::output(
            Cluster::shared()
                .kubectl()
                .args(["get", "dorisbackups", "-n", namespace]),
        );
    let row: Vec<_> = listed
        .lines()
        .nth(1)
        .unwrap()
        .split_whitespace()
        .take(5)
        .collect();
    assert_eq!(
        row,
        ["all.of.it", NAME, "Complete", "CompleteWithOmissions", &id]
    );
    assert!(
        bed.ns
            .try_patch(BACKUP, "all.of.it", json!({"spec": {"databases": ["crm"]}}))
            .is_err()
    );
    bed.ns
        .wait(BACKUP, "all.of.it", "the finalizer to go", |backup| {
            backup["metadata"]["finalizers"].is_null()
        });
    bed.operator.assert_at_rest();
    bed.assert_hidden(
        &backup,
        &[&S3::shared().keys.access, &S3::shared().keys.secret],
    );

    bed.ns.delete(BACKUP, "all.of.it");
    bed.ns.wait_until_gone(BACKUP, "all.of.it");
    assert_eq!(bed.labels().len(), 2);
}

#[test]
fn killed_after_each_write_no_job_is_lost_or_doubled() {
    let bed = Bed::new();
    let run = |kind: &str, name: &str| {
        let writes = |job: &Value| {
            let status = &job["status"];
            json!([
                status["startTime"],
                status["repositoryId"],
                status["databases"],
                bed.catalog().changes
            ])
        };
        let mut job = bed.ns.get(kind, name);
        while !has_ended(&job) {
            let seen = writes(&job);
            bed.operator.restart();
            job = bed.ns.wait(kind, name, "the next write", |job| {
                has_ended(job) || writes(job) != seen
            });
        }
        complete(&bed.ns, kind, name);
    };
    bed.start(BACKUP, "b", json!({"databases": ["shop"]}));
    run(BACKUP, "b");
    bed.catalog()
        .databases
        .get_mut("shop")
        .unwrap()
        .insert("orders".into(), "damaged".into());
    bed.ns.create(object(
        RESTORE,
        "r",
        json!({"backupName": "b", "overwrite": true}),
    ));
    run(RESTORE, "r");
    assert_eq!(
        [bed.sent("BACKUP"), bed.sent("RESTORE")],
        [["shop"], ["shop"]]
    );
    assert_eq!(bed.catalog().databases, data());
}

#[test]
fn a_change_of_master_delays_a_backup_and_lost_files_restart_it() {
    let bed = Bed::with(3, 1, json!({}));
    bed.catalog().hold = true;
    bed.start(BACKUP, "b", json!({"databases": ["shop"]}));
    says(&bed.ns, BACKUP, "b", "Running");
    bed.doris.set(|settings| settings.elections = false);
    bed.doris.fail_over_to("fe-1");
    says(&bed.ns, BACKUP, "b", "NoMaster");
    bed.doris.set(|settings| settings.elections = true);
    says(&bed.ns, BACKUP, "b", "Running");
    assert_eq!(bed.sent("BACKUP"), ["shop"]);

    bed.catalog().lose_local_files();
    bed.catalog().hold = false;
    let backup = complete(&bed.ns, BACKUP, "b");
    assert!(
        backup["status"]["databases"][0]["snapshot"]
            .as_str()
            .unwrap()
            .ends_with("_try2")
    );
    bed.ns.create(object(
        RESTORE,
        "r",
        json!({"backupName": "b", "databases": [{"name": "shop", "into": "copy"}]}),
    ));
    complete(&bed.ns, RESTORE, "r");
    assert_eq!(bed.catalog().databases["copy"], data()["shop"]);
}

#[test]
fn bad_input_gets_its_cause_and_stalls_no_other_backup() {
    let bed = Bed::new();
    let wrong = Keys {
        secret: "not-the-secret-key".into(),
        ..S3::shared().keys.clone()
    };
    bed.ns.apply(wrong.secret("wrong"));
    bed.start(
        BACKUP,
        "no-secret",
        json!({"s3": {"credentialsSecret": "later"}}),
    );
    bed.start(BACKUP, "no-cluster", json!({"clusterName": "other"}));
    for (name, extra, reason, cause) in [
        (
            "key",
            json!({"s3": {"credentialsSecret": "wrong"}}),
            "BucketUnusable",
            "SignatureDoesNotMatch",
        ),
        (
            "bucket",
            json!({"s3": {"bucket": "missing"}}),
            "BucketUnusable",
            "NoSuchBucket",
        ),
        (
            "database",
            json!({"databases": ["shop", "sh`op"]}),
            "DatabaseNotFound",
            "no database sh`op",
        ),
        (
            "path",
            json!({"s3": {"path": "a\"b"}}),
            "InvalidSpec",
            "spec.s3.path",
        ),
        (
            "timeout",
            json!({"timeout": "6"}),
            "InvalidSpec",
            "spec.timeout",
        ),
    ] {
        bed.start(BACKUP, name, extra);
        let message = failed(&bed.ns, BACKUP, name, reason);
        assert!(message.contains(cause), "{message}");
        bed.assert_hidden(&bed.ns.get(BACKUP, name), &[&wrong.access, &wrong.secret]);
    }
    assert!(says(&bed.ns, BACKUP, "no-cluster", "ClusterNotFound").contains("other"));
    assert!(says(&bed.ns, BACKUP, "no-secret", "SecretNotFound").contains("later"));
    bed.ns.apply(S3::shared().keys.secret("later"));
    complete(&bed.ns, BACKUP, "no-secret");

    bed.start(BACKUP, "role", json!({"s3": {"credentialsSecret": null}}));
    complete(&bed.ns, BACKUP, "role");
}

#[test]
fn the_user_that_the_images_create_is_told_what_to_grant() {
    let bed = Bed::new();
    bed.doris
        .set(|settings| drop(settings.users.insert("node".into(), "pw".into())));
    bed.ns.apply(secret(
        "login",
        json!({"username": "node", "password": "pw"}),
    ));
    bed.edit(json!({"authSecret": "login"}));
    bed.settle("fe 1/1, be 1/1");
    bed.start(BACKUP, "b", json!({}));
    assert!(failed(&bed.ns, BACKUP, "b", "AccessDenied").contains("GRANT ADMIN_PRIV"));
}

#[test]
fn a_full_bucket_is_shown_at_once_and_ends_the_backup_at_its_timeout() {
    let (bed, key) = (Bed::new(), &S3::shared().keys.access);
    bed.catalog().task_error = Some(format!("the key {key} is not known"));
    bed.start(BACKUP, "leak", json!({}));
    assert!(says(&bed.ns, BACKUP, "leak", "TasksFailing").contains("not shown"));
    bed.assert_hidden(&bed.ns.get(BACKUP, "leak"), &[key]);
    bed.ns.delete(BACKUP, "leak");
    bed.ns.wait_until_gone(BACKUP, "leak");
    assert!(!bed.catalog().is_busy());

    bed.catalog().task_error = Some("QuotaExceeded".into());
    // On a slow machine, a short timeout ends the backup before its upload begins.
    let names_the_cause = ["4s", "20s", "70s"].into_iter().any(|timeout| {
        bed.start(BACKUP, timeout, json!({"timeout": timeout}));
        failed(&bed.ns, BACKUP, timeout, "TimedOut").contains("QuotaExceeded")
    });
    assert!(names_the_cause && !bed.catalog().is_busy());
}

#[test]
fn a_backup_fails_when_its_cluster_is_deleted() {
    let bed = Bed::new();
    bed.catalog().hold = true;
    bed.start(BACKUP, "b", json!({}));
    says(&bed.ns, BACKUP, "b", "Running");
    bed.doris.stop_scoring();
    bed.ns.delete(KIND, NAME);
    failed(&bed.ns, BACKUP, "b", "ClusterNotFound");
    bed.ns.delete(BACKUP, "b");
    bed.ns.wait_until_gone(BACKUP, "b");
}

#[test]
fn a_snapshot_that_lacks_a_partition_is_taken_again_and_never_counts() {
    let bed = Bed::new();
    let spec = json!({"databases": ["shop"], "excludeTables": ["shop.items"]});
    bed.catalog().truncations = 1;
    bed.start(BACKUP, "once", spec.clone());
    let status = complete(&bed.ns, BACKUP, "once")["status"].take();
    assert!(
        status["databases"][0]["snapshot"]
            .as_str()
            .unwrap()
            .ends_with("_try2")
    );
    assert_eq!(
        json!([status["databases"][0]["tables"], status["leftOut"]]),
        json!([1, null])
    );

    bed.catalog().truncations = usize::MAX;
    bed.start(BACKUP, "always", spec);
    assert!(failed(&bed.ns, BACKUP, "always", "BackupFailed").ends_with("orders (orders)"));
}
