//! Starts and stops containers as a cluster's pods come and go.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::run::Run;
use super::world::World;
use crate::harness::{Change, Watch, lock, name_of, text};

const LOOK: Duration = Duration::from_millis(50);
const OBSERVE: Duration = Duration::from_secs(1);

struct Running {
    uid: String,
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

pub struct Kubelet {
    world: Arc<World>,
    service: SocketAddr,
    sets: Watch,
    claims: Watch,
    pods: Watch,
    running: BTreeMap<String, Running>,
}

impl Kubelet {
    /// Start scripts reach FE at `service`.
    pub fn new(world: Arc<World>, service: SocketAddr) -> Self {
        Self {
            sets: world.api.watch("StatefulSet"),
            claims: world.api.watch("PersistentVolumeClaim"),
            pods: world.api.watch("Pod"),
            running: BTreeMap::new(),
            world,
            service,
        }
    }

    /// Works until the sender of `stop` is dropped, and then stops every container.
    pub fn run(mut self, stop: &Receiver<()>) {
        let mut observed = Instant::now();
        while stop.recv_timeout(LOOK) == Err(RecvTimeoutError::Timeout) {
            self.catch_up();
            if observed.elapsed() >= OBSERVE {
                self.world.observe();
                observed = Instant::now();
            }
            if let Some(pod) = self.failed() {
                let loss = format!("the test could not run {pod}: see the panic above");
                lock(&self.world.score).losses.insert(loss);
            }
        }
        self.running.into_values().for_each(Running::end);
    }

    fn failed(&self) -> Option<&String> {
        let mut all = self.running.iter();
        all.find_map(|(pod, running)| running.thread.is_finished().then_some(pod))
    }

    fn catch_up(&mut self) {
        // Taken first, so that the StatefulSets below are at least as new as these.
        let pods = self.pods.drain();
        for change in self.sets.drain() {
            let set = &change.object;
            if let Some(first) = self.world.network.pod(&format!("{}-0", name_of(set))) {
                let size = set["spec"]["replicas"].as_u64().filter(|_| !change.deleted);
                let component = first.trim_end_matches("-0").to_owned();
                let start = set["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
                let ordinals = &mut lock(&self.world.score).ordinals;
                ordinals.insert(component, start..start + size.unwrap_or(0));
            }
        }
        for change in self.claims.drain().iter().filter(|change| is_gone(change)) {
            self.world.observe();
            lock(&self.world.score).delete_claim(text(&change.object["metadata"]["uid"]));
        }
        for change in pods {
            if let Some(pod) = self.world.network.pod(name_of(&change.object)) {
                self.follow(pod, &change);
            }
        }
    }

    fn follow(&mut self, pod: String, change: &Change) {
        let state = &change.object["status"]["containerStatuses"][0]["state"];
        let uid = text(&change.object["metadata"]["uid"]);
        let restarts_itself = lock(&self.world.backed_off).contains(uid);
        let runs = !is_gone(change) && (restarts_itself || !state["running"].is_null());
        let is_known = self.running.get(&pod).is_some_and(|run| run.uid == uid);
        if runs != is_known {
            if let Some(running) = self.running.remove(&pod) {
                self.world.observe();
                lock(&self.world.score).stop(&pod);
                running.end();
                let held = self.world.backends.tablets();
                lock(&self.world.score).count_replicas(&held);
            }
            if runs {
                self.start(pod, &change.object);
            }
        }
    }

    fn start(&mut self, pod: String, object: &Value) {
        let (uid, (stop, stopped)) = (text(&object["metadata"]["uid"]).to_owned(), channel());
        let run = Run {
            world: Arc::clone(&self.world),
            service: self.service,
            name: name_of(object).to_owned(),
            pod: pod.clone(),
            uid: uid.clone(),
            stop: stopped,
        };
        let thread = std::thread::spawn(|| run.until_stopped());
        self.running.insert(pod, Running { uid, stop, thread });
    }
}

impl Running {
    fn end(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

fn is_gone(change: &Change) -> bool {
    change.deleted || !change.object["metadata"]["deletionTimestamp"].is_null()
}
