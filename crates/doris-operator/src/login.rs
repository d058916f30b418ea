//! Where the operator's SQL connection goes, and with which credentials.

use crate::conf::{Settings, TlsPaths};
use crate::crd::{Component, DorisCluster, DorisClusterSpec};
use crate::doris::{Login, Tls};
use crate::live::References;
use crate::names;
use crate::problem::Problems;

/// The login, or why there is none. `fe` is the conf of the cluster's own FE, if it could be read.
/// A Secret that cannot be used is never replaced by another login.
pub fn resolve(
    cluster: &DorisCluster,
    fe: Option<&Settings>,
    references: &References,
    problems: &mut Problems,
) -> Result<Login, String> {
    let spec = &cluster.spec;
    let external = Component::ALL
        .into_iter()
        .find_map(|component| spec.external_fe(component));
    let (host, port) = match (fe, external) {
        (Some(conf), _) => {
            let namespace = cluster.metadata.namespace.as_deref().unwrap_or_default();
            let service = names::access_service(cluster.name(), Component::Fe);
            (format!("{service}.{namespace}"), conf.port("query-port"))
        }
        (None, Some(external)) if spec.fe_spec.is_none() => {
            let port = u16::try_from(external.port).ok().filter(|&port| port > 0);
            (external.addresses()[0].clone(), port.unwrap_or(9030))
        }
        _ => return Err("spec.feSpec: FE's query port is unknown".to_owned()),
    };
    let (user, password) = credentials(spec, references, problems)?;
    let tls = fe
        .and_then(|conf| conf.tls.as_ref())
        .map(|paths| tls(spec, paths, references))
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
    spec: &DorisClusterSpec,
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
    if spec.auth_secret.is_empty() {
        let user = spec.admin_user.clone().unwrap_or_default();
        return Ok((or_root(user.name), user.password));
    }
    let origin = format!("spec.authSecret: Secret {}", spec.auth_secret);
    let data = references
        .secrets
        .get(&spec.auth_secret)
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
fn tls(spec: &DorisClusterSpec, paths: &TlsPaths, references: &References) -> Result<Tls, String> {
    let mounted = spec
        .component(Component::Fe)
        .map_or(&[][..], |fe| &fe.secrets);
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Value, json};

    use super::*;

    fn login(spec: Value, tls: Option<TlsPaths>, secret: &[(&str, &str)]) -> Result<Login, String> {
        let cluster = json!({"metadata": {"name": "db", "namespace": "n"}, "spec": spec});
        let data = secret
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect();
        let references = References {
            secrets: [("s".into(), Arc::new(data))].into(),
            ..References::default()
        };
        let fe = Settings {
            ports: vec![("query-port".into(), 3306)],
            tls,
            ..Settings::default()
        };
        let fe = spec.get("feSpec").map(|_| &fe);
        resolve(
            &serde_json::from_value(cluster).unwrap(),
            fe,
            &references,
            &mut Problems::default(),
        )
    }

    #[test]
    fn the_secret_comes_first_and_its_user_defaults_to_root() {
        let spec = |secret| json!({"feSpec": {"image": "i"}, "authSecret": secret, "adminUser": {"name": "a", "password": "b"}});
        let shown = |login: Login| {
            format!(
                "{}:{}@{}:{}",
                login.user, login.password, login.host, login.port
            )
        };
        let with = |secret| login(spec(secret), None, &[("password", "p\n")]).map(shown);
        assert_eq!(with("s").unwrap(), "root:p@db-fe-service.n:3306");
        assert_eq!(with("").unwrap(), "a:b@db-fe-service.n:3306");
        assert_eq!(
            with("gone").unwrap_err(),
            "spec.authSecret: Secret gone does not exist"
        );
    }

    #[test]
    fn without_its_own_frontends_a_cluster_logs_in_to_the_external_one() {
        let endpoints = json!({":address": ["fe.example", "other"], "port": 1});
        let login = login(
            json!({"beSpec": {"image": "i", "feAddress": {"endpoints": endpoints}}}),
            None,
            &[],
        )
        .unwrap();
        assert_eq!(
            (&*login.host, login.port, &*login.user),
            ("fe.example", 1, "root")
        );
    }

    #[test]
    fn tls_files_come_from_the_secret_at_their_folder_and_are_never_done_without() {
        let spec = || json!({"feSpec": {"image": "i", "secrets": [{"secretName": "s", "mountPath": "/tls/"}]}});
        let paths = || {
            Some(TlsPaths {
                ca: "/tls/ca".into(),
                certificate: "/tls/crt".into(),
                key: "/tls/key".into(),
            })
        };
        let tls = login(spec(), paths(), &[("ca", "1"), ("crt", "2"), ("key", "3")])
            .unwrap()
            .tls
            .unwrap();
        assert_eq!([tls.ca, tls.certificate, tls.key].concat(), b"123");
        assert!(
            login(spec(), paths(), &[("ca", "1")])
                .unwrap_err()
                .ends_with("Secret s has no key crt")
        );
    }
}
