//! The process that stands in for a cluster's backends. Its code is in `java/`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;

use super::container::Container;
use super::java;
use super::network::Network;
use super::script::Start;
use crate::harness::{Server, free_address, scratch};

pub const STORAGE: &str = "/opt/apache-doris/be/storage";

/// What the backends do with one kind of task.
#[derive(Clone, Copy, Debug)]
pub enum Tasks {
    Done,
    /// They wait until they are `Done` or `Failed`.
    Held,
    Failed,
}

pub struct Backends {
    address: SocketAddr,
    _server: Server,
}

impl Backends {
    pub fn start(network: &Network) -> Self {
        let (address, hosts) = (free_address(), scratch("backends").join("hosts"));
        network.write_hosts(&hosts, "be-0");
        let mut java = java::command("rig.Backends", &hosts, "128m");
        java.arg(address.port().to_string());
        let server = Server::start("backends", java);
        server.wait_until_ready(|| ask(address, "tablets").is_some());
        Self {
            address,
            _server: server,
        }
    }

    pub fn run(&self, host: &str, container: &Container, start: &Start) {
        let conf = String::from_utf8_lossy(&start.conf["be.conf"]);
        let is_compute = |line: &str| line.replace(' ', "") == "be_node_role=computation";
        let role = match conf.lines().any(is_compute) {
            true => "computation",
            false => "mix",
        };
        let Container { disk, version, .. } = container;
        self.order(&format!("start {host} {disk} {role} {version}"));
    }

    pub fn stop(&self, host: &str) {
        self.order(&format!("stop {host}"));
    }

    pub fn treat(&self, kind: &str, tasks: Tasks) {
        self.order(&format!("tasks {kind} {tasks:?}"));
    }

    pub fn set_wals(&self, disk: &str, count: u64) {
        self.order(&format!("set-wals {disk} {count}"));
    }

    pub fn wals(&self, disk: &str) -> u64 {
        self.order(&format!("wals {disk}")).as_u64().unwrap()
    }

    /// The tablets on each disk.
    pub fn tablets(&self) -> BTreeMap<String, BTreeSet<u64>> {
        serde_json::from_value(self.order("tablets")).unwrap()
    }

    fn order(&self, words: &str) -> Value {
        ask(self.address, words).unwrap_or_else(|| panic!("the backends did not obey: {words}"))
    }
}

fn ask(address: SocketAddr, words: &str) -> Option<Value> {
    let mut stream = TcpStream::connect(address).ok()?;
    stream.write_all(format!("{words}\n").as_bytes()).ok()?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply).ok()?;
    serde_json::from_str(&reply).ok()
}
