//! `spec.rootPasswordSecret`.

use crate::api::DorisClusterSpec;
use crate::cluster::model::Cluster;
use crate::cluster::observe::References;
use crate::passwords::model::Passwords;

/// The Secret that the operator and the pods log in with, or nothing. Once root has a password,
/// they need a login even if the spec names none.
pub fn login_secret(spec: &DorisClusterSpec) -> &str {
    match (spec.auth_secret.as_str(), &spec.admin_user) {
        ("", None) => &spec.root_password_secret,
        (name, _) => name,
    }
}

/// Needs the cluster's login. A fault blocks, so that no pod starts with a login that cannot work.
pub fn resolve(cluster: &mut Cluster, spec: &DorisClusterSpec, references: &References) {
    let name = &spec.root_password_secret;
    if name.is_empty() {
        return;
    }
    let data = references.secrets.get(name).map(|data| &**data);
    let passwords = match &cluster.login {
        _ if spec.fe_spec.is_none() => {
            Err("spec.rootPasswordSecret: set it on the DorisCluster that has feSpec".to_owned())
        }
        _ if data.is_none() => Err(format!(
            "spec.rootPasswordSecret: Secret {name} does not exist"
        )),
        login => (login.clone()).and_then(|login| {
            Passwords::new(name, data.and_then(|data| data.get("password")), &login)
        }),
    };
    match passwords {
        Ok(passwords) => cluster.passwords = Some(passwords),
        Err(why) => {
            for group in &mut cluster.groups {
                group.problems.block("SecretInvalid", why.clone());
            }
        }
    }
}
