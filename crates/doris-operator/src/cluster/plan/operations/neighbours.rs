//! Taking turns with other clusters whose pods are members of the same Doris, through `feAddress`.
//!
//! Doris hears of a stopped pod only seconds later, so it cannot keep two rollouts apart. Each
//! cluster first writes on its StatefulSet that it wants the turn, and only then reads the others'.
//! So of two that start together, at least one sees the other. The one with the later name gives way.

use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup};
use crate::cluster::observe::{DorisState, Neighbour};

/// Passes unless another cluster goes first. A rollout that has begun keeps the turn until it ends.
pub(super) fn check(
    group: RunningGroup,
    doris: &DorisState,
    plan: &mut OperationsPlan,
) -> Result<(), Progress> {
    let neighbours = doris.neighbours.as_ref().map_err(|error| {
        Progress::Going(format!(
            "waiting to see whether another cluster is restarting pods: {error}"
        ))
    })?;
    let namespace = group.planner.cluster.namespace();
    let key = |group: RunningGroup| common::Key::new(namespace, &group.spec().set_name);
    let begun = group
        .planner
        .running()
        .filter(|own| own.record.rollout.is_some());
    let begun = begun.map(key).min();
    let goes_first = |other: &&Neighbour| match &begun {
        Some(own) => other.has_begun && other.set < *own,
        None => other.has_begun || other.wants_turn,
    };
    let first =
        (neighbours.iter().filter(goes_first)).min_by_key(|other| (!other.has_begun, &other.set));
    let Some(other) = first else {
        return Ok(());
    };
    if !other.has_begun && key(group) < other.set {
        plan.wants_turn = Some(group.id);
    }
    Err(Progress::Going(format!(
        "waiting for the rollout of StatefulSet {}, whose pods are in the same Doris",
        other.set
    )))
}

/// The last check before a restart. It passes if the request for the turn was already written when
/// [`check`] read the others.
pub(super) fn ask(group: RunningGroup, plan: &mut OperationsPlan) -> Result<(), Progress> {
    let neighbours = group
        .planner
        .doris
        .ok()
        .and_then(|doris| doris.neighbours.as_ref().ok());
    let has_begun = group
        .planner
        .running()
        .any(|own| own.record.rollout.is_some());
    if neighbours.is_none_or(Vec::is_empty) || has_begun || group.record.wants_turn {
        return Ok(());
    }
    plan.wants_turn = Some(group.id);
    group.remember(plan, |record| record.wants_turn = true);
    Err(Progress::Going(
        "making sure that no other cluster is restarting pods".to_owned(),
    ))
}

/// Withdraws the request of a group that has given way, or that is not going to restart a pod.
pub(super) fn release(group: RunningGroup, plan: &mut OperationsPlan) {
    if group.record.wants_turn && plan.wants_turn != Some(group.id) && !group.state.is_written {
        group.remember(plan, |record| record.wants_turn = false);
    }
}
