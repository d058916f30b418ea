//! What the planner's rules share: the facts of one pass, and the ways to add a step to a plan.

use super::operation::{Operation, Progress};
use super::{Plan, Step};
use crate::crd::OperationStatus;
use crate::doris::Kind;
use crate::ops::facts::{Cluster, Component, PodFacts, Role, SetFacts};
use crate::ops::gate::Gate;
use crate::ops::memo::Memo;
use crate::ops::report::Note;
use crate::ops::view::{Member, View};

/// Seconds in which the followers should have replaced a restarted master.
const ELECTION_PATIENCE: i64 = 60;

/// Everything that a decision may rest on.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub cluster: &'a Cluster,
    pub doris: Result<&'a View, &'a Note>,
    pub now: i64,
    pub open: Option<Gate>,
}

impl<'a> Scene<'a> {
    pub fn part(self, role: Role) -> Option<Part<'a>> {
        let (component, set) = self.cluster.running(role)?;
        Some(Part {
            scene: self,
            role,
            component,
            set,
        })
    }

    pub fn has_use_for(self, gate: Gate, plan: &Plan) -> bool {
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
    pub fn is_up(self, member: &Member) -> bool {
        member.node.alive
            && member.place.is_none_or(|(role, ordinal)| {
                self.part(role).is_some_and(|part| {
                    ordinal < part.set.replicas
                        && part.component.pod(ordinal).is_some_and(|pod| pod.ready)
                })
            })
    }

    /// How many followers are registered, and how many of them but `member` are up.
    pub fn followers_without(self, view: &View, member: &Member) -> (usize, usize) {
        let followers = || {
            view.members
                .iter()
                .filter(|other| other.node.kind == Kind::Follower)
        };
        let up = followers().filter(|other| !std::ptr::eq(*other, member) && self.is_up(other));
        (followers().count(), up.count())
    }
}

pub(super) fn is_majority(up: usize, registered: usize) -> bool {
    up > registered / 2
}

/// One component that has a StatefulSet.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub scene: Scene<'a>,
    pub role: Role,
    pub component: &'a Component,
    pub set: &'a SetFacts,
}

impl Part<'_> {
    pub fn pod_name(self, ordinal: u32) -> String {
        self.scene.cluster.pod_name(self.role, ordinal)
    }

    pub fn pod_names(self, ordinals: impl IntoIterator<Item = u32>) -> String {
        let names: Vec<_> = ordinals
            .into_iter()
            .map(|ordinal| self.pod_name(ordinal))
            .collect();
        names.join(", ")
    }

    pub fn operation(self, kind: &'static str, progress: Progress) -> Operation {
        Operation {
            kind,
            role: self.role,
            progress,
            tablets_left: None,
        }
    }

    pub fn push(self, plan: &mut Plan, step: Step) {
        plan.steps.push((self.role, step));
    }

    /// Edits the memo as the earlier steps will have left it. No change makes no step.
    pub fn remember(self, plan: &mut Plan, edit: impl FnOnce(&mut Memo)) {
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

    pub fn unmark(self, plan: &mut Plan, ordinal: u32) {
        self.remember(plan, |memo| _ = memo.leaving.remove(&ordinal));
    }

    pub fn restart(self, plan: &mut Plan, pod: &PodFacts) {
        self.push(
            plan,
            Step::Restart {
                ordinal: pod.ordinal,
                uid: pod.uid.clone(),
            },
        );
    }

    /// Only those that the pod mounted: a user's copy of a claim may have the same labels.
    pub fn delete_claims(self, plan: &mut Plan, ordinal: u32) {
        let suffix = format!("-{}", self.pod_name(ordinal));
        let is_its_own = |name: &str| {
            let volume = name.strip_suffix(&suffix);
            (self.set.claim_templates.iter()).any(|template| volume == Some(template))
        };
        for claim in &self.component.claims {
            if claim.ordinal == ordinal && is_its_own(&claim.name) && !claim.terminating {
                self.push(plan, Step::DeleteClaim(claim.clone()));
            }
        }
    }

    /// Whether we have just restarted an FE, so that a missing master is no cause for alarm.
    pub fn expects_election(self) -> bool {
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
    pub fn force_shrink(self, plan: &mut Plan, target: u32) -> Progress {
        self.remember(plan, |memo| {
            memo.leaving.retain(|&ordinal| ordinal < target)
        });
        self.push(plan, Step::Scale(target));
        Progress::Going(format!("shrinking to {target} without waiting for Doris"))
    }

    /// Doris lists nobody for `ordinal`. That proves nothing while it lists a member that matches no
    /// pod and may be this one: under an earlier or a second IP address, or in another domain.
    pub fn check_unlisted(self, view: &View, ordinal: u32) -> Result<(), Progress> {
        let ready = self.component.pod(ordinal).is_some_and(|pod| pod.ready);
        // A marked pod was matched once, so whoever is still alive is someone else.
        let marked = self.set.memo.leaving.contains(&ordinal);
        let name = self.pod_name(ordinal);
        let stray = view.members.iter().find(|member| {
            let could_be = match member.node.kind {
                Kind::Follower | Kind::Observer => self.role == Role::Fe,
                Kind::Backend => {
                    matches!(self.role, Role::Be | Role::Cn) && member.node.tablets > 0
                }
                Kind::Broker => false,
            };
            let may_be_its_address = match member.by_ip {
                true => !(marked && member.node.alive && ready),
                false => !marked && member.node.address.host.split('.').next() == Some(&name),
            };
            could_be && member.place.is_none() && may_be_its_address
        });
        stray.map_or(Ok(()), |stray| {
            let message = format!(
                "Doris lists {}, which matches no pod, so it cannot be told whether {name} is a member",
                stray.node.address,
            );
            Err(Progress::gated(Gate::Membership, Note::new("UnknownMember", message)))
        })
    }
}
