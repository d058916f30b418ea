//! Certificates for the TLS tests.

use std::path::PathBuf;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::harness::scratch;

/// A folder with `ca.crt`, and a `.crt` and a `.key` for `server` and for `client`.
pub struct Pki(PathBuf);

impl Pki {
    pub fn new(server_name: &str) -> Self {
        let pki = Self(scratch("pki"));
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "test authority");
        let ca = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        std::fs::write(pki.path("ca.crt"), ca.pem()).unwrap();
        for (file, name) in [("server", server_name), ("client", "operator")] {
            let key = KeyPair::generate().unwrap();
            let certificate = CertificateParams::new([name.to_owned()])
                .unwrap()
                .signed_by(&key, &ca)
                .unwrap();
            std::fs::write(pki.path(&format!("{file}.crt")), certificate.pem()).unwrap();
            std::fs::write(pki.path(&format!("{file}.key")), key.serialize_pem()).unwrap();
        }
        pki
    }

    pub fn path(&self, file: &str) -> String {
        self.0.join(file).display().to_string()
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// A server that demands the client's certificate.
    pub fn server(&self) -> Arc<ServerConfig> {
        let certificate = |file| CertificateDer::from_pem_file(self.path(file)).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate("ca.crt")).unwrap();
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), crate::crypto());
        let config = ServerConfig::builder_with_provider(crate::crypto())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients.build().unwrap())
            .with_single_cert(
                vec![certificate("server.crt")],
                PrivateKeyDer::from_pem_file(self.path("server.key")).unwrap(),
            );
        Arc::new(config.unwrap())
    }
}
