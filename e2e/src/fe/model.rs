//! A Doris cluster: what is so, and what its master has heard.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::{Extension, Settings};

/// For how many ticks a restarted backend's replicas stay behind.
const CATCH_UP: u64 = 10;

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
    /// The tick of its last report of tablets.
    pub reported: Option<u64>,
    /// It runs on an empty disk, and has not told FE yet.
    pub wiped: bool,
    pub decommissioned: bool,
    pub location: String,
}

pub struct Table {
    pub database: String,
    pub name: String,
    /// Replicas by location.
    pub allocation: BTreeMap<String, usize>,
    /// It is in the recycle bin.
    pub binned: bool,
}

pub struct Tablet {
    /// An index into the tables.
    pub table: usize,
    /// Member ids.
    pub replicas: Vec<u64>,
}

#[derive(Default)]
pub struct Model {
    pub settings: Settings,
    pub extensions: Vec<Extension>,
    /// What `ADMIN SET FRONTEND CONFIG` has set. It ends with the master.
    pub switched: BTreeMap<String, bool>,
    pub tick: u64,
    /// By pod.
    pub running: BTreeMap<String, Process>,
    /// Each StatefulSet's replicas, by its pods' names without the ordinal.
    pub sizes: BTreeMap<String, u64>,
    pub members: Vec<Member>,
    pub master: Option<u64>,
    pub tables: Vec<Table>,
    pub tablets: Vec<Tablet>,
    pub history: Vec<String>,
    /// The attempts to change something.
    pub statements: Vec<String>,
    /// How often each statement has arrived.
    pub received: BTreeMap<String, usize>,
    pub losses: BTreeSet<String>,
    pub excused: bool,
    /// Pods whose start script waits for a master.
    pub starting: BTreeSet<String>,
    /// Disks that hold FE metadata. An FE on one never registers.
    pub with_role: BTreeSet<String>,
    pub master_lost: u64,
    pub was_unhealthy: bool,
    pub last_id: u64,
}

impl Member {
    pub fn is_frontend(&self) -> bool {
        matches!(self.process.kind, Kind::Follower | Kind::Observer)
    }

    /// What the journal knows a frontend by.
    pub fn name(&self) -> String {
        format!("fe_{}", self.id)
    }

    pub fn port(&self) -> u16 {
        match self.process.kind {
            Kind::Follower | Kind::Observer => 9010,
            Kind::Backend => 9050,
            Kind::Broker => 8000,
        }
    }

    /// What `ALTER SYSTEM` knows it by.
    pub fn address(&self) -> String {
        format!("{}:{}", self.process.host, self.port())
    }
}

impl Table {
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    pub fn replication(&self) -> usize {
        self.allocation.values().sum()
    }

    /// The allocation as FE writes it.
    pub fn allocation_text(&self) -> String {
        let parts = self.allocation.iter();
        let parts = parts.map(|(location, count)| format!("tag.location.{location}: {count}"));
        parts.collect::<Vec<_>>().join(", ")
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

    pub fn followers(&self) -> impl Iterator<Item = &Member> {
        (self.members.iter()).filter(|member| member.process.kind == Kind::Follower)
    }

    /// Whether enough followers run for a change to be saved.
    pub fn has_majority(&self) -> bool {
        let up = self.followers().filter(|member| self.is_running(member));
        up.count() > self.followers().count() / 2
    }

    /// Whether the master's version starts with `release`.
    pub fn runs(&self, release: &str) -> bool {
        self.master
            .and_then(|id| self.member(id))
            .is_some_and(|master| master.process.version.starts_with(release))
    }

    /// The master's value of a setting that the stand-in knows.
    pub fn switch(&self, key: &str) -> Option<bool> {
        let in_conf = match key {
            "drop_backend_after_decommission" => self.settings.drop_backend_after_decommission,
            "disable_tablet_scheduler" => self.settings.disable_tablet_scheduler,
            "disable_balance" | "disable_colocate_balance" => false,
            _ => return None,
        };
        Some(self.switched.get(key).copied().unwrap_or(in_conf))
    }

    pub fn unfinished_logs(&self, member: &Member) -> usize {
        3 * usize::from(self.settings.unflushed && member.decommissioned)
    }

    /// Those in the recycle bin too.
    pub fn tablets_on(&self, id: u64) -> usize {
        let tablets = self.tablets.iter();
        tablets
            .filter(|tablet| tablet.replicas.contains(&id))
            .count()
    }

    /// The tablets that are not in the recycle bin.
    pub fn live_tablets(&self) -> impl Iterator<Item = &Tablet> {
        (self.tablets.iter()).filter(|tablet| !self.tables[tablet.table].binned)
    }

    pub fn holders<'a>(&'a self, tablet: &'a Tablet) -> impl Iterator<Item = &'a Member> {
        tablet.replicas.iter().filter_map(|&id| self.member(id))
    }

    /// The backends that may be given replicas.
    pub fn stores(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| {
            member.process.kind == Kind::Backend
                && member.alive
                && !member.decommissioned
                && !member.process.compute_only
        })
    }

    /// Whether FE believes that `tablet` has all the good replicas that it should.
    pub fn is_complete(&self, tablet: &Tablet) -> bool {
        let current = |member: &Member| {
            let caught_up = member
                .started
                .is_some_and(|tick| tick + CATCH_UP <= self.tick);
            member.alive && !member.decommissioned && caught_up
        };
        let mut allocation = self.tables[tablet.table].allocation.iter();
        allocation.all(|(location, &count)| {
            let here = self
                .holders(tablet)
                .filter(|member| member.location == *location);
            here.filter(|member| current(member)).count() >= count
        })
    }

    pub fn is_healthy(&self) -> bool {
        self.live_tablets().all(|tablet| self.is_complete(tablet))
    }
}
