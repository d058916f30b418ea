//! Running beside theia-manager.
//!
//! No theia-manager runs here. The test checks what its source says that it looks for: the jobs of
//! its own namespace, the application `tad-<id>` of any job, and the label `app=theia-tad`.

use e2e::harness::{Cluster, condition, name_of, wait_until};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::spark::{APPLICATION, install_crd, report};
use e2e::tad::{Bed, JOB, SCHEDULE, completed, job, new_id, schedule, state_of};
use serde_json::json;

use super::{row, theias_application, wait_for_sweep};

#[test]
fn theias_jobs_are_left_alone_and_theia_cannot_find_our_applications() {
    let (bed, theia) = (
        Bed::new("beside"),
        Cluster::shared().namespace("flow-visibility"),
    );
    install_crd(Cluster::shared());
    bed.db.insert(spiky(&connection(1)));
    let [new, running, deleted, orphan] = [(); 4].map(|()| new_id());
    let name = |id: &str| format!("tad-{id}");
    for id in [&new, &running, &deleted] {
        theia.create(job(&name(id), json!({"jobType": "EWMA"})));
    }
    for id in [&running, &deleted] {
        let status = json!({"state": "RUNNING", "sparkApplication": id});
        theia.patch_status(JOB, &name(id), status);
    }
    for id in [&running, &orphan] {
        theia.create(theias_application(id));
        report(&theia, &name(id), "COMPLETED", "");
    }
    bed.db.insert_into("tadetector", [row(&deleted)]);
    let launch = bed.launch().watching(&theia);
    let controller = launch.args(["--theia-namespace", &theia.name]).start();

    assert_eq!(bed.run("embedded", json!({"jobType": "DBSCAN"})).len(), 1);
    theia.delete(JOB, &name(&deleted));
    let ours = name(&new_id());
    bed.ns
        .create(job(&ours, json!({"jobType": "EWMA", "engine": "Spark"})));
    bed.ns.wait(JOB, &ours, "the submission", |job| {
        state_of(job) == "SCHEDULED"
    });
    assert!(bed.ns.find(APPLICATION, &ours).is_none());
    assert!(bed.ns.list(APPLICATION, "app=theia-tad").is_empty());
    let application = bed.ns.list(APPLICATION, "app=tad-controller").remove(0);
    report(&bed.ns, name_of(&application), "COMPLETED", "");
    completed(&bed.ns, &ours);
    wait_until("our application to go", || {
        bed.ns.list(APPLICATION, "").is_empty()
    });

    let spec = json!({"schedule": "* * * * * *", "template": {"spec": {"jobType": "AUTO"}}});
    theia.create(schedule("misplaced", spec));
    theia.wait(SCHEDULE, "misplaced", "the cause", |found| {
        condition(found, "Ready")["reason"] == "TheiasNamespace"
    });
    wait_for_sweep(&controller);
    let mut writes = controller.writes();
    writes.retain(|write| write.namespace == theia.name && write.resource != "events");
    assert!(
        writes.iter().all(|write| write.name == "misplaced"),
        "{writes:#?}"
    );
    assert_eq!(bed.db.rows(&deleted).len(), 1);
}
