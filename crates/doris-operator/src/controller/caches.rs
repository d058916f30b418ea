//! The watches, and which cluster each event wakes.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::process::Process;
use common::retry::{Failure, Queue};
use common::watch::{Cache, Watch};
use common::{Key, lock};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Client;
use kube::core::PartialObjectMeta;

use super::changes;
use super::fresh::{Fresh, Summary};
use super::referenced::Referenced;
use crate::conf::Files;
use crate::crd::Component;
use crate::live::*;
use crate::names;

/// A page of a list is held whole, so this bounds the memory that a start takes.
const PAGE: u32 = 50;
/// Pods change in bursts, and one status can report a whole burst.
const POD_BURST: Duration = Duration::from_millis(100);

/// The names of the claims that have a StatefulSet's labels.
type ClaimIndex = Mutex<HashMap<Key, BTreeSet<String>>>;

pub struct Caches {
    pub clusters: Fresh<LiveCluster>,
    pub sets: Fresh<LiveSet>,
    pub services: Fresh<LiveService>,
    pub autoscalers: Fresh<LiveAutoscaler>,
    pub claims: Fresh<LiveClaim>,
    pods: Cache<LivePod>,
    claim_index: Arc<ClaimIndex>,
    config_maps: Arc<Referenced<Files>>,
    secrets: Arc<[Referenced<SecretData>; 2]>,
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
summary!(LiveService, LiveAutoscaler, LiveClaim);

impl Summary for LiveSet {
    fn version(&self) -> &str {
        &self.meta.version.0
    }

    /// The facts hold a version, which moves with each pod that becomes ready.
    fn is_news(&self, old: &Self) -> bool {
        self.facts.floor() != old.facts.floor()
            || *self
                != Self {
                    facts: self.facts.clone(),
                    ..old.clone()
                }
    }
}

impl Summary for LiveCluster {
    fn version(&self) -> &str {
        self.cluster
            .metadata
            .resource_version
            .as_deref()
            .unwrap_or_default()
    }

    fn is_news(&self, old: &Self) -> bool {
        let (new, old) = (&self.cluster.metadata, &old.cluster.metadata);
        (&new.uid, new.generation, &new.annotations) != (&old.uid, old.generation, &old.annotations)
            || self.cluster.status.is_none()
    }
}

/// The key of the cluster that a child called `name` in `namespace` would belong to.
fn owner(namespace: &str, name: &str) -> Option<Key> {
    Some(Key::new(namespace, names::cluster_of(name)?))
}

fn wake_owner<V>(queue: &Queue<Key>) -> impl Fn(&Key, Option<&V>, Option<&V>, bool) + use<V> {
    let queue = queue.clone();
    move |key, _, _, is_news| {
        if is_news && let Some(cluster) = owner(&key.namespace, &key.name) {
            queue.push(cluster);
        }
    }
}

impl Caches {
    /// Returns once every cache is full.
    pub async fn start(process: &Process, queue: &Queue<Key>) -> Self {
        let wake = queue.clone();
        let clusters = Fresh::start(
            Watch::new(process).page_size(PAGE),
            |raw, _| Some(LiveCluster::of(raw)),
            move |key, _, _, is_news| {
                if is_news {
                    wake.push(key.clone());
                }
            },
        );
        let claim_index = Arc::<ClaimIndex>::default();
        let on_claim = on_claim(
            queue.clone(),
            clusters.cache.clone(),
            Arc::clone(&claim_index),
        );
        // Children are told by their names, not their labels, so that a stranger's is seen too.
        let caches = Self {
            clusters,
            sets: Fresh::start(
                Watch::new(process).page_size(PAGE),
                LiveSet::of,
                wake_owner(queue),
            ),
            services: Fresh::start(
                Watch::new(process).page_size(PAGE * 2),
                |wire, _| LiveService::of(wire),
                wake_owner(queue),
            ),
            autoscalers: Fresh::start(
                Watch::new(process).page_size(PAGE),
                |wire, _| LiveAutoscaler::of(wire),
                wake_owner(queue),
            ),
            claims: Fresh::start(
                Watch::new(process).page_size(PAGE * 2),
                |wire, _| LiveClaim::of(wire),
                on_claim,
            ),
            pods: Watch::new(process)
                .labels(POD_SELECTOR)
                .page_size(PAGE)
                .start(LivePod::of, on_pod(queue.clone())),
            claim_index,
            config_maps: Arc::default(),
            secrets: Arc::default(),
        };
        let (store, wake) = (Arc::clone(&caches.config_maps), queue.clone());
        let config_maps = changes::start::<PartialObjectMeta<ConfigMap>>(process, move |key| {
            store
                .changed(key)
                .into_iter()
                .for_each(|cluster| wake.push(cluster))
        });
        let (stores, wake) = (Arc::clone(&caches.secrets), queue.clone());
        let secrets = changes::start::<PartialObjectMeta<Secret>>(process, move |key| {
            stores
                .iter()
                .flat_map(|store| store.changed(key))
                .for_each(|cluster| wake.push(cluster))
        });
        tokio::join!(
            config_maps,
            secrets,
            caches.clusters.cache.ready(),
            caches.sets.cache.ready(),
            caches.services.cache.ready(),
            caches.autoscalers.cache.ready(),
            caches.claims.cache.ready(),
            caches.pods.ready(),
        );
        caches
    }

    /// Reads what `cluster` needs and is not known, and follows nothing else for it.
    pub async fn references(
        &self,
        client: &Client,
        cluster: &Key,
        needs: Needs,
    ) -> Result<References, Failure> {
        let reader = Reader::new(client, &cluster.namespace);
        let [mounted, read] = &*self.secrets;
        let config_maps = self
            .config_maps
            .read(cluster, needs.config_maps, |name| reader.config_map(name))
            .await?;
        let mut secrets = mounted
            .read(cluster, needs.secrets, |name| reader.secret_exists(name))
            .await?;
        secrets.extend(
            read.read(cluster, needs.secret_data, |name| reader.secret(name))
                .await?,
        );
        Ok(References {
            config_maps,
            secrets,
        })
    }

    pub fn within<'a>(&'a self, namespace: &'a str) -> Within<'a> {
        Within(self, namespace)
    }
}

fn on_pod(queue: Queue<Key>) -> impl Fn(&Key, Option<&LivePod>, Option<&LivePod>) {
    move |key, old, new| {
        let Some((cluster, component)) = new
            .or(old)
            .and_then(|pod| Component::of_stateful_set(pod.set()))
        else {
            return;
        };
        let cluster = Key::new(&key.namespace, cluster);
        let is_ready = |pod: Option<&LivePod>| pod.is_some_and(|pod| pod.state == PodState::Ready);
        if component == Component::Fe && is_ready(new) && !is_ready(old) {
            // The other components may be waiting for it.
            queue.push(cluster);
        } else if old != new {
            queue.push_after(cluster, POD_BURST);
        }
    }
}

fn on_claim(
    queue: Queue<Key>,
    clusters: Cache<LiveCluster>,
    index: Arc<ClaimIndex>,
) -> impl Fn(&Key, Option<&LiveClaim>, Option<&LiveClaim>, bool) {
    move |key, old, new, is_news| {
        let set_of = |claim: Option<&LiveClaim>| Some(Key::new(&key.namespace, claim?.set()?));
        let (before, after) = (set_of(old), set_of(new));
        if before != after {
            let mut index = lock(&index);
            if let Some(set) = &before
                && index
                    .get_mut(set)
                    .is_some_and(|names| names.remove(&key.name) && names.is_empty())
            {
                index.remove(set);
            }
            if let Some(set) = &after {
                index
                    .entry(set.clone())
                    .or_default()
                    .insert(key.name.clone());
            }
        }
        match after.or(before) {
            Some(set) => owner(&set.namespace, &set.name)
                .into_iter()
                .for_each(|c| queue.push_after(c, POD_BURST)),
            None if is_news => {
                for (cluster, live) in clusters.with_prefix(&key.namespace, "") {
                    let shared = &live.cluster.spec.shared_persistent_volume_claims;
                    if shared
                        .iter()
                        .any(|claim| claim.persistent_volume_claim_name == key.name)
                    {
                        queue.push(cluster);
                    }
                }
            }
            None => {}
        }
    }
}

/// The caches, as one namespace sees them.
pub struct Within<'a>(&'a Caches, &'a str);

impl Objects for Within<'_> {
    fn set(&self, name: &str) -> Option<Arc<LiveSet>> {
        self.0.sets.get(&Key::new(self.1, name))
    }

    fn service(&self, name: &str) -> Option<Arc<LiveService>> {
        self.0.services.get(&Key::new(self.1, name))
    }

    fn autoscaler(&self, name: &str) -> Option<Arc<LiveAutoscaler>> {
        self.0.autoscalers.get(&Key::new(self.1, name))
    }

    fn claim(&self, name: &str) -> Option<Arc<LiveClaim>> {
        self.0.claims.get(&Key::new(self.1, name))
    }

    fn pods(&self, set: &str) -> Vec<Arc<LivePod>> {
        let pods = self
            .0
            .pods
            .with_prefix(self.1, &format!("{set}-"))
            .into_iter();
        pods.map(|(_, pod)| pod)
            .filter(|pod| pod.set() == set)
            .collect()
    }

    fn claims(&self, set: &str) -> Vec<Arc<LiveClaim>> {
        let names = lock(&self.0.claim_index)
            .get(&Key::new(self.1, set))
            .cloned();
        names
            .into_iter()
            .flatten()
            .filter_map(|name| self.claim(&name))
            .collect()
    }
}
