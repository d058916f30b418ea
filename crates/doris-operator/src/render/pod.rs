//! The pod template. The order of every list is that of Apache's operator, so that going back to
//! it changes as little as possible.

use serde_json::{Value, json};

use super::inputs::{Inputs, config_maps, or_conf_path};
use super::{affinity, container, normalize};
use crate::conf::default_data_path;
use crate::crd::Component;
use crate::names;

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

/// The Doris container's volumes, in the order of its mounts.
pub fn attachments(component: Component, inputs: &Inputs) -> Vec<Attachment<'_>> {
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
    if let Some(path) = default_data_path(component)
        && inputs.data.is_empty()
        && inputs.shared.iter().all(|shared| shared.path != path)
    {
        add(Source::Scratch, scratch_name(component), "", path);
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
    for mount in &inputs.shared {
        add(Source::Shared, &mount.name, &mount.name, &mount.path);
    }
    all
}

fn scratch_name(component: Component) -> &'static str {
    if component == Component::Fe {
        "fe-meta"
    } else {
        "be-storage"
    }
}

/// The template of `component` in `cluster`, [normalized](normalize).
pub fn template(cluster: &str, component: Component, inputs: &Inputs) -> Value {
    let spec = &inputs.spec;
    let mut labels = names::selector(cluster, component);
    labels.insert(names::CLUSTER.into(), cluster.into());
    labels.extend(spec.pod_labels.clone());
    let attached = attachments(component, inputs);
    let grace_seconds = match component {
        Component::Fe => Some(inputs.conf.grace_seconds.unwrap_or(330)),
        Component::Be | Component::Cn => Some(inputs.conf.grace_seconds.unwrap_or(200)),
        Component::Broker => None,
    };
    let mut template = json!({
        "metadata": {
            "name": component.stateful_set(cluster),
            "labels": labels,
            "annotations": spec.annotations,
        },
        "spec": {
            "imagePullSecrets": spec.image_pull_secrets,
            "nodeSelector": spec.node_selector,
            "serviceAccountName": spec.service_account,
            // The API server fills each of these two from the other, so both must go together.
            "serviceAccount": spec.service_account,
            "tolerations": spec.tolerations,
            "hostAliases": spec.host_aliases,
            "securityContext": spec.security_context,
            "terminationGracePeriodSeconds": grace_seconds,
        },
    });
    let pod = &mut template["spec"];
    pod["affinity"] = affinity::of(cluster, component, inputs);
    pod["initContainers"] = container::init(component, inputs).into();
    pod["containers"] = vec![container::main(component, inputs, &attached)].into();
    pod["volumes"] = volumes(component, attached).into();
    normalize(template)
}

fn volumes(component: Component, mut attached: Vec<Attachment>) -> Vec<Value> {
    // The StatefulSet controller adds a volume for each claim template, so none need be listed.
    // Apache's operator lists FE's and BE's, and gives CN an emptyDir even when it is not mounted.
    if matches!(component, Component::Cn | Component::Broker) {
        attached.retain(|attachment| attachment.source != Source::Data);
    }
    let scratch = scratch_name(component);
    if component == Component::Cn && attached.iter().all(|a| a.volume != scratch) {
        attached.push(Attachment {
            source: Source::Scratch,
            volume: scratch,
            object: "",
            path: "",
        });
    }
    attached.sort_by_key(|attachment| attachment.source);
    let file = |name| json!({"path": name, "fieldRef": {"fieldPath": format!("metadata.{name}")}});
    let volume = |Attachment {
                      source,
                      volume: name,
                      object,
                      ..
                  }| match source {
        Source::Scratch => json!({"name": name, "emptyDir": {}}),
        Source::Data | Source::Shared => {
            json!({"name": name, "persistentVolumeClaim": {"claimName": object}})
        }
        Source::PodInfo => {
            json!({"name": name, "downwardAPI": {"items": [file("labels"), file("annotations")]}})
        }
        Source::ConfigMap | Source::Krb5 => json!({"name": name, "configMap": {"name": object}}),
        Source::Auth | Source::Secret | Source::Keytab => {
            json!({"name": name, "secret": {"secretName": object}})
        }
    };
    attached.into_iter().map(volume).collect()
}
