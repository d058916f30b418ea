//! Where pods prefer to run.

use serde_json::{Value, json};

use super::inputs::{Identity, Inputs};
use crate::model::{Role, names};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const HOST: &str = "kubernetes.io/hostname";

/// The user's affinity with our preferences added.
pub fn of(identity: &Identity, inputs: &Inputs) -> Value {
    let role = identity.role;
    let term = |weight: u8, selector: Value| json!({"weight": weight, "podAffinityTerm": {"labelSelector": selector, "topologyKey": HOST}});
    let is = |key: &str, value: &str| json!({"key": key, "operator": "In", "values": [value]});
    let pods_of = |other: Role| {
        let mut expressions = vec![is(names::COMPONENT, other.name())];
        if inputs.spread_within_cluster {
            let others = format!("{}-{}", identity.cluster, other.name());
            expressions.push(is(
                names::OWNER,
                if other == role {
                    &identity.set_name
                } else {
                    &others
                },
            ));
        }
        json!({"matchExpressions": expressions})
    };

    let mut affinity = json!(inputs.spec.affinity);
    let mut edit = |kind: &str, change: &dyn Fn(&mut Vec<Value>)| {
        let terms = &mut affinity[kind][PREFERRED];
        let mut list = terms.as_array().cloned().unwrap_or_default();
        change(&mut list);
        *terms = list.into();
    };
    edit("podAntiAffinity", &|terms| {
        terms.insert(0, term(20, pods_of(role)))
    });
    match (role, inputs.colocate) {
        (Role::Be, true) => edit("podAffinity", &|terms| {
            terms.push(term(15, pods_of(Role::Fe)))
        }),
        // Apache's operator adds this term, which matches no pod. One that did match would move
        // the backends of existing clusters.
        (Role::Be, false) => edit("podAntiAffinity", &|terms| {
            terms.push(term(80, json!({"matchLabels": {HOST: "fe"}})))
        }),
        (Role::Broker, true) => edit("podAffinity", &|terms| {
            terms.push(term(20, pods_of(Role::Be)))
        }),
        _ => {}
    }
    affinity
}
