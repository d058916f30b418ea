//! A cache that also holds our own writes until its watch has caught up with them.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use common::process::Process;
use common::watch::{Cache, Watch};
use common::{Key, lock};
use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use serde::de::DeserializeOwned;

/// A write whose echo never comes, as when the object went at once, is forgotten after this long.
const PATIENCE: Duration = Duration::from_secs(10);

pub trait Summary: Send + Sync + 'static {
    fn version(&self) -> &str;
    /// Whether the step from `old` to `self` calls for a reconcile.
    fn is_news(&self, old: &Self) -> bool;
}

type Written<V> = Mutex<BTreeMap<Key, (Instant, Arc<V>)>>;

pub struct Fresh<V> {
    pub cache: Cache<V>,
    written: Arc<Written<V>>,
}

impl<V> Clone for Fresh<V> {
    fn clone(&self) -> Self {
        Self {
            cache: self.cache.clone(),
            written: Arc::clone(&self.written),
        }
    }
}

/// Versions of one resource are numbers that grow. Should a version not be a number, the watch is
/// believed.
fn is_newer<V: Summary>(this: &V, other: &V) -> bool {
    let number = |summary: &V| summary.version().parse::<u128>().ok();
    matches!((number(this), number(other)), (Some(this), Some(other)) if this > other)
}

impl<V: Summary> Fresh<V> {
    /// `keep` is also given the last summary of the object, if there is one.
    /// `changed(key, old, new, is_news)` hears every event. Our own write's echo is no news.
    pub fn start<K>(
        process: &Process,
        keep: fn(K, Option<&V>) -> Option<V>,
        changed: impl Fn(&Key, Option<&V>, Option<&V>, bool) + Send + Sync + 'static,
    ) -> Self
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + DeserializeOwned + Debug + Send + 'static,
    {
        let written = Arc::<Written<V>>::default();
        let pending = Arc::clone(&written);
        let started = Arc::<OnceLock<Self>>::default();
        let this = Arc::clone(&started);
        let keep = move |object: K| {
            let previous = this
                .get()
                .and_then(|this| this.get(&Key::of(object.meta())));
            keep(object, previous.as_deref())
        };
        let watch = Watch::new(process);
        let cache = watch.start(keep, move |key, old, new| {
            let mut pending = lock(&pending);
            let is_news = match (pending.remove(key), new) {
                (Some(ours), Some(new)) if is_newer(&*ours.1, new) => {
                    pending.insert(key.clone(), ours);
                    false
                }
                (Some((_, ours)), Some(new)) => new.is_news(&ours),
                (None, Some(new)) => old.is_none_or(|old| new.is_news(old)),
                (_, None) => true,
            };
            drop(pending);
            changed(key, old, new, is_news);
        });
        started.get_or_init(|| Self { cache, written }).clone()
    }

    pub fn get(&self, key: &Key) -> Option<Arc<V>> {
        let written = lock(&self.written);
        let watched = self.cache.get(key);
        match written.get(key) {
            Some((at, ours))
                if at.elapsed() < PATIENCE
                    && watched.as_ref().is_none_or(|w| is_newer(&**ours, w)) =>
            {
                Some(Arc::clone(ours))
            }
            _ => watched,
        }
    }

    /// The objects of `namespace` whose names start with `prefix`, by name.
    pub fn with_prefix(&self, namespace: &str, prefix: &str) -> BTreeMap<String, Arc<V>> {
        let written: Vec<Key> = (lock(&self.written).range(Key::new(namespace, prefix)..))
            .take_while(|(key, _)| key.namespace == namespace && key.name.starts_with(prefix))
            .map(|(key, _)| key.clone())
            .collect();
        let written = (written.into_iter()).filter_map(|key| Some((self.get(&key)?, key)));
        let watched = self.cache.with_prefix(namespace, prefix).into_iter();
        // Of two entries with one name, the later is kept.
        (watched.map(|(key, value)| (key.name, value)))
            .chain(written.map(|(value, key)| (key.name, value)))
            .collect()
    }

    /// Takes in the API server's reply to a write.
    pub fn wrote(&self, key: Key, value: Arc<V>) {
        let mut written = lock(&self.written);
        written.retain(|_, (at, _)| at.elapsed() < PATIENCE);
        if self
            .cache
            .get(&key)
            .is_none_or(|watched| is_newer(&*value, &watched))
        {
            written.insert(key, (Instant::now(), value));
        }
    }
}
