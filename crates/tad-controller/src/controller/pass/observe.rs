//! Reads what a pass needs to know. It changes nothing.

use std::sync::Arc;

use common::Key;
use common::retry::Failure;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;

use super::plan::{Observed, Policy};
use crate::api::{Job, State};
use crate::controller::context::Context;
use crate::controller::metadata::{self, Outline};
use crate::controller::{access, applications};
use crate::plan::Engine;

/// Returns `None` if there is nothing to do for this job.
pub async fn observe(
    context: &Arc<Context>,
    key: &Key,
    cached: Option<&Outline>,
) -> Result<Option<Observed>, Failure> {
    let Some(cached) = cached.filter(|job| context.serves(key, job) && !is_at_rest(context, job))
    else {
        return Ok(None);
    };
    // If a new job has taken the name, the watch must first release the old job's id.
    let job = context.read_job(key).await?;
    let Some(job) = job.filter(|job| job.metadata.uid == cached.uid) else {
        return Ok(None);
    };
    let application = match application_key(context, &job) {
        Some(key) => applications::read(context, &key).await,
        None => Ok(None),
    };
    if let Ok(Some(_)) = application {
        applications::watch(context);
    }
    let awaited = application
        .as_ref()
        .ok()
        .and_then(|it| it.as_ref()?.awaited_pod());
    Ok(Some(Observed {
        pod_trouble: match awaited {
            Some(name) => pod_trouble(context, &key.namespace, name).await,
            None => None,
        },
        job,
        application,
        now: Timestamp::now(),
        policy: policy(context),
    }))
}

/// Most jobs ended long ago. The caches can tell that, which saves a request for each.
fn is_at_rest(context: &Context, job: &Outline) -> bool {
    let application = (context.applications.get())
        .zip(job.application.as_ref())
        .and_then(|(applications, key)| applications.get(key));
    job.is_over && !job.has_finalizer && (job.state == State::Failed || application.is_none())
}

/// The application to look for, if the job can have one.
fn application_key(context: &Context, job: &Job) -> Option<Key> {
    match job.id() {
        Some(_) if metadata::engine(job) == Some(Engine::Embedded) => None,
        Some(id) => Some(metadata::application_key(job, &id)),
        // Theia may have created the application of a new job, and stopped before the status.
        None => {
            let key = metadata::application_key(job, &job.natural_id()?);
            let is_named_so = job.metadata.name.as_ref() == Some(&key.name);
            let may_adopt = job.spec.engine.is_none() && context.args.theia_namespace.is_none();
            (is_named_so && may_adopt).then_some(key)
        }
    }
}

/// Why a pod of Spark does not run, as its status says. `None` if it says nothing.
async fn pod_trouble(context: &Context, namespace: &str, name: &str) -> Option<String> {
    let pods = Api::<Pod>::namespaced(context.process.client.clone(), namespace);
    let status = pods.get(access::name(name)?).await.ok()?.status?;
    let containers = (status
        .init_container_statuses
        .into_iter()
        .chain(status.container_statuses))
    .flatten();
    let waiting = containers
        .filter_map(|it| it.state?.waiting)
        .map(|it| (it.reason, it.message));
    let unmet = (status.conditions.into_iter().flatten()).filter(|it| it.status == "False");
    let (reason, message) = waiting
        .chain(unmet.map(|it| (it.reason, it.message)))
        .next()?;
    Some(Vec::from_iter(reason.into_iter().chain(message)).join(": "))
}

fn policy(context: &Context) -> Policy {
    let timeout = context.args.spark_start_timeout;
    Policy {
        default_engine: context.args.default_engine,
        is_beside_theia: context.args.theia_namespace.is_some(),
        spark_start_timeout: (timeout > 0).then(|| SignedDuration::from_secs(timeout.into())),
    }
}
