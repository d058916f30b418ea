//! What the last merge recorded on a primary: its keys, its sources and its hash. A restarted
//! controller learns from these what to revoke.

use std::collections::BTreeMap;

use md5::{Digest, Md5};

use super::annotation::{HASH, MERGED_KEYS, SOURCES};
use super::list::entries;
use super::object::{Head, Id, Object};

/// The longest that `kmerge.io/sources` gets.
pub(super) const MAX_SOURCES_BYTES: usize = 2048;

/// How a key came to be merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owned {
    /// The primary had the key, so it is emptied when its last source goes. Written `key`.
    Declared,
    /// We added the key, so it is removed. Written `+key`.
    Added,
    /// As `Declared`, and still laid out as kmerge wrote it. Written `~key`.
    Inherited,
}

pub(super) type Record<'a> = BTreeMap<&'a str, Owned>;

/// The keys that the last merge supplied.
pub(super) fn read(primary: &Object) -> Record<'_> {
    let head = &primary.head;
    let Some(list) = head.annotation(MERGED_KEYS) else {
        // kmerge writes every key and the hash, and none of our annotations.
        let from_kmerge = head.annotation(SOURCES).is_none() && hash_matches(primary);
        let keys = primary.data.keys().filter(|_| from_kmerge);
        return keys.map(|key| (key.as_str(), Owned::Inherited)).collect();
    };
    entries(list)
        .map(|entry| match entry.split_at_checked(1) {
            Some(("+", key)) => (key, Owned::Added),
            Some(("~", key)) => (key, Owned::Inherited),
            _ => (entry, Owned::Declared),
        })
        .collect()
}

pub(super) fn write(record: &Record) -> String {
    let entry = |(key, owned): (&&str, &Owned)| match owned {
        Owned::Declared => (*key).to_owned(),
        Owned::Added => format!("+{key}"),
        Owned::Inherited => format!("~{key}"),
    };
    record.iter().map(entry).collect::<Vec<_>>().join(",")
}

/// Whether nobody has edited a value since the last merge.
pub(super) fn hash_matches(primary: &Object) -> bool {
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

/// The sources of the last merge: those that `kmerge.io/sources` names, and how many more it counts.
pub fn last_sources(primary: &Head) -> (Vec<Id>, usize) {
    let list = primary.annotation(SOURCES).unwrap_or_default();
    let more = list
        .rsplit_once('+')
        .and_then(|(_, more)| more.strip_suffix(" more")?.parse::<u32>().ok());
    (
        entries(list).filter_map(Id::parse).collect(),
        more.unwrap_or(0) as usize,
    )
}

pub(super) fn write_sources<'a>(sources: impl ExactSizeIterator<Item = &'a Id>) -> String {
    const ROOM_FOR_COUNT: usize = 32;
    let (mut names, mut length, count) = (Vec::new(), 0, sources.len());
    for name in sources.map(Id::to_string) {
        length += name.len() + 1;
        if length > MAX_SOURCES_BYTES - ROOM_FOR_COUNT {
            names.push(format!("+{} more", count - names.len()));
            break;
        }
        names.push(name);
    }
    names.join(",")
}
