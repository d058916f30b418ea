//! The table that says which install owns the rows of each job: `<results table>_owners`.
//!
//! If a record is lost, the sweep keeps those rows.

use std::collections::HashSet;

use crate::api::JobId;
use crate::store::sql::{self, comma};
use crate::store::{Result, Store, Table, error};

/// Keeps a statement well under ClickHouse's limit of 256 KiB.
const IDS_PER_STATEMENT: usize = 2000;

fn list(ids: &[JobId]) -> String {
    comma(ids.iter().map(|id| sql::text(id.as_str())))
}

impl Store {
    fn owners_table(&self) -> String {
        self.table(&Table::Owners.name(&self.args))
    }

    /// Creates the table if it is missing.
    pub(crate) async fn record_owner(&self, owner: &str, ids: &[JobId]) -> Result<()> {
        let (table, owner) = (self.owners_table(), sql::text(owner));
        for ids in ids.chunks(IDS_PER_STATEMENT).map(list) {
            let insert =
                format!("INSERT INTO {table} (id, owner) SELECT arrayJoin([{ids}]), {owner}");
            match self.write(&insert).await {
                Err(error) if error.reason == error::TABLE_MISSING => {
                    self.create(Table::Owners).await?;
                    self.write(&insert).await?;
                }
                other => other?,
            }
        }
        Ok(())
    }

    pub(crate) async fn forget_owner(&self, owner: &str, ids: &[JobId]) -> Result<()> {
        for ids in ids.chunks(IDS_PER_STATEMENT).map(list) {
            let rows = format!("owner = {} AND id IN ({ids})", sql::text(owner));
            self.mutate(Table::Owners, &rows).await?;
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
}
