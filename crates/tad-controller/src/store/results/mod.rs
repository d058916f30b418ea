//! A job's rows: writing them once, reading them, and removing them.

mod batch;
mod owners;

use std::time::Duration;

pub(crate) use self::batch::{Batch, Block};
use crate::api::JobId;
use crate::store::reply::TOTAL;
use crate::store::rows::KEY_COLUMNS;
use crate::store::sql::{self, comma};
use crate::store::{BRIEF, Reply, Result, ResultRow, Scope, Store, StoreError, Table, error};

fn names(columns: impl IntoIterator<Item = (&'static str, &'static str)>) -> String {
    comma(columns.into_iter().map(|(name, _)| name.to_owned()))
}

impl Store {
    fn results_table(&self) -> String {
        self.table(&self.args.results_table)
    }

    /// A job's rows, by series and then by time. This needs no more than a read-only user.
    pub fn results(&self, id: &JobId) -> Result<Reply<ResultRow>> {
        let order = names(KEY_COLUMNS);
        self.read_results(id, "1", &format!("{order}, flowEndSeconds"))
    }

    /// A job's `count` anomalies that are most standard deviations from what was expected.
    pub(crate) fn worst_results(&self, id: &JobId, count: usize) -> Result<Reply<ResultRow>> {
        let order = format!(
            "if(throughputStandardDeviation > 0, abs(throughput - algoCalc) / throughputStandardDeviation, 0) \
             DESC, flowEndSeconds, throughput LIMIT {count}"
        );
        self.read_results(id, "anomaly = 'true'", &order)
    }

    fn read_results(&self, id: &JobId, condition: &str, order: &str) -> Result<Reply<ResultRow>> {
        let rows = format!(
            "FROM {} WHERE {} AND {condition}",
            self.results_table(),
            Scope::whole(id.clone()).condition()
        );
        let columns = names(ResultRow::columns());
        // ClickHouse 23 cannot order by an expression in the query that has the window function.
        let query = format!("SELECT * FROM (SELECT {TOTAL}, {columns} {rows}) ORDER BY {order}");
        let any = format!("SELECT count() > 0 {rows}");
        Reply::new(
            self,
            self.client()?.query_raw(&query),
            any,
            Box::new(ResultRow::read),
        )
    }

    /// The ids that have rows. Any that is not a UUID belongs to no job, and is left out.
    pub(crate) async fn ids(&self) -> Result<Vec<JobId>> {
        let query = format!("SELECT groupUniqArray(id) FROM {}", self.results_table());
        let ids = match self
            .one(&query, |from| from.list(|from| from.string()))
            .await
        {
            Err(error) if error.reason == error::TABLE_MISSING => Vec::new(),
            other => other?,
        };
        Ok(ids.iter().filter_map(|id| JobId::parse(id)).collect())
    }

    pub(crate) async fn count(&self, scope: &Scope) -> Result<u64> {
        self.count_where(&scope.condition()).await
    }

    async fn count_where(&self, condition: &str) -> Result<u64> {
        let table = self.results_table();
        let query = format!("SELECT count() FROM {table} WHERE {condition}");
        self.one(&query, |from| from.u64()).await
    }

    /// Waits until `scope` has exactly `rows` rows, as the replica that answers may lag.
    pub(crate) async fn expect_count(&self, scope: &Scope, rows: u64) -> Result<()> {
        self.expect_count_where(&scope.condition(), rows).await
    }

    async fn expect_count_where(&self, condition: &str, rows: u64) -> Result<()> {
        let mut found = self.count_where(condition).await?;
        for pause in [100, 400, 1500, 4000] {
            if found != rows {
                tokio::time::sleep(Duration::from_millis(pause)).await;
                found = self.count_where(condition).await?;
            }
        }
        let message =
            || format!("ClickHouse holds {found} rows of the job where it should hold {rows}");
        (found == rows)
            .then_some(())
            .ok_or_else(|| StoreError::new(error::OTHER, message()))
    }

    pub(crate) async fn insert(&self, scope: &Scope, block: Block) -> Result<()> {
        let columns = names(ResultRow::columns());
        let statement = format!(
            "{}INSERT INTO {} ({columns}, id) FORMAT Native",
            scope.tag(),
            self.results_table()
        );
        // Not a UUID: in a static binary, making one panics where there is no /dev/urandom.
        let token = format!("{}-{:x}", jiff::Timestamp::now(), fastrand::u64(..));
        let mut insert = (self.client()?.insert_formatted_with(statement))
            // The reply must mean that the rows are stored, not queued.
            .with_setting("insert_distributed_sync", "1")
            .with_setting("async_insert", "0")
            // A replicated table drops a block that it has seen, even if we have deleted it since.
            .with_setting("insert_deduplication_token", token);
        self.fence.check()?;
        let exchange = async {
            insert.send(block.bytes.into()).await?;
            insert.end().await
        };
        self.within(self.patience(), exchange).await
    }

    /// Ends the queries of `scope`, also those of a process that has died. It may fail, as for a
    /// user without the right; the count of the rows then guards against a late insert.
    pub(crate) async fn stop_queries(&self, scope: &Scope) {
        let stop = async {
            let on_cluster =
                sql::on_cluster(self.storage(Table::Results).await?.cluster.as_deref());
            let statement = format!(
                "KILL QUERY{on_cluster} WHERE startsWith(query, {}) SYNC",
                sql::text(&scope.tag())
            );
            self.fence.check()?;
            self.fetch(&statement, Duration::from_secs(10)).await
        };
        if let Err(error) = stop.await
            && error.reason != error::NOTHING_TO_KILL
        {
            tracing::warn!(id = %scope.id, "cannot stop the job's queries: {error}");
        }
    }

    /// Deletes the rows of `scope`, and waits until they are gone.
    pub(crate) async fn delete(&self, scope: &Scope) -> Result<()> {
        self.delete_where(&scope.condition()).await
    }

    /// Deletes the rows and the notes of all `ids` in one mutation, or in none if they have none.
    pub(crate) async fn delete_jobs(&self, ids: &[JobId]) -> Result<()> {
        let ids = ids.iter().flat_map(|id| [id.clone(), id.of_notes()]);
        let ids = comma(ids.map(|id| sql::text(id.as_str())));
        if ids.is_empty() {
            return Ok(());
        }
        self.delete_where(&format!("id IN ({ids})")).await
    }

    async fn delete_where(&self, rows: &str) -> Result<()> {
        match self.count_where(rows).await {
            Err(error) if error.reason != error::TABLE_MISSING => return Err(error),
            Ok(0) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
        self.mutate(Table::Results, rows).await?;
        self.expect_count_where(rows, 0).await
    }

    /// Deletes rows where `table` keeps them.
    async fn mutate(&self, table: Table, rows: &str) -> Result<()> {
        let storage = self.storage(table).await?;
        let hosts = sql::on_cluster(storage.cluster.as_deref());
        let query = self.query(&format!(
            "ALTER TABLE {}{hosts} DELETE WHERE {rows}",
            storage.table
        ))?;
        self.fence.check()?;
        self.within(BRIEF, query.with_setting("mutations_sync", "2").execute())
            .await
    }
}
