//! Scaling FE, by the roles that Doris reports and not by `electionNumber`.
//!
//! ```text
//! mark ─▶ drop the member ─▶ shrink ─▶ pod gone ─▶ delete its claims, unmark
//! ```
//!
//! A dropped FE cannot rejoin on its old metadata, so from the drop on there is no way back: even if
//! its ordinal is wanted again, it is first removed in full.

use super::gate::Gate;
use super::handover;
use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup, START_PATIENCE, is_majority};
use super::step::Step;
use crate::api::OperationStatus;
use crate::cluster::observe::{DorisState, Member};
use crate::doris::{Change, Kind};
use crate::reason::Reason;

pub(super) fn scale(group: RunningGroup, plan: &mut OperationsPlan) {
    let replicas = group.set.replicas;
    let wanted = group.target();
    let record = group.record;
    let is_starting = wanted < replicas && record.leaving.is_empty() && record.elections == 0;
    let hold = group.planner.hold().filter(|_| is_starting);
    if let Ok(doris) = group.planner.doris {
        let by_address = doris.of(group.id).any(|(_, member)| member.by_ip);
        if by_address != record.by_address {
            group.remember(plan, |record| record.by_address = by_address);
        }
    }
    let progress = match group.planner.doris {
        _ if hold.is_some() => hold,
        _ if wanted < replicas && group.planner.open == Some(Gate::Membership) => {
            Some(group.force_shrink(plan, wanted))
        }
        Ok(doris) => remove(group, doris, wanted, plan).unwrap_or_else(Some),
        Err(_) if wanted < replicas && group.expects_election() => {
            Some(Progress::Going("waiting for a master".to_owned()))
        }
        Err(why) if wanted < replicas => Some(Progress::gated(Gate::Membership, why.clone())),
        Err(why) if !group.record.leaving.is_empty() => {
            // The pods that are wanted again may be the votes that FE lacks.
            if wanted > replicas {
                group.push(plan, Step::Scale(wanted));
            }
            Some(Progress::Blocked(why.clone()))
        }
        Err(_) => None,
    };
    match progress {
        Some(progress) => {
            plan.moving |= matches!(progress, Progress::Going(_));
            plan.operations
                .push(group.operation(OperationStatus::SCALE_IN, progress));
        }
        None if wanted > replicas => group.push(plan, Step::Scale(wanted)),
        None => {}
    }
}

/// Plans the next steps of a scale-in. Gives where it stands, or `None` if there is none to finish.
/// An `Err` is where it stands too, when a check has ended the planning early.
fn remove(
    group: RunningGroup,
    doris: &DorisState,
    wanted: u32,
    plan: &mut OperationsPlan,
) -> Result<Option<Progress>, Progress> {
    let (replicas, marked) = (group.set.replicas, &group.record.leaving);
    let listed = |ordinal: u32| doris.at(group.id, ordinal).is_some();
    let dropped = marked.iter().copied().find(|&ordinal| !listed(ordinal));
    if let Some(ordinal) = dropped {
        group.check_unlisted(doris, ordinal)?;
    }
    let target = dropped.map_or(wanted, |ordinal| ordinal.min(wanted));
    let leaving: Vec<_> = doris
        .of(group.id)
        .filter(|(ordinal, _)| *ordinal >= target)
        .collect();
    group.remember(plan, |record| {
        record.leaving.retain(|&ordinal| ordinal >= target);
        if leaving.is_empty() {
            (record.elections, record.handed_over) = (0, None);
        }
    });

    let size = leaving
        .iter()
        .map(|(ordinal, _)| ordinal.saturating_add(1))
        .max()
        .unwrap_or(target);
    if size < replicas {
        for ordinal in size..replicas {
            group.check_unlisted(doris, ordinal)?;
            check_not_joining(group, ordinal)?;
        }
        group.remember(plan, |record| record.leaving.extend(size..replicas));
        group.push(plan, Step::Scale(size));
        return Ok(Some(Progress::Going(format!("shrinking to {size}"))));
    }
    if !leaving.is_empty() {
        return drop_next(group, doris, &leaving, target, plan).map(Some);
    }
    let removed = || marked.range(target..).copied();
    for ordinal in removed().filter(|&ordinal| group.pod(ordinal).is_none()) {
        group.delete_claims(plan, ordinal);
        group.unmark(plan, ordinal);
    }
    Ok(dropped.map(|_| Progress::waiting_for(&group.pod_names(removed()), "to stop")))
}

/// A follower that registered just as its pod was removed would count against the majority.
fn check_not_joining(group: RunningGroup, ordinal: u32) -> Result<(), Progress> {
    let pod = group.pod(ordinal);
    let joining = pod.is_some_and(|pod| {
        !pod.is_ready()
            && pod.trouble().is_none()
            && group.planner.now - pod.created < START_PATIENCE
    });
    // An FE that we dropped still has its old metadata, on which it never registers again.
    let was_dropped = group.record.leaving.contains(&ordinal)
        && group.is_persistent()
        && pod.is_some_and(|pod| pod.ran);
    if joining && !was_dropped {
        let name = group.pod_name(ordinal);
        return Err(Progress::waiting_for(&name, "to finish joining"));
    }
    Ok(())
}

fn drop_next(
    group: RunningGroup,
    doris: &DorisState,
    leaving: &[(u32, &Member)],
    target: u32,
    plan: &mut OperationsPlan,
) -> Result<Progress, Progress> {
    let planner = group.planner;
    let is_follower = |member: &Member| member.node.kind == Kind::Follower;
    let staying: Vec<_> = doris
        .followers()
        .filter(|member| member.place.is_none_or(|(_, ordinal)| ordinal < target))
        .collect();
    if staying.is_empty() {
        let message = format!(
            "with {target} FE pods no follower would remain, and the metadata would be lost"
        );
        return Err(Gate::Membership.refuse(Reason::LastFollower, message));
    }
    // Observers, then dead followers, whose going only helps the majority.
    let next = (leaving.iter().filter(|(_, member)| !member.node.master))
        .max_by_key(|(ordinal, member)| (!is_follower(member), !planner.is_up(member), *ordinal));
    let master = leaving.iter().find(|(_, member)| member.node.master);
    let costs_a_vote = next.is_none_or(|(_, member)| is_follower(member) && planner.is_up(member));
    let staying_up = staying
        .iter()
        .filter(|member| planner.is_up(member))
        .count();
    if costs_a_vote && !is_majority(staying_up, staying.len()) {
        let message = format!(
            "only {staying_up} of the {} followers that would remain are up",
            staying.len()
        );
        return Err(Gate::Membership.refuse(Reason::NoMajority, message));
    }
    if let Some(&master) = master {
        // The other followers keep the majority while the old master restarts, so they go after it.
        let spare = next.is_some_and(|(_, member)| !is_follower(member) || is_lost(group, member));
        if !spare && !handover::needs_fewer_rivals(group, doris, staying.len()) {
            return handover::move_master(group, doris, master, &staying, plan);
        }
    }
    let Some(&(ordinal, member)) = next else {
        return Ok(Progress::Going("waiting for an election".to_owned()));
    };
    let name = group.pod_name(ordinal);
    let (registered, up) = planner.followers_without(doris, member);
    if is_follower(member) && !is_majority(up, registered - 1) {
        let message = format!(
            "without {name}, only {up} of {} followers would be up",
            registered - 1
        );
        return Err(Gate::Membership.refuse(Reason::NoMajority, message));
    }
    group.remember(plan, |record| _ = record.leaving.insert(ordinal));
    group.send(plan, Change::Drop(member.node.clone()));
    Ok(Progress::Going(format!("dropping {name}")))
}

/// Dead, with no pod to come.
fn is_lost(group: RunningGroup, member: &Member) -> bool {
    !member.node.alive
        && member
            .place
            .is_some_and(|(_, ordinal)| ordinal >= group.set.replicas)
}
