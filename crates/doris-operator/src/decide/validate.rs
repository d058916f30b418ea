//! The checks that come before any change. A pod that could not start again blocks its
//! component; whatever Apache's operator would have run only warns.

use common::quantity;

use super::Desired;
use crate::crd::{Component, DorisCluster};
use crate::live::{Meta, Ownership, Parts, World};
use crate::names;
use crate::problem::Problems;
use crate::render::volumes::contains;
use crate::render::{self, Attachment, Source};

/// A pod's `controller-revision-hash` label adds eleven characters, and a label holds 63.
const MAX_SET_NAME: usize = 52;

/// A scale-in lists its ordinals in an annotation, so a larger typo could not be taken back.
const MOST_REPLICAS: i32 = 10_000;

pub fn component(
    cluster: &DorisCluster,
    desired: &Desired,
    world: &World,
    problems: &mut Problems,
) {
    let exists = world.of(desired.component).set.is_some();
    name(cluster.name(), desired.component, exists, problems);
    owners(cluster, desired.component, world, problems);
    labels(cluster.name(), desired, problems);
    let attached = render::attachments(desired.component, &desired.inputs);
    for (index, attachment) in attached.iter().enumerate() {
        clashes(desired, attachment, &attached[..index], problems);
        existence(desired, attachment, world, problems);
    }
    storage(desired, exists, problems);
    node_ports(desired, problems);
    let policy = cluster
        .spec
        .cn_spec
        .as_ref()
        .and_then(|cn| cn.auto_scaling_policy.as_ref());
    if desired.component == Component::Cn
        && policy.is_some()
        && cluster.spec.autoscaling().is_none()
    {
        let message = "spec.cnSpec.autoScalingPolicy.maxReplicas: set it to minReplicas or more";
        match world.autoscaler {
            Some(_) => problems.block("InvalidSpec", message.into()),
            None => problems.warn("FieldIgnored", message.into()),
        }
    }
    if desired.spec.replicas > Some(MOST_REPLICAS) {
        let field = desired.component.field();
        let message = format!("{field}.replicas: it may be at most {MOST_REPLICAS}");
        problems.block("InvalidSpec", message);
    }
    if desired.spec.image.trim().is_empty() {
        problems.block(
            "InvalidSpec",
            format!("{}.image: name an image", desired.component.field()),
        );
    }
}

/// What concerns no single component.
pub fn cluster(cluster: &DorisCluster, problems: &mut Problems) {
    let spec = &cluster.spec;
    if Component::ALL
        .iter()
        .all(|&component| spec.component(component).is_none())
    {
        problems.block(
            "InvalidSpec",
            "spec: it names no component; add feSpec and beSpec".into(),
        );
    }
    if spec
        .admin_user
        .as_ref()
        .is_some_and(|user| user.name.eq_ignore_ascii_case("admin"))
    {
        problems.warn(
            "AdminUserUnfit",
            "spec.adminUser.name: Doris's built-in admin may not add or drop nodes; use root, or a \
             user with NODE_PRIV"
                .into(),
        );
    }
    for (index, claim) in spec.shared_persistent_volume_claims.iter().enumerate() {
        let is_known = |name: &&String| Component::ALL.iter().any(|c| c.name() == **name);
        if let Some(unknown) = claim.support_components.iter().find(|name| !is_known(name)) {
            let field = format!("spec.sharedPersistentVolumeClaims[{index}].supportComponents");
            problems.warn(
                "FieldIgnored",
                format!("{field}: {unknown:?} is not fe, be, cn or broker"),
            );
        }
    }
}

/// After a StatefulSet was replaced by one with more claim templates, its controller creates no
/// pod while one with a lower ordinal lacks a claim. A pod that we restarted would stay away.
pub fn pod_volumes(desired: &Desired, parts: &Parts, problems: &mut Problems) {
    let lacking = parts
        .pods
        .iter()
        .filter(|pod| parts.set.is_some() || pod.orphan)
        .find_map(|pod| {
            let mount = desired
                .inputs
                .data
                .iter()
                .find(|mount| !pod.claim_volumes.contains(&mount.name))?;
            Some((&pod.name, &mount.name))
        });
    if let Some((pod, volume)) = lacking {
        let field = desired.component.field();
        problems.block(
            "PodLacksVolume",
            format!("{field}.persistentVolumes: pod {pod} is older than the volume {volume}; delete that pod once the others are healthy"),
        );
    }
}

fn name(cluster: &str, component: Component, exists: bool, problems: &mut Problems) {
    let set = component.stateful_set(cluster);
    // The hash in that label is now and then shorter, so a longer name may happen to be running.
    if set.len() > MAX_SET_NAME && !(exists && set.len() <= MAX_SET_NAME + 2) {
        let most = MAX_SET_NAME - (set.len() - cluster.len());
        let message = format!(
            "metadata.name: too long for {component}'s pods; use at most {most} characters"
        );
        problems.block("NameTooLong", message);
    } else if !names::is_dns_label(&set) || !set.starts_with(|c: char| c.is_ascii_lowercase()) {
        let message = "metadata.name: it starts its Services' names, so it must start with a letter and hold no dot";
        problems.block("InvalidSpec", message.into());
    }
}

fn owners(cluster: &DorisCluster, component: Component, world: &World, problems: &mut Problems) {
    let parts = world.of(component);
    let scaled = cluster.spec.autoscaling_of(component).is_some();
    let mut check = |kind: &str, meta: &Meta| {
        if let Ownership::Foreign(owner) = meta.ownership(cluster) {
            let (field, name) = (component.field(), &meta.name);
            problems.block(
                "NameTaken",
                format!("{field}: {kind} {name} belongs to {owner}"),
            );
        }
    };
    parts
        .set
        .iter()
        .for_each(|set| check("StatefulSet", &set.meta));
    parts
        .services
        .iter()
        .for_each(|service| check("Service", &service.meta));
    world
        .autoscaler
        .iter()
        .filter(|_| scaled)
        .for_each(|it| check("HorizontalPodAutoscaler", &it.meta));
}

fn labels(cluster: &str, desired: &Desired, problems: &mut Problems) {
    for (key, value) in names::selector(cluster, desired.component) {
        if desired
            .spec
            .pod_labels
            .get(&key)
            .is_some_and(|own| *own != value)
        {
            let field = desired.component.field();
            problems.block(
                "InvalidSpec",
                format!("{field}.podLabels: {key} selects the pods, and cannot be changed"),
            );
        }
    }
}

/// The field that an attachment comes from, and what to call it.
fn origin(desired: &Desired, attachment: &Attachment) -> (String, String) {
    let own = |field| format!("{}.{field}", desired.component.field());
    let (field, kind) = match attachment.source {
        Source::Scratch | Source::PodInfo => (own("persistentVolumes"), "the built-in volume"),
        Source::Data => (own("persistentVolumes"), "volume"),
        Source::ConfigMap => (own("configMapInfo"), "ConfigMap"),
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

fn clashes(desired: &Desired, this: &Attachment, earlier: &[Attachment], problems: &mut Problems) {
    let mut block = |reason, fault: String| {
        let (field, what) = origin(desired, this);
        problems.block(reason, format!("{field}: {} {fault}", what.trim_end()));
    };
    if !names::is_dns_label(this.volume) {
        let rule = "up to 63 lower-case letters, digits and dashes, with no dot";
        block(
            "VolumeNameInvalid",
            format!("needs a name that suits a volume: {rule}"),
        );
    }
    if this.path.is_empty() {
        block("InvalidSpec", "needs a mountPath".into());
    }
    if let Some(other) = earlier.iter().find(|other| other.volume == this.volume) {
        let (volume, other) = (this.volume, origin(desired, other).1);
        block(
            "VolumeNameRepeated",
            format!("and {other} would both be the volume {volume}"),
        );
    }
    let path = this.path.trim_end_matches('/');
    if let Some(other) = earlier
        .iter()
        .find(|other| other.path.trim_end_matches('/') == path)
    {
        let reason = match this.source {
            Source::ConfigMap => "ConfigMapPathRepeated",
            Source::Secret => "SecretPathRepeated",
            _ => "MountPathRepeated",
        };
        block(
            reason,
            format!(
                "and {} are both mounted at {path}",
                origin(desired, other).1
            ),
        );
    }
}

fn existence(desired: &Desired, attachment: &Attachment, world: &World, problems: &mut Problems) {
    let say = |fault: &str| {
        let (field, what) = origin(desired, attachment);
        format!("{field}: {what} {fault}")
    };
    let (name, found) = (attachment.object, world.references);
    match attachment.source {
        Source::ConfigMap | Source::Krb5 if !found.config_maps.contains_key(name) => {
            problems.block("ConfigMapGetFailed", say("does not exist"));
        }
        Source::Secret | Source::Auth | Source::Keytab if !found.secrets.contains_key(name) => {
            problems.block("SecretNotExist", say("does not exist"));
        }
        Source::Shared => match world.objects.claim(name) {
            // New pods can wait for it. Running ones must not be replaced by pods that wait.
            None if world.of(desired.component).set.is_none() => {
                problems.warn("CheckSharePVC", say("does not exist"))
            }
            None => problems.block("CheckSharePVC", say("does not exist")),
            Some(claim) if !claim.shareable => {
                problems.warn("CheckSharePVC", say("is not ReadWriteMany"))
            }
            Some(_) => {}
        },
        _ => {}
    }
}

fn storage(desired: &Desired, exists: bool, problems: &mut Problems) {
    for volume in &desired.volumes {
        let field = &volume.field;
        let spec = &volume.entry.persistent_volume_claim_spec;
        // A claim template cannot be mended later.
        if !exists
            && super::claims::size(volume)
                .and_then(quantity::nanos)
                .is_none_or(|size| size == 0)
        {
            problems.block(
                "InvalidSpec",
                format!("{field}.persistentVolumeClaimSpec: set resources.requests.storage"),
            );
        }
        if !exists && spec.access_modes.as_ref().is_none_or(Vec::is_empty) {
            problems.block(
                "InvalidSpec",
                format!("{field}.persistentVolumeClaimSpec: set accessModes"),
            );
        }
        if !matches!(&*volume.entry.provisioner, "" | "StatefulSet" | "Operator") {
            problems.warn(
                "FieldIgnored",
                format!("{field}.provisioner: it is neither StatefulSet nor Operator"),
            );
        }
    }
    let inputs = &desired.inputs;
    if inputs.data.is_empty() || !matches!(desired.component, Component::Fe | Component::Be) {
        return;
    }
    for path in desired.conf.data_paths.iter().flatten() {
        if !inputs
            .data
            .iter()
            .chain(&inputs.shared)
            .any(|mount| contains(&mount.path, path))
        {
            let field = desired.component.field();
            problems.warn(
                "DataNotPersistent",
                format!("{field}.persistentVolumes: no volume holds {path}, so its data is lost when the container restarts"),
            );
        }
    }
}

fn node_ports(desired: &Desired, problems: &mut Problems) {
    let Some(service) = desired
        .spec
        .service
        .as_ref()
        .filter(|_| desired.component != Component::Broker)
    else {
        return;
    };
    let mut taken = Vec::new();
    for (index, port) in service
        .service_ports
        .iter()
        .enumerate()
        .filter(|(_, port)| port.node_port != 0)
    {
        let field = format!(
            "{}.service.servicePorts[{index}]",
            desired.component.field()
        );
        let (target, node) = (port.target_port, port.node_port);
        if matches!(&*service.type_, "" | "ClusterIP") {
            problems.warn(
                "FieldIgnored",
                format!("{field}: a ClusterIP Service has no node ports"),
            );
        } else if desired
            .conf
            .settings
            .ports
            .iter()
            .all(|port| i32::from(port.1) != target)
        {
            problems.warn(
                "FieldIgnored",
                format!("{field}: {} has no port {target}", desired.component),
            );
        } else if taken
            .iter()
            .any(|&(other, used)| used == node && other != target)
        {
            problems.block(
                "PortClash",
                format!("{field}: node port {node} is given twice"),
            );
        } else {
            taken.push((target, node));
        }
    }
}
