//! Turns a cluster's pods and claims into the model's processes.

use serde_json::Value;

use super::model::{Model, Process, Role};
use crate::harness::{Api, Change, Watch, condition, each, name_of, text};

pub struct Follower {
    cluster: String,
    claims: Watch,
    pods: Watch,
}

impl Follower {
    pub fn new(api: &Api, cluster: &str) -> Self {
        Self {
            cluster: cluster.to_owned(),
            claims: api.watch("PersistentVolumeClaim"),
            pods: api.watch("Pod"),
        }
    }

    pub fn catch_up(&mut self, model: &mut Model) {
        for change in self.pods.drain() {
            let Some(name) = self.member(&change.object) else {
                continue;
            };
            let pod = &change.object;
            let runs = !is_going(&change) && condition(pod, "Ready")["status"] == "True";
            let running = model.running.get(name);
            let known = running.is_some_and(|process| pod["metadata"]["uid"] == *process.pod_uid);
            match (runs, known) {
                (true, false) => model.start(name, process(pod)),
                (false, true) => model.stop(name),
                _ => {}
            }
        }
        for change in self.claims.drain().iter().filter(|change| is_going(change)) {
            if let Some(name) = self.member(&change.object) {
                model.note_deleted_claim(name);
            }
        }
    }

    /// The end of a pod's or a claim's name, after the cluster's.
    fn member<'a>(&self, object: &'a Value) -> Option<&'a str> {
        let owner = &object["metadata"]["labels"]["app.doris.disaggregated.cluster"];
        let (_, name) = name_of(object).split_once(&format!("{}-", self.cluster))?;
        (*owner == *self.cluster).then_some(name)
    }
}

fn is_going(change: &Change) -> bool {
    change.deleted || !change.object["metadata"]["deletionTimestamp"].is_null()
}

fn process(pod: &Value) -> Process {
    let container = &pod["spec"]["containers"][0];
    let env = |name: &str| {
        let named = each(&container["env"]).filter(|variable| variable["name"] == name);
        named.last().map_or("", |variable| text(&variable["value"]))
    };
    let ordinal: u32 = name_of(pod).rsplit('-').next().unwrap().parse().unwrap();
    let role = match text(&container["name"]) {
        "metaservice" => Role::MetaService,
        "fe" if ordinal < env("ELECT_NUMBER").parse().unwrap() => Role::Follower,
        "fe" => Role::Observer,
        _ => Role::Backend(env("COMPUTE_GROUP_NAME").to_owned()),
    };
    let service = text(&pod["spec"]["subdomain"]);
    let namespace = text(&pod["metadata"]["namespace"]);
    let version = text(&container["image"]).rsplit('-').next();
    Process {
        role,
        host: match env("HOST_TYPE") {
            "IP" => text(&pod["status"]["podIP"]).to_owned(),
            _ => format!("{}.{service}.{namespace}.svc.cluster.local", name_of(pod)),
        },
        pod_uid: text(&pod["metadata"]["uid"]).to_owned(),
        version: version.unwrap_or_default().to_owned(),
    }
}
