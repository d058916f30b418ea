//! A pass that is dropped cannot report, so the queue tells its object.

use kube::Api;
use kube::api::{ApiResource, DynamicObject};

use crate::Key;
use crate::process::Process;

const NOTE: &str = "the controller did not finish with this object, and tries again. \
    It ran out of time or has a bug: its log says which";

/// Records a `CutOff` event on the object at `key`, for each of `kinds` that has one.
pub(super) async fn warn(process: Process, kinds: Vec<ApiResource>, key: Key) {
    for kind in kinds {
        let client = process.client.clone();
        let api = Api::<DynamicObject>::namespaced_with(client, &key.namespace, &kind);
        // `kubectl describe` shows an event only if it has the object's uid.
        if let Ok(object) = api.get_metadata(&key.name).await {
            let about = process.events.about(&kind, &object.metadata);
            about.warning("CutOff", NOTE);
        }
    }
}
