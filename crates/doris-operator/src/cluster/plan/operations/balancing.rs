//! Switching FE's balancing off while backends are upgraded, as Doris's upgrade manual asks.
//!
//! The manual also switches `disable_tablet_scheduler` on. The operator does not: the scheduler
//! repairs the replicas that missed writes during a restart, and the next restart waits for that.

use super::planner::{OperationsPlan, RunningGroup};
use crate::doris::{Change, Switch};
use crate::reason::Reason;

/// Says so if balancing cannot be switched off.
pub(super) fn warn(group: RunningGroup, plan: &mut OperationsPlan) {
    let doris = group.planner.doris.ok();
    if let Some(Err(error)) = doris.and_then(|it| it.answers.switches.get(&Switch::DisableBalance))
    {
        let message = format!(
            "Doris goes on balancing tablets during this upgrade. Switching that off needs ADMIN_PRIV: {error}"
        );
        plan.warnings.warn(Reason::BalancingStaysOn, message);
    }
}

/// Comes before a restart. What the user has switched off already is not recorded, and so stays off.
pub(super) fn pause(group: RunningGroup, plan: &mut OperationsPlan) {
    let Ok(doris) = group.planner.doris else {
        return;
    };
    let is_unset = |switch: &Switch| doris.answers.switches.get(switch) == Some(&Ok(false));
    let unset = || Switch::BALANCING.into_iter().filter(is_unset);
    group.remember(plan, |record| {
        record
            .switched
            .extend(unset().map(|it| it.key().to_owned()))
    });
    for switch in unset() {
        group.send(plan, Change::SetSwitch(switch, true));
    }
}

/// Undoes [`pause`]. The record goes only after the statement, so a crash in between repeats it.
pub(super) fn resume(group: RunningGroup, plan: &mut OperationsPlan) {
    let switched = &group.record.switched;
    if switched.is_empty() || group.planner.doris.is_err() || group.state.is_written {
        return;
    }
    for switch in Switch::BALANCING {
        if switched.contains(switch.key()) {
            group.send(plan, Change::SetSwitch(switch, false));
        }
    }
    group.remember(plan, |record| record.switched.clear());
}
