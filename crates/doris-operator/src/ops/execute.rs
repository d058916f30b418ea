//! Carrying out a plan. Each write names the version or the uid that the plan saw.

use std::collections::{BTreeMap, BTreeSet};

use common::delete;
use common::process::Process;
use common::retry::Failure;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::{Patch, PatchParams};
use kube::{Api, Resource};
use serde_json::{Value, json};

use super::facts::{Cluster, Role};
use super::gate::{self, Gate};
use super::memo;
use super::plan::{Plan, Step};
use super::report::Note;
use crate::crd::DorisCluster;
use crate::doris::{Change, Fe};

#[derive(Default)]
pub struct Done {
    pub failure: Option<Failure>,
    /// A statement that did not go through.
    pub refusal: Option<(Role, Note)>,
}

enum Stop {
    Api(Failure),
    Doris(Note),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Api(failure)
    }
}

pub struct Executor<'a> {
    process: &'a Process,
    cluster: &'a Cluster,
    fe: Option<&'a mut Fe>,
    /// Each StatefulSet's resourceVersion, as we last saw or wrote it.
    versions: BTreeMap<Role, String>,
}

impl<'a> Executor<'a> {
    pub fn new(process: &'a Process, cluster: &'a Cluster, fe: Option<&'a mut Fe>) -> Self {
        let versions = (Role::ALL.into_iter())
            .filter_map(|role| Some((role, cluster.running(role)?.1.resource_version.clone())))
            .collect();
        Self {
            process,
            cluster,
            fe,
            versions,
        }
    }

    pub async fn run(mut self, plan: &Plan) -> Done {
        let mut done = Done::default();
        if plan.expire_override {
            done.failure = self.expire_override().await.err();
            return done;
        }
        let mut stopped = BTreeSet::new();
        for (role, step) in &plan.steps {
            if stopped.contains(role) {
                continue;
            }
            match self.take(*role, step).await {
                Ok(()) => continue,
                Err(Stop::Api(failure)) => done.failure = Some(failure),
                Err(Stop::Doris(note)) => done.refusal = Some((*role, note)),
            }
            stopped.insert(*role);
        }
        done
    }

    async fn take(&mut self, role: Role, step: &Step) -> Result<(), Stop> {
        let (reason, note) = match step {
            Step::Remember(memo) => {
                let annotations = json!({memo::ANNOTATION: memo.encode()});
                return Ok(self
                    .patch_set(role, json!({"metadata": {"annotations": annotations}}))
                    .await?);
            }
            Step::Scale(replicas) => {
                self.patch_set(role, json!({"spec": {"replicas": replicas}}))
                    .await?;
                (
                    "Scaled",
                    format!("scaled {} to {replicas}", self.cluster.set_name(role)),
                )
            }
            Step::Restart { ordinal, uid } => {
                let name = self.cluster.pod_name(role, *ordinal);
                delete(&self.api::<Pod>(), &name, uid).await?;
                ("PodRestarted", format!("restarted {name}"))
            }
            Step::DeleteClaim(claim) => {
                delete(
                    &self.api::<PersistentVolumeClaim>(),
                    &claim.name,
                    &claim.uid,
                )
                .await?;
                (
                    "ClaimDeleted",
                    format!("deleted {}, whose member has left", claim.name),
                )
            }
            Step::Sql(change) => {
                self.change(change).await?;
                let reason = match change {
                    Change::Decommission(_) => "Decommissioning",
                    Change::CancelDecommission(_) => "DecommissionCancelled",
                    Change::Drop(_) => "MemberDropped",
                };
                (reason, change.statement().unwrap_or_default())
            }
        };
        self.record(reason, &note);
        Ok(())
    }

    async fn change(&mut self, change: &Change) -> Result<(), Stop> {
        self.process
            .fence
            .check()
            .map_err(|error| Failure::retry("NotLeading", error.to_string()))?;
        let Some(fe) = self.fe.take() else {
            return Err(Failure::retry("FeUnreachable", "the connection to FE was lost").into());
        };
        let result = fe.apply(change).await;
        // After a timeout, the next reply on this connection could be the late one.
        if result.as_ref().err().is_none_or(|error| error.is_answer()) {
            self.fe = Some(fe);
        }
        result.map_err(|error| Stop::Doris(Note::from(&error)))
    }

    async fn patch_set(&mut self, role: Role, mut patch: Value) -> Result<(), Failure> {
        let name = self.cluster.set_name(role);
        let api = self.api::<StatefulSet>();
        let version = self.versions.entry(role).or_default();
        patch["metadata"]["resourceVersion"] = json!(version);
        let patched = api
            .patch_metadata(&name, &PatchParams::default(), &Patch::Merge(patch))
            .await;
        let patched = patched
            .map_err(|error| Failure::api(format!("updating StatefulSet {name}"), &error))?;
        *version = patched.metadata.resource_version.unwrap_or_default();
        Ok(())
    }

    async fn expire_override(&self) -> Result<(), Failure> {
        let meta = &self.cluster.meta;
        let patch = json!({"metadata": {"resourceVersion": meta.resource_version, "annotations": {gate::ANNOTATION: null}}});
        (self.api::<DorisCluster>())
            .patch_metadata(
                self.cluster.name(),
                &PatchParams::default(),
                &Patch::Merge(patch),
            )
            .await
            .map_err(|error| {
                Failure::api(
                    format!("removing the annotation {}", gate::ANNOTATION),
                    &error,
                )
            })?;
        match Gate::overridden(meta) {
            Some(gate) => {
                let note = format!(
                    "the {} gate is closed again, as no operation needs it open",
                    gate.as_str()
                );
                self.record("OverrideRemoved", &note);
            }
            None => {
                let gates = Gate::ALL.map(Gate::as_str).join(", ");
                let note = format!(
                    "removed {}, whose value must be one of: {gates}",
                    gate::ANNOTATION
                );
                self.process
                    .events
                    .warning::<DorisCluster>(meta, "OverrideInvalid", &note);
            }
        }
        Ok(())
    }

    fn record(&self, reason: &str, note: &str) {
        tracing::info!("{note}");
        self.process
            .events
            .normal::<DorisCluster>(&self.cluster.meta, reason, note);
    }

    fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.process.client.clone(), self.cluster.namespace())
    }
}
