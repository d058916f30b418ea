//! Random edits and faults against a model of one compute group, its meta service and FE. The
//! operator may die after any step, and FE shows each change late.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;

use super::super::tests::{claim, cluster, group, pod, set};
use crate::cluster::model::{Role, Size};
use crate::cluster::observe::{
    Answers, DorisState, GroupObjects, LivePod, LiveSet, Member, OperationRecord, PodState,
};
use crate::cluster::plan::GroupState;
use crate::cluster::plan::operations::Step;
use crate::doris::{Change, Kind, Node};
use crate::problem::Cause;

const MOST_PODS: u32 = 4;

#[derive(Clone, Debug, Default)]
struct Pod {
    uid: u32,
    revision: u32,
    started: bool,
    terminating: bool,
}

#[derive(Clone, Debug, Default)]
struct Row {
    id: u32,
    /// The uid of the pod that answered the last heartbeat.
    heard: Option<u32>,
    tablets: u64,
    draining: bool,
    drained: bool,
}

#[derive(Debug, Default)]
struct Simulation {
    size: Size,
    suspended: bool,
    decommission: bool,
    revision: u32,
    replicas: u32,
    record: OperationRecord,
    pods: BTreeMap<u32, Pod>,
    claims: BTreeSet<u32>,
    /// The meta service's record: whether each node is being decommissioned.
    nodes: BTreeMap<u32, bool>,
    /// FE's copy of it.
    rows: BTreeMap<u32, Row>,
    /// Release 3.0 shows a decommission from its start, and 4 from its end.
    shows_start: bool,
    /// The rows whose pods were seen to be gone, or drained, when we first tried to drop them.
    condemned: BTreeSet<u32>,
    /// Whether the running backends have write-ahead logs.
    has_logs: bool,
    last_id: u32,
    log: Vec<String>,
}

impl Simulation {
    fn runs(&self, ordinal: u32) -> Option<&Pod> {
        self.pods
            .get(&ordinal)
            .filter(|pod| pod.started && !pod.terminating)
    }

    fn edit(&mut self, rng: &mut Rng) {
        let size = rng.u32(0..=MOST_PODS);
        match rng.u8(..8) {
            0 => self.suspended ^= true,
            1 => self.decommission ^= true,
            2 => self.revision += 1,
            3 => self.size = Size::Autoscaled { max: size.max(1) },
            4 => {
                if let (Size::Autoscaled { max }, 1..) = (self.size, self.replicas) {
                    self.replicas = size.clamp(1, max);
                }
            }
            5 => self
                .pods
                .values_mut()
                .take(1)
                .for_each(|pod| pod.terminating = true),
            _ => self.size = Size::Replicas(size),
        }
        self.log.push(format!(
            "edit: {:?} of {}, suspended {}",
            self.size, self.replicas, self.suspended
        ));
    }

    /// Kubernetes and Doris each take a step for some of the ordinals.
    fn advance(&mut self, rng: &mut Rng) {
        for ordinal in 0..MOST_PODS {
            if rng.bool() {
                self.tend_pod(ordinal);
            }
            if rng.u8(..3) == 0 {
                self.tend_row(ordinal);
            }
        }
    }

    fn tend_pod(&mut self, ordinal: u32) {
        match self.pods.get_mut(&ordinal) {
            Some(pod) if pod.terminating => _ = self.pods.remove(&ordinal),
            Some(pod) if ordinal >= self.replicas => pod.terminating = true,
            Some(pod) if !pod.started => {
                pod.started = true;
                // The start script looks at FE's copy.
                if !self.rows.contains_key(&ordinal) {
                    self.nodes.entry(ordinal).or_insert(false);
                }
            }
            None if ordinal < self.replicas => {
                self.last_id += 1;
                let (uid, revision) = (self.last_id, self.revision);
                self.pods.insert(
                    ordinal,
                    Pod {
                        uid,
                        revision,
                        ..Pod::default()
                    },
                );
                self.claims.insert(ordinal);
            }
            _ => {}
        }
    }

    fn tend_row(&mut self, ordinal: u32) {
        let Some(&draining) = self.nodes.get(&ordinal) else {
            self.rows.remove(&ordinal);
            return;
        };
        let heard = self.runs(ordinal).map(|pod| pod.uid);
        let has_taker = self
            .rows
            .values()
            .any(|row| row.heard.is_some() && !row.draining);
        self.last_id += 1;
        let row = self.rows.entry(ordinal).or_insert(Row {
            id: self.last_id,
            tablets: 2,
            ..Row::default()
        });
        row.heard = heard;
        if std::mem::replace(&mut row.draining, draining) && has_taker && heard.is_some() {
            row.tablets = row.tablets.saturating_sub(1);
            row.drained = row.tablets == 0;
        }
    }

    fn objects(&self) -> GroupObjects {
        let live_pod = |(&ordinal, it): (&u32, &Pod)| LivePod {
            uid: it.uid.to_string(),
            revision: it.revision.to_string(),
            state: if self.runs(ordinal).is_some() {
                PodState::Ready
            } else {
                PodState::Busy
            },
            ran: it.started,
            terminating: it.terminating,
            ..pod(ordinal)
        };
        let set = LiveSet {
            operation: self.record.clone(),
            revision: Some(self.revision.to_string()),
            ..set(self.replicas)
        };
        GroupObjects {
            set: Some(Arc::new(set)),
            pods: self.pods.iter().map(live_pod).map(Arc::new).collect(),
            claims: (self
                .claims
                .iter()
                .map(|ordinal| claim(&format!("data-db-compute-{ordinal}"))))
            .collect(),
            ..GroupObjects::default()
        }
    }

    fn doris(&self) -> DorisState {
        let member = |(&ordinal, row): (&u32, &Row)| Member {
            node: Node {
                id: row.id.to_string(),
                kind: Kind::Backend,
                alive: row.heard.is_some(),
                started: format!("{:?}", row.heard),
                tablets: row.tablets,
                decommissioning: row.drained || row.draining && self.shows_start,
                ..Node::default()
            },
            place: Some((0, ordinal)),
            ..Member::default()
        };
        let master = Node {
            kind: Kind::Follower,
            alive: true,
            master: true,
            ..Node::default()
        };
        let mut doris = DorisState::new(vec![master], Answers::default());
        doris.members.extend(self.rows.iter().map(member));
        doris.answers.unfinished_logs = [(String::new(), Ok(self.has_logs.into()))].into();
        doris
    }

    /// One pass of the operator. Returns whether it had nothing to do or to wait for.
    fn pass(&mut self, rng: &mut Rng, faults: bool) -> bool {
        self.has_logs = faults && rng.u8(..4) == 0;
        let mut cluster = cluster();
        let mut group = group(Role::CacheBe, self.size, String::new());
        (group.stopped, group.decommission_first) = (self.suspended, self.decommission);
        (group.delete_claims, group.max_unavailable) = (true, self.revision % 3);
        cluster.groups.push(group);
        let groups = GroupState::all(&cluster, vec![self.objects()]);
        let (doris, down) = (
            self.doris(),
            Cause::new(crate::reason::Reason::NoMaster, "there is no master"),
        );
        let answer = if faults && rng.u8(..6) == 0 {
            Err(&down)
        } else {
            Ok(&doris)
        };
        let plan = super::super::plan(&cluster, &groups, answer, 0);
        for (_, step) in &plan.steps {
            if faults && rng.u8(..6) == 0 {
                break;
            }
            self.log.push(format!("{step:?}"));
            self.take(step, answer.is_ok());
        }
        plan.steps.is_empty() && plan.operations.is_empty()
    }

    fn ordinal_of(&self, node: &Node) -> u32 {
        let mut rows = self.rows.iter();
        *rows
            .find(|(_, row)| row.id.to_string() == node.id)
            .unwrap()
            .0
    }

    fn take(&mut self, step: &Step, doris_answered: bool) {
        match step {
            Step::Remember(record) => {
                for (ordinal, row) in &self.rows {
                    let is_recorded = record
                        .departures
                        .get(ordinal)
                        .is_some_and(|it| it.backend == row.id.to_string());
                    let may_go = !self.pods.contains_key(ordinal)
                        || row.drained
                        || !self.decommission && self.nodes.get(ordinal) == Some(&true);
                    if is_recorded && may_go {
                        self.condemned.insert(row.id);
                    }
                }
                self.record = record.clone();
            }
            Step::Scale(size) => {
                if self.decommission && *size > 0 && *size < self.replicas {
                    assert!(doris_answered, "it shrank without asking Doris");
                    for (_, row) in self.rows.range(*size..self.replicas) {
                        assert!(
                            row.drained || self.condemned.contains(&row.id),
                            "{row:?} stopped with tablets"
                        );
                    }
                }
                let serves = |(&ordinal, row): (&u32, &Row)| {
                    row.heard.is_some() && self.runs(ordinal).is_some()
                };
                let stops =
                    *size < self.replicas && self.rows.range(*size..self.replicas).any(serves);
                assert!(
                    !(stops && self.has_logs) || self.suspended,
                    "a backend stopped with logs"
                );
                self.replicas = *size;
            }
            Step::Restart { ordinal, .. } => self.pods.get_mut(ordinal).unwrap().terminating = true,
            Step::DeleteClaim { name, .. } => {
                let ordinal = name.rsplit('-').next().unwrap().parse().unwrap();
                let in_use = self.pods.contains_key(&ordinal) || self.rows.contains_key(&ordinal);
                assert!(!in_use && ordinal >= self.replicas, "{name} is in use");
                assert!(
                    self.record.stopped.is_none_or(|pods| ordinal >= pods),
                    "{name} is suspended"
                );
                self.claims.remove(&ordinal);
            }
            Step::Sql(Change::Drop(node)) => {
                let ordinal = self.ordinal_of(node);
                let row = &self.rows[&ordinal];
                let may_go = !self.pods.contains_key(&ordinal)
                    || row.draining
                    || self.condemned.contains(&row.id);
                assert!(may_go, "{row:?} was dropped while it served");
                self.nodes.remove(&ordinal);
            }
            Step::Sql(Change::Decommission(nodes)) => {
                for node in nodes {
                    let ordinal = self.ordinal_of(node);
                    self.nodes
                        .entry(ordinal)
                        .and_modify(|draining| *draining = true);
                }
            }
            other => panic!("{other:?} has no place here"),
        }
    }

    fn run(&mut self, rng: &mut Rng) {
        for _ in 0..80 {
            if rng.u8(..6) == 0 {
                self.edit(rng);
            }
            self.advance(rng);
            self.pass(rng, true);
        }
        // Whatever has happened, a calm operator gets the group to where the spec wants it.
        let wanted = rng.u32(0..=MOST_PODS);
        (self.size, self.suspended) = (Size::Replicas(wanted), false);
        self.log.push(format!("calm: {wanted}"));
        let mut idle = 0;
        for _ in 0..600 {
            self.advance(rng);
            idle = if self.pass(rng, false) { idle + 1 } else { 0 };
            if idle == 40 {
                break;
            }
        }
        assert_eq!((idle, &self.record), (40, &OperationRecord::default()));
        assert!(self.rows.keys().copied().eq(0..wanted) && self.pods.keys().copied().eq(0..wanted));
        assert!(
            self.rows
                .values()
                .all(|row| row.heard.is_some() && !row.draining)
        );
        assert!(self.pods.values().all(|pod| pod.revision == self.revision));
    }
}

#[test]
fn no_sequence_of_edits_and_faults_harms_a_compute_group_or_keeps_it_from_settling() {
    let mut logs = String::new();
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let mut simulation = Simulation {
            size: Size::Replicas(3),
            decommission: rng.bool(),
            shows_start: rng.bool(),
            ..Simulation::default()
        };
        let run = std::panic::AssertUnwindSafe(|| simulation.run(&mut rng));
        if std::panic::catch_unwind(run).is_err() {
            let log = std::mem::take(&mut simulation.log);
            panic!("seed {seed}:\n{}\n{simulation:?}", log.join("\n"));
        }
        logs += &simulation.log.concat();
    }
    for step in [
        "Decommission(",
        "Drop(",
        "DeleteClaim",
        "Restart",
        "stopped: Some",
    ] {
        assert!(logs.contains(step), "no run reached {step}");
    }
}
