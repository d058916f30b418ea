//! Real FEs from the Doris in `$DORIS_HOME`, which follow a cluster's pods, with stand-in backends.
//!
//! The backends hold the names of tablets and no rows. Every member goes by its host name and uses
//! the default ports, and every image is the same FE. Brokers do not run.

mod backends;
mod container;
mod frontend;
mod java;

mod kubelet;
mod network;
mod run;
mod score;
mod script;
mod service;
mod sql;
mod world;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

pub use self::backends::Tasks;
pub use self::frontend::RECOVERY;
use self::kubelet::Kubelet;
use self::network::{EDIT_LOG_PORT, HTTP_PORT, QUERY_PORT};
use self::service::Statements;
pub use self::sql::{Login, Row};
use self::world::World;
use crate::harness::{Listener, Namespace, Nodes, lock, scratch, wait_within};
use crate::tools;

/// How long a wait for real FEs lasts before it fails.
pub const PATIENCE: Duration = Duration::from_secs(900);
const STATEMENT_LIMIT: Duration = Duration::from_secs(90);

/// One cluster's Doris. Dropping it fails the test if anything was lost.
///
/// Members go by their pod's name without the cluster's, such as `be-2`.
pub struct Doris {
    world: Arc<World>,
    statements: Statements,
    query: Listener,
    http: Listener,
    edit_log: Listener,
    /// FE's Service once more, for all clients but the operator.
    others: Listener,
    kubelet: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Doris {
    /// Follows the DorisCluster `cluster`, which need not exist yet. It sets the policy of `nodes`,
    /// so that a pod is ready when its process is. A pod's own fate still overrides that.
    pub fn start(ns: &Namespace, cluster: &str, nodes: Arc<Nodes>) -> Self {
        let world = Arc::new(World::new(ns, &ns.name, cluster, nodes));
        let statements = Statements::default();
        let serve = |choose: fn(&World, u16) -> Option<SocketAddr>, port, changes| {
            let (source, world) = (world.network.client(), Arc::downgrade(&world));
            service::start(source, move || choose(&*world.upgrade()?, port), changes)
        };
        let others = serve(World::any_frontend, QUERY_PORT, None);
        let (kubelet, (stop, stopped)) =
            (Kubelet::new(Arc::clone(&world), others.address), channel());
        Self {
            query: serve(World::any_frontend, QUERY_PORT, Some(statements.clone())),
            http: serve(World::master, HTTP_PORT, None),
            edit_log: serve(World::master, EDIT_LOG_PORT, None),
            kubelet: Some((stop, std::thread::spawn(move || kubelet.run(&stopped)))),
            others,
            statements,
            world,
        }
    }

    /// The query port of any FE that is ready. FE does not see these clients as 127.0.0.1.
    pub fn address(&self) -> SocketAddr {
        self.query.address
    }

    /// The master's HTTP port.
    pub fn http_address(&self) -> SocketAddr {
        self.http.address
    }

    /// The master's edit log port.
    pub fn edit_log_address(&self) -> SocketAddr {
        self.edit_log.address
    }

    /// The query port once more, for clients other than the operator.
    pub fn service(&self) -> SocketAddr {
        self.others.address
    }

    /// A port of one member, reached as through a port-forward: from 127.0.0.1.
    pub fn address_of(&self, pod: &str, port: u16) -> SocketAddr {
        self.world.network.address(pod, port)
    }

    pub fn host(&self, pod: &str) -> String {
        self.world.network.host(pod)
    }

    /// The folder with an FE's `fe.log` and `fe.audit.log`.
    pub fn logs(&self, pod: &str) -> PathBuf {
        self.world.logs.join(pod)
    }

    /// Adds lines to the `fe.conf` of every FE that starts from now on.
    pub fn add_conf(&self, lines: &str) {
        lock(&self.world.conf).push_str(&format!("{lines}\n"));
    }

    /// Runs a statement as root, whatever its password is.
    pub fn try_sql(&self, statement: &str) -> Result<Vec<Row>, String> {
        self.world.sql(statement, STATEMENT_LIMIT)
    }

    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<Row> {
        match self.try_sql(statement) {
            Ok(rows) => rows,
            Err(error) => panic!("{statement}: {error}"),
        }
    }

    /// Runs a statement through FE's Service, where every password is checked.
    pub fn sql_as(&self, login: &Login, statement: &str) -> Result<Vec<Row>, String> {
        login.query(self.others.address, statement, STATEMENT_LIMIT)
    }

    /// Creates `table`, such as `shop.orders`, as soon as the backends can take it.
    /// From then on, the test fails if one of its tablets is lost.
    pub fn load(&self, table: &str, tablets: usize, replication: usize) {
        let (database, _) = table.split_once('.').unwrap();
        self.sql(&format!("CREATE DATABASE IF NOT EXISTS {database}"));
        let create = format!(
            "CREATE TABLE IF NOT EXISTS {table} (id INT) DISTRIBUTED BY HASH(id) \
             BUCKETS {tablets} PROPERTIES ('replication_num' = '{replication}')"
        );
        wait_within(PATIENCE, "the table", || self.try_sql(&create));
        let ids = self.tablets_of(table);
        self.world.observe();
        let tracked = &mut lock(&self.world.score).tablets;
        tracked.extend(ids.into_iter().map(|id| (id, replication)));
    }

    /// For a table that the test drops, or whose loss it causes on purpose.
    pub fn stop_tracking(&self, table: &str) {
        let ids = self.tablets_of(table);
        let tracked = &mut lock(&self.world.score).tablets;
        tracked.retain(|id, _| !ids.contains(id));
    }

    fn tablets_of(&self, table: &str) -> Vec<u64> {
        let replicas = self.sql(&format!("SHOW TABLETS FROM {table}"));
        let id = |row: &Row| row["TabletId"].parse().unwrap();
        replicas.iter().map(id).collect()
    }

    /// Whether FE finds every tablet healthy.
    pub fn is_healthy(&self) -> bool {
        let health = self.try_sql("SHOW PROC '/cluster_health/tablet_health'");
        health.is_ok_and(|rows| rows.iter().all(|row| row["TabletNum"] == row["HealthyNum"]))
    }

    /// Sets what the backends do with a kind of task, such as `CLONE`, `UPLOAD` or `DOWNLOAD`.
    pub fn set_tasks(&self, kind: &str, tasks: Tasks) {
        self.world.backends.treat(kind, tasks);
    }

    /// Gives a backend write-ahead logs that are not in its tablets yet.
    pub fn set_wals(&self, pod: &str, count: u64) {
        let disk = lock(&self.world.score).disks[pod].clone();
        self.world.backends.set_wals(&disk, count);
    }

    /// Every registered member in order, with ` dead` or ` decommissioned` after it if it is so.
    pub fn members(&self) -> Vec<String> {
        self.world.observe();
        let describe = |(pod, member): (&String, &score::Member)| {
            let dead = (!member.alive).then_some(" dead");
            let leaving = member.decommissioned.then_some(" decommissioned");
            format!("{pod}{}{}", dead.unwrap_or(""), leaving.unwrap_or(""))
        };
        let score = lock(&self.world.score);
        score.members.iter().map(describe).collect()
    }

    /// The master, if it serves.
    pub fn master(&self) -> Option<String> {
        let score = lock(&self.world.score);
        score.master.clone().filter(|pod| score.up.contains(pod))
    }

    /// Whether there are three followers or more, and all of them serve.
    pub fn can_lose_a_follower(&self) -> bool {
        self.world.observe();
        let score = lock(&self.world.score);
        let mut followers = score.members.iter().filter(|(_, fe)| fe.is_follower);
        followers.clone().count() >= 3 && followers.all(|(pod, _)| score.up.contains(pod))
    }

    /// Moves the master to `pod` with BDB JE's own tool. The old master exits, and starts again.
    pub fn hand_over_to(&self, pod: &str) {
        let (rows, host) = (self.sql("SHOW FRONTENDS"), self.host(pod));
        let name = &rows.iter().find(|row| row["Host"] == host).unwrap()["Name"];
        let hosts = scratch("admin").join("hosts");
        self.world.network.write_hosts(&hosts, pod);
        let mut admin = java::command("com.sleepycat.je.rep.util.DbGroupAdmin", &hosts, "64m");
        admin.args(["-groupName", "PALO_JOURNAL_GROUP", "-helperHosts"]);
        admin.arg(format!("{host}:{EDIT_LOG_PORT}"));
        tools::output(admin.args(["-transferMaster", name, "60", "s"]));
        wait_within(PATIENCE, "the new master", || match self.master() {
            Some(master) if master == pod && self.can_lose_a_follower() => Ok(()),
            other => Err(format!("{other:?}")),
        });
    }

    /// Ends a backend's heartbeats, and leaves its pod ready.
    pub fn silence(&self, pod: &str) {
        self.world.backends.stop(&self.host(pod));
    }

    /// Kills an FE's process. Its container starts again, in the same pod.
    pub fn crash(&self, pod: &str) {
        let mut score = lock(&self.world.score);
        score.up.remove(pod);
        score.struck.insert(pod.to_owned());
        lock(&self.world.crashes).insert(pod.to_owned());
    }

    /// What has happened: `add`, `alive`, `drop` or `master` and a member, `stop` when its
    /// container was told to, or `exit` when its process ended without that.
    pub fn history(&self) -> Vec<String> {
        lock(&self.world.score).history.clone()
    }

    pub fn clear_history(&self) {
        self.world.observe();
        lock(&self.world.score).history.clear();
    }

    /// Every statement but reads that came through [`Self::address`].
    pub fn statements(&self) -> Vec<String> {
        lock(&self.statements).clone()
    }

    pub fn losses(&self) -> Vec<String> {
        let has_failed = |(_, thread): &(_, JoinHandle<()>)| thread.is_finished();
        assert!(
            !self.kubelet.as_ref().is_some_and(has_failed),
            "nothing follows the pods any more: see the panic above"
        );
        lock(&self.world.score).losses.iter().cloned().collect()
    }

    /// For a test that causes losses on purpose: gives those so far, and forgets them.
    pub fn take_losses(&self) -> Vec<String> {
        let losses = std::mem::take(&mut lock(&self.world.score).losses);
        losses.into_iter().collect()
    }
}

impl Drop for Doris {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.world.observe();
        }
        if let Some((stop, thread)) = self.kubelet.take() {
            drop(stop);
            let ended = thread.join();
            assert!(ended.is_ok() || std::thread::panicking());
        }
        let (losses, logs) = (self.losses(), &self.world.logs);
        if losses.is_empty() && !std::thread::panicking() {
            return std::fs::remove_dir_all(logs).unwrap();
        }
        eprintln!(
            "Doris: history {:?}\nstatements {:?}\nFE's logs are in {}",
            self.history(),
            self.statements(),
            logs.display()
        );
        assert!(std::thread::panicking(), "{losses:?}");
    }
}
