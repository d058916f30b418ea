//! A cluster with data in it, and an operator that reaches its FEs: the stand-in, or real ones.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Doris, real};
use crate::doris::{self, KIND, OPERATOR, is_observed, is_ready, volume};
use crate::harness::{Api, Cluster, Controller, Namespace, Nodes, PATIENCE, name_of, wait_within};

/// The cluster's name.
pub const NAME: &str = "db";

/// A cluster whose FEs and BEs have volumes, with `extra` merged into its spec.
pub fn manifest(frontends: u32, backends: u32, extra: Value) -> Value {
    let spec = json!({
        "feSpec": {"replicas": frontends, "persistentVolumes": [volume("meta", "", "1Gi")]},
        "beSpec": {"replicas": backends, "persistentVolumes": [volume("data", "", "1Gi")]},
    });
    let mut manifest = doris::manifest(NAME, spec);
    doris::merge(&mut manifest["spec"], &extra);
    manifest
}

/// An entry of `bePools`, with a volume.
pub fn pool(name: &str, replicas: u32) -> Value {
    let mut pool = doris::component("be", replicas);
    pool["name"] = name.into();
    pool["persistentVolumes"] = json!([volume("data", "", "1Gi")]);
    pool
}

/// The cluster, if it is ready, idle, and has exactly the live members `alive`, such as `fe 3/3`.
pub fn settled(api: &Api, alive: &str) -> Result<Value, String> {
    let cluster = api
        .try_get(KIND, NAME)
        .map_err(|error| format!("{error:?}"))?;
    if is_ready(&cluster) && cluster["status"]["doris"]["alive"] == alive {
        return Ok(cluster);
    }
    Err(format!("{:#}", cluster["status"]))
}

/// The sorted names of the objects of `kind`.
pub fn names(api: &Api, kind: &str) -> Vec<String> {
    api.list(kind, "")
        .iter()
        .map(|object| name_of(object).to_owned())
        .collect()
}

/// The fault that strikes, while a [`Rig`] waits, each time that a member stops or is dropped, or
/// FE is told to change something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weather {
    Calm,
    /// The operator is killed, and started again.
    Kills,
    /// Another FE becomes the master, twice in all.
    Failovers,
}

/// What a [`Rig`] needs of a cluster's FEs.
pub trait Frontends {
    /// How long a wait for the operator lasts before it fails.
    const PATIENCE: Duration;

    /// The flags that lead the operator to them.
    fn flags(&self) -> Vec<String>;
    fn history(&self) -> Vec<String>;
    fn clear_history(&self);
    fn statements(&self) -> Vec<String>;
    fn losses(&self) -> Vec<String>;
    /// Gives false if this is no time for it.
    fn change_master(&self) -> bool;
}

impl Frontends for Doris {
    const PATIENCE: Duration = PATIENCE;

    fn flags(&self) -> Vec<String> {
        vec![
            format!("--fe-address={}", self.address()),
            format!("--fe-http-address={}", self.http_address()),
            format!("--fe-edit-log-address={}", self.edit_log_address()),
        ]
    }

    fn history(&self) -> Vec<String> {
        self.history()
    }

    fn clear_history(&self) {
        self.clear_history();
    }

    fn statements(&self) -> Vec<String> {
        self.statements()
    }

    fn losses(&self) -> Vec<String> {
        self.losses()
    }

    fn change_master(&self) -> bool {
        let is_first = self.master().is_some_and(|master| master == "fe-1");
        self.fail_over_to(if is_first { "fe-2" } else { "fe-1" });
        true
    }
}

impl Frontends for real::Doris {
    const PATIENCE: Duration = real::PATIENCE;

    fn flags(&self) -> Vec<String> {
        vec![
            format!("--fe-address={}", self.address()),
            format!("--fe-http-address={}", self.http_address()),
            format!("--fe-edit-log-address={}", self.edit_log_address()),
        ]
    }

    fn history(&self) -> Vec<String> {
        self.history()
    }

    fn clear_history(&self) {
        self.clear_history();
    }

    fn statements(&self) -> Vec<String> {
        self.statements()
    }

    fn losses(&self) -> Vec<String> {
        self.losses()
    }

    /// Kills the master, unless that would take the quorum with it.
    fn change_master(&self) -> bool {
        let master = self.can_lose_a_follower().then(|| self.master()).flatten();
        master.map(|master| self.crash(&master)).is_some()
    }
}

pub struct Rig<D: Frontends = Doris> {
    pub operator: Controller,
    pub doris: D,
    pub nodes: Arc<Nodes>,
    pub ns: Namespace,
    weather: Cell<Weather>,
    changes_seen: Cell<usize>,
    strikes: Cell<usize>,
}

/// A rig with real FEs. A test that uses one is `#[ignore]`d, and has `real_fe` in its name.
pub type RealRig = Rig<real::Doris>;

impl Rig {
    /// Starts the stand-ins and the operator, with no cluster yet.
    pub fn empty() -> Self {
        let ns = Cluster::shared().namespace("ops");
        let doris = Doris::start(&ns, NAME);
        Self::around(ns, doris)
    }

    /// The same around a Doris that the test has started.
    pub fn around(ns: Namespace, doris: Doris) -> Self {
        let nodes = Arc::new(Nodes::start(&ns));
        Self::of(ns, doris, nodes)
    }

    /// Creates the [`manifest`], and waits until all of its members are alive.
    pub fn start(frontends: u32, backends: u32, extra: Value) -> Self {
        let rig = Self::empty();
        rig.create(manifest(frontends, backends, extra));
        rig
    }
}

impl RealRig {
    /// Starts the operator, with no cluster yet. Each FE pod will get a real FE.
    pub fn real() -> Self {
        let ns = Cluster::shared().namespace("real");
        let nodes = Arc::new(Nodes::start(&ns));
        let doris = real::Doris::start(&ns, NAME, Arc::clone(&nodes));
        Self::of(ns, doris, nodes)
    }
}

impl<D: Frontends> Rig<D> {
    fn of(ns: Namespace, doris: D, nodes: Arc<Nodes>) -> Self {
        let launch = Cluster::shared().controller(OPERATOR).watching(&ns);
        Self {
            operator: launch.args(doris.flags()).start(),
            doris,
            nodes,
            ns,
            weather: Cell::new(Weather::Calm),
            changes_seen: Cell::new(0),
            strikes: Cell::new(0),
        }
    }

    pub fn create(&self, manifest: Value) {
        let count = |name: &str| {
            let replicas = manifest["spec"][format!("{name}Spec")]["replicas"].as_u64()?;
            Some(format!("{name} {replicas}/{replicas}"))
        };
        let alive: Vec<_> = ["fe", "be", "cn", "broker"]
            .into_iter()
            .filter_map(count)
            .collect();
        self.ns.apply(manifest);
        self.settle(&alive.join(", "));
    }

    /// Forgets the history so far, and lets `weather` loose.
    pub fn begin(&self, weather: Weather) {
        self.doris.clear_history();
        self.changes_seen.set(self.doris.statements().len());
        self.weather.set(weather);
    }

    /// Calms the weather. It fails if the weather never struck.
    #[track_caller]
    pub fn end(&self) {
        let (weather, strikes) = (self.weather.replace(Weather::Calm), self.strikes.take());
        assert!(
            weather == Weather::Calm || strikes > 0,
            "{weather:?} never struck"
        );
    }

    /// Merges `patch` into the spec.
    pub fn edit(&self, patch: Value) {
        self.ns.patch(KIND, NAME, json!({"spec": patch}));
    }

    pub fn annotate(&self, key: &str, value: &str) {
        self.ns.patch(
            KIND,
            NAME,
            json!({"metadata": {"annotations": {key: value}}}),
        );
    }

    /// Waits until the status describes the present spec and is `done`. Gives the cluster.
    #[track_caller]
    pub fn wait(&self, what: &str, done: impl Fn(&Value) -> bool) -> Value {
        wait_within(D::PATIENCE, what, || {
            self.disturb();
            assert_eq!(self.doris.losses(), [""; 0]);
            let cluster = self.ns.get(KIND, NAME);
            if is_observed(&cluster) && done(&cluster) {
                return Ok(cluster);
            }
            Err(format!("{:#}", cluster["status"]))
        })
    }

    #[track_caller]
    pub fn settle(&self, alive: &str) -> Value {
        self.wait(&format!("the cluster to settle at {alive}"), |_| {
            settled(&self.ns, alive).is_ok()
        })
    }

    /// Waits until the operation is blocked for `reason`, and gives the message.
    #[track_caller]
    pub fn blocked_by(&self, reason: &str) -> String {
        let cluster = self.wait(reason, |cluster| {
            cluster["status"]["operation"]["blockedBy"] == reason
        });
        cluster["status"]["operation"]["message"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Fails unless `holds` stays true while the operator looks at the cluster again.
    #[track_caller]
    pub fn stays(&self, what: &str, holds: impl FnMut() -> bool) {
        doris::holds_over_passes(&self.operator, &self.ns, KIND, what, holds);
    }

    /// The replicas of a component's StatefulSet.
    pub fn size(&self, component: &str) -> u64 {
        self.ns.get("StatefulSet", &format!("{NAME}-{component}"))["spec"]["replicas"]
            .as_u64()
            .unwrap()
    }

    /// The entries of Doris's history that start with one of `verbs`.
    pub fn history(&self, verbs: &[&str]) -> Vec<String> {
        let mut history = self.doris.history();
        history.retain(|entry| verbs.iter().any(|verb| entry.starts_with(verb)));
        history
    }

    fn disturb(&self) {
        let changes = self.history(&["stop", "drop"]).len() + self.doris.statements().len();
        if self.changes_seen.get() == changes {
            return;
        }
        let has_struck = match self.weather.get() {
            Weather::Calm => false,
            Weather::Kills => {
                self.operator.restart();
                true
            }
            Weather::Failovers => self.strikes.get() < 2 && self.doris.change_master(),
        };
        if has_struck {
            self.changes_seen.set(changes);
            self.strikes.set(self.strikes.get() + 1);
        }
    }
}

impl<D: Frontends> Drop for Rig<D> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.end();
        }
    }
}
