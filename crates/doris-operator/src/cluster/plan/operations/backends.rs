//! Scaling BEs, CNs and brokers.
//!
//! ```text
//! mark ─▶ decommission ─▶ Doris drops the row ─▶ shrink ─▶ pod gone ─▶ claims, unmark
//!              ▲                                    │
//!              └───── it has registered again ──────┘
//! ```
//!
//! A broker stops first, and its row is dropped afterwards. So does a CN that an autoscaler removes.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, Planner, RunningGroup};
use super::step::Step;
use super::{capacity, drain};
use crate::api::OperationStatus;
use crate::cluster::model::{Role, Size};
use crate::cluster::observe::{DorisState, Member};
use crate::cluster::plan::state::GroupState;
use crate::doris::{Change, Kind};

pub(super) fn scale(group: RunningGroup, plan: &mut OperationsPlan) {
    let (replicas, marked) = (group.set.replicas, &group.record.leaving);
    let target = group.target();
    group.cancel_rejoining(plan, target);
    let hold = (group.planner.hold()).filter(|_| target < replicas && marked.is_empty());
    let progress = match group.planner.doris {
        _ if hold.is_some() => hold,
        _ if target < replicas && group.planner.open == Some(Gate::Membership) => {
            Some(group.force_shrink(plan, target))
        }
        Ok(doris) => {
            keep_floor(group, doris, plan);
            if draining(group, doris, target).is_empty() {
                group.remember(plan, |record| record.drain = None);
            }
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
        // The scaling comes first, so that it goes on whatever becomes of the steps that need Doris.
        plan.steps.insert(0, (group.id, Step::Scale(target)));
    }
    if let Some(progress) = progress {
        let mut operation = group.operation(OperationStatus::SCALE_IN, progress);
        operation.tablets_left =
            group.tablets(|ordinal, member| ordinal >= target && member.node.decommissioning);
        plan.operations.push(operation);
    }
}

/// An autoscaler shrinks the StatefulSet without asking, so it is kept off CNs that hold tablets.
/// That also brings back one that it removed before the floor was raised.
fn keep_floor(group: RunningGroup, doris: &DorisState, plan: &mut OperationsPlan) {
    let floor = match group.spec().size {
        Size::Autoscaled { .. } => {
            let holders = doris.of(group.id).filter(|(ordinal, member)| {
                let draining = member.node.decommissioning && *ordinal < group.set.replicas;
                member.node.tablets > 0 || draining
            });
            holders
                .map(|(ordinal, _)| ordinal.saturating_add(1))
                .max()
                .unwrap_or(0)
        }
        _ => 0,
    };
    // An autoscaler may have removed a CN with tablets before there was a floor, and be gone by now.
    let end = group.target().max(group.set.replicas).max(floor);
    let removed = || {
        doris
            .of(group.id)
            .filter(|(ordinal, _)| group.role == Role::Cn && *ordinal >= end)
    };
    group.remember(plan, |record| {
        record.floor = floor;
        (record.abandoned).retain(|ordinal| removed().any(|(other, _)| other == *ordinal));
        let holders = removed()
            .filter(|(_, member)| member.node.tablets > 0)
            .map(|(ordinal, _)| ordinal);
        record
            .leaving
            .extend(holders.filter(|it| !record.abandoned.contains(it)));
    });
}

/// Undoes the scale-in of the marked ordinals that are wanted again.
fn take_back(
    group: RunningGroup,
    doris: &DorisState,
    target: u32,
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let returning = || group.record.leaving.range(..target).copied();
    returning().next()?;
    plan.moving = true;
    for ordinal in returning() {
        match (doris.at(group.id, ordinal), group.pod(ordinal)) {
            // Doris may drop the backend just before the cancel arrives, so the mark waits for the next
            // look.
            (Some(member), _) if member.node.decommissioning => {
                group.send(plan, Change::CancelDecommission(member.node.clone()));
                continue;
            }
            (Some(_), _) => {}
            (None, Some(pod)) if pod.is_ready() => group.rejoin(plan, pod),
            (None, _) => continue,
        }
        group.unmark(plan, ordinal);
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
    let marked = &group.record.leaving;
    let mut unfinished = marked.range(end..).next().copied();
    // A backend that registered again before it stopped may have been given tablets or write-ahead
    // logs.
    let must_return = |ordinal: u32| {
        let holds = |member: &Member| member.node.tablets > 0 || group.role == Role::Be;
        marked.contains(&ordinal) && group.member(ordinal).is_some_and(holds)
    };
    for (ordinal, member) in doris.of(group.id).filter(|(ordinal, _)| *ordinal >= end) {
        if member.node.tablets == 0 && !must_return(ordinal) {
            unfinished = unfinished.or(Some(ordinal));
            if !member.node.alive && group.pod(ordinal).is_none() {
                // A BE that was not decommissioned may have logs on its claim. Unmarked, it keeps that.
                if group.role != Role::Be {
                    group.remember(plan, |record| _ = record.leaving.insert(ordinal));
                }
                group.send(plan, Change::Drop(member.node.clone()));
            }
        }
    }
    if let Some(&ordinal) = marked.range(end..).rfind(|&&ordinal| must_return(ordinal)) {
        group.push(plan, Step::Scale(ordinal.saturating_add(1)));
        return Some(Progress::Going(format!(
            "starting {} again, as Doris still lists it",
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
    unfinished.map(|ordinal| Progress::waiting_for(&group.pod_name(ordinal), "to stop"))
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
    let storing = || leaving().filter(|(_, member)| member.node.kind == Kind::Backend);
    let size = storing()
        .map(|(ordinal, _)| ordinal + 1)
        .max()
        .unwrap_or(target);
    for ordinal in (size..replicas).filter(|&ordinal| doris.at(group.id, ordinal).is_none()) {
        group.check_unlisted(doris, ordinal)?;
    }
    if size < replicas && !plan.scales(group.id) {
        group.remember(plan, |record| record.leaving.extend(size..replicas));
        for (_, member) in leaving().filter(|(ordinal, member)| *ordinal >= size && member.by_ip) {
            group.send(plan, Change::Drop(member.node.clone()));
        }
        group.push(plan, Step::Scale(size));
        return Ok(Progress::Going(format!("shrinking to {size}")));
    }

    let fresh: Vec<_> = storing()
        .filter(|(_, member)| !member.node.decommissioning)
        .collect();
    let waiting = drain::follow(group, doris, &draining(group, doris, target), plan);
    if !fresh.is_empty() {
        check_capacity(group, doris)?;
        group.remember(plan, |record| {
            record
                .leaving
                .extend(fresh.iter().map(|(ordinal, _)| ordinal))
        });
        let nodes = fresh
            .iter()
            .map(|(_, member)| member.node.clone())
            .collect();
        group.send(plan, Change::Decommission(nodes));
    } else if let Some(waiting) = waiting {
        return Ok(waiting);
    }
    let mut ordinals: Vec<_> = storing().map(|(ordinal, _)| ordinal).collect();
    ordinals.sort_unstable();
    Ok(Progress::Going(format!(
        "decommissioning {}",
        group.pod_names(ordinals)
    )))
}

/// The backends from `target` up that Doris is decommissioning, with their ordinals.
fn draining<'a>(group: RunningGroup, doris: &'a DorisState, target: u32) -> Vec<(u32, &'a Member)> {
    let leaving = target..group.set.replicas;
    let is_draining = |(ordinal, member): &(u32, &Member)| {
        leaving.contains(ordinal) && member.node.decommissioning
    };
    let mut all: Vec<_> = doris.of(group.id).filter(is_draining).collect();
    all.sort_by_key(|(ordinal, _)| *ordinal);
    all
}

fn check_capacity(group: RunningGroup, doris: &DorisState) -> Result<(), Progress> {
    if group.planner.open == Some(Gate::Capacity) || !capacity::has_tablets_to_move(group, doris) {
        return Ok(());
    }
    let counting = || Progress::Going("waiting for FE to count the replicas".to_owned());
    let replication = doris.answers.replication.as_ref().ok_or_else(counting)?;
    capacity::check(group, doris, replication.as_ref().ok())
        .map_err(|cause| Progress::gated(Gate::Capacity, cause))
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
