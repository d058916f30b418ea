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

/// What the Secrets ask for. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Passwords {
    pub root: String,
    /// The user that the operator and the pods log in as. It may be root or admin.
    pub manager: String,
    pub manager_password: String,
}

impl Passwords {
    /// `password` is that key of the Secret `name`. `login` is the management user's.
    pub fn new(name: &str, password: Option<&Vec<u8>>, login: &Login) -> Result<Self, String> {
        let origin = format!("spec.rootPasswordSecret: Secret {name}");
        let bytes = password.ok_or(format!("{origin} has no key password"))?;
        let text = str::from_utf8(bytes)
            .map_err(|_| format!("{origin}: the password is not UTF-8 text"))?;
        // The images' scripts drop final newlines too, and nothing else.
        let root = text.trim_end_matches('\n');
        if let Some(fault) = fault(root) {
            return Err(format!("{origin}: the password {fault}"));
        }
        let space = login
            .password
            .contains([' ', '\t'])
            .then_some("has a space, which the images' scripts cannot pass on");
        if let Some(fault) = fault(&login.password).or(space) {
            return Err(format!(
                "spec.rootPasswordSecret is set, but the management user's password {fault}"
            ));
        }
        if login.user == ROOT && login.password != root {
            return Err(format!(
                "{origin} and the management login give root different passwords: name another user there, or use one Secret for both"
            ));
        }
        Ok(Self {
            root: root.to_owned(),
            manager: login.user.clone(),
            manager_password: login.password.clone(),
        })
    }

    /// Each user with its password. Root is last, as it is the one that sets them.
    pub fn all(&self) -> Vec<(&str, &str)> {
        let mut all = vec![(self.manager.as_str(), self.manager_password.as_str())];
        all.retain(|&(user, _)| user != ROOT);
        all.extend((self.manager != ADMIN).then_some((ADMIN, self.root.as_str())));
        all.push((ROOT, &self.root));
        all
    }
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
    /// By user, the hash that Doris has confirmed. One is removed before another is sent.
    pub confirmed: BTreeMap<String, String>,
}
