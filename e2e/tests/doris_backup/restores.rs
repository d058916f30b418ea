//! DorisRestore.

use serde_json::json;

use crate::bed::*;

#[test]
fn a_new_cluster_restores_from_the_bucket_alone() {
    let (s3, id) = {
        let lost = Bed::new();
        let backup = lost.back_up("last");
        (
            lost.s3.clone(),
            backup["status"]["source"]["backup"]
                .as_str()
                .unwrap()
                .to_owned(),
        )
    };
    let bed = Bed::new();
    bed.catalog().databases.clear();
    bed.ns
        .create(object(RESTORE, "which", json!({"source": {"s3": s3}})));
    let message = failed(&bed.ns, RESTORE, "which", "BackupNotFound");
    assert!(
        message.ends_with(&format!("{id} (2026-12-25-14-54-26)")),
        "{message}"
    );

    bed.ns.create(object(
        RESTORE,
        "all",
        json!({"source": {"s3": s3, "backup": "last"}}),
    ));
    assert_eq!(
        complete(&bed.ns, RESTORE, "all")["status"]["source"]["backup"],
        id
    );
    assert_eq!(bed.catalog().databases, data());

    // Its own backups go to its own folder.
    bed.back_up("first");
    assert_eq!([bed.labels().len(), labels_in(&s3).len()], [2, 2]);
}

#[test]
fn a_table_is_overwritten_only_when_the_spec_says_so() {
    let bed = Bed::new();
    bed.ns.create(object(RESTORE, "early", json!({"backupName": "b", "databases": [{"name": "shop", "into": "copy", "tables": ["items"]}]})));
    says(&bed.ns, RESTORE, "early", "BackupNotFound");
    bed.back_up("b");
    complete(&bed.ns, RESTORE, "early");
    assert_eq!(
        json!(bed.catalog().databases.remove("copy")),
        json!({"items": "a b"})
    );

    // crm comes first and is free, but nothing may be restored if anything is in the way.
    bed.catalog().databases.remove("crm");
    for attempt in ["second", "third"] {
        bed.catalog()
            .databases
            .get_mut("shop")
            .unwrap()
            .insert("orders".into(), attempt.into());
        let before = bed.catalog().databases.clone();
        let careful = format!("careful-{attempt}");
        bed.ns
            .create(object(RESTORE, &careful, json!({"backupName": "b"})));
        assert!(
            failed(&bed.ns, RESTORE, &careful, "TablesExist").contains("shop.items, shop.orders")
        );
        assert_eq!(bed.catalog().databases, before);

        bed.ns.create(object(
            RESTORE,
            attempt,
            json!({"backupName": "b", "overwrite": true}),
        ));
        complete(&bed.ns, RESTORE, attempt);
        assert_eq!(bed.catalog().databases, data());
    }
    assert!(
        bed.ns
            .try_create(object(RESTORE, "no-source", json!({})))
            .is_err()
    );
}

#[test]
fn a_backup_without_definitions_restores_and_says_what_it_could_not_compare() {
    let (bed, store) = (Bed::new(), e2e::backup::S3::shared().store());
    bed.back_up("b");
    let mut files = store.list(bed.s3["path"].as_str().unwrap()).unwrap();
    files.retain(|file| file.contains("/definitions/"));
    assert_eq!(files.len(), 2);
    files.iter().for_each(|file| store.delete(file).unwrap());
    bed.catalog().databases.clear();
    bed.ns
        .create(object(RESTORE, "r", json!({"backupName": "b"})));
    let message = says(&bed.ns, RESTORE, "r", "CompleteWithDifferences");
    assert!(
        message.contains("the backup has no definitions"),
        "{message}"
    );
    assert_eq!(bed.catalog().databases, data());
}
