//! The health of tablets, and how many replicas the tables keep.
//!
//! FE walks every tablet to answer. With a million tablets that takes tens of seconds.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Error, Fe, Row, Statement, identifier};

/// FE goes on with the walk after a client gives up, so giving up early would only start another.
const WALK_TIMEOUT: Duration = Duration::from_secs(600);
/// How many tables are remembered by name for each allocation.
const NAMED_TABLES: usize = 5;
pub const DEFAULT_LOCATION: &str = "default";

/// Numbers of tablets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// Those that lack a good replica where one should be.
    pub unhealthy: u64,
    /// Those that have all their replicas, and one more that FE has yet to delete.
    pub redundant: u64,
    /// The unhealthy ones that have no good replica to copy from.
    pub unrecoverable: u64,
}

/// The number of replicas in each location.
pub type Allocation = BTreeMap<String, u32>;

/// The tables, by the allocations of their partitions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replication(pub BTreeMap<Allocation, Tables>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tables {
    pub count: usize,
    /// The database and the name of the first few.
    pub named: Vec<(String, String)>,
}

impl Replication {
    pub fn add(&mut self, allocation: Allocation, database: &str, table: &str) {
        let tables = self.0.entry(allocation).or_default();
        tables.count += 1;
        if tables.named.len() < NAMED_TABLES {
            tables.named.push((database.to_owned(), table.to_owned()));
        }
    }

    /// The allocations that want more than `backends` replicas in `location`.
    pub fn above(
        &self,
        location: &str,
        backends: usize,
    ) -> impl Iterator<Item = (&Allocation, &Tables)> {
        let is_above = move |count: &u32| *count as usize > backends;
        (self.0.iter())
            .filter(move |(allocation, _)| allocation.get(location).is_some_and(is_above))
    }

    /// The tables that keep just one replica, in `location`.
    pub fn single(&self, location: &str) -> Option<&Tables> {
        self.0.get(&[(location.to_owned(), 1)].into())
    }
}

impl std::fmt::Display for Tables {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = (self.named.iter()).map(|(database, table)| format!("{database}.{table}"));
        f.write_str(&names.collect::<Vec<_>>().join(", "))?;
        match self.count.saturating_sub(self.named.len()) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

/// The statement that gives every partition of a table `allocation`.
pub fn reallocation(database: &str, table: &str, allocation: &Allocation) -> String {
    let wanted = allocation.iter().filter(|(_, count)| **count > 0);
    let wanted: Vec<_> = wanted
        .map(|(location, count)| format!("tag.location.{location}: {count}"))
        .collect();
    format!(
        r#"ALTER TABLE {}.{} MODIFY PARTITION (*) SET ("replication_allocation" = "{}")"#,
        identifier(database),
        identifier(table),
        wanted.join(", ")
    )
}

impl Fe {
    pub async fn health(&mut self) -> Result<Health, Error> {
        self.ask(&proc("/cluster_health/tablet_health"), health)
            .await
    }

    /// Reads the partitions of every table. A user with only `NODE_PRIV` may do so by `SHOW PROC`.
    pub async fn replication(&mut self) -> Result<Replication, Error> {
        let mut replication = Replication::default();
        for (id, database) in self.ask(&proc("/statistic"), databases).await? {
            let path = format!("/dbs/{id}");
            for (id, table) in unless_dropped(self.ask(&proc(&path), tables).await)? {
                let partitions = proc(&format!("{path}/{id}/partitions"));
                for allocation in unless_dropped(self.ask(&partitions, allocations).await)? {
                    replication.add(allocation, &database, &table);
                }
            }
        }
        Ok(replication)
    }
}

fn proc(path: &str) -> Statement {
    Statement::new(format!("SHOW PROC '{path}'")).timeout(WALK_TIMEOUT)
}

/// A database or table may be dropped between two statements.
fn unless_dropped<T>(result: Result<Vec<T>, Error>) -> Result<Vec<T>, Error> {
    let is_gone = |cause: &str| {
        let cause = cause.to_lowercase();
        let words = ["unknown table", "unknown database", "does not exist"];
        words.iter().any(|words| cause.contains(words))
    };
    match result {
        Err(Error::Refused { cause, .. }) if is_gone(&cause) => Ok(Vec::new()),
        other => other,
    }
}

/// Some builds get the `Total` row wrong, so it is left out.
fn database_rows(rows: &[Row]) -> Result<impl Iterator<Item = &Row>, String> {
    if rows.is_empty() {
        return Err("it has no rows".to_owned());
    }
    Ok(rows.iter().filter(|row| row.text("DbId") != "Total"))
}

/// With a dead backend FE counts no tablet as `ReplicaMissingNum`, so the unhealthy ones are all
/// that are left over. `ForceRedundantNum` is among them: such a tablet has a bad replica, which
/// must go before a good one can be made.
pub(super) fn health(rows: &[Row]) -> Result<Health, String> {
    let mut health = Health::default();
    for row in database_rows(rows)? {
        let count = |column| row.number::<u64>(column).unwrap_or(0);
        let (all, healthy): (u64, u64) = (row.number("TabletNum")?, row.number("HealthyNum")?);
        let redundant = count("RedundantNum").saturating_add(count("ColocateRedundantNum"));
        let unhealthy = all.saturating_sub(healthy).saturating_sub(redundant);
        health = Health {
            unhealthy: health.unhealthy.saturating_add(unhealthy),
            redundant: health.redundant.saturating_add(redundant),
            unrecoverable: (health.unrecoverable).saturating_add(count("UnrecoverableNum")),
        };
    }
    Ok(health)
}

/// The id and name of each database that has tablets.
pub(super) fn databases(rows: &[Row]) -> Result<Vec<(u64, String)>, String> {
    let mut databases = Vec::new();
    for row in database_rows(rows)? {
        if row.number::<u64>("TabletNum")? > 0 {
            // Doris 2.0 puts this before each name.
            let name = row.text("DbName").trim_start_matches("default_cluster:");
            databases.push((row.number("DbId")?, name.to_owned()));
        }
    }
    Ok(databases)
}

/// The id and name of each table that has tablets. A view or an external table has no
/// `IndexNum`. `ReplicaCount` cannot tell, since it is 0 for a table that is new.
pub(super) fn tables(rows: &[Row]) -> Result<Vec<(u64, String)>, String> {
    let mut tables = Vec::new();
    for row in rows {
        if row.read("IndexNum", |text| Some(text.parse::<u64>().is_ok()))? {
            tables.push((row.number("TableId")?, row.text("TableName").to_owned()));
        }
    }
    Ok(tables)
}

/// The different allocations among a table's partitions.
pub(super) fn allocations(rows: &[Row]) -> Result<Vec<Allocation>, String> {
    let read = |row: &Row| row.read("ReplicaAllocation", allocation);
    let mut all = rows.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    all.sort();
    all.dedup();
    Ok(all)
}

/// Reads `tag.location.east: 2, tag.location.west: 1`.
fn allocation(text: &str) -> Option<Allocation> {
    let part = |part: &str| {
        let (location, count) = part.trim().strip_prefix("tag.location.")?.split_once(':')?;
        Some((location.trim().to_owned(), count.trim().parse().ok()?))
    };
    text.split(',').map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn health_is_summed_over_the_databases_and_a_spare_replica_is_no_fault() {
        let rows = [
            "DbId=1|TabletNum=10|HealthyNum=5|RedundantNum=1|ColocateRedundantNum=1",
            "DbId=2|TabletNum=5|HealthyNum=3|ForceRedundantNum=1|UnrecoverableNum=1",
            "DbId=Total|TabletNum=15|HealthyNum=15",
        ];
        let expected = Health {
            unhealthy: 5,
            redundant: 2,
            unrecoverable: 1,
        };
        assert_eq!(health(&rows.map(Row::of)), Ok(expected));
        assert!(health(&[]).is_err());
    }

    #[test]
    fn a_table_counts_under_each_allocation_of_its_partitions() {
        let rows = [
            "ReplicaAllocation=tag.location.default: 1",
            "ReplicaAllocation=tag.location.west: 1, tag.location.default: 2",
            "ReplicaAllocation=tag.location.default: 1",
        ];
        let mut replication = Replication::default();
        for table in ["a", "b", "c", "d", "e", "f", "g"] {
            for allocation in allocations(&rows.map(Row::of)).unwrap() {
                replication.add(allocation, "db", table);
            }
        }
        assert_eq!(
            replication.single("default").unwrap().to_string(),
            "db.a, db.b, db.c, db.d, db.e and 2 more"
        );
        assert_eq!(replication.single("west"), None);
        let above = |location, backends| replication.above(location, backends).count();
        assert_eq!(
            [above("default", 2), above("default", 1), above("west", 0)],
            [0, 1, 1]
        );
    }

    #[test]
    fn a_new_table_is_listed_and_a_view_is_not() {
        let rows = [
            "TableId=1|TableName=new|IndexNum=1|ReplicaCount=0",
            "TableId=2|TableName=view|IndexNum=|ReplicaCount=0",
        ];
        assert_eq!(tables(&rows.map(Row::of)), Ok(vec![(1, "new".into())]));
    }

    #[test]
    fn an_allocation_that_cannot_be_read_is_an_error() {
        for text in ["", "3", "tag.location.a: many", "tag.location.a: 1,"] {
            assert_eq!(allocation(text), None, "{text}");
        }
    }
}
