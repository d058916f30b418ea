//! Spring reads `a.b: 1` and `a: {b: 1}` as one setting. A merge would keep both, and the earlier
//! one could win.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::merge::Error;
use crate::merge::tree::Node;

const TWO_SPELLINGS: &str = "it sets what an earlier source sets, but one writes the key as a.b and \
                             the other nests it; spell both the same way";

/// The settings of the inputs so far, as hashes.
#[derive(Default)]
pub(super) struct Paths {
    hasher: RandomState,
    /// By the path split at its dots: the path as it is written, and the value.
    settings: HashMap<u64, (u64, u64)>,
}

impl Paths {
    /// Takes in the documents of one input.
    pub(super) fn add(&mut self, documents: &[Node]) -> Result<(), Error> {
        let mut settings = Vec::new();
        for document in documents {
            self.collect(document, (0, 0), &mut settings);
        }
        let clashes = |(path, (written, value)): &(u64, (u64, u64))| {
            (self.settings.get(path))
                .is_some_and(|earlier| earlier.0 != *written && earlier.1 != *value)
        };
        if settings.iter().any(clashes) {
            return Err(Error::conflict(TWO_SPELLINGS));
        }
        self.settings.extend(settings);
        Ok(())
    }

    fn collect(&self, node: &Node, (path, written): (u64, u64), into: &mut Vec<(u64, (u64, u64))>) {
        let Node::Map(entries) = node else {
            return into.push((path, (written, self.hasher.hash_one(node))));
        };
        let step = |path: u64, name: &str| self.hasher.hash_one((path, name));
        for (key, value) in entries.iter() {
            let name = key.meaning().trim_matches('"');
            let paths = (name.split('.').fold(path, step), step(written, name));
            self.collect(value, paths, into);
        }
    }
}
