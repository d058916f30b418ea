//! The command line.

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use common::process::{self, ProcessArgs, Shell};

use crate::commands::{explain, pin, preview};
use crate::controller;
use crate::rules::{Consent, Id, Kind, Policy};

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
    #[arg(default_value_t = true, default_missing_value = "true")]
    require_consent: bool,

    /// Let ConfigMaps be sources and primaries too. A Secret never feeds a ConfigMap
    #[arg(long, global = true, env = "CONFIG_MAPS", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_value_t = false, default_missing_value = "true")]
    config_maps: bool,

    /// Let the primaries of this namespace keep copies in others; repeat it for several
    #[arg(
        long,
        global = true,
        env = "COPY_FROM_NAMESPACES",
        value_name = "NAMESPACE"
    )]
    #[arg(value_delimiter = ',', value_parser = Id::parse_namespace)]
    copy_from_namespaces: Vec<String>,

    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Show what feeds a live primary, and what is refused and why; prints no values
    ///
    /// Give it the controller's --require-consent, --config-maps, --copy-from-namespaces and --namespace.
    Explain(explain::Args),
    /// Merge Secret manifests offline and print the primaries; fails if a merge does
    ///
    /// Without --changes, the output holds the merged values. In CI, send it to /dev/null.
    Preview(preview::Args),
    /// Print the kubectl commands that keep each primary as kmerge or release 0.1 has merged it
    ///
    /// Give it `kubectl get secrets -A -o json`. It prints no values, and fails if no annotation
    /// keeps some primary as it is.
    Pin(pin::Args),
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
    let policy = Policy {
        consent,
        kinds,
        copy_from: cli.copy_from_namespaces,
    };
    process::main(async move {
        match cli.command {
            None => controller::run(&cli.process, policy).await,
            Some(Command::Explain(args)) => {
                explain::run(args, cli.process.namespaces()?, &policy).await
            }
            Some(Command::Preview(args)) => preview::run(&args, &policy),
            Some(Command::Pin(args)) => pin::run(&args, &policy),
            Some(Command::Completions { shell }) => {
                process::print_completions(shell, Cli::command())
            }
        }
    })
}
