//! All that the steps share: a control plane, its node, a registry, and the databases.

use std::path::Path;

use e2e::fe::{Doris, rig};
use e2e::harness::{Api, Cluster, Namespace, Server, condition, each};
use e2e::images::Registry;
use e2e::tad::{ClickHouse, Database};
use e2e::tools::try_output;
use serde_json::{Value, json};

use crate::machine::{self, API_PORT, HOST_IP, REGISTRY_PORT};
use crate::steps::wait_on;
use crate::{doris, toolbox};

/// The pod in the user's namespace from which the test looks around.
pub const VISITOR: &str = "visitor";
const CLICKHOUSE_PORT: u16 = 8123;

pub struct Site {
    pub machine: Server,
    pub fe: Doris,
    pub db: Database,
    pub registry: Registry,
    /// Where the user's objects go.
    pub user: Namespace,
    pub cluster: Cluster,
}

impl Site {
    pub fn start(policy_plugin: Option<&Path>) -> Self {
        let (cluster, registry) = (Cluster::for_a_kubelet(), Registry::start());
        let user = cluster.namespace_named("user");
        let fe = Doris::start(&user, rig::NAME);
        let db = ClickHouse::shared().database();
        toolbox::push(&registry, &doris::VERSIONS);

        lead_outside(&cluster.within("default"), "kubernetes", "https", API_PORT);
        // The Service that tad-controller's chart expects, as Theia installs it.
        let theia = cluster.namespace_named("flow-visibility");
        theia.apply(json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": "clickhouse-clickhouse"},
            "spec": {"ports": [{"name": "http", "port": CLICKHOUSE_PORT}]},
        }));
        lead_outside(&theia, "clickhouse-clickhouse", "http", CLICKHOUSE_PORT);
        let forwards = [
            (API_PORT, cluster.address()),
            (REGISTRY_PORT, registry.address),
            (CLICKHOUSE_PORT, db.address),
            (9030, fe.address()),
            (8030, fe.http_address()),
            (9010, fe.edit_log_address()),
        ];
        let machine = machine::boot(&cluster, &forwards, policy_plugin);
        let site = Self {
            machine,
            fe,
            db,
            registry,
            user,
            cluster,
        };
        site.start_visitor();
        site
    }

    /// It mounts the Secret `all`, once there is one, at `/merged`.
    fn start_visitor(&self) {
        self.user.apply(json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": VISITOR},
            "spec": {
                "terminationGracePeriodSeconds": 1,
                "containers": [{
                    "name": "toolbox", "image": toolbox::image(&self.registry, "latest"),
                    "volumeMounts": [{"name": "merged", "mountPath": "/merged"}],
                }],
                "volumes": [{"name": "merged", "secret": {"secretName": "all", "optional": true}}],
            },
        }));
        wait_on(&self.user, "Pod", VISITOR, is_ready);
    }

    /// Runs kubectl with these words.
    pub fn kubectl(&self, words: &str) -> Result<String, String> {
        try_output(self.cluster.kubectl().args(words.split(' ')))
    }

    /// Runs a command in one of the user's pods.
    pub fn exec(&self, pod: &str, command: &str) -> Result<String, String> {
        self.kubectl(&format!("exec --namespace=user {pod} -- {command}"))
    }

    /// Fails unless the cluster's DNS has given `pod` the address of `service`.
    #[track_caller]
    pub fn assert_looked_up(&self, pod: &Value, service: &str) {
        let ip = pod["status"]["podIP"].as_str().unwrap();
        let line = format!("{ip} asked for {service}.svc.cluster.local.");
        assert!(self.machine.logs().contains(&line), "no \"{line}\"");
    }
}

/// Makes a forwarded port the endpoint of a Service.
fn lead_outside(api: &Api, service: &str, port_name: &str, port: u16) {
    api.apply(json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
        "metadata": {"name": "outside", "labels": {"kubernetes.io/service-name": service}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": [HOST_IP]}],
        "ports": [{"name": port_name, "port": port}],
    }));
}

pub fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True" && pod["metadata"]["deletionTimestamp"].is_null()
}

#[track_caller]
pub fn assert_never_restarted(api: &Api) {
    for pod in api.list("Pod", "") {
        for container in each(&pod["status"]["containerStatuses"]) {
            assert_eq!(container["restartCount"], 0, "{container}");
        }
    }
}
