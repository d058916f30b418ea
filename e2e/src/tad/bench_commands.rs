//! `retrieve` and `detect` in each form of output, at a usual size and at ten times that.

use std::process::Command;

use serde_json::json;

use super::{CONTROLLER, ClickHouse, completed, flows, job};
use crate::harness::bench::{figure, time};
use crate::harness::{BenchOptions, Cluster, scratch};
use crate::tools;

pub fn bench(options: &BenchOptions) {
    if options.wants("commands: retrieve, and its report") {
        let (cluster, clickhouse) = (Cluster::start(), ClickHouse::start());
        for millions in [1, 10] {
            retrieve(&cluster, &clickhouse, millions, options.runs);
        }
    }
    if options.wants("commands: detect, and its report") {
        for days in [2, 20] {
            detect(days, options.runs);
        }
    }
}

fn retrieve(cluster: &Cluster, clickhouse: &ClickHouse, millions: u64, runs: u32) {
    let (ns, db) = (cluster.namespace("bench"), clickhouse.database());
    db.sql(&flows::many_metered(millions * 1_000_000));
    db.sql("OPTIMIZE TABLE $db.flows_local FINAL");
    let _controller = db
        .connect(cluster.controller(CONTROLLER).watching(&ns))
        .start();
    for (name, job_type) in [("rows", "EWMA"), ("incidents", "AUTO")] {
        ns.create(job(name, json!({"jobType": job_type})));
        let anomalies = &completed(&ns, name)["status"]["summary"]["anomalies"];
        println!("{millions} million flows: {job_type} finds {anomalies} anomalies");
    }
    let folder = scratch("results");
    let run = |name: &str, flags: &str| {
        let mut command = cluster.command(tools::binary(CONTROLLER));
        command.current_dir(&folder).envs(db.env());
        command.args(["retrieve", name, "--namespace", &ns.name]);
        time(
            &format!("  retrieve {name} {flags}"),
            command.args(flags.split(' ')),
            runs,
        );
    };
    for flags in ["--file out.csv", "--file out.json", "--output table"] {
        run("rows", flags);
    }
    let query = db.last_statement("ORDER BY sourceIP");
    let alone = Vec::from_iter((0..runs).map(|_| db.replay(query.clone()).as_secs_f64()));
    figure("  ClickHouse alone", &alone, "s");
    run("incidents", "--report out.html");
}

/// The file has a row a minute for each of 50 Services, as Grafana exports them.
fn detect(days: i64, runs: u32) {
    let (folder, mut random) = (scratch("rates"), fastrand::Rng::with_seed(7));
    let mut text = "Time,service,Value\n".to_owned();
    for minute in 0..days * 1440 {
        let time = jiff::Timestamp::from_second(flows::START + 60 * minute).unwrap();
        let (time, wave) = (
            time.strftime("%F %T").to_string(),
            (minute as f64 / 229.0).sin(),
        );
        for service in 1..=50 {
            let rate = f64::from(service) * 1e6 * (3.0 + wave + random.f64());
            text += &format!("{time},shop/service{service}:http,{rate:.1}\n");
        }
    }
    std::fs::write(folder.join("rates.csv"), text).unwrap();
    println!("{} rows", days * 1440 * 50);
    for flags in ["--output table", "--report out.html", "--all --output csv"] {
        let mut command = Command::new(tools::binary(CONTROLLER));
        command
            .current_dir(&folder)
            .args(["detect", "--input", "rates.csv"]);
        time(
            &format!("  detect {flags}"),
            command.args(flags.split(' ')),
            runs,
        );
    }
}
