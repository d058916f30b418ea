//! An object's metadata, and who owns the object.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};

use crate::cluster::model::Cluster;
use crate::names::{self, Labels};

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
    /// The object's labels, as far as we set them.
    pub labels: Vec<(&'static str, String)>,
    pub owners: Vec<OwnerReference>,
    pub deleting: bool,
}

/// Who owns an object that has one of a cluster's names.
#[derive(Debug, PartialEq)]
pub enum Ownership {
    Ours,
    /// The object has our labels and no owner, as after a restore or an orphaning delete.
    Orphan,
    /// The object is somebody else's. The text finishes "it belongs to …".
    Foreign(String),
}

impl Meta {
    pub(super) fn of(meta: ObjectMeta) -> Self {
        let mut labels = meta.labels.unwrap_or_default();
        Self {
            name: meta.name.unwrap_or_default(),
            uid: meta.uid.unwrap_or_default(),
            version: Version(meta.resource_version.unwrap_or_default()),
            labels: (names::LABELS.into_iter())
                .filter_map(|key| Some((key, labels.remove(key)?)))
                .collect(),
            owners: meta.owner_references.unwrap_or_default(),
            deleting: meta.deletion_timestamp.is_some(),
        }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        let found = self.labels.iter().find(|label| label.0 == key);
        found.map(|label| &*label.1)
    }

    pub fn has_labels(&self, labels: &Labels) -> bool {
        (labels.iter()).all(|(key, value)| self.label(key) == Some(value))
    }

    pub fn is_owned_by_a_cluster(&self) -> bool {
        (self.owners.iter()).any(|owner| names::CLUSTER_KINDS.contains(&&*owner.kind))
    }

    /// Whether the object could be a cluster's child. Of any other, only the metadata is kept.
    pub(super) fn may_be_a_clusters(&self) -> bool {
        self.is_owned_by_a_cluster()
            || self.label(names::OWNER).is_some()
            || self.label(names::disaggregated::CLUSTER).is_some()
    }

    pub fn ownership(&self, cluster: &Cluster) -> Ownership {
        let uid = cluster.meta.uid.as_ref();
        if self.owners.iter().any(|owner| Some(&owner.uid) == uid) {
            return Ownership::Ours;
        }
        let label = cluster.owner_label;
        Ownership::Foreign(match self.owners.first() {
            Some(owner) if is_namesake(owner, cluster) => {
                format!("an earlier {} of this name", owner.kind)
            }
            Some(owner) => format!("{} {}", owner.kind, owner.name),
            None if self.label(label) == Some(cluster.name()) => return Ownership::Orphan,
            None => format!("someone else: it has no owner and no label {label}"),
        })
    }

    pub fn is_foreign_to(&self, cluster: &Cluster) -> bool {
        matches!(self.ownership(cluster), Ownership::Foreign(_))
    }

    /// Whether the object's only owner is an earlier cluster of this name, and nobody is deleting it
    /// yet.
    pub fn is_left_over(&self, cluster: &Cluster) -> bool {
        let is_namesakes = matches!(&self.owners[..], [owner] if is_namesake(owner, cluster));
        is_namesakes && self.is_foreign_to(cluster) && !self.deleting
    }
}

fn is_namesake(owner: &OwnerReference, cluster: &Cluster) -> bool {
    owner.kind == cluster.resource.kind && owner.name == cluster.name()
}
