//! A Helm release, and the CRDs and pods that it installs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use e2e::chart;
use e2e::harness::{Cluster, Namespace, name_of, parse_yaml, read_yaml, values_file, wait_for};
use e2e::tools::{output, try_output};
use serde_json::{Value, json};

pub const CRD: &str = "CustomResourceDefinition";

/// A release named after its controller, in a namespace that admits only `restricted` pods.
pub struct Release<'a> {
    pub cluster: &'a Cluster,
    pub name: &'a str,
    pub ns: Namespace,
}

impl<'a> Release<'a> {
    pub fn new(cluster: &'a Cluster, name: &'a str) -> Self {
        let ns = cluster.namespace(name);
        restrict(cluster, &ns);
        Self { cluster, name, ns }
    }

    pub fn helm(&self, verb: &str) -> Command {
        let mut helm = self.cluster.helm();
        helm.args([verb, self.name, "--namespace", &self.ns.name]);
        helm
    }

    /// Installs or upgrades, and gives Helm's output, notes included.
    pub fn try_deploy(
        &self,
        chart: &Path,
        values: Value,
        flags: &[&str],
    ) -> Result<String, String> {
        let mut helm = self.helm("upgrade");
        helm.arg(chart).args(["--install", "--reset-values"]);
        try_output(helm.arg("--values").arg(values_file(&values)).args(flags))
    }

    #[track_caller]
    pub fn deploy(&self, values: Value) -> String {
        self.try_deploy(&chart(self.name), values, &[]).unwrap()
    }

    /// The objects that Helm installed.
    pub fn objects(&self) -> Vec<Value> {
        let get = ["get", "manifest", self.name, "--namespace", &self.ns.name];
        parse_yaml(&output(self.cluster.helm().args(get)))
    }

    pub fn deployment(&self) -> Value {
        self.ns.get("Deployment", self.name)
    }

    /// Whether its ServiceAccount may do this. `resource` is `plural[.group][/name]`.
    pub fn may(&self, verb: &str, resource: &str, namespace: &str) -> bool {
        self.cluster
            .may((&self.ns.name, self.name), verb, resource, namespace)
    }
}

pub fn restrict(cluster: &Cluster, ns: &Namespace) {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    cluster.patch(
        "Namespace",
        &ns.name,
        json!({"metadata": {"labels": labels}}),
    );
}

/// A pod of a controller's Deployment, which shows that the namespace admitted it.
#[track_caller]
pub fn admitted_pod(ns: &Namespace, controller: &str) -> Value {
    let selector = format!("app.kubernetes.io/name={controller}");
    wait_for(&format!("a pod of {controller}"), || {
        ns.list("Pod", &selector).pop()
    })
}

pub fn container(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

/// The CRDs in a controller's chart.
pub fn crds(controller: &str) -> Vec<Value> {
    if chart(controller).join("templates/crds.yaml").exists() {
        read_yaml(chart(controller).join("files/crds.yaml"))
    } else {
        Vec::new()
    }
}

/// The fields that a CRD allows in `spec`.
pub fn spec_fields(crd: &mut Value) -> &mut Value {
    &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
}

/// Creates an example of the CRD's kind, as a user's own object, and gives it.
pub fn create_example(ns: &Namespace, controller: &str, crd: &Value) -> Value {
    ns.wait_for_crd(name_of(crd));
    let folder = fs::read_dir(e2e::root().join("examples").join(controller)).unwrap();
    let mut files: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|end| end == "yaml"));
    files.sort();
    let example = (files.iter().flat_map(read_yaml))
        .find(|object| object["kind"] == crd["spec"]["names"]["kind"]);
    ns.create(example.expect("an example of each kind"))
}

/// Fails unless `object` is still there, as the same object with the same spec.
#[track_caller]
pub fn assert_kept(ns: &Namespace, object: &Value) {
    let live = ns.get(object["kind"].as_str().unwrap(), name_of(object));
    assert_eq!(live["metadata"]["uid"], object["metadata"]["uid"]);
    assert_eq!(live["metadata"]["deletionTimestamp"], Value::Null);
    assert_eq!(live["spec"], object["spec"]);
}
