//! Edits of the spec, and of the objects behind its back.

use e2e::doris::*;
use e2e::harness::{condition, name_of, wait_until};
use serde_json::{Value, json};

use crate::{Site, generation, phase, template};

#[test]
fn what_leaves_the_spec_leaves_the_objects() {
    let site = Site::new("removed");
    let service = json!({"type": "LoadBalancer", "loadBalancerIP": "192.0.2.1", "annotations": {"ours": "1"}});
    let pods = json!({"annotations": {"a": "b"}, "podLabels": {"a": "b"}, "nodeSelector": {"a": "b"}, "serviceAccount": "default", "tolerations": [{"operator": "Exists"}]});
    site.apply(manifest("plain", json!({})));
    let mut cluster = manifest("db", json!({"feSpec": pods}));
    cluster["spec"]["feSpec"]["service"] = service;
    site.apply(cluster);
    wait_until_ready(&site, "db");
    let before = site.patch(
        "Service",
        "db-fe-service",
        json!({"metadata": {"annotations": {"theirs": "1"}}}),
    );

    edit(
        &site,
        "db",
        json!({"feSpec": {"service": {"loadBalancerIP": "192.0.2.2"}}}),
    );
    let moved = site.get("Service", "db-fe-service");
    assert_eq!(moved["spec"]["loadBalancerIP"], "192.0.2.2");
    assert_eq!(moved["spec"]["ports"], before["spec"]["ports"]);

    let gone = [
        "annotations",
        "podLabels",
        "nodeSelector",
        "serviceAccount",
        "tolerations",
        "service",
    ];
    edit(
        &site,
        "db",
        json!({"feSpec": gone.into_iter().map(|field| (field, Value::Null)).collect::<Value>()}),
    );
    assert_eq!(
        template(&site, "db-fe").to_string(),
        template(&site, "plain-fe")
            .to_string()
            .replace("plain", "db")
    );
    let after = site.get("Service", "db-fe-service");
    assert_eq!(after["metadata"]["annotations"], json!({"theirs": "1"}));
    assert_eq!(
        (&after["spec"]["type"], &after["spec"]["clusterIP"]),
        (&json!("ClusterIP"), &before["spec"]["clusterIP"])
    );
}

#[test]
fn manual_edits_and_deletions_are_undone_unless_the_cluster_is_paused() {
    let site = Site::new("manual");
    site.apply(manifest("db", json!({})));
    wait_until_ready(&site, "db");
    let rendered = template(&site, "db-be");
    let meddle = || {
        site.patch(
            "StatefulSet",
            "db-be",
            json!({"spec": {"template": {"spec": {"hostname": "x"}}}}),
        );
        site.patch(
            "Service",
            "db-fe-service",
            json!({"metadata": {"labels": null}, "spec": {"type": "NodePort"}}),
        );
        site.delete("Service", "db-be-internal");
    };
    let wait_until_undone = || {
        wait_until("the template", || template(&site, "db-be") == rendered);
        site.wait("Service", "db-fe-service", "the type", |s| {
            s["spec"]["type"] == "ClusterIP" && s["metadata"]["labels"].is_object()
        });
        site.wait("Service", "db-be-internal", "a new Service", |_| true);
    };
    meddle();
    wait_until_undone();

    edit(&site, "db", json!({"paused": true}));
    meddle();
    let paused = edit(&site, "db", json!({"beSpec": {"startTimeout": 3600}}));
    assert_eq!(condition(&paused, "Progressing")["reason"], "Paused");
    assert!(
        site.find("Service", "db-be-internal").is_none() && template(&site, "db-be") != rendered
    );
    edit(&site, "db", json!({"paused": false}));
    wait_until_undone();

    let request = json!({"kubectl.kubernetes.io/restartedAt": LONG_AGO});
    site.patch(
        "StatefulSet",
        "db-be",
        json!({"spec": {"template": {"metadata": {"annotations": request}}}}),
    );
    site.wait(KIND, "db", "kubectl's restart", |cluster| {
        phase(cluster, "be") == "restarting"
    });
    edit(
        &site,
        "db",
        json!({"beSpec": {"startTimeout": 3600, "replicas": 2}}),
    );
    assert_eq!(template(&site, "db-be")["metadata"]["annotations"], request);
}

#[test]
fn the_autoscaler_follows_its_policy_and_alone_sets_the_replicas() {
    let (site, kind, name) = (
        Site::new("hpa"),
        "HorizontalPodAutoscaler",
        "db-cn-autoscaler",
    );
    let behavior = json!({"scaleDown": {"stabilizationWindowSeconds": 60}});
    let mut cn = component("be", 1);
    cn["autoScalingPolicy"] = json!({"maxReplicas": 5, "hpaPolicy": {"behavior": behavior}});
    site.apply(manifest("db", json!({"cnSpec": cn})));
    let cluster = wait_until_ready(&site, "db");
    assert_eq!(
        cluster["status"]["cnStatus"]["horizontalScaler"],
        json!({"name": name, "version": "v2"})
    );

    site.patch("StatefulSet", "db-cn", json!({"spec": {"replicas": 3}}));
    site.wait(KIND, "db", "three pods", |c| {
        is_ready(c) && c["status"]["cnStatus"]["runningInstances"][2] == "db-cn-2"
    });
    assert!(
        site.operator
            .writes()
            .iter()
            .all(|write| write.name != name || write.verb == "create")
    );
    edit(
        &site,
        "db",
        json!({"cnSpec": {"liveTimeout": 9, "autoScalingPolicy": {"version": "v1", "maxReplicas": 4}}}),
    );
    assert_eq!(site.get("StatefulSet", "db-cn")["spec"]["replicas"], 3);
    let spec = site.get(kind, name)["spec"].take();
    assert_eq!(
        (&spec["maxReplicas"], &spec["behavior"]),
        (&json!(4), &Value::Null)
    );

    let broken = json!({"version": "v2", "hpaPolicy": {"metrics": [{"type": "Resource"}]}});
    edit(
        &site,
        "db",
        json!({"cnSpec": {"autoScalingPolicy": broken}}),
    );
    assert!(
        wait_for_condition(&site, "db", "Degraded", "Rejected")
            .contains("spec.cnSpec: updating HorizontalPodAutoscaler")
    );
    edit(&site, "db", json!({"cnSpec": {"autoScalingPolicy": null}}));
    site.wait_until_gone(kind, name);
}

#[test]
fn a_removed_component_goes_and_leaves_its_claims() {
    let site = Site::new("remove");
    let broker = json!({"image": "broker", "persistentVolumes": [volume("log", "/log", "1Gi")]});
    site.apply(manifest(
        "db",
        json!({"brokerSpec": broker, "cnSpec": component("be", 0)}),
    ));
    let cluster = wait_until_ready(&site, "db");
    assert_eq!(
        cluster["status"]["brokerStatus"]["runningInstances"],
        json!(["db-broker-0"])
    );
    assert_eq!(phase(&cluster, "cn"), "available");

    edit(&site, "db", json!({"brokerSpec": null, "cnSpec": null}));
    site.wait(KIND, "db", "both to go", |c| {
        is_ready(c) && c["status"]["brokerStatus"].is_null() && c["status"]["cnStatus"].is_null()
    });
    assert_eq!(
        ["StatefulSet", "Service"].map(|kind| site.list(kind, "").len()),
        [2, 4]
    );
    assert!(
        site.get("PersistentVolumeClaim", "log-db-broker-0")["metadata"]["deletionTimestamp"]
            .is_null()
    );
}

#[test]
fn a_shrink_that_doris_cannot_vouch_for_is_reported_and_the_spec_is_left_alone() {
    let site = Site::new("shrink");
    site.apply(manifest(
        "db",
        json!({"feSpec": {"replicas": 3}, "beSpec": {"replicas": 2}}),
    ));
    wait_until_ready(&site, "db");
    for patch in [
        json!({"feSpec": {"replicas": 1}, "beSpec": {"replicas": 1}}),
        json!({"feSpec": null, "beSpec": null}),
    ] {
        let edited = site.patch(KIND, "db", json!({"spec": patch}));
        let cluster = site.wait(KIND, "db", "the refusal", |c| {
            is_observed(c) && condition(c, "Degraded")["status"] == "True"
        });
        assert_eq!(cluster["spec"], edited["spec"]);
        assert_eq!(["db-fe", "db-be"].map(|set| generation(&site, set)), [1, 1]);
    }
}

#[test]
fn backends_of_an_external_frontend_need_a_login_and_no_fe_spec() {
    let site = Site::new("external");
    let address = json!({"endpoints": {"address": ["fe.invalid"], "port": 9030}});
    site.apply(manifest(
        "db",
        json!({"feSpec": null, "beSpec": {"feAddress": address}}),
    ));
    wait_for_condition(&site, "db", "Degraded", "LoginRequired");
    assert!(site.find("StatefulSet", "db-be").is_none());
    site.apply(secret(
        "login",
        json!({"username": "guest", "password": "made-up"}),
    ));
    edit(&site, "db", json!({"authSecret": "login"}));
    assert_eq!(
        wait_until_ready(&site, "db")["status"]["feStatus"],
        Value::Null
    );
}

#[test]
fn what_the_garbage_collector_missed_of_an_earlier_namesake_is_replaced() {
    let site = Site::new("leftovers");
    site.apply(manifest("db", json!({})));
    wait_until_ready(&site, "db");
    let uid = site.get(KIND, "db")["metadata"]["uid"].clone();
    let kinds = [
        ("StatefulSet", 2),
        ("Service", 4),
        ("PodDisruptionBudget", 2),
    ];
    let has_its_own = || {
        kinds.iter().all(|&(kind, count)| {
            let objects = site.list(kind, "");
            let is_its = |object: &Value| object["metadata"]["ownerReferences"][0]["uid"] == uid;
            objects.len() == count && objects.iter().all(is_its)
        })
    };
    wait_until("every child", has_its_own);

    site.operator.kill();
    // The garbage collector cannot look up this version, so it leaves them alone.
    let earlier = json!({"apiVersion": "doris.selectdb.com/v0", "kind": KIND, "name": "db", "uid": "earlier"});
    for (kind, _) in kinds {
        for object in site.list(kind, "") {
            let patch = json!({"metadata": {"ownerReferences": [earlier]}});
            site.patch(kind, name_of(&object), patch);
        }
    }
    site.operator.restart();
    wait_until("new children", has_its_own);
    wait_until_ready(&site, "db");
    let writes = site.operator.writes();
    let deletes = writes
        .iter()
        .filter(|write| write.verb == "delete" && write.code == 200);
    assert_eq!(deletes.count(), 8, "{writes:#?}");
}
