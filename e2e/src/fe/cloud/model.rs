//! The members as the meta service records them, FE's copy of that record, and what time does.

use std::collections::{BTreeMap, BTreeSet};

/// In ticks. FE copies the meta service's record only now and then, and `Alive` changes only at
/// a heartbeat.
const COPY_INTERVAL: u64 = 6;
const HEARTBEAT: u64 = 4;
/// The tablets that a compute group gives to each new backend.
const TABLETS: u64 = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    MetaService,
    Follower,
    Observer,
    /// With the name of its compute group.
    Backend(String),
}

/// A running container.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub role: Role,
    pub host: String,
    pub pod_uid: String,
    pub version: String,
}

/// A member in the meta service's record.
#[derive(Clone, Debug)]
pub struct Node {
    /// Its pod's name without the cluster's, or its host if it was added by hand.
    pub pod: String,
    pub host: String,
    pub role: Role,
    pub decommissioning: bool,
}

/// A member as FE shows it.
#[derive(Clone, Debug)]
pub struct Row {
    pub id: u64,
    pub node: Node,
    pub alive: bool,
    /// The process that was heard last, and the tick at which it was first heard.
    pub heard: Option<(Process, u64)>,
    pub tablets: u64,
    pub draining: bool,
    /// It has handed over its tablets, and flushed its write-ahead log.
    pub drained: bool,
}

/// What a test may change.
pub struct Settings {
    pub users: BTreeMap<String, String>,
    /// Whether FE goes on copying the meta service's record.
    pub copies: bool,
    /// Tablets that a decommissioned backend hands over in a tick.
    pub pace: u64,
    /// Backends still have group commits to flush.
    pub unflushed: bool,
    /// Members that answer no heartbeat, though their pod is ready.
    pub deaf: BTreeSet<String>,
    /// The frontends joined under five minutes ago, so the meta service will not drop them.
    pub young_frontends: bool,
    pub default_vault: bool,
    pub elections: bool,
    /// Statements that hold this text get this error.
    pub refuse: Option<(&'static str, &'static str)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            users: [("root".to_owned(), String::new())].into(),
            copies: true,
            pace: 2,
            unflushed: false,
            deaf: BTreeSet::new(),
            young_frontends: false,
            default_vault: true,
            elections: true,
            refuse: None,
        }
    }
}

#[derive(Default)]
pub struct Model {
    pub settings: Settings,
    pub tick: u64,
    /// By pod.
    pub running: BTreeMap<String, Process>,
    pub nodes: Vec<Node>,
    pub rows: Vec<Row>,
    /// The master's pod.
    pub master: Option<String>,
    pub history: Vec<String>,
    pub statements: Vec<String>,
    pub harms: Vec<String>,
    /// Pods whose start script has not looked at the members yet.
    starting: BTreeSet<String>,
    last_id: u64,
}

impl Row {
    pub fn is_backend(&self) -> bool {
        matches!(self.node.role, Role::Backend(_))
    }
}

impl Model {
    pub fn start(&mut self, pod: &str, process: Process) {
        self.history.push(format!("start {pod}"));
        if process.role != Role::MetaService {
            self.starting.insert(pod.to_owned());
        }
        self.running.insert(pod.to_owned(), process);
    }

    pub fn stop(&mut self, pod: &str) {
        self.history.push(format!("stop {pod}"));
        self.running.remove(pod);
        self.starting.remove(pod);
        self.master.take_if(|master| master == pod);
    }

    pub fn note_deleted_claim(&mut self, pod: &str) {
        self.history.push(format!("unclaim {pod}"));
        if self.rows.iter().any(|row| row.node.pod == pod) {
            let harm = format!("a claim of {pod} was deleted while Doris listed it");
            self.harms.push(harm);
        }
    }

    pub fn add_by_hand(&mut self, host: &str, group: &str) {
        let process = Process {
            role: Role::Backend(group.to_owned()),
            host: host.to_owned(),
            pod_uid: String::new(),
            version: self.version().to_owned(),
        };
        self.start(host, process);
    }

    pub fn has_meta_service(&self) -> bool {
        let mut running = self.running.values();
        running.any(|process| process.role == Role::MetaService)
    }

    /// The master's release.
    pub fn version(&self) -> &str {
        let master = self.master.as_ref().and_then(|pod| self.running.get(pod));
        master.map_or("", |process| &process.version)
    }

    pub fn advance(&mut self) {
        self.tick += 1;
        self.register();
        self.elect();
        if self.master.is_none() {
            return;
        }
        let copies = self.settings.copies && self.has_meta_service();
        if copies && self.tick.is_multiple_of(COPY_INTERVAL) {
            self.copy_record();
        }
        if self.tick.is_multiple_of(HEARTBEAT) {
            self.heartbeat();
        }
        self.hand_over_tablets();
    }

    /// What the images' start scripts do. They look at FE's copy, which may be behind.
    fn register(&mut self) {
        for pod in self.starting.clone() {
            let founds = pod == "fe-0" && self.nodes.is_empty();
            if !self.has_meta_service() || (self.master.is_none() && !founds) {
                continue;
            }
            self.starting.remove(&pod);
            let Process { role, host, .. } = self.running[&pod].clone();
            let mut known = (self.rows.iter().map(|row| &row.node)).chain(&self.nodes);
            if known.any(|node| node.host == host) {
                continue;
            }
            self.history.push(format!("add {pod}"));
            self.nodes.push(Node {
                pod,
                host,
                role,
                decommissioning: false,
            });
            if founds {
                self.copy_record();
            }
        }
    }

    fn elect(&mut self) {
        let followers = || {
            let nodes = self.rows.iter().map(|row| &row.node);
            nodes.filter(|node| node.role == Role::Follower)
        };
        let up = || followers().filter(|node| self.running.contains_key(&node.pod));
        if up().count() <= followers().count() / 2 || !self.settings.elections {
            self.master = None;
        } else if self.master.is_none() {
            self.master = up().map(|node| node.pod.clone()).min();
        }
    }

    fn copy_record(&mut self) {
        for mut row in std::mem::take(&mut self.rows) {
            match self.nodes.iter().find(|node| node.host == row.node.host) {
                Some(node) => {
                    row.draining = node.decommissioning;
                    self.rows.push(row);
                }
                None => self.history.push(format!("gone {}", row.node.pod)),
            }
        }
        for node in &self.nodes {
            if self.rows.iter().all(|row| row.node.host != node.host) {
                self.last_id += 1;
                self.rows.push(Row {
                    id: 10_000 + self.last_id,
                    node: node.clone(),
                    alive: false,
                    heard: None,
                    tablets: TABLETS,
                    draining: false,
                    drained: false,
                });
            }
        }
    }

    fn heartbeat(&mut self) {
        for row in &mut self.rows {
            let process = self.running.get(&row.node.pod).filter(|process| {
                process.host == row.node.host && !self.settings.deaf.contains(&row.node.pod)
            });
            row.alive = process.is_some();
            if let Some(process) = process
                && row.heard.as_ref().is_none_or(|heard| heard.0 != *process)
            {
                row.heard = Some((process.clone(), self.tick));
            }
        }
    }

    /// Tablets move only to a live backend of the same compute group. The row stays afterwards.
    fn hand_over_tablets(&mut self) {
        for from in 0..self.rows.len() {
            let giver = &self.rows[from];
            if !giver.draining {
                continue;
            }
            let takes = |row: &Row| row.node.role == giver.node.role && row.alive && !row.draining;
            let count = giver.tablets.min(self.settings.pace);
            if let Some(to) = self.rows.iter().position(takes) {
                self.rows[from].tablets -= count;
                self.rows[to].tablets += count;
            }
            let giver = &mut self.rows[from];
            giver.drained |= giver.tablets == 0 && !self.settings.unflushed;
        }
    }
}
