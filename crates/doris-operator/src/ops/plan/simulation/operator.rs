//! What the operator would read of the world, and what its steps do to it.

use super::world::{Pod, Slot, State, World};
use crate::doris::{Address, Change, Copies, Kind, Node};
use crate::ops::facts::{ClaimFacts, Cluster, Component, PodFacts, Role, SetFacts};
use crate::ops::plan::Step;
use crate::ops::view::{Member, View};

fn tag(version: u8) -> String {
    ["2.1.", &version.to_string()].concat()
}

impl World {
    pub fn facts(&self) -> Cluster {
        let mut cluster = Cluster::default();
        for (role, set) in Role::ALL.into_iter().zip(&self.sets) {
            let (mut pods, mut claims) = (Vec::new(), Vec::new());
            for (ordinal, slot) in (0..).zip(&set.slots) {
                pods.extend(slot.pod.as_ref().map(|pod| pod_facts(ordinal, pod)));
                if slot.claim && !set.memo.leaving.is_empty() {
                    claims.push(ClaimFacts {
                        ordinal,
                        name: format!("data-{}", cluster.pod_name(role, ordinal)),
                        uid: String::new(),
                        terminating: false,
                    });
                }
            }
            let facts = SetFacts {
                replicas: set.replicas,
                image: [":", &tag(set.template.version)].concat(),
                revision: set.observed.then(|| set.template.revision.to_string()),
                claim_templates: vec!["data".into()],
                memo: set.memo.clone(),
                ..SetFacts::default()
            };
            let component = Component {
                wanted: set.wanted,
                image: [":", &tag(set.spec.version)].concat(),
                set: Some(facts),
                pods,
                claims,
                frozen: false,
                delete_claims: self.delete_claims,
            };
            cluster.components.insert(role, component);
        }
        cluster
    }

    pub fn view(&self) -> Option<View> {
        let master = self
            .master
            .filter(|&master| self.sets[0].slots[master].runs() && self.has_quorum())?;
        let mut members = Vec::new();
        for (role, set) in Role::ALL.into_iter().zip(&self.sets) {
            for (ordinal, slot) in set.slots.iter().enumerate() {
                let Some(row) = slot.row else {
                    continue;
                };
                let is_master = role == Role::Fe && ordinal == master;
                let node = Node {
                    kind: match role {
                        Role::Fe if row.follower => Kind::Follower,
                        Role::Fe => Kind::Observer,
                        Role::Be | Role::Cn => Kind::Backend,
                        Role::Broker => Kind::Broker,
                    },
                    // The port stands for the address.
                    address: Address {
                        host: String::new(),
                        port: ordinal as u16,
                    },
                    alive: row.alive || is_master,
                    started: row.started.to_string(),
                    master: is_master,
                    decommissioning: row.decommissioning,
                    compute_only: role == Role::Cn && !self.cn_stores && row.alive,
                    tablets: slot.tablets.count_ones().into(),
                    ..Node::default()
                };
                members.push(Member {
                    node,
                    place: Some((role, ordinal as u32)),
                    by_ip: false,
                });
            }
        }
        Some(View {
            members,
            unhealthy_tablets: Ok(self.unhealthy()),
            copies: Some(Copies {
                most: self.replication.into(),
                some_single: self.replication == 1,
            }),
            drops_drained_backends: self.is_admin.then_some(self.drops_drained),
        })
    }

    /// Carries out `step` as Kubernetes or Doris would, or says false if they would refuse it.
    /// `resource_version` is the StatefulSet's, as the operator knows it.
    pub fn take(&mut self, role: Role, step: &Step, resource_version: &mut u32) -> bool {
        let (master, has_quorum) = (self.master, self.has_quorum());
        let set = &mut self.sets[role as usize];
        if matches!(step, Step::Remember(_) | Step::Scale(_)) {
            if *resource_version != set.resource_version {
                return false;
            }
            set.resource_version += 1;
            *resource_version += 1;
        }
        match step {
            Step::Remember(memo) => set.memo = memo.clone(),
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
            Step::DeleteClaim(claim) => {
                let slot = &mut set.slots[claim.ordinal as usize];
                assert!(slot.row.is_none(), "a member's claim was deleted");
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
            Step::Sql(_) if master.is_none() || !has_quorum => return false,
            Step::Sql(Change::Drop(node)) => {
                let ordinal = usize::from(node.address.port);
                if role == Role::Fe && master == Some(ordinal) {
                    return false;
                }
                assert_eq!(set.slots[ordinal].tablets, 0, "replicas were discarded");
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

fn pod_facts(ordinal: u32, pod: &Pod) -> PodFacts {
    PodFacts {
        ordinal,
        uid: pod.uid.to_string(),
        created: pod.created,
        revision: pod.template.revision.to_string(),
        tag: tag(pod.template.version),
        ip: None,
        ready: pod.state == State::Running,
        terminating: pod.state == State::Terminating,
        ran: pod.ran,
        trouble: (pod.state == State::Crashed).then(String::new),
    }
}
