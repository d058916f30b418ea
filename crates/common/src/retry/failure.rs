//! How a reconcile ends.

use std::time::Duration;

use crate::describe;

/// A reconcile that did all it could.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing to do until something changes. Also the answer for an object that is gone.
    Settled,
    /// Run again after this long, even if nothing changes.
    LookAgain(Duration),
}

/// What happens after a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Try again with exponential backoff.
    Retry,
    /// Something outside has to happen first, and no watch will tell us.
    LookAgain(Duration),
    /// Only an edit can help, and a watch will report it.
    WaitForUser,
}

/// A reconcile that could not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// One PascalCase word from a fixed set: it labels metrics, events and conditions.
    pub reason: &'static str,
    /// The cause, for people. It is logged, so it never holds a secret value.
    pub message: String,
    pub next: Next,
}

const CONFLICT: &str = "Conflict";

impl Failure {
    pub fn retry(reason: impl Into<&'static str>, message: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            message: message.into(),
            next: Next::Retry,
        }
    }

    pub fn look_again(
        after: Duration,
        reason: impl Into<&'static str>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            reason: reason.into(),
            message: message.into(),
            next: Next::LookAgain(after),
        }
    }

    pub fn wait_for_user(reason: impl Into<&'static str>, message: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            message: message.into(),
            next: Next::WaitForUser,
        }
    }

    /// A request to the API server failed while `doing` something, such as "reading Secret a/b".
    /// It is retried whatever the cause, since no watch reports a mended permission or webhook.
    pub fn api(doing: impl std::fmt::Display, error: &kube::Error) -> Self {
        let reason = match error {
            kube::Error::Api(status) => match status.code {
                401 | 403 => "Forbidden",
                404 => "NotFound",
                409 => CONFLICT,
                400 | 413 | 422 => "Rejected",
                _ => "ApiError",
            },
            _ => "ApiError",
        };
        Self::retry(reason, format!("{doing}: {}", describe(error)))
    }

    /// Whether a write lost a race. That is routine, and not worth telling the user.
    pub fn is_conflict(&self) -> bool {
        self.reason == CONFLICT
    }
}
