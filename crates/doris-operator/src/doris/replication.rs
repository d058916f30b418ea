//! How many replicas the tables keep, in the partitions that they have and in those to come.

use std::collections::BTreeMap;

use super::definition::{Definition, qualified};
use super::tablets::{database_rows, proc};
use super::{Error, Fe, Row, Statement, identifier, literal};

/// How many tables are remembered by name for each allocation.
const NAMED_TABLES: usize = 5;
pub const DEFAULT_LOCATION: &str = "default";

/// The number of replicas in each location.
pub type Allocation = BTreeMap<String, u32>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replication {
    pub tables: BTreeMap<Allocation, Tables>,
    /// The user may not read the rules for new partitions.
    pub rules_unknown: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tables {
    pub count: usize,
    /// The database and the name of the first few.
    pub named: Vec<(String, String)>,
    /// What has this allocation in the first of them.
    pub holders: Vec<Holder>,
}

/// What has an allocation. Each takes another statement to change it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Partitions,
    /// The partitions of every table in this group, which is given in SQL.
    ColocationGroup(String),
    MaterializedView,
    DynamicPartitions,
    /// The partitions that are added by hand or by a load.
    NewPartitions,
}

impl Holder {
    /// `group` is a table's `colocate_with`.
    pub fn colocated(database: &str, group: &str) -> Self {
        Self::ColocationGroup(match group.starts_with("__global__") {
            true => identifier(group),
            false => qualified(database, group),
        })
    }

    /// The statement that gives the holder `allocation`, or else what to do.
    pub fn reallocation(&self, database: &str, table: &str, allocation: &Allocation) -> String {
        let table = qualified(database, table);
        let (subject, prefix) = match self {
            Self::Partitions => (format!("TABLE {table} MODIFY PARTITION (*)"), ""),
            Self::ColocationGroup(group) => (format!("COLOCATE GROUP {group}"), ""),
            Self::DynamicPartitions => (format!("TABLE {table}"), "dynamic_partition."),
            Self::NewPartitions => (format!("TABLE {table}"), "default."),
            Self::MaterializedView => {
                return format!(
                    "DROP MATERIALIZED VIEW {table} /* Doris cannot alter its replicas: create it again */"
                );
            }
        };
        let allocation = literal(&allocation_text(allocation));
        format!(r#"ALTER {subject} SET ("{prefix}replication_allocation" = {allocation})"#)
    }
}

impl Replication {
    pub fn add(
        &mut self,
        allocation: Allocation,
        database: &str,
        table: &str,
        holders: Vec<Holder>,
    ) {
        let tables = self.tables.entry(allocation).or_default();
        tables.count += 1;
        if tables.named.is_empty() {
            tables.holders = holders;
        }
        if tables.named.len() < NAMED_TABLES {
            tables.named.push((database.to_owned(), table.to_owned()));
        }
    }

    /// The tables that would have no majority of their replicas without `location`.
    pub fn relying_on(&self, location: &str) -> Option<&Tables> {
        let relies = |allocation: &Allocation| {
            let here = allocation.get(location).copied().unwrap_or(0);
            here > 0 && here * 2 >= allocation.values().sum()
        };
        self.tables
            .iter()
            .find_map(|(it, tables)| relies(it).then_some(tables))
    }

    /// The allocations that want more than `backends` replicas in `location`.
    pub fn above(
        &self,
        location: &str,
        backends: usize,
    ) -> impl Iterator<Item = (&Allocation, &Tables)> {
        let is_above = move |count: &u32| *count as usize > backends;
        (self.tables.iter())
            .filter(move |(allocation, _)| allocation.get(location).is_some_and(is_above))
    }

    /// The tables that keep just one replica, in `location`.
    pub fn single(&self, location: &str) -> Option<&Tables> {
        self.tables.get(&[(location.to_owned(), 1)].into())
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

impl Fe {
    /// Reads the partitions of every table. A user with only `NODE_PRIV` may do so by `SHOW PROC`.
    pub async fn replication(&mut self) -> Result<Replication, Error> {
        let mut replication = Replication::default();
        let groups = self
            .ask(&proc("/colocation_group"), |rows| Ok(colocation(rows)))
            .await?;
        for (id, database) in self.ask(&proc("/statistic"), databases).await? {
            let path = format!("/dbs/{id}");
            for table in unless_dropped(self.ask(&proc(&path), tables).await)? {
                let holder = match groups.get(&table.id) {
                    _ if table.is_view => Holder::MaterializedView,
                    Some(group) => Holder::colocated(&database, group),
                    None => Holder::Partitions,
                };
                let partitions = proc(&format!("{path}/{}/partitions", table.id));
                let found = unless_dropped(self.ask(&partitions, allocations).await)?;
                let mut all: BTreeMap<_, _> = found
                    .into_iter()
                    .map(|it| (it, vec![holder.clone()]))
                    .collect();
                if table.is_partitioned && !table.is_view {
                    let show = format!("SHOW CREATE TABLE {}", qualified(&database, &table.name));
                    match unless_dropped(self.ask(&Statement::new(show), rules).await) {
                        Err(error) if error.is_denied() => replication.rules_unknown = true,
                        rules => {
                            for (allocation, rule) in rules? {
                                all.entry(allocation).or_default().push(rule);
                            }
                        }
                    }
                }
                for (allocation, holders) in all {
                    replication.add(allocation, &database, &table.name, holders);
                }
            }
        }
        Ok(replication)
    }
}

fn unless_dropped<T>(result: Result<Vec<T>, Error>) -> Result<Vec<T>, Error> {
    match result {
        Err(error) if error.is_gone() => Ok(Vec::new()),
        other => other,
    }
}

/// The id and name of each database that has tablets.
pub(super) fn databases(rows: &[Row]) -> Result<Vec<(u64, String)>, String> {
    let mut databases = Vec::new();
    for row in database_rows(rows)? {
        if row.number::<u64>("TabletNum")? > 0 {
            // Doris 2.0 puts `default_cluster:` before each name.
            let name = row.text("DbName").trim_start_matches("default_cluster:");
            databases.push((row.number("DbId")?, name.to_owned()));
        }
    }
    Ok(databases)
}

#[derive(Debug, PartialEq)]
pub(super) struct Table {
    id: u64,
    name: String,
    is_partitioned: bool,
    /// The table is an asynchronous materialized view.
    is_view: bool,
}

/// The tables that have tablets. A view or an external table has no `IndexNum`. `ReplicaCount`
/// cannot tell, since it is 0 for a table that is new.
pub(super) fn tables(rows: &[Row]) -> Result<Vec<Table>, String> {
    let mut tables = Vec::new();
    for row in rows {
        if row.read("IndexNum", |text| Some(text.parse::<u64>().is_ok()))? {
            tables.push(Table {
                id: row.number("TableId")?,
                name: row.text("TableName").to_owned(),
                is_partitioned: !row.text("PartitionColumnName").is_empty(),
                is_view: row.text("Type") == "MATERIALIZED_VIEW",
            });
        }
    }
    Ok(tables)
}

/// By table, the name of its group, without the database that Doris puts before it.
fn colocation(rows: &[Row]) -> BTreeMap<u64, String> {
    let members = |row: &Row| {
        let name = row.text("GroupName");
        let name = name.split_once('.').map_or(name, |(_, group)| group);
        let ids = row.text("TableIds").split(|c: char| !c.is_ascii_digit());
        Vec::from_iter(ids.filter_map(|id| Some((id.parse().ok()?, name.to_owned()))))
    };
    rows.iter().flat_map(members).collect()
}

/// A partitioned table's rules for new partitions.
fn rules(rows: &[Row]) -> Result<Vec<(Allocation, Holder)>, String> {
    let table = Definition::parse(rows.first().ok_or("it has no rows")?.text("Create Table"));
    let dynamic = table
        .is_dynamic()
        .then_some(("dynamic_partition.", Holder::DynamicPartitions));
    let rules = [("", Holder::NewPartitions)].into_iter().chain(dynamic);
    let read = |(prefix, holder)| {
        Some((
            allocation(table.get(&format!("{prefix}replication_allocation")))?,
            holder,
        ))
    };
    Ok(rules.filter_map(read).collect())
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
pub fn allocation(text: &str) -> Option<Allocation> {
    let part = |part: &str| {
        let (location, count) = part.trim().strip_prefix("tag.location.")?.split_once(':')?;
        Some((location.trim().to_owned(), count.trim().parse().ok()?))
    };
    text.split(',').map(part).collect()
}

pub fn allocation_text(allocation: &Allocation) -> String {
    let wanted = allocation.iter().filter(|(_, count)| **count > 0);
    Vec::from_iter(wanted.map(|(location, count)| format!("tag.location.{location}: {count}")))
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_spare_only_if_a_majority_is_elsewhere() {
        for (text, relies) in [
            ("a: 1, b: 1, c: 1", false),
            ("a: 1, b: 1", true),
            ("a: 2, b: 1", true),
            ("a: 1", true),
            ("b: 1", false),
        ] {
            let text = text.split(", ").map(|part| format!("tag.location.{part}"));
            let mut replication = Replication::default();
            replication.add(
                allocation(&Vec::from_iter(text).join(",")).unwrap(),
                "db",
                "t",
                Vec::new(),
            );
            assert_eq!(
                replication.relying_on("a").is_some(),
                relies,
                "{replication:?}"
            );
        }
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
                replication.add(allocation, "db", table, Vec::new());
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
        let found = tables(&rows.map(Row::of)).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.name)), ["new"]);
    }

    #[test]
    fn an_allocation_that_cannot_be_read_is_an_error() {
        for text in ["", "3", "tag.location.a: many", "tag.location.a: 1,"] {
            assert_eq!(allocation(text), None, "{text}");
        }
    }
}
