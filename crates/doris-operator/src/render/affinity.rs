//! Where pods prefer to run.

use serde_json::{Value, json};

use super::Inputs;
use crate::crd::Component;
use crate::names;

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const HOST: &str = "kubernetes.io/hostname";

/// The user's affinity with our preferences added.
pub fn of(cluster: &str, component: Component, inputs: &Inputs) -> Value {
    let term = |weight: u8, selector: Value| json!({"weight": weight, "podAffinityTerm": {"labelSelector": selector, "topologyKey": HOST}});
    let is = |key: &str, value: &str| json!({"key": key, "operator": "In", "values": [value]});
    let pods_of = |other: Component| {
        let mut expressions = vec![is(names::COMPONENT, other.name())];
        if inputs.spread_within_cluster {
            expressions.push(is(names::OWNER, &other.stateful_set(cluster)));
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
        terms.insert(0, term(20, pods_of(component)))
    });
    match (component, inputs.colocate) {
        (Component::Be, true) => edit("podAffinity", &|terms| {
            terms.push(term(15, pods_of(Component::Fe)))
        }),
        // Apache's operator adds this term, which matches no pod. One that did match would move
        // the backends of existing clusters.
        (Component::Be, false) => edit("podAntiAffinity", &|terms| {
            terms.push(term(80, json!({"matchLabels": {HOST: "fe"}})))
        }),
        (Component::Broker, true) => edit("podAffinity", &|terms| {
            terms.push(term(20, pods_of(Component::Be)))
        }),
        _ => {}
    }
    affinity
}
