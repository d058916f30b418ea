//! One way of looking at a series, and the rule that all of them share.

use std::collections::VecDeque;

use super::peaks::Peaks;
use crate::detect::stats::{Average, median};

/// Roughly how many readings define a view's centre and noise.
const MEMORY: usize = 2000;

/// The standard deviation of Gaussian noise, in mean absolute deviations.
const SIGMA_PER_DEVIATION: f64 = 1.25;

/// The limit is doubled while a view has only this many readings, or more if it is smoothed.
const CAUTION: f64 = 10.0;

/// An anomaly teaches the noise estimate no more than this many times the limit.
const CLIP: f64 = 2.0;

/// How many points a daily event may come early or late.
const JITTER: usize = 2;

/// How far out a reading must be.
pub(super) struct Bar {
    /// In standard deviations of the view's noise.
    sigmas: f64,
    /// As a multiple of the highest peak so far.
    over_record: f64,
    /// As a multiple of the peak that is reached again and again. The lower of the two counts.
    over_habit: f64,
    /// In the series' own unit.
    pub(super) floor: f64,
}

impl Bar {
    pub(super) fn new(sensitivity: f64) -> Self {
        let strictness = 4.0_f64.powf(1.0 - 2.0 * sensitivity);
        Self {
            sigmas: 5.0 * strictness.powf(0.25),
            over_record: 1.0 + 0.2 * strictness,
            over_habit: 1.0 + 0.75 * strictness,
            floor: 0.0,
        }
    }
}

/// A reading beyond its limit.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub(super) above: bool,
    /// The distance from the centre, as a multiple of the limit.
    pub(super) severity: f64,
}

/// A moving average of some input, and what is normal for it.
pub(super) struct View {
    span: usize,
    smoothed: Average,
    /// The reading at each point of the series, or NaN where there was none.
    readings: Vec<f64>,
    /// Readings wait here for a span, so that a slow change cannot excuse itself.
    pending: VecDeque<f64>,
    centre: Average,
    noise: Average,
    highs: Peaks,
    /// Negated, so that the lowest is the greatest.
    lows: Peaks,
}

impl View {
    pub(super) fn new(span: usize) -> Self {
        Self {
            span,
            smoothed: Average::new(span),
            readings: Vec::new(),
            pending: VecDeque::with_capacity(span),
            centre: Average::new(MEMORY),
            noise: Average::new(MEMORY),
            highs: Peaks::default(),
            lows: Peaks::default(),
        }
    }

    /// For an input that sums up `span` points already.
    pub(super) fn of_smoothed(span: usize) -> Self {
        Self {
            smoothed: Average::new(1),
            ..Self::new(span)
        }
    }

    pub(super) fn centre(&self) -> f64 {
        self.centre.value()
    }

    pub(super) fn is_smoothed(&self) -> bool {
        self.span > 1
    }

    pub(super) fn reading(&self) -> f64 {
        self.smoothed.value()
    }

    /// Judges the input at point `index`, then learns from it. Whatever the view read
    /// around the earlier points `precedents` is normal now too.
    pub(super) fn observe(
        &mut self,
        index: usize,
        input: f64,
        precedents: &[Option<usize>],
        bar: &Bar,
    ) -> Option<Finding> {
        let reading = self.smoothed.add(input);
        if self.readings.len() < index {
            self.readings.resize(index, f64::NAN);
        }
        let deviation = reading - self.centre();
        let (mut finding, mut lesson) = (None, reading);
        if let Some(limit) = self.limit(deviation, precedents, bar)
            && deviation.abs() > limit
        {
            finding = Some(Finding {
                above: deviation > 0.0,
                severity: (deviation.abs() / limit).min(f64::MAX),
            });
            lesson = self.centre() + deviation.signum() * deviation.abs().min(CLIP * limit);
        }
        self.readings.push(reading);
        self.learn(reading, lesson);
        finding
    }

    /// The greatest normal distance from the centre, on the side of `deviation`.
    /// `None` while the view has seen too little, or if it has been this far out before.
    fn limit(&self, deviation: f64, precedents: &[Option<usize>], bar: &Bar) -> Option<f64> {
        let learned = self.centre.count();
        if learned < (3 * self.span).max(15) {
            return None;
        }
        let side = deviation.signum();
        let peaks = if side > 0.0 { &self.highs } else { &self.lows };
        let reach = |peak: f64| (peak - side * self.centre()).max(0.0);
        let seen = (reach(peaks.record()) * bar.over_record)
            .min(reach(peaks.habit()) * bar.over_habit)
            .max(bar.floor);
        if deviation.abs() <= seen {
            return None;
        }
        let mut noise = SIGMA_PER_DEVIATION * bar.sigmas * self.noise.value();
        // Bursts and cycles swell the noise estimate, which would hide an outage between them.
        let extreme = reach(peaks.extreme());
        if !self.is_smoothed()
            && deviation.abs() > extreme
            && let Some(step) = self.usual_step()
        {
            noise = noise.min(extreme + bar.sigmas * step);
        }
        let around = |&at: &usize| {
            self.readings
                .iter()
                .take(at + JITTER + 1)
                .skip(at.saturating_sub(JITTER))
        };
        let on_schedule = precedents.iter().flatten().flat_map(around);
        let scheduled = on_schedule.fold(0.0, |most, x| reach(side * x).max(most));
        let limit = noise.max(seen).max(scheduled * bar.over_record);
        Some(limit * (1.0 + CAUTION * (self.span as f64).sqrt() / learned as f64))
    }

    /// The median change between the latest readings.
    fn usual_step(&self) -> Option<f64> {
        let steps = self
            .readings
            .windows(2)
            .rev()
            .take(31)
            .map(|pair| (pair[1] - pair[0]).abs());
        median(&mut steps.filter(|step| step.is_finite()).collect::<Vec<_>>())
    }

    fn learn(&mut self, reading: f64, lesson: f64) {
        let due = if self.is_smoothed() {
            self.pending.push_back(lesson);
            (self.pending.len() >= self.span)
                .then(|| self.pending.pop_front())
                .flatten()
        } else {
            Some(lesson)
        };
        if let Some(lesson) = due {
            if self.centre.count() > 0 {
                self.noise.add((lesson - self.centre()).abs());
            }
            self.centre.add(lesson);
        }
        let episode = (self.smoothed.count() / 8).clamp(3, 60).max(self.span);
        self.highs.observe(reading, episode);
        self.lows.observe(-reading, episode);
    }
}
