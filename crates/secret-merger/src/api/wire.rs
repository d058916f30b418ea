//! Secrets and ConfigMaps as the API server sends them.
//!
//! The types here decode only what the rules read. Managed fields and other people's annotations
//! are skipped without being copied, which is most of the cost of a list.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use common::Key;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1;
use kube::Resource;
use kube::api::ObjectMeta;
use serde::de::{Error as _, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::rules::{self, Data, Head, Id, Kind, Object};

/// A Secret or a ConfigMap.
pub trait Mergeable:
    Resource<DynamicType = ()> + Clone + fmt::Debug + Send + Sync + 'static
{
    const KIND: Kind;
}

impl Mergeable for v1::Secret {
    const KIND: Kind = Kind::Secret;
}

impl Mergeable for v1::ConfigMap {
    const KIND: Kind = Kind::ConfigMap;
}

/// An object as a metadata-only list or watch gives it.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "")]
pub struct Listed<K> {
    #[serde(deserialize_with = "metadata")]
    metadata: ObjectMeta,
    #[serde(skip)]
    of: PhantomData<K>,
}

impl<K: Mergeable> Listed<K> {
    /// Its head, if it has an annotation that is meant for us.
    pub fn head(self) -> Option<Head> {
        self.metadata.annotations.as_ref()?;
        Some(head(K::KIND, self.metadata))
    }
}

impl<K: Mergeable> Resource for Listed<K> {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn metadata_api() -> bool {
        true
    }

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

pub(super) fn object(kind: Kind, json: &str) -> serde_json::Result<Object> {
    type Values = BTreeMap<String, Option<String>>;
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Whole {
        #[serde(deserialize_with = "metadata")]
        metadata: ObjectMeta,
        #[serde(default, rename = "type")]
        type_: String,
        #[serde(default)]
        immutable: bool,
        #[serde(default)]
        data: Values,
        #[serde(default)]
        binary_data: Values,
    }
    let whole: Whole = serde_json::from_str(json)?;
    let (text, encoded) = match kind {
        Kind::Secret => (Values::new(), whole.data),
        Kind::ConfigMap => (whole.data, whole.binary_data),
    };
    let mut data: Data = text
        .into_iter()
        .map(|(key, text)| (key, text.unwrap_or_default().into()))
        .collect();
    for (key, value) in encoded {
        let value = STANDARD.decode(value.unwrap_or_default());
        data.insert(
            key,
            value.map_err(|_| serde_json::Error::custom("not base64"))?,
        );
    }
    let mut object = Object {
        head: head(kind, whole.metadata),
        type_: whole.type_,
        immutable: whole.immutable,
        data,
    };
    if object.is_token() {
        object.data.clear();
    }
    Ok(object)
}

fn head(kind: Kind, meta: ObjectMeta) -> Head {
    let id = Id {
        key: Key::of(&meta),
        kind,
    };
    let annotations = meta.annotations.iter().flatten();
    let mut head = Head::new(id, annotations.map(|(name, value)| (&**name, &**value)));
    head.uid = meta.uid.unwrap_or_default();
    head.version = meta.resource_version.unwrap_or_default();
    head
}

fn metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Needed {
        name: Option<String>,
        namespace: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        deletion_timestamp: Option<IgnoredAny>,
        annotations: Option<OurAnnotations>,
    }
    let needed = Needed::deserialize(deserializer)?;
    // A deleted object leaves its group at once, however long a finalizer keeps it.
    let stays = needed.deletion_timestamp.is_none();
    Ok(ObjectMeta {
        name: needed.name,
        namespace: needed.namespace,
        uid: needed.uid,
        resource_version: needed.resource_version,
        annotations: needed
            .annotations
            .map(|ours| ours.0)
            .filter(|ours| stays && !ours.is_empty()),
        ..ObjectMeta::default()
    })
}

#[derive(Default)]
struct OurAnnotations(BTreeMap<String, String>);

impl<'de> Deserialize<'de> for OurAnnotations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for OurAnnotations {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("annotations")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if rules::is_ours(&name) {
                self.0.insert(name, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listed(metadata: serde_json::Value) -> Listed<v1::Secret> {
        serde_json::from_value(json!({ "metadata": metadata })).unwrap()
    }

    #[test]
    fn the_last_applied_annotation_is_never_kept() {
        let listed = listed(json!({"name": "a", "annotations": {
            "kubectl.kubernetes.io/last-applied-configuration": "hunter2",
            "kmerge.io/name": "g",
        }}));
        assert!(!format!("{listed:?}").contains("hunter2"));
        assert!(listed.head().unwrap().is_source_of("g"));
    }

    #[test]
    fn a_secret_that_is_being_deleted_or_has_an_empty_name_is_no_member() {
        let going = json!({"deletionTimestamp": "2025-01-01T00:00:00Z", "annotations": {"kmerge.io/name": "g"}});
        assert!(listed(going).head().is_none());
        let unnamed = listed(json!({"annotations": {"kmerge.io/name": ""}}));
        assert!(!unnamed.head().unwrap().is_source());
    }
}
