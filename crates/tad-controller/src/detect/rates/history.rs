//! What is remembered of a series up to its latest bucket.

use std::ops::Range;

use crate::detect::stats::{Average, SortedWindow, median};

pub(super) const DAY: u32 = 24 * 60;

/// The level of a series is its median over this many minutes.
pub(super) const LEVEL: u32 = 30;

/// "The same time" on another day is within this many minutes.
const SAME_TIME: u32 = 45;

/// Turns minutes into buckets.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub(super) interval: u64,
    /// Buckets in a minute. Multiplying by it is much faster than dividing by the interval.
    per_minute: f64,
}

impl Clock {
    pub(super) fn new(interval: i64) -> Self {
        let interval = interval.max(1).unsigned_abs();
        Self {
            interval,
            per_minute: 60.0 / interval as f64,
        }
    }

    /// The buckets that cover `minutes`.
    pub(super) fn buckets(self, minutes: u32) -> usize {
        // Rounds up, but not for a rounding error.
        (f64::from(minutes) * self.per_minute - 1e-7).max(0.0) as i64 as usize + 1
    }

    /// The same, but enough wide buckets to learn from.
    pub(super) fn window(self, minutes: u32) -> usize {
        self.buckets(minutes).max(7)
    }
}

pub(super) struct History {
    pub(super) clock: Clock,
    /// Every bucket so far, NaN where it is unknown.
    pub(super) rates: Vec<f64>,
    /// For each bucket, the level just before it.
    pub(super) levels: Vec<f64>,
    /// The known rates outside incidents, since the last long break.
    pub(super) normal: Vec<f64>,
    /// The bucket of each rate in `normal`.
    normal_at: Vec<usize>,
    /// The empty buckets before the first one.
    idle: usize,
    /// The first bucket with traffic.
    first_traffic: Option<usize>,
    /// The first bucket after the latest incident.
    pub(super) calm_since: usize,
    level: SortedWindow,
    mean: Average,
    usual: f64,
}

impl History {
    /// For a series that has had `idle` empty buckets before its first.
    pub(super) fn new(clock: Clock, idle: usize) -> Self {
        let span = clock.window(LEVEL) | 1;
        let mut level = SortedWindow::new(span);
        for _ in 0..idle.min(span) {
            level.add(0.0);
        }
        Self {
            clock,
            rates: Vec::new(),
            levels: Vec::new(),
            normal: vec![0.0; idle],
            normal_at: vec![0; idle],
            idle,
            first_traffic: None,
            calm_since: 0,
            level,
            mean: Average::new(2 * clock.window(DAY)),
            usual: 0.0,
        }
    }

    /// The index of the latest bucket.
    pub(super) fn now(&self) -> usize {
        self.rates.len().saturating_sub(1)
    }

    /// For how many buckets the series has been watched.
    pub(super) fn watched(&self) -> usize {
        self.idle + self.rates.len()
    }

    /// Whether the series had its first traffic in the last hour, and was watched before that.
    pub(super) fn is_new(&self) -> bool {
        let is_recent = |first| self.now() - first <= self.clock.buckets(60);
        (self.first_traffic).is_some_and(|first| self.idle + first > 0 && is_recent(first))
    }

    /// Whether the series was mostly idle at some time in the last three hours.
    pub(super) fn was_idle(&self) -> bool {
        let mut latest = self.levels.iter().rev().take(self.clock.buckets(180));
        latest.any(|&level| level == 0.0)
    }

    /// Adds a bucket of which nothing is known.
    pub(super) fn skip(&mut self) {
        self.rates.push(f64::NAN);
        self.levels.push(f64::NAN);
    }

    pub(super) fn add(&mut self, rate: f64, in_incident: bool) {
        let (index, span) = (self.rates.len(), self.clock.window(LEVEL));
        let level = self.level.median().unwrap_or(rate);
        self.rates.push(rate);
        self.levels.push(level);
        self.level.add(rate);
        if rate > 0.0 {
            self.first_traffic.get_or_insert(index);
        }
        if in_incident {
            return;
        }
        // After a long incident or outage, the rates from before it say little about now.
        if (self.normal_at.last()).is_some_and(|&last| index - last > 2 * span) {
            self.normal.clear();
            self.normal_at.clear();
        }
        self.usual = if self.calm_since > 0 && index < self.calm_since + span {
            self.normal_level(self.normal.len()).unwrap_or(rate)
        } else {
            level
        };
        self.normal.push(rate);
        self.normal_at.push(index);
        self.mean.add(self.usual);
    }

    /// Takes the latest `buckets` normal rates back, as they began an incident. Returns the
    /// index of the first.
    pub(super) fn retract(&mut self, buckets: usize) -> usize {
        let kept = self.normal.len().saturating_sub(buckets);
        let first = self.normal_at.get(kept).copied().unwrap_or(self.now());
        self.normal.truncate(kept);
        self.normal_at.truncate(kept);
        first
    }

    /// The expected rate of the latest bucket outside an incident.
    pub(super) fn usual(&self) -> f64 {
        self.usual
    }

    /// The mean level of about the last day, outside incidents.
    pub(super) fn mean(&self) -> f64 {
        self.mean.value()
    }

    /// The level of the normal rates before position `end` of `normal`.
    pub(super) fn normal_level(&self, end: usize) -> Option<f64> {
        let start = end.saturating_sub(self.clock.window(LEVEL));
        median(&mut self.normal[start..end].to_vec())
    }

    /// The bucket that is `days` before the latest, if the series goes back that far.
    pub(super) fn days_ago(&self, days: u32) -> Option<usize> {
        self.now().checked_sub(self.clock.buckets(days * DAY))
    }

    /// The buckets at about this time, `days` ago. Empty if the series is younger.
    pub(super) fn same_time(&self, days: u32) -> Range<usize> {
        let (back, leeway) = (
            self.clock.buckets(days * DAY),
            self.clock.buckets(SAME_TIME),
        );
        let end = (self.now() + leeway + 1).saturating_sub(back);
        self.now().saturating_sub(back + leeway)..end.min(self.now())
    }

    /// The level around this time, `days` ago.
    pub(super) fn level_days_ago(&self, days: u32) -> Option<f64> {
        // A level describes the buckets before it, so the one that is centred here comes later.
        let later = self.days_ago(days)? + self.clock.window(LEVEL) / 2;
        self.levels
            .get(later)
            .copied()
            .filter(|level| !level.is_nan())
    }
}
