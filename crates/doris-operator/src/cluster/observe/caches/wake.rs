//! Which cluster each event wakes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::retry::Queue;
use common::{Key, lock};

#[derive(Clone)]
pub struct Waker {
    pub queue: Queue<Key>,
    /// The clusters that have been observed, each with the claims that its spec names.
    clusters: Arc<Mutex<BTreeMap<Key, BTreeSet<String>>>>,
}

impl Waker {
    pub fn new(queue: &Queue<Key>) -> Self {
        Self {
            queue: queue.clone(),
            clusters: Arc::default(),
        }
    }

    pub fn follow(&self, cluster: &Key, claims: BTreeSet<String>) {
        lock(&self.clusters).insert(cluster.clone(), claims);
    }

    pub fn forget(&self, cluster: &Key) {
        lock(&self.clusters).remove(cluster);
    }

    /// Wakes each cluster that could own `child`. For `a-b-fe`, those are `a` and `a-b`.
    pub fn owners(&self, child: &Key, delay: Duration) {
        for (end, _) in child.name.match_indices('-') {
            let cluster = Key::new(&child.namespace, &child.name[..end]);
            if lock(&self.clusters).contains_key(&cluster) {
                self.queue.push_after(cluster, delay);
            }
        }
    }

    /// Wakes the clusters of `namespace`: those that name `claim`, or else all.
    pub fn namespace(&self, namespace: &str, claim: Option<&str>) {
        let clusters = lock(&self.clusters);
        (clusters.range(Key::new(namespace, "")..))
            .take_while(|(cluster, _)| cluster.namespace == namespace)
            .filter(|(_, claims)| claim.is_none_or(|claim| claims.contains(claim)))
            .for_each(|(cluster, _)| self.queue.push(cluster.clone()));
    }
}

/// The names of objects, by a key other than their own.
#[derive(Clone, Default)]
pub struct Index(Arc<Mutex<BTreeSet<(Key, String)>>>);

impl Index {
    pub fn update(&self, name: &str, before: Option<Key>, after: Option<Key>) {
        if before != after {
            let mut index = lock(&self.0);
            before.map(|key| index.remove(&(key, name.to_owned())));
            index.extend(after.map(|key| (key, name.to_owned())));
        }
    }

    pub fn with_prefix(&self, namespace: &str, prefix: &str) -> Vec<String> {
        let index = lock(&self.0);
        (index.range((Key::new(namespace, prefix), String::new())..))
            .take_while(|(key, _)| key.namespace == namespace && key.name.starts_with(prefix))
            .map(|(_, name)| name.clone())
            .collect()
    }
}
