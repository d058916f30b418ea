//! Names that running clusters depend on, and inputs that the end-to-end tests do not reach.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::cluster::model::Workload;

/// A cluster whose only compute group has `fields`. It may mount the ConfigMap `c`, of `files`.
fn model(fdb: Value, mut fields: Value, files: &[(&str, &str)]) -> Cluster {
    let meta = serde_json::from_value(json!({"name": "db", "namespace": "n"})).unwrap();
    (fields["uniqueId"], fields["image"]) = ("g".into(), "i".into());
    let spec = json!({"metaService": {"image": "i", "fdb": fdb}, "feSpec": {"image": "i"}, "computeGroups": [fields]});
    let files = files.iter().map(|&(name, text)| (name.into(), text.into()));
    let mut snapshot = Snapshot::default();
    snapshot.references.config_maps = [("c".into(), Arc::new(files.collect()))].into();
    DorisDisaggregatedCluster::model(&meta, &serde_json::from_value(spec).unwrap(), &snapshot)
}

fn workload(cluster: &Cluster, group: usize) -> &Workload {
    cluster.groups[group].workload.as_ref().unwrap()
}

/// The compute group's claims as `name path`, or the first reason that blocks it.
fn claims(mut fields: Value, conf: &str) -> Result<Vec<String>, String> {
    fields["configMaps"] = json!([{"name": "c"}]);
    fields["ephemeral"] = true.into();
    let cluster = model(json!({}), fields, &[("be.conf", &format!("{conf}\n"))]);
    let mut faults = cluster.groups[2].problems.blocking();
    if let Some(fault) = faults.find(|it| !it.message.contains("persistentVolumeClaimSpec")) {
        return Err(fault.message.clone());
    }
    let mounts = workload(&cluster, 2).mounts.iter();
    Ok(mounts
        .map(|it| {
            format!(
                "{} {}",
                it.name,
                it.path.trim_start_matches("/opt/apache-doris/")
            )
        })
        .collect())
}

#[test]
fn the_cluster_id_is_the_one_that_existing_clusters_have() {
    assert_eq!(
        section::cluster_id("default", "test-disaggregated-cluster"),
        1_751_150_972
    );
}

#[test]
fn claims_have_the_names_that_existing_clusters_have() {
    let listed = |paths: Value| json!({"persistentVolumes": [{}, {"mountPaths": paths}]});
    let cache = "/opt/apache-doris/be/file_cache";
    assert_eq!(
        claims(listed(json!([])), "").unwrap(),
        ["log be/log", "file-cache be/file_cache"]
    );
    assert_eq!(
        claims(listed(json!([cache, "/d/Disk.1/"])), "").unwrap(),
        [
            "log be/log",
            "disk-1 /d/Disk.1/",
            "be-file-cache be/file_cache"
        ]
    );
    let only_named = json!({"persistentVolumes": [{"mountPaths": ["/wal"]}]});
    assert_eq!(claims(only_named, "").unwrap(), ["wal /wal"]);
    let older = json!({"persistentVolume": {"mountPaths": [cache, "/wal"], "logNotStore": true}});
    assert_eq!(
        claims(older, "").unwrap(),
        ["be-storage0 be/file_cache", "be-storage1 /wal"]
    );
}

#[test]
fn logs_go_where_the_conf_has_doris_write_them() {
    let log = |conf| {
        claims(json!({"persistentVolume": {}}), conf)
            .unwrap()
            .remove(0)
    };
    assert_eq!(log("LOG_DIR=\"${DORIS_HOME}/log/\""), "be-log be/log");
    assert_eq!(log("LOG_DIR=$DORIS_HOME/logs"), "be-log be/logs");
    assert_eq!(log("LOG_DIR=/a\nsys_log_dir = ${LOG_DIR}/b"), "be-log /a/b");
    assert_eq!(log("sys_log_dir ="), "be-log be/log");
}

#[test]
fn a_cache_setting_that_doris_would_not_take_is_refused_by_line() {
    let caches = |value: &str| {
        claims(
            json!({"persistentVolume": {}}),
            &format!("\nfile_cache_path = {value}"),
        )
    };
    assert_eq!(
        caches(r#"[{"path":"${DORIS_HOME}/c/"}]"#).unwrap()[1],
        "be-storage0 be/c"
    );
    // Doris keeps this one in memory.
    assert_eq!(
        caches(r#"[{"path":"memory","storage":"memory"}]"#)
            .unwrap()
            .len(),
        1
    );
    for bad in [
        "/cache",
        r#"[{"total_size":1}]"#,
        r#"[{"path":"cache"}]"#,
        r#"[{"path":"/a"},{"path":"/a/"}]"#,
        "[]",
    ] {
        assert!(
            caches(bad)
                .unwrap_err()
                .contains("be.conf line 2: file_cache_path"),
            "{bad}"
        );
    }
}

#[test]
fn a_cluster_file_gives_one_connection_string_however_it_was_saved() {
    const LINE: &str = "doris:main@192.0.2.7:4500";
    for file in [
        LINE.to_owned(),
        format!("{LINE}\n"),
        format!("\u{feff}# DO NOT EDIT!\r\n\r\n {LINE} \r\n"),
    ] {
        let cluster = model(
            json!({"configMapNamespaceName": {"name": "c"}}),
            json!({}),
            &[("cluster-file", &file)],
        );
        let template = workload(&cluster, 0).template.render();
        let env = template["spec"]["containers"][0]["env"].as_array().unwrap();
        assert_eq!(
            env.last(),
            Some(&json!({"name": "FDB_ENDPOINT", "value": LINE}))
        );
        assert_eq!(cluster.groups[0].problems.iter().count(), 0);
    }
}

#[test]
fn the_stored_form_of_the_inputs_stays_readable() {
    let stored = r#"{"spec":{"image":"i"},"conf":{"custom":false,"ports":[],"fqdn":true,"tls":null,"graceSeconds":null,"krb5Path":""},"feAddress":"","fePort":9030,"emptyDirs":[{"name":"a","path":"/a"}],"fdb":"f","metaServicePort":5000}"#;
    let text = format!(r#"{{"inputs":{stored},"template":{{}}}}"#);
    let record = crate::cluster::observe::SetRecord::decode(&text, &"{}".into()).unwrap();
    let inputs: template::PodInputs = record
        .inputs(&crate::cluster::conf::Settings::default())
        .unwrap();
    let newer = r#","ssl":false,"httpAuth":false"#;
    assert_eq!(
        serde_json::to_string(&inputs).unwrap().replace(newer, ""),
        stored
    );
}
