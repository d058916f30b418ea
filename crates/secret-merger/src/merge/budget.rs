//! Limits on the memory of a parsed document, and on the work for one primary.
//!
//! A value takes far more memory than text, so a megabyte of `[[],[],…]` could exhaust the process
//! and stop every other merge. The unit is the memory of one short scalar.

use super::Problem;

pub(super) const SCALAR: usize = 1;
pub(super) const COLLECTION: usize = 4;

/// A megabyte of one-digit numbers still fits.
pub(super) const LIMIT: usize = 600_000;

#[derive(Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn spend(&mut self, units: usize) -> Result<(), Problem> {
        self.0 += units;
        if self.0 > LIMIT {
            return Err(Problem::TooManyValues);
        }
        Ok(())
    }
}

/// The work that is left for one primary, over all its keys. A unit is about one byte that is
/// parsed, one value that an alias stands for, or 16 bytes that a template builds.
pub(crate) struct Work(Option<usize>);

impl Work {
    /// Enough for an ordinary config, and over in milliseconds.
    pub(crate) fn small() -> Self {
        Self(Some(128 << 10))
    }

    /// The most that a primary gets.
    pub(crate) fn large() -> Self {
        Self(Some(64 << 20))
    }

    pub(crate) fn spend(&mut self, units: usize) -> Result<(), Problem> {
        self.0 = self.0.and_then(|left| left.checked_sub(units));
        self.0.map(drop).ok_or(Problem::TooMuchWork)
    }

    pub(crate) fn has_run_out(&self) -> bool {
        self.0.is_none()
    }
}
