//! The writes of backups, restores and schedules: to Doris, to the bucket and to Kubernetes.

use common::process::Process;
use common::retry::Failure;
use common::status;
use kube::ResourceExt;
use kube::api::{Api, PostParams};

use crate::backup::api::{DorisBackup, JobPhase, JobStatus};
use crate::backup::bucket::Bucket;
use crate::backup::definitions;
use crate::backup::model::{Job, JobResource, Task};
use crate::backup::observe::Storage;
use crate::backup::plan::{Step, leave_out, schedule, set_conditions};
use crate::backup::repository::Repositories;
use crate::backup::sql::{JobChange, is_temporary_partition, tables};
use crate::doris::{Error, Fe, Statement};
use crate::finalizer;
use crate::leader::lead;
use crate::problem::Cause;
use crate::reason::Reason;

/// Keeps a running job's object until the job has been cancelled in Doris.
const FINALIZER: &str = "doris.selectdb.com/cancel-job";

/// Sends Doris what `step` asks for, if anything.
pub async fn send(
    fe: &mut Fe,
    step: &Step,
    job: &mut Job,
    storage: &Storage,
    repositories: &Repositories,
) -> Result<(), Error> {
    let (cluster, status, bucket) = (job.cluster(), &mut job.status, storage.bucket.as_ref());
    match (step, &job.task) {
        (Step::Send(change), _) => send_change(fe, change, status, storage).await?,
        (Step::CreateRepository, _) => {
            let made = repositories.ensure(fe, &cluster, &storage.location, storage.keys.as_ref());
            status.repository_id = made.await?;
        }
        (Step::MendTables(index), Task::Restore(spec)) => {
            definitions::mend_tables(fe, bucket, spec, status, *index).await?
        }
        (Step::RejoinGroups(index), _) => {
            definitions::rejoin_groups(fe, &mut status.databases[*index]).await?
        }
        (Step::Compare, Task::Restore(spec)) => {
            status.differences = Some(definitions::mend_all(fe, bucket, spec, status).await?)
        }
        _ => {}
    }
    Ok(())
}

async fn send_change(
    fe: &mut Fe,
    change: &JobChange,
    status: &mut JobStatus,
    storage: &Storage,
) -> Result<(), Error> {
    let statement = change.statement(&storage.location.repository);
    match change {
        JobChange::Backup {
            database,
            label,
            excluded,
        } => {
            let is_wanted = |table: &str| excluded.iter().all(|it| it != table);
            save_definitions(fe, (database, label), is_wanted, status, storage).await?;
            return match fe.run(&statement).await {
                Err(Error::Refused {
                    statement,
                    mut cause,
                }) if is_temporary_partition(&cause) => {
                    let tables = Vec::from_iter(
                        tables(fe, database)
                            .await?
                            .into_iter()
                            .filter(|it| is_wanted(it)),
                    );
                    if let Some(table) =
                        definitions::with_temporary_partitions(fe, database, &tables).await
                    {
                        cause = format!("{database}.{table} has temp partitions");
                    }
                    Err(Error::Refused { statement, cause })
                }
                result => result.map(drop),
            };
        }
        // Doris takes a name that is not ASCII only under this variable, which no snapshot holds.
        JobChange::CreateDatabase(name) | JobChange::Restore { database: name, .. }
            if !name.is_ascii() =>
        {
            fe.run(&Statement::new(
                "SET GLOBAL enable_unicode_name_support = true",
            ))
            .await?;
        }
        _ => {}
    }
    if let (JobChange::Restore { .. }, Some(index)) = (change, status.current()) {
        definitions::leave_groups(fe, &status.databases[index]).await?;
    }
    fe.run(&statement).await.map(drop)
}

/// A backup without its definitions is better than none, so a failure is only an omission.
async fn save_definitions(
    fe: &mut Fe,
    (database, label): (&str, &str),
    is_wanted: impl Fn(&str) -> bool,
    status: &mut JobStatus,
    storage: &Storage,
) -> Result<(), Error> {
    let written = match (
        &storage.bucket,
        definitions::read(fe, database, is_wanted).await,
    ) {
        (_, Err(error)) if !error.is_answer() => return Err(error),
        (_, Err(error)) => Err(error.to_string()),
        (Err(why), _) => Err(why.clone()),
        (Ok(bucket), Ok(read)) => bucket.write_definitions(label, &read).await,
    };
    let start = format!("the definitions of {database}, ");
    status.left_out.retain(|entry| !entry.starts_with(&start));
    let omission = written
        .err()
        .map(|why| format!("{start}with its grants and materialized views ({why})"));
    leave_out(status, omission.into_iter());
    Ok(())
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
    finalizer::set(api, &mut job.meta, FINALIZER, wanted).await
}

/// Creates a schedule's job. It may exist already.
pub async fn start<K: JobResource + serde::Serialize>(
    api: &Api<K>,
    job: &K,
) -> Result<(), Failure> {
    match api.create(&PostParams::default(), job).await {
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(()),
        Err(error) => Err(Failure::api(
            format!("creating {} {}", K::KIND, job.name_any()),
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
                Reason::RetentionFailed,
                format!("cannot delete {}: {cause}", backup.name()),
            )
        };
        let mut expired = backup.clone();
        expired.status.phase = Some(JobPhase::Expired);
        set_conditions(
            &mut expired,
            &Cause::new(Reason::Expired, "its schedule is deleting it"),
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
