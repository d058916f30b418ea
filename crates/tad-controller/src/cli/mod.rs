//! The commands for people: those that manage jobs on a cluster, and `detect`, which needs none.

mod algorithm;
mod cluster;
mod detect;
mod input;
mod jobs;
mod output;
mod retrieve;
mod run;
mod setup;
mod show;
mod wait;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

/// A command that does one thing and exits.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a job on the cluster
    Run(run::RunArgs),
    /// Show how far a job is, and what it found
    Status(jobs::StatusArgs),
    /// List the jobs, oldest first
    #[command(alias = "ls")]
    List(jobs::ListArgs),
    /// Print a completed job's anomalies, from ClickHouse
    Retrieve(retrieve::RetrieveArgs),
    /// Delete a job. The controller then deletes its results
    #[command(alias = "del")]
    Delete(jobs::DeleteArgs),
    /// Find anomalies in a CSV file, with no cluster
    Detect(detect::DetectArgs),
    /// Print the statements that create ClickHouse's tables, Antrea's flows included
    Schema(setup::SchemaArgs),
    /// Test ClickHouse's address, login, grants, columns and newest flow, and name each cure
    Check(crate::store::StoreArgs),
}

/// Finds throughput anomalies in network flows
#[derive(Parser)]
#[command(name = "kubectl-tad", bin_name = "kubectl tad", version)]
struct Plugin {
    #[command(subcommand)]
    command: Command,
}

impl Command {
    /// The command line, if this binary was started as `kubectl-tad`. A plugin has only these
    /// commands, so a bare `kubectl tad` prints help and never starts a controller.
    pub fn from_kubectl() -> Option<Self> {
        let program = std::env::args_os().next()?;
        (Path::new(&program).file_stem()? == "kubectl-tad").then(|| Plugin::parse().command)
    }

    /// Carries the command out, printing to standard output.
    pub async fn execute(self) -> Result<()> {
        match self {
            Self::Run(args) => run::execute(args).await,
            Self::Status(args) => jobs::status(&args).await,
            Self::List(args) => jobs::list(&args).await,
            Self::Retrieve(args) => retrieve::execute(&args).await,
            Self::Delete(args) => jobs::delete(&args).await,
            Self::Detect(args) => detect::execute(&args),
            Self::Schema(args) => setup::schema(&args),
            Self::Check(args) => setup::check(&args).await,
        }
    }
}
