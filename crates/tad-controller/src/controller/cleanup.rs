//! Rows and applications whose job is gone.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};
use kube::api::{Api, ListParams};
use kube::core::PartialObjectMeta;

use super::{Context, spark};
use crate::api::{Job, JobId};
use crate::spark::application::Application;
use crate::store::Scope;

/// How long executors, or an insert on its way, may go on adding rows after a job is deleted.
pub const GRACE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leftover {
    Rows(JobId),
    /// The same, a while later. It is a key of its own, so that an earlier run does not replace it.
    LateRows(JobId),
    Application(Key),
    /// Every application. Their watch finds those without a job, so this only starts it.
    Applications,
    /// Every id in the results table.
    Sweep,
}

impl AsRef<Key> for Leftover {
    fn as_ref(&self) -> &Key {
        static NO_NAMESPACE: LazyLock<Key> = LazyLock::new(|| Key::new("", ""));
        match self {
            Self::Application(key) => key,
            _ => &NO_NAMESPACE,
        }
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(id) | Self::LateRows(id) => write!(f, "rows/{id}"),
            Self::Application(key) => write!(f, "application/{key}"),
            Self::Applications => f.write_str("applications"),
            Self::Sweep => f.write_str("sweep"),
        }
    }
}

pub async fn run(context: Arc<Context>, leftover: Leftover) -> Result<Outcome, Failure> {
    match leftover {
        Leftover::Rows(id) | Leftover::LateRows(id) => {
            if let Some(_claim) = context.claims.claim_for_cleanup(&id) {
                context.store.delete(&Scope::whole(id)).await?;
            }
        }
        Leftover::Application(key) => delete_if_orphan(&context, &key).await?,
        Leftover::Applications => watch_applications(&context).await?,
        Leftover::Sweep => {
            sweep(&context).await?;
            let interval = Duration::from_secs(context.args.sweep_interval.into());
            return Ok(Outcome::LookAgain(interval));
        }
    }
    Ok(Outcome::Settled)
}

async fn watch_applications(context: &Arc<Context>) -> Result<(), Failure> {
    let scopes = context.process.scopes::<PartialObjectMeta<Application>>();
    if let Some((_, api)) = scopes.first() {
        match api.list(&ListParams::default().limit(1)).await {
            Ok(_) => spark::watch(context),
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            Err(error) => return Err(Failure::api("listing SparkApplications", &error)),
        }
    }
    Ok(())
}

async fn delete_if_orphan(context: &Context, key: &Key) -> Result<(), Failure> {
    // The application is read first: its job is then in any later list, unless it is gone.
    if let (Some(id), Some(application)) =
        (Application::job_id(key), spark::read(context, key).await?)
        && !live_ids(context.jobs(&key.namespace)).await?.contains(&id)
    {
        tracing::info!(application = %key, "deleting a SparkApplication whose job is gone");
        spark::delete(context, &application).await?;
    }
    Ok(())
}

async fn sweep(context: &Context) -> Result<(), Failure> {
    // The ids are read first: each one's job is then in any later list, unless it is gone.
    let stored = context.store.ids().await?;
    let live = live_ids(Api::all(context.process.client.clone())).await?;
    for id in stored.into_iter().filter(|id| !live.contains(id)) {
        tracing::info!(%id, "deleting rows whose job is gone");
        context.cleanups.push(Leftover::Rows(id));
    }
    Ok(())
}

/// The ids that jobs have or ask for, from a complete list that no cache has served.
async fn live_ids(api: Api<Job>) -> Result<HashSet<JobId>, Failure> {
    let (mut ids, mut page) = (HashSet::new(), ListParams::default().limit(500));
    loop {
        let list = api
            .list(&page)
            .await
            .map_err(|error| Failure::api("listing jobs", &error))?;
        ids.extend(
            list.iter()
                .flat_map(|job| [job.id(), job.natural_id()])
                .flatten(),
        );
        page.continue_token = list.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(ids);
        }
    }
}
