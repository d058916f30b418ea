//! FE scale-in.

use e2e::doris::KIND;
use e2e::fe::rig::{NAME, Rig, Weather, names};
use e2e::harness::{Fate, wait_until};
use serde_json::json;

const CLAIM: &str = "PersistentVolumeClaim";

in_any_weather!(observers_go_first_and_then_followers_one_at_a_time);
fn observers_go_first_and_then_followers_one_at_a_time(weather: Weather) {
    let rig = Rig::start(6, 1, json!({"feSpec": {"electionNumber": 5}}));
    rig.begin(weather);

    rig.edit(json!({"feSpec": {"replicas": 3}}));
    rig.settle("fe 3/3, be 1/1");

    assert_eq!(
        rig.history(&["drop"]),
        ["drop fe-5", "drop fe-4", "drop fe-3"]
    );
    wait_until("their claims to go", || {
        names(&rig.ns, CLAIM)
            == [
                "data-db-be-0",
                "meta-db-fe-0",
                "meta-db-fe-1",
                "meta-db-fe-2",
            ]
    });
}

#[test]
fn a_master_that_is_to_leave_hands_over_first() {
    let rig = Rig::start(3, 1, json!({}));
    rig.doris.fail_over_to("fe-2");
    wait_until("the failover", || {
        rig.doris.master().as_deref() == Some("fe-2")
    });
    rig.doris.set(|settings| settings.favourite = None);
    rig.begin(Weather::Calm);

    rig.edit(json!({"feSpec": {"replicas": 1}}));
    let db = rig.settle("fe 1/1, be 1/1");

    assert_eq!(
        rig.history(&["master", "drop"]),
        ["master fe-0", "drop fe-2", "drop fe-1"]
    );
    assert_eq!(db["status"]["doris"]["master"], "db-fe-0");
}

#[test]
fn a_master_that_cannot_be_asked_is_restarted_only_while_an_election_can_help() {
    let rig = Rig::start(3, 1, json!({}));
    rig.doris.fail_over_to("fe-2");
    wait_until("the failover", || {
        rig.doris.master().as_deref() == Some("fe-2")
    });
    rig.doris
        .set(|settings| (settings.favourite, settings.edit_log) = (None, false));
    rig.begin(Weather::Calm);

    rig.edit(json!({"feSpec": {"replicas": 2}}));
    rig.settle("fe 2/2, be 1/1");
    assert_eq!(
        rig.history(&["master", "drop"]),
        ["master fe-1", "drop fe-2"]
    );

    rig.edit(json!({"feSpec": {"replicas": 1}}));
    assert!(rig.blocked_by("MasterLeaving").contains("edit-log port"));
    rig.doris.set(|settings| settings.edit_log = true);
    rig.settle("fe 1/1, be 1/1");
}

#[test]
fn what_is_not_safe_is_refused_and_the_spec_is_left_alone() {
    let rig = Rig::start(3, 1, json!({}));

    rig.edit(json!({"feSpec": {"replicas": 0}}));
    rig.blocked_by("LastFollower");

    rig.nodes.set_fate("db-fe-1", Fate::CrashLoop);
    wait_until("the crash", || {
        rig.doris.members().contains(&"fe-1 dead".to_owned())
    });
    rig.edit(json!({"feSpec": {"replicas": 2}}));
    assert!(
        rig.blocked_by("NoMajority")
            .starts_with("only 1 of the 2 followers")
    );

    assert_eq!(rig.ns.get(KIND, NAME)["spec"]["feSpec"]["replicas"], 2);
    assert_eq!((rig.size("fe"), rig.doris.statements()), (3, vec![]));
    rig.nodes.clear_fate("db-fe-1");
    rig.settle("fe 2/2, be 1/1");
}

#[test]
fn a_claim_outlives_its_pod_and_a_dropped_member_comes_back_on_a_new_one() {
    let rig = Rig::start(2, 1, json!({"feSpec": {"electionNumber": 1}}));
    let claim = || rig.ns.get(CLAIM, "meta-db-fe-1")["metadata"].take();
    let before = claim();
    rig.nodes.set_fate("db-fe-1", Fate::Untouched);

    rig.edit(json!({"feSpec": {"replicas": 1}}));
    let stopping = |db: &serde_json::Value| {
        db["status"]["operation"]["message"] == "waiting for db-fe-1 to stop"
    };
    rig.wait("the pod to be stopping", stopping);
    rig.edit(json!({"feSpec": {"replicas": 2}}));
    rig.wait("the scale-in to go on", stopping);
    assert!(claim()["deletionTimestamp"].is_null());

    rig.nodes.clear_fate("db-fe-1");
    rig.settle("fe 2/2, be 1/1");
    assert_ne!(claim()["uid"], before["uid"]);
}
