//! What the operator reports.

use common::status::Condition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What every kind of cluster reports.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommonStatus {
    /// The generation of the spec that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready`, `Progressing`, `Degraded` and more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "common::status::conditions_schema")]
    pub conditions: Vec<Condition>,
    /// What Doris itself reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doris: Option<DorisStatus>,
    /// The scaling, restart or upgrade that is under way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<OperationStatus>,
}

/// The state of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DorisClusterStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// The frontends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fe_status: Option<ComponentStatus>,
    /// The backends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub be_status: Option<ComponentStatus>,
    /// The pools of backends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub be_pool_statuses: Vec<BePoolStatus>,
    /// The compute nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cn_status: Option<ComponentStatus>,
    /// The brokers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broker_status: Option<ComponentStatus>,
}

/// The state of one pool of backends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct BePoolStatus {
    /// The pool.
    pub name: String,
    #[serde(flatten)]
    pub status: ComponentStatus,
}

/// The cluster as Doris reports it. Absent while FE cannot be asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DorisStatus {
    /// The master FE's pod, or its host if it runs elsewhere.
    pub master: String,
    /// The master's version.
    pub version: String,
    /// Live and registered members by component, such as `fe 3/3, be 2/3`.
    pub alive: String,
    /// The members that Doris lists as dead, at most 20.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead: Vec<String>,
}

/// The running operation. Absent when there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OperationStatus {
    /// `ScaleIn`, `Restart`, `Upgrade`, `Stop` or `Start`.
    pub kind: String,
    /// The group, such as `fe`, `be` or `be-hot`.
    pub component: String,
    /// What it is doing or waiting for.
    pub message: String,
    /// Tablets still on the backends that are being decommissioned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tablets_left: Option<i64>,
    /// Why it is refused or has stopped, as the reason of the `Degraded` condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
}

impl OperationStatus {
    pub const SCALE_IN: &str = "ScaleIn";
    pub const RESTART: &str = "Restart";
    pub const UPGRADE: &str = "Upgrade";
    pub const STOP: &str = "Stop";
    pub const START: &str = "Start";
}

/// The state of one component.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentStatus {
    /// The Service for clients.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub access_service: String,
    /// Pods that are ready.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub running_instances: Vec<String>,
    /// Pods that are starting or stopping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub creating_instances: Vec<String>,
    /// Pods that have failed or keep failing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_instances: Vec<String>,
    /// A summary.
    pub component_condition: ComponentCondition,
    /// FE and BE: a digest of the settings in the conf file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub core_config_map_hash_value: String,
    /// CN: its autoscaler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizontal_scaler: Option<HorizontalScaler>,
}

/// A summary of one component.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentCondition {
    /// The StatefulSet.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub sub_resource_name: String,
    /// `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
    /// `haveMemberFailed`, `hibernated` or `available`.
    pub phase: String,
    /// Why it is not available, in one word.
    pub reason: String,
    /// Why it is not available.
    pub message: String,
    /// When the phase last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
}

/// An autoscaler.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HorizontalScaler {
    /// Its name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The version that the spec asks for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub version: String,
}
