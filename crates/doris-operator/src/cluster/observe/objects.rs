//! Summaries of Services, claims, autoscalers and disruption budgets.

use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::PersistentVolumeClaimStatus;
use k8s_openapi::api::policy::v1::PodDisruptionBudgetSpec;
use serde_json::{Value, json};

use super::meta::Meta;
use super::record::ServiceRecord;
use super::wire::{WireBudget, WireClaim, WireService};
use crate::cluster::model::{ServiceShape, normalize};
use crate::names::{self, Labels};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveService {
    pub meta: Meta,
    /// The Service's annotations, without our record.
    pub annotations: Labels,
    pub record: ServiceRecord,
    pub headless: bool,
    pub shape: ServiceShape,
    /// JSON: the other fields of its spec.
    pub rest: Box<str>,
}

impl LiveService {
    pub fn of(mut service: WireService) -> Option<Self> {
        let mut annotations = service.metadata.annotations.take().unwrap_or_default();
        let meta = Meta::of(service.metadata);
        if !meta.may_be_a_clusters() {
            return Some(Self {
                meta,
                ..Self::default()
            });
        }
        let record = annotations.remove(names::APPLIED);
        let record = record.and_then(|text| serde_json::from_str(&text).ok());
        let mut spec = service.spec?;
        Some(Self {
            meta,
            annotations,
            record: record.unwrap_or_default(),
            headless: spec.cluster_ip.as_deref() == Some("None"),
            shape: ServiceShape::take_from(&mut spec),
            rest: serde_json::to_string(&spec).ok()?.into(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveAutoscaler {
    pub meta: Meta,
    /// Normalized.
    pub spec: Value,
}

impl LiveAutoscaler {
    pub fn of(autoscaler: HorizontalPodAutoscaler) -> Option<Self> {
        let meta = Meta::of(autoscaler.metadata);
        meta.name.ends_with("-autoscaler").then(|| Self {
            spec: normalize(json!(autoscaler.spec)),
            meta,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveBudget {
    pub meta: Meta,
    pub spec: PodDisruptionBudgetSpec,
}

impl LiveBudget {
    pub fn of(budget: WireBudget) -> Option<Self> {
        Some(Self {
            meta: Meta::of(budget.metadata),
            spec: budget.spec.unwrap_or_default(),
        })
    }
}

/// Any claim, since a cluster may mount any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveClaim {
    pub meta: Meta,
    /// The claim's finalizers. Empty unless it is being deleted.
    pub finalizers: Vec<String>,
    /// What the claim asks for, and what its volume has.
    pub size: String,
    pub capacity: Option<String>,
    /// What Kubernetes says of an expansion that has not ended.
    pub resizing: Option<String>,
    pub bound: bool,
    pub shareable: bool,
}

impl LiveClaim {
    pub fn of(mut claim: WireClaim) -> Option<Self> {
        let (spec, status) = (claim.spec?, claim.status.unwrap_or_default());
        let size = (spec.resources).and_then(|resources| resources.requests?.remove("storage"));
        let finalizers = claim.metadata.finalizers.take();
        let meta = Meta::of(claim.metadata);
        Some(Self {
            finalizers: finalizers.filter(|_| meta.deleting).unwrap_or_default(),
            size: size.unwrap_or_default().0,
            resizing: resizing(&status),
            capacity: (status.capacity).and_then(|mut sizes| Some(sizes.remove("storage")?.0)),
            bound: status.phase.is_some_and(|phase| phase == "Bound"),
            shareable: (spec.access_modes.iter().flatten()).any(|mode| mode == "ReadWriteMany"),
            meta,
        })
    }

    /// A text that starts with the name of the claim's cluster and a dash, as its labels tell.
    pub(super) fn stem(&self) -> Option<String> {
        let cluster = self.meta.label(names::disaggregated::CLUSTER);
        let set = self.meta.label(names::OWNER).map(str::to_owned);
        set.or(cluster.map(|cluster| format!("{cluster}-")))
    }
}

fn resizing(status: &PersistentVolumeClaimStatus) -> Option<String> {
    let conditions = status.conditions.iter().flatten();
    let condition = conditions
        .filter(|condition| condition.type_.contains("Resiz") && condition.status == "True")
        .max_by_key(|condition| condition.type_.ends_with("Error"));
    let message = condition.and_then(|condition| condition.message.clone());
    let stage = || (status.allocated_resource_statuses.as_ref()?.get("storage")).cloned();
    message
        .or_else(stage)
        .or_else(|| Some(condition?.type_.clone()))
}
