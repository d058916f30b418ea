//! Reads that make FE walk every tablet. They run in the background, one at a time for a cluster.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::lock;

use super::{Error, Fe, Health, Node, Replication};

/// How long a caller waits for a read before it goes on without it.
const WAIT: Duration = Duration::from_millis(500);
/// A result is used for the first of these, and then twice as long each time, up to the second.
const REUSE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(16));
/// An answer is also used for this many times as long as it took, to leave FE time for its own work.
const REST: u32 = 2;

/// One cluster's latest results.
#[derive(Default)]
pub struct SlowReads {
    running: Arc<tokio::sync::Mutex<()>>,
    health: Arc<Mutex<Option<Reading<Health>>>>,
    replication: Arc<Mutex<Option<Reading<Replication>>>>,
}

struct Reading<T> {
    result: Result<T, Error>,
    /// The state of the backends when the read began.
    backends: u64,
    reuse: Duration,
    ended: Instant,
    /// A newer read has begun. This result serves until that one ends.
    renewing: bool,
}

impl<T> Reading<T> {
    fn is_due(&self, now: Instant) -> bool {
        now >= self.ended + self.reuse
    }

    /// An answer stays valid a little after it is due, so that it can serve while it is renewed.
    fn is_valid(&self, backends: u64, now: Instant) -> bool {
        self.backends == backends && (self.renewing || now < self.ended + self.reuse + REUSE.1)
    }
}

impl SlowReads {
    /// `None` while FE is still working on it. `nodes` is what FE has just listed: a result is given
    /// only if no backend has started, stopped, joined or left since its read began.
    pub async fn health(&self, fe: &Fe, nodes: &[&Node]) -> Option<Result<Health, Error>> {
        let read = |mut fe: Fe| async { (fe.health().await, fe) };
        self.read(&self.health, fe, nodes, read).await
    }

    /// Like [`Self::health`].
    pub async fn replication(
        &self,
        fe: &Fe,
        nodes: &[&Node],
    ) -> Option<Result<Replication, Error>> {
        let read = |mut fe: Fe| async { (fe.replication().await, fe) };
        self.read(&self.replication, fe, nodes, read).await
    }

    async fn read<T, F>(
        &self,
        latest: &Arc<Mutex<Option<Reading<T>>>>,
        fe: &Fe,
        nodes: &[&Node],
        read: impl FnOnce(Fe) -> F,
    ) -> Option<Result<T, Error>>
    where
        T: Clone + Send + 'static,
        F: Future<Output = (Result<T, Error>, Fe)> + Send + 'static,
    {
        let (backends, began) = (state_of(nodes), Instant::now());
        let renewal = {
            let mut latest = lock(latest);
            latest.take_if(|old| !old.is_valid(backends, began));
            let is_due = latest.as_ref().is_none_or(|old| old.is_due(began));
            let turn = is_due.then(|| Arc::clone(&self.running).try_lock_owned().ok());
            turn.flatten().map(|turn| match &mut *latest {
                Some(old) => {
                    old.renewing = true;
                    (turn, (old.reuse * 2).min(REUSE.1))
                }
                None => (turn, REUSE.0),
            })
        };
        if let Some((turn, reuse)) = renewal {
            let (read, slot) = (read(fe.another()), Arc::clone(latest));
            let task = tokio::spawn(async move {
                let (result, fe) = read.await;
                *lock(&slot) = Some(Reading {
                    result,
                    backends,
                    reuse: reuse.max(began.elapsed() * REST),
                    ended: Instant::now(),
                    renewing: false,
                });
                drop(turn);
                fe.close().await;
            });
            let _ = tokio::time::timeout(WAIT, task).await;
        }
        let latest = lock(latest);
        let reading = latest
            .as_ref()
            .filter(|reading| reading.backends == backends)?;
        Some(reading.result.clone())
    }
}

/// A hash of what, in the list of backends, would change the health of tablets.
fn state_of(nodes: &[&Node]) -> u64 {
    use std::hash::{DefaultHasher, Hash, Hasher};

    let hash = |node: &&Node| {
        let mut hasher = DefaultHasher::new();
        (&node.id, &node.address.host, &node.started, &node.location).hash(&mut hasher);
        (node.alive, node.decommissioning, node.has_reported()).hash(&mut hasher);
        hasher.finish()
    };
    // FE orders the rows by their number of tablets, so the order must not count.
    nodes.iter().map(hash).fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_from_before_a_restart_or_from_long_ago_is_not_used() {
        let node = |started: &str| Node {
            started: started.into(),
            ..Node::default()
        };
        let (before, after) = (state_of(&[&node("noon")]), state_of(&[&node("one")]));
        let ended = Instant::now();
        let reading = Reading {
            result: Ok(()),
            backends: before,
            reuse: REUSE.0,
            ended,
            renewing: false,
        };
        let at = |seconds| ended + Duration::from_secs(seconds);
        assert!(reading.is_valid(before, at(5)) && reading.is_due(at(5)));
        assert!(!reading.is_valid(after, at(0)));
        assert!(!reading.is_valid(before, at(60)));
    }
}
