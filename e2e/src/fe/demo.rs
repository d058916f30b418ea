//! doris-operator's part of the demo.

use std::any::Any;

use serde_json::json;

use super::stand_in::Doris;
use crate::doris::{KIND, OPERATOR, edit, is_ready};
use crate::harness::{Api, Cluster, Nodes};
use crate::tools;

pub fn demo(cluster: &Cluster) -> Vec<Box<dyn Any>> {
    let ns = cluster.namespace_named("doris");
    let nodes = Nodes::start(&ns);
    let doris = Doris::start(&ns, "demo");
    let operator = cluster
        .controller(OPERATOR)
        .args(["--fe-address", &doris.address().to_string()])
        .start();
    let example = "examples/doris-operator/cluster.yaml";
    println!("Applying {example} in namespace doris. FE starts first, and BE once FE is ready.\n");
    ns.apply_file(example);
    ns.wait(KIND, "demo", "every member to be alive", |demo| {
        is_ready(demo) && demo["status"]["doris"]["alive"] == "fe 3/3, be 3/3"
    });
    for kinds in ["dorisclusters", "statefulsets,services"] {
        println!(
            "{}",
            tools::output(cluster.kubectl().args(["get", kinds, "--namespace=doris"]))
        );
    }
    scale_in(&ns, "demo", &doris);
    // Whoever plays with the cluster afterwards may break it.
    doris.stop_scoring();
    vec![
        Box::new(operator),
        Box::new(doris),
        Box::new(nodes),
        Box::new(ns),
    ]
}

/// Takes a ready cluster of three BEs to four and back, and prints the progress.
fn scale_in(api: &Api, name: &str, doris: &Doris) {
    println!(
        "Doris is a stand-in here. Adding a fourth BE, and loading 120 tablets of three replicas."
    );
    edit(api, name, json!({"beSpec": {"replicas": 4}}));
    doris.load(4, 120, 3);
    doris.set(|settings| settings.pace = 1);

    println!("Setting beSpec.replicas back to 3. The pod stays until its tablets have moved:\n");
    let changes = api.watch(KIND);
    let generation =
        edit(api, name, json!({"beSpec": {"replicas": 3}}))["metadata"]["generation"].take();
    let mut last = String::new();
    changes.until("the scale-in to end", |change| {
        let operation = &change.object["status"]["operation"];
        if let Some(message) = operation["message"].as_str() {
            let left = operation["tabletsLeft"]
                .as_u64()
                .map(|left| format!(", {left} tablets left"));
            let line = format!("{message}{}", left.unwrap_or_default());
            if line != last {
                println!("  {line}");
            }
            last = line;
        }
        change.object["metadata"]["generation"] == generation && is_ready(&change.object)
    });
    assert!(
        doris.is_healthy() && doris.losses().is_empty(),
        "the scale-in lost data"
    );
    println!(
        "\nDone, with every tablet healthy. Doris lists {}.",
        doris.members().join(", ")
    );
}
