//! From a manifest to a running cluster.

use e2e::doris::*;
use e2e::harness::{Cluster, Fate, condition, name_of};
use e2e::tools;
use serde_json::json;

use crate::{Site, phase, template};

#[test]
fn every_example_becomes_ready_and_then_costs_no_writes() {
    let site = Site::new("examples");
    let files = std::fs::read_dir(e2e::root().join("examples/doris-operator")).unwrap();
    let applied: Vec<_> = files
        .flat_map(|file| site.apply_file(file.unwrap().path()))
        .collect();
    let clusters: Vec<_> = applied
        .iter()
        .filter(|object| object["kind"] == KIND)
        .collect();
    assert!(clusters.len() >= 3);
    for cluster in clusters {
        let cluster = wait_until_ready(&site, name_of(cluster));
        let first_pool = &cluster["status"]["bePoolStatuses"][0]["componentCondition"]["phase"];
        let backends = if first_pool.is_null() {
            phase(&cluster, "be")
        } else {
            first_pool
        };
        assert_eq!([phase(&cluster, "fe"), backends], ["available"; 2]);
        assert_eq!(
            condition(&cluster, "Warning")["status"],
            "False",
            "{cluster:#}"
        );
    }
    let wait = [
        "wait",
        "dcr",
        "--all",
        "--for=condition=Ready",
        "--namespace",
        &site.name,
    ];
    tools::output(Cluster::shared().kubectl().args(wait));
    let writes = site.operator.writes();
    let patched: Vec<_> = writes
        .iter()
        .filter(|w| w.resource == "statefulsets" && w.verb != "create")
        .collect();
    assert!(
        patched.is_empty(),
        "one write must do for a StatefulSet: {patched:#?}"
    );
    site.operator.assert_at_rest();
}

#[test]
fn the_other_components_are_created_once_a_frontend_is_ready() {
    let site = Site::new("order");
    site.nodes.set_fate("db-fe-0", Fate::Unready);
    site.apply(manifest(
        "db",
        json!({"cnSpec": component("be", 1), "brokerSpec": component("broker", 1)}),
    ));
    let cluster = site.wait(KIND, "db", "FE's pod", |c| {
        c["status"]["feStatus"]["creatingInstances"] == json!(["db-fe-0"])
    });
    assert_eq!(
        ["fe", "be", "cn"].map(|c| phase(&cluster, c)),
        ["initializing", "initializing", "reconciling"]
    );
    assert_eq!(
        cluster["status"]["beStatus"]["componentCondition"]["reason"],
        "WaitingForFE"
    );
    assert_eq!(condition(&cluster, "Progressing")["status"], "True");
    assert_eq!(site.list("StatefulSet", "").len(), 1);

    site.nodes.clear_fate("db-fe-0");
    let cluster = wait_until_ready(&site, "db");
    assert_eq!(
        ["fe", "be", "cn", "broker"].map(|c| phase(&cluster, c)),
        ["available"; 4]
    );
    assert_eq!(
        cluster["status"]["beStatus"]["runningInstances"],
        json!(["db-be-0"])
    );
    assert_eq!(site.list("Service", "").len(), 7);
    assert_eq!(
        template(&site, "db-cn")["spec"]["containers"][0]["name"],
        "cn"
    );

    site.delete(KIND, "db");
    site.wait_until_gone("StatefulSet", "db-broker");
    site.wait_until_gone("Service", "db-fe-service");
}

#[test]
fn a_cluster_with_every_field_becomes_ready_and_then_costs_no_writes() {
    let site = Site::new("every");
    for mut object in e2e::harness::parse_yaml(include_str!("every_field.yaml")) {
        // Node ports are shared with the tests that run beside this one.
        if name_of(&object) == "every" && object["kind"] == KIND {
            object["spec"]["feSpec"]["service"]["servicePorts"][0]["nodePort"] = 30033.into();
        }
        site.apply(object);
    }
    for name in ["every", "joins"] {
        assert_eq!(
            condition(&wait_until_ready(&site, name), "Warning")["status"],
            "False"
        );
    }
    assert_eq!(
        site.get("Service", "every-fe-service")["spec"]["ports"][1]["nodePort"],
        30033
    );
    site.operator.assert_at_rest();
}
