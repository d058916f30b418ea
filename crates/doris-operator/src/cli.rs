//! The command line.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use common::manifest;
use common::process::{self, ProcessArgs, Shell};

use crate::commands::{check_fe, plan, render};
use crate::{backup, controller, crds, doris, reason};

/// Runs Apache Doris clusters on Kubernetes.
///
/// With no command it runs the controller, on KUBECONFIG or the in-cluster config.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    route: doris::Route,

    #[command(flatten)]
    backup: backup::Args,

    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Say what the operator would change in each live cluster, and whether a pod would restart
    Plan(plan::Args),
    /// Print the objects that a manifest would make
    Render(render::Args),
    /// Run the operator's read-only SQL against a real FE, and show what it understood
    CheckFe(check_fe::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print the reasons of conditions and events, with their meanings
    Reasons,
    /// Print a shell's completion script
    Completions { shell: Shell },
}

/// `main` is in the library so that generic code is compiled once, and not again for the binary.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    process::main(async {
        match cli.command {
            None => controller::run(&cli.process, cli.route, cli.backup).await,
            Some(Command::Plan(args)) => plan::run(args).await,
            Some(Command::Render(args)) => render::run(&args),
            Some(Command::CheckFe(args)) => check_fe::run(args).await,
            Some(Command::Crds) => process::print(&manifest::to_yaml(&crds::definitions())?),
            Some(Command::Reasons) => process::print(&reason::page()),
            Some(Command::Completions { shell }) => {
                process::print_completions(shell, Cli::command())
            }
        }
    })
}
