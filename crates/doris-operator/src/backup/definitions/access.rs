//! How roles, grants and global variables differ from those of a backup.
//!
//! They belong to the whole Doris. So a restore sets them only when it brings all of a backup into
//! another Doris. In the same one, a grant that has gone since was revoked on purpose.

use super::compare::Terms;
use super::{Definitions, Mend};
use crate::doris::grants::{Grant, Principal, Scope, identity, user_and_host};
use crate::doris::users::{ADMIN, MANAGED_BY, ROOT, UNAUDITED};
use crate::doris::{identifier, literal};
use crate::passwords::model::MANAGER;

pub fn compare(saved: &Definitions, live: &Definitions, terms: &Terms) -> Vec<Mend> {
    let (had, has, mut mends) = (&saved.access, &live.access, Vec::new());
    let automatic = terms.is_whole && saved.cluster_id != live.cluster_id;
    for (name, value) in had.variables.iter().filter(|_| terms.is_whole) {
        if has.variables.get(name) != Some(value) {
            let set = format!("SET GLOBAL {} = {}", identifier(name), literal(value));
            mends.push(Mend::new(
                format!("the global variable {name} was {value}"),
                set,
                automatic,
            ));
        }
    }
    let lacking = |grants: &mut dyn Iterator<Item = &Grant>, now: Option<&Principal>| {
        let wanted = grants.filter_map(|grant| in_target(grant, &live.database, terms));
        Vec::from_iter(wanted.filter(|grant| now.is_none_or(|now| !now.grants.contains(grant))))
    };
    for (name, role) in &had.roles {
        let (now, whom) = (has.roles.get(name), format!("ROLE {}", literal(name)));
        let grants = lacking(&mut role.grants.iter(), now);
        if now.is_none() && (terms.is_whole || !grants.is_empty()) {
            let create = format!(
                "CREATE ROLE IF NOT EXISTS {} COMMENT {}",
                identifier(name),
                literal(&role.comment)
            );
            mends.push(Mend::new(
                format!("the role {name} is missing"),
                create,
                automatic,
            ));
        }
        mends.extend(grants.iter().map(|grant| match grant.privilege.is_empty() {
            true => Mend::new(
                format!("the role {name} had privileges on columns, which Doris does not show"),
                format!("GRANT SELECT_PRIV(…){grant} TO {whom}"),
                false,
            ),
            false => Mend::new(
                format!("the role {name} lacks a privilege"),
                grant.give(&whom),
                automatic,
            ),
        }));
    }
    for (listed, user) in &had.users {
        let ((name, host), now) = (user_and_host(listed), has.users.get(listed));
        if [ROOT, ADMIN, MANAGER, UNAUDITED].contains(&name) {
            continue;
        }
        let whom = identity(name, host);
        let roles = (user.roles.iter())
            .filter(|it| terms.is_whole && now.is_none_or(|now| !now.roles.contains(*it)));
        let mut statements: Vec<_> = roles
            .map(|role| format!("GRANT {} TO {whom}", literal(role)))
            .collect();
        statements.extend(
            lacking(&mut user.own_grants(&had.roles), now)
                .iter()
                .map(|it| it.give(&whom)),
        );
        match (now, user.comment.strip_prefix(MANAGED_BY)) {
            (None, _) if statements.is_empty() && !terms.is_whole => {}
            (None, Some(object)) => mends.push(Mend::beyond_sql(format!(
                "the user {name} is missing: apply DorisUser {object}"
            ))),
            (None, None) => {
                statements.insert(
                    0,
                    format!("CREATE USER IF NOT EXISTS {whom} IDENTIFIED BY \"…\""),
                );
                let what = format!("the user {listed} is missing, and no backup holds a password");
                mends.push(Mend {
                    what,
                    statements,
                    automatic: false,
                });
            }
            (Some(_), object) => {
                let what = format!("the user {listed} lacks a role or a privilege");
                let mend =
                    |statement| Mend::new(what.clone(), statement, automatic && object.is_none());
                mends.extend(statements.into_iter().map(mend));
            }
        }
    }
    mends
}

/// `grant` as it would be on the database `target`, if it concerns what is restored.
fn in_target(grant: &Grant, target: &str, terms: &Terms) -> Option<Grant> {
    let mut grant = grant.clone();
    match (grant.database().is_some(), &mut grant.on) {
        (true, Scope::Data(path)) => {
            target.clone_into(path.get_mut(1)?);
            let is_restored = path
                .get(2)
                .map_or(terms.tables.is_empty(), |table| terms.includes(table));
            is_restored.then_some(grant)
        }
        _ => terms.is_whole.then_some(grant),
    }
}
