//! Objects as they arrive, decoded only as far as they are read. Most of the operator's CPU time
//! goes into decoding, and most of an object is `managedFields` and containers.

use std::borrow::Cow;
use std::marker::PhantomData;

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetStatus, StatefulSetUpdateStrategy};
use k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus, Pod, PodStatus,
    Service, ServiceSpec,
};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, OwnerReference, Time};
use kube::Resource;
use kube::api::ObjectMeta;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::cluster::model::{Mount, Role};
use crate::names::Labels;

/// A `K` whose spec and status are decoded as other types.
#[derive(Clone, Debug, Deserialize)]
pub struct Wire<K, Spec, Status = IgnoredAny> {
    #[serde(default, deserialize_with = "metadata")]
    pub metadata: ObjectMeta,
    pub spec: Option<Spec>,
    pub status: Option<Status>,
    #[serde(skip)]
    kind: PhantomData<K>,
}

pub type WireSet = Wire<StatefulSet, SetSpec, StatefulSetStatus>;
pub type WirePod = Wire<Pod, PodOutline, PodStatus>;
pub type WireService = Wire<Service, ServiceSpec>;
pub type WireBudget = Wire<PodDisruptionBudget, PodDisruptionBudgetSpec>;
pub type WireClaim =
    Wire<PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus>;

impl<K: Resource<DynamicType = ()>, Spec, Status> Resource for Wire<K, Spec, Status> {
    type DynamicType = ();
    type Scope = K::Scope;

    fn kind(_: &()) -> Cow<'_, str> {
        K::kind(&())
    }

    fn group(_: &()) -> Cow<'_, str> {
        K::group(&())
    }

    fn version(_: &()) -> Cow<'_, str> {
        K::version(&())
    }

    fn plural(_: &()) -> Cow<'_, str> {
        K::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

fn metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Read {
        name: Option<String>,
        namespace: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        generation: Option<i64>,
        creation_timestamp: Option<Time>,
        deletion_timestamp: Option<Time>,
        labels: Option<Labels>,
        annotations: Option<Labels>,
        owner_references: Option<Vec<OwnerReference>>,
        finalizers: Option<Vec<String>>,
    }
    Read::deserialize(deserializer).map(|read| ObjectMeta {
        name: read.name,
        namespace: read.namespace,
        uid: read.uid,
        resource_version: read.resource_version,
        generation: read.generation,
        creation_timestamp: read.creation_timestamp,
        deletion_timestamp: read.deletion_timestamp,
        labels: read.labels,
        annotations: read.annotations,
        owner_references: read.owner_references,
        finalizers: read.finalizers,
        ..ObjectMeta::default()
    })
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetSpec {
    pub replicas: Option<u32>,
    #[serde(default)]
    pub selector: LabelSelector,
    /// The pod template, with any fields that are newer than our Kubernetes types.
    pub template: JsonText,
    pub update_strategy: Option<StatefulSetUpdateStrategy>,
    pub volume_claim_templates: Option<Vec<PersistentVolumeClaim>>,
}

/// Any value, as compact JSON. Unlike a `RawValue`, it also works in a watch event whose `type`
/// comes last.
#[derive(Clone, Debug)]
pub struct JsonText(pub Box<[u8]>);

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut writer = serde_json::Serializer::new(Vec::with_capacity(4096));
        serde_transcode::transcode(deserializer, &mut writer).map_err(D::Error::custom)?;
        Ok(Self(writer.into_inner().into()))
    }
}

#[derive(Deserialize)]
pub struct TemplateOutline {
    #[serde(default, deserialize_with = "metadata")]
    pub metadata: ObjectMeta,
    pub spec: PodOutline,
}

/// All that is read of a pod's spec.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodOutline {
    containers: Vec<ContainerOutline>,
    volumes: Vec<VolumeOutline>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerOutline {
    name: String,
    image: String,
    volume_mounts: Vec<MountOutline>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MountOutline {
    name: String,
    mount_path: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VolumeOutline {
    name: String,
    persistent_volume_claim: Option<IgnoredAny>,
}

impl PodOutline {
    /// Doris's container. It is found by name, since a mesh may put its sidecar first.
    fn main(&self) -> Option<(Role, &ContainerOutline)> {
        self.containers.iter().find_map(|container| {
            let role = (Role::ALL.into_iter()).find(|role| role.name() == container.name)?;
            Some((role, container))
        })
    }

    pub fn role(&self) -> Option<Role> {
        Some(self.main()?.0)
    }

    pub fn image(&self) -> &str {
        self.main().map_or("", |(_, main)| &main.image)
    }

    pub fn mounts(&self) -> impl Iterator<Item = Mount> {
        let mounts = (self.main().into_iter()).flat_map(|(_, main)| &main.volume_mounts);
        mounts.map(|mount| Mount {
            name: mount.name.clone(),
            path: mount.mount_path.clone(),
        })
    }

    /// The pod's volumes that are claims. The path is empty if Doris's container does not mount one.
    pub fn claims(&self) -> Vec<Mount> {
        let volumes = self.volumes.iter();
        let claims = volumes.filter(|volume| volume.persistent_volume_claim.is_some());
        let mount = |volume: &VolumeOutline| {
            let mounted = self.mounts().find(|mount| mount.name == volume.name);
            mounted.unwrap_or_else(|| Mount {
                name: volume.name.clone(),
                path: String::new(),
            })
        };
        claims.map(mount).collect()
    }
}
