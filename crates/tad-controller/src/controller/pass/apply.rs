//! Carries out a plan's action, in Kubernetes and in ClickHouse. It does not write the status.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::plan::{Action, POLL};
use crate::api::{Job, JobId, State};
use crate::controller::claims::Holder;
use crate::controller::context::Context;
use crate::controller::metadata::FINALIZER;
use crate::controller::record::Step;
use crate::controller::{access, applications, sweep};
use crate::engine;
use crate::plan::{Engine, Plan};
use crate::spark::application::Application;
use crate::spark::ui;

const SOON: Outcome = Outcome::LookAgain(Duration::from_millis(250));

pub enum Applied {
    /// The job has taken this step, which is to be reported.
    Step(Step),
    /// There is nothing to report.
    Quiet(Outcome),
}

const SETTLED: Applied = Applied::Quiet(Outcome::Settled);

pub async fn apply(
    context: &Arc<Context>,
    job: &mut Job,
    action: Action,
) -> Result<Applied, Failure> {
    Ok(match action {
        Action::Nothing => SETTLED,
        Action::Record(step) => Applied::Step(step),
        Action::Wait(failure) => return Err(failure),
        Action::Accept {
            id,
            engine,
            metadata,
        } => accept(context, job, id, engine, metadata).await?,
        Action::Enqueue => {
            let key = Key::of(&job.metadata);
            context.embedded.push(key.clone());
            context.slots.make_room_for(&key.namespace);
            SETTLED
        }
        Action::Submit(id, plan) => {
            let plan = access::confine(context, job, *plan).await?;
            Applied::Step(submit(context, job, &id, &plan).await?)
        }
        Action::Replace(old) => {
            applications::delete(context, &old).await?;
            let message = "waiting for the SparkApplication of an earlier job of this name to go";
            return Err(Failure::look_again(POLL, "ApplicationExists", message));
        }
        Action::AskProgress(address) => Applied::Step(Step::Running(progress(address).await)),
        Action::Summarise(id) => {
            let mut plan = Plan::new(&job.spec).ok();
            if let Some(plan) = &mut plan {
                plan.selection.tenant = access::tenant(context, job);
            }
            let summary = engine::summarise(&context.store, plan.as_ref(), &id).await?;
            Applied::Step(Step::Completed(summary))
        }
        Action::Abandon(id, application, step) => {
            abandon(context, id, application.map(|it| *it)).await?;
            Applied::Step(step)
        }
        Action::Tidy(id, application) => {
            context.doom(id.of_notes(), job.spec.incremental.is_some());
            applications::delete(context, &application).await?;
            SETTLED
        }
        Action::RemoveFinalizer => {
            remove_finalizer(context, job).await?;
            Applied::Quiet(SOON)
        }
    })
}

async fn accept(
    context: &Context,
    job: &mut Job,
    id: JobId,
    engine: Engine,
    metadata: Value,
) -> Result<Applied, Failure> {
    let key = Key::of(&job.metadata);
    match context.claims.claim(&id, &key, job.uid()) {
        Ok(()) => {}
        Err(Holder::Job { key: other, .. }) if other != key => {
            let message = format!(
                "metadata.name gives the id {id}, which another job has: choose another name"
            );
            return Ok(Applied::Step(Step::failed("DuplicateId", message)));
        }
        // An earlier job of this name is still being cleaned up.
        Err(_) => return Ok(Applied::Quiet(SOON)),
    }
    patch_metadata(context, job, metadata).await?;
    let state = match engine {
        Engine::Embedded => State::Scheduled,
        Engine::Spark => State::New,
    };
    Ok(Applied::Step(Step::Queued(id, state)))
}

async fn submit(
    context: &Arc<Context>,
    job: &Job,
    id: &JobId,
    plan: &Plan,
) -> Result<Step, Failure> {
    engine::check(&context.store, plan).await?;
    if let Some(message) = sweep::foreign_rows(context, job, id).await? {
        return Ok(Step::failed("DuplicateId", message));
    }
    // An earlier job of this name may have left rows, and Theia's image does not delete them.
    context.store.delete_jobs(std::slice::from_ref(id)).await?;
    if !applications::create(context, job, id, plan).await? {
        let message = "waiting for the Spark operator: the CRD sparkapplications.sparkoperator.k8s.io is not installed";
        return Err(Failure::look_again(POLL, "SparkOperatorMissing", message));
    }
    applications::watch(context);
    sweep::record_owner(context, &job.namespace().unwrap_or_default(), id).await;
    Ok(Step::Submitted)
}

async fn progress(address: Option<String>) -> Option<(i64, i64)> {
    let stages = ui::stages(&address?).await;
    let stages =
        stages.inspect_err(|error| tracing::debug!("no progress from Spark's UI: {error:#}"));
    stages.ok().filter(|(_, all)| *all > 0)
}

/// Deletes the rows that a failed job's tasks wrote, because they would look like its result.
async fn abandon(
    context: &Context,
    id: JobId,
    application: Option<Application>,
) -> Result<(), Failure> {
    if let Some(application) = application {
        applications::delete(context, &application).await?;
    }
    if let Err(error) = context.store.delete_jobs(std::slice::from_ref(&id)).await {
        tracing::warn!(%id, "the rows of a failed job stay until it is deleted: {error}");
    }
    Ok(())
}

async fn remove_finalizer(context: &Context, job: &mut Job) -> Result<(), Failure> {
    let mut others = job.finalizers().to_vec();
    others.retain(|name| name != FINALIZER);
    patch_metadata(context, job, json!({"finalizers": others})).await
}

/// Fails with a conflict if the job has changed since it was read.
async fn patch_metadata(
    context: &Context,
    job: &mut Job,
    mut metadata: Value,
) -> Result<(), Failure> {
    metadata["resourceVersion"] = json!(job.metadata.resource_version);
    let key = Key::of(&job.metadata);
    let patch = Patch::Merge(json!({"metadata": metadata}));
    let api = context.jobs(&key.namespace);
    let patched = api.patch(&key.name, &PatchParams::default(), &patch).await;
    *job = patched.map_err(|error| Failure::api("changing the job's metadata", &error))?;
    Ok(())
}
