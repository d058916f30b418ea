//! A keyed work queue that drives a reconcile function.

use std::fmt::Display;
use std::hash::Hash;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::FutureExt;
use kube::api::ApiResource;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::schedule::Schedule;
use super::{Failure, Next, Outcome, cut_off};
use crate::metrics::Metrics;
use crate::process::Process;
use crate::{Key, lock};

/// How hard a queue works.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many keys run at once. One key never runs twice at once.
    pub concurrency: usize,
    /// How many runs at once may be of one namespace. The limit matters where a run can hang on a
    /// tenant's server.
    pub per_namespace: usize,
    /// A run that takes longer is dropped where it stands, and retried.
    pub deadline: Duration,
    pub first_retry: Duration,
    pub longest_retry: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: 8,
            per_namespace: usize::MAX,
            deadline: Duration::from_secs(120),
            first_retry: Duration::from_millis(250),
            longest_retry: Duration::from_secs(300),
        }
    }
}

/// Keys that wait for a reconcile. Duplicates fold, each key has its own backoff, and namespaces
/// take turns.
///
/// A key may outlive its object. The queue forgets a key when its run ends
/// [`Settled`](Outcome::Settled), so push a deleted object's key once more and settle it.
pub struct Queue<K>(Arc<Shared<K>>);

struct Shared<K> {
    name: &'static str,
    limits: Limits,
    schedule: Mutex<Schedule<K>>,
    changed: Notify,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<K: Clone + Eq + Hash + AsRef<Key> + Display + Send + 'static> Queue<K> {
    /// `name` is a snake_case noun, such as `reconcile` or `cleanup`, for logs and metrics.
    pub fn new(name: &'static str, limits: Limits) -> Self {
        let schedule = Mutex::new(Schedule::new(limits));
        Self(Arc::new(Shared {
            name,
            limits,
            schedule,
            changed: Notify::new(),
        }))
    }

    /// Runs `key` as soon as there is room, ahead of any delay that it waits for.
    pub fn push(&self, key: K) {
        self.push_after(key, Duration::ZERO);
    }

    /// Runs `key` after `delay`. A run that starts sooner takes this one's place.
    pub fn push_after(&self, key: K, delay: Duration) {
        if let Some(due) = Instant::now().checked_add(delay) {
            lock(&self.0.schedule).push(key, due);
            self.0.changed.notify_one();
        }
    }

    /// Reconciles keys until `shutdown`, then waits for those that are running.
    ///
    /// Serves `<name>_runs_total`, `<name>_failures_total{reason}`, `<name>_duration_seconds` and
    /// `<name>_backlog`. Failures are logged here; showing them on the object is `reconcile`'s job.
    ///
    /// A run that panics or passes its deadline cannot do that, so the queue records a `CutOff`
    /// event. `kinds` says what kinds of object a key can name.
    pub async fn run<R>(
        &self,
        process: &Process,
        kinds: impl Fn(&K) -> Vec<ApiResource>,
        reconcile: impl Fn(K) -> R,
    ) where
        R: Future<Output = Result<Outcome, Failure>> + Send + 'static,
    {
        let warn = |key: K| {
            let warning = cut_off::warn(process.clone(), kinds(&key), key.as_ref().clone());
            tokio::spawn(warning);
        };
        self.drive(&process.metrics, &process.shutdown, warn, reconcile)
            .await;
    }

    async fn drive<R>(
        &self,
        metrics: &Metrics,
        shutdown: &CancellationToken,
        was_cut_off: impl Fn(K),
        reconcile: impl Fn(K) -> R,
    ) where
        R: Future<Output = Result<Outcome, Failure>> + Send + 'static,
    {
        let shared = &self.0;
        let meters = Meters::register(metrics, shared.name);
        let mut running = JoinSet::new();
        while !shutdown.is_cancelled() {
            let has_room = |running: &JoinSet<_>| running.len() < shared.limits.concurrency.max(1);
            while has_room(&running) {
                let Some(key) = lock(&shared.schedule).start(Instant::now()) else {
                    break;
                };
                let work = reconcile(key.clone());
                running.spawn(self.clone().attempt(key, work, meters.clone()));
            }
            let next_due = {
                let schedule = lock(&shared.schedule);
                meters.backlog.set(schedule.backlog(Instant::now()) as i64);
                schedule.next_due().filter(|_| has_room(&running))
            };
            tokio::select! {
                () = shutdown.cancelled() => {}
                () = shared.changed.notified(), if has_room(&running) => {}
                Some(ended) = running.join_next() => {
                    if let Ok(Some(key)) = ended {
                        was_cut_off(key);
                    }
                }
                () = tokio::time::sleep_until(next_due.unwrap_or_else(Instant::now).into()),
                    if next_due.is_some() => {}
            }
        }
        while running.join_next().await.is_some() {}
    }

    /// Gives the key back if its run was cut off.
    async fn attempt(
        self,
        key: K,
        work: impl Future<Output = Result<Outcome, Failure>>,
        meters: Meters,
    ) -> Option<K> {
        let Shared {
            name: queue,
            limits,
            schedule,
            ..
        } = &*self.0;
        let started = Instant::now();
        let work = AssertUnwindSafe(work).catch_unwind();
        let ended = tokio::time::timeout(limits.deadline, work).await;
        let cut_off = (!matches!(ended, Ok(Ok(_)))).then(|| key.clone());
        let result = match ended {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(Failure::retry(
                "Panicked",
                "the controller has a bug: it panicked",
            )),
            Err(_) => Err(Failure::retry(
                "DeadlineExceeded",
                format!("not done in {:?}", limits.deadline),
            )),
        };
        meters.runs.inc();
        meters.duration.observe(started.elapsed().as_secs_f64());
        if let Err(failure) = &result {
            let reason = failure.reason;
            meters.failures.get_or_create(&[("reason", reason)]).inc();
            match failure.next {
                _ if failure.is_conflict() => tracing::debug!(queue, %key, reason, "{failure}"),
                Next::LookAgain(_) => tracing::info!(queue, %key, reason, "{failure}"),
                Next::Retry | Next::WaitForUser => tracing::warn!(queue, %key, reason, "{failure}"),
            }
        }
        lock(schedule).finish(key, result.map_err(|failure| failure.next), Instant::now());
        cut_off
    }
}

#[derive(Clone)]
struct Meters {
    runs: Counter,
    failures: Family<[(&'static str, &'static str); 1], Counter>,
    duration: Histogram,
    backlog: Gauge,
}

impl Meters {
    fn register(metrics: &Metrics, queue: &str) -> Self {
        let name = |suffix| format!("{queue}_{suffix}");
        Self {
            runs: metrics.register(&name("runs"), "Runs that ended", Counter::default()),
            failures: metrics.register(&name("failures"), "Runs that failed", Family::default()),
            duration: metrics.register(
                &name("duration_seconds"),
                "Time of a run",
                Histogram::new(exponential_buckets(0.001, 4.0, 9)),
            ),
            backlog: metrics.register(&name("backlog"), "Keys running or due", Gauge::default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[tokio::test]
    async fn a_panic_and_a_hang_are_reported_and_retried() {
        let limits = Limits {
            deadline: Duration::from_millis(20),
            first_retry: Duration::from_millis(1),
            ..Limits::default()
        };
        let (queue, metrics, stop) = (
            Queue::new("q", limits),
            Metrics::new("t"),
            CancellationToken::new(),
        );
        let attempts = AtomicUsize::new(0);
        queue.push(Key::new("n", "key"));
        let reconcile = |_| {
            let (attempt, stop) = (attempts.fetch_add(1, SeqCst), stop.clone());
            async move {
                match attempt {
                    0 => panic!("on purpose"),
                    1 => std::future::pending().await,
                    _ => stop.cancel(),
                }
                Ok(Outcome::Settled)
            }
        };
        let cut_off = AtomicUsize::new(0);
        let count = |_| _ = cut_off.fetch_add(1, SeqCst);
        queue.drive(&metrics, &stop, count, reconcile).await;
        assert_eq!(cut_off.load(SeqCst), 2);
        let text = metrics.encode().unwrap();
        assert!(text.contains("t_q_runs_total 3"), "{text}");
        assert!(
            text.contains(r#"t_q_failures_total{reason="Panicked"} 1"#),
            "{text}"
        );
        assert!(
            text.contains(r#"t_q_failures_total{reason="DeadlineExceeded"} 1"#),
            "{text}"
        );
    }

    #[tokio::test]
    async fn concurrency_is_bounded_and_shutdown_drains() {
        let queue = Queue::new(
            "q",
            Limits {
                concurrency: 3,
                ..Limits::default()
            },
        );
        (0..10).for_each(|key| queue.push(Key::new("n", key.to_string())));
        let (stop, finished) = (CancellationToken::new(), Arc::new(AtomicUsize::new(0)));
        let reconcile = |_| {
            let (stop, finished) = (stop.clone(), Arc::clone(&finished));
            async move {
                stop.cancel();
                tokio::time::sleep(Duration::from_millis(5)).await;
                finished.fetch_add(1, SeqCst);
                Ok(Outcome::Settled)
            }
        };
        queue
            .drive(&Metrics::new("t"), &stop, drop, reconcile)
            .await;
        assert_eq!(finished.load(SeqCst), 3);
    }
}
