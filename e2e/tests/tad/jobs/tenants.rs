//! One namespace must not hold up another, and no job may hold up the deletion of its namespace.

use e2e::harness::{Cluster, Namespace, wait_until};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::{Bed, CONTROLLER, JOB, completed, id_of, job, state_of};
use serde_json::json;

use super::{add_slow_view, dbscan};

fn names_in_state(ns: &Namespace, state: &str) -> Vec<String> {
    let jobs = ns.list(JOB, "");
    let found = jobs.iter().filter(|job| state_of(job) == state);
    found
        .map(|job| job["metadata"]["name"].to_string())
        .collect()
}

#[test]
fn a_namespace_with_many_long_jobs_gives_a_slot_to_one_with_none() {
    let (bed, quiet) = (Bed::new("greedy"), Cluster::shared().namespace("quiet"));
    add_slow_view(&bed);
    let launch = bed.launch().watching(&quiet);
    let _controller = launch.arg("--flows-table=slow").start();
    bed.ns.create(job("oldest", dbscan()));
    wait_until("a job to run", || {
        names_in_state(&bed.ns, "RUNNING").len() == 1
    });
    bed.ns
        .create_all((0..20).map(|n| job(&format!("long-{n}"), dbscan())));
    wait_until("both slots to be taken", || {
        names_in_state(&bed.ns, "SCHEDULED").len() == 19
            && names_in_state(&bed.ns, "RUNNING").len() == 2
    });

    quiet.create(job("one", dbscan()));
    quiet.wait(JOB, "one", "its turn", |job| state_of(job) == "RUNNING");
    assert_eq!(names_in_state(&bed.ns, "RUNNING"), [r#""oldest""#]);

    quiet.delete(JOB, "one");
    wait_until("the slot to go back", || {
        names_in_state(&bed.ns, "RUNNING").len() == 2
    });
}

#[test]
fn while_clickhouse_refuses_a_namespace_can_go_and_its_rows_follow() {
    let bed = Bed::new("outage");
    bed.db.insert(spiky(&connection(1)));
    let _controller = bed.start();
    for name in ["deleted", "other"] {
        assert_eq!(bed.run(name, dbscan()).len(), 1);
    }
    bed.db.spoil_password();
    Cluster::shared().delete("Namespace", &bed.ns.name);
    Cluster::shared().wait_until_gone("Namespace", &bed.ns.name);
    assert_eq!(bed.db.rows_where("1").len(), 2);
    bed.db.mend_password();
    wait_until("the rows to go", || bed.db.rows_where("1").is_empty());
}

#[test]
fn a_watched_namespace_can_be_deleted_and_the_controller_still_starts() {
    let (cluster, bed) = (Cluster::shared(), Bed::new("stays"));
    let doomed = cluster.namespace("doomed");
    bed.db.insert(spiky(&connection(1)));
    let values = format!("--set=watchNamespaces={{{},{}}}", bed.ns.name, doomed.name);
    cluster.install_in(CONTROLLER, &bed.ns.name, &[&values]);
    // Release 0.1 added a finalizer.
    let mut old = job("old", dbscan());
    old["metadata"]["finalizers"] = json!(["crd.theia.antrea.io/results"]);
    doomed.create(old);
    let launch = bed.launch().watching(&doomed);
    let controller = launch.account(&bed.ns.name, CONTROLLER).start();
    completed(&doomed, "old");
    bed.run("deleted-while-down", dbscan());

    controller.kill();
    cluster.delete("Namespace", &doomed.name);
    cluster.wait_until_gone("Namespace", &doomed.name);
    let id = id_of(&bed.ns.get(JOB, "deleted-while-down")).to_owned();
    bed.ns.delete(JOB, "deleted-while-down");
    controller.restart();
    assert_eq!(bed.run("after", dbscan()).len(), 1);
    wait_until("the sweep", || bed.db.rows(&id).is_empty());
    let warning = format!("no permission to list jobs in namespace {}", doomed.name);
    assert!(controller.logs().contains(&warning));
}
