//! `podTemplate` and `service.spec`: the user's fields, laid over ours by strategic merge.
//!
//! Lists such as `containers` merge by name, as with `kubectl patch`.

use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{PodTemplateSpec, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::inputs::Inputs;
use crate::api::Overlay;
use crate::cluster::model::{Group, Mount, Role, Service, ServiceShape, normalize};
use crate::problem::Problems;
use crate::reason::Reason;

/// `template` with `overlay` on top, normalized. [`check_pod`] says why an overlay is left out.
pub fn pod(template: Value, overlay: Option<&Overlay>) -> Value {
    let merged = || {
        let overlay: PodTemplateSpec = decode(overlay?, "").ok()?;
        let mut merged: PodTemplateSpec = serde_json::from_value(template.clone()).ok()?;
        merged.merge_from(overlay);
        // The API server fills each of these two from the other, so they must agree.
        let spec = merged.spec.as_mut()?;
        spec.service_account.clone_from(&spec.service_account_name);
        Some(json!(merged))
    };
    normalize(merged().unwrap_or(template))
}

/// Refuses what would break the selector, the ports, the data or the order of an upgrade.
pub fn check_pod(
    group: &Group,
    overlay: Option<&Overlay>,
    inputs: &Inputs,
    problems: &mut Problems,
) {
    let (ports, data) = (&inputs.conf.ports, &inputs.data);
    let field = format!("{}.podTemplate", group.field);
    let template: PodTemplateSpec = match overlay.map(|overlay| decode(overlay, &field)) {
        None => return,
        Some(Ok(template)) => template,
        Some(Err(message)) => return problems.block(Reason::InvalidSpec, message),
    };
    let mut refuse = |path: &str, why: &str| {
        problems.block(Reason::InvalidSpec, format!("{field}.{path}: {why}"))
    };
    let meta = template.metadata.unwrap_or_default();
    let spec = template.spec.unwrap_or_default();
    for (key, value) in meta.labels.iter().flatten() {
        if group.selector.get(key).is_some_and(|ours| ours != value) {
            refuse(
                "metadata.labels",
                &format!("{key} selects the pods, and cannot be changed"),
            );
        }
    }
    for (name, value) in [
        ("hostname", &spec.hostname),
        ("subdomain", &spec.subdomain),
        ("hostnameOverride", &spec.hostname_override),
    ] {
        if value.is_some() {
            refuse(
                &format!("spec.{name}"),
                "Doris knows each pod by the host name that it has",
            );
        }
    }
    if spec.host_network == Some(true) {
        let why = "the images' scripts would take the node's host name for the pod's";
        refuse("spec.hostNetwork", why);
    }
    if spec.service_account.is_some() {
        refuse("spec.serviceAccount", "use serviceAccountName");
    }
    for volume in spec.volumes.iter().flatten() {
        if data.iter().any(|mount| mount.name == volume.name) {
            refuse(
                "spec.volumes",
                &format!("{} is the claim that holds the data", volume.name),
            );
        }
    }
    let main = group.role.name();
    for (index, container) in spec.containers.iter().enumerate() {
        let (path, name) = (format!("spec.containers[{index}]"), &*container.name);
        if name == main && container.image.is_some() {
            let why = format!("set {}.image, so that the upgrade is checked", group.field);
            refuse(&format!("{path}.image"), &why);
        } else if name != main
            && (container.image.is_none() || Role::ALL.iter().any(|role| role.name() == name))
        {
            let why = format!(
                "Doris's container is called {main}; a sidecar needs an image, and a name that no Doris container has"
            );
            refuse(&format!("{path}.name"), &why);
        }
        for port in container.ports.iter().flatten() {
            let is_clash = |(ours, number): &&(String, u16)| {
                let same_number = i32::from(*number) == port.container_port;
                let same_name = port.name.as_ref() == Some(ours);
                let is_ours = name == main && same_number && (same_name || port.name.is_none());
                (same_number || same_name) && !is_ours
            };
            if let Some((ours, number)) = ports.iter().find(is_clash) {
                refuse(
                    &format!("{path}.ports"),
                    &format!("{ours} is Doris's port {number}; change it in the conf file"),
                );
            }
        }
        let mounts = container
            .volume_mounts
            .iter()
            .flatten()
            .filter(|_| name == main);
        for mount in mounts {
            let is_part = mount.sub_path.is_some() || mount.sub_path_expr.is_some();
            let hides = |it: &&Mount| {
                let is_the_same = it.name == mount.name && it.path == mount.mount_path && !is_part;
                it.holds(&mount.mount_path) && !is_the_same
            };
            if let Some(ours) = data.iter().chain(&inputs.shared).find(hides) {
                refuse(
                    &format!("{path}.volumeMounts"),
                    &format!(
                        "{} would hide data of the claim {}",
                        mount.mount_path, ours.name
                    ),
                );
            }
        }
    }
}

/// Lays `overlay` over `service`. `field` is the overlay's path in the spec.
pub fn service(service: &mut Service, overlay: &Overlay, field: &str, problems: &mut Problems) {
    let overlay: ServiceSpec = match decode(overlay, field) {
        Ok(overlay) => overlay,
        Err(message) => return problems.block(Reason::InvalidSpec, message),
    };
    let mut refuse = |path: &str, why: &str| {
        problems.block(Reason::InvalidSpec, format!("{field}.{path}: {why}"))
    };
    for (path, is_set, why) in [
        (
            "selector",
            overlay.selector.is_some(),
            "it must select Doris's pods",
        ),
        ("type", overlay.type_.is_some(), "use service.type"),
        (
            "externalName",
            overlay.external_name.is_some(),
            "the Service must lead to Doris's pods",
        ),
    ] {
        if is_set {
            refuse(path, why);
        }
    }
    let mut spec: ServiceSpec = serde_json::from_value(json!(service.shape)).unwrap_or_default();
    spec.merge_from(overlay);
    let mut shape = ServiceShape::take_from(&mut spec);
    for port in &mut shape.ports {
        port.protocol.get_or_insert_with(|| "TCP".to_owned());
        port.target_port.get_or_insert(IntOrString::Int(port.port));
    }
    for ours in &service.shape.ports {
        let mut namesakes =
            (shape.ports.iter()).filter(|port| port.name == ours.name || port.port == ours.port);
        if namesakes.any(|it| {
            (&it.name, it.port, &it.target_port, &it.protocol)
                != (&ours.name, ours.port, &ours.target_port, &ours.protocol)
        }) {
            let name = ours.name.as_deref().unwrap_or_default();
            refuse(
                "ports",
                &format!(
                    "{name} is Doris's port {}; change it in the conf file",
                    ours.port
                ),
            );
        }
    }
    service.shape = shape;
    service.extra = serde_json::from_value(json!(spec)).unwrap_or_default();
}

/// The error names the field and never quotes a value, which may be a password.
fn decode<T: DeserializeOwned + Serialize>(overlay: &Overlay, field: &str) -> Result<T, String> {
    let given = json!(overlay);
    let decoded: T = serde_path_to_error::deserialize(&given)
        .map_err(|error| format!("{field}.{}: it is of the wrong type", error.path()))?;
    match dropped(field, &given, &json!(decoded)) {
        Some(path) => Err(format!("{path}: there is no such field")),
        None => Ok(decoded),
    }
}

/// The first field of `given` that `kept` lacks. Kubernetes' types pass over unknown fields.
fn dropped(path: &str, given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Null => None,
        _ if kept.is_null() => Some(path.to_owned()),
        Value::Object(fields) => (fields.iter())
            .find_map(|(key, field)| dropped(&format!("{path}.{key}"), field, &kept[key])),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| dropped(&format!("{path}[{index}]"), item, &kept[index])),
        _ => None,
    }
}
