//! `spec.monitoring`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Monitoring {
    /// Labels by which your Prometheus selects PodMonitors.
    pub labels: BTreeMap<String, String>,
    /// How often to scrape, such as `30s`. The default is Prometheus's.
    #[schemars(pattern(r"^([0-9]+h)?([0-9]+m)?([0-9]+s)?$"))]
    pub interval: Option<String>,
}
