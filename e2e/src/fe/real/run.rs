//! The life of one pod's container: its start script, its process, and its restarts.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::backends::STORAGE;
use super::container::Container;
use super::frontend::{Frontend, Launch, META, has_metadata};
use super::network::QUERY_PORT;
use super::script::{Script, Start};
use super::sql::Login;
use super::world::World;
use crate::harness::{Fate, lock};

const LOOK: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);
/// The kubelet's wait before it starts a container for the third time. It doubles after that.
const BACK_OFF: Duration = Duration::from_secs(10);

pub struct Run {
    pub world: Arc<World>,
    /// FE's Service.
    pub service: SocketAddr,
    /// The pod's whole name.
    pub name: String,
    pub pod: String,
    pub uid: String,
    /// Its sender is dropped to stop the container.
    pub stop: Receiver<()>,
}

impl Run {
    /// Returns when the container has been told to stop, and has stopped.
    pub fn until_stopped(self) {
        self.world.report(&self.uid, Some(Fate::Unready));
        if self.pod.starts_with("fe") {
            let mut wait = Duration::ZERO;
            while self.frontend().and_then(|()| self.back_off(wait)).is_some() {
                wait = BACK_OFF.max(wait * 2);
            }
        } else {
            self.backend();
        }
        self.world.report(&self.uid, None);
    }

    fn back_off(&self, wait: Duration) -> Option<()> {
        if !wait.is_zero() {
            lock(&self.world.backed_off).insert(self.uid.clone());
            self.world.report(&self.uid, Some(Fate::CrashLoop));
            self.pause(wait)?;
            self.world.report(&self.uid, Some(Fate::Unready));
        }
        Some(())
    }

    fn backend(&self) -> Option<()> {
        let (container, host) = (self.container(STORAGE)?, self.world.network.host(&self.pod));
        let start = self.script(&container, None)?;
        self.world.backends.run(&host, &container, &start);
        self.set_up(true);
        while self.pause(RETRY).is_some() {}
        self.world.backends.stop(&host);
        None
    }

    /// Gives `None` if it was told to stop, and `Some` if FE ended by itself.
    fn frontend(&self) -> Option<()> {
        let (world, container) = (&self.world, self.container(META)?);
        let (meta, logs) = (
            world.disks.join(&container.disk),
            world.logs.join(&self.pod),
        );
        let start = self.script(&container, Some(&meta))?;
        let is_new = !has_metadata(&meta) && !start.arguments.iter().any(|it| it == "--helper");
        let conf = lock(&world.conf).clone();
        let frontend = Frontend::start(&Launch {
            network: &world.network,
            pod: &self.pod,
            container: &container,
            meta: &meta,
            logs: &logs,
            start,
            conf,
        });
        let ending = self.supervise(&frontend, is_new);
        frontend.assert_confined();
        frontend.stop(&logs);
        self.set_up(false);
        ending
    }

    fn supervise(&self, frontend: &Frontend, is_new: bool) -> Option<()> {
        let mut is_up = false;
        while !frontend.has_exited() && !lock(&self.world.crashes).remove(&self.pod) {
            if !is_up && frontend.is_ready(&self.world.network, &self.pod) {
                frontend.assert_confined();
                if is_new {
                    self.quieten()?;
                    frontend.archive_classes();
                }
                is_up = true;
                self.set_up(true);
            }
            self.pause(LOOK)?;
        }
        let entry = format!("exit {}", self.pod);
        lock(&self.world.score).history.push(entry);
        Some(())
    }

    /// Stops the loads and queries that a new cluster makes by itself: our backends run none.
    fn quieten(&self) -> Option<()> {
        let address = self.world.network.address(&self.pod, QUERY_PORT);
        ["enable_audit_plugin", "enable_auto_analyze"]
            .iter()
            .try_for_each(|name| {
                let sql = format!("SET GLOBAL {name} = false");
                self.retry(|| Login::root().query(address, &sql, BACK_OFF).map(drop).ok())
            })
    }

    fn container(&self, data: &str) -> Option<Container> {
        let api = &self.world.api;
        let container = self.retry(|| {
            let pod = api.try_get("Pod", &self.name).ok()?;
            Container::of(api, &pod, data).ok()
        })?;
        let disks = &mut lock(&self.world.score).disks;
        disks.insert(self.pod.clone(), container.disk.clone());
        Some(container)
    }

    /// Runs the container's command until it starts Doris.
    fn script(&self, container: &Container, meta: Option<&Path>) -> Option<Start> {
        loop {
            let script = Script::run(
                container,
                &self.world.network.host(&self.pod),
                self.service,
                meta,
            );
            while !script.has_ended() {
                self.pause(LOOK)?;
            }
            match script.start() {
                Some(start) => return Some(start),
                None => self.pause(RETRY)?,
            }
        }
    }

    fn set_up(&self, is_up: bool) {
        let mut score = lock(&self.world.score);
        if is_up {
            score.struck.remove(&self.pod);
            score.up.insert(self.pod.clone());
        } else {
            score.up.remove(&self.pod);
        }
        let fate = if is_up { Fate::Ready } else { Fate::Unready };
        self.world.report(&self.uid, Some(fate));
    }

    fn retry<T>(&self, attempt: impl Fn() -> Option<T>) -> Option<T> {
        loop {
            match attempt() {
                Some(done) => return Some(done),
                None => self.pause(RETRY)?,
            }
        }
    }

    /// Gives `None` as soon as it is told to stop.
    fn pause(&self, time: Duration) -> Option<()> {
        (self.stop.recv_timeout(time) == Err(RecvTimeoutError::Timeout)).then_some(())
    }
}
