//! Summaries of Services, claims, autoscalers, ConfigMaps and Secrets.

use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde_json::{Value, json};

use super::wire::{WireClaim, WireService};
use super::{SecretData, ServiceRecord};
use crate::conf::{Files, file_names};
use crate::crd::{Component, DorisCluster};
use crate::names::{self, Labels};
use crate::ops::ClaimFacts;
use crate::render::normalize;
use crate::render::objects::ServiceShape;

/// A `resourceVersion`. All compare equal, so that summaries differ only when something that
/// matters does.
#[derive(Clone, Debug, Default)]
pub struct Version(pub String);

impl PartialEq for Version {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    pub name: String,
    pub uid: String,
    pub version: Version,
    /// Only the ones that we set.
    pub labels: Vec<(&'static str, String)>,
    pub owners: Vec<OwnerReference>,
    pub deleting: bool,
}

/// Whose an object with one of a cluster's names is.
#[derive(Debug, PartialEq)]
pub enum Ownership {
    Ours,
    /// It has our labels and no owner, as after a restore or an orphaning delete.
    Orphan,
    /// With the words that finish "it belongs to …".
    Foreign(String),
}

impl Meta {
    pub(super) fn of(meta: ObjectMeta) -> Self {
        let mut labels = meta.labels.unwrap_or_default();
        Self {
            name: meta.name.unwrap_or_default(),
            uid: meta.uid.unwrap_or_default(),
            version: Version(meta.resource_version.unwrap_or_default()),
            labels: [names::OWNER, names::COMPONENT, names::SERVICE_ROLE]
                .into_iter()
                .filter_map(|key| Some((key, labels.remove(key)?)))
                .collect(),
            owners: meta.owner_references.unwrap_or_default(),
            deleting: meta.deletion_timestamp.is_some(),
        }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels
            .iter()
            .find(|label| label.0 == key)
            .map(|label| &*label.1)
    }

    pub fn ownership(&self, cluster: &DorisCluster) -> Ownership {
        if self
            .owners
            .iter()
            .any(|owner| Some(&owner.uid) == cluster.metadata.uid.as_ref())
        {
            return Ownership::Ours;
        }
        match self.owners.first() {
            Some(owner) if is_namesake(owner, cluster) => {
                Ownership::Foreign("an earlier DorisCluster of this name".to_owned())
            }
            Some(owner) => Ownership::Foreign(format!("{} {}", owner.kind, owner.name)),
            None if self.label(names::OWNER) == Some(cluster.name()) => Ownership::Orphan,
            None => Ownership::Foreign(format!(
                "someone else: it has no owner and no label {}",
                names::OWNER
            )),
        }
    }

    pub fn is_foreign_to(&self, cluster: &DorisCluster) -> bool {
        matches!(self.ownership(cluster), Ownership::Foreign(_))
    }

    /// Whether its only owner is an earlier cluster of this name, and nobody is deleting it yet.
    pub fn is_left_over(&self, cluster: &DorisCluster) -> bool {
        let is_namesakes = matches!(&self.owners[..], [owner] if is_namesake(owner, cluster));
        is_namesakes && self.is_foreign_to(cluster) && !self.deleting
    }
}

fn is_namesake(owner: &OwnerReference, cluster: &DorisCluster) -> bool {
    owner.kind == "DorisCluster" && owner.name == cluster.name()
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveService {
    pub meta: Meta,
    /// Without our record.
    pub annotations: Labels,
    pub record: ServiceRecord,
    pub shape: ServiceShape,
}

impl LiveService {
    pub fn of(mut service: WireService) -> Option<Self> {
        names::cluster_of(service.metadata.name.as_deref()?)?;
        let mut annotations = service.metadata.annotations.take().unwrap_or_default();
        let record = annotations
            .remove(names::APPLIED)
            .and_then(|text| serde_json::from_str(&text).ok());
        let spec = service.spec?;
        Some(Self {
            meta: Meta::of(service.metadata),
            annotations,
            record: record.unwrap_or_default(),
            shape: ServiceShape {
                type_: spec.type_.unwrap_or_default(),
                ports: spec.ports.unwrap_or_default(),
                selector: spec.selector.unwrap_or_default(),
                session_affinity: spec.session_affinity.unwrap_or_default(),
                load_balancer_ip: spec.load_balancer_ip,
                publish_not_ready_addresses: spec.publish_not_ready_addresses,
            },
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
        names::cluster_of(autoscaler.metadata.name.as_deref()?)?;
        Some(Self {
            spec: normalize(json!(autoscaler.spec)),
            meta: Meta::of(autoscaler.metadata),
        })
    }
}

/// Any claim, since a cluster may mount any.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveClaim {
    pub meta: Meta,
    /// Empty unless it is being deleted.
    pub finalizers: Vec<String>,
    pub size: String,
    pub bound: bool,
    pub shareable: bool,
    pub facts: Option<ClaimFacts>,
}

impl LiveClaim {
    pub fn of(mut claim: WireClaim) -> Option<Self> {
        let spec = claim.spec?;
        let size = spec
            .resources
            .and_then(|resources| resources.requests?.remove("storage"));
        let facts = ClaimFacts::of(&claim.metadata);
        let finalizers = claim.metadata.finalizers.take();
        let meta = Meta::of(claim.metadata);
        Some(Self {
            finalizers: finalizers.filter(|_| meta.deleting).unwrap_or_default(),
            size: size.unwrap_or_default().0,
            bound: claim
                .status
                .and_then(|status| status.phase)
                .is_some_and(|phase| phase == "Bound"),
            shareable: spec
                .access_modes
                .iter()
                .flatten()
                .any(|mode| mode == "ReadWriteMany"),
            facts,
            meta,
        })
    }

    /// The StatefulSet whose labels it has.
    pub fn set(&self) -> Option<&str> {
        self.meta.label(names::OWNER)
    }
}

pub fn conf_files(map: ConfigMap) -> Files {
    let is_conf = |name: &String| {
        Component::ALL
            .iter()
            .any(|&c| file_names(c).contains(&&**name))
    };
    // kubectl puts a file that is not UTF-8 into `binaryData`, and Doris reads it all the same.
    let binary = map
        .binary_data
        .into_iter()
        .flatten()
        .filter(|(name, _)| is_conf(name));
    let binary = binary.map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes.0).into_owned()));
    map.data
        .into_iter()
        .flatten()
        .filter(|(name, _)| is_conf(name))
        .chain(binary)
        .collect()
}

pub fn secret_data(secret: Secret) -> SecretData {
    secret
        .data
        .into_iter()
        .flatten()
        .map(|(key, value)| (key, value.0))
        .collect()
}
