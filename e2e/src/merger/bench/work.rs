//! One workload for us and for kmerge, in turn. It is all text and has no deletes, as kmerge can do
//! nothing else.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use super::{GROUPS, QUIET, UNRELATED, UNRELATED_BYTES};
use crate::harness::bench::{Row, Target, median, percentile};
use crate::merger::CONTROLLER;
use crate::merger::world::{LOST, World, group_name};

const BURST: usize = 200;
const MOST_STARTS: usize = 5;
/// Between lone changes, so that each finds the servers idle.
const BREATH: Duration = Duration::from_millis(20);

pub fn run(peer: Option<&Path>) -> Vec<Row> {
    let mut world = World::new();
    world.add_unrelated(UNRELATED, UNRELATED_BYTES);
    let launch = world.cluster.controller(CONTROLLER);
    let controller = match peer {
        // With no port it listens on nothing.
        Some(peer) => launch.peer(peer).args(["daemon", "--gops-port="]).start(),
        None => launch.start(),
    };
    // A few at a time: kmerge deadlocks when more than 128 merges are waiting.
    for total in (10..=GROUPS).step_by(10) {
        world.add_groups(total);
        world.wait_until_merged();
    }
    controller.wait_until_quiet(QUIET);

    let groups: Vec<String> = (0..GROUPS).map(group_name).collect();
    let (mut bare, mut alone) = (Vec::new(), Vec::new());
    for group in &groups {
        sleep(BREATH);
        bare.push(world.bare_write());
        sleep(BREATH);
        alone.push(world.change(group));
    }
    controller.wait_until_quiet(QUIET);
    let wide = world.burst(&groups);
    let before = controller.wait_until_quiet(QUIET);
    let deep = world.burst(&vec![group_name(0); BURST]);
    let settled = controller.wait_until_quiet(QUIET);
    let (memory, cpu) = (controller.peak_rss(), controller.cpu_time());
    sleep(2 * QUIET);
    let starts = (0..MOST_STARTS).map(|_| world.restart(&controller, peer.is_some()));
    let finished = starts
        .enumerate()
        .find_map(|(hung, time)| Some((hung, time?.as_secs_f64())));
    let (hung, start) = finished.unwrap_or((MOST_STARTS, f64::INFINITY));
    let idle_writes = controller.wait_until_quiet(QUIET) - settled;
    let is_lost = |ms: &&f64| **ms >= LOST.as_secs_f64() * 1000.0;
    let lost = [&alone, &wide, &deep]
        .into_iter()
        .flatten()
        .filter(is_lost)
        .count();

    let (no_slower, p99) = (Target::Share(1.0), |samples| percentile(samples, 99.0));
    vec![
        ("Peak memory", "MiB", memory, Target::Share(0.1)),
        (
            "CPU time for the first merges and 600 changes",
            "s",
            cpu.as_secs_f64(),
            Target::Share(1.0 / 3.0),
        ),
        (
            "A bare write to a watcher, median",
            "ms",
            median(&bare),
            Target::None,
        ),
        (
            "A lone change to its effect, median",
            "ms",
            median(&alone),
            no_slower,
        ),
        (
            "A lone change to its effect, in bare writes",
            "",
            median(&alone) / median(&bare),
            Target::AtMost(3.0),
        ),
        (
            "A lone change to its effect, 99th percentile",
            "ms",
            p99(&alone),
            no_slower,
        ),
        (
            "A burst over 200 groups, median",
            "ms",
            median(&wide),
            no_slower,
        ),
        (
            "A burst over 200 groups, 99th percentile",
            "ms",
            p99(&wide),
            no_slower,
        ),
        (
            "A burst of 200 in one group, median",
            "ms",
            median(&deep),
            no_slower,
        ),
        (
            "A burst of 200 in one group, 99th percentile",
            "ms",
            p99(&deep),
            no_slower,
        ),
        (
            "A burst of 200 in one group, writes",
            "",
            (settled - before) as f64,
            Target::AtMost(50.0),
        ),
        (
            "Changes with no effect after 5 s",
            "",
            lost as f64,
            Target::AtMost(0.0),
        ),
        (
            "Start to all settled primaries checked",
            "s",
            start,
            no_slower,
        ),
        (
            "Starts that hung before one got through",
            "",
            hung as f64,
            Target::AtMost(0.0),
        ),
        (
            "Writes at rest and after a restart",
            "",
            idle_writes as f64,
            Target::AtMost(0.0),
        ),
    ]
}
