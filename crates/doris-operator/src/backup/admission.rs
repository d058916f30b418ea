//! Jobs and operations take turns on a cluster: one job at a time, or one scale-in or rollout.
//!
//! There is no race, because a job is admitted only at the end of its cluster's pass, and a
//! cluster has one pass at a time. There is no deadlock, because a job that waits holds nothing,
//! and an operation that has begun never waits for a job. A job stores that it is running before
//! it sends anything to Doris, so a new process can see who has the turn.

use std::collections::HashMap;

use common::Key;
use jiff::Timestamp;

use crate::backup::model::{Job, JobKind};
use crate::doris::Login;
use crate::problem::Cause;
use crate::reason::Reason;

/// A job's place in its cluster's queue. The smallest goes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub kind: JobKind,
    created: Option<Timestamp>,
    pub job: Key,
}

impl Ticket {
    pub fn of(job: &Job) -> Self {
        Self {
            kind: job.kind(),
            created: job.meta.creation_timestamp.as_ref().map(|time| time.0),
            job: Key::of(&job.meta),
        }
    }
}

/// What a cluster's last pass found.
#[derive(Clone)]
pub struct ClusterState {
    pub login: Result<Login, String>,
    pub ready: bool,
    /// The cluster has joined the Doris of another cluster.
    pub is_guest: bool,
    /// The operation that is under way, or that waits only for a job.
    pub operation: Option<String>,
}

#[derive(Default)]
struct Queue {
    state: Option<ClusterState>,
    holders: Vec<Ticket>,
    waiting: Vec<Ticket>,
}

#[derive(Default)]
pub struct Admission(HashMap<Key, Queue>);

impl Admission {
    /// Why no operation may begin. The cluster's pass asks before it plans.
    pub fn held_by(&self, cluster: &Key) -> Option<String> {
        let holder = self.0.get(cluster)?.holders.first()?;
        Some(format!("{} {} is running", holder.kind, holder.job.name))
    }

    /// Ends a cluster's pass, and gives the job that it admits. A restore waits for a ready cluster.
    pub fn cluster_passed(&mut self, cluster: &Key, state: ClusterState) -> Option<Ticket> {
        let queue = self.0.entry(cluster.clone()).or_default();
        let state = queue.state.insert(state);
        if state.operation.is_some() || !queue.holders.is_empty() {
            return None;
        }
        let next = queue
            .waiting
            .iter()
            .position(|ticket| state.ready || ticket.kind == JobKind::Backup)?;
        queue.holders.push(queue.waiting.remove(next));
        queue.holders.last().cloned()
    }

    pub fn cluster_gone(&mut self, cluster: &Key) {
        if let Some(queue) = self.0.get_mut(cluster) {
            queue.state = None;
            if queue.is_unused() {
                self.0.remove(cluster);
            }
        }
    }

    /// `None` until the cluster has had a pass.
    pub fn state(&self, cluster: &Key) -> Option<ClusterState> {
        self.0.get(cluster)?.state.clone()
    }

    /// Gives the turn to a job that was running before this process began.
    pub fn resume(&mut self, cluster: &Key, ticket: Ticket) {
        let holders = &mut self.0.entry(cluster.clone()).or_default().holders;
        if !holders.contains(&ticket) {
            holders.push(ticket);
        }
    }

    /// Whether another job has the turn or goes first.
    pub fn is_behind(&self, cluster: &Key, ticket: &Ticket) -> bool {
        self.0.get(cluster).is_some_and(|queue| {
            let is_preceded =
                !queue.holders.is_empty() || queue.waiting.first().is_some_and(|it| it < ticket);
            is_preceded && !queue.holders.contains(ticket)
        })
    }

    /// Joins the queue. The job may begin if this is `Ok`.
    pub fn ask(&mut self, cluster: &Key, ticket: Ticket) -> Result<(), Cause> {
        let held_by = self.held_by(cluster);
        let queue = self.0.entry(cluster.clone()).or_default();
        if queue.holders.contains(&ticket) {
            return Ok(());
        }
        let needs_ready = ticket.kind == JobKind::Restore;
        let place = queue
            .waiting
            .binary_search(&ticket)
            .unwrap_or_else(|place| {
                queue.waiting.insert(place, ticket);
                place
            });
        let name = &cluster.name;
        let state = queue.state.as_ref();
        let operation = state.and_then(|it| it.operation.as_ref());
        Err(match (held_by, operation) {
            _ if place > 0 => Cause::new(
                Reason::Queued,
                format!("other jobs of cluster {name} go first"),
            ),
            (Some(holder), _) => {
                Cause::new(Reason::WaitingForJob, format!("{holder} on cluster {name}"))
            }
            (_, Some(operation)) => Cause::new(
                Reason::WaitingForOperation,
                format!("cluster {name} must first finish: {operation}"),
            ),
            _ if needs_ready && state.is_some_and(|it| !it.ready) => Cause::new(
                Reason::WaitingForCluster,
                format!("cluster {name} is not ready"),
            ),
            _ => Cause::new(
                Reason::Queued,
                format!("waiting for a turn on cluster {name}"),
            ),
        })
    }

    /// Takes a job of this name out of every queue, unless its ticket is `keep`. Gives the clusters
    /// that it held.
    pub fn leave(&mut self, kind: JobKind, job: &Key, keep: Option<&Ticket>) -> Vec<Key> {
        let leaves =
            |ticket: &Ticket| ticket.kind == kind && ticket.job == *job && keep != Some(ticket);
        let mut freed = Vec::new();
        for (cluster, queue) in &mut self.0 {
            queue.waiting.retain(|ticket| !leaves(ticket));
            if queue
                .holders
                .extract_if(.., |ticket| leaves(ticket))
                .count()
                > 0
            {
                freed.push(cluster.clone());
            }
        }
        self.0.retain(|_, queue| !queue.is_unused());
        freed
    }
}

impl Queue {
    fn is_unused(&self) -> bool {
        self.state.is_none() && self.holders.is_empty() && self.waiting.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(kind: JobKind, name: &str) -> Ticket {
        Ticket {
            kind,
            created: None,
            job: Key::new("n", name),
        }
    }

    fn state(ready: bool, operation: bool) -> ClusterState {
        ClusterState {
            login: Err(String::new()),
            is_guest: false,
            ready,
            operation: operation.then(|| "a rollout".into()),
        }
    }

    #[test]
    fn a_restore_goes_first_but_only_on_a_ready_cluster() {
        let (mut admission, cluster) = (Admission::default(), Key::new("n", "db"));
        let (backup, restore) = (ticket(JobKind::Backup, "a"), ticket(JobKind::Restore, "z"));
        for (ready, first) in [(true, &restore), (false, &backup)] {
            for ticket in [&backup, &restore] {
                assert!(admission.ask(&cluster, ticket.clone()).is_err());
            }
            assert_eq!(
                admission
                    .cluster_passed(&cluster, state(ready, false))
                    .as_ref(),
                Some(first)
            );
            assert_eq!(
                admission.leave(first.kind, &first.job, None),
                std::slice::from_ref(&cluster)
            );
        }
    }

    /// Jobs ask and end at any moment, also between the two halves of a cluster's pass.
    #[test]
    fn a_job_and_an_operation_never_run_together_and_all_end() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut admission, cluster) = (Admission::default(), Key::new("n", "db"));
            let mut jobs = ["a", "b", "c"]
                .map(|name| ticket(JobKind::Backup, name))
                .to_vec();
            let (mut running, mut operations, mut steps_left, mut pass) = (None, 3, 0, None);
            for _ in 0..2000 {
                match random.u8(..5) {
                    0 if pass.is_none() => pass = Some(admission.held_by(&cluster).is_some()),
                    1 if let Some(held) = pass.take() => {
                        let wanted = operations > 0 && random.bool();
                        if steps_left > 0 {
                            steps_left -= 1;
                        } else if wanted && !held {
                            (operations, steps_left) = (operations - 1, 3);
                        }
                        admission.cluster_passed(&cluster, state(true, steps_left > 0 || wanted));
                    }
                    2 if !jobs.is_empty() => {
                        let index = random.usize(..jobs.len());
                        if admission.ask(&cluster, jobs[index].clone()).is_ok() {
                            assert_eq!(running.replace(jobs.remove(index)), None);
                        }
                    }
                    3 if let Some(job) = running.take() => {
                        drop(admission.leave(job.kind, &job.job, None))
                    }
                    4 if random.u8(..20) == 0 => {
                        (admission, pass) = (Admission::default(), None);
                        running
                            .iter()
                            .for_each(|job| admission.resume(&cluster, job.clone()));
                    }
                    _ => {}
                }
                assert!(running.is_none() || steps_left == 0, "seed {seed}");
            }
            assert_eq!(
                (jobs.len(), running, operations),
                (0, None, 0),
                "seed {seed}"
            );
        }
    }
}
