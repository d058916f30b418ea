//! What an operation must remember. It is an annotation on the StatefulSet, written before the
//! step that it concerns, so that the operator may die at any point.
//!
//! A later release reads what this one wrote: add fields, and never change one.

use std::collections::{BTreeMap, BTreeSet};

use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};

use crate::api::is_default;

pub const ANNOTATION: &str = "doris.selectdb.com/operation";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperationRecord {
    /// The ordinals that we set out to remove. Only their decommissions are ever cancelled and only
    /// their claims deleted, so an administrator's own work is left alone.
    #[serde(skip_serializing_if = "is_default")]
    pub leaving: BTreeSet<u32>,
    /// How far the decommission of the leaving backends had come when it last moved.
    #[serde(skip_serializing_if = "is_default")]
    pub drain: Option<Drain>,
    /// How often this scale-in has tried to move the master.
    #[serde(skip_serializing_if = "is_default")]
    pub elections: u32,
    /// When the scale-in last tried to move the master, in seconds since 1970.
    #[serde(skip_serializing_if = "is_default")]
    pub handed_over: Option<i64>,
    /// One above the highest autoscaled CN that holds tablets.
    #[serde(skip_serializing_if = "is_default")]
    pub floor: u32,
    /// The CNs that were removed through the membership gate. They are not brought back for their tablets.
    #[serde(skip_serializing_if = "is_default")]
    pub abandoned: BTreeSet<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub rollout: Option<Rollout>,
    /// How many pods there were before they were stopped. They all come back.
    #[serde(skip_serializing_if = "is_default")]
    pub stopped: Option<u32>,
    /// The settings of FE that we set for an upgrade, and must unset.
    #[serde(skip_serializing_if = "is_default")]
    pub switched: BTreeSet<String>,
    /// The cluster's rollout is about to begin, and other clusters in the same Doris must wait.
    #[serde(skip_serializing_if = "is_default")]
    pub wants_turn: bool,
    /// Doris knows these FEs by their IP addresses.
    #[serde(skip_serializing_if = "is_default")]
    pub by_address: bool,
    /// In a compute group, by ordinal: the backends that are on their way out.
    #[serde(skip_serializing_if = "is_default")]
    pub departures: BTreeMap<u32, Departure>,
    /// By ordinal: the uid of a pod that was dropped and is wanted again, so it must restart.
    #[serde(skip_serializing_if = "is_default")]
    pub rejoining: BTreeMap<u32, String>,
}

/// How far one row of `SHOW BACKENDS` has come. Doris shows that late, or not at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Departure {
    /// The backend's `BackendId`.
    pub backend: String,
    pub stage: Stage,
}

/// The stages of a departure, in order. A stage that is due may have begun: the operator can die just
/// after a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    /// Doris has been told nothing.
    Stopping,
    DecommissionDue,
    Draining,
    DropDue,
    Dropped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drain {
    pub tablets: u64,
    /// When that count was noted, in seconds since 1970.
    pub since: i64,
}

/// A rollout that has replaced at least one pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rollout {
    /// The image tag before the rollout began.
    pub from: String,
    /// The newest tag that a pod has run since, if that is another.
    #[serde(skip_serializing_if = "is_default")]
    pub reached: String,
    /// The unhealthy tablets before the rollout began.
    pub unhealthy: Option<u64>,
    /// The pod that was replaced last, and the start time that Doris then listed for it.
    pub ordinal: u32,
    pub uid: String,
    pub started: String,
    /// The pods that were replaced together with it.
    #[serde(skip_serializing_if = "is_default")]
    pub others: Vec<Replaced>,
    /// Why no others were, though the spec allows it.
    #[serde(skip_serializing_if = "is_default")]
    pub alone: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replaced {
    pub ordinal: u32,
    pub uid: String,
    pub started: String,
}

impl Rollout {
    /// All the pods that were replaced last.
    pub fn last(&self) -> impl Iterator<Item = Replaced> {
        let (ordinal, uid, started) = (self.ordinal, self.uid.clone(), self.started.clone());
        [Replaced {
            ordinal,
            uid,
            started,
        }]
        .into_iter()
        .chain(self.others.iter().cloned())
    }
}

impl OperationRecord {
    /// A record that does not parse counts as empty, under which nothing is cancelled or deleted.
    pub fn of(meta: &ObjectMeta) -> Self {
        (meta.annotations.as_ref())
            .and_then(|annotations| serde_json::from_str(annotations.get(ANNOTATION)?).ok())
            .unwrap_or_default()
    }

    /// The annotation's value, or `None` to remove it.
    pub fn encode(&self) -> Option<String> {
        serde_json::to_string(self)
            .ok()
            .filter(|_| !is_default(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> OperationRecord {
        OperationRecord::of(&ObjectMeta {
            annotations: Some([(ANNOTATION.to_owned(), text.to_owned())].into()),
            ..ObjectMeta::default()
        })
    }

    #[test]
    fn the_stored_form_stays_readable() {
        let stored = r#"{"leaving":[3,4],"drainedAt":9,"elections":1,"floor":2,"rollout":{"from":"2.1.7","unhealthy":0,"ordinal":2,"uid":"u","started":"t"}}"#;
        // No drop rests on that time any more.
        let kept = stored.replace(r#""drainedAt":9,"#, "");
        assert_eq!(read(stored).encode(), Some(kept));
        assert_eq!(read(r#"{"leaving":[3],"later":1}"#).leaving, [3].into());
    }

    #[test]
    fn a_mangled_record_is_empty() {
        assert_eq!(read(r#"{"leaving":[-1]}"#).encode(), None);
    }
}
