//! Scaling, restarts and upgrades. The planner keeps no state, and any prefix of its steps leaves
//! the cluster safe.

mod backends;
mod balancing;
mod capacity;
mod compute_groups;
mod drain;
mod frontends;
pub mod gate;
mod handover;
mod health;
mod hibernation;
mod location;
mod neighbours;
mod operation;
mod planner;
mod questions;
mod readiness;
mod rollout;
#[cfg(test)]
mod simulation;
mod step;
mod storage;
#[cfg(test)]
mod tests;
mod together;
mod version;

use self::gate::Gate;
pub use self::operation::{Operation, Progress};
pub use self::planner::OperationsPlan;
use self::planner::Planner;
pub use self::step::Step;
pub use self::version::holds_template;
use super::state::GroupState;
use crate::cluster::model::{Cluster, Role};
use crate::cluster::observe::{DorisState, Observation, Questions};
use crate::problem::Cause;

/// What Doris must be asked for the next plan.
pub fn questions(observation: &Observation) -> Questions {
    questions::of(&observation.cluster, &observation.objects)
}

/// `doris` is what FE says, read after the pods were, or why it cannot be asked. `now` is in
/// seconds.
pub fn plan(
    cluster: &Cluster,
    groups: &[GroupState],
    doris: Result<&DorisState, &Cause>,
    now: i64,
) -> OperationsPlan {
    let planner = Planner {
        cluster,
        groups,
        doris,
        now,
        open: Gate::overridden(&cluster.meta),
    };
    let mut plan = OperationsPlan::default();
    for state in groups {
        match planner.group(state.id) {
            Some(group) if group.is_frozen() || hibernation::plan(group, &mut plan) => {}
            Some(group) if group.role == Role::Fe => frontends::scale(group, &mut plan),
            Some(group) if group.role == Role::CacheBe => compute_groups::scale(group, &mut plan),
            Some(group) => backends::scale(group, &mut plan),
            None => backends::sweep_removed(planner, state, &mut plan),
        }
    }
    compute_groups::warn_of_missing_vault(planner, &mut plan);
    capacity::warn_of_unknown_rules(planner, &mut plan);
    rollout::roll(planner, &mut plan);
    for group in planner.running().filter(|group| !group.is_frozen()) {
        location::tag(group, &mut plan);
    }
    if !planner.has_majority() {
        plan.hold_changes_to_doris();
    }
    plan.not_ready = readiness::check(planner).err();
    (plan.operations).sort_by_key(|operation| operation.blocked().is_none());

    if cluster.paused {
        plan.steps.clear();
    } else if Gate::annotation(&cluster.meta).is_some() {
        plan.expire_override = !(planner.open).is_some_and(|gate| planner.has_use_for(gate, &plan));
    }
    plan
}
