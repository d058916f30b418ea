//! Whether this replica may write.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::lock;

/// The fence is open while this replica is sure that it holds the lease.
///
/// It closes by the clock, with no task to run first, so a leader that was frozen past its lease cannot
/// write when it thaws. A request that had passed the fence before the freeze can still arrive, which
/// is why writes carry preconditions too.
#[derive(Clone, Debug)]
pub struct Fence(Option<Arc<Mutex<Instant>>>);

/// A write was refused because another replica may be leading.
#[derive(Debug, thiserror::Error)]
#[error("this replica does not hold the lease")]
pub struct NotLeading;

impl Fence {
    /// A fence that is always open, for a process without leader election.
    pub fn open() -> Self {
        Self(None)
    }

    pub(super) fn closed() -> Self {
        Self(Some(Arc::new(Mutex::new(Instant::now()))))
    }

    pub(super) fn close_at(&self, deadline: Instant) {
        if let Some(current) = &self.0 {
            *lock(current) = deadline;
        }
    }

    pub fn check(&self) -> Result<(), NotLeading> {
        match &self.0 {
            Some(deadline) if Instant::now() >= *lock(deadline) => Err(NotLeading),
            _ => Ok(()),
        }
    }
}
