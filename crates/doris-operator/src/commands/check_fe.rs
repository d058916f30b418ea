//! `check-fe`: runs the operator's read-only requests against a real FE.

use std::fmt::Write;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::doris::{Address, Error, Fe, Login, Node, Replication, Switch, Tls};

/// The password is not a flag, so that it stays out of the process list.
const PASSWORD: &str = "DORIS_PASSWORD";

#[derive(Debug, clap::Args)]
#[command(after_help = "The password is read from DORIS_PASSWORD. Nothing is changed.")]
pub struct Args {
    /// An FE's query port, as from `kubectl port-forward`.
    #[arg(value_name = "HOST:PORT")]
    address: Address,
    /// The HTTP port of FE's master, as from `kubectl port-forward`.
    #[arg(
        long,
        env = "DORIS_HTTP_ADDRESS",
        value_name = "HOST:PORT",
        conflicts_with = "to_master"
    )]
    http_address: Option<Address>,
    /// The user that the operator logs in as.
    #[arg(long, env = "DORIS_USER", default_value = "root")]
    user: String,
    /// Use TLS, and trust the CA in this PEM file.
    #[arg(long, env = "DORIS_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The client's certificate.
    #[arg(long, env = "DORIS_TLS_CERT", value_name = "FILE", requires_all = ["tls_ca", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// The client's key.
    #[arg(
        long,
        env = "DORIS_TLS_KEY",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    tls_key: Option<PathBuf>,
    /// The name in FE's certificate, if it is not HOST.
    #[arg(
        long,
        env = "DORIS_TLS_NAME",
        value_name = "NAME",
        requires = "tls_ca",
        conflicts_with = "to_master"
    )]
    tls_name: Option<String>,
    /// Go on to the master's own address, as the operator does. That works only inside the cluster.
    #[arg(long, env = "DORIS_TO_MASTER")]
    to_master: bool,
}

impl Args {
    fn login(&self) -> anyhow::Result<Login> {
        let read = |path: &Option<PathBuf>| match path {
            Some(path) => {
                std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
            }
            None => Ok(Vec::new()),
        };
        let tls = Tls {
            ca: read(&self.tls_ca)?,
            certificate: read(&self.tls_cert)?,
            key: read(&self.tls_key)?,
            scope: crate::doris::TlsScope::AllPorts,
        };
        Ok(Login {
            host: self.tls_name.as_ref().unwrap_or(&self.address.host).clone(),
            port: self.address.port,
            user: self.user.clone(),
            password: std::env::var(PASSWORD).unwrap_or_default(),
            tls: self.tls_ca.is_some().then_some(tls),
        })
    }
}

#[derive(Default)]
struct Findings {
    text: String,
    failed: usize,
}

impl Findings {
    /// `without` says how the operator gets by if Doris will not answer. With none, it cannot.
    fn note(&mut self, what: &str, found: Result<String, Error>, without: Option<&str>) {
        match (found, without) {
            (Ok(found), _) => self.line("ok", what, &found),
            (Err(error), Some(without)) => self.line("warn", what, &format!("{error}. {without}")),
            (Err(error), None) => {
                self.failed += 1;
                self.line("FAIL", what, &error.to_string());
            }
        }
    }

    fn line(&mut self, verdict: &str, what: &str, text: &str) {
        let mut lines = text.lines().map(common::printable);
        let first = lines.next().unwrap_or_default();
        let _ = writeln!(self.text, "{verdict:5} {what}: {first}");
        lines.for_each(|line| _ = writeln!(self.text, "        {line}"));
    }
}

/// Prints what the operator would understand of each reply, and fails if it would lack something.
pub async fn run(args: Args) -> anyhow::Result<()> {
    let (login, via) = (args.login()?, (!args.to_master).then_some(&args.address));
    let (mut fe, frontends) = Fe::master(&login, via).await?;
    if let Some(address) = &args.http_address {
        fe.send_http_to(address);
    }
    let mut findings = Findings::default();
    if skips_password(&login.user, &args.address) {
        let text = format!(
            "not tested. FE lets {} in from 127.0.0.1 with any password, and a port-forward comes \
             from there. To test the password, run check-fe in a pod",
            login.user
        );
        findings.line("warn", "login", &text);
    } else {
        findings.line("ok", "login", "accepted");
    }
    findings.note("frontends", Ok(list(&frontends)), None);
    let backends = fe.backends().await;
    findings.note("backends", backends.clone().map(|all| list(&all)), None);
    findings.note(
        "brokers",
        fe.brokers().await.map(|all| list(&all)),
        Some("Only a cluster with brokerSpec needs it"),
    );
    let health = fe.health().await;
    let health = health.map(|health| format!("{} unhealthy", health.unhealthy));
    findings.note("tablets", health, None);
    findings.note(
        "replication",
        fe.replication().await.map(describe),
        Some("Only Doris will check it before a scale-in"),
    );
    let drops = fe.switch(Switch::DropAfterDecommission).await;
    let dropper = match drops {
        Ok(true) => Ok("dropped by Doris".to_owned()),
        Ok(false) => count_logs(&fe, &backends.unwrap_or_default()).await,
        Err(error) => Err(error),
    };
    let without = match args.to_master || args.http_address.is_some() {
        true => "If Doris does not drop a drained backend, you will have to",
        false => "Give --http-address to ask by HTTP, as the operator does",
    };
    findings.note("drained backends", dropper, Some(without));
    let balance = fe.switch_as_admin(Switch::DisableBalance).await;
    findings.note(
        "balancing",
        balance.map(|_| "the operator may pause it for an upgrade".to_owned()),
        Some("It will stay on during an upgrade"),
    );
    fe.close().await;
    common::process::print(&findings.text)?;
    if findings.failed > 0 {
        bail!("{} of the checks failed", findings.failed);
    }
    Ok(())
}

/// Whether FE may have let `user` in without looking at the password (`skip_localhost_auth_check`).
fn skips_password(user: &str, Address { host, .. }: &Address) -> bool {
    let is_local = host
        .parse::<IpAddr>()
        .is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
    matches!(user, "root" | "admin") && (is_local || host.eq_ignore_ascii_case("localhost"))
}

/// The operator drops a backend only if it can count its write-ahead logs.
async fn count_logs(fe: &Fe, backends: &[Node]) -> Result<String, Error> {
    if let Some(backend) = backends.iter().find(|backend| backend.alive) {
        fe.unfinished_logs(&backend.address).await?;
    }
    Ok("dropped by the operator, once they have no write-ahead logs".to_owned())
}

fn describe(replication: Replication) -> String {
    let most = replication
        .tables
        .keys()
        .map(|allocation| allocation.values().sum::<u32>());
    let mut text = format!("needs at least {} backends", most.max().unwrap_or(0));
    for (allocation, tables) in &replication.tables {
        let counts = allocation
            .iter()
            .map(|(location, count)| format!("{count} in {location}"));
        let _ = write!(
            text,
            "\n{}: {tables}",
            counts.collect::<Vec<_>>().join(", ")
        );
    }
    text
}

fn list(nodes: &[Node]) -> String {
    let mut text = nodes.len().to_string();
    for node in nodes {
        let facts = [
            Some(format!("{:?}", node.kind).to_lowercase()),
            node.master.then(|| "master".to_owned()),
            Some(if node.alive { "alive" } else { "dead" }.to_owned()),
            node.compute_only.then(|| "compute only".to_owned()),
            node.decommissioning.then(|| "decommissioning".to_owned()),
            (node.tablets > 0)
                .then(|| format!("{} tablets in {} MiB", node.tablets, node.data_bytes >> 20)),
            (!node.version.is_empty()).then(|| node.version.clone()),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        let _ = write!(text, "\n{}  {}", node.address, facts.join(", "));
    }
    text
}
