//! One pass over one primary.

mod apply;
mod observe;
mod plan;
mod report;
mod sources;

use std::sync::Arc;
use std::time::{Duration, Instant};

use common::lock;
use common::retry::{Failure, Outcome};

use self::apply::apply;
use self::observe::{Observation, observe};
use self::plan::plan;
use self::report::report;
use super::context::Context;
use super::index::Member;
use super::memory::Memory;
use super::meters::Counted;
use crate::rules::Id;

/// The longest pause between two large merges.
const LONGEST_REST: Duration = Duration::from_secs(1);

pub async fn run(context: Arc<Context>, id: Id) -> Result<Outcome, Failure> {
    let _end = EndOfTurn(&context, &id, Instant::now());
    let mut memory = lock(&context.memories).remove(&id).unwrap_or_default();
    let Some(member) = lock(&context.index).primary(&id) else {
        return Ok(Outcome::Settled);
    };
    let result = pass(&context, &mut memory, &member).await;
    if result.as_ref().is_err_and(|failure| !failure.is_conflict()) {
        memory.failing = Some(Counted::new(&context.meters.failing));
    }
    lock(&context.memories).insert(id.clone(), memory);
    result
}

async fn pass(context: &Context, memory: &mut Memory, member: &Member) -> Result<Outcome, Failure> {
    let started = Instant::now();
    let observed = match observe(context, memory, member).await? {
        Observation::Made(observed) => Arc::new(observed),
        Observation::NotNow(outcome) => return Ok(outcome),
    };
    let Some(mut plan) = plan(context, &observed).await? else {
        // The primary is queued again when it has the turn for a large merge.
        return Ok(Outcome::Settled);
    };
    let applied = apply(context, memory, &observed, &mut plan, started).await;
    report(context, memory, &observed, &plan, applied)
}

/// Hands the turn for large merges on, even if the pass panics or runs out of time.
///
/// The next one rests for as long as this one took. Large Secrets are costly for the API server too,
/// and small merges need it.
struct EndOfTurn<'a>(&'a Context, &'a Id, Instant);

impl Drop for EndOfTurn<'_> {
    fn drop(&mut self) {
        let Self(context, id, started) = self;
        let mut turns = lock(&context.large_merges);
        if let Some(next) = turns.end(id) {
            let rest = started.elapsed().min(LONGEST_REST);
            context.queue.push_after(next, rest);
        }
        context.meters.waiting.set(turns.waiting() as i64);
    }
}
