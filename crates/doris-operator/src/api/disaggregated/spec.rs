//! What users ask for.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, EnvVar, HostAlias, LocalObjectReference, PersistentVolumeClaimSpec,
    PodSecurityContext, SecurityContext, Toleration,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DisaggregatedStatus;
use crate::api::{
    AdminUser, AutoScalingPolicy, KerberosInfo, MountedSecret, Overlay, ReadinessProbePolicy,
    Resources, ServerTls, ServicePort, SystemInitialization,
};

/// Without a limit, the API server finds the rules of the groups too costly to check.
pub const MOST_COMPUTE_GROUPS: usize = 100;

/// An Apache Doris cluster whose tables live in object storage.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "disaggregated.cluster.doris.com",
    version = "v1",
    kind = "DorisDisaggregatedCluster",
    namespaced
)]
#[kube(
    shortname = "ddc",
    status = "DisaggregatedStatus",
    doc = "An Apache Doris cluster with storage and compute separated."
)]
#[kube(derive = "Default", derive = "PartialEq")]
#[serde(default, rename_all = "camelCase")]
pub struct DisaggregatedSpec {
    /// The meta service: it keeps tablets' metadata and the list of members in FoundationDB.
    pub meta_service: Box<MetaService>,
    /// Frontends: they hold schemas and users, and plan queries.
    pub fe_spec: Box<Frontends>,
    /// Groups of backends: they run queries, and hold only a cache. At most 100.
    #[schemars(length(max = MOST_COMPUTE_GROUPS))]
    pub compute_groups: Vec<ComputeGroup>,
    /// A Secret with the keys `username` (default `root`) and `password`, for managing nodes.
    pub auth_secret: String,
    /// The login for managing nodes, in plain text. Prefer `authSecret`.
    pub admin_user: Option<AdminUser>,
    /// A Secret with the key `password`, for Doris's `root` and `admin`, as in a DorisCluster.
    pub root_password_secret: String,
    /// Whether a new cluster gets generated passwords, in the Secret `<cluster>-generated-passwords`. Default true.
    pub generate_passwords: Option<bool>,
    /// Turns on TLS for FE's query port.
    pub tls: Option<ServerTls>,
    /// Before a scale-in stops a backend, Doris hands its tablets to the rest of its group.
    pub enable_decommission: bool,
    /// Kerberos files for frontends and compute groups.
    pub kerberos_info: Option<KerberosInfo>,
    /// Stops all changes. Status is still reported.
    pub paused: bool,
}

/// The meta service.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MetaService {
    /// Where FoundationDB is. The operator does not run it.
    #[serde(default)]
    pub fdb: Fdb,
    #[serde(flatten)]
    pub common: CommonSpec,
}

/// FoundationDB's connection string, or where to find it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Fdb {
    /// The connection string, as in the file `fdb.cluster`. It wins over the ConfigMap.
    pub address: String,
    /// A ConfigMap whose key `cluster-file` holds the connection string.
    pub config_map_namespace_name: NamespacedName,
}

/// An object in any namespace.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct NamespacedName {
    /// Its namespace. Default: the cluster's.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// Frontends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Frontends {
    /// Pods with a lower ordinal join as followers, the rest as observers. Default 1.
    pub election_number: Option<i32>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

impl Frontends {
    pub fn election_number(&self) -> i32 {
        self.election_number.unwrap_or(1)
    }
}

/// A group of backends that serves its own queries.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComputeGroup {
    /// Lower-case letters, digits, `_` and `-`. With `_` for `-`, it is the group's first name in
    /// Doris. Changing it removes the group and adds another.
    pub unique_id: String,
    /// Stops its pods, and keeps their claims and their places in Doris.
    #[serde(default)]
    pub suspend: bool,
    /// How many of its pods may restart together in a rollout. Default 1.
    #[schemars(range(min = 1))]
    pub max_unavailable: Option<u32>,
    /// Hands the number of pods to a HorizontalPodAutoscaler.
    pub auto_scaling_policy: Option<AutoScalingPolicy>,
    /// Runs Doris privileged, so that it can manage cgroups for workload groups.
    #[serde(default)]
    pub enable_workload_group: bool,
    /// Leaves out the privileged init container that sets `vm.max_map_count` and turns swap off.
    #[serde(default)]
    pub skip_default_system_init: bool,
    /// Tells Doris the CPU limit, rounded up to whole cores.
    #[serde(rename = "autoResolveLimitCPU", default)]
    pub auto_resolve_limit_cpu: bool,
    #[serde(flatten)]
    pub common: CommonSpec,
}

/// What the meta service, the frontends and each compute group have.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CommonSpec {
    /// The number of pods, at most 10,000. Left out, it is 2 at first (1 for a compute group), and
    /// then stays as it is.
    pub replicas: Option<i32>,
    /// The Doris image.
    pub image: String,
    /// Secrets for pulling images.
    pub image_pull_secrets: Vec<LocalObjectReference>,
    #[serde(flatten)]
    pub resources: Resources,
    /// ConfigMaps to mount. The one at `/etc/doris` holds the conf file.
    pub config_maps: Vec<ConfigMapMount>,
    /// Secrets to mount.
    pub secrets: Vec<MountedSecret>,
    /// Claims for each pod. With none, logs and caches go with the pod.
    pub persistent_volumes: Vec<Claims>,
    /// The older form of `persistentVolumes`, which it overrides. Its claims have other names.
    pub persistent_volume: Option<Box<Claims>>,
    /// Makes no claim for the logs.
    pub log_not_store: bool,
    /// Makes no claim unasked for a new FE's metadata, or a new compute group's write-ahead logs.
    pub ephemeral: bool,
    /// The Service for clients.
    pub service: Option<ClientService>,
    /// Environment of the Doris container. The operator's own variables win.
    pub env_vars: Vec<EnvVar>,
    /// Annotations of the pods.
    pub annotations: BTreeMap<String, String>,
    /// Labels of the pods.
    pub labels: BTreeMap<String, String>,
    /// The pods' ServiceAccount.
    pub service_account: String,
    /// Labels that a node must have.
    pub node_selector: BTreeMap<String, String>,
    /// Added to the default, which spreads the pods over nodes.
    pub affinity: Option<Box<Affinity>>,
    /// Taints that the pods tolerate.
    pub tolerations: Vec<Toleration>,
    /// Entries for the pods' hosts file.
    pub host_aliases: Vec<HostAlias>,
    /// Security context of the pods.
    pub security_context: Option<Box<PodSecurityContext>>,
    /// Security context of the Doris container.
    pub container_security_context: Option<Box<SecurityContext>>,
    /// A privileged init container.
    pub system_initialization: Option<SystemInitialization>,
    /// Seconds that Doris may take to start. Default 3600, and at least 360.
    pub start_timeout: i32,
    /// Timeout of the liveness probe in seconds. Default 180.
    pub live_timeout: i32,
    /// Tunes the readiness probe.
    pub readiness_probe_policy: Option<ReadinessProbePolicy>,
    /// Any field of a pod template, laid over the operator's by strategic merge. Doris's container
    /// is called `metaservice`, `fe` or `compute`.
    pub pod_template: Option<Overlay>,
}

/// A ConfigMap and its place.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigMapMount {
    /// The ConfigMap.
    pub name: String,
    /// Default `/etc/doris`.
    pub mount_path: String,
}

/// Claims of one shape, for each pod.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Claims {
    /// Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
    /// the conf file that no other entry names.
    pub mount_paths: Vec<String>,
    /// Each claim. Only its size can change later, and only upwards.
    pub persistent_volume_claim_spec: PersistentVolumeClaimSpec,
    /// Annotations of the claims.
    pub annotations: BTreeMap<String, String>,
    /// `operator` has the operator create the claims. Left out, the StatefulSet does.
    pub provisioner: String,
    /// Makes no claim for the logs.
    pub log_not_store: bool,
}

/// The Service for clients.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientService {
    /// `ClusterIP` (default), `NodePort` or `LoadBalancer`.
    #[serde(rename = "type")]
    pub type_: String,
    /// Annotations of the Service.
    pub annotations: BTreeMap<String, String>,
    /// Fixed node ports. They count only for the type `NodePort`.
    pub port_maps: Vec<ServicePort>,
    /// Any field of a Service's spec, laid over the operator's by strategic merge.
    pub spec: Option<Overlay>,
}
