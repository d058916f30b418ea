//! One test's database in ClickHouse, and its user.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use crate::harness::{Launch, scratch};
use crate::runtime;

/// The columns that the controller reads. Theia's table has about fifty.
const FLOWS: &str = "(timeInserted DateTime DEFAULT now(), flowStartSeconds DateTime,
    flowEndSeconds DateTime, sourceIP String, destinationIP String, sourceTransportPort UInt16,
    destinationTransportPort UInt16, protocolIdentifier UInt8, sourcePodName String,
    sourcePodNamespace String, sourcePodLabels String, destinationPodName String,
    destinationPodNamespace String, destinationPodLabels String, destinationServicePortName String,
    flowType UInt8, flowEndReason UInt8, throughput UInt64, reverseThroughput UInt64,
    octetDeltaCount UInt64, reverseOctetDeltaCount UInt64, octetTotalCount UInt64,
    reverseOctetTotalCount UInt64, clusterUUID String, sourceNodeName String, destinationNodeName String,
    tcpState String, ingressNetworkPolicyRuleAction UInt8, egressNetworkPolicyRuleAction UInt8)
    ENGINE = MergeTree ORDER BY (timeInserted, flowEndSeconds)";

/// The table of results. Its deduplication window makes it drop a repeated block, as Theia's
/// replicated table does.
const RESULTS: &str = "(sourceIP String, sourceTransportPort UInt16, destinationIP String,
    destinationTransportPort UInt16, protocolIdentifier UInt16, flowStartSeconds DateTime,
    podNamespace String, podLabels String, podName String, destinationServicePortName String,
    direction String, flowEndSeconds DateTime, throughputStandardDeviation Float64, aggType String,
    algoType String, algoCalc Float64, throughput Float64, anomaly String, id String)
    ENGINE = MergeTree ORDER BY flowStartSeconds SETTINGS non_replicated_deduplication_window = 100";

/// The tables that a new database has.
#[derive(Clone, Copy, PartialEq)]
pub enum Tables {
    None,
    /// Plain tables of flows and results.
    Plain,
    /// The same, each behind a Distributed table.
    Theias,
}

#[derive(Clone)]
pub struct Database {
    pub name: String,
    pub address: SocketAddr,
    /// The folder for `--clickhouse-credentials-dir`.
    pub credentials: PathBuf,
    /// The ending of the names of the tables that hold the rows.
    local: &'static str,
}

impl Database {
    pub(super) fn create(address: SocketAddr, name: String, tables: Tables) -> Self {
        let database = Self {
            address,
            credentials: scratch("credentials"),
            local: if tables == Tables::Theias {
                "_local"
            } else {
                ""
            },
            name,
        };
        database.sql("CREATE DATABASE $db");
        for (table, definition) in [("flows", FLOWS), ("tadetector", RESULTS)] {
            if tables != Tables::None {
                database.sql(&format!(
                    "CREATE TABLE $db.{table}{} {definition}",
                    database.local
                ));
            }
            if tables == Tables::Theias {
                database.sql(&format!(
                    "CREATE TABLE $db.{table} AS $db.{table}_local \
                     ENGINE = Distributed('{{cluster}}', $db, {table}_local, rand())"
                ));
            }
        }
        std::fs::write(database.credentials.join("username"), &database.name).unwrap();
        database.mend_password();
        database
    }

    /// Points a controller at this database, with its credentials in files as the chart has them.
    /// The made-up flows are not of a test's namespace, so its jobs see all.
    pub fn connect<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch
            .env("ALL_FLOWS_NAMESPACES", "*")
            .env("CLICKHOUSE_URL", format!("http://{}", self.address))
            .env("CLICKHOUSE_DATABASE", &self.name)
            .env("CLICKHOUSE_CREDENTIALS_DIR", self.credentials.display())
    }

    /// The variables that lead any command to this database.
    pub fn env(&self) -> [(&'static str, String); 4] {
        [
            ("CLICKHOUSE_URL", format!("http://{}", self.address)),
            ("CLICKHOUSE_DATABASE", self.name.clone()),
            ("CLICKHOUSE_USERNAME", self.name.clone()),
            ("CLICKHOUSE_PASSWORD", self.password()),
        ]
    }

    pub(super) fn password_of(user: &str) -> String {
        format!("password-of-{user}")
    }

    pub fn password(&self) -> String {
        Self::password_of(&self.name)
    }

    /// Puts a wrong password into the controller's file.
    pub fn spoil_password(&self) {
        std::fs::write(self.credentials.join("password"), "wrong").unwrap();
    }

    /// Puts the right one there, as `echo` would.
    pub fn mend_password(&self) {
        std::fs::write(self.credentials.join("password"), self.password() + "\n").unwrap();
    }

    /// Makes the controller log in as the administrator, for tables that the manual does not know.
    pub fn grant_all(&self) {
        for file in ["username", "password"] {
            std::fs::write(self.credentials.join(file), "").unwrap();
        }
    }

    /// The newest statement of this database's user that holds `text`.
    pub fn last_statement(&self, text: &str) -> String {
        self.sql("SYSTEM FLUSH LOGS");
        self.sql(&format!(
            "SELECT query FROM system.query_log WHERE user = '$db' AND is_initial_query \
             AND position(query, '{text}') > 0 ORDER BY event_time_microseconds DESC LIMIT 1 FORMAT TSVRaw"
        ))
    }

    /// Posts `body` as the administrator, and gives the reply as it starts to come.
    pub async fn post(&self, path: &str, body: impl Into<Bytes>) -> http::Response<Incoming> {
        let request = http::Request::post(format!("http://{}{path}", self.address));
        let request = request
            .header("X-ClickHouse-User", "default")
            .body(Full::new(body.into()));
        let client = Client::builder(TokioExecutor::new()).build_http();
        client
            .request(request.unwrap())
            .await
            .expect("an answer from ClickHouse")
    }

    #[track_caller]
    fn exchange(&self, path: &str, body: String) -> String {
        let (status, bytes) = runtime().block_on(async {
            let reply = self.post(path, body).await;
            (reply.status(), reply.collect().await.unwrap().to_bytes())
        });
        let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        assert!(status.is_success(), "ClickHouse answered {text}");
        text
    }

    /// Times a query, and throws the answer away as it comes.
    pub fn replay(&self, sql: String) -> Duration {
        let start = Instant::now();
        runtime().block_on(async {
            let mut reply = self.post("/?default_format=RowBinary", sql).await;
            assert!(reply.status().is_success());
            while let Some(frame) = reply.frame().await {
                frame.unwrap();
            }
        });
        start.elapsed()
    }

    /// Runs SQL in which `$db` stands for the database, and gives tab-separated text.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.exchange(
            "/?default_format=TabSeparated",
            sql.replace("$db", &self.name),
        )
    }

    /// Adds rows to `table`. A column that an object lacks gets its default.
    #[track_caller]
    pub fn insert_into(&self, table: &str, rows: impl IntoIterator<Item = Value>) {
        let body = rows.into_iter().map(|row| format!("{row}\n")).collect();
        self.insert_text(table, "JSONEachRow", body);
    }

    /// Adds rows to `table`, in one of ClickHouse's text formats.
    #[track_caller]
    pub fn insert_text(&self, table: &str, format: &str, body: String) {
        let statement = format!(
            "INSERT+INTO+{}.{table}{}+FORMAT+{format}",
            self.name, self.local
        );
        self.exchange(&format!("/?async_insert=0&query={statement}"), body);
    }

    #[track_caller]
    pub fn insert(&self, flows: impl IntoIterator<Item = Value>) {
        self.insert_into("flows", flows);
    }

    /// The rows of the job `id`, without that column, in a fixed order. Times are Unix seconds.
    #[track_caller]
    pub fn rows(&self, id: &str) -> Vec<Value> {
        self.rows_where(&format!("id = '{id}'"))
    }

    #[track_caller]
    pub fn rows_where(&self, condition: &str) -> Vec<Value> {
        let query = format!(
            "SELECT * EXCEPT id REPLACE (toUInt32(flowStartSeconds) AS flowStartSeconds, \
             toUInt32(flowEndSeconds) AS flowEndSeconds) FROM {}.tadetector WHERE {condition} ORDER BY ALL",
            self.name
        );
        let text = self.exchange("/?default_format=JSONEachRow", query);
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
