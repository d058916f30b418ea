//! Requests for Secrets and ConfigMaps.

mod copy;
mod wire;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use common::large_work::LargeWork;
use k8s_openapi::api::core::v1;
use kube::api::{GetParams, Patch, PatchParams};
use kube::core::{PartialObjectMeta, Request};
use kube::{Client, Resource};
use serde_json::{Value, json};

pub use self::copy::{copy_manifest, create_copy, delete_copy, update_copy};
pub use self::wire::{Listed, Mergeable};
use crate::rules::{Edit, Head, Id, Kind, Object};

static LONG_REPLIES: LargeWork = LargeWork::new();

const FIELD_MANAGER: &str = "secret-merger";
/// A longer reply is decoded on another thread, so that it does not delay the lease.
const SHORT_REPLY_BYTES: usize = 32 << 10;

/// Reads an object: the latest, or with `not_older_than` a version from the API server's cache.
pub async fn get(
    client: &Client,
    id: &Id,
    not_older_than: Option<&str>,
) -> kube::Result<Option<Object>> {
    let params = not_older_than.map(GetParams::at).unwrap_or_default();
    let request = collection(id)
        .get(&id.key.name, &params)
        .map_err(kube::Error::BuildRequest)?;
    match client.request_text(request).await {
        Ok(reply) => decode(id.kind, reply).await.map(Some),
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Sends only what `edit` changes, and only if the primary is still at the version that was read.
pub async fn patch(client: &Client, primary: &Head, edit: &Edit) -> kube::Result<Object> {
    let params = PatchParams {
        field_manager: Some(FIELD_MANAGER.to_owned()),
        ..PatchParams::default()
    };
    let patch = Patch::Merge(merge_patch(primary, edit));
    let request = collection(&primary.id).patch(&primary.id.key.name, &params, &patch);
    let reply = client
        .request_text(request.map_err(kube::Error::BuildRequest)?)
        .await?;
    decode(primary.id.kind, reply).await
}

fn merge_patch(primary: &Head, edit: &Edit) -> Value {
    let mut patch =
        json!({"metadata": {"resourceVersion": primary.version, "annotations": edit.annotations}});
    for (key, value) in &edit.data {
        let encoded = || value.as_ref().map(|value| STANDARD.encode(value));
        if primary.id.kind == Kind::Secret {
            patch["data"][key] = encoded().into();
            continue;
        }
        // A ConfigMap holds text in one field and bytes in another. A key may be in only one.
        let text = value
            .as_deref()
            .and_then(|value| str::from_utf8(value).ok());
        patch["data"][key] = text.into();
        patch["binaryData"][key] = text.is_none().then(encoded).flatten().into();
    }
    patch
}

/// The field manager, other than us, that wrote last.
pub async fn last_writer(client: &Client, id: &Id) -> Option<String> {
    let request = collection(id)
        .get_metadata(&id.key.name, &GetParams::default())
        .ok()?;
    let object: PartialObjectMeta<v1::Secret> = client.request(request).await.ok()?;
    let entries = object.metadata.managed_fields?.into_iter();
    let others = entries.filter(|entry| entry.manager.as_deref() != Some(FIELD_MANAGER));
    others.max_by_key(|entry| entry.time.clone())?.manager
}

async fn decode(kind: Kind, reply: String) -> kube::Result<Object> {
    let object = if reply.len() <= SHORT_REPLY_BYTES {
        wire::object(kind, &reply)
    } else {
        let decoding = LONG_REPLIES.run(move || wire::object(kind, &reply));
        decoding
            .await
            .map_err(|error| kube::Error::Service(error.into()))?
    };
    object.map_err(kube::Error::SerdeError)
}

fn collection(id: &Id) -> Request {
    Request::new(match id.kind {
        Kind::Secret => v1::Secret::url_path(&(), Some(id.namespace())),
        Kind::ConfigMap => v1::ConfigMap::url_path(&(), Some(id.namespace())),
    })
}
