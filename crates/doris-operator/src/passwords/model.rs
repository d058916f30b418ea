//! The passwords that a cluster should have, and our record of those that it may have now.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::doris::Login;
use crate::doris::users::{ADMIN, ROOT};

/// The key of the record's Secret from which a new FE takes root's first password.
pub const ROOT_HASH_KEY: &str = "root-hash";

/// The Secret that holds a cluster's [`PasswordRecord`].
pub fn record_name(cluster: &str) -> String {
    format!("{cluster}-passwords")
}

/// The Secret with the passwords that a new cluster was given, by user. It has no owner, so it
/// outlives the cluster as the claims do.
pub fn generated_name(cluster: &str) -> String {
    format!("{cluster}-generated-passwords")
}

/// The end of the name of the Secret that gives pods a login which no Secret of the user's holds.
pub const POD_LOGIN: &str = "-pod-login";

/// The management user of a cluster with generated passwords, unless its spec names another.
pub const MANAGER: &str = "doris_operator";

/// What the Secrets ask for. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Passwords {
    pub root: String,
    pub admin: String,
    /// The user that the operator and the pods log in as. It may be root or admin.
    pub manager: String,
    pub manager_password: String,
}

impl Passwords {
    /// `login` is the management user's.
    pub fn new(root: String, admin: String, login: &Login) -> Result<Self, String> {
        let space = (login.password.contains([' ', '\t']))
            .then_some("has a space, which the images' scripts cannot pass on");
        if let Some(fault) = fault(&login.password).or(space) {
            return Err(format!(
                "spec.authSecret or spec.adminUser: the management user's password {fault}"
            ));
        }
        if login.user == ROOT && login.password != root {
            return Err(
                "spec.rootPasswordSecret and the management login give root different passwords: \
                name another user there, or use one Secret for both"
                    .to_owned(),
            );
        }
        Ok(Self {
            root,
            admin,
            manager: login.user.clone(),
            manager_password: login.password.clone(),
        })
    }

    /// Each user with its password. Root is last, as it is the one that sets the passwords.
    pub fn all(&self) -> Vec<(&str, &str)> {
        let mut all = vec![(self.manager.as_str(), self.manager_password.as_str())];
        all.retain(|&(user, _)| user != ROOT);
        all.extend((self.manager != ADMIN).then_some((ADMIN, self.admin.as_str())));
        all.push((ROOT, &self.root));
        all
    }
}

/// The password under `key` of a Secret's `data`. `origin` names the Secret in messages.
pub fn password_in(
    origin: &str,
    data: &BTreeMap<String, Vec<u8>>,
    key: &str,
) -> Result<String, String> {
    let bytes = data.get(key).ok_or(format!("{origin} has no key {key}"))?;
    let text =
        str::from_utf8(bytes).map_err(|_| format!("{origin}: the password is not UTF-8 text"))?;
    let checked = check_password(text).map(str::to_owned);
    checked.map_err(|fault| format!("{origin}: the password {fault}"))
}

/// The password in the text of a Secret. The images' scripts drop final newlines too, and nothing else.
pub fn check_password(text: &str) -> Result<&str, &'static str> {
    let password = text.trim_end_matches('\n');
    fault(password).map_or(Ok(password), Err)
}

fn fault(password: &str) -> Option<&'static str> {
    if password.is_empty() {
        Some("is empty")
    } else if password.starts_with('\u{feff}') {
        Some("starts with a byte order mark")
    } else {
        password
            .contains(char::is_control)
            .then_some("has a control character, such as a Windows line ending")
    }
}

/// Only root can change root's password, so the old one is needed after the user's Secret has lost it.
#[derive(Clone, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PasswordRecord {
    /// Every password that root may have now, oldest first. One is added before it is sent.
    pub root_passwords: Vec<String>,
    /// By user, the hash that Doris has confirmed. A hash is removed before another is sent.
    pub confirmed: BTreeMap<String, String>,
    /// The random password that a new FE gives root, until the operator sets the wanted one. Its hash
    /// stays in FE's conf, which Doris 4 shows to every user.
    #[serde(default)]
    pub first_root: String,
}
