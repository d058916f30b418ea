//! What the operator remembers, in the annotation [`crate::names::APPLIED`]. Records outlive
//! releases, so fields may be added but never renamed or given a new meaning.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::wire::TemplateOutline;
use crate::api::is_default;
use crate::cluster::model::ServiceShape;

/// A StatefulSet's baseline. It lies outside the pod template, so writing it restarts nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SetRecord {
    /// JSON: the inputs for which `template` stands.
    pub inputs: Box<str>,
    /// Normalized JSON: the template that we applied or adopted. A manual edit is undone by
    /// writing it back, which needs no rendering.
    pub template: Arc<str>,
    /// The value of the cluster's restart annotation that was last acted on.
    pub restarted_at: Option<String>,
    /// The conf's digest, while `enableRestartWhenConfigChange` is on.
    pub conf_digest: Option<String>,
    /// Apache's hash when we adopted the object. If the live hash differs, Apache's operator has been
    /// back, and the record is void.
    pub apache_hash: Option<String>,
    pub conf_in_use: ConfInUse,
}

/// Which conf the pods run on. Doris reads it only when it starts.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct ConfInUse {
    /// The start of the digest of the conf that was seen last.
    pub latest: String,
    /// The same for each process that started on an earlier conf.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    #[serde(borrow)]
    inputs: &'a RawValue,
    #[serde(borrow)]
    template: &'a RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    restarted_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conf_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    apache_hash: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    conf_in_use: ConfInUse,
}

impl SetRecord {
    /// Shares the memory of `live_template` if the recorded one is the same.
    pub fn decode(text: &str, live_template: &Arc<str>) -> Option<Self> {
        let stored: Stored = serde_json::from_str(text).ok()?;
        let template = match stored.template.get() {
            same if same == &**live_template => Arc::clone(live_template),
            other => {
                serde_json::from_str::<TemplateOutline>(other).ok()?;
                other.into()
            }
        };
        Some(Self {
            inputs: stored.inputs.get().into(),
            template,
            restarted_at: stored.restarted_at,
            conf_digest: stored.conf_digest,
            apache_hash: stored.apache_hash,
            conf_in_use: stored.conf_in_use,
        })
    }

    pub fn encode(&self) -> String {
        let encode = || {
            serde_json::to_string(&Stored {
                inputs: serde_json::from_str(&self.inputs)?,
                template: serde_json::from_str(&self.template)?,
                restarted_at: self.restarted_at.clone(),
                conf_digest: self.conf_digest.clone(),
                apache_hash: self.apache_hash.clone(),
                conf_in_use: self.conf_in_use.clone(),
            })
        };
        encode().unwrap_or_default()
    }

    /// The recorded inputs. A conf setting that the recording release did not read yet is taken
    /// from `conf`, so that learning to read it is no change.
    pub fn inputs<I: DeserializeOwned>(&self, conf: &impl Serialize) -> Option<I> {
        serde_json::from_str(&self.inputs).ok().or_else(|| {
            let mut stored: Value = serde_json::from_str(&self.inputs).ok()?;
            let recorded = stored.get_mut("conf")?.as_object_mut()?;
            for (key, value) in serde_json::to_value(conf).ok()?.as_object()? {
                recorded.entry(key).or_insert_with(|| value.clone());
            }
            serde_json::from_value(stored).ok()
        })
    }
}

/// A Service's record. Most need none.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ServiceRecord {
    /// The annotations that came from the spec, and so must go when they leave it.
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: Vec<String>,
    /// What the spec asked for when the Service was adopted with another type or other node
    /// ports. It is left alone for as long as the spec asks for that.
    #[serde(skip_serializing_if = "is_default")]
    pub adopted_against: Option<Box<ServiceShape>>,
    /// The fields that came from `service.spec`, and so must go when they leave it.
    #[serde(skip_serializing_if = "is_default")]
    pub extra: BTreeMap<String, Value>,
}
