//! Reading from the API server itself, past the caches.

use std::fmt::Debug;
use std::sync::Arc;

use common::retry::Failure;
use k8s_openapi::NamespaceResourceScope;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::objects::{LiveAutoscaler, LiveBudget, LiveClaim, LiveService};
use super::pod::{LivePod, POD_SELECTORS};
use super::references::{self, Needs, References};
use super::snapshot::{ByName, Snapshot};
use super::stateful_set::LiveSet;
use super::wire::WireSet;
use crate::cluster::model::Cluster;
use crate::reason::Reason;

/// The metadata of `cluster`. It fails with a conflict if the spec has changed since it was read.
pub async fn confirm(client: &Client, cluster: &Cluster) -> Result<ObjectMeta, Failure> {
    let api = Api::<DynamicObject>::namespaced_with(
        client.clone(),
        cluster.namespace(),
        &cluster.resource,
    );
    let live = api.get_metadata_opt(cluster.name()).await;
    let live = live.map_err(|error| Failure::api("reading the cluster", &error))?;
    let seen = &cluster.meta;
    live.map(|live| live.metadata)
        .filter(|live| (&live.uid, live.generation) == (&seen.uid, seen.generation))
        .filter(|live| live.deletion_timestamp.is_none())
        .ok_or_else(|| {
            Failure::retry(
                Reason::Conflict,
                "the cluster has changed since it was read",
            )
        })
}

/// Brings up to date what an operation rests on: the StatefulSets, their pods, and the claims
/// that may be deleted.
pub async fn refresh(
    client: &Client,
    cluster: &Cluster,
    snapshot: &mut Snapshot,
) -> Result<(), Failure> {
    let namespace = cluster.namespace();
    for group in &cluster.groups {
        let name = &group.set_name;
        let Some(cached) = snapshot.own_set(cluster, name) else {
            continue;
        };
        let api = Api::<WireSet>::namespaced(client.clone(), namespace);
        let set = (api.get_opt(name).await)
            .map_err(|error| Failure::api(format!("reading StatefulSet {name}"), &error))?
            .and_then(|wire| LiveSet::of(wire, Some(cached)))
            .filter(|set| set.meta.uid == cached.meta.uid)
            .ok_or_else(|| {
                Failure::retry(Reason::Conflict, format!("StatefulSet {name} has gone"))
            })?;
        let selector = (group.selector.iter()).map(|(key, value)| format!("{key}={value}"));
        let selector = selector.collect::<Vec<_>>().join(",");
        let pods = list(client, namespace, &selector, LivePod::of).await?;
        snapshot.pods.retain(|_, pod| pod.set() != name);
        snapshot.pods.extend(pods);
        if !set.operation.leaving.is_empty() {
            let claims = list(client, namespace, &selector, LiveClaim::of).await?;
            (snapshot.claims).retain(|_, claim| !claim.meta.has_labels(&group.selector));
            snapshot.claims.extend(claims);
        }
        snapshot.sets.insert(name.clone(), Arc::new(set));
    }
    Ok(())
}

/// All of a namespace, for a command that has no caches. It has no references yet.
pub async fn snapshot(client: &Client, namespace: &str) -> Result<Snapshot, Failure> {
    let mut pods = ByName::new();
    for selector in POD_SELECTORS {
        pods.extend(list(client, namespace, selector, LivePod::of).await?);
    }
    Ok(Snapshot {
        sets: list(client, namespace, "", |wire| LiveSet::of(wire, None)).await?,
        services: list(client, namespace, "", LiveService::of).await?,
        autoscalers: list(client, namespace, "", LiveAutoscaler::of).await?,
        claims: list(client, namespace, "", LiveClaim::of).await?,
        budgets: Some(list(client, namespace, "", LiveBudget::of).await?),
        pods,
        ..Snapshot::default()
    })
}

pub async fn references(
    client: &Client,
    namespace: &str,
    needs: Needs,
) -> Result<References, Failure> {
    let (needs, mut found) = (needs.checked(), References::default());
    for name in needs.config_maps {
        let files = references::config_map(client, Needs::key(namespace, &name)).await?;
        (found.config_maps).extend(files.map(|files| (name, Arc::new(files))));
    }
    for name in needs.secrets.union(&needs.secret_data) {
        let key = Needs::key(namespace, name);
        let values = needs.secret_data.contains(name);
        let data = references::secret(client, key, values).await?;
        (found.secrets).extend(data.map(|data| (name.clone(), Arc::new(data))));
    }
    Ok(found)
}

async fn list<K, V>(
    client: &Client,
    namespace: &str,
    selector: &str,
    summarize: fn(K) -> Option<V>,
) -> Result<ByName<V>, Failure>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    K: Clone + DeserializeOwned + Debug,
{
    let api = Api::<K>::namespaced(client.clone(), namespace);
    let listed = api.list(&ListParams::default().labels(selector)).await;
    let doing = || format!("listing {} in {namespace}", K::plural(&()));
    let listed = listed.map_err(|error| Failure::api(doing(), &error))?;
    let summary = |object: K| Some((object.name_any(), Arc::new(summarize(object)?)));
    Ok(listed.into_iter().filter_map(summary).collect())
}
