//! The pod template. The order of every list is that of Apache's operator, so that going back to
//! it changes as little as possible.

use serde_json::{Value, json};

use super::inputs::{Identity, Inputs};
use super::volumes::{Attachment, Source, attachments, scratch_name};
use super::{affinity, container, overlay};
use crate::cluster::model::Role;
use crate::names::{self, Labels};

/// The template of a DorisCluster's group, normalized.
pub fn template(identity: &Identity, inputs: &Inputs) -> Value {
    let role = identity.role;
    let mut labels = identity.selector.clone();
    labels.insert(names::CLUSTER.into(), identity.cluster.clone());
    let attached = attachments(role, inputs);
    let mut template = skeleton(role, &identity.set_name, labels, inputs);
    let pod = &mut template["spec"];
    pod["affinity"] = affinity::of(identity, inputs);
    pod["containers"] = vec![container::main(role, inputs, &attached)].into();
    pod["volumes"] = volumes(role, attached).into();
    super::first_start::prepare(&mut template, &identity.cluster, inputs);
    overlay::pod(template, inputs.spec.pod_template.as_ref())
}

/// What every kind's templates share: all but affinity, Doris's container and volumes.
pub fn skeleton(role: Role, name: &str, mut labels: Labels, inputs: &Inputs) -> Value {
    let spec = &inputs.spec;
    labels.extend(spec.pod_labels.clone());
    // Doris stops up to 30 seconds after its own wait has ended.
    let after_wait = inputs.conf.grace_seconds.map(|it| it.saturating_add(60));
    let grace_seconds = match role {
        Role::Fe => Some(after_wait.unwrap_or(330)),
        Role::Be | Role::Cn | Role::CacheBe => Some(after_wait.unwrap_or(200)),
        Role::Broker | Role::MetaService => None,
    };
    json!({
        "metadata": {
            "name": name,
            "labels": labels,
            "annotations": spec.annotations,
        },
        "spec": {
            "imagePullSecrets": spec.image_pull_secrets,
            "nodeSelector": spec.node_selector,
            "serviceAccountName": spec.service_account,
            // The API server fills each of these two from the other, so both must go together.
            "serviceAccount": spec.service_account,
            "tolerations": spec.tolerations,
            "hostAliases": spec.host_aliases,
            "securityContext": spec.security_context,
            "terminationGracePeriodSeconds": grace_seconds,
            "initContainers": container::init(role, inputs),
        },
    })
}

fn volumes(role: Role, mut attached: Vec<Attachment>) -> Vec<Value> {
    // The StatefulSet controller adds a volume for each claim template, so none need be listed.
    // Apache's operator lists FE's and BE's, and gives CN an emptyDir even when it is not mounted.
    if matches!(role, Role::Cn | Role::Broker) {
        attached.retain(|attachment| attachment.source != Source::Data);
    }
    let scratch = scratch_name(role);
    if role == Role::Cn && attached.iter().all(|a| a.volume != scratch) {
        attached.push(Attachment::scratch(scratch, ""));
    }
    attached.sort_by_key(|attachment| attachment.source);
    attached.iter().map(Attachment::volume).collect()
}
