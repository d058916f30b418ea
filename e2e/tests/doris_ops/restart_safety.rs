//! Restarts that would lose data or a member, and how FE is asked during a rollout.

use e2e::doris::{KIND, component, config_map, is_ready, manifest, volume, wait_for_condition};
use e2e::fe::rig::{self, NAME, Rig, Weather};
use e2e::harness::{Fate, condition, wait_until};
use serde_json::{Value, json};

use crate::decommission::with_node_user;
use crate::rollout::image;

fn message(db: &Value) -> &str {
    db["status"]["operation"]["message"]
        .as_str()
        .unwrap_or_default()
}

#[test]
fn a_volume_for_logs_does_not_make_a_restart_safe() {
    let logs = |program| {
        json!([volume(
            "log",
            &format!("/opt/apache-doris/{program}/log"),
            "1Gi"
        )])
    };
    let volumes = json!({"feSpec": {"persistentVolumes": logs("fe")}, "beSpec": {"persistentVolumes": logs("be")}});
    let rig = Rig::start(1, 3, volumes);
    rig.doris.load(3, 9, 3);
    rig.doris.create_table("shop.carts", 3, &[("default", 1)]);
    rig.begin(Weather::Calm);

    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    assert!(rig.blocked_by("NoPersistentVolume").contains("shop.carts"));
    rig.edit(json!({"beSpec": image("be", "2.1.8"), "feSpec": image("fe", "2.1.9")}));
    rig.wait("FE's refusal", |db| {
        message(db).contains("the cluster's metadata")
    });
    assert_eq!(rig.history(&["stop"]), [""; 0]);
}

#[test]
fn a_backend_that_came_back_empty_must_report_before_the_next_restarts() {
    let rig = Rig::start(1, 2, json!({"beSpec": {"persistentVolumes": []}}));
    rig.doris.load(2, 4, 2);
    rig.doris.set(|settings| settings.reports = false);
    rig.begin(Weather::Calm);

    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    rig.wait("the wait for the report", |db| {
        message(db) == "waiting for db-be-1 to report its tablets"
    });
    wait_until("FE to believe that all is well", || rig.doris.is_healthy());
    rig.stays("be-0 runs", || rig.history(&["stop"]) == ["stop be-1"]);

    rig.doris.set(|settings| settings.reports = true);
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn an_fe_that_doris_knows_by_its_address_is_warned_of_and_never_restarted() {
    let rig = Rig::empty();
    rig.ns
        .apply(config_map("fe", "fe.conf", "http_port = 8030\n"));
    let fe = json!({"configMapInfo": {"configMapName": "fe"}});
    rig.create(rig::manifest(1, 1, json!({"feSpec": fe})));
    let warning = condition(&rig.ns.get(KIND, NAME), "Warning")["message"].to_string();
    assert!(warning.contains("enable_fqdn_mode"), "{warning}");
    rig.begin(Weather::Calm);

    rig.edit(json!({"feSpec": image("fe", "2.1.9")}));
    assert!(rig.blocked_by("KnownByAddress").contains("db-fe-0"));
    assert_eq!(rig.history(&["stop"]), [""; 0]);
}

/// A second cluster, `extra`, with two backends and no FE of its own.
fn join_second_cluster(rig: &Rig) {
    rig.doris.also_follow(&rig.ns, "extra");
    let mut backends = component("be", 2);
    backends["persistentVolumes"] = json!([volume("data", "", "1Gi")]);
    backends["feAddress"] = json!({"endpoints": {"address": ["db-fe-service"], "port": 9030}});
    rig.doris
        .set(|settings| drop(settings.users.insert("guest".into(), "made-up".into())));
    let login = json!({"name": "guest", "password": "made-up"});
    rig.ns.apply(manifest(
        "extra",
        json!({"feSpec": null, "beSpec": backends, "adminUser": login}),
    ));
    rig.doris.load(4, 12, 2);
    rig.begin(Weather::Calm);
}

#[test]
fn two_clusters_on_the_same_frontends_take_turns() {
    let rig = Rig::start(1, 2, json!({}));
    join_second_cluster(&rig);

    rig.operator.kill();
    let edit = json!({"spec": {"beSpec": {"annotations": {"restart": "now"}}}});
    for name in [NAME, "extra"] {
        rig.ns.patch(KIND, name, edit.clone());
    }
    rig.operator.restart();
    wait_until("all four restarts", || rig.history(&["alive"]).len() == 4);
    rig.ns.wait(KIND, "extra", "its end", is_ready);
    rig.settle("fe 1/1, be 2/2");

    let history = rig.history(&["stop", "healthy"]);
    let is_one_restart = |pair: &[String]| pair[0].starts_with("stop") && pair[1] == "healthy";
    assert!(
        history.len() == 8 && history.chunks(2).all(is_one_restart),
        "{history:?}"
    );
}

#[test]
fn no_backend_restarts_while_one_of_another_cluster_is_down() {
    let rig = Rig::start(1, 2, json!({}));
    join_second_cluster(&rig);
    rig.nodes.set_fate("extra-be-0", Fate::CrashLoop);
    wait_until("the crash", || {
        rig.doris.members().contains(&"extra-be-0 dead".into())
    });

    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    assert!(rig.blocked_by("OtherBackendDown").contains("extra-be-0"));
    assert_eq!(rig.history(&["stop"]), ["stop extra-be-0"]);
    rig.nodes.clear_fate("extra-be-0");
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn a_cluster_is_not_ready_while_doris_lists_no_live_backend() {
    let rig = Rig::start(1, 1, json!({}));
    rig.doris
        .execute("ALTER SYSTEM DROPP BACKEND {be-0}")
        .unwrap();
    rig.edit(json!({"beSpec": {"deleteClaimsOnScaleIn": true}}));
    rig.wait("Ready to turn", |db| {
        !is_ready(db) && condition(db, "Ready")["reason"] == "NoLiveBackend"
    });

    // The same picture as for backends that registered with another cluster's FE.
    rig.edit(json!({"beSpec": {"replicas": 0}}));
    wait_for_condition(&rig.ns, NAME, "Degraded", "UnknownMember");
    assert_eq!(rig.size("be"), 1);
}

#[test]
fn balancing_is_off_for_an_upgrade_and_on_again_however_it_ends() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 2);
    let set = |key: &str| format!(r#"ADMIN SET FRONTEND CONFIG ("{key}" = "true")"#);
    rig.doris.execute(&set("disable_colocate_balance")).unwrap();
    rig.nodes.set_fate("db-be-1", Fate::Untouched);
    rig.begin(Weather::Kills);

    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    rig.wait("the first restart", |_| !rig.history(&["stop"]).is_empty());
    assert!(rig.doris.switch("disable_balance"));
    rig.nodes.set_fate("db-be-1", Fate::ImagePull);
    rig.blocked_by("PodNotUp");
    wait_until("balancing to be on", || {
        !rig.doris.switch("disable_balance")
    });
    rig.nodes.clear_fate("db-be-1");
    rig.settle("fe 1/1, be 2/2");

    let (off, on) = ("set disable_balance true", "set disable_balance false");
    // A statement is sent again if the operator is killed before it has noted that.
    let mut history = rig.history(&["set", "stop"]);
    history.dedup_by(|a, b| a == b && a.starts_with("set"));
    assert_eq!(history, [off, "stop be-1", on, off, "stop be-0", on]);
    assert!(
        rig.doris.switch("disable_colocate_balance"),
        "the user's own setting"
    );
}

#[test]
fn a_user_who_may_not_switch_balancing_still_upgrades() {
    let rig = with_node_user(1);
    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    assert!(
        rig.ns
            .wait_for_event(NAME, "BalancingStaysOn")
            .contains("ADMIN_PRIV")
    );
    rig.settle("fe 1/1, be 1/1");
    assert_eq!(rig.doris.statements(), [""; 0]);
}

#[test]
fn a_slow_health_check_is_sent_once_and_hides_nothing_else() {
    let rig = Rig::start(1, 3, json!({}));
    rig.doris.load(3, 6, 2);
    assert_eq!(rig.doris.received("SHOW PROC"), 0);
    rig.doris
        .set(|settings| settings.slow = Some("tablet_health"));
    rig.begin(Weather::Calm);

    rig.edit(json!({"beSpec": image("be", "2.1.9")}));
    rig.wait("the wait", |db| {
        message(db).contains("count the unhealthy tablets")
    });
    let lists = rig.doris.received("SHOW BACKENDS");
    wait_until("more passes", || {
        rig.doris.received("SHOW BACKENDS") > lists + 3
    });
    assert_eq!(rig.doris.received("SHOW PROC"), 1);
    assert_eq!(
        condition(&rig.ns.get(KIND, NAME), "Connected")["status"],
        "True"
    );
    assert_eq!(rig.history(&["stop"]), [""; 0]);

    rig.nodes.set_fate("db-be-2", Fate::Untouched);
    rig.doris.set(|settings| settings.slow = None);
    wait_until("the first restart", || {
        rig.history(&["stop"]) == ["stop be-2"]
    });
    // Spare replicas do not hold up the rest.
    rig.doris.add_spare_replicas("be-0");
    rig.nodes.clear_fate("db-be-2");
    rig.settle("fe 1/1, be 3/3");
    assert_eq!(rig.doris.received("/statistic"), 0);
}
