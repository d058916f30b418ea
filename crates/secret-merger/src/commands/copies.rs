//! The lines about copies that `explain` prints.

use std::collections::BTreeSet;

use anyhow::Context;
use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};

use crate::api;
use crate::rules::annotation::COPY_ERROR;
use crate::rules::{Copying, Object};

const PARALLEL_READS: usize = 8;

/// No `served` namespaces means all.
pub async fn describe(
    client: &Client,
    primary: &Object,
    served: BTreeSet<String>,
) -> anyhow::Result<Vec<String>> {
    let Ok(Some((copying, content))) = Copying::with_content(primary) else {
        return Ok(Vec::new());
    };
    let mut lines = vec![String::new(), "Copies:".to_owned()];
    lines.extend(
        primary
            .head
            .annotation(COPY_ERROR)
            .map(|error| format!("  error: {error}")),
    );
    let namespaces = match Api::<Namespace>::all(client.clone())
        .list_metadata(&ListParams::default())
        .await
    {
        Err(kube::Error::Api(status)) if status.is_forbidden() => {
            lines.push("  not known, because you may not list namespaces".to_owned());
            return Ok(lines);
        }
        listed => listed.context("cannot list namespaces")?,
    };
    let namespaces = namespaces
        .iter()
        .filter(|it| served.is_empty() || served.contains(&it.name_any()));
    let targets = namespaces.filter_map(|it| copying.target(&it.name_any(), it.labels()));
    let content = content.as_ref();
    let states = stream::iter(targets).map(|id| async move {
        let state = match api::get(client, &id, None).await {
            Err(_) => "cannot be read",
            Ok(None) => "missing",
            Ok(Some(it)) if it.head.original().as_ref() != Some(&primary.head.id) => {
                "not a copy, so it is left alone"
            }
            Ok(Some(it)) if content.is_some_and(|content| content.data == it.data) => "up to date",
            Ok(Some(_)) => "differs from the primary",
        };
        format!("  {id}: {state}")
    });
    lines.extend(states.buffered(PARALLEL_READS).collect::<Vec<_>>().await);
    lines.extend((lines.len() == 2).then(|| "  no namespace matches".to_owned()));
    Ok(lines)
}
