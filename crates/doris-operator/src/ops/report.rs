//! What a pass tells the reconcile loop, and through it the user.

use std::time::Duration;

use common::retry::Failure;

use crate::crd::{DorisStatus, OperationStatus};
use crate::doris::Error;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub doris: Option<DorisStatus>,
    pub operation: Option<OperationStatus>,
    /// Why an operation is refused or has stopped.
    pub blocked: Option<Note>,
    /// Why Doris could not be asked.
    pub unreachable: Option<Note>,
    /// A request to the API server that failed.
    pub failure: Option<Failure>,
    pub look_again: Duration,
}

/// A condition's reason and message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub reason: &'static str,
    pub message: String,
}

impl Note {
    pub(super) fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

impl From<&Error> for Note {
    fn from(error: &Error) -> Self {
        let reason = match error {
            Error::Unreachable { .. } | Error::TimedOut(_) => "FeUnreachable",
            Error::LoginRefused(_) => "LoginRefused",
            Error::NoMaster => "NoMaster",
            Error::Refused { .. } => "DorisRefused",
            Error::Unreadable { .. } => "UnreadableReply",
        };
        Self::new(reason, common::truncate(&error.to_string(), 1024))
    }
}
