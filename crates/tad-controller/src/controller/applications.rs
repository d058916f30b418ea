//! Requests about SparkApplications.

use std::sync::Arc;

use common::Key;
use common::retry::Failure;
use common::watch::Watch;
use kube::ResourceExt;
use kube::api::{Api, ListParams, PostParams};
use kube::core::PartialObjectMeta;

use super::context::{Context, Leftover};
use super::metadata;
use crate::api::{Job, JobId};
use crate::plan::Plan;
use crate::spark::application::Application;

/// When it starts, theia-manager deletes each application labelled `app=theia-tad` that is not for
/// a job in its own namespace. So beside it, ours have this value.
const APP_BESIDE_THEIA: &str = "tad-controller";
const SELECTOR: &str = "app in (theia-tad, tad-controller)";

fn api(context: &Context, key: &Key) -> Api<Application> {
    Api::namespaced(context.process.client.clone(), &key.namespace)
}

/// The application, or `None` if it or its CRD does not exist.
pub async fn read(context: &Context, key: &Key) -> Result<Option<Application>, Failure> {
    match api(context, key).get(&key.name).await {
        Ok(application) => Ok(Some(application)),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        Err(error) => Err(Failure::api("reading the SparkApplication", &error)),
    }
}

/// Creates the job's application. Returns false if the CRD is not installed.
pub async fn create(
    context: &Context,
    job: &Job,
    id: &JobId,
    plan: &Plan,
) -> Result<bool, Failure> {
    let environment = context.store.environment();
    let mut application = Application::new(job, id, plan, &context.args.spark, &environment);
    let key = metadata::application_key(job, id);
    if metadata::is_beside_theia(job) {
        application.metadata.name = Some(key.name.clone());
        (application.labels_mut()).insert("app".to_owned(), APP_BESIDE_THEIA.to_owned());
    }
    let options = PostParams::default();
    match api(context, &key).create(&options, &application).await {
        Ok(_) => Ok(true),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(false),
        Err(error) => Err(Failure::api("creating the SparkApplication", &error)),
    }
}

/// Deletes this application, and not a newer one of the same name.
pub async fn delete(context: &Context, application: &Application) -> Result<(), Failure> {
    let (meta, key) = (&application.metadata, Key::of(&application.metadata));
    if meta.deletion_timestamp.is_some() {
        return Ok(());
    }
    let uid = meta.uid.as_deref().unwrap_or_default();
    common::delete(&api(context, &key), &key.name, uid).await
}

/// Starts the watch of applications if their CRD exists.
pub async fn watch_if_installed(context: &Arc<Context>) -> Result<(), Failure> {
    let mut failure = None;
    // Any namespace that answers will do. One that was deleted refuses.
    for (_, api) in context.process.scopes::<PartialObjectMeta<Application>>() {
        match api.list(&ListParams::default().limit(1)).await {
            Ok(_) => watch(context),
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            Err(error) => {
                failure = Some(Failure::api("listing SparkApplications", &error));
                continue;
            }
        }
        return Ok(());
    }
    failure.map_or(Ok(()), Err)
}

/// Starts the watch of applications, once. Call it only when their CRD is known to exist.
pub fn watch(context: &Arc<Context>) {
    context.applications.get_or_init(|| {
        let watch = Watch::<PartialObjectMeta<Application>>::new(&context.process);
        let context = Arc::clone(context);
        let changed = move |key: &Key, _: Option<&()>, new: Option<&()>| {
            let holders = metadata::application_id(key).map(|id| context.claims.holders(&id));
            let mut holders = holders.into_iter().flatten();
            match holders.find(|job| job.namespace == key.namespace) {
                Some(job) => context.passes.push(job),
                None if new.is_some() => context.cleanups.push(Leftover::Application(key.clone())),
                None => {}
            }
        };
        watch.labels(SELECTOR).start(|_| Some(()), changed)
    });
}
