//! A Doris cluster as its master sees it, and what it does as time passes.

use std::collections::{BTreeMap, BTreeSet};

use super::tablets::Tablet;
use super::wire::Reply;

/// In ticks. `Alive` changes only at a heartbeat, so it is stale in between, as in Doris.
const HEARTBEAT: u64 = 4;
const ELECTION: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Follower,
    Observer,
    Backend,
    Broker,
}

/// One run of a pod's container.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    /// What it would register as.
    pub kind: Kind,
    pub host: String,
    pub pod_uid: String,
    pub restarts: u64,
    /// The uid of its claim, or of its pod if it has none.
    pub disk: String,
    pub version: String,
    pub compute_only: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub id: u64,
    /// Its pod's name without the cluster's, such as `be-2`.
    pub pod: String,
    /// The process that registered, or that was last heard.
    pub process: Process,
    pub alive: bool,
    /// The tick at which that process was first heard.
    pub started: Option<u64>,
    pub decommissioned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Privilege {
    Node,
    Admin,
}

/// What a test may change.
pub struct Settings {
    /// Each user's password, or its hash as `PASSWORD()` gives it.
    pub users: BTreeMap<String, String>,
    /// A user who is not listed has `NODE_PRIV` alone, like the one that the images create.
    pub grants: BTreeMap<String, BTreeSet<Privilege>>,
    /// Replicas copied in a tick. With 0, a decommission stands still.
    pub pace: usize,
    pub drop_backend_after_decommission: bool,
    /// A drained backend still has group commits to flush.
    pub unflushed: bool,
    pub tablet_gib: u64,
    pub disk_gib: u64,
    /// Who wins an election if it can, before the follower with the lowest ordinal.
    pub favourite: Option<String>,
    pub elections: bool,
    /// Statements that hold this text get this error.
    pub refuse: Option<(&'static str, &'static str)>,
    pub hang: bool,
}

#[derive(Default)]
pub struct Model {
    pub settings: Settings,
    pub extensions: Vec<Extension>,
    pub tick: u64,
    /// By pod.
    pub running: BTreeMap<String, Process>,
    /// Each StatefulSet's replicas, by component.
    pub sizes: BTreeMap<String, u64>,
    pub members: Vec<Member>,
    pub master: Option<u64>,
    pub tablets: Vec<Tablet>,
    pub history: Vec<String>,
    pub statements: Vec<String>,
    pub losses: BTreeSet<String>,
    pub excused: bool,
    /// Pods whose start script waits for a master.
    starting: BTreeSet<String>,
    /// Disks that hold FE metadata. An FE on one never registers.
    with_role: BTreeSet<String>,
    master_lost: u64,
    was_unhealthy: bool,
    last_id: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            users: [("root".to_owned(), String::new())].into(),
            grants: [(
                "root".to_owned(),
                [Privilege::Node, Privilege::Admin].into(),
            )]
            .into(),
            pace: 2,
            drop_backend_after_decommission: true,
            unflushed: false,
            tablet_gib: 1,
            disk_gib: 1000,
            favourite: None,
            elections: true,
            refuse: None,
            hang: false,
        }
    }
}

impl Settings {
    pub fn allows(&self, user: &str, privilege: Privilege) -> bool {
        let granted = self.grants.get(user);
        granted.map_or(privilege == Privilege::Node, |all| all.contains(&privilege))
    }
}

/// A statement that an extension may answer.
pub struct Request<'a> {
    pub statement: &'a str,
    pub user: &'a str,
    pub settings: &'a mut Settings,
}

pub type Extension = Box<dyn FnMut(&mut Request) -> Option<Reply> + Send>;

impl Member {
    pub fn is_frontend(&self) -> bool {
        matches!(self.process.kind, Kind::Follower | Kind::Observer)
    }
}

impl Model {
    pub fn member(&self, id: u64) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    pub fn is_running(&self, member: &Member) -> bool {
        self.running
            .get(&member.pod)
            .is_some_and(|process| process.host == member.process.host)
    }

    /// A container has started or stopped.
    pub fn set_process(&mut self, pod: &str, process: Option<Process>) {
        if self.running.remove(pod).is_some() {
            self.history.push(format!("stop {pod}"));
            self.starting.remove(pod);
            if self
                .master
                .and_then(|id| self.member(id))
                .is_some_and(|master| master.pod == pod)
            {
                self.depose();
            }
            self.keep_score();
        }
        let Some(process) = process else {
            return;
        };
        for member in self.members.iter_mut().filter(|member| member.pod == pod) {
            if member.process.disk != process.disk {
                member.process.disk.clone_from(&process.disk);
                for tablet in &mut self.tablets {
                    tablet.replicas.retain(|&id| id != member.id);
                }
            }
        }
        self.running.insert(pod.to_owned(), process);
        self.starting.insert(pod.to_owned());
        self.register();
    }

    /// What the images' start scripts do.
    fn register(&mut self) {
        for pod in self.starting.clone() {
            let process = self.running[&pod].clone();
            let frontend = matches!(process.kind, Kind::Follower | Kind::Observer);
            let founds = pod == "fe-0" && self.members.is_empty();
            let has_role = frontend && self.with_role.contains(&process.disk);
            if self.master.is_none() && !founds && !has_role {
                continue;
            }
            self.starting.remove(&pod);
            if frontend {
                self.with_role.insert(process.disk.clone());
            }
            if !has_role
                && !self
                    .members
                    .iter()
                    .any(|member| member.process.host == process.host)
            {
                let id = self.add(&pod, process);
                if founds {
                    self.crown(id);
                }
            }
        }
    }

    fn add(&mut self, pod: &str, process: Process) -> u64 {
        self.last_id += 1;
        let id = 10_000 + self.last_id;
        self.history.push(format!("add {pod}"));
        self.members.push(Member {
            id,
            pod: pod.to_owned(),
            process,
            alive: false,
            started: None,
            decommissioned: false,
        });
        id
    }

    pub fn drop_member(&mut self, id: u64) {
        let pod = self.member(id).unwrap().pod.clone();
        if self.settings.unflushed && self.member(id).unwrap().decommissioned {
            self.losses
                .insert(format!("{pod} was dropped with unflushed group commits"));
        }
        self.history.push(format!("drop {pod}"));
        self.members.retain(|member| member.id != id);
        for tablet in &mut self.tablets {
            tablet.replicas.retain(|&replica| replica != id);
        }
        self.keep_score();
    }

    pub fn depose(&mut self) {
        (self.master, self.master_lost) = (None, self.tick);
    }

    fn crown(&mut self, id: u64) {
        self.master = Some(id);
        let member = self
            .members
            .iter_mut()
            .find(|member| member.id == id)
            .unwrap();
        member.alive = true;
        self.history.push(format!("master {}", member.pod));
    }

    pub fn advance(&mut self) {
        self.tick += 1;
        self.elect();
        self.register();
        if self.master.is_some() {
            if self.tick.is_multiple_of(HEARTBEAT) {
                self.heartbeat();
                self.drop_drained();
            }
            self.move_replicas();
        }
        // The history tells what is so. FE may not have heard yet that a backend has stopped.
        let unheard = |member: &Member| {
            self.running.get(&member.pod) != Some(&member.process) && self.tablets_on(member.id) > 0
        };
        let unhealthy = self.members.iter().any(unheard)
            || self.tablets.iter().any(|tablet| !self.is_healthy(tablet));
        if std::mem::replace(&mut self.was_unhealthy, unhealthy) && !unhealthy {
            self.history.push("healthy".to_owned());
        }
        self.keep_score();
    }

    fn elect(&mut self) {
        let followers = || {
            self.members
                .iter()
                .filter(|member| member.process.kind == Kind::Follower)
        };
        let up = || followers().filter(|member| self.is_running(member));
        if up().count() <= followers().count() / 2 || !self.settings.elections {
            self.depose();
        } else if self.master.is_none() && self.tick >= self.master_lost + ELECTION {
            // One that has only just come back is behind the others.
            let behind = |member: &Member| self.running[&member.pod] != member.process;
            let favourite = |member: &Member| self.settings.favourite.as_ref() == Some(&member.pod);
            let winner =
                up().min_by_key(|member| (behind(member), !favourite(member), &member.pod));
            self.crown(winner.unwrap().id);
        }
    }

    fn heartbeat(&mut self) {
        for member in &mut self.members {
            let heard = self
                .running
                .get(&member.pod)
                .filter(|process| process.host == member.process.host);
            member.alive = heard.is_some();
            let Some(process) = heard else {
                continue;
            };
            let run = |process: &Process| (process.pod_uid.clone(), process.restarts);
            if member.started.is_none() || run(process) != run(&member.process) {
                self.history.push(format!("alive {}", member.pod));
                member.started = Some(self.tick);
                // `ELECT_NUMBER` changes no existing role.
                member.process = Process {
                    kind: member.process.kind,
                    ..process.clone()
                };
            }
        }
    }
}
