//! Patches of a cluster's children.

use serde_json::{Value, json};

use super::manifests;
use crate::cluster::model::Cluster;
use crate::cluster::observe::{Meta, Ownership};
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names::Labels;

/// A patch of one of a cluster's children, built up part by part.
pub struct Edit<'a> {
    meta: &'a Meta,
    pub patch: Value,
    summary: Vec<String>,
}

impl<'a> Edit<'a> {
    /// Starts with whatever it takes to give the child `labels` and its owner.
    pub fn new(cluster: &Cluster, meta: &'a Meta, labels: &Labels) -> Self {
        let mut edit = Self {
            meta,
            patch: json!({}),
            summary: Vec::new(),
        };
        if meta.ownership(cluster) == Ownership::Orphan {
            edit.patch["metadata"]["ownerReferences"] = json!([manifests::owner(cluster)]);
            edit.note("set its owner");
        }
        if !meta.has_labels(labels) {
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

    pub fn finish(self, kind: ObjectKind) -> Option<Write> {
        let summary = self.summary.join("; ");
        (!summary.is_empty()).then(|| Write::patch(kind, self.meta, self.patch, &summary))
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
