//! What the benchmarks share: their options, and how a figure is summed up and printed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

#[derive(clap::Args, Clone, Debug)]
pub struct BenchOptions {
    /// The binary of the controller that ours replaces, to measure beside it
    #[arg(long, value_name = "PATH")]
    pub peer: Option<PathBuf>,

    /// How many times to run each workload
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,

    /// Run only the workloads whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
}

impl BenchOptions {
    /// Whether to run `workload`. If so, it prints the name as a heading.
    pub fn wants(&self, workload: &str) -> bool {
        let wanted = self
            .only
            .as_ref()
            .is_none_or(|text| workload.contains(text));
        if wanted {
            println!("\n== {workload}");
        }
        wanted
    }
}

/// One figure of one run: its name, unit, value and target.
pub type Row = (&'static str, &'static str, f64, Target);

/// What the median of our runs must keep to.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtMost(f64),
    /// At most this share of the peer's.
    Share(f64),
}

/// Runs one workload for us and for the peer in turn, and prints each figure and its verdict.
/// `run` is given the peer's binary when it is the peer's turn.
pub fn beside(options: &BenchOptions, run: impl Fn(Option<&Path>) -> Vec<Row>) {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for number in 1..=options.runs {
        let start = Instant::now();
        ours.push(run(None));
        theirs.extend(options.peer.as_deref().map(|peer| run(Some(peer))));
        let (runs, took) = (options.runs, start.elapsed());
        eprintln!("Run {number} of {runs} took {took:.0?}");
    }
    for (row, &(name, unit, _, target)) in ours[0].iter().enumerate() {
        let (ours, theirs) = (column(&ours, row), column(&theirs, row));
        figure(name, &ours, unit);
        if !theirs.is_empty() {
            figure("  the peer", &theirs, unit);
        }
        match target {
            Target::AtMost(limit) => at_most("  ours", median(&ours), limit),
            Target::Share(limit) if !theirs.is_empty() => {
                let share = median(&ours) / median(&theirs);
                at_most("  ours, as a share of the peer's", share, limit);
            }
            _ => {}
        }
    }
}

/// The value of one row in each run.
pub fn column(runs: &[Vec<Row>], row: usize) -> Vec<f64> {
    runs.iter().map(|run| run[row].2).collect()
}

/// The sample with `percent` of all at or below it.
pub fn percentile(samples: &[f64], percent: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (percent / 100.0 * sorted.len() as f64).ceil() as usize;
    sorted[rank.clamp(1, sorted.len()) - 1]
}

pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50.0)
}

/// Prints the median of `samples` and their range.
pub fn figure(name: &str, samples: &[f64], unit: &str) {
    let [least, middle, most] =
        [0.0, 50.0, 100.0].map(|percent| short(percentile(samples, percent)));
    match samples.len() {
        1 => println!("{name:<60} {middle} {unit}"),
        n => println!("{name:<60} {middle} {unit} ({least} to {most}, {n} samples)"),
    }
}

/// Runs `command` so many times, and prints how long it takes.
pub fn time(name: &str, command: &mut Command, runs: u32) {
    let samples = Vec::from_iter((0..runs).map(|_| {
        let start = Instant::now();
        crate::tools::output(command);
        start.elapsed().as_secs_f64()
    }));
    figure(name, &samples, "s");
}

/// Prints whether `value` keeps to an upper limit.
pub fn at_most(name: &str, value: f64, limit: f64) {
    verdict(name, value, value <= limit, "at most", limit);
}

/// Prints whether `value` keeps to a lower limit.
pub fn at_least(name: &str, value: f64, limit: f64) {
    verdict(name, value, value >= limit, "at least", limit);
}

fn verdict(name: &str, value: f64, met: bool, bound: &str, limit: f64) {
    let word = if met { "met" } else { "MISSED" };
    println!(
        "{name:<60} {} (target {bound} {}: {word})",
        short(value),
        short(limit)
    );
}

/// Three significant digits, or all of a whole number's.
fn short(value: f64) -> String {
    let decimals = if value.fract() == 0.0 {
        0.0
    } else {
        2.0 - value.abs().log10().floor()
    };
    format!("{value:.*}", decimals.clamp(0.0, 6.0) as usize)
}
