//! The ConfigMaps and Secrets that a spec names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use common::Key;
use common::retry::Failure;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{Api, Client};

use crate::cluster::model::Role;
use crate::names;

/// The annotation by which a ConfigMap lets clusters of other namespaces read it.
pub const ALLOWED_NAMESPACES: &str = "doris.selectdb.com/allowed-namespaces";

/// The conf files of a ConfigMap by name, and its [`ALLOWED_NAMESPACES`].
pub type Files = BTreeMap<String, String>;
/// A Secret's values by key.
pub type SecretData = BTreeMap<String, Vec<u8>>;

/// The ConfigMaps and Secrets that exist, by the names in [`Needs`].
#[derive(Clone, Default)]
pub struct References {
    pub config_maps: BTreeMap<String, Arc<Files>>,
    /// The Secrets that exist. Only those in [`Needs::secret_data`] have their values.
    pub secrets: BTreeMap<String, Arc<SecretData>>,
}

impl References {
    /// The size of all conf files.
    pub fn conf_bytes(&self) -> usize {
        let files = self.config_maps.values().flat_map(|files| files.values());
        files.map(String::len).sum()
    }
}

#[derive(Clone, Default)]
pub struct Needs {
    /// One in another namespace is written `namespace/name`.
    pub config_maps: BTreeSet<String>,
    /// The ConfigMaps that the objects cannot be rendered without.
    pub conf: BTreeSet<String>,
    /// Only pods read these Secrets, so it is enough that they exist.
    pub secrets: BTreeSet<String>,
    /// The Secrets whose values the operator reads.
    pub secret_data: BTreeSet<String>,
    /// Existing claims that the pods mount.
    pub claims: BTreeSet<String>,
}

impl Needs {
    /// Drops the names that no object can have. Such a name is not safe in a URL.
    pub fn checked(mut self) -> Self {
        (self.config_maps).retain(|name| name.splitn(2, '/').all(names::is_object_name));
        self.secret_data.retain(|name| names::is_object_name(name));
        (self.secrets)
            .retain(|name| names::is_object_name(name) && !self.secret_data.contains(name));
        self
    }

    /// The object that `name` stands for in the spec of a cluster in `namespace`.
    pub fn key(namespace: &str, name: &str) -> Key {
        let (namespace, name) = name.split_once('/').unwrap_or((namespace, name));
        Key::new(namespace, name)
    }
}

pub(super) async fn config_map(client: &Client, key: Key) -> Result<Option<Files>, Failure> {
    let api = Api::<ConfigMap>::namespaced(client.clone(), &key.namespace);
    let found = api.get_opt(&key.name).await;
    let failed = |error| Failure::api(format!("reading ConfigMap {}", key.name), &error);
    Ok(found.map_err(failed)?.map(conf_files))
}

/// With `values` off, only whether the Secret exists is read.
pub(super) async fn secret(
    client: &Client,
    key: Key,
    values: bool,
) -> Result<Option<SecretData>, Failure> {
    let api = Api::<Secret>::namespaced(client.clone(), &key.namespace);
    let failed = |error| Failure::api(format!("reading Secret {}", key.name), &error);
    if !values {
        let found = api.get_metadata_opt(&key.name).await.map_err(failed)?;
        return Ok(found.map(|_| SecretData::new()));
    }
    let found = api.get_opt(&key.name).await.map_err(failed)?;
    let data = found.map(|secret| secret.data.into_iter().flatten());
    Ok(data.map(|data| data.map(|(key, value)| (key, value.0)).collect()))
}

/// Doris's conf files, and FoundationDB's connection string. Other keys take no memory.
pub fn conf_files(map: ConfigMap) -> Files {
    let is_conf = |name: &str| {
        name == "cluster-file" || (Role::ALL.iter()).any(|role| role.conf_files().contains(&name))
    };
    // kubectl puts a file that is not UTF-8 into `binaryData`, and Doris reads it all the same.
    let binary = (map.binary_data.into_iter().flatten())
        .filter(|(name, _)| is_conf(name))
        .map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes.0).into_owned()));
    let text = map.data.into_iter().flatten();
    text.filter(|(name, _)| is_conf(name))
        .chain(binary)
        .chain((map.metadata.annotations).and_then(|mut all| all.remove_entry(ALLOWED_NAMESPACES)))
        .collect()
}
