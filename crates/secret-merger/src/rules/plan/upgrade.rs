//! Keeps the data of a primary that kmerge or release 0.1 has merged, where today's rules would
//! change it.

use std::collections::BTreeMap;

use super::Origin;
use super::edit::Edit;
use crate::merge::{self, Format};
use crate::rules::annotation::{HASH, RULES, SOURCES};
use crate::rules::notice::Fault;
use crate::rules::object::{Head, Id, Object};

/// The value of `kmerge.io/rules`.
pub(super) const VERSION: &str = "2";

const ADVICE: &str = "It was merged under earlier defaults, and `secret-merger pin` prints the annotations that keep it as it is";

/// Whether the primary was last merged under earlier rules.
pub(in crate::rules) fn is_unreviewed(primary: &Head) -> bool {
    primary.annotation(HASH).is_some() && primary.annotation(RULES).is_none()
}

/// The command that lets today's rules change the primary.
fn accept_command(primary: &Id) -> String {
    let (kind, common::Key { namespace, name }) = (primary.kind.name(), &primary.key);
    format!("kubectl annotate {kind} -n {namespace} {name} {RULES}={VERSION}")
}

/// A change passes only if it can have no other cause than a source's new value.
pub(super) fn check(
    primary: &Object,
    edit: &Edit,
    sources: &str,
    origins: &BTreeMap<String, Option<Origin>>,
) -> Result<(), Fault> {
    use Format::{Certificates, Env, Json, Pem, Replace, Text, Toml};
    let is_routine = |key: &str, value: &Option<Vec<u8>>| {
        primary.head.annotation(SOURCES) == Some(sources)
            && value.as_ref().is_some_and(|value| !merge::is_empty(value))
            && matches!(
                origins.get(key),
                Some(Some(Origin::Merge {
                    format: Text | Replace | Json | Toml | Env | Pem | Certificates,
                    ..
                }))
            )
    };
    let mut changes = edit.data.iter().filter(|_| is_unreviewed(&primary.head));
    changes
        .find(|(key, value)| !is_routine(key, value))
        .map_or(Ok(()), |(key, _)| {
            let accept = accept_command(&primary.head.id);
            Err(Fault::new(
                "NotPinned",
                format!("key {key} would change; to accept that, run `{accept}`"),
            ))
        })
}

pub(super) fn with_advice(primary: &Head, mut fault: Fault) -> Fault {
    if is_unreviewed(primary) && (fault.reason == "NotPinned" || fault.clash.is_some()) {
        fault.message.extend([". ", ADVICE]);
    }
    fault
}
