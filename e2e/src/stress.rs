//! `cargo xtask stress`: an ordinary tenant beside one who sends the costliest input, and what ten
//! times the input costs. Each controller's module has the inputs.

use std::process::Command;

use crate::harness::bench::{at_most, figure, median};
use crate::harness::{Controller, PATIENCE, read_yaml, scratch, wait_within};
use crate::{chart, tools};

const IDLE_CHANGES: usize = 40;
/// A tenfold rise, with room for sorting and for the processor's caches.
const GROWTH: f64 = 15.0;

/// A controller that holds a Lease, and its two tenants.
pub trait Tenants {
    fn controller(&self) -> &Controller;

    /// Makes one change for the ordinary tenant. Gives the milliseconds until it took effect.
    fn change(&mut self) -> f64;

    /// Creates the heavy tenant's objects.
    fn flood(&mut self);

    /// What the controller has still to do for the heavy tenant.
    fn unfinished(&self) -> Option<String>;
}

/// Whether the ordinary tenant was served, within the chart's memory limit and with the Lease held.
pub fn beside_a_flood(name: &str, tenants: &mut impl Tenants) -> bool {
    let idle: Vec<f64> = (0..IDLE_CHANGES).map(|_| tenants.change()).collect();
    tenants.flood();
    // After a restart it meets all of the flood at once.
    tenants.controller().terminate();
    tenants.controller().restart();
    let controller = tenants.controller();
    controller.wait_until_ready(|| controller.is_leading());

    let mut busy = Vec::new();
    wait_within(6 * PATIENCE, "the heavy tenant's work", || {
        // A controller exits when it loses its Lease.
        assert!(tenants.controller().is_leading(), "it lost its Lease");
        busy.push(tenants.change());
        tenants.unfinished().map_or(Ok(()), Err)
    });
    let controller = tenants.controller();
    figure("The ordinary tenant's change, alone", &idle, "ms");
    figure("The same beside the heavy tenant", &busy, "ms");
    let (slowdown, memory) = (median(&busy) / median(&idle), controller.peak_rss());
    let limit = memory_limit(name);
    at_most("  as a multiple", slowdown, 2.0);
    at_most("Peak memory, MiB", memory, limit);
    slowdown <= 2.0 && memory <= limit && controller.is_leading()
}

fn memory_limit(controller: &str) -> f64 {
    let values = read_yaml(chart(controller).join("values.yaml")).remove(0);
    let limit = values["resources"]["limits"]["memory"].as_str();
    let mebibytes = limit.and_then(|limit| limit.strip_suffix("Mi")?.parse().ok());
    mebibytes.expect("a memory limit in Mi")
}

/// An offline command of a controller.
pub struct Offline<'a> {
    pub controller: &'a str,
    /// The input file's name follows these.
    pub arguments: &'a [&'a str],
    /// What it prints only if it has worked through the input.
    pub prints: &'a str,
}

impl Offline<'_> {
    /// Whether `input(large)` costs about ten times the CPU time of `input(large / 10)`.
    pub fn grows_in_step(&self, name: &str, large: usize, input: impl Fn(usize) -> String) -> bool {
        let [small, large] = [large / 10, large].map(|size| self.cpu_seconds(&input(size)));
        at_most(&format!("{name}, from {small:.3} s"), large / small, GROWTH);
        large / small <= GROWTH
    }

    /// The least of three runs.
    fn cpu_seconds(&self, input: &str) -> f64 {
        let folder = scratch("growth");
        std::fs::write(folder.join("input"), input).unwrap();
        let script = r#"TIMEFORMAT='%U %S'; { time "$@" input >printed 2>&1; } 2>&1 || true"#;
        let mut bash = Command::new("bash");
        bash.current_dir(&folder).args(["-c", script, "bash"]);
        bash.arg(tools::binary(self.controller));
        bash.args(self.arguments);
        let run = |_| {
            let times = tools::output(&mut bash);
            let printed = std::fs::read_to_string(folder.join("printed")).unwrap();
            assert!(printed.contains(self.prints), "{printed:.2000}");
            let times = times.split_whitespace();
            times.map(|time| time.parse::<f64>().unwrap()).sum()
        };
        (0..3).map(run).fold(f64::INFINITY, f64::min)
    }
}

/// Copies of `line`, about `bytes` together, in which `#` stands for the copy's number.
pub fn lines(line: &str, bytes: usize) -> String {
    let numbered = |n: usize| line.replace('#', &format!("{n:06}"));
    (0..bytes / numbered(0).len()).map(numbered).collect()
}
