//! What can go wrong with ClickHouse, sorted by what the user should do about it.

use common::process::NotLeading;
use common::retry::Failure;
use common::{describe, truncate};

/// A failed exchange with ClickHouse. Each is worth trying again.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct StoreError {
    pub(in crate::store) reason: &'static str,
    message: String,
}

pub(in crate::store) const UNAVAILABLE: &str = "ClickHouseUnavailable";
pub(in crate::store) const TIMEOUT: &str = "ClickHouseTimeout";
pub(in crate::store) const DENIED: &str = "ClickHouseDenied";
pub(in crate::store) const TABLE_MISSING: &str = "TableMissing";
/// How later versions answer a KILL that matches no query.
pub(in crate::store) const NOTHING_TO_KILL: &str = "NothingToKill";
pub(in crate::store) const OTHER: &str = "ClickHouseError";

impl StoreError {
    pub(in crate::store) fn new(reason: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { reason, message }
    }

    /// The same error, with what was tried next or what cures it.
    pub(in crate::store) fn and(self, more: impl std::fmt::Display) -> Self {
        Self::new(self.reason, format!("{self}; {more}"))
    }

    pub(crate) fn is_timeout(&self) -> bool {
        self.reason == TIMEOUT
    }

    pub(in crate::store) fn cut_off() -> Self {
        Self::new(UNAVAILABLE, "ClickHouse's reply was cut off")
    }

    pub(in crate::store) fn from_client(url: &str, error: clickhouse::error::Error) -> Self {
        let clickhouse::error::Error::BadResponse(reply) = error else {
            let cause = describe(&error);
            return Self::new(
                UNAVAILABLE,
                format!("no answer from ClickHouse at {url}: {cause}"),
            );
        };
        let digits = reply
            .strip_prefix("Code: ")
            .and_then(|rest| rest.split('.').next());
        let (reason, what) = match digits.and_then(|code| code.parse().ok()) {
            Some(192..=195 | 516) => (DENIED, "ClickHouse refuses the username or password"),
            Some(164 | 392 | 497) => (DENIED, "ClickHouse's user lacks a privilege"),
            Some(60 | 81) => (TABLE_MISSING, "a table is missing in ClickHouse"),
            Some(279) if reply.contains("There is no table") => (
                TABLE_MISSING,
                "a table is missing on one of ClickHouse's hosts",
            ),
            Some(785) => (NOTHING_TO_KILL, "no query is running"),
            _ => (OTHER, "ClickHouse answered"),
        };
        // A refused login is followed by paragraphs on how to reset a password. Other errors, such
        // as those of another host, have their cause on a later line.
        let lines = reply.lines().filter(|line| !line.trim().is_empty());
        let lines = Vec::from_iter(lines.take(if reason == DENIED { 1 } else { 4 }));
        Self::new(
            reason,
            format!("{what}: {}", truncate(&lines.join(" "), 700)),
        )
    }
}

impl From<NotLeading> for StoreError {
    fn from(error: NotLeading) -> Self {
        Self::new("NotLeading", error.to_string())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::retry(error.reason, error.message)
    }
}
