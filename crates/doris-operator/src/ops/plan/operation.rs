//! Where an operation stands.

use crate::crd::OperationStatus;
use crate::ops::facts::Role;
use crate::ops::gate::Gate;
use crate::ops::report::Note;

#[derive(Debug)]
pub struct Operation {
    pub kind: &'static str,
    pub role: Role,
    pub progress: Progress,
    pub tablets_left: Option<i64>,
}

#[derive(Debug)]
pub enum Progress {
    Going(String),
    /// It will not go on by waiting.
    Blocked(Note),
}

impl Progress {
    /// Blocked, at a gate that the user may open.
    pub fn gated(gate: Gate, note: Note) -> Self {
        let message = format!("{} (safety gate: {})", note.message, gate.as_str());
        Self::Blocked(Note { message, ..note })
    }
}

impl Operation {
    pub fn blocked(&self) -> Option<Note> {
        match &self.progress {
            Progress::Going(_) => None,
            Progress::Blocked(note) => Some(note.clone()),
        }
    }

    pub fn status(&self, paused: bool) -> OperationStatus {
        let (message, blocked_by) = match &self.progress {
            _ if paused => ("spec.paused is set", Some("Paused")),
            Progress::Going(message) => (message.as_str(), None),
            Progress::Blocked(note) => (note.message.as_str(), Some(note.reason)),
        };
        OperationStatus {
            kind: self.kind.to_owned(),
            component: self.role.name().to_owned(),
            message: common::truncate(message, 1024),
            tablets_left: self.tablets_left,
            blocked_by: blocked_by.map(str::to_owned),
        }
    }
}
