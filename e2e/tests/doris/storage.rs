//! Claims, and claim templates that cannot change.

use e2e::doris::*;
use e2e::harness::{Cluster, Namespace, condition, wait_until};
use serde_json::{Value, json};

use crate::{Site, generation, start_operator, template, unmanaged};

const CLAIM: &str = "PersistentVolumeClaim";

fn size(ns: &Namespace, claim: &str) -> Value {
    ns.get(CLAIM, claim)["spec"]["resources"]["requests"]["storage"].take()
}

/// A volume of a storage class that can grow.
pub fn growable(name: &str, path: &str, size: &str, provisioner: &str) -> Value {
    Cluster::shared().apply(json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "growable"},
        "provisioner": "none.invalid/none", "allowVolumeExpansion": true,
    }));
    let mut volume = volume(name, path, size);
    volume["persistentVolumeClaimSpec"]["storageClassName"] = "growable".into();
    volume["provisioner"] = provisioner.into();
    volume
}

fn mounts(ns: &Namespace, set: &str) -> Vec<String> {
    let mounts = template(ns, set)["spec"]["containers"][0]["volumeMounts"].take();
    let shown = |m: &Value| {
        format!(
            "{} {}",
            m["name"].as_str().unwrap(),
            m["mountPath"].as_str().unwrap()
        )
    };
    mounts
        .as_array()
        .unwrap()
        .iter()
        .map(shown)
        .filter(|mount| mount.starts_with("data"))
        .collect()
}

#[test]
fn claims_grow_by_exact_name_under_either_provisioner_and_restart_nothing() {
    let site = Site::new("grow");
    let volumes = |first, second| {
        json!([
            growable("data", "", first, "Operator"),
            growable("data2", "/log", second, "")
        ])
    };
    site.apply(manifest(
        "db",
        json!({"beSpec": {"replicas": 2, "persistentVolumes": volumes("1Gi", "2Gi")}}),
    ));
    wait_until_ready(&site, "db");
    site.wait_for_event("db", "PVCCreate");
    let created = site.get(CLAIM, "data-db-be-1")["metadata"].take();
    assert_eq!(
        created["annotations"]["selectdb.doris.com/pvc-manager"],
        "operator"
    );
    assert_eq!(created["ownerReferences"], Value::Null);

    edit(
        &site,
        "db",
        json!({"beSpec": {"persistentVolumes": volumes("5Gi", "2048Mi")}}),
    );
    assert_eq!(
        ["data-db-be-0", "data-db-be-1", "data2-db-be-0"].map(|c| size(&site, c)),
        ["5Gi", "5Gi", "2Gi"]
    );
    site.wait_for_event("db", "PVCUpdated");

    edit(
        &site,
        "db",
        json!({"beSpec": {"persistentVolumes": volumes("4Gi", "3Gi")}}),
    );
    assert!(
        wait_for_condition(&site, "db", "Warning", "ImmutableField")
            .contains("cannot shrink from 5Gi to 4Gi")
    );
    assert_eq!(generation(&site, "db-be"), 1);
    edit(&site, "db", json!({"beSpec": {"replicas": 3}}));
    site.wait(CLAIM, "data2-db-be-2", "the new claim to grow", |claim| {
        claim["status"]["capacity"]["storage"] == "3Gi"
    });
    assert_eq!(
        ["data-db-be-0", "data-db-be-2", "data2-db-be-0"].map(|c| size(&site, c)),
        ["5Gi", "4Gi", "3Gi"]
    );
}

#[test]
fn what_a_claim_template_cannot_do_is_said_and_the_rest_is_applied() {
    let site = Site::new("immutable");
    let volumes = json!([volume("data", "", "1Gi"), volume("data-log", "/log", "1Gi")]);
    site.apply(manifest(
        "db",
        json!({"beSpec": {"persistentVolumes": volumes}}),
    ));
    wait_until_ready(&site, "db");

    let mut changed = volume("data", "", "2Gi");
    changed["persistentVolumeClaimSpec"]["storageClassName"] = "other".into();
    edit(
        &site,
        "db",
        json!({"beSpec": {"persistentVolumes": [changed, volume("data-new", "/new", "1Gi")], "liveTimeout": 9}}),
    );
    let warnings = wait_for_condition(&site, "db", "Warning", "ImmutableField");
    for expected in [
        "[1]: no claim can be added for /new",
        "data-log stays mounted",
        "[0].persistentVolumeClaimSpec.storageClassName",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    assert!(
        wait_for_condition(&site, "db", "Degraded", "PVCUpdateFailed").contains("data-db-be-0")
    );
    assert_eq!(
        mounts(&site, "db-be"),
        ["data-log /log", "data /opt/apache-doris/be/storage"]
    );
    assert_eq!(
        template(&site, "db-be")["spec"]["containers"][0]["livenessProbe"]["timeoutSeconds"],
        9
    );
}

#[test]
fn a_claim_stays_with_its_data_path_when_paths_are_reordered() {
    let site = Site::new("reorder");
    site.apply(config_map(
        "conf",
        "be.conf",
        "storage_root_path = /a/x;/b/x",
    ));
    let be = json!({"configMapInfo": {"configMapName": "conf"}, "persistentVolumes": [volume("data", "", "1Gi")]});
    site.apply(manifest("db", json!({"beSpec": be})));
    wait_until_ready(&site, "db");
    site.apply(config_map(
        "conf",
        "be.conf",
        "storage_root_path = /c/x;/b/x;/a/x",
    ));
    assert!(
        wait_for_condition(&site, "db", "Warning", "ImmutableField")
            .contains("no claim can be added for /c/x")
    );
    let mut mounts = mounts(&site, "db-be");
    mounts.sort();
    assert_eq!(mounts, ["data-b-x /b/x", "data-x /a/x"]);
}

#[test]
fn an_adopted_claim_at_a_path_cut_short_moves_to_the_full_path_with_the_next_restart() {
    let (ns, _nodes) = unmanaged("cut");
    ns.apply(config_map(
        "conf",
        "be.conf",
        "storage_root_path = ${DORIS_HOME}/storage.SSD",
    ));
    inherit(
        &ns,
        "db",
        json!({"beSpec": {"configMapInfo": {"configMapName": "conf"}}}),
    );
    let _operator = start_operator(&ns);
    assert!(wait_for_condition(&ns, "db", "Warning", "TemplateOutdated").contains("storage.SSD"));
    assert_eq!(mounts(&ns, "db-be"), ["data /opt/apache-doris/be/storage"]);
    edit(&ns, "db", json!({"beSpec": {"liveTimeout": 9}}));
    assert_eq!(
        mounts(&ns, "db-be"),
        ["data /opt/apache-doris/be/storage.SSD"]
    );
}

#[test]
fn a_deleted_claim_loses_apaches_finalizer_even_after_its_cluster_has_gone() {
    let site = Site::new("finalizer");
    site.apply(manifest("db", json!({})));
    for cluster in ["db", "gone"] {
        let name = format!("data-{cluster}-be-7");
        let labels = json!({"app.doris.ownerreference/name": format!("{cluster}-be"), "app.kubernetes.io/component": "be"});
        let metadata = json!({"name": name, "labels": labels, "finalizers": ["selectdb.doris.com/pvc-finalizer"]});
        site.create(json!({"apiVersion": "v1", "kind": CLAIM, "metadata": metadata, "spec": volume("", "", "1Gi")["persistentVolumeClaimSpec"]}));
        site.delete(CLAIM, &name);
        site.wait_until_gone(CLAIM, &name);
    }
}

#[test]
fn a_shared_claim_is_checked_and_running_pods_wait_for_it_to_exist() {
    let site = Site::new("shared");
    site.apply(manifest("db", json!({})));
    wait_until_ready(&site, "db");
    let shared = json!({"persistentVolumeClaimName": "data-jars", "mountPath": "/jars", "supportComponents": ["be"]});
    edit(
        &site,
        "db",
        json!({"sharedPersistentVolumeClaims": [shared]}),
    );
    assert!(
        wait_for_condition(&site, "db", "Degraded", "CheckSharePVC")
            .contains("data-jars does not exist")
    );
    assert_eq!(generation(&site, "db-be"), 1);

    let spec = volume("", "", "1Gi")["persistentVolumeClaimSpec"].take();
    site.create(
        json!({"apiVersion": "v1", "kind": CLAIM, "metadata": {"name": "data-jars"}, "spec": spec}),
    );
    assert!(
        wait_for_condition(&site, "db", "Warning", "CheckSharePVC").contains("not ReadWriteMany")
    );
    wait_until("the mount", || {
        mounts(&site, "db-be") == ["data-jars /jars"]
    });
    assert_eq!(generation(&site, "db-fe"), 1);
}

/// The steps of the manual's "Adding a volume", with fewer replicas in the spec meanwhile.
#[test]
fn a_stateful_set_replaced_under_its_pods_keeps_them_all_and_says_which_to_restart() {
    let site = Site::new("replace");
    let data = volume("data", "", "1Gi");
    site.apply(manifest(
        "db",
        json!({"beSpec": {"replicas": 2, "persistentVolumes": [data]}}),
    ));
    wait_until_ready(&site, "db");
    let volumes = json!([data, volume("data-log", "/log", "1Gi")]);
    edit(
        &site,
        "db",
        json!({"beSpec": {"replicas": 1, "persistentVolumes": volumes}}),
    );
    site.try_delete(
        "StatefulSet",
        "db-be",
        json!({"propagationPolicy": "Orphan"}),
    )
    .unwrap();
    for pod in ["db-be-0", "db-be-1"] {
        wait_until("the pod to be named", || {
            wait_for_condition(&site, "db", "Degraded", "PodLacksVolume").contains(pod)
        });
        assert_eq!(site.get("StatefulSet", "db-be")["spec"]["replicas"], 2);
        site.delete("Pod", pod);
        site.wait("Pod", pod, "the new volume", |pod| {
            pod["spec"]["containers"].to_string().contains("data-log")
        });
    }
    edit(&site, "db", json!({"beSpec": {"replicas": 2}}));
    wait_until_ready(&site, "db");
}

#[test]
fn a_new_cluster_gets_claims_unasked_and_one_that_runs_without_them_is_only_told() {
    let site = Site::new("default-claims");
    let usual = json!({"feSpec": {"ephemeral": null}, "beSpec": {"ephemeral": null}});
    site.apply(manifest("db", usual.clone()));
    site.apply(manifest("old", json!({})));
    assert_eq!(
        condition(&wait_until_ready(&site, "db"), "Warning")["status"],
        "False"
    );
    wait_until_ready(&site, "old");

    let before = generation(&site, "old-be");
    edit(&site, "old", usual);
    let warning = wait_for_condition(&site, "old", "Warning", "DataNotPersistent");
    assert!(warning.contains("ephemeral: true"), "{warning}");
    assert_eq!(generation(&site, "old-be"), before);
    assert_eq!(
        e2e::fe::rig::names(&site, "PersistentVolumeClaim"),
        ["doris-data-db-be-0", "doris-meta-db-fe-0"]
    );

    let before = generation(&site, "db-be");
    edit(
        &site,
        "db",
        json!({"beSpec": {"persistentVolumes": [volume("doris-data", "", "200Gi")]}}),
    );
    // This API server has no default class, so the claim cannot grow. It must be the one that is tried.
    site.wait(KIND, "db", "the refusal", |db| {
        db["status"]["conditions"]
            .to_string()
            .contains("doris-data-db-be-0")
    });
    assert_eq!(generation(&site, "db-be"), before);
}

#[test]
fn a_cluster_whose_claims_would_be_anothers_is_refused() {
    let site = Site::new("shared-claims");
    let with = |name| json!({"feSpec": {"persistentVolumes": [volume(name, "", "1Gi")]}});
    site.apply(manifest("db", with("data-eu")));
    wait_until_ready(&site, "db");
    site.apply(manifest("eu-db", with("data")));
    let message = wait_for_condition(&site, "eu-db", "Degraded", "NameTaken");
    assert!(
        message.contains("data-eu-db-fe-0 holds the data of db-fe"),
        "{message}"
    );
    assert!(site.try_get("StatefulSet", "eu-db-fe").is_err());
}
