//! Turns a cluster's pods, claims and StatefulSets into the model's processes and disks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use serde_json::Value;

use super::model::{Kind, Model, Process};
use crate::harness::{Api, ApiError, Change, Watch, condition, lock, name_of, text};

pub struct Watcher {
    api: Api,
    cluster: String,
    /// What its members' names start with.
    prefix: String,
    sets: Watch,
    claims: Watch,
    pods: Watch,
    /// Pods that have started, until the API server has told their disks and their conf.
    starting: BTreeMap<String, Value>,
}

impl Watcher {
    pub fn new(api: &Api, cluster: &str, prefix: &str) -> Self {
        Self {
            api: api.clone(),
            cluster: cluster.to_owned(),
            prefix: prefix.to_owned(),
            sets: api.watch("StatefulSet"),
            claims: api.watch("PersistentVolumeClaim"),
            pods: api.watch("Pod"),
            starting: BTreeMap::new(),
        }
    }

    pub fn catch_up(&mut self, model: &Mutex<Model>) {
        for Change {
            object, deleted, ..
        } in self.sets.drain()
        {
            if let Some(component) = self.component(&object["spec"]["selector"]["matchLabels"]) {
                let size = object["spec"]["replicas"].as_u64().filter(|_| !deleted);
                lock(model).sizes.insert(component, size.unwrap_or(0));
            }
        }
        for Change {
            object, deleted, ..
        } in self.claims.drain()
        {
            if deleted || is_terminating(&object) {
                lock(model).score_deleted_claim(text(&object["metadata"]["uid"]));
            }
        }
        for Change {
            object: pod,
            deleted,
            ..
        } in self.pods.drain()
        {
            if self.component(&pod["metadata"]["labels"]).is_none() {
                continue;
            }
            let name = [&self.prefix, &name_of(&pod)[self.cluster.len() + 1..]].concat();
            let uid = text(&pod["metadata"]["uid"]);
            let runs =
                !deleted && !is_terminating(&pod) && condition(&pod, "Ready")["status"] == "True";
            let mut model = lock(model);
            let known = model
                .running
                .get(&name)
                .is_some_and(|process| process.pod_uid == uid);
            if runs && !known {
                self.starting.insert(name, pod);
            } else if !runs && known {
                model.set_process(&name, None);
            } else if !runs {
                self.starting
                    .retain(|_, starting| starting["metadata"]["uid"] != uid);
            }
        }
        for (name, pod) in std::mem::take(&mut self.starting) {
            match self.process(&name, &pod) {
                Ok(process) => lock(model).set_process(&name, Some(process)),
                Err(_) => drop(self.starting.insert(name, pod)),
            }
        }
    }

    /// The name of the StatefulSet with these labels, in the form of a member's name.
    fn component(&self, labels: &Value) -> Option<String> {
        let role = labels["app.kubernetes.io/component"].as_str()?;
        let set = labels["app.doris.ownerreference/name"].as_str()?;
        let group = set.strip_prefix(&self.cluster)?.strip_prefix('-')?;
        (group == role || (role == "be" && group.starts_with("be-")))
            .then(|| [&self.prefix, group].concat())
    }

    fn process(&self, name: &str, pod: &Value) -> Result<Process, ApiError> {
        let component = text(&pod["metadata"]["labels"]["app.kubernetes.io/component"]);
        let (_, ordinal) = name.rsplit_once('-').unwrap();
        let container = &pod["spec"]["containers"][0];
        let env = |name: &str| {
            let mut all = container["env"].as_array().into_iter().flatten();
            all.rfind(|variable| variable["name"] == name)
                .map_or("", |variable| text(&variable["value"]))
        };
        let volumes = || pod["spec"]["volumes"].as_array().into_iter().flatten();
        let mut conf = None;
        for map in volumes().filter_map(|volume| volume["configMap"]["name"].as_str()) {
            let data = self.api.try_get("ConfigMap", map)?["data"].take();
            let file = data[if component == "fe" {
                "fe.conf"
            } else {
                "be.conf"
            }]
            .as_str();
            conf = conf.or(file.map(|file| file.replace(' ', "")));
        }
        let says = |line: &str| {
            conf.as_ref()
                .map(|conf| conf.lines().any(|other| other == line))
        };
        let data = data_path(component, conf.as_deref().unwrap_or_default());
        let mounts = container["volumeMounts"].as_array().into_iter().flatten();
        let mount = mounts
            .filter(|mount| Path::new(&data).starts_with(text(&mount["mountPath"])))
            .max_by_key(|mount| text(&mount["mountPath"]).len());
        let own_claim = volumes()
            .find(|volume| mount.is_some_and(|mount| mount["name"] == volume["name"]))
            .and_then(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
        let disk = match own_claim {
            Some(claim) => self.api.try_get("PersistentVolumeClaim", claim)?,
            None => pod.clone(),
        };
        let kind = match component {
            "fe" if ordinal.parse::<u32>().unwrap() < env("ELECT_NUMBER").parse().unwrap_or(3) => {
                Kind::Follower
            }
            "fe" => Kind::Observer,
            "broker" => Kind::Broker,
            _ => Kind::Backend,
        };
        let by_ip = match component {
            "fe" => says("enable_fqdn_mode=true") == Some(false),
            _ => env("HOST_TYPE") == "IP",
        };
        let (service, namespace) = (
            text(&pod["spec"]["subdomain"]),
            text(&pod["metadata"]["namespace"]),
        );
        let tag = text(&container["image"])
            .rsplit(':')
            .next()
            .unwrap_or_default();
        let version = tag
            .split('-')
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        Ok(Process {
            kind,
            host: match by_ip {
                true => text(&pod["status"]["podIP"]).to_owned(),
                false => format!("{}.{service}.{namespace}.svc.cluster.local", name_of(pod)),
            },
            pod_uid: text(&pod["metadata"]["uid"]).to_owned(),
            restarts: pod["status"]["containerStatuses"][0]["restartCount"]
                .as_u64()
                .unwrap_or(0),
            disk: text(&disk["metadata"]["uid"]).to_owned(),
            version: version.unwrap_or("2.1.0").to_owned(),
            compute_only: says("be_node_role=computation") == Some(true),
        })
    }
}

/// The first folder that holds data. `conf` has no spaces.
fn data_path(component: &str, conf: &str) -> String {
    let (key, home, default) = match component {
        "fe" => ("meta_dir=", "/opt/apache-doris/fe", "doris-meta"),
        _ => ("storage_root_path=", "/opt/apache-doris/be", "storage"),
    };
    let value = conf.lines().find_map(|line| line.strip_prefix(key));
    match value.and_then(|paths| paths.split([';', ',']).next()) {
        Some(path) => path.replace("${DORIS_HOME}", home),
        None => format!("{home}/{default}"),
    }
}

fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}
