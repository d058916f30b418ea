//! Finds where a table keeps its rows, and where a new table belongs.

use super::schema::{Table, statements};
use crate::store::{BRIEF, Result, Store, StoreError, error, sql};

/// What an `ALTER … DELETE` must name, since a Distributed table cannot delete any rows.
#[derive(Debug, PartialEq)]
pub(in crate::store) struct Storage {
    pub(in crate::store) table: String,
    /// The table's cluster, if that has several hosts.
    pub(in crate::store) cluster: Option<String>,
}

/// What ClickHouse says of a table and of its own set-up.
struct Facts {
    engine: String,
    macros: Vec<(String, String)>,
    /// The clusters of more than one host.
    large_clusters: Vec<String>,
}

impl Store {
    /// The engine of `table` with its arguments. It is empty if there is no such table.
    async fn engine(&self, table: Table) -> Result<String> {
        let query = format!(
            "SELECT any(engine_full) FROM system.tables WHERE database = {} AND name = {}",
            sql::text(&self.args.clickhouse_database),
            sql::text(&table.name(&self.args)),
        );
        self.one(&query, |from| from.string()).await
    }

    pub(super) async fn is_distributed(&self, table: Table) -> Result<bool> {
        Ok(self.engine(table).await?.starts_with("Distributed("))
    }

    /// The cluster on which tables are created, if there is one.
    pub(super) async fn cluster(&self) -> Result<Option<String>> {
        let mut cluster = self.args.clickhouse_cluster.clone();
        for table in [Table::Results, Table::Flows] {
            if cluster.is_none() {
                cluster = self.storage(table).await?.cluster;
            }
        }
        Ok(cluster)
    }

    /// Fails if each replica of the flows would get its own copy of `table`.
    pub(in crate::store) async fn place_for(&self, table: Table) -> Result<()> {
        let flows = self.engine(Table::Flows).await?;
        if !flows.starts_with("Replicated") {
            return Ok(());
        }
        let has_cluster = self.args.clickhouse_cluster.is_some();
        let cure = cure_for_replicas(&self.engine(table).await?, has_cluster);
        cure.map_or(Ok(()), |cure| {
            let name = table.name(&self.args);
            let message = format!(
                "the flows table is replicated, but each host would have its own {name}: {cure}"
            );
            Err(StoreError::new("TableNotReplicated", message))
        })
    }

    /// Creates `table` on every host that lacks it.
    pub(in crate::store) async fn create(&self, table: Table) -> Result<()> {
        for statement in statements(table, &self.args, self.cluster().await?.as_deref()) {
            self.fence.check()?;
            let created = self.within(BRIEF, self.query(&statement)?.execute()).await;
            // Whatever ClickHouse refuses here, it will refuse again.
            created.map_err(|cause| match cause.reason {
                error::OTHER => StoreError::new(error::DENIED, cause.to_string()),
                _ => cause,
            })?;
        }
        Ok(())
    }

    pub(in crate::store) async fn storage(&self, table: Table) -> Result<Storage> {
        let (database, name) = (&self.args.clickhouse_database, table.name(&self.args));
        let mut facts = Facts {
            engine: self.engine(table).await?,
            macros: Vec::new(),
            large_clusters: Vec::new(),
        };
        // Only a Distributed table is looked into, so that the user of a plain table needs no right to
        // these system tables.
        if facts.engine.starts_with("Distributed(") {
            let query = "SELECT groupArray((macro, substitution)) FROM system.macros";
            let pairs = self.one(query, |from| {
                from.list(|from| from.string().zip(from.string()))
            });
            facts.macros = pairs.await?;
            let query = "SELECT groupArray(cluster) FROM \
                (SELECT cluster FROM system.clusters GROUP BY cluster HAVING count() > 1)";
            facts.large_clusters = self
                .one(query, |from| from.list(|from| from.string()))
                .await?;
        }
        storage(database, &name, &facts).ok_or_else(|| {
            let message = format!("cannot find the local table behind {}", facts.engine);
            StoreError::new(error::OTHER, message)
        })
    }
}

/// What to do about a table of ours with this `engine`, beside flows that are replicated.
fn cure_for_replicas(engine: &str, has_cluster: bool) -> Option<&'static str> {
    match engine {
        "" if has_cluster => None,
        "" => Some("set the chart's clickhouse.cluster, so that it is created on all of them"),
        _ if ["Replicated", "Distributed"]
            .iter()
            .any(|it| engine.starts_with(it)) =>
        {
            None
        }
        _ => Some("rename it on each host, and set the chart's clickhouse.cluster"),
    }
}

fn storage(database: &str, table: &str, facts: &Facts) -> Option<Storage> {
    let Some(mut arguments) = facts.engine.strip_prefix("Distributed(") else {
        return Some(Storage {
            table: sql::table(database, table),
            cluster: None,
        });
    };
    let mut next = || argument(&mut arguments);
    let (mut cluster, local_database, local_table) = (next()?, next()?, next()?);
    for (name, value) in &facts.macros {
        cluster = cluster.replace(&format!("{{{name}}}"), value);
    }
    let local_database = if local_database.is_empty() {
        database
    } else {
        &local_database
    };
    Some(Storage {
        table: sql::table(local_database, &local_table),
        cluster: Some(cluster).filter(|name| facts.large_clusters.contains(name)),
    })
}

/// Takes one argument, quoted or bare, and the comma or bracket after it.
fn argument(rest: &mut &str) -> Option<String> {
    let mut chars = rest.trim_start().chars();
    let (mut value, mut quote) = (String::new(), None);
    loop {
        match (chars.next()?, quote) {
            ('\\', Some(_)) => value.push(chars.next()?),
            (c, Some(mark)) if c == mark => quote = None,
            (mark @ ('\'' | '`'), None) => quote = Some(mark),
            (',' | ')', None) => break,
            ('(', None) => return None,
            (c, _) => value.push(c),
        }
    }
    *rest = chars.as_str();
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(engine: &str) -> Option<String> {
        let facts = Facts {
            engine: engine.to_owned(),
            macros: vec![("cluster".into(), "big".into())],
            large_clusters: vec!["big".into()],
        };
        storage("db", "results", &facts)
            .map(|found| found.table + &sql::on_cluster(found.cluster.as_deref()))
    }

    #[test]
    fn rows_are_deleted_where_they_are_kept() {
        for (engine, expected) in [
            ("MergeTree ORDER BY id", "`db`.`results`"),
            (
                "Distributed('one', 'other', 'local', rand())",
                "`other`.`local`",
            ),
            (
                "Distributed('{cluster}', '', 'local')",
                "`db`.`local` ON CLUSTER 'big'",
            ),
            (
                r"Distributed(big, `a,b`, 'it\'s)', rand())",
                "`a,b`.`it's)` ON CLUSTER 'big'",
            ),
        ] {
            assert_eq!(target(engine).unwrap(), expected);
        }
        assert_eq!(target("Distributed('a', currentDatabase(), 'b')"), None);
    }

    #[test]
    fn beside_replicated_flows_a_table_is_shared_or_refused() {
        for (engine, has_cluster, is_refused) in [
            ("", false, true),
            ("", true, false),
            ("AggregatingMergeTree ORDER BY a", true, true),
            ("ReplicatedMergeTree('/a', 'b')", false, false),
        ] {
            assert_eq!(
                cure_for_replicas(engine, has_cluster).is_some(),
                is_refused,
                "{engine}"
            );
        }
    }

    #[test]
    fn a_fuzzed_engine_gives_a_quoted_table_or_nothing() {
        fuzz::text(
            &[r"Distributed('{cluster}', `a,b`, 'it\'s', rand())"],
            |engine| {
                assert!(target(engine).is_none_or(|target| target.matches('`').count() == 4));
            },
        );
    }
}
