//! `ScheduledThroughputAnomalyDetector`.

use std::collections::BTreeMap;

use common::status::{Condition, conditions_schema};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cutoff, Finding, JobSpec, Memory, Scope, lenient};

/// A schedule.
pub type Schedule = ScheduledThroughputAnomalyDetector;

/// When to run which job.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "crd.theia.antrea.io",
    version = "v1alpha1",
    kind = "ScheduledThroughputAnomalyDetector",
    doc = "Runs a ThroughputAnomalyDetector on a schedule, and reports each anomaly once.",
    namespaced,
    shortname = "stad",
    status = "ScheduleStatus",
    printcolumn = r#"{"name": "Schedule", "type": "string", "jsonPath": ".spec.schedule"}"#,
    printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name": "Flows", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"FlowsArriving\")].status", "priority": 1}"#,
    printcolumn = r#"{"name": "Last Success", "type": "date", "jsonPath": ".status.lastSuccessfulTime"}"#,
    printcolumn = r#"{"name": "Last Anomaly", "type": "date", "jsonPath": ".status.lastAnomalyTime"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleSpec {
    /// A cron line, such as `*/15 * * * *` or `@hourly`. With six fields, the first is seconds.
    pub schedule: String,
    /// The IANA time zone of `schedule`, such as `Europe/Paris`. The default is UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// How far back a run reads flows to learn from, such as `90m` or `7d`. The default is `12h`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lookback: Option<String>,
    /// How long to keep the series' buckets, from which AUTO learns daily and weekly patterns. The default is `5w`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<String>,
    /// How old a point must be before it is judged, so that all the flows in its sum have arrived. The default is `1m` for sums, and `0s` for single connections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<String>,
    /// Start no more runs. One that has started goes on, and the first run afterwards catches up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
    /// How many completed runs to keep, with their rows. The default is 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successful_jobs_history_limit: Option<i64>,
    /// How long to keep a run that found anomalies, whatever the history limit says. The default is `1w`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_anomalies_for: Option<String>,
    /// How many failed runs to keep. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_jobs_history_limit: Option<i64>,
    /// Series that raise no alert and get no rows. They are still learned from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub mute: Vec<Mute>,
    /// The job of each run. The schedule sets its window, so it may not have one.
    pub template: Template,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mute {
    /// The whole name of a series, as an alert shows it. `*` matches any text and `?` one character, as in `shop/backup*`.
    #[schemars(length(min = 1, max = 256))]
    pub series: String,
    /// The RFC 3339 time at which the mute ends. Without it, it never ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub until: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Template {
    /// Labels and annotations for each run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TemplateMetadata>,
    pub spec: JobSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TemplateMetadata {
    /// Labels for each run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations for each run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// What has run, and what has been reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleStatus {
    /// The run that has not ended yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active: Option<String>,
    /// The number of the latest run, which is the end of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<i64>,
    /// The number of the latest run whose end this status reflects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_ended_run: Option<i64>,
    /// When the latest run was due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub last_schedule_time: Option<Time>,
    /// When a run last completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub last_successful_time: Option<Time>,
    /// When a run last completed with anomalies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub last_anomaly_time: Option<Time>,
    /// The flow records that completed runs have judged. The next run goes on from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub reported: Option<Cutoff>,
    /// The end of the last bucket that a run has judged. The next run reports only later buckets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub judged_until: Option<Time>,
    /// Which flows the latest run saw: `OwnNamespace` (those with one end there) or `AllNamespaces`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    #[schemars(with = "Option<String>")]
    pub scope: Option<Scope>,
    /// How many incidents go on besides those in `incidents`. They have less at stake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_incidents: Option<i64>,
    /// The Services that fell silent and are known to be deleted, as `namespace/name`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deleted_services: Vec<String>,
    /// The open incidents. Each is one alert.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "lenient")]
    pub incidents: Vec<Incident>,
    /// `Ready`, and after a run `LastRunSucceeded`, `FlowsArriving` and perhaps `Warning`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "lenient")]
    #[schemars(schema_with = "conditions_schema")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    #[serde(flatten)]
    pub finding: Finding,
    /// The run that reported it. It is kept while the incident is open.
    pub run: String,
    /// When that run was seen to complete.
    pub report_time: Time,
    /// Whether it still went on in the latest run. If not, it closes five minutes after `reportTime`.
    pub ongoing: bool,
}

impl Memory {
    /// Where `schedule` keeps its buckets.
    pub fn of(schedule: &Schedule) -> Self {
        Self {
            id: schedule.uid().unwrap_or_default(),
            name: Some(common::Key::of(&schedule.metadata).to_string()),
            retention: schedule.spec.retention.clone(),
        }
    }
}
