//! The end of a decommission: who drops the backend, and why it is not ending.
//!
//! A backend with no tablets may still hold write-ahead logs of group commit, which are rows that
//! clients were told are saved. Doris waits for them before it drops the backend. `DROPP BACKEND`
//! does not, so the operator sends it only when FE has counted none.

use super::capacity;
use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup};
use crate::cluster::observe::{DorisState, Drain, Member, OperationRecord};
use crate::doris::{Change, Switch};
use crate::problem::Cause;
use crate::reason::Reason;

/// Seconds without progress after which a decommission is reported as stalled.
const STALL: i64 = 600;
/// Seconds between two notes of the progress. Each is a write to the StatefulSet.
const NOTE_EVERY: i64 = 60;

/// From when on the decommission is stalled, unless it moves before.
pub(super) fn stall_at(record: &OperationRecord) -> Option<i64> {
    Some(record.drain?.since.saturating_add(STALL))
}

/// Follows `draining`, the leaving backends that Doris is decommissioning. Gives what the
/// decommission waits for, if that is not the moving of tablets.
pub(super) fn follow(
    group: RunningGroup,
    doris: &DorisState,
    draining: &[(u32, &Member)],
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let (record, now) = (group.record, group.planner.now);
    let counts = draining.iter().map(|(_, member)| member.node.tablets);
    let tablets = counts.reduce(u64::saturating_add)?;
    plan.moving = true;
    let has_moved = record.drain.is_none_or(|drain| drain.tablets != tablets);
    if has_moved && (record.drain).is_none_or(|drain| now.saturating_sub(drain.since) >= NOTE_EVERY)
    {
        group.remember(plan, |record| {
            record.drain = Some(Drain {
                tablets,
                since: now,
            })
        });
    }

    let mut waits = Vec::new();
    for &(ordinal, member) in draining.iter().filter(|(_, member)| member.is_drained()) {
        match check_drop(group, doris, ordinal, member) {
            Ok(()) => {
                group.remember(plan, |record| _ = record.leaving.insert(ordinal));
                group.send(plan, Change::Drop(member.node.clone()));
            }
            Err(why) => waits.push(why),
        }
    }
    let is_stalled = !has_moved && stall_at(record).is_some_and(|at| now >= at);
    let why = match tablets {
        0 => waits.into_iter().next()?,
        _ if is_stalled => why_tablets_stay(group, doris, draining)?,
        _ => return None,
    };
    if !is_stalled {
        return Some(Progress::Going(why));
    }
    let message = format!("the decommission has made no progress for over ten minutes: {why}");
    Some(Progress::Blocked(Cause::new(
        Reason::DecommissionStalled,
        message,
    )))
}

/// Passes if the operator is to drop `member`, which has no tablets. Otherwise it says who will.
fn check_drop(
    group: RunningGroup,
    doris: &DorisState,
    ordinal: u32,
    member: &Member,
) -> Result<(), String> {
    let (name, node) = (group.pod_name(ordinal), &member.node);
    let by_hand = || {
        let statement = Change::Drop(node.clone()).statement().unwrap_or_default();
        format!("If you are sure that it has no write-ahead logs, run: {statement}")
    };
    if !group.planner.is_up(member) {
        return Err(format!(
            "{name} is dead, so its write-ahead logs cannot be counted. Start it again. {}",
            by_hand()
        ));
    }
    let drops = doris.answers.switches.get(&Switch::DropAfterDecommission);
    let key = Switch::DropAfterDecommission.key();
    match (drops, doris.answers.unfinished_logs.get(&node.address.host)) {
        (_, Some(Ok(count @ 1..))) => Err(format!(
            "{name} has {count} write-ahead logs of group commit, and must write them to tablets \
             before it is dropped. If that does not end, see its be.WARNING log"
        )),
        (Some(Ok(false)), Some(Ok(0))) => Ok(()),
        (Some(Ok(false)), Some(Err(error))) => Err(format!(
            "{key} is off, and the write-ahead logs of {name} cannot be counted: {error}. {}",
            by_hand()
        )),
        (Some(Err(error)), _) => Err(format!(
            "waiting for Doris to drop {name}. It does so only if {key} is on, which cannot be \
             read: {error}. {}",
            by_hand()
        )),
        _ => Err(format!(
            "waiting for Doris to drop {name}. Each dead backend that is being decommissioned \
             delays that by three minutes"
        )),
    }
}

/// The cause and the cure, or `None` while FE is still being asked.
fn why_tablets_stay(
    group: RunningGroup,
    doris: &DorisState,
    draining: &[(u32, &Member)],
) -> Option<String> {
    let is = |switch, value| doris.answers.switches.get(&switch) == Some(&Ok(value));
    let turn_on = |switch: Switch| {
        format!(
            "{} is on, so FE does not move tablets. Run: {}",
            switch.key(),
            switch.statement(false)
        )
    };
    if is(Switch::DisableScheduler, true) {
        return Some(turn_on(Switch::DisableScheduler));
    }
    let health = doris.answers.health.as_ref()?.as_ref().ok();
    let dead = draining
        .iter()
        .find(|(_, member)| !member.node.alive && member.node.tablets > 0);
    if let (Some((ordinal, member)), Some(lost @ 1..)) = (dead, health.map(|it| it.unrecoverable)) {
        return Some(format!(
            "{} is dead, and {lost} tablets have no other good replica. Start it again. To give \
             those tablets up, run: {}",
            group.pod_name(*ordinal),
            Change::Drop(member.node.clone())
                .statement()
                .unwrap_or_default(),
        ));
    }
    // A tablet of a living table is never healthy while it is on a decommissioned backend.
    if health.is_some_and(|health| health.unhealthy == 0 && health.redundant == 0) {
        let cure = match is(Switch::DropAfterDecommission, true) {
            true => {
                "Doris drops a backend with up to decommission_tablet_check_threshold of them, \
                     once it has no write-ahead logs"
                    .to_owned()
            }
            false => format!(
                "To let Doris drop the backend with them, run: {}",
                Switch::DropAfterDecommission.statement(true)
            ),
        };
        return Some(format!(
            "the tablets that are left belong to tables in the recycle bin, and Doris does not move \
             those. {cure}. Or empty the bin: see SHOW CATALOG RECYCLE BIN"
        ));
    }
    let replication = doris.answers.replication.as_ref()?.as_ref().ok();
    if let Err(cause) = capacity::check(group, doris, replication) {
        return Some(cause.message);
    }
    if is(Switch::DisableColocateBalance, true) {
        return Some(format!(
            "tablets of colocated tables may be left. {}",
            turn_on(Switch::DisableColocateBalance)
        ));
    }
    Some(
        "FE gives its reason for each tablet in SHOW PROC '/cluster_balance/history_tablets'. \
         Common ones are a long transaction, and tablets in the recycle bin"
            .to_owned(),
    )
}
