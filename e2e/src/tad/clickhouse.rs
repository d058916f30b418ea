//! ClickHouse's engine behind `front.py`, and a database with Theia's tables for each test.

use std::net::{SocketAddr, TcpStream};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use crate::harness::{Launch, Server, free_address, scratch};
use crate::{root, runtime, tools};

const ADMIN: &str = "admin";

/// The columns that the controller reads. Theia's table has about fifty.
const FLOWS: &str = "(timeInserted DateTime DEFAULT now(), flowStartSeconds DateTime,
    flowEndSeconds DateTime, sourceIP String, destinationIP String, sourceTransportPort UInt16,
    destinationTransportPort UInt16, protocolIdentifier UInt8, sourcePodName String,
    sourcePodNamespace String, sourcePodLabels String, destinationPodName String,
    destinationPodNamespace String, destinationPodLabels String, destinationServicePortName String,
    flowType UInt8, flowEndReason UInt8, throughput UInt64, reverseThroughput UInt64,
    octetDeltaCount UInt64, reverseOctetDeltaCount UInt64, octetTotalCount UInt64,
    reverseOctetTotalCount UInt64, clusterUUID String)
    ENGINE = MergeTree ORDER BY (timeInserted, flowEndSeconds)";

/// The table of results. Its deduplication window makes it drop a repeated block, as Theia's
/// replicated table does.
const RESULTS: &str = "(sourceIP String, sourceTransportPort UInt16, destinationIP String,
    destinationTransportPort UInt16, protocolIdentifier UInt16, flowStartSeconds DateTime,
    podNamespace String, podLabels String, podName String, destinationServicePortName String,
    direction String, flowEndSeconds DateTime, throughputStandardDeviation Float64, aggType String,
    algoType String, algoCalc Float64, throughput Float64, anomaly String, id String)
    ENGINE = MergeTree ORDER BY flowStartSeconds SETTINGS non_replicated_deduplication_window = 100";

/// A running engine. As a [`Server`] it has `kill` and `restart`; its data survives both.
pub struct ClickHouse {
    server: Server,
    pub address: SocketAddr,
    users: PathBuf,
    has_cluster: bool,
}

impl ClickHouse {
    /// The one that this program's tests share. Each test keeps to its own database.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<ClickHouse> = LazyLock::new(ClickHouse::start);
        &SHARED
    }

    pub fn start() -> Self {
        Self::start_from("clickhouse", true)
    }

    /// ClickHouse 23.6. Its chdb has only plain tables, and cannot delete rows.
    pub fn start_23() -> Self {
        Self::start_from("clickhouse-23", false)
    }

    fn start_from(tools: &str, has_cluster: bool) -> Self {
        let (folder, address) = (scratch("clickhouse"), free_address());
        let users = folder.join("users");
        std::fs::create_dir(&users).unwrap();
        std::fs::write(users.join(ADMIN), "").unwrap();
        let mut command = Command::new(tools::program(tools, "python"));
        command.arg(root().join("e2e/src/tad/front.py"));
        command
            .arg(&folder)
            .arg(address.port().to_string())
            .current_dir(&folder);
        let server = Server::start("clickhouse", command);
        server.wait_until_ready(|| TcpStream::connect(address).is_ok());
        Self {
            server,
            address,
            users,
            has_cluster,
        }
    }

    /// A new database with empty `flows` and `tadetector` tables, and a user of the same name.
    pub fn database(&self, hint: &str) -> Database {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let name = format!(
            "{}_{}",
            hint.replace('-', "_"),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        let database = Database {
            address: self.address,
            account: self.users.join(&name),
            credentials: scratch("credentials"),
            local: if self.has_cluster { "_local" } else { "" },
            name,
        };
        let name = &database.name;
        let mut schema = format!("CREATE DATABASE {name}");
        for (table, definition) in [("flows", FLOWS), ("tadetector", RESULTS)] {
            schema += &format!(
                "; CREATE TABLE {name}.{table}{} {definition}",
                database.local
            );
            if self.has_cluster {
                schema += &format!(
                    "; CREATE TABLE {name}.{table} AS {name}.{table}_local \
                     ENGINE = Distributed('{{cluster}}', {name}, {table}_local, rand())"
                );
            }
        }
        database.sql(&schema);
        std::fs::write(database.credentials.join("username"), name).unwrap();
        database.rotate_password();
        database
    }

    /// What `database`'s user has sent, each with its `sql` and the `path` that holds its settings.
    pub fn statements(&self, database: &Database) -> Vec<Value> {
        let logs = self.logs();
        let entries = logs
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries
            .filter(|entry| entry["user"] == database.name)
            .collect()
    }
}

impl Deref for ClickHouse {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

#[derive(Clone)]
pub struct Database {
    pub name: String,
    pub address: SocketAddr,
    /// The folder for `--clickhouse-credentials-dir`.
    pub credentials: PathBuf,
    account: PathBuf,
    /// The ending of the names of the tables that hold the rows.
    local: &'static str,
}

impl Database {
    /// Points a controller at this database, with its credentials in files as the chart has them.
    pub fn connect<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch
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

    pub fn password(&self) -> String {
        std::fs::read_to_string(&self.account).unwrap()
    }

    /// Changes the password in the server only.
    pub fn set_password(&self, password: &str) {
        std::fs::write(&self.account, password).unwrap();
    }

    /// Changes the password in the server, and then in the controller's file.
    pub fn rotate_password(&self) {
        let password = format!("pass-{:016x}", fastrand::u64(..));
        self.set_password(&password);
        std::fs::write(self.credentials.join("password"), password + "\n").unwrap();
    }

    /// Gives the user a setting, as a profile in ClickHouse does. A query may override it.
    pub fn set_profile(&self, setting: &str, value: &str) {
        let profile = serde_json::json!({setting: value}).to_string();
        std::fs::write(self.account.with_extension("profile"), profile).unwrap();
    }

    /// Posts `body` as the administrator, and gives the reply as it starts to come.
    pub async fn post(&self, path: &str, body: impl Into<Bytes>) -> http::Response<Incoming> {
        let request = http::Request::post(format!("http://{}{path}", self.address));
        let request = request
            .header("X-ClickHouse-User", ADMIN)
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

    /// Runs SQL in which `$db` stands for the database, and gives tab-separated text.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.exchange("/", sql.replace("$db", &self.name))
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
