//! Bounds the memory of a parsed document.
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
