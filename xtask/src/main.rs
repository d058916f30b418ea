//! `cargo xtask`: builds, tests and packages the workspace. It links none of the controllers.

mod crds;
mod test;

use std::os::unix::process::CommandExt;

use anyhow::Result;
use clap::{Args, Parser};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Run all three controllers on a local control plane, and show what they did
    Demo(Passed),
    /// Run the tests that need only the clone
    Test(test::Options),
    /// Measure a controller's speed and memory, on release builds
    Bench(Passed),
    /// Give the controllers the costliest input, and check that an ordinary tenant is still served
    Stress(Passed),
    /// Run every scenario under every fault
    Chaos(Passed),
    /// Keep the controllers busy, and check that their memory, tasks and metrics level off
    Churn(Passed),
    /// Write the CRDs into the charts, from the Rust types
    Crds,
    /// Write the manual's pages of flags and fields, from the binaries and the CRDs
    Docs(Passed),
    /// Build a controller's OCI image, and push it, with no Docker daemon
    Image(Passed),
    /// Package the charts, and write a plain manifest for each controller
    Dist(Passed),
    /// Push the images and the charts, and write the commands' archives with their checksums
    Release(Passed),
}

/// The arguments of a task that another program carries out, `--help` included.
#[derive(Args)]
#[command(disable_help_flag = true)]
struct Passed {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Passed {
    fn hand_over(self, program: &str, task: &str, release: bool) -> Result<()> {
        let mut program = xtask::binary(program, release)?;
        Err(program.arg(task).args(self.arguments).exec().into())
    }
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo(passed) => passed.hand_over("e2e", "demo", false),
        Task::Test(options) => test::run(&options),
        Task::Bench(passed) => passed.hand_over("e2e", "bench", true),
        Task::Stress(passed) => passed.hand_over("e2e", "stress", true),
        Task::Chaos(passed) => passed.hand_over("e2e", "chaos", false),
        Task::Churn(passed) => passed.hand_over("e2e", "churn", true),
        Task::Docs(passed) => passed.hand_over("e2e", "docs", false),
        Task::Crds => crds::write(),
        Task::Image(passed) => passed.hand_over("pack", "image", false),
        Task::Dist(passed) => passed.hand_over("pack", "dist", false),
        Task::Release(passed) => passed.hand_over("pack", "release", false),
    }
}
