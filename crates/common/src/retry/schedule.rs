//! The state of a queue. It has no clock and does no I/O.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::time::Instant;

use super::lanes::Lanes;
use super::{Limits, Next, Outcome};
use crate::Key;
use crate::delays::Backoff;

/// A due time, and a serial number that keeps equal times in order of arrival.
type Slot = (Instant, u64);

pub(super) struct Schedule<K> {
    /// The keys that were not due when we last looked.
    order: BTreeMap<Slot, K>,
    due: Lanes<K>,
    /// The keys in `order` and in `due`.
    waiting: HashMap<K, Slot>,
    /// Each running key, with the time for which it was pushed meanwhile.
    running: HashMap<K, Option<Instant>>,
    backoffs: HashMap<K, Backoff>,
    serial: u64,
    limits: Limits,
}

impl<K: Clone + Eq + Hash + AsRef<Key>> Schedule<K> {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            order: BTreeMap::new(),
            due: Lanes::default(),
            waiting: HashMap::new(),
            running: HashMap::new(),
            backoffs: HashMap::new(),
            serial: 0,
            limits,
        }
    }

    /// Makes `key` due at `due`, unless it is due sooner.
    pub(super) fn push(&mut self, key: K, due: Instant) {
        if let Some(again) = self.running.get_mut(&key) {
            *again = Some(again.map_or(due, |other| other.min(due)));
            return;
        }
        if let Some(slot) = self.waiting.get(&key)
            && (slot.0 <= due || self.order.remove(slot).is_none())
        {
            return;
        }
        self.serial += 1;
        self.order.insert((due, self.serial), key.clone());
        self.waiting.insert(key, (due, self.serial));
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.order.first_key_value().map(|(slot, _)| slot.0)
    }

    /// Starts a key that is due. Namespaces take turns, and within one the oldest goes first.
    pub(super) fn start(&mut self, now: Instant) -> Option<K> {
        while let Some(first) = self
            .order
            .first_entry()
            .filter(|first| first.key().0 <= now)
        {
            self.due.push(first.remove());
        }
        let key = self.due.start(self.limits.per_namespace)?;
        self.waiting.remove(&key);
        self.running.insert(key.clone(), None);
        Some(key)
    }

    pub(super) fn finish(&mut self, key: K, result: Result<Outcome, Next>, now: Instant) {
        self.due.finish(&key);
        let pushed = self.running.remove(&key).flatten();
        if result != Err(Next::Retry) {
            self.backoffs.remove(&key);
        }
        let delay = match result {
            Ok(Outcome::Settled) | Err(Next::WaitForUser) => None,
            Ok(Outcome::LookAgain(delay)) | Err(Next::LookAgain(delay)) => Some(delay),
            Err(Next::Retry) => Some(
                self.backoffs
                    .entry(key.clone())
                    .or_insert_with(|| {
                        Backoff::new(self.limits.first_retry, self.limits.longest_retry)
                    })
                    .next_delay(),
            ),
        };
        let asked = delay.and_then(|delay| now.checked_add(delay));
        if let Some(due) = pushed.into_iter().chain(asked).min() {
            self.push(key, due);
        }
    }

    /// How many keys are running or due.
    pub(super) fn backlog(&self, now: Instant) -> usize {
        self.running.len()
            + (self.waiting.len() - self.order.len())
            + self.order.range(..=(now, u64::MAX)).count()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn key(name: &str) -> Key {
        Key::new("n", name)
    }

    fn schedule() -> (Schedule<Key>, Instant) {
        (
            Schedule::new(Limits {
                first_retry: SECOND,
                longest_retry: 10 * SECOND,
                ..Limits::default()
            }),
            Instant::now(),
        )
    }

    /// Runs the next key as soon as it is due, and returns the delay that `result` earns it.
    fn run(schedule: &mut Schedule<Key>, result: Result<Outcome, Next>) -> Option<f64> {
        let now = schedule.next_due().unwrap();
        let key = schedule.start(now).unwrap();
        schedule.finish(key, result, now);
        schedule.next_due().map(|due| (due - now).as_secs_f64())
    }

    #[test]
    fn duplicates_fold_into_the_earliest_time() {
        let (mut schedule, now) = schedule();
        schedule.push(key("a"), now + SECOND);
        schedule.push(key("b"), now);
        schedule.push(key("a"), now);
        schedule.push(key("a"), now + SECOND);
        let started: Vec<_> = std::iter::from_fn(|| schedule.start(now + SECOND)).collect();
        assert_eq!(started, [key("b"), key("a")]);
    }

    #[test]
    fn a_key_pushed_while_it_runs_runs_again_afterwards() {
        let (mut schedule, now) = schedule();
        schedule.push(key("a"), now);
        assert_eq!(schedule.start(now), Some(key("a")));
        schedule.push(key("a"), now);
        assert_eq!(schedule.start(now), None);
        schedule.finish(key("a"), Err(Next::WaitForUser), now);
        assert_eq!(schedule.start(now), Some(key("a")));
    }

    #[test]
    fn retries_slow_down_to_the_limit_and_success_resets_them() {
        let (mut schedule, now) = schedule();
        schedule.push(key("a"), now);
        for nominal in [1.0, 2.0, 4.0, 8.0, 10.0, 10.0] {
            let delay = run(&mut schedule, Err(Next::Retry)).unwrap();
            assert!(
                (nominal * 0.79..=nominal * 1.21).contains(&delay) && delay <= 10.0,
                "{delay}"
            );
        }
        assert_eq!(
            run(&mut schedule, Ok(Outcome::LookAgain(3 * SECOND))),
            Some(3.0)
        );
        assert!(run(&mut schedule, Err(Next::Retry)).unwrap() < 1.21);
    }

    #[test]
    fn a_settled_key_leaves_nothing_behind() {
        let (mut schedule, now) = schedule();
        schedule.push(key("a"), now);
        run(&mut schedule, Err(Next::Retry));
        assert_eq!(run(&mut schedule, Ok(Outcome::Settled)), None);
        assert!(
            schedule.backoffs.is_empty()
                && schedule.waiting.is_empty()
                && schedule.running.is_empty()
        );
    }
}
