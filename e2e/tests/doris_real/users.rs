//! DorisUser.

use e2e::doris::{object, secret, secret_texts};
use e2e::fe::real::{Login, PATIENCE};
use e2e::fe::rig::RealRig;
use e2e::harness::{condition, wait_within};
use serde_json::json;

const KIND: &str = "DorisUser";

#[track_caller]
fn says(rig: &RealRig, name: &str, reason: &str) {
    rig.ns.wait(KIND, name, reason, |it| {
        let ready = condition(it, "Ready");
        ready["reason"] == reason && ready["observedGeneration"] == it["metadata"]["generation"]
    });
}

/// The login in an object's Secret.
fn login(rig: &RealRig, name: &str) -> Login {
    let texts = secret_texts(&rig.ns, &format!("{name}-doris-user"));
    Login::new(&texts["username"], &texts["password"])
}

fn grants(rig: &RealRig, user: &str) -> String {
    format!(
        "{:?}",
        rig.doris.try_sql(&format!("SHOW GRANTS FOR '{user}'@'%'"))
    )
}

fn connections(rig: &RealRig) -> String {
    rig.doris
        .sql("SHOW PROPERTY FOR 'app' LIKE 'max_user_connections'")[0]["Value"]
        .clone()
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_has_the_users_that_the_objects_describe() {
    let rig = crate::start_closed(1);
    rig.doris.load(crate::TABLE, 1, 1);
    for sql in [
        "CREATE DATABASE crm",
        "CREATE ROLE reader",
        "GRANT SELECT_PRIV ON crm.* TO ROLE 'reader'",
    ] {
        rig.doris.sql(sql);
    }
    follows_its_spec(&rig);
    leaves_others_alone(&rig);

    let (password, audit) = (
        login(&rig, "app").password,
        rig.doris.logs("fe-0").join("fe.audit.log"),
    );
    rig.ns.delete(KIND, "app");
    rig.ns.wait_until_gone(KIND, "app");
    assert!(grants(&rig, "app").contains("does not exist"));
    let audit = wait_within(PATIENCE, "the audit log", || {
        Some(std::fs::read_to_string(&audit).unwrap())
            .filter(|it| it.contains("DROP USER"))
            .ok_or(String::new())
    });
    let shown = format!(
        "{audit} {:?} {}",
        rig.ns.list("Event", ""),
        rig.operator.logs()
    );
    assert!(!shown.contains(&password) && !shown.contains("given-"));
}

fn follows_its_spec(rig: &RealRig) {
    rig.ns.apply_file("examples/doris-operator/user.yaml");
    says(rig, "app", "ClusterNotFound");
    let mut example = rig.ns.get(KIND, "app")["spec"].take();
    example["clusterName"] = "db".into();
    rig.ns.delete(KIND, "app");
    rig.ns.wait_until_gone(KIND, "app");
    rig.ns.create(object(KIND, "app", example));
    says(rig, "app", "Applied");
    let url = &secret_texts(&rig.ns, "app-doris-user")["jdbc-url"];
    assert!(
        url.starts_with("jdbc:mysql://db-fe-service.") && url.ends_with(":9030/"),
        "{url}"
    );
    let sees = |database: &str| {
        let listed = rig
            .doris
            .sql_as(&login(rig, "app"), "SHOW DATABASES")
            .unwrap();
        listed.iter().any(|row| row["Database"] == database)
    };
    assert!(sees("shop") && sees("crm"));
    assert_eq!(connections(rig), "20");

    for sql in [
        "GRANT DROP_PRIV ON shop.* TO app",
        "SET PASSWORD FOR 'app' = PASSWORD('by-hand')",
    ] {
        rig.doris.sql(sql);
    }
    let narrow = json!([{"privileges": ["SELECT"], "database": "shop", "table": "orders"}]);
    rig.ns.patch(
        KIND,
        "app",
        json!({"spec": {"roles": null, "properties": null, "grants": narrow}}),
    );
    says(rig, "app", "Applied");
    assert!(sees("shop") && !sees("crm"));
    let left = grants(rig, "app");
    assert!(
        !left.contains("Drop_priv") && !left.contains("Load_priv"),
        "{left}"
    );
    assert_eq!(connections(rig), "100");

    // As in a new cluster, into which a backup was restored.
    let before = login(rig, "app");
    rig.doris.sql("DROP USER app");
    wait_within(PATIENCE, "the user to be back", || {
        rig.doris.sql_as(&before, "SHOW TABLES FROM shop")
    });
}

fn leaves_others_alone(rig: &RealRig) {
    rig.doris.sql("CREATE USER old IDENTIFIED BY 'theirs'");
    rig.ns
        .apply(secret("given", json!({"password": "given-'\"\\ 密"})));
    rig.ns.create(object(
        KIND,
        "old",
        json!({"passwordSecret": "given", "keepOnDelete": true}),
    ));
    says(rig, "old", "UserExists");
    rig.doris
        .sql_as(&Login::new("old", "theirs"), "SHOW DATABASES")
        .unwrap();
    rig.ns.patch(KIND, "old", json!({"spec": {"adopt": true}}));
    says(rig, "old", "Applied");
    let adopted = login(rig, "old");
    rig.ns.delete(KIND, "old");
    rig.ns.wait_until_gone(KIND, "old");
    rig.doris.sql_as(&adopted, "SHOW DATABASES").unwrap();

    for (name, user_name, reason) in [
        ("boss", "admin", "InvalidSpec"),
        ("odd", "a\"; DROP USER old; --", "DorisRefused"),
    ] {
        rig.ns.create(object(
            KIND,
            name,
            json!({"userName": user_name, "adopt": true}),
        ));
        says(rig, name, reason);
        rig.ns.delete(KIND, name);
        rig.ns.wait_until_gone(KIND, name);
    }
    rig.doris.sql_as(&adopted, "SHOW DATABASES").unwrap();
}
