//! Taking over objects that another operator, or another release of this one, made.

use std::time::Duration;

use e2e::doris::*;
use e2e::harness::{Cluster, Nodes, condition, read_yaml};
use serde_json::{Value, json};

use crate::{generation, phase, plan, start_operator, template, unmanaged};

#[test]
fn adoption_changes_nothing_that_runs_and_only_an_edit_of_the_pods_changes_a_template() {
    let (ns, _nodes) = unmanaged("adopt");
    inherit(&ns, "db", json!({}));
    let before = fingerprint(&ns);
    let forecast = plan(&ns);
    assert!(
        forecast.contains("/db: no pod would restart\n  StatefulSet db-fe: adopt it"),
        "{forecast}"
    );
    assert_eq!(generation(&ns, "db-fe"), 1, "plan only reads");

    let operator = start_operator(&ns);
    let cluster = wait_until_ready(&ns, "db");
    assert_eq!(
        condition(&cluster, "Warning")["status"],
        "False",
        "{cluster:#}"
    );
    ns.wait_for_event("db", "Adopted");
    operator.assert_at_rest();
    assert_eq!(fingerprint(&ns), before);
    assert!(
        operator
            .writes()
            .iter()
            .all(|write| write.verb != "delete" && write.resource != "services")
    );
    assert!(plan(&ns).contains("nothing to change"));

    let templates = || ["db-fe", "db-be"].map(|set| template(&ns, set));
    let adopted = templates();
    let spelt_out =
        json!({"electionNumber": 3, "startTimeout": 3600, "service": {"annotations": {"a": "b"}}});
    edit(
        &ns,
        "db",
        json!({"feSpec": spelt_out, "beSpec": {"replicas": 3}, "enableRestartWhenConfigChange": true}),
    );
    ns.wait("Pod", "db-be-2", "the new backend", |_| true);
    wait_until_ready(&ns, "db");
    assert_eq!(templates(), adopted);
    let service = ns.get("Service", "db-fe-service");
    assert_eq!(service["metadata"]["annotations"]["a"], "b");
    assert_eq!(service["spec"], before["Service db-fe-service"][2]);

    ns.patch(
        "StatefulSet",
        "db-fe",
        json!({"spec": {"template": {"spec": {"nodeSelector": {"by": "hand"}}}}}),
    );
    ns.wait_for_event("db", "TemplateRestored");
    assert_eq!(templates(), adopted);
    wait_until_ready(&ns, "db");

    operator.kill();
    let generations = || ["db-fe", "db-be"].map(|set| generation(&ns, set));
    let [fe, be] = generations();
    ns.patch(
        KIND,
        "db",
        json!({"spec": {"beSpec": {"envVars": [{"name": "A", "value": "hunter2"}]}}}),
    );
    let forecast = plan(&ns);
    assert!(
        forecast.contains("/db: pods would restart: BE\n") && !forecast.contains("hunter2"),
        "{forecast}"
    );
    operator.restart();
    ns.wait(KIND, "db", "the rollout", |cluster| {
        is_observed(cluster) && phase(cluster, "be") == "restarting"
    });
    operator.wait_until_quiet(Duration::from_secs(1));
    assert_eq!(generations(), [fe, be + 1]);
    let rendered = template(&ns, "db-be");
    assert_eq!(rendered["spec"]["containers"][0]["env"][0]["name"], "A");
    assert_eq!(rendered["spec"]["nodeSelector"], Value::Null);
    assert_eq!(
        rendered["metadata"]["annotations"],
        json!({"apache.doris.be/restartedAt": "2023-01-01T00:00:00Z"})
    );
}

#[test]
fn the_first_edit_of_an_adopted_components_pods_restarts_each_of_them_once_and_no_others() {
    let (ns, _nodes) = unmanaged("roll");
    let doris = e2e::fe::Doris::start(&ns, "db");
    inherit(&ns, "db", json!({}));
    let launch = Cluster::shared().controller(OPERATOR).watching(&ns);
    let operator = launch.env("FE_ADDRESS", doris.address()).start();
    ns.wait(KIND, "db", "Doris to answer", |cluster| {
        is_ready(cluster) && cluster["status"]["doris"]["alive"] == "fe 1/1, be 2/2"
    });
    edit(&ns, "db", json!({"beSpec": {"liveTimeout": 9}}));
    wait_until_ready(&ns, "db");
    wait_for_pods(&ns);
    let deletions = operator
        .writes()
        .into_iter()
        .filter(|write| write.verb == "delete" && write.code == 200);
    let mut deleted: Vec<String> = deletions.map(|write| write.name).collect();
    deleted.sort();
    assert_eq!(deleted, ["db-be-0", "db-be-1"]);
}

/// The StatefulSet and its record become what a release would have left that gave pods another
/// grace period, and that did not read the Kerberos path from the conf yet.
#[test]
fn a_release_that_renders_differently_restarts_nothing() {
    let (ns, _nodes) = unmanaged("release");
    let operator = start_operator(&ns);
    ns.apply(manifest("db", json!({})));
    wait_until_ready(&ns, "db");
    operator.kill();
    let set = ns.get("StatefulSet", "db-be");
    let mut record: Value =
        serde_json::from_str(set["metadata"]["annotations"][APPLIED].as_str().unwrap()).unwrap();
    let older = json!({"template": {"spec": {"terminationGracePeriodSeconds": 77}}});
    merge(&mut record, &older);
    merge(
        &mut record,
        &json!({"inputs": {"conf": {"krb5Path": null}}}),
    );
    ns.patch(
        "StatefulSet",
        "db-be",
        json!({"metadata": {"annotations": {APPLIED: record.to_string()}}, "spec": older}),
    );
    ns.delete("Pod", "db-be-0");
    ns.wait("Pod", "db-be-0", "the older template", |pod| {
        pod["spec"]["terminationGracePeriodSeconds"] == 77
    });
    wait_for_pods(&ns);

    let grace = || template(&ns, "db-be")["spec"]["terminationGracePeriodSeconds"].take();
    operator.restart();
    edit(
        &ns,
        "db",
        json!({"beSpec": {"replicas": 2, "liveTimeout": 180}}),
    );
    wait_until_ready(&ns, "db");
    assert_eq!(grace(), 77);
    assert!(
        ns.events("db")
            .iter()
            .all(|event| event["reason"] != "Adopted")
    );
    edit(&ns, "db", json!({"beSpec": {"liveTimeout": 9}}));
    assert_eq!(grace(), 200);
}

#[test]
fn what_differs_from_the_spec_at_adoption_is_kept_and_reported() {
    let (ns, _nodes) = unmanaged("differs");
    inherit(
        &ns,
        "db",
        json!({"feSpec": {"service": null, "image": "apache/doris:fe-2.1.9"}, "beSpec": null}),
    );
    let before = fingerprint(&ns);
    let operator = start_operator(&ns);
    let warnings = wait_for_condition(&ns, "db", "Warning", "ServiceDiffers");
    assert!(
        warnings.contains("spec.feSpec.image: the pods have another image"),
        "{warnings}"
    );
    assert!(
        warnings.contains("before StatefulSet db-be was adopted"),
        "{warnings}"
    );
    operator.assert_at_rest();
    assert_eq!(fingerprint(&ns), before);
    assert_eq!(phase(&ns.get(KIND, "db"), "fe"), "available");
}

#[test]
fn what_apaches_operator_changed_meanwhile_is_adopted_anew_and_orphans_get_an_owner() {
    let (ns, _nodes) = unmanaged("back");
    inherit(&ns, "db", json!({}));
    let operator = start_operator(&ns);
    wait_until_ready(&ns, "db");
    operator.kill();
    let by_apache = json!({
        "metadata": {"annotations": {"app.doris.components/hash": "42"}},
        "spec": {"updateStrategy": {"type": "RollingUpdate"}, "template": {"metadata": {"annotations": {"a": "b"}}}},
    });
    ns.patch("StatefulSet", "db-be", by_apache);
    ns.try_delete(KIND, "db", json!({"propagationPolicy": "Orphan"}))
        .unwrap();
    ns.wait_until_gone(KIND, "db");
    wait_for_pods(&ns);
    let before = fingerprint(&ns);

    let volumes = json!([volume("data", "", "1Gi")]);
    let cluster = ns.create(manifest(
        "db",
        json!({
            "feSpec": {"persistentVolumes": volumes, "service": {"type": "NodePort"}},
            "beSpec": {"persistentVolumes": volumes, "replicas": 2, "annotations": {"a": "b"}},
        }),
    ));
    operator.restart();
    wait_until_ready(&ns, "db");
    assert_eq!(fingerprint(&ns), before);
    for object in [
        ns.get("StatefulSet", "db-be"),
        ns.get("Service", "db-fe-internal"),
    ] {
        assert_eq!(
            object["metadata"]["ownerReferences"][0]["uid"],
            cluster["metadata"]["uid"]
        );
    }
}

/// On a control plane of its own, since it changes CRDs.
#[test]
fn beside_apaches_crds_and_lease_it_waits_warns_and_does_not_loop() {
    let cluster = Cluster::start();
    let (home, ns) = (cluster.install(OPERATOR), cluster.namespace("old"));
    let _nodes = Nodes::start(&ns);
    let ours = read_yaml("charts/doris-operator/files/crds.yaml").remove(0);
    let mut versions = ours["spec"]["versions"].clone();
    let ours_only =
        json!({"conditions": null, "observedGeneration": null, "doris": null, "operation": null});
    merge(
        &mut versions[0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"],
        &ours_only,
    );
    let install = |versions: &Value| {
        cluster.patch(
            "CustomResourceDefinition",
            "dorisclusters.doris.selectdb.com",
            json!({"spec": {"versions": versions}}),
        )
    };
    install(&versions);
    let (leases, lease) = (cluster.within(&home), "e1370669.selectdb.com");
    let held = json!({"holderIdentity": "apache", "leaseDurationSeconds": 3600});
    leases.create(json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": lease}, "spec": held}));
    inherit(&ns, "db", json!({}));

    let operator = cluster.controller(OPERATOR).arg("--leader-elect").start();
    e2e::harness::wait_until("three tries at the lease", || {
        let requests = operator.requests();
        requests.iter().filter(|it| it.resource == "leases").count() >= 3
    });
    assert!(operator.writes().is_empty());
    leases.patch("Lease", lease, json!({"spec": {"holderIdentity": ""}}));
    let pruned = ns.wait(KIND, "db", "the phase", |cluster| {
        phase(cluster, "be") == "available"
    });
    assert_eq!(pruned["status"]["conditions"], Value::Null);

    let writes = operator.wait_until_quiet(Duration::from_millis(1500));
    let runs = || {
        operator
            .metric("doris_operator_reconcile_runs_total")
            .unwrap()
    };
    let before = runs();
    ns.patch(
        KIND,
        "db",
        json!({"metadata": {"annotations": {"look": "again"}}}),
    );
    e2e::harness::wait_until("another pass", || runs() > before);
    assert_eq!(operator.wait_until_quiet(Duration::from_secs(1)), writes);
    install(&ours["spec"]["versions"]);
    wait_until_ready(&ns, "db");
}
