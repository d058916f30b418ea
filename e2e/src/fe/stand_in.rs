//! The stand-in as a test sees it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::model::{Member, Model};
use super::pods::Watcher;
use super::session::Connection;
use super::settings::{Request, Settings};
use super::{edit_log, http, wire};
use crate::harness::{Api, Listener, lock, wait_until};

const TICK: Duration = Duration::from_millis(50);

/// One cluster's Doris. Dropping it fails the test if anything was lost.
///
/// Members go by their pod's name without the cluster's, such as `be-2`.
pub struct Doris {
    model: Arc<Mutex<Model>>,
    listener: Listener,
    http: Listener,
    edit_log: Listener,
}

impl Doris {
    /// Follows the DorisCluster `cluster` of the namespace `api`, which need not exist yet.
    pub fn start(api: &Api, cluster: &str) -> Self {
        Self::with_tls(api, cluster, None)
    }

    pub fn with_tls(api: &Api, cluster: &str, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let model = Arc::<Mutex<Model>>::default();
        let (watcher, weak) = (Watcher::new(api, cluster, ""), Arc::downgrade(&model));
        std::thread::spawn(move || run(watcher, &weak, true));
        let (shared, server) = (Arc::clone(&model), tls.clone());
        let listener = Listener::start(move |stream| {
            let (connection, tls) = (Connection::open(&shared), server.clone());
            async move { wire::serve(stream, tls, connection?).await.ok() }
        });
        let shared = Arc::clone(&model);
        let http = Listener::start(move |stream| {
            let model = Arc::clone(&shared);
            http::serve(stream, tls.clone(), move |path, login| {
                lock(&model).get(path, login)
            })
        });
        let shared = Arc::clone(&model);
        let edit_log = Listener::start(move |stream| edit_log::serve(stream, Arc::clone(&shared)));
        Self {
            model,
            listener,
            http,
            edit_log,
        }
    }

    /// Lets the pods of a second DorisCluster join. Its members go by their pods' whole names.
    pub fn also_follow(&self, api: &Api, cluster: &str) {
        let watcher = Watcher::new(api, cluster, &format!("{cluster}-"));
        let weak = Arc::downgrade(&self.model);
        std::thread::spawn(move || run(watcher, &weak, false));
    }

    /// The master's HTTP port, for `--fe-http-address`.
    pub fn http_address(&self) -> SocketAddr {
        self.http.address
    }

    /// The master's edit-log port, for `--fe-edit-log-address`.
    pub fn edit_log_address(&self) -> SocketAddr {
        self.edit_log.address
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
        self.create_table("shop.orders", tablets, &[("default", replication)]);
    }

    /// Adds `database.table`, with so many replicas in each location.
    pub fn create_table(&self, name: &str, tablets: usize, allocation: &[(&str, usize)]) {
        lock(&self.model).create_table(name, tablets, allocation);
        wait_until("the tablets to be healthy", || self.is_healthy());
    }

    /// Puts a table in the recycle bin. Its tablets stay where they are.
    pub fn drop_table(&self, name: &str) {
        let mut model = lock(&self.model);
        let tables = model.tables.iter_mut();
        (tables.filter(|table| table.full_name() == name)).for_each(|table| table.binned = true);
    }

    /// Gives each tablet a replica on `pod` too, as if FE had just moved it and not yet cleaned up.
    pub fn add_spare_replicas(&self, pod: &str) {
        let mut model = lock(&self.model);
        let id = model
            .members
            .iter()
            .find(|member| member.pod == pod)
            .unwrap()
            .id;
        for tablet in &mut model.tablets {
            if !tablet.replicas.contains(&id) {
                tablet.replicas.push(id);
            }
        }
    }

    pub fn is_healthy(&self) -> bool {
        lock(&self.model).is_healthy()
    }

    /// The `tag.location` of a backend.
    pub fn location(&self, pod: &str) -> Option<String> {
        let model = lock(&self.model);
        let member = model.members.iter().find(|member| member.pod == pod)?;
        Some(member.location.clone())
    }

    /// The master's value of a setting, such as `disable_balance`.
    pub fn switch(&self, key: &str) -> bool {
        lock(&self.model).switch(key).unwrap()
    }

    /// How many statements that hold `words` have arrived, reads included.
    pub fn received(&self, words: &str) -> usize {
        let model = lock(&self.model);
        let matching = model.received.iter().filter(|(sql, _)| sql.contains(words));
        matching.map(|(_, count)| count).sum()
    }

    /// Every registered member in order, with ` dead` or ` decommissioned` after it if it is so.
    pub fn members(&self) -> Vec<String> {
        let describe = |member: &Member| {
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
                let address = format!("\"{}\"", member.address());
                text.replace(&format!("{{{}}}", member.pod), &address)
            });
        match model.execute(&statement, "root", 0) {
            wire::Reply::Error(error) | wire::Reply::BareError(error) => Err(error),
            _ => Ok(()),
        }
    }

    /// What has happened: `add`, `alive`, `stop`, `drop` or `master` and a member, `set` and a
    /// setting with its value, or `healthy` when the last tablet recovered.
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

fn run(mut watcher: Watcher, model: &Weak<Mutex<Model>>, keeps_time: bool) {
    let mut last_tick = Instant::now();
    while let Some(model) = model.upgrade() {
        watcher.catch_up(&model);
        if keeps_time && last_tick.elapsed() >= TICK {
            last_tick = Instant::now();
            lock(&model).advance();
        }
        std::thread::sleep(TICK / 5);
    }
}
