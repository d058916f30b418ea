//! The HTTP client under the ClickHouse client, and whom it trusts.

use std::time::Duration;

use anyhow::{Context, ensure};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};

/// Under the three seconds after which ClickHouse 23 closes an idle connection.
const IDLE: Duration = Duration::from_secs(2);

pub(in crate::store) fn client(
    is_https: bool,
    ca: Option<&str>,
) -> anyhow::Result<clickhouse::Client> {
    let mut roots = RootCertStore::empty();
    if let Some(pem) = ca {
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            let certificate = certificate
                .ok()
                .context("ClickHouse's CA is not valid PEM")?;
            roots
                .add(certificate)
                .context("ClickHouse's CA is not a certificate")?;
        }
        ensure!(
            !roots.is_empty(),
            "ClickHouse's CA file holds no PEM certificate"
        );
    } else if is_https {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        ensure!(
            !roots.is_empty(),
            "the system trusts no CA: pass --clickhouse-ca-file"
        );
    }
    let provider = CryptoProvider::get_default().context("no TLS provider is installed")?;
    let tls = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots);

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(10)));
    tcp.set_keepalive(Some(Duration::from_secs(60)));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls.with_no_client_auth())
        .https_or_http()
        .enable_http1()
        .wrap_connector(tcp);
    let http = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE)
        .build(connector);
    Ok(clickhouse::Client::with_http_client(http))
}

/// The certificates of a PEM file. They go into SparkApplications, and a key beside them must not.
pub(in crate::store) fn certificates_in(pem: &str) -> String {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let bodies = pem
        .split(BEGIN)
        .skip(1)
        .filter_map(|rest| rest.split_once(END));
    bodies
        .map(|(body, _)| format!("{BEGIN}{body}{END}\n"))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_or_a_byte_order_mark_in_the_ca_file_is_left_out() {
        let block = |kind: &str| format!("-----BEGIN {kind}-----\nAAAA\n-----END {kind}-----\n");
        let (certificate, key) = (block("CERTIFICATE"), block("PRIVATE KEY"));
        let kept = super::certificates_in(&format!("\u{feff}{certificate}{key}{certificate}"));
        assert_eq!(kept, certificate.repeat(2));
    }
}
