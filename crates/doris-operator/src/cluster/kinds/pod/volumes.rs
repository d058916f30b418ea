//! The volumes of the Doris container.

use serde_json::{Value, json};

use super::inputs::{Inputs, TLS_PATH, config_maps, or_conf_path};
use crate::cluster::conf::default_data_path;
use crate::cluster::model::Role;

/// What a volume holds. Volumes are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Scratch,
    Data,
    PodInfo,
    Auth,
    ConfigMap,
    Secret,
    Krb5,
    Keytab,
    Shared,
}

/// A volume of the Doris container.
pub struct Attachment<'a> {
    pub source: Source,
    pub volume: &'a str,
    /// The ConfigMap, Secret or claim behind it.
    pub object: &'a str,
    pub path: &'a str,
}

impl<'a> Attachment<'a> {
    /// An emptyDir.
    pub fn scratch(volume: &'a str, path: &'a str) -> Self {
        Self {
            source: Source::Scratch,
            volume,
            object: "",
            path,
        }
    }

    /// The attachment's entry in the pod's `volumes`.
    pub fn volume(&self) -> Value {
        let (name, object) = (self.volume, self.object);
        let file =
            |name| json!({"path": name, "fieldRef": {"fieldPath": format!("metadata.{name}")}});
        match self.source {
            Source::Scratch => json!({"name": name, "emptyDir": {}}),
            Source::Data | Source::Shared => {
                json!({"name": name, "persistentVolumeClaim": {"claimName": object}})
            }
            Source::PodInfo => {
                json!({"name": name, "downwardAPI": {"items": [file("labels"), file("annotations")]}})
            }
            Source::ConfigMap | Source::Krb5 => {
                json!({"name": name, "configMap": {"name": object}})
            }
            Source::Auth | Source::Secret | Source::Keytab => {
                json!({"name": name, "secret": {"secretName": object}})
            }
        }
    }
}

/// The Doris container's volumes, in the order of its mounts.
pub fn attachments(role: Role, inputs: &Inputs) -> Vec<Attachment<'_>> {
    let mut all = Vec::new();
    let mut add = |source, volume, object, path| {
        all.push(Attachment {
            source,
            volume,
            object,
            path,
        })
    };
    add(Source::PodInfo, "podinfo", "", "/etc/podinfo");
    if let Some(path) = default_data_path(role)
        && inputs.data.is_empty()
        && inputs.shared.iter().all(|shared| shared.path != path)
    {
        add(Source::Scratch, scratch_name(role), "", path);
    }
    for mount in &inputs.data {
        add(Source::Data, &mount.name, &mount.name, &mount.path);
    }
    for (name, path) in config_maps(&inputs.spec) {
        add(Source::ConfigMap, name, name, path);
    }
    for secret in &inputs.spec.secrets {
        add(
            Source::Secret,
            &secret.secret_name,
            &secret.secret_name,
            or_conf_path(&secret.mount_path),
        );
    }
    if let Some(kerberos) = &inputs.kerberos {
        if !kerberos.krb5_config_map.is_empty() {
            add(Source::Krb5, "krb5", &kerberos.krb5_config_map, "/etc/krb5");
        }
        if !kerberos.keytab_secret_name.is_empty() {
            add(
                Source::Keytab,
                "keytab",
                &kerberos.keytab_secret_name,
                "/etc/keytab",
            );
        }
    }
    if !inputs.auth_secret.is_empty() {
        add(
            Source::Auth,
            "basic-auth",
            &inputs.auth_secret,
            "/etc/basic_auth",
        );
    }
    if let Some(tls) = &inputs.tls {
        add(Source::Secret, "fe-tls", &tls.secret, TLS_PATH);
    }
    for mount in &inputs.shared {
        add(Source::Shared, &mount.name, &mount.name, &mount.path);
    }
    all
}

pub fn scratch_name(role: Role) -> &'static str {
    if role == Role::Fe {
        "fe-meta"
    } else {
        "be-storage"
    }
}
