//! The flags that every controller takes.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use anyhow::ensure;
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum, value_parser};
use tracing::level_filters::LevelFilter;

/// Flatten this into a controller's command line.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Process options", about = None, long_about = None)]
pub struct ProcessArgs {
    /// Serve only this namespace; repeat it for several [default: all]
    #[arg(long, env = "WATCH_NAMESPACES", value_delimiter = ',')]
    namespace: Vec<String>,

    /// Act only while holding a Lease, so that several replicas can run
    #[arg(long, env = "LEADER_ELECT", action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, value_name = "BOOL", hide_possible_values = true)]
    #[arg(default_value_t = false, default_missing_value = "true")]
    pub(super) leader_elect: bool,

    /// The Lease's namespace [default: the pod's, or the kubeconfig context's]
    #[arg(long, env = "LEADER_ELECTION_NAMESPACE", value_name = "NAMESPACE")]
    pub(super) leader_election_namespace: Option<String>,

    /// How long a standby waits for a silent leader
    #[arg(
        long,
        env = "LEADER_ELECTION_LEASE_DURATION",
        value_name = "SECONDS",
        default_value_t = 15
    )]
    #[arg(value_parser = value_parser!(u16).range(3..))]
    pub(super) leader_election_lease_duration: u16,

    /// Where to serve /metrics; 0 turns it off
    #[arg(
        long,
        env = "METRICS_BIND_ADDRESS",
        value_name = "ADDRESS",
        default_value = ":8080"
    )]
    #[arg(value_parser = BindAddress::parse)]
    pub(super) metrics_bind_address: BindAddress,

    /// Where to serve /healthz and /readyz; 0 turns it off
    #[arg(
        long,
        env = "HEALTH_PROBE_BIND_ADDRESS",
        value_name = "ADDRESS",
        default_value = ":8081"
    )]
    #[arg(value_parser = BindAddress::parse)]
    pub(super) health_probe_bind_address: BindAddress,

    /// How log lines look
    #[arg(
        long,
        env = "LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text"
    )]
    pub(super) log_format: LogFormat,

    /// error, warn, info, debug or trace
    #[arg(long, env = "LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub(super) log_level: LevelFilter,

    /// How long to wait for the API server to answer a request
    #[arg(
        long,
        env = "REQUEST_TIMEOUT",
        value_name = "SECONDS",
        default_value_t = 30
    )]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub(super) request_timeout: u32,

    /// How often a watch reconnects, which bounds how long a stalled one goes unnoticed
    #[arg(
        long,
        env = "WATCH_TIMEOUT",
        value_name = "SECONDS",
        default_value_t = 120
    )]
    #[arg(value_parser = value_parser!(u32).range(1..=290))]
    pub(super) watch_timeout: u32,
}

impl ProcessArgs {
    /// The chosen namespaces, sorted and distinct. Empty means all.
    pub fn namespaces(&self) -> anyhow::Result<Vec<String>> {
        let mut names = Vec::new();
        for name in self
            .namespace
            .iter()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty())
        {
            let is_label = name
                .bytes()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'));
            ensure!(is_label, "--namespace {name:?} is not a namespace's name");
            names.push(name.to_owned());
        }
        names.sort();
        names.dedup();
        Ok(names)
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

/// Addresses to try in turn. None means "do not listen".
#[derive(Clone, Debug, PartialEq)]
pub(super) struct BindAddress(pub(super) Vec<SocketAddr>);

impl BindAddress {
    fn parse(text: &str) -> Result<Self, &'static str> {
        const EXPECTED: &str = "expected :PORT or HOST:PORT, such as :8080 or 127.0.0.1:8080";
        Ok(Self(match text.strip_prefix(':') {
            _ if text == "0" => Vec::new(),
            // A bare port is read as in Go: both IP versions, or version 4 alone on a node without
            // version 6.
            Some(port) => {
                let port = port.parse().map_err(|_| EXPECTED)?;
                vec![
                    (Ipv6Addr::UNSPECIFIED, port).into(),
                    (Ipv4Addr::UNSPECIFIED, port).into(),
                ]
            }
            None => text.to_socket_addrs().map_err(|_| EXPECTED)?.collect(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        args: ProcessArgs,
    }

    fn parse(line: &str) -> ProcessArgs {
        Cli::parse_from(std::iter::once("controller").chain(line.split_whitespace())).args
    }

    #[test]
    fn addresses_take_gos_forms() {
        let shown = |text| BindAddress::parse(text).map(|to| format!("{:?}", to.0));
        assert_eq!(shown(":8080").unwrap(), "[[::]:8080, 0.0.0.0:8080]");
        assert_eq!(shown("127.0.0.1:1").unwrap(), "[127.0.0.1:1]");
        assert_eq!(shown("0").unwrap(), "[]");
        assert!(shown("8080").is_err() && shown(":http").is_err());
    }

    #[test]
    fn namespaces_repeat_and_an_empty_one_means_all() {
        assert_eq!(
            parse("--namespace b,a --namespace b").namespaces().unwrap(),
            ["a", "b"]
        );
        assert!(parse("--namespace=").namespaces().unwrap().is_empty());
        assert!(parse("--namespace a/b").namespaces().is_err());
    }

    #[test]
    fn leader_election_is_off_unless_given() {
        assert!(!parse("").leader_elect && !parse("--leader-elect=false").leader_elect);
        assert!(parse("--leader-elect").leader_elect);
    }
}
