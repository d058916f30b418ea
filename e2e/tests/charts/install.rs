//! Installing, and what each option adds.

use e2e::CONTROLLERS;
use e2e::harness::{Cluster, condition, name_of, wait_until};
use serde_json::{Value, json};

use crate::release::{CRD, Release, admitted_pod, container, crds};

/// The shared cluster's CRDs belong to the one test that sets no value.
fn without_crds(controller: &str, mut values: Value) -> Value {
    if !crds(controller).is_empty() {
        values["crds"] = json!({"enabled": false});
    }
    values
}

#[test]
fn all_three_install_together_with_no_value_set_under_restricted_pod_security() {
    let cluster = Cluster::shared();
    let ns = Release::new(cluster, "together").ns;
    for name in CONTROLLERS {
        let ns = ns.clone();
        let release = Release { cluster, name, ns };
        let notes = release.deploy(json!({}));
        assert!(notes.contains(&format!("cargo xtask image {name} --push")));
        let pod = admitted_pod(&release.ns, name);
        assert_eq!(pod["spec"]["serviceAccountName"], name);
        for crd in crds(name) {
            cluster.wait_for_crd(name_of(&crd));
        }
    }
}

#[test]
fn the_test_namespaces_refuse_a_pod_that_is_not_restricted() {
    let release = Release::new(Cluster::shared(), "secret-merger");
    release.deploy(json!({"securityContext": {"allowPrivilegeEscalation": true}}));
    release
        .ns
        .wait("Deployment", release.name, "a refusal", |it| {
            (condition(it, "ReplicaFailure")["message"].to_string())
                .contains("violates PodSecurity")
        });
}

#[test]
fn watched_namespaces_get_roles_and_nothing_is_granted_elsewhere() {
    let cluster = Cluster::shared();
    let [a, b, other] = ["a", "b", "other"].map(|hint| cluster.namespace(hint).name.clone());
    for (name, resource) in [
        ("secret-merger", "secrets"),
        ("doris-operator", "dorisclusters.doris.selectdb.com"),
        (
            "tad-controller",
            "throughputanomalydetectors.crd.theia.antrea.io",
        ),
    ] {
        let release = Release::new(cluster, name);
        release.deploy(without_crds(name, json!({})));
        wait_until("the ClusterRole", || release.may("list", resource, ""));

        release.deploy(without_crds(name, json!({"watchNamespaces": [a, b, a]})));
        wait_until("the Roles alone", || {
            [(&*a, true), (&b, true), (&other, false), ("", false)]
                .iter()
                .all(|(namespace, may)| release.may("list", resource, namespace) == *may)
        });
        for object in release.objects() {
            assert!(!object["kind"].to_string().contains("ClusterRole"));
        }
        let arguments = container(&release.deployment())["args"].to_string();
        assert!(arguments.contains(&format!(r#""--namespace={a}","--namespace={b}""#)));
    }
}

#[test]
fn a_controller_may_hold_its_own_lease_and_no_other() {
    let release = Release::new(Cluster::shared(), "secret-merger");
    release.deploy(json!({}));
    let may_take = |lease: &str, namespace: &str| {
        release.may(
            "update",
            &format!("leases.coordination.k8s.io/{lease}"),
            namespace,
        )
    };
    wait_until("the Role", || may_take("secret-merger", &release.ns.name));
    assert!(!may_take("another", &release.ns.name));
    assert!(!may_take("secret-merger", "kube-system"));
}

/// The Prometheus operator's kinds, with no schema.
fn install_monitoring_kinds(cluster: &Cluster) {
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        cluster.apply(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": CRD,
            "metadata": {"name": format!("{plural}.monitoring.coreos.com")},
            "spec": {
                "group": "monitoring.coreos.com", "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{
                    "name": "v1", "served": true, "storage": true,
                    "schema": {"openAPIV3Schema": schema},
                }],
            },
        }));
        // Waits until the kind is served.
        cluster.path(kind);
    }
}

#[test]
fn every_option_reaches_the_cluster_and_selects_the_controllers_pods() {
    let cluster = Cluster::shared();
    install_monitoring_kinds(cluster);
    let digest = format!("sha256:{}", "0".repeat(64));
    let values = json!({
        "image": {"repository": "localhost:5000/x", "tag": "7", "digest": digest},
        "imagePullSecrets": [{"name": "login"}],
        "replicaCount": 2,
        "ports": {"metrics": 9090},
        "serviceAccount": {"name": "chosen", "annotations": {"role": "x"}},
        "serviceMonitor": {"enabled": true, "interval": "30s", "labels": {"release": "p"}},
        "networkPolicy": {"enabled": true, "metricsFrom": [{"namespaceSelector": {}}]},
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"key": "system", "operator": "Exists"}],
        "extraArgs": ["--watch-timeout=60"],
        "extraEnv": [{"name": "LOG_LEVEL", "value": "debug"}],
        "extraVolumes": [{"name": "more", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
        "commonLabels": {"team": "platform"},
        "podLabels": {"tier": "1"},
        "podAnnotations": {"note": "true"},
    });
    for name in CONTROLLERS {
        let (release, mut values) = (Release::new(cluster, name), values.clone());
        if name == "tad-controller" {
            values["prometheusRule"] = json!({"enabled": true});
        }
        release.deploy(without_crds(name, values.clone()));
        for object in release.objects() {
            assert_eq!(object["metadata"]["labels"]["team"], "platform", "{object}");
        }

        let ns = &release.ns;
        let pod = admitted_pod(ns, name);
        let (spec, container) = (&pod["spec"], &pod["spec"]["containers"][0]);
        assert_eq!(container["image"], format!("localhost:5000/x:7@{digest}"));
        assert_eq!(container["ports"][0]["containerPort"], 9090);
        assert_eq!(container["volumeMounts"], values["extraVolumeMounts"]);
        let last = |list: &Value| list.as_array().unwrap().last().unwrap().clone();
        assert_eq!(last(&container["args"]), values["extraArgs"][0]);
        assert_eq!(last(&container["env"]), values["extraEnv"][0]);
        assert_eq!(container["env"].to_string().matches("LOG_LEVEL").count(), 1);
        assert_eq!(spec["serviceAccountName"], "chosen");
        assert_eq!(spec["imagePullSecrets"], values["imagePullSecrets"]);
        assert_eq!(spec["nodeSelector"]["pool"], "system");
        assert_eq!(spec["tolerations"][0], values["tolerations"][0]);
        assert_eq!(pod["metadata"]["labels"]["tier"], "1");
        assert_eq!(pod["metadata"]["annotations"]["note"], "true");

        ns.wait("PodDisruptionBudget", name, "both pods", |budget| {
            budget["status"]["expectedPods"] == 2
        });
        let service = ns.get("Service", &format!("{name}-metrics"));
        let (monitor, policy) = (
            ns.get("ServiceMonitor", name),
            ns.get("NetworkPolicy", name),
        );
        assert!(selects(&service["spec"]["selector"], &pod));
        assert!(selects(
            &monitor["spec"]["selector"]["matchLabels"],
            &service
        ));
        assert!(selects(&policy["spec"]["podSelector"]["matchLabels"], &pod));
        assert_eq!(monitor["spec"]["endpoints"][0]["interval"], "30s");
        assert_eq!(monitor["metadata"]["labels"]["release"], "p");
    }
}

fn selects(labels: &Value, object: &Value) -> bool {
    let labels = labels.as_object().unwrap();
    let has = |(name, value): (&String, &Value)| &object["metadata"]["labels"][name] == value;
    !labels.is_empty() && labels.iter().all(has)
}

#[test]
fn leader_election_can_be_turned_off_in_an_upgrade() {
    let release = Release::new(Cluster::shared(), "secret-merger");
    release.deploy(json!({}));
    release.deploy(json!({"leaderElection": {"enabled": false}}));
    let deployment = release.deployment();
    assert_eq!(deployment["spec"]["strategy"], json!({"type": "Recreate"}));
    assert!(
        !container(&deployment)["args"]
            .to_string()
            .contains("leader")
    );
}

#[test]
fn the_aggregated_roles_let_viewers_read_doris_clusters_and_editors_change_them() {
    let release = Release::new(Cluster::shared(), "doris-operator");
    let values = json!({"dorisOperator": {"enableAggregatedClusterRole": true}});
    release.deploy(without_crds(release.name, values));
    let grants = |role: &Value, verb: &str| {
        let mut rules = role["rules"].as_array().into_iter().flatten();
        rules.any(|rule| {
            rule["resources"][0] == "dorisclusters" && rule["verbs"].to_string().contains(verb)
        })
    };
    let role =
        |name, verb| (release.cluster).wait("ClusterRole", name, verb, |it| grants(it, verb));
    role("edit", "patch");
    assert!(!grants(&role("view", "list"), "patch"));
}
