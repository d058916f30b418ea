//! A stand-in for Doris's FE. It speaks the MySQL protocol, takes its members from a cluster's pods,
//! moves tablets over time, and keeps score of what is lost.
//!
//! It is written from Doris's source and manual, and has never been compared with a running Doris.
//! Its members use the default ports, whatever their conf says.

mod demo;
mod model;
mod pods;
pub mod rig;
mod scenarios;
mod score;
mod show;
mod statements;
mod tablets;
pub mod wire;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

pub use self::demo::scale_in;
use self::model::Model;
pub use self::model::{Privilege, Request, Settings};
use self::pods::Follower;
pub use self::scenarios::scenarios;
use self::statements::Connection;
use self::tablets::Tablet;
use crate::harness::{Api, Listener, lock, wait_until};

const TICK: Duration = Duration::from_millis(50);

/// One cluster's Doris. Dropping it fails the test if anything was lost.
///
/// Members go by their pod's name without the cluster's, such as `be-2`.
pub struct Doris {
    model: Arc<Mutex<Model>>,
    listener: Listener,
}

impl Doris {
    /// Follows the DorisCluster `cluster` of the namespace `api`, which need not exist yet.
    pub fn start(api: &Api, cluster: &str) -> Self {
        Self::with_tls(api, cluster, None)
    }

    pub fn with_tls(api: &Api, cluster: &str, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let model = Arc::<Mutex<Model>>::default();
        let (follower, weak) = (Follower::new(api, cluster), Arc::downgrade(&model));
        std::thread::spawn(move || run(follower, &weak));
        let shared = Arc::clone(&model);
        let listener = Listener::start(move |stream| {
            let (connection, tls) = (Connection::open(&shared), tls.clone());
            async move { wire::serve(stream, tls, connection?).await.ok() }
        });
        Self { model, listener }
    }

    /// For `--fe-address`.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn set(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut lock(&self.model).settings);
    }

    /// Lets `answer` see each statement that reaches the master. With `None` it passes it on.
    pub fn extend(&self, answer: impl FnMut(&mut Request) -> Option<wire::Reply> + Send + 'static) {
        lock(&self.model).extensions.push(Box::new(answer));
    }

    /// Waits for `backends` live backends that store data, and spreads new tablets over them.
    pub fn load(&self, backends: usize, tablets: usize, replication: usize) {
        wait_until("the backends to be alive", || {
            lock(&self.model).stores().count() == backends
        });
        let mut model = lock(&self.model);
        let mut stores: Vec<_> = model
            .stores()
            .map(|member| (member.pod.clone(), member.id))
            .collect();
        stores.sort();
        for first in 0..tablets {
            let replicas = (first..first + replication)
                .map(|index| stores[index % backends].1)
                .collect();
            model.tablets.push(Tablet {
                replication,
                replicas,
            });
        }
        drop(model);
        wait_until("the tablets to be healthy", || self.is_healthy());
    }

    pub fn is_healthy(&self) -> bool {
        let model = lock(&self.model);
        model.tablets.iter().all(|tablet| model.is_healthy(tablet))
    }

    /// Every registered member in order, with ` dead` or ` decommissioned` after it if it is so.
    pub fn members(&self) -> Vec<String> {
        let describe = |member: &model::Member| {
            let dead = if member.alive { "" } else { " dead" };
            let leaving = if member.decommissioned {
                " decommissioned"
            } else {
                ""
            };
            format!("{}{dead}{leaving}", member.pod)
        };
        let mut members: Vec<_> = lock(&self.model).members.iter().map(describe).collect();
        members.sort();
        members
    }

    pub fn master(&self) -> Option<String> {
        let model = lock(&self.model);
        Some(model.member(model.master?)?.pod.clone())
    }

    /// Deposes the master, as a network fault would, and favours `pod` in the election.
    pub fn fail_over_to(&self, pod: &str) {
        let mut model = lock(&self.model);
        model.settings.favourite = Some(pod.to_owned());
        model.depose();
    }

    /// Runs a statement as an administrator would. `{be-2}` stands for that member's quoted address.
    pub fn execute(&self, statement: &str) -> Result<(), String> {
        let mut model = lock(&self.model);
        let statement = model
            .members
            .iter()
            .fold(statement.to_owned(), |text, member| {
                let address = format!(
                    "\"{}:{}\"",
                    member.process.host,
                    show::port(member.process.kind)
                );
                text.replace(&format!("{{{}}}", member.pod), &address)
            });
        match model.execute(&statement, "root", 0)? {
            wire::Reply::Error(error) => Err(error),
            _ => Ok(()),
        }
    }

    /// What has happened: `add`, `alive`, `stop`, `drop` or `master` and a member,
    /// or `healthy` when the last tablet recovered.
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

    pub fn losses(&self) -> Vec<String> {
        lock(&self.model).losses.iter().cloned().collect()
    }

    /// For a test that causes losses on purpose: they no longer fail it.
    pub fn stop_scoring(&self) {
        lock(&self.model).excused = true;
    }
}

impl Drop for Doris {
    fn drop(&mut self) {
        let (losses, excused) = (self.losses(), lock(&self.model).excused);
        if std::thread::panicking() {
            eprintln!(
                "Doris: members {:?}\nhistory {:?}\nlosses {losses:?}",
                self.members(),
                self.history()
            );
        } else {
            assert!(
                excused || losses.is_empty(),
                "{losses:?} after {:?}",
                self.history()
            );
        }
    }
}

fn run(mut follower: Follower, model: &Weak<Mutex<Model>>) {
    let mut last_tick = Instant::now();
    while let Some(model) = model.upgrade() {
        follower.catch_up(&model);
        if last_tick.elapsed() >= TICK {
            last_tick = Instant::now();
            lock(&model).advance();
        }
        std::thread::sleep(TICK / 5);
    }
}
