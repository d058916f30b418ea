//! A change to a primary.

use std::collections::BTreeMap;

use crate::rules::object::{Head, Object};

/// What must change on a primary. `None` removes. It has no `Debug`, so that it cannot be logged.
#[derive(Default)]
pub struct Edit {
    pub data: BTreeMap<String, Option<Vec<u8>>>,
    pub annotations: BTreeMap<&'static str, Option<String>>,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        self.data.is_empty() && self.annotations.is_empty()
    }

    pub(super) fn annotate(&mut self, primary: &Head, name: &'static str, value: Option<String>) {
        if primary.annotation(name) != value.as_deref() {
            self.annotations.insert(name, value);
        }
    }

    /// `primary` as the API server would hold it after this edit, but for removed annotations.
    pub fn result(&self, primary: &Object) -> Object {
        let data = self
            .applied(primary)
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()));
        let mut after = Object {
            data: data.collect(),
            ..primary.clone()
        };
        for (name, value) in &self.annotations {
            after.head.set(name, value.as_deref().unwrap_or_default());
        }
        after
    }

    /// The values that `primary` has after this edit.
    pub fn applied<'a>(&'a self, primary: &'a Object) -> BTreeMap<&'a str, &'a [u8]> {
        let kept = primary
            .data
            .iter()
            .filter(|(key, _)| !self.data.contains_key(*key));
        let set = self
            .data
            .iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)));
        kept.chain(set)
            .map(|(key, value)| (key.as_str(), value.as_slice()))
            .collect()
    }
}
