//! Giving a pool's backends its `tag.location`. A backend always registers in the default one.

use super::capacity;
use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup};
use crate::api::OperationStatus;
use crate::cluster::observe::Member;
use crate::doris::Change;

/// A pool that names no location leaves the tags to the user.
pub(super) fn tag(group: RunningGroup, plan: &mut OperationsPlan) {
    let Some(location) = &group.spec().location else {
        return;
    };
    let staying = group.target();
    let must_move = |(ordinal, member): &(u32, &Member)| {
        *ordinal < staying && member.node.location != *location && !member.node.decommissioning
    };
    let moving = group.members().filter(must_move).map(|(_, member)| member);
    let (holders, mut allowed): (Vec<_>, Vec<_>) = moving.partition(|it| it.node.tablets > 0);
    if !holders.is_empty() {
        // For the location that the backends leave, their move is a scale-in.
        let progress = check(group, &holders).err().unwrap_or_else(|| {
            allowed.extend(holders);
            Progress::Going(format!("moving backends to the location {location}"))
        });
        (plan.operations).push(group.operation(OperationStatus::SCALE_IN, progress));
    }
    for member in allowed {
        let change = Change::SetLocation(member.node.clone(), location.clone());
        group.send(plan, change);
    }
}

fn check(group: RunningGroup, holders: &[&Member]) -> Result<(), Progress> {
    let planner = group.planner;
    let Some(doris) = (planner.doris.ok()).filter(|_| planner.open != Some(Gate::Capacity)) else {
        return Ok(());
    };
    let counting = || Progress::Going("waiting for FE to count the replicas".to_owned());
    let replication = doris.answers.replication.as_ref().ok_or_else(counting)?;
    capacity::check_relocation(planner, doris, holders, replication.as_ref().ok()).map_err(
        |cause| {
            let message = format!("{}.location: {}", group.spec().field, cause.message);
            Gate::Capacity.refuse(cause.reason, message)
        },
    )
}
