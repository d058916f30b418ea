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

/// The two middle values, which are the same one if the count is odd.
pub(super) fn middle(values: &mut [f64]) -> Option<(f64, f64)> {
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some((values[last / 2], values[values.len() / 2]))
}

pub(super) fn median(values: &mut [f64]) -> Option<f64> {
    middle(values).map(|(low, high)| low.midpoint(high))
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

/// The median of the latest values.
pub(super) struct MovingMedian {
    span: usize,
    latest: VecDeque<f64>,
    sorted: Vec<f64>,
}

impl MovingMedian {
    /// `span` is odd.
    pub(super) fn new(span: usize) -> Self {
        Self {
            span,
            latest: VecDeque::with_capacity(span),
            sorted: Vec::with_capacity(span),
        }
    }

    /// Returns the new median, once there are `span` values.
    pub(super) fn add(&mut self, value: f64) -> Option<f64> {
        let rank =
            |sorted: &[f64], value: f64| sorted.iter().filter(|&&other| other < value).count();
        if self.latest.len() == self.span
            && let Some(oldest) = self.latest.pop_front()
        {
            self.sorted.remove(rank(&self.sorted, oldest));
        }
        self.latest.push_back(value);
        self.sorted.insert(rank(&self.sorted, value), value);
        (self.sorted.len() == self.span).then(|| self.sorted[self.span / 2])
    }

    /// The median of the values so far, even if there are fewer than `span`.
    pub(super) fn value(&self) -> Option<f64> {
        self.sorted.get(self.sorted.len() / 2).copied()
    }
}
