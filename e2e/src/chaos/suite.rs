//! Chooses the runs, spreads them over control planes, and reports.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Instant;

use clap::ValueEnum;

use super::driver::{self, Record, Trial};
use super::{Fault, Scenario};
use crate::harness::{Cluster, lock};

#[derive(clap::Args)]
pub struct Options {
    /// Only these scenarios, or those of these controllers [default: all]
    scenarios: Vec<String>,

    /// Only this fault; repeat it for several [default: all]
    #[arg(long, value_delimiter = ',')]
    fault: Vec<Fault>,

    /// Repeat a run: the seed that its failure printed [default: random]
    #[arg(long)]
    seed: Option<u64>,

    /// How many control planes to run side by side
    #[arg(long, default_value_t = 3)]
    jobs: usize,
}

/// Runs all that `options` selects, and says whether it passed.
pub fn run(scenarios: &[Scenario], options: &Options) -> bool {
    let named = |scenario: &&Scenario| {
        let is = |name: &String| name == scenario.name || name == scenario.controller;
        options.scenarios.is_empty() || options.scenarios.iter().any(is)
    };
    let faults = if options.fault.is_empty() {
        Fault::value_variants()
    } else {
        &options.fault
    };
    let clusters: Vec<Cluster> = (0..options.jobs.max(1)).map(|_| Cluster::start()).collect();
    let results = Mutex::new(Vec::new());
    for &scenario in scenarios.iter().filter(named) {
        let undisturbed = driver::run(&clusters[0], scenario, None);
        let trials = Mutex::new(
            faults
                .iter()
                .flat_map(|&fault| trials(fault, options.seed, &undisturbed)),
        );
        let next = || lock(&trials).next();
        std::thread::scope(|scope| {
            for cluster in &clusters {
                scope.spawn(|| {
                    while let Some(trial) = next() {
                        let struck = attempt(cluster, scenario, trial);
                        lock(&results).push(struck);
                    }
                });
            }
        });
    }
    let results = results.into_inner().unwrap();
    let failed = results.iter().filter(|struck| struck.is_none()).count();
    let unharmed = results.iter().filter(|struck| **struck == Some(0)).count();
    println!(
        "{} runs, {failed} failed; in {unharmed} the fault found nothing to strike",
        results.len()
    );
    failed == 0 && !results.is_empty()
}

/// For a test: runs `scenario` under each of `faults` on the shared cluster, so none of them may
/// restart a server. `CHAOS_SEED` replaces the fixed seed.
pub fn quick(scenario: Scenario, faults: &[Fault]) {
    let seed = std::env::var("CHAOS_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let undisturbed = &driver::run(Cluster::shared(), scenario, None);
    for &fault in faults {
        let struck = attempt(
            Cluster::shared(),
            scenario,
            Trial {
                fault,
                seed,
                undisturbed,
            },
        );
        assert!(
            struck.expect("the run to pass") > 0,
            "{fault:?} never struck"
        );
    }
}

fn trials(fault: Fault, seed: Option<u64>, undisturbed: &Record) -> Vec<Trial<'_>> {
    let seeds = match (fault, seed) {
        _ if fault.needs_database() && !undisturbed.has_database => Vec::new(),
        (_, Some(seed)) => vec![seed],
        (Fault::KillAfterEachWrite, None) => {
            (1..=undisturbed.writes.iter().sum::<usize>() as u64).collect()
        }
        (_, None) => vec![fastrand::u64(..1_000_000)],
    };
    seeds
        .into_iter()
        .map(|seed| Trial {
            fault,
            seed,
            undisturbed,
        })
        .collect()
}

/// How many faults struck, or `None` if the run failed.
fn attempt(cluster: &Cluster, scenario: Scenario, trial: Trial) -> Option<usize> {
    let start = Instant::now();
    let struck = catch_unwind(AssertUnwindSafe(|| {
        let record = driver::run(cluster, scenario, Some(trial));
        let expected = &trial.undisturbed.outcome;
        if record.outcome != *expected {
            let pairs = record.outcome.lines().zip(expected.lines());
            let first = pairs
                .take_while(|(got, wanted)| got == wanted)
                .count()
                .saturating_sub(5);
            let excerpt = |text: &str| {
                text.lines()
                    .skip(first)
                    .take(15)
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            panic!(
                "it ended with\n{}\nbut undisturbed, with\n{}",
                excerpt(&record.outcome),
                excerpt(expected)
            );
        }
        record.injected
    }));
    let run = format!(
        "{} --fault {} --seed {}",
        scenario.name,
        trial.fault.name(),
        trial.seed
    );
    match &struck {
        Ok(count) => println!("ok      {run} ({count} struck, {:.0?})", start.elapsed()),
        Err(_) => println!("FAILED  cargo xtask chaos {run}"),
    }
    struck.ok()
}
