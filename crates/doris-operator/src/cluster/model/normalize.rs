//! One spelling for an object, whether we rendered it or the API server stored it.

use common::quantity;
use serde_json::Value;

/// Removes empty fields and those that hold the API server's default, and respells quantities.
/// The server turns the result back into the same object.
///
/// A default that is missed here costs one more write of the record, and restarts nothing.
pub fn normalize(mut value: Value) -> Value {
    prune(&mut value, "");
    value
}

fn prune(value: &mut Value, key: &str) {
    match (key, value) {
        // The keys of these maps are the user's, and an empty value counts.
        ("labels" | "annotations" | "nodeSelector" | "matchLabels", _) => {}
        ("limits" | "requests", Value::Object(amounts)) => {
            amounts
                .values_mut()
                .for_each(|amount| prune(amount, "quantity"));
        }
        ("quantity" | "divisor" | "averageValue", Value::String(text)) => {
            *text = quantity::canonical(text);
        }
        (_, Value::Array(items)) => items.iter_mut().for_each(|item| prune(item, key)),
        (parent, Value::Object(fields)) => fields.retain(|key, field| {
            let is_quantity = parent == "target" && key == "value";
            prune(field, if is_quantity { "quantity" } else { key });
            !is_implied(parent, key, field)
        }),
        _ => {}
    }
}

fn is_implied(parent: &str, key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) => false,
        Value::Array(items) => items.is_empty(),
        // Elsewhere an empty object means something: `emptyDir: {}`, or a selector of everything.
        Value::Object(fields) => {
            fields.is_empty()
                && matches!(
                    (parent, key),
                    ("spec", "securityContext")
                        | (_, "labels" | "annotations" | "nodeSelector" | "matchLabels")
                        | (_, "resources" | "limits" | "requests")
                )
        }
        Value::Number(number) => matches!(
            (key, number.as_i64()),
            ("successThreshold" | "timeoutSeconds", Some(1))
                | ("terminationGracePeriodSeconds", Some(30))
                | ("defaultMode", Some(0o644))
        ),
        Value::String(text) => match (key, text.as_str()) {
            ("storageClassName", _) => false,
            ("apiVersion", "v1") => parent == "fieldRef",
            ("restartPolicy", "Always") => parent == "spec",
            (_, "")
            | ("divisor", "0")
            | ("dnsPolicy", "ClusterFirst")
            | ("protocol", "TCP")
            | ("schedulerName", "default-scheduler")
            | ("scheme", "HTTP")
            | ("terminationMessagePath", "/dev/termination-log")
            | ("terminationMessagePolicy", "File")
            | ("volumeMode", "Filesystem") => true,
            _ => false,
        },
    }
}
