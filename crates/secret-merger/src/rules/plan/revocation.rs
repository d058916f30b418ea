//! Notices that a primary which cannot be written still holds something that was taken back.

use std::collections::HashSet;

use crate::rules::notice::Notice;
use crate::rules::object::{Head, Id};
use crate::rules::ownership::last_sources;

/// `present` are the sources that the primary may read now.
pub(super) fn of_sources(primary: &Head, present: &[&Id]) -> Option<Notice> {
    let (named, unnamed) = last_sources(primary);
    let present: HashSet<&Id> = present.iter().copied().collect();
    match named.iter().find(|source| !present.contains(source)) {
        Some(source) => Some(held(format!(
            "the values of {source}, which is no longer a source"
        ))),
        None if present.len() < named.len() + unnamed => {
            Some(held("the values of a source that has gone".to_owned()))
        }
        None => None,
    }
}

pub(super) fn of_key(key: &str) -> Notice {
    held(format!("the key {key}, which no source gives any more"))
}

fn held(what: String) -> Notice {
    Notice::new(
        "RevocationHeld",
        format!("a revocation is held back: the primary still has {what}"),
    )
}
