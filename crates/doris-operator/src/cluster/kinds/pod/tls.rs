//! `spec.tls`: a certificate for FE's query port.

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use rustls::{RootCertStore, client};
use sha2::{Digest, Sha256};

use super::checks::Subject;
use super::inputs::{ServedTls, conf_config_map};
use crate::api::ServerTls;
use crate::cluster::observe::Snapshot;
use crate::doris::{Tls, TlsScope};
use crate::problem::Problems;
use crate::reason::Reason;

/// The authorities are an annotation of each FE pod, and a part of their StatefulSet's record.
const MAX_CA_BYTES: usize = 16 << 10;

pub struct Certificate {
    /// The name that the certificate must have: that of FE's Service.
    name: String,
    set_name: String,
    served: Result<ServedTls, String>,
}

impl Certificate {
    /// `service` is FE's Service, with its namespace.
    pub fn read(spec: &ServerTls, cluster: &str, service: &str, snapshot: &Snapshot) -> Self {
        let (secret, name) = (&spec.secret_name, format!("{service}.svc"));
        let served = check(secret, &name, snapshot);
        Self {
            served: served.map_err(|fault| format!("spec.tls.secretName: Secret {secret} {fault}")),
            set_name: format!("{cluster}-fe"),
            name,
        }
    }

    /// The certificate as FE's template holds it. A certificate that the operator would refuse blocks
    /// FE, and so never reaches it.
    pub fn for_frontends(&self, subject: &Subject, problems: &mut Problems) -> Option<ServedTls> {
        let maps = &subject.snapshot.references.config_maps;
        let files = conf_config_map(subject.spec).and_then(|name| maps.get(name));
        if files.is_some_and(|files| files.contains_key("fe_custom.conf")) {
            let message = "spec.tls: the operator writes fe_custom.conf for it, so move that file's settings to fe.conf";
            problems.block(Reason::InvalidSpec, message.into());
        }
        let served = self.served.clone();
        served
            .map_err(|why| problems.block(Reason::SecretInvalid, why))
            .ok()
    }

    /// An FE serves the certificate that it started with, whose authority may be an earlier one.
    /// While TLS is being turned on, some serve none.
    pub fn for_clients(&self, snapshot: &Snapshot) -> Result<Tls, String> {
        let pods = snapshot.pods_of(&self.set_name);
        let Some(mut trusted) = pods
            .map(|pod| pod.tls_ca.as_deref())
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(Tls::unverified());
        };
        match &self.served {
            Ok(served) => trusted.push(&served.ca),
            Err(why) if trusted.is_empty() => return Err(why.clone()),
            Err(_) => {}
        }
        trusted.sort_unstable();
        trusted.dedup();
        Ok(Tls {
            ca: trusted.join("\n").into(),
            scope: TlsScope::QueryPort(self.name.clone()),
            ..Tls::unverified()
        })
    }
}

/// The error goes on from the Secret's name.
fn check(secret: &str, name: &str, snapshot: &Snapshot) -> Result<ServedTls, String> {
    let data = snapshot
        .references
        .secrets
        .get(secret)
        .ok_or("does not exist")?;
    let file = |key: &str| data.get(key).ok_or(format!("has no key {key}"));
    let certificates = |key: &str| {
        let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(file(key)?).collect();
        (all.ok().filter(|all| !all.is_empty())).ok_or(format!("has no PEM certificate in {key}"))
    };
    let (chain, mut roots) = (certificates("tls.crt")?, RootCertStore::empty());
    roots.add_parsable_certificates(certificates("ca.crt")?);
    let ca = String::from_utf8_lossy(file("ca.crt")?).into_owned();
    if ca.len() > MAX_CA_BYTES {
        return Err(format!(
            "has over {} KiB in ca.crt: keep only the issuer's authority",
            MAX_CA_BYTES >> 10
        ));
    }
    #[allow(deprecated, reason = "ring is the provider that all our crates share")]
    let provider = rustls::crypto::ring::default_provider();
    let key =
        PrivateKeyDer::from_pem_slice(file("tls.key")?).map_err(|_| "has no PEM key in tls.key")?;
    CertifiedKey::from_der(chain.clone(), key, &provider)
        .map_err(|_| "has a tls.key that does not fit its tls.crt")?;
    let unfit = |error| format!("has a certificate that cannot be used: {error}");
    let leaf = ParsedCertificate::try_from(&chain[0]).map_err(unfit)?;
    let algorithms = provider.signature_verification_algorithms.all;
    let verified = client::verify_server_cert_signed_by_trust_anchor(
        &leaf,
        &roots,
        &chain[1..],
        UnixTime::now(),
        algorithms,
    );
    // The library's own text has the present time in it.
    verified.map_err(
        |_| "has a certificate that has expired, or is no server's, or that ca.crt did not sign",
    )?;
    let is_named =
        ServerName::try_from(name).is_ok_and(|it| client::verify_server_name(&leaf, &it).is_ok());
    if !is_named {
        return Err(format!("has a certificate that lacks the name {name}"));
    }
    Ok(ServedTls {
        secret: secret.to_owned(),
        digest: hex::encode(&Sha256::digest(&chain[0])[..8]),
        ca,
    })
}
