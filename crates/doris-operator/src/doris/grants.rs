//! Who may do what, as `SHOW GRANTS` and `SHOW ROLES` list it, and the statements that change that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Error, Fe, Row, Statement, identifier, literal};

pub const INTERNAL: &str = "internal";

/// The columns that list privileges on named things, and what SQL calls each kind.
const NAMED: [(&str, &str); 4] = [
    ("ResourcePrivs", "RESOURCE"),
    ("WorkloadGroupPrivs", "WORKLOAD GROUP"),
    ("ComputeGroupPrivs", "COMPUTE GROUP"),
    ("StorageVaultPrivs", "STORAGE VAULT"),
];

/// What a privilege is on. Backups store this type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// A catalog, a database, a table and a column, as far as they go. None at all is everything.
    Data(Vec<String>),
    /// The kind in SQL's words, and the name.
    Named(String, String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Grant {
    /// The privilege's name, as in `SELECT_PRIV`. It is empty for a role's privileges on columns, which
    /// Doris does not show.
    pub privilege: String,
    pub on: Scope,
}

/// A user or a role.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Principal {
    pub comment: String,
    pub roles: BTreeSet<String>,
    /// A user's grants include those of its roles.
    pub grants: BTreeSet<Grant>,
}

pub type Principals = BTreeMap<String, Principal>;

/// A user who may log in from `host`, in SQL.
pub fn identity(user: &str, host: &str) -> String {
    format!("{}@{}", literal(user), literal(host))
}

/// The user and the host of `'user'@'host'`, or of `'user'@['domain']`.
pub fn user_and_host(listed: &str) -> (&str, &str) {
    let (user, host) = listed.rsplit_once('@').unwrap_or((listed, "%"));
    (user.trim_matches('\''), host.trim_matches(['\'', '[', ']']))
}

impl Grant {
    /// The database of Doris's own catalog that it concerns, if any.
    pub fn database(&self) -> Option<&str> {
        match &self.on {
            Scope::Data(path) if path.first()? == INTERNAL => path.get(1).map(String::as_str),
            _ => None,
        }
    }

    /// Whether Doris gives this grant to every user.
    pub fn is_default(&self) -> bool {
        match (&self.on, self.privilege.as_str()) {
            (Scope::Data(path), "SELECT_PRIV") => {
                path.len() == 2 && matches!(self.database(), Some("information_schema" | "mysql"))
            }
            (Scope::Named(kind, name), _) => kind == "WORKLOAD GROUP" && name == "normal",
            _ => false,
        }
    }

    /// `whom` is in SQL.
    pub fn give(&self, whom: &str) -> String {
        format!("GRANT {self} TO {whom}")
    }

    pub fn take(&self, whom: &str) -> String {
        format!("REVOKE {self} FROM {whom}")
    }
}

impl std::fmt::Display for Grant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let word =
            |text: &str| text.replace(|c: char| !c.is_ascii_alphabetic() && !"_ ".contains(c), "");
        let privilege = word(&self.privilege);
        match &self.on {
            Scope::Named(kind, name) => {
                write!(f, "{privilege} ON {} {}", word(kind), literal(name))
            }
            Scope::Data(path) => {
                let part =
                    |index: usize| path.get(index).map_or("*".to_owned(), |it| identifier(it));
                let column = path
                    .get(3)
                    .map_or(String::new(), |it| format!("({})", identifier(it)));
                write!(
                    f,
                    "{privilege}{column} ON {}.{}.{}",
                    part(0),
                    part(1),
                    part(2)
                )
            }
        }
    }
}

impl Principal {
    /// What a user has beyond its roles and the defaults. Doris does not tell whether it also has
    /// one of those by itself.
    pub fn own_grants<'a>(&'a self, roles: &'a Principals) -> impl Iterator<Item = &'a Grant> {
        let covers = |theirs: &Grant, grant: &Grant| match (&theirs.on, &grant.on) {
            (Scope::Data(table), Scope::Data(column)) if theirs.privilege.is_empty() => {
                column.len() == 4 && column.starts_with(table)
            }
            _ => theirs == grant,
        };
        self.grants.iter().filter(move |grant| {
            let mut inherited = self
                .roles
                .iter()
                .filter_map(|name| roles.get(name))
                .flat_map(|it| &it.grants);
            !grant.is_default() && !inherited.any(|theirs| covers(theirs, grant))
        })
    }
}

impl Fe {
    /// All users, by `'user'@'host'`. Asking needs `GRANT_PRIV` or `ADMIN_PRIV`.
    pub async fn users(&mut self) -> Result<Principals, Error> {
        self.ask(&Statement::new("SHOW ALL GRANTS"), |rows| {
            Ok(principals(rows, "UserIdentity"))
        })
        .await
    }

    /// The user of this name who may log in from any host.
    pub async fn user(&mut self, name: &str) -> Result<Option<Principal>, Error> {
        let is_absent =
            |cause: &str| cause.contains("does not exist") || cause.contains("invalid user name");
        let show = Statement::new(format!("SHOW GRANTS FOR {}", identity(name, "%")));
        match self
            .ask(&show, |rows| Ok(principals(rows, "UserIdentity")))
            .await
        {
            Err(Error::Refused { cause, .. }) if is_absent(&cause) => Ok(None),
            found => Ok(found?.into_values().next()),
        }
    }

    pub async fn roles(&mut self) -> Result<Principals, Error> {
        self.ask(&Statement::new("SHOW ROLES"), |rows| {
            Ok(principals(rows, "Name"))
        })
        .await
    }
}

pub(super) fn principals(rows: &[Row], name: &str) -> Principals {
    let principal = |row: &Row| Principal {
        comment: row.text("Comment").to_owned(),
        roles: words(row.text("Roles")).map(str::to_owned).collect(),
        grants: grants(row),
    };
    rows.iter()
        .map(|row| (row.text(name).to_owned(), principal(row)))
        .collect()
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty())
}

/// A cell reads `internal.shop: Select_priv,Load_priv; internal.crm: Select_priv`.
fn grants(row: &Row) -> BTreeSet<Grant> {
    let entries = |column| {
        row.text(column)
            .split(';')
            .filter_map(|entry| entry.trim().rsplit_once(':'))
    };
    let mut all = BTreeSet::new();
    let mut add = |privileges: &str, on: Scope| {
        let each = privileges
            .split(',')
            .map(|it| it.split_whitespace().next().unwrap_or_default());
        all.extend(each.map(|it| Grant {
            privilege: it.to_uppercase(),
            on: on.clone(),
        }));
    };
    let path = |name: &str| {
        Vec::from_iter(
            name.splitn(3, '.')
                .take_while(|part| *part != "*")
                .map(str::to_owned),
        )
    };
    for privilege in words(row.text("GlobalPrivs")) {
        add(privilege, Scope::Data(Vec::new()));
    }
    for (name, privileges) in ["CatalogPrivs", "DatabasePrivs", "TablePrivs"]
        .into_iter()
        .flat_map(entries)
    {
        add(privileges, Scope::Data(path(name)));
    }
    for (name, privileges) in entries("ColPrivs") {
        let (privilege, columns) = privileges
            .trim_end_matches(']')
            .split_once('[')
            .unwrap_or_default();
        for column in words(columns) {
            add(
                privilege,
                Scope::Data([path(name), vec![column.to_owned()]].concat()),
            );
        }
    }
    for (column, kind) in NAMED {
        for (name, privileges) in entries(column) {
            add(privileges, Scope::Named(kind.to_owned(), name.to_owned()));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_own_grants_are_those_that_no_role_and_no_default_explains() {
        let user = Row::of(
            "UserIdentity='app'@'%'|Roles=reader|GlobalPrivs=Drop_priv|CatalogPrivs=hive: Create_priv|\
             DatabasePrivs=internal.mysql: Select_priv; internal.web: Select_priv,Load_priv|\
             ColPrivs=internal.crm.people: Select_priv[d, id]; internal.a.b: Select_priv[c]|\
             WorkloadGroupPrivs=%: Usage_priv; normal: Usage_priv",
        );
        let role = Row::of(
            "Name=reader|DatabasePrivs=internal.web.*: Select_priv|TablePrivs=internal.crm.people: ",
        );
        let (users, roles) = (
            principals(&[user], "UserIdentity"),
            principals(&[role], "Name"),
        );
        let own = users["'app'@'%'"].own_grants(&roles).map(Grant::to_string);
        assert_eq!(
            Vec::from_iter(own),
            [
                "CREATE_PRIV ON `hive`.*.*",
                "DROP_PRIV ON *.*.*",
                "LOAD_PRIV ON `internal`.`web`.*",
                "SELECT_PRIV(`c`) ON `internal`.`a`.`b`",
                r#"USAGE_PRIV ON WORKLOAD GROUP "%""#,
            ]
        );
    }
}
