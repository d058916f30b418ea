//! The ids whose rows wait to be deleted. Each deletion is a mutation, so they go together.

use std::collections::HashSet;
use std::sync::Mutex;

use common::lock;

use crate::api::JobId;

/// Keeps a statement well under ClickHouse's limit of 256 KiB.
const IDS_IN_A_MUTATION: usize = 2000;

#[derive(Default)]
pub struct Doomed(Mutex<HashSet<JobId>>);

impl Doomed {
    pub fn add(&self, ids: impl IntoIterator<Item = JobId>) {
        lock(&self.0).extend(ids);
    }

    pub fn take(&self) -> Vec<JobId> {
        let mut ids = lock(&self.0);
        ids.extract_if(|_| true).take(IDS_IN_A_MUTATION).collect()
    }
}
