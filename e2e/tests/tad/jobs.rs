//! The life of an embedded job.

mod gate;
mod tenants;

use e2e::harness::{Cluster, condition, name_of, wait_for, wait_until};
use e2e::tad::flows::{self, connection, spiky};
use e2e::tad::{
    Bed, CONTROLLER, JOB, SCHEDULE, completed, error_of, has_ended, id_of, job, new_id, state_of,
};
use serde_json::{Value, json};

use self::gate::Gate;

fn dbscan() -> Value {
    json!({"jobType": "DBSCAN"})
}

/// Adds `slow`, a view of the flows that takes half an hour to read. It lacks the columns that a
/// job would look into first, so a job has only one query.
fn add_slow_view(bed: &Bed) {
    bed.db.insert(spiky(&connection(1)));
    bed.db.grant_all();
    bed.db.sql(
        "CREATE VIEW $db.slow AS SELECT f.* EXCEPT (octetDeltaCount, clusterUUID) \
         FROM (SELECT number FROM numbers(9000) \
         WHERE NOT sleepEachRow(0.2) SETTINGS max_block_size = 1) AS n CROSS JOIN $db.flows_local AS f",
    );
}

#[test]
fn a_job_completes_beside_invalid_ones_and_then_all_are_at_rest() {
    let bed = Bed::new("life");
    bed.db.insert(spiky(&connection(1)));
    // Roles in one namespace are enough.
    let launch = Cluster::shared()
        .controller(CONTROLLER)
        .confined_to(&bed.ns);
    let controller = bed.db.connect(launch).start();
    let id = new_id();
    let name = format!("tad-{id}");
    bed.ns.create(job("bad-type", json!({"jobType": "LSTM"})));
    bed.ns.create(job(
        "bad-size",
        json!({"jobType": "EWMA", "driverMemory": "lots"}),
    ));
    assert_eq!(
        bed.run(&name, json!({"jobType": "DBSCAN", "podName": "web"}))
            .len(),
        1
    );

    let good = bed.ns.get(JOB, &name);
    let status = &good["status"];
    assert_eq!(id_of(&good), id);
    assert_eq!(
        [&status["completedStages"], &status["totalStages"]],
        [10, 10]
    );
    assert!(status["startTime"].is_string() && status["endTime"].is_string());
    assert_eq!(condition(&good, "Complete")["status"], "True");
    assert!(
        bed.ns
            .wait_for_event(&name, "Completed")
            .starts_with("1 anomaly in 1 series")
    );
    assert!(
        bed.ns
            .wait_for_event(&name, "FilterIgnored")
            .contains("spec.podName")
    );

    for (name, field) in [
        ("bad-type", "spec.jobType"),
        ("bad-size", "spec.driverMemory"),
    ] {
        let bad = bed.ns.wait(JOB, name, "the job to fail", has_ended);
        assert!(error_of(&bad).starts_with(field), "{bad}");
        assert!(bad["status"]["endTime"].is_string());
        assert_eq!(condition(&bad, "Failed")["reason"], "InvalidSpec");
    }
    let completions = r#"tad_controller_jobs_ended_total{engine="Embedded",state="COMPLETED"}"#;
    assert_eq!(controller.metric(completions), Some(1.0));
    controller.assert_at_rest();
}

#[test]
fn deleting_a_job_deletes_its_rows_and_no_others_even_while_the_controller_is_down() {
    let bed = Bed::new("delete");
    bed.db.insert(spiky(&connection(1)));
    let controller = bed.start();
    let [live, down, kept] = ["live", "down", "kept"].map(|name| {
        bed.run(name, dbscan());
        let job = bed.ns.get(JOB, name);
        assert_eq!(job["metadata"]["uid"], id_of(&job));
        id_of(&job).to_owned()
    });
    bed.ns.delete(JOB, "live");
    wait_until("the rows to go", || bed.db.rows(&live).is_empty());

    // With no controller, nothing holds a job or its namespace.
    controller.kill();
    bed.ns.delete(JOB, "down");
    assert!(bed.ns.find(JOB, "down").is_none());
    controller.restart();
    wait_until("the sweep", || bed.db.rows(&down).is_empty());
    assert_eq!(bed.db.rows(&kept).len(), 1);
}

#[test]
fn the_rows_of_many_jobs_go_in_a_few_mutations() {
    let bed = Bed::new("batch");
    bed.db.insert(spiky(&connection(1)));
    let controller = bed.start();
    let names = Vec::from_iter((0..12).map(|number| format!("job-{number}")));
    names.iter().for_each(|name| drop(bed.run(name, dbscan())));
    controller.signal(e2e::harness::Signal::STOP);
    names.iter().for_each(|name| bed.ns.delete(JOB, name));
    controller.signal(e2e::harness::Signal::CONT);
    wait_until("the rows to go", || bed.db.rows_where("1").is_empty());
    let mutations = bed
        .db
        .sql("SELECT count() FROM system.mutations WHERE database = '$db'");
    assert!(["1", "2"].contains(&&*mutations), "{mutations}");
}

#[test]
fn a_job_cannot_take_the_id_and_the_rows_of_one_in_another_namespace() {
    let (bed, other) = (Bed::new("owner"), Cluster::shared().namespace("copycat"));
    bed.db.insert(spiky(&connection(1)));
    let controller = bed.launch().watching(&other).start();
    let id = new_id();
    let name = format!("tad-{id}");
    let rows = bed.run(&name, dbscan());

    other.create(job(&name, json!({"jobType": "EWMA"})));
    let refused = other.wait(JOB, &name, "the job to fail", has_ended);
    assert_eq!(condition(&refused, "Failed")["reason"], "DuplicateId");
    other.delete(JOB, &name);
    // The watch delivers in order, so the deletion has been seen when a later job is done.
    other.create(job("later", dbscan()));
    completed(&other, "later");
    wait_until("the cleanups to end", || {
        controller.metric("tad_controller_cleanup_backlog") == Some(0.0)
    });
    assert_eq!(bed.db.rows(&id), rows);
}

#[test]
fn jobs_wait_their_turn_and_deleting_one_stops_its_query() {
    let bed = Bed::new("turns");
    add_slow_view(&bed);
    let changes = bed.ns.watch(JOB);
    let controller = bed
        .launch()
        .args(["--max-concurrent-jobs=1", "--flows-table=slow"])
        .start();
    let queries = |job: &Value| {
        bed.db.sql(&format!(
            "SELECT query_id FROM system.processes WHERE query LIKE '/* tad {}%'",
            id_of(job)
        ))
    };
    let start = |name| {
        let job = bed.ns.wait(JOB, name, "the job to run", |job| {
            state_of(job) == "RUNNING"
        });
        let query = wait_for("its query", || {
            Some(queries(&job)).filter(|ids| !ids.is_empty())
        });
        (job, query)
    };
    bed.ns.create(job("first", dbscan()));
    let (first, _) = start("first");
    bed.ns.create(job("second", dbscan()));
    bed.ns.wait(JOB, "second", "the job to wait", |job| {
        state_of(job) == "SCHEDULED"
    });
    wait_until("it to be queued", || {
        controller.metric("tad_controller_reconcile_backlog") == Some(0.0)
    });

    bed.ns.delete(JOB, "first");
    wait_until("its query to end", || queries(&first).is_empty());

    let (second, orphaned) = start("second");
    let earlier = changes.until("the deletion or the start", |change| {
        let job = &change.object;
        change.deleted || (name_of(job) == "second" && state_of(job) == "RUNNING")
    });
    assert_eq!(name_of(&earlier.object), "first");
    controller.restart();
    wait_until("the dead process's query to be replaced", || {
        let running = queries(&second);
        !running.is_empty() && !running.contains(&orphaned)
    });
    assert!(controller.terminate().success());
    assert_eq!(queries(&second), "");
    assert!(!controller.logs().contains("cannot stop"));
}

#[test]
fn a_large_job_that_is_killed_between_two_inserts_writes_each_row_once() {
    let bed = Bed::new("large");
    bed.db.sql(&flows::many(1500));
    let gate = Gate::start(bed.db.address);
    let controller = bed.launch().env("CLICKHOUSE_URL", gate.url()).start();
    // Every point is an anomaly, which makes several batches.
    bed.ns.create(job(
        "all",
        json!({"jobType": "DBSCAN", "parameters": {"minSamples": 1000}}),
    ));
    let count = || {
        bed.db.sql(
            "SELECT count(), uniqExact(sourceTransportPort, flowEndSeconds) FROM $db.tadetector",
        )
    };
    wait_until("the first rows", || count() != "0\t0");
    bed.ns.wait(JOB, "all", "its progress", |job| {
        matches!(job["status"]["completedStages"].as_i64(), Some(1..10))
    });
    controller.kill();
    assert_ne!(count(), "150000\t150000");
    gate.open();
    controller.restart();

    completed(&bed.ns, "all");
    assert_eq!(count(), "150000\t150000");
}

#[test]
fn every_example_is_accepted() {
    let bed = Bed::new("examples");
    bed.db.insert(spiky(&connection(1)));
    e2e::tad::spark::install_crd(Cluster::shared());
    let _controller = bed.start();
    for file in std::fs::read_dir(e2e::root().join("examples/tad-controller")).unwrap() {
        for object in bed.ns.apply_file(file.unwrap().path()) {
            let name = name_of(&object);
            if object["kind"] == SCHEDULE {
                bed.ns.wait(SCHEDULE, name, "Ready", |found| {
                    condition(found, "Ready")["status"] == "True"
                });
            } else if object["spec"]["engine"] == "Spark" {
                bed.ns.wait(JOB, name, "the submission", |job| {
                    state_of(job) == "SCHEDULED"
                });
            } else {
                let done = completed(&bed.ns, name);
                assert!(
                    done["status"]["summary"]["series"].as_u64() > Some(0),
                    "{done}"
                );
            }
        }
    }
}
