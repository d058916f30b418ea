//! A cluster with data in it, and an operator that reaches its stand-in FE.

use std::cell::Cell;

use serde_json::{Value, json};

use super::Doris;
use crate::doris::{self, KIND, OPERATOR, is_observed, is_ready, volume};
use crate::harness::{Api, Cluster, Controller, Namespace, Nodes, PATIENCE, name_of, wait_within};

/// The cluster's name.
pub const NAME: &str = "db";

/// A cluster whose FEs and BEs have volumes, with `extra` merged into its spec.
pub fn manifest(frontends: u32, backends: u32, extra: Value) -> Value {
    let mut spec = json!({
        "feSpec": {"replicas": frontends, "persistentVolumes": [volume("meta", "", "1Gi")]},
        "beSpec": {"replicas": backends, "persistentVolumes": [volume("data", "", "1Gi")]},
    });
    doris::merge(&mut spec, &extra);
    doris::manifest(NAME, spec)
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
    /// Another of the first three FEs becomes the master, twice in all.
    Failovers,
}

pub struct Rig {
    pub operator: Controller,
    pub doris: Doris,
    pub nodes: Nodes,
    pub ns: Namespace,
    weather: Cell<Weather>,
    changes_seen: Cell<usize>,
    strikes: Cell<usize>,
}

impl Rig {
    /// Starts the stand-ins and the operator, with no cluster yet.
    pub fn empty() -> Self {
        let ns = Cluster::shared().namespace("ops");
        let doris = Doris::start(&ns, NAME);
        Self::around(ns, doris)
    }

    /// The same around a Doris that the test has started.
    pub fn around(ns: Namespace, doris: Doris) -> Self {
        let launch = Cluster::shared().controller(OPERATOR).watching(&ns);
        Self {
            operator: launch
                .arg(format!("--fe-address={}", doris.address()))
                .start(),
            nodes: Nodes::start(&ns),
            doris,
            ns,
            weather: Cell::new(Weather::Calm),
            changes_seen: Cell::new(0),
            strikes: Cell::new(0),
        }
    }

    /// Creates the [`manifest`], and waits until all of its members are alive.
    pub fn start(frontends: u32, backends: u32, extra: Value) -> Self {
        let rig = Self::empty();
        rig.create(manifest(frontends, backends, extra));
        rig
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
        wait_within(PATIENCE, what, || {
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
        if self.changes_seen.replace(changes) == changes {
            return;
        }
        match self.weather.get() {
            Weather::Kills => self.operator.restart(),
            Weather::Failovers if self.strikes.get() < 2 => {
                let is_first = self.doris.master().is_some_and(|master| master == "fe-1");
                self.doris
                    .fail_over_to(if is_first { "fe-2" } else { "fe-1" });
            }
            _ => return,
        }
        self.strikes.set(self.strikes.get() + 1);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let weather = self.weather.get();
        let in_vain = weather != Weather::Calm && self.strikes.get() == 0;
        assert!(
            !in_vain || std::thread::panicking(),
            "{weather:?} never struck"
        );
    }
}
