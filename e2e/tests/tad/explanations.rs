//! What a summary says about the cause of an anomaly, and about a job that has no series.

use e2e::tad::flows::{START, connection, metered, with};
use e2e::tad::{Bed, rfc3339};
use serde_json::{Value, json};

use crate::buckets::MBIT;

/// Two hours in which a pod sends `usual` Mbit/s to `data/db:sql`, and `later` in the last 20 minutes.
fn client(pod: &str, ip: &str, usual: u64, later: u64) -> Vec<Value> {
    let rates = (0..120).map(|minute| MBIT * if minute < 100 { usual } else { later });
    let idle = rates.clone().take_while(|rate| *rate == 0).count();
    let flow = with(
        &connection(1),
        json!({"sourcePodName": pod, "sourceIP": ip}),
    );
    metered(&flow, START + 60 * idle as i64, rates.skip(idle))
}

#[test]
fn contributors_are_the_peers_that_changed_and_not_the_largest() {
    let bed = Bed::new("who");
    let _controller = bed.start();
    for records in [
        client("large-0", "192.0.2.1", 100, 100),
        client("batch-7d9c5b6f4-x2k8p", "192.0.2.2", 1, 501),
        client("batch-7d9c5b6f4-bcdfg", "192.0.2.3", 1, 251),
        client("", "198.18.0.9", 0, 250),
        // A rollout moves its traffic to another pod.
        client("web-7d9c5b6f4-x2k8p", "192.0.2.4", 90, 0),
        client("web-58fd6b9c77-bcdfg", "192.0.2.5", 0, 90),
    ] {
        bed.db.insert(records);
    }
    let expected = json!([
        {"workload": "shop/batch", "address": "192.0.2.2", "port": 5432, "share": 0.75, "throughput": 752 * MBIT, "usual": 2 * MBIT},
        {"address": "198.18.0.9", "port": 5432, "share": 0.25, "throughput": 250 * MBIT, "usual": 0},
    ]);
    for (agg_flow, series) in [
        ("svc", "data/db:sql"),
        ("workload", "data/db inbound"),
        ("namespace", "data inbound"),
        ("pod", r#"data/{"app": "db"} inbound"#),
    ] {
        let summary = bed.summary(agg_flow, json!({"jobType": "AUTO", "aggFlow": agg_flow}));
        for list in ["worst", "ongoing"] {
            let mut findings = summary[list].as_array().unwrap().iter();
            let found = findings.find(|one| one["series"] == series).expect(series);
            assert_eq!(found["contributors"], expected, "{summary}");
            assert_eq!(found["since"], rfc3339(START + 100 * 60));
        }
    }
}

#[test]
fn the_contributor_to_a_drop_is_the_peer_that_stopped() {
    let bed = Bed::new("who-left");
    let _controller = bed.start();
    bed.db.insert(client("gone-0", "192.0.2.1", 95, 0));
    bed.db.insert(client("stays-0", "192.0.2.2", 5, 5));
    let summary = bed.summary("drop", json!({"jobType": "AUTO", "aggFlow": "svc"}));
    let peer = json!({"workload": "shop/gone", "address": "192.0.2.1", "port": 5432, "share": 1, "throughput": 0, "usual": 95 * MBIT});
    assert_eq!(summary["worst"][0]["contributors"], json!([peer]));

    for (name, parameters) in [
        ("small", json!({"minThroughput": 2e8})),
        ("brief", json!({"minDuration": "30m"})),
    ] {
        let spec = json!({"jobType": "AUTO", "aggFlow": "svc", "parameters": parameters});
        assert_eq!(bed.summary(name, spec)["anomalies"], 0, "{name}");
    }
}

#[test]
fn a_job_without_series_names_the_filter_and_what_exists() {
    let bed = Bed::new("hints");
    let _controller = bed.start();
    let mut names = (0..).map(|number| format!("case-{number}"));
    let mut check = |fields: Value, reason: &str, words: &[&str]| {
        let spec = with(&json!({"jobType": "AUTO", "aggFlow": "svc"}), fields);
        let warning = &bed.summary(&names.next().unwrap(), spec)["warnings"][0];
        assert_eq!(warning["reason"], reason, "{warning}");
        let message = warning["message"].as_str().unwrap();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    };
    let no_match = "NoFlowsMatch";
    check(json!({}), no_match, &["is empty"]);

    let unlabelled =
        json!({"sourcePodLabels": "", "destinationPodLabels": "", "clusterUUID": "east"});
    bed.db.insert(metered(
        &with(&connection(1), unlabelled),
        START,
        [MBIT; 10],
    ));
    check(
        json!({"aggFlow": "pod"}),
        "NoPodLabels",
        &["recordContents.podLabels", "workload"],
    );
    check(
        json!({"aggFlow": "pod", "jobType": "EWMA", "podLabel": "a"}),
        "NoPodLabels",
        &[],
    );
    check(
        json!({"servicePortName": "db"}),
        no_match,
        &["spec.servicePortName", "10", "data/db:sql"],
    );
    check(json!({"aggFlow": "external"}), no_match, &["spec.aggFlow"]);
    check(
        json!({"nsIgnoreList": ["shop"]}),
        no_match,
        &["spec.nsIgnoreList"],
    );
    check(
        json!({"clusterUUID": "west"}),
        no_match,
        &["spec.clusterUUID", "east"],
    );
    check(
        json!({"aggFlow": "workload", "podNameSpace": "shopp"}),
        no_match,
        &["exist: shop, data"],
    );
    check(
        json!({"startInterval": rfc3339(START + 3600)}),
        no_match,
        &["spec.startInterval", "2024-05-01 00:10:00"],
    );
    check(json!({"interval": "1h"}), "NoWholeBucket", &[]);

    let labelled = with(&connection(1), json!({"clusterUUID": "east"}));
    bed.db.insert(metered(&labelled, START, [MBIT; 10]));
    check(
        json!({"aggFlow": "pod", "podLabel": "app=web"}),
        no_match,
        &["spec.podLabel", r#"exist: "app":"web""#],
    );
}
