//! The rules for certificates: which keys are bundles, the first expiry, and a TLS key's fit.

use std::collections::BTreeMap;

use rustls::InconsistentKeys::KeyMismatch;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::merge::{self, Format};
use crate::rules::notice::Fault;
use crate::rules::settings::Settings;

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
