//! Jobs and operations wait for each other.

use e2e::harness::wait_until;
use serde_json::json;

use crate::bed::*;

#[test]
fn a_scale_in_waits_for_a_backup_and_the_next_backup_waits_for_the_scale_in() {
    let bed = Bed::with(1, 4, json!({}));
    bed.doris.load(4, 8, 3);
    bed.doris.set(|settings| settings.pace = 0);
    bed.catalog().hold = true;
    bed.start(BACKUP, "first", json!({"databases": ["shop"]}));
    says(&bed.ns, BACKUP, "first", "Running");

    // A new process must know about the backup before it looks at the cluster.
    bed.operator.kill();
    bed.edit(json!({"beSpec": {"replicas": 3}}));
    bed.operator.restart();
    bed.wait("the scale-in to wait", |cluster| {
        cluster["status"]
            .to_string()
            .contains("DorisBackup first is running")
    });
    bed.start(BACKUP, "second", json!({"databases": ["crm"]}));
    assert!(says(&bed.ns, BACKUP, "second", "WaitingForJob").contains("DorisBackup first"));
    let is_leaving = || {
        bed.doris
            .members()
            .contains(&"be-3 decommissioned".to_owned())
    };
    bed.stays("no decommission", || !is_leaving());

    bed.catalog().hold = false;
    complete(&bed.ns, BACKUP, "first");
    wait_until("the decommission", is_leaving);
    says(&bed.ns, BACKUP, "second", "WaitingForOperation");
    assert_eq!(bed.sent("BACKUP"), ["shop"]);

    bed.doris.set(|settings| settings.pace = 2);
    complete(&bed.ns, BACKUP, "second");
    assert_eq!(bed.size("be"), 3);
}

#[test]
fn a_rollout_waits_for_a_restore_and_deleting_the_restore_lets_it_go() {
    let bed = Bed::with(1, 3, json!({}));
    bed.back_up("b");
    bed.catalog().hold = true;
    bed.ns.create(object(
        RESTORE,
        "r",
        json!({"backupName": "b", "overwrite": true}),
    ));
    says(&bed.ns, RESTORE, "r", "Running");
    bed.doris.clear_history();
    bed.edit(json!({"beSpec": {"envVars": [{"name": "A", "value": "1"}]}}));
    bed.wait("the rollout to wait", |cluster| {
        cluster["status"]
            .to_string()
            .contains("DorisRestore r is running")
    });
    bed.stays("no restart", || bed.history(&["stop"]).is_empty());

    bed.ns.delete(RESTORE, "r");
    bed.ns.wait_until_gone(RESTORE, "r");
    assert_eq!(bed.sent("CANCEL RESTORE"), ["crm"]);
    bed.settle("fe 1/1, be 3/3");
    assert_eq!(bed.history(&["stop"]).len(), 3);
}

#[test]
fn a_scale_in_that_is_refused_does_not_stop_backups() {
    let bed = Bed::with(1, 3, json!({}));
    bed.doris.load(3, 6, 3);
    bed.edit(json!({"beSpec": {"replicas": 2}}));
    bed.wait("the refusal", |cluster| {
        cluster["status"]["operation"]["blockedBy"].is_string()
    });
    bed.back_up("b");
    assert_eq!(bed.size("be"), 3);
}
