//! The groups of fields inside a spec.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::autoscaling::v2::{HorizontalPodAutoscalerBehavior, MetricSpec};
use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, ResourceClaim};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Fields of a Kubernetes object, to lay over the operator's.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Overlay(serde_json::Map<String, serde_json::Value>);

impl JsonSchema for Overlay {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Overlay".into()
    }

    /// The operator checks the fields. Their schemas would make the CRD too large to apply.
    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overlay").finish_non_exhaustive()
    }
}

/// A container's resources.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    /// Resources that the container is sure of.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub requests: BTreeMap<String, Quantity>,
    /// Resources that the container may not exceed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, Quantity>,
    /// Dynamic resource claims of the container.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<ResourceClaim>,
}

/// A Doris login.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminUser {
    /// The user.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The password. Anyone who can read the cluster can read it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub password: String,
}

impl fmt::Debug for AdminUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AdminUser")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// A certificate for FE.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerTls {
    /// A Secret with the keys `tls.crt`, `tls.key` and `ca.crt`, as cert-manager writes it.
    pub secret_name: String,
}

/// Kerberos files.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KerberosInfo {
    /// A ConfigMap with `krb5.conf`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub krb5_config_map: String,
    /// A Secret with keytab files.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub keytab_secret_name: String,
    /// Where Doris looks for the keytabs. Default `/etc/keytab`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub keytab_path: String,
}

/// A claim that several pods mount.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SharedClaim {
    /// The claim.
    pub persistent_volume_claim_name: String,
    /// Where to mount it. `$DORIS_HOME` and `${DORIS_HOME}` are expanded.
    pub mount_path: String,
    /// Any of `fe`, `be`, `cn` and `broker`. Empty means all.
    pub support_components: Vec<String>,
}

/// ConfigMaps to mount.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigMapInfo {
    /// A ConfigMap to mount at `/etc/doris`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub config_map_name: String,
    /// Ignored: the conf file has the name that Doris gives it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub resolve_key: String,
    /// More ConfigMaps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub config_maps: Vec<MountedConfigMap>,
}

/// A ConfigMap and its place.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MountedConfigMap {
    /// The ConfigMap.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub config_map_name: String,
    /// Default `/etc/doris`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mount_path: String,
}

/// A Secret and its place.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MountedSecret {
    /// The Secret.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub secret_name: String,
    /// Default `/etc/doris`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mount_path: String,
}

/// A claim for each pod.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PersistentVolume {
    /// The start of the claims' names.
    pub name: String,
    /// Where to mount it. Left out, there is one claim for each data path in the conf file.
    pub mount_path: String,
    /// The claim. Only its size can change later, and only upwards.
    pub persistent_volume_claim_spec: PersistentVolumeClaimSpec,
    /// Annotations of the claims.
    pub annotations: BTreeMap<String, String>,
    /// Who creates the claims: `StatefulSet` (default) or `Operator`.
    pub provisioner: String,
}

/// The Service for clients.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportService {
    /// `ClusterIP` (default), `NodePort` or `LoadBalancer`.
    #[serde(rename = "type")]
    pub type_: String,
    /// Annotations of the Service.
    pub annotations: BTreeMap<String, String>,
    /// The address to ask of a load balancer.
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: String,
    /// Fixed node ports.
    pub service_ports: Vec<ServicePort>,
    /// Any fields of a Service's spec, laid over the operator's by strategic merge.
    pub spec: Option<Overlay>,
}

/// A fixed node port.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    /// The Doris port.
    pub target_port: i32,
    /// The port on each node.
    pub node_port: i32,
}

/// Frontends outside this resource.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FeAddress {
    /// Ignored.
    #[serde(rename = "ServiceName")]
    pub service_name: String,
    /// Their addresses.
    pub endpoints: Endpoints,
}

/// Addresses of frontends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Endpoints {
    /// Host names or IP addresses.
    pub address: Vec<String>,
    /// `address`, as Apache's CRD spelt it up to 25.8.0.
    #[serde(rename = ":address")]
    pub old_address: Vec<String>,
    /// Their query port. Default 9030.
    pub port: i64,
}

impl Endpoints {
    pub fn addresses(&self) -> &[String] {
        if self.address.is_empty() {
            &self.old_address
        } else {
            &self.address
        }
    }
}

/// A privileged init container.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SystemInitialization {
    /// Default `selectdb/alpine:latest`; for BE, BE's image.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub init_image: String,
    /// Its command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(flatten)]
    pub resources: Resources,
}

/// Readiness probe settings. Zero keeps the default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadinessProbePolicy {
    /// Default 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout_seconds: i32,
    /// Default 3.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure_threshold: i32,
    /// Default 5.
    #[serde(default, skip_serializing_if = "is_default")]
    pub period_seconds: i32,
}

/// A HorizontalPodAutoscaler.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AutoScalingPolicy {
    /// `v2` (default), or `v1`, which ignores `hpaPolicy`.
    pub version: String,
    /// The fewest pods. Default 1.
    pub min_replicas: Option<i32>,
    /// The most pods. Without it there is no autoscaler.
    pub max_replicas: i32,
    /// What to scale on.
    pub hpa_policy: Option<HpaPolicy>,
}

impl AutoScalingPolicy {
    /// Whether an autoscaler could have it.
    pub fn is_usable(&self) -> bool {
        self.max_replicas >= self.min_replicas.unwrap_or(1).max(1)
    }
}

/// Parts of an `autoscaling/v2` HorizontalPodAutoscaler.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HpaPolicy {
    /// Default: 80% of the requested CPU.
    pub metrics: Vec<MetricSpec>,
    /// How fast to scale.
    pub behavior: Option<HorizontalPodAutoscalerBehavior>,
}
