//! What the operator reports. All but the shared fields are those of Apache's operator.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{CommonStatus, is_default};

/// The state of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DisaggregatedStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// A summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster_health: Option<ClusterHealth>,
    /// The meta service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meta_service_status: Option<MetaServiceStatus>,
    /// The frontends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fe_status: Option<FrontendsStatus>,
    /// Each compute group.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compute_group_statuses: Vec<ComputeGroupStatus>,
}

/// A summary of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterHealth {
    /// `green`, `yellow` or `red`.
    pub health: String,
    /// Whether most of the followers are ready.
    pub fe_available: bool,
    /// The number of compute groups.
    pub cg_count: i32,
    /// The compute groups that have a ready pod.
    pub cg_available_count: i32,
    /// The compute groups whose phase is `Ready`.
    pub cg_full_available_count: i32,
}

/// The state of the meta service.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MetaServiceStatus {
    /// `Ready`, `Reconciling` or `Scaling`.
    pub phase: String,
    /// `Available` with a ready pod, or else `UnAvailable`.
    pub available_status: String,
    /// Its address inside the Kubernetes cluster.
    pub meta_service_endpoint: String,
    /// Never set: with this token, anyone can drop the cluster's data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms_token: Option<String>,
}

/// The state of the frontends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FrontendsStatus {
    /// `Ready`, `Reconciling`, `Scaling` or `ScaleDownFailed`.
    pub phase: String,
    /// `Available` while most of the followers are ready, or else `UnAvailable`.
    pub available_status: String,
    /// The cluster's id in the meta service.
    pub cluster_id: String,
}

/// The state of a compute group.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ComputeGroupStatus {
    /// As in the spec.
    pub unique_id: String,
    /// `Ready`, `Reconciling`, `Scaling`, `Decommissioning`, `ScaleDownFailed`, `GracefulRolling`
    /// or `Suspended`.
    pub phase: String,
    /// `Available` with a ready pod, or else `UnAvailable`.
    pub available_status: String,
    /// Its StatefulSet.
    pub statefulset_name: String,
    /// The Service that gives its pods their host names.
    pub service_name: String,
    /// Its id in Doris, which stays when it is renamed there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_group_id: Option<String>,
    /// The pods that it should have.
    pub replicas: i32,
    /// The pods that are ready.
    pub available_replicas: i32,
    /// While it is suspended, the pods that it had.
    #[serde(skip_serializing_if = "is_default")]
    pub suspend_replicas: i32,
}
