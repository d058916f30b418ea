//! `kmerge.io/keep-removed`: a bundle keeps a certificate for a while after it has left its source.

use std::collections::{BTreeMap, HashSet};

use sha2::{Digest, Sha256};

use super::recipe::Recipe;
use super::task::Task;
use crate::merge::{self, Certificate, Format, Work};
use crate::rules::annotation::{CERTIFICATES, SHARE_KEYS};
use crate::rules::notice::Fault;
use crate::rules::object::{Data, Id};
use crate::rules::offer::Offer;

/// `kmerge.io/certificates`. By key, source and fingerprint: when the certificate left, or 0.
type Record = BTreeMap<String, BTreeMap<String, BTreeMap<String, i64>>>;

pub(super) struct Overlap {
    /// The new value of `kmerge.io/certificates`.
    pub record: Option<String>,
    /// When the bundles next change by themselves.
    pub changes_at: Option<i64>,
}

/// Puts back into `written` each certificate that has left its source in the last `seconds`.
pub(super) fn overlap(
    task: &Task,
    seconds: i64,
    recipes: &BTreeMap<&str, Recipe>,
    written: &mut Data,
    work: &mut Work,
) -> Result<Overlap, Fault> {
    let (primary, now) = (task.primary, task.inputs.now);
    let is_kept = |key: &str| task.settings.format_of(key) == Format::Certificates;
    let (mut record, mut given, mut changes) = (Record::new(), HashSet::new(), Vec::new());
    for (&key, recipe) in recipes
        .iter()
        .filter(|(key, it)| it.is_written && is_kept(key))
    {
        for supply in &recipe.supplies {
            for print in merge::certificates(supply.value).iter().map(fingerprint) {
                given.insert((key, print.clone()));
                let of_key = record.entry(key.to_owned()).or_default();
                of_key
                    .entry(supply.source.to_string())
                    .or_default()
                    .insert(print, 0);
            }
        }
    }
    let before = primary
        .head
        .annotation(CERTIFICATES)
        .and_then(|it| serde_json::from_str(it).ok());
    let before: Record = before.unwrap_or_default();
    for (key, sources) in before.iter().filter(|(key, _)| is_kept(key)) {
        let held = merge::certificates(primary.data.get(key).map_or(&[], Vec::as_slice));
        let held: BTreeMap<_, _> = held.iter().map(|it| (fingerprint(it), it)).collect();
        let mut leaving = String::new();
        for (source, prints) in sources
            .iter()
            .filter(|(source, _)| still_consents(task, source, key))
        {
            for (print, &left) in prints
                .iter()
                .filter(|(print, _)| !given.contains(&(key, (*print).clone())))
            {
                let left = if left == 0 { now } else { left };
                let end = left.saturating_add(seconds);
                if let Some(certificate) = held.get(print).filter(|_| now < end) {
                    leaving += &certificate.pem();
                    changes.push(end);
                    let of_key = record.entry(key.clone()).or_default();
                    of_key
                        .entry(source.clone())
                        .or_default()
                        .insert(print.clone(), left);
                }
            }
        }
        if !leaving.is_empty() {
            let parts = [
                written.get(key).map_or(&[][..], Vec::as_slice),
                leaving.as_bytes(),
            ];
            let merged = merge::merge_within(
                work,
                Format::Certificates,
                &task.settings.options(key, now),
                &parts,
            );
            let (bundle, findings) = merged
                .map_err(|error| Fault::new("TooLarge", format!("key {key}: {}", error.problem)))?;
            changes.extend(findings.changes_at);
            written.insert(key.clone(), bundle);
        }
    }
    Ok(Overlap {
        record: serde_json::to_string(&record).ok(),
        changes_at: changes.into_iter().min(),
    })
}

/// A source that is deleted has withdrawn nothing. One that is refused, or shares less, has.
fn still_consents(task: &Task, source: &str, key: &str) -> bool {
    let (inputs, Some(id)) = (task.inputs, Id::parse(source)) else {
        return false;
    };
    match inputs.sources.iter().find(|it| it.head.id == id) {
        Some(it) if it.head.annotation(SHARE_KEYS).is_none() => true,
        Some(it) => Offer::of(it).is_ok_and(|offer| offer.values.contains_key(key)),
        None => {
            !inputs.refused.contains(&&id)
                && inputs.consent.asks_for(&task.primary.head, &id).is_ok()
        }
    }
}

fn fingerprint(certificate: &Certificate) -> String {
    hex::encode(&Sha256::digest(&certificate.der)[..12])
}
