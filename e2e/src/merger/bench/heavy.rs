//! An ordinary tenant's latency, and our memory, while another tenant sends the costliest input.

use super::world::{World, group_name};
use crate::harness::bench::{at_most, figure, median};
use crate::harness::{PATIENCE, wait_within};
use crate::merger::{CONTROLLER, Secret, heavy};

const LARGE_GROUPS: usize = 300;
/// The chart's limit.
const MEMORY_MIB: f64 = 256.0;

pub fn run() {
    let mut world = World::new();
    world.add_groups(20);
    let controller = world
        .cluster
        .controller(CONTROLLER)
        .arg("--leader-elect")
        // As the chart sets it.
        .env("MALLOC_MMAP_THRESHOLD_", 131_072)
        .start();
    world.wait_until_merged();
    let idle: Vec<f64> = (0..60).map(|n| world.change(&group_name(n % 20))).collect();

    // Created while the controller is down, so that it meets all of it at once.
    controller.terminate();
    let ns = world.cluster.namespace_named("heavy");
    heavy::fill(&ns, LARGE_GROUPS);
    // The largest trees that are accepted, over as many sources as are accepted.
    let numbers = format!("k: [{}0]", "0,".repeat(499_000));
    for n in 0..32 {
        let source = Secret::source(&format!("trees-{n}"), "trees");
        source.with("k", &numbers).apply(&ns);
    }
    Secret::primary("trees", "trees")
        .of_type("yaml")
        .with("k", "")
        .apply(&ns);
    controller.restart();
    let metric = |name| controller.metric(&format!("secret_merger_{name}"));
    let mut busy = Vec::new();
    wait_within(4 * PATIENCE, "the heavy tenant's merges", || {
        let backlog = metric("reconcile_backlog").ok_or("it is listing")?;
        busy.push(world.change(&group_name(busy.len() % 20)));
        let left = backlog + metric("waiting_primaries").unwrap_or(0.0);
        (left == 0.0)
            .then_some(())
            .ok_or(format!("{left} are left"))
    });
    figure("The ordinary tenant's change, alone", &idle, "ms");
    figure("The same beside the heavy tenant", &busy, "ms");
    at_most("  as a multiple", median(&busy) / median(&idle), 2.0);
    figure("CPU time", &[controller.cpu_time().as_secs_f64()], "s");
    at_most("Peak memory, MiB", controller.peak_rss(), MEMORY_MIB);
    at_most(
        "Leases lost",
        f64::from(u8::from(!controller.is_leading())),
        0.0,
    );
}
