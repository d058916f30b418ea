//! Objects as they arrive, decoded only as far as they are read. Most of the operator's CPU time
//! goes into decoding, and most of an object is `managedFields` and containers.

use std::borrow::Cow;
use std::marker::PhantomData;

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetStatus, StatefulSetUpdateStrategy};
use k8s_openapi::api::core::v1::{
    Container, PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus, Pod,
    PodSpec, PodStatus, Service, ServiceSpec,
};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::Resource;
use kube::api::ObjectMeta;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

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
    pub replicas: Option<i32>,
    /// JSON, with any fields that are newer than our Kubernetes types.
    #[serde(deserialize_with = "json_text")]
    pub template: Vec<u8>,
    pub update_strategy: Option<StatefulSetUpdateStrategy>,
    pub volume_claim_templates: Option<Vec<PersistentVolumeClaim>>,
}

/// Unlike a `RawValue`, this also works in a watch event whose `type` comes last.
fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let mut writer = serde_json::Serializer::new(Vec::with_capacity(4096));
    serde_transcode::transcode(deserializer, &mut writer).map_err(D::Error::custom)?;
    Ok(writer.into_inner())
}

#[derive(Deserialize)]
pub struct TemplateOutline {
    #[serde(default, deserialize_with = "metadata")]
    pub metadata: ObjectMeta,
    pub spec: PodOutline,
}

/// All that is read of a pod's spec, here and by [`crate::ops`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodOutline {
    containers: Vec<ContainerOutline>,
    volumes: Vec<VolumeOutline>,
}

#[derive(Clone, Debug, Deserialize)]
struct ContainerOutline {
    name: String,
    image: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VolumeOutline {
    name: String,
    persistent_volume_claim: Option<IgnoredAny>,
}

impl PodOutline {
    pub fn image(&self, container: &str) -> Option<&str> {
        self.containers
            .iter()
            .find(|c| c.name == container)?
            .image
            .as_deref()
    }

    pub fn claim_volumes(&self) -> Vec<String> {
        let claims = self
            .volumes
            .iter()
            .filter(|volume| volume.persistent_volume_claim.is_some());
        claims.map(|volume| volume.name.clone()).collect()
    }

    pub fn into_spec(self) -> PodSpec {
        let container = |ContainerOutline { name, image }| Container {
            name,
            image,
            ..Container::default()
        };
        PodSpec {
            containers: self.containers.into_iter().map(container).collect(),
            ..PodSpec::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use kube::api::WatchEvent;
    use serde_json::json;

    use super::*;
    use crate::crd::Component;
    use crate::live::{LivePod, LiveSet};
    use crate::ops::{PodFacts, SetFacts};
    use crate::render::{self, Inputs, Mount};

    /// Fails when `ops` starts to read a field that is not decoded.
    #[test]
    fn facts_from_an_outline_equal_those_from_the_whole_object() {
        let mut inputs = Inputs::default();
        inputs.spec.image = "doris:be-2.1.8".into();
        inputs.data.push(Mount {
            name: "data".into(),
            path: "/opt/apache-doris/be/storage".into(),
        });
        let template = render::template("db", Component::Be, &inputs);
        let set = json!({
            "metadata": {"name": "db-be", "uid": "u", "generation": 2},
            "spec": {"replicas": 3, "template": template, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]},
            "status": {"replicas": 3, "observedGeneration": 2, "updateRevision": "r"},
        });
        let event = json!({"object": set, "type": "ADDED"}).to_string();
        let Ok(WatchEvent::Added(wire)) = serde_json::from_str(&event) else {
            panic!("the event must decode");
        };
        let live = LiveSet::of(wire, None).unwrap();
        assert_eq!(
            live.facts,
            SetFacts::of(&serde_json::from_value(set).unwrap())
        );
        assert_eq!(*live.template, template.to_string());

        let mut pod = template;
        pod["metadata"]["name"] = "db-be-1".into();
        pod["status"] = json!({"podIP": "192.0.2.1"});
        let live = LivePod::of(WirePod::deserialize(&pod).unwrap()).unwrap();
        assert_eq!(
            Some(live.facts),
            PodFacts::of(&serde_json::from_value(pod).unwrap())
        );
    }
}
