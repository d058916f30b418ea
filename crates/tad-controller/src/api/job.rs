//! `ThroughputAnomalyDetector`: Theia's fields as they are, and ours beside them.

use common::status::{Condition, conditions_schema};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Incremental, Summary, lenient};

/// A job.
pub type Job = ThroughputAnomalyDetector;

/// What to look at, and how. An edit after the job has ended changes nothing.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "crd.theia.antrea.io",
    version = "v1alpha1",
    kind = "ThroughputAnomalyDetector",
    doc = "One search for throughput anomalies in the flows that ClickHouse holds.",
    namespaced,
    shortname = "tad",
    status = "JobStatus",
    printcolumn = r#"{"name": "State", "type": "string", "jsonPath": ".status.state"}"#,
    printcolumn = r#"{"name": "Type", "type": "string", "jsonPath": ".spec.jobType"}"#,
    printcolumn = r#"{"name": "Series", "type": "integer", "jsonPath": ".status.summary.series"}"#,
    printcolumn = r#"{"name": "Points", "type": "integer", "jsonPath": ".status.summary.points"}"#,
    printcolumn = r#"{"name": "Anomalies", "type": "integer", "jsonPath": ".status.summary.anomalies"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Error", "type": "string", "jsonPath": ".status.errorMsg", "priority": 1}"#
)]
#[serde(rename_all = "camelCase")]
pub struct JobSpec {
    /// The detector: `AUTO`, `EWMA`, `ARIMA` or `DBSCAN`.
    pub job_type: String,
    /// Where the job runs: `Embedded` or `Spark`. The default is the controller's `--default-engine`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// Overrides of the detector's defaults. One that the detector does not use is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<JobParameters>,
    /// Where the window starts, as an RFC 3339 time. Without buckets, flows that started earlier are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "datetime"))]
    pub start_interval: Option<String>,
    /// Where the window ends, as an RFC 3339 time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "datetime"))]
    pub end_interval: Option<String>,
    /// Leaves out flows from or to these namespaces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ns_ignore_list: Vec<String>,
    /// What one series is: the sum for a `svc` port, a `workload`, a `namespace`, a `pod` or an `external` address, or one `connection`. The default is `svc` for AUTO, and `connection` for the other detectors.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub agg_flow: String,
    /// For sums: the width of a time bucket, from `1s` to `1d`. Each point is then the rate of both directions in one bucket. The default is `1m` for AUTO. The other detectors have no buckets by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<String>,
    /// Only the flows of this Antrea cluster. By default each cluster has its own series. `*` adds all clusters together.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[serde(rename = "clusterUUID")]
    pub cluster_uuid: String,
    /// For `pod`, `workload` and `namespace`: text that the pod's labels contain, in any case, such as `"app":"web"`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pod_label: String,
    /// For `pod`: the pod's name. Without it, pods that have the same labels make one series.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pod_name: String,
    /// For `pod`, `workload` and `namespace`: the pod's namespace. With `pod` it needs `podLabel` or `podName`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pod_name_space: String,
    /// For `external`: the destination address.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub external_ip: String,
    /// For `svc`: the Service's port, such as `shop/web:http`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub service_port_name: String,
    /// Set by a schedule on its runs: report only what has arrived since the run before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "Incremental::read")]
    pub incremental: Option<Incremental>,
    /// For Spark: how many executors to start. The default, and what 0 means, is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_instances: Option<i64>,
    /// For Spark: the driver's CPU request. The default is `200m`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub driver_core_request: String,
    /// For Spark: the driver's memory. The default is `512M`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub driver_memory: String,
    /// For Spark: each executor's CPU request. The default is `200m`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub executor_core_request: String,
    /// For Spark: each executor's memory. The default is `512M`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub executor_memory: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobParameters {
    /// EWMA: the weight of the newest point, above 0 and at most 1. The default is 0.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
    /// EWMA and ARIMA: how many standard deviations are too many. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// DBSCAN: the greatest distance between neighbours. The default is 250,000,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eps: Option<f64>,
    /// DBSCAN: how many neighbours, itself included, make a core point. The default is 4.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_samples: Option<i64>,
    /// AUTO: from 0 (fewest false alarms) to 1 (fewest misses). The default is 0.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<f64>,
    /// Reports nothing where the seen and the expected rate are both under this, in bits a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_throughput: Option<f64>,
    /// Reports an incident only when it has lasted this long, such as `5m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_duration: Option<String>,
}

/// How far the job is, and what it found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    /// `NEW`, `SCHEDULED`, `RUNNING`, and then `COMPLETED` or `FAILED`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub state: String,
    /// The job's id, on either engine: the `id` of its rows in ClickHouse.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub spark_application: String,
    /// Which flows the job sees: `OwnNamespace` (those with one end there) or `AllNamespaces`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    #[schemars(with = "Option<String>")]
    pub scope: Option<Scope>,
    /// How many stages are done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_stages: Option<i64>,
    /// How many stages there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_stages: Option<i64>,
    /// When the job first ran, or was handed to Spark.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub start_time: Option<Time>,
    /// When the job completed or failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub end_time: Option<Time>,
    /// Why the job failed, or what it is waiting for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error_msg: String,
    /// What a completed job found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient")]
    pub summary: Option<Summary>,
    /// `Complete`, and `Failed` once the job has failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "lenient")]
    #[schemars(schema_with = "conditions_schema")]
    pub conditions: Vec<Condition>,
}

/// `status.scope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    OwnNamespace,
    AllNamespaces,
}

impl JobSpec {
    /// `aggFlow`, or its default for the detector.
    pub fn series_kind(&self) -> &str {
        match self.agg_flow.as_str() {
            "" if self.job_type.eq_ignore_ascii_case("AUTO") => "svc",
            "" => "connection",
            given => given,
        }
    }
}

/// `status.state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    New,
    Scheduled,
    Running,
    Completed,
    Failed,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::New => "NEW",
            Self::Scheduled => "SCHEDULED",
            Self::Running => "RUNNING",
            Self::Completed => "COMPLETED",
            Self::Failed => "FAILED",
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}

impl ThroughputAnomalyDetector {
    /// A job with no state, or with one that we do not know, is new.
    pub fn state(&self) -> State {
        use State::*;
        let stored = self.status.as_ref().map(|status| status.state.as_str());
        [Scheduled, Running, Completed, Failed]
            .into_iter()
            .find(|state| Some(state.as_str()) == stored)
            .unwrap_or(New)
    }

    /// The id of the job's rows, once the job has been accepted.
    pub fn id(&self) -> Option<JobId> {
        JobId::parse(&self.status.as_ref()?.spark_application)
    }

    /// What the job found, once it has completed.
    pub fn summary(&self) -> Option<&Summary> {
        self.status.as_ref()?.summary.as_ref()
    }

    /// The id that the job asks for: the UUID of a name like Theia's, and else its uid.
    pub(crate) fn natural_id(&self) -> Option<JobId> {
        let name = self.metadata.name.as_deref()?;
        let from_name = name.strip_prefix("tad-").and_then(JobId::parse);
        from_name.or_else(|| JobId::parse(self.metadata.uid.as_deref()?))
    }
}

/// A UUID as it was written. It needs no quoting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobId(String);

impl JobId {
    pub fn parse(text: &str) -> Option<Self> {
        let is_plain = text.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
        (is_plain && uuid::Uuid::try_parse(text).is_ok()).then(|| Self(text.to_owned()))
    }

    /// The id of the rows in which a Spark job's workers leave their tallies.
    pub(crate) fn of_notes(&self) -> Self {
        Self(format!("{self}/notes"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for JobId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}
