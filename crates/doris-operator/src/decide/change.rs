//! One write to the API server.

use serde_json::{Value, json};

use crate::crd::{Component, DorisCluster};
use crate::live::{Meta, Ownership};
use crate::names::Labels;
use crate::render::objects;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    StatefulSet,
    Service,
    PersistentVolumeClaim,
    HorizontalPodAutoscaler,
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
pub struct Change {
    pub component: Component,
    pub kind: Kind,
    pub name: String,
    pub action: Action,
    /// What it does, in words that hold no value from the spec.
    pub summary: String,
    /// The reason of an event to record once it is done.
    pub event: Option<&'static str>,
    /// It could destroy something if the cached DorisCluster is outdated, so that is read live first.
    pub needs_fresh_cluster: bool,
}

impl Change {
    fn new(component: Component, kind: Kind, name: &str, action: Action, summary: &str) -> Self {
        Self {
            component,
            kind,
            name: name.to_owned(),
            needs_fresh_cluster: matches!(action, Action::Delete { .. }),
            action,
            summary: summary.to_owned(),
            event: None,
        }
    }

    pub fn create(component: Component, kind: Kind, object: Value) -> Self {
        let name = object["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        Self::new(component, kind, &name, Action::Create(object), "create")
    }

    pub fn patch(
        component: Component,
        kind: Kind,
        meta: &Meta,
        mut patch: Value,
        summary: &str,
    ) -> Self {
        patch["metadata"]["resourceVersion"] = meta.version.0.clone().into();
        // The garbage collector deletes an object whose owner turns out to be gone.
        let sets_owner = patch["metadata"].get("ownerReferences").is_some();
        let change = Self::new(component, kind, &meta.name, Action::Patch(patch), summary);
        Self {
            needs_fresh_cluster: sets_owner,
            ..change
        }
    }

    pub fn delete(component: Component, kind: Kind, meta: &Meta) -> Self {
        Self::new(
            component,
            kind,
            &meta.name,
            Action::Delete {
                uid: meta.uid.clone(),
                version: meta.version.0.clone(),
            },
            "delete",
        )
    }

    pub fn with_event(self, reason: &'static str) -> Self {
        Self {
            event: Some(reason),
            ..self
        }
    }
}

/// A patch of one of a cluster's children, built up part by part.
pub struct Edit<'a> {
    meta: &'a Meta,
    pub patch: Value,
    summary: Vec<String>,
}

impl<'a> Edit<'a> {
    /// Starts with whatever it takes to give the child `labels` and its owner.
    pub fn new(cluster: &DorisCluster, meta: &'a Meta, labels: &Labels) -> Self {
        let mut edit = Self {
            meta,
            patch: json!({}),
            summary: Vec::new(),
        };
        if meta.ownership(cluster) == Ownership::Orphan {
            edit.patch["metadata"]["ownerReferences"] = json!([objects::owner(cluster)]);
            edit.note("set its owner");
        }
        if labels
            .iter()
            .any(|(key, value)| meta.label(key) != Some(value))
        {
            edit.patch["metadata"]["labels"] = json!(labels);
            edit.note("restore its labels");
        }
        edit
    }

    pub fn note(&mut self, what: impl Into<String>) {
        self.summary.push(what.into());
    }

    /// Patches the spec from `old` to `new`. Fields that neither has stay as they are.
    pub fn set_spec(&mut self, old: &Value, new: &Value) {
        if let Some(patch) = common::status::merge_patch(old, new) {
            self.patch["spec"] = patch;
            self.note(format!("change {}", differences(old, new)));
        }
    }

    pub fn finish(self, component: Component, kind: Kind) -> Option<Change> {
        let summary = self.summary.join("; ");
        (!summary.is_empty())
            .then(|| Change::patch(component, kind, self.meta, self.patch, &summary))
    }
}

/// The fields in which two objects differ, without their values.
pub fn differences(old: &Value, new: &Value) -> String {
    fn walk(path: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
        let join = |key: &str| {
            if path.is_empty() {
                key.to_owned()
            } else {
                format!("{path}.{key}")
            }
        };
        match (old, new) {
            _ if old == new => {}
            (Value::Object(before), Value::Object(after)) => {
                let added = after.keys().filter(|key| !before.contains_key(*key));
                before
                    .keys()
                    .chain(added)
                    .for_each(|key| walk(&join(key), &old[key], &new[key], found));
            }
            (Value::Array(before), Value::Array(after))
                if before.len() == 1 && after.len() == 1 =>
            {
                walk(&format!("{path}[0]"), &old[0], &new[0], found);
            }
            _ => found.push(path.to_owned()),
        }
    }
    let mut found = Vec::new();
    walk("", old, new, &mut found);
    found.join(", ")
}
