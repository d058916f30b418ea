//! Reading a cluster's facts from the API server, past the caches.

use common::retry::Failure;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::ListParams;
use kube::{Api, Client};

use super::facts::{ClaimFacts, Cluster, PodFacts, SetFacts};
use crate::crd::DorisCluster;
use crate::names::{COMPONENT, OWNER};

/// `cached`, brought up to date. `None` if its spec has changed or an object was replaced since:
/// a watch is then about to bring the news.
pub async fn read(client: &Client, cached: &Cluster) -> Result<Option<Cluster>, Failure> {
    let namespace = cached.namespace();
    let sets = Api::<StatefulSet>::namespaced(client.clone(), namespace);
    let pods = Api::<Pod>::namespaced(client.clone(), namespace);
    let claims = Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace);
    let mut cluster = cached.clone();
    for (&role, component) in &mut cluster.components {
        let Some(cached_set) = &component.set else {
            continue;
        };
        let name = cached.set_name(role);
        let failed =
            |what: &str, error| Failure::api(format!("reading {what} {namespace}/{name}"), &error);
        let set = sets
            .get_opt(&name)
            .await
            .map_err(|error| failed("StatefulSet", error))?;
        let Some(set) = set
            .as_ref()
            .map(SetFacts::of)
            .filter(|set| set.uid == cached_set.uid)
        else {
            return Ok(None);
        };
        let selected =
            ListParams::default().labels(&format!("{OWNER}={name},{COMPONENT}={}", role.name()));
        let listed = pods
            .list(&selected)
            .await
            .map_err(|error| failed("the pods of", error))?;
        let own = |pod: &&Pod| {
            let stem = pod
                .metadata
                .name
                .as_ref()
                .and_then(|name| name.rsplit_once('-'));
            stem.is_some_and(|(stem, _)| stem == name)
        };
        component.pods = listed.iter().filter(own).filter_map(PodFacts::of).collect();
        if !set.memo.leaving.is_empty() {
            let listed = claims
                .list_metadata(&selected)
                .await
                .map_err(|error| failed("the claims of", error))?;
            component.claims = listed
                .iter()
                .filter_map(|claim| ClaimFacts::of(&claim.metadata))
                .collect();
        }
        component.set = Some(set);
    }
    let clusters = Api::<DorisCluster>::namespaced(client.clone(), namespace);
    let live = clusters
        .get_metadata_opt(cached.name())
        .await
        .map_err(|error| {
            Failure::api(
                format!("reading DorisCluster {namespace}/{}", cached.name()),
                &error,
            )
        })?;
    let meta = live.map(|live| live.metadata).filter(|meta| {
        (&meta.uid, meta.generation) == (&cached.meta.uid, cached.meta.generation)
            && meta.deletion_timestamp.is_none()
    });
    Ok(meta.map(|meta| Cluster { meta, ..cluster }))
}
