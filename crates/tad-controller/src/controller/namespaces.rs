//! Which of the namespaces in `--namespace` the controller may read.
//!
//! Deleting a namespace also deletes our Role in it. That must not stop the other namespaces.

use common::process::Process;
use kube::api::{Api, ListParams};
use kube::core::PartialObjectMeta;

use crate::api::Job;

pub struct Access {
    /// The process, limited to the namespaces where we may list jobs. `None` if there are none.
    pub granted: Option<Process>,
    /// The same for the other namespaces. They are watched too, in case they come back.
    pub refused: Option<Process>,
}

impl Access {
    /// Fails with advice if the controller cannot work at all.
    pub async fn find(process: &Process) -> anyhow::Result<Self> {
        if process.namespaces.is_empty() {
            process.require::<Job>().await?;
            return Ok(Self {
                granted: Some(process.clone()),
                refused: None,
            });
        }
        let (mut granted, mut refused) = (Vec::new(), Vec::new());
        for namespace in &process.namespaces {
            let api = Api::namespaced(process.client.clone(), namespace);
            if matches!(list(api).await, Err(kube::Error::Api(status)) if status.code == 403) {
                tracing::warn!(
                    "no permission to list jobs in namespace {namespace}: if it was deleted, take it out of the chart's watchNamespaces; if not, grant the chart's Role there"
                );
                refused.push(namespace.clone());
            } else {
                granted.push(namespace.clone());
            }
        }
        let [granted, refused] = [granted, refused].map(|namespaces| {
            let mut part = process.clone();
            part.namespaces = namespaces;
            Some(part).filter(|part| !part.namespaces.is_empty())
        });
        if let Some(granted) = &granted {
            granted.require::<Job>().await?;
        }
        Ok(Self { granted, refused })
    }
}

async fn list(api: Api<PartialObjectMeta<Job>>) -> kube::Result<()> {
    api.list(&ListParams::default().limit(1)).await.map(drop)
}
