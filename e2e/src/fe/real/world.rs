//! What the threads of one real cluster share.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::backends::Backends;
use super::network::{Network, QUERY_PORT};
use super::score::{Member, Score};
use super::sql::{Login, Row};
use crate::harness::{Api, Fate, Nodes, lock, scratch, text};

const LISTING_LIMIT: Duration = Duration::from_secs(10);

pub struct World {
    pub api: Api,
    pub network: Network,
    pub backends: Backends,
    pub score: Mutex<Score>,
    /// More lines for `fe.conf`.
    pub conf: Mutex<String>,
    /// The FEs whose process is to be killed, and started again in the same pod.
    pub crashes: Mutex<BTreeSet<String>>,
    /// The uids of pods that were reported as crashing, because their process did.
    pub backed_off: Mutex<BTreeSet<String>>,
    /// Holds a folder for each FE's disk.
    pub disks: PathBuf,
    /// Holds a folder for each FE. It outlives a test that fails.
    pub logs: PathBuf,
    nodes: Arc<Nodes>,
    /// The state of each container that has not been stopped, by its pod's uid.
    fates: Mutex<BTreeMap<String, Fate>>,
    /// Held while FE is asked, so that an older list never replaces a newer one.
    listing: Mutex<()>,
}

impl World {
    pub fn new(api: &Api, namespace: &str, cluster: &str, nodes: Arc<Nodes>) -> Self {
        let network = Network::claim(namespace, cluster);
        nodes.set_policy(|_| Fate::Unready);
        Self {
            api: api.clone(),
            backends: Backends::start(&network),
            network,
            score: Mutex::default(),
            conf: Mutex::default(),
            crashes: Mutex::default(),
            backed_off: Mutex::default(),
            disks: scratch("disks"),
            logs: tempfile::TempDir::with_prefix("fe-logs-").unwrap().keep(),
            nodes,
            fates: Mutex::default(),
            listing: Mutex::default(),
        }
    }

    /// Tells Kubernetes how a container fares. With `None` it has ended, and its pod may go.
    pub fn report(&self, uid: &str, fate: Option<Fate>) {
        let mut fates = lock(&self.fates);
        match fate {
            Some(fate) => fates.insert(uid.to_owned(), fate),
            None => fates.remove(uid),
        };
        let now = fates.clone();
        self.nodes.set_policy(move |pod| {
            let is_deleted = !pod["metadata"]["deletionTimestamp"].is_null();
            match now.get(text(&pod["metadata"]["uid"])) {
                Some(_) if is_deleted => Fate::Untouched,
                Some(fate) => *fate,
                None => Fate::Unready,
            }
        });
    }

    /// A port of one of the FEs that serve, as their Service would choose it.
    pub fn any_frontend(&self, port: u16) -> Option<SocketAddr> {
        let score = lock(&self.score);
        let up: Vec<_> = score
            .up
            .iter()
            .filter(|pod| pod.starts_with("fe"))
            .collect();
        Some(self.network.address(fastrand::choice(up)?, port))
    }

    /// A port of the master, if it serves.
    pub fn master(&self, port: u16) -> Option<SocketAddr> {
        let score = lock(&self.score);
        let master = score
            .master
            .as_ref()
            .filter(|pod| score.up.contains(*pod))?;
        Some(self.network.address(master, port))
    }

    /// Runs a statement as root. It comes from 127.0.0.1, so root's password does not matter.
    pub fn sql(&self, sql: &str, limit: Duration) -> Result<Vec<Row>, String> {
        let address = self.master(QUERY_PORT).or(self.any_frontend(QUERY_PORT));
        Login::root().query(address.ok_or("no FE serves")?, sql, limit)
    }

    /// Asks FE for its members, if it can answer, and brings the score up to date.
    pub fn observe(&self) {
        let _one_at_a_time = lock(&self.listing);
        let listed = self.members();
        let mut score = lock(&self.score);
        let dropped = listed.map(|(members, master)| score.list(members, master));
        for pod in dropped.unwrap_or_default() {
            let disk = score.disks.get(&pod);
            if disk.is_some_and(|disk| self.backends.wals(disk) > 0) {
                let loss = format!("{pod} was dropped with unwritten logs");
                score.losses.insert(loss);
            }
        }
        score.count_replicas(&self.backends.tablets());
    }

    fn members(&self) -> Option<(BTreeMap<String, Member>, String)> {
        let mut rows = self.sql("SHOW FRONTENDS", LISTING_LIMIT).ok()?;
        rows.extend(self.sql("SHOW BACKENDS", LISTING_LIMIT).ok()?);
        let says = |row: &Row, column: &str, cell: &str| row.get(column).is_some_and(|c| c == cell);
        let master = rows.iter().find(|row| says(row, "IsMaster", "true"))?;
        let member = |row: &Row| {
            let member = Member {
                is_follower: says(row, "Role", "FOLLOWER"),
                alive: says(row, "Alive", "true"),
                decommissioned: says(row, "SystemDecommissioned", "true"),
                started: row["LastStartTime"].clone(),
            };
            Some((self.network.pod(&row["Host"])?, member))
        };
        let members = rows.iter().filter_map(member).collect();
        Some((members, self.network.pod(&master["Host"])?))
    }
}
