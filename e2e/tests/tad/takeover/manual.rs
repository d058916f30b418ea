//! The shell blocks of the migration page, run in order.

use e2e::harness::{Cluster, condition};
use e2e::tad::{CONTROLLER, ClickHouse, JOB, SCHEDULE, completed, job};
use e2e::tools;
use serde_json::json;

#[test]
fn the_migration_page_leads_beside_theia_then_into_its_place_and_back() {
    let page =
        std::fs::read_to_string(e2e::root().join("docs/tad-controller/migration.md")).unwrap();
    let blocks = page.split("```sh\n").skip(1);
    let blocks = blocks.map(|rest| rest.split("```").next().unwrap());
    // Theia's chart is not available to the tests.
    let ours: Vec<_> = blocks
        .filter(|block| !block.contains("antrea/theia"))
        .collect();
    let [install, schedule, replace, go_back] = ours[..] else {
        panic!("a block has no check");
    };
    let (cluster, db) = (Cluster::start(), ClickHouse::shared().database("manual"));
    let theia = cluster.namespace_named("flow-visibility");
    let run = |block: &str| {
        let (helm, mut shell) = (cluster.helm(), cluster.command("bash".into()));
        shell.envs(
            helm.get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let folder = tools::program("kubernetes", "");
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        tools::output(
            shell
                .env("PATH", path)
                .args(["-euo", "pipefail", "-c", block]),
        );
    };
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
    for plural in [
        "throughputanomalydetectors",
        "scheduledthroughputanomalydetectors",
    ] {
        cluster.wait_for_crd(&format!("{plural}.crd.theia.antrea.io"));
    }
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
