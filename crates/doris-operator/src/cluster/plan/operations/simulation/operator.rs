//! What the operator would read of the miniature, and what its steps do to it.

use std::sync::Arc;

use super::miniature::{Miniature, POOL, Pod, ROLES, START, Slot, State, TABLETS};
use crate::cluster::model::{Cluster, GroupId, Role};
use crate::cluster::observe::{
    Answers, DorisState, GroupObjects, LivePod, LiveSet, Member, PodState, Questions,
};
use crate::cluster::plan::operations::step::Step;
use crate::cluster::plan::operations::tests;
use crate::doris::{Address, Change, Health, Kind, Node, Replication, Switch};

const ZONE: &str = "zone";

fn tag(version: u8) -> String {
    ["2.1.", &version.to_string()].concat()
}

impl Miniature {
    pub fn observe(&self) -> (Cluster, Vec<GroupObjects>) {
        let (mut cluster, mut objects) = (tests::cluster(), Vec::new());
        for (role, set) in ROLES.into_iter().zip(&self.sets) {
            let mut group = tests::group(role, set.wanted, [":", &tag(set.spec.version)].concat());
            if cluster.groups.len() == POOL {
                group.set_name += "-pool";
                group.max_unavailable = 3;
            }
            group.delete_claims = self.delete_claims;
            let mut live = GroupObjects::default();
            for (ordinal, slot) in (0..).zip(&set.slots) {
                live.pods
                    .extend(slot.pod.as_ref().map(|pod| live_pod(ordinal, pod)));
                if slot.claim && !set.operation.leaving.is_empty() {
                    live.claims
                        .push(tests::claim(&format!("data-{}", group.pod_name(ordinal))));
                }
            }
            live.set = Some(Arc::new(LiveSet {
                image: [":", &tag(set.template.version)].concat(),
                revision: set.observed.then(|| set.template.revision.to_string()),
                operation: set.operation.clone(),
                ..tests::set(set.replicas)
            }));
            cluster.groups.push(group);
            objects.push(live);
        }
        (cluster, objects)
    }

    fn allocations(&self) -> Replication {
        let mut replication = Replication::default();
        for tablet in TABLETS {
            let slots = self
                .sets
                .get(POOL)
                .filter(|_| self.zoned)
                .into_iter()
                .flat_map(|set| &set.slots);
            let in_zone = slots.filter(|slot| slot.tablets & tablet != 0).count() as u32;
            let counts = [
                (String::new(), self.replication - in_zone),
                (ZONE.into(), in_zone),
            ];
            replication.add(
                counts.into_iter().filter(|it| it.1 > 0).collect(),
                "shop",
                "orders",
                Vec::new(),
            );
        }
        replication
    }

    /// Doris answers only what it is asked.
    pub fn doris(&self, cluster: &Cluster, questions: &Questions) -> Option<DorisState> {
        let master = self
            .master
            .filter(|&master| self.sets[0].slots[master].runs() && self.has_quorum())?;
        let mut members = Vec::new();
        for (id, (role, set)) in ROLES.into_iter().zip(&self.sets).enumerate() {
            for (ordinal, slot) in set.slots.iter().enumerate() {
                let Some(row) = slot.row else {
                    continue;
                };
                let is_master = role == Role::Fe && ordinal == master;
                let node = Node {
                    kind: match role {
                        Role::Fe if row.follower => Kind::Follower,
                        Role::Fe => Kind::Observer,
                        Role::Broker => Kind::Broker,
                        _ => Kind::Backend,
                    },
                    // The port stands for the ordinal.
                    address: Address {
                        host: cluster.groups[id].pod_name(ordinal as u32),
                        port: ordinal as u16,
                    },
                    alive: row.alive || is_master,
                    started: row.started.to_string(),
                    name: ordinal.to_string(),
                    master: is_master,
                    decommissioning: row.decommissioning,
                    compute_only: role == Role::Cn && !self.cn_stores && row.alive,
                    tablets: slot.tablets.count_ones().into(),
                    location: if self.zoned && id == POOL { ZONE } else { "" }.into(),
                    ..Node::default()
                };
                members.push(Member {
                    node,
                    place: Some((id, ordinal as u32)),
                    by_ip: false,
                });
            }
        }
        let nodes: Vec<_> = members.iter().map(|member| &member.node).collect();
        let reads = questions.reads(&nodes, self.now);
        let health = || Health {
            unhealthy: self.unhealthy(),
            ..Health::default()
        };
        let mut answers = Answers {
            health: reads.health.then(|| Ok(health())),
            replication: reads.replication.then(|| Ok(self.allocations())),
            ..Answers::default()
        };
        let balancing = Switch::BALANCING
            .into_iter()
            .filter(|_| questions.balancing);
        for switch in reads.switches.into_iter().chain(balancing) {
            let value = match switch {
                Switch::DropAfterDecommission => self.drops_drained,
                _ => self.switched.contains(&switch),
            };
            answers.switches.insert(switch, Ok(value));
        }
        for member in members
            .iter()
            .filter(|it| reads.drained.contains(&&it.node))
        {
            let (id, ordinal) = member.place?;
            let count = self.sets[id].slots[ordinal as usize].logs.into();
            answers
                .unfinished_logs
                .insert(member.node.address.host.clone(), Ok(count));
        }
        let neighbours = Ok(Vec::new());
        Some(DorisState {
            members,
            answers,
            neighbours,
        })
    }

    /// Carries out `step` as Kubernetes or Doris would, or says false if they would refuse it.
    /// `resource_version` is the StatefulSet's, as the operator knows it.
    pub fn take(&mut self, id: GroupId, step: &Step, resource_version: &mut u32) -> bool {
        let (master, has_quorum) = (self.master, self.has_quorum());
        let (role, set) = (ROLES[id], &mut self.sets[id]);
        if matches!(step, Step::Remember(_) | Step::Scale(_)) {
            if *resource_version != set.resource_version {
                return false;
            }
            set.resource_version += 1;
            *resource_version += 1;
        }
        match step {
            Step::Remember(record) => set.operation = record.clone(),
            Step::Scale(replicas) => {
                (set.replicas, set.observed) = (*replicas, false);
                for pod in set.slots[*replicas as usize..]
                    .iter_mut()
                    .flat_map(|slot| &mut slot.pod)
                {
                    pod.state = State::Terminating;
                }
            }
            Step::Restart { ordinal, uid } => match &mut set.slots[*ordinal as usize].pod {
                Some(pod) if pod.uid.to_string() == *uid => pod.state = State::Terminating,
                _ => return false,
            },
            Step::DeleteClaim { name, .. } => {
                let ordinal: usize = name.rsplit('-').next().unwrap().parse().unwrap();
                let slot = &mut set.slots[ordinal];
                assert!(slot.row.is_none(), "a member's claim was deleted");
                assert!(!slot.logs, "a claim with write-ahead logs was deleted");
                assert!(
                    slot.pod.is_none_or(|pod| !pod.ran),
                    "a claim was deleted under its pod"
                );
                assert!(
                    role == Role::Fe || self.delete_claims,
                    "a claim was deleted unasked"
                );
                *slot = Slot {
                    pod: slot.pod,
                    ..Slot::default()
                };
            }
            Step::Sql(_) | Step::HandOver { .. } if master.is_none() || !has_quorum => {
                return false;
            }
            Step::HandOver { successor } => {
                let successor: usize = successor.parse().unwrap();
                if !self.hands_over || !set.slots[successor].runs() {
                    return false;
                }
                let old = self
                    .master
                    .replace(successor)
                    .filter(|old| *old != successor);
                let old = old.and_then(|old| set.slots[old].pod.as_mut());
                if let Some(pod) = old.filter(|pod| pod.state == State::Running) {
                    pod.state = State::Starting(START);
                }
            }
            Step::Sql(Change::SetSwitch(switch, true)) => _ = self.switched.insert(*switch),
            Step::Sql(Change::SetSwitch(switch, false)) => _ = self.switched.remove(switch),
            Step::Sql(Change::SetLocation(..)) => panic!("no group has a location"),
            Step::Sql(Change::Drop(node)) => {
                let ordinal = usize::from(node.address.port);
                if role == Role::Fe && master == Some(ordinal) {
                    return false;
                }
                assert_eq!(set.slots[ordinal].tablets, 0, "replicas were discarded");
                assert!(!set.slots[ordinal].logs, "write-ahead logs were discarded");
                return set.slots[ordinal].row.take().is_some();
            }
            Step::Sql(Change::Decommission(nodes)) => {
                return decommission(&mut set.slots, nodes, true);
            }
            Step::Sql(Change::CancelDecommission(node)) => {
                return decommission(&mut set.slots, std::slice::from_ref(node), false);
            }
        }
        true
    }
}

fn decommission(slots: &mut [Slot], nodes: &[Node], on: bool) -> bool {
    let ordinals = || nodes.iter().map(|node| usize::from(node.address.port));
    let all_exist = ordinals().all(|ordinal| slots[ordinal].row.is_some());
    for ordinal in ordinals().filter(|_| all_exist) {
        slots[ordinal].row.as_mut().unwrap().decommissioning = on;
    }
    all_exist
}

fn live_pod(ordinal: u32, pod: &Pod) -> Arc<LivePod> {
    Arc::new(LivePod {
        uid: pod.uid.to_string(),
        created: pod.created,
        revision: pod.template.revision.to_string(),
        tag: tag(pod.template.version),
        state: match pod.state {
            State::Running => PodState::Ready,
            State::Crashed => tests::crashing(),
            State::Starting(_) | State::Terminating => PodState::Busy,
        },
        terminating: pod.state == State::Terminating,
        ran: pod.ran,
        ..tests::pod(ordinal)
    })
}
