//! The shell blocks of the first page and of the migration page, run in order.

use e2e::harness::{Cluster, condition};
use e2e::manual::{Block, blocks};
use e2e::tad::flows::{self, connection};
use e2e::tad::{CONTROLLER, ClickHouse, JOB, SCHEDULE, Tables, completed, job, manual_grants};
use serde_json::json;

fn wait_for_crds(cluster: &Cluster) {
    for plural in [
        "throughputanomalydetectors",
        "scheduledthroughputanomalydetectors",
    ] {
        cluster.wait_for_crd(&format!("{plural}.crd.theia.antrea.io"));
    }
}

#[test]
fn the_first_page_leads_to_an_anomaly_and_its_cause() {
    let [install, ask, read, keep_watching] = &blocks("tad-controller/README.md")[..] else {
        panic!("a block has no check");
    };
    let grants = manual_grants();
    let clickhouse = ClickHouse::granting(&format!("{}{}", grants[0], grants[2]));
    let (cluster, db) = (Cluster::start(), clickhouse.database_with(Tables::None));
    let home = cluster.namespace_named("flow-visibility");
    let rate = |minute| {
        if minute == 150 {
            900_000_000
        } else {
            8_000_000
        }
    };
    let start = e2e::tad::now() - 180 * 60;
    install.run(&cluster);
    wait_for_crds(&cluster);
    let launch = cluster.controller(CONTROLLER);
    let launch = db.connect(launch.account(&home.name, CONTROLLER));
    // No pod runs here, so the test starts the controller with the Deployment's choices.
    let deployment = home.get("Deployment", CONTROLLER).to_string();
    assert!(deployment.contains("--create-flows-table") && !deployment.contains("--all-flows"));
    let _controller = (launch
        .arg("--create-flows-table")
        .env("ALL_FLOWS_NAMESPACES", ""))
    .start();
    e2e::harness::wait_until("the flows table", || db.sql("EXISTS $db.flows") == "1");
    db.insert(flows::metered(&connection(1), start, (0..180).map(rate)));
    ask.run(&cluster);
    let printed = read.run(&cluster);
    assert!(
        printed.contains("data/db:sql") && printed.contains("shop/web"),
        "{printed}"
    );
    keep_watching.run(&cluster);
    e2e::harness::wait_until("the schedule to be served", || {
        condition(&cluster.list(SCHEDULE, "")[0], "Ready")["status"] == "True"
    });
}

#[test]
fn the_migration_page_leads_beside_theia_then_into_its_place_and_back() {
    let mut ours = blocks("tad-controller/migration.md");
    // Theia's chart is not available to the tests.
    ours.retain(|block| !block.script.contains("antrea/theia"));
    let [install, schedule, replace, go_back] = &ours[..] else {
        panic!("a block has no check");
    };
    let (cluster, db) = (Cluster::start(), ClickHouse::shared().database());
    let theia = cluster.namespace_named("flow-visibility");
    let run = |block: &Block| block.run(&cluster);
    // No pod runs here, so the test starts the controller with the Deployment's choice.
    let theia_flags = || {
        let deployment = theia.get("Deployment", CONTROLLER);
        let flags = &deployment["spec"]["template"]["spec"]["containers"][0]["args"];
        let flags = e2e::harness::each(flags).map(|flag| flag.as_str().unwrap().to_owned());
        flags
            .filter(|flag| flag.starts_with("--theia"))
            .collect::<Vec<_>>()
    };
    let start = || {
        let launch = cluster
            .controller(CONTROLLER)
            .account(&theia.name, CONTROLLER);
        db.connect(launch).args(theia_flags()).start()
    };

    run(install);
    assert_eq!(theia_flags(), ["--theia-namespace=flow-visibility"]);
    wait_for_crds(&cluster);
    let controller = start();
    theia.create(job("theias", json!({"jobType": "EWMA"})));
    run(schedule);
    e2e::harness::wait_until("the schedule to be served", || {
        let schedules = cluster.list(SCHEDULE, "");
        condition(&schedules[0], "Ready")["status"] == "True"
    });
    drop(controller);
    assert!(theia.get(JOB, "theias")["status"].is_null());

    run(replace);
    let controller = start();
    completed(&theia, "theias");
    run(go_back);
    drop(controller);
    theia.delete(JOB, "theias");
    assert!(theia.find(JOB, "theias").is_none(), "a finalizer holds it");
}
