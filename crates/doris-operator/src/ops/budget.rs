//! Keeps each cluster's [PodDisruptionBudgets](crate::render::budget) in place, unless someone
//! else's budget covers the pods.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::process::Process;
use common::retry::Failure;
use common::watch::{Cache, Watch};
use common::{Key, delete, lock};
use futures::FutureExt;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{Patch, PatchParams, PostParams};
use kube::core::{Selector, SelectorExt};
use kube::{Api, Client, Resource};
use serde_json::json;

use super::facts::{Cluster, Role, Wanted};
use crate::crd::DorisCluster;
use crate::live::WireBudget;
use crate::render::budget::{COMPONENTS, object, spec};

/// How long the cache is waited for. Clusters are served even if budgets cannot be listed.
const CACHE_LAG: Duration = Duration::from_secs(5);

pub struct Budgets {
    client: Client,
    cache: Cache<Budget>,
    index: Arc<Mutex<Index>>,
}

#[derive(PartialEq)]
enum Budget {
    /// Owned by the DorisCluster whose uid is `owner`.
    Ours {
        uid: String,
        owner: String,
        intact: bool,
    },
    Foreign(Option<Selector>),
}

impl Budget {
    fn of(budget: WireBudget) -> Self {
        let named = Role::of_stateful_set(budget.metadata.name.as_deref().unwrap_or_default());
        let owner = budget
            .metadata
            .owner_references
            .iter()
            .flatten()
            .find(|owner| {
                owner.kind == DorisCluster::kind(&())
                    && named.is_some_and(|(cluster, _)| cluster == owner.name)
            });
        match owner.zip(named) {
            Some((owner, (cluster, role))) => Self::Ours {
                uid: budget.metadata.uid.clone().unwrap_or_default(),
                owner: owner.uid.clone(),
                intact: budget.spec == Some(spec(cluster, role)),
            },
            None => Self::Foreign(budget.spec.and_then(|spec| spec.selector?.try_into().ok())),
        }
    }
}

/// What would otherwise take a scan of every budget, or a request.
#[derive(Default)]
struct Index {
    foreign: BTreeMap<Key, Selector>,
    clusters: BTreeSet<Key>,
    /// Ours that the watch has not shown yet.
    created: BTreeMap<Key, Instant>,
}

impl Index {
    /// Takes in a change, and gives the clusters that it concerns.
    fn update(&mut self, key: &Key, new: Option<&Budget>) -> Vec<Key> {
        self.created.remove(key);
        let was_foreign = self.foreign.remove(key).is_some();
        if let Some(Budget::Foreign(Some(selector))) = new {
            self.foreign.insert(key.clone(), selector.clone());
        }
        if was_foreign || matches!(new, Some(Budget::Foreign(_))) {
            let neighbours = self.clusters.range(Key::new(&key.namespace, "")..);
            return neighbours
                .take_while(|cluster| cluster.namespace == key.namespace)
                .cloned()
                .collect();
        }
        let owner = Role::of_stateful_set(&key.name)
            .filter(|_| !matches!(new, Some(Budget::Ours { intact: true, .. })));
        Vec::from_iter(owner.map(|(cluster, _)| Key::new(&key.namespace, cluster)))
    }

    fn is_covered(&self, namespace: &str, labels: &BTreeMap<String, String>) -> bool {
        (self.foreign.range(Key::new(namespace, "")..))
            .take_while(|(key, _)| key.namespace == namespace)
            .any(|(_, selector)| selector.matches(labels))
    }
}

impl Budgets {
    pub async fn start(process: &Process, wake: impl Fn(Key) + Send + Sync + 'static) -> Self {
        let index = Arc::<Mutex<Index>>::default();
        let shared = Arc::clone(&index);
        let changed = move |key: &Key, old: Option<&Budget>, new: Option<&Budget>| {
            if old != new {
                let concerned = lock(&shared).update(key, new);
                concerned.into_iter().for_each(&wake);
            }
        };
        let watch = Watch::<WireBudget>::new(process).page_size(100);
        let cache = watch.start(|budget| Some(Budget::of(budget)), changed);
        let _ = tokio::time::timeout(CACHE_LAG, cache.ready()).await;
        Self {
            client: process.client.clone(),
            cache,
            index,
        }
    }

    pub fn forget(&self, cluster: &Key) {
        let mut index = lock(&self.index);
        index.clusters.remove(cluster);
        index.created.retain(|_, at| at.elapsed() < CACHE_LAG);
    }

    async fn create(
        &self,
        api: &Api<PodDisruptionBudget>,
        key: &Key,
        budget: PodDisruptionBudget,
    ) -> kube::Result<()> {
        if lock(&self.index)
            .created
            .get(key)
            .is_some_and(|at| at.elapsed() < CACHE_LAG)
        {
            return Ok(());
        }
        lock(&self.index)
            .created
            .insert(key.clone(), Instant::now());
        let created = api.create(&PostParams::default(), &budget).await;
        created
            .map(drop)
            .inspect_err(|_| _ = lock(&self.index).created.remove(key))
    }

    pub async fn converge(&self, cluster: &Cluster) -> Result<(), Failure> {
        if cluster.paused || self.cache.ready().now_or_never().is_none() {
            return Ok(());
        }
        let api = Api::<PodDisruptionBudget>::namespaced(self.client.clone(), cluster.namespace());
        lock(&self.index).clusters.insert(Key::of(&cluster.meta));
        for role in COMPONENTS {
            let name = cluster.set_name(role);
            // Kubernetes refuses to evict a pod that two budgets cover, so ours gives way.
            let wanted = cluster.running(role).is_some_and(|(component, set)| {
                (component.wanted != Wanted::Removed || set.replicas > 0)
                    && !lock(&self.index).is_covered(cluster.namespace(), &set.pod_labels)
            });
            let key = Key::new(cluster.namespace(), &name);
            let written = match self.cache.get(&key).as_deref() {
                None if wanted => self.create(&api, &key, object(&cluster.meta, role)).await,
                Some(Budget::Ours { uid, owner, intact })
                    if Some(owner) == cluster.meta.uid.as_ref() =>
                {
                    if !wanted {
                        delete(&api, &name, uid).await?;
                    }
                    if !wanted || *intact {
                        continue;
                    }
                    let replace = json!([
                        {"op": "test", "path": "/metadata/uid", "value": uid},
                        {"op": "add", "path": "/spec", "value": spec(cluster.name(), role)},
                    ]);
                    let patch =
                        Patch::<()>::Json(serde_json::from_value(replace).unwrap_or_default());
                    api.patch(&name, &PatchParams::default(), &patch)
                        .await
                        .map(drop)
                }
                // An earlier cluster of this name owned it, and the garbage collector missed that.
                Some(Budget::Ours { uid, .. }) if wanted => {
                    delete(&api, &name, uid).await?;
                    continue;
                }
                _ => continue,
            };
            match written {
                // The cache has yet to see the one that we made.
                Err(kube::Error::Api(status)) if status.reason == "AlreadyExists" => {}
                Err(error) => {
                    return Err(Failure::api(
                        format!("writing PodDisruptionBudget {name}"),
                        &error,
                    ));
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }
}
