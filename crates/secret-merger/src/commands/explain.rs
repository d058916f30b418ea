//! `explain`: what feeds a live primary. It reads with the caller's own permissions.

use std::collections::BTreeSet;

use anyhow::{Context, anyhow, ensure};
use common::{printable, process};

use super::copies;
use super::describe::describe;
use super::search::search;
use crate::api;
use crate::rules::annotation::PRIMARY;
use crate::rules::{Id, Kind, Policy};

#[derive(clap::Args)]
pub struct Args {
    /// The primary Secret. A ConfigMap is configmap/NAMESPACE/NAME
    #[arg(value_name = "NAMESPACE/NAME", value_parser = parse_id)]
    primary: Id,

    /// Look for sources only in this namespace; repeat it for several [default: all]
    #[arg(long, value_delimiter = ',', value_parser = Id::parse_namespace)]
    namespace: Vec<String>,
}

fn parse_id(text: &str) -> Result<Id, &'static str> {
    Id::parse(text).ok_or("expected NAMESPACE/NAME, in lower-case letters, digits, '-' and '.'")
}

pub async fn run(args: Args, namespaces: Vec<String>, policy: &Policy) -> anyhow::Result<()> {
    let (client, id) = (process::connect().await?, &args.primary);
    let name = format!("{:?} {}", id.kind, id.key);
    let primary = api::get(&client, id, None).await;
    let primary = primary
        .with_context(|| format!("cannot read {name}"))?
        .ok_or_else(|| anyhow!("there is no {name}"))?;
    ensure!(
        !primary.is_token(),
        "{id}: a service account token is never a primary"
    );
    if let Some(original) = primary.head.original() {
        return process::print(&format!("{id} is a copy of {original}\n"));
    }
    ensure!(
        primary.head.is_primary(),
        "{id} is not a primary: it has no {PRIMARY} annotation, or is being deleted"
    );
    // Only ConfigMaps feed a ConfigMap, so its owner needs no right to list Secrets.
    let kinds = if id.kind == Kind::ConfigMap {
        &[Kind::ConfigMap]
    } else {
        policy.kinds
    };
    let namespaces: BTreeSet<String> = args.namespace.into_iter().chain(namespaces).collect();
    let served = namespaces.clone();
    let found = search(&client, &primary.head, namespaces, kinds, policy.consent).await?;
    let mut lines = describe(&primary, &found, policy);
    lines.extend(copies::describe(&client, &primary, served).await?);
    process::print(
        &lines
            .iter()
            .map(|line| printable(line) + "\n")
            .collect::<String>(),
    )
}
