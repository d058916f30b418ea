//! A DorisUser's spec, checked.

use std::collections::{BTreeMap, BTreeSet};

use common::Key;

use super::api::{DorisUser, UserGrant};
use crate::doris::grants::{Grant, INTERNAL, Scope};
use crate::doris::users::{ADMIN, MANAGED_BY, ROOT, UNAUDITED};
use crate::doris::{Login, TlsScope};
use crate::passwords::model::MANAGER;

const PRIVILEGES: [&str; 10] = [
    "SELECT",
    "LOAD",
    "ALTER",
    "CREATE",
    "DROP",
    "SHOW_VIEW",
    "USAGE",
    "GRANT",
    "ADMIN",
    "NODE",
];

/// A user's name in Doris, and the comment that marks it as one object's. The comment has no UID, so
/// the same manifest finds its user again after the object was lost.
pub struct Name {
    pub user: String,
    pub mark: String,
}

impl Name {
    pub fn of(object: &DorisUser) -> Self {
        let key = Key::of(&object.metadata);
        Self {
            mark: format!("{MANAGED_BY}{key}"),
            user: object.spec.user_name.clone().unwrap_or(key.name),
        }
    }

    /// `manager` is the user that the operator logs in as.
    pub fn is_reserved(&self, manager: &str) -> bool {
        let mut reserved = [ROOT, ADMIN, MANAGER, UNAUDITED, manager].into_iter();
        reserved.any(|name| name.eq_ignore_ascii_case(&self.user))
    }
}

pub struct Wanted {
    pub name: Name,
    pub adopt: bool,
    pub roles: BTreeSet<String>,
    pub grants: BTreeSet<Grant>,
    pub properties: BTreeMap<String, String>,
}

impl Wanted {
    pub fn of(object: &DorisUser, manager: &str) -> Result<Self, String> {
        let (spec, name, mut grants) = (&object.spec, Name::of(object), BTreeSet::new());
        if name.is_reserved(manager) {
            return Err(format!(
                "{} is one of the cluster's own administrators: choose another name",
                name.user
            ));
        }
        for (index, entry) in spec.grants.iter().enumerate() {
            grants.extend(grants_of(entry).map_err(|why| format!("spec.grants[{index}]: {why}"))?);
        }
        Ok(Self {
            name,
            adopt: spec.adopt == Some(true),
            roles: spec.roles.iter().cloned().collect(),
            grants,
            properties: spec
                .properties
                .iter()
                .map(|(key, value)| (key.to_lowercase(), value.clone()))
                .collect(),
        })
    }
}

fn grants_of(entry: &UserGrant) -> Result<Vec<Grant>, String> {
    let named = [
        ("RESOURCE", &entry.resource),
        ("WORKLOAD GROUP", &entry.workload_group),
        ("COMPUTE GROUP", &entry.compute_group),
        ("STORAGE VAULT", &entry.storage_vault),
    ];
    let mut scopes: Vec<_> = (named.into_iter())
        .filter_map(|(kind, name)| Some(Scope::Named(kind.into(), name.clone()?)))
        .collect();
    let path = [&entry.catalog, &entry.database, &entry.table].map(Option::as_deref);
    if path.iter().any(Option::is_some) {
        let parts = [
            path[0].unwrap_or(INTERNAL),
            path[1].unwrap_or("*"),
            path[2].unwrap_or("*"),
        ];
        let given = parts.iter().take_while(|part| **part != "*").count();
        if parts[given..].iter().any(|part| *part != "*") {
            return Err("a table needs its database, and a database its catalog".to_owned());
        }
        scopes.push(Scope::Data(
            parts[..given].iter().map(|it| (*it).to_owned()).collect(),
        ));
    }
    let [on] = &scopes[..] else {
        return Err("name one thing: a database or a catalog, a resource, a workload group, a compute group or a storage vault".into());
    };
    let grant = |text: &String| {
        let upper = text.to_uppercase();
        let name = upper.trim_end_matches("_PRIV");
        match PRIVILEGES.contains(&name) {
            true => Ok(Grant {
                privilege: format!("{name}_PRIV"),
                on: on.clone(),
            }),
            false => Err(format!(
                "{:?} is none of {}",
                common::truncate(text, 64),
                PRIVILEGES.join(", ")
            )),
        }
    };
    entry.privileges.iter().map(grant).collect()
}

/// The Secret for applications. `cluster` is the operator's own login.
pub fn secret_data(cluster: &Login, user: &str, password: &str) -> [(&'static str, String); 5] {
    let host = match cluster.tls.as_ref().map(|tls| &tls.scope) {
        Some(TlsScope::QueryPort(name)) => name,
        _ => &cluster.host,
    };
    let address = crate::doris::Address {
        host: host.clone(),
        port: cluster.port,
    };
    [
        ("username", user.to_owned()),
        ("password", password.to_owned()),
        ("host", host.clone()),
        ("port", cluster.port.to_string()),
        ("jdbc-url", format!("jdbc:mysql://{address}/")),
    ]
}
