//! The `DorisDisaggregatedCluster` resource.

mod spec;
mod status;

use kube::CustomResourceExt;
use serde_json::{Value, json};

pub(crate) use self::spec::*;
pub(crate) use self::status::*;
use super::schema::{
    add_group_rules, age_column, column, condition, finish_cluster, message_column,
};

/// Its CRD.
pub fn definition() -> Value {
    let mut crd = json!(DorisDisaggregatedCluster::crd());
    let spec = finish_cluster(&mut crd, columns());
    add_group_rules(&mut spec["metaService"], true);
    add_group_rules(&mut spec["feSpec"], true);
    add_group_rules(&mut spec["computeGroups"]["items"], true);
    crd
}

/// The first six are those of Apache's operator.
fn columns() -> Value {
    let status = |name, type_, path: &str| column(name, type_, &format!(".status.{path}"));
    json!([
        status("ClusterHealth", "string", "clusterHealth.health"),
        status("MSPhase", "string", "metaServiceStatus.phase"),
        status("FEPhase", "string", "feStatus.phase"),
        status("CGCount", "integer", "clusterHealth.cgCount"),
        status(
            "CGAvailableCount",
            "integer",
            "clusterHealth.cgAvailableCount"
        ),
        status(
            "CGFullAvailableCount",
            "integer",
            "clusterHealth.cgFullAvailableCount"
        ),
        column("Ready", "string", &condition("Ready", "status")),
        status("Operation", "string", "operation.kind"),
        message_column("Ready"),
        age_column(),
    ])
}
