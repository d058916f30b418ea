//! What a source gives to its groups, after `kmerge.io/share-keys` and `kmerge.io/rename`.

use std::collections::{BTreeMap, HashSet};

use super::annotation::{MAX_GLOBS, ORDER, RENAME, SHARE_KEYS};
use super::list::{entries, is_key, is_key_pattern, matches};
use super::mistakes::too_long;
use super::notice::{Fault, Notice};
use super::object::{Head, Id, Object};

/// One value of one source.
#[derive(Clone, Copy)]
pub(super) struct Supply<'a> {
    pub source: &'a Id,
    /// The key that the value has in the source.
    pub key: &'a str,
    pub value: &'a [u8],
}

pub(super) struct Offer<'a> {
    pub source: &'a Id,
    pub order: i64,
    /// The source's values, by the key that primaries see.
    pub values: BTreeMap<&'a str, Supply<'a>>,
    pub warning: Option<Notice>,
}

impl<'a> Offer<'a> {
    pub(super) fn of(source: &'a Object) -> Result<Self, Fault> {
        Self::read(source)
            .map_err(|why| Fault::of_source("InvalidAnnotation", &source.head.id, why))
    }

    fn read(object: &'a Object) -> Result<Self, String> {
        let (head, source) = (&object.head, &object.head.id);
        if let Some(name) = [ORDER, SHARE_KEYS, RENAME]
            .into_iter()
            .find(|name| head.is_oversized(name))
        {
            return Err(too_long(name));
        }
        let order = head.option(ORDER).map_or(Ok(0), str::parse);
        let order = order.map_err(|_| format!("{ORDER} must be an integer"))?;
        let (is_shared, mut renames) = (shared_keys(head)?, renames(head)?);
        let mut values = BTreeMap::new();
        for (key, value) in object.data.iter().filter(|(key, _)| is_shared(key)) {
            let name = renames
                .remove(key.as_str())
                .map_or(key.as_str(), |(_, name)| name);
            if values.insert(name, Supply { source, key, value }).is_some() {
                return Err(format!("{RENAME} gives two keys the name {name}"));
            }
        }
        let warning = renames.values().min().map(|(place, _)| {
            let what =
                format!("{RENAME}: entry {place} names no key that this source has and shares");
            Notice::of_source("IgnoredAnnotation", source, what)
        });
        Ok(Self {
            source,
            order,
            values,
            warning,
        })
    }
}

/// An empty list shares no key, so that a template that renders to nothing leaks nothing.
fn shared_keys(head: &Head) -> Result<impl Fn(&str) -> bool, String> {
    let list = head.annotation(SHARE_KEYS).unwrap_or("*");
    if let Some(index) = entries(list).position(|entry| !is_key_pattern(entry)) {
        return Err(format!(
            "{SHARE_KEYS}: entry {} is not a key, such as ca.crt or *.pem",
            index + 1
        ));
    }
    let (globs, names): (HashSet<_>, HashSet<_>) =
        entries(list).partition(|entry| entry.contains('*'));
    if globs.len() > MAX_GLOBS {
        return Err(format!(
            "{SHARE_KEYS} has more than {MAX_GLOBS} entries with a *"
        ));
    }
    Ok(move |key: &str| names.contains(key) || globs.iter().any(|glob| matches(glob, key)))
}

/// By old name: the entry's place, and the new name.
fn renames(head: &Head) -> Result<BTreeMap<&str, (usize, &str)>, String> {
    let mut renames = BTreeMap::new();
    for (place, entry) in (1..).zip(entries(head.annotation(RENAME).unwrap_or_default())) {
        let (old, new) = entry
            .split_once('=')
            .map(|(old, new)| (old.trim(), new.trim()))
            .filter(|(old, new)| is_key(old) && is_key(new))
            .ok_or_else(|| {
                format!("{RENAME}: entry {place} is not OLD=NEW, such as ca.crt=bundle.crt")
            })?;
        if renames.insert(old, (place, new)).is_some() {
            return Err(format!(
                "{RENAME}: entry {place} renames a key a second time"
            ));
        }
    }
    Ok(renames)
}
