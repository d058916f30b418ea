//! The rules for certificates: the overlap of old and new, the first expiry, and a TLS key's fit.

use std::collections::{BTreeMap, HashSet};

use rustls::InconsistentKeys::KeyMismatch;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use sha2::{Digest, Sha256};

use super::attempt::Task;
use super::recipe::Recipe;
use super::values::Values;
use crate::merge::{self, Certificate, Format, Work};
use crate::rules::annotation::{CERTIFICATES, SHARE_KEYS};
use crate::rules::notice::Fault;
use crate::rules::object::Id;
use crate::rules::offer::Offer;
use crate::rules::settings::Settings;

/// `kmerge.io/certificates`. By key, source and fingerprint: when the certificate left, or 0.
type Record = BTreeMap<String, BTreeMap<String, BTreeMap<String, i64>>>;

/// Whether a key's name says that it holds certificates and nothing secret. `ca-key.pem` does not.
pub(super) fn is_bundle(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let has = |names: &[&str]| key.split(['.', '-', '_']).any(|word| names.contains(&word));
    has(&["crt", "cer", "ca", "cacert", "cacerts", "bundle", "trust"]) && !has(&["key"])
}

pub(super) fn first_expiry(data: &BTreeMap<&str, &[u8]>, settings: &Settings) -> Option<i64> {
    let is_wanted = |key: &str| is_bundle(key) || settings.format_of(key) == Format::Certificates;
    let bundles = data.iter().filter(|(key, _)| is_wanted(key));
    bundles
        .flat_map(|(_, value)| merge::certificates(value))
        .map(|it| it.last_second)
        .min()
}

/// A key of a kind that rustls cannot read passes.
pub(super) fn check_key_pair(data: &BTreeMap<&str, &[u8]>) -> Result<(), Fault> {
    let pair = || {
        let certificate = CertificateDer::from_pem_slice(data.get("tls.crt")?).ok()?;
        let key = PrivateKeyDer::from_pem_slice(data.get("tls.key")?).ok()?;
        let key = rustls::crypto::ring::sign::any_supported_type(&key).ok()?;
        Some(rustls::sign::CertifiedKey::new(vec![certificate], key).keys_match())
    };
    match pair() {
        Some(Err(rustls::Error::InconsistentKeys(KeyMismatch))) => Err(Fault::new(
            "KeyMismatch",
            "tls.key does not fit the first certificate of tls.crt; take both from one source",
        )),
        _ => Ok(()),
    }
}

/// Puts back each certificate that has left its source in the last `seconds`.
pub(super) fn overlap(
    task: &Task,
    seconds: i64,
    recipes: &BTreeMap<&str, Recipe>,
    values: &mut Values,
    work: &mut Work,
) -> Result<(), Fault> {
    let (primary, now) = (task.primary, task.inputs.now);
    let is_kept = |key: &str| task.settings.format_of(key) == Format::Certificates;
    let (mut record, mut given) = (Record::new(), HashSet::new());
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
                    values.changes_by(Some(end));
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
                values.written.get(key).map_or(&[][..], Vec::as_slice),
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
            values.changes_by(findings.changes_at);
            values.written.insert(key.clone(), bundle);
        }
    }
    values.certificates = serde_json::to_string(&record).ok();
    Ok(())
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
