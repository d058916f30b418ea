//! Services converge on the spec, and keep the addresses and node ports that they were given.

use serde_json::{Value, json};

use super::edit::Edit;
use super::manifests;
use crate::api::is_default;
use crate::cluster::model::{Cluster, Service, ServiceShape, Workload};
use crate::cluster::observe::{LiveService, ServiceRecord};
use crate::cluster::plan::state::GroupState;
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names;
use crate::reason::Reason;

pub fn writes(cluster: &Cluster, state: &mut GroupState, workload: &Workload) -> Vec<Write> {
    let adopting = state.set().is_some() && !workload.template.is_recorded();
    let write = |wanted: &Service| {
        let mut record = ServiceRecord {
            annotations: wanted.annotations.keys().cloned().collect(),
            adopted_against: None,
            extra: wanted.extra.clone(),
        };
        let Some(live) = state
            .live
            .services
            .iter()
            .find(|live| live.meta.name == wanted.name)
        else {
            let mut object = manifests::service(cluster, wanted);
            if !is_default(&record) {
                object["metadata"]["annotations"][names::APPLIED] = encode(&record);
            }
            return Some(Write::create(ObjectKind::Service, object));
        };
        let mut edit = Edit::new(cluster, &live.meta, &wanted.labels);
        let target = with_live_node_ports(&wanted.shape, &live.shape);
        let as_adopted = adopting || live.record.adopted_against.as_deref() == Some(&wanted.shape);
        if as_adopted && cuts_off_clients(&target, &live.shape) {
            record.adopted_against = Some(Box::new(wanted.shape.clone()));
            let (field, name) = (&state.group.field, &wanted.name);
            state.problems.warn(
                Reason::ServiceDiffers,
                format!("{field}.service: Service {name} was adopted with another type or other node ports, and keeps them until this field or a port changes"),
            );
        } else if target != live.shape {
            edit.set_spec(&json!(live.shape), &json!(target));
        }
        set_extra(&mut edit, wanted, live);
        annotate(&mut edit, wanted, live, &record);
        edit.finish(ObjectKind::Service)
            .filter(|_| !live.meta.deleting)
    };
    workload.services.iter().filter_map(write).collect()
}

/// Sets the fields of `service.spec`, and removes those that have left it. What the API server or
/// a user has added inside them stays.
fn set_extra(edit: &mut Edit, wanted: &Service, live: &LiveService) {
    fn has(live: &Value, wanted: &Value) -> bool {
        match wanted.as_object() {
            Some(fields) => fields.iter().all(|(key, field)| has(&live[key], field)),
            None => live == wanted,
        }
    }
    if wanted.extra.is_empty() && live.record.extra.is_empty() {
        return;
    }
    let stored = serde_json::from_str(&live.rest).unwrap_or_default();
    let extra = json!(wanted.extra);
    let edited = common::status::merge_patch(&json!(live.record.extra), &extra);
    let Some(Value::Object(patch)) = edited.or_else(|| (!has(&stored, &extra)).then_some(extra))
    else {
        return;
    };
    let fields: Vec<_> = patch.keys().map(String::as_str).collect();
    edit.note(format!("change {}", fields.join(", ")));
    for (field, value) in patch {
        edit.patch["spec"][field] = value;
    }
}

fn encode(record: &ServiceRecord) -> Value {
    if is_default(record) {
        Value::Null
    } else {
        json!(record).to_string().into()
    }
}

fn with_live_node_ports(wanted: &ServiceShape, live: &ServiceShape) -> ServiceShape {
    let mut target = wanted.clone();
    if target.type_ == "ClusterIP" {
        return target;
    }
    for port in target
        .ports
        .iter_mut()
        .filter(|port| port.node_port.is_none())
    {
        let given = live
            .ports
            .iter()
            .find(|old| old.name == port.name)
            .and_then(|old| old.node_port);
        port.node_port =
            given.filter(|_| wanted.ports.iter().all(|other| other.node_port != given));
    }
    target
}

fn cuts_off_clients(target: &ServiceShape, live: &ServiceShape) -> bool {
    let is_kept = |node_port| {
        target
            .ports
            .iter()
            .any(|port| port.node_port == Some(node_port))
    };
    target.type_ != live.type_
        || !live
            .ports
            .iter()
            .filter_map(|port| port.node_port)
            .all(is_kept)
}

/// Annotations that others added, such as a cloud's controller, stay.
fn annotate(edit: &mut Edit, wanted: &Service, live: &LiveService, record: &ServiceRecord) {
    let keys = live
        .record
        .annotations
        .iter()
        .chain(wanted.annotations.keys());
    let mut changed: serde_json::Map<String, Value> = keys
        .filter(|&key| {
            key != names::APPLIED && wanted.annotations.get(key) != live.annotations.get(key)
        })
        .map(|key| (key.clone(), json!(wanted.annotations.get(key))))
        .collect();
    if !changed.is_empty() {
        edit.note("change its annotations");
    } else if *record != live.record {
        edit.note("update its record");
    } else {
        return;
    }
    changed.insert(names::APPLIED.into(), encode(record));
    edit.patch["metadata"]["annotations"] = changed.into();
}
