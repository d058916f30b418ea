//! The scenarios `create` and `adopt`.

use serde_json::{Value, json};

use super::*;
use crate::chaos::{Play, Scenario, Stage};
use crate::harness::Nodes;

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario {
            name: "create",
            controller: OPERATOR,
            set_up: Create::set_up,
        },
        Scenario {
            name: "adopt",
            controller: OPERATOR,
            set_up: Adopt::set_up,
        },
    ]
}

fn require(holds: bool, what: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| format!("not so: {what}"))
}

/// Ready, with this many backends, all of whose objects are its own.
fn ready_with(api: &Api, backends: usize) -> Result<(), String> {
    let cluster = api.get(KIND, "db");
    require(is_ready(&cluster), &format!("ready: {}", cluster["status"]))?;
    let running = cluster["status"]["beStatus"]["runningInstances"]
        .as_array()
        .map_or(0, Vec::len);
    require(running == backends, "the backends run")?;
    let is_own = |object: &Value| {
        object["metadata"]["ownerReferences"][0]["uid"] == cluster["metadata"]["uid"]
    };
    for (kind, count) in [
        ("StatefulSet", 2),
        ("Service", 4),
        ("PodDisruptionBudget", 2),
    ] {
        let objects = api.list(kind, "");
        require(
            objects.len() == count && objects.iter().all(is_own),
            &format!("it owns each {kind}"),
        )?;
    }
    Ok(())
}

/// The operator's objects and the cluster's conditions, without uids, times and addresses.
fn outcome(api: &Api) -> Value {
    let mut all = json!({});
    for kind in ["StatefulSet", "Service", "PersistentVolumeClaim"] {
        for mut object in api.list(kind, "") {
            merge(
                &mut object["spec"],
                &json!({"clusterIP": null, "clusterIPs": null, "volumeName": null}),
            );
            for port in object["spec"]["ports"].as_array_mut().into_iter().flatten() {
                port["nodePort"] = port["nodePort"].is_number().into();
            }
            let meta = &object["metadata"];
            all[format!("{kind} {}", name_of(&object))] =
                json!([meta["labels"], meta["annotations"], object["spec"]]);
        }
    }
    let cluster = api.get(KIND, "db");
    all["conditions"] = ["Ready", "Progressing", "Degraded", "Warning"]
        .map(|kind| condition(&cluster, kind)["reason"].clone())
        .into();
    all
}

/// A cluster waits for its ConfigMap, comes up, grows, and is replaced by a namesake.
struct Create {
    api: Api,
    _nodes: Nodes,
    /// The uid of each claim seen so far.
    claims: Value,
}

impl Create {
    fn set_up(stage: &Stage) -> Box<dyn Play> {
        Box::new(Self {
            api: stage.ns.within(&stage.ns.name),
            _nodes: Nodes::start(&stage.ns),
            claims: json!({}),
        })
    }

    fn manifest() -> Value {
        let mut data = volume("data", "", "1Gi");
        data["provisioner"] = "Operator".into();
        let be = json!({"configMapInfo": {"configMapName": "conf"}, "persistentVolumes": [data]});
        manifest("db", json!({"beSpec": be}))
    }
}

impl Play for Create {
    fn steps(&self) -> usize {
        4
    }

    fn act(&mut self, step: usize) {
        let grown =
            json!({"spec": {"beSpec": {"replicas": 2, "service": {"annotations": {"a": "b"}}}}});
        match step {
            0 => self.api.create(Self::manifest()),
            1 => self
                .api
                .create(config_map("conf", "be.conf", "be_port = 7000")),
            2 => self.api.patch(KIND, "db", grown),
            _ => {
                self.api.delete(KIND, "db");
                self.api.create(Self::manifest())
            }
        };
    }

    fn settled(&mut self, step: usize) -> Result<(), String> {
        if step > 0 {
            return ready_with(&self.api, if step == 2 { 2 } else { 1 });
        }
        let cluster = self.api.get(KIND, "db");
        require(
            cluster["status"]["feStatus"]["componentCondition"]["phase"] == "available",
            "FE is available",
        )?;
        require(
            condition(&cluster, "Degraded")["reason"] == "ConfigMapGetFailed",
            "the ConfigMap is missed",
        )
    }

    fn check(&mut self) -> Result<(), String> {
        if let Some(set) = self.api.find("StatefulSet", "db-be") {
            let port =
                &set["spec"]["template"]["spec"]["containers"][0]["ports"][0]["containerPort"];
            require(port == 7000, "BE never has the default port")?;
        }
        let mut claims = json!({});
        for claim in self.api.list("PersistentVolumeClaim", "") {
            claims[name_of(&claim)] = json!([
                claim["metadata"]["uid"],
                claim["metadata"]["deletionTimestamp"]
            ]);
        }
        let kept = self
            .claims
            .as_object()
            .unwrap()
            .iter()
            .all(|(name, seen)| claims[name] == *seen);
        self.claims = claims;
        require(kept, "no claim is deleted")
    }

    fn outcome(&mut self) -> Value {
        outcome(&self.api)
    }
}

/// An inherited cluster is adopted and edited in ways that do not concern its pods.
struct Adopt {
    api: Api,
    _nodes: Nodes,
    before: Value,
}

impl Adopt {
    fn set_up(stage: &Stage) -> Box<dyn Play> {
        let (api, nodes) = (stage.ns.within(&stage.ns.name), Nodes::start(&stage.ns));
        // Paused, so that the adoption's writes fall inside the first step.
        inherit(&api, "db", json!({"paused": true}));
        Box::new(Self {
            before: untouchable(&api),
            api,
            _nodes: nodes,
        })
    }
}

fn untouchable(api: &Api) -> Value {
    let mut all = fingerprint(api);
    all["StatefulSet db-be"][2][1] = "any replicas".into();
    all
}

impl Play for Adopt {
    fn steps(&self) -> usize {
        2
    }

    fn act(&mut self, step: usize) {
        let patch = match step {
            0 => json!({"paused": false}),
            _ => {
                json!({"beSpec": {"replicas": 3}, "feSpec": {"electionNumber": 3, "service": {"annotations": {"a": "b"}}}})
            }
        };
        self.api.patch(KIND, "db", json!({"spec": patch}));
    }

    fn settled(&mut self, step: usize) -> Result<(), String> {
        ready_with(&self.api, 2 + step)
    }

    fn check(&mut self) -> Result<(), String> {
        let now = untouchable(&self.api);
        let mut before = self.before.as_object().unwrap().iter();
        before
            .try_for_each(|(name, was)| require(now[name] == *was, &format!("{name} is untouched")))
    }

    fn outcome(&mut self) -> Value {
        outcome(&self.api)
    }
}
