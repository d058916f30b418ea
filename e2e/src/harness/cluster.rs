//! A running control plane, its namespaces, and Helm.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

use super::control_plane::{ControlPlane, Pods};
use super::object::event_line;
use super::{Api, Launch, lock, scratch, wait_until};
use crate::{chart, root, tools};

/// A control plane. As an [`Api`] it reaches cluster-wide kinds and lists all namespaces.
pub struct Cluster {
    plane: ControlPlane,
    installed: Mutex<BTreeSet<String>>,
    namespaces: AtomicU32,
}

impl Cluster {
    /// The one that this program's tests share. Each test keeps to its own namespaces.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(Cluster::start);
        &SHARED
    }

    /// A fresh one, which stops when it is dropped.
    pub fn start() -> Self {
        Self::start_with(Pods::Simulated)
    }

    /// A fresh one that also schedules pods, binds claims and has tokens mounted. It reaches a
    /// kubelet by its node's name, which must therefore be `localhost`.
    pub fn for_a_kubelet() -> Self {
        Self::start_with(Pods::OnAKubelet)
    }

    fn start_with(pods: Pods) -> Self {
        Self {
            plane: ControlPlane::start(pods),
            installed: Mutex::default(),
            namespaces: AtomicU32::new(1),
        }
    }

    /// A new namespace, called `<hint>-<number>`.
    pub fn namespace(&self, hint: &str) -> Namespace {
        let number = self.namespaces.fetch_add(1, Ordering::Relaxed);
        self.namespace_named(&format!("{hint}-{number}"))
    }

    /// The namespace of exactly this name, created if it is missing.
    pub fn namespace_named(&self, name: &str) -> Namespace {
        self.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        Namespace {
            name: name.to_owned(),
            api: self.within(name),
        }
    }

    /// Prepares to run a controller's binary.
    pub fn controller(&self, name: &str) -> Launch<'_> {
        Launch::new(self, name)
    }

    /// Installs a controller's chart with no value set, unless that is done. The release and its
    /// ServiceAccount have the controller's name. Gives their namespace.
    pub fn install(&self, controller: &str) -> String {
        let namespace = format!("{controller}-system");
        let mut installed = lock(&self.installed);
        if !installed.contains(controller) {
            self.install_in(controller, &namespace, &[]);
            installed.insert(controller.to_owned());
        }
        namespace
    }

    /// Installs or upgrades a release of a controller's chart, with more arguments for Helm.
    pub fn install_in(&self, controller: &str, namespace: &str, arguments: &[&str]) {
        let mut helm = self.helm();
        helm.args(["upgrade", "--install", controller])
            .arg(chart(controller));
        tools::output(
            helm.args(["--create-namespace", "--namespace", namespace])
                .args(arguments),
        );
        wait_until("the CRDs to be established", || {
            let crds = self.list("CustomResourceDefinition", "");
            crds.iter()
                .all(|crd| super::condition(crd, "Established")["status"] == "True")
        });
    }

    /// Helm, as the administrator. Run it with [`tools::output`].
    pub fn helm(&self) -> Command {
        self.command(tools::program("kubernetes", "helm"))
    }

    pub fn kubectl(&self) -> Command {
        self.command(tools::program("kubernetes", "kubectl"))
    }

    /// Any program, such as a controller's CLI, as the administrator and in the workspace.
    pub fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(root())
            .env("KUBECONFIG", self.kubeconfig());
        command.env("KUBECACHEDIR", self.plane.folder.join("cache"));
        for name in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(name, self.plane.folder.join("helm"));
        }
        command
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.folder.join("kubeconfig")
    }

    /// Where the API server listens.
    pub fn address(&self) -> SocketAddr {
        self.plane.address
    }

    /// The PEM file that vouches for the API server.
    pub fn ca_file(&self) -> PathBuf {
        self.plane.folder.join("apiserver.crt")
    }

    pub(super) fn audit_log(&self) -> PathBuf {
        self.plane.folder.join("audit.log")
    }

    /// A new token for a ServiceAccount.
    pub fn token(&self, namespace: &str, account: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let request = json!({"spec": {"expirationSeconds": 86_400}});
        let reply = self.request("POST", &path, Some(("application/json", &request)));
        reply.expect("a token")["status"]["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Whether the ServiceAccount `account` of namespace `home` may do this. `resource` is
    /// `plural[.group][/name]`, and an empty `namespace` means all.
    pub fn may(
        &self,
        (home, account): (&str, &str),
        verb: &str,
        resource: &str,
        namespace: &str,
    ) -> bool {
        let (resource, name) = resource.split_once('/').unwrap_or((resource, ""));
        let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
        let review = self.create(json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
            "spec": {
                "user": format!("system:serviceaccount:{home}:{account}"),
                "resourceAttributes": {
                    "verb": verb, "group": group, "resource": resource, "name": name,
                    "namespace": namespace,
                },
            },
        }));
        review["status"]["allowed"] == true
    }

    /// The resident memory of the API server and of etcd, in MiB.
    pub fn servers_memory(&self) -> [f64; 2] {
        [self.plane.api_server.rss(), self.plane.etcd.rss()]
    }

    /// Kills the API server, and waits until a new one is ready.
    pub fn restart_api_server(&self) {
        self.plane.restart_api_server();
    }

    /// Kills etcd, and waits until a new one takes writes.
    pub fn restart_etcd(&self) {
        self.plane.restart_etcd();
    }
}

impl Deref for Cluster {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.plane.admin
    }
}

/// A file for Helm's `--values`.
pub fn values_file(values: &Value) -> PathBuf {
    let file = scratch("values").join("values.json");
    std::fs::write(&file, values.to_string()).unwrap();
    file
}

/// A test's namespace. It prints its Warning events if it is dropped by a failing test.
#[derive(Clone)]
pub struct Namespace {
    pub name: String,
    api: Api,
}

impl Deref for Namespace {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let path = format!("/api/v1/namespaces/{}/events", self.name);
        if std::thread::panicking()
            && let Ok(list) = self.request("GET", &path, None)
        {
            let events = list["items"].as_array().into_iter().flatten();
            let warnings = events.filter(|event| event["type"] == "Warning");
            let lines: String = warnings.take(20).map(event_line).collect();
            eprint!("---- warnings in {} ----\n{lines}", self.name);
        }
    }
}
