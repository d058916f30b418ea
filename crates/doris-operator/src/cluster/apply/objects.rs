//! Writing a cluster's objects.

use std::fmt::Debug;
use std::sync::Arc;

use common::Key;
use common::retry::Failure;
use k8s_openapi::NamespaceResourceScope;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use kube::{Api, Resource};
use serde::de::DeserializeOwned;

use super::Writer;
use super::redact::redact;
use crate::cluster::observe::{
    Fresh, LiveAutoscaler, LiveBudget, LiveClaim, LiveService, LiveSet, Summary, live,
};
use crate::cluster::plan::objects::accept_stored;
use crate::cluster::plan::{Action, ObjectKind, Plan, Write};
use crate::reason::Reason;

impl Writer<'_> {
    /// A lost race is returned before any other failure.
    pub(super) async fn write_objects(&self, plan: &mut Plan<'_>) -> Result<(), Failure> {
        let cluster = plan.cluster();
        if plan
            .writes
            .iter()
            .any(|(_, write)| write.needs_fresh_cluster())
        {
            live::confirm(&self.process.client, cluster).await?;
        }
        let (mut failures, mut halted) = (Vec::new(), Vec::new());
        for (id, write) in std::mem::take(&mut plan.writes) {
            let state = &mut plan.groups[id];
            if halted.contains(&id) {
                continue;
            }
            let failure = match self.write(&write).await {
                Ok(set) => {
                    if write.kind == ObjectKind::StatefulSet {
                        state.live.set = set;
                    }
                    if let Some(reason) = write.event {
                        let note = format!("{:?} {}: {}", write.kind, write.name, write.summary);
                        self.record_event(cluster, reason, &note);
                    }
                    continue;
                }
                Err(failure) => failure,
            };
            let (reason, halts) = match (write.kind, &write.action) {
                (ObjectKind::PersistentVolumeClaim, Action::Create(_)) => {
                    (Reason::PVCCreateFailed, true)
                }
                (ObjectKind::PersistentVolumeClaim, _) => (Reason::PVCUpdateFailed, false),
                (ObjectKind::HorizontalPodAutoscaler, Action::Delete { .. }) => {
                    (Reason::AutoScalerDeleteFailed, true)
                }
                (ObjectKind::HorizontalPodAutoscaler | ObjectKind::PodDisruptionBudget, _) => {
                    (Reason::of(&failure), false)
                }
                _ => (Reason::of(&failure), true),
            };
            let message = format!("{}: {}", state.group.field, failure.message);
            if halts {
                halted.push(id);
                state.restarts = false;
                state.problems.block(reason, message);
                plan.operations.steps.retain(|(group, _)| *group != id);
            } else if write.kind == ObjectKind::PodDisruptionBudget {
                state.problems.warn(reason, message);
            } else {
                plan.refusals.block(reason, message);
            }
            failures.push(failure);
        }
        (failures.into_iter().min_by_key(|it| !it.is_conflict())).map_or(Ok(()), Err)
    }

    /// Gives the StatefulSet as it is stored, if that is what was written.
    pub async fn write(&self, write: &Write) -> Result<Option<Arc<LiveSet>>, Failure> {
        let caches = self.caches;
        match write.kind {
            ObjectKind::Service => _ = self.send(write, &caches.services, LiveService::of).await?,
            ObjectKind::PersistentVolumeClaim => {
                _ = self.send(write, &caches.claims, LiveClaim::of).await?
            }
            ObjectKind::HorizontalPodAutoscaler => {
                _ = self
                    .send(write, &caches.autoscalers, LiveAutoscaler::of)
                    .await?
            }
            ObjectKind::PodDisruptionBudget => {
                _ = self.send(write, &caches.budgets, LiveBudget::of).await?
            }
            ObjectKind::StatefulSet => {
                let stored = self.write_set(write).await?;
                return match stored.as_deref().and_then(accept_stored) {
                    Some(sequel) => self.write_set(&sequel).await,
                    None => Ok(stored),
                };
            }
        }
        Ok(None)
    }

    pub(super) async fn write_set(&self, write: &Write) -> Result<Option<Arc<LiveSet>>, Failure> {
        let summarize = |wire| LiveSet::of(wire, None);
        self.send(write, &self.caches.sets, summarize).await
    }

    async fn send<K, V: Summary>(
        &self,
        write: &Write,
        cache: &Fresh<V>,
        summarize: fn(K) -> Option<V>,
    ) -> Result<Option<Arc<V>>, Failure>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + DeserializeOwned + Debug,
    {
        let (client, Write { kind, name, .. }) = (&self.process.client, write);
        let namespace = self.namespace;
        let api = Api::<K>::namespaced(client.clone(), namespace);
        let (doing, reply) = match &write.action {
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
            Action::Patch(patch) => {
                let (options, patch) = (PatchParams::default(), Patch::Merge(patch));
                (
                    "updating",
                    api.patch(name, &options, &patch).await.map(Some),
                )
            }
            Action::Delete { uid, version } => {
                let only = Preconditions {
                    uid: Some(uid.clone()),
                    resource_version: Some(version.clone()),
                };
                let options = DeleteParams::background().preconditions(only);
                ("deleting", api.delete(name, &options).await.map(|_| None))
            }
        };
        let stored = match reply {
            // The object's deletion is on its way through the watch.
            Err(kube::Error::Api(status))
                if status.code == 404 && !matches!(write.action, Action::Create(_)) =>
            {
                return Err(Failure::retry(
                    Reason::Conflict,
                    format!("{kind:?} {name} has gone"),
                ));
            }
            reply => reply.map_err(|error| {
                redact(format!("{doing} {kind:?} {name}"), &error, self.password)
            })?,
        };
        tracing::info!(namespace, "{kind:?} {name}: {}", write.summary);
        let stored = stored.and_then(summarize).map(Arc::new);
        if let Some(stored) = &stored {
            cache.wrote(Key::new(namespace, name), Arc::clone(stored));
        }
        Ok(stored)
    }
}
