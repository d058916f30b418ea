//! Writes of copies. Each gives the copy's new resourceVersion.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1;
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};

use super::{FIELD_MANAGER, Listed, collection};
use crate::rules::annotation::{COPY_IN, COPY_OF};
use crate::rules::{Content, Id, Kind};

pub fn copy_manifest(id: &Id, content: &Content) -> Value {
    let annotations = json!({COPY_OF: content.original.to_string(), COPY_IN: id.namespace()});
    let mut manifest = json!({
        "apiVersion": "v1",
        "kind": format!("{:?}", id.kind),
        "metadata": {"name": id.key.name, "namespace": id.namespace(), "annotations": annotations},
        "data": {},
    });
    match id.kind {
        Kind::Secret => manifest["type"] = content.type_.as_str().into(),
        Kind::ConfigMap => manifest["binaryData"] = json!({}),
    }
    for (key, value) in &content.data {
        match (id.kind, str::from_utf8(value)) {
            (Kind::Secret, _) => manifest["data"][key] = STANDARD.encode(value).into(),
            (Kind::ConfigMap, Ok(text)) => manifest["data"][key] = text.into(),
            (Kind::ConfigMap, Err(_)) => {
                manifest["binaryData"][key] = STANDARD.encode(value).into()
            }
        }
    }
    manifest
}

pub async fn create_copy(client: &Client, id: &Id, content: &Content) -> kube::Result<String> {
    let params = PostParams {
        field_manager: Some(FIELD_MANAGER.to_owned()),
        dry_run: false,
    };
    let body = copy_manifest(id, content).to_string().into_bytes();
    send(client, collection(id).create(&params, body)).await
}

/// Replaces all of its data, if it is still at `version`. Others' labels and annotations stay.
pub async fn update_copy(
    client: &Client,
    id: &Id,
    version: &str,
    content: &Content,
) -> kube::Result<String> {
    let mut manifest = copy_manifest(id, content);
    let mut steps =
        vec![json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version})];
    for field in ["data", "binaryData"] {
        let value = manifest.get_mut(field).map(Value::take);
        steps.extend(
            value.map(|value| json!({"op": "add", "path": format!("/{field}"), "value": value})),
        );
    }
    let patch =
        Patch::<()>::Json(serde_json::from_value(steps.into()).map_err(kube::Error::SerdeError)?);
    let params = PatchParams {
        field_manager: Some(FIELD_MANAGER.to_owned()),
        ..PatchParams::default()
    };
    send(
        client,
        collection(id).patch_metadata(&id.key.name, &params, &patch),
    )
    .await
}

/// Deletes it, if it is still at `version`.
pub async fn delete_copy(client: &Client, id: &Id, version: &str) -> kube::Result<()> {
    let preconditions = Preconditions {
        resource_version: Some(version.to_owned()),
        uid: None,
    };
    let request = collection(id).delete(
        &id.key.name,
        &DeleteParams::default().preconditions(preconditions),
    );
    match client
        .request_text(request.map_err(kube::Error::BuildRequest)?)
        .await
    {
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
        reply => reply.map(drop),
    }
}

async fn send(
    client: &Client,
    request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
) -> kube::Result<String> {
    let reply = client
        .request_text(request.map_err(kube::Error::BuildRequest)?)
        .await?;
    let written: Listed<v1::Secret> =
        serde_json::from_str(&reply).map_err(kube::Error::SerdeError)?;
    Ok(kube::ResourceExt::resource_version(&written).unwrap_or_default())
}
