//! The statements for users and passwords. A password is sent only as its hash.

use std::collections::BTreeMap;

use sha1::{Digest, Sha1};

use super::{Error, Fe, Row, Statement, boolean, literal};

pub const ROOT: &str = "root";
pub const ADMIN: &str = "admin";
/// FE's conf may leave this user out of the audit log. It sends the statement that holds S3 keys.
pub const UNAUDITED: &str = "doris_operator_keys";
/// The start of the comment of a user that a DorisUser manages. That object's key follows.
pub const MANAGED_BY: &str = "managed by DorisUser ";

/// A password as Doris stores it.
pub fn hash(password: &str) -> String {
    format!(
        "*{}",
        hex::encode_upper(Sha1::digest(Sha1::digest(password)))
    )
}

/// A user who may log in from any host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub has_password: bool,
    /// Whether the user has both `NODE_PRIV` and `ADMIN_PRIV`.
    pub can_manage: bool,
}

pub type Accounts = BTreeMap<String, Account>;

/// Every account. This needs `GRANT_PRIV` or `ADMIN_PRIV`.
pub async fn accounts(fe: &mut Fe) -> Result<Accounts, Error> {
    fe.ask(&Statement::new("SHOW ALL GRANTS"), read_accounts)
        .await
}

/// The account that is logged in.
pub async fn own_account(fe: &mut Fe) -> Result<Accounts, Error> {
    fe.ask(&Statement::new("SHOW GRANTS"), read_accounts).await
}

/// The type has no `Debug`, because a hash can be used to guess its password.
#[derive(Clone, PartialEq, Eq)]
pub enum UserChange {
    Create { user: String, hash: String },
    GrantManagement { user: String },
    SetPassword { user: String, hash: String },
}

impl UserChange {
    pub fn statement(&self) -> Statement {
        match self {
            Self::Create { user, hash } => {
                let name = format!("CREATE USER IF NOT EXISTS {}@\"%\"", literal(user));
                Statement::with_secrets(
                    &name,
                    format!("{name} IDENTIFIED BY PASSWORD {}", literal(hash)),
                    &[hash],
                )
            }
            Self::GrantManagement { user } => Statement::new(format!(
                "GRANT NODE_PRIV, ADMIN_PRIV ON *.*.* TO {}@\"%\"",
                literal(user)
            )),
            // The host is left out, because some builds refuse `@"%"` here. It is the default.
            Self::SetPassword { user, hash } => {
                let name = format!("SET PASSWORD FOR {}", literal(user));
                Statement::with_secrets(&name, format!("{name} = {}", literal(hash)), &[hash])
            }
        }
    }
}

fn read_accounts(rows: &[Row]) -> Result<Accounts, String> {
    let mut accounts = Accounts::new();
    for row in rows {
        let identity = row.text("UserIdentity").strip_prefix('\'');
        let Some(user) = identity.and_then(|identity| identity.strip_suffix("'@'%'")) else {
            continue;
        };
        let privileges = row.text("GlobalPrivs").to_lowercase();
        let account = Account {
            has_password: row.read("Password", boolean)?,
            can_manage: privileges.contains("node_priv") && privileges.contains("admin_priv"),
        };
        // Doris 2.0 puts `default_cluster:` before every user's name.
        accounts.insert(
            user.trim_start_matches("default_cluster:").to_owned(),
            account,
        );
    }
    Ok(accounts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doris::recordings::recorded;

    #[test]
    fn the_hash_is_the_one_in_doriss_manual() {
        assert_eq!(
            hash("root@123"),
            "*A00C34073A26B40AB4307650BFB9309D6BFA6999"
        );
    }

    #[test]
    #[ignore = "needs REFERENCE_DIR"]
    fn the_reference_grants_are_read() {
        let accounts = recorded("users", "SHOW GRANTS")
            .into_iter()
            .flat_map(|(_, rows)| read_accounts(&rows).unwrap());
        let account = |can_manage| Account {
            has_password: true,
            can_manage,
        };
        assert_eq!(
            Vec::from_iter(accounts),
            [
                ("node".into(), account(false)),
                ("ops".into(), account(true))
            ]
        );
    }
}
