//! The CustomResourceDefinition of `DorisCluster`.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::schema::{add_group_rules, age_column, condition, finish_cluster, message_column};
use super::{DorisCluster, rules};

/// The CRD of `DorisCluster`.
pub fn definition() -> Value {
    let mut crd = json!(DorisCluster::crd());
    let spec = finish_cluster(&mut crd, columns());
    for section in ["feSpec", "beSpec", "cnSpec", "brokerSpec"] {
        add_group_rules(&mut spec[section], section != "brokerSpec");
        rules::attach(&mut spec[section]["properties"]["image"], &[rules::IMAGE]);
    }
    let pool = &mut spec["bePools"]["items"];
    add_group_rules(pool, true);
    rules::attach(&mut pool["properties"]["image"], &[rules::IMAGE]);
    crd
}

fn columns() -> Value {
    let column =
        |name, path: &str| json!({"name": name, "type": "string", "jsonPath": path, "priority": 0});
    let phase = |of| format!(".status.{of}Status.componentCondition.phase");
    json!([
        column("FeStatus", &phase("fe")),
        column("BeStatus", &phase("be")),
        column("CnStatus", &phase("cn")),
        column("BrokerStatus", &phase("broker")),
        column("Ready", &condition("Ready", "status")),
        column("Master", ".status.doris.master"),
        column("Alive", ".status.doris.alive"),
        column("Version", ".status.doris.version"),
        column("Operation", ".status.operation.kind"),
        message_column("Ready"),
        age_column(),
    ])
}
