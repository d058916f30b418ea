//! Schedules, and what each run reports.

use e2e::harness::{condition, name_of, wait_until};
use e2e::tad::flows::{SPIKE, SPIKE_AT, START, connection, record, spiky, with};
use e2e::tad::{Bed, JOB, SCHEDULE, completed, id_of, job, now, schedule};
use jiff::Timestamp;
use serde_json::{Value, json};

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

#[test]
fn consecutive_windows_report_each_anomaly_once_whenever_its_flows_arrive() {
    let bed = Bed::new("windows");
    let _controller = bed.start();
    let (flow, cutoff) = (connection(1), |run: i64| START + 3600 * run);
    let late = |at: i64, throughput, run| {
        with(
            &record(&flow, at, throughput),
            json!({"timeInserted": cutoff(run) - 1}),
        )
    };
    bed.db.insert(spiky(&flow).into_iter().chain([
        // For the second run: more of the spike that is known, and a flow that makes a new one.
        late(SPIKE_AT, SPIKE, 2),
        late(START + 600, 4 * SPIKE, 2),
        // For the third: a record exactly on the line, and one that is stored before it ends.
        record(&flow, cutoff(2), 6 * SPIKE),
        late(cutoff(2) + 60, 8 * SPIKE, 2),
    ]));
    for kind in ["", "svc"] {
        let reported = [1, 2, 3, 4].map(|run| {
            let mark = |run| json!({"insertedBefore": time(cutoff(run)), "endedBefore": time(cutoff(run))});
            // The connection began before this.
            let mut window = json!({"learnFrom": time(START + 120), "until": mark(run)});
            if run > 1 {
                window["since"] = mark(run - 1);
            }
            let spec = json!({"jobType": "DBSCAN", "aggFlow": kind, "incremental": window});
            let rows = bed.run(&format!("run{kind}-{run}"), spec);
            rows.iter().map(|row| row["flowEndSeconds"].as_i64().unwrap()).collect::<Vec<_>>()
        });
        let nothing = vec![];
        assert_eq!(
            reported,
            [
                vec![SPIKE_AT],
                vec![START + 600],
                vec![cutoff(2), cutoff(2) + 60],
                nothing
            ]
        );
    }
}

#[test]
fn a_run_waits_until_its_cutoff_has_passed_on_clickhouses_clock() {
    let bed = Bed::new("clock");
    let _controller = bed.start();
    let until = json!({"insertedBefore": time(now() + 3600), "endedBefore": time(now())});
    bed.ns.create(job(
        "early",
        json!({"jobType": "AUTO", "incremental": {"learnFrom": time(START), "until": until}}),
    ));
    bed.ns.wait(JOB, "early", "the wait", |job| {
        condition(job, "Complete")["reason"] == "ClockBehind"
    });
}

#[test]
fn a_schedule_alerts_once_catches_up_in_one_run_and_drops_old_runs_with_their_rows() {
    let bed = Bed::new("schedule");
    let flow = |port| with(&connection(port), json!({"flowStartSeconds": now() - 3600}));
    bed.db.insert(spiky(&flow(1)));
    let controller = bed.launch().arg("--sweep-interval=2").start();
    let template = json!({"metadata": {"labels": {"team": "net"}}, "spec": {"jobType": "DBSCAN"}});
    let spec =
        json!({"schedule": "* * * * * *", "successfulJobsHistoryLimit": 100, "template": template});
    bed.ns.create(schedule("often", spec));
    let status = || bed.ns.get(SCHEDULE, "often")["status"].clone();
    let metric = |name: &str| {
        let labels = format!(
            r#"{{schedule_namespace="{}",schedule="often"}}"#,
            bed.ns.name
        );
        controller.metric(&format!("tad_controller_schedule_{name}{labels}"))
    };

    assert!(
        bed.ns
            .wait_for_event("often", "AnomaliesFound")
            .contains("192.0.2.1:1 ->")
    );
    wait_until("a third run", || {
        status()["lastEndedRun"].as_i64() >= Some(3)
    });
    assert_eq!(metric("anomalies_total"), Some(1.0));
    assert_eq!(bed.db.rows_where("anomaly = 'true'").len(), 1);

    // While ClickHouse refuses, one run waits and no other starts.
    bed.db.spoil_password();
    let delayed = bed.ns.wait(SCHEDULE, "often", "the delay", |found| {
        condition(found, "Ready")["reason"] == "RunDelayed"
    });
    let runs = || bed.ns.list(JOB, "team=net");
    let before = runs().len();
    let passes = || {
        controller
            .metric("tad_controller_schedule_runs_total")
            .unwrap()
    };
    let (passes_before, second) = (passes(), now());
    wait_until("a run to be due", || {
        now() > second + 1 && passes() > passes_before + 2.0
    });
    assert_eq!(runs().len(), before);

    controller.kill();
    let arrived = now();
    bed.db.insert(
        spiky(&flow(2))
            .iter()
            .map(|row| with(row, json!({"timeInserted": arrived}))),
    );
    bed.db.mend_password();
    wait_until("several runs to be missed", || now() > arrived + 6);
    controller.restart();
    let stuck = delayed["status"]["active"].as_str().unwrap();
    let (prefix, number) = stuck.rsplit_once('-').unwrap();
    let next = completed(
        &bed.ns,
        &format!("{prefix}-{}", number.parse::<u32>().unwrap() + 1),
    );
    assert_eq!(bed.db.rows(id_of(&next))[0]["sourceTransportPort"], 2);
    assert_eq!(
        next["spec"]["incremental"]["since"],
        bed.ns.get(JOB, stuck)["spec"]["incremental"]["until"]
    );
    wait_until("the gauges", || {
        metric("last_success_timestamp_seconds") > Some(arrived as f64)
    });
    assert!(metric("success_deadline_timestamp_seconds") > Some(arrived as f64));
    assert_eq!(bed.db.rows_where("anomaly = 'true'").len(), 2);

    bed.ns.patch(
        SCHEDULE,
        "often",
        json!({"spec": {"suspend": true, "successfulJobsHistoryLimit": 1}}),
    );
    // The two runs that found something stay, whatever the limit says.
    let found = |run: &&Value| run["status"]["summary"]["anomalies"] == 1;
    let newest = || format!("-{}", status()["lastRun"]);
    wait_until("only they and the newest to be left", || {
        let is_kept = |run: &Value| found(&run) || name_of(run).ends_with(&newest());
        status()["active"].is_null() && runs().iter().all(is_kept)
    });
    assert_eq!(runs().iter().filter(found).count(), 2);
    assert_eq!(bed.db.rows_where("anomaly = 'true'").len(), 2);
    bed.ns.patch(
        SCHEDULE,
        "often",
        json!({"spec": {"keepAnomaliesFor": "0s"}}),
    );
    wait_until("one run to be left", || {
        status()["active"].is_null() && runs().len() == 1
    });
    let ids = || bed.db.sql("SELECT DISTINCT id FROM $db.tadetector");
    wait_until("only its rows to be left", || {
        ids().lines().all(|id| id == id_of(&runs()[0]))
    });
    assert!(name_of(&runs()[0]).ends_with(&format!("-{}", status()["lastRun"])));
    assert_eq!(metric("success_deadline_timestamp_seconds"), None);
    controller.assert_at_rest();

    // The garbage collector follows this reference when the schedule is deleted.
    assert_eq!(runs()[0]["metadata"]["ownerReferences"][0]["name"], "often");
    bed.ns.delete(SCHEDULE, "often");
    wait_until("its metrics to go", || {
        !controller.metrics().contains("often")
    });
}

#[test]
fn a_bad_line_zone_or_duration_is_named_in_a_condition_until_it_is_mended() {
    let bed = Bed::new("bad-schedule");
    let _controller = bed.start();
    let good = json!({"schedule": "@yearly", "timeZone": "Asia/Kolkata", "lookback": "7d", "template": {"spec": {"jobType": "AUTO"}}});
    let ready = |found: &Value| condition(found, "Ready").clone();
    for (field, value) in [
        ("schedule", "every day"),
        ("timeZone", "CEST+2"),
        ("lookback", "a week"),
    ] {
        let name = field.to_lowercase();
        bed.ns
            .create(schedule(&name, with(&good, json!({field: value}))));
        let bad = ready(&bed.ns.wait(SCHEDULE, &name, "the condition", |found| {
            ready(found)["status"] == "False"
        }));
        let message = bad["message"].as_str().unwrap();
        assert!(
            message.starts_with(&format!("spec.{field} ")) && message.contains(value),
            "{message}"
        );
        assert_eq!(bed.ns.wait_for_event(&name, "InvalidSpec"), message);

        bed.ns.patch(SCHEDULE, &name, json!({"spec": good}));
        let mended = bed.ns.wait(SCHEDULE, &name, "Ready", |found| {
            ready(found)["status"] == "True"
        });
        assert_eq!(ready(&mended)["observedGeneration"], 2);
    }
}
