//! `cargo xtask bench doris-operator`. Every cluster's FE answers.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::fleet::{Fleet, add_unrelated_pods};
use super::{config_map, secret};
use crate::harness::BenchOptions;
use crate::harness::bench::{Row, Target, at_most, beside, column, figure, median, percentile};

const CLUSTERS: usize = 200;
const UNRELATED: usize = 5000;

pub fn bench(options: &BenchOptions) {
    super::bench_features::bench(options);
    if options.wants("fleet: 200 clusters among 5,000 unrelated pods") {
        beside(options, fleet);
    }
    if options.wants("unrelated: 2,000 each of pods, Secrets and ConfigMaps beside 20 clusters") {
        let (without, with): (Vec<_>, Vec<_>) = (0..options.runs).map(|_| unrelated()).unzip();
        figure("Peak memory without them", &without, "MiB");
        figure("Peak memory with them", &with, "MiB");
        at_most("What they add, MiB", median(&with) - median(&without), 1.0);
    }
    if options.wants("scale: 50 clusters, and 500") {
        let [few, many] =
            [50, 500].map(|size| Vec::from_iter((0..options.runs).map(|_| scale(size))));
        for (row, (name, unit, ..)) in few[0].iter().enumerate() {
            let [few, many] = [&few, &many].map(|runs| column(runs, row));
            figure(&format!("{name}, 50 clusters"), &few, unit);
            figure("  500 clusters", &many, unit);
            at_most("  as a multiple", median(&many) / median(&few), 10.0);
        }
    }
}

fn fleet(peer: Option<&Path>) -> Vec<Row> {
    let mut fleet = Fleet::start(peer, UNRELATED);
    let (seconds, nudged) = fleet.converge(CLUSTERS);
    let cpu = fleet.operator.cpu_time().as_secs_f64();
    std::thread::sleep(Duration::from_secs(3));
    // Longer than the half minute after which ours looks at a cluster again.
    let before = fleet.operator.cpu_time();
    let (requests, writes) = fleet.requests_during(Duration::from_secs(32));
    let resting = (fleet.operator.cpu_time() - before).as_secs_f64();
    let bare = median(&fleet.latencies(50, 1, true));
    // An operator that never rests makes each edit queue behind its other work.
    let alone = fleet.latencies(if writes == 0 { 100 } else { 5 }, 1, false);
    let burst = fleet.latencies(CLUSTERS, CLUSTERS, false);
    std::thread::sleep(Duration::from_secs(3));
    let memory = fleet.operator.peak_rss();
    let (start, restart_writes) = fleet.restart();
    let delays = fleet.backend_delays(5);
    let slowest = (delays.iter().map(|delay| delay.unwrap_or(f64::INFINITY))).fold(0.0, f64::max);
    let missed = delays.iter().filter(|delay| delay.is_none()).count();

    let (no_slower, none) = (Target::Share(1.0), Target::AtMost(0.0));
    let p99 = |samples| percentile(samples, 99.0);
    vec![
        ("Peak memory", "MiB", memory, Target::Share(0.25)),
        ("The same, by itself", "MiB", memory, Target::AtMost(40.0)),
        ("Time until all are available", "s", seconds, Target::None),
        ("CPU time for that", "s", cpu, Target::Share(1.0 / 3.0)),
        ("Clusters that had to be nudged", "", nudged as f64, none),
        ("Requests in 32 s at rest", "", requests as f64, none),
        ("Writes among them", "", writes as f64, none),
        ("CPU time in those 32 s", "s", resting, Target::None),
        ("A bare write, median", "ms", bare, Target::None),
        ("Lone edits timed", "", alone.len() as f64, Target::None),
        ("A lone edit, median", "ms", median(&alone), no_slower),
        (
            "The same, in bare writes",
            "",
            median(&alone) / bare,
            Target::AtMost(4.0),
        ),
        ("A lone edit, 99th percentile", "ms", p99(&alone), no_slower),
        ("A burst, median", "ms", median(&burst), no_slower),
        ("A burst, 99th percentile", "ms", p99(&burst), no_slower),
        ("Start to all checked", "s", start, no_slower),
        ("Writes after a restart", "", restart_writes as f64, none),
        (
            "FE ready to BE created, slowest",
            "ms",
            slowest,
            Target::AtMost(1000.0),
        ),
        ("BEs not created in 5 s, of 5", "", missed as f64, none),
    ]
}

/// Peak memory without the objects, and with them. Both are of a fresh process, and the second has
/// also watched them being created.
fn unrelated() -> (f64, f64) {
    let mut fleet = Fleet::start(None, 0);
    fleet.converge(20);
    fleet.restart();
    let without = fleet.operator.peak_rss();
    add_unrelated_pods(&fleet.cluster, 2000);
    let (others, text) = (fleet.cluster.namespace_named("doris"), "x".repeat(2048));
    others.create_all((0..2000).map(|n| secret(&format!("other-{n}"), json!({"key": text}))));
    others.create_all((0..2000).map(|n| config_map(&format!("other-{n}"), "key", &text)));
    let watching = fleet.operator.peak_rss();
    fleet.restart();
    (without, watching.max(fleet.operator.peak_rss()))
}

fn scale(size: usize) -> Vec<Row> {
    let mut fleet = Fleet::start(None, 0);
    let (seconds, _) = fleet.converge(size);
    let cpu = fleet.operator.cpu_time().as_secs_f64();
    let memory = fleet.operator.peak_rss();
    std::thread::sleep(Duration::from_secs(2));
    vec![
        ("Time until all are available", "s", seconds, Target::None),
        ("CPU time for that", "s", cpu, Target::None),
        ("Peak memory", "MiB", memory, Target::None),
        ("Start to all checked", "s", fleet.restart().0, Target::None),
    ]
}
