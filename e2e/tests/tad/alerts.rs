//! The chart's alerts, evaluated by a real Prometheus that scrapes the real controller.

mod dashboard;

use std::process::Command;

use e2e::harness::{
    Controller, PATIENCE, Prometheus, condition, each, parse_yaml, wait_until, wait_within,
};
use e2e::tad::flows::{connection, spiky, with};
use e2e::tad::{Bed, JOB, SCHEDULE, id_of, now, schedule};
use e2e::{chart, tools};
use serde_json::{Value, json};

const INCIDENT: &str = "ThroughputAnomaliesFound";

/// The object of one of the chart's templates.
fn render(template: &str, values: &str) -> Value {
    let mut helm = Command::new(tools::program("kubernetes", "helm"));
    helm.arg("template").arg(chart("tad-controller"));
    helm.args(["--kube-version=1.34.0", "--set", values]);
    helm.arg(format!("--show-only=templates/{template}.yaml"));
    parse_yaml(&tools::output(&mut helm)).remove(0)
}

fn watch(controller: &Controller) -> Prometheus {
    let values = "prometheusRule.enabled=true,prometheusRule.labels.release=prom";
    let rule = render("prometheusrule", values);
    assert_eq!(rule["metadata"]["labels"]["release"], "prom");
    Prometheus::start(&[(controller.metrics_address, json!({}))], &rule["spec"])
}

fn every_second(job: Value) -> Value {
    json!({"schedule": "* * * * * *", "template": {"spec": job}})
}

/// Waits for something that takes several runs, and returns the schedule's status.
fn wait_for_status(bed: &Bed, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    wait_within(4 * PATIENCE, what, || {
        let status = bed.ns.get(SCHEDULE, "shop")["status"].take();
        holds(&status)
            .then(|| status.clone())
            .ok_or(status.to_string())
    })
}

fn wait_for_runs(bed: &Bed, count: i64) {
    let ended = |status: &Value| status["lastEndedRun"].as_i64().unwrap_or(0);
    let goal = ended(&bed.ns.get(SCHEDULE, "shop")["status"]) + count;
    wait_for_status(bed, "more runs", |status| ended(status) >= goal);
}

/// The record of one second of `pod`'s traffic to a Service, stored as soon as it ends.
fn second_of(service: &str, pod: &str, end: i64, megabits: i64) -> Value {
    let bytes = megabits * 125_000;
    let record = json!({
        "destinationServicePortName": service, "sourcePodName": pod, "flowStartSeconds": end - 1,
        "flowEndSeconds": end, "timeInserted": end, "octetDeltaCount": bytes, "octetTotalCount": bytes,
    });
    with(&connection(1), record)
}

#[test]
fn an_incident_is_one_alert_that_names_its_cause_and_lasts_until_it_is_over() {
    const SERVICE: &str = "data/db:sql";
    let bed = Bed::new("incident");
    // Buckets and records of one second let an incident come and go within the test.
    let launch = bed
        .launch()
        .args(["--flow-record-interval=1", "--insert-lag=1"]);
    let controller = launch.start();
    let prometheus = watch(&controller);
    let insert = |pod: &str, seconds: std::ops::Range<i64>, megabits| {
        (bed.db).insert(seconds.map(|end| second_of(SERVICE, pod, end, megabits)));
    };
    // The flows of the future become visible to runs as their `timeInserted` passes.
    let start = now();
    insert("web", start - 3600..start + 1800, 8);
    // A surge that passed before the schedule was made opens nothing.
    let megabits = |end| 8 + 400 * i64::from((start - 900..start - 800).contains(&end));
    let earlier = |end| second_of("data/cache:tcp", "earlier", end, megabits(end));
    bed.db.insert((start - 3600..start + 1800).map(earlier));
    let job = json!({"jobType": "AUTO", "aggFlow": "svc", "interval": "1s"});
    let spec = with(
        &every_second(job),
        json!({"delay": "0s", "lookback": "1h", "successfulJobsHistoryLimit": 0}),
    );
    bed.ns.create(schedule("shop", spec));
    wait_for_runs(&bed, 1);
    assert_eq!(bed.db.rows_where("anomaly = 'true'"), [] as [Value; 0]);

    insert("thief", now() + 1..start + 1800, 792);
    let status = wait_for_status(&bed, "the incident", |status| {
        status["incidents"].is_array()
    });
    let incident = &status["incidents"][0];
    let run = bed.ns.get(JOB, incident["run"].as_str().unwrap());
    assert_eq!(
        incident["contributors"][0]["workload"], "shop/thief",
        "{run}"
    );
    let alert = prometheus.wait_for_alerts(INCIDENT, 1).remove(0);
    let labels = json!({
        "alertname": INCIDENT, "severity": "warning", "schedule_namespace": bed.ns.name,
        "schedule": "shop", "series": SERVICE, "reason": "Spike", "namespace": "data",
        "series_namespace": "data", "contributor": "shop/thief",
    });
    assert_eq!(alert["labels"], labels);
    assert_eq!(
        alert["annotations"]["summary"],
        "Spike on data/db:sql: 800Mbit/s, expected 8Mbit/s. Most of the change is from shop/thief."
    );
    let event = bed.ns.wait_for_event("shop", "AnomaliesFound");
    assert!(
        event.contains("800 Mbit/s") && event.contains("shop/thief"),
        "{event}"
    );

    // Neither more runs nor a restart make it a second alert.
    controller.kill();
    wait_until("Prometheus to miss the controller", || {
        prometheus.query("tad_controller_leader").is_empty()
    });
    prometheus.wait_for_alerts("ThroughputControllerAbsent", 1);
    controller.restart();
    prometheus.wait_for_alerts("ThroughputControllerAbsent", 0);
    wait_for_runs(&bed, 2);
    let later = prometheus.wait_for_alerts(INCIDENT, 1).remove(0);
    assert_eq!(
        (&later["labels"], &later["activeAt"]),
        (&labels, &alert["activeAt"])
    );

    // The history limit is 0, but the run with the evidence stays.
    let run = bed.ns.get(JOB, incident["run"].as_str().unwrap());
    assert_eq!(
        bed.db.rows(id_of(&run)),
        bed.db.rows_where("anomaly = 'true'")
    );
    dashboard::check(&bed, SERVICE);

    // The detector ends an incident after thirty normal minutes. To save that wait, remove the surge
    // from the flows and from the buckets, so that the next run finds the series normal.
    bed.db.sql(
        "ALTER TABLE $db.flows_local DELETE WHERE sourcePodName = 'thief' \
         SETTINGS mutations_sync = 1",
    );
    wait_for_runs(&bed, 2);
    bed.db.sql("TRUNCATE TABLE $db.tadetector_series");
    // An alert lasts at least five minutes. Date this one back, to see it end now.
    let status =
        json!({"incidents": [with(incident, json!({"reportTime": "2024-01-01T00:00:00Z"}))]});
    bed.ns.patch_status(SCHEDULE, "shop", status);
    wait_for_status(&bed, "its end", |status| status["incidents"].is_null());
    prometheus.wait_for_alerts(INCIDENT, 0);
    assert_eq!(bed.db.rows_where("anomaly = 'true'").len(), 1);
}

#[test]
fn a_muted_series_raises_no_alert_and_any_name_survives_the_trip_to_prometheus() {
    let bed = Bed::new("mute");
    let controller = bed.launch().arg("--insert-lag=1").start();
    let prometheus = watch(&controller);
    let mute = json!([
        {"series": "* inbound"},
        {"series": "*", "until": "2024-01-01T00:00:00Z"},
    ]);
    let job = json!({"jobType": "EWMA", "aggFlow": "pod", "parameters": {"threshold": 2}});
    let spec = with(
        &every_second(job),
        json!({"mute": mute, "delay": "0s", "suspend": true}),
    );
    bed.ns.create(schedule("shop", spec));
    // The spike is the last record, and ends after the schedule was created.
    let (end, flow) = (now() + 2, connection(1));
    let flow = with(&flow, json!({"flowStartSeconds": end - 21 * 60}));
    let arriving = |record: &Value| with(record, json!({"timeInserted": end}));
    bed.db.insert(spiky(&flow)[..21].iter().map(arriving));
    bed.ns
        .patch(SCHEDULE, "shop", json!({"spec": {"suspend": false}}));

    wait_for_status(&bed, "the incident", |status| {
        status["incidents"].is_array()
    });
    let alert = prometheus.wait_for_alerts(INCIDENT, 1).remove(0);
    let series = r#"shop/{"app": "web"} outbound"#;
    assert_eq!(alert["labels"]["series"], series);
    let summary = alert["annotations"]["summary"].as_str().unwrap();
    assert!(
        summary.contains(&format!("{series}: 9Gbit/s, expected 4.501Gbit/s.")),
        "{summary}"
    );
    assert_eq!(bed.db.rows_where("anomaly = 'true'").len(), 1);

    let spec = json!({"spec": {"mute": [{"series": series, "until": "9999-12-31T23:59:59Z"}]}});
    bed.ns.patch(SCHEDULE, "shop", spec);
    prometheus.wait_for_alerts(INCIDENT, 0);
    assert_eq!(
        condition(&bed.ns.get(SCHEDULE, "shop"), "Ready")["status"],
        "True"
    );
    let typo = json!({"spec": {"mute": [{"series": "*", "until": "tomorrow"}]}});
    assert!(bed.ns.try_patch(SCHEDULE, "shop", typo).is_err());
}

#[test]
fn a_silence_alerts_until_its_service_is_deleted_and_the_overflow_is_counted() {
    const OVERFLOW: &str = "ThroughputIncidentsOverLimit";
    let bed = Bed::new("deleted");
    let (start, ns) = (now(), &bed.ns.name);
    let load = |service: String, minutes: std::ops::Range<i64>, megabits| {
        let record = |minute| {
            second_of(
                &format!("{ns}/{service}:x"),
                "web",
                start + 60 * minute,
                megabits,
            )
        };
        bed.db.insert(minutes.map(record));
    };
    load("well".into(), -90..30, 480);
    (0..21).for_each(|number| load(format!("s{number}"), -90..-20, 480 + number));
    let port = json!({"ports": [{"port": 80}], "clusterIP": "None"});
    bed.ns.create(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s20"}, "spec": port}),
    );
    let controller = bed.launch().arg("--insert-lag=1").start();
    let prometheus = watch(&controller);
    bed.ns
        .create(schedule("shop", every_second(json!({"jobType": "AUTO"}))));
    let has_it =
        |status: &Value| each(&status["incidents"]).any(|it| it["series"] == format!("{ns}/s20:x"));
    wait_for_status(&bed, "the silences", has_it);
    prometheus.wait_for_alerts(INCIDENT, 20);
    let overflow = prometheus.wait_for_alerts(OVERFLOW, 1).remove(0);
    assert!(
        overflow["annotations"]["summary"]
            .as_str()
            .unwrap()
            .starts_with("1 more")
    );

    bed.ns.delete("Service", "s20");
    prometheus.wait_for_alerts(OVERFLOW, 0);
    controller.restart();
    wait_for_runs(&bed, 2);
    let status = bed.ns.get(SCHEDULE, "shop")["status"].take();
    assert!(
        !has_it(&status) && each(&status["incidents"]).count() == 20,
        "{status}"
    );
}

#[test]
fn a_dead_flow_pipeline_is_one_alert_and_a_broken_schedule_is_another() {
    const NO_FLOWS: &str = "ThroughputFlowsNotArriving";
    let bed = Bed::new("pipeline");
    let minutes = |range: std::ops::Range<i64>| {
        let (start, services) = (now(), ["a/a:http", "b/b:http", "c/c:http"]);
        let records =
            |minute| services.map(|name| second_of(name, "web", start + 60 * minute, 480));
        bed.db.insert(range.flat_map(records));
    };
    minutes(-200..-20);
    let controller = bed.launch().arg("--insert-lag=1").start();
    let prometheus = watch(&controller);
    let spec = with(
        &every_second(json!({"jobType": "AUTO", "aggFlow": "svc"})),
        json!({"schedule": "*/3 * * * * *"}),
    );
    let flows_arrive = |name: &str, status: &str| {
        bed.ns.wait(SCHEDULE, name, "the condition", |found| {
            condition(found, "FlowsArriving")["status"] == status
        })
    };
    for name in ["one", "two"] {
        bed.ns.create(schedule(name, spec.clone()));
        let status = &flows_arrive(name, "False")["status"];
        assert_eq!(each(&status["incidents"]).count(), 0);
    }
    let alert = prometheus.wait_for_alerts(NO_FLOWS, 1).remove(0);
    assert_eq!(
        alert["annotations"]["summary"],
        "No flows reach ClickHouse."
    );
    assert!(
        bed.ns
            .wait_for_event("one", "NoFlows")
            .contains("flow aggregator")
    );

    // One schedule sees the flows come back. The other's older verdict must not keep the alert.
    bed.ns
        .patch(SCHEDULE, "two", json!({"spec": {"schedule": "never"}}));
    minutes(-1..15);
    flows_arrive("one", "True");
    prometheus.wait_for_alerts(NO_FLOWS, 0);
    let stalled = prometheus.wait_for_alerts("ThroughputScheduleNotSucceeding", 1);
    assert_eq!(stalled[0]["labels"]["schedule"], "two");
    prometheus.wait_for_alerts(INCIDENT, 0);
}
