//! Minutes as buckets, and the two sides to which a rate can move.

pub(super) const HOUR: u32 = 60;
pub(super) const DAY: u32 = 24 * HOUR;

/// Turns minutes into buckets of one width.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// The width of a bucket, in seconds.
    pub(super) interval: u64,
    /// Buckets in a minute. Multiplying by this is much faster than dividing by the width.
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
        // The count is rounded up, but not for a rounding error.
        (f64::from(minutes) * self.per_minute - 1e-7).max(0.0) as i64 as usize + 1
    }

    /// The same, but enough wide buckets to learn from.
    pub(super) fn window(self, minutes: u32) -> usize {
        self.buckets(minutes).max(7)
    }
}

/// Rises and falls obey the same rules, mirrored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Rise,
    Fall,
}

impl Side {
    /// `level` on a scale where further to this side is more.
    pub(super) fn of(self, level: f32) -> f32 {
        match self {
            Self::Rise => level,
            Self::Fall => -level,
        }
    }
}
