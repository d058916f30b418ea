//! ClickHouse: the series that a job reads, and the rows that it writes.
//!
//! The SQL works on ClickHouse 23 and later. Outside text enters it only through [`sql`].

mod buckets;
mod client;
mod flows;
mod pace;
mod results;
mod rows;
mod scope;
mod series;
mod tables;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clickhouse::query::Query;
use clickhouse::{Client, Compression};
use common::process::Fence;
use jiff::{SignedDuration, Timestamp};

pub use self::client::args::StoreArgs;
pub(crate) use self::client::error::StoreError;
pub use self::client::reply::Reply;
use self::client::{args, error, reply, sql, tls, wire};
pub(crate) use self::flows::{Change, StoppedNode};
pub(crate) use self::results::{Batch, Block};
pub(crate) use self::rows::Buckets;
pub use self::rows::{ResultRow, Series, SeriesId, SeriesKey};
pub(crate) use self::scope::{Scope, Share};
pub use self::series::{Bookmark, Feed, Group, Outlook};
pub use self::tables::{Table, Verdict, grant, grants, statements};

type Result<T> = std::result::Result<T, StoreError>;

/// The longest wait for a statement that reads no flows.
const BRIEF: Duration = Duration::from_secs(30);

/// Of a longer series, only the newest points are read.
pub(crate) const MOST_POINTS: usize = 1_000_000;

/// Beyond this, ClickHouse groups on disk rather than fail.
const GROUPING_MEMORY: &str = "1000000000";
/// The longest statement that ClickHouse takes by default.
const USUAL_QUERY_SIZE: usize = 256 << 10;

/// A way to ClickHouse. Nothing connects before the first query.
#[derive(Clone)]
pub struct Store {
    client: Client,
    args: Arc<StoreArgs>,
    url: Arc<str>,
    ca: Option<Arc<str>>,
    fence: Fence,
}

impl Store {
    pub fn new(args: &StoreArgs) -> anyhow::Result<Self> {
        let read = |file: &Path| {
            let context = || format!("cannot read --clickhouse-ca-file {}", file.display());
            std::fs::read_to_string(file).with_context(context)
        };
        let ca = args.clickhouse_ca_file.as_deref().map(read).transpose()?;
        Self::trusting(args, ca.as_deref())
    }

    /// Like [`Self::new`], with the text of the CA's file.
    pub(crate) fn trusting(args: &StoreArgs, ca: Option<&str>) -> anyhow::Result<Self> {
        let url = (args.clickhouse_url.as_deref())
            .context("set CLICKHOUSE_URL or --clickhouse-url, such as http://HOST:8123")?;
        let url = args::http_url(url)?;
        let ca = ca.map(tls::certificates_in);
        let client = tls::client(url.starts_with("https:"), ca.as_deref())?;
        Ok(Self {
            // A series is mostly random digits, so compression would cost more than it saves.
            client: (client.with_url(&url).with_compression(Compression::None))
                // Theia's user skips a dead shard, and every series would then seem to drop.
                .with_setting("skip_unavailable_shards", "0"),
            args: Arc::new(args.clone()),
            url: url.into(),
            ca: ca.map(Into::into),
            fence: Fence::open(),
        })
    }

    /// Changes nothing in ClickHouse while `fence` is closed.
    pub(crate) fn fenced(self, fence: Fence) -> Self {
        Self { fence, ..self }
    }

    /// The variables that lead a worker to the same tables. They hold no credentials.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        let mut variables = vec![
            ("CLICKHOUSE_URL", self.url.to_string()),
            ("CLICKHOUSE_DATABASE", self.args.clickhouse_database.clone()),
            (
                "CLICKHOUSE_TIMEOUT",
                self.args.clickhouse_timeout.to_string(),
            ),
            ("FLOWS_TABLE", self.args.flows_table.clone()),
            ("RESULTS_TABLE", self.args.results_table.clone()),
            ("SERIES_TABLE", self.args.series_table.clone()),
            ("FLOW_RECORD_INTERVAL", self.record_interval().to_string()),
            ("INSERT_LAG", self.args.insert_lag.to_string()),
        ];
        variables
            .extend((self.args.clickhouse_cluster.clone()).map(|it| ("CLICKHOUSE_CLUSTER", it)));
        variables.extend(self.ca.as_ref().map(|ca| ("CLICKHOUSE_CA", ca.to_string())));
        variables
    }

    /// How long after its `timeInserted` a flow is taken to be visible to queries.
    pub(crate) fn insert_lag(&self) -> SignedDuration {
        SignedDuration::from_secs(self.args.insert_lag.into())
    }

    /// The seconds between two records of a connection.
    pub(crate) fn record_interval(&self) -> i64 {
        self.args.flow_record_interval.into()
    }

    fn pace(&self) -> pace::Pace {
        pace::Pace(self.record_interval())
    }

    /// Fails unless the flows and the results can be read, and creates the results table if it is
    /// missing. Gives the time by ClickHouse's clock.
    pub(crate) async fn check(&self) -> Result<Timestamp> {
        self.place_for(Table::Results).await?;
        match self.read_clock().await {
            Err(missing) if missing.reason == error::TABLE_MISSING => {
                self.create_for_jobs().await?;
                self.read_clock().await
            }
            other => other,
        }
    }

    /// Creates the results table, and the flows table if the controller was told to.
    pub(crate) async fn create_for_jobs(&self) -> Result<()> {
        if self.args.create_flows_table {
            self.create(Table::Flows).await?;
        }
        // The flows table shows where the others belong.
        let flows = format!(
            "SELECT count() FROM {} WHERE 0",
            self.table(&self.args.flows_table)
        );
        self.fetch(&flows, BRIEF)
            .await
            .map_err(|error| match error.reason {
                error::TABLE_MISSING => {
                    error.and("`tad-controller schema` prints the statement that creates it")
                }
                _ => error,
            })?;
        self.create(Table::Results).await
    }

    pub(crate) fn creates_flows_table(&self) -> bool {
        self.args.create_flows_table
    }

    async fn read_clock(&self) -> Result<Timestamp> {
        let [flows, results] = [&self.args.flows_table, &self.args.results_table]
            .map(|name| format!("(SELECT count() FROM {} WHERE 0)", self.table(name)));
        let query = format!("SELECT toUInt32(now()), ifNull({flows} + {results}, 0) = 0");
        self.one(&query, |from| {
            let (now, _) = (from.u32()?, from.u8()?);
            Timestamp::from_second(now.into()).ok()
        })
        .await
    }

    /// The client, with the credentials of this moment.
    fn client(&self) -> Result<Client> {
        let read = |file: &str, fallback: &Option<String>| {
            let Some(folder) = &self.args.clickhouse_credentials_dir else {
                return Ok(fallback.clone().unwrap_or_default());
            };
            let path = folder.join(file);
            std::fs::read_to_string(&path).map_err(|cause| {
                StoreError::new(
                    error::DENIED,
                    format!("cannot read {}: {cause}", path.display()),
                )
            })
        };
        let user = read("username", &self.args.clickhouse_username)?;
        let password = read("password", &self.args.clickhouse_password)?;
        // A Secret made with `echo` ends in a line break, which no HTTP header can hold.
        let [user, password] = [&user, &password].map(|text| text.trim_end_matches(['\r', '\n']));
        let user = if user.is_empty() { "default" } else { user };
        Ok(self.client.clone().with_user(user).with_password(password))
    }

    /// A query of any length: a long `nsIgnoreList` passes ClickHouse's default limit.
    fn query(&self, text: &str) -> Result<Query> {
        let query = self.client()?.query_raw(text);
        Ok(match text.len() + 1024 {
            size if size > USUAL_QUERY_SIZE => {
                query.with_setting("max_query_size", (2 * size).to_string())
            }
            _ => query,
        })
    }

    /// A query that groups many flows. A read-only user may not send it.
    fn heavy_query(&self, text: &str) -> Result<Query> {
        Ok((self.query(text)?).with_setting("max_bytes_before_external_group_by", GROUPING_MEMORY))
    }

    /// Runs a statement that stores what it selects. The reply means that the rows are stored.
    async fn write(&self, statement: &str) -> Result<()> {
        let query = (self.heavy_query(statement)?).with_setting("insert_distributed_sync", "1");
        self.fence.check()?;
        self.within(self.patience(), query.execute()).await
    }

    fn table(&self, name: &str) -> String {
        sql::table(&self.args.clickhouse_database, name)
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.args.clickhouse_timeout.into())
    }

    async fn within<T>(
        &self,
        limit: Duration,
        exchange: impl Future<Output = clickhouse::error::Result<T>>,
    ) -> Result<T> {
        let limit = limit.min(self.patience());
        match tokio::time::timeout(limit, exchange).await {
            Ok(result) => result.map_err(|error| StoreError::from_client(&self.url, error)),
            Err(_) => Err(StoreError::new(
                error::TIMEOUT,
                format!("no answer from ClickHouse at {} in {limit:?}", self.url),
            )),
        }
    }

    /// The bytes of a short answer.
    async fn fetch(&self, query: &str, limit: Duration) -> Result<bytes::Bytes> {
        let query = self.query(query)?;
        let exchange = async { query.fetch_bytes("RowBinary")?.collect().await };
        self.within(limit, exchange).await
    }

    /// The answer to a query that gives exactly one row.
    async fn one<T>(&self, query: &str, read: fn(&mut wire::Reader) -> Option<T>) -> Result<T> {
        self.one_within(query, BRIEF, read).await
    }

    async fn one_within<T>(
        &self,
        query: &str,
        limit: Duration,
        read: impl FnOnce(&mut wire::Reader) -> Option<T>,
    ) -> Result<T> {
        let bytes = self.fetch(query, limit).await?;
        wire::whole(&bytes, read).ok_or_else(StoreError::cut_off)
    }
}
