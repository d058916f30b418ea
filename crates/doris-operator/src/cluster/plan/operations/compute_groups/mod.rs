//! Scaling the compute groups of a disaggregated cluster. Their backends hold only a cache.
//!
//! ```text
//! (decommission ─▶ drained) ─▶ no logs ─▶ shrink ─▶ pod gone ─▶ drop ─▶ row gone ─▶ claims
//! ```
//!
//! Doris's rules differ from those of a cluster that stores its own data:
//!
//! - A statement goes to the meta service, and FE shows its effect up to ten seconds later.
//! - A decommission cannot be cancelled, and never drops the row. Release 4 shows it only once it
//!   has ended, and sending it again at that moment keeps it from ever ending.
//!
//! So each [`Departure`] records what has been sent, and for which row.

#[cfg(test)]
mod simulation;

use std::collections::BTreeSet;

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, Planner, RunningGroup};
use super::step::Step;
use crate::api::OperationStatus;
use crate::cluster::observe::operation_record::{Departure, Stage};
use crate::cluster::observe::{DorisState, Member};
use crate::doris::Change;
use crate::problem::Cause;
use crate::reason::Reason;

pub(super) fn scale(group: RunningGroup, plan: &mut OperationsPlan) {
    let replicas = group.set.replicas;
    let target = group.target();
    if target > replicas {
        group.push(plan, Step::Scale(target));
    }
    group.cancel_rejoining(plan, target);
    // Apache's operator has left a file in this pod that keeps Doris from ever starting there.
    if let Some(pod) = group
        .state
        .half_drained_pod()
        .filter(|pod| !pod.terminating)
    {
        group.restart(plan, pod);
    }
    let leaving =
        (target < replicas).then(|| shrink(group, target, plan).unwrap_or_else(|stop| stop));
    let unfinished = match group.planner.doris {
        Ok(doris) => {
            let returning = take_back(group, doris, target, plan);
            returning.or(clean_up(group, doris, target.max(replicas), plan))
        }
        Err(why) => wait_for_doris(group, why, plan),
    };
    if let Some(progress) = leaving.or(unfinished) {
        let mut operation = group.operation(OperationStatus::SCALE_IN, progress);
        operation.tablets_left = group.tablets(|ordinal, row| {
            let stage = stage(group, ordinal, row);
            matches!(stage, Some(Stage::DecommissionDue | Stage::Draining))
        });
        plan.operations.push(operation);
    }
}

pub(super) fn warn_of_missing_vault(planner: Planner, plan: &mut OperationsPlan) {
    if planner
        .doris
        .is_ok_and(|doris| doris.answers.has_default_vault == Some(false))
    {
        plan.warnings.warn(
            Reason::NoDefaultStorageVault,
            "Doris shows no default storage vault, so CREATE TABLE fails: run CREATE STORAGE VAULT, \
             then SET <name> AS DEFAULT STORAGE VAULT. If there is one, grant the operator's user \
             USAGE_PRIV on it"
                .to_owned(),
        );
    }
}

/// Removes the pods from `target` up, once they are drained if the spec asks for that.
fn shrink(
    group: RunningGroup,
    target: u32,
    plan: &mut OperationsPlan,
) -> Result<Progress, Progress> {
    let leaving = target..group.set.replicas;
    let rows: Vec<_> = group
        .members()
        .filter(|(ordinal, _)| leaving.contains(ordinal))
        .collect();
    let forced = group.planner.open == Some(Gate::Membership);
    // With no backend left, there is none to hand the tablets to.
    if group.spec().decommission_first && target > 0 && !forced {
        if let Err(why) = group.planner.doris {
            return Err(Progress::gated(Gate::Membership, why.clone()));
        }
        let mut busy = rows.clone();
        busy.retain(|&(ordinal, row)| {
            !row.is_drained() && stage(group, ordinal, row) < Some(Stage::DropDue)
        });
        if !busy.is_empty() {
            check_handover(group, target, &busy)?;
            busy.iter()
                .for_each(|&(ordinal, row)| drain(group, ordinal, row, plan));
            let ordinals: BTreeSet<_> = busy.iter().map(|(ordinal, _)| *ordinal).collect();
            let mut message = format!("decommissioning {}", group.pod_names(ordinals));
            if busy.iter().all(|(_, row)| row.node.tablets == 0) {
                message += ": no tablet is left, and Doris waits for loads and write-ahead logs";
            }
            return Ok(Progress::Going(message));
        }
    }
    if !forced {
        check_logs(group, target, &rows)?;
    }
    group.remember(plan, |record| {
        // Unmarked pods keep their claims.
        record.leaving.extend(leaving.clone().filter(|_| !forced));
        for (_, departure) in record.departures.range_mut(leaving.clone()) {
            if departure.stage != Stage::Stopping {
                departure.stage = departure.stage.max(Stage::DropDue);
            }
        }
        for &(ordinal, row) in rows
            .iter()
            .filter(|(ordinal, row)| stage(group, *ordinal, row).is_none())
        {
            let stage = if row.node.decommissioning {
                Stage::DropDue
            } else {
                Stage::Stopping
            };
            record.departures.insert(ordinal, departure(row, stage));
        }
    });
    group.push(plan, Step::Scale(target));
    Ok(Progress::Going(format!("shrinking to {target}")))
}

/// Write-ahead logs are rows that clients were told are saved, and only their own backend can write
/// them to tablets. One that is down keeps them on its claim.
fn check_logs(group: RunningGroup, target: u32, rows: &[(u32, &Member)]) -> Result<(), Progress> {
    let runs =
        |ordinal: u32| ordinal >= target && group.pod(ordinal).is_some_and(|pod| pod.is_ready());
    let doris = match group.planner.doris {
        Err(why) if group.pods().any(|pod| runs(pod.ordinal)) => {
            return Err(Progress::gated(Gate::Membership, why.clone()));
        }
        Err(_) => return Ok(()),
        Ok(doris) => doris,
    };
    for &(ordinal, row) in rows
        .iter()
        .filter(|(ordinal, row)| runs(*ordinal) && row.node.alive)
    {
        let name = group.pod_name(ordinal);
        match doris.answers.unfinished_logs.get(&row.node.address.host) {
            Some(Ok(0)) => {}
            Some(Ok(count)) => {
                return Err(Progress::Going(format!(
                    "{name} has {count} write-ahead logs, and stops once it has none. If loads never pause, set spec.enableDecommission"
                )));
            }
            Some(Err(error)) => {
                let message = format!("the write-ahead logs of {name} cannot be counted: {error}");
                return Err(Gate::Membership.refuse(Reason::LogsUnknown, message));
            }
            None => {
                return Err(Progress::Going(format!(
                    "counting the write-ahead logs of {name}"
                )));
            }
        }
    }
    Ok(())
}

/// A decommission ends only if its backend runs, and so does one that stays in the group.
fn check_handover(
    group: RunningGroup,
    target: u32,
    busy: &[(u32, &Member)],
) -> Result<(), Progress> {
    let takes = |(ordinal, row): (u32, &Member)| {
        ordinal < target && row.node.alive && !row.node.decommissioning
    };
    // A new row is dead until its first heartbeat.
    let is_down = |&&(ordinal, row): &&(u32, &Member)| {
        !row.node.alive && group.pod(ordinal).is_none_or(|pod| !pod.is_ready())
    };
    let message = match busy.iter().find(is_down) {
        Some(&(ordinal, _)) => format!(
            "{} is down, so it cannot be decommissioned",
            group.pod_name(ordinal)
        ),
        None if !group.members().any(takes) => {
            format!(
                "no backend that stays in {} is alive to take the tablets",
                group.spec().set_name
            )
        }
        None => return Ok(()),
    };
    Err(Gate::Membership.refuse(Reason::PodNotUp, message))
}

/// Starts the decommission of `row`, unless that is done.
fn drain(group: RunningGroup, ordinal: u32, row: &Member, plan: &mut OperationsPlan) {
    plan.moving = true;
    if stage(group, ordinal, row) != Some(Stage::Draining) && !row.node.decommissioning {
        note(group, ordinal, row, Stage::DecommissionDue, plan);
        group.send(plan, Change::Decommission(vec![row.node.clone()]));
    }
    note(group, ordinal, row, Stage::Draining, plan);
}

/// Brings back the ordinals below `target` that had begun to leave.
fn take_back(
    group: RunningGroup,
    doris: &DorisState,
    target: u32,
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let mut waiting = Vec::new();
    for &ordinal in unfinished(group).range(..target) {
        let stage = group.record.departures.get(&ordinal).map(|it| it.stage);
        let started = group.pod(ordinal).filter(|pod| pod.ran && !pod.terminating);
        match (stage, recorded_row(group, doris, ordinal)) {
            (None | Some(Stage::Stopping), _) => group.unmark(plan, ordinal),
            (Some(Stage::DecommissionDue | Stage::Draining), Some(row)) if !row.is_drained() => {
                drain(group, ordinal, row, plan);
            }
            (_, Some(row)) => drop_row(group, ordinal, row, plan),
            (_, None) if doris.at(group.id, ordinal).is_some() => group.unmark(plan, ordinal),
            // A backend registers only when it starts, and only if FE does not list it then.
            (_, None) => {
                if let Some(pod) = started {
                    group.rejoin(plan, pod);
                    group.unmark(plan, ordinal);
                }
            }
        }
        waiting.extend(
            stage
                .filter(|&stage| stage != Stage::Stopping)
                .map(|_| ordinal),
        );
    }
    plan.moving |= !waiting.is_empty();
    (!waiting.is_empty()).then(|| {
        let pods = group.pod_names(waiting);
        Progress::Going(format!("taking back {pods}: a decommission or a drop cannot be cancelled, so it ends first, and the pod registers again"))
    })
}

/// Finishes with the ordinals from `end` up, which the StatefulSet no longer has. An autoscaler
/// removes pods without a mark.
fn clean_up(
    group: RunningGroup,
    doris: &DorisState,
    end: u32,
    plan: &mut OperationsPlan,
) -> Option<Progress> {
    let mut ordinals = unfinished(group);
    ordinals.extend(doris.of(group.id).map(|(ordinal, _)| ordinal));
    let mut waits = Vec::new();
    for &ordinal in ordinals.range(end..) {
        let name = group.pod_name(ordinal);
        let row = recorded_row(group, doris, ordinal).or(doris.at(group.id, ordinal));
        match (row, group.pod(ordinal)) {
            (None, None) => {
                if group.spec().delete_claims && group.record.leaving.contains(&ordinal) {
                    group.delete_claims(plan, ordinal);
                }
                group.unmark(plan, ordinal);
                waits.push(format!("{name} is removed"));
            }
            (Some(row), None) if !row.node.alive => {
                drop_row(group, ordinal, row, plan);
                waits.push(format!("waiting for Doris to drop {name}"));
            }
            (row, _) => {
                // Once the pod is gone, only the record tells which row had its address.
                if let Some(row) =
                    row.filter(|row| row.by_ip && stage(group, ordinal, row).is_none())
                {
                    note(group, ordinal, row, Stage::Stopping, plan);
                }
                waits.push(format!("waiting for {name} to stop"));
            }
        }
    }
    waits.pop().map(Progress::Going)
}

fn wait_for_doris(group: RunningGroup, why: &Cause, plan: &mut OperationsPlan) -> Option<Progress> {
    let unfinished = unfinished(group);
    unfinished.first()?;
    if group.planner.open != Some(Gate::Membership) {
        return Some(Progress::gated(Gate::Membership, why.clone()));
    }
    unfinished
        .into_iter()
        .for_each(|ordinal| group.unmark(plan, ordinal));
    Some(Progress::Going(
        "ending the scale-in without Doris".to_owned(),
    ))
}

fn unfinished(group: RunningGroup) -> BTreeSet<u32> {
    let record = group.record;
    (record.leaving.iter().chain(record.departures.keys()))
        .copied()
        .collect()
}

/// The row that the departure of `ordinal` began with, if Doris still lists it.
fn recorded_row<'a>(
    group: RunningGroup,
    doris: &'a DorisState,
    ordinal: u32,
) -> Option<&'a Member> {
    let backend = &group.record.departures.get(&ordinal)?.backend;
    let mut backends = doris
        .members
        .iter()
        .filter(|row| row.could_have(group.role));
    backends.find(|row| row.node.id == *backend)
}

/// How far `row` has come. A pod that has registered again has a new row, which has not begun.
fn stage(group: RunningGroup, ordinal: u32, row: &Member) -> Option<Stage> {
    let departure = group.record.departures.get(&ordinal)?;
    (departure.backend == row.node.id).then_some(departure.stage)
}

fn departure(row: &Member, stage: Stage) -> Departure {
    Departure {
        backend: row.node.id.clone(),
        stage,
    }
}

fn note(group: RunningGroup, ordinal: u32, row: &Member, stage: Stage, plan: &mut OperationsPlan) {
    group.remember(plan, |record| {
        _ = record.departures.insert(ordinal, departure(row, stage))
    });
}

fn drop_row(group: RunningGroup, ordinal: u32, row: &Member, plan: &mut OperationsPlan) {
    if stage(group, ordinal, row) != Some(Stage::Dropped) {
        note(group, ordinal, row, Stage::DropDue, plan);
        group.send(plan, Change::Drop(row.node.clone()));
        note(group, ordinal, row, Stage::Dropped, plan);
    }
}
