//! Objects that have one of a group's names and are not the cluster's.

use crate::cluster::model::{Cluster, Group};
use crate::cluster::observe::{Meta, Ownership, Snapshot};
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::problem::Problems;
use crate::reason::Reason;

/// Somebody else's object blocks the group that needs its name.
pub fn check(cluster: &Cluster, group: &Group, snapshot: &Snapshot, problems: &mut Problems) {
    let Some(workload) = &group.workload else {
        return;
    };
    for (kind, meta) in named(group, snapshot) {
        let is_needed = match kind {
            ObjectKind::HorizontalPodAutoscaler => workload.autoscaling.is_some(),
            kind => kind != ObjectKind::PodDisruptionBudget,
        };
        if is_needed && let Ownership::Foreign(owner) = meta.ownership(cluster) {
            let (field, name) = (&group.field, &meta.name);
            problems.block(
                Reason::NameTaken,
                format!("{field}: {kind:?} {name} belongs to {owner}"),
            );
        }
    }
}

/// Deletes what an earlier cluster of this name owned. The garbage collector never does if its
/// watch was broken while the one replaced the other. Claims have no owner, and stay.
pub fn delete_leftovers(cluster: &Cluster, group: &Group, snapshot: &Snapshot) -> Vec<Write> {
    named(group, snapshot)
        .filter(|(_, meta)| meta.is_left_over(cluster))
        .map(|(kind, meta)| Write::delete(kind, meta))
        .collect()
}

fn named<'a>(
    group: &'a Group,
    snapshot: &'a Snapshot,
) -> impl Iterator<Item = (ObjectKind, &'a Meta)> {
    let set = snapshot.sets.get(&group.set_name);
    let services = (group.service_names()).filter_map(|name| snapshot.services.get(name));
    let autoscaler = snapshot.autoscalers.get(&group.autoscaler_name());
    let budget = (snapshot.budgets.as_ref()).and_then(|all| all.get(&group.set_name));
    (set.map(|it| (ObjectKind::StatefulSet, &it.meta))
        .into_iter())
    .chain(services.map(|it| (ObjectKind::Service, &it.meta)))
    .chain(autoscaler.map(|it| (ObjectKind::HorizontalPodAutoscaler, &it.meta)))
    .chain(budget.map(|it| (ObjectKind::PodDisruptionBudget, &it.meta)))
}
