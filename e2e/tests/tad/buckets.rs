//! From flow records to the rate in each bucket.

use e2e::tad::flows::{START, connection, metered, spiky, with};
use e2e::tad::{Bed, now, rfc3339};
use serde_json::{Value, json};

use crate::series::pick;

pub const MBIT: u64 = 1_000_000;

/// A job that flags every bucket, so that its rows are the series themselves.
pub fn every_bucket(fields: Value) -> Value {
    let all = json!({
        "jobType": "DBSCAN", "parameters": {"minSamples": 1_000_000}, "aggFlow": "svc", "interval": "1m",
    });
    with(&all, fields)
}

pub fn to(service: &str) -> Value {
    with(
        &connection(1),
        json!({"destinationServicePortName": service}),
    )
}

/// The minute after `START` at which each of a Service's buckets ends, and its Mbit/s.
pub fn rates(rows: &[Value], service: &str) -> Vec<(i64, f64)> {
    let theirs = (rows.iter()).filter(|row| row["destinationServicePortName"] == service);
    let rates = theirs.map(|row| {
        let minute = (row["flowEndSeconds"].as_i64().unwrap() - START) / 60;
        (minute, row["throughput"].as_f64().unwrap() / 1e6)
    });
    rates.collect()
}

/// The only record of a connection that is open between two seconds after `START`.
fn short(service: &str, opened: i64, closed: i64, [sent, got]: [u64; 2]) -> Value {
    let record = json!({
        "flowStartSeconds": START + opened, "flowEndSeconds": START + closed, "flowEndReason": 3,
        "octetDeltaCount": sent, "octetTotalCount": sent,
        "reverseOctetDeltaCount": got, "reverseOctetTotalCount": got,
    });
    with(&to(service), record)
}

#[test]
fn bytes_of_both_directions_go_to_the_buckets_in_which_they_passed() {
    let bed = Bed::new("spread");
    let _controller = bed.start();
    let minute = MBIT * 60 / 8;
    // It opens long before the window, and its records end at second 15.
    bed.db
        .insert(metered(&to("steady"), START - 585, [8 * MBIT; 30]));
    bed.db.insert([
        short("short", 45, 105, [minute, 3 * minute]),
        short("short", 180, 180, [5 * minute, 0]),
        short("short", 180, 180, [0, 0]),
    ]);
    // Its last record covers a quarter of a minute.
    let mut closing = metered(&to("closing"), START - 60, [4 * MBIT, 4 * MBIT, MBIT]);
    closing[2] = with(
        &closing[2],
        json!({"flowEndSeconds": START + 75, "flowEndReason": 3}),
    );
    bed.db.insert(closing);

    let window = json!({"startInterval": rfc3339(START), "endInterval": rfc3339(START + 330)});
    let rows = bed.run("minutes", every_bucket(window.clone()));
    let from_one = |rates: [f64; 5]| (1..).zip(rates).collect::<Vec<_>>();
    assert_eq!(rates(&rows, "steady"), from_one([8.0; 5]));
    assert_eq!(rates(&rows, "short"), from_one([1.0, 3.0, 0.0, 5.0, 0.0]));
    assert_eq!(rates(&rows, "closing"), from_one([4.0, 1.0, 0.0, 0.0, 0.0]));
    let wide = every_bucket(with(&window, json!({"interval": "5m"})));
    assert_eq!(rates(&bed.run("wide", wide), "short"), [(5, 1.8)]);
}

#[test]
fn a_wrong_count_is_no_traffic_and_leaves_no_hole() {
    let bed = Bed::new("wrong");
    let _controller = bed.start();
    let absurd = u64::MAX / 5;
    for service in ["wrapped", "wrapped-to-zero", "restarted"] {
        let mut records = metered(&to(service), START + 20, [8 * MBIT; 30]);
        let fault = match service {
            "wrapped" => json!({"octetDeltaCount": u64::MAX - 99, "throughput": absurd}),
            "wrapped-to-zero" => json!({"octetDeltaCount": 0, "throughput": absurd}),
            _ => json!({"octetDeltaCount": records[15]["octetTotalCount"]}),
        };
        records[15] = with(&records[15], fault);
        bed.db.insert(records);
    }
    let rows = bed.run("all", every_bucket(json!({})));
    assert_eq!(rows.len(), 3 * 26);
    assert!(
        rows.iter().all(|row| row["throughput"] == 8 * MBIT),
        "{rows:?}"
    );
}

#[test]
fn a_dead_pipeline_is_no_silence_and_a_fresh_bucket_waits() {
    let bed = Bed::new("pipeline");
    let _controller = bed.start();
    let minutes = (0..120).map(|minute| {
        if (60..90).contains(&minute) {
            0
        } else {
            8 * MBIT
        }
    });
    bed.db.insert(metered(&to("a"), START, minutes));
    let rows = bed.run("gap", every_bucket(json!({})));
    assert!(rows.len() > 75 && rows.iter().all(|row| row["throughput"] == 8 * MBIT));
    let auto = json!({"jobType": "AUTO", "aggFlow": "svc"});
    let stale = bed.summary("stale", auto.clone());
    assert_eq!(
        (&stale["anomalies"], &stale["flowsArriving"]),
        (&json!(0), &json!(false))
    );
    assert_eq!(stale["lastFlowTime"], rfc3339(START + 120 * 60));

    let before = now();
    bed.db.insert(metered(&to("b"), before - 600, [MBIT; 10]));
    let fresh = bed.summary(
        "fresh",
        with(&auto, json!({"startInterval": rfc3339(before - 900)})),
    );
    let until: jiff::Timestamp = fresh["judgedUntil"].as_str().unwrap().parse().unwrap();
    assert!(
        (before - 210..=now() - 135).contains(&until.as_second()),
        "{fresh}"
    );
    assert_eq!(fresh["flowsArriving"], true);
}

#[test]
fn a_workload_keeps_its_series_when_its_pods_are_replaced() {
    let bed = Bed::new("identity");
    let _controller = bed.start();
    let long = "a".repeat(50);
    let pods = [
        (
            "web-7d9c5b6f4-x2k8p",
            r#"{"app":"web","pod-template-hash":"7d9c5b6f4","version":"1"}"#,
        ),
        (
            "web-58fd6b9c77-bcdfg",
            r#"{"app":"web","app.kubernetes.io/version":"2"}"#,
        ),
        (
            "dump-29017500-q4w7z",
            r#"{"controller-uid":"1","job-name":"dump-29017500"}"#,
        ),
        (
            "dump-29018940-2-zzzzz",
            r#"{"controller-uid":"2","job-name":"dump-29018940"}"#,
        ),
        ("node-exporter-x7k2p", r#"{"app":"node"}"#),
        (
            "redis-cache-0",
            r#"{"app":"node","batch.kubernetes.io/job-name":"x"}"#,
        ),
        ("redis-cache-12", ""),
        ("kube-proxy", ""),
        (&format!("{long}-7d9c5b6x2k8p"), ""),
        (&format!("{long}-58fd6b9bcdfg"), ""),
    ];
    for (name, labels) in pods {
        let flow = with(
            &connection(1),
            json!({"sourcePodName": name, "sourcePodLabels": labels}),
        );
        bed.db.insert(metered(&flow, START, [MBIT; 10]));
    }
    let outbound = |agg_flow: &str, column: &str| {
        let spec = json!({
            "aggFlow": agg_flow, "startInterval": rfc3339(START + 240), "endInterval": rfc3339(START + 300),
        });
        let mut rows = bed.run(agg_flow, every_bucket(spec));
        rows.retain(|row| row["direction"] == "outbound" && row["aggType"] == agg_flow);
        pick(&rows, &[column, "throughput"])
    };
    let (one, two) = (MBIT, 2 * MBIT);
    assert_eq!(
        outbound("workload", "podName"),
        json!([
            [long, two],
            ["dump", two],
            ["kube-proxy", one],
            ["node-exporter", one],
            ["redis-cache", two],
            ["web", two]
        ])
    );
    assert_eq!(
        outbound("pod", "podLabels"),
        json!([
            [r#"{"app": "node"}"#, two],
            [r#"{"app": "web"}"#, two],
            [r#"{"job-name": "dump"}"#, two]
        ])
    );
    assert_eq!(
        outbound("namespace", "podNamespace"),
        json!([["shop", 10 * MBIT]])
    );
}

#[test]
fn two_clusters_are_added_only_when_asked() {
    let bed = Bed::new("clusters");
    let _controller = bed.start();
    for (cluster, rate) in [("aaaaaaaa-1", MBIT), ("bbbbbbbb-2", 2 * MBIT)] {
        let flow = with(&to("a"), json!({"clusterUUID": cluster}));
        bed.db.insert(metered(&flow, START, [rate; 10]));
    }
    for (kind, interval) in [("buckets", json!("1m")), ("points", Value::Null)] {
        for (number, (cluster, expected)) in [
            ("", vec![1.0, 2.0]),
            ("bbbbbbbb-2", vec![2.0]),
            ("*", vec![3.0]),
        ]
        .into_iter()
        .enumerate()
        {
            let spec = every_bucket(json!({"clusterUUID": cluster, "interval": interval}));
            let rates = rates(&bed.run(&format!("{kind}-{number}"), spec), "a");
            let fifth = rates.iter().filter(|(minute, _)| *minute == 5);
            assert_eq!(
                fifth.map(|(_, rate)| *rate).collect::<Vec<_>>(),
                expected,
                "{kind}"
            );
        }
    }
    let summary = bed.summary("apart", every_bucket(json!({})));
    assert_eq!(summary["warnings"][0]["reason"], "SeveralClusters");
    let worst = &summary["worst"][0];
    let cluster = if worst["throughput"] == MBIT {
        "a @aaaaaaaa"
    } else {
        "a @bbbbbbbb"
    };
    assert_eq!(worst["series"], cluster);
}

#[test]
fn a_table_without_byte_counts_has_theias_points_and_a_warning() {
    let bed = Bed::new("no-bytes");
    bed.db.insert(spiky(&connection(1)));
    bed.db.sql(
        "CREATE TABLE $db.old ENGINE = MergeTree ORDER BY flowEndSeconds AS
        SELECT * EXCEPT 'ctet|reverse|clusterUUID|flowEndReason' FROM $db.flows_local",
    );
    bed.db.grant_all();
    // The first has the columns, with nothing in them.
    for table in ["flows", "old"] {
        let _controller = bed.launch().env("FLOWS_TABLE", table).start();
        let summary = bed.summary(table, json!({"jobType": "AUTO", "aggFlow": "svc"}));
        assert_eq!([&summary["points"], &summary["anomalies"]], [30, 1]);
        assert_eq!(summary["warnings"][0]["reason"], "NoByteColumns");
        assert_eq!(
            summary["worst"][0]["contributors"][0]["workload"],
            "shop/web"
        );
    }
}

#[test]
fn records_at_a_slower_pace_need_their_flag_and_say_so() {
    let bed = Bed::new("pace");
    let bytes = MBIT * 300 / 8;
    let records = (0..120).map(|minute| short("a", 60 * minute, 60 * minute + 300, [bytes, 0]));
    bed.db.insert(records);
    let controller = bed.start();
    let summary = bed.summary("unaware", every_bucket(json!({})));
    assert_eq!(summary["warnings"][0]["reason"], "RecordsTooLong");
    drop(controller);
    let _controller = bed.launch().env("FLOW_RECORD_INTERVAL", "300").start();
    let rows = bed.run("aware", every_bucket(json!({})));
    assert!(rows.len() > 100 && rows.iter().all(|row| row["throughput"] == 5 * MBIT));
}
