//! What has happened to a cluster, and what it has lost. Only membership is taken from FE's word.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Member {
    pub is_follower: bool,
    pub alive: bool,
    pub decommissioned: bool,
    pub started: String,
}

/// Everything is by pod, such as `be-2`.
#[derive(Default)]
pub struct Score {
    /// As FE last listed them.
    pub members: BTreeMap<String, Member>,
    pub master: Option<String>,
    /// The pods whose process serves.
    pub up: BTreeSet<String>,
    /// The FEs that the test has taken down, until they serve again.
    pub struck: BTreeSet<String>,
    /// The disk that each pod last ran on.
    pub disks: BTreeMap<String, String>,
    /// The ordinals that each StatefulSet keeps, by component.
    pub ordinals: BTreeMap<String, Range<u64>>,
    /// The tablets that must not be lost, and how many replicas each is to have.
    pub tablets: BTreeMap<u64, usize>,
    pub history: Vec<String>,
    pub losses: BTreeSet<String>,
}

impl Score {
    /// Takes in FE's list, and gives the members that have left it.
    pub fn list(&mut self, members: BTreeMap<String, Member>, master: String) -> Vec<String> {
        if self.master.as_ref() != Some(&master) {
            self.history.push(format!("master {master}"));
        }
        for (pod, now) in &members {
            let before = self.members.remove(pod);
            if before.is_none() {
                self.history.push(format!("add {pod}"));
            }
            if now.alive && before.is_none_or(|was| !was.alive || was.started != now.started) {
                self.history.push(format!("alive {pod}"));
            }
        }
        self.master = Some(master);
        let dropped = std::mem::replace(&mut self.members, members);
        let entries = dropped.keys().map(|pod| format!("drop {pod}"));
        self.history.extend(entries);
        dropped.into_keys().collect()
    }

    /// A pod's container was told to stop.
    pub fn stop(&mut self, pod: &str) {
        self.history.push(format!("stop {pod}"));
        self.up.remove(pod);
        let followers = self.members.iter().filter(|(_, member)| member.is_follower);
        let followers: Vec<_> = followers.map(|(pod, _)| pod.as_str()).collect();
        // Under three followers, a restart cannot but interrupt.
        let counts = |pod: &str| self.struck.contains(pod) || self.runs(pod, followers.len() < 3);
        let up = followers.iter().filter(|pod| counts(pod)).count();
        if followers.contains(&pod) && up <= followers.len() / 2 {
            self.losses.insert("FE lost its quorum".to_owned());
        }
    }

    /// `held` has the tablets that each disk really holds.
    pub fn count_replicas(&mut self, held: &BTreeMap<String, BTreeSet<u64>>) {
        for (tablet, &replication) in &self.tablets {
            let holds = |pod: &&String| {
                let disk = self.disks.get(*pod).and_then(|disk| held.get(disk));
                disk.is_some_and(|disk| disk.contains(tablet)) && self.runs(pod, replication == 1)
            };
            let loss = match self.members.keys().filter(holds).count() {
                0 => "a tablet lost its last replica",
                left if replication > 2 && left <= replication / 2 => {
                    "a tablet lost the majority of its replicas"
                }
                _ => continue,
            };
            self.losses.insert(loss.to_owned());
        }
    }

    pub fn delete_claim(&mut self, uid: &str) {
        let owners = self.disks.iter().filter(|(_, disk)| *disk == uid);
        for (pod, _) in owners.filter(|(pod, _)| self.members.contains_key(*pod)) {
            let loss = format!("the claim of the member {pod} was deleted");
            self.losses.insert(loss);
        }
    }

    /// With `may_restart`, it is enough that its StatefulSet will bring it back.
    fn runs(&self, pod: &str, may_restart: bool) -> bool {
        let (component, ordinal) = pod.rsplit_once('-').unwrap();
        let kept = self.ordinals.get(component).cloned().unwrap_or_default();
        self.up.contains(pod) || (may_restart && kept.contains(&ordinal.parse().unwrap()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three(component: &str) -> Score {
        let mut score = Score::default();
        score.ordinals.insert(component.to_owned(), 0..3);
        for pod in (0..3).map(|ordinal| format!("{component}-{ordinal}")) {
            let member = Member {
                is_follower: component == "fe",
                ..Member::default()
            };
            score.members.insert(pod.clone(), member);
            score.disks.insert(pod.clone(), pod.clone());
            score.up.insert(pod);
        }
        score
    }

    fn losses(score: &Score) -> Vec<&str> {
        score.losses.iter().map(String::as_str).collect()
    }

    #[test]
    fn the_second_follower_to_stop_loses_the_quorum() {
        let mut score = three("fe");
        score.stop("fe-2");
        assert!(score.losses.is_empty());
        score.stop("fe-1");
        assert_eq!(losses(&score), ["FE lost its quorum"]);
    }

    #[test]
    fn a_replica_counts_only_on_a_member_that_runs() {
        let mut score = three("be");
        score.tablets.insert(7, 3);
        let disks = score.disks.values();
        let held = disks.map(|disk| (disk.clone(), [7].into())).collect();
        score.stop("be-2");
        score.count_replicas(&held);
        assert!(score.losses.is_empty());
        score.members.remove("be-1");
        score.count_replicas(&held);
        assert_eq!(
            losses(&score),
            ["a tablet lost the majority of its replicas"]
        );
    }
}
