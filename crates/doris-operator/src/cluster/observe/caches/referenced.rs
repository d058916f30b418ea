//! ConfigMaps and Secrets, read when a cluster names them and again when they change. Any others
//! take no memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use common::retry::Failure;
use common::{Key, lock};

use crate::cluster::observe::Needs;

#[derive(Default)]
pub struct Referenced<V>(Mutex<State<V>>);

#[derive(Default)]
struct State<V> {
    objects: HashMap<Key, Entry<V>>,
    names_by_cluster: HashMap<Key, BTreeSet<String>>,
    /// Counts changes, so that a read that one overtook is not kept.
    clock: u64,
}

#[derive(Default)]
struct Entry<V> {
    clusters: BTreeSet<Key>,
    changed_at: u64,
    /// The inner `None` is an object known not to exist.
    known: Option<Option<Arc<V>>>,
}

impl<V: Default> Referenced<V> {
    /// The objects among `names` that exist. From now on `cluster` follows these and no others.
    pub async fn read<R: Future<Output = Result<Option<V>, Failure>>>(
        &self,
        cluster: &Key,
        names: BTreeSet<String>,
        fetch: impl Fn(Key) -> R,
    ) -> Result<BTreeMap<String, Arc<V>>, Failure> {
        self.follow(cluster, &names);
        let mut found = BTreeMap::new();
        for name in names {
            let key = Needs::key(&cluster.namespace, &name);
            let (known, asked_at) = {
                let state = lock(&self.0);
                let entry = state.objects.get(&key);
                (entry.and_then(|entry| entry.known.clone()), state.clock)
            };
            let value = match known {
                Some(value) => value,
                None => {
                    let value = fetch(key.clone()).await?.map(Arc::new);
                    let mut state = lock(&self.0);
                    if let Some(entry) = state
                        .objects
                        .get_mut(&key)
                        .filter(|entry| entry.changed_at <= asked_at)
                        // Another namespace may not be watched, and then no change is heard of.
                        .filter(|_| key.namespace == cluster.namespace)
                    {
                        entry.known = Some(value.clone());
                    }
                    value
                }
            };
            found.extend(value.map(|value| (name, value)));
        }
        Ok(found)
    }

    pub fn follow(&self, cluster: &Key, names: &BTreeSet<String>) {
        let state = &mut *lock(&self.0);
        let before = state.names_by_cluster.remove(cluster).unwrap_or_default();
        for name in before.difference(names) {
            let key = Needs::key(&cluster.namespace, name);
            if let Some(entry) = state.objects.get_mut(&key) {
                entry.clusters.remove(cluster);
                if entry.clusters.is_empty() {
                    state.objects.remove(&key);
                }
            }
        }
        for name in names.difference(&before) {
            let key = Needs::key(&cluster.namespace, name);
            let entry = state.objects.entry(key).or_default();
            entry.clusters.insert(cluster.clone());
        }
        if !names.is_empty() {
            state
                .names_by_cluster
                .insert(cluster.clone(), names.clone());
        }
    }

    /// Forgets what is known of `object`, or of all, and gives the clusters to wake.
    pub fn changed(&self, object: Option<&Key>) -> Vec<Key> {
        let state = &mut *lock(&self.0);
        state.clock += 1;
        let entries: Vec<&mut Entry<V>> = match object {
            Some(key) => state.objects.get_mut(key).into_iter().collect(),
            None => state.objects.values_mut().collect(),
        };
        let mut clusters = Vec::new();
        for entry in entries {
            (entry.known, entry.changed_at) = (None, state.clock);
            clusters.extend(entry.clusters.iter().cloned());
        }
        clusters
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_read_is_kept_unless_a_change_overtakes_it() {
        let (store, reads) = (Referenced::default(), Cell::new(0));
        let (cluster, object) = (Key::new("n", "c"), Key::new("n", "conf"));
        let read = |overtaken: bool| {
            let fetch = |_| {
                if overtaken {
                    assert_eq!(store.changed(Some(&object)), std::slice::from_ref(&cluster));
                }
                reads.set(reads.get() + 1);
                std::future::ready(Ok(Some(reads.get())))
            };
            *store
                .read(&cluster, ["conf".to_owned()].into(), fetch)
                .now_or_never()
                .unwrap()
                .unwrap()["conf"]
        };
        assert_eq!([read(true), read(false), read(false)], [1, 2, 2]);
        let elsewhere = || {
            let fetch = |_| std::future::ready(Ok(Some(reads.replace(reads.get() + 1))));
            let read = store.read(&cluster, ["other/conf".to_owned()].into(), fetch);
            *read.now_or_never().unwrap().unwrap()["other/conf"]
        };
        assert_ne!(elsewhere(), elsewhere());
        store.follow(&cluster, &BTreeSet::new());
        assert!(lock(&store.0).objects.is_empty() && store.changed(None).is_empty());
    }
}
