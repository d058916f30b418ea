//! Everything that a pod template is made from.

use serde::{Deserialize, Serialize};

use crate::api::{AdminUser, BaseSpec, KerberosInfo, is_default};
use crate::cluster::conf::Settings;
use crate::cluster::model::{Cluster, Group, Mount, Role};
use crate::names::Labels;

/// Where the images look for conf files, unless `CONFIGMAP_MOUNT_PATH` says otherwise.
pub const CONF_PATH: &str = "/etc/doris";
/// Where FE has the Secret of `spec.tls`.
pub const TLS_PATH: &str = "/etc/doris-tls";

/// What FE's pod template has of a certificate. A renewal changes it, and so restarts the FEs.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct ServedTls {
    pub secret: String,
    pub digest: String,
    pub ca: String,
}

/// What a template takes from names, which never change.
pub struct Identity {
    pub role: Role,
    pub name: String,
    pub set_name: String,
    pub selector: Labels,
    pub cluster: String,
    pub namespace: String,
}

impl Identity {
    pub fn of(cluster: &Cluster, group: &Group) -> Self {
        Self {
            role: group.role,
            name: group.name.clone(),
            set_name: group.set_name.clone(),
            selector: group.selector.clone(),
            cluster: cluster.name().to_owned(),
            namespace: cluster.namespace().to_owned(),
        }
    }
}

/// Stored on the StatefulSet: see [`crate::cluster::model::Template`]. The default of a new field must
/// render as its absence did.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Inputs {
    /// The group's spec, without the fields that pods do not depend on, or that are resolved below.
    pub spec: BaseSpec,
    pub conf: Settings,
    pub fe_address: String,
    pub fe_port: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub data: Vec<Mount>,
    #[serde(skip_serializing_if = "is_default")]
    pub shared: Vec<Mount>,
    #[serde(skip_serializing_if = "is_default")]
    pub auth_secret: String,
    /// A new FE starts with a password for root.
    #[serde(skip_serializing_if = "is_default")]
    pub sets_root_password: bool,
    /// This and the next field are only remembered: no pod depends on them.
    #[serde(skip_serializing_if = "is_default")]
    pub has_generated_passwords: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub requires_login: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub tls: Option<ServedTls>,
    #[serde(skip_serializing_if = "is_default")]
    pub admin_user: Option<AdminUser>,
    #[serde(skip_serializing_if = "is_default")]
    pub kerberos: Option<KerberosInfo>,
    #[serde(skip_serializing_if = "is_default")]
    pub election_number: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub skip_system_init: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pass_cpu_limit: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub workload_group: bool,
    /// BE near FE, or Broker near BE.
    #[serde(skip_serializing_if = "is_default")]
    pub colocate: bool,
    /// Pods avoid only their own StatefulSet's. Adopted ones go on avoiding every cluster's.
    #[serde(skip_serializing_if = "is_default")]
    pub spread_within_cluster: bool,
}

impl Inputs {
    /// Inputs with only `spec` and `conf` set.
    pub fn new(spec: &BaseSpec, conf: Settings) -> Self {
        let mut spec = BaseSpec {
            replicas: None,
            service: None,
            fe_address: None,
            persistent_volumes: Vec::new(),
            ephemeral: false,
            ..spec.clone()
        };
        spec.config_map_info.resolve_key.clear();
        Self {
            spec,
            conf,
            ..Self::default()
        }
    }
}

pub fn or_conf_path(path: &str) -> &str {
    if path.is_empty() { CONF_PATH } else { path }
}

/// The name and mount path of each ConfigMap in `configMapInfo`.
pub fn config_maps(spec: &BaseSpec) -> impl Iterator<Item = (&str, &str)> {
    let info = &spec.config_map_info;
    let first = (!info.config_map_name.is_empty()).then_some((&*info.config_map_name, CONF_PATH));
    let rest = info
        .config_maps
        .iter()
        .map(|map| (&*map.config_map_name, or_conf_path(&map.mount_path)));
    first.into_iter().chain(rest)
}

/// The one ConfigMap from which the image takes its conf files.
pub fn conf_config_map(spec: &BaseSpec) -> Option<&str> {
    let moved = spec
        .env_vars
        .iter()
        .rfind(|var| var.name == "CONFIGMAP_MOUNT_PATH");
    let folder = moved
        .and_then(|var| var.value.as_deref())
        .unwrap_or(CONF_PATH);
    config_maps(spec)
        .find(|(_, path)| path.trim_end_matches('/') == folder.trim_end_matches('/'))
        .map(|(name, _)| name)
}
