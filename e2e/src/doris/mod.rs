//! Fixtures for doris-operator.

pub mod apache;
mod bench;
mod bench_features;
mod chaos;
mod churn;
mod fleet;
pub mod frontends;
mod inherited;
pub mod pki;
mod stress;
pub mod zones;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;
use serde_json::{Value, json};

pub use self::bench::bench;
pub use self::chaos::scenarios;
pub use self::churn::churn;
pub use self::inherited::{LONG_AGO, inherit, wait_for_pods};
pub use self::stress::{growth, stress};
use crate::harness::{Api, Controller, condition, name_of, wait_until};

pub const OPERATOR: &str = "doris-operator";
pub const KIND: &str = "DorisCluster";
/// The annotation in which the operator records what it applied.
pub const APPLIED: &str = "doris.selectdb.com/applied";

/// Applies a JSON merge patch to `value`.
pub fn merge(value: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else {
        return value.clone_from(patch);
    };
    if !value.is_object() {
        *value = json!({});
    }
    for (key, field) in fields {
        match field {
            Value::Null => drop(value.as_object_mut().unwrap().remove(key)),
            field => merge(&mut value[key], field),
        }
    }
}

/// A cluster of one FE and one BE whose root has no password, with `extra` merged into its spec.
pub fn manifest(name: &str, extra: Value) -> Value {
    let mut spec = json!({"generatePasswords": false, "feSpec": component("fe", 1), "beSpec": component("be", 1)});
    merge(&mut spec, &extra);
    json!({"apiVersion": "doris.selectdb.com/v1", "kind": KIND, "metadata": {"name": name}, "spec": spec})
}

/// It has no claim until a test gives it one.
pub fn component(program: &str, replicas: u32) -> Value {
    json!({"ephemeral": true, "replicas": replicas, "image": format!("apache/doris:{program}-2.1.8")})
}

/// An entry of `persistentVolumes`. `path` may be empty.
pub fn volume(name: &str, path: &str, size: &str) -> Value {
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    json!({"name": name, "mountPath": path, "persistentVolumeClaimSpec": claim})
}

pub fn config_map(name: &str, file: &str, text: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {file: text}})
}

pub fn secret(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})
}

/// A DorisUser, DorisBackup or the like, for the cluster `db`.
pub fn object(kind: &str, name: &str, extra: Value) -> Value {
    let mut spec = json!({"clusterName": "db"});
    merge(&mut spec, &extra);
    json!({"apiVersion": "doris.selectdb.com/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// The values of a Secret, once it exists.
#[track_caller]
pub fn secret_texts(api: &Api, name: &str) -> BTreeMap<String, String> {
    let secret: Secret =
        serde_json::from_value(api.wait("Secret", name, "the Secret", |_| true)).unwrap();
    let entries = secret.data.into_iter().flatten();
    entries
        .map(|(key, value)| (key, String::from_utf8(value.0).unwrap()))
        .collect()
}

/// Whether the status describes the present spec.
pub fn is_observed(cluster: &Value) -> bool {
    cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
}

pub fn is_ready(cluster: &Value) -> bool {
    is_observed(cluster) && condition(cluster, "Ready")["status"] == "True"
}

#[track_caller]
pub fn wait_until_ready(api: &Api, name: &str) -> Value {
    api.wait(KIND, name, "the cluster to be ready", is_ready)
}

/// Waits until a condition is true for this reason, and gives its message.
#[track_caller]
pub fn wait_for_condition(api: &Api, name: &str, kind: &str, reason: &str) -> String {
    let cluster = api.wait(KIND, name, &format!("{kind} for {reason}"), |cluster| {
        let found = condition(cluster, kind);
        is_observed(cluster) && found["status"] == "True" && found["reason"] == reason
    });
    condition(&cluster, kind)["message"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Merges `patch` into a cluster's spec, and waits until the operator has acted on it.
#[track_caller]
pub fn edit(api: &Api, name: &str, patch: Value) -> Value {
    api.patch(KIND, name, json!({"spec": patch}));
    api.wait(KIND, name, "the edit to be observed", is_observed)
}

/// Shows that nothing happens: makes the operator pass over cluster `db` of `kind` three times, and
/// fails if `holds` is false after any of them.
#[track_caller]
pub fn holds_over_passes(
    operator: &Controller,
    api: &Api,
    kind: &str,
    what: &str,
    mut holds: impl FnMut() -> bool,
) {
    let passes = || operator.metric("doris_operator_reconcile_runs_total");
    for _ in 0..3 {
        let (before, mark) = (passes(), fastrand::u64(..).to_string());
        api.patch(
            kind,
            "db",
            json!({"metadata": {"annotations": {"look": mark}}}),
        );
        wait_until("another pass", || passes() > before);
        assert!(holds(), "it stopped being true that {what}");
    }
}

/// All that adoption must leave as it is, by kind and name.
pub fn fingerprint(api: &Api) -> Value {
    let mut all = json!({});
    for kind in [
        "StatefulSet",
        "Service",
        "Pod",
        "PersistentVolumeClaim",
        "HorizontalPodAutoscaler",
    ] {
        for object in api.list(kind, "") {
            let (meta, spec) = (&object["metadata"], &object["spec"]);
            let kept = match kind {
                "StatefulSet" => json!([
                    spec["template"],
                    spec["replicas"],
                    spec["volumeClaimTemplates"]
                ]),
                "Pod" => Value::Null,
                _ => spec.clone(),
            };
            all[format!("{kind} {}", name_of(&object))] =
                json!([meta["uid"], meta["deletionTimestamp"], kept]);
        }
    }
    all
}
