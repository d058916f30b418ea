//! Finds the points at the same time on earlier days, by the clock and not by
//! position, so that gaps and uneven spacing do not shift the pattern.

use crate::detect::stats::Average;

pub(super) const DAY: i64 = 86_400;
const WEEK: i64 = 7;

/// How many days back to look: each of the last seven, and then two and three weeks.
const LAGS: [i64; 9] = [1, 2, 3, 4, 5, 6, WEEK, 2 * WEEK, 3 * WEEK];

/// A pause of this many usual intervals is a gap.
const GAP: f64 = 5.0;

/// However sparse the series, "the same time" is within this many seconds.
const SAME_TIME: f64 = 3600.0;

pub(super) struct Calendar<'a> {
    times: &'a [i64],
    values: &'a [f64],
    /// For each lag, the last point not after it. These only move forward.
    cursors: [usize; LAGS.len()],
    interval: Average,
    run_start: usize,
}

/// The past, as seen from one point.
#[derive(Default)]
pub(super) struct Earlier {
    /// The first point since the last gap.
    pub(super) run_start: usize,
    pub(super) yesterday: Option<usize>,
    pub(super) last_week: Option<usize>,
    pub(super) days: Samples,
    pub(super) weeks: Samples,
}

impl<'a> Calendar<'a> {
    pub(super) fn new(times: &'a [i64], values: &'a [f64]) -> Self {
        Self {
            times,
            values,
            cursors: [0; LAGS.len()],
            interval: Average::new(20),
            run_start: 0,
        }
    }

    /// Must be called for each point in turn.
    pub(super) fn look_back(&mut self, index: usize) -> Earlier {
        self.note_interval(index);
        let tolerance = self.interval.value().min(SAME_TIME) as u64;
        let mut earlier = Earlier {
            run_start: self.run_start,
            ..Earlier::default()
        };
        for (lag, cursor) in LAGS.into_iter().zip(&mut self.cursors) {
            let then = self.times[index].saturating_sub(lag * DAY);
            if index == 0 || then < self.times[0] {
                break;
            }
            let distance = |at: usize| self.times[at].abs_diff(then);
            while *cursor + 1 < index && self.times[*cursor + 1] <= then {
                *cursor += 1;
            }
            let after = *cursor + 1;
            let nearest = if after < index && distance(after) <= distance(*cursor) {
                after
            } else {
                *cursor
            };
            if distance(nearest) > tolerance {
                continue;
            }
            match lag {
                1 => earlier.yesterday = Some(nearest),
                WEEK => earlier.last_week = Some(nearest),
                _ => {}
            }
            if lag <= WEEK {
                earlier.days.push(self.values[nearest]);
            }
            if lag >= WEEK {
                earlier.weeks.push(self.values[nearest]);
            }
        }
        earlier
    }

    /// The usual seconds between points.
    pub(super) fn interval(&self) -> f64 {
        self.interval.value()
    }

    fn note_interval(&mut self, index: usize) {
        if index == 0 {
            return;
        }
        let interval = self.times[index].abs_diff(self.times[index - 1]) as f64;
        let longest = GAP * self.interval.value().max(1.0);
        if index > 1 && interval > longest {
            self.run_start = index;
            self.interval.add(longest);
        } else {
            self.interval.add(interval);
        }
    }
}

/// The values at this time on earlier days, or in earlier weeks.
#[derive(Default)]
pub(super) struct Samples {
    /// In ascending order.
    values: [f64; WEEK as usize],
    len: usize,
}

impl Samples {
    /// Sorts by exchanges without branches, which is fastest for so few values.
    fn push(&mut self, mut value: f64) {
        for slot in &mut self.values[..self.len] {
            let lower = if *slot < value { *slot } else { value };
            value = if *slot > value { *slot } else { value };
            *slot = lower;
        }
        self.values[self.len] = value;
        self.len += 1;
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn median(&self) -> Option<f64> {
        let last = self.len.checked_sub(1)?;
        Some(self.values[last / 2].midpoint(self.values[self.len / 2]))
    }
}
