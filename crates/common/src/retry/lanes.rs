//! The keys that are due, with their namespaces taking turns.
//!
//! The next key comes from the namespace that has the fewest running. So a namespace with one key
//! waits for one free worker, however many keys another namespace has queued.

use std::collections::{BTreeSet, HashMap, VecDeque};

use crate::Key;

pub(super) struct Lanes<K> {
    lanes: HashMap<String, Lane<K>>,
    /// The namespaces that have keys, by how many they have running and then by their turn.
    order: BTreeSet<(usize, u64, String)>,
    turn: u64,
}

struct Lane<K> {
    keys: VecDeque<K>,
    running: usize,
    turn: u64,
}

impl<K> Default for Lanes<K> {
    fn default() -> Self {
        Self {
            lanes: HashMap::new(),
            order: BTreeSet::new(),
            turn: 0,
        }
    }
}

impl<K: AsRef<Key>> Lanes<K> {
    pub(super) fn push(&mut self, key: K) {
        self.edit(key.as_ref().namespace.clone(), |lane, _| {
            lane.keys.push_back(key)
        });
    }

    /// Gives no key of a namespace that has `most` running.
    pub(super) fn start(&mut self, most: usize) -> Option<K> {
        let (.., namespace) = self.order.first().filter(|first| first.0 < most)?;
        self.edit(namespace.clone(), |lane, last_turn| {
            (lane.running, lane.turn) = (lane.running + 1, last_turn);
            lane.keys.pop_front()
        })
    }

    pub(super) fn finish(&mut self, key: &K) {
        let namespace = key.as_ref().namespace.clone();
        self.edit(namespace, |lane, _| {
            lane.running = lane.running.saturating_sub(1)
        });
    }

    /// `change` is also given a turn that comes after all others.
    fn edit<R>(&mut self, namespace: String, change: impl FnOnce(&mut Lane<K>, u64) -> R) -> R {
        self.turn += 1;
        let mut lane = self.lanes.remove(&namespace).unwrap_or(Lane {
            keys: VecDeque::new(),
            running: 0,
            turn: self.turn,
        });
        self.order
            .remove(&(lane.running, lane.turn, namespace.clone()));
        let result = change(&mut lane, self.turn);
        if !lane.keys.is_empty() {
            self.order
                .insert((lane.running, lane.turn, namespace.clone()));
        }
        if !lane.keys.is_empty() || lane.running > 0 {
            self.lanes.insert(namespace, lane);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(keys: &[&str]) -> Lanes<Key> {
        let mut turns = Lanes::default();
        for (namespace, name) in keys.iter().map(|key| key.split_at(1)) {
            turns.push(Key::new(namespace, name));
        }
        turns
    }

    #[test]
    fn one_worker_serves_the_namespaces_in_turn() {
        let mut turns = turns(&["a1", "a2", "a3", "b1", "c1", "c2"]);
        let run = || turns.start(usize::MAX).inspect(|key| turns.finish(key));
        let order: Vec<_> = std::iter::from_fn(run).map(|key| key.to_string()).collect();
        assert_eq!(order, ["a/1", "b/1", "c/1", "a/2", "c/2", "a/3"]);
        assert!(turns.lanes.is_empty() && turns.order.is_empty());
    }

    #[test]
    fn a_free_worker_goes_to_the_namespace_with_the_fewest_running() {
        let mut turns = turns(&["a1", "a2", "a3", "a4"]);
        let slow = [
            turns.start(usize::MAX).unwrap(),
            turns.start(usize::MAX).unwrap(),
        ];
        turns.finish(&slow[0]);
        for name in ["1", "2"] {
            turns.push(Key::new("b", name));
            let quick = turns.start(usize::MAX).unwrap();
            assert_eq!(quick, Key::new("b", name));
            turns.finish(&quick);
        }
    }

    #[test]
    fn a_namespace_at_its_limit_leaves_the_other_workers_free() {
        let (mut lanes, key) = (Lanes::default(), |namespace, name| {
            Key::new(namespace, name)
        });
        lanes.push(key("a", "1"));
        lanes.push(key("a", "2"));
        assert_eq!(
            [lanes.start(1), lanes.start(1)],
            [Some(key("a", "1")), None]
        );
        lanes.push(key("b", "1"));
        assert_eq!(lanes.start(1), Some(key("b", "1")));
        lanes.finish(&key("a", "1"));
        assert_eq!(lanes.start(1), Some(key("a", "2")));
    }
}
