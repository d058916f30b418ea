//! Whether the API server serves a kind to us, and the wait for a CRD that comes late.

use std::time::Duration;

use anyhow::bail;
use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::{Api, Resource};

use super::Process;
use crate::delays::Backoff;

/// The API resource of `K`.
pub fn kind<K: Resource<DynamicType = ()>>() -> ApiResource {
    ApiResource::erase::<K>(&())
}

impl Process {
    /// Fails with advice if `K` is not installed or may not be listed. Other errors pass, since
    /// the watch will retry them.
    pub async fn require<K: Resource<DynamicType = ()>>(&self) -> anyhow::Result<()> {
        self.require_all(&[kind::<K>()]).await
    }

    /// Runs `start` once all of `kinds` may be listed. If they may be now, this waits for `start`.
    /// If not, it returns at once, and the controller's other kinds are served meanwhile.
    pub async fn when_served(
        &self,
        kinds: Vec<ApiResource>,
        start: impl Future<Output = ()> + Send + 'static,
    ) {
        let Err(why) = self.require_all(&kinds).await else {
            return start.await;
        };
        let names = Vec::from_iter(kinds.iter().map(|kind| kind.plural.as_str())).join(", ");
        tracing::warn!("{names} are not served yet: {why}");
        let process = self.clone();
        tokio::spawn(async move {
            let mut pauses = Backoff::new(Duration::from_secs(1), Duration::from_secs(30));
            while process.require_all(&kinds).await.is_err() {
                tokio::time::sleep(pauses.next_delay()).await;
            }
            start.await;
            tracing::info!("{names} are served now");
        });
    }

    async fn require_all(&self, kinds: &[ApiResource]) -> anyhow::Result<()> {
        for kind in kinds {
            if self.namespaces.is_empty() {
                self.require_in(kind, None).await?;
            }
            for namespace in &self.namespaces {
                self.require_in(kind, Some(namespace)).await?;
            }
        }
        Ok(())
    }

    async fn require_in(&self, kind: &ApiResource, namespace: Option<&str>) -> anyhow::Result<()> {
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, kind),
            None => Api::all_with(self.client.clone(), kind),
        };
        let listed = api.list_metadata(&ListParams::default().limit(1)).await;
        let Err(kube::Error::Api(status)) = listed else {
            return Ok(());
        };
        let resource = format!("{}.{}", kind.plural, kind.group);
        let resource = resource.trim_end_matches('.');
        match (status.code, namespace) {
            (401, _) => bail!(
                "the API server refuses our credentials: check the kubeconfig or the ServiceAccount's token"
            ),
            (404, _) => bail!(
                "the CRD {resource} is not installed: install this controller's chart, or apply the output of its `crds` command"
            ),
            (403, Some(namespace)) => bail!(
                "no permission to list {resource} in namespace {namespace}: add it to the chart's watchNamespaces, or grant the chart's Role there"
            ),
            (403, None) => bail!(
                "no permission to list {resource} in all namespaces: grant the chart's ClusterRole, or pass --namespace"
            ),
            _ => Ok(()),
        }
    }
}
