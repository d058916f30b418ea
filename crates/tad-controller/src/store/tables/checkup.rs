//! `tad-controller check`: tests a setup, and names the cure for each fault. It changes nothing.

use super::schema::{Table, flow_columns, grant, grants};
use crate::store::{Result, Store, StoreError, error, sql};

/// What one test found.
pub enum Verdict {
    Good(String),
    /// The fault, and its cure.
    Bad(String, String),
}

impl Store {
    /// The tests end at the first fault that the others depend on.
    pub async fn checkup(&self) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        if let Err(error) = self.examine(&mut verdicts).await {
            verdicts.push(Verdict::Bad(error.to_string(), cure(&error).to_owned()));
        }
        verdicts
    }

    async fn examine(&self, verdicts: &mut Vec<Verdict>) -> Result<()> {
        let who = "SELECT version(), currentUser()";
        let (version, user) = self
            .one(who, |from| from.string().zip(from.string()))
            .await?;
        verdicts.push(Verdict::Good(format!(
            "ClickHouse {version} answers at {}",
            self.url
        )));
        verdicts.push(Verdict::Good(format!("the login of {user} works")));
        verdicts.push(self.examine_grants(&user).await?);
        let flows = self.table(&self.args.flows_table);
        let newest = format!("SELECT count(), toInt64(now() - max(timeInserted)) FROM {flows}");
        let (count, age) = self.one(&newest, |from| from.u64().zip(from.u64())).await?;
        verdicts.push(self.examine_columns().await?);
        verdicts.push(match (count, age as i64) {
            (1.., age) if age <= self.pace().patience() => {
                Verdict::Good(format!("the newest of {count} flows came {age} s ago"))
            }
            (count, age) => Verdict::Bad(
                match count {
                    0 => format!("{flows} has no flows"),
                    _ => format!("the newest flow came {age} s ago"),
                },
                "turn on Antrea's flow exporter, point the flow aggregator's clickHouse.databaseURL \
                 and database here, and read its log"
                    .into(),
            ),
        });
        for table in [Table::Results, Table::Series] {
            self.place_for(table).await?;
        }
        Ok(())
    }

    async fn examine_grants(&self, user: &str) -> Result<Verdict> {
        let is_spread = self.is_distributed(Table::Flows).await?;
        let is_cluster = match self.cluster().await {
            Err(error) if error.reason == error::DENIED => true,
            other => other?.is_some(),
        };
        let mut needed = grants(&self.args, is_cluster);
        if is_spread && !is_cluster {
            // A Distributed table on one host: our own tables are plain ones.
            let local = |it: &String| it.contains("ON system.") || it.starts_with("SELECT ON `");
            needed.extend(grants(&self.args, true).into_iter().filter(local));
            needed.sort();
            needed.dedup();
        }
        let mut missing = Vec::new();
        for rights in needed {
            match self
                .one(&format!("CHECK GRANT {rights}"), |from| from.u8())
                .await
            {
                Ok(0) => missing.push(grant(&rights, user)),
                Ok(_) => {}
                Err(error) if error.reason == error::OTHER => {
                    let text = "grants are not checked: that needs ClickHouse 24.11 or later";
                    return Ok(Verdict::Good(text.into()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(match missing.len() {
            0 => Verdict::Good("it has every grant".into()),
            count => Verdict::Bad(format!("grants that it lacks: {count}"), missing.join("\n")),
        })
    }

    async fn examine_columns(&self) -> Result<Verdict> {
        let flows = self.flows().await?;
        let missing = flow_columns().filter(|(name, _)| !flows.has(name));
        let additions = sql::comma(missing.map(|(name, kind)| format!("ADD COLUMN {name} {kind}")));
        if additions.is_empty() {
            return Ok(Verdict::Good(
                "the flows table has each column of Antrea 2.7".into(),
            ));
        }
        let mut cure = format!("ALTER TABLE {} {additions};", flows.table);
        if self.is_distributed(Table::Flows).await? {
            cure += "\nDo the same for its local table, and both ON CLUSTER if there are several hosts.";
        }
        let fault = "the flows table lacks columns, so it refuses the inserts of Antrea 2.x";
        Ok(Verdict::Bad(fault.into(), cure))
    }
}

fn cure(error: &StoreError) -> &'static str {
    match error.reason {
        error::UNAVAILABLE | error::TIMEOUT => {
            "set CLICKHOUSE_URL to ClickHouse's HTTP port, such as http://HOST:8123. For https, pass --clickhouse-ca-file"
        }
        error::DENIED => {
            "set CLICKHOUSE_USERNAME and CLICKHOUSE_PASSWORD, and give that user what `tad-controller schema --grant-to USER` prints"
        }
        error::TABLE_MISSING => {
            "run what `tad-controller schema` prints, or set the chart's clickhouse.createFlowsTable. For other names, pass --clickhouse-database and --flows-table"
        }
        _ => "see the manual's page on ClickHouse",
    }
}
