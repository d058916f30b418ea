//! Doris 4 overwrites no colocated table, so those leave their groups for the time of a restore.

use std::collections::BTreeMap;

use super::read::read;
use super::{Definitions, Mend, Object};
use crate::backup::api::DatabaseStatus;
use crate::doris::definition::{Definition, qualified};
use crate::doris::{Error, Fe, Statement, literal};

/// The colocated tables of `database`, each with its group.
pub async fn colocated(fe: &mut Fe, database: &str) -> Result<BTreeMap<String, String>, Error> {
    let objects = read(fe, database, |_| true).await?.objects.into_iter();
    let groups = objects.map(|(name, it)| (name, group_of(&it)));
    Ok(groups.filter(|(_, group)| !group.is_empty()).collect())
}

fn group_of(table: &Object) -> String {
    Definition::parse(&table.create)
        .get("colocate_with")
        .to_owned()
}

fn join(database: &str, table: &str, group: &str) -> String {
    let (table, group) = (qualified(database, table), literal(group));
    format!(r#"ALTER TABLE {table} SET ("colocate_with" = {group})"#)
}

pub async fn leave_groups(fe: &mut Fe, database: &DatabaseStatus) -> Result<(), Error> {
    for table in database.uncolocated.keys() {
        fe.run(&Statement::new(join(&database.name, table, "")))
            .await?;
    }
    Ok(())
}

/// A refusal goes into the database's message, and does not hold up the job.
pub async fn rejoin_groups(fe: &mut Fe, database: &mut DatabaseStatus) -> Result<(), Error> {
    while let Some((table, group)) = database.uncolocated.first_key_value() {
        match fe
            .run(&Statement::new(join(&database.name, table, group)))
            .await
        {
            Err(error) if error.is_answer() => {
                let note = format!(
                    "{table} is no longer in the group {group}: {error}. {}",
                    database.message.take().unwrap_or_default()
                );
                database.message = Some(common::truncate(&note, 1024));
                database.not_rejoined.insert(table.clone(), group.clone());
            }
            result => drop(result?),
        }
        database.uncolocated.pop_first();
    }
    Ok(())
}

/// The live tables that have lost a group which they joined after the backup. A group that the backup
/// knows is compared with the table's other properties.
pub fn lost_groups(
    saved: &Definitions,
    live: &Definitions,
    not_rejoined: &BTreeMap<String, String>,
) -> Vec<Mend> {
    let has_none = |of: &Definitions, table: &str| {
        of.objects
            .get(table)
            .is_some_and(|it| group_of(it).is_empty())
    };
    let lost = not_rejoined
        .iter()
        .filter(|(table, _)| has_none(saved, table) && has_none(live, table));
    let mend = |(table, group): (&String, &String)| {
        let what = format!(
            "{}.{table}: before the restore it was in the colocation group {group}",
            live.database
        );
        Mend::new(what, join(&live.database, table, group), true)
    };
    lost.map(mend).collect()
}
