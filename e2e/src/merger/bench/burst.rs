//! The latencies of `work` without its 5,000 unrelated Secrets, for a quick comparison.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use super::QUIET;
use crate::harness::bench::{Row, Target, median};
use crate::merger::CONTROLLER;
use crate::merger::world::{World, group_name};

const GROUPS: usize = 10;
const BURST: usize = 200;
const BURSTS: usize = 3;
/// Between lone changes, so that each finds the servers idle.
const BREATH: Duration = Duration::from_millis(20);

pub fn run(peer: Option<&Path>) -> Vec<Row> {
    let mut world = World::new();
    // Before the start, because kmerge can miss a source that is created beside its primary.
    world.add_groups(GROUPS);
    let launch = world.cluster.controller(CONTROLLER);
    let controller = match peer {
        // With no port it listens on nothing.
        Some(peer) => launch.peer(peer).args(["daemon", "--gops-port="]).start(),
        None => launch.start(),
    };
    world.wait_until_merged();
    controller.wait_until_quiet(QUIET);

    let (mut bare, mut alone) = (Vec::new(), Vec::new());
    for number in 0..100 {
        sleep(BREATH);
        bare.push(world.bare_write());
        sleep(BREATH);
        alone.push(world.change(&group_name(number % GROUPS)));
    }
    let before = controller.wait_until_quiet(QUIET);
    let burst = |number| {
        // kmerge limits its own requests, and a rest refills that allowance.
        controller.wait_until_quiet(QUIET);
        world.burst(&vec![group_name(number); BURST])
    };
    let bursts: Vec<f64> = (0..BURSTS).flat_map(burst).collect();
    let writes = (controller.wait_until_quiet(QUIET) - before) / BURSTS;
    vec![
        ("A bare write, median", "ms", median(&bare), Target::None),
        (
            "A lone change, in bare writes",
            "",
            median(&alone) / median(&bare),
            Target::AtMost(3.0),
        ),
        (
            "A burst of 200 in one group, median",
            "ms",
            median(&bursts),
            Target::Share(1.0),
        ),
        (
            "Writes for one burst",
            "",
            writes as f64,
            Target::Share(1.0),
        ),
    ]
}
