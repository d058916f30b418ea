//! What the last passes over a primary have left. Losing it costs reads, and the last good values.

use std::sync::Arc;
use std::time::Instant;

use super::kept::{Kept, MemoryLimit};
use super::meters::{Counted, Shown};
use super::pace::Pace;
use crate::rules::Object;

/// Bounds [`Memory::versions`] while a watch is stalled.
const MAX_VERSIONS: usize = 16;

#[derive(Default)]
pub struct Memory {
    /// The primary as last read or written, if there was room for it.
    pub latest: Option<Kept>,
    /// The versions of the primary that we have seen, oldest first. While the watch reports one of
    /// them, it is only behind us, and the primary need not be read again.
    pub versions: Vec<String>,
    /// The version that the watch had reported at the first pass.
    pub listed: Option<String>,
    /// A write has failed, and may or may not have happened.
    pub is_unsure: bool,
    /// The fingerprint of the last good plan, and the hash that it left on the primary.
    pub good: Option<(u64, String)>,
    /// The sources as they were last merged, as far as there was room for them.
    pub last_good: Vec<Arc<Kept>>,
    pub done: Option<Done>,
    /// The group's revision in the last merge that was planned.
    pub planned: Option<u64>,
    /// How many revisions in a row were out of date once read, and the last of them.
    pub overtaken: (u8, u64),
    pub waiting_since: Option<Instant>,
    pub pace: Pace,
    pub failing: Option<Counted>,
    pub holding_back: Option<Counted>,
    pub first_expiry: Option<Shown>,
}

/// The state in which nothing was left to do.
pub struct Done {
    pub version: String,
    pub revision: u64,
    /// The Unix time at which a certificate is to go.
    pub until: Option<i64>,
}

impl Memory {
    pub fn remember(&mut self, memory_limit: &MemoryLimit, primary: &Arc<Object>) {
        self.versions
            .drain(..self.versions.len().saturating_sub(MAX_VERSIONS));
        self.versions.push(primary.head.version.clone());
        self.is_unsure = false;
        self.latest = None;
        self.latest = memory_limit.keep(primary);
    }

    /// Nothing is left to do until the primary or its group changes.
    pub fn settle(&mut self, revision: u64, until: Option<i64>) {
        self.done = self.versions.last().cloned().map(|version| Done {
            version,
            revision,
            until,
        });
        self.planned = Some(revision);
        self.waiting_since = None;
        self.failing = None;
    }
}
