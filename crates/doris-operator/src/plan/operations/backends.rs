//! Scaling BEs, CNs and brokers.
//!
//! ```text
//! mark ─▶ decommission ─▶ Doris drops the row ─▶ shrink ─▶ pod gone ─▶ claims, unmark
//!              ▲                                    │
//!              └───── it has registered again ──────┘
//! ```
//!
//! A node that cannot hold tablets stops first, gracefully, and its row is dropped afterwards.

use super::capacity;
use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, Planner, RunningGroup};
use super::step::Step;
use crate::api::OperationStatus;
use crate::doris::{Change, Kind};
use crate::model::{Role, Size};
use crate::observe::{DorisState, Member};
use crate::plan::state::GroupState;

/// Seconds that Doris gets to drop a drained backend when it will not say whether it does so.
const DROP_PATIENCE: i64 = 120;

pub(super) fn scale(group: RunningGroup, plan: &mut OperationsPlan) {
    let (replicas, marked) = (group.set.replicas, &group.set.operation.leaving);
    let target = group.spec().size.target(replicas);
    let progress = match group.planner.doris {
        _ if target < replicas && group.planner.open == Some(Gate::Membership) => {
            Some(group.force_shrink(plan, target))
        }
        Ok(doris) => {
            keep_floor(group, doris, plan);
            let returning = take_back(group, doris, target, plan);
            let removed = clean_up(group, doris, target.max(replicas), plan);
            let leaving = (target < replicas)
                .then(|| shrink(group, doris, target, plan).unwrap_or_else(|stop| stop));
            leaving.or(returning).or(removed)
        }
        Err(_) if target < replicas && matches!(group.role, Role::Broker | Role::MetaService) => {
            group.push(plan, Step::Scale(target));
            Some(Progress::Going(format!("shrinking to {target}")))
        }
        Err(why) if target < replicas => Some(Progress::gated(Gate::Membership, why.clone())),
        Err(why) if !marked.is_empty() => Some(Progress::Blocked(why.clone())),
        Err(_) => None,
    };
    if target > replicas && !plan.scales(group.id) {
        // First, so that it goes on whatever becomes of the steps that need Doris.
        plan.steps.insert(0, (group.id, Step::Scale(target)));
    }
    if let Some(progress) = progress {
        let mut operation = group.operation(OperationStatus::SCALE_IN, progress);
        operation.tablets_left = group.planner.doris.ok().and_then(|doris| {
            let leaving = doris
                .of(group.id)
                .filter(|(ordinal, member)| *ordinal >= target && member.node.decommissioning);
            leaving
                .map(|(_, member)| member.node.tablets)
                .reduce(u64::saturating_add)?
                .try_into()
                .ok()
        });
        plan.operations.push(operation);
    }
}

/// An autoscaler shrinks the StatefulSet without asking, so it is kept off CNs that hold tablets.
/// That also brings back one that it removed before the floor was raised.
fn keep_floor(group: RunningGroup, doris: &DorisState, plan: &mut OperationsPlan) {
    let floor = match group.spec().size {
        Size::Autoscaled { .. } => {
            let holders = doris.of(group.id).filter(|(ordinal, member)| {
                let draining = member.node.decommissioning
                    && !is_stateless(member)
                    && *ordinal < group.set.replicas;
                member.node.tablets > 0 || draining
            });
            holders
                .map(|(ordinal, _)| ordinal.saturating_add(1))
                .max()
                .unwrap_or(0)
        }
        _ => 0,
    };
    if floor != group.set.operation.floor {
        group.remember(plan, |record| record.floor = floor);
    }
}

/// Undoes the scale-in of the marked ordinals that are wanted again.
fn take_back(
    group: RunningGroup,
    doris: &DorisState,
    target: u32,
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let returning = || group.set.operation.leaving.range(..target).copied();
    returning().next()?;
    plan.moving = true;
    for ordinal in returning() {
        match (doris.at(group.id, ordinal), group.pod(ordinal)) {
            // Doris may drop it just before the cancel arrives, so the mark waits for the next look.
            (Some(member), _) if member.node.decommissioning => {
                group.push(
                    plan,
                    Step::Sql(Change::CancelDecommission(member.node.clone())),
                );
                continue;
            }
            (Some(_), _) => {}
            // It was dropped, and registers only when it starts.
            (None, Some(pod)) if pod.is_ready() => group.restart(plan, pod),
            (None, _) => continue,
        }
        group.remember(plan, |record| {
            record.leaving.remove(&ordinal);
            record.drained_at = None;
        });
    }
    Some(Progress::Going(format!(
        "taking back {}",
        group.pod_names(returning())
    )))
}

/// Finishes with the ordinals from `end` up, which the StatefulSet no longer has.
fn clean_up(
    group: RunningGroup,
    doris: &DorisState,
    end: u32,
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let marked = &group.set.operation.leaving;
    let mut unfinished = marked.range(end..).next().copied();
    for (ordinal, member) in doris.of(group.id).filter(|(ordinal, _)| *ordinal >= end) {
        if member.node.tablets == 0 {
            unfinished = unfinished.or(Some(ordinal));
            if !member.node.alive && group.pod(ordinal).is_none() {
                group.remember(plan, |record| _ = record.leaving.insert(ordinal));
                group.push(plan, Step::Sql(Change::Drop(member.node.clone())));
            }
        }
    }
    // One that registered again and was given tablets before it stopped must run to hand them on.
    let holds = |ordinal: &&u32| {
        doris
            .at(group.id, **ordinal)
            .is_some_and(|member| member.node.tablets > 0)
    };
    if let Some(&ordinal) = marked.range(end..).rfind(holds) {
        group.push(plan, Step::Scale(ordinal.saturating_add(1)));
        return Some(Progress::Going(format!(
            "starting {} again, as it holds tablets",
            group.pod_name(ordinal)
        )));
    }
    for &ordinal in marked.range(end..) {
        if doris.at(group.id, ordinal).is_none() && group.pod(ordinal).is_none() {
            if group.spec().delete_claims {
                if let Err(doubt) = group.check_unlisted(doris, ordinal) {
                    return Some(doubt);
                }
                group.delete_claims(plan, ordinal);
            }
            group.unmark(plan, ordinal);
        }
    }
    unfinished
        .map(|ordinal| Progress::Going(format!("waiting for {} to stop", group.pod_name(ordinal))))
}

fn shrink(
    group: RunningGroup,
    doris: &DorisState,
    target: u32,
    plan: &mut OperationsPlan,
) -> Result<Progress, Progress> {
    let replicas = group.set.replicas;
    let leaving = || {
        doris
            .of(group.id)
            .filter(|(ordinal, _)| (target..replicas).contains(ordinal))
    };
    let storing = || leaving().filter(|(_, member)| !is_stateless(member));
    let size = storing()
        .map(|(ordinal, _)| ordinal + 1)
        .max()
        .unwrap_or(target);
    for ordinal in (size..replicas).filter(|&ordinal| doris.at(group.id, ordinal).is_none()) {
        group.check_unlisted(doris, ordinal)?;
    }
    if size < replicas && !plan.scales(group.id) {
        group.remember(plan, |record| {
            record.leaving.extend(size..replicas);
            record.drained_at = None;
        });
        for (_, member) in leaving().filter(|(ordinal, member)| *ordinal >= size && member.by_ip) {
            group.push(plan, Step::Sql(Change::Drop(member.node.clone())));
        }
        group.push(plan, Step::Scale(size));
        return Ok(Progress::Going(format!("shrinking to {size}")));
    }

    let fresh: Vec<_> = storing()
        .filter(|(_, member)| !member.node.decommissioning)
        .collect();
    plan.moving |= fresh.len() < storing().count();
    drop_drained(group, doris, target, plan);
    // An empty backend may be needed too, by tablets that are leaving another.
    let on_the_move = doris
        .members
        .iter()
        .any(|member| member.node.decommissioning && member.node.tablets > 0);
    let needs_room = on_the_move || storing().any(|(_, member)| member.node.tablets > 0);
    if needs_room && group.planner.open != Some(Gate::Capacity) {
        capacity::check(group.planner, doris, !fresh.is_empty())
            .map_err(|cause| Progress::gated(Gate::Capacity, cause))?;
    }
    if !fresh.is_empty() {
        group.remember(plan, |record| {
            record
                .leaving
                .extend(fresh.iter().map(|(ordinal, _)| ordinal))
        });
        let nodes = fresh
            .iter()
            .map(|(_, member)| member.node.clone())
            .collect();
        group.push(plan, Step::Sql(Change::Decommission(nodes)));
    }
    let mut ordinals: Vec<_> = storing().map(|(ordinal, _)| ordinal).collect();
    ordinals.sort_unstable();
    Ok(Progress::Going(format!(
        "decommissioning {}",
        group.pod_names(ordinals)
    )))
}

fn is_stateless(member: &Member) -> bool {
    member.node.kind == Kind::Broker || (member.node.compute_only && member.node.tablets == 0)
}

/// Doris waits for more than tablets (unflushed group commits), so the drop is left to it unless it
/// is set not to drop.
fn drop_drained(group: RunningGroup, doris: &DorisState, target: u32, plan: &mut OperationsPlan) {
    let range = target..group.set.replicas;
    let drained: Vec<_> = (doris.of(group.id))
        .filter(|(ordinal, member)| range.contains(ordinal) && member.is_drained())
        .collect();
    let timing = !drained.is_empty() && doris.drops_drained_backends.is_none();
    let since = group.set.operation.drained_at.unwrap_or(group.planner.now);
    let due = doris.drops_drained_backends == Some(false)
        || (timing && group.planner.now.saturating_sub(since) >= DROP_PATIENCE);
    group.remember(plan, |record| {
        record.drained_at = (timing && !due).then_some(since);
        record
            .leaving
            .extend(drained.iter().filter(|_| due).map(|(ordinal, _)| ordinal));
    });
    for (_, member) in drained.iter().filter(|_| due) {
        group.push(plan, Step::Sql(Change::Drop(member.node.clone())));
    }
}

/// Drops the dead, empty rows of a group that has left the spec.
pub(super) fn sweep_removed(planner: Planner, state: &GroupState, plan: &mut OperationsPlan) {
    if let Ok(doris) = planner.doris
        && state.group.role != Role::Fe
        && !state.exists()
    {
        for (_, member) in doris.of(state.id) {
            if !member.node.alive && member.node.tablets == 0 {
                plan.steps
                    .push((state.id, Step::Sql(Change::Drop(member.node.clone()))));
            }
        }
    }
}
