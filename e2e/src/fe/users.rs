//! The stand-in FE's statements for users. It refuses a password that is not sent as a hash.
//! It has no roles or properties, and no privileges but the two that the operator needs.

use super::replies::{GRANTS, denied, split, table};
use crate::fe::wire::Reply;
use crate::fe::{Privilege, Request};

/// `None` for a statement that is not about users.
pub fn serve_users(request: &mut Request) -> Option<Reply> {
    let (words, names) = split(request.statement);
    let (asker, settings) = (request.user, &mut *request.settings);
    let is_admin = settings.allows(asker, Privilege::Admin);
    let is_hash = |text: &str| text.len() == 41 && text.starts_with('*');
    Some(match (words.as_str(), names.as_slice()) {
        (
            "SHOW ALL GRANTS"
            | "CREATE USER IF NOT EXISTS IDENTIFIED BY PASSWORD"
            | "SET PASSWORD FOR",
            _,
        ) if !is_admin => Reply::Error(denied("GRANT")),
        ("SHOW GRANTS FOR", &[user, _]) if !settings.users.contains_key(user) => {
            Reply::Error(format!("User: '{user}'@'%' does not exist"))
        }
        ("SHOW ROLES" | "SHOW PROPERTY FOR", _) => table("Name", []),
        ("DROP USER IF EXISTS", &[user, _]) if is_admin => {
            settings.users.remove(user);
            Reply::Done
        }
        ("CREATE USER IDENTIFIED BY PASSWORD COMMENT", &[user, "%", hash, comment])
            if is_admin && is_hash(hash) =>
        {
            settings.users.insert(user.into(), hash.into());
            settings.grants.insert(user.into(), [].into());
            settings.comments.insert(user.into(), comment.into());
            Reply::Done
        }
        ("SHOW GRANTS" | "SHOW GRANTS FOR" | "SHOW ALL GRANTS", _) => {
            let wanted = names.first().unwrap_or(&asker);
            let users = settings
                .users
                .iter()
                .filter(|(user, _)| words.contains("ALL") || user == wanted);
            table(
                GRANTS,
                users.map(|(user, password)| {
                    let all = [
                        (Privilege::Node, "Node_priv"),
                        (Privilege::Admin, "Admin_priv"),
                    ]
                    .into_iter();
                    let held: Vec<_> = all
                        .filter(|&(privilege, _)| settings.allows(user, privilege))
                        .map(|(_, name)| name)
                        .collect();
                    vec![
                        ("UserIdentity", format!("'{user}'@'%'")),
                        (
                            "Password",
                            if password.is_empty() { "No" } else { "Yes" }.into(),
                        ),
                        ("GlobalPrivs", held.join(",")),
                        (
                            "Comment",
                            settings.comments.get(user).cloned().unwrap_or_default(),
                        ),
                    ]
                }),
            )
        }
        ("CREATE USER IF NOT EXISTS IDENTIFIED BY PASSWORD", &[user, "%", hash])
            if is_hash(hash) =>
        {
            if !settings.users.contains_key(user) {
                settings.users.insert(user.into(), hash.into());
                settings.grants.insert(user.into(), [].into());
            }
            Reply::Done
        }
        ("GRANT NODE_PRIV ADMIN_PRIV ON TO" | "SET PASSWORD FOR", &[user, _])
            if !settings.users.contains_key(user) =>
        {
            Reply::Error(format!("user '{user}'@'%' does not exist"))
        }
        ("GRANT NODE_PRIV ADMIN_PRIV ON TO", &[user, "%"]) if asker == "root" => {
            settings
                .grants
                .insert(user.into(), [Privilege::Node, Privilege::Admin].into());
            Reply::Done
        }
        ("SET PASSWORD FOR", ["root", _]) if asker != "root" => {
            Reply::Error("Can not set password for root user, except root itself".into())
        }
        ("SET PASSWORD FOR", &[user, hash]) if is_hash(hash) => {
            settings.users.insert(user.into(), hash.into());
            Reply::Done
        }
        _ => return None,
    })
}
