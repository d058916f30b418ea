//! What would go unnoticed if the operator did not say it.

use e2e::doris::*;
use e2e::harness::{Cluster, condition, wait_until};
use serde_json::json;

use crate::storage::growable;
use crate::{Site, unmanaged};

const BUDGET: &str = "PodDisruptionBudget";

fn wait_for_no_warning(site: &Site, reason: &str) {
    site.wait(KIND, "db", "the warning to go", |db| {
        is_ready(db) && condition(db, "Warning")["reason"] != reason
    });
}

#[test]
fn a_volume_that_does_not_grow_is_shown_with_its_cause() {
    let site = Site::new("stuck-volume");
    let be = |size| json!({"beSpec": {"persistentVolumes": [growable("data", "", size, "")]}});
    site.apply(manifest("db", be("1Gi")));
    wait_until_ready(&site, "db");

    site.nodes.bind_claims(false);
    edit(&site, "db", be("2Gi"));
    let error =
        json!({"type": "ControllerResizeError", "status": "True", "message": "quota exceeded"});
    site.patch_status(
        "PersistentVolumeClaim",
        "data-db-be-0",
        json!({"conditions": [error]}),
    );
    wait_until("the cause to show", || {
        wait_for_condition(&site, "db", "Warning", "VolumeNotGrown").contains(
            "claim data-db-be-0 asks for 2Gi, and its volume still has 1Gi: quota exceeded",
        )
    });
    site.nodes.bind_claims(true);
    wait_for_no_warning(&site, "VolumeNotGrown");
}

#[test]
fn pods_on_an_outdated_conf_are_shown_until_they_restart_or_the_edit_is_undone() {
    let site = Site::new("old-conf");
    let conf = |limit| {
        site.apply(config_map(
            "conf",
            "be.conf",
            &format!("mem_limit = {limit}%"),
        ))
    };
    conf(80);
    site.apply(manifest(
        "db",
        json!({"beSpec": {"configMapInfo": {"configMapName": "conf"}}}),
    ));
    wait_until_ready(&site, "db");

    conf(70);
    let message = wait_for_condition(&site, "db", "Warning", "ConfOutdated");
    assert!(message.contains("statefulset/db-be"), "{message}");
    conf(80);
    wait_for_no_warning(&site, "ConfOutdated");
    conf(60);
    wait_for_condition(&site, "db", "Warning", "ConfOutdated");
    site.delete("Pod", "db-be-0");
    wait_for_no_warning(&site, "ConfOutdated");
}

#[test]
fn a_budget_that_lost_its_owner_is_adopted() {
    let site = Site::new("orphan-budget");
    let db = site.apply(manifest("db", json!({})));
    let uid = site.wait(BUDGET, "db-be", "the budget", |_| true)["metadata"]["uid"].take();
    let edit = json!({"metadata": {"ownerReferences": null}, "spec": {"maxUnavailable": 0}});
    site.patch(BUDGET, "db-be", edit);
    let budget = site.wait(BUDGET, "db-be", "its owner", |budget| {
        budget["metadata"]["ownerReferences"][0]["uid"] == db["metadata"]["uid"]
    });
    assert_eq!(
        (
            &budget["metadata"]["uid"],
            &budget["spec"]["maxUnavailable"]
        ),
        (&uid, &json!(1))
    );
}

#[test]
fn clusters_are_served_while_budgets_are_forbidden() {
    let (cluster, (ns, _nodes)) = (Cluster::shared(), unmanaged("no-budgets"));
    cluster.install(OPERATOR);
    let rules = e2e::harness::read_yaml(e2e::chart(OPERATOR).join("files/rules.yaml"));
    let all = rules[0]["namespaced"].as_array().unwrap();
    let role = |rules: Vec<_>| {
        ns.apply(json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "operator"}, "rules": rules}))
    };
    role(
        all.iter()
            .filter(|rule| rule["apiGroups"] != json!(["policy"]))
            .collect(),
    );
    ns.apply(
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "operator"}}),
    );
    ns.apply(json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "operator"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "operator"},
        "subjects": [{"kind": "ServiceAccount", "name": "operator", "namespace": ns.name}],
    }));
    wait_until("the role to hold", || {
        cluster.may((&ns.name, "operator"), "list", "pods", &ns.name)
    });
    let _operator = (cluster.controller(OPERATOR).watching(&ns))
        .account(&ns.name, "operator")
        .start();

    ns.apply(manifest("db", json!({})));
    wait_until_ready(&ns, "db");
    wait_for_condition(&ns, "db", "Warning", "BudgetsUnavailable");
    role(all.iter().collect());
    ns.wait(BUDGET, "db-be", "the budget", |_| true);
}
