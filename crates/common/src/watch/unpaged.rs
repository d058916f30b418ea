//! A watch that starts with one request for the whole list.
//!
//! kube's watcher holds each page of a list whole, so only small pages keep its memory low. But the
//! API server's time for a page grows with the size of the collection, which makes many small pages
//! slow. Here the list is decoded as it arrives, so it needs no pages.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures::StreamExt;
use kube::api::{ListParams, VersionMatch, WatchEvent, WatchParams};
use kube::{Api, Resource};
use kube_runtime::watcher::{Config, Error};
use serde::de::DeserializeOwned;

use super::follower::{Follower, log_failure};
use super::list::list;
use super::reconnect::Reconnect;
use crate::{Key, describe};

/// After a list has failed, perhaps because it was too long for the API server, the next has pages.
const FALLBACK_PAGE_SIZE: u32 = 2000;
/// The API server ends a watch on time. One that is silent for this much longer has died.
const GRACE: Duration = Duration::from_secs(5);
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
    let resource = K::plural(&());
    let mut reconnect = Reconnect::default();
    let (mut listed_before, mut page_size) = (false, None);
    loop {
        let mut version = match list_all(&follower, &api, &config, page_size).await {
            Ok((listed, version)) => {
                follower.replace(namespace.as_deref(), listed, &mut listed_before);
                page_size = None;
                version
            }
            Err(error) => {
                let cause = describe(error.as_ref());
                tracing::warn!(
                    resource = &*resource,
                    "the watch failed and will be retried: {cause}"
                );
                page_size = Some(FALLBACK_PAGE_SIZE);
                reconnect.wait().await;
                continue;
            }
        };
        loop {
            if let Err(error) = watch(&follower, &api, &config, &mut version).await {
                log_failure(&resource, &error);
                reconnect.wait().await;
                if needs_list(&error) {
                    break;
                }
            }
        }
    }
}

/// What the cache is to hold, and the version to watch from.
async fn list_all<K, V>(
    follower: &Arc<Follower<K, V>>,
    api: &Api<K>,
    config: &Config,
    limit: Option<u32>,
) -> anyhow::Result<(BTreeMap<Key, Arc<V>>, String)>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
    V: Send + Sync + 'static,
{
    let mut params = ListParams {
        label_selector: config.label_selector.clone(),
        limit,
        ..ListParams::default()
    };
    if limit.is_none() {
        // A list of the latest state makes etcd send every value. With a version, the API server's
        // cache answers. A list of one object tells a version that is not out of date.
        let (_, latest) = list(api, &ListParams::default().limit(1), |_| None::<()>).await?;
        params.resource_version = latest.resource_version;
        params.version_match = Some(VersionMatch::NotOlderThan);
    }
    let mut listed = BTreeMap::new();
    loop {
        let follower = Arc::clone(follower);
        let (entries, meta) = list(api, &params, move |object| follower.entry(object)).await?;
        listed.extend(entries);
        params.continue_token = meta.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            let version = meta.resource_version.filter(|version| !version.is_empty());
            return Ok((listed, version.context("the list has no resourceVersion")?));
        }
    }
}

/// Follows one watch request to its end, and moves `version` along.
async fn watch<K, V>(
    follower: &Follower<K, V>,
    api: &Api<K>,
    config: &Config,
    version: &mut String,
) -> Result<(), Error>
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
    let version_of = |object: &K| {
        object
            .meta()
            .resource_version
            .clone()
            .ok_or(Error::NoResourceVersion)
    };
    let mut events = pin!(
        api.watch(&params, version)
            .await
            .map_err(Error::WatchStartFailed)?
    );
    while let Ok(Some(event)) = tokio::time::timeout(patience, events.next()).await {
        match event.map_err(Error::WatchFailed)? {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                *version = version_of(&object)?;
                follower.apply(object);
            }
            WatchEvent::Deleted(object) => {
                *version = version_of(&object)?;
                follower.delete(&object);
            }
            WatchEvent::Bookmark(bookmark) => *version = bookmark.metadata.resource_version,
            WatchEvent::Error(status) => return Err(Error::WatchError(status.boxed())),
        }
    }
    Ok(())
}

/// Whether a watch from the same version would fail in the same way.
fn needs_list(error: &Error) -> bool {
    use kube::Error::{Api, SerdeError};
    match error {
        Error::WatchError(status)
        | Error::WatchStartFailed(Api(status))
        | Error::WatchFailed(Api(status)) => status.code == 410,
        Error::WatchFailed(SerdeError(_)) | Error::NoResourceVersion => true,
        _ => false,
    }
}
