//! A controller's binary, run as a process on its chart's ServiceAccount.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use super::control_plane::write_kubeconfig;
use super::{
    Cluster, Namespace, PATIENCE, Request, Server, audit, free_address, http_get, scratch,
    wait_within,
};
use crate::tools;

/// A closed port, given as the address of any database that a test did not start. Otherwise
/// doris-operator would dial FE's Service, which is outside loopback.
const NOWHERE: &str = "127.0.0.1:1";

/// A controller that is not started yet.
#[derive(Clone)]
pub struct Launch<'a> {
    cluster: &'a Cluster,
    name: String,
    /// In place of the workspace's binary.
    program: Option<PathBuf>,
    is_peer: bool,
    account: Option<(String, String)>,
    url: String,
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
}

impl<'a> Launch<'a> {
    pub(super) fn new(cluster: &'a Cluster, name: &str) -> Self {
        Self {
            cluster,
            name: name.to_owned(),
            program: None,
            is_peer: false,
            account: None,
            url: format!("https://{}", cluster.address()),
            arguments: Vec::new(),
            environment: BTreeMap::from([(
                "CLICKHOUSE_URL".to_owned(),
                format!("http://{NOWHERE}"),
            )]),
        }
    }

    /// Adds `--namespace`. On a shared cluster, this keeps it from other tests' objects.
    pub fn watching(self, namespace: &Namespace) -> Self {
        self.arg(format!("--namespace={}", namespace.name))
    }

    pub fn arg(mut self, argument: impl ToString) -> Self {
        self.arguments.push(argument.to_string());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item: ToString>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.environment.insert(name.to_owned(), value.to_string());
        self
    }

    /// Runs as this ServiceAccount, not as that of [`Cluster::install`]. A lease goes into its
    /// namespace.
    pub fn account(mut self, namespace: &str, name: &str) -> Self {
        self.account = Some((namespace.to_owned(), name.to_owned()));
        self
    }

    /// Installs a release of its own in `namespace`, with Roles there only, and watches just that.
    pub fn confined_to(self, namespace: &Namespace) -> Self {
        let name = self.name.clone();
        // The shared release owns the CRDs, so that two releases do not race for them.
        self.cluster.install(&name);
        let values = format!("--set=watchNamespaces={{{}}}", namespace.name);
        self.cluster.install_in(&name, &namespace.name, &[&values]);
        self.account(&namespace.name, &name).watching(namespace)
    }

    /// Reaches the API server through a proxy.
    pub fn through(mut self, url: &str) -> Self {
        self.url = url.to_owned();
        self
    }

    /// Runs another project's controller instead, as a cluster administrator. It gets no argument
    /// but those given, so it is the caller who must keep its listeners on loopback.
    pub fn peer(mut self, program: &Path) -> Self {
        let metadata = json!({"name": "peer", "namespace": "default"});
        self.cluster
            .apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        self.cluster.apply(json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
            "metadata": {"name": "peer"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "peer", "namespace": "default"}],
        }));
        self.is_peer = true;
        self.program(program).account("default", "peer")
    }

    /// Runs another build of the same controller.
    pub fn program(mut self, program: &Path) -> Self {
        self.program = Some(std::path::absolute(program).unwrap());
        self
    }

    /// Starts it, and waits until `/readyz` answers unless it is a peer.
    #[track_caller]
    pub fn start(self) -> Controller {
        let is_ours = !self.is_peer;
        let controller = self.spawn();
        if is_ours {
            controller.wait_until_ready(|| controller.is_ready());
        }
        controller
    }

    /// Starts it, and does not wait.
    pub fn spawn(self) -> Controller {
        let (cluster, name) = (self.cluster, &self.name);
        let (namespace, account) = self
            .account
            .unwrap_or_else(|| (cluster.install(name), name.clone()));
        let (folder, token) = (scratch(name), cluster.token(&namespace, &account));
        let (kubeconfig, token_file) = (folder.join("kubeconfig"), folder.join("token"));
        std::fs::write(&token_file, &token).unwrap();
        write_kubeconfig(
            &kubeconfig,
            &self.url,
            &cluster.ca_file(),
            &token_file,
            &namespace,
        );

        let (metrics_address, probe_address) = (free_address(), free_address());
        let mut command = Command::new(self.program.unwrap_or_else(|| tools::binary(name)));
        // As variables, these are defaults that any argument overrides.
        command
            .env_clear()
            .current_dir(&folder)
            .env("KUBECONFIG", kubeconfig)
            .env("METRICS_BIND_ADDRESS", metrics_address.to_string())
            .env("HEALTH_PROBE_BIND_ADDRESS", probe_address.to_string())
            .env("FE_ADDRESS", NOWHERE);
        command.envs(self.environment).args(self.arguments);
        Controller {
            server: Server::start(name, command),
            metrics_address,
            probe_address,
            token_file,
            token_id: audit::token_id(&token),
            audit_log: cluster.audit_log(),
        }
    }
}

/// A running controller. As a [`Server`] it has `kill`, `restart`, `terminate`, `logs`,
/// `peak_rss` and `cpu_time`.
pub struct Controller {
    server: Server,
    pub metrics_address: SocketAddr,
    pub probe_address: SocketAddr,
    pub token_file: PathBuf,
    token_id: String,
    audit_log: PathBuf,
}

impl Controller {
    fn is_ready(&self) -> bool {
        matches!(http_get(self.probe_address, "/readyz"), Some((200, _)))
    }

    /// Whether it says that it may write.
    pub fn is_leading(&self) -> bool {
        http_get(self.metrics_address, "/metrics")
            .is_some_and(|(_, text)| text.contains("_leader 1\n"))
    }

    /// The text of `/metrics`.
    #[track_caller]
    pub fn metrics(&self) -> String {
        let scrape = || http_get(self.metrics_address, "/metrics").ok_or_else(String::new);
        wait_within(PATIENCE, "the metrics", scrape).1
    }

    /// The value of a series, named with its labels as `/metrics` prints it.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let value = |line: &str| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok();
        self.metrics().lines().find_map(value)
    }

    /// Every request that it has made, in all of its runs.
    pub fn requests(&self) -> Vec<Request> {
        audit::requests(&self.audit_log, &self.token_id)
    }

    /// Every attempt to change anything but its lease, events included.
    pub fn writes(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(Request::is_write)
            .collect()
    }

    /// Waits until it has written nothing for `quiet`, and gives the count of its writes.
    #[track_caller]
    pub fn wait_until_quiet(&self, quiet: Duration) -> usize {
        let (mut count, mut since) = (self.writes().len(), Instant::now());
        wait_within(PATIENCE, "the writes to stop", || {
            let writes = self.writes();
            if writes.len() != count {
                (count, since) = (writes.len(), Instant::now());
            }
            let last = || format!("the last is {:?}", writes.last());
            (since.elapsed() >= quiet).then_some(count).ok_or_else(last)
        })
    }

    /// Fails unless its writes stop, and a restart, which checks every object, adds none.
    #[track_caller]
    pub fn assert_at_rest(&self) {
        let settled = self.wait_until_quiet(Duration::from_millis(1500));
        self.restart();
        // A queue serves its metrics once the caches are full.
        self.wait_until_ready(|| self.metrics().contains("_backlog "));
        self.wait_until_quiet(Duration::from_millis(1500));
        let writes = self.writes().split_off(settled);
        assert!(writes.is_empty(), "writes at rest: {writes:#?}");
    }
}

impl Deref for Controller {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
