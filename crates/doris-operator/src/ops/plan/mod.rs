//! The planner: a pure function from the spec and what Kubernetes and Doris report to the next
//! steps. It keeps no state, and any prefix of its steps leaves the cluster safe.

mod backends;
mod capacity;
mod frontends;
mod health;
mod operation;
mod rollout;
mod scene;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use self::operation::{Operation, Progress};
use self::scene::{Part, Scene, is_majority};
use super::facts::{ClaimFacts, Cluster, Role};
use super::gate::Gate;
use super::memo::Memo;
use super::report::Note;
use super::view::View;
use crate::crd::OperationStatus;
use crate::doris::Change;

/// Seconds after which a pod that is still starting counts as stuck.
const START_PATIENCE: i64 = 600;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Remember(Memo),
    Scale(u32),
    /// Deletes a pod, which its StatefulSet makes again.
    Restart {
        ordinal: u32,
        uid: String,
    },
    DeleteClaim(ClaimFacts),
    Sql(Change),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In order. When one fails, the rest for that component must not run.
    pub steps: Vec<(Role, Step)>,
    pub operations: Vec<Operation>,
    /// The override has no operation to serve, and must go before any step.
    pub expire_override: bool,
    /// Tablets or members are on the move, so healthy pods are not restarted.
    moving: bool,
}

impl Plan {
    pub fn has_work(&self) -> bool {
        self.expire_override || !self.steps.is_empty()
    }

    fn scales(&self, role: Role) -> bool {
        self.steps
            .iter()
            .any(|(of, step)| *of == role && matches!(step, Step::Scale(_)))
    }

    /// The operation to show: one that needs the user comes first.
    pub fn operation(&self) -> Option<&Operation> {
        let blocked = self
            .operations
            .iter()
            .find(|operation| matches!(operation.progress, Progress::Blocked(_)));
        blocked.or(self.operations.first())
    }

    /// Notes that Doris turned down a step of `role`'s scale-in.
    pub fn block(&mut self, role: Role, note: Note) {
        let (kind, progress) = (OperationStatus::SCALE_IN, Progress::Blocked(note));
        self.operations.insert(
            0,
            Operation {
                kind,
                role,
                progress,
                tablets_left: None,
            },
        );
    }
}

/// `doris` is FE's view, read after the pods were, or why there is none. `now` is in seconds.
pub fn plan(cluster: &Cluster, doris: Result<&View, &Note>, now: i64) -> Plan {
    let scene = Scene {
        cluster,
        doris,
        now,
        open: Gate::overridden(&cluster.meta),
    };
    let mut plan = Plan::default();
    for role in Role::ALL {
        match scene.part(role) {
            Some(part) if part.component.frozen => {}
            Some(part) if role == Role::Fe => frontends::scale(part, &mut plan),
            Some(part) => backends::scale(part, &mut plan),
            None => backends::sweep_removed(scene, role, &mut plan),
        }
    }
    rollout::roll(scene, &mut plan);

    if cluster.paused {
        plan.steps.clear();
    } else if Gate::annotation(&cluster.meta).is_some() {
        plan.expire_override = !scene
            .open
            .is_some_and(|gate| scene.has_use_for(gate, &plan));
    }
    plan
}
