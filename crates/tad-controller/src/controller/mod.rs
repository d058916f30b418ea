//! The controller: what is watched, and which queue each change goes to.
//!
//! ```text
//! jobs ─────────┬─▶ pass ─┬─▶ embedded (as many at once as --max-concurrent-jobs)
//! applications ─┤         └─▶ a SparkApplication
//!               └─▶ cleanup ◀── sweep
//! schedules, and the jobs that they own ─▶ crate::schedule
//! ```
//!
//! Imports point one way: from this file, to the three workers (`pass`, `embedded`, `cleanup`), to
//! the I/O that they share (`access`, `applications`, `record`, `sweep`), to `context` and the pure modules.

mod access;
mod applications;
mod args;
mod claims;
mod cleanup;
mod context;
mod doomed;
mod embedded;
mod metadata;
mod namespaces;
mod pass;
mod record;
mod slots;
mod sweep;

use std::sync::Arc;

use common::Key;
use common::process::{Process, kind};
use common::watch::{Cache, Watch};

pub use self::args::ControllerArgs;
use self::context::{Context, GRACE, Leftover};
use self::metadata::Outline;
use self::namespaces::Access;
use crate::api::Job;
use crate::schedule::{Policy, Scheduler};
use crate::store::Store;

const NAME: &str = "tad-controller";

/// Runs the controller until it is told to stop.
pub async fn run(args: ControllerArgs) -> anyhow::Result<()> {
    let process = Process::start(NAME, NAME, &args.process).await?;
    let access = Access::find(&process).await?;
    let store = Store::new(&args.store)?.fenced(process.fence.clone());
    let context = Context::new(&process, args, store);
    process.lead(lead(Arc::new(context), access)).await
}

async fn lead(context: Arc<Context>, access: Access) -> anyhow::Result<()> {
    let process = &context.process;
    let policy = Policy {
        theia_namespace: context.args.theia_namespace.clone(),
        insert_lag: context.store.insert_lag(),
    };
    let scheduler = Scheduler::new(&context.process, policy);
    let watch = |process: &Process| watch_jobs(process, &context, &scheduler);
    let [granted, refused] =
        [&access.granted, &access.refused].map(|part| part.as_ref().map(watch));
    if let Some(jobs) = &granted
        && process
            .shutdown
            .run_until_cancelled(jobs.ready())
            .await
            .is_none()
    {
        return Ok(());
    }
    let cached = |key: &Key| (granted.iter().chain(&refused)).find_map(|jobs| jobs.get(key));

    context.cleanups.push(Leftover::Applications);
    if context.store.creates_flows_table() {
        context.cleanups.push(Leftover::Tables);
    }
    context.sweep_soon();
    let shared = || Arc::clone(&context);
    let pass = |key| pass::run(shared(), cached(&key), key);
    let embedded = |key| embedded::run(shared(), key);
    let cleanup = |leftover| cleanup::run(shared(), leftover);
    let job = |_: &Key| vec![kind::<Job>()];
    tokio::join!(
        context.passes.run(process, job, pass),
        context.embedded.run(process, job, embedded),
        // A clean-up has no object left to tell.
        context.cleanups.run(process, |_| Vec::new(), cleanup),
        scheduler.run(access.granted.as_ref()),
    );
    Ok(())
}

fn watch_jobs(process: &Process, context: &Arc<Context>, scheduler: &Scheduler) -> Cache<Outline> {
    let (context, scheduler) = (Arc::clone(context), scheduler.clone());
    Watch::<Job>::new(process).start(
        |job| Some(Outline::of(&job)),
        move |key, old, new| {
            on_job_change(&context, key, old, new);
            wake_schedules(&scheduler, key, old, new);
        },
    )
}

fn on_job_change(context: &Context, key: &Key, old: Option<&Outline>, new: Option<&Outline>) {
    if let Some(gone) = old.filter(|old| new.is_none_or(|new| new.uid != old.uid)) {
        context.claims.release(key, gone);
        context.slots.stop(key);
        if let Some(id) = gone.id.clone().filter(|_| context.serves(key, gone)) {
            if gone.may_have_rows && !gone.state.has_ended() {
                context
                    .cleanups
                    .push_after(Leftover::LateRows(id.clone()), GRACE);
            }
            if gone.may_have_rows {
                context.doom(id, gone.schedule.is_some());
            }
            let applications = context.applications.get();
            let is_left = |key: &Key| applications.is_some_and(|all| all.get(key).is_some());
            if let Some(application) = gone.application.clone().filter(is_left) {
                context.cleanups.push(Leftover::Application(application));
            }
        }
    }
    if let Some(job) = new {
        context.claims.note(key, job);
        if job.is_deleted {
            context.slots.stop(key);
        }
    }
    // Our own status writes start no pass. If they did, each would cut a retry's delay short.
    let cause = |job: &Outline| {
        let has_ended = job.state.has_ended();
        (job.uid.clone(), job.generation, job.is_deleted, has_ended)
    };
    if old.map(cause) != new.map(cause) {
        context.passes.push(key.clone());
    }
}

/// A schedule looks again when one of its runs appears, ends, goes, or gets a new error.
fn wake_schedules(scheduler: &Scheduler, key: &Key, old: Option<&Outline>, new: Option<&Outline>) {
    let cause = |job: &Outline| (job.uid.clone(), job.state.has_ended(), job.error_hash);
    if old.map(cause) != new.map(cause) {
        for name in [old, new].iter().flatten().flat_map(|job| &job.schedule) {
            scheduler.wake(Key::new(&key.namespace, name));
        }
    }
}
