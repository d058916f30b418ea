//! A real ClickHouse server. It cannot add users while it runs, so it starts with one for each
//! database that a test may ask for, each with the grants that the manual lists.

use std::net::{SocketAddr, TcpStream};
use std::ops::Deref;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::database::{Database, Tables};
use crate::harness::{Server, free_address, scratch};
use crate::{root, tools};

const DATABASES: u32 = 400;

/// A running server. As a [`Server`] it has `kill` and `restart`; its data survives both.
pub struct ClickHouse {
    server: Server,
    pub address: SocketAddr,
    /// Where it speaks its native protocol.
    pub native: SocketAddr,
    tables: Tables,
    count: AtomicU32,
}

/// The manual's blocks of grants for the user `tad` on the database `default`: those for one server,
/// those for Distributed tables, and that for creating the flows table.
pub fn manual_grants() -> Vec<String> {
    let page = std::fs::read_to_string(root().join("docs/tad-controller/clickhouse.md")).unwrap();
    let blocks = page.split("```").filter_map(|it| it.strip_prefix("sql\n"));
    blocks.map(str::to_owned).collect()
}

impl ClickHouse {
    /// The one that this program's tests share. Each test keeps to its own database.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<ClickHouse> = LazyLock::new(ClickHouse::start);
        &SHARED
    }

    pub fn start() -> Self {
        Self::granting(&manual_grants()[..2].concat())
    }

    /// Its users have these grants in place of the manual's.
    pub fn granting(grants: &str) -> Self {
        let native = free_address();
        // The second shard is a port on which nothing listens.
        Self::start_shard(grants, native, &[native, free_address()])
    }

    /// Two servers, which are the shards of the cluster `two`.
    pub fn start_shards() -> [Self; 2] {
        let (shards, grants) = ([(); 2].map(|()| free_address()), manual_grants().concat());
        let local = grants.lines().filter(|line| line.contains("_series`"));
        let local =
            String::from_iter(local.map(|it| it.replace("_series`", "_series_local`") + "\n"));
        shards.map(|native| Self::start_shard(&(grants.clone() + &local), native, &shards))
    }

    fn start_shard(grants: &str, native: SocketAddr, shards: &[SocketAddr]) -> Self {
        let (folder, address) = (scratch("clickhouse"), free_address());
        std::fs::write(folder.join("config.xml"), config(address, native, shards)).unwrap();
        std::fs::write(folder.join("users.xml"), users(grants)).unwrap();
        let mut command = Command::new(tools::program("clickhouse", "python"));
        command.arg(root().join("e2e/src/tad/server.py"));
        command.current_dir(&folder);
        Self::run(command, address, native, Tables::Theias)
    }

    /// ClickHouse 23.6, behind a front of ours. It has only plain tables, and cannot delete rows.
    pub fn start_23() -> Self {
        let address = free_address();
        let mut command = Command::new(tools::program("clickhouse-23", "python"));
        command.arg(root().join("e2e/src/tad/front_23.py"));
        (command.arg(address.port().to_string())).current_dir(scratch("clickhouse"));
        Self::run(command, address, address, Tables::Plain)
    }

    fn run(command: Command, address: SocketAddr, native: SocketAddr, tables: Tables) -> Self {
        let server = Server::start("clickhouse", command);
        server.wait_until_ready(|| TcpStream::connect(address).is_ok());
        let count = AtomicU32::new(0);
        Self {
            server,
            address,
            native,
            tables,
            count,
        }
    }

    /// A new database with Theia's `flows` and `tadetector` tables, and a user of the same name.
    pub fn database(&self) -> Database {
        self.database_with(self.tables)
    }

    pub fn database_with(&self, tables: Tables) -> Database {
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        assert!(number < DATABASES, "no user is left");
        Database::create(self.address, format!("db{number}"), tables)
    }
}

impl Deref for ClickHouse {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

fn config(http: SocketAddr, native: SocketAddr, shards: &[SocketAddr]) -> String {
    let shard = |at: &SocketAddr| {
        format!(
            "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>",
            at.port()
        )
    };
    let (one, two) = (shard(&native), String::from_iter(shards.iter().map(shard)));
    format!(
        "<clickhouse><timezone>UTC</timezone><listen_host>127.0.0.1</listen_host>
        <http_port>{}</http_port><tcp_port>{}</tcp_port><users_config>users.xml</users_config>
        <max_server_memory_usage>4000000000</max_server_memory_usage>
        <query_log><database>system</database><table>query_log</table></query_log>
        <macros><cluster>one</cluster></macros>
        <remote_servers><one>{one}</one><two>{two}</two></remote_servers></clickhouse>",
        http.port(),
        native.port()
    )
}

/// The user `default` is the administrator. The others skip a dead shard, as Theia's user does.
fn users(grants: &str) -> String {
    let user = |number: u32| {
        let name = format!("db{number}");
        let grant = |line: &str| {
            let line = line.replace("`default`", &name).replace(" TO `tad`;", "");
            format!("<query>{line}</query>")
        };
        let (password, grants) = (Database::password_of(&name), grants.lines().map(grant));
        format!(
            "<{name}><password>{password}</password><profile>theia</profile>
            <grants>{}</grants></{name}>",
            String::from_iter(grants)
        )
    };
    format!(
        "<clickhouse><profiles><default/>
        <theia><skip_unavailable_shards>1</skip_unavailable_shards></theia></profiles>
        <users><default><password/><profile>default</profile></default>{}</users></clickhouse>",
        String::from_iter((0..DATABASES).map(user))
    )
}
