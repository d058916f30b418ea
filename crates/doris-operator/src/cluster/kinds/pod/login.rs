//! Where the operator's SQL connection goes, and how it is protected.

use super::accounts::Accounts;
use super::tls::Certificate;
use crate::api::MountedSecret;
use crate::cluster::conf::{Settings, TlsPaths};
use crate::cluster::observe::{References, Snapshot};
use crate::doris::{Login, Tls, TlsScope};
use crate::problem::Problems;
use crate::reason::Reason;

/// The parts of a spec that a login comes from.
pub struct Source<'a> {
    /// FE's host and query port.
    pub address: Option<(String, u16)>,
    pub accounts: &'a Accounts<'a>,
    /// FE's conf, with the Secrets that FE mounts.
    pub conf: Option<&'a Settings>,
    pub fe_secrets: &'a [MountedSecret],
    pub certificate: Option<&'a Certificate>,
}

/// The login, or why there is none.
pub fn resolve(
    source: &Source,
    snapshot: &Snapshot,
    problems: &mut Problems,
) -> Result<Login, String> {
    let (host, port) = (source.address.clone()).ok_or("spec.feSpec: FE's query port is unknown")?;
    let (user, password) = source.accounts.credentials(snapshot, problems)?;
    let tls = match (
        source.conf.and_then(|conf| conf.tls.as_ref()),
        source.certificate,
    ) {
        (Some(paths), _) => tls(source.fe_secrets, paths, &snapshot.references).map(Some),
        (None, Some(certificate)) => certificate.for_clients(snapshot).map(Some),
        (None, None) => Ok(source
            .conf
            .filter(|conf| conf.ssl)
            .map(|_| Tls::unverified())),
    };
    let tls = tls.inspect_err(|why| problems.warn(Reason::SecretInvalid, why.clone()))?;
    Ok(Login {
        host,
        port,
        user,
        password,
        tls,
    })
}

/// Each file is the key of its name in the Secret that FE has mounted at its folder.
fn tls(
    mounted: &[MountedSecret],
    paths: &TlsPaths,
    references: &References,
) -> Result<Tls, String> {
    let file = |setting: &str, path: &str| {
        let origin = format!("spec.feSpec.secrets: fe.conf turns TLS on, but for its {setting}");
        let (folder, key) = path
            .rsplit_once('/')
            .ok_or(format!("{origin} there is no absolute path"))?;
        let secret = mounted
            .iter()
            .find(|secret| secret.mount_path.trim_end_matches('/') == folder);
        let name = &secret
            .ok_or(format!("{origin} no Secret is mounted at {folder}"))?
            .secret_name;
        let value = references.secrets.get(name).and_then(|data| data.get(key));
        value
            .cloned()
            .ok_or(format!("{origin} Secret {name} has no key {key}"))
    };
    Ok(Tls {
        scope: TlsScope::AllPorts,
        ca: file("tls_ca_certificate_path", &paths.ca)?,
        certificate: file("tls_certificate_path", &paths.certificate)?,
        key: file("tls_private_key_path", &paths.key)?,
    })
}
