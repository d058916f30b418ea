//! The embedded jobs that are running, and how namespaces share the slots.
//!
//! The queue hands a free slot to the namespace with the fewest running jobs. That is not enough
//! when jobs are long. So a namespace that holds several slots gives one back when another has none.

use std::collections::HashMap;
use std::sync::Mutex;

use common::process::CancellationToken;
use common::{Key, lock};

pub struct Slots {
    count: usize,
    /// Oldest first, each with the token that stops it.
    running: Mutex<Vec<(Key, CancellationToken)>>,
}

/// Frees the slot when it is dropped.
pub struct Slot<'a>(&'a Slots, &'a Key);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.0.running).retain(|(key, _)| key != self.1);
    }
}

impl Slots {
    pub fn new(count: usize) -> Self {
        let running = Mutex::default();
        Self { count, running }
    }

    pub fn take<'a>(&'a self, key: &'a Key, cancel: &CancellationToken) -> Slot<'a> {
        lock(&self.running).push((key.clone(), cancel.clone()));
        Slot(self, key)
    }

    /// Tells the job to stop. Returns whether it was running.
    pub fn stop(&self, job: &Key) -> bool {
        let running = lock(&self.running);
        let found = running.iter().find(|(key, _)| key == job);
        found.inspect(|(_, cancel)| cancel.cancel()).is_some()
    }

    /// If all slots are taken and `namespace` has none, stops the newest job of the namespace that
    /// has the most. A namespace's oldest job is never stopped, so every job ends in time.
    pub fn make_room_for(&self, namespace: &str) {
        let running = lock(&self.running);
        let mut held = HashMap::<&str, usize>::new();
        for (key, _) in running.iter().filter(|(_, cancel)| !cancel.is_cancelled()) {
            *held.entry(&key.namespace).or_default() += 1;
        }
        if held.values().sum::<usize>() < self.count || held.contains_key(namespace) {
            return;
        }
        let share = |key: &Key| held.get(key.namespace.as_str()).copied().unwrap_or(0);
        // Of equal maximums, `max_by_key` gives the last: the newest.
        let newest = running.iter().max_by_key(|(key, _)| share(key));
        if let Some((key, cancel)) = newest.filter(|(key, _)| share(key) > 1) {
            tracing::info!(job = %key, "giving the job's slot to namespace {namespace}");
            cancel.cancel();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the jobs in `running` (each a namespace's letter) stop for the `waiting` ones.
    fn stopped(count: usize, running: &str, waiting: &str) -> Vec<usize> {
        let slots = Slots::new(count);
        let job = |(n, namespace): (usize, char)| {
            let key = Key::new(namespace.to_string(), n.to_string());
            (key, CancellationToken::new())
        };
        let jobs: Vec<_> = running.chars().enumerate().map(job).collect();
        let _held: Vec<_> = jobs.iter().map(|(key, it)| slots.take(key, it)).collect();
        (waiting.chars()).for_each(|namespace| slots.make_room_for(&namespace.to_string()));
        (0..jobs.len())
            .filter(|&n| jobs[n].1.is_cancelled())
            .collect()
    }

    #[test]
    fn only_a_namespace_with_several_slots_gives_one_to_a_namespace_with_none() {
        assert_eq!(stopped(2, "aa", "b"), [1]);
        assert_eq!(stopped(5, "aaabb", "ccc"), [2]);
        for (count, running, waiting) in [(3, "aa", "b"), (2, "ab", "c"), (3, "aab", "ab")] {
            assert!(stopped(count, running, waiting).is_empty(), "{running}");
        }
    }
}
