//! Watches over the chosen namespaces, and caches that hold only what a controller needs.
//!
//! ```text
//! let pods = Watch::<Pod>::new(&process)
//!     .labels("app=db")
//!     .start(|pod| Some(Summary::of(&pod)), move |key, _old, _new| queue.push(owner(key)));
//! pods.ready().await;
//! ```

mod cache;
mod reconnect;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Resource};
use kube_runtime::watcher::{self, Config, Event};
use serde::de::DeserializeOwned;

pub use self::cache::{Cache, Change};
pub use self::reconnect::Reconnect;
use crate::manifest::LAST_APPLIED;
use crate::process::Process;
use crate::{Key, describe};

/// A watch that is not started yet.
///
/// `K` may be `PartialObjectMeta<_>`, to receive metadata only, or `DeserializeGuard<_>`, so that
/// one object that does not decode cannot stop the rest.
pub struct Watch<K> {
    apis: Vec<(Option<String>, Api<K>)>,
    config: Config,
}

impl<K> Watch<K>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    K: Clone + DeserializeOwned + Debug + Send + 'static,
{
    pub fn new(process: &Process) -> Self {
        let config = Config::default().timeout(process.watch_timeout_seconds);
        Self {
            apis: process.scopes(),
            config,
        }
    }

    pub fn labels(mut self, selector: &str) -> Self {
        self.config = self.config.labels(selector);
        self
    }

    /// Objects in one page of a list (500 unless set). A page is held whole before `keep` sees
    /// it, so this sets the peak memory.
    pub fn page_size(mut self, objects: u32) -> Self {
        self.config = self.config.page_size(objects);
        self
    }

    /// Watches for as long as the process runs.
    ///
    /// `keep` reduces an object (without its managed fields and last-applied annotation) to what
    /// is worth caching, or to `None` to ignore it. `changed(key, old, new)` is called after the
    /// cache has taken the change. After a relist it is called for every kept object, changed or
    /// not, and for every one that went while the watch was broken.
    pub fn start<V: Send + Sync + 'static>(
        self,
        keep: impl Fn(K) -> Option<V> + Send + Sync + 'static,
        changed: impl Fn(&Key, Option<&V>, Option<&V>) + Send + Sync + 'static,
    ) -> Cache<V> {
        self.start_batched(keep, move |changes| {
            for (key, old, new) in changes {
                let call = || changed(key, old.as_deref(), new.as_deref());
                let _ = catch_unwind(AssertUnwindSafe(call));
            }
        })
    }

    /// As [`Self::start`], but a relist arrives in one call, so that an index built from the
    /// changes never shows half of it.
    pub fn start_batched<V: Send + Sync + 'static>(
        self,
        keep: impl Fn(K) -> Option<V> + Send + Sync + 'static,
        changed: impl Fn(&[Change<V>]) + Send + Sync + 'static,
    ) -> Cache<V> {
        let cache = Cache::new(self.apis.len());
        // The panic is logged by its hook. One object must not end the watch for all the others.
        let follower = Arc::new(Follower {
            cache: cache.clone(),
            keep: Box::new(move |object| catch_unwind(AssertUnwindSafe(|| keep(object))).ok()?),
            changed: Box::new(move |changes| {
                let _ = catch_unwind(AssertUnwindSafe(|| changed(changes)));
            }),
        });
        for (namespace, api) in self.apis {
            tokio::spawn(Arc::clone(&follower).follow(namespace, api, self.config.clone()));
        }
        cache
    }
}

type Changed<V> = dyn Fn(&[Change<V>]) + Send + Sync;

struct Follower<K, V> {
    cache: Cache<V>,
    keep: Box<dyn Fn(K) -> Option<V> + Send + Sync>,
    changed: Box<Changed<V>>,
}

impl<K, V> Follower<K, V>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    async fn follow(self: Arc<Self>, namespace: Option<String>, api: Api<K>, config: Config) {
        let mut events = pin!(watcher::watcher(api, config));
        let mut reconnect = Reconnect::default();
        let mut listing = BTreeMap::new();
        let mut listed_before = false;
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listing.clear(),
                Ok(Event::InitApply(object)) => {
                    if let (key, Some(value)) = self.reduce(object) {
                        listing.insert(key, value);
                    }
                }
                Ok(Event::InitDone) => {
                    let listed = std::mem::take(&mut listing);
                    (self.changed)(&self.cache.replace(namespace.as_deref(), listed));
                    if !std::mem::replace(&mut listed_before, true) {
                        self.cache.count_first_list();
                    }
                }
                Ok(Event::Apply(object)) => {
                    let (key, value) = self.reduce(object);
                    self.store(&key, value);
                }
                Ok(Event::Delete(object)) => self.store(&Key::of(object.meta()), None),
                Err(error) => {
                    log_failure(&K::plural(&()), &error);
                    reconnect.wait().await;
                }
            }
        }
    }

    fn reduce(&self, mut object: K) -> (Key, Option<Arc<V>>) {
        let meta = object.meta_mut();
        meta.managed_fields = None;
        if let Some(annotations) = &mut meta.annotations {
            annotations.remove(LAST_APPLIED);
        }
        (Key::of(meta), (self.keep)(object).map(Arc::new))
    }

    fn store(&self, key: &Key, new: Option<Arc<V>>) {
        let old = self.cache.set(key, new.clone());
        if old.is_some() || new.is_some() {
            (self.changed)(&[(key.clone(), old, new)]);
        }
    }
}

fn log_failure(resource: &str, error: &watcher::Error) {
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
