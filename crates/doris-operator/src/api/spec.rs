//! What users ask for.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, EnvVar, HostAlias, LocalObjectReference, PodSecurityContext, SecurityContext,
    Toleration,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DorisClusterStatus;
use super::fields::*;

pub const MOST_POOLS: usize = 64;

/// An Apache Doris cluster whose backends hold their own data.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "doris.selectdb.com",
    version = "v1",
    kind = "DorisCluster",
    namespaced
)]
#[kube(
    shortname = "dcr",
    status = "DorisClusterStatus",
    doc = "An Apache Doris cluster."
)]
#[kube(derive = "Default", derive = "PartialEq")]
#[serde(default, rename_all = "camelCase")]
pub struct DorisClusterSpec {
    /// Frontends: they hold the metadata and plan queries.
    pub fe_spec: Option<Box<FeSpec>>,
    /// Backends: they hold the data and run queries.
    pub be_spec: Option<Box<BeSpec>>,
    /// More sets of backends, each with its own machines, disks or zone. At most 64.
    #[schemars(length(max = MOST_POOLS), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub be_pools: Vec<BePool>,
    /// Compute nodes: backends that are meant to hold no data.
    pub cn_spec: Option<Box<CnSpec>>,
    /// Brokers: they reach remote file systems.
    pub broker_spec: Option<Box<BrokerSpec>>,
    /// The login for managing nodes, in plain text. Prefer `authSecret`.
    pub admin_user: Option<AdminUser>,
    /// A Secret with the keys `username` (default `root`) and `password`, for managing nodes.
    pub auth_secret: String,
    /// A Secret with the key `password`, for Doris's `root` and `admin`. With it, the operator also creates the user of `authSecret`, and an edit of either Secret changes the password in Doris.
    pub root_password_secret: String,
    /// Whether a new cluster gets generated passwords, in the Secret `<cluster>-generated-passwords`. Default true.
    pub generate_passwords: Option<bool>,
    /// Turns on TLS for FE's query port.
    pub tls: Option<ServerTls>,
    /// Creates a PodMonitor for FE and BE. It needs the Prometheus operator's CRDs.
    pub monitoring: Option<super::monitoring::Monitoring>,
    /// Restarts FE or BE when a setting in its conf file changes.
    pub enable_restart_when_config_change: bool,
    /// Kerberos files for every component.
    pub kerberos_info: Option<KerberosInfo>,
    /// Existing ReadWriteMany claims to mount in every pod.
    pub shared_persistent_volume_claims: Vec<SharedClaim>,
    /// Stops all changes. Status is still reported.
    pub paused: bool,
    /// Stops every pod, and keeps the claims and Doris's members. Unset it to start them again.
    pub hibernate: bool,
}

/// Frontends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeSpec {
    /// Pods with a lower ordinal join as followers, the rest as observers. Default 3.
    pub election_number: Option<i32>,
    #[serde(flatten)]
    pub base: BaseSpec,
}

/// Backends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BeSpec {
    /// Runs Doris privileged, so that it can manage cgroups for workload groups.
    pub enable_workload_group: bool,
    /// Leaves out the privileged init container that sets `vm.max_map_count` and turns swap off.
    pub skip_default_system_init: bool,
    /// Prefers nodes that run a frontend.
    pub enable_fe_affinity: bool,
    /// Tells Doris the CPU limit, rounded up to whole cores.
    #[serde(rename = "autoResolveLimitCPU")]
    pub auto_resolve_limit_cpu: bool,
    /// Deletes a pod's claims once a scale-in has moved its data away.
    pub delete_claims_on_scale_in: bool,
    #[serde(flatten)]
    pub base: BaseSpec,
}

/// A set of backends beside those of `beSpec`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BePool {
    /// Its StatefulSet is `<cluster>-be-<name>`. A new name is a new pool.
    pub name: String,
    /// The `tag.location` of its backends. Left out, they keep the one that they have.
    #[serde(default)]
    pub location: String,
    /// How many of its pods may restart together in a rollout. Default 1. More restart only while every table keeps a majority of its replicas in other locations.
    #[schemars(range(min = 1))]
    pub max_unavailable: Option<u32>,

    #[serde(flatten)]
    pub spec: BeSpec,
}

/// Compute nodes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CnSpec {
    /// Leaves out the privileged init container that sets `vm.max_map_count` and turns swap off.
    pub skip_default_system_init: bool,
    /// Tells Doris the CPU limit, rounded up to whole cores.
    #[serde(rename = "autoResolveLimitCPU")]
    pub auto_resolve_limit_cpu: bool,
    /// Deletes a pod's claims once a scale-in has moved its data away.
    pub delete_claims_on_scale_in: bool,
    /// Hands the number of pods to a HorizontalPodAutoscaler.
    pub auto_scaling_policy: Option<AutoScalingPolicy>,
    #[serde(flatten)]
    pub base: BaseSpec,
}

/// Brokers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrokerSpec {
    /// Prefers nodes that run a backend.
    #[serde(default)]
    pub kick_off_affinity_be: bool,
    #[serde(flatten)]
    pub base: BaseSpec,
}

/// What every component has.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BaseSpec {
    /// The number of pods, at most 10,000. Left out, it is 1 at first and then stays as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// The Doris image.
    pub image: String,
    /// Secrets for pulling images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    #[serde(flatten)]
    pub resources: Resources,
    /// ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub config_map_info: ConfigMapInfo,
    /// Secrets to mount.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<MountedSecret>,
    /// Claims for each pod. New FEs, BEs and CNs also get one for each data path that none of these holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub persistent_volumes: Vec<PersistentVolume>,
    /// Makes no claim unasked, so that data outside `persistentVolumes` goes with its pod.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ephemeral: bool,
    /// The Service for clients. Brokers have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<ExportService>,
    /// Frontends outside this resource to join. Other components fall back to FE's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fe_address: Option<FeAddress>,
    /// Environment of the Doris container.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_vars: Vec<EnvVar>,
    /// Annotations of the pods.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Labels of the pods.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_labels: BTreeMap<String, String>,
    /// The pods' ServiceAccount.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub service_account: String,
    /// Labels that a node must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// Added to the default, which spreads the pods over nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Box<Affinity>>,
    /// Taints that the pods tolerate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// Entries for the pods' hosts file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_aliases: Vec<HostAlias>,
    /// Security context of the pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security_context: Option<Box<PodSecurityContext>>,
    /// Security context of the Doris container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container_security_context: Option<Box<SecurityContext>>,
    /// A privileged init container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system_initialization: Option<SystemInitialization>,
    /// Seconds that Doris may take to start. Default 3600, and at least 360.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_timeout: i32,
    /// Timeout of the liveness probe in seconds. Default 180.
    #[serde(default, skip_serializing_if = "is_default")]
    pub live_timeout: i32,
    /// Tunes the readiness probe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readiness_probe_policy: Option<ReadinessProbePolicy>,
    /// Any fields of a pod template, laid over the operator's by strategic merge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod_template: Option<Overlay>,
}
