//! The series table, through runs whose windows the tests choose, so that days pass in seconds.

use e2e::tad::flows::{START, metered, with};
use e2e::tad::traffic::{DAY, Incident, Shop, Trouble};
use e2e::tad::{Bed, ClickHouse, Runs, SCHEDULE, id_of, manual_grants};
use serde_json::{Value, json};

use crate::buckets::{MBIT, every_bucket, rates, to};

pub fn expire(bed: &Bed, before: i64) {
    bed.db.sql(&format!(
        "ALTER TABLE $db.flows_local DELETE WHERE timeInserted < {before} SETTINGS mutations_sync = 2"
    ));
}

pub fn minute(number: i64) -> i64 {
    START + 60 * number
}

#[test]
fn retries_late_flows_and_expiry_neither_lose_nor_double_a_bucket() {
    let bed = Bed::new("once");
    let _controller = bed.start();
    bed.db
        .insert(metered(&to("a"), START + 20, [8 * MBIT; 120]));
    // These are of minutes 41 and 42, and come half an hour late.
    let late = metered(&to("a"), minute(40), [MBIT; 2]).into_iter();
    bed.db
        .insert(late.map(|record| with(&record, json!({"timeInserted": minute(72)}))));

    let mut runs = Runs::new(&bed, every_bucket(json!({})), START);
    let mut judged = Vec::new();
    for now in [31, 58, 77, 110] {
        runs.lost(minute(now) - 30);
        judged.extend(rates(&bed.db.rows(id_of(&runs.at(minute(now)))), "a"));
        // In the middle of a slot that the next run reads again.
        expire(&bed, minute(now - 3));
    }
    assert_eq!(
        judged,
        (3..=107).map(|minute| (minute, 8.0)).collect::<Vec<_>>()
    );

    (runs.since, runs.report_from) = (Value::Null, Value::Null);
    let remembered = rates(&bed.db.rows(id_of(&runs.at(minute(110)))), "a");
    let rate = |minute| if [41, 42].contains(&minute) { 9.0 } else { 8.0 };
    assert_eq!(
        remembered,
        (3..=107)
            .map(|minute| (minute, rate(minute)))
            .collect::<Vec<_>>()
    );

    // The same spec without its owner has only the flows, which are nearly gone.
    let copy = runs.lost(minute(110))["spec"].take();
    assert!(bed.run("by-hand", copy).len() < 5);
}

#[test]
fn a_spike_that_arrives_late_is_reported_once() {
    let bed = Bed::new("late");
    let _controller = bed.start();
    bed.db.insert(metered(&to("a"), START, [8 * MBIT; 240]));
    let late = metered(&to("a"), minute(150), [80 * MBIT; 8]).into_iter();
    bed.db
        .insert(late.map(|record| with(&record, json!({"timeInserted": minute(190)}))));
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO", "aggFlow": "svc"}), START);
    let found =
        [180, 195, 196].map(|now| runs.at(minute(now))["status"]["summary"]["anomalies"].take());
    assert_eq!(found, [0, 1, 0]);
}

#[test]
fn a_quiet_run_costs_no_row_and_no_mutation() {
    let bed = Bed::new("quiet");
    let _controller = bed.start();
    bed.db.insert(metered(&to("a"), START, [8 * MBIT; 60]));
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO"}), START);
    for now in 50..54 {
        let run = runs.at(minute(now));
        bed.ns.delete(e2e::tad::JOB, e2e::harness::name_of(&run));
    }
    let written = "SELECT DISTINCT table FROM system.parts WHERE database = '$db' ORDER BY table";
    assert_eq!(bed.db.sql(written), "flows_local\ntadetector_series");
}

#[test]
fn a_pause_longer_than_the_retention_is_judged_and_expired_flows_are_named() {
    let bed = Bed::new("pause");
    let _controller = bed.start();
    let rates = (0..900).map(|minute| {
        if (100..110).contains(&minute) {
            90 * MBIT
        } else {
            MBIT
        }
    });
    bed.db.insert(metered(&to("a"), START, rates));
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO"}), START);
    bed.ns
        .patch(SCHEDULE, "owner", json!({"spec": {"retention": "2h"}}));
    runs.at(minute(60));
    let summary = &runs.at(minute(360))["status"]["summary"];
    assert_eq!(
        [&summary["anomalies"], &summary["warnings"]],
        [&json!(1), &Value::Null]
    );
    expire(&bed, minute(600));
    let warning = &runs.at(minute(700))["status"]["summary"]["warnings"][0];
    assert_eq!(warning["reason"], "NotJudged");
    assert!(
        warning["message"]
            .as_str()
            .unwrap()
            .contains("06:00:00Z to 2024-05-01T10:00")
    );
}

#[test]
fn a_spike_that_a_shard_held_back_is_reported_once() {
    let bed = Bed::new("held");
    let _controller = bed.start();
    bed.db.insert(metered(&to("a"), START, [8 * MBIT; 240]));
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO"}), START);
    runs.at(minute(180));
    bed.db
        .insert(metered(&to("a"), minute(150), [80 * MBIT; 8]));
    let found = [181, 182].map(|now| runs.at(minute(now))["status"]["summary"]["anomalies"].take());
    assert_eq!(found, [1, 0]);
}

#[test]
fn runs_read_only_the_new_buckets_and_an_outage_outlives_restarts_and_its_schedule() {
    let bed = Bed::new("outage");
    let controller = bed.start();
    bed.db
        .insert(metered(&to("shop/well:x"), START, vec![8 * MBIT; 6000]));
    bed.db
        .insert(metered(&to("shop/dead:x"), START, [8 * MBIT; 600]));
    let template = json!({"jobType": "AUTO"});
    let mut runs = Runs::new(&bed, template.clone(), START);
    let mut summary = |now| runs.at(minute(now))["status"]["summary"].take();
    assert_eq!(summary(590)["points"], 2 * 585);
    let first = summary(610);
    assert_eq!([&first["points"], &first["anomalies"]], [2 * 35, 1]);
    let outage = |summary: Value| {
        ["series", "reason", "since", "algoCalc"].map(|it| summary["ongoing"][0][it].clone())
    };
    let expected = outage(first);
    assert_eq!(expected[..2], ["shop/dead:x", "Silence"]);
    for now in (1200..=4800).step_by(600) {
        assert_eq!(outage(summary(now)), expected, "minute {now}");
        expire(&bed, minute(now - 60));
    }
    controller.restart();
    assert_eq!(outage(summary(4810)), expected);
    bed.ns.delete(SCHEDULE, "owner");
    let again = Runs::new(&bed, template, minute(4820)).at(minute(4830));
    assert_eq!(outage(again["status"]["summary"].clone()), expected);
}

#[test]
fn without_the_right_to_create_the_table_a_run_learns_from_the_flows_and_says_so() {
    let grants = manual_grants()[..2]
        .concat()
        .replace("CREATE TABLE, SELECT, INSERT ON", "SELECT, INSERT ON");
    let clickhouse = ClickHouse::granting(&grants);
    let bed = Bed::with(clickhouse.database(), "no-ddl");
    let _controller = bed.start();
    bed.db.insert(metered(&to("a"), START, [8 * MBIT; 60]));
    let mut runs = Runs::new(&bed, every_bucket(json!({})), minute(20));
    let summary = &runs.at(minute(33))["status"]["summary"];
    assert_eq!([&summary["points"], &summary["anomalies"]], [28, 10]);
    assert_eq!(summary["warnings"][0]["reason"], "NoMemory");

    bed.db.grant_all();
    let summary = &runs.at(minute(43))["status"]["summary"];
    assert_eq!([&summary["points"], &summary["anomalies"]], [38, 10]);
    assert_eq!(summary["warnings"], Value::Null);
}

#[test]
fn the_nightly_backup_is_learned_from_flows_that_are_long_gone() {
    let bed = Bed::new("nights");
    let _controller = bed.start();
    let untimely = START + 3 * DAY + 15 * 3600;
    let mut shop = Shop::healthy(1, START..START + 4 * DAY, 5);
    shop.incidents.push(Incident {
        trouble: Trouble::UntimelyBackup,
        span: untimely..untimely,
    });
    shop.load(&bed.db);

    // The first run comes after the first night's backup, which is in its past.
    let first = START + DAY / 3;
    let mut runs = Runs::new(
        &bed,
        json!({"jobType": "AUTO", "aggFlow": "external"}),
        first,
    );
    let mut pages = Vec::new();
    for now in (first..=START + 4 * DAY).step_by(8 * 3600) {
        expire(&bed, now - DAY / 2);
        let rows = bed.db.rows(id_of(&runs.at(now)));
        let anomalies = rows.iter().filter(|row| row["anomaly"] == "true");
        pages.extend(anomalies.map(|row| row["flowEndSeconds"].as_i64().unwrap() - untimely));
    }
    assert!(matches!(pages[..], [1..=600]), "{pages:?}");
}
