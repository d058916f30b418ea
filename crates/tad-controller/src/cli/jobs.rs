//! `status`, `list` and `delete`.

use anyhow::Result;
use common::process::print;
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};

use super::cluster::{ClusterArgs, Jobs, NameArgs};
use super::output::{Format, note};
use super::show;

#[derive(clap::Args, Debug)]
pub struct StatusArgs {
    #[command(flatten)]
    name: NameArgs,
    /// How to print the job
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(clap::Args, Debug)]
pub struct ListArgs {
    /// List the jobs of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// How to print the jobs
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(clap::Args, Debug)]
pub struct DeleteArgs {
    #[command(flatten)]
    name: NameArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub(super) async fn status(args: &StatusArgs) -> Result<()> {
    let job = Jobs::connect(&args.cluster)
        .await?
        .get(args.name.get()?)
        .await?;
    show::one(&job, args.output)
}

pub(super) async fn list(args: &ListArgs) -> Result<()> {
    let jobs = Jobs::connect(&args.cluster).await?;
    let (api, place) = match args.all_namespaces {
        true => (Api::all(jobs.client.clone()), "any namespace".to_owned()),
        false => (jobs.api.clone(), format!("namespace {}", jobs.namespace)),
    };
    let listed = api.list(&ListParams::default()).await;
    let mut listed = listed.map_err(|error| jobs.explain(error))?.items;
    listed.sort_by_key(ResourceExt::creation_timestamp);
    if listed.is_empty() {
        note(&format!("No jobs in {place}."));
    }
    show::many(&listed, args.output)
}

pub(super) async fn delete(args: &DeleteArgs) -> Result<()> {
    let (name, jobs) = (args.name.get()?, Jobs::connect(&args.cluster).await?);
    let deleted = jobs.api.delete(name, &DeleteParams::default()).await;
    deleted.map_err(|error| jobs.explain(error))?;
    print(&format!("Deleted job {name}\n"))
}
