//! The life of a job: accepting it, handing it to its engine, and cleaning up when it is deleted.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::claims::Holder;
use super::cleanup::{GRACE, Leftover};
use super::record::{Step, record};
use super::{Context, embedded, spark};
use crate::api::{Job, JobId, State};
use crate::plan::{Engine, Plan, ignored_filters};
use crate::store::Scope;

const FINALIZER: &str = "crd.theia.antrea.io/results";
/// The engine that a job was given. It is not in the status, which Theia's CRD would prune.
const ENGINE: &str = "crd.theia.antrea.io/engine";

const SOON: Duration = Duration::from_millis(250);

/// The engine that the job was given, unless it is new or Theia started it.
pub fn engine(job: &Job) -> Option<Engine> {
    Engine::parse(job.annotations().get(ENGINE)?)
}

/// An embedded job stores its start time before it writes any row. Knowing that there are none
/// lets a job that never started be deleted while ClickHouse is down.
pub fn may_have_rows(job: &Job) -> bool {
    let has_started = job
        .status
        .as_ref()
        .is_some_and(|status| status.start_time.is_some());
    has_started || engine(job).is_none()
}

/// The job as the API server has it now.
pub async fn read(context: &Context, key: &Key) -> Result<Option<Job>, Failure> {
    let job = context.jobs(&key.namespace).get_opt(&key.name).await;
    job.map_err(|error| Failure::api("reading the job", &error))
}

/// The job's plan. A job whose spec is bad has none, and is failed for good.
pub async fn plan(context: &Context, job: &mut Job) -> Result<Option<Plan>, Failure> {
    match Plan::new(&job.spec) {
        Ok(plan) => Ok(Some(plan)),
        Err(invalid) => fail(context, job, "InvalidSpec", &format!("spec.{invalid}"))
            .await
            .map(|_| None),
    }
}

pub async fn fail(
    context: &Context,
    job: &mut Job,
    reason: &str,
    message: &str,
) -> Result<Outcome, Failure> {
    record(context, job, Step::Failed { reason, message }).await?;
    Ok(Outcome::Settled)
}

/// Theia stores COMPLETED first, and the end time when it has tidied up.
fn is_over(job: &Job) -> bool {
    let has_end = job
        .status
        .as_ref()
        .is_some_and(|status| status.end_time.is_some());
    job.state() == State::Failed || (job.state() == State::Completed && has_end)
}

pub async fn reconcile(
    context: Arc<Context>,
    cached: Option<Arc<Job>>,
    key: Key,
) -> Result<Outcome, Failure> {
    let Some(cached) = cached else {
        return Ok(Outcome::Settled);
    };
    if is_over(&cached) && cached.metadata.deletion_timestamp.is_none() {
        return spark::tidy(&context, &cached).await;
    }
    let Some(mut job) = read(&context, &key).await? else {
        return Ok(Outcome::Settled);
    };
    // The watch releases only the ids of jobs that it has seen, and will bring this one.
    if job.metadata.uid != cached.metadata.uid {
        return Ok(Outcome::Settled);
    }
    if job.metadata.deletion_timestamp.is_some() {
        return finalize(&context, &job).await;
    }
    if is_over(&job) {
        return spark::tidy(&context, &job).await;
    }
    if job.state() == State::New
        && job.id().is_none()
        && let Some(outcome) = accept(&context, &mut job).await?
    {
        return Ok(outcome);
    }
    let Some(id) = job.id() else {
        let message = "status.sparkApplication does not hold the job's id: create the job again";
        return fail(&context, &mut job, "IdMissing", message).await;
    };
    if engine(&job) == Some(Engine::Embedded) {
        context.embedded.push(key);
        return Ok(Outcome::Settled);
    }
    spark::follow(&context, &mut job, &id).await
}

/// Gives a new job its id, its engine and the finalizer. An outcome means that it goes no further.
async fn accept(context: &Context, job: &mut Job) -> Result<Option<Outcome>, Failure> {
    let (Some(plan), Some(id)) = (plan(context, job).await?, job.natural_id()) else {
        return Ok(Some(Outcome::Settled));
    };
    match context.claims.claim(&id, job) {
        Ok(()) => {}
        Err(Holder::Job { key, .. }) if key != Key::of(&job.metadata) => {
            let message = format!(
                "metadata.name gives the id {id}, which another job has: choose another name"
            );
            return fail(context, job, "DuplicateId", &message).await.map(Some);
        }
        Err(_) => return Ok(Some(Outcome::LookAgain(SOON))),
    }
    let engine = match plan.engine {
        Some(engine) => engine,
        None if spark::was_submitted(context, job, &id).await? => Engine::Spark,
        None => context.args.default_engine,
    };
    let mut finalizers = job.finalizers().to_vec();
    if !has_finalizer(job) {
        finalizers.push(FINALIZER.to_owned());
    }
    let metadata = json!({"finalizers": finalizers, "annotations": {ENGINE: engine.as_str()}});
    *job = patch_metadata(context, job, metadata).await?;
    let state = match engine {
        Engine::Embedded => State::Scheduled,
        Engine::Spark => State::New,
    };
    record(context, job, Step::Accepted(&id, state)).await?;
    for note in ignored_filters(&job.spec) {
        context
            .process
            .events
            .warning::<Job>(&job.metadata, "FilterIgnored", &note);
    }
    Ok(None)
}

/// Stops a deleted job and removes its application and rows, and then lets it go.
async fn finalize(context: &Context, job: &Job) -> Result<Outcome, Failure> {
    if embedded::stop(context, &Key::of(&job.metadata)) {
        return Ok(Outcome::LookAgain(SOON));
    }
    if !has_finalizer(job) {
        return Ok(Outcome::Settled);
    }
    if let Some(id) = job.id()
        && let Err(failure) = remove_traces(context, job, id).await
    {
        let note = format!("the job stays until its rows are deleted: {failure}");
        context
            .process
            .events
            .warning::<Job>(&job.metadata, "CleanupFailed", &note);
        return Err(failure);
    }
    let others: Vec<_> = job
        .finalizers()
        .iter()
        .filter(|name| *name != FINALIZER)
        .collect();
    patch_metadata(context, job, json!({"finalizers": others})).await?;
    Ok(Outcome::Settled)
}

async fn remove_traces(context: &Context, job: &Job, id: JobId) -> Result<(), Failure> {
    let is_cut_short = job.state() != State::Completed;
    if engine(job) != Some(Engine::Embedded) {
        let existed = spark::delete_application(context, job, &id).await?;
        if existed && is_cut_short {
            context
                .cleanups
                .push_after(Leftover::LateRows(id.clone()), GRACE);
        }
    }
    if may_have_rows(job) {
        let scope = Scope::whole(id);
        if is_cut_short {
            context.store.stop_queries(&scope).await;
        }
        context.store.delete(&scope).await?;
    }
    Ok(())
}

fn has_finalizer(job: &Job) -> bool {
    job.finalizers().iter().any(|name| name == FINALIZER)
}

/// Fails with a conflict if the job has changed since it was read.
async fn patch_metadata(context: &Context, job: &Job, mut metadata: Value) -> Result<Job, Failure> {
    metadata["resourceVersion"] = json!(job.metadata.resource_version);
    let (key, patch) = (
        Key::of(&job.metadata),
        Patch::Merge(json!({"metadata": metadata})),
    );
    let api = context.jobs(&key.namespace);
    let patched = api.patch(&key.name, &PatchParams::default(), &patch).await;
    patched.map_err(|error| Failure::api("changing the job's finalizer", &error))
}
