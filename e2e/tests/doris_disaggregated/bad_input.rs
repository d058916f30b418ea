//! Specs that cannot be served as they are.

use e2e::doris::{config_map, is_ready};
use e2e::harness::{Cluster, Fate, wait_until};
use serde_json::json;

use crate::rig::*;

#[test]
fn foundationdb_is_followed_in_another_namespace_and_its_loss_changes_nothing() {
    let ns = Cluster::shared().namespace("fdb");
    ns.apply(config_map("fdb", "cluster-file", FDB));
    let rig = Rig::watching(&[&ns]);
    let share = |key: &str, text: &str| {
        let mut map = config_map("fdb", key, text);
        map["metadata"]["annotations"] =
            json!({"doris.selectdb.com/allowed-namespaces": format!("other, {}", rig.name)});
        ns.apply(map);
    };
    let fdb =
        json!({"address": null, "configMapNamespaceName": {"namespace": ns.name, "name": "fdb"}});
    rig.apply(manifest(json!({"metaService": {"fdb": fdb}})));
    rig.reported("Degraded", "allowed-namespaces");
    assert!(rig.find("StatefulSet", "db-ms").is_none());
    share("cluster-file", FDB);
    rig.launch(json!({"metaService": {"fdb": fdb}}));
    let template = rig.template("ms");
    assert_eq!(env(&template, "FDB_ENDPOINT"), FDB);

    ns.delete("ConfigMap", "fdb");
    assert_eq!(
        rig.reported("Degraded", "fdb does not exist"),
        "FDBAddressNotConfiged"
    );
    share("cluster", FDB);
    rig.reported("Degraded", "has no key cluster-file");
    assert_eq!(rig.template("ms"), template);
    assert_eq!(rig.history("stop"), [""; 0]);

    let moved = "doris:main@192.0.2.8:4500";
    share("cluster-file", moved);
    rig.until("the restart", |cluster| {
        is_ready(cluster) && rig.history("start") == ["start ms-0"]
    });
    assert_eq!(env(&rig.template("ms"), "FDB_ENDPOINT"), moved);
}

#[test]
fn a_group_whose_names_are_unfit_is_refused_and_the_others_go_on() {
    let rig = Rig::start(json!({"computeGroups": [group("a_b", 1, json!({}))]}));
    let sets = names(&rig, "StatefulSet");
    let fe = rig.set("fe")["spec"].take();
    let long = "x".repeat(51);
    for (id, reason, words) in [
        ("Big", "CGUniqueIdentifierNotMatchRegex", "\"Big\""),
        ("a b", "CGUniqueIdentifierNotMatchRegex", "\"a b\""),
        ("", "CGUniqueIdentifierNotMatchRegex", "\"\""),
        (&long, "NameTooLong", "at most 49"),
        ("fe", "CGUniqueIdentifierDuplicate", "db-fe "),
        (
            "fe_internal",
            "CGUniqueIdentifierDuplicate",
            "db-fe-internal ",
        ),
        ("ms", "CGUniqueIdentifierDuplicate", "db-ms "),
        ("a-b", "CGUniqueIdentifierDuplicate", "db-a-b "),
        (
            "a_b_external",
            "CGUniqueIdentifierDuplicate",
            "db-a-b-external ",
        ),
    ] {
        // It comes first, and still must not take the running group's objects.
        rig.edit(json!({"computeGroups": [group(id, 3, json!({})), group("a_b", 1, json!({}))]}));
        assert_eq!(rig.reported("Degraded", words), reason, "{id}");
        rig.reported("Degraded", "spec.computeGroups[0].uniqueId");
        assert_eq!(names(&rig, "StatefulSet"), sets);
        assert_eq!(rig.size("a-b"), 1);
    }
    assert_eq!(rig.set("fe")["spec"], fe);
    rig.edit(json!({"computeGroups": [group("Big", 1, json!({})), group("a_b", 2, json!({}))]}));
    wait_until("the sound group to grow", || rig.size("a-b") == 2);
}

#[test]
fn a_mistyped_id_does_not_remove_the_running_group() {
    let rig = Rig::start(json!({}));
    rig.reports_alive("fe 1/1, cg1 1/1");
    rig.edit(json!({"computeGroups": [group("CG1", 1, json!({}))]}));
    rig.reported("Degraded", "\"CG1\"");
    rig.operator.assert_at_rest();
    assert_eq!(rig.size("cg1"), 1);
}

#[test]
fn the_spec_is_never_written_and_defaults_need_no_replicas() {
    let rig = Rig::empty();
    rig.nodes.set_policy(|_| Fate::Unready);
    let init = json!({"command": ["true"]});
    let mut spec = one_group(
        1,
        json!({"replicas": null, "enableWorkloadGroup": true, "systemInitialization": init}),
    );
    spec["metaService"] = json!({"replicas": null});
    spec["feSpec"] = json!({"replicas": null, "electionNumber": 3});
    let created = rig.apply(manifest(spec));
    rig.wait("Pod", "db-ms-1", "the meta service", |_| true);
    rig.until("a status", |_| true);
    assert_eq!(names(&rig, "StatefulSet"), ["db-ms"]);

    rig.nodes.set_policy(|_| Fate::Ready);
    let cluster = rig.settle(&["cg1-0", "fe-0", "fe-1", "fe-2"]);
    assert_eq!(["ms", "fe", "cg1"].map(|part| rig.size(part)), [2, 3, 1]);
    assert_eq!(cluster["spec"], created["spec"]);
    assert_eq!(cluster["metadata"]["generation"], 1);

    rig.edit(json!({"feSpec": {"replicas": 2}}));
    assert_eq!(
        rig.reported("Warning", "so there are 3 pods"),
        "FESpecSetError"
    );
    assert_eq!(rig.get(KIND, NAME)["spec"]["feSpec"]["replicas"], 2);
    assert_eq!(rig.size("fe"), 3);
}

#[test]
fn an_empty_spec_is_told_what_it_lacks() {
    let rig = Rig::empty();
    let mut cluster = manifest(json!({}));
    cluster["spec"] = json!({});
    rig.apply(cluster);
    rig.reported("Degraded", "spec.metaService.fdb");
    rig.reported("Degraded", "spec.feSpec.image");
    assert_eq!(rig.reported("Warning", "spec.computeGroups"), "CGsEmpty");
    assert_eq!(names(&rig, "StatefulSet"), [""; 0]);
}

#[test]
fn the_newer_of_two_clusters_with_one_cluster_id_is_not_started() {
    let [first, second] = ["shop", "shop-prod"].map(|it| Cluster::shared().namespace_named(it));
    let operator = Cluster::shared().controller(e2e::doris::OPERATOR);
    for (ns, name) in [(&first, "prod-lake"), (&second, "lake")] {
        let mut cluster = manifest(json!({}));
        cluster["metadata"]["name"] = name.into();
        ns.apply(cluster);
    }
    let _operator = operator.watching(&first).watching(&second).start();
    second.wait(KIND, "lake", "the refusal", |cluster| {
        (cluster["status"].to_string()).contains("the same CLUSTER_ID as shop/prod-lake")
    });
    wait_until("the older one's start", || {
        names(&first, "StatefulSet") == ["prod-lake-ms"]
    });
    assert_eq!(names(&second, "StatefulSet"), [""; 0]);
}
