//! Summary statistics.

use std::collections::VecDeque;

/// The sample standard deviation, or `None` for fewer than two values.
///
/// Measured from the first value, so that a constant series gives exactly zero
/// and small changes on a huge level are not rounded away.
pub(super) fn sample_std_dev(values: &[f64]) -> Option<f64> {
    let [origin, _, ..] = values else {
        return None;
    };
    let count = values.len() as f64;
    let mean = values.iter().map(|x| x - origin).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|x| (x - origin - mean).powi(2)).sum();
    Some((squares / (count - 1.0)).sqrt().min(f64::MAX))
}

pub(super) fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[values.len() / 2]))
}

/// An exponential moving average that starts as a plain mean, and so has no bias
/// towards zero or towards its first value.
#[derive(Clone, Copy)]
pub(super) struct Average {
    /// The weight of a new value, once there are `settled` values.
    weight: f64,
    settled: usize,
    count: usize,
    value: f64,
}

impl Average {
    /// As steady as the plain mean of the last `span` values.
    pub(super) fn new(span: usize) -> Self {
        Self {
            weight: 2.0 / (span + 1) as f64,
            settled: span / 2 + 1,
            count: 0,
            value: 0.0,
        }
    }

    /// Returns the new average.
    pub(super) fn add(&mut self, value: f64) -> f64 {
        self.count += 1;
        let weight = if self.count >= self.settled {
            self.weight
        } else {
            (self.count as f64).recip()
        };
        self.value += (value - self.value) * weight;
        self.value
    }

    pub(super) fn value(&self) -> f64 {
        self.value
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }
}

/// The latest values, in ascending order.
pub(super) struct SortedWindow {
    span: usize,
    latest: VecDeque<f64>,
    sorted: Vec<f64>,
}

impl SortedWindow {
    pub(super) fn new(span: usize) -> Self {
        Self {
            span,
            latest: VecDeque::new(),
            sorted: Vec::new(),
        }
    }

    /// Adds a value that is not NaN, and forgets the oldest if there are too many.
    pub(super) fn add(&mut self, value: f64) {
        let rank = |sorted: &[f64], value: f64| sorted.partition_point(|&other| other < value);
        if self.is_full()
            && let Some(oldest) = self.latest.pop_front()
        {
            self.sorted.remove(rank(&self.sorted, oldest));
        }
        self.latest.push_back(value);
        self.sorted.insert(rank(&self.sorted, value), value);
    }

    pub(super) fn is_full(&self) -> bool {
        self.latest.len() == self.span
    }

    pub(super) fn sorted(&self) -> &[f64] {
        &self.sorted
    }

    /// The middle value, or the higher of the two.
    pub(super) fn median(&self) -> Option<f64> {
        self.sorted.get(self.sorted.len() / 2).copied()
    }
}
