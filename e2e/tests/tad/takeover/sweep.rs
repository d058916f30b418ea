//! Two clusters that share one results table.

use e2e::harness::{Cluster, condition, wait_until};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::spark::install_crd;
use e2e::tad::{
    Bed, CONTROLLER, JOB, completed, error_of, has_ended, id_of, job, new_id, state_of,
};
use serde_json::json;

use super::{row, wait_for_sweep};

#[test]
fn the_sweep_deletes_only_its_own_rows_and_a_spark_job_waits_for_the_crd() {
    // The other install is on the shared cluster.
    let other = Bed::new("sweep");
    let (db, dbscan) = (&other.db, json!({"jobType": "DBSCAN"}));
    db.insert(spiky(&connection(1)));
    let (theirs, unowned) = (new_id(), new_id());
    let other_controller = other.start();
    other.run(&format!("tad-{theirs}"), dbscan.clone());
    drop(other_controller);
    db.insert_into("tadetector", [row(&unowned), row("someone's own")]);

    let cluster = Cluster::start();
    let launch = db.connect(cluster.controller(CONTROLLER));
    let (controller, ns) = (launch.clone().start(), cluster.namespace("here"));
    let [kept, lost] = ["kept", "lost"].map(|name| {
        ns.create(job(name, dbscan.clone()));
        id_of(&completed(&ns, name)).to_owned()
    });
    // One manifest, applied to both clusters.
    let twin = format!("tad-{theirs}");
    ns.create(job(&twin, dbscan.clone()));
    let refused = ns.wait(JOB, &twin, "the job to fail", has_ended);
    assert_eq!(condition(&refused, "Failed")["reason"], "DuplicateId");
    ns.delete(JOB, &twin);
    ns.wait_until_gone(JOB, &twin);
    ns.create(job("spark", json!({"jobType": "EWMA", "engine": "Spark"})));
    let waiting = ns.wait(JOB, "spark", "the cause", |job| {
        error_of(job).contains("Spark operator")
    });
    assert_eq!(state_of(&waiting), "NEW");

    controller.kill();
    ns.delete(JOB, "lost");
    install_crd(&cluster);
    controller.restart();
    wait_until("the lost job's row to go", || db.rows(&lost).is_empty());
    wait_for_sweep(&controller);
    let counts = || [&kept, &theirs, &unowned].map(|id| db.rows(id).len());
    assert_eq!(counts(), [1, 1, 1]);
    let submitted = ns.wait(JOB, "spark", "the submission", |job| {
        state_of(job) == "SCHEDULED"
    });
    assert_eq!(error_of(&submitted), "");
    drop(controller);

    let controller = launch.arg("--sweep-unowned").start();
    wait_until("the unowned row to go", || db.rows(&unowned).is_empty());
    wait_for_sweep(&controller);
    assert_eq!((counts(), db.rows_where("1").len()), ([1, 1, 0], 3));
    let is_recorded = format!("SELECT count() FROM $db.tadetector_owners WHERE id = '{lost}'");
    wait_until("the lost id to be forgotten", || {
        db.sql(&is_recorded) == "0"
    });
}
