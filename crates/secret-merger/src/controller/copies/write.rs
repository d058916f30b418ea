//! Carries out one step for one copy.

use std::sync::Arc;

use kube::Client;

use super::plan::Step;
use crate::api;
use crate::controller::rejection;
use crate::rules::{Content, Id};

pub enum Written {
    /// The copy holds this content, at this version.
    Holds(String, Arc<Content>),
    Removed,
    /// The copy changed meanwhile, and is to be checked again.
    Raced,
    Failed(String),
}

pub async fn write(client: &Client, id: &Id, step: &Step) -> Written {
    let written = match step {
        Step::Check(content) => check(client, id, content).await,
        Step::Update(version, content) => match update(client, id, version, content).await {
            // Somebody may have made the copy immutable.
            Err(kube::Error::Api(status)) if status.code == 422 => check(client, id, content).await,
            updated => updated,
        },
        Step::Remove(version, _) => api::delete_copy(client, id, version)
            .await
            .map(|()| Written::Removed),
    };
    written.unwrap_or_else(|error| match (&error, rejection::fault(&error)) {
        (_, Some(fault)) => Written::Failed(fault.message),
        (kube::Error::Api(status), _) if [404, 409].contains(&status.code) => Written::Raced,
        (kube::Error::Api(status), _) => Written::Failed(format!("HTTP {}", status.code)),
        _ => Written::Failed("the API server did not answer".to_owned()),
    })
}

async fn update(
    client: &Client,
    id: &Id,
    version: &str,
    content: &Arc<Content>,
) -> kube::Result<Written> {
    Ok(Written::Holds(
        api::update_copy(client, id, version, content).await?,
        Arc::clone(content),
    ))
}

async fn check(client: &Client, id: &Id, content: &Arc<Content>) -> kube::Result<Written> {
    if let Some(copy) = api::get(client, id, None).await? {
        let version = &copy.head.version;
        match copy.head.original() {
            None => {
                return Ok(Written::Failed(
                    "it exists and is not a copy, so it is left alone".to_owned(),
                ));
            }
            Some(other) if other != content.original => {
                return Ok(Written::Failed(format!("it is a copy of {other}")));
            }
            Some(_) if copy.type_ != content.type_ => api::delete_copy(client, id, version).await?,
            Some(_) if copy.data == content.data => {
                return Ok(Written::Holds(version.clone(), Arc::clone(content)));
            }
            Some(_) if copy.immutable => api::delete_copy(client, id, version).await?,
            Some(_) => return update(client, id, version, content).await,
        }
    }
    Ok(Written::Holds(
        api::create_copy(client, id, content).await?,
        Arc::clone(content),
    ))
}
