//! What is remembered of a rate: its last hour and a half, and its last week in quarters of an hour.
//!
//! A *level* is the logarithm of a rate, so that a difference of levels is a ratio of rates.

use std::collections::VecDeque;

use super::clock::{Clock, DAY, Side};

/// This many bits a second are added to each rate, so that zero has a level too.
pub(super) const TRICKLE: f64 = 1e3;

/// How many minutes are remembered bucket by bucket.
pub(super) const RECENT: u32 = 95;

/// The minutes in a slot of the week.
const SLOT: u32 = 15;

/// "The same time" on another day is within this many minutes.
const SAME_TIME: u32 = 45;

/// The level of a rate. It is 0 for no traffic.
pub(super) fn level(rate: f64) -> f32 {
    ((rate / TRICKLE) as f32 + 1.0).ln()
}

pub(super) fn rate(level: f32) -> f64 {
    f64::from(level).exp_m1().max(0.0) * TRICKLE
}

/// The mean and the highest level of one slot, in steps of [`Slot::STEP`]. Thousands of series
/// each keep a week of them.
#[derive(Clone, Copy)]
struct Slot(Option<[std::num::NonZeroU16; 2]>);

impl Slot {
    const STEP: f32 = 1.0 / 2048.0;

    fn new(mean: f32, peak: f32) -> Self {
        let pack = |level: f32| std::num::NonZeroU16::new((level / Self::STEP + 1.5) as u16);
        Self(pack(mean).zip(pack(peak)).map(Into::into))
    }

    fn levels(self) -> Option<[f32; 2]> {
        Some(self.0?.map(|steps| f32::from(steps.get() - 1) * Self::STEP))
    }
}

/// The level that a slot should have by the median of the last seven days, by last week, and by
/// last week as far as yesterday has moved from its own.
type Typical = [f32; 3];

#[derive(Clone)]
pub(super) struct History {
    pub(super) clock: Clock,
    /// The levels of the latest known buckets, newest first.
    recent: VecDeque<f32>,
    /// The slots that have ended, newest first.
    slots: VecDeque<Slot>,
    /// The sum and the highest of the levels in the slot that has not ended, and their number.
    open: (f32, f32, u32),
    /// The seconds of that slot that have passed.
    elapsed: u64,
    /// How many buckets are known.
    pub(super) age: usize,
    /// The level of about the last half hour, before the latest bucket.
    pub(super) level: f32,
    /// The mean step from one level to the next, in about the last three hours.
    pub(super) jitter: f32,
    /// The mean level of about the last week.
    pub(super) mean: f32,
    /// What other days say of this slot, and of the few before it.
    typical: [Option<Typical>; 5],
}

impl History {
    pub(super) fn new(clock: Clock) -> Self {
        Self {
            clock,
            recent: VecDeque::new(),
            slots: VecDeque::new(),
            open: (0.0, 0.0, 0),
            elapsed: 0,
            age: 0,
            level: 0.0,
            jitter: 0.0,
            mean: 0.0,
            typical: [None; 5],
        }
    }

    /// Adds a bucket, which has no level if nothing is known of it.
    pub(super) fn add(&mut self, level: Option<f32>) {
        let width = self.slot_seconds();
        if self.elapsed >= width {
            self.elapsed %= width;
            self.close_slot();
        }
        self.elapsed = self.elapsed.saturating_add(self.clock.interval);
        let Some(level) = level else { return };
        let before = self.recent.front().map_or(level, |it| *it);
        self.level += (before - self.level) / self.age.clamp(1, self.clock.window(15)) as f32;
        // One large step, as at the start of an incident, is no jitter.
        let step = (level - before).abs().min(2.0);
        self.jitter += (step - self.jitter) / self.age.clamp(1, self.clock.window(180)) as f32;
        self.recent.truncate(self.clock.window(RECENT) + 7);
        self.recent.push_front(level);
        let (sum, peak, count) = self.open;
        self.open = (sum + level, peak.max(level), count + 1);
        self.age += 1;
        self.mean += (level - self.mean) / self.age.min(self.clock.window(7 * DAY)) as f32;
    }

    fn close_slot(&mut self) {
        let (sum, peak, count) = std::mem::take(&mut self.open);
        // Most series never have a refused connection, and need no slots for that.
        if self.slots.is_empty() && peak == 0.0 {
            return;
        }
        if self.slots.is_empty() && self.age > count as usize {
            // Two empty slots show the step with which the traffic began.
            self.slots.extend([Slot::new(0.0, 0.0); 2]);
        }
        self.slots.truncate(self.slots_in(8 * DAY) + 1);
        self.slots.push_front(match count {
            0 => Slot(None),
            _ => Slot::new(sum / count as f32, peak),
        });
        let mut days = [0.0; 7];
        let known = (1..=7).filter_map(|days| self.mean_before(days * DAY));
        let count = days.iter_mut().zip(known).map(|(to, it)| *to = it).count();
        days[..count].sort_unstable_by(f32::total_cmp);
        self.typical.rotate_right(1);
        self.typical[0] = (count > 0).then(|| {
            let median = days[(count - 1) / 2].midpoint(days[count / 2]);
            let [yesterday, last_week, before] = [1, 7, 8].map(|days| self.mean_before(days * DAY));
            let moved = last_week.zip(before).map_or(0.0, |(a, b)| a - b);
            [
                median,
                last_week.unwrap_or(median),
                yesterday.unwrap_or(median) + moved,
            ]
        });
    }

    fn slot_seconds(&self) -> u64 {
        self.clock.interval.max(u64::from(SLOT) * 60)
    }

    fn slots_in(&self, minutes: u32) -> usize {
        (u64::from(minutes) * 60 / self.slot_seconds()) as usize
    }

    /// The slot that is `count` before the present one.
    fn slot(&self, count: usize) -> Option<[f32; 2]> {
        self.slots.get(count.checked_sub(1)?)?.levels()
    }

    /// The mean level of the slot that was open `minutes` ago.
    fn mean_before(&self, minutes: u32) -> Option<f32> {
        Some(self.slot(self.slots_in(minutes))?[0])
    }

    /// The median level of this time on the last seven days.
    pub(super) fn typical(&self) -> Option<f32> {
        Some(self.typical[0]?[0])
    }

    /// How far to `side` other days would put the bucket that is `skipped` before the latest.
    pub(super) fn other_days(&self, side: Side, skipped: usize) -> Option<f32> {
        let (width, back) = (
            self.slot_seconds(),
            (skipped as u64 + 1).saturating_mul(self.clock.interval),
        );
        let slot = back.saturating_sub(self.elapsed).div_ceil(width) as usize;
        let levels = (*self.typical.get(slot)?)?.map(|level| side.of(level));
        Some(levels[0].max(levels[1]).max(levels[2]))
    }

    /// The mean level of each slot of the last `minutes`, newest first.
    pub(super) fn means(&self, minutes: u32) -> impl Iterator<Item = f32> + Clone {
        (1..=self.slots_in(minutes)).filter_map(|count| Some(self.slot(count)?[0]))
    }

    /// The levels from `skipped` buckets before the latest, newest first.
    pub(super) fn levels(&self, skipped: usize) -> impl Iterator<Item = f32> + Clone {
        self.recent.range(skipped.min(self.recent.len())..).copied()
    }

    /// How far to `side` all of `count` buckets are, from `skipped` before the latest.
    pub(super) fn held(&self, side: Side, skipped: usize, count: usize) -> f32 {
        let levels = self.levels(skipped).take(count);
        levels.fold(f32::MAX, |held, level| held.min(side.of(level)))
    }

    /// The median level of the half hour before the latest `skipped` buckets.
    pub(super) fn usual(&self, skipped: usize) -> f32 {
        let mut levels = Vec::from_iter(self.levels(skipped).take(self.clock.window(30)));
        levels.sort_unstable_by(f32::total_cmp);
        levels.get(levels.len() / 2).copied().unwrap_or(self.mean)
    }

    /// How far to `side` the series goes at this time of day: as it did yesterday, a week ago, or
    /// on any two days between.
    pub(super) fn timetable(&self, side: Side) -> f32 {
        let leeway = self.slots_in(SAME_TIME);
        let on_day = |days: u32| {
            let then = self.slots_in(days * DAY);
            let slots = (then.saturating_sub(leeway)..=then + leeway).filter_map(|n| self.slot(n));
            // A burst counts however short it was. A dip must have lasted.
            let levels = slots.map(|[mean, peak]| if side == Side::Rise { peak } else { -mean });
            levels.fold(f32::MIN, f32::max)
        };
        let mut week = [1, 2, 3, 4, 5, 6, 7].map(on_day);
        let once = week[0].max(week[6]);
        week.sort_unstable_by(f32::total_cmp);
        once.max(week[5])
    }
}
