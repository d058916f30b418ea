//! `cargo xtask bench tad-controller`: the detectors, and then whole jobs beside their queries.

use std::time::Instant;

use serde_json::{Value, json};

use super::{CONTROLLER, ClickHouse, JOB, completed, flows, has_ended, job};
use crate::harness::bench::{at_most, figure, median};
use crate::harness::{BenchOptions, Cluster, name_of};

#[derive(Default)]
struct Samples {
    job: Vec<f64>,
    query: Vec<f64>,
    cpu: Vec<f64>,
    memory: Vec<f64>,
}

/// A job, and the flows that it is measured on.
struct Load {
    spec: Value,
    /// The statement that adds so many million flows.
    flows: fn(u64) -> String,
    /// How many points the job must find in them.
    points: fn(u64) -> u64,
    /// Text that only the job's query for its series has.
    query: &'static str,
}

pub fn bench(options: &BenchOptions) {
    crate::detectors::bench(options);
    if options.wants("an AUTO job, on buckets of 200 Services") {
        buckets(options);
    }
    if options.wants("an EWMA job, on connections of 100 flows each") {
        connections(options);
    }
    if options.wants("one series of 5 million points") {
        long_series(options);
    }
    super::bench_schedule::bench(options);
    super::bench_commands::bench(options);
}

fn buckets(options: &BenchOptions) {
    let load = Load {
        spec: json!({"jobType": "AUTO", "aggFlow": "svc"}),
        flows: |millions| flows::many_metered(millions * 1_000_000),
        points: |_| 200 * 717,
        query: "ARRAY JOIN",
    };
    let samples = measure(
        &Cluster::start(),
        &ClickHouse::start(),
        &load,
        10,
        options.runs,
    );
    check_ten_million(&samples);
}

fn long_series(options: &BenchOptions) {
    let load = Load {
        spec: json!({"jobType": "EWMA", "parameters": {"threshold": 0.01}}),
        flows: |millions| flows::one_series(millions * 1_000_000),
        points: |_| 1_000_000,
        query: "groupArray((t",
    };
    let samples = measure(
        &Cluster::start(),
        &ClickHouse::start(),
        &load,
        5,
        options.runs,
    );
    at_most(
        "one long series: our peak memory, MiB",
        median(&samples.memory),
        256.0,
    );
}

fn check_ten_million(samples: &Samples) {
    let ratio = median(&samples.job) / median(&samples.query);
    at_most(
        "10 million flows: the job over ClickHouse alone",
        ratio,
        1.5,
    );
    at_most(
        "10 million flows: our peak memory, MiB",
        median(&samples.memory),
        100.0,
    );
}

fn connections(options: &BenchOptions) {
    let load = Load {
        spec: json!({"jobType": "EWMA"}),
        flows: |millions| flows::many(millions * 10_000),
        points: |millions| millions * 1_000_000,
        query: "groupArray((t",
    };
    let (cluster, clickhouse) = (Cluster::start(), ClickHouse::start());
    // A million flows do not fill the buffers, so it takes a third size to show memory level off.
    let [small, large, largest] =
        [1, 10, 30].map(|millions| measure(&cluster, &clickhouse, &load, millions, options.runs));
    check_ten_million(&large);
    at_most(
        "ten times the flows: time",
        median(&large.job) / median(&small.job),
        10.0,
    );
    figure(
        "ten times the flows: memory",
        &[median(&large.memory) / median(&small.memory)],
        "times",
    );
    figure(
        "30 million flows over 10 million: memory",
        &[median(&largest.memory) / median(&large.memory)],
        "times",
    );
}

fn measure(
    cluster: &Cluster,
    clickhouse: &ClickHouse,
    load: &Load,
    millions: u64,
    runs: u32,
) -> Samples {
    let (ns, db) = (cluster.namespace("bench"), clickhouse.database());
    db.sql(&(load.flows)(millions));
    db.sql("OPTIMIZE TABLE $db.flows_local FINAL");
    let mut samples = Samples::default();
    // The first run warms the caches, and is not counted.
    for run in 0..=runs {
        let controller = db
            .connect(cluster.controller(CONTROLLER).watching(&ns))
            .start();
        controller.wait_until_ready(|| controller.metrics().contains("_backlog "));
        let (name, watch) = (format!("run-{run}"), ns.watch(JOB));
        let (cpu_before, start) = (controller.cpu_time(), Instant::now());
        ns.create(job(&name, load.spec.clone()));
        let end = watch.until("the job to end", |change| {
            name_of(&change.object) == name && has_ended(&change.object)
        });
        let summary = &completed(&ns, &name)["status"]["summary"];
        assert_eq!(summary["points"], (load.points)(millions));
        if run == 0 {
            println!(
                "{millions} million flows: {} series, {} rows written",
                summary["series"], summary["anomalies"]
            );
        } else {
            samples.job.push((end.at - start).as_secs_f64());
            samples
                .cpu
                .push((controller.cpu_time() - cpu_before).as_secs_f64());
            samples.memory.push(controller.peak_rss());
            let query = db.last_statement(load.query);
            samples.query.push(db.replay(query).as_secs_f64());
        }
        db.sql("TRUNCATE TABLE $db.tadetector_local");
    }
    let name = |what| format!("{millions} million flows: {what}");
    figure(&name("from creation to COMPLETED"), &samples.job, "s");
    figure(
        &name("ClickHouse alone, to the answer's last byte"),
        &samples.query,
        "s",
    );
    figure(&name("our CPU time"), &samples.cpu, "s");
    figure(&name("our peak memory"), &samples.memory, "MiB");
    samples
}
