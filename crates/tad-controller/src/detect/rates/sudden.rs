//! Finds a sudden change from the last hour that the series does not usually make.

use std::collections::VecDeque;
use std::ops::Range;

use super::WARM_UP;
use super::history::{Clock, DAY, History, LEVEL};
use super::side::{Change, Side};

/// A rate that is held for `minutes` is a change if it is `factor` times beyond every rate that
/// was held for `precedent` minutes. As `precedent` is shorter, noisy series get wider limits.
struct Rule {
    side: Side,
    minutes: u32,
    precedent: u32,
    factor: f64,
}

/// No rule finds a fall of under four minutes: a rollout or a lost record can cause that.
#[rustfmt::skip]
const RULES: [Rule; 8] = [
    Rule { side: Side::Rise, minutes: 1, precedent: 1, factor: 5.0 },
    Rule { side: Side::Rise, minutes: 3, precedent: 1, factor: 2.2 },
    Rule { side: Side::Rise, minutes: 6, precedent: 2, factor: 2.1 },
    Rule { side: Side::Rise, minutes: 12, precedent: 4, factor: 1.8 },
    Rule { side: Side::Fall, minutes: 4, precedent: 1, factor: 2.5 },
    Rule { side: Side::Fall, minutes: 6, precedent: 2, factor: 2.5 },
    Rule { side: Side::Fall, minutes: 12, precedent: 4, factor: 2.5 },
    Rule { side: Side::Fall, minutes: 30, precedent: 10, factor: 3.0 },
];

/// The minutes that a change is compared with. They hold a run of any hourly job.
const RECENT: u32 = 75;

/// The minutes just before a change are left out of the comparison, as it may have begun there.
const RUN_UP: u32 = 4;

/// A series is full of bursts if the last hour had this many times its usual rate.
const BURSTY: f64 = 2.0;

/// A rise must add this many bits a second, and a fall must start from this many.
const SMALLEST_RISE: f64 = 100e3;
const SMALLEST_FALL: f64 = 1e3;

/// A series that is mostly idle must move this many bytes in ten minutes.
const SMALLEST_TRANSFER: f64 = 300e6;

/// After this many changes in a week that kept to no timetable, such changes are a habit.
const HABIT: usize = 3;

/// For this many minutes after a step up, a step back down is no incident.
const LONGEST_JOB: u32 = 6 * 60;

/// One rule, and the changes that it has seen in the last week.
struct Watch {
    rule: &'static Rule,
    buckets: usize,
    precedent: usize,
    factor: f64,
    /// The bucket and the size of each change: the added rate for a rise, and the share
    /// that was left for a fall.
    seen: VecDeque<(usize, f64)>,
}

pub(super) struct Sudden {
    watches: [Watch; RULES.len()],
}

impl Sudden {
    pub(super) fn new(clock: Clock, strictness: f64) -> Self {
        let watches = RULES.each_ref().map(|rule| Watch {
            rule,
            buckets: clock.buckets(rule.minutes),
            precedent: clock.buckets(rule.precedent),
            factor: 1.0 + (rule.factor - 1.0) * strictness,
            seen: VecDeque::new(),
        });
        Self { watches }
    }

    /// Shows every rule an incident that has ended. They do not see its buckets otherwise, and
    /// each would have to page before it learned a habit.
    pub(super) fn learn(&mut self, history: &History, change: &Change, buckets: Range<usize>) {
        let Change { side, usual, .. } = *change;
        for watch in self
            .watches
            .iter_mut()
            .filter(|watch| watch.rule.side == side)
        {
            let held = side.record(&history.rates[buckets.clone()], watch.precedent);
            watch.seen.retain(|(then, _)| *then < buckets.start);
            if side.is_beyond(held, change.limit) {
                watch
                    .seen
                    .push_back((buckets.start, size(side, held, usual)));
            }
        }
    }

    /// Judges the latest bucket.
    pub(super) fn find(&mut self, history: &History) -> Option<Change> {
        self.watches
            .iter_mut()
            .find_map(|watch| watch.find(history))
    }
}

impl Watch {
    fn find(&mut self, history: &History) -> Option<Change> {
        let (clock, side) = (history.clock, self.rule.side);
        let start = history.normal.len().checked_sub(self.buckets)?;
        if start
            < clock
                .window(WARM_UP)
                .max(self.buckets + clock.buckets(RUN_UP))
        {
            return None;
        }
        let end = start - clock.buckets(RUN_UP);
        // Nearly every bucket is near the ones before it, which is quick to see.
        let before = side.held(&history.normal[end - self.precedent..end]);
        if !side.is_beyond(*history.normal.last()?, side.stretch(before, self.factor)) {
            return None;
        }
        let held = side.held(&history.normal[start..]);
        let recent = &history.normal[end.saturating_sub(clock.window(RECENT))..end];
        let is_beyond = |rate: f64| side.is_beyond(held, side.stretch(rate, self.factor));
        let mut runs = recent.windows(self.precedent).rev();
        if !runs.all(|run| is_beyond(side.held(run))) {
            return None;
        }

        let usual = history.normal_level(end)?;
        let record = side.record(recent, self.precedent);
        // One minute proves little in a series that is full of bursts.
        if self.rule.minutes == 1 && usual > 0.0 && record > BURSTY * usual {
            return None;
        }
        let record = side.further(record, self.scheduled(history, usual));
        if !is_beyond(record) || (side == Side::Fall && ends_a_job(history, held, usual)) {
            return None;
        }
        let is_habit = self.note(history, size(side, held, usual));
        // The first hour of an idle series cannot tell an hourly job from an incident.
        let is_early = usual == 0.0 && history.watched() < clock.buckets(60) + self.buckets;
        if is_habit || is_early || !matters(history, side, held, usual) {
            return None;
        }
        let limit = side.stretch(record, self.factor);
        let beyond = history.normal[end..].iter().rev();
        Some(Change {
            side,
            usual,
            limit,
            buckets: beyond
                .take_while(|&&rate| side.is_beyond(rate, limit))
                .count(),
            run: self.precedent,
            breaks_pattern: false,
        })
    }

    /// How far the series would go from `usual` if it changed as it does at this time of day:
    /// as it did yesterday, a week or two ago, or on any two days of the last week.
    fn scheduled(&self, history: &History, usual: f64) -> f64 {
        let side = self.rule.side;
        let on_day = |days: u32| {
            let replayed = history.same_time(days).map(|then| {
                let (rate, level) = (history.rates[then], history.levels[then]);
                match side {
                    // The first buckets of a history have no level to differ from.
                    Side::Rise if then < history.clock.window(LEVEL) => rate,
                    // A job adds its own traffic. Opening hours multiply what there is.
                    Side::Rise if level > usual => usual + (rate - level),
                    Side::Rise => rate.max(usual + (rate - level)),
                    Side::Fall => usual * rate / level,
                }
            });
            side.record(&replayed.collect::<Vec<_>>(), self.precedent)
        };
        let week = [1, 2, 3, 4, 5, 6, 7].map(on_day);
        let mut known: Vec<f64> = week.into_iter().filter(|rate| !rate.is_nan()).collect();
        known.sort_by(f64::total_cmp);
        if side == Side::Rise {
            known.reverse();
        }
        let twice = known.get(1).copied().unwrap_or(f64::NAN);
        [week[0], week[6], on_day(14)]
            .into_iter()
            .fold(twice, |a, b| side.further(a, b))
    }

    /// Remembers a change, and says whether the series often makes one like it.
    fn note(&mut self, history: &History, size: f64) -> bool {
        let (now, clock, side) = (history.now(), history.clock, self.rule.side);
        self.seen
            .retain(|(then, _)| now - then <= clock.buckets(7 * DAY));
        let same_change = |(then, _): &mut (usize, f64)| now - *then <= clock.buckets(RUN_UP);
        let size = match self.seen.back_mut().is_some_and(same_change) {
            true => self
                .seen
                .pop_back()
                .map_or(size, |(_, so_far)| side.further(size, so_far)),
            false => size,
        };
        let is_like = |(_, earlier): &&(usize, f64)| {
            !side.is_beyond(size, side.stretch(*earlier, 2.0 * self.factor))
        };
        let is_habit =
            self.seen.len() >= HABIT && self.seen.iter().filter(is_like).count() >= HABIT - 1;
        // Two like changes are enough if this one comes after the same pause again.
        let mut latest = self
            .seen
            .iter()
            .rev()
            .filter(is_like)
            .map(|(then, _)| *then);
        let is_regular = latest
            .next()
            .zip(latest.next())
            .is_some_and(|(second, first)| {
                let (pause, usual_pause) = (now - second, second - first);
                usual_pause <= clock.buckets(LONGEST_JOB)
                    && pause.abs_diff(usual_pause) <= self.buckets + clock.buckets(RUN_UP)
            });
        self.seen.push_back((now, size));
        is_habit || is_regular
    }
}

fn size(side: Side, held: f64, usual: f64) -> f64 {
    match side {
        Side::Rise => held - usual,
        Side::Fall => held / usual,
    }
}

/// Whether a change from `usual` to `held` is large enough for anybody to care.
pub(super) fn matters(history: &History, side: Side, held: f64, usual: f64) -> bool {
    // In the quietest hours of a busy series, a few clients make a large ratio.
    let least = history.mean() / 10.0;
    match side {
        Side::Fall => usual >= SMALLEST_FALL.max(least / 2.0),
        Side::Rise if usual >= SMALLEST_FALL && !history.was_idle() => {
            held - usual >= SMALLEST_RISE.max(2.0 * least)
        }
        Side::Rise => {
            let latest = history.normal.iter().rev().take(history.clock.buckets(10));
            let bytes = latest.sum::<f64>() * history.clock.interval as f64 / 8.0;
            bytes >= SMALLEST_TRANSFER && held >= 2.0 * least
        }
    }
}

/// Whether a fall from `usual` to `held` only ends a burst, such as a long backup.
fn ends_a_job(history: &History, held: f64, usual: f64) -> bool {
    if usual > 5.0 * history.mean() {
        return true;
    }
    // Look for a step up from about the rate that the series is back at. The latest levels
    // show this fall, and those just after an incident show its end.
    let (clock, levels) = (history.clock, &history.levels);
    let end = history.now().saturating_sub(clock.window(LEVEL));
    let mut start = history.now().saturating_sub(clock.buckets(LONGEST_JOB));
    if history.calm_since > 0 {
        start = start.max(history.calm_since + clock.window(LEVEL));
    }
    let near = held.powf(0.75) * usual.powf(0.25);
    let as_low = (start..end).rev().find(|&then| levels[then] <= near);
    as_low.is_some_and(|then| levels[then + clock.window(RUN_UP)] > 2.0 * levels[then])
}
