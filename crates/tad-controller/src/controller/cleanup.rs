//! Deletes the rows and applications of jobs that no longer exist.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};

use super::context::{Context, Leftover};
use super::{applications, metadata, sweep};

pub async fn run(context: Arc<Context>, leftover: Leftover) -> Result<Outcome, Failure> {
    match leftover {
        Leftover::Rows => delete_doomed_rows(&context).await?,
        Leftover::LateRows(id) => context.doom(id, false),
        Leftover::Tables => context.store.create_for_jobs().await?,
        Leftover::Application(key) => delete_if_orphan(&context, &key).await?,
        Leftover::Applications => applications::watch_if_installed(&context).await?,
        Leftover::Sweep => {
            sweep::run(&context).await?;
            let interval = Duration::from_secs(context.args.sweep_interval.into());
            return Ok(Outcome::LookAgain(interval));
        }
    }
    Ok(Outcome::Settled)
}

async fn delete_doomed_rows(context: &Context) -> Result<(), Failure> {
    loop {
        let mut ids = context.doomed.take();
        if ids.is_empty() {
            return Ok(());
        }
        // A new job that has taken one of the ids deletes those rows itself.
        let mut claims = Vec::new();
        ids.retain(|id| {
            (context.claims.claim_for_cleanup(id))
                .map(|it| claims.push(it))
                .is_some()
        });
        if let Err(error) = context.store.delete_jobs(&ids).await {
            context.doomed.add(ids);
            return Err(error.into());
        }
    }
}

async fn delete_if_orphan(context: &Context, key: &Key) -> Result<(), Failure> {
    let Some(id) = metadata::application_id(key).filter(|_| !context.is_theias(&key.namespace))
    else {
        return Ok(());
    };
    // Read the application first. A job that exists is then certain to be in the list.
    let Some(application) = applications::read(context, key).await? else {
        return Ok(());
    };
    let live = sweep::live_ids(context, context.jobs(&key.namespace)).await?;
    if !live.all.contains(&id) {
        tracing::info!(application = %key, "deleting a SparkApplication whose job is gone");
        // The application proves that the job ran here, so the sweep may delete its rows.
        sweep::record_owner(context, &key.namespace, &id).await;
        applications::delete(context, &application).await?;
        context.sweep_soon();
    }
    Ok(())
}
