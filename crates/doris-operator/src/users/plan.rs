//! The statements that bring a user in Doris to its spec.

use std::collections::BTreeMap;

use super::model::{Name, Wanted};
use crate::doris::grants::{Principal, Principals, identity};
use crate::doris::literal;
use crate::doris::users::MANAGED_BY;
use crate::problem::Cause;
use crate::reason::Reason;

/// `SET PROPERTY` takes this key, and `SHOW PROPERTY` gives its value under the part before the dot.
pub const LOCATIONS: &str = "resource_tags.location";

/// A user as Doris has it.
pub struct Live {
    pub user: Principal,
    /// All of Doris's.
    pub roles: Principals,
    pub properties: BTreeMap<String, String>,
}

/// Passes if the object may change the user that has `comment`.
pub fn check_owner(wanted: &Wanted, comment: &str) -> Result<(), Cause> {
    let Name { user, mark } = &wanted.name;
    match comment.strip_prefix(MANAGED_BY) {
        _ if comment == mark => Ok(()),
        Some(other) => Err(Cause::new(
            Reason::NameTaken,
            format!("the user {user} belongs to DorisUser {other}"),
        )),
        None if wanted.adopt => Ok(()),
        None => Err(Cause::new(
            Reason::UserExists,
            format!(
                "Doris already has a user {user}. Set spec.adopt to replace its password, roles and grants"
            ),
        )),
    }
}

pub fn set_comment(user: &str, comment: &str) -> String {
    format!(
        "ALTER USER {} COMMENT {}",
        identity(user, "%"),
        literal(comment)
    )
}

/// A role hides the user's own grants of the same privileges, so this must be asked again after
/// its statements have run. `first` are the properties that the user had before any was set.
pub fn statements(wanted: &Wanted, live: &Live, first: &BTreeMap<String, String>) -> Vec<String> {
    let (Name { user, mark }, has) = (&wanted.name, &live.user);
    let (whom, mut all) = (identity(user, "%"), Vec::new());
    all.extend((has.comment != *mark).then(|| set_comment(user, mark)));
    // What is new comes first, so that a privilege that moves to a role is never missing.
    all.extend(
        (wanted.roles.difference(&has.roles))
            .map(|role| format!("GRANT {} TO {whom}", literal(role))),
    );
    let keeps_roles = has.roles.is_subset(&wanted.roles);
    let lacking = wanted
        .grants
        .iter()
        .filter(|grant| !keeps_roles || !has.grants.contains(grant));
    all.extend(lacking.map(|grant| grant.give(&whom)));
    all.extend(
        (has.roles.difference(&wanted.roles))
            .map(|role| format!("REVOKE {} FROM {whom}", literal(role))),
    );
    let extra = has
        .own_grants(&live.roles)
        .filter(|grant| !wanted.grants.contains(grant));
    all.extend(extra.map(|grant| grant.take(&whom)));
    let properties: BTreeMap<_, _> = first.iter().chain(&wanted.properties).collect();
    for (key, value) in properties {
        if live.properties.get(key).map(|it| comparable(key, it)) != Some(comparable(key, value)) {
            all.push(format!(
                "SET PROPERTY FOR {} {} = {}",
                literal(user),
                literal(key),
                literal(value)
            ));
        }
    }
    all
}

/// Doris gives lists back in its own order and spacing.
fn comparable<'a>(key: &str, value: &'a str) -> Vec<&'a str> {
    let mut parts: Vec<_> = value.split(',').map(str::trim).collect();
    if key == LOCATIONS {
        parts.sort_unstable();
        parts.dedup();
    }
    parts
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn wanted(mut spec: Value) -> Result<Wanted, String> {
        spec["clusterName"] = "db".into();
        let object = json!({"metadata": {"name": "app", "namespace": "shop"}, "spec": spec});
        Wanted::of(&serde_json::from_value(object).unwrap(), "ops")
    }

    #[test]
    fn names_stay_text_and_what_left_the_spec_is_undone() {
        let old = wanted(json!({"grants": [{"privileges": ["load"], "database": "old"}]})).unwrap();
        let new = json!({
            "userName": "a\"; --", "roles": ["r\"1"], "properties": {LOCATIONS: "b,a"},
            "grants": [{"privileges": ["SELECT_PRIV"], "database": "x`.*; y", "table": "t"}],
        });
        let live = Live {
            user: Principal {
                comment: old.name.mark,
                roles: ["gone".into()].into(),
                grants: old.grants,
            },
            roles: Principals::new(),
            properties: [
                (LOCATIONS.into(), "a, b".into()),
                ("query_timeout".into(), "5".into()),
            ]
            .into(),
        };
        let first = [("query_timeout".into(), "-1".into())].into();
        assert_eq!(
            statements(&wanted(new).unwrap(), &live, &first),
            [
                r#"GRANT "r\"1" TO "a\"; --"@"%""#,
                r#"GRANT SELECT_PRIV ON `internal`.`x``.*; y`.`t` TO "a\"; --"@"%""#,
                r#"REVOKE "gone" FROM "a\"; --"@"%""#,
                r#"REVOKE LOAD_PRIV ON `internal`.`old`.* FROM "a\"; --"@"%""#,
                r#"SET PROPERTY FOR "a\"; --" "query_timeout" = "-1""#,
            ]
        );
    }

    #[test]
    fn administrators_and_unclear_grants_are_refused() {
        let grant = |entry: Value| json!({"grants": [entry]});
        for (spec, cause) in [
            (json!({"userName": "Root"}), "administrators"),
            (json!({"userName": "ops"}), "administrators"),
            (grant(json!({"privileges": ["SELECT"]})), "name one thing"),
            (
                grant(json!({"privileges": ["SELECT"], "table": "t"})),
                "needs its database",
            ),
            (
                grant(json!({"privileges": ["ALL; DROP"], "database": "d"})),
                "is none of",
            ),
        ] {
            assert!(
                wanted(spec).is_err_and(|why| why.contains(cause)),
                "{cause}"
            );
        }
    }

    #[test]
    fn another_objects_user_is_never_adopted() {
        let owner = |adopt, comment| {
            check_owner(&wanted(json!({"adopt": adopt})).unwrap(), comment).map_err(|it| it.reason)
        };
        assert_eq!(owner(false, "managed by DorisUser shop/app"), Ok(()));
        assert_eq!(owner(false, ""), Err(Reason::UserExists));
        assert_eq!(owner(true, ""), Ok(()));
        assert_eq!(
            owner(true, "managed by DorisUser other/app"),
            Err(Reason::NameTaken)
        );
    }
}
