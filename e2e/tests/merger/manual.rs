//! The examples work, and the manual's reference is complete.

use std::fs;

use e2e::harness::{Cluster, name_of, parse_yaml, read_yaml};
use e2e::merger::{CONTROLLER, Secret, Secrets, annotation};
use e2e::{root, tools};

use crate::{merger, start};

#[test]
fn every_example_merges_on_a_cluster_as_preview_says() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("examples");
    let [pki, shop] = ["example-pki", "example-shop"].map(|name| cluster.namespace_named(name));
    let _controller = merger(&[&ns, &pki, &shop]).start();

    let files: Vec<_> = fs::read_dir(root().join("examples").join(CONTROLLER))
        .unwrap()
        .map(|file| file.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    assert!(files.len() >= 3);
    for file in files {
        for mut object in read_yaml(&file) {
            if object["kind"] == "Secret" && object["metadata"]["namespace"].is_null() {
                object["metadata"]["namespace"] = ns.name.clone().into();
            }
            cluster.apply(object);
        }
        let mut preview = cluster.command(tools::binary(CONTROLLER));
        let printed = tools::output(preview.args(["preview", "-n", &ns.name]).arg(&file));
        let [expected] = &parse_yaml(&printed)[..] else {
            panic!("not one primary: {printed}");
        };
        assert_eq!(
            annotation(expected, "kmerge.io/sources")
                .unwrap()
                .split(',')
                .count(),
            2
        );
        let home = cluster.within(
            expected["metadata"]["namespace"]
                .as_str()
                .unwrap_or(&ns.name),
        );
        home.wait(
            "Secret",
            name_of(expected),
            "what preview printed",
            |live| {
                live["data"] == expected["data"]
                    && live["metadata"]["annotations"] == expected["metadata"]["annotations"]
            },
        );
    }
}

#[test]
fn the_reference_lists_every_metric_of_the_controllers_own() {
    let (ns, controller) = start("metrics");
    Secret::primary("all", "g")
        .annotated("kmerge.io/type", "json")
        .with("k", "")
        .apply(&ns);
    Secret::source("a", "g").with("k", "1").apply(&ns);
    ns.wait_for_value("all", "k", "1");
    ns.set("a", "k", "{");
    ns.wait_for_error("all", "not valid JSON");
    e2e::harness::wait_until("the failure to be counted", || {
        controller.metrics().contains("reason=\"InvalidSource\"")
    });
    for series in [
        "merges_total",
        "merge_latency_seconds_count",
        "primaries",
        "sources",
        "failing_primaries",
    ] {
        assert_eq!(
            controller.metric(&format!("secret_merger_{series}")),
            Some(1.0),
            "{series}"
        );
    }

    let reference = fs::read_to_string(root().join("docs/secret-merger/monitoring.md")).unwrap();
    for line in controller.metrics().lines() {
        if let Some((name, _)) = line
            .strip_prefix("# TYPE secret_merger_")
            .and_then(|rest| rest.split_once(' '))
        {
            assert!(
                reference.contains(&format!("`{name}")),
                "{name} is not in the reference"
            );
        }
    }
}
