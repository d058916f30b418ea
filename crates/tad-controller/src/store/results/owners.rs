//! The table that says which install owns the rows of each job: `<results table>_owners`.
//!
//! It is a plain table on whichever host answers. If a record is lost, the sweep keeps those rows.

use std::collections::HashSet;

use crate::api::JobId;
use crate::store::sql::{self, comma};
use crate::store::{BRIEF, Result, Store, error};

/// Keeps a statement well under ClickHouse's limit of 256 KiB.
const IDS_PER_STATEMENT: usize = 2000;

fn list(ids: &[JobId]) -> String {
    comma(ids.iter().map(|id| sql::text(id.as_str())))
}

impl Store {
    fn owners_table(&self) -> String {
        self.table(&format!("{}_owners", self.args.results_table))
    }

    /// Creates the table if it is missing.
    pub(crate) async fn record_owner(&self, owner: &str, ids: &[JobId]) -> Result<()> {
        let (table, owner) = (self.owners_table(), sql::text(owner));
        for ids in ids.chunks(IDS_PER_STATEMENT).map(list) {
            let insert =
                format!("INSERT INTO {table} (id, owner) SELECT arrayJoin([{ids}]), {owner}");
            match self.change_owners(&insert).await {
                Err(error) if error.reason == error::TABLE_MISSING => {
                    let create = format!(
                        "CREATE TABLE IF NOT EXISTS {table} (id String, owner String) \
                         ENGINE = ReplacingMergeTree ORDER BY (id, owner)"
                    );
                    self.change_owners(&create).await?;
                    self.change_owners(&insert).await?;
                }
                other => other?,
            }
        }
        Ok(())
    }

    pub(crate) async fn forget_owner(&self, owner: &str, ids: &[JobId]) -> Result<()> {
        let (table, owner) = (self.owners_table(), sql::text(owner));
        for ids in ids.chunks(IDS_PER_STATEMENT).map(list) {
            let delete =
                format!("ALTER TABLE {table} DELETE WHERE owner = {owner} AND id IN ({ids})");
            self.change_owners(&delete).await?;
        }
        Ok(())
    }

    /// The ids that `owner` has recorded, and those that others have.
    pub(crate) async fn owned_ids(&self, owner: &str) -> Result<(HashSet<JobId>, HashSet<JobId>)> {
        let ids = async |relation: &str| -> Result<HashSet<JobId>> {
            let condition = format!("owner {relation} {}", sql::text(owner));
            let ids = self.read_owners("id", &condition).await?;
            Ok(ids.iter().filter_map(|id| JobId::parse(id)).collect())
        };
        Ok((ids("=").await?, ids("!=").await?))
    }

    pub(crate) async fn owners_of(&self, id: &JobId) -> Result<Vec<String>> {
        let condition = format!("id = {}", sql::text(id.as_str()));
        self.read_owners("owner", &condition).await
    }

    /// A table that is missing, or that our user may not read, counts as empty.
    async fn read_owners(&self, column: &str, condition: &str) -> Result<Vec<String>> {
        let table = self.owners_table();
        let query = format!("SELECT groupUniqArray({column}) FROM {table} WHERE {condition}");
        let values = self.one(&query, |from| from.list(|from| from.string()));
        match values.await {
            Err(error) if [error::TABLE_MISSING, error::DENIED].contains(&error.reason) => {
                Ok(Vec::new())
            }
            other => other,
        }
    }

    async fn change_owners(&self, statement: &str) -> Result<()> {
        let query = self.client()?.query_raw(statement);
        self.fence.check()?;
        self.within(BRIEF, query.execute()).await
    }
}
