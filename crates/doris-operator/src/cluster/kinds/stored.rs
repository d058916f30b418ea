//! A cluster's resource as it is stored, which may not be one that we can read.

use kube::api::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ClusterKind;
use crate::api::Findings;
use crate::cluster::observe::{JsonText, Summary, Wire};

/// Decodes whatever the spec holds, so that one cluster cannot fail a list of all.
pub type Raw<K> = Wire<K, JsonText, Value>;

pub struct Stored<K: ClusterKind> {
    pub meta: ObjectMeta,
    /// As text the spec takes a tenth of the memory, so each pass decodes it.
    spec: Option<JsonText>,
    pub status: Option<K::Status>,
}

impl<K: ClusterKind> Stored<K> {
    pub fn of(raw: Raw<K>) -> Self {
        Self {
            meta: raw.metadata,
            spec: raw.spec,
            status: (raw.status).and_then(|status| serde_json::from_value(status).ok()),
        }
    }

    /// The error names the field that cannot be read.
    pub fn spec(&self) -> Result<K::Spec, String> {
        let Some(JsonText(text)) = &self.spec else {
            return Ok(K::Spec::default());
        };
        serde_json::from_slice(text)
            .or_else(|_| decode(&serde_json::from_slice(text).unwrap_or_default()))
    }

    /// The fields of the spec that `schema` lacks.
    pub fn unknown_fields(&self, schema: &Value) -> Vec<String> {
        let spec = (self.spec.as_ref()).and_then(|text| serde_json::from_slice(&text.0).ok());
        let mut findings = Findings::default();
        findings.check("spec", &spec.unwrap_or_default(), schema);
        findings.dropped
    }

    /// The size of the spec as JSON.
    pub fn spec_bytes(&self) -> usize {
        self.spec.as_ref().map_or(0, |text| text.0.len())
    }

    /// Empty if the spec holds none.
    pub fn password(&self) -> String {
        (self.spec()).map_or(String::new(), |spec| K::password(&spec).to_owned())
    }
}

impl<K: ClusterKind> Summary for Stored<K> {
    fn version(&self) -> &str {
        self.meta.resource_version.as_deref().unwrap_or_default()
    }

    fn is_news(&self, old: &Self) -> bool {
        let (new, old) = (&self.meta, &old.meta);
        (&new.uid, new.generation, &new.annotations) != (&old.uid, old.generation, &old.annotations)
            || self.status.is_none()
    }
}

/// The decoder's own message quotes the value, which may be a password.
fn decode<T: DeserializeOwned>(spec: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(spec).map_err(|error| {
        let path = error.path().to_string();
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        // serde's path ends at a struct with flattened fields, so its fields are tried one by one.
        let fields = spec.pointer(&pointer).and_then(Value::as_object);
        let fails_alone = |key: &&String| {
            let mut probe = spec.clone();
            let Some(part) = probe.pointer_mut(&pointer) else {
                return false;
            };
            *part = json!({"image": "", "name": "", "uniqueId": "", *key: part[*key]});
            serde_path_to_error::deserialize::<_, T>(&probe)
                .is_err_and(|it| it.path().to_string() == path)
        };
        let missing = error.inner().to_string();
        let missing = missing
            .strip_prefix("missing field `")
            .map(|it| it.trim_end_matches('`'));
        let field = fields.and_then(|fields| fields.keys().find(fails_alone));
        let field = field
            .map(String::as_str)
            .or(missing)
            .map(|field| format!(".{field}"));
        format!(
            "spec.{path}{}: it is missing, of the wrong type or out of range",
            field.unwrap_or_default()
        )
    })
}
