//! The planner: a pure function from the spec and what Kubernetes and Doris report to the next
//! steps. It keeps no state, and any prefix of its steps leaves the cluster safe.

mod backends;
mod capacity;
mod frontends;
mod health;
mod operation;
mod rollout;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use self::operation::{Operation, Progress};
use super::facts::{ClaimFacts, Cluster, Component, PodFacts, Role, SetFacts};
use super::gate::Gate;
use super::memo::Memo;
use super::report::Note;
use super::view::{Member, View};
use crate::crd::OperationStatus;
use crate::sql::{Change, Kind};

/// Seconds after which a pod that is still starting counts as stuck.
const START_PATIENCE: i64 = 600;
/// Seconds in which the followers should have replaced a restarted master.
const ELECTION_PATIENCE: i64 = 60;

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

/// Everything that a decision may rest on.
#[derive(Clone, Copy)]
struct Scene<'a> {
    cluster: &'a Cluster,
    doris: Result<&'a View, &'a Note>,
    now: i64,
    open: Option<Gate>,
}

impl<'a> Scene<'a> {
    fn part(self, role: Role) -> Option<Part<'a>> {
        let (component, set) = self.cluster.running(role)?;
        Some(Part {
            scene: self,
            role,
            component,
            set,
        })
    }

    fn has_use_for(self, gate: Gate, plan: &Plan) -> bool {
        let running = (plan.operations.iter()).any(|operation| {
            (operation.kind == OperationStatus::SCALE_IN) == gate.guards_scale_in()
        });
        // Just after a template is written, its rollout does not show yet.
        let unseen = (self
            .cluster
            .components
            .values()
            .flat_map(|component| &component.set))
        .any(|set| set.revision.is_none());
        running || (unseen && !gate.guards_scale_in())
    }

    /// Alive to Doris and, if it is ours, ready to Kubernetes. Each of the two lags in its own way.
    fn is_up(self, member: &Member) -> bool {
        member.node.alive
            && member.place.is_none_or(|(role, ordinal)| {
                self.part(role).is_some_and(|part| {
                    ordinal < part.set.replicas
                        && part.component.pod(ordinal).is_some_and(|pod| pod.ready)
                })
            })
    }

    /// How many followers are registered, and how many of them but `member` are up.
    fn followers_without(self, view: &View, member: &Member) -> (usize, usize) {
        let followers = || {
            view.members
                .iter()
                .filter(|other| other.node.kind == Kind::Follower)
        };
        let up = followers().filter(|other| !std::ptr::eq(*other, member) && self.is_up(other));
        (followers().count(), up.count())
    }
}

fn is_majority(up: usize, registered: usize) -> bool {
    up > registered / 2
}

/// One component that has a StatefulSet.
#[derive(Clone, Copy)]
struct Part<'a> {
    scene: Scene<'a>,
    role: Role,
    component: &'a Component,
    set: &'a SetFacts,
}

impl Part<'_> {
    fn pod_name(self, ordinal: u32) -> String {
        self.scene.cluster.pod_name(self.role, ordinal)
    }

    fn pod_names(self, ordinals: impl IntoIterator<Item = u32>) -> String {
        let names: Vec<_> = ordinals
            .into_iter()
            .map(|ordinal| self.pod_name(ordinal))
            .collect();
        names.join(", ")
    }

    fn operation(self, kind: &'static str, progress: Progress) -> Operation {
        Operation {
            kind,
            role: self.role,
            progress,
            tablets_left: None,
        }
    }

    fn push(self, plan: &mut Plan, step: Step) {
        plan.steps.push((self.role, step));
    }

    /// Edits the memo as the earlier steps will have left it. No change makes no step.
    fn remember(self, plan: &mut Plan, edit: impl FnOnce(&mut Memo)) {
        let planned = plan.steps.iter().rev().find_map(|(role, step)| match step {
            Step::Remember(memo) if *role == self.role => Some(memo),
            _ => None,
        });
        let before = planned.unwrap_or(&self.set.memo);
        let mut memo = before.clone();
        edit(&mut memo);
        if memo != *before {
            self.push(plan, Step::Remember(memo));
        }
    }

    fn unmark(self, plan: &mut Plan, ordinal: u32) {
        self.remember(plan, |memo| _ = memo.leaving.remove(&ordinal));
    }

    fn restart(self, plan: &mut Plan, pod: &PodFacts) {
        self.push(
            plan,
            Step::Restart {
                ordinal: pod.ordinal,
                uid: pod.uid.clone(),
            },
        );
    }

    fn delete_claims(self, plan: &mut Plan, ordinal: u32) {
        for claim in &self.component.claims {
            if claim.ordinal == ordinal && !claim.terminating {
                self.push(plan, Step::DeleteClaim(claim.clone()));
            }
        }
    }

    /// Whether we have just restarted an FE, so that a missing master is no cause for alarm.
    fn expects_election(self) -> bool {
        let is_new = |ordinal| {
            self.component.pod(ordinal).is_none_or(|pod| {
                pod.terminating || self.scene.now - pod.created < ELECTION_PATIENCE
            })
        };
        self.role == Role::Fe
            && (self.set.memo.elections > 0 || self.set.memo.rollout.is_some())
            && (0..self.set.replicas).any(is_new)
    }

    /// Removes the pods from `target` up as they are. Unmarked, they keep their claims.
    fn force_shrink(self, plan: &mut Plan, target: u32) -> Progress {
        self.remember(plan, |memo| {
            memo.leaving.retain(|&ordinal| ordinal < target)
        });
        self.push(plan, Step::Scale(target));
        Progress::Going(format!("shrinking to {target} without waiting for Doris"))
    }

    /// Doris lists nobody for `ordinal`. That proves nothing while it lists an IP address that no
    /// pod has, since this pod may have had it.
    fn check_unlisted(self, view: &View, ordinal: u32) -> Result<(), Progress> {
        let ready = self.component.pod(ordinal).is_some_and(|pod| pod.ready);
        let stray = view.members.iter().find(|member| {
            let could_be = match member.node.kind {
                Kind::Follower | Kind::Observer => self.role == Role::Fe,
                Kind::Backend => {
                    matches!(self.role, Role::Be | Role::Cn) && member.node.tablets > 0
                }
                Kind::Broker => false,
            };
            could_be && member.by_ip && member.place.is_none() && !(member.node.alive && ready)
        });
        stray.map_or(Ok(()), |stray| {
            let message = format!(
                "Doris lists {}, which is no pod's address, so it cannot be told whether {} is a member",
                stray.node.address,
                self.pod_name(ordinal)
            );
            Err(Progress::gated(Gate::Membership, Note::new("UnknownMember", message)))
        })
    }
}
