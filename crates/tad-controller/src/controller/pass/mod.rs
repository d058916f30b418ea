//! One pass over one job. It takes the job one step further.

mod apply;
mod observe;
mod plan;
mod report;

use std::sync::Arc;

use common::Key;
use common::retry::{Failure, Outcome};

use self::apply::apply;
use self::observe::observe;
use self::plan::plan;
use self::report::report;
use super::context::Context;
use super::metadata::Outline;

pub async fn run(
    context: Arc<Context>,
    cached: Option<Arc<Outline>>,
    key: Key,
) -> Result<Outcome, Failure> {
    let Some(mut observed) = observe(&context, &key, cached.as_deref()).await? else {
        return Ok(Outcome::Settled);
    };
    let action = plan(&observed);
    let applied = apply(&context, &mut observed.job, action).await;
    report(&context, &mut observed.job, applied).await
}
