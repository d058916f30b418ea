//! AUTO with no parameters on a shop's traffic: it pages for each incident, and hardly otherwise.
//!
//! `TRAFFIC_SEEDS=10..30` tries other shops.

use std::ops::Range;

use e2e::tad::flows::START;
use e2e::tad::traffic::{DAY, Shop, Trouble};
use e2e::tad::{Bed, rfc3339};
use serde_json::{Value, json};

fn seeds() -> Range<u64> {
    let given = std::env::var("TRAFFIC_SEEDS").unwrap_or("1..2".to_owned());
    let (from, to) = given.split_once("..").expect("a range such as 10..30");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Each page of a job: the Service port, address or pod, the time, and the rates.
fn pages(bed: &Bed, name: &str, spec: Value) -> Vec<(String, i64, String)> {
    let rows = bed.run(name, spec).into_iter();
    let pages = rows.filter(|row| row["anomaly"] == "true").map(|row| {
        let columns = [
            "destinationServicePortName",
            "destinationIP",
            "podName",
            "podLabels",
            "direction",
        ];
        let time = row["flowEndSeconds"].as_i64().unwrap();
        let rates = format!(
            "{} for {} at {}",
            row["throughput"],
            row["algoCalc"],
            rfc3339(time)
        );
        (
            columns.map(|column| row[column].as_str().unwrap()).concat(),
            time,
            rates,
        )
    });
    pages.collect()
}

/// Two days to learn from, and one with every kind of trouble and an outage of the pipeline.
#[test]
fn every_incident_pages_within_ten_minutes_and_at_most_one_page_a_day_is_false() {
    let (mut missed, mut false_pages) = (Vec::new(), Vec::new());
    for seed in seeds() {
        let bed = Bed::new("paging");
        let _controller = bed.start();
        let last_day = START + 2 * DAY;
        let mut shop = Shop::healthy(seed, START..last_day + DAY, 47)
            .with_every_trouble(last_day + 6 * 3600..last_day + 23 * 3600);
        shop.outages
            .push(last_day + 4 * 3600..last_day + 4 * 3600 + 1500);
        shop.load(&bed.db);

        let mut pages: Vec<_> = ["svc", "external"]
            .into_iter()
            .flat_map(|agg_flow| {
                pages(
                    &bed,
                    agg_flow,
                    json!({"jobType": "AUTO", "aggFlow": agg_flow}),
                )
            })
            .collect();
        for incident in &shop.incidents {
            let (series, start) = (incident.trouble.series(), incident.span.start);
            let theirs = pages.iter().position(|(name, time, _)| {
                *name == series && (start..=start + 600).contains(time)
            });
            match theirs {
                Some(index) => drop(pages.remove(index)),
                None => missed.push(format!(
                    "{seed}: {:?} at {}",
                    incident.trouble,
                    rfc3339(start)
                )),
            }
        }
        // Nothing tells the first night's backup from an upload.
        let vault = Trouble::UntimelyBackup.series();
        pages.retain(|(name, time, _)| *name != vault || *time > START + DAY);
        false_pages.extend(
            pages
                .iter()
                .map(|(name, _, rates)| format!("{seed}: {name} {rates}")),
        );
    }
    let days = 3 * seeds().count();
    println!(
        "{} missed, and {} false pages in {days} days",
        missed.len(),
        false_pages.len()
    );
    println!("{missed:#?}\n{false_pages:#?}");
    assert!(missed.is_empty() && false_pages.len() <= days);
}

/// Every pod is replaced, and each run of a CronJob has a new name and new labels.
#[test]
fn pods_of_a_healthy_shop_stay_within_the_same_budget() {
    let mut false_pages = Vec::new();
    for seed in seeds() {
        let bed = Bed::new("healthy");
        let _controller = bed.start();
        Shop::healthy(seed, START..START + 3 * DAY, 12).load(&bed.db);
        for (agg_flow, series) in [("workload", 22), ("pod", 22), ("namespace", 3)] {
            let mut pages = pages(
                &bed,
                agg_flow,
                json!({"jobType": "AUTO", "aggFlow": agg_flow}),
            );
            let job = bed.ns.get(e2e::tad::JOB, agg_flow);
            assert_eq!(job["status"]["summary"]["series"], series, "{agg_flow}");
            pages.retain(|(_, time, _)| *time > START + DAY);
            false_pages.extend(
                pages
                    .iter()
                    .map(|(name, _, rates)| format!("{seed}: {name} {rates}")),
            );
        }
    }
    println!("{false_pages:#?}");
    assert!(false_pages.len() <= 2 * seeds().count());
}
