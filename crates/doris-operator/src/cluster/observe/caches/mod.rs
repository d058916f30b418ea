//! The watches of clusters' children, from which a [`Snapshot`] costs no request.
//!
//! ```text
//! StatefulSet, Service, autoscaler, budget, pod ── by name ───────┐
//! claim ────────────────────────────────────────── by label ──────┼─▶ the cluster's key
//! ConfigMap, Secret, shared claim ───────────── by who names it ──┘
//! ```

mod fresh;
mod referenced;
mod wake;

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::process::Process;
use common::retry::{Failure, Queue};
use common::watch::{Cache, Watch};
use futures::FutureExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Client;
use kube::core::PartialObjectMeta;

pub use self::fresh::{Fresh, Summary};
use self::referenced::Referenced;
use self::wake::{Index, Waker};
use super::objects::{LiveAutoscaler, LiveBudget, LiveClaim, LiveService};
use super::pod::{LivePod, POD_SELECTORS};
use super::references::{self, Files, Needs, References, SecretData};
use super::snapshot::{ByName, Snapshot};
use super::stateful_set::LiveSet;

/// Pods change in bursts, and one status can report a whole burst.
const POD_BURST: Duration = Duration::from_millis(100);
/// How long a start waits for the budgets. Clusters are served even if they cannot be listed.
const BUDGET_PATIENCE: Duration = Duration::from_secs(5);

pub struct Caches {
    pub sets: Fresh<LiveSet>,
    pub services: Fresh<LiveService>,
    pub autoscalers: Fresh<LiveAutoscaler>,
    pub claims: Fresh<LiveClaim>,
    pub budgets: Fresh<LiveBudget>,
    pods: [Cache<LivePod>; 2],
    claims_by_stem: Index,
    unowned_budgets: Index,
    config_maps: Arc<Referenced<Files>>,
    /// The Secrets whose existence is read, and the Secrets whose values are.
    secrets: Arc<[Referenced<SecretData>; 2]>,
    waker: Waker,
    client: Client,
}

macro_rules! summary {
    ($($kind:ty),*) => {$(
        impl Summary for $kind {
            fn version(&self) -> &str {
                &self.meta.version.0
            }

            fn is_news(&self, old: &Self) -> bool {
                self != old
            }
        }
    )*};
}
summary!(LiveSet, LiveService, LiveAutoscaler, LiveClaim, LiveBudget);

impl Caches {
    /// Returns once every cache is full. `on_secret` hears of each Secret that changes.
    pub async fn start(
        process: &Process,
        queue: &Queue<Key>,
        on_secret: impl Fn(&Key) + Send + Sync + 'static,
    ) -> Self {
        let waker = Waker::new(queue);
        let (claims_by_stem, unowned_budgets) = (Index::default(), Index::default());
        let pods = |selector| {
            let watch = Watch::new(process).labels(selector);
            watch.start(LivePod::of, on_pod(waker.clone()))
        };
        // Children are told by their names, not their labels, so that a stranger's is seen too.
        let caches = Self {
            sets: Fresh::start(process, LiveSet::of, on_child(&waker)),
            services: Fresh::start(process, |it, _| LiveService::of(it), on_child(&waker)),
            autoscalers: Fresh::start(process, |it, _| LiveAutoscaler::of(it), on_child(&waker)),
            claims: Fresh::start(
                process,
                |wire, _| LiveClaim::of(wire),
                on_claim(waker.clone(), claims_by_stem.clone()),
            ),
            budgets: Fresh::start(
                process,
                |wire, _| LiveBudget::of(wire),
                on_budget(waker.clone(), unowned_budgets.clone()),
            ),
            pods: POD_SELECTORS.map(pods),
            claims_by_stem,
            unowned_budgets,
            config_maps: Arc::default(),
            secrets: Arc::default(),
            waker,
            client: process.client.clone(),
        };
        let (store, wake) = (Arc::clone(&caches.config_maps), queue.clone());
        let config_maps = Watch::<PartialObjectMeta<ConfigMap>>::new(process).changes(move |key| {
            (store.changed(key).into_iter()).for_each(|cluster| wake.push(cluster))
        });
        let (stores, wake) = (Arc::clone(&caches.secrets), queue.clone());
        let secrets = Watch::<PartialObjectMeta<Secret>>::new(process).changes(move |key| {
            key.inspect(|key| on_secret(key));
            (stores.iter().flat_map(|store| store.changed(key))).for_each(|it| wake.push(it))
        });
        let _ = tokio::join!(
            config_maps,
            secrets,
            caches.sets.cache.ready(),
            caches.services.cache.ready(),
            caches.autoscalers.cache.ready(),
            caches.claims.cache.ready(),
            caches.pods[0].ready(),
            caches.pods[1].ready(),
            tokio::time::timeout(BUDGET_PATIENCE, caches.budgets.cache.ready()),
        );
        caches
    }

    /// What exists for `cluster`. From now on a change to any of it wakes the cluster.
    pub async fn snapshot(&self, cluster: &Key, mut needs: Needs) -> Result<Snapshot, Failure> {
        (self.waker).follow(cluster, std::mem::take(&mut needs.claims));
        let references = self.references(cluster, needs.checked()).await?;
        let (namespace, prefix) = (&*cluster.namespace, &*format!("{}-", cluster.name));
        let budgets = self.budgets.cache.ready().now_or_never().map(|()| {
            let unowned = self.unowned_budgets.with_prefix(namespace, "");
            let mut budgets = named(&self.budgets, namespace, unowned);
            budgets.extend(self.budgets.with_prefix(namespace, prefix));
            budgets
        });
        let pods = (self.pods.iter()).flat_map(|pods| pods.with_prefix(namespace, prefix));
        let claims = self.claims_by_stem.with_prefix(namespace, prefix);
        let (all_claims, owned) = (self.claims.clone(), namespace.to_owned());
        Ok(Snapshot {
            sets: self.sets.with_prefix(namespace, prefix),
            services: self.services.with_prefix(namespace, prefix),
            autoscalers: self.autoscalers.with_prefix(namespace, prefix),
            pods: pods.map(|(key, pod)| (key.name, pod)).collect(),
            claims: named(&self.claims, namespace, claims),
            budgets,
            references,
            find_claim: Some(Arc::new(move |name| {
                all_claims.get(&Key::new(&owned, name))
            })),
        })
    }

    /// Follows nothing more for a cluster that is gone, and gives the claims that it left.
    pub async fn forget(&self, cluster: &Key) -> Result<ByName<LiveClaim>, Failure> {
        let snapshot = self.snapshot(cluster, Needs::default()).await?;
        self.waker.forget(cluster);
        Ok(snapshot.claims)
    }

    async fn references(&self, cluster: &Key, needs: Needs) -> Result<References, Failure> {
        let (client, [mounted, read]) = (&self.client, &*self.secrets);
        let config_map = |key| references::config_map(client, key);
        let secret = |values| move |key| references::secret(client, key, values);
        let config_maps = (self.config_maps)
            .read(cluster, needs.config_maps, config_map)
            .await?;
        let mut secrets = mounted.read(cluster, needs.secrets, secret(false)).await?;
        secrets.extend(read.read(cluster, needs.secret_data, secret(true)).await?);
        Ok(References {
            config_maps,
            secrets,
        })
    }
}

fn named<V: Summary>(cache: &Fresh<V>, namespace: &str, names: Vec<String>) -> ByName<V> {
    let found = |name: String| Some((name.clone(), cache.get(&Key::new(namespace, name))?));
    names.into_iter().filter_map(found).collect()
}

fn on_child<V>(waker: &Waker) -> impl Fn(&Key, Option<&V>, Option<&V>, bool) + use<V> {
    let waker = waker.clone();
    move |key, _, _, is_news| {
        if is_news {
            waker.owners(key, Duration::ZERO);
        }
    }
}

fn on_pod(waker: Waker) -> impl Fn(&Key, Option<&LivePod>, Option<&LivePod>) {
    move |key, old, new| {
        // Other groups may be waiting for this one's first ready pod.
        let unblocks = new.is_some_and(|pod| pod.is_ready() && pod.starts_first())
            && !old.is_some_and(LivePod::is_ready);
        if old != new {
            waker.owners(key, if unblocks { Duration::ZERO } else { POD_BURST });
        }
    }
}

fn on_claim(
    waker: Waker,
    index: Index,
) -> impl Fn(&Key, Option<&LiveClaim>, Option<&LiveClaim>, bool) {
    move |key, old, new, is_news| {
        let stem = |claim: Option<&LiveClaim>| Some(Key::new(&key.namespace, claim?.stem()?));
        index.update(&key.name, stem(old), stem(new));
        let Some(stem) = stem(new).or_else(|| stem(old)) else {
            if is_news {
                waker.namespace(&key.namespace, Some(&key.name));
            }
            return;
        };
        waker.owners(&stem, POD_BURST);
        // A claim's finalizer must be taken off even if its cluster is gone.
        if new.is_some_and(|claim| !claim.finalizers.is_empty())
            && let Some((cluster, _)) = stem.name.rsplit_once('-')
        {
            (waker.queue).push_after(Key::new(&key.namespace, cluster), POD_BURST);
        }
    }
}

fn on_budget(
    waker: Waker,
    index: Index,
) -> impl Fn(&Key, Option<&LiveBudget>, Option<&LiveBudget>, bool) {
    move |key, old, new, is_news| {
        let unowned = |budget: Option<&LiveBudget>| {
            let unowned = budget.filter(|budget| !budget.meta.is_owned_by_a_cluster());
            unowned.map(|_| Key::new(&key.namespace, ""))
        };
        index.update(&key.name, unowned(old), unowned(new));
        match unowned(old).or(unowned(new)) {
            _ if !is_news => {}
            // A budget that no cluster owns may cover the pods of any cluster.
            Some(_) => waker.namespace(&key.namespace, None),
            None => waker.owners(key, Duration::ZERO),
        }
    }
}
