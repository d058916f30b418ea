//! Conf files and restarts.

use e2e::doris::*;
use e2e::harness::{Fate, wait_until};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Site, generation, phase, template};

const RESTART: &str = "apache.doris.be/restartedAt";

fn restarted_at(site: &Site, set: &str) -> Value {
    template(site, set)["metadata"]["annotations"][RESTART].take()
}

#[test]
fn a_conf_change_restarts_every_cluster_that_opted_in_even_while_it_is_not_available() {
    let site = Site::new("conf");
    site.nodes.set_fate("b-be-0", Fate::Unready);
    site.apply(config_map("conf", "be.conf", "a = 1"));
    for (name, opted) in [("a", true), ("b", true), ("c", false)] {
        let be = json!({"configMapInfo": {"configMapName": "conf"}});
        site.apply(manifest(
            name,
            json!({"beSpec": be, "enableRestartWhenConfigChange": opted}),
        ));
        site.wait("Pod", &format!("{name}-be-0"), "the backend", |_| true);
    }
    let digest = |cluster: &Value| cluster["status"]["beStatus"]["coreConfigMapHashValue"].clone();
    let first = digest(&wait_until_ready(&site, "c"));

    let reads = || {
        site.operator
            .requests()
            .iter()
            .filter(|r| r.verb == "get" && r.name == "conf")
            .count()
    };
    let before = reads();
    site.apply(config_map("conf", "be.conf", "# only a comment\na=1"));
    wait_until("the ConfigMap to be read", || reads() > before);
    edit(
        &site,
        "a",
        json!({"beSpec": {"configMapInfo": {"resolveKey": "be.conf"}}}),
    );
    assert_eq!(generation(&site, "a-be"), 1);

    site.apply(config_map("conf", "be.conf", "a = 2"));
    for set in ["a-be", "b-be"] {
        wait_until("a restart", || restarted_at(&site, set).is_string());
    }
    site.wait(KIND, "c", "the new digest", |cluster| {
        digest(cluster) != first
    });
    assert_eq!(
        ["a-be", "c-be", "a-fe"].map(|set| generation(&site, set)),
        [2, 1, 1]
    );
}

#[test]
fn a_new_query_port_reaches_the_services_and_the_backends_and_keeps_its_node_port() {
    let site = Site::new("port");
    site.apply(config_map("conf", "fe.conf", "enable_fqdn_mode = true"));
    site.apply(manifest("db", json!({"feSpec": {"configMapInfo": {"configMapName": "conf"}, "service": {"type": "NodePort"}}})));
    wait_until_ready(&site, "db");
    let port = || site.get("Service", "db-fe-service")["spec"]["ports"][1].take();
    let node_port = port()["nodePort"].take();
    site.apply(config_map(
        "conf",
        "fe.conf",
        "enable_fqdn_mode = true\r\nquery_port : 3306\r\n",
    ));
    wait_until("BE's new template", || {
        template(&site, "db-be")
            .to_string()
            .contains(r#""value":"3306""#)
    });
    assert_eq!(
        (&port()["port"], &port()["nodePort"]),
        (&json!(3306), &node_port)
    );
}

#[test]
fn the_restart_annotation_counts_once_and_only_for_ten_minutes() {
    let site = Site::new("restart");
    site.apply(manifest("db", json!({})));
    wait_until_ready(&site, "db");
    let ask = |at: &str| {
        site.patch(
            KIND,
            "db",
            json!({"metadata": {"annotations": {RESTART: at}}}),
        )
    };
    let minutes_ago = |minutes: i64| {
        Timestamp::from_second(Timestamp::now().as_second() - minutes * 60)
            .unwrap()
            .to_string()
    };
    for (at, why) in [
        (&*minutes_ago(11), "over 10 minutes old"),
        ("yesterday", "RFC 3339"),
    ] {
        ask(at);
        wait_until("the warning", || {
            wait_for_condition(&site, "db", "Warning", "RestartTimeInvalid").contains(why)
        });
    }
    site.wait_for_event("db", "RestartTimeInvalid");
    assert_eq!(generation(&site, "db-be"), 1);

    let at = minutes_ago(1);
    ask(&at);
    site.wait(KIND, "db", "the restart", |cluster| {
        phase(cluster, "be") == "restarting"
    });
    assert_eq!(restarted_at(&site, "db-be"), at);
    site.patch(KIND, "db", json!({"metadata": {"annotations": null}}));
    edit(
        &site,
        "db",
        json!({"beSpec": {"service": {"type": "ClusterIP"}}}),
    );
    assert_eq!(["db-be", "db-fe"].map(|set| generation(&site, set)), [2, 1]);
}
