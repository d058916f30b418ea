//! What Theia leaves behind: its jobs, applications, rows and CRD.

mod beside;
mod manual;
mod sweep;

use e2e::harness::{Cluster, Controller, condition, wait_until};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::spark::{APPLICATION, install_crd, report};
use e2e::tad::{
    Bed, CONTROLLER, ClickHouse, JOB, SCHEDULE, completed, id_of, job, new_id, schedule, state_of,
};
use serde_json::{Value, json};

fn theias_application(id: &str) -> Value {
    json!({
        "apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": APPLICATION,
        "metadata": {"name": format!("tad-{id}"), "labels": {"app": "theia-tad"}}, "spec": {},
    })
}

fn row(id: &str) -> Value {
    json!({"id": id, "anomaly": "true"})
}

/// Waits until the sweep at start, and every cleanup that it asked for, has ended.
fn wait_for_sweep(controller: &Controller) {
    wait_until("the sweep", || {
        let metric = |name| controller.metric(&format!("tad_controller_cleanup_{name}"));
        metric("runs_total") >= Some(2.0) && metric("backlog") == Some(0.0)
    });
}

#[test]
fn jobs_that_theia_started_are_followed_and_those_that_it_finished_are_left_alone() {
    let Bed { ns, db } = &Bed::new("theia");
    install_crd(Cluster::shared());
    let [finished, running, unrecorded, orphan] = [(); 4].map(|()| new_id());
    let name = |id: &str| format!("tad-{id}");
    for id in [&finished, &running, &unrecorded] {
        ns.create(job(
            &name(id),
            json!({"jobType": "EWMA", "startInterval": null}),
        ));
    }
    for id in [&running, &unrecorded, &orphan] {
        ns.create(theias_application(id));
    }
    report(ns, &name(&unrecorded), "SUBMITTED", "");
    db.insert_into("tadetector", [row(&finished), row(&running), row(&orphan)]);
    ns.patch_status(
        JOB,
        &name(&running),
        json!({"state": "RUNNING", "sparkApplication": running}),
    );
    let end = json!({"state": "COMPLETED", "sparkApplication": finished, "endTime": "2024-05-01T00:00:00Z"});
    let before = ns.patch_status(JOB, &name(&finished), end);
    let _controller = db
        .connect(Cluster::shared().controller(CONTROLLER).watching(ns))
        .start();

    ns.wait_until_gone(APPLICATION, &name(&orphan));
    wait_until("the orphan's rows to go", || db.rows(&orphan).is_empty());
    let adopted = ns.wait(JOB, &name(&unrecorded), "the adoption", |job| {
        state_of(job) == "SCHEDULED"
    });
    assert_eq!(condition(&adopted, "Complete")["reason"], "Submitted");
    assert_eq!(ns.get(APPLICATION, &name(&unrecorded))["spec"], json!({}));

    report(ns, &name(&running), "COMPLETED", "");
    assert_eq!(
        completed(ns, &name(&running))["status"]["summary"]["anomalies"],
        1
    );
    ns.wait_until_gone(APPLICATION, &name(&running));

    assert_eq!(ns.get(JOB, &name(&finished)), before);
    ns.delete(JOB, &name(&finished));
    wait_until("its rows to go", || db.rows(&finished).is_empty());
    assert_eq!(db.rows(&running).len(), 1);
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn jobs_run_on_theias_reference_crd_and_a_schedule_says_that_it_needs_ours() {
    let (cluster, db) = (Cluster::start(), ClickHouse::shared().database());
    let reference = std::env::var("REFERENCE_DIR").unwrap();
    cluster.apply_file(format!(
        "{reference}/upstream/theia/anomaly-detector-crd.yaml"
    ));
    db.insert(spiky(&connection(1)));
    let controller = db.connect(cluster.controller(CONTROLLER)).start();
    let ns = cluster.namespace("theias-crd");
    ns.create(job("old", json!({"jobType": "DBSCAN"})));
    let done = completed(&ns, "old");
    assert!(
        done["status"]["summary"].is_null(),
        "Theia's CRD has no such field"
    );
    assert_eq!(db.rows(id_of(&done)).len(), 1);
    controller.assert_at_rest();

    let spec = json!({"schedule": "* * * * * *", "template": {"spec": {"jobType": "AUTO"}}});
    ns.create(schedule("new", spec));
    let stuck = ns.wait(SCHEDULE, "new", "the cause", |found| {
        condition(found, "Ready")["reason"] == "CannotStart"
    });
    assert!(
        condition(&stuck, "Ready")["message"]
            .as_str()
            .unwrap()
            .contains("crds.adopt")
    );
}
