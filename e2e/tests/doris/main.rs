//! doris-operator against a real API server. Mostly no FE answers, so no ready pod is
//! restarted: these tests look at templates, and `doris_ops` looks at what then happens to the pods.

mod adopt;
mod bad_input;
mod config;
mod converge;
mod create;
mod faults;
mod groups;
mod peer;
mod status;
mod storage;
mod warnings;

use std::ops::Deref;

use e2e::doris::OPERATOR;
use e2e::harness::{Cluster, Controller, Namespace, Nodes};
use serde_json::Value;

/// A namespace with nodes and an operator.
struct Site {
    operator: Controller,
    nodes: Nodes,
    ns: Namespace,
}

impl Site {
    fn new(hint: &str) -> Self {
        let ns = Cluster::shared().namespace(hint);
        let operator = start_operator(&ns);
        Self {
            operator,
            nodes: Nodes::start(&ns),
            ns,
        }
    }
}

impl Deref for Site {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.ns
    }
}

fn template(ns: &Namespace, set: &str) -> Value {
    ns.get("StatefulSet", set)["spec"]["template"].take()
}

fn phase<'a>(cluster: &'a Value, component: &str) -> &'a Value {
    &cluster["status"][format!("{component}Status")]["componentCondition"]["phase"]
}

/// The output of `doris-operator plan` for a namespace.
fn plan(ns: &Namespace) -> String {
    let mut command = Cluster::shared().command(e2e::tools::binary(OPERATOR));
    e2e::tools::output(command.args(["plan", "-n", &ns.name]))
}

/// Moves with every change of a StatefulSet's spec, and with nothing else.
fn generation(ns: &Namespace, set: &str) -> i64 {
    ns.get("StatefulSet", set)["metadata"]["generation"]
        .as_i64()
        .unwrap()
}

/// A namespace with nodes, and no operator yet.
fn unmanaged(hint: &str) -> (Namespace, Nodes) {
    let ns = Cluster::shared().namespace(hint);
    let nodes = Nodes::start(&ns);
    (ns, nodes)
}

fn start_operator(ns: &Namespace) -> Controller {
    Cluster::shared().controller(OPERATOR).watching(ns).start()
}
