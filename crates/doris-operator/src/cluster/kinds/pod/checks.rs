//! The checks that come before any change. A pod that could not start again blocks its group;
//! whatever Apache's operator would have run only warns.

use common::quantity;

use super::inputs::Inputs;
use super::overlay;
use super::volumes::{Attachment, Source};
use crate::api::{AdminUser, AutoScalingPolicy, BaseSpec};
use crate::cluster::model::{Group, Role, Workload};
use crate::cluster::observe::Snapshot;
use crate::names;
use crate::passwords::model::POD_LOGIN;
use crate::problem::Problems;
use crate::reason::Reason;

/// A pod's `controller-revision-hash` label adds eleven characters, and a label holds 63.
pub const MAX_SET_NAME: usize = 52;

/// A scale-in lists its ordinals in an annotation, so a larger typo could not be taken back.
const MOST_REPLICAS: i32 = 10_000;

/// Volumes, ConfigMaps, Secrets and fixed node ports of one group. Each is compared with all others.
const MOST_ENTRIES: usize = 256;

/// What a kind calls the fields whose names differ between the kinds.
pub struct FieldNames {
    pub labels: &'static str,
    pub config_maps: &'static str,
    pub node_ports: &'static str,
}

/// A group that is in the spec.
pub struct Subject<'a> {
    pub group: &'a Group,
    pub field_names: &'a FieldNames,
    pub spec: &'a BaseSpec,
    pub snapshot: &'a Snapshot,
}

/// Comes before any other work on `spec`. `shared` is the number of its shared claims.
pub fn size(field: &str, spec: &BaseSpec, shared: usize) -> Result<(), String> {
    let ports = spec
        .service
        .as_ref()
        .map_or(0, |service| service.service_ports.len());
    let mounted =
        spec.persistent_volumes.len() + spec.config_map_info.config_maps.len() + spec.secrets.len();
    match mounted + shared + ports {
        ..=MOST_ENTRIES => Ok(()),
        _ => Err(format!(
            "{field}: it may have at most {MOST_ENTRIES} volumes, ConfigMaps, Secrets and node ports in all"
        )),
    }
}

/// `attached` are the volumes of Doris's container.
pub fn all(
    subject: &Subject,
    workload: &Workload,
    inputs: &Inputs,
    attached: &[Attachment],
    problems: &mut Problems,
) {
    let Subject { group, spec, .. } = subject;
    let field = &group.field;
    let exists = subject.snapshot.sets.contains_key(&group.set_name);
    name(group, exists, problems);
    for (key, value) in &group.selector {
        if spec.pod_labels.get(key).is_some_and(|own| own != value) {
            problems.block(
                Reason::InvalidSpec,
                format!(
                    "{field}.{}: {key} selects the pods, and cannot be changed",
                    subject.field_names.labels
                ),
            );
        }
    }
    for (index, attachment) in attached.iter().enumerate() {
        clashes(subject, attachment, &attached[..index], problems);
        existence(subject, attachment, exists, problems);
    }
    if !exists {
        new_claims(workload, problems);
        claim_names(subject, workload, problems);
    }
    persistence(subject, workload, inputs, problems);
    node_ports(subject, &inputs.conf.ports, problems);
    overlay::check_pod(group, spec.pod_template.as_ref(), inputs, problems);
    if spec.replicas > Some(MOST_REPLICAS) {
        problems.block(
            Reason::InvalidSpec,
            format!("{field}.replicas: it may be at most {MOST_REPLICAS}"),
        );
    }
    if spec.image.trim().is_empty() {
        problems.block(Reason::InvalidSpec, format!("{field}.image: name an image"));
    }
}

pub fn admin_user(user: Option<&AdminUser>, problems: &mut Problems) {
    if user.is_some_and(|user| user.name.eq_ignore_ascii_case("admin")) {
        problems.warn(
            Reason::AdminUserUnfit,
            "spec.adminUser.name: Doris's built-in admin may not add or drop nodes; use root, or a \
             user with NODE_PRIV"
                .into(),
        );
    }
}

/// `policy`, unless no autoscaler could have it.
pub fn autoscaling(
    group: &Group,
    policy: Option<&AutoScalingPolicy>,
    snapshot: &Snapshot,
    problems: &mut Problems,
) -> Option<AutoScalingPolicy> {
    if policy?.is_usable() {
        return policy.cloned();
    }
    let message = format!(
        "{}.autoScalingPolicy.maxReplicas: set it to minReplicas or more",
        group.field
    );
    match snapshot.autoscalers.contains_key(&group.autoscaler_name()) {
        true => problems.block(Reason::InvalidSpec, message),
        false => problems.warn(Reason::FieldIgnored, message),
    }
    None
}

fn name(group: &Group, exists: bool, problems: &mut Problems) {
    let set = &group.set_name;
    // The hash in that label is now and then shorter, so a longer name may happen to be running.
    if set.len() > MAX_SET_NAME && !(exists && set.len() <= MAX_SET_NAME + 2) {
        let most = MAX_SET_NAME.saturating_sub(group.name.len() + 1);
        let message = format!(
            "metadata.name: too long for {}'s pods; use at most {most} characters",
            group.title()
        );
        problems.block(Reason::NameTooLong, message);
    } else if set.contains('.') || !set.starts_with(|c: char| c.is_ascii_lowercase()) {
        let message = "metadata.name: it starts its Services' names, so it must start with a letter and hold no dot";
        problems.block(Reason::InvalidSpec, message.into());
    }
}

/// The field that an attachment comes from, and what to call it.
fn origin(subject: &Subject, attachment: &Attachment) -> (String, String) {
    let own = |field| format!("{}.{field}", subject.group.field);
    let (field, kind) = match attachment.source {
        Source::Scratch | Source::PodInfo => (own("persistentVolumes"), "the built-in volume"),
        Source::Data => (own("persistentVolumes"), "volume"),
        Source::ConfigMap => (own(subject.field_names.config_maps), "ConfigMap"),
        Source::Secret => (own("secrets"), "Secret"),
        Source::Auth => ("spec.authSecret".into(), "Secret"),
        Source::Krb5 => ("spec.kerberosInfo.krb5ConfigMap".into(), "ConfigMap"),
        Source::Keytab => ("spec.kerberosInfo.keytabSecretName".into(), "Secret"),
        Source::Shared => ("spec.sharedPersistentVolumeClaims".into(), "claim"),
    };
    let name = if attachment.object.is_empty() {
        attachment.volume
    } else {
        attachment.object
    };
    (field, format!("{kind} {name}"))
}

fn clashes(subject: &Subject, this: &Attachment, earlier: &[Attachment], problems: &mut Problems) {
    let mut block = |reason, fault: String| {
        let (field, what) = origin(subject, this);
        problems.block(reason, format!("{field}: {} {fault}", what.trim_end()));
    };
    if !names::is_dns_label(this.volume) {
        let rule = "up to 63 lower-case letters, digits and dashes, with no dot";
        block(
            Reason::VolumeNameInvalid,
            format!("needs a name that suits a volume: {rule}"),
        );
    }
    if this.path.is_empty() {
        block(Reason::InvalidSpec, "needs a mountPath".into());
    }
    if let Some(other) = earlier.iter().find(|other| other.volume == this.volume) {
        let (volume, other) = (this.volume, origin(subject, other).1);
        block(
            Reason::VolumeNameRepeated,
            format!("and {other} would both be the volume {volume}"),
        );
    }
    let path = this.path.trim_end_matches('/');
    if let Some(other) = earlier
        .iter()
        .find(|other| other.path.trim_end_matches('/') == path)
    {
        let reason = match this.source {
            Source::ConfigMap => Reason::ConfigMapPathRepeated,
            Source::Secret => Reason::SecretPathRepeated,
            _ => Reason::MountPathRepeated,
        };
        block(
            reason,
            format!(
                "and {} are both mounted at {path}",
                origin(subject, other).1
            ),
        );
    }
}

fn existence(subject: &Subject, attachment: &Attachment, exists: bool, problems: &mut Problems) {
    let say = |fault: &str| {
        let (field, what) = origin(subject, attachment);
        format!("{field}: {what} {fault}")
    };
    let (name, found) = (attachment.object, &subject.snapshot.references);
    match attachment.source {
        Source::ConfigMap | Source::Krb5 if !found.config_maps.contains_key(name) => {
            problems.block(Reason::ConfigMapGetFailed, say("does not exist"));
        }
        // The operator writes this Secret while the pods wait.
        Source::Auth if name.ends_with(POD_LOGIN) => {}
        Source::Secret | Source::Auth | Source::Keytab if !found.secrets.contains_key(name) => {
            problems.block(Reason::SecretNotExist, say("does not exist"));
        }
        Source::Shared => match subject.snapshot.claim(name) {
            // New pods can wait for it. Running ones must not be replaced by pods that wait.
            None if !exists => problems.warn(Reason::CheckSharePVC, say("does not exist")),
            None => problems.block(Reason::CheckSharePVC, say("does not exist")),
            Some(claim) if !claim.shareable => {
                problems.warn(Reason::CheckSharePVC, say("is not ReadWriteMany"))
            }
            Some(_) => {}
        },
        _ => {}
    }
}

/// A claim template cannot be mended later.
fn new_claims(workload: &Workload, problems: &mut Problems) {
    for volume in &workload.volumes {
        let mut require = |what: &str| {
            let message = format!("{}.persistentVolumeClaimSpec: set {what}", volume.field);
            problems.block(Reason::InvalidSpec, message);
        };
        if volume.size().and_then(quantity::nanos).unwrap_or(0) == 0 {
            require("resources.requests.storage");
        }
        if volume.spec.access_modes.as_ref().is_none_or(Vec::is_empty) {
            require("accessModes");
        }
    }
}

/// The volume `data-eu` of the cluster `db` and the volume `data` of `eu-db` give the same names.
fn claim_names(subject: &Subject, workload: &Workload, problems: &mut Problems) {
    let group = subject.group;
    for volume in &workload.volumes {
        let name = format!("{}-{}", volume.mount.name, group.pod_name(0));
        let claim = subject.snapshot.claim(&name);
        let Some(claim) = claim.filter(|it| !it.meta.has_labels(&group.selector)) else {
            continue;
        };
        let labels = [names::OWNER, names::disaggregated::CLUSTER];
        let mut owners = labels.into_iter().filter_map(|key| claim.meta.label(key));
        if let Some(owner) = owners.find(|owner| name.contains(&format!("-{owner}-"))) {
            let message = format!(
                "{}: claim {name} holds the data of {owner}; give the volume or the cluster another name",
                volume.field
            );
            problems.block(Reason::NameTaken, message);
        }
    }
}

fn persistence(subject: &Subject, workload: &Workload, inputs: &Inputs, problems: &mut Problems) {
    let group = subject.group;
    if subject.spec.ephemeral {
        return;
    }
    let logs = workload.wal_paths.iter();
    for path in workload.data_paths.iter().flatten().chain(logs) {
        let mut mounts = inputs.data.iter().chain(&inputs.shared);
        if !mounts.any(|mount| {
            mount.holds(path) || (group.role == Role::CacheBe && mount.holds_logs(path))
        }) {
            let field = &group.field;
            problems.warn(
                Reason::DataNotPersistent,
                format!("{field}.persistentVolumes: no volume holds {path}, so its data is lost with the pod. Add one, or set ephemeral: true"),
            );
        }
    }
}

fn node_ports(subject: &Subject, ports: &[(String, u16)], problems: &mut Problems) {
    let (group, name) = (subject.group, subject.field_names.node_ports);
    let (Some(service), Some(_)) = (&subject.spec.service, &group.access_service) else {
        return;
    };
    let mut taken = Vec::new();
    for (index, port) in service.service_ports.iter().enumerate() {
        let (target, node) = (port.target_port, port.node_port);
        if node == 0 {
            continue;
        }
        let say = |fault: &str| format!("{}.service.{name}[{index}]: {fault}", group.field);
        if matches!(&*service.type_, "" | "ClusterIP") {
            problems.warn(
                Reason::FieldIgnored,
                say("a ClusterIP Service has no node ports"),
            );
        } else if ports.iter().all(|port| i32::from(port.1) != target) {
            let fault = format!("{} has no port {target}", group.role);
            problems.warn(Reason::FieldIgnored, say(&fault));
        } else if taken
            .iter()
            .any(|&(other, used)| used == node && other != target)
        {
            let fault = format!("node port {node} is given twice");
            problems.block(Reason::PortClash, say(&fault));
        } else {
            taken.push((target, node));
        }
    }
}
