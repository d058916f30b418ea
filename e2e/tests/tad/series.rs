//! Which flows make which series, and what the rows hold.

use e2e::tad::flows::{SPIKE, SPIKE_AT, START, connection, record, series, spiky, with};
use e2e::tad::{Bed, JOB, now, rfc3339};
use serde_json::{Value, json};

/// The given columns of each row that is an anomaly.
pub fn pick(rows: &[Value], columns: &[&str]) -> Value {
    let anomalies = rows.iter().filter(|row| row["anomaly"] == "true");
    anomalies
        .map(|row| {
            columns
                .iter()
                .map(|column| row[column].clone())
                .collect::<Value>()
        })
        .collect()
}

fn dbscan(fields: Value) -> Value {
    with(&json!({"jobType": "DBSCAN"}), fields)
}

#[test]
fn a_connection_is_judged_in_order_of_time_by_its_largest_record() {
    let bed = Bed::new("rows");
    let (flow, _controller) = (connection(1), bed.start());
    // The series is 0, 0, 0, 16, stored backwards and with a smaller twin of its last record.
    let stored = series(&flow, [0, 0, 0, 16])
        .into_iter()
        .chain([record(&flow, START + 240, 3)]);
    let backwards = stored
        .zip(1..)
        .map(|(row, n)| with(&row, json!({"timeInserted": START - n})));
    bed.db.insert(backwards);

    let rows = bed.run(
        "ewma",
        json!({"jobType": "EWMA", "parameters": {"alpha": 0.25}}),
    );
    let expected = json!({
        "sourceIP": "192.0.2.1", "sourceTransportPort": 1, "destinationIP": "192.0.2.2",
        "destinationTransportPort": 5432, "protocolIdentifier": 6, "flowStartSeconds": START,
        "podNamespace": "", "podLabels": "", "podName": "", "destinationServicePortName": "", "direction": "",
        "flowEndSeconds": START + 240, "throughputStandardDeviation": 8, "aggType": "None",
        "algoType": "EWMA", "algoCalc": 4, "throughput": 16, "anomaly": "true",
    });
    assert_eq!(rows, [expected]);
    let summary = json!({
        "series": 1, "points": 4, "shortSeries": 0, "anomalies": 1,
        "worst": [{
            "series": "192.0.2.1:1 -> 192.0.2.2:5432 TCP", "time": rfc3339(START + 240),
            "throughput": 16, "algoCalc": 4, "reason": "Spike",
        }],
    });
    assert_eq!(bed.ns.get(JOB, "ewma")["status"]["summary"], summary);

    let before = now();
    let mut rows = bed.run("none", json!({"jobType": "ARIMA", "aggFlow": "external"}));
    assert!(rows[0]["flowStartSeconds"].take().as_i64().unwrap() >= before);
    let expected = json!({
        "sourceIP": "None", "sourceTransportPort": 0, "destinationIP": "None",
        "destinationTransportPort": 0, "protocolIdentifier": 0, "flowStartSeconds": null,
        "podNamespace": "None", "podLabels": "None", "podName": "None", "destinationServicePortName": "None",
        "direction": "None", "flowEndSeconds": 0, "throughputStandardDeviation": 0, "aggType": "external",
        "algoType": "ARIMA", "algoCalc": 0, "throughput": 0, "anomaly": "NO ANOMALY DETECTED",
    });
    assert_eq!(rows, [expected]);
}

#[test]
fn each_kind_of_series_sums_the_flows_that_its_filters_choose() {
    let bed = Bed::new("kinds");
    let _controller = bed.start();
    let outside = |port, ip| {
        let nobody = json!({
            "flowType": 3, "destinationIP": ip, "destinationServicePortName": "",
            "destinationPodName": "", "destinationPodNamespace": "", "destinationPodLabels": "",
            "sourcePodName": "cron", "sourcePodNamespace": "jobs", "sourcePodLabels": r#"{"app":"cron"}"#,
        });
        with(&connection(port), nobody)
    };
    let flows = [
        connection(1),
        connection(2),
        outside(3, "198.18.0.1"),
        outside(4, "198.18.0.2"),
    ];
    bed.db.insert(flows.iter().flat_map(spiky));

    let (cron, db, web) = (
        r#"{"app": "cron"}"#,
        r#"{"app": "db"}"#,
        r#"{"app": "web"}"#,
    );
    let service = ["aggType", "destinationServicePortName", "throughput"];
    let external = ["aggType", "destinationIP", "throughput"];
    let pod = ["podNamespace", "podName", "podLabels", "direction"];
    let (port, end) = (["sourceTransportPort"], ["flowEndSeconds"]);
    let names = (1..10_000).map(|number| format!("a-namespace-of-a-tenant-{number}"));
    let long_list: Vec<_> = names.chain(["data".to_owned()]).collect();
    let cases: [(Value, &[&str], Value); _] = [
        (json!({}), &port, json!([[1], [2], [3], [4]])),
        (json!({"nsIgnoreList": long_list}), &port, json!([[3], [4]])),
        (
            json!({"nsIgnoreList": long_list, "aggFlow": "pod"}),
            &pod[2..3],
            json!([[cron]]),
        ),
        (
            json!({"aggFlow": "namespace", "podNameSpace": "data"}),
            &pod,
            json!([["data", "", "", "inbound"]]),
        ),
        (
            json!({"aggFlow": "workload", "podLabel": "cron"}),
            &pod,
            json!([["jobs", "cron", "", "outbound"]]),
        ),
        (json!({"nsIgnoreList": ["data"]}), &port, json!([[3], [4]])),
        (
            json!({"nsIgnoreList": ["x", "jobs"]}),
            &port,
            json!([[1], [2]]),
        ),
        (
            json!({"aggFlow": "svc"}),
            &service,
            json!([["svc", "data/db:sql", 2 * SPIKE]]),
        ),
        (
            json!({"aggFlow": "svc", "servicePortName": "other"}),
            &service,
            json!([]),
        ),
        (
            json!({"aggFlow": "external"}),
            &external[1..2],
            json!([["198.18.0.1"], ["198.18.0.2"]]),
        ),
        (
            json!({"aggFlow": "external", "externalIp": "198.18.0.2"}),
            &external,
            json!([["external", "198.18.0.2", SPIKE]]),
        ),
        (
            json!({"aggFlow": "pod"}),
            &pod[2..],
            json!([[db, "inbound"], [cron, "outbound"], [web, "outbound"]]),
        ),
        (
            json!({"aggFlow": "pod", "podName": "db"}),
            &pod,
            json!([["data", "db", "", "inbound"]]),
        ),
        (
            json!({"aggFlow": "pod", "podName": "db", "podNameSpace": "shop"}),
            &pod,
            json!([]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": r#""APP":"Web""#}),
            &pod,
            json!([["shop", "", web, "outbound"]]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": "app", "podNameSpace": "jobs"}),
            &pod[2..3],
            json!([[cron]]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": "web", "podName": "web"}),
            &pod[1..2],
            json!([["web"]]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": "web", "podName": "db"}),
            &pod,
            json!([]),
        ),
        (
            json!({"aggFlow": "pod", "podName": "db", "endInterval": rfc3339(SPIKE_AT)}),
            &end,
            json!([]),
        ),
        (
            json!({"aggFlow": "pod", "podName": "db", "endInterval": rfc3339(SPIKE_AT + 1)}),
            &end,
            json!([[SPIKE_AT]]),
        ),
        (
            json!({"aggFlow": "svc", "startInterval": rfc3339(START), "endInterval": "9999-12-31T23:59:59Z"}),
            &end,
            json!([[SPIKE_AT]]),
        ),
        (
            json!({"startInterval": rfc3339(START + 1)}),
            &end,
            json!([]),
        ),
    ];
    for (number, (fields, columns, expected)) in cases.into_iter().enumerate() {
        let rows = bed.run(&format!("case-{number}"), dbscan(fields.clone()));
        assert_eq!(pick(&rows, columns), expected, "{fields}");
    }
}

#[test]
fn a_rollout_does_not_split_the_series_of_a_pods_labels() {
    let bed = Bed::new("rollout");
    let _controller = bed.start();
    let revision = |hash: &str| {
        let labels = format!(
            r#"{{"tier":"a","pod-template-hash":"{hash}","app.kubernetes.io/name":"web"}}"#
        );
        spiky(&with(
            &connection(1),
            json!({"sourcePodLabels": labels, "destinationPodLabels": "not json"}),
        ))
    };
    // Both revisions run during the spike.
    bed.db
        .insert([&revision("old")[..21], &revision("new")[20..]].concat());

    let rows = bed.run("labels", dbscan(json!({"aggFlow": "pod"})));
    let cleaned = r#"{"app.kubernetes.io/name": "web", "tier": "a"}"#;
    assert_eq!(
        pick(&rows, &["podLabels", "throughput"]),
        json!([["", 2 * SPIKE], [cleaned, 2 * SPIKE]])
    );
    let summary = &bed.ns.get(JOB, "labels")["status"]["summary"];
    assert_eq!([&summary["series"], &summary["points"]], [2, 60]);
}

#[test]
fn text_in_a_spec_is_matched_as_it_is() {
    let bed = Bed::new("text");
    let _controller = bed.start();
    let odd = "a' OR 1=1 --\\ \"?\" ?fields %_ {x:String} {cluster} `é`\n\0 */";
    let columns = [
        "destinationServicePortName",
        "destinationIP",
        "sourcePodName",
        "sourcePodNamespace",
    ];
    let mut flow = with(
        &connection(1),
        json!({"flowType": 3, "sourcePodLabels": odd}),
    );
    columns.iter().for_each(|column| flow[column] = json!(odd));
    bed.db.insert(
        [flow, with(&connection(2), json!({"flowType": 3}))]
            .iter()
            .flat_map(spiky),
    );

    let cases = [
        (
            json!({"aggFlow": "svc", "servicePortName": odd}),
            "destinationServicePortName",
            json!([[odd]]),
        ),
        (
            json!({"aggFlow": "external", "externalIp": odd}),
            "destinationIP",
            json!([[odd]]),
        ),
        (
            json!({"aggFlow": "pod", "podName": odd, "podNameSpace": odd, "podLabel": odd}),
            "podName",
            json!([[odd]]),
        ),
        (
            json!({"nsIgnoreList": [odd]}),
            "sourceTransportPort",
            json!([[2]]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": "w_b"}),
            "podLabels",
            json!([]),
        ),
        (
            json!({"aggFlow": "pod", "podLabel": "app%web"}),
            "podLabels",
            json!([]),
        ),
    ];
    for (number, (fields, column, expected)) in cases.into_iter().enumerate() {
        let rows = bed.run(&format!("case-{number}"), dbscan(fields.clone()));
        assert_eq!(pick(&rows, &[column]), expected, "{fields}");
    }
}

#[test]
fn zeros_constants_single_points_and_huge_values_give_finite_rows() {
    let bed = Bed::new("edges");
    let _controller = bed.start();
    let huge: Vec<u64> = (0..60)
        .map(|n| if n == 50 { u64::MAX } else { n % 3 })
        .collect();
    let shapes = [vec![0; 60], vec![7; 60], vec![5], huge.clone(), huge];
    bed.db.insert(
        (1..)
            .zip(shapes)
            .flat_map(|(port, values)| series(&connection(port), values)),
    );

    for algorithm in ["EWMA", "ARIMA", "DBSCAN", "AUTO"] {
        let name = algorithm.to_lowercase();
        let rows = bed.run(
            &name,
            json!({"jobType": algorithm, "aggFlow": "connection"}),
        );
        let is_finite = |row: &Value| {
            row["algoCalc"].is_number() && row["throughputStandardDeviation"].is_number()
        };
        assert!(rows.iter().all(is_finite), "{rows:?}");
        // AUTO knows that no network carries so much.
        let is_huge = |row: &Value| row["throughput"].as_f64() == Some(u64::MAX as f64);
        assert_eq!(rows.iter().any(is_huge), algorithm != "AUTO", "{algorithm}");
        let summary = &bed.ns.get(JOB, &name)["status"]["summary"];
        assert_eq!([&summary["series"], &summary["shortSeries"]], [5, 1]);
    }
    let summed = bed.run("sum", dbscan(json!({"aggFlow": "svc"})));
    assert_eq!(
        summed[0]["throughput"].as_f64(),
        Some(2.0 * u64::MAX as f64)
    );
}

#[test]
fn of_a_series_past_the_limit_the_newest_points_are_judged() {
    let bed = Bed::new("long");
    let _controller = bed.start();
    bed.db.sql(&format!(
        "INSERT INTO $db.flows_local (flowEndSeconds, sourceIP, throughput)
        SELECT {START} + number, '192.0.2.1', if(number IN (5, 1000005), {SPIKE}, 7) FROM numbers(1000010)"
    ));
    let summary = bed.summary(
        "long",
        json!({"jobType": "EWMA", "parameters": {"threshold": 400}}),
    );
    assert_eq!([&summary["points"], &summary["anomalies"]], [1_000_000, 1]);
    assert_eq!(summary["worst"][0]["time"], rfc3339(START + 1_000_005));
    assert_eq!(summary["warnings"][0]["reason"], "SeriesTooLong");
}
