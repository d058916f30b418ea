//! A restore gives back each definition of an untidy Doris, or names it. The FEs are real.

use std::collections::BTreeMap;

use e2e::backup::S3;
use e2e::fe::real::PATIENCE;
use e2e::fe::rig::{RealRig, Rig, manifest, pool};
use e2e::harness::{condition, each, text, wait_until, wait_within};
use serde_json::{Value, json};

use crate::bed::*;
use crate::real::{bucket, run, tables, wait};

const DATABASES: [&str; 3] = ["web", "crm", "销售"];
const UNTIDY: &str = include_str!("untidy.sql");

/// By `database.table`.
type Definitions = BTreeMap<String, String>;

fn definitions(rig: &RealRig, databases: &[&str]) -> Definitions {
    let mut all = Definitions::new();
    for database in databases {
        for table in tables(rig, database) {
            let show = |kind| {
                rig.doris
                    .try_sql(&format!("SHOW CREATE {kind} `{database}`.`{table}`"))
            };
            let row = show("TABLE")
                .or_else(|_| show("MATERIALIZED VIEW"))
                .unwrap()
                .remove(0);
            let create = row
                .into_iter()
                .find(|(column, _)| column.starts_with("Create"));
            all.insert(
                format!("{database}.{table}"),
                without_idle_aliases(&create.unwrap().1),
            );
        }
    }
    all
}

/// Doris 4 writes `` `id` AS `id` `` for `` `id` `` in a view that is created with its columns' names.
fn without_idle_aliases(text: &str) -> String {
    let names = text.split('`').skip(1).step_by(2);
    names.fold(text.to_owned(), |text, name| {
        text.replace(&format!("`{name}` AS `{name}`"), &format!("`{name}`"))
    })
}

/// Restores, and checks that the status names each definition that is not as in `wanted`. Gives the
/// names of those, and the status's differences.
#[track_caller]
fn restore(rig: &RealRig, name: &str, spec: Value, wanted: &Definitions) -> (Vec<String>, Value) {
    run(rig, RESTORE, name, spec);
    let mut job = complete(&rig.ns, RESTORE, name);
    let databases = each(&job["status"]["databases"]).map(|it| text(&it["name"]));
    let (found, mut changed) = (definitions(rig, &Vec::from_iter(databases)), Vec::new());
    let differences = job["status"]["differences"].take();
    eprintln!("{name}: {differences:#}");
    for (object, definition) in wanted
        .iter()
        .filter(|(object, it)| found.get(*object) != Some(it))
    {
        let is_named = each(&differences)
            .any(|it| text(&it["what"]).starts_with(object) && it["statement"].is_string());
        assert!(
            is_named,
            "{definition}\nbecame\n{}",
            found.get(object).map_or("nothing", |it| it)
        );
        changed.push(object.clone());
    }
    let is_plain = condition(&job, "Complete")["reason"] == "Complete";
    assert_eq!(is_plain, each(&differences).next().is_none(), "{job:#}");
    (changed, differences)
}

fn make_untidy(rig: &RealRig) {
    let s3 = S3::shared();
    let script = (UNTIDY.replace("{endpoint}", &s3.endpoint())).replace(
        "{keys}",
        &format!(
            "'s3.access_key' = '{}', 's3.secret_key' = '{}'",
            s3.keys_without_delete.access, s3.keys_without_delete.secret
        ),
    );
    rig.doris.load("web.plain", 1, 1);
    wait_within(PATIENCE, "the tag", || {
        let backends = format!("{:?}", rig.doris.sql("SHOW BACKENDS"));
        backends.contains("east").then_some(()).ok_or(backends)
    });
    for statement in script.split(";\n").filter(|it| !it.trim().is_empty()) {
        rig.doris.sql(statement);
    }
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_restores_an_untidy_doris_or_says_what_differs() {
    let (rig, mut east) = (Rig::real(), pool("cold", 1));
    east["location"] = "east".into();
    rig.ns.apply(manifest(
        1,
        1,
        json!({"bePools": [east], "generatePasswords": null}),
    ));
    rig.settle("fe 1/1, be 1/1, be-cold 1/1");
    make_untidy(&rig);
    rig.doris.stop_tracking("web.plain");
    let s3 = bucket(&rig);
    back_up(&rig, &s3);
    let original = definitions(&rig, &DATABASES);

    run(
        &rig,
        RESTORE,
        "verify",
        json!({"backupName": "all", "verify": true}),
    );
    complete(&rig.ns, RESTORE, "verify");
    assert_eq!(rig.doris.sql("SHOW DATABASES").len(), DATABASES.len() + 3);
    assert_eq!(definitions(&rig, &DATABASES), original);

    rig.doris
        .sql("ALTER VIEW web.by_web AS SELECT 1 AS changed");
    let (changed, differences) = restore(
        &rig,
        "in-place",
        json!({"backupName": "all", "overwrite": true}),
        &original,
    );
    assert_eq!((changed.len(), differences), (0, json!([])));

    restore_under_other_names(&rig, &original);
    assert_keys_stay_out_of_the_log(&rig);
    drop(rig);
    restore_into_a_new_cluster(&s3, &original);
}

fn back_up(rig: &RealRig, s3: &Value) {
    run(
        rig,
        BACKUP,
        "part",
        json!({"s3": s3, "databases": ["crm"], "excludeTables": ["crm.staged"]}),
    );
    complete(&rig.ns, BACKUP, "part");
    rig.ns.create(object(BACKUP, "all", json!({"s3": s3})));
    assert!(says(&rig.ns, BACKUP, "all", "TemporaryPartition").contains("crm.staged"));
    rig.doris
        .sql("ALTER TABLE crm.staged DROP TEMPORARY PARTITION pending");
    let backup = wait(rig, BACKUP, "all", has_ended);
    assert_eq!(
        condition(&backup, "Complete")["reason"],
        "Complete",
        "{backup:#}"
    );

    let store = S3::shared().store();
    let mut files = store.list(text(&s3["path"])).unwrap();
    files.retain(|file| file.contains("/definitions/"));
    assert_eq!(files.len(), 4);
    for file in files.iter().map(|file| store.get(file).unwrap()) {
        assert!(
            !file.contains("made-up") && !file.contains(&S3::shared().keys_without_delete.secret)
        );
    }
}

fn restore_under_other_names(rig: &RealRig, original: &Definitions) {
    let renamed = |text: &str| {
        let one = |text: String, name| {
            let text = text.replace(&format!("`{name}`."), &format!("`{name}_copy`."));
            text.replace(&format!(" {name}."), &format!(" `{name}_copy`."))
        };
        ["web", "crm"].into_iter().fold(text.to_owned(), one)
    };
    let wanted = original.iter().filter(|(name, _)| name.is_ascii());
    let wanted = wanted
        .map(|(name, text)| (name.replacen('.', "_copy.", 1), renamed(text)))
        .collect();
    let databases =
        json!([{"name": "web", "into": "web_copy"}, {"name": "crm", "into": "crm_copy"}]);
    let (changed, differences) = restore(
        rig,
        "renamed",
        json!({"backupName": "all", "databases": databases}),
        &wanted,
    );
    assert_eq!(changed, [""; 0]);
    for statement in each(&differences).flat_map(|it| text(&it["statement"]).split(";\n")) {
        rig.doris.sql(statement);
    }
    assert!(format!("{:?}", rig.doris.sql("SHOW ROLES")).contains("web_copy"));
}

/// Doris 2.1 cannot be kept from logging them.
fn assert_keys_stay_out_of_the_log(rig: &RealRig) {
    let audit = || std::fs::read_to_string(rig.doris.logs("fe-0").join("fe.audit.log")).unwrap();
    wait_until("the audit log", || audit().contains("SHOW ROLES"));
    let most = 1 - rig
        .doris
        .sql("SHOW FRONTEND CONFIG LIKE 'skip_audit_user_list'")
        .len();
    assert!(audit().matches(&S3::shared().keys.secret).count() <= most);
}

fn restore_into_a_new_cluster(s3: &Value, original: &Definitions) {
    let rig = Rig::real();
    rig.create(manifest(1, 1, json!({"generatePasswords": null})));
    rig.doris.load("warm.up", 1, 1);
    bucket(&rig);
    let (changed, differences) = restore(
        &rig,
        "all",
        json!({"source": {"s3": s3, "backup": "all"}}),
        original,
    );
    assert_eq!(
        Vec::from_iter(changed.iter().filter(|it| *it != "crm.cooled")),
        ["web.eastern"]
    );
    assert!(differences.to_string().contains("crm.cooled: "));
    assert!(
        differences
            .to_string()
            .contains("the user 'app'@'%' is missing")
    );
    assert!(format!("{:?}", rig.doris.sql("SHOW ROLES")).contains("internal.web.*: Select_priv"));
    assert_eq!(
        rig.doris.sql("SHOW GLOBAL VARIABLES LIKE 'query_timeout'")[0]["Value"],
        "777"
    );
}
