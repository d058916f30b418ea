//! The writes of backups, restores and schedules: to Doris, to the bucket and to Kubernetes.

use common::process::Process;
use common::retry::Failure;
use common::status;
use kube::ResourceExt;
use kube::api::{Api, Patch, PatchParams, PostParams};
use serde_json::json;

use crate::backup::api::{DorisBackup, JobPhase, JobStatus};
use crate::backup::bucket::Bucket;
use crate::backup::model::{Job, JobResource, Keys, Location};
use crate::backup::plan::{Step, schedule, set_conditions};
use crate::backup::sql::replace_repository;
use crate::doris::{Error, Fe};
use crate::leader::lead;
use crate::problem::Cause;

/// Keeps a running job's object until the job has been cancelled in Doris.
const FINALIZER: &str = "doris.selectdb.com/cancel-job";

/// Sends Doris what `step` asks for, if anything.
pub async fn send(
    fe: &mut Fe,
    step: &Step,
    status: &mut JobStatus,
    location: &Location,
    keys: Option<&Keys>,
) -> Result<(), Error> {
    match step {
        Step::Send(change) => fe.run(&change.statement()).await.map(drop),
        Step::CreateRepository => {
            let properties = location.properties(keys);
            let secrets = keys.map(Keys::values).unwrap_or_default();
            status.repository_id =
                replace_repository(fe, &location.url(), &properties, &secrets).await?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Stores the job's status, which was `old` when it was read.
pub async fn store<K: JobResource>(
    api: &Api<K>,
    job: &mut Job,
    old: &JobStatus,
) -> Result<(), Failure> {
    let stored = status::patch(api, &job.meta, Some(old), &job.status).await;
    let stored = stored
        .map_err(|error| Failure::api(format!("writing the status of {}", job.name()), &error))?;
    if let Some(stored) = stored {
        job.meta = stored.meta().clone();
    }
    Ok(())
}

pub async fn set_finalizer<K: JobResource>(
    api: &Api<K>,
    job: &mut Job,
    wanted: bool,
) -> Result<(), Failure> {
    let mut finalizers = job.meta.finalizers.clone().unwrap_or_default();
    if finalizers.iter().any(|name| name == FINALIZER) == wanted {
        return Ok(());
    }
    finalizers.retain(|name| name != FINALIZER);
    finalizers.extend(wanted.then(|| FINALIZER.to_owned()));
    let patch = json!({"metadata": {"resourceVersion": job.meta.resource_version, "finalizers": finalizers}});
    let patched = api
        .patch(job.name(), &PatchParams::default(), &Patch::Merge(patch))
        .await;
    let patched = patched.map_err(|error| {
        Failure::api(format!("setting the finalizer of {}", job.name()), &error)
    })?;
    job.meta = patched.meta().clone();
    Ok(())
}

/// Creates a schedule's backup. It may exist already.
pub async fn start(api: &Api<DorisBackup>, backup: &DorisBackup) -> Result<(), Failure> {
    match api.create(&PostParams::default(), backup).await {
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(()),
        Err(error) => Err(Failure::api(
            format!("creating DorisBackup {}", backup.name_any()),
            &error,
        )),
        Ok(_) => Ok(()),
    }
}

/// Marks `backup` as expired, so that no restore takes it. Then deletes its files, and last the object.
pub async fn expire(
    process: &Process,
    api: &Api<DorisBackup>,
    backup: &Job,
    bucket: Option<&Bucket>,
) -> Result<(), Failure> {
    let labels = schedule::labels_of(backup);
    if let Some(bucket) = bucket {
        let failed = |cause| {
            Failure::retry(
                "RetentionFailed",
                format!("cannot delete {}: {cause}", backup.name()),
            )
        };
        let mut expired = backup.clone();
        expired.status.phase = Some(JobPhase::Expired);
        set_conditions(
            &mut expired,
            &Cause::new("Expired", "its schedule is deleting it"),
        );
        store(api, &mut expired, &backup.status).await?;
        for label in labels {
            lead(&process.fence)?;
            bucket.delete_snapshot(&label).await.map_err(failed)?;
        }
    }
    common::delete(
        api,
        backup.name(),
        backup.meta.uid.as_deref().unwrap_or_default(),
    )
    .await
}
