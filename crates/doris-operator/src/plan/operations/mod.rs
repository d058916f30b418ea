//! Scaling, restarts and upgrades. The planner keeps no state, and any prefix of its steps leaves
//! the cluster safe.

mod backends;
mod capacity;
mod frontends;
pub mod gate;
mod health;
mod operation;
mod planner;
mod rollout;
#[cfg(test)]
mod simulation;
mod step;
mod stop;
#[cfg(test)]
mod tests;
mod version;

use self::gate::Gate;
pub use self::operation::{Operation, Progress};
pub use self::planner::OperationsPlan;
use self::planner::Planner;
pub use self::step::Step;
pub use self::version::holds_template;
use super::state::GroupState;
use crate::model::{Cause, Cluster, Role, Size};
use crate::observe::{DorisState, Observation, Questions};

/// What Doris must be asked for the next plan.
pub fn questions(observation: &Observation) -> Questions {
    let mut questions = Questions::default();
    for (group, live) in observation.groups() {
        let exists = group.size != Size::Removed || live.set.is_some();
        questions.has_brokers |= group.role == Role::Broker && exists;
        if let (Role::Be | Role::Cn, Some(set)) = (group.role, &live.set) {
            questions.backends_rolling |= live.is_rolling();
            questions.backends_shrinking |= group.size.target(set.replicas) < set.replicas;
        }
    }
    questions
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
            Some(group) if group.is_frozen() || stop::plan(group, &mut plan) => {}
            Some(group) if group.role == Role::Fe => frontends::scale(group, &mut plan),
            Some(group) => backends::scale(group, &mut plan),
            None => backends::sweep_removed(planner, state, &mut plan),
        }
    }
    rollout::roll(planner, &mut plan);
    (plan.operations).sort_by_key(|operation| operation.blocked().is_none());

    if cluster.paused {
        plan.steps.clear();
    } else if Gate::annotation(&cluster.meta).is_some() {
        plan.expire_override = !(planner.open).is_some_and(|gate| planner.has_use_for(gate, &plan));
    }
    plan
}
