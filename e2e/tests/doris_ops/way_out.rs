//! An FE that cannot be asked, the pause and the override.

use e2e::doris::{KIND, secret};
use e2e::fe::rig::{NAME, Rig, Weather, manifest};
use e2e::harness::{Fate, condition, wait_until};
use serde_json::json;

use crate::rollout::{image, template_image};

const OVERRIDE: &str = "doris.selectdb.com/override";

fn wait_until_the_override_is_gone(rig: &Rig) {
    rig.wait("the override to go", |db| {
        db["metadata"]["annotations"][OVERRIDE].is_null()
    });
}

#[test]
fn without_doris_nothing_is_removed_or_restarted_and_growing_goes_on() {
    let rig = Rig::empty();
    let login = |password| {
        rig.ns.apply(secret(
            "login",
            json!({"username": "root", "password": password}),
        ))
    };
    rig.doris
        .set(|settings| settings.users = [("root".into(), "first-word".into())].into());
    login("first-word");
    rig.create(manifest(1, 2, json!({"authSecret": "login"})));
    rig.doris.load(2, 4, 1);
    rig.begin(Weather::Calm);

    rig.doris
        .set(|settings| settings.users = [("root".into(), "second-word".into())].into());
    rig.edit(json!({"beSpec": {"replicas": 1}}));
    rig.blocked_by("LoginRefused");
    let db = rig.ns.get(KIND, NAME);
    assert_eq!(condition(&db, "Connected")["reason"], "LoginRefused");

    rig.doris.stop_scoring();
    rig.doris.set(|settings| settings.elections = false);
    login("second-word");
    rig.edit(json!({"beSpec": {"replicas": 3, "image": "apache/doris:be-2.1.9"}}));
    rig.blocked_by("NoMaster");
    wait_until("the scale-out", || rig.size("be") == 3);

    rig.doris.set(|settings| settings.hang = true);
    assert!(
        rig.blocked_by("FeUnreachable")
            .contains("did not answer in time")
    );
    assert_eq!(
        (rig.history(&["stop"]), rig.doris.statements()),
        (vec![], vec![])
    );
    let told = format!(
        "{} {:?} {db} {}",
        rig.operator.logs(),
        rig.ns.events(NAME),
        rig.operator.metrics()
    );
    assert!(!told.contains("-word"));
}

#[test]
fn root_with_no_password_is_used_until_the_user_exists() {
    let rig = Rig::empty();
    let login = json!({"username": "operator", "password": "word"});
    rig.ns.apply(secret("login", login));
    rig.create(manifest(1, 1, json!({"authSecret": "login"})));

    let users = [("root", "secret"), ("operator", "word")];
    let users = users.map(|(user, password)| (user.into(), password.into()));
    rig.doris.set(|settings| settings.users = users.into());
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn no_change_is_sent_to_a_master_that_has_lost_its_followers() {
    let rig = Rig::start(3, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.doris.stop_scoring();
    for pod in ["db-fe-1", "db-fe-2"] {
        rig.nodes.set_fate(pod, Fate::CrashLoop);
    }
    wait_until("both to stop", || rig.history(&["stop"]).len() == 2);

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    let says = |db: &serde_json::Value| condition(db, "Connected")["message"].to_string();
    let db = rig.ns.wait(KIND, NAME, "the cause", |db| {
        says(db).contains("only 1 of the 3 followers")
    });
    assert_eq!(condition(&db, "Connected")["reason"], "NoMaster");
    assert_eq!(rig.doris.master().as_deref(), Some("fe-0"));
    assert_eq!(rig.doris.statements(), [""; 0]);
}

#[test]
fn a_paused_cluster_is_only_watched() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.begin(Weather::Calm);

    rig.edit(json!({"paused": true, "feSpec": {"replicas": 2}, "beSpec": {"replicas": 1}}));
    rig.blocked_by("Paused");
    rig.stays("nothing changes", || {
        (rig.size("fe"), rig.size("be")) == (1, 2) && rig.doris.statements().is_empty()
    });

    rig.edit(json!({"paused": false}));
    rig.settle("fe 2/2, be 1/1");
}

#[test]
fn an_override_is_recorded_and_ends_with_its_operation() {
    let rig = Rig::start(1, 1, json!({}));
    rig.edit(json!({"beSpec": image("be", "2.0.15")}));
    rig.blocked_by("Downgrade");

    rig.annotate(OVERRIDE, "version");
    assert!(
        rig.ns
            .wait_for_event(NAME, "SafetyOverridden")
            .contains("the version gate")
    );
    wait_until_the_override_is_gone(&rig);
    assert_eq!(
        rig.ns.get("Pod", "db-be-0")["spec"]["containers"][0]["image"],
        "apache/doris:be-2.0.15"
    );

    rig.edit(json!({"beSpec": image("be", "1.2.8")}));
    rig.blocked_by("Downgrade");
    rig.annotate(OVERRIDE, "yes");
    assert!(
        rig.ns
            .wait_for_event(NAME, "OverrideInvalid")
            .contains("capacity, membership")
    );
    assert_eq!(template_image(&rig, "be"), "apache/doris:be-2.0.15");
}

#[test]
fn a_cluster_can_be_stopped_and_started_again_with_all_its_data() {
    let rig = Rig::start(1, 1, json!({"beSpec": {"deleteClaimsOnScaleIn": true}}));
    rig.doris.load(1, 2, 1);
    rig.doris.stop_scoring();
    let resize = |replicas| {
        rig.edit(json!({"feSpec": {"replicas": replicas}, "beSpec": {"replicas": replicas}}))
    };
    resize(0);
    rig.blocked_by("LastFollower");

    rig.annotate(OVERRIDE, "membership");
    wait_until("the pods to go", || rig.ns.list("Pod", "").is_empty());
    rig.ns.wait(KIND, NAME, "the override to go", |db| {
        db["metadata"]["annotations"][OVERRIDE].is_null()
    });
    resize(1);

    wait_until("the members", || {
        e2e::fe::rig::settled(&rig.ns, "fe 1/1, be 1/1").is_ok()
    });
    wait_until("the tablets", || rig.doris.is_healthy());
    assert_eq!(rig.doris.statements(), [""; 0]);
}

#[test]
fn an_administrators_own_decommission_is_not_cancelled() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.doris.set(|settings| settings.pace = 0);
    rig.doris
        .execute("ALTER SYSTEM DECOMMISSION BACKEND {be-0}")
        .unwrap();

    rig.edit(json!({"beSpec": {"replicas": 3}}));
    rig.settle("fe 1/1, be 3/3");
    assert_eq!(rig.doris.members()[0], "be-0 decommissioned");
}
