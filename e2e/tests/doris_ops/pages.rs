//! The shell blocks of the first page and of the migration page, run in order.
//!
//! There is no node, so the operator runs as a process, on the account that the page has installed.

use std::fs;

use e2e::doris::{KIND, OPERATOR, fingerprint, inherit, is_ready};
use e2e::fe::Doris;
use e2e::fe::rig::Frontends;
use e2e::harness::{Cluster, Controller, Nodes, condition, scratch};
use e2e::manual::{Block, blocks};
use e2e::tools;
use serde_json::json;

fn start(cluster: &Cluster, doris: &Doris, namespace: &str, account: &str) -> Controller {
    let launch = cluster.controller(OPERATOR).account(namespace, account);
    launch.args(doris.flags()).start()
}

#[test]
fn the_first_page_leads_to_a_ready_cluster() {
    let Ok([install, create, render, plan]) =
        <[Block; 4]>::try_from(blocks("doris-operator/README.md"))
    else {
        panic!("a block has no check");
    };
    let cluster = Cluster::start();
    let ns = cluster.namespace_named("default");
    install.run(&cluster);
    cluster.wait_for_crd("dorisclusters.doris.selectdb.com");
    let (_nodes, doris) = (Nodes::start(&ns), Doris::start(&ns, "demo"));
    let _operator = start(&cluster, &doris, OPERATOR, OPERATOR);
    create.run(&cluster);
    assert!(is_ready(&ns.get(KIND, "demo")));
    assert!(render.run(&cluster).contains("kind: StatefulSet"));
    assert!(plan.run(&cluster).contains("nothing to change"));
}

/// A release with the names of Apache's, and a CRD in its `crds` folder.
fn install_the_old_operator(cluster: &Cluster) {
    let chart = scratch("old-operator");
    let labels = json!({"app": OPERATOR});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "old", "image": "old"}]}});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": OPERATOR},
        "spec": {"selector": {"matchLabels": labels}, "template": pod},
    });
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "dorisclusters.doris.selectdb.com"},
        "spec": {
            "group": "doris.selectdb.com", "scope": "Namespaced",
            "names": {"kind": KIND, "plural": "dorisclusters", "shortNames": ["dcr"]},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let about = json!({"apiVersion": "v2", "name": OPERATOR, "version": "1.0.0"});
    for (file, content) in [
        ("Chart.yaml", about),
        ("templates/deployment.yaml", deployment),
        ("crds/crd.yaml", crd),
    ] {
        fs::create_dir_all(chart.join(file).parent().unwrap()).unwrap();
        fs::write(chart.join(file), content.to_string()).unwrap();
    }
    let mut helm = cluster.helm();
    helm.args(["install", OPERATOR, "-n", "doris", "--create-namespace"]);
    tools::output(helm.arg(chart));
    cluster.wait_for_crd("dorisclusters.doris.selectdb.com");
}

#[test]
fn the_migration_page_leads_to_this_operator_and_back_and_restarts_nothing() {
    let Ok(
        [
            mut check,
            stop,
            crds,
            install,
            owned_crds,
            retire,
            way_back @ ..,
        ],
    ) = <[Block; 9]>::try_from(blocks("doris-operator/migration.md"))
    else {
        panic!("a block has no check");
    };
    let cluster = Cluster::start();
    install_the_old_operator(&cluster);
    let ns = cluster.namespace_named("default");
    let (_nodes, doris) = (Nodes::start(&ns), Doris::start(&ns, "db"));
    inherit(&ns, "db", json!({}));
    let before = fingerprint(&ns);

    // A port-forward needs a node. Root has no password here.
    check.script = (check.script.replace("kubectl port-forward", ":"))
        .replace("127.0.0.1:9030", &doris.address().to_string())
        .replace('…', "");
    e2e::harness::wait_until("FE to answer", || check.try_run(&cluster).is_ok());
    stop.run(&cluster);
    crds.run(&cluster);
    let home = cluster.within("doris");
    let operator = std::thread::scope(|scope| {
        let installing = scope.spawn(|| install.run(&cluster));
        home.wait("Deployment", "doris-controller", "the install", |_| true);
        e2e::harness::wait_until("the release", || {
            let releases = home.list("Secret", "name=doris,status=deployed");
            !releases.is_empty()
        });
        let operator = start(&cluster, &doris, "doris", "doris-controller");
        installing.join().unwrap();
        operator
    });
    ns.wait(KIND, "db", "the login", |db| {
        condition(db, "Connected")["status"] == "True"
    });

    // `grep` fails when it counts no line.
    assert_eq!(owned_crds.try_run(&cluster), Err("0\n".to_owned()));
    retire.run(&cluster);
    assert!(home.find("Deployment", OPERATOR).is_none());
    operator.assert_at_rest();

    drop(operator);
    for block in way_back {
        block.run(&cluster);
    }
    let strategy = ns.get("StatefulSet", "db-be")["spec"]["updateStrategy"].take();
    assert_eq!(strategy["type"], "RollingUpdate");
    assert!(ns.get(KIND, "db")["status"]["conditions"].is_null());
    assert_eq!(ns.list("PodDisruptionBudget", "").len(), 0);
    assert_eq!(fingerprint(&ns), before);
}
