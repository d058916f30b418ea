//! The chaos scenarios of doris-operator's operations.

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::rig::{NAME, manifest, names, settled};
use super::stand_in::Doris;
use crate::chaos::{Play, Scenario, Stage};
use crate::doris::{KIND, OPERATOR, secret};
use crate::harness::{Api, Launch, Nodes, name_of};

pub fn scenarios() -> Vec<Scenario> {
    let scale_in = |stage: &Stage| {
        let cluster = manifest(4, 4, json!({"beSpec": {"deleteClaimsOnScaleIn": true}}));
        let edit = json!({"feSpec": {"replicas": 3}, "beSpec": {"replicas": 3}});
        Story::start(stage, cluster, edit)
    };
    let upgrade = |stage: &Stage| {
        let edit = json!({"feSpec": {"image": "apache/doris:fe-3.0.3"}, "beSpec": {"image": "apache/doris:be-3.0.3"}});
        Story::start(stage, manifest(3, 2, json!({})), edit)
    };
    vec![
        Scenario {
            name: "scale-in",
            controller: OPERATOR,
            set_up: scale_in,
        },
        Scenario {
            name: "upgrade",
            controller: OPERATOR,
            set_up: upgrade,
        },
    ]
}

/// Creates a cluster, and then loads it and edits its spec.
struct Story {
    api: Api,
    doris: Doris,
    proxy: SocketAddr,
    cluster: Value,
    edit: Value,
    _nodes: Nodes,
}

impl Story {
    fn start(stage: &Stage, mut cluster: Value, edit: Value) -> Box<dyn Play> {
        let doris = Doris::start(&stage.ns, NAME);
        cluster["spec"]["authSecret"] = json!("login");
        let mut story = Self {
            api: stage.cluster.within(&stage.ns.name),
            proxy: stage.proxy_database(doris.address(), &["ALTER", "CANCEL"]),
            doris,
            cluster,
            edit,
            _nodes: Nodes::start(&stage.ns),
        };
        story.rotate_password();
        Box::new(story)
    }

    fn replicas(&self, field: &str) -> usize {
        self.cluster["spec"][field]["replicas"].as_u64().unwrap() as usize
    }
}

impl Play for Story {
    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch.arg(format!("--fe-address={}", self.proxy))
    }

    fn steps(&self) -> usize {
        2
    }

    fn act(&mut self, step: usize) {
        if step == 1 {
            let backends = self.replicas("beSpec");
            self.doris.load(backends, 12, backends.min(3));
            if self.edit["beSpec"]["replicas"].is_number() {
                // So that a backend that goes before it is drained is a loss.
                self.doris.load(backends, backends, 1);
            }
            self.doris.clear_history();
            crate::doris::merge(&mut self.cluster["spec"], &self.edit);
        }
        self.api.apply(self.cluster.clone());
    }

    fn settled(&mut self, _: usize) -> Result<(), String> {
        let (fe, be) = (self.replicas("feSpec"), self.replicas("beSpec"));
        settled(&self.api, &format!("fe {fe}/{fe}, be {be}/{be}"))?;
        match names(&self.api, "PersistentVolumeClaim") {
            claims if claims.len() == fe + be => Ok(()),
            claims => Err(format!("the claims are {claims:?}")),
        }
    }

    fn check(&mut self) -> Result<(), String> {
        match self.doris.losses() {
            losses if losses.is_empty() => Ok(()),
            losses => Err(losses.join(", ")),
        }
    }

    fn outcome(&mut self) -> Value {
        let describe = |kind: &str, part: fn(&Value) -> Value| -> Value {
            let objects = self.api.list(kind, "");
            objects
                .iter()
                .map(|object| (name_of(object), part(object)))
                .collect()
        };
        // Each pod stops once: a step that is repeated after a fault would show here.
        let mut stops = self.doris.history();
        stops.retain(|entry| entry.starts_with("stop"));
        stops.sort();
        json!({
            "members": self.doris.members(),
            "healthy": self.doris.is_healthy(),
            "stops": stops,
            "version": self.api.get(KIND, NAME)["status"]["doris"]["version"],
            "pods": describe("Pod", |pod| pod["spec"]["containers"][0]["image"].clone()),
            "memos": describe("StatefulSet", |set| set["metadata"]["annotations"]["doris.selectdb.com/operation"].clone()),
            "claims": names(&self.api, "PersistentVolumeClaim"),
            "budgets": names(&self.api, "PodDisruptionBudget"),
        })
    }

    fn rotate_password(&mut self) {
        let password = format!("{:x}", fastrand::u64(..));
        self.doris
            .set(|settings| settings.users = [("operator".to_owned(), password.clone())].into());
        self.api.apply(secret(
            "login",
            json!({"username": "operator", "password": password}),
        ));
    }
}
