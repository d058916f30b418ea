//! etcd, kube-apiserver and kube-controller-manager, on loopback.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::json;

use super::{Api, Server, free_address, scratch};
use crate::{runtime, tools};

/// The parts of kube-controller-manager that our controllers or charts rely on. Others would only
/// cost time, and some would evict the pods of a node that does not exist.
const BUILT_IN_CONTROLLERS: &str = "statefulset,endpoint,garbagecollector,namespace,deployment,\
     replicaset,disruption,pvc-protection,clusterrole-aggregation";

/// What a kubelet's pods need besides: a token and its CA, Service addresses, and volumes.
const CONTROLLERS_FOR_A_KUBELET: &str = "serviceaccount,root-ca-cert-publisher,endpointslice,\
     persistentvolume-binder,pv-protection";

/// What will run the pods.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pods {
    Simulated,
    OnAKubelet,
}

pub(super) struct ControlPlane {
    pub(super) folder: PathBuf,
    pub(super) address: SocketAddr,
    pub(super) admin: Api,
    _scheduler: Option<Server>,
    _manager: Server,
    pub(super) api_server: Server,
    pub(super) etcd: Server,
}

impl ControlPlane {
    pub(super) fn start(pods: Pods) -> Self {
        let (folder, address, store) = (scratch("cluster"), free_address(), free_address());
        let token = format!("{:032x}", fastrand::u128(..));
        let key = rcgen::KeyPair::generate().unwrap();
        let audit_policy = json!({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
        });
        for (file, text) in [
            (
                "tokens.csv",
                format!("{token},admin,admin,system:masters\n"),
            ),
            ("admin.token", token),
            ("accounts.key", key.serialize_pem()),
            ("accounts.pub", key.public_key_pem()),
            ("audit.json", audit_policy.to_string()),
        ] {
            fs::write(folder.join(file), text).unwrap();
        }

        let etcd = start_etcd(&folder, store);
        let api_server = start_api_server(&folder, address, store, pods);
        api_server.wait_until_ready(|| std::net::TcpStream::connect(address).is_ok());
        let kubeconfig = folder.join("kubeconfig");
        let (url, token) = (format!("https://{address}"), folder.join("admin.token"));
        write_kubeconfig(
            &kubeconfig,
            &url,
            &folder.join("apiserver.crt"),
            &token,
            "default",
        );
        let admin = Api::new(connect(&kubeconfig));
        api_server.wait_until_ready(|| is_ready(&admin));

        let client = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0";
        let mut flags = format!(
            "{client} --kube-api-qps=500 --kube-api-burst=1000 --controllers={BUILT_IN_CONTROLLERS}"
        );
        let mut scheduler = None;
        if pods == Pods::OnAKubelet {
            flags += &format!(",{CONTROLLERS_FOR_A_KUBELET} --root-ca-file=apiserver.crt");
            scheduler = Some(start("kube-scheduler", &folder, client));
        }
        let manager = start("kube-controller-manager", &folder, &flags);
        Self {
            folder,
            address,
            admin,
            _scheduler: scheduler,
            _manager: manager,
            api_server,
            etcd,
        }
    }

    pub(super) fn restart_api_server(&self) {
        self.api_server.restart();
        self.api_server.wait_until_ready(|| is_ready(&self.admin));
    }

    pub(super) fn restart_etcd(&self) {
        self.etcd.restart();
        // A write, as `/readyz` may not have noticed yet.
        let touch =
            || json!({"metadata": {"annotations": {"e2e/touched": fastrand::u64(..).to_string()}}});
        self.etcd.wait_until_ready(|| {
            self.admin
                .try_patch("Namespace", "default", touch())
                .is_ok()
        });
    }
}

fn is_ready(api: &Api) -> bool {
    api.request("GET", "/readyz", None).is_ok()
}

fn start(program: &str, folder: &Path, arguments: &str) -> Server {
    let mut command = Command::new(tools::program("kubernetes", program));
    command
        .current_dir(folder)
        .args(arguments.split_whitespace());
    // Fewer collections: these servers share a few cores with what is being tested.
    command.env("GOGC", "200");
    // But one unpaged list of a benchmark's Secrets must not take all of the machine's memory.
    command.env("GOMEMLIMIT", "8GiB");
    Server::start(program, command)
}

fn start_etcd(folder: &Path, address: SocketAddr) -> Server {
    let peer = format!("http://{}", free_address());
    start(
        "etcd",
        folder,
        &format!(
            "--data-dir=etcd --listen-client-urls=http://{address} --advertise-client-urls=http://{address} \
         --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer} \
         --quota-backend-bytes=8000000000 --logger=zap --log-level=error"
        ),
    )
}

fn start_api_server(folder: &Path, address: SocketAddr, etcd: SocketAddr, pods: Pods) -> Server {
    let port = address.port();
    let for_pods = match pods {
        // No kubelet mounts a token, so pods need no ServiceAccount.
        Pods::Simulated => "--disable-admission-plugins=ServiceAccount",
        // No controller would lift a new node's taint. A node's IP address is not on loopback.
        Pods::OnAKubelet => {
            "--disable-admission-plugins=TaintNodesByCondition \
             --kubelet-preferred-address-types=Hostname"
        }
    };
    start(
        "kube-apiserver",
        folder,
        &format!(
            "--etcd-servers=http://{etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
         --secure-port={port} --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens.csv \
         --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
         --authorization-mode=RBAC --allow-privileged --service-cluster-ip-range=198.19.0.0/16 \
         --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.pub \
         --service-account-signing-key-file=accounts.key {for_pods} \
         --audit-policy-file=audit.json --audit-log-path=audit.log --audit-log-maxsize=100000"
        ),
    )
}

pub(super) fn write_kubeconfig(path: &Path, url: &str, ca: &Path, token: &Path, namespace: &str) {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "e2e",
        "clusters": [{"name": "e2e", "cluster": {"server": url, "certificate-authority": ca}}],
        "users": [{"name": "e2e", "user": {"tokenFile": token}}],
        "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "e2e", "namespace": namespace}}],
    });
    fs::write(path, config.to_string()).unwrap();
}

fn connect(kubeconfig: &Path) -> Client {
    let file = Kubeconfig::read_from(kubeconfig).unwrap();
    runtime().block_on(async {
        let config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        Client::try_from(config.unwrap()).unwrap()
    })
}
