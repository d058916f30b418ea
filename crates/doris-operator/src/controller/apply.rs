//! Making a plan's changes.

use std::fmt::Debug;
use std::sync::Arc;

use common::Key;
use common::retry::Failure;
use k8s_openapi::NamespaceResourceScope;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::{PartialObjectMeta, Request};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;

use super::Context;
use super::fresh::{Fresh, Summary};
use super::redact::redact;
use crate::crd::DorisCluster;
use crate::decide::{Action, Change, Kind, Plan, accept_stored};
use crate::live::{LiveAutoscaler, LiveClaim, LiveService, LiveSet};

impl Context {
    /// Makes as many of the plan's changes as it can, notes each refusal in the plan, and gives
    /// the first failure. A lost race comes before any other, since it voids the whole view.
    pub(super) async fn apply_plan(
        &self,
        cluster: &DorisCluster,
        plan: &mut Plan,
    ) -> Option<Failure> {
        let namespace = cluster.metadata.namespace.as_deref().unwrap_or_default();
        if plan.changes.iter().any(|change| change.needs_fresh_cluster)
            && let Err(failure) = self.confirm(namespace, cluster).await
        {
            return Some(failure);
        }
        let (mut failures, mut halted) = (Vec::new(), Vec::new());
        for change in std::mem::take(&mut plan.changes) {
            if halted.contains(&change.component) {
                continue;
            }
            let Err(mut failure) = self.apply(namespace, &change).await else {
                if let Some(reason) = change.event {
                    let note = format!("{:?} {}: {}", change.kind, change.name, change.summary);
                    self.process
                        .events
                        .normal::<DorisCluster>(&cluster.metadata, reason, &note);
                }
                continue;
            };
            failure.message = redact(&failure.message, cluster.spec.admin_password());
            let (reason, halts) = match (change.kind, &change.action) {
                (Kind::PersistentVolumeClaim, Action::Create(_)) => ("PVCCreateFailed", true),
                (Kind::PersistentVolumeClaim, _) => ("PVCUpdateFailed", false),
                (Kind::HorizontalPodAutoscaler, Action::Delete { .. }) => {
                    ("AutoScalerDeleteFailed", true)
                }
                (kind, _) => (failure.reason, kind != Kind::HorizontalPodAutoscaler),
            };
            let message = format!("{}: {}", change.component.field(), failure.message);
            if halts {
                halted.push(change.component);
                if let Some(verdict) = plan.components.get_mut(&change.component) {
                    (verdict.frozen, verdict.restarts) = (true, false);
                    verdict.problems.block(reason, message.clone());
                }
            }
            plan.problems.block(reason, message);
            failures.push(failure);
        }
        failures
            .into_iter()
            .min_by_key(|failure| !failure.is_conflict())
    }

    /// Fails unless the API server has the cluster that the cache has.
    async fn confirm(&self, namespace: &str, cluster: &DorisCluster) -> Result<(), Failure> {
        let api = Api::<PartialObjectMeta<DorisCluster>>::namespaced(
            self.process.client.clone(),
            namespace,
        );
        let live = api.get_opt(cluster.name()).await;
        let live = live.map_err(|error| Failure::api("reading the cluster", &error))?;
        let seen = &cluster.metadata;
        match live.map(|live| live.metadata) {
            Some(live)
                if (&live.uid, live.generation) == (&seen.uid, seen.generation)
                    && live.deletion_timestamp.is_none() =>
            {
                Ok(())
            }
            _ => Err(Failure::retry(
                "Conflict",
                "the cluster has changed since it was read",
            )),
        }
    }

    pub(super) async fn apply(&self, namespace: &str, change: &Change) -> Result<(), Failure> {
        let caches = &self.caches;
        match change.kind {
            Kind::Service => drop(
                self.write(namespace, change, &caches.services, LiveService::of)
                    .await?,
            ),
            Kind::PersistentVolumeClaim => drop(
                self.write(namespace, change, &caches.claims, LiveClaim::of)
                    .await?,
            ),
            Kind::HorizontalPodAutoscaler => drop(
                self.write(namespace, change, &caches.autoscalers, LiveAutoscaler::of)
                    .await?,
            ),
            Kind::StatefulSet => {
                let stored = self
                    .write(namespace, change, &caches.sets, |wire| {
                        LiveSet::of(wire, None)
                    })
                    .await?;
                if let Some(sequel) = stored.and_then(|set| accept_stored(change.component, &set)) {
                    self.write(namespace, &sequel, &caches.sets, |wire| {
                        LiveSet::of(wire, None)
                    })
                    .await?;
                }
            }
        }
        Ok(())
    }

    async fn write<K, V: Summary>(
        &self,
        namespace: &str,
        change: &Change,
        cache: &Fresh<V>,
        summarize: fn(K) -> Option<V>,
    ) -> Result<Option<Arc<V>>, Failure>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
            + Clone
            + DeserializeOwned
            + Debug,
    {
        let (client, Change { kind, name, .. }) = (&self.process.client, change);
        let api = Api::<K>::namespaced(client.clone(), namespace);
        let (doing, reply) = match &change.action {
            Action::Create(object) => {
                let request = Request::new(api.resource_url())
                    .create(&PostParams::default(), object.to_string().into());
                let send = async {
                    client
                        .request(request.map_err(kube::Error::BuildRequest)?)
                        .await
                };
                ("creating", send.await.map(Some))
            }
            Action::Patch(patch) => (
                "updating",
                api.patch(name, &PatchParams::default(), &Patch::Merge(patch))
                    .await
                    .map(Some),
            ),
            Action::Delete { uid, version } => {
                let only = Preconditions {
                    uid: Some(uid.clone()),
                    resource_version: Some(version.clone()),
                };
                (
                    "deleting",
                    api.delete(name, &DeleteParams::background().preconditions(only))
                        .await
                        .map(|_| None),
                )
            }
        };
        let stored = match reply {
            // Its deletion is on its way through the watch.
            Err(kube::Error::Api(status))
                if status.code == 404 && !matches!(change.action, Action::Create(_)) =>
            {
                return Err(Failure::retry(
                    "Conflict",
                    format!("{kind:?} {name} has gone"),
                ));
            }
            reply => {
                reply.map_err(|error| Failure::api(format!("{doing} {kind:?} {name}"), &error))?
            }
        };
        tracing::info!(namespace, "{kind:?} {name}: {}", change.summary);
        let stored = stored.and_then(summarize).map(Arc::new);
        if let Some(stored) = &stored {
            cache.wrote(Key::new(namespace, name), Arc::clone(stored));
        }
        Ok(stored)
    }
}
