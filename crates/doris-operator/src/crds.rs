//! Every CustomResourceDefinition that the operator serves.

use serde_json::Value;

use crate::{api, backup, users};

pub fn definitions() -> Vec<Value> {
    let clusters = vec![api::definition(), api::disaggregated::definition()];
    [
        clusters,
        backup::api::definitions().into(),
        vec![users::api::definition()],
    ]
    .concat()
}
