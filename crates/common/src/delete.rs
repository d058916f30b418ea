//! Deleting one object, and never a namesake that has replaced it.

use std::fmt::Debug;

use kube::api::{DeleteParams, Preconditions};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;

use crate::retry::Failure;

/// Deletes the object that has this `name` and `uid`. It may be gone already.
pub async fn delete<K>(api: &Api<K>, name: &str, uid: &str) -> Result<(), Failure>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug,
{
    let only = Preconditions {
        uid: Some(uid.to_owned()),
        resource_version: None,
    };
    let options = DeleteParams::background().preconditions(only);
    match api.delete(name, &options).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        Err(error) => Err(Failure::api(
            format!("deleting {} {name}", K::kind(&())),
            &error,
        )),
        Ok(_) => Ok(()),
    }
}
