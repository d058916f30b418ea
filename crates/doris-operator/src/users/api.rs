//! `DorisUser`.

use std::collections::BTreeMap;

use common::status::{Condition, conditions_schema};
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::schema::{age_column, column, condition, finish, message_column};

/// A user, and what it may do.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(group = "doris.selectdb.com", version = "v1alpha1", kind = "DorisUser")]
#[kube(namespaced, status = "UserStatus", derive = "Default")]
#[kube(doc = "A user of a Doris cluster, with a Secret for its applications.")]
#[serde(rename_all = "camelCase")]
pub struct UserSpec {
    /// The DorisCluster or DorisDisaggregatedCluster, in this namespace. It cannot change.
    pub cluster_name: String,
    /// The user's name in Doris. The default is this object's. It cannot change.
    #[schemars(length(min = 1, max = 64))]
    pub user_name: Option<String>,
    /// A Secret with the key `password`. Without it, a password is generated.
    pub password_secret: Option<String>,
    /// The user's roles. They must exist.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), inner(length(min = 1, max = 64)))]
    pub roles: Vec<String>,
    /// The user's own privileges. At most 500 entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500))]
    pub grants: Vec<UserGrant>,
    /// Properties as `SET PROPERTY` takes them, such as `max_user_connections` or `resource_tags.location`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 50))]
    pub properties: BTreeMap<String, String>,
    /// Take over a user that already exists in Doris. Its password, roles and grants are replaced.
    pub adopt: Option<bool>,
    /// Leave the user in Doris when this object is deleted.
    pub keep_on_delete: Option<bool>,
}

/// Privileges on one thing. Name a `database`, a `catalog`, or one of the last four fields.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserGrant {
    /// Any of `SELECT`, `LOAD`, `ALTER`, `CREATE`, `DROP`, `SHOW_VIEW`, `USAGE`, `GRANT`, `ADMIN` and `NODE`.
    #[schemars(length(min = 1, max = 10))]
    pub privileges: Vec<String>,
    /// The default is `internal`. `*` is all of Doris.
    pub catalog: Option<String>,
    /// A database, or `*` for all of the catalog.
    pub database: Option<String>,
    /// The default is all tables of the database.
    pub table: Option<String>,
    /// A resource, or `%` for all.
    pub resource: Option<String>,
    /// A workload group.
    pub workload_group: Option<String>,
    /// A compute group of a disaggregated cluster.
    pub compute_group: Option<String>,
    /// A storage vault of a disaggregated cluster.
    pub storage_vault: Option<String>,
}

/// Whether Doris has the user as the spec says.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserStatus {
    /// The Secret with `username`, `password`, `host`, `port` and `jdbc-url`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
    /// The properties that the user had at first. One that the spec does not set has this value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub first_properties: BTreeMap<String, String>,
    /// `Ready`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions_schema")]
    pub conditions: Vec<Condition>,
}

pub fn definition() -> Value {
    let columns = json!([
        column("Cluster", "string", ".spec.clusterName"),
        column("Ready", "string", &condition("Ready", "status")),
        column("Reason", "string", &condition("Ready", "reason")),
        column("Secret", "string", ".status.secretName"),
        message_column("Ready"),
        age_column(),
    ]);
    let mut crd = json!(DorisUser::crd());
    finish(&mut crd, columns)["properties"]["spec"]["x-kubernetes-validations"] = json!([{
        "rule": "self.clusterName == oldSelf.clusterName && has(self.userName) == has(oldSelf.userName) \
                 && (!has(self.userName) || self.userName == oldSelf.userName)",
        "message": "clusterName and userName cannot change: create another object",
    }]);
    crd
}
