//! Does a kubelet's and a runtime's part for one pod, with `chroot` in place of a container.
//!
//! The process sees the image's files and the pod's volumes, and no `/proc`, `/dev` or `/tmp`.
//! It shares this machine's network, so its two listeners are moved to loopback.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use e2e::harness::{Cluster, Namespace, Server, each, free_address, http_get};
use e2e::tools::output;
use serde_json::Value;

use crate::support::Pulled;

pub struct Pod {
    pub process: Server,
    pub metrics: SocketAddr,
}

impl Pod {
    /// Starts `pod`'s one container from `image`, and waits for its probes to pass.
    pub fn start(cluster: &Cluster, ns: &Namespace, pod: &Value, image: &Pulled) -> Self {
        let (root, defaults) = (image.unpack(), &image.config["config"]);
        let (spec, container) = (&pod["spec"], &pod["spec"]["containers"][0]);
        write_account(cluster, ns, text(&spec["serviceAccountName"]), &root);
        fs::write(root.join("etc/hosts"), "127.0.0.1 localhost\n").unwrap();
        for mount in each(&container["volumeMounts"]) {
            let volume = each(&spec["volumes"]).find(|volume| volume["name"] == mount["name"]);
            let folder = root.join(text(&mount["mountPath"]).trim_start_matches('/'));
            write_secret(ns, &volume.unwrap()["secret"], &folder);
        }
        let emulator = add_emulator(image, &root);
        // Whatever the umask, all of it can be read and, when the tests run as root, none of it written.
        output(Command::new("chmod").args(["-R", "a+rX,go-w"]).arg(&root));

        let mut command = chroot(&root, text(&defaults["User"]));
        let from_image = each(&defaults["Env"]).map(|pair| text(pair).split_once('=').unwrap());
        let from_pod = each(&container["env"]).map(|it| (text(&it["name"]), text(&it["value"])));
        command.env_clear().envs(from_image).envs(from_pod);
        command.env("HOSTNAME", text(&pod["metadata"]["name"]));
        command.env(
            "KUBERNETES_SERVICE_HOST",
            cluster.address().ip().to_string(),
        );
        command.env(
            "KUBERNETES_SERVICE_PORT",
            cluster.address().port().to_string(),
        );

        let (metrics, health) = (free_address(), free_address());
        let moved = |name: &str, to: SocketAddr| {
            let port = each(&container["ports"]).find(|port| port["name"] == name);
            (
                format!("=:{}", port.unwrap()["containerPort"]),
                format!("={to}"),
            )
        };
        let moves = [moved("metrics", metrics), moved("health", health)];
        command.args(emulator);
        command.args(each(&defaults["Entrypoint"]).map(text));
        command.args(each(&container["args"]).map(|argument| {
            let argument = text(argument).to_owned();
            (moves.iter()).fold(argument, |argument, (from, to)| argument.replace(from, to))
        }));

        let process = Server::start(text(&container["name"]), command);
        for probe in ["livenessProbe", "readinessProbe"] {
            let probe = &container[probe]["httpGet"];
            assert_eq!(probe["port"], "health");
            let passes = || matches!(http_get(health, text(&probe["path"])), Some((200, _)));
            process.wait_until_ready(passes);
        }
        Self { process, metrics }
    }
}

/// Ubuntu withholds user namespaces from users without root.
pub fn can_chroot() -> bool {
    let tried = chroot(Path::new("/"), "65532:65532").arg("true").output();
    tried.is_ok_and(|it| it.status.success())
}

/// Without root, a user namespace gives the same root folder and the same user number.
fn chroot(root: &Path, owner: &str) -> Command {
    let (user, group) = owner.split_once(':').unwrap();
    // By its full path, as the command will have the image's PATH.
    if rustix::process::geteuid().is_root() {
        let mut chroot = Command::new(find("chroot"));
        chroot
            .args([&format!("--userspec={owner}"), "--groups="])
            .arg(root);
        chroot
    } else {
        let mut unshare = Command::new(find("unshare"));
        unshare.args([format!("--map-user={user}"), format!("--map-group={group}")]);
        unshare.arg("--root").arg(root);
        unshare
    }
}

/// Copies qemu-user into `root` if this machine needs it for an arm64 image. Gives its path there.
fn add_emulator(image: &Pulled, root: &Path) -> Option<&'static str> {
    (image.config["architecture"] == "arm64" && !cfg!(target_arch = "aarch64")).then(|| {
        fs::copy(find("qemu-aarch64-static"), root.join("qemu")).unwrap();
        "/qemu"
    })
}

fn find(program: &str) -> PathBuf {
    let script = format!("PATH=$PATH:/usr/sbin:/sbin command -v {program}");
    output(Command::new("sh").args(["-c", &script]))
        .trim()
        .into()
}

fn write_account(cluster: &Cluster, ns: &Namespace, account: &str, root: &Path) {
    let folder = root.join("var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("token"), cluster.token(&ns.name, account)).unwrap();
    fs::write(folder.join("namespace"), &ns.name).unwrap();
    fs::copy(cluster.ca_file(), folder.join("ca.crt")).unwrap();
}

fn write_secret(ns: &Namespace, volume: &Value, folder: &Path) {
    let secret = ns.get("Secret", text(&volume["secretName"]));
    fs::create_dir_all(folder).unwrap();
    for item in each(&volume["items"]) {
        let bytes = BASE64_STANDARD.decode(text(&secret["data"][text(&item["key"])]));
        fs::write(folder.join(text(&item["path"])), bytes.unwrap()).unwrap();
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
