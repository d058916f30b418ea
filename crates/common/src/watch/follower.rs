//! Puts what one watch sees into the cache, and reports each change.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use kube::Resource;
use serde::de::DeserializeOwned;

use super::cache::{Cache, Change};
use crate::Key;
use crate::manifest::LAST_APPLIED;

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
