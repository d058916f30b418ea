//! Lists, watches, and lists again when the watch cannot go on.
//!
//! kube's watcher holds each page of a list whole, so only small pages keep its memory low, and many
//! small pages are slow. Here a list is decoded as it arrives.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Context;
use futures::StreamExt;
use kube::api::{ListParams, VersionMatch, WatchEvent, WatchParams};
use kube::{Api, Resource, ResourceExt};
use kube_runtime::watcher::Config;
use serde::de::DeserializeOwned;

use super::follower::Follower;
use super::list::list;
use super::reconnect::Reconnect;
use crate::{Key, describe};

/// After a list has failed, perhaps because it was too long for the API server, the next has pages.
const FALLBACK_PAGE_SIZE: u32 = 2000;
/// The API server ends a watch on time. One that is silent for this much longer has died.
const GRACE: Duration = Duration::from_secs(5);
/// A watch that ends sooner, again and again, must not spin.
const SHORTEST_WATCH: Duration = Duration::from_millis(500);
const DEFAULT_TIMEOUT_SECONDS: u32 = 290;

pub(super) async fn follow<K, V>(
    follower: Arc<Follower<K, V>>,
    namespace: Option<String>,
    api: Api<K>,
    config: Config,
) where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
    V: Send + Sync + 'static,
{
    let mut reconnect = Reconnect::default();
    let (mut listed_before, mut page_size, mut version) = (false, config.page_size, String::new());
    loop {
        let listed = match page_size {
            Some(size) => {
                list_all(&follower, &api, &config, ListParams::default().limit(size)).await
            }
            None => list_cached(&follower, &api, &config, &version).await,
        };
        version = match listed {
            Ok((listed, _, version)) => {
                follower.replace(namespace.as_deref(), listed, &mut listed_before);
                page_size = config.page_size;
                version
            }
            Err(error) => {
                warn::<K>(&describe(error.as_ref()));
                page_size = config.page_size.or(Some(FALLBACK_PAGE_SIZE));
                reconnect.wait().await;
                continue;
            }
        };
        let seen = |object: K, is_deleted| match is_deleted {
            true => follower.delete(&object),
            false => follower.apply(object),
        };
        watch_until_expired(&api, &config, &mut version, &mut reconnect, seen).await;
    }
}

/// Reports each change from now on, and `None` whenever some may have been missed.
pub(super) async fn follow_changes<K>(api: Api<K>, config: Config, changed: impl Fn(Option<&Key>))
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let mut reconnect = Reconnect::default();
    loop {
        match list(&api, &ListParams::default().limit(1), |_| None::<()>).await {
            Ok((_, meta)) => {
                changed(None);
                let mut version = meta.resource_version.unwrap_or_default();
                let seen = |object: K, _| changed(Some(&Key::of(object.meta())));
                watch_until_expired(&api, &config, &mut version, &mut reconnect, seen).await;
            }
            Err(error) => {
                warn::<K>(&describe(error.as_ref()));
                reconnect.wait().await;
            }
        }
    }
}

/// Calls `seen` with each object and whether it is deleted, until a new list is needed.
async fn watch_until_expired<K>(
    api: &Api<K>,
    config: &Config,
    version: &mut String,
    reconnect: &mut Reconnect,
    seen: impl Fn(K, bool),
) where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    loop {
        let began = Instant::now();
        let ended = watch(api, config, version, &seen).await;
        match &ended {
            Ok(()) if began.elapsed() >= SHORTEST_WATCH => continue,
            Ok(()) => {}
            Err(kube::Error::Api(status)) if status.code == 410 => {
                tracing::debug!("a watch expired")
            }
            Err(error) => warn::<K>(&describe(error)),
        }
        reconnect.wait().await;
        // A watch from the same version would fail in the same way.
        match ended {
            Err(kube::Error::Api(status)) if status.code == 410 => return,
            Err(kube::Error::SerdeError(_)) => return,
            _ => {}
        }
    }
}

fn warn<K: Resource<DynamicType = ()>>(cause: &str) {
    tracing::warn!(
        resource = &*K::plural(&()),
        "the watch failed and will be retried: {cause}"
    );
}

/// What the cache is to hold, how many objects there are, and the version to watch from.
type Listed<V> = (BTreeMap<Key, Arc<V>>, usize, String);

/// Lists from the API server's cache, because a list of the latest state makes etcd send every value.
///
/// That cache learns of a version only when an object of its kind changes, or when a recent etcd
/// tells it. So to ask for the latest version of the cluster would often be to wait in vain. Instead
/// the list must be no older than any object that we have read, and have as many objects as etcd has.
async fn list_cached<K, V>(
    follower: &Arc<Follower<K, V>>,
    api: &Api<K>,
    config: &Config,
    seen: &str,
) -> anyhow::Result<Listed<V>>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
    V: Send + Sync + 'static,
{
    let number = |version: &str| version.parse::<u64>().unwrap_or(0);
    let (first, meta) = list(api, &ListParams::default().limit(1), |it: K| {
        it.resource_version()
    })
    .await?;
    let latest = number(meta.resource_version.as_deref().unwrap_or_default());
    let count = first.len() as i64 + meta.remaining_item_count.unwrap_or(0);
    let at_least = |version: u64| {
        let params = ListParams::default().at(&version.to_string());
        list_all(
            follower,
            api,
            config,
            params.matching(VersionMatch::NotOlderThan),
        )
    };
    let listed = at_least(
        first
            .iter()
            .map(|it| number(it))
            .fold(number(seen), u64::max),
    )
    .await?;
    match number(&listed.2) >= latest || listed.1 as i64 == count {
        true => Ok(listed),
        false => at_least(latest).await,
    }
}

async fn list_all<K, V>(
    follower: &Arc<Follower<K, V>>,
    api: &Api<K>,
    config: &Config,
    mut params: ListParams,
) -> anyhow::Result<Listed<V>>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
    V: Send + Sync + 'static,
{
    params.label_selector = config.label_selector.clone();
    let (mut listed, count) = (BTreeMap::new(), Arc::new(AtomicUsize::new(0)));
    loop {
        let (follower, counter) = (Arc::clone(follower), Arc::clone(&count));
        let keep = move |object| {
            counter.fetch_add(1, Relaxed);
            follower.entry(object)
        };
        let (entries, meta) = list(api, &params, keep).await?;
        listed.extend(entries);
        params.continue_token = meta.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            let version = meta.resource_version.filter(|version| !version.is_empty());
            return Ok((
                listed,
                count.load(Relaxed),
                version.context("the list has no resourceVersion")?,
            ));
        }
    }
}

/// Follows one watch request to its end, and moves `version` along.
async fn watch<K>(
    api: &Api<K>,
    config: &Config,
    version: &mut String,
    seen: impl Fn(K, bool),
) -> kube::Result<()>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let params = WatchParams {
        label_selector: config.label_selector.clone(),
        timeout: config.timeout,
        ..WatchParams::default()
    };
    let patience =
        Duration::from_secs(config.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()) + GRACE;
    let mut events = pin!(api.watch(&params, version).await?);
    while let Ok(Some(event)) = tokio::time::timeout(patience, events.next()).await {
        let (object, is_deleted) = match event? {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, false),
            WatchEvent::Deleted(object) => (object, true),
            WatchEvent::Bookmark(bookmark) => {
                *version = bookmark.metadata.resource_version;
                continue;
            }
            WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
        };
        if let Some(newer) = object.resource_version() {
            *version = newer;
        }
        seen(object, is_deleted);
    }
    Ok(())
}
