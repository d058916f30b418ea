//! Watches over the chosen namespaces, and caches that hold only what a controller needs.
//!
//! ```text
//! let pods = Watch::<Pod>::new(&process)
//!     .labels("app=db")
//!     .start(|pod| Some(Summary::of(&pod)), move |key, _old, _new| queue.push(owner(key)));
//! pods.ready().await;
//! ```

mod cache;
mod follow;
mod follower;
mod list;
mod reconnect;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Resource};
use kube_runtime::watcher::Config;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

pub use self::cache::{Cache, Change};
use self::follower::Follower;
pub use self::list::list;
use crate::Key;
use crate::process::Process;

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
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    pub fn new(process: &Process) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        Self {
            apis: process.scopes(),
            ..Self::of_cluster(process)
        }
    }

    /// A watch of the whole cluster, whichever namespaces are served.
    pub fn of_cluster(process: &Process) -> Self {
        Self {
            apis: vec![(None, Api::all(process.client.clone()))],
            config: Config::default().timeout(process.watch_timeout_seconds),
        }
    }

    pub fn labels(mut self, selector: &str) -> Self {
        self.config = self.config.labels(selector);
        self
    }

    /// Lists with one request, from the API server's cache. That spares etcd, but the list may lag
    /// as a watch does.
    pub fn unpaged(mut self) -> Self {
        self.config.page_size = None;
        self
    }

    /// Keeps nothing and lists nothing, for kinds of which few objects matter. It calls `changed`
    /// with the key of each object that changes after it returns, and with `None` when some such
    /// calls may have been missed.
    pub async fn changes(self, changed: impl Fn(Option<&Key>) + Send + Sync + 'static) {
        let changed = Arc::new(changed);
        for (_, api) in self.apis {
            let (changed, started) = (Arc::clone(&changed), CancellationToken::new());
            let has_started = started.clone().cancelled_owned();
            tokio::spawn(follow::follow_changes(
                api,
                self.config.clone(),
                move |key| {
                    changed(key);
                    started.cancel();
                },
            ));
            has_started.await;
        }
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
            let (follower, config) = (Arc::clone(&follower), self.config.clone());
            tokio::spawn(follow::follow(follower, namespace, api, config));
        }
        cache
    }
}
