//! `status.summary`: what a completed job found.

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// How many series were judged. After a Spark job, absent if ClickHouse took too long to count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<i64>,
    /// How many points those series have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<i64>,
    /// How many of those series were too short for the detector's verdict to mean anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short_series: Option<i64>,
    /// How many points are anomalous. Each is a row in ClickHouse.
    pub anomalies: i64,
    /// How many more anomalies were in muted series.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub muted: Option<i64>,
    /// The worst five anomalies, worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worst: Vec<Finding>,
    /// The worst 20 incidents that still go on at the last bucket. An earlier run may have reported them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ongoing: Vec<Finding>,
    /// How many more incidents go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_ongoing: Option<i64>,
    /// The end of the last bucket that was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged_until: Option<Time>,
    /// Whether ClickHouse got any flow record lately, whatever the job's filters are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flows_arriving: Option<bool>,
    /// About when the newest flow record ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_flow_time: Option<Time>,
    /// What may make the result less useful than it looks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.anomalies {
            0 => write!(f, "no anomaly")?,
            1 => write!(f, "1 anomaly")?,
            count => write!(f, "{count} anomalies")?,
        }
        if let Some(series) = self.series {
            write!(f, " in {series} series")?;
        }
        if let Some(short) = self.short_series.filter(|&short| short > 0) {
            write!(f, " ({short} too short to judge)")?;
        }
        if let Some(worst) = self.worst.first() {
            let (series, time) = (&worst.series, worst.time.0);
            let [seen, expected] = [worst.throughput, worst.algo_calc].map(crate::report::rate);
            write!(f, "; the worst is {series} at {time}, with {seen}")?;
            if worst.since.is_some() {
                write!(f, " where {expected} was expected")?;
            }
            if let Some(detail) = &worst.detail {
                write!(f, ": {detail}")?;
            }
            if let Some(peer) = worst.contributors.first() {
                write!(f, "; {peer} of the change")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The connection, Service port, workload, namespace, pod or address.
    pub series: String,
    /// The namespace of the Service or of the pods.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// The point's `flowEndSeconds`. For a bucket, that is its end.
    pub time: Time,
    /// The point's throughput, in bits a second. For an incident that goes on, that of the last bucket.
    pub throughput: f64,
    /// What the detector expected. DBSCAN expects nothing, and gives 0.
    pub algo_calc: f64,
    /// Why it was flagged, such as `Spike`. A Spark job without buckets does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was seen, where the throughput does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The start of the incident's first bucket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Time>,
    /// The peers that account for most of the change from normal, largest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contributors: Vec<Contributor>,
}

/// The other end of some of a series' traffic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Contributor {
    /// The peer's `namespace/workload`, if it is a pod.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub workload: String,
    /// The peer's address. For a workload, that of the pod that changed most.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub address: String,
    /// The destination port of the connections.
    pub port: i64,
    /// Its part of the change, from 0 to 1.
    pub share: f64,
    /// Its rate during the incident, in bits a second.
    pub throughput: f64,
    /// Its rate before the incident, in bits a second.
    pub usual: f64,
}

impl Contributor {
    /// The workload, or else the address.
    pub fn name(&self) -> &str {
        if self.workload.is_empty() {
            &self.address
        } else {
            &self.workload
        }
    }
}

impl fmt::Display for Contributor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.workload.as_str(), self.address.as_str()) {
            (peer, "") | ("", peer) => write!(f, "{peer}")?,
            (workload, address) => write!(f, "{workload} ({address})")?,
        }
        write!(f, " port {}: {:.0}%", self.port, 100.0 * self.share)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    /// One word, such as `NoFlowsMatch`.
    pub reason: String,
    /// What happened, and what to do about it.
    pub message: String,
}

impl Warning {
    pub fn new(reason: &str, message: impl AsRef<str>) -> Self {
        Self {
            reason: reason.to_owned(),
            message: common::truncate(message.as_ref(), 900),
        }
    }
}
