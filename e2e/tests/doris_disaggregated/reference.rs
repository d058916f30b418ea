//! Apache's own CRD and examples, which `REFERENCE_DIR` holds.

use std::path::{Path, PathBuf};

use e2e::doris::{config_map, is_ready};
use e2e::harness::{Cluster, Nodes, each, name_of, read_yaml};
use serde_json::{Value, json};

use crate::rig::*;

fn folder() -> PathBuf {
    let reference = std::env::var_os("REFERENCE_DIR").expect("set REFERENCE_DIR");
    Path::new(&reference).join("upstream/doris-operator/disaggregated")
}

/// The six examples, with their placeholders filled in, and the ConfigMaps that they name. Each
/// gets a name of its own. FoundationDB's ConfigMap is in `namespace`.
pub fn examples(namespace: &str) -> Vec<Value> {
    let mut all = vec![
        config_map(
            "ms-configmap",
            "doris_cloud.conf",
            "brpc_listen_port = 5000\n",
        ),
        config_map(
            "fe-configmap",
            "fe.conf",
            "enable_fqdn_mode = true\nLOG_DIR = ${DORIS_HOME}/log\n",
        ),
        config_map(
            "be-configmap",
            "be.conf",
            "LOG_DIR=\"${DORIS_HOME}/log/\"\n",
        ),
        config_map("test-cluster-config", "cluster-file", FDB),
    ];
    let files = std::fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for file in files {
        let stem = file.file_stem().unwrap().to_str().unwrap();
        if stem.starts_with("ddc-") {
            let mut cluster = read_yaml(&file).pop().unwrap();
            cluster["metadata"]["name"] = stem.into();
            let fdb = &mut cluster["spec"]["metaService"]["fdb"];
            *fdb = match fdb["address"].is_string() {
                true => json!({"address": FDB}),
                false => {
                    json!({"configMapNamespaceName": {"namespace": namespace, "name": "test-cluster-config"}})
                }
            };
            all.push(cluster);
        }
    }
    assert_eq!(
        all.iter().filter(|object| object["kind"] == KIND).count(),
        6
    );
    all
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_reference_examples_apply_unchanged_and_run() {
    let ns = Cluster::shared().namespace("examples");
    let _nodes = Nodes::start(&ns);
    let _operator = Cluster::shared()
        .controller(e2e::doris::OPERATOR)
        .watching(&ns)
        .start();
    for file in std::fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if file
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with("ddc-")
        {
            let mut kubectl = Cluster::shared().kubectl();
            kubectl.args([
                "apply",
                "--dry-run=server",
                "--validate=strict",
                "-n",
                &ns.name,
                "-f",
            ]);
            assert!(e2e::tools::output(kubectl.arg(file)).contains("created"));
        }
    }
    examples(&ns.name)
        .into_iter()
        .for_each(|object| drop(ns.apply(object)));
    for cluster in ns.list(KIND, "") {
        let cluster = ns.wait(KIND, name_of(&cluster), "the example to be ready", is_ready);
        assert_eq!(cluster["status"]["clusterHealth"]["health"], "green");
    }
    let ports = ns.get("Service", "ddc-service-nodeport-fe")["spec"]["ports"].take();
    let node_ports: Vec<_> = each(&ports).map(|port| &port["nodePort"]).collect();
    assert_eq!(node_ports, [31001, 31002, 31003, 31004]);
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn under_the_reference_crd_a_cluster_turns_green_and_comes_to_rest() {
    let cluster = Cluster::start();
    cluster.install(e2e::doris::OPERATOR);
    cluster.delete("CustomResourceDefinition", CRD);
    cluster.wait_until_gone("CustomResourceDefinition", CRD);
    let file = "disaggregated.cluster.doris.com_dorisdisaggregatedclusters.yaml";
    cluster.create(read_yaml(folder().join(file)).remove(0));
    cluster.wait_for_crd(CRD);
    let ns = cluster.namespace("their-crd");
    let _nodes = Nodes::start(&ns);
    let operator = cluster
        .controller(e2e::doris::OPERATOR)
        .watching(&ns)
        .start();
    let groups = [group("cg1", 1, json!({"ephemeral": null}))];
    ns.apply(manifest(
        json!({"generatePasswords": null, "computeGroups": groups}),
    ));
    let green = ns.wait(KIND, NAME, "green", |it| {
        it["status"]["clusterHealth"]["health"] == "green"
    });
    assert_eq!(green["status"]["conditions"], Value::Null);
    let writes = operator.wait_until_quiet(std::time::Duration::from_secs(2));
    ns.patch(
        KIND,
        NAME,
        json!({"metadata": {"annotations": {"look": "again"}}}),
    );
    assert_eq!(
        operator.wait_until_quiet(std::time::Duration::from_secs(2)),
        writes
    );
}
