//! Which series and rows belong to a job, or to one share of it.

use super::rows::KEY_COLUMNS;
use super::sql::{self, comma};
use crate::api::JobId;

/// One of `count` parts into which a hash splits the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub index: u32,
    pub count: u32,
}

impl Share {
    /// Holds for the same series in the flows and in the results. `column` gives the expression
    /// of a key column, or `None` for one that keeps its default.
    pub(super) fn condition(self, column: impl Fn(&str) -> Option<String>) -> String {
        let parts = KEY_COLUMNS.map(|(name, kind)| match (column(name), kind) {
            // The addresses of one prefix are judged together.
            (Some(value), _) if name == "destinationIP" => sql::prefix(&value),
            (None, _) if name == "destinationIP" => sql::prefix("''"),
            (value, "String") => format!("toValidUTF8({})", value.as_deref().unwrap_or("''")),
            (value, _) => format!("toUInt32({})", value.as_deref().unwrap_or("0")),
        });
        format!(
            "cityHash64({}) % {} = {}",
            comma(parts),
            self.count,
            self.index
        )
    }
}

/// A whole job, or one share of it.
#[derive(Clone, Debug)]
pub struct Scope {
    pub id: JobId,
    pub share: Option<Share>,
}

impl Scope {
    pub fn whole(id: JobId) -> Self {
        Self { id, share: None }
    }

    /// The comment that opens each long query, so that it can be found and stopped. That of the
    /// whole job is a prefix of each share's.
    pub(super) fn tag(&self) -> String {
        let share = self
            .share
            .map(|share| format!("/* share {} */ ", share.index));
        format!("/* tad {} */ {}", self.id, share.unwrap_or_default())
    }

    /// Holds for the rows of this scope in the results table.
    pub(super) fn condition(&self) -> String {
        let id = format!("id = {}", sql::text(self.id.as_str()));
        match self.share {
            Some(share) => format!("{id} AND {}", share.condition(|name| Some(name.to_owned()))),
            None => id,
        }
    }
}
