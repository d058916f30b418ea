//! The CustomResourceDefinition: the derived schema, trimmed, with its rules and columns.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{DorisCluster, rules};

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

/// Every CRD that the operator serves.
pub fn definitions() -> Vec<Value> {
    let clusters = vec![definition(), super::disaggregated::definition()];
    [clusters, super::backups::definitions().into()].concat()
}

/// The CRD of `DorisCluster`.
pub fn definition() -> Value {
    let mut crd = json!(DorisCluster::crd());
    let spec = finish(&mut crd, columns());
    for section in ["feSpec", "beSpec", "cnSpec", "brokerSpec"] {
        add_group_rules(&mut spec[section], section != "brokerSpec");
        rules::attach(&mut spec[section]["properties"]["image"], &[rules::IMAGE]);
    }
    let pool = &mut spec["bePools"]["items"];
    add_group_rules(pool, true);
    rules::attach(&mut pool["properties"]["image"], &[rules::IMAGE]);
    crd
}

/// Trims a derived CRD and gives it `columns`. Returns the schemas of its spec's fields.
pub(super) fn finish(crd: &mut Value, columns: Value) -> &mut Value {
    let version = &mut crd["spec"]["versions"][0];
    version["additionalPrinterColumns"] = columns;
    let root = &mut version["schema"]["openAPIV3Schema"];
    remove(root, "required");
    tidy(root, false);
    &mut root["properties"]["spec"]["properties"]
}

fn columns() -> Value {
    let column = |name, path: &str, priority| json!({"name": name, "type": "string", "jsonPath": path, "priority": priority});
    let phase = |of| format!(".status.{of}Status.componentCondition.phase");
    json!([
        column("FeStatus", &phase("fe"), 0),
        column("BeStatus", &phase("be"), 0),
        column("CnStatus", &phase("cn"), 0),
        column("BrokerStatus", &phase("broker"), 0),
        column("Ready", r#".status.conditions[?(@.type=="Ready")].status"#, 0),
        column("Master", ".status.doris.master", 0),
        column("Alive", ".status.doris.alive", 0),
        column("Version", ".status.doris.version", 0),
        column("Operation", ".status.operation.kind", 0),
        column("Message", r#".status.conditions[?(@.type=="Ready")].message"#, 1),
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    ])
}

fn remove(schema: &mut Value, key: &str) {
    if let Some(schema) = schema.as_object_mut() {
        schema.remove(key);
    }
}

fn tidy(schema: &mut Value, borrowed: bool) {
    // Without it the API server drops a null, as it does under Apache's CRD.
    remove(schema, "nullable");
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
