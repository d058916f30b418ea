//! Apache's operator, run beside ours. Its SQL connections go to cluster addresses, so a test must
//! give it no cause to open one: never lower `feSpec.replicas` while it runs, and never shrink,
//! remove or edit a compute group.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;

use serde_json::{Value, json};

use super::{KIND, OPERATOR, merge};
use crate::harness::{
    Api, Cluster, Controller, Launch, Namespace, each, free_address, name_of, text,
};

const DISAGGREGATED: &str = "DorisDisaggregatedCluster";

/// Starts `program` for one namespace, or for all if that is empty. Also gives its metrics' address.
pub fn start(cluster: &Cluster, program: &Path, namespace: &str) -> (Controller, SocketAddr) {
    let metrics = free_address();
    (
        launch(cluster, program, namespace, metrics).start(),
        metrics,
    )
}

/// Starts `program` with its controller of disaggregated clusters, for those that `ns` has now.
/// Create no more of them while it runs.
///
/// It would ask FE for the id of any compute group whose status has none, so each gets one first.
pub fn start_disaggregated(cluster: &Cluster, program: &Path, ns: &Namespace) -> Controller {
    for object in ns.list(DISAGGREGATED, "") {
        let name = name_of(&object);
        let known = |group: &Value| {
            let id = text(&group["uniqueId"]);
            let set = format!("{name}-{id}").replace('_', "-");
            json!({
                "uniqueId": id, "computeGroupId": "given", "phase": "Reconciling",
                "statefulsetName": set, "serviceName": set,
            })
        };
        let groups: Value = each(&object["spec"]["computeGroups"]).map(known).collect();
        ns.patch(
            DISAGGREGATED,
            &format!("{name}/status"),
            json!({"status": null}),
        );
        ns.patch_status(DISAGGREGATED, name, json!({"computeGroupStatuses": groups}));
    }
    let launch = launch(cluster, program, &ns.name, free_address());
    launch.env("START_DISAGGREGATED_OPERATOR", true).start()
}

fn launch<'a>(
    cluster: &'a Cluster,
    program: &Path,
    namespace: &str,
    metrics: SocketAddr,
) -> Launch<'a> {
    cluster.install(OPERATOR);
    cluster.controller(OPERATOR).peer(program).args([
        format!("--namespace={namespace}"),
        format!("--metrics-bind-address={metrics}"),
        format!("--health-probe-bind-address={}", free_address()),
    ])
}

/// Whether each component of the spec has the phase `available`, which both operators report.
pub fn is_available(cluster: &Value) -> bool {
    ["fe", "be", "cn", "broker"].into_iter().all(|part| {
        cluster["spec"][format!("{part}Spec")].is_null()
            || cluster["status"][format!("{part}Status")]["componentCondition"]["phase"]
                == "available"
    })
}

/// Makes it look at `cluster` again: it can miss the moment at which FE becomes ready.
pub fn nudge(api: &Api, cluster: &Value) {
    let annotations = json!({"nudge": fastrand::u32(..).to_string()});
    api.patch(
        KIND,
        name_of(cluster),
        json!({"metadata": {"annotations": annotations}}),
    );
}

/// Every object that an operator made, without what the API server chose at random. `asked_for`
/// lists the node ports that a spec names.
pub fn made_objects(ns: &Namespace, asked_for: &[u16]) -> Value {
    let mut all = json!({});
    for kind in [
        "StatefulSet",
        "Service",
        "PersistentVolumeClaim",
        "HorizontalPodAutoscaler",
    ] {
        for mut object in ns.list(kind, "") {
            let is_headless = object["spec"]["clusterIP"] == "None";
            merge(
                &mut object,
                &json!({
                    "metadata": {"uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null, "managedFields": null},
                    "spec": {"clusterIP": is_headless, "clusterIPs": null, "volumeName": null},
                    "status": null,
                }),
            );
            edit_each(&mut object, "/metadata/ownerReferences", &|owner| {
                owner["uid"] = Value::Null
            });
            edit_each(&mut object, "/spec/ports", &|port| {
                if port["nodePort"].is_number()
                    && asked_for.iter().all(|asked| port["nodePort"] != *asked)
                {
                    port["nodePort"] = "any".into();
                }
            });
            let name = format!("{kind} {}", name_of(&object));
            all[name] = object;
        }
    }
    all
}

/// Edits each item of the list that the JSON pointer `list` names, if there is one.
pub fn edit_each(object: &mut Value, list: &str, edit: &dyn Fn(&mut Value)) {
    if let Some(Value::Array(items)) = object.pointer_mut(list) {
        items.iter_mut().for_each(edit);
    }
}

/// Each JSON pointer at which the two differ, with both values.
pub fn differences(theirs: &Value, ours: &Value) -> Vec<String> {
    let within = |key: &dyn std::fmt::Display, theirs, ours| -> Vec<String> {
        differences(theirs, ours)
            .iter()
            .map(|found| format!("/{key}{found}"))
            .collect()
    };
    match (theirs, ours) {
        (Value::Object(a), Value::Object(b)) => {
            let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
            keys.into_iter()
                .flat_map(|key| within(key, &theirs[key], &ours[key]))
                .collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => (0..a.len())
            .flat_map(|index| within(&index, &a[index], &b[index]))
            .collect(),
        _ if theirs == ours => Vec::new(),
        _ => vec![format!(": {theirs} became {ours}")],
    }
}

/// Takes out of an object of either operator the fields in which our defaults are safer.
pub fn without_our_defaults(object: &mut Value) {
    edit_each(object, "/spec/template/spec/containers", &|container| {
        container["startupProbe"]["failureThreshold"] = Value::Null;
        if let Some(Value::Array(env)) = container.get_mut("env") {
            // Apache's operator sets `PASSWD` in the place of `DORIS_ROOT`.
            let of_login = ["USER", "PASSWD", "DORIS_ROOT"];
            env.retain(|variable| !of_login.iter().any(|name| variable["name"] == *name));
        }
    });
    edit_each(object, "/spec/template/spec/initContainers", &|container| {
        container["resources"] = Value::Null
    });
    if let Some(grace) = object.pointer_mut("/spec/template/spec/terminationGracePeriodSeconds") {
        *grace = Value::Null;
    }
    let is_published = object["spec"]["type"]
        .as_str()
        .is_some_and(|it| it != "ClusterIP");
    if is_published && let Some(Value::Array(ports)) = object.pointer_mut("/spec/ports") {
        let for_clients = ["http-port", "query-port", "webserver-port", "arrow-flight"];
        ports.retain(|port| for_clients.iter().any(|name| port["name"] == *name));
    }
}

/// Makes each cluster of `kind` do without the passwords and claims that only we give a new one.
pub fn decline_passwords_and_claims(ns: &Namespace, kind: &str) {
    for cluster in ns.list(kind, "") {
        let mut spec = cluster["spec"].clone();
        spec["generatePasswords"] = false.into();
        let decline = |group: &mut Value| group["ephemeral"] = true.into();
        for name in ["feSpec", "beSpec", "cnSpec"] {
            spec.get_mut(name).into_iter().for_each(decline);
        }
        edit_each(&mut spec, "/computeGroups", &decline);
        ns.patch(kind, name_of(&cluster), json!({"spec": spec}));
    }
}
