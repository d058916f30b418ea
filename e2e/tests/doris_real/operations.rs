//! Scale-in, restart and upgrade of three followers and an observer.

use e2e::fe::real::Tasks;
use e2e::fe::rig::{RealRig, Weather, names};
use serde_json::json;

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_undisturbed() {
    operate(Weather::Calm);
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_with_the_operator_killed() {
    operate(Weather::Kills);
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_with_the_master_changing() {
    operate(Weather::Failovers);
}

fn operate(weather: Weather) {
    let rig = crate::start(4, 4);
    let operations = [
        scale_in_backends,
        restart_backends,
        upgrade,
        scale_in_frontends,
    ];
    for operation in operations {
        rig.begin(weather);
        operation(&rig, weather);
        rig.end();
        eprintln!("{:?}", rig.doris.history());
        // The weather may have struck at the operation's last step.
        rig.wait("a master that finds every tablet healthy", |_| {
            rig.doris.master().is_some() && rig.doris.is_healthy()
        });
    }
}

/// It is begun, taken back and begun again.
fn scale_in_backends(rig: &RealRig, _: Weather) {
    let is_leaving = || rig.doris.members()[3] == "be-3 decommissioned";
    rig.doris.set_tasks("CLONE", Tasks::Held);
    rig.edit(json!({"beSpec": {"replicas": 3}}));
    rig.wait("the tablets left to show", |db| {
        db["status"]["operation"]["tabletsLeft"].as_u64() > Some(0) && is_leaving()
    });
    assert_eq!(rig.size("be"), 4);

    rig.edit(json!({"beSpec": {"replicas": 4}}));
    rig.settle("fe 4/4, be 4/4");
    assert!(!is_leaving());

    rig.doris.set_tasks("CLONE", Tasks::Done);
    rig.edit(json!({"beSpec": {"replicas": 3}}));
    rig.settle("fe 4/4, be 3/3");
    assert_eq!(rig.history(&["drop", "stop"]), ["drop be-3", "stop be-3"]);
    let statements = rig.doris.statements();
    assert!(!statements.iter().any(|sql| sql.contains("DROPP")));
}

fn restart_backends(rig: &RealRig, _: Weather) {
    let now = format!("{:.0}", jiff::Timestamp::now());
    rig.annotate("apache.doris.be/restartedAt", &now);
    rig.wait("the restart", |db| {
        db["status"]["operation"]["kind"] == "Restart"
    });
    rig.settle("fe 4/4, be 3/3");
    assert_one_at_a_time(rig, &["be-2", "be-1", "be-0"]);
}

fn upgrade(rig: &RealRig, weather: Weather) {
    // Without this privilege, the operator leaves balancing on.
    let may_switch = weather == Weather::Kills;
    if may_switch {
        rig.doris.sql("GRANT ADMIN_PRIV ON *.*.* TO node");
    }
    let master = rig.doris.master().unwrap();
    let image = |program| json!({"image": format!("apache/doris:{program}-3.0.3")});
    rig.edit(json!({"feSpec": image("fe"), "beSpec": image("be")}));
    rig.wait("the last pod's turn", |_| rig.history(&["stop"]).len() == 7);
    rig.settle("fe 4/4, be 3/3");

    let stops = rig.history(&["stop"]);
    let order: Vec<_> = stops.iter().map(|entry| &entry["stop ".len()..]).collect();
    assert_eq!(order[..4], ["be-2", "be-1", "be-0", "fe-3"]);
    assert_eq!(order.len(), 7);
    if weather != Weather::Failovers {
        assert_eq!(order[6], master);
    }
    assert_one_at_a_time(rig, &order);
    let statements = rig.doris.statements();
    for (setting, value) in [
        ("balance", true),
        ("colocate_balance", true),
        ("balance", false),
        ("colocate_balance", false),
    ] {
        let change = format!(r#""disable_{setting}" = "{value}""#);
        let is_sent = statements.iter().any(|sql| sql.contains(&change));
        assert_eq!(is_sent, may_switch, "{change} in {statements:?}");
    }
    for setting in ["balance", "colocate_balance", "tablet_scheduler"] {
        let rows = rig
            .doris
            .sql(&format!("SHOW FRONTEND CONFIG LIKE 'disable_{setting}'"));
        assert_eq!(rows[0]["Value"], "false", "disable_{setting}");
    }
}

/// The upgrade's last election went to the greatest host name, so the master is on a pod that leaves.
fn scale_in_frontends(rig: &RealRig, weather: Weather) {
    assert!(weather == Weather::Failovers || rig.doris.master().unwrap() != "fe-0");
    rig.edit(json!({"feSpec": {"replicas": 1}}));
    let db = rig.settle("fe 1/1, be 3/3");

    assert_eq!(db["status"]["doris"]["master"], "db-fe-0");
    let mut drops = rig.history(&["drop"]);
    drops[1..].sort();
    assert_eq!(drops, ["drop fe-3", "drop fe-1", "drop fe-2"]);
    rig.wait("their claims to go", |_| {
        let mut claims = names(&rig.ns, "PersistentVolumeClaim");
        claims.retain(|claim| claim.starts_with("meta"));
        claims == ["meta-db-fe-0"]
    });
    // A change is saved only if a majority of the journal's voters has it.
    rig.doris.sql("CREATE DATABASE later");
}

/// Each of `pods` stopped in turn, and FE saw it alive again before the next one stopped.
#[track_caller]
fn assert_one_at_a_time(rig: &RealRig, pods: &[&str]) {
    rig.doris.members();
    let history = rig.history(&["stop", "alive"]);
    let turns: Vec<_> = history
        .chunk_by(|_, next| !next.starts_with("stop"))
        .collect();
    let turns: Vec<_> = turns
        .iter()
        .filter(|turn| turn[0].starts_with("stop"))
        .collect();
    assert_eq!(turns.len(), pods.len(), "{history:?}");
    for (turn, pod) in turns.iter().zip(pods) {
        assert_eq!(turn[0], format!("stop {pod}"), "{history:?}");
        assert!(turn.contains(&format!("alive {pod}")), "{history:?}");
    }
}
