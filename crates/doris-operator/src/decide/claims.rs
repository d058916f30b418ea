//! Claims are created, expanded and released here. Deleting one is part of a scale-in.

use common::quantity;
use serde_json::{Value, json};

use super::Desired;
use super::change::{Change, Kind, differences};
use crate::crd::{Component, DorisCluster};
use crate::live::{LiveClaim, LiveSet, World};
use crate::names;
use crate::problem::Problems;
use crate::render::volumes::Volume;
use crate::render::{normalize, objects};

/// A mistyped `replicas` must not hold up other clusters.
const MAX_CREATED_AT_ONCE: usize = 100;

pub fn size<'a>(volume: &Volume<'a>) -> Option<&'a str> {
    let resources = volume
        .entry
        .persistent_volume_claim_spec
        .resources
        .as_ref()?;
    Some(&resources.requests.as_ref()?.get("storage")?.0)
}

/// The missing claims of `provisioner: Operator` for `replicas` pods.
pub fn creations(
    cluster: &DorisCluster,
    desired: &Desired,
    replicas: i32,
    world: &World,
) -> Vec<Change> {
    let component = desired.component;
    let set = component.stateful_set(cluster.name());
    let ours = desired
        .volumes
        .iter()
        .filter(|volume| volume.entry.provisioner == "Operator");
    ours.flat_map(|volume| (0..replicas).map(move |ordinal| (volume, ordinal)))
        .map(|(volume, ordinal)| (volume, names::claim(&volume.mount.name, &set, ordinal)))
        .filter(|(_, name)| world.objects.claim(name).is_none())
        .take(MAX_CREATED_AT_ONCE)
        .map(|(volume, name)| objects::claim(cluster, component, volume, &name))
        .map(|claim| {
            Change::create(component, Kind::PersistentVolumeClaim, claim).with_event("PVCCreate")
        })
        .collect()
}

/// Grows the claims of the StatefulSet's pods to the spec's size, whoever created them.
pub fn expansions(
    desired: &Desired,
    set: &LiveSet,
    world: &World,
    problems: &mut Problems,
) -> Vec<Change> {
    let mut changes = Vec::new();
    for volume in &desired.volumes {
        warn_of_other_edits(volume, set, problems);
        let Some(size) = size(volume) else {
            continue;
        };
        let stem = format!("{}-{}-", volume.mount.name, set.meta.name);
        let is_in_use = |claim: &LiveClaim| {
            let ordinal = claim
                .meta
                .name
                .strip_prefix(&stem)
                .and_then(|rest| rest.parse::<i32>().ok());
            ordinal.is_some_and(|ordinal| ordinal < set.replicas) && !claim.meta.deleting
        };
        for claim in world
            .of(desired.component)
            .claims
            .iter()
            .filter(|claim| is_in_use(claim))
        {
            let (wanted, asked) = (quantity::nanos(size), quantity::nanos(&claim.size));
            // Kubernetes lets only a bound claim grow.
            if wanted > asked && claim.bound {
                let patch = json!({"spec": {"resources": {"requests": {"storage": size}}}});
                let summary = format!("expand from {} to {size}", claim.size);
                let change = Change::patch(
                    desired.component,
                    Kind::PersistentVolumeClaim,
                    &claim.meta,
                    patch,
                    &summary,
                );
                changes.push(change.with_event("PVCUpdated"));
            } else if wanted < asked {
                let (field, asked) = (&volume.field, &claim.size);
                problems.warn(
                    "ImmutableField",
                    format!("{field}.persistentVolumeClaimSpec.resources: claims cannot shrink from {asked} to {size}"),
                );
            }
        }
    }
    changes
}

fn warn_of_other_edits(volume: &Volume, set: &LiveSet, problems: &mut Problems) {
    let Some(live) = set
        .claim_templates
        .iter()
        .find(|claim| claim.name == volume.mount.name)
    else {
        return;
    };
    let fixed_part = |mut claim: Value| {
        claim["spec"]["resources"] = Value::Null;
        let mut annotations = claim["metadata"]["annotations"].take();
        if let Some(annotations) = annotations.as_object_mut() {
            annotations.retain(|key, _| key != names::APACHE_HASH && key != names::CLAIM_MANAGER);
        }
        normalize(json!({"annotations": annotations, "persistentVolumeClaimSpec": claim["spec"]}))
    };
    let live = fixed_part(serde_json::from_str(&live.json).unwrap_or_default());
    let fields = differences(&live, &fixed_part(objects::claim_template(volume)));
    if !fields.is_empty() {
        let field = &volume.field;
        problems.warn(
            "ImmutableField",
            format!("{field}.{fields}: a StatefulSet's claim templates cannot change"),
        );
    }
}

/// Lets a deleted claim go. Kubernetes' own finalizer still holds it while a pod uses it.
pub fn release(component: Component, claim: &LiveClaim) -> Option<Change> {
    let others: Vec<&String> = claim
        .finalizers
        .iter()
        .filter(|name| *name != names::CLAIM_FINALIZER)
        .collect();
    (others.len() < claim.finalizers.len()).then(|| {
        let patch = json!({"metadata": {"finalizers": others}});
        let summary = "remove the finalizer that blocks its deletion";
        Change::patch(
            component,
            Kind::PersistentVolumeClaim,
            &claim.meta,
            patch,
            summary,
        )
    })
}
