//! Where the operator's SQL connection goes, and with which credentials.

use crate::api::{AdminUser, MountedSecret};
use crate::cluster::conf::TlsPaths;
use crate::cluster::observe::References;
use crate::doris::{Login, Tls};
use crate::problem::Problems;

/// The parts of a spec that a login comes from.
pub struct Source<'a> {
    /// FE's host and query port.
    pub address: Option<(String, u16)>,
    pub auth_secret: &'a str,
    pub admin_user: Option<&'a AdminUser>,
    /// From FE's conf, with the Secrets that FE mounts.
    pub tls: Option<&'a TlsPaths>,
    pub fe_secrets: &'a [MountedSecret],
}

/// The login, or why there is none. A Secret that cannot be used is never replaced by another login.
pub fn resolve(
    source: &Source,
    references: &References,
    problems: &mut Problems,
) -> Result<Login, String> {
    let (host, port) = (source.address.clone()).ok_or("spec.feSpec: FE's query port is unknown")?;
    let (user, password) = credentials(source, references, problems)?;
    let tls = (source
        .tls
        .map(|paths| tls(source.fe_secrets, paths, references)))
    .transpose();
    let tls = tls.inspect_err(|why| problems.warn("SecretInvalid", why.clone()))?;
    Ok(Login {
        host,
        port,
        user,
        password,
        tls,
    })
}

fn credentials(
    source: &Source,
    references: &References,
    problems: &mut Problems,
) -> Result<(String, String), String> {
    let or_root = |user: String| {
        if user.is_empty() {
            "root".to_owned()
        } else {
            user
        }
    };
    if source.auth_secret.is_empty() {
        let user = source.admin_user.cloned().unwrap_or_default();
        return Ok((or_root(user.name), user.password));
    }
    let origin = format!("spec.authSecret: Secret {}", source.auth_secret);
    let data = references
        .secrets
        .get(source.auth_secret)
        .ok_or(format!("{origin} does not exist"))?;
    if !data.contains_key("password") {
        problems.warn(
            "SecretInvalid",
            format!("{origin} has no key password, so an empty one is used"),
        );
    }
    let mut text = |key| match str::from_utf8(data.get(key).map_or(&[], Vec::as_slice)) {
        // The images' scripts drop final newlines too, which `echo` often leaves.
        Ok(text) => Ok(text.trim_end_matches('\n').to_owned()),
        Err(_) => {
            let why = format!("{origin}: the key {key} is not UTF-8 text");
            problems.warn("SecretInvalid", why.clone());
            Err(why)
        }
    };
    Ok((or_root(text("username")?), text("password")?))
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
        ca: file("tls_ca_certificate_path", &paths.ca)?,
        certificate: file("tls_certificate_path", &paths.certificate)?,
        key: file("tls_private_key_path", &paths.key)?,
    })
}
