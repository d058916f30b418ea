//! From a primary and its sources to the smallest edit that makes the primary right.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::annotation::{ERROR, HASH, MERGED_KEYS, ORDER, SOURCES};
use super::ownership::{self, Origin, Record};
use super::settings::option;
use super::{Head, Secret, Settings};
use crate::merge::{self, Format, MAX_BYTES, Problem};

/// The longest that `kmerge.io/sources` gets.
const MAX_SOURCES_BYTES: usize = 2048;

/// Why a primary keeps its last good data. The message never holds a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub reason: &'static str,
    pub message: String,
}

impl Fault {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }

    pub(super) fn annotation(message: String) -> Self {
        Self::new("InvalidAnnotation", message)
    }

    pub fn token() -> Self {
        Self::new(
            "ServiceAccountToken",
            "a service account token is never a primary",
        )
    }
}

/// What must change on a primary. `None` removes. It has no `Debug`, so that it cannot be logged.
#[derive(Default)]
pub struct Edit {
    pub data: BTreeMap<String, Option<Vec<u8>>>,
    pub annotations: BTreeMap<&'static str, Option<String>>,
}

impl Edit {
    /// Shows `fault` on the primary and changes nothing else.
    pub fn report(primary: &Head, fault: &Fault) -> Self {
        let mut edit = Self::default();
        edit.annotate(primary, ERROR, Some(fault.message.clone()));
        edit
    }

    pub fn is_empty(&self) -> bool {
        self.data.is_empty() && self.annotations.is_empty()
    }

    fn annotate(&mut self, primary: &Head, name: &'static str, value: Option<String>) {
        if primary.annotation(name) != value.as_deref() {
            self.annotations.insert(name, value);
        }
    }

    /// The values that `primary` has after this edit.
    pub fn applied<'a>(&'a self, primary: &'a Secret) -> BTreeMap<&'a str, &'a [u8]> {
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

/// Sorts by `kmerge.io/order`, then as kmerge does, then by namespace.
pub fn in_order<'a>(
    sources: impl IntoIterator<Item = &'a Secret>,
) -> Result<Vec<&'a Secret>, Fault> {
    let mut sources: Vec<&Secret> = sources.into_iter().collect();
    // First, so that the source that a fault names does not depend on the order of arrival.
    sources.sort_by(|one, other| by_name(&one.head, &other.head));
    let mut ranked = Vec::with_capacity(sources.len());
    for source in sources {
        let rank = option(&source.head, ORDER)
            .map_or(Ok(0), str::parse::<i64>)
            .map_err(|_| {
                Fault::annotation(format!(
                    "source {}: {ORDER} must be an integer",
                    source.head.key
                ))
            })?;
        ranked.push((rank, source));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, source)| source).collect())
}

/// kmerge compares namespace and name with nothing between them.
fn by_name(one: &Head, other: &Head) -> Ordering {
    fn joined(head: &Head) -> impl Iterator<Item = u8> {
        head.key.namespace.bytes().chain(head.key.name.bytes())
    }
    joined(one)
        .cmp(joined(other))
        .then_with(|| one.key.cmp(&other.key))
}

/// `sources` are all that the primary may read, [`in_order`].
pub fn plan(primary: &Secret, settings: &Settings, sources: &[&Secret]) -> Result<Edit, Fault> {
    let before = ownership::read(primary);
    let mut record = Record::new();
    let mut edit = Edit::default();
    let mut merged_bytes = 0;

    for (key, suppliers) in settings.suppliers(primary, sources) {
        let format = settings.format_of(key);
        let merged = merge_key(key, format, settings, &suppliers)?;
        merged_bytes += merged.len();
        check_size(merged_bytes)?;
        let current = primary.data.get(key);
        let origin = match (current, before.get(key)) {
            (None, _) | (_, Some(Origin::Added)) => Origin::Added,
            // Taking over must not change a right value, not even its layout.
            (Some(current), Some(Origin::Inherited))
                if *current != merged
                    && merge::same_meaning(format, current, &merged)
                    && ownership::hash_matches(primary) =>
            {
                Origin::Inherited
            }
            _ => Origin::Declared,
        };
        record.insert(key, origin);
        if origin != Origin::Inherited && current != Some(&merged) {
            edit.data.insert(key.to_owned(), Some(merged));
        }
    }

    // A revoked value must not linger. Once it is gone, the key is the user's again.
    for (&key, &origin) in before.iter().filter(|(key, _)| !record.contains_key(*key)) {
        let after = (origin != Origin::Added).then(|| emptied(primary, settings, key));
        if primary
            .data
            .get(key)
            .is_some_and(|current| Some(current) != after.as_ref())
        {
            edit.data.insert(key.to_owned(), after);
        }
    }

    let values = edit.applied(primary);
    check_size(values.values().map(|value| value.len()).sum())?;
    if primary.immutable && !edit.data.is_empty() {
        return Err(Fault::new(
            "Immutable",
            "the primary is immutable, so its data cannot follow the sources; create it again \
             without `immutable`",
        ));
    }
    let hash = ownership::hash(values.into_values());
    edit.annotate(&primary.head, HASH, Some(hash));
    edit.annotate(&primary.head, MERGED_KEYS, Some(ownership::write(&record)));
    edit.annotate(&primary.head, SOURCES, Some(list(sources)));
    edit.annotate(&primary.head, ERROR, None);
    Ok(edit)
}

impl Settings {
    /// Each key that is merged, with the sources that have it.
    pub fn suppliers<'a>(
        &self,
        primary: &Secret,
        sources: &[&'a Secret],
    ) -> BTreeMap<&'a str, Vec<&'a Secret>> {
        let mut suppliers = BTreeMap::<_, Vec<_>>::new();
        for &source in sources {
            for key in source.data.keys() {
                if self.all_keys || primary.data.contains_key(key) {
                    suppliers.entry(key.as_str()).or_default().push(source);
                }
            }
        }
        suppliers
    }
}

fn merge_key(
    key: &str,
    format: Format,
    settings: &Settings,
    suppliers: &[&Secret],
) -> Result<Vec<u8>, Fault> {
    let values = suppliers.iter().filter_map(|source| source.data.get(key));
    let inputs: Vec<&[u8]> = values.map(Vec::as_slice).collect();
    merge::merge(format, &settings.options, &inputs).map_err(|error| {
        let reason = match error.problem {
            Problem::TooLarge => "TooLarge",
            _ => "InvalidSource",
        };
        let source = error.input.and_then(|index| suppliers.get(index));
        let source = source.map(|source| format!("source {}, ", source.head.key));
        let line = error.line.map(|line| format!(", line {line}"));
        let (source, line) = (source.unwrap_or_default(), line.unwrap_or_default());
        Fault::new(
            reason,
            format!("{source}key {key}{line}: {}", error.problem),
        )
    })
}

fn check_size(bytes: usize) -> Result<(), Fault> {
    if bytes > MAX_BYTES {
        let message = "the result is too large: its keys together pass the size limit of 1 MiB";
        return Err(Fault::new("TooLarge", message));
    }
    Ok(())
}

/// The format's empty document, unless the API server would refuse that and so keep the old value.
fn emptied(primary: &Secret, settings: &Settings, key: &str) -> Vec<u8> {
    let format = match (primary.type_.as_str(), key) {
        ("kubernetes.io/dockerconfigjson", ".dockerconfigjson") => Format::DockerConfigJson,
        ("kubernetes.io/dockercfg", ".dockercfg") => Format::Json,
        ("kubernetes.io/ssh-auth", "ssh-privatekey") => return b"\n".to_vec(),
        _ => settings.format_of(key),
    };
    merge::merge(format, &settings.options, &[]).unwrap_or_default()
}

fn list(sources: &[&Secret]) -> String {
    const ROOM_FOR_COUNT: usize = 32;
    let mut names = Vec::new();
    let mut length = 0;
    for source in sources {
        let name = source.head.key.to_string();
        length += name.len() + 1;
        if length > MAX_SOURCES_BYTES - ROOM_FOR_COUNT {
            names.push(format!("+{} more", sources.len() - names.len()));
            break;
        }
        names.push(name);
    }
    names.join(",")
}

#[cfg(test)]
mod tests;
