//! Reading a database's definitions from Doris.

use std::collections::BTreeMap;

use super::{Access, Definitions, Kind, Object, Partition};
use crate::doris::definition::qualified;
use crate::doris::{Error, Fe, Row, Statement, identifier};

/// A view can read a bucket or another database by a function that takes a login.
const SECRET_PROPERTIES: [&str; 6] = [
    "password",
    "secret",
    "secret_key",
    "access_key",
    "token",
    "account_key",
];

/// Reads a database's definitions. Of the tables and views, only those that are `wanted` are read.
pub async fn read(
    fe: &mut Fe,
    database: &str,
    wanted: impl Fn(&str) -> bool,
) -> Result<Definitions, Error> {
    let name = identifier(database);
    let mut objects = BTreeMap::new();
    for row in fe
        .run(&Statement::new(format!("SHOW FULL TABLES FROM {name}")))
        .await?
    {
        let table = cell(&row, 0);
        if wanted(table) {
            match object(fe, database, table, row.text("Table_type") == "VIEW").await {
                Err(error) if error.is_gone() => {}
                object => _ = objects.insert(table.to_owned(), object?),
            }
        }
    }
    Ok(Definitions {
        cluster_id: fe.frontends().await?.pop().unwrap_or_default().cluster_id,
        database: database.to_owned(),
        create: show_create(fe, "DATABASE", &name).await?,
        objects,
        access: access(fe, database).await?,
    })
}

async fn object(fe: &mut Fe, database: &str, table: &str, is_view: bool) -> Result<Object, Error> {
    let name = qualified(database, table);
    let (kind, text) = match show_create(fe, "TABLE", &name).await {
        Err(Error::Refused { cause, .. }) if cause.contains("materialized view") => (
            Kind::MaterializedView,
            show_create(fe, "MATERIALIZED VIEW", &name).await?,
        ),
        text => (if is_view { Kind::View } else { Kind::Table }, text?),
    };
    let mut object = Object {
        kind,
        ..Object::default()
    };
    if kind != Kind::Table {
        object.create = Some(text)
            .filter(|text| !may_hold_a_login(text))
            .unwrap_or_default();
    } else if text.contains(") ENGINE=OLAP") {
        let is_partition = |line: &&str| {
            let rest = line.strip_prefix('(').unwrap_or(line);
            *line == "()" || (rest.starts_with("PARTITION ") && rest.contains(" VALUES "))
        };
        object.create = Vec::from_iter(text.lines().filter(|line| !is_partition(line))).join("\n");
        object.partitions = partitions(fe, database, table).await?;
    }
    Ok(object)
}

pub(super) fn may_hold_a_login(text: &str) -> bool {
    let bare = text
        .to_lowercase()
        .replace(char::is_whitespace, "")
        .replace('\'', "\"");
    SECRET_PROPERTIES
        .iter()
        .any(|key| bare.contains(&format!("{key}\"=")))
}

pub async fn partitions(
    fe: &mut Fe,
    database: &str,
    table: &str,
) -> Result<BTreeMap<String, Partition>, Error> {
    let show = Statement::new(format!(
        "SHOW PARTITIONS FROM {}",
        qualified(database, table)
    ));
    let partition = |row: &Row| {
        // A range is written as `[types: [DATEV2]; keys: [2027-01-01]; ..types: [DATEV2]; keys:
        // [2027-01-02]; )`.
        let range = Some(row.text("Range"))
            .filter(|text| text.ends_with(')'))
            .unwrap_or_default();
        let keys = range
            .split("keys: [")
            .skip(1)
            .filter_map(|rest| rest.split(']').next());
        let partition = Partition {
            range: keys.map(str::to_owned).collect(),
            allocation: row.text("ReplicaAllocation").to_owned(),
        };
        (row.text("PartitionName").to_owned(), partition)
    };
    Ok(fe.run(&show).await?.iter().map(partition).collect())
}

/// The first of `tables` that has a temporary partition. Doris 2.1's refusal does not name it.
pub async fn with_temporary_partitions<'a>(
    fe: &mut Fe,
    database: &str,
    tables: &'a [String],
) -> Option<&'a String> {
    for table in tables {
        let show = Statement::new(format!(
            "SHOW TEMPORARY PARTITIONS FROM {}",
            qualified(database, table)
        ));
        if fe.run(&show).await.is_ok_and(|rows| !rows.is_empty()) {
            return Some(table);
        }
    }
    None
}

async fn access(fe: &mut Fe, database: &str) -> Result<Access, Error> {
    let variables = fe.run(&Statement::new("SHOW GLOBAL VARIABLES")).await?;
    let changed = variables.iter().filter(|row| row.text("Changed") == "1");
    let policies = match fe.run(&Statement::new("SHOW STORAGE POLICY")).await {
        Err(error) if error.is_answer() => None,
        rows => Some(
            rows?
                .iter()
                .map(|row| row.text("PolicyName").to_owned())
                .collect(),
        ),
    };
    let mut access = Access {
        policies,
        roles: fe.roles().await?,
        users: fe.users().await?,
        variables: changed
            .map(|row| (row.text("Variable_name").into(), row.text("Value").into()))
            .collect(),
    };
    for principal in access.roles.values_mut().chain(access.users.values_mut()) {
        (principal.grants).retain(|grant| grant.database().is_none_or(|it| it == database));
    }
    Ok(access)
}

async fn show_create(fe: &mut Fe, kind: &str, name: &str) -> Result<String, Error> {
    let text = |rows: &[Row]| Ok(cell(rows.first().ok_or("it has no rows")?, 1).to_owned());
    fe.ask(&Statement::new(format!("SHOW CREATE {kind} {name}")), text)
        .await
}

fn cell(row: &Row, index: usize) -> &str {
    row.0.get(index).map_or("", |(_, text)| text)
}
