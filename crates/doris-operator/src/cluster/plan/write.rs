//! One request to the API server.

use serde_json::Value;

use crate::cluster::observe::Meta;
use crate::reason::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    StatefulSet,
    Service,
    PersistentVolumeClaim,
    HorizontalPodAutoscaler,
    PodDisruptionBudget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Create(Value),
    /// A JSON merge patch that names the `resourceVersion` that it is for.
    Patch(Value),
    Delete {
        uid: String,
        version: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub kind: ObjectKind,
    pub name: String,
    pub action: Action,
    /// What the write does, in words that hold no value from the spec.
    pub summary: String,
    /// The reason of an event to record once it is done.
    pub event: Option<Reason>,
}

impl Write {
    fn new(kind: ObjectKind, name: &str, action: Action, summary: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            action,
            summary: summary.to_owned(),
            event: None,
        }
    }

    pub fn create(kind: ObjectKind, object: Value) -> Self {
        let name = object["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        Self::new(kind, &name, Action::Create(object), "create")
    }

    pub fn patch(kind: ObjectKind, meta: &Meta, mut patch: Value, summary: &str) -> Self {
        patch["metadata"]["resourceVersion"] = meta.version.0.clone().into();
        Self::new(kind, &meta.name, Action::Patch(patch), summary)
    }

    pub fn delete(kind: ObjectKind, meta: &Meta) -> Self {
        let (uid, version) = (meta.uid.clone(), meta.version.0.clone());
        Self::new(kind, &meta.name, Action::Delete { uid, version }, "delete")
    }

    pub fn with_event(self, reason: Reason) -> Self {
        Self {
            event: Some(reason),
            ..self
        }
    }

    /// Whether the write could destroy something if the cached cluster is outdated.
    pub fn needs_fresh_cluster(&self) -> bool {
        match &self.action {
            Action::Create(_) => false,
            // The garbage collector deletes an object whose owner turns out to be gone.
            Action::Patch(patch) => patch["metadata"].get("ownerReferences").is_some(),
            Action::Delete { .. } => true,
        }
    }
}
