//! The tasks that `cargo xtask` hands over: `demo`, `bench`, `stress`, `chaos`, `churn` and `docs`.

use std::any::Any;
use std::process::ExitCode;
use std::slice;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use e2e::chaos::{Scenario, churn, suite};
use e2e::harness::{BenchOptions, Cluster};
use e2e::{CONTROLLERS, doris, fe, merger, tad};

/// One controller's part in each task.
struct Part {
    controller: &'static str,
    /// Shows it at work, and gives what must stay alive for it to go on.
    demo: fn(&Cluster) -> Vec<Box<dyn Any>>,
    bench: fn(&BenchOptions),
    stress: fn() -> bool,
    growth: fn() -> bool,
    scenarios: fn() -> Vec<Scenario>,
    churn: churn::SetUp,
}

const PARTS: &[Part] = &[
    Part {
        controller: "secret-merger",
        demo: merger::demo,
        bench: merger::bench,
        stress: merger::stress,
        growth: merger::growth,
        scenarios: merger::scenarios,
        churn: merger::churn,
    },
    Part {
        controller: "doris-operator",
        demo: fe::demo,
        bench: doris::bench,
        stress: doris::stress,
        growth: doris::growth,
        scenarios: || [doris::scenarios(), fe::scenarios()].concat(),
        churn: doris::churn,
    },
    Part {
        controller: "tad-controller",
        demo: tad::demo,
        bench: tad::bench,
        stress: tad::stress,
        growth: tad::growth,
        scenarios: tad::scenarios,
        churn: tad::churn,
    },
];

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the controllers on a local control plane, and show what they did
    Demo {
        /// Only these controllers [default: all]
        #[arg(value_parser = CONTROLLERS)]
        controllers: Vec<String>,
        /// Leave everything running until Ctrl-C
        #[arg(long)]
        keep: bool,
    },
    /// Measure a controller's speed and memory, on release builds
    Bench {
        #[arg(value_parser = CONTROLLERS)]
        controller: String,
        #[command(flatten)]
        options: BenchOptions,
    },
    /// Give the controllers the costliest input, and check that an ordinary tenant is still served
    Stress {
        /// Only these controllers [default: all]
        #[arg(value_parser = CONTROLLERS)]
        controllers: Vec<String>,
        /// Run only this half
        #[arg(long)]
        only: Option<Half>,
    },
    /// Run every scenario under every fault
    Chaos(suite::Options),
    /// Keep the controllers busy, and check that their memory, tasks and metrics level off
    Churn {
        /// Only these controllers [default: all]
        #[arg(value_parser = CONTROLLERS)]
        controllers: Vec<String>,
        /// How long to go on
        #[arg(long, default_value_t = 20)]
        minutes: u64,
    },
    /// Write the manual's generated pages
    Docs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Half {
    /// What ten times the input costs
    Growth,
    /// An ordinary tenant beside a heavy one
    Tenants,
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Demo { controllers, keep } => {
            demo(&controllers, keep);
            true
        }
        Task::Bench {
            controller,
            options,
        } => {
            chosen(slice::from_ref(&controller)).for_each(|part| (part.bench)(&options));
            e2e::handover::bench(&controller, &options);
            true
        }
        Task::Stress { controllers, only } => stress(&controllers, only),
        Task::Docs => {
            for (path, page) in e2e::manual::pages() {
                std::fs::write(path, page).unwrap();
            }
            true
        }
        Task::Chaos(options) => {
            let scenarios: Vec<_> = PARTS.iter().flat_map(|part| (part.scenarios)()).collect();
            suite::run(&scenarios, &options)
        }
        Task::Churn {
            controllers,
            minutes,
        } => churn(&controllers, Duration::from_secs(minutes * 60)),
    };
    ExitCode::from(u8::from(!passed))
}

/// The parts of the controllers in `names`, or of all if there are none.
fn chosen(names: &[String]) -> impl Iterator<Item = &'static Part> {
    let is_named = |part: &&Part| names.iter().any(|name| name == part.controller);
    PARTS
        .iter()
        .filter(move |part| names.is_empty() || is_named(part))
}

fn demo(controllers: &[String], keep: bool) {
    for name in chosen(controllers).map(|part| part.controller) {
        println!("Building {name}");
        e2e::tools::binary(name);
    }
    println!(
        "Starting etcd, kube-apiserver and kube-controller-manager on loopback. Nodes are simulated."
    );
    let cluster = Cluster::start();
    let mut running = Vec::new();
    for part in chosen(controllers) {
        let name = part.controller;
        println!("\n== {name}");
        println!(
            "Installed charts/{name} with Helm, in namespace {}.",
            cluster.install(name)
        );
        running.push((part.demo)(&cluster));
    }
    if keep {
        let tools = e2e::tools::program("kubernetes", "");
        println!("\nAll of it keeps running until Ctrl-C. In another terminal:\n");
        println!("  export KUBECONFIG={}", cluster.kubeconfig().display());
        println!("  alias kubectl={}kubectl", tools.display());
        loop {
            std::thread::park();
        }
    }
}

fn stress(controllers: &[String], only: Option<Half>) -> bool {
    let mut passed = true;
    for part in chosen(controllers) {
        for (half, title, run) in [
            (Half::Growth, "ten times the input", part.growth),
            (Half::Tenants, "beside a heavy tenant", part.stress),
        ] {
            if only.is_none_or(|only| only == half) {
                println!("\n== {}: {title}", part.controller);
                passed &= std::panic::catch_unwind(run).unwrap_or(false);
            }
        }
    }
    passed
}

fn churn(controllers: &[String], period: Duration) -> bool {
    let cluster = &Cluster::start();
    std::thread::scope(|scope| {
        let start = |part: &'static Part| {
            scope.spawn(move || churn::run(cluster, part.controller, part.churn, period))
        };
        let runs: Vec<_> = chosen(controllers).map(start).collect();
        runs.into_iter().all(|run| run.join().unwrap_or(false))
    })
}
