//! Claims are created, expanded and released here. Deleting one is part of a scale-in.

use common::quantity;
use serde_json::{Value, json};

use super::edit::differences;
use super::manifests;
use crate::cluster::model::{Cluster, Volume, Workload, normalize};
use crate::cluster::observe::{LiveClaim, LiveSet, Snapshot};
use crate::cluster::plan::state::GroupState;
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names;
use crate::problem::Problems;
use crate::reason::Reason;

const KIND: ObjectKind = ObjectKind::PersistentVolumeClaim;

/// A mistyped `replicas` must not hold up other clusters.
const MAX_CREATED_AT_ONCE: usize = 100;

/// The missing claims of `provisioner: Operator`.
pub fn creations(
    cluster: &Cluster,
    snapshot: &Snapshot,
    state: &GroupState,
    workload: &Workload,
) -> Vec<Write> {
    let (group, replicas) = (state.group, state.wanted_replicas());
    let ours = (workload.volumes.iter()).filter(|volume| volume.created_by_operator);
    ours.flat_map(|volume| (0..replicas).map(move |ordinal| (volume, ordinal)))
        .map(|(volume, ordinal)| {
            (
                volume,
                format!("{}-{}", volume.mount.name, group.pod_name(ordinal)),
            )
        })
        .filter(|(_, name)| snapshot.claim(name).is_none())
        .take(MAX_CREATED_AT_ONCE)
        .map(|(volume, name)| manifests::claim(cluster, group, volume, &name))
        .map(|claim| Write::create(KIND, claim).with_event(Reason::PVCCreate))
        .collect()
}

/// Grows the claims of the StatefulSet's pods to the spec's size, whoever created them.
pub fn expansions(state: &mut GroupState, workload: &Workload, set: &LiveSet) -> Vec<Write> {
    let (mut writes, problems) = (Vec::new(), &mut state.problems);
    for volume in &workload.volumes {
        warn_of_other_edits(volume, set, problems);
        let Some(size) = volume.size() else {
            continue;
        };
        let field = &volume.field;
        let stem = format!("{}-{}-", volume.mount.name, set.meta.name);
        let is_in_use = |claim: &LiveClaim| {
            let ordinal = claim
                .meta
                .name
                .strip_prefix(&stem)
                .and_then(|rest| rest.parse::<u32>().ok());
            ordinal.is_some_and(|ordinal| ordinal < set.replicas) && !claim.meta.deleting
        };
        let mut short = None;
        for claim in state.live.claims.iter().filter(|claim| is_in_use(claim)) {
            let (wanted, asked) = (quantity::nanos(size), quantity::nanos(&claim.size));
            // Kubernetes lets only a bound claim grow.
            if wanted > asked && claim.bound {
                let patch = json!({"spec": {"resources": {"requests": {"storage": size}}}});
                let summary = format!("expand from {} to {size}", claim.size);
                writes.push(
                    Write::patch(KIND, &claim.meta, patch, &summary).with_event(Reason::PVCUpdated),
                );
            } else if wanted < asked {
                let asked = &claim.size;
                problems.warn(
                    Reason::ImmutableField,
                    format!("{field}.persistentVolumeClaimSpec.resources: claims cannot shrink from {asked} to {size}"),
                );
            } else if let Some(capacity) = claim
                .capacity
                .as_ref()
                .filter(|it| quantity::nanos(it) < asked)
            {
                short = short.or(Some((claim, capacity)));
            }
        }
        if let Some((claim, capacity)) = short {
            let name = &claim.meta.name;
            let why = claim.resizing.as_deref().unwrap_or("see its events");
            let message = format!(
                "{field}: claim {name} asks for {size}, and its volume still has {capacity}: {why}"
            );
            problems.warn(Reason::VolumeNotGrown, message);
        }
    }
    writes
}

/// After a StatefulSet was replaced by one with more claim templates, its controller creates no
/// pod while one with a lower ordinal lacks a claim. A pod that we restarted would stay away.
pub fn check_pods(state: &mut GroupState, workload: &Workload) {
    let lacking = state.live.pods.iter().find_map(|pod| {
        let has = |name: &str| pod.claims.iter().any(|claim| claim.name == name);
        let mount = workload.mounts.iter().find(|mount| !has(&mount.name))?;
        Some((&pod.name, &mount.name))
    });
    if let Some((pod, volume)) = lacking {
        let field = &state.group.field;
        state.problems.block(
            Reason::PodLacksVolume,
            format!("{field}.persistentVolumes: pod {pod} is older than the volume {volume}; delete that pod once the others are healthy"),
        );
    }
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
            let added = [
                names::APACHE_HASH,
                names::CLAIM_MANAGER,
                names::disaggregated::CLAIM_MANAGER,
            ];
            annotations.retain(|key, _| !added.contains(&&**key));
        }
        normalize(json!({"annotations": annotations, "persistentVolumeClaimSpec": claim["spec"]}))
    };
    let live = fixed_part(serde_json::from_str(&live.json).unwrap_or_default());
    let fields = differences(&live, &fixed_part(manifests::claim_template(volume)));
    if !fields.is_empty() {
        let field = &volume.field;
        problems.warn(
            Reason::ImmutableField,
            format!("{field}.{fields}: a StatefulSet's claim templates cannot change"),
        );
    }
}

/// Lets a deleted claim go. Kubernetes' own finalizer still holds it while a pod uses it.
pub fn release(claim: &LiveClaim) -> Option<Write> {
    let others: Vec<&String> = claim
        .finalizers
        .iter()
        .filter(|name| !names::CLAIM_FINALIZERS.contains(&name.as_str()))
        .collect();
    (others.len() < claim.finalizers.len()).then(|| {
        let patch = json!({"metadata": {"finalizers": others}});
        let summary = "remove the finalizer that blocks its deletion";
        Write::patch(KIND, &claim.meta, patch, summary)
    })
}
