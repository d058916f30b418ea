//! How soon one primary may be written again. It has no clock of its own.
//!
//! A lone change never waits. Three things make a write wait:
//! - **A burst.** When changes come faster than merges, each write is followed by a pause as long
//!   as the merge took. The changes that come meanwhile go into one write.
//! - **Endless change.** After an allowance, a primary is written once a second.
//! - **A fight.** When someone keeps undoing our write, each repair waits twice as long.

use std::time::{Duration, Instant};

const LONGEST_PAUSE: Duration = Duration::from_millis(100);
const ALLOWANCE: u32 = 120;
const STEADY_GAP: Duration = Duration::from_secs(1);

/// People run `kubectl apply` a few times in a row without it being a fight.
const FREE_REPAIRS: u32 = 4;
const LONGEST_REPAIR_GAP: Duration = Duration::from_secs(60);
const TRUCE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Pace {
    not_before: Option<Instant>,
    /// When the allowance is whole again.
    rested: Option<Instant>,
    /// How many repairs came in a row, and when the last did.
    repairs: Option<(u32, Instant)>,
}

impl Pace {
    /// How long any merge must still wait.
    pub fn wait(&self, now: Instant) -> Option<Duration> {
        remaining(self.not_before?, now)
    }

    /// How long a write that only undoes someone else's must still wait.
    pub fn wait_to_repair(&self, now: Instant) -> Option<Duration> {
        let (count, last) = self.repairs?;
        let doublings = count.checked_sub(FREE_REPAIRS)?;
        let gap = STEADY_GAP.saturating_mul(2u32.saturating_pow(doublings));
        remaining(last + gap.min(LONGEST_REPAIR_GAP), now)
    }

    /// Notes a write that ended `now`, after a merge that `took` so long.
    pub fn wrote(&mut self, now: Instant, took: Duration, in_burst: bool) {
        let rested = self.rested.map_or(now, |rested| rested.max(now)) + STEADY_GAP;
        self.rested = Some(rested);
        let overdrawn = (rested - now).saturating_sub(STEADY_GAP * (ALLOWANCE - 1));
        let pause = if in_burst { took } else { Duration::ZERO };
        self.not_before = Some(now + overdrawn.max(pause.min(LONGEST_PAUSE)));
    }

    pub fn repaired(&mut self, now: Instant) {
        let recent = self.repairs.filter(|(_, last)| now - *last < TRUCE);
        self.repairs = Some((recent.map_or(1, |(count, _)| count.saturating_add(1)), now));
    }
}

fn remaining(until: Instant, now: Instant) -> Option<Duration> {
    (until > now).then(|| until - now)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn only_a_burst_earns_a_pause_and_it_is_short() {
        let (mut pace, now) = (Pace::default(), Instant::now());
        assert_eq!(pace.wait(now), None);
        pace.wrote(now, 5 * MS, false);
        assert_eq!(pace.wait(now), None);
        pace.wrote(now, 5 * MS, true);
        assert_eq!(pace.wait(now), Some(5 * MS));
        pace.wrote(now, 900 * MS, true);
        assert_eq!(pace.wait(now), Some(LONGEST_PAUSE));
    }

    #[test]
    fn endless_change_is_written_once_a_second_until_it_rests() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let mut now = start;
        for _ in 0..ALLOWANCE + 10 {
            now += pace.wait(now).unwrap_or_default();
            pace.wrote(now, MS, false);
        }
        assert_eq!(now - start, 10 * STEADY_GAP);
        now += 5 * STEADY_GAP;
        pace.wrote(now, MS, false);
        assert_eq!(pace.wait(now), None);
    }

    #[test]
    fn repairs_slow_down_to_one_a_minute_and_a_truce_forgives() {
        let (mut pace, mut now) = (Pace::default(), Instant::now());
        let mut waits = Vec::new();
        for _ in 0..100 {
            let wait = pace.wait_to_repair(now).unwrap_or_default();
            waits.push(wait.as_secs());
            now += wait;
            pace.repaired(now);
        }
        assert_eq!(waits[..12], [0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60]);
        assert_eq!(waits.last(), Some(&60));
        now += TRUCE;
        pace.repaired(now);
        assert_eq!(pace.wait_to_repair(now), None);
    }
}
