//! One pass over one job. It takes the job one step further.

mod apply;
mod observe;
mod plan;
mod report;

use std::sync::Arc;

use common::Key;
use common::retry::{Failure, Outcome, warn_if_cut_off};

use self::apply::apply;
use self::observe::observe;
use self::plan::plan;
use self::report::report;
use super::context::Context;
use super::marks::Outline;
use crate::api::Job;

pub async fn run(
    context: Arc<Context>,
    cached: Option<Arc<Outline>>,
    key: Key,
) -> Result<Outcome, Failure> {
    let Some(mut observed) = observe(&context, &key, cached.as_deref()).await? else {
        return Ok(Outcome::Settled);
    };
    let action = plan(&observed);
    let (events, meta) = (&context.process.events, observed.job.metadata.clone());
    let warn = |reason: &str, note: &str| events.warning::<Job>(&meta, reason, note);
    let applied = warn_if_cut_off(warn, apply(&context, &mut observed.job, action)).await;
    report(&context, &mut observed.job, applied).await
}
