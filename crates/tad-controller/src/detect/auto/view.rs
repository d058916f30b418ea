//! One way of looking at a series, and the rule that all of them share.

use std::collections::VecDeque;

use super::peaks::{Peaks, stretch};
use crate::detect::stats::{Average, median};

/// Roughly how many readings define a view's centre and noise.
const MEMORY: usize = 2000;

/// An anomaly counts towards the noise as if it were at most this many times the limit.
const CLIP: f64 = 2.0;

/// A view's limit is twice as wide after this many readings, and more if it is smoothed.
const FEW_READINGS: f64 = 10.0;

/// The limit is this many times wider for a view whose noise is less well known: one that is
/// smoothed, or that compares with a few earlier days.
pub(super) const CAUTION: f64 = 1.2;

/// How many points a daily event may come early or late.
const JITTER: usize = 2;

/// How far from a view's centre a reading must be, for AUTO on a series in any unit.
/// `sensitivity` moves all three together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// It must be beyond this many standard deviations of the view's noise,
    pub sigmas: f64,
    /// and beyond this multiple of a common peak, at a height that is no habit.
    pub over_common: f64,
    /// For the value itself, this multiple of the highest peak so far is enough. What comes on a
    /// timetable may also grow by this much.
    pub over_record: f64,
}

impl Limits {
    /// The limits for a sensitivity from 0 to 1. The default is 0.5.
    pub fn for_sensitivity(sensitivity: f64) -> Self {
        let strictness = 4.0_f64.powf(1.0 - 2.0 * sensitivity);
        Self {
            sigmas: 5.0 * strictness.powf(0.25),
            over_record: 1.0 + 0.2 * strictness,
            over_common: 1.0 + 1.75 * strictness.sqrt(),
        }
    }
}

/// The limits at one point.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub(super) limits: Limits,
    /// The smallest distance that can be an anomaly, in the series' own unit.
    pub(super) floor: f64,
    /// Every limit is multiplied by at least this.
    pub(super) caution: f64,
    /// The usual seconds between points.
    pub(super) interval: f64,
}

/// A reading beyond its limit.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub(super) above: bool,
    /// The distance from the centre, as a multiple of the limit.
    pub(super) severity: f64,
}

/// A moving average of some input, and what is normal for it: its centre, noise and peaks.
pub(super) struct View {
    span: usize,
    /// Whether it is enough to break the record, even by less than `over_common` asks.
    keeps_record: bool,
    smoothed: Average,
    /// The reading at each point of the series, or NaN where there was none.
    readings: Vec<f64>,
    /// Readings wait here for a span before they are learned, or a slow change would move the
    /// centre along with it.
    pending: VecDeque<f64>,
    centre: Average,
    variance: Average,
    highs: Peaks,
    /// Negated, so that the lowest is the greatest.
    lows: Peaks,
}

impl View {
    pub(super) fn new(span: usize) -> Self {
        Self {
            span,
            keeps_record: false,
            smoothed: Average::new(span),
            readings: Vec::new(),
            pending: VecDeque::with_capacity(span),
            centre: Average::new(MEMORY),
            variance: Average::new(MEMORY),
            highs: Peaks::new(),
            lows: Peaks::new(),
        }
    }

    /// For the values themselves. In the other views, noise sets records too often.
    pub(super) fn of_values() -> Self {
        Self {
            keeps_record: true,
            ..Self::new(1)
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

    /// The latest reading is higher or lower than all but a few peaks.
    pub(super) fn is_at_extreme(&self) -> bool {
        self.reading() > self.highs.repeated() || -self.reading() > self.lows.repeated()
    }

    /// From the lowest to the highest reading that several stretches have reached.
    pub(super) fn range(&self) -> f64 {
        (self.highs.repeated() + self.lows.repeated()).max(0.0)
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
        if self.stands_out(reading, bar)
            && let Some(limit) = self.limit(deviation, precedents, bar)
            && deviation.abs() > limit
        {
            finding = Some(Finding {
                above: deviation > 0.0,
                severity: (deviation.abs() / limit).min(f64::MAX),
            });
            lesson = self.centre() + deviation.signum() * deviation.abs().min(CLIP * limit);
        }
        self.readings.push(reading);
        self.learn(reading, lesson, bar.interval);
        finding
    }

    /// A quick test that nearly every normal reading fails, and that every anomaly passes.
    fn stands_out(&self, reading: f64, bar: &Bar) -> bool {
        let in_sigmas = (reading - self.centre()) / bar.limits.sigmas;
        in_sigmas * in_sigmas >= self.variance.value()
            || reading > self.highs.extreme()
            || -reading > self.lows.extreme()
    }

    /// The greatest normal distance from the centre, on the side of `deviation`.
    /// `None` while the view has seen too little, or if it has been this far out before.
    #[cold]
    fn limit(&self, deviation: f64, precedents: &[Option<usize>], bar: &Bar) -> Option<f64> {
        if self.centre.count() < (3 * self.span).max(15) {
            return None;
        }
        let side = deviation.signum();
        let peaks = if side > 0.0 { &self.highs } else { &self.lows };
        let reach = |peak: f64| (peak - side * self.centre()).max(0.0);
        let Limits {
            sigmas,
            over_record,
            over_common,
        } = bar.limits;
        let mut seen = reach(peaks.common()) * over_common;
        if self.keeps_record {
            seen = seen.min(reach(peaks.record()) * over_record);
        }
        let seen = seen.max(bar.floor);
        if deviation.abs() <= seen
            || peaks.is_habit(side * self.centre(), deviation.abs(), self.is_smoothed())
        {
            return None;
        }
        let mut noise = sigmas * self.variance.value().sqrt();
        // Bursts and cycles swell the noise estimate, which would hide an outage between them.
        let extreme = reach(peaks.extreme());
        if !self.is_smoothed()
            && deviation.abs() > extreme
            && let Some(step) = self.usual_step()
        {
            noise = noise.min(extreme + sigmas * step);
        }
        let around = |&at: &usize| {
            self.readings
                .iter()
                .take(at + JITTER + 1)
                .skip(at.saturating_sub(JITTER))
        };
        let on_schedule = precedents.iter().flatten().flat_map(around);
        let scheduled = on_schedule.fold(0.0, |most, x| reach(side * x).max(most));
        let limit = noise.max(seen).max(scheduled * over_record);
        let inexperience =
            1.0 + FEW_READINGS * (self.span as f64).sqrt() / self.centre.count() as f64;
        let smoothing = if self.is_smoothed() { CAUTION } else { 1.0 };
        Some(limit * smoothing * bar.caution.max(inexperience))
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

    fn learn(&mut self, reading: f64, lesson: f64, interval: f64) {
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
                self.variance.add((lesson - self.centre()).powi(2));
            }
            self.centre.add(lesson);
        }
        let stretch = stretch(self.smoothed.count(), interval).max(self.span);
        self.highs.observe(reading, stretch);
        self.lows.observe(-reading, stretch);
    }
}
