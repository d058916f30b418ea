//! secret-merger's fixtures, demo, benchmark and fault scenarios.

mod bench;
mod churn;
mod demo;
pub mod heavy;
mod scenarios;
mod stress;
mod world;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub use self::bench::bench;
pub use self::churn::churn;
pub use self::demo::demo;
pub use self::scenarios::scenarios;
pub use self::stress::{growth, stress};
use crate::harness::Api;

pub const CONTROLLER: &str = "secret-merger";
pub const ERROR: &str = "kmerge.io/error";
pub const WARNINGS: &str = "kmerge.io/warnings";
pub const FROM: &str = "namespace.kmerge.io/from";
pub const TO: &str = "namespace.kmerge.io/to";

/// A Secret in the making.
#[derive(Clone)]
pub struct Secret(pub Value);

impl Secret {
    /// One that is in no group.
    pub fn plain(name: &str) -> Self {
        Self(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}))
    }

    pub fn source(name: &str, group: &str) -> Self {
        Self::plain(name).annotated("kmerge.io/name", group)
    }

    pub fn primary(name: &str, group: &str) -> Self {
        Self::source(name, group).annotated("kmerge.io/primary", "")
    }

    /// A primary whose key `k` joins its sources' values as they are.
    pub fn joining(name: &str, group: &str) -> Self {
        Self::primary(name, group).of_type("text").with("k", "")
    }

    pub fn annotated(mut self, name: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][name] = json!(value);
        self
    }

    pub fn of_type(self, type_: &str) -> Self {
        self.annotated("kmerge.io/type", type_)
    }

    pub fn with(mut self, key: &str, value: impl AsRef<[u8]>) -> Self {
        self.0["data"][key] = json!(BASE64_STANDARD.encode(value));
        self
    }

    /// Sets a top-level field, such as `type`.
    pub fn field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0[name] = value.into();
        self
    }

    #[track_caller]
    pub fn apply(self, to: &Api) -> Value {
        to.apply(self.0)
    }
}

/// A Secret's values, as text.
pub fn values(secret: &Value) -> BTreeMap<String, String> {
    let decode = |(key, value): (&String, &Value)| {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
        (
            key.clone(),
            String::from_utf8_lossy(&bytes.unwrap()).into_owned(),
        )
    };
    secret["data"]
        .as_object()
        .into_iter()
        .flatten()
        .map(decode)
        .collect()
}

pub fn value(secret: &Value, key: &str) -> Option<String> {
    values(secret).remove(key)
}

pub fn annotation<'a>(secret: &'a Value, name: &str) -> Option<&'a str> {
    secret["metadata"]["annotations"][name].as_str()
}

/// What tests do to the Secrets of a namespace.
pub trait Secrets {
    fn set(&self, name: &str, key: &str, value: impl AsRef<[u8]>);
    /// `None` removes the annotation.
    fn annotate(&self, name: &str, annotation: &str, value: Option<&str>);
    /// Waits until a primary has been merged without an error, and has `expected` under `key`.
    fn wait_for_value(&self, name: &str, key: &str, expected: &str) -> Value;
    /// Waits until a primary shows an error that contains `part`.
    fn wait_for_error(&self, name: &str, part: &str) -> Value;
}

impl Secrets for Api {
    #[track_caller]
    fn set(&self, name: &str, key: &str, value: impl AsRef<[u8]>) {
        self.patch(
            "Secret",
            name,
            json!({"data": {key: BASE64_STANDARD.encode(value)}}),
        );
    }

    #[track_caller]
    fn annotate(&self, name: &str, annotation: &str, value: Option<&str>) {
        self.patch(
            "Secret",
            name,
            json!({"metadata": {"annotations": {annotation: value}}}),
        );
    }

    #[track_caller]
    fn wait_for_value(&self, name: &str, key: &str, expected: &str) -> Value {
        self.wait(
            "Secret",
            name,
            &format!("{key} to be {expected:?}"),
            |secret| {
                value(secret, key).as_deref() == Some(expected)
                    && annotation(secret, "kmerge.io/sources").is_some()
                    && annotation(secret, ERROR).is_none()
            },
        )
    }

    #[track_caller]
    fn wait_for_error(&self, name: &str, part: &str) -> Value {
        self.wait(
            "Secret",
            name,
            &format!("an error with {part:?}"),
            |secret| annotation(secret, ERROR).is_some_and(|error| error.contains(part)),
        )
    }
}
