//! The writes that keep a cluster's objects as its spec asks. None of them stops a pod.

mod autoscaler;
pub mod budget;
mod claims;
mod conf_in_use;
mod edit;
mod manifests;
mod names_taken;
mod services;
mod stateful_set;

use jiff::Timestamp;

pub use self::claims::release;
pub use self::manifests::owner;
pub use self::stateful_set::accept_stored;
use super::operations::holds_template;
use super::state::GroupState;
use super::write::{ObjectKind, Write};
use crate::cluster::model::{Cluster, GroupId, Workload};
use crate::cluster::observe::{Ownership, Snapshot};
use crate::reason::Reason;

/// Gives the writes in order, and notes in `groups` what they mean for the pods.
pub fn plan(
    cluster: &Cluster,
    snapshot: &Snapshot,
    groups: &mut [GroupState],
    now: Timestamp,
) -> Vec<(GroupId, Write)> {
    let mut all = Vec::new();
    for id in 0..groups.len() {
        let group = groups[id].group;
        names_taken::check(cluster, group, snapshot, &mut groups[id].problems);
        let mut writes = match &group.workload {
            _ if groups[id].is_frozen() => Vec::new(),
            Some(workload) => converge(cluster, snapshot, groups, (id, workload), now),
            None => remove(cluster, &groups[id]),
        };
        let state = &mut groups[id];
        if group.workload.is_none() && state.set().is_some_and(|set| set.record.is_none()) {
            let (field, name) = (&group.field, &group.set_name);
            let message = format!(
                "{field}: it was gone before StatefulSet {name} was adopted, so that is left as it is"
            );
            state.problems.warn(Reason::NotAdopted, message);
        }
        state.is_written = (writes.iter()).any(|write| write.kind == ObjectKind::StatefulSet);
        writes.extend(budget::write(cluster, snapshot, state));
        writes.extend(names_taken::delete_leftovers(cluster, group, snapshot));
        writes.extend(state.live.claims.iter().filter_map(|claim| release(claim)));
        all.extend(writes.into_iter().map(|write| (id, write)));
    }
    all
}

/// The writes for a group that is in the spec.
fn converge(
    cluster: &Cluster,
    snapshot: &Snapshot,
    groups: &mut [GroupState],
    (id, workload): (GroupId, &Workload),
    now: Timestamp,
) -> Vec<Write> {
    let may_start = groups[id].group.starts_after.is_none_or(|other| {
        let other = &groups[other];
        other.set().is_some() && other.ready_pods() > 0
    });
    // Any new template has the spec's image, so that is the one to judge.
    let image = std::mem::replace(&mut groups[id].image, workload.image.clone());
    let hold = holds_template(cluster, groups, id);
    let state = &mut groups[id];
    state.image = image;
    if state.set().is_none() && !may_start {
        state.waits_to_start = true;
        return Vec::new();
    }
    let mut writes = services::writes(cluster, state, workload);
    writes.extend(claims::creations(cluster, snapshot, state, workload));
    match state.live.set.clone() {
        None => writes.push(stateful_set::create(cluster, state, workload)),
        Some(set) => {
            writes.extend(stateful_set::update(
                cluster,
                state,
                (workload, &set),
                now,
                hold,
            ));
            writes.extend(claims::expansions(state, workload, &set));
        }
    }
    claims::check_pods(state, workload);
    writes.extend(autoscaler::write(cluster, state));
    writes
}

/// Deletes what is left of a group once it has been scaled in to nothing. Claims stay.
fn remove(cluster: &Cluster, state: &GroupState) -> Vec<Write> {
    let mut writes = Vec::from_iter(autoscaler::write(cluster, state));
    let is_in_use = state.set().is_some_and(|set| {
        let record = &set.operation;
        let is_shrinking = !record.leaving.is_empty() || !record.departures.is_empty();
        let has_members = is_shrinking || record.stopped.is_some();
        set.replicas > 0 || !state.live.pods.is_empty() || has_members
    });
    if is_in_use {
        return writes;
    }
    let services = (state.live.services.iter().map(|service| &service.meta))
        .filter(|meta| !meta.deleting && meta.ownership(cluster) == Ownership::Ours);
    writes.extend(services.map(|meta| Write::delete(ObjectKind::Service, meta)));
    let deletion = (state.set()).map(|set| Write::delete(ObjectKind::StatefulSet, &set.meta));
    writes.extend(deletion.map(|write| write.with_event(Reason::ComponentRemoved)));
    writes
}
