//! What the planner must know beyond the list of members, and the reading of it.
//!
//! Each read fails alone: its error is one of the answers, and the others still stand.

use std::collections::BTreeMap;

use common::Key;

use crate::doris::{Error, Fe, Health, Kind, Node, Replication, SlowReads, Switch};

/// What the cluster's objects say that the planner will need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Questions {
    pub has_brokers: bool,
    pub disaggregated: bool,
    /// A backend is due to restart, and the one before it is back.
    pub health: bool,
    /// A backend with no volume is due to restart, or several backends are.
    pub replication: bool,
    /// Backends are being upgraded.
    pub balancing: bool,
    /// The names and IP addresses of the backend pods that are to leave.
    pub leaving: Vec<String>,
    /// The location that the spec gives each backend pod, by its name and by its IP address.
    pub locations: BTreeMap<String, String>,
    /// From when on a decommission counts as stalled, in seconds since 1970.
    pub stall_at: Option<i64>,
    /// The cluster's own StatefulSets, if a pod is due to restart.
    pub own_sets: Vec<Key>,
}

/// The reads that the questions come to, given the members.
#[derive(Default)]
pub struct Reads<'a> {
    pub health: bool,
    pub replication: bool,
    pub switches: Vec<Switch>,
    /// Leaving backends that are alive, and have no tablets or hold only a cache.
    pub drained: Vec<&'a Node>,
    pub is_stalled: bool,
}

/// An `Err` says why Doris did not tell.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// The tablets' health. `None` if it was not asked for, or FE is still counting.
    pub health: Option<Result<Health, String>>,
    pub replication: Option<Result<Replication, String>>,
    pub switches: BTreeMap<Switch, Result<bool, String>>,
    /// The write-ahead logs of drained backends, by host.
    pub unfinished_logs: BTreeMap<String, Result<u64, String>>,
    /// Read only for a disaggregated cluster, and `None` if Doris would not tell.
    pub has_default_vault: Option<bool>,
}

impl Questions {
    pub fn reads<'a>(&self, nodes: &[&'a Node], now: i64) -> Reads<'a> {
        let is_leaving = |node: &&Node| {
            let host = node.address.host.as_str();
            let is_named = |name: &String| host == name || host.split('.').next() == Some(name);
            node.kind == Kind::Backend && self.leaving.iter().any(is_named)
        };
        let leaving = || nodes.iter().copied().filter(is_leaving);
        if self.disaggregated {
            let drained = leaving().filter(|node| node.alive).collect();
            return Reads {
                drained,
                ..Reads::default()
            };
        }
        let must_move =
            |node: &&Node| node.tablets > 0 && (node.decommissioning || is_leaving(node));
        let has_to_move = nodes.iter().any(must_move);
        let is_stalled = self.stall_at.is_some_and(|at| now >= at);
        let looks_for_cause = is_stalled && has_to_move;
        let is_starting = has_to_move && leaving().any(|node| !node.decommissioning);
        let is_relocating = nodes.iter().any(|node| {
            let host = node.address.host.as_str();
            let name = host.split('.').next().unwrap_or(host);
            let wanted = self.locations.get(host).or(self.locations.get(name));
            node.tablets > 0 && wanted.is_some_and(|it| *it != node.location)
        });
        let drained =
            leaving().filter(|node| node.alive && node.decommissioning && node.tablets == 0);
        let mut reads = Reads {
            health: self.health || looks_for_cause,
            replication: self.replication || is_starting || is_relocating || looks_for_cause,
            switches: Vec::new(),
            drained: drained.collect(),
            is_stalled,
        };
        if looks_for_cause || !reads.drained.is_empty() {
            reads.switches.push(Switch::DropAfterDecommission);
        }
        if looks_for_cause {
            reads
                .switches
                .extend([Switch::DisableScheduler, Switch::DisableColocateBalance]);
        }
        reads
    }
}

impl Answers {
    pub async fn read(
        fe: &mut Fe,
        slow: &SlowReads,
        questions: &Questions,
        nodes: &[&Node],
        now: i64,
    ) -> Self {
        let (reads, mut answers) = (questions.reads(nodes, now), Self::default());
        let backends: Vec<_> = nodes
            .iter()
            .copied()
            .filter(|node| node.kind == Kind::Backend)
            .collect();
        if questions.disaggregated {
            answers.has_default_vault = fe.has_default_vault().await.ok();
        }
        if reads.health {
            answers.health = slow.health(fe, &backends).await.map(in_words);
        }
        if reads.replication {
            answers.replication = slow.replication(fe, &backends).await.map(in_words);
        }
        for switch in reads.switches {
            answers
                .switches
                .insert(switch, in_words(fe.switch(switch).await));
        }
        // Only a user who may read these switches by SQL may also set them.
        for switch in Switch::BALANCING
            .into_iter()
            .filter(|_| questions.balancing)
        {
            answers
                .switches
                .insert(switch, in_words(fe.switch_as_admin(switch).await));
        }
        let doris_drops = answers.switches.get(&Switch::DropAfterDecommission) == Some(&Ok(true));
        for node in reads
            .drained
            .iter()
            .filter(|_| reads.is_stalled || !doris_drops)
        {
            let count = fe.unfinished_logs(&node.address).await;
            let is_silent = matches!(count, Err(Error::TimedOut(_)));
            answers
                .unfinished_logs
                .insert(node.address.host.clone(), in_words(count));
            if is_silent {
                break;
            }
        }
        answers
    }
}

fn in_words<T>(result: Result<T, Error>) -> Result<T, String> {
    result.map_err(|error| common::truncate(&error.to_string(), 400))
}
