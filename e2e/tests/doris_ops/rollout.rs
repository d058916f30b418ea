//! Restarts and upgrades.

use e2e::doris::{component, config_map, manifest, volume};
use e2e::fe::rig::{self, NAME, Rig, Weather};
use e2e::harness::{Fate, wait_until};
use serde_json::{Value, json};

pub fn image(program: &str, version: &str) -> Value {
    json!({"image": format!("apache/doris:{program}-{version}")})
}

pub fn template_image(rig: &Rig, component: &str) -> Value {
    rig.ns.get("StatefulSet", &format!("db-{component}"))["spec"]["template"]["spec"]["containers"]
        [0]["image"]
        .take()
}

fn fail_image(rig: &Rig, version: &'static str, fate: Fate) {
    rig.nodes.set_policy(move |pod| {
        let broken = pod["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap()
            .ends_with(version);
        if broken { fate } else { Fate::Ready }
    });
}

in_any_weather!(an_upgrade_takes_backends_then_observers_then_followers_then_the_master);
fn an_upgrade_takes_backends_then_observers_then_followers_then_the_master(weather: Weather) {
    let mut cn = component("be", 1);
    cn["persistentVolumes"] = json!([volume("data", "", "1Gi")]);
    let rig = Rig::start(4, 2, json!({"cnSpec": cn}));
    rig.doris.load(3, 6, 2);
    rig.doris.fail_over_to("fe-2");
    wait_until("the failover", || {
        rig.doris.master().as_deref() == Some("fe-2")
    });
    rig.begin(weather);

    rig.edit(json!({"feSpec": image("fe", "3.0.3"), "beSpec": image("be", "3.0.3"), "cnSpec": image("be", "3.0.3")}));
    rig.wait("FE's turn", |_| {
        rig.history(&["stop fe"]).len() == 1
            || template_image(&rig, "fe") == "apache/doris:fe-3.0.3"
    });
    assert_eq!(
        rig.history(&["alive be", "alive cn"]).len(),
        3,
        "FE's template went first"
    );
    let master = rig.doris.master().unwrap();
    let db = rig.settle("fe 4/4, be 2/2, cn 1/1");

    let mut followers = vec!["fe-2", "fe-1", "fe-0"];
    followers.sort_by_key(|follower| **follower == master);
    let mut expected = Vec::new();
    for pod in [vec!["be-1", "be-0", "cn-0", "fe-3"], followers].concat() {
        expected.extend([format!("stop {pod}"), format!("alive {pod}")]);
        expected.extend((!pod.starts_with("fe")).then(|| "healthy".to_owned()));
    }
    assert_eq!(rig.history(&["stop", "alive", "healthy"]), expected);
    assert_eq!(db["status"]["doris"]["version"], "3.0.3");
    let alarms = rig
        .ns
        .events(NAME)
        .into_iter()
        .filter(|event| event["reason"] == "NoMaster");
    assert!(
        weather == Weather::Failovers || alarms.count() == 0,
        "the planned election raised an alarm"
    );
}

#[test]
fn a_follower_that_has_just_crashed_is_not_upgraded_before_the_observer() {
    let rig = Rig::start(4, 1, json!({}));
    rig.nodes.set_fate("db-fe-1", Fate::CrashLoop);
    rig.wait("Doris to miss it", |db| {
        db["status"]["doris"]["alive"] == "fe 3/4, be 1/1"
    });
    rig.begin(Weather::Calm);

    rig.edit(json!({"feSpec": image("fe", "3.0.3"), "beSpec": image("be", "3.0.3")}));
    assert!(rig.blocked_by("PodNotUp").contains("db-fe-1 is not up"));
    assert_eq!(rig.history(&["stop"]), ["stop be-0"]);

    rig.nodes.clear_fate("db-fe-1");
    rig.settle("fe 4/4, be 1/1");
    assert_eq!(
        rig.history(&["stop fe"]),
        ["stop fe-3", "stop fe-2", "stop fe-1", "stop fe-0"]
    );
}

in_any_weather!(a_restart_takes_one_pod_at_a_time);
fn a_restart_takes_one_pod_at_a_time(weather: Weather) {
    let rig = Rig::start(3, 2, json!({}));
    rig.doris.load(2, 4, 2);
    rig.begin(weather);

    rig.annotate(
        "apache.doris.be/restartedAt",
        &format!("{:.0}", jiff::Timestamp::now()),
    );
    rig.wait("the restart", |db| {
        db["status"]["operation"]["kind"] == "Restart"
    });
    rig.settle("fe 3/3, be 2/2");

    assert_eq!(
        rig.history(&["stop", "healthy"]),
        ["stop be-1", "healthy", "stop be-0", "healthy"]
    );
}

#[test]
fn a_pod_that_does_not_come_back_stops_the_rollout_until_the_spec_is_mended() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 2);
    fail_image(&rig, "3.0.0", Fate::ImagePull);
    rig.begin(Weather::Calm);

    rig.edit(json!({"beSpec": image("be", "3.0.0")}));
    assert!(
        rig.blocked_by("PodNotUp")
            .contains("db-be-1 is not up: ImagePullBackOff")
    );
    rig.edit(json!({"beSpec": image("be", "2.1.8")}));
    rig.settle("fe 1/1, be 2/2");
    assert_eq!(rig.history(&["stop"]), ["stop be-1"]);

    rig.edit(json!({"beSpec": image("be", "3.0.0")}));
    rig.blocked_by("PodNotUp");
    rig.edit(json!({"beSpec": image("be", "3.0.1")}));
    rig.settle("fe 1/1, be 2/2");
    assert_eq!(
        rig.history(&["stop"]),
        ["stop be-1", "stop be-1", "stop be-0"]
    );
}

#[test]
fn the_only_fe_is_reverted_although_doris_cannot_be_asked() {
    let rig = Rig::start(1, 1, json!({}));
    fail_image(&rig, "fe-2.1.9", Fate::CrashLoop);

    rig.edit(json!({"feSpec": image("fe", "2.1.9"), "beSpec": image("be", "2.1.9")}));
    assert!(
        rig.blocked_by("PodNotUp")
            .contains("db-fe-0 is not up: CrashLoopBackOff")
    );
    rig.edit(json!({"feSpec": image("fe", "2.1.8"), "beSpec": image("be", "2.1.8")}));

    rig.settle("fe 1/1, be 1/1");
    assert_eq!(
        rig.ns.get("Pod", "db-be-0")["spec"]["containers"][0]["image"],
        "apache/doris:be-2.1.8"
    );
}

#[test]
fn going_back_from_half_a_minor_upgrade_needs_the_override() {
    let rig = Rig::start(1, 2, json!({}));
    rig.doris.load(2, 4, 2);
    rig.nodes.set_fate("db-be-0", Fate::Untouched);
    rig.begin(Weather::Calm);
    rig.edit(json!({"beSpec": image("be", "3.0.3")}));
    wait_until("be-1 to run 3.0", || rig.history(&["stop"]).len() == 2);

    rig.edit(json!({"beSpec": image("be", "2.1.8")}));
    assert!(
        rig.blocked_by("Downgrade")
            .contains("from 3.0.3 back to 2.1.8")
    );
    assert_eq!(template_image(&rig, "be"), "apache/doris:be-3.0.3");

    rig.annotate("doris.selectdb.com/override", "version");
    wait_until("the template", || {
        template_image(&rig, "be") == "apache/doris:be-2.1.8"
    });
    rig.nodes.clear_fate("db-be-0");
    rig.settle("fe 1/1, be 2/2");
}

#[test]
fn an_earlier_patch_version_is_rolled_out() {
    let rig = Rig::start(1, 1, json!({}));
    rig.edit(json!({"feSpec": image("fe", "2.1.7"), "beSpec": image("be", "2.1.7")}));
    rig.wait("FE to run it", |db| {
        db["status"]["doris"]["version"] == "2.1.7"
    });
    assert_eq!(template_image(&rig, "be"), "apache/doris:be-2.1.7");
}

#[test]
fn a_downgrade_or_a_skipped_minor_version_never_reaches_the_template() {
    let rig = Rig::start(1, 1, json!({}));
    rig.begin(Weather::Calm);

    rig.edit(json!({"beSpec": image("be", "2.0.15")}));
    assert!(
        rig.blocked_by("Downgrade")
            .contains("spec.beSpec.image goes from 2.1.8 back to 2.0.15")
    );
    rig.edit(json!({"feSpec": image("fe", "3.1.0"), "beSpec": image("be", "3.1.0")}));
    rig.blocked_by("SkippedVersion");

    assert_eq!(template_image(&rig, "be"), "apache/doris:be-2.1.8");
    assert_eq!(template_image(&rig, "fe"), "apache/doris:fe-2.1.8");
    assert_eq!(rig.history(&["stop"]), [""; 0]);
}

#[test]
fn a_pod_whose_restart_would_lose_the_only_copy_is_not_restarted() {
    let rig = Rig::empty();
    rig.create(manifest(NAME, json!({})));
    rig.begin(Weather::Calm);

    rig.edit(json!({"feSpec": image("fe", "2.1.9")}));
    assert!(
        rig.blocked_by("NoPersistentVolume")
            .contains("would lose the cluster's metadata")
    );
    assert_eq!(rig.history(&["stop"]), [""; 0]);

    rig.annotate("doris.selectdb.com/override", "storage");
    wait_until("the restart", || rig.history(&["stop"]) == ["stop fe-0"]);
}

#[test]
fn a_changed_conf_restarts_the_followers_and_then_the_master() {
    let rig = Rig::empty();
    let configure = |line: &str| {
        rig.ns.apply(config_map(
            "fe",
            "fe.conf",
            &format!("enable_fqdn_mode = true\n{line}\n"),
        ))
    };
    configure("qe_max_connection = 1024");
    let fe = json!({"configMapInfo": {"configMapName": "fe"}});
    rig.create(rig::manifest(
        3,
        1,
        json!({"enableRestartWhenConfigChange": true, "feSpec": fe}),
    ));
    rig.begin(Weather::Calm);

    configure("qe_max_connection = 2048");
    wait_until("the master's turn", || rig.history(&["stop"]).len() == 3);
    rig.settle("fe 3/3, be 1/1");
    assert_eq!(
        rig.history(&["stop"]),
        ["stop fe-2", "stop fe-1", "stop fe-0"]
    );
}
