//! Runs a job on the embedded engine, from its turn in the queue to its last status.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::process::CancellationToken;
use common::retry::{Failure, Outcome};
use kube::ResourceExt;
use tokio::sync::watch;

use super::context::Context;
use super::record::{Step, delay, record};
use super::{access, metadata, sweep};
use crate::api::{Job, JobId, State, Summary};
use crate::engine::Attempt;
use crate::plan::{Engine, Plan};
use crate::store::Scope;

/// One for the query, eight for the series, and one for the last insert and the count.
const STAGES: i64 = 10;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

pub async fn run(context: Arc<Context>, key: Key) -> Result<Outcome, Failure> {
    // Take the slot before the read. A deletion then either shows in the read or finds the token.
    let cancel = context.process.shutdown.child_token();
    let _slot = context.slots.take(&key, &cancel);

    let Some(mut job) = context.read_job(&key).await?.filter(is_due) else {
        return Ok(Outcome::Settled);
    };
    let Some(id) = job.id() else {
        return Ok(Outcome::Settled);
    };
    match apply(&context, &mut job, &id, &cancel).await {
        Ok(step) => record(&context, &mut job, &step).await?,
        // The job was deleted, or gave its slot away, or the controller is stopping. If the job is
        // still due, it runs again.
        Err(_) if cancel.is_cancelled() => {
            if !context.process.shutdown.is_cancelled() {
                let _ = record(&context, &mut job, &Step::Queued(id, State::Scheduled)).await;
            }
            return Ok(Outcome::LookAgain(PROGRESS_INTERVAL));
        }
        Err(failure) => return Err(delay(&context, &mut job, State::Scheduled, failure).await),
    }
    Ok(Outcome::Settled)
}

fn is_due(job: &Job) -> bool {
    metadata::engine(job) == Some(Engine::Embedded)
        && matches!(job.state(), State::Scheduled | State::Running)
        && job.metadata.deletion_timestamp.is_none()
}

/// Does the job's work, and returns its last step.
async fn apply(
    context: &Context,
    job: &mut Job,
    id: &JobId,
    cancel: &CancellationToken,
) -> Result<Step, Failure> {
    let plan = match Plan::new(&job.spec) {
        Ok(plan) => access::confine(context, job, plan).await?,
        Err(invalid) => return Ok(Step::invalid(&invalid)),
    };
    if let Some(message) = sweep::foreign_rows(context, job, id).await? {
        return Ok(Step::failed("DuplicateId", message));
    }
    let owner = sweep::owner_of_jobs_in(context, &job.namespace().unwrap_or_default()).await;
    let attempt = Attempt {
        store: &context.store,
        plan: &plan,
        scope: &Scope::whole(id.clone()),
        cancel,
        checkpoints: &context.checkpoints,
        owner: owner.as_deref().ok(),
    };
    attempt.prepare(metadata::may_have_rows(job)).await?;
    record(context, job, &Step::Running(Some((0, STAGES)))).await?;
    detect(context, job, &attempt).await.map(Step::Completed)
}

/// Runs the attempt, and shows its progress on the job.
async fn detect(
    context: &Context,
    job: &mut Job,
    attempt: &Attempt<'_>,
) -> Result<Summary, Failure> {
    let (stage, finished) = (watch::Sender::new(0), CancellationToken::new());
    let work = async {
        let _finished = finished.clone().drop_guard();
        let progress = |done: u64, all: u64| {
            stage.send_replace(1 + (STAGES - 2) * done as i64 / all.max(done).max(1) as i64);
        };
        attempt.complete(progress).await
    };
    let show_progress = async {
        let pause = || tokio::time::sleep(PROGRESS_INTERVAL);
        while finished.run_until_cancelled(pause()).await.is_some() {
            let done = *stage.borrow();
            // Progress is not worth failing a job for.
            let _ = record(context, job, &Step::Running(Some((done, STAGES)))).await;
        }
    };
    tokio::join!(work, show_progress).0
}
