//! Shows on the job what a pass did, or why it failed, and says when the next pass is due.

use std::time::Duration;

use common::retry::{Failure, Outcome};

use super::apply::Applied;
use super::plan::POLL;
use crate::api::{Job, State};
use crate::controller::context::Context;
use crate::controller::record::{Step, delay, record};
use crate::plan::ignored_filters;

pub async fn report(
    context: &Context,
    job: &mut Job,
    applied: Result<Applied, Failure>,
) -> Result<Outcome, Failure> {
    let step = match applied {
        Ok(Applied::Step(step)) => step,
        Ok(Applied::Quiet(outcome)) => return Ok(outcome),
        Err(failure) => return Err(show_failure(context, job, failure).await),
    };
    let was_new = job.state() == State::New;
    record(context, job, &step).await?;
    if let Step::Queued(..) = step {
        for note in ignored_filters(&job.spec) {
            (context.process.events).warning::<Job>(&job.metadata, "FilterIgnored", &note);
        }
    }
    Ok(match job.state() {
        State::Failed => Outcome::Settled,
        State::Scheduled | State::Running if !was_new => Outcome::LookAgain(POLL),
        // The next step can follow at once: to start the job, or to delete its application.
        _ => Outcome::LookAgain(Duration::ZERO),
    })
}

async fn show_failure(context: &Context, job: &mut Job, failure: Failure) -> Failure {
    if !job.state().has_ended() {
        return delay(context, job, job.state(), failure).await;
    }
    failure
}
