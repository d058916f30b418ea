//! The `DorisDisaggregatedCluster` resource.

mod spec;
mod status;

use kube::CustomResourceExt;
use serde_json::{Value, json};

pub(crate) use self::spec::*;
pub(crate) use self::status::*;
use super::schema::{add_group_rules, finish};

/// Its CRD.
pub fn definition() -> Value {
    let mut crd = json!(DorisDisaggregatedCluster::crd());
    let spec = finish(&mut crd, columns());
    add_group_rules(&mut spec["metaService"], true);
    add_group_rules(&mut spec["feSpec"], true);
    add_group_rules(&mut spec["computeGroups"]["items"], true);
    crd
}

/// The first six are those of Apache's operator.
fn columns() -> Value {
    let column = |name, type_, path: &str| json!({"name": name, "type": type_, "jsonPath": format!(".status.{path}")});
    let mut message = column(
        "Message",
        "string",
        r#"conditions[?(@.type=="Ready")].message"#,
    );
    message["priority"] = 1.into();
    json!([
        column("ClusterHealth", "string", "clusterHealth.health"),
        column("MSPhase", "string", "metaServiceStatus.phase"),
        column("FEPhase", "string", "feStatus.phase"),
        column("CGCount", "integer", "clusterHealth.cgCount"),
        column("CGAvailableCount", "integer", "clusterHealth.cgAvailableCount"),
        column("CGFullAvailableCount", "integer", "clusterHealth.cgFullAvailableCount"),
        column("Ready", "string", r#"conditions[?(@.type=="Ready")].status"#),
        column("Operation", "string", "operation.kind"),
        message,
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    ])
}
