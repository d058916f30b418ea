//! Where an operation stands.

use super::gate::Gate;
use crate::api::OperationStatus;
use crate::cluster::model::{Cluster, GroupId};
use crate::problem::Cause;
use crate::reason::Reason;

#[derive(Debug)]
pub struct Operation {
    pub kind: &'static str,
    pub group: GroupId,
    pub progress: Progress,
    pub tablets_left: Option<i64>,
}

#[derive(Debug)]
pub enum Progress {
    Going(String),
    /// The operation will not go on by waiting.
    Blocked(Cause),
}

impl Progress {
    /// Progress in words, as in "waiting for db-be-1 to stop".
    pub fn waiting_for(subject: &str, what: &str) -> Self {
        Self::Going(format!("waiting for {subject} {what}"))
    }

    /// Blocked, at a gate that the user may open.
    pub fn gated(gate: Gate, cause: Cause) -> Self {
        let message = format!("{} (safety gate: {})", cause.message, gate.as_str());
        Self::Blocked(Cause { message, ..cause })
    }
}

impl Gate {
    /// Blocks an operation at this gate.
    pub(super) fn refuse(self, reason: Reason, message: impl Into<String>) -> Progress {
        Progress::gated(self, Cause::new(reason, message))
    }
}

impl Operation {
    pub fn blocked(&self) -> Option<Cause> {
        match &self.progress {
            Progress::Going(_) => None,
            Progress::Blocked(cause) => Some(cause.clone()),
        }
    }

    pub fn status(&self, cluster: &Cluster) -> OperationStatus {
        let (message, blocked_by) = match &self.progress {
            _ if cluster.paused => ("spec.paused is set", Some(Reason::Paused)),
            Progress::Going(message) => (message.as_str(), None),
            Progress::Blocked(cause) => (cause.message.as_str(), Some(cause.reason)),
        };
        OperationStatus {
            kind: self.kind.to_owned(),
            component: cluster.groups[self.group].name.clone(),
            message: common::truncate(message, 1024),
            tablets_left: self.tablets_left,
            blocked_by: blocked_by.map(|reason| reason.to_string()),
        }
    }
}
