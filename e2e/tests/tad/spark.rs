//! Jobs on Spark.

use std::path::Path;

use e2e::harness::{Cluster, Request, condition, scratch, wait_until};
use e2e::tad::flows::{self, connection, spiky, with};
use e2e::tad::spark::{APPLICATION, Submission, install_crd, report};
use e2e::tad::{
    Bed, CONTROLLER, ClickHouse, JOB, completed, error_of, has_ended, id_of, job, new_id, state_of,
};
use e2e::tools;
use serde_json::{Value, json};

fn bed(hint: &str) -> Bed {
    let bed = Bed::new(hint);
    install_crd(Cluster::shared());
    bed.ns.create(json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "clickhouse-secret"},
        "stringData": {"username": bed.db.name, "password": bed.db.password()},
    }));
    bed
}

/// Creates a job on Spark, and gives its name, which is also its application's.
fn submit(bed: &Bed, spec: Value) -> String {
    let name = format!("tad-{}", new_id());
    bed.ns
        .create(job(&name, with(&spec, json!({"engine": "Spark"}))));
    bed.ns.wait(JOB, &name, "the submission", |job| {
        state_of(job) == "SCHEDULED"
    });
    name
}

#[test]
fn spark_writes_the_embedded_engines_rows_though_each_task_fails_once() {
    let bed = bed("spark");
    bed.db.sql(&flows::many(40));
    let _controller = bed.start();
    let ignored = r#"it's "$(CH_PASSWORD)" \ ?"#;
    bed.db.insert(spiky(&with(
        &connection(1),
        json!({"sourcePodNamespace": ignored}),
    )));
    let spec = json!({
        "jobType": "ARIMA", "parameters": {"threshold": 1.5}, "nsIgnoreList": [ignored],
        "startInterval": "2024-05-01T02:00:00+02:00", "executorInstances": 3,
    });
    let expected = bed.run("embedded", spec.clone());

    let (name, marks) = (submit(&bed, spec), scratch("marks"));
    let worker = format!(
        r#"until [ -e {0}/go ]; do sleep 0.2; done
        "$REAL" "$@" || exit
        ! mkdir "{0}/$(echo "$@" | grep -o 'share=[0-9]*')""#,
        marks.display()
    );
    let submission = Submission::start(&bed.ns, &name, &worker);
    let running = bed.ns.wait(JOB, &name, "progress from Spark's UI", |job| {
        job["status"]["totalStages"] == 1
    });
    assert_eq!(
        (state_of(&running), &running["status"]["completedStages"]),
        ("RUNNING", &json!(0))
    );
    std::fs::write(marks.join("go"), "").unwrap();
    submission.finish();

    let done = completed(&bed.ns, &name);
    assert!(marks.join("share=2").exists() && expected.len() > 10);
    assert_eq!(bed.db.rows(id_of(&done)), expected);
    let embedded = bed.ns.get(JOB, "embedded");
    for field in ["series", "points", "shortSeries", "anomalies"] {
        assert_eq!(
            done["status"]["summary"][field],
            embedded["status"]["summary"][field]
        );
    }
    assert_eq!(
        done["status"]["summary"]["worst"].as_array().unwrap().len(),
        5
    );
    bed.ns.wait_until_gone(APPLICATION, &name);
}

#[test]
fn a_spark_job_that_finds_nothing_says_so_in_one_row() {
    let bed = bed("spark-quiet");
    let _controller = bed.start();
    let name = submit(
        &bed,
        json!({"jobType": "AUTO", "aggFlow": "pod", "podLabel": "-x=y"}),
    );
    Submission::start(&bed.ns, &name, r#"exec "$REAL" "$@""#).finish();
    let done = completed(&bed.ns, &name);
    let rows = bed.db.rows(id_of(&done));
    assert_eq!(
        (rows.len(), &rows[0]["anomaly"]),
        (1, &json!("NO ANOMALY DETECTED"))
    );
    assert_eq!(done["status"]["summary"]["anomalies"], 0);
}

#[test]
fn the_shares_of_each_kind_of_series_add_up_even_when_one_is_run_again() {
    let bed = Bed::new("shares");
    let _controller = bed.start();
    bed.db.insert((1..9).flat_map(|port| {
        let labels = format!(r#"{{"app":"a{}","pod-template-hash":"{port}"}}"#, port / 2);
        let own = json!({
            "flowType": 3, "destinationIP": format!("198.18.0.{port}"), "sourcePodLabels": labels,
            "destinationServicePortName": format!("svc-{port}"), "sourcePodNamespace": format!("n{}", port / 4),
        });
        spiky(&with(&connection(port), own))
    }));
    for (kind, pod) in [("external", ""), ("svc", ""), ("pod", ""), ("pod", "web")] {
        let spec = json!({"jobType": "DBSCAN", "aggFlow": kind, "podName": pod});
        let (expected, id) = (bed.run(&format!("{kind}{pod}"), spec), new_id());
        for share in [0, 1, 0] {
            let mut worker = std::process::Command::new(tools::binary(CONTROLLER));
            worker
                .envs(bed.db.env())
                .args(["worker", "--algo=DBSCAN", "--shares=2", "--id", &id]);
            tools::output(worker.args([
                "--agg-flow",
                kind,
                "--pod-name",
                pod,
                "--share",
                &share.to_string(),
            ]));
        }
        assert_eq!(bed.db.rows(&id), expected, "{kind} {pod}");
    }
}

#[test]
fn an_application_has_the_shape_and_the_arguments_that_theias_image_needs() {
    let bed = bed("shape");
    let flags = [
        "--default-engine=spark",
        "--spark-image=antrea/theia-spark-jobs",
    ];
    let _controller = bed.launch().args(flags).start();
    let created = bed.ns.create(job("plain", json!({
        "jobType": "EWMA", "nsIgnoreList": ["a\"b"], "aggFlow": "pod", "podLabel": "web", "podNameSpace": "shop",
        "endInterval": "2024-05-01T14:00:00+02:00", "executorInstances": 0, "executorMemory": "2Gi",
    })));
    let id = created["metadata"]["uid"].as_str().unwrap();
    let application = bed
        .ns
        .wait(APPLICATION, &format!("tad-{id}"), "the application", |_| {
            true
        });
    let spec = &application["spec"];
    let arguments = [
        "--algo",
        "EWMA",
        "--end_time",
        "2024-05-01 12:00:00",
        "-n",
        r#"["a\"b"]"#,
        "--agg-flow",
        "pod",
        "--pod-label",
        "web",
        "--pod-namespace",
        "shop",
        "--id",
        id,
    ];
    assert_eq!(spec["arguments"], json!(arguments));
    assert_eq!(
        application["metadata"]["labels"],
        json!({"app": "theia-tad"})
    );
    assert_eq!(
        [&spec["image"], &spec["driver"]["serviceAccount"]],
        ["antrea/theia-spark-jobs", "theia-spark"]
    );
    let executor = &spec["executor"];
    assert_eq!(
        json!([
            executor["instances"],
            executor["memory"],
            executor["coreRequest"]
        ]),
        json!([1, "2G", "200m"])
    );
    assert_eq!(
        executor["envSecretKeyRefs"]["CH_PASSWORD"],
        json!({"name": "clickhouse-secret", "key": "password"})
    );
    assert!(!application.to_string().contains(&bed.db.password()));
}

#[test]
fn a_job_fails_with_its_application_and_takes_it_along_when_deleted() {
    let bed = bed("spark-ends");
    let controller = bed.start();
    let [failing, robbed, deleted] = [(); 3].map(|()| submit(&bed, json!({"jobType": "EWMA"})));
    let row = |name: &String| json!({"id": name["tad-".len()..], "anomaly": "true"});
    bed.db
        .insert_into("tadetector", [&failing, &deleted].map(row));

    report(&bed.ns, &failing, "PENDING_RERUN", "");
    let reads = || {
        let is_read = |it: &Request| it.resource == "sparkapplications" && it.name == failing;
        controller.requests().into_iter().filter(is_read).count()
    };
    // Passes over one job never overlap. So at the third read, one that began after now has ended.
    let before = reads();
    wait_until("a whole pass", || {
        let touch = json!({"metadata": {"annotations": {"touched": new_id()}}});
        bed.ns.patch(APPLICATION, &failing, touch);
        reads() >= before + 3
    });
    assert_eq!(state_of(&bed.ns.get(JOB, &failing)), "SCHEDULED");
    report(&bed.ns, &failing, "SUBMISSION_FAILED", "no such account");
    let failed = bed.ns.wait(JOB, &failing, "the failure", has_ended);
    assert_eq!(
        error_of(&failed),
        "the SparkApplication is SUBMISSION_FAILED: no such account"
    );
    assert!(failed["status"]["endTime"].is_string());

    bed.ns.delete(APPLICATION, &robbed);
    let failed = bed.ns.wait(JOB, &robbed, "the failure", has_ended);
    assert_eq!(condition(&failed, "Failed")["reason"], "ApplicationDeleted");

    controller.kill();
    bed.ns.delete(JOB, &deleted);
    controller.restart();
    bed.ns.wait_until_gone(APPLICATION, &deleted);
    wait_until("its rows to go", || bed.db.rows_where("1").is_empty());
    assert!(
        bed.ns.find(APPLICATION, &failing).is_some(),
        "it stays for its logs"
    );
}

#[test]
fn a_job_that_no_operator_takes_up_fails_and_leaves_no_application() {
    let bed = bed("no-operator");
    let _controller = bed.launch().arg("--spark-start-timeout=1").start();
    let spec = json!({"jobType": "EWMA", "engine": "Spark"});
    bed.ns.create(job("lonely", spec.clone()));
    bed.ns
        .create(job("tiny", with(&spec, json!({"driverMemory": "512"}))));
    let failed = bed.ns.wait(JOB, "lonely", "the failure", has_ended);
    assert_eq!(
        condition(&failed, "Failed")["reason"],
        "SparkOperatorSilent"
    );
    assert!(error_of(&failed).contains(&format!("serves namespace {}", bed.ns.name)));
    let refused = bed.ns.wait(JOB, "tiny", "the failure", has_ended);
    assert!(
        error_of(&refused).starts_with("spec.driverMemory "),
        "{refused}"
    );
    assert!(bed.ns.list(APPLICATION, "").is_empty());
}

#[test]
fn a_driver_that_stays_pending_gives_its_cause() {
    let bed = bed("pending");
    let controller = bed.start();
    let name = submit(&bed, json!({"jobType": "EWMA"}));
    drop(controller);
    let spec = json!({"containers": [{"name": "spark", "image": "none"}]});
    bed.ns.create(
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "driver"}, "spec": spec}),
    );
    let unmet = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"});
    bed.ns
        .patch_status("Pod", "driver", json!({"conditions": [unmet]}));
    let status =
        json!({"applicationState": {"state": "SUBMITTED"}, "driverInfo": {"podName": "driver"}});
    bed.ns.patch_status(APPLICATION, &name, status);
    let _controller = bed.launch().arg("--spark-start-timeout=1").start();
    let failed = bed.ns.wait(JOB, &name, "the failure", has_ended);
    assert!(
        error_of(&failed).ends_with("pod driver has not started: Unschedulable: Insufficient cpu"),
        "{failed}"
    );
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_reference_crd_of_the_spark_operator_keeps_all_of_an_application() {
    let reference = std::env::var("REFERENCE_DIR").unwrap();
    let crd = Path::new(&reference)
        .join("upstream/spark-operator/sparkoperator.k8s.io_sparkapplications.yaml");
    let (cluster, db) = (Cluster::start(), ClickHouse::shared().database());
    cluster.apply_file(crd);
    let _controller = db.connect(cluster.controller(CONTROLLER)).start();
    let (ns, name) = (cluster.namespace("real-crd"), format!("tad-{}", new_id()));
    ns.create(job(
        &name,
        json!({"jobType": "EWMA", "engine": "Spark", "executorInstances": 0}),
    ));
    let spec = &ns.wait(APPLICATION, &name, "the application", |_| true)["spec"];
    for pod in [&spec["driver"], &spec["executor"]] {
        assert_eq!(pod["envVars"]["CLICKHOUSE_DATABASE"], db.name);
        assert_eq!(pod["envSecretKeyRefs"]["CH_USERNAME"]["key"], "username");
        assert_eq!(
            [
                &pod["coreRequest"],
                &pod["memory"],
                &pod["labels"]["version"]
            ],
            ["200m", "512M", "3.1.1"]
        );
    }
}
