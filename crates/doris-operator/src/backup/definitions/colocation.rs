//! Doris 4 overwrites no colocated table, so those leave their groups for the time of a restore.

use std::collections::BTreeMap;

use super::read::read;
use crate::backup::api::DatabaseStatus;
use crate::doris::definition::{Definition, qualified};
use crate::doris::{Error, Fe, Statement, literal};

/// The colocated tables of `database`, each with its group.
pub async fn colocated(fe: &mut Fe, database: &str) -> Result<BTreeMap<String, String>, Error> {
    let objects = read(fe, database, |_| true).await?.objects.into_iter();
    let groups = objects.map(|(name, it)| {
        (
            name,
            Definition::parse(&it.create)
                .get("colocate_with")
                .to_owned(),
        )
    });
    Ok(groups.filter(|(_, group)| !group.is_empty()).collect())
}

fn join(database: &str, table: &str, group: &str) -> Statement {
    let (table, group) = (qualified(database, table), literal(group));
    Statement::new(format!(
        r#"ALTER TABLE {table} SET ("colocate_with" = {group})"#
    ))
}

pub async fn leave_groups(fe: &mut Fe, database: &DatabaseStatus) -> Result<(), Error> {
    for table in database.uncolocated.keys() {
        fe.run(&join(&database.name, table, "")).await?;
    }
    Ok(())
}

/// A refusal goes into the database's message, and does not hold up the job.
pub async fn rejoin_groups(fe: &mut Fe, database: &mut DatabaseStatus) -> Result<(), Error> {
    while let Some((table, group)) = database.uncolocated.first_key_value() {
        match fe.run(&join(&database.name, table, group)).await {
            Err(error) if error.is_answer() => {
                let note = format!(
                    "{table} is no longer in the group {group}: {error}. {}",
                    database.message.take().unwrap_or_default()
                );
                database.message = Some(common::truncate(&note, 1024));
            }
            result => drop(result?),
        }
        database.uncolocated.pop_first();
    }
    Ok(())
}
