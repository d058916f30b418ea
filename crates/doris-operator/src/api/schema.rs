//! What every CustomResourceDefinition needs: a trimmed schema, rules and columns.

use serde_json::{Value, json};

use super::rules;

/// Fields of Kubernetes' own types. Their long descriptions, once for each group, would put the CRD
/// past the size that `kubectl apply` takes; `kubectl explain pod` has them.
const BORROWED: [&str; 13] = [
    "affinity",
    "behavior",
    "claims",
    "containerSecurityContext",
    "envVars",
    "hostAliases",
    "imagePullSecrets",
    "limits",
    "metrics",
    "persistentVolumeClaimSpec",
    "requests",
    "securityContext",
    "tolerations",
];

/// What the API server takes as a quantity.
const QUANTITY: &str = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$";

/// Trims a derived CRD and gives it `columns`. Returns the schema of the whole object.
pub fn finish(crd: &mut Value, columns: Value) -> &mut Value {
    let version = &mut crd["spec"]["versions"][0];
    version["additionalPrinterColumns"] = columns;
    let root = &mut version["schema"]["openAPIV3Schema"];
    tidy(root, false);
    root
}

/// The same for a kind of cluster. Returns the schemas of its spec's fields.
pub(super) fn finish_cluster(crd: &mut Value, columns: Value) -> &mut Value {
    let root = finish(crd, columns);
    remove(root, "required");
    let spec = &mut root["properties"]["spec"];
    remove_defaults(spec);
    &mut spec["properties"]
}

pub fn column(name: &str, type_: &str, path: &str) -> Value {
    json!({"name": name, "type": type_, "jsonPath": path})
}

/// The path of one field of a condition.
pub fn condition(type_: &str, field: &str) -> String {
    format!(r#".status.conditions[?(@.type=="{type_}")].{field}"#)
}

/// The message of a condition, which only `kubectl get -o wide` shows.
pub fn message_column(type_: &str) -> Value {
    json!({"name": "Message", "type": "string", "jsonPath": condition(type_, "message"), "priority": 1})
}

pub fn age_column() -> Value {
    column("Age", "date", ".metadata.creationTimestamp")
}

/// The API server would write each default into the user's spec.
fn remove_defaults(schema: &mut Value) {
    if let Some(fields) = schema.as_object_mut() {
        fields.remove("default");
        fields.values_mut().for_each(remove_defaults);
    }
}

fn remove(schema: &mut Value, key: &str) {
    if let Some(schema) = schema.as_object_mut() {
        schema.remove(key);
    }
}

fn tidy(schema: &mut Value, borrowed: bool) {
    // Without it the API server drops a null, as it does under Apache's CRD. So an empty YAML value
    // means the default.
    remove(schema, "nullable");
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    let is_quantity = schema["description"]
        .as_str()
        .is_some_and(|text| text.starts_with("Quantity is"));
    if is_quantity {
        schema["pattern"] = QUANTITY.into();
    }
    if borrowed {
        remove(schema, "description");
    }
    // A reference's name is optional in Kubernetes, though the Rust types require it.
    let is_reference = schema["properties"]["name"]["description"]
        .as_str()
        .is_some_and(|text| text.starts_with("Name of the referent."));
    if is_reference && let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|field| field != "name");
        if required.is_empty() {
            remove(schema, "required");
        }
    }
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    for (key, inner) in schema {
        match (key.as_str(), inner) {
            ("items" | "additionalProperties", inner) => tidy(inner, borrowed),
            ("properties", Value::Object(fields)) => {
                for (name, field) in fields {
                    let own_text = field.get("description").filter(|_| !borrowed).cloned();
                    tidy(field, borrowed || BORROWED.contains(&name.as_str()));
                    if let Some(text) = own_text {
                        field["description"] = text;
                    }
                }
            }
            _ => {}
        }
    }
}

/// The rules of one group's Service and autoscaler.
pub(super) fn add_group_rules(group: &mut Value, has_service: bool) {
    let fields = &mut group["properties"];
    if has_service {
        rules::attach(
            &mut fields["service"]["properties"]["type"],
            &[rules::SERVICE_TYPE],
        );
    }
    if let Some(policy) = fields.get_mut("autoScalingPolicy") {
        policy["properties"]["version"]["default"] = "v2".into();
        rules::attach(
            policy,
            &[rules::AUTOSCALER_VERSION, rules::AUTOSCALER_RANGE],
        );
    }
}
