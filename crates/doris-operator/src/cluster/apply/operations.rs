//! Taking the steps of operations. Each write names the version or the uid that the plan saw.

use std::collections::BTreeSet;

use common::delete;
use common::retry::Failure;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::Api;
use kube::api::{DynamicObject, Patch, PatchParams};
use serde_json::{Value, json};

use super::Writer;
use super::redact::redact;
use crate::api::OperationStatus;
use crate::cluster::model::Cluster;
use crate::cluster::observe::operation_record;
use crate::cluster::plan::operations::gate::{self, Gate};
use crate::cluster::plan::operations::{Operation, Progress, Step};
use crate::cluster::plan::{GroupState, ObjectKind, Plan, Write};
use crate::doris::Fe;
use crate::leader::lead;
use crate::problem::Cause;
use crate::reason::Reason;

enum Stop {
    Api(Failure),
    Doris(Progress),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Api(failure)
    }
}

impl Writer<'_> {
    /// A statement that Doris turns down becomes the operation that status shows.
    pub(super) async fn operate(
        &self,
        plan: &mut Plan<'_>,
        mut fe: Option<&mut Fe>,
    ) -> Result<(), Failure> {
        let (cluster, planned) = (plan.cluster(), &mut plan.operations);
        if planned.expire_override {
            return self.expire_override(cluster).await;
        }
        let (mut result, mut stopped) = (Ok(()), BTreeSet::new());
        for (group, step) in &planned.steps {
            if stopped.contains(group) {
                continue;
            }
            match self
                .take(cluster, &mut plan.groups[*group], step, &mut fe)
                .await
            {
                Ok(()) => continue,
                Err(Stop::Api(failure)) => result = Err(failure),
                Err(Stop::Doris(progress)) => {
                    let own = planned.operations.iter().find(|it| it.group == *group);
                    let refused = Operation {
                        kind: own.map_or(OperationStatus::SCALE_IN, |it| it.kind),
                        group: *group,
                        progress,
                        tablets_left: None,
                    };
                    planned.operations.insert(0, refused);
                }
            }
            stopped.insert(*group);
        }
        result
    }

    async fn take(
        &self,
        cluster: &Cluster,
        state: &mut GroupState<'_>,
        step: &Step,
        fe: &mut Option<&mut Fe>,
    ) -> Result<(), Stop> {
        let (client, namespace) = (self.process.client.clone(), self.namespace);
        let (reason, note) = match step {
            Step::Remember(record) => {
                let patch = json!({"metadata": {"annotations": {operation_record::ANNOTATION: record.encode()}}});
                let summary = "note how far its operation has come";
                return Ok(self.patch_set(state, patch, summary).await?);
            }
            Step::Scale(replicas) => {
                let patch = json!({"spec": {"replicas": replicas}});
                self.patch_set(state, patch, "scale").await?;
                let name = &state.group.set_name;
                (Reason::Scaled, format!("scaled {name} to {replicas}"))
            }
            Step::Restart { ordinal, uid } => {
                let name = state.group.pod_name(*ordinal);
                delete(&Api::<Pod>::namespaced(client, namespace), &name, uid).await?;
                (Reason::PodRestarted, format!("restarted {name}"))
            }
            Step::DeleteClaim { name, uid } => {
                let api = Api::<PersistentVolumeClaim>::namespaced(client, namespace);
                delete(&api, name, uid).await?;
                (
                    Reason::ClaimDeleted,
                    format!("deleted {name}, whose member has left"),
                )
            }
            Step::Sql(change) => {
                let changed = self.master(fe)?.apply(change).await;
                changed.map_err(|error| match error.is_too_early() {
                    true => Stop::Doris(Progress::Going(format!("waiting, as {error}"))),
                    false => Stop::Doris(Progress::Blocked(Cause::from(&error))),
                })?;
                (change.reason(), change.statement().unwrap_or_default())
            }
            Step::HandOver { successor } => {
                let moved = self.master(fe)?.hand_over(successor).await;
                moved.map_err(|error| {
                    let message = format!(
                        "the master is to leave, and could not be moved: {error}. Let the operator \
                         reach the master's edit-log port, or keep more FEs"
                    );
                    Stop::Doris(Progress::Blocked(Cause::new(
                        Reason::MasterLeaving,
                        message,
                    )))
                })?;
                (
                    Reason::MasterMoved,
                    format!("asked the master to hand over to {successor}"),
                )
            }
        };
        tracing::info!(namespace, "{note}");
        self.record_event(cluster, reason, &note);
        Ok(())
    }

    /// The connection, if this process may still change Doris.
    fn master<'a>(&self, fe: &'a mut Option<&mut Fe>) -> Result<&'a mut Fe, Failure> {
        lead(&self.process.fence)?;
        let lost = || Failure::retry(Reason::FeUnreachable, "the connection to FE was lost");
        fe.as_deref_mut().ok_or_else(lost)
    }

    /// The next patch then names the version that this one made.
    async fn patch_set(
        &self,
        state: &mut GroupState<'_>,
        patch: Value,
        summary: &str,
    ) -> Result<(), Failure> {
        let set = state
            .set()
            .ok_or_else(|| Failure::retry(Reason::Conflict, "the StatefulSet has gone"))?;
        let write = Write::patch(ObjectKind::StatefulSet, &set.meta, patch, summary);
        state.live.set = self.write_set(&write).await?;
        Ok(())
    }

    async fn expire_override(&self, cluster: &Cluster) -> Result<(), Failure> {
        let (meta, client) = (&cluster.meta, self.process.client.clone());
        let patch = json!({"metadata": {"resourceVersion": meta.resource_version, "annotations": {gate::ANNOTATION: null}}});
        let api =
            Api::<DynamicObject>::namespaced_with(client, cluster.namespace(), &cluster.resource);
        let (options, patch) = (PatchParams::default(), Patch::Merge(patch));
        let patched = api.patch_metadata(cluster.name(), &options, &patch).await;
        let doing = format!("removing the annotation {}", gate::ANNOTATION);
        patched.map_err(|error| redact(doing, &error, self.password))?;
        let events = self.process.events.about(&cluster.resource, meta);
        match Gate::overridden(meta) {
            Some(gate) => {
                let note = format!(
                    "the {} gate is closed again, as no operation needs it open",
                    gate.as_str()
                );
                events.normal(Reason::OverrideRemoved, &note);
            }
            None => {
                let gates = Gate::ALL.map(Gate::as_str).join(", ");
                let note = format!(
                    "removed {}, whose value must be one of: {gates}",
                    gate::ANNOTATION
                );
                events.warning(Reason::OverrideInvalid, &note);
            }
        }
        Ok(())
    }
}
