//! The small tables of flow records in `$REFERENCE_DIR/cases/tad`, each with its known answer.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use e2e::tad::Bed;
use e2e::tad::flows::with;
use serde_json::{Value, json};

use crate::buckets::every_bucket;

fn second(time: &str) -> i64 {
    let time: jiff::Timestamp = format!("2025-03-{time}:00Z").parse().unwrap();
    time.as_second()
}

fn load(bed: &Bed, case: &str) {
    let folder = PathBuf::from(std::env::var_os("REFERENCE_DIR").expect("$REFERENCE_DIR"));
    let records = std::fs::read_to_string(folder.join(format!("cases/tad/{case}.tsv")));
    bed.db.sql("TRUNCATE TABLE $db.flows_local");
    bed.db
        .insert_text("flows", "TSVWithNames", records.unwrap());
}

/// The anomalies that AUTO finds before `end`.
fn anomalies(bed: &Bed, case: &str, agg_flow: &str, end: &str) -> Vec<Value> {
    load(bed, case);
    let spec = json!({"jobType": "AUTO", "aggFlow": agg_flow, "endInterval": format!("2025-03-{end}:00Z")});
    let mut rows = bed.run(&format!("{case}-{agg_flow}"), spec);
    rows.retain(|row| row["anomaly"] == "true");
    rows
}

#[track_caller]
fn assert_one(rows: &[Value], key: Value, times: [&str; 2], mbits: RangeInclusive<f64>) {
    assert_eq!(rows.len(), 1, "{rows:?}");
    let [from, to] = times.map(second);
    assert_eq!(rows[0], with(&rows[0], key));
    assert!(
        (from..=to).contains(&rows[0]["flowEndSeconds"].as_i64().unwrap()),
        "{rows:?}"
    );
    assert!(
        mbits.contains(&(rows[0]["throughput"].as_f64().unwrap() / 1e6)),
        "{rows:?}"
    );
}

#[test]
#[ignore = "needs $REFERENCE_DIR"]
fn reference_cases_have_their_right_answers() {
    let bed = Bed::new("cases");
    let _controller = bed.start();
    let run = |case, agg_flow| anomalies(&bed, case, agg_flow, "04T11:00");
    let (soon, ledger) = (
        ["04T10:30", "04T10:40"],
        json!({"destinationServicePortName": "bank/ledger:rpc"}),
    );
    assert_one(&run("silence", "svc"), ledger.clone(), soon, 0.0..=1.0);
    assert_one(&run("reply-bytes", "svc"), json!({}), soon, 60.0..=90.0);
    assert_one(
        &run("sub-second", "svc"),
        json!({}),
        ["04T10:30", "04T10:33"],
        4.3..=4.5,
    );
    assert_one(&run("wrapped-counter", "svc"), ledger, soon, 60.0..=90.0);
    let address = json!({"destinationIP": "192.0.2.99"});
    assert_one(
        &run("new-address", "external"),
        address,
        ["04T10:30", "04T10:37"],
        250.0..=420.0,
    );
    assert_eq!(run("node-restart", "svc"), [] as [Value; 0]);

    assert_eq!(
        anomalies(&bed, "steady", "svc", "04T10:30"),
        [] as [Value; 0]
    );
    let buckets = bed.run("steady-buckets", every_bucket(json!({})));
    let is_twelve = |row: &Value| (11.5e6..12.5e6).contains(&row["throughput"].as_f64().unwrap());
    assert!(
        buckets.len() > 80 && buckets.iter().all(is_twelve),
        "{buckets:?}"
    );

    for agg_flow in ["pod", "external"] {
        let mut rows = anomalies(&bed, "nightly-job", agg_flow, "08T00:00");
        rows.retain(|row| row["flowEndSeconds"].as_i64() >= Some(second("06T00:00")));
        assert_one(&rows, json!({}), ["07T16:00", "07T16:10"], 200.0..=320.0);
        let job = bed
            .ns
            .get(e2e::tad::JOB, &format!("nightly-job-{agg_flow}"));
        assert_eq!(job["status"]["summary"]["series"], 1);
    }
}
