//! Bad input changes nothing that runs, says where it is, and stalls no other cluster.

use e2e::doris::*;
use e2e::harness::{Cluster, condition};
use serde_json::json;

use crate::{Site, template};

#[test]
fn a_missing_or_malformed_config_map_or_secret_changes_nothing_that_runs() {
    let site = Site::new("missing");
    let good = config_map(
        "conf",
        "fe.conf",
        "enable_fqdn_mode = true\nquery_port = 3306",
    );
    site.apply(good.clone());
    site.apply(secret("login", json!({"password": "hunter2"})));
    let fe = json!({"configMapInfo": {"configMapName": "conf"}});
    site.apply(manifest(
        "db",
        json!({"feSpec": fe, "authSecret": "login", "enableRestartWhenConfigChange": true}),
    ));
    wait_until_ready(&site, "db");
    let before = fingerprint(&site);
    let expect = |reason, words: &str| {
        let message = wait_for_condition(&site, "db", "Degraded", reason);
        assert!(message.contains(words), "{message}");
        site.wait_for_event("db", reason);
        assert_eq!(fingerprint(&site), before);
    };

    site.delete("ConfigMap", "conf");
    expect(
        "ConfigMapGetFailed",
        "spec.feSpec.configMapInfo: ConfigMap conf does not exist",
    );
    site.apply(config_map("conf", "fe.conf", "query_port = hunter2"));
    expect("ConfInvalid", "fe.conf line 1: query_port");
    site.apply(config_map("conf", "fe.config", "query_port = 3306"));
    expect("ConfigMapGetFailed", "has no key fe.conf");
    site.apply(config_map("conf", "fe.conf", "query_port = 8030"));
    expect("PortClash", "http_port and query_port are both 8030");
    site.delete("Secret", "login");
    site.apply(good);
    expect(
        "SecretNotExist",
        "spec.authSecret: Secret login does not exist",
    );
    site.apply(secret("login", json!({"password": "hunter2"})));
    wait_until_ready(&site, "db");

    let twice = json!([{"secretName": "login", "mountPath": "/a"}, {"secretName": "conf", "mountPath": "/a/"}]);
    edit(&site, "db", json!({"beSpec": {"secrets": twice}}));
    expect("SecretPathRepeated", "spec.beSpec.secrets");
    let twice = json!({"configMapName": "conf", "configMaps": [{"configMapName": "kube-root-ca"}]});
    edit(
        &site,
        "db",
        json!({"beSpec": {"secrets": null, "configMapInfo": twice}}),
    );
    expect("ConfigMapPathRepeated", "spec.beSpec.configMapInfo");
    let typo = json!({"configMapInfo": null, "replicas": 100_000});
    edit(&site, "db", json!({"beSpec": typo}));
    expect(
        "InvalidSpec",
        "spec.beSpec.replicas: it may be at most 10000",
    );
    let said = format!(
        "{}{:?}{}",
        site.operator.logs(),
        site.events("db"),
        site.operator.metrics()
    );
    assert!(!said.contains("hunter2"));
}

#[test]
fn invalid_clusters_say_why_while_a_valid_one_goes_on() {
    let site = Site::new("invalid");
    let long = "a".repeat(50);
    let theirs = site.create(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "taken-fe-service"}, "spec": {"ports": [{"port": 1}]}}));
    site.apply(manifest(&long, json!({})));
    site.apply(manifest("taken", json!({})));
    site.apply(manifest(
        "refused",
        json!({"feSpec": {"podLabels": {"a": "not a label"}}}),
    ));
    site.apply(manifest(&long[1..], json!({})));
    wait_until_ready(&site, &long[1..]);

    assert!(
        wait_for_condition(&site, &long, "Degraded", "NameTooLong")
            .contains("metadata.name: too long for FE's pods; use at most 49")
    );
    assert!(
        wait_for_condition(&site, "refused", "Degraded", "Rejected")
            .contains("spec.feSpec: creating StatefulSet refused-fe")
    );
    assert!(
        wait_for_condition(&site, "taken", "Degraded", "NameTaken")
            .contains("spec.feSpec: Service taken-fe-service belongs to someone else")
    );
    assert_eq!(site.get("Service", "taken-fe-service"), theirs);
    assert_eq!(site.list("StatefulSet", "").len(), 2);
    site.delete("Service", "taken-fe-service");
    wait_until_ready(&site, "taken");
}

#[test]
fn the_api_server_refuses_only_what_could_never_run() {
    let ns = Cluster::shared().namespace("rules");
    Cluster::shared().install(OPERATOR);
    let cn = |policy| json!({"cnSpec": {"image": "be", "autoScalingPolicy": policy}});
    for (spec, expected) in [
        (json!({"feSpec": {"image": ""}}), "name an image"),
        (
            json!({"feSpec": {"replicas": -1}}),
            "greater than or equal to 0",
        ),
        (
            json!({"feSpec": {"limits": {"memory": "16GB"}}}),
            "limits.memory",
        ),
        (
            json!({"beSpec": {"service": {"type": "nodeport"}}}),
            "must be ClusterIP, NodePort or LoadBalancer",
        ),
        (
            cn(json!({"minReplicas": 3, "maxReplicas": 2})),
            "maxReplicas must be at least minReplicas",
        ),
        (
            cn(json!({"version": "v3", "maxReplicas": 2})),
            "version must be v1 or v2",
        ),
    ] {
        let error = ns.try_create(manifest("db", spec)).unwrap_err();
        assert!(error.message.contains(expected), "{}", error.message);
    }
    ns.create(manifest("db", json!({"adminUser": {"name": "admin"}, "feSpec": {"electionNumber": 5, "limits": {"cpu": "0.5"}}})));
    // Apache's CRD takes a policy with no `maxReplicas`.
    let stored = ns.create(manifest("open", cn(json!({"minReplicas": 2}))));
    let policy = &stored["spec"]["cnSpec"]["autoScalingPolicy"];
    assert_eq!(policy, &json!({"minReplicas": 2, "version": "v2"}));
}

#[test]
fn with_roles_in_one_namespace_it_reads_only_the_secrets_that_a_cluster_names() {
    let (ns, _nodes) = crate::unmanaged("confined");
    let operator = Cluster::shared()
        .controller(OPERATOR)
        .confined_to(&ns)
        .start();
    for name in ["login", "unrelated"] {
        ns.apply(secret(name, json!({"username": "me"})));
    }
    ns.apply(manifest("db", json!({"authSecret": "login"})));
    let cluster = wait_until_ready(&ns, "db");
    assert_eq!(condition(&cluster, "Warning")["reason"], "SecretInvalid");
    assert!(
        template(&ns, "db-be")
            .to_string()
            .contains("/etc/basic_auth")
    );
    let requests = operator.requests();
    assert!(
        requests
            .iter()
            .all(|request| request.code != 403 && request.name != "unrelated"),
        "{requests:#?}"
    );
}
