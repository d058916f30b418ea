//! `spec.incremental`: what a schedule tells one of its runs.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Incremental {
    /// Learn from the flow records that end at or after this time, whenever their flow started.
    pub learn_from: Time,
    /// The records that earlier runs have seen. Without it, every point is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Cutoff>,
    /// The records that this run sees.
    pub until: Cutoff,
    /// Buckets that end at or before this time are only learned from. By default it follows from `since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_from: Option<Time>,
    /// Globs of the series that get no row and no alert.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mute: Vec<String>,
    /// The Services that are known to be deleted, as `namespace/name`. They get no row and no alert.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deleted_services: Vec<String>,
    /// Keep the buckets in the series table, and learn from there. It has an effect only on a job whose owner is that schedule, in the same namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Why the stored value could not be read. The job then fails with this cause.
    #[serde(skip)]
    pub unreadable: Option<String>,
}

impl Default for Incremental {
    fn default() -> Self {
        let epoch = Timestamp::UNIX_EPOCH;
        Self {
            learn_from: Time(epoch),
            since: None,
            until: Cutoff::new(epoch, epoch),
            report_from: None,
            mute: Vec::new(),
            deleted_services: Vec::new(),
            memory: None,
            unreadable: None,
        }
    }
}

impl Incremental {
    /// Keeps an error in [`Self::unreadable`]. Returning it would fail the list of all jobs.
    pub(super) fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        let value = serde_json::Value::deserialize(from)?;
        Ok(serde_json::from_value(value).unwrap_or_else(|error| {
            Some(Self {
                unreadable: Some(error.to_string()),
                ..Self::default()
            })
        }))
    }
}

/// Where a schedule keeps its buckets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// The schedule's uid.
    pub id: String,
    /// The schedule's `namespace/name`. A later schedule of that name takes over its buckets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How long a bucket is kept. The default is `5w`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<String>,
}

/// A set of flow records, which later arrivals do not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cutoff {
    /// Their `timeInserted` is before this.
    pub inserted_before: Time,
    /// Their `flowEndSeconds` is before this.
    pub ended_before: Time,
}

impl Cutoff {
    pub fn new(inserted_before: Timestamp, ended_before: Timestamp) -> Self {
        Self {
            inserted_before: Time(inserted_before),
            ended_before: Time(ended_before),
        }
    }
}
