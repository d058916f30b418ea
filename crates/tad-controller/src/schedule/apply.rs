//! Creates and deletes a schedule's runs.

use common::Key;
use common::retry::Failure;
use kube::api::{Api, PostParams};
use kube::{Client, Resource, ResourceExt};

use crate::api::Job;

/// Creates the run, if one is due. Its creation starts the next pass, which puts it in the status.
pub async fn start(client: &Client, key: &Key, run: Option<&Job>) -> Result<(), Failure> {
    let Some(run) = run else {
        return Ok(());
    };
    create_strictly(client, key, run).await.map_err(|error| {
        let mut failure = Failure::api("creating a run", &error);
        if failure.message.contains("unknown field") {
            failure.message +=
                ": schedules need this controller's CRD of jobs (the chart's crds.adopt)";
        }
        failure
    })
}

/// Without strict validation, Theia's CRD would silently drop the run's window, and every run
/// would report the same anomalies again.
async fn create_strictly(client: &Client, key: &Key, run: &Job) -> kube::Result<()> {
    let body = serde_json::to_vec(run).map_err(kube::Error::SerdeError)?;
    let jobs = kube::core::Request::new(Job::url_path(&(), Some(&key.namespace)));
    let mut request = jobs
        .create(&PostParams::default(), body)
        .map_err(kube::Error::BuildRequest)?;
    let strict = format!("{}?fieldValidation=Strict", request.uri().path());
    *request.uri_mut() = strict
        .parse()
        .map_err(|error| kube::Error::HttpError(http::Error::from(error)))?;
    client.request::<Job>(request).await.map(drop)
}

pub async fn delete(client: &Client, key: &Key, runs: &[&Job]) -> Result<(), Failure> {
    let jobs = Api::<Job>::namespaced(client.clone(), &key.namespace);
    for run in runs {
        common::delete(&jobs, &run.name_any(), &run.uid().unwrap_or_default()).await?;
    }
    Ok(())
}
