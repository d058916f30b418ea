//! Finds a primary's sources with the caller's own permissions, and notes what those did not show.

use std::collections::BTreeSet;

use anyhow::Context;
use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1;
use kube::api::ListParams;
use kube::{Api, Client};

use crate::api::{self, Listed, Mergeable};
use crate::rules::{self, Consent, Data, Head, Kind, Object};

const PAGE_SIZE: u32 = 500;
const PARALLEL_READS: usize = 8;

#[derive(Default)]
pub struct Found {
    pub sources: Vec<Object>,
    /// The namespaces that were searched, if the caller may not list all that were asked for.
    pub only_in: Option<BTreeSet<String>>,
    /// Sources that the caller cannot see. Without them, nothing can be said about the result.
    pub unseen: BTreeSet<String>,
}

/// No `namespaces` means all.
pub async fn search(
    client: &Client,
    primary: &Head,
    mut namespaces: BTreeSet<String>,
    kinds: &[Kind],
    consent: Consent,
) -> anyhow::Result<Found> {
    let (mut found, group) = (Found::default(), primary.group().unwrap_or_default());
    let (last_sources, unnamed) = rules::last_sources(primary);
    let mut heads = Vec::new();
    let mut is_limited = false;
    if namespaces.is_empty() {
        match list(client, None, kinds, group).await? {
            Some(all) => heads = all,
            None => {
                is_limited = true;
                let known = last_sources
                    .iter()
                    .chain([&primary.id])
                    .map(|id| id.namespace().to_owned());
                namespaces = known.chain(rules::named_namespaces(primary)).collect();
            }
        }
    }
    let mut searched = BTreeSet::new();
    for namespace in &namespaces {
        match list(client, Some(namespace), kinds, group).await? {
            Some(here) => {
                heads.extend(here);
                searched.insert(namespace.clone());
            }
            None => is_limited = true,
        }
    }
    let was_searched = |namespace| namespaces.is_empty() || searched.contains(namespace);
    let unseen = last_sources
        .iter()
        .filter(|id| !(kinds.contains(&id.kind) && was_searched(id.namespace())));
    found.unseen.extend(unseen.map(ToString::to_string));
    if !namespaces.is_empty()
        && unnamed > 0
        && heads.len() + found.unseen.len() < last_sources.len() + unnamed
    {
        found
            .unseen
            .insert("more that kmerge.io/sources has no room to name".to_owned());
    }
    found.only_in = is_limited.then_some(searched);

    let reads = heads.into_iter().map(|head| async {
        let id = head.id.clone();
        (
            read(client, consent.admit(primary, &head).is_ok(), head).await,
            id,
        )
    });
    let mut reads = stream::iter(reads).buffered(PARALLEL_READS);
    while let Some((read, id)) = reads.next().await {
        match read {
            Err(kube::Error::Api(status)) if status.is_forbidden() => {
                _ = found.unseen.insert(id.to_string())
            }
            read => found
                .sources
                .extend(read.with_context(|| format!("cannot read source {id}"))?),
        }
    }
    Ok(found)
}

/// The metadata of the group's sources, or `None` if the caller may not list them.
async fn list(
    client: &Client,
    namespace: Option<&str>,
    kinds: &[Kind],
    group: &str,
) -> anyhow::Result<Option<Vec<Head>>> {
    let mut heads = Vec::new();
    for kind in kinds {
        let listed = match kind {
            Kind::Secret => list_kind::<v1::Secret>(client, namespace, group).await,
            Kind::ConfigMap => list_kind::<v1::ConfigMap>(client, namespace, group).await,
        };
        match listed {
            Err(kube::Error::Api(status)) if status.is_forbidden() => return Ok(None),
            listed => heads.extend(listed.with_context(|| {
                format!(
                    "cannot list {kind:?}s in {}",
                    namespace.unwrap_or("all namespaces")
                )
            })?),
        }
    }
    Ok(Some(heads))
}

async fn list_kind<K: Mergeable>(
    client: &Client,
    namespace: Option<&str>,
    group: &str,
) -> kube::Result<Vec<Head>> {
    let api: Api<Listed<K>> = match namespace {
        Some(namespace) => Api::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    };
    let (mut heads, mut params) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    loop {
        let page = api.list(&params).await?;
        heads.extend(
            page.items
                .into_iter()
                .filter_map(Listed::head)
                .filter(|head| head.is_source_of(group)),
        );
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(heads);
        }
    }
}

/// A refused source is not read: its metadata says all there is to say.
async fn read(client: &Client, is_admitted: bool, head: Head) -> kube::Result<Option<Object>> {
    if is_admitted {
        return api::get(client, &head.id, None).await;
    }
    Ok(Some(Object {
        head,
        type_: String::new(),
        immutable: false,
        data: Data::new(),
    }))
}
