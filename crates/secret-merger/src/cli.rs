//! The command line.

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use common::process::{self, ProcessArgs, Shell};

use crate::commands::{explain, preview};
use crate::controller;
use crate::rules::{Consent, Kind};

/// Merges the Secrets that share a `kmerge.io/name` annotation into those marked `kmerge.io/primary`
///
/// With no command it runs the controller, on KUBECONFIG or the pod's ServiceAccount.
#[derive(Parser)]
#[command(name = "secret-merger", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Merge across namespaces only when the source's `to` and the primary's `from` both allow it
    #[arg(long, global = true, env = "REQUIRE_CONSENT", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_value_t = false, default_missing_value = "true")]
    require_consent: bool,

    /// Let ConfigMaps be sources and primaries too. A Secret never feeds a ConfigMap
    #[arg(long, global = true, env = "CONFIG_MAPS", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_value_t = false, default_missing_value = "true")]
    config_maps: bool,

    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Show what feeds a live primary, and what is refused and why; prints no values
    ///
    /// Give it the controller's --require-consent, --config-maps and --namespace.
    Explain(explain::Args),
    /// Merge Secret manifests offline and print the primaries; fails if a merge does
    ///
    /// Without --changes, the output holds the merged values. In CI, send it to /dev/null.
    Preview(preview::Args),
    /// Print a script that completes this program's arguments
    Completions { shell: Shell },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let consent = if cli.require_consent {
        Consent::Required
    } else {
        Consent::Assumed
    };
    let kinds: &[Kind] = if cli.config_maps {
        &[Kind::Secret, Kind::ConfigMap]
    } else {
        &[Kind::Secret]
    };
    process::main(async move {
        match cli.command {
            None => controller::run(&cli.process, consent, kinds).await,
            Some(Command::Explain(args)) => {
                explain::run(args, cli.process.namespaces()?, consent, kinds).await
            }
            Some(Command::Preview(args)) => preview::run(&args, consent, kinds),
            Some(Command::Completions { shell }) => {
                process::print_completions(shell, Cli::command())
            }
        }
    })
}
