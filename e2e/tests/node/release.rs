//! One controller's Helm release, in a namespace of its name that enforces `restricted`.

use std::path::Path;

use e2e::harness::{Namespace, name_of, values_file};
use e2e::images::Build;
use serde_json::{Value, json};

use crate::machine::NODE_IP;
use crate::site::{Site, VISITOR, is_ready};
use crate::steps::{wait, wait_on};

pub struct Release<'a> {
    pub site: &'a Site,
    pub name: &'static str,
    pub ns: Namespace,
}

impl<'a> Release<'a> {
    pub fn of(site: &'a Site, name: &'static str) -> Self {
        let ns = site.cluster.namespace_named(name);
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        (site.cluster).patch("Namespace", name, json!({"metadata": {"labels": labels}}));
        Self { site, name, ns }
    }

    /// The README's two commands. With `binaries`, the image packs the program in that folder.
    pub fn install(&self, binaries: Option<&Path>, mut values: Value) {
        let prefix = self.site.registry.prefix();
        let mut build = Build::of(self.name).arg("--push", &prefix);
        if let Some(folder) = binaries {
            build = build.arg("--binary", folder.join(self.name));
        }
        build.run();
        values["image"] = json!({"repository": format!("{prefix}/{}", self.name)});
        // While pods start, an emulated node can stall for longer than the default Lease lasts.
        values["extraArgs"] = json!(["--leader-election-lease-duration=120"]);
        self.upgrade(&values);
        self.wait_for_pods(1);
    }

    /// Adds `values` to those that it has.
    pub fn upgrade(&self, values: &Value) {
        let file = format!("--values={}", values_file(values).display());
        (self.site.cluster).install_in(self.name, self.name, &["--reset-then-reuse-values", &file]);
    }

    /// Waits until there are just so many pods, ready and up to date.
    pub fn wait_for_pods(&self, count: usize) -> Vec<Value> {
        wait_on(&self.ns, "Deployment", self.name, |it| {
            it["status"]["observedGeneration"] == it["metadata"]["generation"]
                && it["status"]["updatedReplicas"] == count
        });
        wait(&format!("{count} ready pods of {}", self.name), || {
            let pods = self.ns.list("Pod", "");
            let done = pods.len() == count && pods.iter().all(is_ready);
            done.then_some(pods).ok_or_else(String::new)
        })
    }

    /// The pod that holds the Lease.
    pub fn leader(&self) -> Value {
        wait(&format!("a pod of {} to lead", self.name), || {
            let lease = self.ns.list("Lease", "").pop().unwrap_or_default();
            let mut pods = self.ns.list("Pod", "").into_iter();
            (pods.find(|pod| holder(&lease).starts_with(name_of(pod))))
                .ok_or_else(|| lease["spec"].to_string())
        })
    }

    /// By the kubelet's own count, both probes of the leader have passed.
    pub fn passes_its_probes(&self) {
        let pod = format!("pod=\"{}\"", name_of(&self.leader()));
        wait("both probes to pass", || {
            let scrape = format!("curl --silent --fail {NODE_IP}:10255/metrics/probes");
            let counts = self.site.exec(VISITOR, &scrape)?;
            let has_passed = |probe: &str| {
                let labels = format!("probe_type=\"{probe}\",result=\"successful\"");
                (counts.lines()).any(|line| line.contains(&pod) && line.contains(&labels))
            };
            (has_passed("Liveness") && has_passed("Readiness"))
                .then_some(())
                .ok_or(counts)
        });
    }

    /// Deletes the leader of two. It must exit with 0, and give up the Lease rather than let it lapse.
    pub fn hands_over(&self) {
        let (pods, leader) = (self.wait_for_pods(2), self.leader());
        let leader = name_of(&leader);
        let standby = pods.iter().map(name_of).find(|pod| *pod != leader).unwrap();
        let (leases, pods) = (self.ns.watch("Lease"), self.ns.watch("Pod"));
        self.ns.delete("Pod", leader);

        leases.until("the Lease to be given up", |it| {
            holder(&it.object).is_empty()
        });
        let next = leases.until("a new leader", |it| !holder(&it.object).is_empty());
        assert!(holder(&next.object).starts_with(standby), "{}", next.object);
        let gone = pods.until("the old leader to go", |it| it.deleted).object;
        let state = &gone["status"]["containerStatuses"][0]["state"];
        assert_eq!(state["terminated"]["exitCode"], 0, "{state}");
        self.wait_for_pods(2);
    }
}

fn holder(lease: &Value) -> &str {
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
}
