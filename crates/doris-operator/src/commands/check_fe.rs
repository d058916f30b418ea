//! `check-fe`: runs the operator's read-only statements against a real FE.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::doris::{Address, Error, Fe, Login, Node, Tls};

/// The password is not a flag, so that it stays out of the process list.
const PASSWORD: &str = "DORIS_PASSWORD";

#[derive(Debug, clap::Args)]
#[command(after_help = "The password is read from DORIS_PASSWORD. Nothing is changed.")]
pub struct Args {
    /// An FE's query port, as from `kubectl port-forward`.
    #[arg(value_name = "HOST:PORT")]
    address: Address,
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
        let _ = match (found, without) {
            (Ok(found), _) => writeln!(self.text, "ok    {what}: {found}"),
            (Err(error), Some(without)) if error.is_answer() => {
                writeln!(self.text, "warn  {what}: {error}. {without}")
            }
            (Err(error), _) => {
                self.failed += 1;
                writeln!(self.text, "FAIL  {what}: {error}")
            }
        };
    }
}

/// Prints what the operator would understand of each reply, and fails if it would lack something.
pub async fn run(args: Args) -> anyhow::Result<()> {
    let via = (!args.to_master).then_some(&args.address);
    let (mut fe, frontends) = Fe::master(&args.login()?, via).await?;
    let mut findings = Findings::default();
    findings.note("frontends", Ok(list(frontends)), None);
    findings.note("backends", fe.backends().await.map(list), None);
    findings.note(
        "brokers",
        fe.brokers().await.map(list),
        Some("Only a cluster with brokerSpec needs it"),
    );
    let health = fe
        .unhealthy_tablets()
        .await
        .map(|count| format!("{count} unhealthy"));
    findings.note("tablets", health, None);
    let copies = fe
        .copies()
        .await
        .map(|copies| format!("needs at least {} backends", copies.most));
    findings.note(
        "replication",
        copies,
        Some("Only Doris will check it before a scale-in"),
    );
    let drops = fe.drops_drained_backends().await;
    let dropper = drops.map(|drops| {
        format!(
            "dropped by {}",
            if drops { "Doris" } else { "the operator" }
        )
    });
    findings.note(
        "drained backends",
        dropper,
        Some("The operator drops one that is still listed after two minutes"),
    );
    fe.close().await;
    common::process::print(&findings.text)?;
    if findings.failed > 0 {
        bail!("{} of the checks failed", findings.failed);
    }
    Ok(())
}

fn list(nodes: Vec<Node>) -> String {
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
        let _ = write!(text, "\n        {}  {}", node.address, facts.join(", "));
    }
    text
}
