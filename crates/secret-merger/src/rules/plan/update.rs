//! From the values that a primary should hold to the smallest edit of its data.

use super::edit::Edit;
use super::values::check_size;
use crate::merge::{self, Format, Work};
use crate::rules::annotation::{HASH, MERGED_KEYS, OVERWRITE};
use crate::rules::notice::Fault;
use crate::rules::object::{Data, Object};
use crate::rules::ownership::{self, Owned, Record};
use crate::rules::settings::Settings;

/// The edit, and the merged keys that it empties or removes.
pub(super) fn update<'a>(
    primary: &'a Object,
    settings: &Settings,
    values: &'a Data,
    work: &mut Work,
) -> Result<(Edit, Vec<&'a str>), Fault> {
    let before = ownership::read(primary);
    let is_untouched =
        before.values().any(|owned| *owned == Owned::Inherited) && ownership::hash_matches(primary);
    let (mut edit, mut record, mut cleared) = (Edit::default(), Record::new(), Vec::new());

    for (key, value) in values {
        let (key, format, current) = (key.as_str(), settings.format_of(key), primary.data.get(key));
        let is_own = |current: &Vec<u8>| {
            !before.contains_key(key) && current != value && !merge::is_empty(current)
        };
        if current.is_some_and(is_own) && !settings.overwrites {
            let message = format!(
                "key {key} has a value of the primary's own, which the merge would overwrite. Move it \
                 to a source and empty it here, or set {OVERWRITE}: \"true\""
            );
            return Err(Fault::new("OwnValue", message));
        }
        let owned = match (current, before.get(key)) {
            (None, _) | (_, Some(Owned::Added)) => Owned::Added,
            // Taking over from kmerge must not change a right value, not even its layout.
            (Some(current), Some(Owned::Inherited))
                if is_untouched
                    && current != value
                    && merge::same_meaning(work, format, current, value) =>
            {
                Owned::Inherited
            }
            _ => Owned::Declared,
        };
        record.insert(key, owned);
        // A bundle is not written again only to sort it.
        let mut is_same_bundle = |current: &Vec<u8>| {
            format == Format::Certificates
                && before.contains_key(key)
                && merge::same_meaning(work, format, current, value)
        };
        if owned != Owned::Inherited
            && current != Some(value)
            && !current.is_some_and(&mut is_same_bundle)
        {
            if before.contains_key(key)
                && current.is_some_and(|current| !merge::is_empty(current))
                && merge::is_empty(value)
            {
                cleared.push(key);
            }
            edit.data.insert(key.to_owned(), Some(value.clone()));
        }
    }

    // A revoked value must go. After that, the key belongs to the user again.
    for (&key, &owned) in before.iter().filter(|(key, _)| !record.contains_key(*key)) {
        let Some(current) = primary.data.get(key) else {
            continue;
        };
        let after = (owned != Owned::Added).then(|| emptied(primary, settings, key, current, work));
        if Some(current) != after.as_ref() {
            edit.data.insert(key.to_owned(), after);
            cleared.push(key);
        }
    }
    work.spend(0)
        .map_err(|problem| Fault::new("TooLarge", problem.to_string()))?;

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
    Ok((edit, cleared))
}

/// The format's empty document, unless the API server would refuse that and so keep the old value.
fn emptied(
    primary: &Object,
    settings: &Settings,
    key: &str,
    current: &[u8],
    work: &mut Work,
) -> Vec<u8> {
    let format = match (primary.type_.as_str(), key) {
        ("kubernetes.io/dockerconfigjson", ".dockerconfigjson") => Format::DockerConfigJson,
        ("kubernetes.io/dockercfg", ".dockercfg") => Format::DockerCfg,
        ("kubernetes.io/ssh-auth", "ssh-privatekey") => return b"\n".to_vec(),
        _ => settings.format_of(key),
    };
    merge::emptied(work, format, current)
}
