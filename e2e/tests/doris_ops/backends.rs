//! BE scale-in.

use e2e::doris::wait_for_condition;
use e2e::fe::rig::{NAME, Rig, Weather, names};
use e2e::harness::{Fate, wait_until};
use serde_json::json;

const CLAIM: &str = "PersistentVolumeClaim";

/// Starts a scale-in whose tablets do not move.
fn begin_draining(rig: &Rig, replicas: u32, tablets: u32) {
    rig.doris.set(|settings| settings.pace = 0);
    rig.edit(json!({"beSpec": {"replicas": replicas}}));
    rig.wait("the tablets left to show", |db| {
        db["status"]["operation"]["tabletsLeft"] == tablets
    });
}

in_any_weather!(a_scale_in_moves_the_tablets_first);
fn a_scale_in_moves_the_tablets_first(weather: Weather) {
    let rig = Rig::start(3, 4, json!({}));
    rig.doris.load(4, 12, 2);
    rig.begin(weather);

    begin_draining(&rig, 2, 12);
    assert_eq!(rig.size("be"), 4);
    rig.doris.set(|settings| settings.pace = 1);
    rig.settle("fe 3/3, be 2/2");

    assert!(rig.doris.is_healthy());
    assert!(!names(&rig.ns, "Pod").contains(&"db-be-2".to_owned()));
    assert!(rig.ns.find(CLAIM, "data-db-be-3").is_some());
    assert!(
        rig.doris
            .statements()
            .iter()
            .all(|sql| sql.contains("DECOMMISSION"))
    );
}

in_any_weather!(raising_replicas_cancels_a_scale_in);
fn raising_replicas_cancels_a_scale_in(weather: Weather) {
    let rig = Rig::start(3, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.begin(weather);

    begin_draining(&rig, 1, 2);
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.settle("fe 3/3, be 2/2");

    assert_eq!(rig.doris.members()[..2], ["be-0", "be-1"]);
    assert_eq!(rig.history(&["stop", "drop"]), [""; 0]);
}

#[test]
fn shrinking_the_stateful_set_by_itself_trips_the_score() {
    let rig = Rig::start(3, 3, json!({}));
    rig.doris.load(3, 6, 2);
    rig.doris.stop_scoring();
    rig.operator.kill();

    rig.ns
        .patch("StatefulSet", "db-be", json!({"spec": {"replicas": 1}}));
    rig.ns
        .patch("StatefulSet", "db-fe", json!({"spec": {"replicas": 1}}));
    rig.ns.delete(CLAIM, "meta-db-fe-2");

    let expected = [
        "FE lost its quorum",
        "a tablet lost its last replica",
        "the claim of the member fe-2 was deleted",
    ];
    wait_until("all three losses", || rig.doris.losses() == expected);
}

#[test]
fn progress_shows_in_status_metrics_and_kubectl() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 10, 1);
    begin_draining(&rig, 1, 5);

    assert_eq!(
        wait_for_condition(&rig.ns, NAME, "Progressing", "ScaleIn"),
        "decommissioning db-be-1"
    );
    let mut get = e2e::harness::Cluster::shared().kubectl();
    let table = e2e::tools::output(get.args(["get", "dcr", "-n", &rig.ns.name]));
    for cell in ["db-fe-0", "fe 1/1, be 2/2", "2.1.8", "ScaleIn"] {
        assert!(table.contains(cell), "{table}");
    }
    let metric = |name: &str, labels: &str| {
        let own = format!(r#"namespace="{}",cluster="db""#, rig.ns.name);
        rig.operator
            .metric(&format!("doris_operator_cluster_{name}{{{own}{labels}}}"))
    };
    assert_eq!(metric("tablets_left", ""), Some(5.0));
    assert_eq!(
        metric("operation", r#",kind="ScaleIn",component="be""#),
        Some(1.0)
    );
    assert_eq!(
        metric("master", r#",master="db-fe-0",version="2.1.8""#),
        Some(1.0)
    );
    assert_eq!(metric("members_alive", r#",component="be""#), Some(2.0));

    rig.doris.set(|settings| settings.pace = 5);
    rig.settle("fe 1/1, be 1/1");
    assert_eq!(metric("tablets_left", ""), None);
    rig.operator.assert_at_rest();

    rig.doris.stop_scoring();
    rig.ns.delete("DorisCluster", NAME);
    wait_until("its series to go", || {
        !rig.operator.metrics().contains(r#"cluster="db""#)
    });
}

#[test]
fn a_scale_in_that_cannot_end_is_not_begun() {
    // 2.0 would accept the decommission.
    let old = |program| json!({"image": format!("apache/doris:{program}-2.0.3")});
    let rig = Rig::start(1, 3, json!({"feSpec": old("fe"), "beSpec": old("be")}));
    rig.doris.load(3, 6, 2);

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    assert!(
        rig.blocked_by("NotEnoughBackends")
            .contains("keep 2 replicas")
    );
    assert!(
        rig.ns
            .wait_for_event(NAME, "NotEnoughBackends")
            .contains("safety gate: capacity")
    );

    rig.doris.set(|settings| settings.tablet_gib = 150);
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    assert!(
        wait_for_condition(&rig.ns, NAME, "Degraded", "NotEnoughSpace")
            .starts_with("600.0 GiB must move")
    );
    assert_eq!((rig.size("be"), rig.doris.statements()), (3, vec![]));
}

#[test]
fn a_refusal_by_doris_is_shown_in_its_words() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 2, 2);
    rig.doris
        .set(|settings| settings.refuse = Some(("/statistic", "Access denied")));

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    assert!(
        rig.blocked_by("DorisRefused")
            .contains("> available backend num 1")
    );
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn a_dropped_backend_that_registers_again_is_decommissioned_again() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    rig.begin(Weather::Calm);
    begin_draining(&rig, 1, 2);
    rig.operator.kill();
    rig.doris.set(|settings| settings.pace = 5);
    wait_until("the drop", || rig.history(&["drop"]) == ["drop be-1"]);

    rig.nodes.set_fate("db-be-1", Fate::CrashLoop);
    wait_until("the crash", || rig.history(&["stop"]) == ["stop be-1"]);
    rig.nodes.clear_fate("db-be-1");
    rig.doris.load(2, 4, 1);
    rig.operator.restart();

    rig.settle("fe 1/1, be 1/1");
    assert_eq!(
        rig.history(&["add", "drop"]),
        ["drop be-1", "add be-1", "drop be-1"]
    );
}

#[test]
fn a_backend_that_is_wanted_again_after_its_drop_rejoins() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    begin_draining(&rig, 1, 2);
    rig.operator.kill();
    rig.doris.set(|settings| settings.pace = 5);
    wait_until("the drop", || rig.doris.members() == ["be-0", "fe-0"]);

    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.operator.restart();
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn a_kept_claim_is_used_again_and_deleted_only_on_request() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 1);
    let uid = || rig.ns.get(CLAIM, "data-db-be-1")["metadata"]["uid"].take();
    let before = uid();

    rig.edit(json!({"beSpec": {"replicas": 1}}));
    rig.settle("fe 1/1, be 1/1");
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.settle("fe 1/1, be 2/2");
    assert_eq!(uid(), before);

    rig.edit(json!({"beSpec": {"replicas": 1, "deleteClaimsOnScaleIn": true}}));
    rig.ns.wait_until_gone(CLAIM, "data-db-be-1");
    assert_eq!(names(&rig.ns, CLAIM), ["data-db-be-0", "meta-db-fe-0"]);
}

#[test]
fn backends_that_register_by_ip_address_are_matched_to_their_pods() {
    let rig = Rig::start(
        1,
        2,
        json!({"beSpec": {"envVars": [{"name": "HOST_TYPE", "value": "IP"}]}}),
    );
    rig.doris.load(2, 4, 1);
    rig.edit(json!({"beSpec": {"replicas": 1}}));
    rig.settle("fe 1/1, be 1/1");
    assert!(rig.doris.statements()[0].starts_with("ALTER SYSTEM DECOMMISSION BACKEND \"198.18."));
}
