//! What the rules of operations share: the inputs of one pass, and the ways to add a step.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::gate::Gate;
use super::operation::{Operation, Progress};
use super::step::Step;
use crate::api::OperationStatus;
use crate::cluster::model::{Cluster, Group, GroupId, Role};
use crate::cluster::observe::{
    DorisState, GroupObjects, LivePod, LiveSet, Member, OperationRecord,
};
use crate::cluster::plan::state::GroupState;
use crate::doris::{Change, Kind};
use crate::problem::{Cause, Problems};
use crate::reason::Reason;

/// Seconds after which a pod that is still starting counts as stuck.
pub(super) const START_PATIENCE: i64 = 600;
/// Seconds in which the followers should have replaced a restarted master.
const ELECTION_PATIENCE: i64 = 60;

#[derive(Debug, Default)]
pub struct OperationsPlan {
    /// The steps to take, in order. When one fails, the rest for its group must not run.
    pub steps: Vec<(GroupId, Step)>,
    /// The operations that are under way. One that needs the user comes first.
    pub operations: Vec<Operation>,
    /// The override annotation has no operation to serve, and must go before any step.
    pub expire_override: bool,
    pub warnings: Problems,
    /// Why Doris cannot serve, though its pods may be ready.
    pub not_ready: Option<Cause>,
    /// Tablets or members are on the move, so healthy pods are not restarted.
    pub(super) moving: bool,
    /// The group that is asking other clusters for its turn to restart pods.
    pub(super) wants_turn: Option<GroupId>,
}

impl OperationsPlan {
    pub fn has_work(&self) -> bool {
        self.expire_override || !self.steps.is_empty()
    }

    /// Takes out each change to Doris, and the steps of its group that follow it.
    pub(super) fn hold_changes_to_doris(&mut self) {
        let mut held = BTreeSet::new();
        self.steps.retain(|(id, step)| {
            if matches!(step, Step::Sql(_) | Step::HandOver { .. }) {
                held.insert(*id);
            }
            !held.contains(id)
        });
        for operation in self
            .operations
            .iter_mut()
            .filter(|it| held.contains(&it.group))
        {
            let message = "waiting for a majority of FE's followers to be ready";
            operation.progress = Progress::Going(message.to_owned());
        }
    }

    pub(super) fn scales(&self, group: GroupId) -> bool {
        (self.steps.iter()).any(|(id, step)| *id == group && matches!(step, Step::Scale(_)))
    }
}

/// Everything that a decision may rest on.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub cluster: &'a Cluster,
    pub groups: &'a [GroupState<'a>],
    pub doris: Result<&'a DorisState, &'a Cause>,
    pub now: i64,
    pub open: Option<Gate>,
}

impl<'a> Planner<'a> {
    pub fn group(self, id: GroupId) -> Option<RunningGroup<'a>> {
        let state = self.groups.get(id)?;
        let set = state.set()?;
        Some(RunningGroup {
            planner: self,
            id,
            role: state.group.role,
            state,
            set,
            record: &set.operation,
        })
    }

    pub fn running(self) -> impl Iterator<Item = RunningGroup<'a>> {
        (0..self.groups.len()).filter_map(move |id| self.group(id))
    }

    pub fn is_disaggregated(self) -> bool {
        self.running().any(|it| it.role == Role::MetaService)
    }

    pub fn has_use_for(self, gate: Gate, plan: &OperationsPlan) -> bool {
        let running = (plan.operations.iter()).any(|operation| {
            (operation.kind == OperationStatus::SCALE_IN) == gate.guards_scale_in()
        });
        // Just after a template is written, its rollout does not show yet.
        let unseen = self.running().any(|group| group.set.revision.is_none());
        let is_written = self.groups.iter().any(|state| state.is_written);
        running || is_written || (unseen && !gate.guards_scale_in())
    }

    /// Alive to Doris and, if it is ours, ready to Kubernetes. Each of the two lags in its own way.
    pub fn is_up(self, member: &Member) -> bool {
        member.node.alive
            && member.place.is_none_or(|(id, ordinal)| {
                self.group(id).is_some_and(|group| {
                    ordinal < group.set.replicas
                        && group.pod(ordinal).is_some_and(|pod| pod.is_ready())
                })
            })
    }

    /// Whether the master can save a change. It hears of a stopped follower later than Kubernetes does.
    pub fn has_majority(self) -> bool {
        let followers = self.doris.into_iter().flat_map(DorisState::followers);
        let voters: Vec<_> = followers.filter(|it| it.node.has_vote()).collect();
        let up = voters.iter().filter(|it| self.is_up(it));
        is_majority(up.count(), voters.len())
    }

    /// Why an operation that has not begun must wait.
    pub fn hold(self) -> Option<Progress> {
        let holder = self.cluster.held_by.as_ref()?;
        Some(Progress::Going(format!("waiting, as {holder}")))
    }

    /// How many followers are registered, and how many of them but `member` are up.
    pub fn followers_without(self, doris: &DorisState, member: &Member) -> (usize, usize) {
        let is_up = |other: &&Member| !std::ptr::eq(*other, member) && self.is_up(other);
        let up = doris.followers().filter(is_up);
        (doris.followers().count(), up.count())
    }
}

pub(super) fn is_majority(up: usize, registered: usize) -> bool {
    up > registered / 2
}

/// Whether every pod has each of its data folders on a claim. A volume for logs does not count.
pub(super) fn is_persistent(group: &Group, live: &GroupObjects) -> bool {
    let paths = (group.workload.as_ref()).and_then(|it| it.data_paths.as_ref());
    let is_kept = |path: &String| {
        (live.pods.iter()).all(|pod| pod.claims.iter().any(|claim| claim.holds(path)))
    };
    paths.is_some_and(|paths| paths.iter().all(is_kept))
}

/// A group that has a StatefulSet.
#[derive(Clone, Copy)]
pub(super) struct RunningGroup<'a> {
    pub planner: Planner<'a>,
    pub id: GroupId,
    pub role: Role,
    pub state: &'a GroupState<'a>,
    pub set: &'a LiveSet,
    /// The group's record as it is stored, before the steps of this pass.
    pub record: &'a OperationRecord,
}

impl<'a> RunningGroup<'a> {
    pub fn spec(self) -> &'a Group {
        self.state.group
    }

    /// The number of pods to reach.
    pub fn target(self) -> u32 {
        self.spec().size.target(self.set.replicas)
    }

    /// Whether the group is neither scaled nor restarted in this pass.
    pub fn is_frozen(self) -> bool {
        self.state.is_frozen() || self.state.is_written
    }

    pub fn pod(self, ordinal: u32) -> Option<&'a LivePod> {
        self.state.live.pod(ordinal)
    }

    pub fn pods(self) -> impl Iterator<Item = &'a LivePod> {
        self.state.live.pods.iter().map(Arc::as_ref)
    }

    pub fn outdated(self) -> impl Iterator<Item = &'a LivePod> {
        self.state.live.outdated()
    }

    pub fn member(self, ordinal: u32) -> Option<&'a Member> {
        self.planner.doris.ok()?.at(self.id, ordinal)
    }

    /// The group's members, with their ordinals. There are none while Doris cannot be asked.
    pub fn members(self) -> impl Iterator<Item = (u32, &'a Member)> {
        (self.planner.doris.into_iter()).flat_map(move |doris| doris.of(self.id))
    }

    /// The tablets on the members that `counts` accepts, if it accepts any.
    pub fn tablets(self, counts: impl Fn(u32, &Member) -> bool) -> Option<i64> {
        let counted = self.members().filter(|&(ordinal, it)| counts(ordinal, it));
        let tablets = counted.map(|(_, member)| member.node.tablets);
        tablets.reduce(u64::saturating_add)?.try_into().ok()
    }

    pub fn is_persistent(self) -> bool {
        is_persistent(self.spec(), &self.state.live)
    }

    pub fn pod_name(self, ordinal: u32) -> String {
        self.spec().pod_name(ordinal)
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
            group: self.id,
            progress,
            tablets_left: None,
        }
    }

    pub fn push(self, plan: &mut OperationsPlan, step: Step) {
        plan.steps.push((self.id, step));
    }

    pub fn send(self, plan: &mut OperationsPlan, change: Change) {
        self.push(plan, Step::Sql(change));
    }

    /// Edits the record as the earlier steps will have left it. No change makes no step.
    pub fn remember(self, plan: &mut OperationsPlan, edit: impl FnOnce(&mut OperationRecord)) {
        let planned = plan.steps.iter().rev().find_map(|(id, step)| match step {
            Step::Remember(record) if *id == self.id => Some(record),
            _ => None,
        });
        let before = planned.unwrap_or(self.record);
        let mut record = before.clone();
        edit(&mut record);
        if record != *before {
            self.push(plan, Step::Remember(record));
        }
    }

    pub fn unmark(self, plan: &mut OperationsPlan, ordinal: u32) {
        self.remember(plan, |record| {
            record.leaving.remove(&ordinal);
            record.departures.remove(&ordinal);
            record.rejoining.remove(&ordinal);
        });
    }

    /// Restarts a pod that Doris has dropped, because a backend registers only when it starts.
    /// The pod is noted first: its successor may run before Doris lists it, and is left alone.
    pub fn rejoin(self, plan: &mut OperationsPlan, pod: &LivePod) {
        let noted = self.record.rejoining.get(&pod.ordinal);
        if noted.is_none_or(|uid| *uid == pod.uid) {
            self.remember(plan, |record| {
                record.rejoining.insert(pod.ordinal, pod.uid.clone());
            });
            self.restart(plan, pod);
        }
    }

    /// The pods from `target` up are leaving again. If they come back, they need a new restart.
    pub fn cancel_rejoining(self, plan: &mut OperationsPlan, target: u32) {
        self.remember(plan, |record| _ = record.rejoining.split_off(&target));
    }

    pub fn restart(self, plan: &mut OperationsPlan, pod: &LivePod) {
        let (ordinal, uid) = (pod.ordinal, pod.uid.clone());
        self.push(plan, Step::Restart { ordinal, uid });
    }

    /// Deletes only the claims that the pod mounted: a user's copy of a claim may have the same labels.
    /// A compute group's pod may have stopped with write-ahead logs, so their claim stays.
    pub fn delete_claims(self, plan: &mut OperationsPlan, ordinal: u32) {
        let suffix = format!("-{}", self.pod_name(ordinal));
        let mut with_logs = self.set.claim_mounts();
        let paths = || self.spec().workload.iter().flat_map(|it| &it.wal_paths);
        with_logs
            .retain(|mount| self.role == Role::CacheBe && paths().any(|it| mount.holds_logs(it)));
        let is_its_own = |name: &str| {
            let volume = name.strip_suffix(&suffix);
            (self.set.claim_templates.iter()).any(|template| volume == Some(&template.name))
                && with_logs.iter().all(|mount| volume != Some(&mount.name))
        };
        for meta in self.state.live.claims.iter().map(|claim| &claim.meta) {
            if is_its_own(&meta.name) && !meta.deleting {
                let (name, uid) = (meta.name.clone(), meta.uid.clone());
                self.push(plan, Step::DeleteClaim { name, uid });
            }
        }
    }

    /// Whether we have just restarted an FE or moved the master, so that a missing master is no cause for alarm.
    pub fn expects_election(self) -> bool {
        let is_new = |ordinal| {
            self.pod(ordinal).is_none_or(|pod| {
                pod.terminating || self.planner.now - pod.created < ELECTION_PATIENCE
            })
        };
        let record = self.record;
        let is_recent = |time: i64| self.planner.now.saturating_sub(time) < ELECTION_PATIENCE;
        let restarted = (record.elections > 0 || record.rollout.is_some())
            && (0..self.set.replicas).any(is_new);
        self.role == Role::Fe && (restarted || record.handed_over.is_some_and(is_recent))
    }

    /// Removes the pods from `target` up as they are. Unmarked, they keep their claims.
    pub fn force_shrink(self, plan: &mut OperationsPlan, target: u32) -> Progress {
        self.remember(plan, |record| {
            record.leaving.retain(|&ordinal| ordinal < target);
            if self.role == Role::Cn {
                record.abandoned.extend(target..self.set.replicas);
            }
        });
        self.push(plan, Step::Scale(target));
        Progress::Going(format!("shrinking to {target} without waiting for Doris"))
    }

    /// Doris lists nobody for `ordinal`. That proves nothing while it lists a member that matches no
    /// pod and may be this one: under an earlier or a second IP address, or in another domain.
    pub fn check_unlisted(self, doris: &DorisState, ordinal: u32) -> Result<(), Progress> {
        let ready = self.pod(ordinal).is_some_and(|pod| pod.is_ready());
        // A marked pod was matched once, so whoever is still alive is someone else.
        let marked = self.record.leaving.contains(&ordinal);
        let name = self.pod_name(ordinal);
        let stores = matches!(self.role, Role::Be | Role::Cn);
        if stores && ready && !marked && doris.of(self.id).next().is_none() {
            let message = format!(
                "{name} is ready, and Doris lists no pod of {}. They may have joined another FE \
                 through feAddress, so their tablets cannot be moved",
                self.spec().set_name
            );
            return Err(Gate::Membership.refuse(Reason::UnknownMember, message));
        }
        let stray = doris.members.iter().find(|member| {
            let could_be = match member.node.kind {
                Kind::Follower | Kind::Observer => self.role == Role::Fe,
                Kind::Backend => stores && member.node.tablets > 0,
                Kind::Broker => false,
            };
            let may_be_its_address = match member.by_ip {
                true => !(marked && member.node.alive && ready),
                false => !marked && member.node.address.host.split('.').next() == Some(&name),
            };
            could_be && member.place.is_none() && may_be_its_address
        });
        let Some(stray) = stray else {
            return Ok(());
        };
        let message = format!(
            "Doris lists {}, which matches no pod, so it cannot be told whether {name} is a member",
            stray.node.address,
        );
        Err(Gate::Membership.refuse(Reason::UnknownMember, message))
    }
}
