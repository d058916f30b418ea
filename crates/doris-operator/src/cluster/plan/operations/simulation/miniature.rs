//! Kubernetes and Doris in miniature. It shares no logic with the planner.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::cluster::model::{Role, Size};
use crate::cluster::observe::OperationRecord;
use crate::doris::Switch;

/// The second group of BEs is a pool.
pub const ROLES: [Role; 5] = [Role::Fe, Role::Be, Role::Be, Role::Cn, Role::Broker];
pub const POOL: usize = 2;
pub const MOST_PODS: usize = 5;
/// Ticks. A new pod takes longer to start than a plan takes to be carried out.
pub const START: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Template {
    pub revision: u8,
    /// The patch number of its image.
    pub version: u8,
    pub broken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Starting(u8),
    Running,
    Crashed,
    Terminating,
}

#[derive(Clone, Copy, Debug)]
pub struct Pod {
    pub uid: u32,
    pub created: i64,
    pub template: Template,
    pub state: State,
    pub ran: bool,
    /// When its process last started.
    pub started: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub follower: bool,
    pub alive: bool,
    pub decommissioning: bool,
    pub started: i64,
}

/// All that belongs to one ordinal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    pub pod: Option<Pod>,
    pub row: Option<Row>,
    pub claim: bool,
    /// The claim holds FE metadata, on which an FE does not register.
    pub has_role: bool,
    /// One bit for each tablet that has a replica here.
    pub tablets: u8,
    /// The claim holds write-ahead logs, which only a running member writes to tablets.
    pub logs: bool,
}

impl Slot {
    pub fn runs(&self) -> bool {
        matches!(
            self.pod,
            Some(Pod {
                state: State::Running,
                ..
            })
        )
    }
}

#[derive(Debug)]
pub struct Set {
    pub wanted: Size,
    pub spec: Template,
    pub template: Template,
    pub replicas: u32,
    pub operation: OperationRecord,
    pub resource_version: u32,
    /// Whether the StatefulSet controller has seen the last edit.
    pub observed: bool,
    pub slots: [Slot; MOST_PODS],
}

#[derive(Debug)]
pub struct Miniature {
    /// In the order of [`ROLES`].
    pub sets: Vec<Set>,
    pub master: Option<usize>,
    pub now: i64,
    pub replication: u32,
    pub election_number: usize,
    /// The pool is a location of its own, and may restart several pods together. No size changes then.
    pub zoned: bool,
    pub cn_stores: bool,
    pub delete_claims: bool,
    pub drops_drained: bool,
    /// Whether the master can be asked to hand over.
    pub hands_over: bool,
    /// The settings that the operator has set.
    pub switched: BTreeSet<Switch>,
    last_uid: u32,
}

pub const TABLETS: [u8; 3] = [1, 2, 4];

impl Miniature {
    /// A healthy cluster.
    pub fn new(random: &mut Rng) -> Self {
        let replication = random.u32(1..=3);
        let mut sizes = vec![
            random.u32(1..=5),
            random.u32(replication..=4),
            random.u32(..3),
            random.u32(..3),
            random.u32(..3),
        ];
        sizes.truncate([2, 3, 3, 4, 5][random.usize(..5)]);
        let set = |&replicas: &u32| Set {
            wanted: Size::Replicas(replicas),
            spec: Template::default(),
            template: Template::default(),
            replicas,
            operation: OperationRecord::default(),
            resource_version: 0,
            observed: true,
            slots: Default::default(),
        };
        let mut mini = Self {
            sets: sizes.iter().map(set).collect(),
            master: Some(0),
            now: 0,
            replication,
            election_number: [1, 3, 3, 5][random.usize(..4)],
            zoned: sizes.get(POOL) > Some(&1) && random.bool(),
            cn_stores: random.bool(),
            delete_claims: random.bool(),
            drops_drained: random.u8(..4) > 0,
            hands_over: random.u8(..4) > 0,
            switched: BTreeSet::new(),
            last_uid: 0,
        };
        mini.run_until_still(random);
        for (first, tablet) in TABLETS.into_iter().enumerate() {
            for index in first..first + replication as usize {
                let is_in_zone = mini.zoned
                    && index - first < 2
                    && random.u8(..if index == first { 1 } else { 8 }) == 0;
                let role = if is_in_zone { POOL } else { 1 };
                mini.sets[role].slots[(index + 1) % sizes[role] as usize].tablets |= tablet;
            }
        }
        mini
    }

    pub fn stores(&self, role: usize) -> bool {
        ROLES[role] == Role::Be || (ROLES[role] == Role::Cn && self.cn_stores)
    }

    pub fn followers(&self) -> (usize, usize) {
        let (mut registered, mut up) = (0, 0);
        for slot in &self.sets[0].slots {
            if matches!(slot.row, Some(Row { follower: true, .. })) {
                registered += 1;
                up += usize::from(slot.runs());
            }
        }
        (registered, up)
    }

    pub fn has_quorum(&self) -> bool {
        let (registered, up) = self.followers();
        up > registered / 2
    }

    /// How many replicas of each tablet are in a slot that `counts`.
    pub fn replicas(&self, counts: fn(&Slot) -> bool) -> [u32; 3] {
        let mut replicas = [0; 3];
        for set in &self.sets[1..] {
            for slot in &set.slots {
                if slot.tablets != 0 && counts(slot) {
                    let bit = |index: u8| u32::from(slot.tablets >> index & 1);
                    replicas = [
                        replicas[0] + bit(0),
                        replicas[1] + bit(1),
                        replicas[2] + bit(2),
                    ];
                }
            }
        }
        replicas
    }

    pub fn unhealthy(&self) -> u64 {
        let sound = self.replicas(|slot| {
            matches!(
                slot.row,
                Some(Row {
                    alive: true,
                    decommissioning: false,
                    ..
                })
            )
        });
        sound
            .into_iter()
            .filter(|&sound| sound < self.replication)
            .count() as u64
    }

    pub fn run_until_still(&mut self, random: &mut Rng) {
        while self.tick(random, false) {}
    }

    /// Five seconds. With `lag`, each thing that is due may be put off. Says if anything changed.
    pub fn tick(&mut self, random: &mut Rng, lag: bool) -> bool {
        self.now += 5;
        let mut changed = false;
        for role in 0..self.sets.len() {
            let set = &mut self.sets[role];
            set.observed |= !lag || random.bool();
            // The autoscaler enforces its minimum.
            if !lag
                && set.replicas < set.operation.floor
                && matches!(set.wanted, Size::Autoscaled { .. })
            {
                (set.replicas, set.resource_version) =
                    (set.operation.floor, set.resource_version + 1);
            }
            for ordinal in 0..MOST_PODS {
                let Set {
                    slots, replicas, ..
                } = &self.sets[role];
                let slot = &slots[ordinal];
                if (slot.pod.is_none() && slot.row.is_none() && ordinal as u32 >= *replicas)
                    || (lag && random.u8(..4) == 0)
                {
                    continue;
                }
                changed |= self.tend_pod(role, ordinal) | self.tend_row(role, ordinal);
            }
        }
        changed | self.elect(random) | (self.master.is_some() && self.move_replicas(random))
    }

    /// The StatefulSet controller, the kubelet and the start script.
    fn tend_pod(&mut self, role: usize, ordinal: usize) -> bool {
        let set = &mut self.sets[role];
        let (slot, wanted) = (&mut set.slots[ordinal], (ordinal as u32) < set.replicas);
        let Some(pod) = &mut slot.pod else {
            if wanted {
                self.last_uid += 1;
                let state = State::Starting(START);
                slot.pod = Some(Pod {
                    uid: self.last_uid,
                    created: self.now,
                    template: set.template,
                    state,
                    ran: false,
                    started: 0,
                });
            }
            return wanted;
        };
        match pod.state {
            State::Terminating => slot.pod = None,
            _ if !wanted => pod.state = State::Terminating,
            State::Starting(left @ 1..) => pod.state = State::Starting(left - 1),
            State::Starting(_) => {
                let registers = slot.row.is_none() && !slot.has_role;
                if registers && self.master.is_none() && !pod.template.broken {
                    return false;
                }
                (pod.ran, pod.started, slot.claim) = (true, self.now, true);
                // A dropped FE exits.
                let fails = pod.template.broken || (slot.row.is_none() && slot.has_role);
                pod.state = if fails {
                    State::Crashed
                } else {
                    State::Running
                };
                if registers && !fails {
                    slot.has_role = role == 0;
                    slot.row = Some(Row {
                        follower: role == 0 && ordinal < self.election_number,
                        ..Row::default()
                    });
                }
            }
            State::Running if slot.row.is_none() && slot.has_role => pod.state = State::Crashed,
            State::Running | State::Crashed => return false,
        }
        true
    }

    /// The master's heartbeat, and its drop of a drained backend.
    fn tend_row(&mut self, role: usize, ordinal: usize) -> bool {
        let slot = &mut self.sets[role].slots[ordinal];
        let (runs, Some(row), Some(_)) = (slot.runs(), &mut slot.row, self.master) else {
            return false;
        };
        if runs && row.decommissioning && slot.tablets == 0 && std::mem::take(&mut slot.logs) {
            return true;
        }
        if row.decommissioning && slot.tablets == 0 && !slot.logs && self.drops_drained {
            slot.row = None;
            return true;
        }
        slot.logs |= runs && ROLES[role] == Role::Be && !row.decommissioning;
        if runs && let Some(pod) = &slot.pod {
            row.started = pod.started;
        }
        std::mem::replace(&mut row.alive, runs) != runs
    }

    fn elect(&mut self, random: &mut Rng) -> bool {
        let slots = &self.sets[0].slots;
        if self.master.is_some_and(|master| !slots[master].runs())
            && self.now > 5 * i64::from(START + 2)
        {
            self.master = None;
            return true;
        }
        if self.followers().0 > 0 && !self.has_quorum() {
            return self.master.take().is_some();
        }
        if self.master.is_some() {
            return false;
        }
        let may_win = |&ordinal: &usize| {
            slots[ordinal].runs() && slots[ordinal].row.is_some_and(|row| row.follower)
        };
        self.master = random.choice((0..MOST_PODS).filter(may_win).collect::<Vec<_>>());
        true
    }

    /// Copies a replica off each decommissioning backend, or removes one that is no longer needed.
    fn move_replicas(&mut self, random: &mut Rng) -> bool {
        let lasting = self.replicas(|slot| {
            matches!(
                slot.row,
                Some(Row {
                    decommissioning: false,
                    ..
                })
            )
        });
        let all = self.replicas(|_| true);
        if lasting == all && all == [self.replication; 3] {
            return false;
        }
        let (sources, mut changed) = (self.replicas(Slot::runs), false);
        for (index, tablet) in TABLETS.into_iter().enumerate() {
            let mut places = Vec::new();
            for role in (1..self.sets.len()).filter(|&role| self.stores(role)) {
                for (ordinal, slot) in self.sets[role].slots.iter().enumerate() {
                    let (holds, Some(row)) = (slot.tablets & tablet != 0, slot.row) else {
                        continue;
                    };
                    let suits = match lasting[index].cmp(&self.replication) {
                        std::cmp::Ordering::Less => {
                            !holds && !row.decommissioning && slot.runs() && sources[index] > 0
                        }
                        std::cmp::Ordering::Equal => holds && row.decommissioning,
                        std::cmp::Ordering::Greater => holds,
                    };
                    places.extend(suits.then_some((role, ordinal)));
                }
            }
            if let Some((role, ordinal)) = random.choice(places) {
                self.sets[role].slots[ordinal].tablets ^= tablet;
                changed = true;
            }
        }
        changed
    }
}
