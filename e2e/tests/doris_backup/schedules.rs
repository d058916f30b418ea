//! DorisScheduledBackup.

use e2e::backup::S3;
use e2e::harness::{Prometheus, condition, name_of, wait_until};
use serde_json::{Value, json};

use crate::bed::*;
use crate::monitoring::rules;

fn own(bed: &Bed) -> Vec<Value> {
    bed.ns.list(BACKUP, "doris.selectdb.com/schedule=often")
}

fn start(bed: &Bed, retention: Value) {
    bed.start(
        SCHEDULE,
        "often",
        json!({"schedule": "* * * * * *", "databases": ["shop"], "retention": retention}),
    );
}

fn edit(bed: &Bed, spec: Value) {
    bed.ns.patch(SCHEDULE, "often", json!({"spec": spec}));
}

fn ready_reason(bed: &Bed, reason: &str) -> String {
    let schedule = bed.ns.wait(SCHEDULE, "often", reason, |schedule| {
        condition(schedule, "Ready")["reason"] == reason
    });
    condition(&schedule, "Ready")["message"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Waits for `count` backups, and then starts no more, without a suspension.
fn stop_after(bed: &Bed, count: usize) {
    wait_until("the backups", || bed.sent("BACKUP").len() >= count);
    edit(bed, json!({"schedule": "0 0 29 2 *"}));
    bed.ns
        .wait(SCHEDULE, "often", "the last backup to end", |schedule| {
            condition(schedule, "Ready")["observedGeneration"] == schedule["metadata"]["generation"]
                && schedule["status"]["active"].is_null()
        });
}

fn label(backup: &Value) -> String {
    backup["status"]["databases"][0]["snapshot"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn retention_deletes_the_schedules_old_snapshots_and_no_others() {
    let bed = Bed::new();
    bed.start(BACKUP, "often-by-hand", json!({"databases": ["crm"]}));
    let by_hand = label(&complete(&bed.ns, BACKUP, "often-by-hand"));
    start(&bed, json!({"count": 2}));
    stop_after(&bed, 5);
    wait_until("two backups", || own(&bed).len() == 2);
    let kept = own(&bed);
    assert_eq!(
        bed.labels(),
        [label(&kept[0]), label(&kept[1]), by_hand.clone()]
    );

    edit(&bed, json!({"retention": {"maxAge": "1s"}}));
    wait_until("one backup", || own(&bed).len() == 1);
    assert_eq!(bed.labels(), [label(&kept[1]), by_hand]);
    let schedule = bed.ns.get(SCHEDULE, "often");
    assert_eq!(
        schedule["status"]["lastSuccessfulBackup"],
        name_of(&kept[1])
    );
    assert_eq!(
        condition(&schedule, "LastBackupSucceeded")["status"],
        "True"
    );
    bed.operator.assert_at_rest();

    bed.ns.delete(SCHEDULE, "often");
    let databases = json!([{"name": "shop", "into": "copy"}]);
    bed.ns.create(object(
        RESTORE,
        "r",
        json!({"backupName": name_of(&kept[1]), "databases": databases}),
    ));
    complete(&bed.ns, RESTORE, "r");
    assert_eq!(bed.catalog().databases["copy"], data()["shop"]);
}

#[test]
fn retention_says_why_it_deletes_nothing() {
    let (bed, s3) = (Bed::new(), S3::shared());
    start(&bed, json!(null));
    stop_after(&bed, 2);
    let (backups, labels) = (own(&bed), bed.labels());
    let files = s3.store().list(bed.s3["path"].as_str().unwrap()).unwrap();
    let info = files
        .iter()
        .rfind(|file| file.contains("/__info_"))
        .unwrap();
    let text = s3.store().get(info).unwrap();

    s3.store().delete(info).unwrap();
    edit(&bed, json!({"retention": {"count": 1}}));
    assert!(ready_reason(&bed, "LastBackupMissing").contains(&label(backups.last().unwrap())));
    s3.store().put(info, &text).unwrap();

    edit(&bed, json!({"s3": {"credentialsSecret": null}}));
    assert!(ready_reason(&bed, "RetentionFailed").contains("no AWS role"));

    bed.ns.apply(s3.keys_without_delete.secret("careful"));
    edit(&bed, json!({"s3": {"credentialsSecret": "careful"}}));
    let schedule = bed.ns.wait(SCHEDULE, "often", "the refusal", |schedule| {
        condition(schedule, "Ready")
            .to_string()
            .contains("AccessDenied")
    });
    bed.assert_hidden(
        &schedule,
        &[
            &s3.keys_without_delete.access,
            &s3.keys_without_delete.secret,
        ],
    );
    assert_eq!((own(&bed).len(), bed.labels()), (backups.len(), labels));

    edit(&bed, json!({"s3": {"credentialsSecret": "s3"}}));
    ready_reason(&bed, "Scheduled");
    assert_eq!(bed.labels(), [label(backups.last().unwrap())]);
}

#[test]
fn the_alert_fires_while_the_last_good_backup_is_too_old() {
    let bed = Bed::new();
    let prometheus = Prometheus::start(&[(bed.operator.metrics_address, json!({}))], &rules());
    bed.catalog().databases.clear();
    bed.start(
        SCHEDULE,
        "often",
        json!({"schedule": "0 0 29 2 *", "immediate": true, "alertAfter": "1s"}),
    );
    assert!(
        bed.ns
            .wait_for_event("often", "NothingToBackUp")
            .contains("no database has a table")
    );
    assert_eq!(
        prometheus.wait_for_alerts("DorisBackupTooOld", 1)[0]["labels"]["schedule"],
        "often"
    );

    bed.catalog().databases = data();
    edit(&bed, json!({"schedule": "every day", "alertAfter": "1h"}));
    assert!(ready_reason(&bed, "InvalidSpec").starts_with("spec.schedule"));
    edit(&bed, json!({"schedule": "* * * * * *", "suspend": true}));
    ready_reason(&bed, "Suspended");
    prometheus.wait_for_alerts("DorisBackupTooOld", 0);
    assert_eq!(own(&bed).len(), 1);

    edit(&bed, json!({"suspend": false}));
    wait_until("a good backup", || {
        !prometheus
            .query("doris_operator_backup_last_success_timestamp_seconds")
            .is_empty()
    });
    prometheus.wait_for_alerts("DorisBackupTooOld", 0);
    bed.ns.delete(SCHEDULE, "often");
    wait_until("the series to go", || {
        !bed.operator.metrics().contains("schedule=\"often\"")
    });
}

#[test]
fn verify_restores_each_backup_into_a_scratch_database_and_alerts_if_it_differs() {
    let bed = Bed::new();
    let prometheus = Prometheus::start(&[(bed.operator.metrics_address, json!({}))], &rules());
    let verified = |status: &str| {
        bed.ns.wait(SCHEDULE, "often", "the verdict", |it| {
            condition(it, "Verified")["status"] == status
        })
    };
    bed.start(
        SCHEDULE,
        "often",
        json!({"schedule": "0 0 29 2 *", "immediate": true, "verify": true}),
    );
    verified("True");
    assert_eq!(bed.catalog().databases, data());
    assert_eq!(bed.sent("DROP DATABASE"), bed.sent("RESTORE"));
    assert_eq!(bed.sent("RESTORE").len(), 2);
    wait_until("the metric", || {
        !prometheus
            .query("doris_operator_backup_verified == 1")
            .is_empty()
    });

    bed.catalog()
        .databases
        .get_mut("shop")
        .unwrap()
        .insert("mv_lost".into(), String::new());
    edit(&bed, json!({"schedule": "*/5 * * * * *"}));
    assert!(verified("False").to_string().contains("mv_lost"));
    prometheus.wait_for_alerts("DorisBackupNotVerified", 1);
}
