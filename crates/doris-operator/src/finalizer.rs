//! Adding and removing one of our finalizers.

use std::fmt::Debug;

use common::retry::Failure;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use serde_json::json;

/// Fails if the object has changed since `meta` was read, and otherwise brings `meta` up to date.
pub async fn set<K>(
    api: &Api<K>,
    meta: &mut ObjectMeta,
    finalizer: &str,
    wanted: bool,
) -> Result<(), Failure>
where
    K: Resource + Clone + DeserializeOwned + Debug,
{
    let mut finalizers = meta.finalizers.clone().unwrap_or_default();
    if finalizers.iter().any(|name| name == finalizer) == wanted {
        return Ok(());
    }
    finalizers.retain(|name| name != finalizer);
    finalizers.extend(wanted.then(|| finalizer.to_owned()));
    let patch =
        json!({"metadata": {"resourceVersion": meta.resource_version, "finalizers": finalizers}});
    let name = meta.name.clone().unwrap_or_default();
    let patched = api
        .patch(&name, &PatchParams::default(), &Patch::Merge(patch))
        .await;
    let patched = patched
        .map_err(|error| Failure::api(format!("setting the finalizer of {name}"), &error))?;
    *meta = patched.meta().clone();
    Ok(())
}
