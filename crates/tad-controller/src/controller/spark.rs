//! A job on Spark: submitting its application, following it, and deleting it.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};
use common::watch::Watch;
use kube::api::{Api, PostParams};
use kube::core::PartialObjectMeta;

use super::cleanup::Leftover;
use super::record::{Step, delay, record};
use super::{Context, job};
use crate::api::{Job, JobId, State};
use crate::engine;
use crate::plan::Plan;
use crate::spark::application::{Application, Phase, SELECTOR};
use crate::spark::ui;
use crate::store::Scope;

const POLL: Duration = Duration::from_secs(10);

fn api(context: &Context, key: &Key) -> Api<Application> {
    Api::namespaced(context.process.client.clone(), &key.namespace)
}

fn key_of(job: &Job, id: &JobId) -> Key {
    Application::key(&Key::of(&job.metadata).namespace, id)
}

/// The application, unless it or its CRD does not exist.
pub async fn read(context: &Context, key: &Key) -> Result<Option<Application>, Failure> {
    match api(context, key).get(&key.name).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        other => other
            .map(Some)
            .map_err(|error| Failure::api("reading the SparkApplication", &error)),
    }
}

/// Starts the watch of applications, once. Call it only when their CRD is known to exist.
pub fn watch(context: &Arc<Context>) {
    context.applications.get_or_init(|| {
        let watch = Watch::<PartialObjectMeta<Application>>::new(&context.process);
        let context = Arc::clone(context);
        watch.labels(SELECTOR).start(
            |_| Some(()),
            move |key, _, new| {
                let holders = Application::job_id(key).map(|id| context.claims.holders(&id));
                match holders
                    .into_iter()
                    .flatten()
                    .find(|job| job.namespace == key.namespace)
                {
                    Some(job) => context.reconciles.push(job),
                    None if new.is_some() => {
                        context.cleanups.push(Leftover::Application(key.clone()))
                    }
                    None => {}
                }
            },
        )
    });
}

/// Whether Theia created this new job's application, and stopped before it stored the status.
pub async fn was_submitted(context: &Context, job: &Job, id: &JobId) -> Result<bool, Failure> {
    let key = key_of(job, id);
    if job.metadata.name.as_ref() != Some(&key.name) {
        return Ok(false);
    }
    Ok(read(context, &key)
        .await?
        .is_some_and(|found| !found.is_foreign_to(job)))
}

/// Takes a job that has not ended one step on, and shows on it what stands in the way.
pub async fn follow(context: &Arc<Context>, job: &mut Job, id: &JobId) -> Result<Outcome, Failure> {
    match advance(context, job, id).await {
        Err(failure) if !job.state().has_ended() => {
            Err(delay(context, job, job.state(), failure).await)
        }
        result => result,
    }
}

async fn advance(context: &Arc<Context>, job: &mut Job, id: &JobId) -> Result<Outcome, Failure> {
    let found = read(context, &key_of(job, id)).await?;
    if found.is_some() {
        watch(context);
    }
    let application = match (job.state(), found) {
        (State::Completed, _) => return complete(context, job, id).await,
        (State::New, None) => return submit(context, job, id).await,
        (State::New, Some(old))
            if old.is_foreign_to(job) || old.metadata.deletion_timestamp.is_some() =>
        {
            delete(context, &old).await?;
            let message = "waiting for the SparkApplication of an earlier job of this name to go";
            return Err(Failure::look_again(POLL, "ApplicationExists", message));
        }
        (_, Some(application)) => application,
        (_, None) => {
            let message = "the SparkApplication was deleted before it completed";
            return abandon(context, job, id, "ApplicationDeleted", message).await;
        }
    };
    if job.state() == State::New {
        record(context, job, Step::Submitted).await?;
    }
    let step = match application.phase() {
        Phase::Completed => return complete(context, job, id).await,
        Phase::Failed(cause) => return abandon(context, job, id, "SparkFailed", &cause).await,
        Phase::Running => Step::Running(progress(&application).await),
        Phase::Other if job.state() == State::Running => Step::Running(None),
        Phase::Other => Step::Submitted,
    };
    record(context, job, step).await?;
    Ok(Outcome::LookAgain(POLL))
}

async fn submit(context: &Arc<Context>, job: &mut Job, id: &JobId) -> Result<Outcome, Failure> {
    let Some(plan) = job::plan(context, job).await? else {
        return Ok(Outcome::Settled);
    };
    engine::check(&context.store, &plan).await?;
    // An earlier job of this name may have left rows, and Theia's image only adds.
    context.store.delete(&Scope::whole(id.clone())).await?;
    let environment = context.store.environment();
    let application = Application::new(job, id, &plan, &context.args.spark, &environment);
    match api(context, &key_of(job, id))
        .create(&PostParams::default(), &application)
        .await
    {
        Ok(_) => watch(context),
        Err(kube::Error::Api(status)) if status.code == 404 => {
            let message = "waiting for the Spark operator: the CRD sparkapplications.sparkoperator.k8s.io is not installed";
            return Err(Failure::look_again(POLL, "SparkOperatorMissing", message));
        }
        Err(error) => return Err(Failure::api("creating the SparkApplication", &error)),
    }
    record(context, job, Step::Submitted).await?;
    Ok(Outcome::LookAgain(POLL))
}

async fn progress(application: &Application) -> Option<(i64, i64)> {
    let stages = ui::stages(application.ui_address()?).await;
    let stages =
        stages.inspect_err(|error| tracing::debug!("no progress from Spark's UI: {error:#}"));
    stages.ok().filter(|(_, all)| *all > 0)
}

/// Fails the job, without the rows that some of its tasks wrote: they would pass for its result.
async fn abandon(
    context: &Context,
    job: &mut Job,
    id: &JobId,
    reason: &str,
    message: &str,
) -> Result<Outcome, Failure> {
    if let Err(error) = context.store.delete(&Scope::whole(id.clone())).await {
        tracing::warn!(%id, "the rows of a failed job stay until it is deleted: {error}");
    }
    job::fail(context, job, reason, message).await
}

/// The status comes first. After a crash in between, [`tidy`] deletes the application.
async fn complete(context: &Context, job: &mut Job, id: &JobId) -> Result<Outcome, Failure> {
    let plan = Plan::of(job).ok();
    let summary = engine::summarise(&context.store, plan.as_ref(), id).await?;
    record(context, job, Step::Completed(&summary)).await?;
    engine::delete_notes(&context.store, id).await?;
    delete_application(context, job, id).await?;
    Ok(Outcome::Settled)
}

/// Deletes the application of a completed job. That of a failed one stays, for its logs.
pub async fn tidy(context: &Context, job: &Job) -> Result<Outcome, Failure> {
    if job.state() == State::Completed
        && let (Some(id), Some(applications)) = (job.id(), context.applications.get())
        && applications.get(&key_of(job, &id)).is_some()
    {
        delete_application(context, job, &id).await?;
    }
    Ok(Outcome::Settled)
}

/// Says whether the job had an application.
pub async fn delete_application(context: &Context, job: &Job, id: &JobId) -> Result<bool, Failure> {
    match read(context, &key_of(job, id)).await? {
        Some(application) if !application.is_foreign_to(job) => {
            delete(context, &application).await.map(|()| true)
        }
        _ => Ok(false),
    }
}

/// Deletes this very application, and no namesake.
pub async fn delete(context: &Context, application: &Application) -> Result<(), Failure> {
    let (meta, key) = (&application.metadata, Key::of(&application.metadata));
    if meta.deletion_timestamp.is_some() {
        return Ok(());
    }
    let uid = meta.uid.as_deref().unwrap_or_default();
    common::delete(&api(context, &key), &key.name, uid).await
}
