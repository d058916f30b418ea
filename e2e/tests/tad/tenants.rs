//! A job sees the traffic of its own namespace.

use e2e::harness::Cluster;
use e2e::tad::Runs;
use e2e::tad::flows::{START, connection, metered, with};
use e2e::tad::spark::{APPLICATION, install_crd};
use e2e::tad::{Bed, JOB, SCHEDULE, completed, id_of, job};
use serde_json::{Value, json};

use crate::buckets::MBIT;
use crate::series_table::minute;

/// Two hours from a pod of `from` to the Service `api` of `to`, which end in a surge.
fn surge(from: &str, to: &str) -> Vec<Value> {
    let ends = json!({
        "sourcePodNamespace": from, "destinationPodNamespace": to,
        "destinationServicePortName": format!("{to}/api:http"),
    });
    let rates = (0..120).map(|minute| if minute < 100 { MBIT } else { 90 * MBIT });
    metered(&with(&connection(1), ends), START, rates)
}

#[test]
fn series_contributors_and_hints_come_from_the_jobs_own_flows() {
    let (bed, trusted) = (Bed::new("tenant"), Cluster::shared().namespace("trusted"));
    let own = &bed.ns.name;
    let launch = bed.launch().watching(&trusted);
    let _controller = launch.env("ALL_FLOWS_NAMESPACES", &trusted.name).start();
    bed.db
        .insert([surge("bank", "vault"), surge("bank", "shared")].concat());
    let hint = bed.summary("none", json!({"jobType": "AUTO"}))["warnings"][0].to_string();
    assert!(hint.contains("allFlowsNamespaces"), "{hint}");

    bed.db
        .insert([surge(own, "shared"), surge(own, own)].concat());
    for (number, (fields, series)) in [
        (json!({}), 2),
        (json!({"aggFlow": "namespace"}), 3),
        (json!({"aggFlow": "connection", "jobType": "EWMA"}), 1),
        (json!({"servicePortName": "vault/api:http"}), 0),
        (json!({"aggFlow": "workload", "podNameSpace": "ban"}), 0),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("job-{number}");
        let rows = bed.run(&name, with(&json!({"jobType": "AUTO"}), fields));
        let status = &bed.ns.get(JOB, &name)["status"];
        assert_eq!(
            (&status["scope"], &status["summary"]["series"]),
            (&json!("OwnNamespace"), &json!(series))
        );
        let seen = json!([status, rows]).to_string();
        assert!(!seen.contains("bank") && !seen.contains("vault"), "{seen}");
    }
    trusted.create(job("all", json!({"jobType": "AUTO"})));
    let status = &completed(&trusted, "all")["status"];
    assert_eq!(
        (&status["scope"], &status["summary"]["series"]),
        (&json!("AllNamespaces"), &json!(3))
    );

    install_crd(Cluster::shared());
    let created = bed
        .ns
        .create(job("spark", json!({"jobType": "AUTO", "engine": "Spark"})));
    let name = format!("tad-{}", created["metadata"]["uid"].as_str().unwrap());
    let application = bed.ns.wait(APPLICATION, &name, "the application", |_| true);
    assert!(
        (application["spec"]["arguments"].to_string())
            .contains(&format!(r#""--only-namespace","{own}""#))
    );
}

#[test]
fn a_forged_owner_writes_nothing_to_a_schedules_series() {
    let (bed, forger) = (Bed::new("victim"), Cluster::shared().namespace("forger"));
    let _controller = bed.launch().watching(&forger).start();
    bed.db.insert(surge("shop", "data"));
    let run = Runs::new(&bed, json!({"jobType": "AUTO"}), START).at(minute(60));
    let stored = || {
        bed.db
            .sql("SELECT max(bucketStart), uniq(variant) FROM $db.tadetector_series")
    };
    let before = stored();
    let mut forged = job("forged", run["spec"].clone());
    forged["spec"]["incremental"]["until"]["insertedBefore"] =
        e2e::tad::rfc3339(minute(120)).into();
    // The garbage collector deletes a job whose owner is not in its namespace, unless another is.
    let decoy = forger.create(e2e::tad::schedule(
        "owner",
        bed.ns.get(SCHEDULE, "owner")["spec"].take(),
    ));
    let mut owners = [0, 0].map(|at| run["metadata"]["ownerReferences"][at].clone());
    owners[1]["uid"] = decoy["metadata"]["uid"].clone();
    forged["metadata"]["ownerReferences"] = json!(owners);
    forger.create(forged);
    assert!(!id_of(&completed(&forger, "forged")).is_empty());
    assert_eq!(stored(), before);
}

#[test]
fn a_schedule_that_loses_the_sight_of_others_keeps_what_it_learned_of_its_own() {
    let bed = Bed::new("narrowed");
    bed.db
        .insert([surge("bank", "vault"), surge("bank", &bed.ns.name)].concat());
    let mut runs = Runs::new(&bed, json!({"jobType": "AUTO"}), START);
    let controller = bed.start();
    assert_eq!(runs.at(minute(95))["status"]["summary"]["series"], 2);
    drop(controller);
    crate::series_table::expire(&bed, minute(90));
    let _controller = bed.launch().env("ALL_FLOWS_NAMESPACES", "").start();
    let summary = &runs.at(minute(115))["status"]["summary"];
    assert_eq!(
        [&summary["series"], &summary["anomalies"]],
        [1, 1],
        "{summary}"
    );
}
