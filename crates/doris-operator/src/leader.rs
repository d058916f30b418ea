//! The check before each write to Doris or to a bucket.

use common::process::Fence;
use common::retry::Failure;

use crate::reason::Reason;

/// Refuses a write that does not go through the API server, unless this replica leads.
pub fn lead(fence: &Fence) -> Result<(), Failure> {
    fence
        .check()
        .map_err(|error| Failure::retry(Reason::NotLeading, error.to_string()))
}
