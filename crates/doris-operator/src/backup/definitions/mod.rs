//! What Doris's snapshot lacks, or its restore changes. A backup writes it beside each snapshot, and
//! a restore compares its result with it.
//!
//! ```text
//! read ─▶ Definitions ─▶ compare (tables, views, access) ─▶ Mends ─▶ mend
//! ```

mod access;
mod colocation;
mod compare;
mod dynamic_partitions;
mod mend;
mod read;
#[cfg(test)]
mod tests;
mod view_text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::colocation::{colocated, leave_groups, rejoin_groups};
pub use self::compare::placement;
pub use self::mend::{mend_all, mend_tables};
pub use self::read::{partitions, read, with_temporary_partitions};
use crate::doris::grants::Principals;

/// One database. Backups store it, so add fields and never change one. It holds no password.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Definitions {
    /// The `ClusterId` of the Doris that it is from.
    pub cluster_id: String,
    pub database: String,
    /// The database's definition, as `SHOW CREATE DATABASE` gives it.
    pub create: String,
    pub objects: BTreeMap<String, Object>,
    pub access: Access,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    pub kind: Kind,
    /// The object's definition, as `SHOW CREATE` gives it, without the partitions. Empty if it may hold
    /// a password.
    pub create: String,
    pub partitions: BTreeMap<String, Partition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Table,
    View,
    MaterializedView,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Partition {
    /// The partition's first key and the key after its last, if it has a range.
    pub range: Vec<String>,
    pub allocation: String,
}

/// What belongs to the whole Doris, without the grants on other databases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    pub roles: Principals,
    pub users: Principals,
    /// The global variables that do not have their default.
    pub variables: BTreeMap<String, String>,
    /// The names of the storage policies, if Doris lists them.
    pub policies: Option<Vec<String>>,
}

/// One way in which a restored database differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mend {
    pub what: String,
    /// The statements to run, in order. There are none if no statement can mend the difference.
    pub statements: Vec<String>,
    /// Whether the restore runs the statements itself.
    pub automatic: bool,
}

impl Mend {
    fn new(what: String, statement: String, automatic: bool) -> Self {
        Self {
            what,
            statements: vec![statement],
            automatic,
        }
    }

    fn beyond_sql(what: String) -> Self {
        Self {
            what,
            statements: Vec::new(),
            automatic: false,
        }
    }
}
