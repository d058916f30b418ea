//! Which of a primary's keys are merged, as `kmerge.io/merged-keys` records it across restarts.

use std::collections::BTreeMap;

use md5::{Digest, Md5};

use super::Secret;
use super::annotation::{HASH, MERGED_KEYS, SOURCES};
use super::namespaces::entries;

/// How a key came to be merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The primary had it, so it is emptied when its last source goes. Written `key`.
    Declared,
    /// We added it, so it is removed. Written `+key`.
    Added,
    /// As `Declared`, and still laid out as kmerge wrote it. Written `~key`.
    Inherited,
}

pub(super) type Record<'a> = BTreeMap<&'a str, Origin>;

/// The keys that the last merge supplied.
pub(super) fn read(primary: &Secret) -> Record<'_> {
    let head = &primary.head;
    let Some(list) = head.annotation(MERGED_KEYS) else {
        // kmerge writes every key and the hash, and none of our annotations.
        let from_kmerge = head.annotation(SOURCES).is_none() && hash_matches(primary);
        let keys = primary.data.keys().filter(|_| from_kmerge);
        return keys.map(|key| (key.as_str(), Origin::Inherited)).collect();
    };
    entries(list)
        .map(|entry| match entry.split_at_checked(1) {
            Some(("+", key)) => (key, Origin::Added),
            Some(("~", key)) => (key, Origin::Inherited),
            _ => (entry, Origin::Declared),
        })
        .collect()
}

pub(super) fn write(record: &Record) -> String {
    let entry = |(key, origin): (&&str, &Origin)| match origin {
        Origin::Declared => (*key).to_owned(),
        Origin::Added => format!("+{key}"),
        Origin::Inherited => format!("~{key}"),
    };
    record.iter().map(entry).collect::<Vec<_>>().join(",")
}

/// Whether nobody has edited a value since the last merge.
pub(super) fn hash_matches(primary: &Secret) -> bool {
    let actual = || hash(primary.data.values().map(Vec::as_slice));
    primary
        .head
        .annotation(HASH)
        .is_some_and(|stored| stored == actual())
}

/// kmerge's hash, of values in the byte order of their keys.
pub(super) fn hash<'a>(values: impl Iterator<Item = &'a [u8]>) -> String {
    hex::encode(values.fold(Md5::new(), Digest::chain_update).finalize())
}
