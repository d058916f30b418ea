//! How busy a Service is over time.

use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;

use super::DAY;

/// The seconds for which demand stays the same.
const STEP: i64 = 20;

/// A number from a normal distribution.
pub fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}

/// A number in `range` whose logarithm is evenly spread.
pub fn log_uniform(random: &mut Rng, range: Range<f64>) -> f64 {
    range.start * (range.end / range.start).powf(random.f64())
}

/// A factor around 1, for each step of a span.
pub struct Demand {
    start: i64,
    steps: Vec<f64>,
}

impl Demand {
    /// A daily cycle, quieter weekends, a slow wander and quick noise, each of a random size.
    pub fn new(random: &mut Rng, span: &Range<i64>) -> Self {
        let swing = [0.0, 0.2, 0.5, 0.8][random.usize(..4)];
        let peak = 0.5 + 0.2 * random.f64();
        // An office's day starts within an hour or two. The public's is a wave.
        let steepness = if random.u8(..3) == 0 { 4.0 } else { 0.5 };
        let weekend = if random.bool() { 1.0 } else { 0.5 };
        let (noise, drift) = (
            log_uniform(random, 0.03..0.3),
            log_uniform(random, 0.02..0.12),
        );
        let mut wander = 0.0;
        let steps = span.clone().step_by(STEP as usize).map(|time| {
            let wave = (TAU * (time as f64 / DAY as f64 - peak)).cos();
            let day = (steepness * wave).tanh() / f64::tanh(steepness);
            // Day 0 of Unix time was a Thursday. A weekend lowers the days, and not the nights.
            let is_weekend = (2..4).contains(&(time / DAY % 7));
            let cycle = 1.0 - swing + swing * (1.0 + day) * if is_weekend { weekend } else { 1.0 };
            wander = 0.99 * wander + 0.14 * drift * normal(random);
            cycle * (wander + noise * normal(random)).exp()
        });
        Self {
            start: span.start,
            steps: steps.collect(),
        }
    }

    pub fn at(&self, time: i64) -> f64 {
        let step = ((time - self.start) / STEP).max(0) as usize;
        self.steps[step.min(self.steps.len() - 1)]
    }

    /// The sum over the seconds of `span`, each of them multiplied by `factor`.
    pub fn over(&self, span: Range<i64>, factor: impl Fn(i64) -> [f64; 2]) -> [f64; 2] {
        let (mut sums, mut time) = ([0.0; 2], span.start);
        while time < span.end {
            let next = ((time / STEP + 1) * STEP).min(span.end);
            let (amount, [sent, got]) = (self.at(time) * (next - time) as f64, factor(time));
            sums = [sums[0] + amount * sent, sums[1] + amount * got];
            time = next;
        }
        sums
    }
}
