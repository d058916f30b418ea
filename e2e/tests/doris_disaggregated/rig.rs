//! A cluster, and an operator that reaches its stand-in Doris.

use std::ops::Deref;

use e2e::doris::{OPERATOR, is_observed, is_ready, merge};
use e2e::fe::cloud::CloudDoris;
use e2e::harness::{
    Api, Cluster, Controller, Namespace, Nodes, condition, each, name_of, wait_until,
};
use serde_json::{Value, json};

pub const KIND: &str = "DorisDisaggregatedCluster";
pub const CRD: &str = "dorisdisaggregatedclusters.disaggregated.cluster.doris.com";
/// The cluster's name.
pub const NAME: &str = "db";
pub const FDB: &str = "doris:main@192.0.2.7:4500";

pub fn image(program: &str, version: &str) -> String {
    format!("apache/doris:{program}-{version}")
}

/// An entry of `persistentVolumes`.
pub fn volume(size: &str) -> Value {
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    json!({"persistentVolumeClaimSpec": claim})
}

/// A compute group with a cache claim, and `extra` merged into it.
pub fn group(id: &str, replicas: u32, extra: Value) -> Value {
    let mut group = json!({
        "uniqueId": id, "replicas": replicas, "image": image("be", "4.0.1"),
        "logNotStore": true,
        "ephemeral": true, "persistentVolumes": [volume("1Gi")],
    });
    merge(&mut group, &extra);
    group
}

/// A spec whose only compute group is `cg1`.
pub fn one_group(replicas: u32, extra: Value) -> Value {
    json!({"computeGroups": [group("cg1", replicas, extra)]})
}

/// A cluster with one pod of each role and no passwords, and `extra` merged into its spec.
pub fn manifest(extra: Value) -> Value {
    let mut spec = json!({
        "generatePasswords": false,
        "metaService": {"replicas": 1, "image": image("ms", "4.0.1"), "fdb": {"address": FDB}},
        "feSpec": {
            "replicas": 1, "image": image("fe", "4.0.1"),
            "logNotStore": true, "persistentVolumes": [volume("1Gi")],
        },
        "computeGroups": [group("cg1", 1, json!({}))],
    });
    merge(&mut spec, &extra);
    json!({"apiVersion": "disaggregated.cluster.doris.com/v1", "kind": KIND, "metadata": {"name": NAME}, "spec": spec})
}

/// The sorted names of the objects of `kind`.
pub fn names(api: &Api, kind: &str) -> Vec<String> {
    let objects = api.list(kind, "");
    objects.iter().map(|it| name_of(it).to_owned()).collect()
}

/// The last value of a variable in a template's Doris container.
pub fn env<'a>(template: &'a Value, name: &str) -> &'a Value {
    let all = each(&template["spec"]["containers"][0]["env"]);
    let last = all.filter(|variable| variable["name"] == name).last();
    last.map_or(&Value::Null, |variable| &variable["value"])
}

/// Runs one of the operator's commands as the administrator.
pub fn command(arguments: &[&str]) -> String {
    let mut command = Cluster::shared().command(e2e::tools::binary(OPERATOR));
    e2e::tools::output(command.args(arguments))
}

pub struct Rig {
    pub operator: Controller,
    pub doris: CloudDoris,
    pub nodes: Nodes,
    pub ns: Namespace,
}

impl Deref for Rig {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.ns
    }
}

impl Rig {
    /// Fails unless `holds` stays true while the operator looks at the cluster again.
    #[track_caller]
    pub fn stays(&self, what: &str, holds: impl FnMut() -> bool) {
        e2e::doris::holds_over_passes(&self.operator, self, KIND, what, holds);
    }

    /// The stand-ins and the operator, with no cluster yet.
    pub fn empty() -> Self {
        Self::watching(&[])
    }

    /// The same, with an operator that also watches `others`.
    pub fn watching(others: &[&Namespace]) -> Self {
        let ns = Cluster::shared().namespace("ddc");
        let doris = CloudDoris::start(&ns, NAME);
        let launch = Cluster::shared().controller(OPERATOR).watching(&ns);
        let launch = others.iter().fold(launch, |launch, ns| launch.watching(ns));
        Self {
            operator: launch
                .arg(format!("--fe-address={}", doris.address()))
                .arg(format!("--fe-http-address={}", doris.http_address()))
                .start(),
            nodes: Nodes::start(&ns),
            doris,
            ns,
        }
    }

    /// Creates the [`manifest`], and waits until it is ready.
    pub fn start(extra: Value) -> Self {
        let rig = Self::empty();
        rig.launch(extra);
        rig
    }

    /// The same, in a rig that exists.
    pub fn launch(&self, extra: Value) {
        let cluster = self.apply(manifest(extra));
        let spec = &cluster["spec"];
        let parts = each(&spec["computeGroups"]).chain([&spec["feSpec"]]);
        let count: u64 = parts.filter_map(|part| part["replicas"].as_u64()).sum();
        wait_until("every member to be alive", || {
            let members = self.doris.members();
            members
                .iter()
                .filter(|member| !member.contains(' '))
                .count() as u64
                == count
        });
        self.until("the cluster to be ready", is_ready);
        self.doris.clear_history();
    }

    /// Merges `patch` into the spec.
    pub fn edit(&self, patch: Value) {
        self.patch(KIND, NAME, json!({"spec": patch}));
    }

    /// Waits until the status describes the present spec and is `done`. Gives the cluster.
    #[track_caller]
    pub fn until(&self, what: &str, done: impl Fn(&Value) -> bool) -> Value {
        self.wait(KIND, NAME, what, |cluster| {
            is_observed(cluster) && done(cluster)
        })
    }

    /// Waits until the cluster is ready, and Doris lists exactly `members`.
    #[track_caller]
    pub fn settle(&self, members: &[&str]) -> Value {
        self.until(&format!("the members {members:?}"), |cluster| {
            self.doris.members() == members && is_ready(cluster)
        })
    }

    /// Waits until the status lists the live members `alive`, as in `fe 1/1, cg1 2/2`. It learns of
    /// them some time after their pods are ready.
    #[track_caller]
    pub fn reports_alive(&self, alive: &str) {
        self.until(alive, |cluster| {
            is_ready(cluster) && cluster["status"]["doris"]["alive"] == alive
        });
    }

    /// Waits until the condition `kind` is true with `words` in its message, and gives its reason.
    #[track_caller]
    pub fn reported(&self, kind: &str, words: &str) -> String {
        let cluster = self.until(&format!("{kind} to say {words:?}"), |cluster| {
            let found = condition(cluster, kind);
            let message = found["message"].as_str().unwrap_or_default();
            found["status"] == "True" && message.contains(words)
        });
        condition(&cluster, kind)["reason"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The StatefulSet of `ms`, `fe` or a compute group.
    pub fn set(&self, part: &str) -> Value {
        self.get("StatefulSet", &format!("{NAME}-{part}"))
    }

    pub fn template(&self, part: &str) -> Value {
        self.set(part)["spec"]["template"].take()
    }

    pub fn size(&self, part: &str) -> u64 {
        self.set(part)["spec"]["replicas"].as_u64().unwrap()
    }

    /// The members whose pods have claims, as in `cg1-0`.
    pub fn claimed(&self) -> Vec<String> {
        let claims = names(self, "PersistentVolumeClaim");
        let member = |claim: &String| claim.split_once("-db-").unwrap().1.to_owned();
        let mut members: Vec<_> = claims.iter().map(member).collect();
        members.sort();
        members
    }

    /// The entries of Doris's history that hold `word`.
    pub fn history(&self, word: &str) -> Vec<String> {
        let mut history = self.doris.history();
        history.retain(|entry| entry.contains(word));
        history
    }
}
