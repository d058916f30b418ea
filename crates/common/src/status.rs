//! Standard conditions, and status writes that happen only on a change.
//!
//! A status write wakes its own controller, so a status that differs on every pass is a hot loop.

use std::fmt::Debug;

use jiff::Timestamp;
pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Api, ObjectMeta, Patch, PatchParams};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{printable, truncate};

const MAX_MESSAGE_BYTES: usize = 4096;

/// Sets the condition `type_`, as observed at `generation`. Its time moves only when it flips.
pub fn set_condition(
    conditions: &mut Vec<Condition>,
    type_: &str,
    holds: bool,
    reason: impl AsRef<str>,
    message: &str,
    generation: Option<i64>,
) {
    let mut condition = Condition {
        type_: type_.to_owned(),
        status: if holds { "True" } else { "False" }.to_owned(),
        reason: reason.as_ref().to_owned(),
        message: truncate(&printable(message), MAX_MESSAGE_BYTES),
        observed_generation: generation,
        last_transition_time: now(),
    };
    match conditions.iter_mut().find(|old| old.type_ == type_) {
        Some(old) => {
            if old.status == condition.status {
                condition.last_transition_time = old.last_transition_time.clone();
            }
            *old = condition;
        }
        None => conditions.push(condition),
    }
}

/// The present in whole seconds, so that it compares equal after a trip through the API server.
pub fn now() -> Time {
    let now = Timestamp::now();
    Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
}

/// The CRD schema of a list of conditions, for `#[schemars(schema_with = "…")]`.
pub fn conditions_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
        "items": {
            "type": "object",
            "required": ["lastTransitionTime", "message", "reason", "status", "type"],
            "properties": {
                "lastTransitionTime": { "type": "string", "format": "date-time" },
                "message": { "type": "string" },
                "observedGeneration": { "type": "integer", "format": "int64" },
                "reason": { "type": "string" },
                "status": { "type": "string", "enum": ["True", "False", "Unknown"] },
                "type": { "type": "string" },
            },
        },
    })
}

/// Stores `new` as the status of the object that was read with metadata `seen` and status `old`.
///
/// Returns the updated object, or `None` if nothing differed and no request was sent. If the
/// object has changed since it was read, or a namesake has replaced it, the write fails with a
/// conflict, so a status is never built on a stale view.
pub async fn patch<K, S>(
    api: &Api<K>,
    seen: &ObjectMeta,
    old: Option<&S>,
    new: &S,
) -> kube::Result<Option<K>>
where
    K: Clone + DeserializeOwned + Debug,
    S: Serialize,
{
    let old = serde_json::to_value(old).map_err(kube::Error::SerdeError)?;
    let new = serde_json::to_value(new).map_err(kube::Error::SerdeError)?;
    let Some(status) = merge_patch(&old, &new) else {
        return Ok(None);
    };
    let body = json!({"metadata": {"resourceVersion": seen.resource_version}, "status": status});
    let name = seen.name.as_deref().unwrap_or_default();
    api.patch_status(name, &PatchParams::default(), &Patch::Merge(body))
        .await
        .map(Some)
}

/// The JSON merge patch (RFC 7386) that turns `old` into `new`, or `None` if they mean the same.
pub fn merge_patch(old: &Value, new: &Value) -> Option<Value> {
    let (Value::Object(old_fields), Value::Object(new_fields)) = (old, new) else {
        return (old != new).then(|| new.clone());
    };
    let changes: Map<String, Value> = old_fields
        .keys()
        .filter(|name| !new_fields.contains_key(*name))
        .chain(new_fields.keys())
        .filter_map(|name| Some((name.clone(), merge_patch(&old[name], &new[name])?)))
        .collect();
    (!changes.is_empty()).then_some(Value::Object(changes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conditions_time_moves_only_on_a_flip() {
        let mut conditions = Vec::new();
        set_condition(&mut conditions, "Ready", false, "Starting", "", Some(1));
        let epoch = Time(Timestamp::UNIX_EPOCH);
        conditions[0].last_transition_time = epoch.clone();

        set_condition(&mut conditions, "Ready", false, "Stuck", "why", Some(2));
        assert_eq!(conditions[0].last_transition_time, epoch);
        assert_eq!(
            (
                conditions[0].reason.as_str(),
                conditions[0].observed_generation
            ),
            ("Stuck", Some(2))
        );

        set_condition(&mut conditions, "Ready", true, "Up", "", Some(2));
        assert_ne!(conditions[0].last_transition_time, epoch);
        assert_eq!(conditions.len(), 1);
    }

    #[test]
    fn an_unchanged_status_needs_no_patch() {
        assert_eq!(
            merge_patch(&json!({"a": {"b": 1}}), &json!({"a": {"b": 1, "c": null}})),
            None
        );
    }

    #[test]
    fn a_patch_removes_what_is_gone_and_replaces_lists_whole() {
        let old = json!({"same": 1, "gone": 2, "in": {"list": [1, 2], "same": 3}});
        let new = json!({"same": 1, "in": {"list": [1], "same": 3}, "added": 4});
        assert_eq!(
            merge_patch(&old, &new),
            Some(json!({"gone": null, "in": {"list": [1]}, "added": 4}))
        );
    }
}
