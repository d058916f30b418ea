//! Work that a cluster's pass hands to another queue, so that the pass never waits for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use common::process::Process;
use common::retry::{Failure, Limits, Outcome, Queue};
use common::{Key, lock};

use crate::api::cluster_kinds;
use crate::problem::Problem;

/// A cluster's latest request, and the warning from the last try at it.
type Entry<R> = (Arc<R>, Option<Problem>);

pub struct RequestQueue<R> {
    entries: Mutex<HashMap<Key, Entry<R>>>,
    queue: Queue<Key>,
    clusters: Queue<Key>,
}

impl<R: PartialEq> RequestQueue<R> {
    pub fn new(name: &'static str, clusters: &Queue<Key>) -> Self {
        let limits = Limits {
            concurrency: 32,
            per_namespace: 8,
            longest_retry: std::time::Duration::from_secs(30),
            ..Limits::default()
        };
        Self {
            entries: Mutex::default(),
            queue: Queue::new(name, limits),
            clusters: clusters.clone(),
        }
    }

    /// Runs a pass if `request` differs from the last one. `None` withdraws it.
    pub fn request(&self, cluster: &Key, request: Option<R>) {
        let mut entries = lock(&self.entries);
        if entries.get(cluster).map(|(old, _)| &**old) == request.as_ref() {
            return;
        }
        let warning = entries.remove(cluster).and_then(|(_, warning)| warning);
        entries.extend(request.map(|request| (cluster.clone(), (Arc::new(request), warning))));
        self.queue.push(cluster.clone());
    }

    pub fn get(&self, cluster: &Key) -> Option<Arc<R>> {
        Some(Arc::clone(&lock(&self.entries).get(cluster)?.0))
    }

    /// The warning for the cluster's status.
    pub fn warning(&self, cluster: &Key) -> Option<Problem> {
        lock(&self.entries).get(cluster)?.1.clone()
    }

    pub fn set_warning(&self, cluster: &Key, new: Option<Problem>) {
        if let Some((_, old)) = lock(&self.entries)
            .get_mut(cluster)
            .filter(|(_, old)| *old != new)
        {
            *old = new;
            self.wake_cluster(cluster);
        }
    }

    pub fn wake_cluster(&self, cluster: &Key) {
        self.clusters.push(cluster.clone());
    }

    /// Runs until shutdown.
    pub async fn run<F>(&self, process: &Process, pass: impl Fn(Key) -> F)
    where
        F: Future<Output = Result<Outcome, Failure>> + Send + 'static,
    {
        self.queue.run(process, cluster_kinds, pass).await;
    }
}
