//! Where pods prefer to run.

use serde_json::{Value, json};

use super::inputs::{Identity, Inputs};
use crate::cluster::model::Role;
use crate::names;

const HOST: &str = "kubernetes.io/hostname";

/// The user's affinity, with the preferences of a DorisCluster's group added.
pub fn of(identity: &Identity, inputs: &Inputs) -> Value {
    let role = identity.role;
    let pods_of = |other: Role| {
        let mut expressions = vec![is(names::COMPONENT, other.name())];
        if inputs.spread_within_cluster {
            let others = format!("{}-{}", identity.cluster, other.name());
            let set = if other == role {
                &identity.set_name
            } else {
                &others
            };
            expressions.push(is(names::OWNER, set));
        }
        expressions
    };
    let near = |weight, other| term(weight, json!({"matchExpressions": pods_of(other)}));
    let mut affinity = apart_from(inputs, pods_of(role));
    let (kind, last) = match (role, inputs.colocate) {
        (Role::Be, true) => ("podAffinity", near(15, Role::Fe)),
        // Apache's operator adds this term, which matches no pod. A term that did match would move the
        // backends of existing clusters.
        (Role::Be, false) => (
            "podAntiAffinity",
            term(80, json!({"matchLabels": {HOST: "fe"}})),
        ),
        (Role::Broker, true) => ("podAffinity", near(20, Role::Be)),
        _ => return affinity,
    };
    edit_terms(&mut affinity[kind], |terms| terms.push(last));
    affinity
}

/// The user's affinity, after a preference for nodes that run no pod that matches `expressions`.
pub fn apart_from(inputs: &Inputs, expressions: Vec<Value>) -> Value {
    let mut affinity = json!(inputs.spec.affinity);
    let first = term(20, json!({"matchExpressions": expressions}));
    edit_terms(&mut affinity["podAntiAffinity"], |terms| {
        terms.insert(0, first)
    });
    affinity
}

/// An expression that matches one value of a label.
pub fn is(key: &str, value: &str) -> Value {
    json!({"key": key, "operator": "In", "values": [value]})
}

fn term(weight: u8, selector: Value) -> Value {
    json!({"weight": weight, "podAffinityTerm": {"labelSelector": selector, "topologyKey": HOST}})
}

fn edit_terms(affinity: &mut Value, edit: impl FnOnce(&mut Vec<Value>)) {
    let terms = &mut affinity["preferredDuringSchedulingIgnoredDuringExecution"];
    let mut list = terms.as_array().cloned().unwrap_or_default();
    edit(&mut list);
    *terms = list.into();
}
