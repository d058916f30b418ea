//! Puts what one watch sees into the cache, and reports each change.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use kube::{Api, Resource};
use kube_runtime::watcher::{self, Config, Event};
use serde::de::DeserializeOwned;

use super::cache::{Cache, Change};
use super::reconnect::Reconnect;
use crate::manifest::LAST_APPLIED;
use crate::{Key, describe};

type Changed<V> = dyn Fn(&[Change<V>]) + Send + Sync;

pub(super) struct Follower<K, V> {
    pub cache: Cache<V>,
    pub keep: Box<dyn Fn(K) -> Option<V> + Send + Sync>,
    pub changed: Box<Changed<V>>,
}

impl<K, V> Follower<K, V>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    /// Follows kube's watcher, which lists in pages.
    pub(super) async fn follow(
        self: Arc<Self>,
        namespace: Option<String>,
        api: Api<K>,
        config: Config,
    ) {
        let mut events = pin!(watcher::watcher(api, config));
        let mut reconnect = Reconnect::default();
        let mut listing = BTreeMap::new();
        let mut listed_before = false;
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listing.clear(),
                Ok(Event::InitApply(object)) => listing.extend(self.entry(object)),
                Ok(Event::InitDone) => {
                    self.replace(
                        namespace.as_deref(),
                        std::mem::take(&mut listing),
                        &mut listed_before,
                    );
                }
                Ok(Event::Apply(object)) => self.apply(object),
                Ok(Event::Delete(object)) => self.delete(&object),
                Err(error) => {
                    log_failure(&K::plural(&()), &error);
                    reconnect.wait().await;
                }
            }
        }
    }

    /// What the cache holds of `object`, if anything.
    pub(super) fn entry(&self, mut object: K) -> Option<(Key, Arc<V>)> {
        let meta = object.meta_mut();
        meta.managed_fields = None;
        if let Some(annotations) = &mut meta.annotations {
            annotations.remove(LAST_APPLIED);
        }
        Some((Key::of(meta), Arc::new((self.keep)(object)?)))
    }

    pub(super) fn replace(
        &self,
        namespace: Option<&str>,
        listed: BTreeMap<Key, Arc<V>>,
        listed_before: &mut bool,
    ) {
        (self.changed)(&self.cache.replace(namespace, listed));
        if !std::mem::replace(listed_before, true) {
            self.cache.count_first_list();
        }
    }

    pub(super) fn apply(&self, object: K) {
        let key = Key::of(object.meta());
        self.store(key, self.entry(object).map(|(_, value)| value));
    }

    pub(super) fn delete(&self, object: &K) {
        self.store(Key::of(object.meta()), None);
    }

    fn store(&self, key: Key, new: Option<Arc<V>>) {
        let old = self.cache.set(&key, new.clone());
        if old.is_some() || new.is_some() {
            (self.changed)(&[(key, old, new)]);
        }
    }
}

pub(super) fn log_failure(resource: &str, error: &watcher::Error) {
    use watcher::Error::{
        InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed,
    };
    let cause = match error {
        WatchError(status) if status.code == 410 => {
            tracing::debug!(resource, "the watch expired; listing again");
            return;
        }
        WatchError(status) => status.message.clone(),
        InitialListFailed(cause) | WatchStartFailed(cause) | WatchFailed(cause) => describe(cause),
        NoResourceVersion => error.to_string(),
    };
    tracing::warn!(resource, "the watch failed and will be retried: {cause}");
}
