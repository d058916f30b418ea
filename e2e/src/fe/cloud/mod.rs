//! A stand-in for a Doris whose storage and compute are separated: FE, with a meta service behind
//! it. It speaks the MySQL protocol, and takes its members from a cluster's pods.
//!
//! It is written from the source of Doris 3.0 and 4, and has never been compared with a running
//! meta service. Its members use the default ports, whatever their conf says.

mod model;
mod pods;
mod show;
mod statements;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

pub use self::model::Settings;
use self::model::{Model, Row};
use self::pods::Follower;
use self::statements::Connection;
use super::{http, wire};
use crate::harness::{Api, Listener, lock};

const TICK: Duration = Duration::from_millis(50);

/// One cluster's Doris. Dropping it fails the test if the operator did any harm.
///
/// Members go by their pod's name without the cluster's, such as `cg1-2`.
pub struct CloudDoris {
    model: Arc<Mutex<Model>>,
    listener: Listener,
    http: Listener,
}

impl CloudDoris {
    /// Follows the DorisDisaggregatedCluster `cluster` of the namespace `api`, which need not
    /// exist yet.
    pub fn start(api: &Api, cluster: &str) -> Self {
        let model = Arc::<Mutex<Model>>::default();
        let (follower, weak) = (Follower::new(api, cluster), Arc::downgrade(&model));
        std::thread::spawn(move || run(follower, &weak));
        let shared = Arc::clone(&model);
        let listener = Listener::start(move |stream| {
            let connection = Connection::open(&shared);
            async move { wire::serve(stream, None, connection?).await.ok() }
        });
        let shared = Arc::clone(&model);
        let http = Listener::start(move |stream| {
            let model = Arc::clone(&shared);
            http::serve(stream, None, move |path, _| {
                lock(&model).unfinished_logs(path)
            })
        });
        Self {
            model,
            listener,
            http,
        }
    }

    /// For `--fe-http-address`.
    pub fn http_address(&self) -> SocketAddr {
        self.http.address
    }

    /// For `--fe-address`.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn set(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut lock(&self.model).settings);
    }

    /// Registers a backend that runs outside Kubernetes, as an administrator would.
    pub fn add_by_hand(&self, host: &str, group: &str) {
        lock(&self.model).add_by_hand(host, group);
    }

    /// The rows that FE shows, in order, with ` dead` or ` decommissioned` after those that are so.
    pub fn members(&self) -> Vec<String> {
        let describe = |row: &Row| {
            let dead = if row.alive { "" } else { " dead" };
            let leaving = if row.draining { " decommissioned" } else { "" };
            format!("{}{dead}{leaving}", row.node.pod)
        };
        let mut members: Vec<_> = lock(&self.model).rows.iter().map(describe).collect();
        members.sort();
        members
    }

    /// The id that Doris has given to the compute group of this name.
    pub fn group_id(name: &str) -> String {
        show::group_id(name)
    }

    /// What has happened: `start`, `stop`, `add`, `decommission`, `drop`, `gone` (its row) or
    /// `unclaim` (a claim of its was deleted), and a member.
    pub fn history(&self) -> Vec<String> {
        lock(&self.model).history.clone()
    }

    pub fn clear_history(&self) {
        lock(&self.model).history.clear();
    }

    /// Every attempt to change the cluster.
    pub fn statements(&self) -> Vec<String> {
        lock(&self.model).statements.clone()
    }

    /// What the operator should not have done.
    pub fn harms(&self) -> Vec<String> {
        lock(&self.model).harms.clone()
    }
}

impl Drop for CloudDoris {
    fn drop(&mut self) {
        let (members, history, harms) = (self.members(), self.history(), self.harms());
        if std::thread::panicking() {
            eprintln!("Doris: members {members:?}\nhistory {history:?}\nharms {harms:?}");
        } else {
            assert!(harms.is_empty(), "{harms:?} after {history:?}");
        }
    }
}

fn run(mut follower: Follower, model: &Weak<Mutex<Model>>) {
    while let Some(model) = model.upgrade() {
        let mut state = lock(&model);
        follower.catch_up(&mut state);
        state.advance();
        drop(state);
        std::thread::sleep(TICK);
    }
}
