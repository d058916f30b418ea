//! A job on the embedded engine, from its turn in the queue to its last status.

use std::sync::Arc;
use std::time::Duration;

use common::process::CancellationToken;
use common::retry::{Failure, Outcome};
use common::{Key, lock};
use tokio::sync::watch;

use super::record::{Step, delay, record};
use super::{Context, job};
use crate::api::{Job, State, Summary};
use crate::engine::Attempt;
use crate::plan::Engine;
use crate::store::Scope;

/// One for the query, eight for the series, and one for the last insert and the count.
const STAGES: i64 = 10;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Tells the job to stop if it is running, and says whether it was.
pub fn stop(context: &Context, key: &Key) -> bool {
    lock(&context.running)
        .get(key)
        .inspect(|running| running.cancel())
        .is_some()
}

/// Keeps a job in [`Context::running`], however its run ends.
struct Running<'a>(&'a Context, &'a Key);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.0.running).remove(self.1);
    }
}

pub async fn run(context: Arc<Context>, key: Key) -> Result<Outcome, Failure> {
    // Before the read, so that a deletion either shows in it or finds this token.
    let cancel = context.process.shutdown.child_token();
    lock(&context.running).insert(key.clone(), cancel.clone());
    let _running = Running(&context, &key);

    let is_due = |job: &Job| {
        job::engine(job) == Some(Engine::Embedded)
            && matches!(job.state(), State::Scheduled | State::Running)
            && job.metadata.deletion_timestamp.is_none()
    };
    let Some(mut job) = job::read(&context, &key).await?.filter(is_due) else {
        return Ok(Outcome::Settled);
    };
    let (Some(id), Some(plan)) = (job.id(), job::plan(&context, &mut job).await?) else {
        return Ok(Outcome::Settled);
    };
    let attempt = Attempt {
        store: &context.store,
        plan: &plan,
        scope: &Scope::whole(id),
        cancel: &cancel,
    };
    match execute(&context, &mut job, &attempt).await {
        Ok(summary) => record(&context, &mut job, Step::Completed(&summary)).await?,
        // The token may have been meant for a namesake, so the next run decides.
        Err(_) if cancel.is_cancelled() => return Ok(Outcome::LookAgain(PROGRESS_INTERVAL)),
        Err(failure) => return Err(delay(&context, &mut job, State::Scheduled, failure).await),
    }
    Ok(Outcome::Settled)
}

async fn execute(
    context: &Context,
    job: &mut Job,
    attempt: &Attempt<'_>,
) -> Result<Summary, Failure> {
    attempt.prepare(job::may_have_rows(job)).await?;
    record(context, job, Step::Running(Some((0, STAGES)))).await?;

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
            let _ = record(context, job, Step::Running(Some((done, STAGES)))).await;
        }
    };
    tokio::join!(work, show_progress).0
}
