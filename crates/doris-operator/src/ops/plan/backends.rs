//! Scaling BEs, CNs and brokers.
//!
//! ```text
//! mark ─▶ decommission ─▶ Doris drops the row ─▶ shrink ─▶ pod gone ─▶ claims, unmark
//!              ▲                                    │
//!              └───── it has registered again ──────┘
//! ```
//!
//! A node that cannot hold tablets stops first, gracefully, and its row is dropped afterwards.

use super::{Part, Plan, Progress, Scene, Step, capacity};
use crate::crd::OperationStatus;
use crate::doris::{Change, Kind};
use crate::ops::facts::{Role, Wanted};
use crate::ops::gate::Gate;
use crate::ops::view::{Member, View};

/// Seconds that Doris gets to drop a drained backend when it will not say whether it does so.
const DROP_PATIENCE: i64 = 120;

pub(super) fn scale(part: Part, plan: &mut Plan) {
    let (replicas, marked) = (part.set.replicas, &part.set.memo.leaving);
    let target = part.component.target(replicas);
    let progress = match part.scene.doris {
        _ if target < replicas && part.scene.open == Some(Gate::Membership) => {
            Some(part.force_shrink(plan, target))
        }
        Ok(view) => {
            keep_floor(part, view, plan);
            let returning = take_back(part, view, target, plan);
            let removed = clean_up(part, view, target.max(replicas), plan);
            let leaving = (target < replicas)
                .then(|| shrink(part, view, target, plan).unwrap_or_else(|stop| stop));
            leaving.or(returning).or(removed)
        }
        Err(_) if target < replicas && part.role == Role::Broker => {
            part.push(plan, Step::Scale(target));
            Some(Progress::Going(format!("shrinking to {target}")))
        }
        Err(why) if target < replicas => Some(Progress::gated(Gate::Membership, why.clone())),
        Err(why) if !marked.is_empty() => Some(Progress::Blocked(why.clone())),
        Err(_) => None,
    };
    if target > replicas && !plan.scales(part.role) {
        // First, so that it goes on whatever becomes of the steps that need Doris.
        plan.steps.insert(0, (part.role, Step::Scale(target)));
    }
    if let Some(progress) = progress {
        let mut operation = part.operation(OperationStatus::SCALE_IN, progress);
        operation.tablets_left = part.scene.doris.ok().and_then(|view| {
            let leaving = view
                .of(part.role)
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
fn keep_floor(part: Part, view: &View, plan: &mut Plan) {
    let floor = match part.component.wanted {
        Wanted::Autoscaled { .. } => {
            let holders = view.of(part.role).filter(|(ordinal, member)| {
                let draining = member.node.decommissioning
                    && !is_stateless(member)
                    && *ordinal < part.set.replicas;
                member.node.tablets > 0 || draining
            });
            holders
                .map(|(ordinal, _)| ordinal.saturating_add(1))
                .max()
                .unwrap_or(0)
        }
        _ => 0,
    };
    if floor != part.set.memo.floor {
        part.remember(plan, |memo| memo.floor = floor);
    }
}

/// Undoes the scale-in of the marked ordinals that are wanted again.
fn take_back(part: Part, view: &View, target: u32, plan: &mut Plan) -> Option<Progress> {
    let returning = || part.set.memo.leaving.range(..target).copied();
    returning().next()?;
    plan.moving = true;
    for ordinal in returning() {
        match (view.at(part.role, ordinal), part.component.pod(ordinal)) {
            // Doris may drop it just before the cancel arrives, so the mark waits for the next look.
            (Some(member), _) if member.node.decommissioning => {
                part.push(
                    plan,
                    Step::Sql(Change::CancelDecommission(member.node.clone())),
                );
                continue;
            }
            (Some(_), _) => {}
            // It was dropped, and registers only when it starts.
            (None, Some(pod)) if pod.ready => part.restart(plan, pod),
            (None, _) => continue,
        }
        part.remember(plan, |memo| {
            memo.leaving.remove(&ordinal);
            memo.drained_at = None;
        });
    }
    Some(Progress::Going(format!(
        "taking back {}",
        part.pod_names(returning())
    )))
}

/// Finishes with the ordinals from `end` up, which the StatefulSet no longer has.
fn clean_up(part: Part, view: &View, end: u32, plan: &mut Plan) -> Option<Progress> {
    let marked = &part.set.memo.leaving;
    let mut unfinished = marked.range(end..).next().copied();
    for (ordinal, member) in view.of(part.role).filter(|(ordinal, _)| *ordinal >= end) {
        if member.node.tablets == 0 {
            unfinished = unfinished.or(Some(ordinal));
            if !member.node.alive && part.component.pod(ordinal).is_none() {
                part.remember(plan, |memo| _ = memo.leaving.insert(ordinal));
                part.push(plan, Step::Sql(Change::Drop(member.node.clone())));
            }
        }
    }
    // One that registered again and was given tablets before it stopped must run to hand them on.
    let holds = |ordinal: &&u32| {
        view.at(part.role, **ordinal)
            .is_some_and(|member| member.node.tablets > 0)
    };
    if let Some(&ordinal) = marked.range(end..).rfind(holds) {
        part.push(plan, Step::Scale(ordinal.saturating_add(1)));
        return Some(Progress::Going(format!(
            "starting {} again, as it holds tablets",
            part.pod_name(ordinal)
        )));
    }
    for &ordinal in marked.range(end..) {
        if view.at(part.role, ordinal).is_none() && part.component.pod(ordinal).is_none() {
            if part.component.delete_claims {
                if let Err(doubt) = part.check_unlisted(view, ordinal) {
                    return Some(doubt);
                }
                part.delete_claims(plan, ordinal);
            }
            part.unmark(plan, ordinal);
        }
    }
    unfinished
        .map(|ordinal| Progress::Going(format!("waiting for {} to stop", part.pod_name(ordinal))))
}

fn shrink(part: Part, view: &View, target: u32, plan: &mut Plan) -> Result<Progress, Progress> {
    let replicas = part.set.replicas;
    let leaving = || {
        view.of(part.role)
            .filter(|(ordinal, _)| (target..replicas).contains(ordinal))
    };
    let storing = || leaving().filter(|(_, member)| !is_stateless(member));
    let size = storing()
        .map(|(ordinal, _)| ordinal + 1)
        .max()
        .unwrap_or(target);
    for ordinal in (size..replicas).filter(|&ordinal| view.at(part.role, ordinal).is_none()) {
        part.check_unlisted(view, ordinal)?;
    }
    if size < replicas && !plan.scales(part.role) {
        part.remember(plan, |memo| {
            memo.leaving.extend(size..replicas);
            memo.drained_at = None;
        });
        for (_, member) in leaving().filter(|(ordinal, member)| *ordinal >= size && member.by_ip) {
            part.push(plan, Step::Sql(Change::Drop(member.node.clone())));
        }
        part.push(plan, Step::Scale(size));
        return Ok(Progress::Going(format!("shrinking to {size}")));
    }

    let fresh: Vec<_> = storing()
        .filter(|(_, member)| !member.node.decommissioning)
        .collect();
    plan.moving |= fresh.len() < storing().count();
    drop_drained(part, view, target, plan);
    // An empty backend may be needed too, by tablets that are leaving another.
    let on_the_move = view
        .members
        .iter()
        .any(|member| member.node.decommissioning && member.node.tablets > 0);
    let needs_room = on_the_move || storing().any(|(_, member)| member.node.tablets > 0);
    if needs_room && part.scene.open != Some(Gate::Capacity) {
        capacity::check(part.scene, view, !fresh.is_empty())
            .map_err(|note| Progress::gated(Gate::Capacity, note))?;
    }
    if !fresh.is_empty() {
        part.remember(plan, |memo| {
            memo.leaving
                .extend(fresh.iter().map(|(ordinal, _)| ordinal))
        });
        let nodes = fresh
            .iter()
            .map(|(_, member)| member.node.clone())
            .collect();
        part.push(plan, Step::Sql(Change::Decommission(nodes)));
    }
    let mut ordinals: Vec<_> = storing().map(|(ordinal, _)| ordinal).collect();
    ordinals.sort_unstable();
    Ok(Progress::Going(format!(
        "decommissioning {}",
        part.pod_names(ordinals)
    )))
}

fn is_stateless(member: &Member) -> bool {
    member.node.kind == Kind::Broker || (member.node.compute_only && member.node.tablets == 0)
}

/// Doris waits for more than tablets (unflushed group commits), so the drop is left to it unless it
/// is set not to drop.
fn drop_drained(part: Part, view: &View, target: u32, plan: &mut Plan) {
    let range = target..part.set.replicas;
    let drained: Vec<_> = (view.of(part.role))
        .filter(|(ordinal, member)| range.contains(ordinal) && member.is_drained())
        .collect();
    let timing = !drained.is_empty() && view.drops_drained_backends.is_none();
    let since = part.set.memo.drained_at.unwrap_or(part.scene.now);
    let due = view.drops_drained_backends == Some(false)
        || (timing && part.scene.now.saturating_sub(since) >= DROP_PATIENCE);
    part.remember(plan, |memo| {
        memo.drained_at = (timing && !due).then_some(since);
        memo.leaving
            .extend(drained.iter().filter(|_| due).map(|(ordinal, _)| ordinal));
    });
    for (_, member) in drained.iter().filter(|_| due) {
        part.push(plan, Step::Sql(Change::Drop(member.node.clone())));
    }
}

/// Drops the dead, empty rows of a component that has left the spec.
pub(super) fn sweep_removed(scene: Scene, role: Role, plan: &mut Plan) {
    if let Ok(view) = scene.doris
        && role != Role::Fe
        && !scene.cluster.components.contains_key(&role)
    {
        for (_, member) in view.of(role) {
            if !member.node.alive && member.node.tablets == 0 {
                plan.steps
                    .push((role, Step::Sql(Change::Drop(member.node.clone()))));
            }
        }
    }
}
