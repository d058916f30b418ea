//! A virtual machine that joins a control plane as its one node. `guest/` is laid over its disk.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use e2e::harness::{Cluster, Server, condition, free_address, scratch};
use e2e::tools::{output, program};
use serde_json::json;

use crate::steps::wait;

/// The node's name, by which the API server finds the kubelet's forwarded port.
pub const NODE: &str = "localhost";
pub const NODE_IP: &str = "192.0.2.15";
/// The only address outside the machine that answers it, and only on the forwarded ports.
pub const HOST_IP: &str = "192.0.2.100";
pub const API_PORT: u16 = 6443;
pub const REGISTRY_PORT: u16 = 5000;

/// Fails, saying what to install, unless this system can run the machine.
pub fn check_programs() {
    for (name, package) in [
        ("qemu-system-x86_64", "qemu-system-x86"),
        ("mmdebstrap", "mmdebstrap"),
        ("mke2fs", "e2fsprogs"),
        ("socat", "socat"),
    ] {
        let found = Command::new(name).arg("-h").output().is_ok();
        assert!(found, "{name} is not on PATH: apt install {package}");
    }
}

/// A copy of a Debian group of `e2e/tools`, to add files to.
pub fn debian(group: &str) -> PathBuf {
    let root = scratch(group).join("root");
    copy_tree(&program(group, ".."), &root);
    root
}

fn copy_tree(from: &Path, to: &Path) {
    output(Command::new("cp").arg("-aT").arg(from).arg(to));
}

/// Boots it, and waits for the node. `forwards` lead from ports of [`HOST_IP`] to loopback.
pub fn boot(cluster: &Cluster, forwards: &[(u16, SocketAddr)], plugin: Option<&Path>) -> Server {
    let (root, kubelet) = (files(cluster, plugin), free_address().port());
    let folder = root.parent().unwrap();
    let mut mke2fs = Command::new("mke2fs");
    mke2fs.args("-q -t ext4 -O ^has_journal -d root disk 8G".split(' '));
    output(mke2fs.current_dir(folder));

    let mut network = format!(
        "user,id=net,restrict=on,ipv6=off,net=192.0.2.0/24,\
         hostfwd=tcp:127.0.0.1:{kubelet}-{NODE_IP}:{kubelet}"
    );
    for (port, to) in forwards {
        assert!(to.ip().is_loopback());
        network += &format!(",guestfwd=tcp:{HOST_IP}:{port}-cmd:socat - TCP:{to}");
    }
    // This kernel has NVMe and ext4 built in, so it needs no initial RAM disk.
    let kernel_line = format!(
        "root=/dev/nvme0n1 rw init=/init.sh console=ttyS0 quiet panic=-1 mitigations=off \
         NODE_IP={NODE_IP} HOST_IP={HOST_IP} KUBELET_PORT={kubelet}"
    );
    let mut qemu = Command::new("qemu-system-x86_64");
    let hardware = "-accel tcg,tb-size=1024 -smp 2 -m 4G -nodefaults -no-reboot -display none \
         -serial stdio -drive id=disk,file=disk,format=raw,if=none,cache=unsafe \
         -device nvme,drive=disk,serial=root -device virtio-net-pci,netdev=net,romfile=";
    qemu.current_dir(folder).args(hardware.split(' '));
    qemu.args(["-netdev", &network, "-append", &kernel_line]);
    qemu.arg("-kernel").arg(kernel(&root));
    let machine = Server::start("machine", qemu);

    wait("the node to be ready", || {
        assert_eq!(machine.exit_status(), None, "the machine has stopped");
        let node = cluster.find("Node", NODE).unwrap_or_default();
        let ready = condition(&node, "Ready");
        (ready["status"] == "True")
            .then_some(())
            .ok_or_else(|| ready.to_string())
    });
    machine
}

fn files(cluster: &Cluster, plugin: Option<&Path>) -> PathBuf {
    let root = debian("guest");
    copy_tree(&e2e::root().join("e2e/tests/node/guest"), &root);
    let programs = root.join("usr/local/bin");
    fs::create_dir_all(&programs).unwrap();
    for (group, name) in [
        ("kubernetes", "kubelet"),
        ("kubernetes", "kube-proxy"),
        ("coredns", "coredns"),
    ] {
        fs::copy(program(group, name), programs.join(name)).unwrap();
    }
    if let Some(plugin) = plugin {
        fs::copy(plugin, programs.join("kube-network-policies")).unwrap();
    }
    // Where a pod would have them, as CoreDNS and the plugin look nowhere else.
    let account = root.join("var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(&account).unwrap();
    fs::copy(cluster.ca_file(), account.join("ca.crt")).unwrap();
    fs::write(account.join("token"), token(cluster)).unwrap();
    root
}

/// What all of the node's daemons log in with.
fn token(cluster: &Cluster) -> String {
    let metadata = json!({"name": "node", "namespace": "default"});
    cluster.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    let bind =
        "create clusterrolebinding node --clusterrole=cluster-admin --serviceaccount=default:node";
    output(cluster.kubectl().args(bind.split(' ')));
    cluster.token("default", "node")
}

fn kernel(root: &Path) -> PathBuf {
    let mut files = fs::read_dir(root.join("boot")).unwrap().flatten();
    let kernel = files.find(|file| file.file_name().to_string_lossy().starts_with("vmlinuz"));
    kernel.expect("a kernel").path()
}
