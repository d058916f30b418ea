//! Finds where the results table keeps its rows, since a Distributed table cannot delete any.

use super::{Result, Store, StoreError, error, sql};

/// What an `ALTER … DELETE` must name.
#[derive(Debug, PartialEq)]
pub(super) struct Storage {
    pub(super) table: String,
    /// Empty, or ` ON CLUSTER '…'`.
    pub(super) on_cluster: String,
}

/// What ClickHouse says of the results table and of its own set-up.
struct Facts {
    engine: String,
    macros: Vec<(String, String)>,
    /// The clusters of more than one host.
    large_clusters: Vec<String>,
}

impl Store {
    pub(super) async fn storage(&self) -> Result<Storage> {
        let (database, table) = (&self.args.clickhouse_database, &self.args.results_table);
        let query = format!(
            "SELECT any(engine_full) FROM system.tables WHERE database = {} AND name = {}",
            sql::text(database),
            sql::text(table),
        );
        let mut facts = Facts {
            engine: self.one(&query, |from| from.string()).await?,
            macros: Vec::new(),
            large_clusters: Vec::new(),
        };
        // Only then, so that the user of a plain table needs no right to these system tables.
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
        storage(database, table, &facts).ok_or_else(|| {
            let message = format!("cannot find the local table behind {}", facts.engine);
            StoreError::new(error::OTHER, message)
        })
    }
}

fn storage(database: &str, table: &str, facts: &Facts) -> Option<Storage> {
    let Some(mut arguments) = facts.engine.strip_prefix("Distributed(") else {
        return Some(Storage {
            table: sql::table(database, table),
            on_cluster: String::new(),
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
        on_cluster: match facts.large_clusters.contains(&cluster) {
            true => format!(" ON CLUSTER {}", sql::text(&cluster)),
            false => String::new(),
        },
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
        storage("db", "results", &facts).map(|found| found.table + &found.on_cluster)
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
    fn a_fuzzed_engine_gives_a_quoted_table_or_nothing() {
        fuzz::text(
            &[r"Distributed('{cluster}', `a,b`, 'it\'s', rand())"],
            |engine| {
                assert!(target(engine).is_none_or(|target| target.matches('`').count() == 4));
            },
        );
    }
}
