//! A watch that keeps nothing and lists nothing, for kinds of which few objects matter.

use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::process::Process;
use common::watch::Reconnect;
use common::{Key, describe};
use futures::TryStreamExt;
use k8s_openapi::NamespaceResourceScope;
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

/// Calls `changed` with the key of each `K` that is created, changed or deleted after this
/// returns, and with `None` when some such calls may have been missed.
///
/// Neither time nor memory depends on how many objects there are.
pub async fn start<K>(process: &Process, changed: impl Fn(Option<&Key>) + Send + Sync + 'static)
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    K: Clone + DeserializeOwned + Debug + Send + 'static,
{
    let changed = Arc::new(changed);
    let params = WatchParams::default().timeout(process.watch_timeout_seconds);
    for (_, api) in process.scopes::<K>() {
        let (started, has_started) = oneshot::channel();
        tokio::spawn(follow(api, params.clone(), Arc::clone(&changed), started));
        let _ = has_started.await;
    }
}

async fn follow<K>(
    api: Api<K>,
    params: WatchParams,
    changed: Arc<impl Fn(Option<&Key>)>,
    started: oneshot::Sender<()>,
) where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug,
{
    let mut reconnect = Reconnect::default();
    let (mut version, mut started) = (None, Some(started));
    loop {
        let began = Instant::now();
        let result = async {
            if version.is_none() {
                version = api
                    .list(&ListParams::default().limit(1))
                    .await?
                    .metadata
                    .resource_version;
                changed(None);
                drop(started.take());
            }
            let mut events = pin!(
                api.watch(&params, version.as_deref().unwrap_or_default())
                    .await?
            );
            while let Some(event) = events.try_next().await? {
                match event {
                    WatchEvent::Added(object)
                    | WatchEvent::Modified(object)
                    | WatchEvent::Deleted(object) => {
                        changed(Some(&Key::of(object.meta())));
                        version.clone_from(&object.meta().resource_version);
                    }
                    WatchEvent::Bookmark(mark) => version = Some(mark.metadata.resource_version),
                    WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
                }
            }
            Ok(())
        }
        .await;
        match &result {
            // A watch that ends at once, again and again, must not spin.
            Ok(()) if began.elapsed() >= Duration::from_millis(500) => {
                reconnect = Reconnect::default();
                continue;
            }
            Ok(()) => {}
            Err(kube::Error::Api(status)) if status.code == 410 => version = None,
            Err(error) => {
                if matches!(error, kube::Error::Api(_) | kube::Error::SerdeError(_)) {
                    version = None;
                }
                let resource = &*K::plural(&());
                tracing::warn!(
                    resource,
                    "the watch failed and will be retried: {}",
                    describe(error)
                );
            }
        }
        reconnect.wait().await;
    }
}
