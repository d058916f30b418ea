//! Claims, and the paths that they hold.

use e2e::doris::config_map;
use e2e::harness::{each, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

/// The volumes of a template's Doris container, as `name path`.
fn mounts(template: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mounts = each(&template["spec"]["containers"][0]["volumeMounts"]);
    mounts
        .map(|mount| text(&mount["name"]) + " " + &text(&mount["mountPath"]))
        .collect()
}

#[test]
fn claims_grow_and_a_new_claim_is_reported_without_holding_up_other_edits() {
    let rig = Rig::empty();
    rig.apply(json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "growing"},
        "provisioner": "example.com/disk", "allowVolumeExpansion": true,
    }));
    let growing = |size| {
        let mut volume = volume(size);
        volume["persistentVolumeClaimSpec"]["storageClassName"] = "growing".into();
        volume
    };
    let mut spec = one_group(1, json!({"persistentVolumes": [growing("1Gi")]}));
    spec["feSpec"] = json!({"persistentVolumes": [growing("1Gi")]});
    rig.launch(spec);
    let before = mounts(&rig.template("fe"));

    let mut extra = growing("1Gi");
    extra["mountPaths"] = json!(["/opt/apache-doris/fe/plugins"]);
    let mut spec = one_group(2, json!({"persistentVolumes": [growing("2Gi")]}));
    spec["feSpec"] = json!({"persistentVolumes": [growing("3Gi"), extra]});
    rig.edit(spec);
    assert_eq!(
        rig.reported(
            "Warning",
            "no claim can be added for /opt/apache-doris/fe/plugins"
        ),
        "ImmutableField"
    );
    rig.settle(&["cg1-0", "cg1-1", "fe-0"]);
    let sizes = [
        ("file-cache-db-cg1-0", "2Gi"),
        ("file-cache-db-cg1-1", "2Gi"),
        ("doris-meta-db-fe-0", "3Gi"),
    ];
    for (claim, size) in sizes {
        rig.wait(
            "PersistentVolumeClaim",
            claim,
            "the claim to grow",
            |claim| claim["spec"]["resources"]["requests"]["storage"] == size,
        );
    }
    assert_eq!(mounts(&rig.template("fe")), before);
    assert_eq!(rig.history("stop"), [""; 0]);
}

#[test]
fn the_conf_places_logs_and_caches_and_a_bad_one_changes_nothing() {
    let rig = Rig::empty();
    let conf = |caches: &str| {
        config_map(
            "be",
            "be.conf",
            &format!("LOG_DIR=\"/var/logs/\"\nfile_cache_path = {caches}\n"),
        )
    };
    rig.apply(conf(
        r#"[{"path":"/ssd1/cache","total_size":1024},{"path":"/ssd2/cache","total_size":1024}]"#,
    ));
    rig.apply(config_map(
        "ms",
        "doris_cloud.conf",
        "brpc_listen_port = 5100\n",
    ));
    let mut spec = one_group(
        1,
        json!({"configMaps": [{"name": "be"}], "logNotStore": false}),
    );
    spec["metaService"] = json!({"configMaps": [{"name": "ms"}]});
    rig.launch(spec);
    let template = rig.template("cg1");
    assert_eq!(
        mounts(&template)[1..4],
        [
            "logs /var/logs",
            "ssd2-cache /ssd2/cache",
            "cache /ssd1/cache"
        ]
    );
    let ports = json!([{"name": "brpc-port", "containerPort": 5100, "protocol": "TCP"}]);
    assert_eq!(rig.template("ms")["spec"]["containers"][0]["ports"], ports);
    assert_eq!(
        *env(&rig.template("fe"), "MS_ENDPOINT"),
        format!("db-ms.{}:5100", rig.name)
    );

    rig.apply(conf(r#"[{"path":"/ssd1/cache",}]"#));
    assert_eq!(
        rig.reported("Degraded", "be.conf line 2: file_cache_path"),
        "ConfInvalid"
    );
    assert_eq!(rig.template("cg1"), template);
}

#[test]
fn fe_metadata_that_would_go_with_its_pod_gets_a_warning_and_no_restart() {
    let rig = Rig::start(json!({"feSpec": {"persistentVolumes": null, "ephemeral": true}}));
    rig.edit(json!({"feSpec": {"ephemeral": null}}));
    assert_eq!(
        rig.reported("Warning", "/opt/apache-doris/fe/doris-meta"),
        "DataNotPersistent"
    );
    rig.edit(json!({"feSpec": {"annotations": {"restart": "1"}}}));
    assert_eq!(
        rig.reported("Degraded", "the cluster's metadata"),
        "NoPersistentVolume"
    );
    assert_eq!(rig.history("stop"), [""; 0]);

    // A claim for the logs alone leaves the metadata on the container's own disk.
    let rig = Rig::empty();
    let mut logs = volume("1Gi");
    logs["mountPaths"] = json!(["/opt/apache-doris/fe/log"]);
    rig.launch(json!({"feSpec": {"persistentVolumes": [logs], "ephemeral": true}}));
    rig.edit(json!({"feSpec": {"ephemeral": null}}));
    assert_eq!(
        rig.reported("Warning", "/opt/apache-doris/fe/doris-meta"),
        "DataNotPersistent"
    );
}

#[test]
fn claims_of_the_operator_are_created_and_can_be_deleted() {
    let mut own = volume("1Gi");
    own["provisioner"] = "operator".into();
    let spec = |replicas| one_group(replicas, json!({"persistentVolumes": [own]}));
    let rig = Rig::start(spec(2));
    let claim = rig.get("PersistentVolumeClaim", "file-cache-db-cg1-1");
    assert_eq!(
        claim["metadata"]["annotations"]["apache.doris.org/pvc-manager"],
        "operator"
    );
    // Apache's operator puts this on, and never takes it off.
    let finalizers = json!({"metadata": {"finalizers": ["apache.doris.org/pvc-finalizer"]}});
    rig.patch("PersistentVolumeClaim", "file-cache-db-cg1-1", finalizers);
    rig.edit(spec(1));
    wait_until("the claim to go", || rig.claimed() == ["cg1-0", "fe-0"]);
}
