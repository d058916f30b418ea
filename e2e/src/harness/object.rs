//! Reading Kubernetes objects that are held as JSON.

use std::path::Path;

use serde_json::Value;

/// The items of a list, or none if it is absent.
pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, or an empty one if it is absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn event_line(event: &Value) -> String {
    let [name, reason, message] = [
        &event["involvedObject"]["name"],
        &event["reason"],
        &event["message"],
    ]
    .map(text);
    format!("{name}: {reason}: {message}\n")
}

pub fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// The entry of `status.conditions` that has this type, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    each(&object["status"]["conditions"])
        .find(|condition| condition["type"] == kind)
        .unwrap_or(&Value::Null)
}

/// The documents of a YAML stream, but for empty ones.
#[track_caller]
pub fn parse_yaml(text: &str) -> Vec<Value> {
    let options = serde_saphyr::options! { legacy_octal_numbers: true, budget: None };
    let documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(text, options).expect("valid YAML");
    documents
        .into_iter()
        .filter(|document| !document.is_null())
        .collect()
}

/// The same for a file. A relative path starts at the workspace.
#[track_caller]
pub fn read_yaml(path: impl AsRef<Path>) -> Vec<Value> {
    parse_yaml(&std::fs::read_to_string(crate::root().join(path)).expect("reading a YAML file"))
}
