//! `tad-controller worker`: what each task of the Spark job runs.

use anyhow::{Context, ensure};
use common::process::{CancellationToken, print};

use super::{Attempt, notes};
use crate::plan::Plan;
use crate::spark::arguments::JobArguments;
use crate::store::{Scope, Share, Store, StoreArgs};

#[derive(clap::Args)]
pub struct WorkerArgs {
    #[command(flatten)]
    job: JobArguments,

    /// Judge only this share of the series, counted from 0, and print how many anomalies it has
    #[arg(
        long,
        value_name = "INDEX",
        requires = "shares",
        required_unless_present = "nothing_found"
    )]
    share: Option<u32>,

    /// Into how many shares the series are split
    #[arg(long, value_name = "COUNT")]
    shares: Option<u32>,

    /// Write the row that says that no share had an anomaly
    #[arg(long, conflicts_with = "share")]
    nothing_found: bool,

    #[command(flatten)]
    store: StoreArgs,

    /// PEM certificates to trust, as text
    #[arg(
        long,
        env = "CLICKHOUSE_CA",
        value_name = "PEM",
        hide_env_values = true
    )]
    clickhouse_ca: Option<String>,
}

pub async fn run(args: WorkerArgs) -> anyhow::Result<()> {
    let tenant = args.job.only_namespace.clone();
    let (id, spec) = args.job.into_job()?;
    let mut plan = Plan::new(&spec).context("the job is not valid")?;
    plan.selection.tenant = tenant;
    let store = match &args.clickhouse_ca {
        Some(pem) => Store::trusting(&args.store, Some(pem))?,
        None => Store::new(&args.store)?,
    };
    let share = args.share.zip(args.shares);
    ensure!(
        share.is_none_or(|(index, count)| index < count),
        "--share must be under --shares"
    );
    let attempt = Attempt {
        store: &store,
        plan: &plan,
        scope: &Scope {
            id,
            share: share.map(|(index, count)| Share { index, count }),
        },
        cancel: &CancellationToken::new(),
        checkpoints: &Default::default(),
        owner: None,
    };
    attempt.prepare(true).await?;
    if args.nothing_found {
        return Ok(attempt.record_nothing_found().await?);
    }
    let tally = attempt.run(|_, _| {}).await?;
    let anomalies = tally.anomalies;
    notes::leave(&store, &plan, attempt.scope, tally).await?;
    print(&format!("{anomalies}\n"))
}
