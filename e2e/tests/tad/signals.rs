//! What AUTO finds besides a change of the summed bytes, and what it takes for one event.

use e2e::harness::each;
use e2e::tad::Bed;
use e2e::tad::Runs;
use e2e::tad::flows::{START, connection, metered, with};
use serde_json::{Value, json};

use crate::buckets::{MBIT, to};
use crate::series_table::minute;

/// Each finding of `list` as `series reason`.
fn named(list: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut names =
        Vec::from_iter(each(list).map(|it| text(&it["series"]) + " " + &text(&it["reason"])));
    names.sort();
    names
}

fn auto(bed: &Bed, name: &str, kind: &str) -> Value {
    bed.summary(name, json!({"jobType": "AUTO", "aggFlow": kind}))
}

#[test]
fn an_upload_half_open_connections_and_refusals_are_found_beside_steady_bytes() {
    let bed = Bed::new("signals");
    let _controller = bed.start();
    let download = |service: &str| {
        let swap = |mut record: Value| {
            for name in ["DeltaCount", "TotalCount"] {
                record[format!("reverseOctet{name}")] = record[format!("octet{name}")].take();
            }
            record
        };
        bed.db.insert(
            metered(&to(service), START, [400 * MBIT; 180])
                .into_iter()
                .map(swap),
        );
    };
    ["a/upload:x", "a/syn:x", "a/partly:x", "a/quiet:x"]
        .into_iter()
        .for_each(download);
    let upload = (0..180).map(|minute| if minute < 160 { MBIT / 2 } else { 70 * MBIT });
    bed.db.insert(metered(
        &with(&to("a/upload:x"), json!({"sourcePodName": "leak"})),
        START,
        upload,
    ));
    bed.db.sql(&format!(
        "INSERT INTO $db.flows_local (timeInserted, flowStartSeconds, flowEndSeconds, sourceIP, protocolIdentifier,
            tcpState, destinationServicePortName, octetDeltaCount, octetTotalCount)
        WITH {} + number % 300 AS t SELECT t, t, t, '198.18.0.9', 6, 'SYN_SENT', 'a/syn:x', 60, 60 FROM numbers(200000)",
        minute(160)
    ));
    for service in ["a/partly:x", "a/wholly:x"] {
        let mut records = metered(
            &with(&to(service), json!({"sourcePodName": "barred"})),
            START,
            [8 * MBIT; 180],
        );
        (records[160..].iter_mut()).for_each(|it| it["ingressNetworkPolicyRuleAction"] = 2.into());
        bed.db.insert(records);
    }
    let expected = [
        "a/partly:x Refused",
        "a/syn:x HalfOpen",
        "a/upload:x OneWay",
        "a/wholly:x Refused",
    ];
    let job = auto(&bed, "once", "svc");
    assert_eq!(named(&job["worst"]), expected);
    let cause = |series: &str| {
        let found = each(&job["worst"])
            .find(|it| it["series"] == series)
            .unwrap();
        format!("{} {}", found["detail"], found["contributors"][0])
    };
    assert!(
        cause("a/upload:x").contains("uploads of at least 70 Mbit/s, usually 500 kbit/s"),
        "{job}"
    );
    assert!(
        cause("a/upload:x").contains("shop/leak") && cause("a/partly:x").contains("shop/barred")
    );
    assert!(
        cause("a/syn:x").contains("40020 half-open") && cause("a/syn:x").contains("198.18.0.9")
    );
    let wholly = each(&job["ongoing"])
        .find(|it| it["series"] == "a/wholly:x")
        .unwrap();
    assert_eq!(wholly["throughput"], 0, "refused bytes are not delivered");

    // A schedule finds the same, from the series table and from where its last run left off.
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO"}), START);
    assert_eq!(
        named(&runs.at(minute(175))["status"]["summary"]["worst"]),
        expected
    );
    let next = &runs.at(minute(180))["status"]["summary"];
    assert_eq!(
        (&next["anomalies"], named(&next["ongoing"])),
        (&json!(0), expected.map(String::from).into())
    );
}

#[test]
fn an_upload_to_many_addresses_is_one_page_and_a_rotating_address_is_none() {
    let bed = Bed::new("prefixes");
    let _controller = bed.start();
    let outside = |address: String| {
        with(
            &connection(1),
            json!({"flowType": 3, "destinationIP": address}),
        )
    };
    for turn in 0..2 {
        let flow = outside(format!("198.19.1.{turn}"));
        bed.db
            .insert(metered(&flow, minute(240 * turn), [50 * MBIT; 240]));
    }
    // Each of 40 addresses gets 250 MB, which alone is too little to matter.
    let spread = (0..40).map(|host| {
        metered(
            &outside(format!("198.19.2.{host}")),
            minute(300),
            [MBIT * 10 / 3; 10],
        )
    });
    bed.db.insert(spread.flatten());
    bed.db.insert(metered(
        &outside("2001:db8::1".into()),
        minute(400),
        [400 * MBIT; 10],
    ));
    let expected = ["198.19.2.0/24 NewTraffic", "2001:db8::1 NewTraffic"];
    let job = auto(&bed, "once", "external");
    assert_eq!(named(&job["worst"]), expected);
    assert!(each(&job["worst"]).all(|it| it["contributors"][0]["workload"] == "shop/web"));

    let mut runs = Runs::new(
        &bed,
        json!({"jobType": "AUTO", "aggFlow": "external"}),
        START,
    );
    let (mut pages, mut alerts) = (Vec::new(), Vec::new());
    for now in (230..=450).step_by(20) {
        let summary = &runs.at(minute(now))["status"]["summary"];
        pages.extend(named(&summary["worst"]));
        alerts.extend(named(&summary["ongoing"]));
    }
    alerts.dedup();
    assert_eq!([pages, alerts], [expected, expected]);
}

#[test]
fn a_node_or_a_cluster_whose_flows_stop_is_one_incident() {
    let bed = Bed::new("node");
    let _controller = bed.start();
    let load = |service: &str, node: &str, cluster: &str, minutes: usize| {
        let place =
            json!({"sourceNodeName": "front", "destinationNodeName": node, "clusterUUID": cluster});
        bed.db.insert(metered(
            &with(&to(service), place),
            START,
            vec![8 * MBIT; minutes],
        ));
    };
    (0..7).for_each(|number| load(&format!("a/s{number}:x"), "worker-3", "east", 100));
    load("a/alone:x", "worker-4", "east", 100);
    load("a/well:x", "worker-5", "east", 180);
    let job = auto(&bed, "node", "svc");
    assert_eq!(job["anomalies"], 2);
    for list in ["worst", "ongoing"] {
        assert_eq!(
            named(&job[list]),
            ["a/alone:x Silence", "node worker-3 NodeSilent"]
        );
    }
    load("a/far:x", "worker-9", "west", 60);
    let run = Runs::new(&bed, json!({"jobType": "AUTO"}), START).at(minute(170));
    assert_eq!(
        named(&run["status"]["summary"]["ongoing"])[1],
        "cluster west ClusterSilent"
    );
}

#[test]
fn the_incident_with_most_at_stake_comes_first_and_the_rest_are_counted() {
    let bed = Bed::new("stake");
    let _controller = bed.start();
    bed.db
        .insert((0..24).flat_map(|n| metered(&to(&format!("preview/p{n}:x")), START, [MBIT; 100])));
    let rates = (0..130).map(|minute| {
        MBIT * match minute {
            ..100 => 400,
            100..110 => 90,
            _ => 40,
        }
    });
    bed.db.insert(metered(&to("shop/big:x"), START, rates));
    let job = auto(&bed, "all", "svc");
    let first = &job["ongoing"][0];
    let expected = json!({"series": "shop/big:x", "namespace": "shop", "throughput": 40 * MBIT, "algoCalc": 400 * MBIT});
    assert_eq!(
        (first, &job["moreOngoing"]),
        (&with(first, expected), &json!(5))
    );
}
