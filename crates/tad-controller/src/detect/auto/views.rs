//! The views of a series, and the reason that each gives for an alarm.

use super::calendar::Earlier;
use super::shape::Shape;
use super::view::{Bar, CAUTION, Finding, View};
use crate::detect::Reason;
use crate::detect::stats::{Average, SortedWindow};

/// How many points each smoothed view averages.
const LEVEL: usize = 36;
const BASELINE: usize = 15;
const ROUGHNESS: usize = 24;
const PATTERN: usize = 12;

/// The points in a block, for each view of the shape.
const BLOCKS: [usize; 2] = [4, 16];

/// A new shape must differ from its best match by this share of the series' range.
const SMALLEST_SHAPE: f64 = 0.1;

/// How many points make "just before".
pub(super) const LOCAL: usize = 3;

/// The median of the points just before.
pub(super) fn local_level(recent: &[f64]) -> Option<f64> {
    match *recent {
        [] => None,
        [only] => Some(only),
        [a, b] => Some(a.midpoint(b)),
        [.., a, b, c] => Some(a.min(b).max(a.max(b).min(c))),
    }
}

pub(super) struct Point<'a> {
    pub(super) index: usize,
    pub(super) value: f64,
    pub(super) forecast: f64,
    /// The average size of the values.
    pub(super) magnitude: f64,
    /// The points just before, unless a gap lies between.
    pub(super) recent: &'a [f64],
}

/// What one view holds against a point.
pub(super) struct Alarm {
    pub(super) reason: Reason,
    pub(super) severity: f64,
    pub(super) expected: f64,
    /// The value itself is extreme, and not only its step or its average.
    pub(super) out_of_range: bool,
}

impl Alarm {
    fn new(finding: Finding, reason: Reason, expected: f64) -> Self {
        Self {
            reason,
            severity: finding.severity,
            expected,
            out_of_range: false,
        }
    }

    fn jump(finding: Finding, expected: f64) -> Self {
        let reason = if finding.above {
            Reason::Spike
        } else {
            Reason::Drop
        };
        Self::new(finding, reason, expected)
    }
}

pub(super) struct Views {
    value: View,
    /// The distance from the most similar earlier stretch, at two scales.
    shapes: [(Shape, View); 2],
    /// The moving median, which shows a shift that is smaller than the noise, or underneath bursts.
    baseline: View,
    median: SortedWindow,
    /// The step from the points just before, which shows a spike on a slope.
    step: View,
    /// The average size of a step.
    roughness: View,
    /// The distance from this time on earlier days, as it is and smoothed.
    daily: [View; 2],
    /// The smoothed distance from this time in earlier weeks.
    weekly: View,
    /// Whether the last three have a pattern to go by.
    fits: [Fit; 3],
    /// The moving average, which a pattern must do better than.
    level: Average,
}

impl Views {
    pub(super) fn new() -> Self {
        Self {
            value: View::of_values(),
            shapes: BLOCKS.map(|width| (Shape::new(width), View::of_smoothed(2 * width))),
            baseline: View::of_smoothed(BASELINE),
            median: SortedWindow::new(BASELINE),
            step: View::new(1),
            roughness: View::new(ROUGHNESS),
            daily: [View::new(1), View::new(PATTERN)],
            weekly: View::new(PATTERN),
            fits: [Fit::new(); 3],
            level: Average::new(LEVEL),
        }
    }

    /// The long-run average of the values.
    pub(super) fn usual_value(&self) -> f64 {
        self.value.centre()
    }

    /// Shows the point to every view, and returns the alarm that explains it best.
    pub(super) fn observe(&mut self, point: &Point, earlier: &Earlier, bar: &Bar) -> Option<Alarm> {
        let &Point { index, value, .. } = point;
        let precedents = [earlier.yesterday, earlier.last_week];
        let mut worst: Option<Alarm> = None;
        let mut raise = |alarm: Alarm| {
            if worst.as_ref().is_none_or(|w| alarm.severity > w.severity) {
                worst = Some(alarm);
            }
        };
        let off_level = value - self.level.value();
        self.level.add(value);
        self.median.add(value);
        if let Some(baseline) = self.median.median().filter(|_| self.median.is_full()) {
            let usual = self.baseline.centre();
            if let Some(finding) = self.baseline.observe(index, baseline, &precedents, bar) {
                raise(Alarm::new(finding, Reason::LevelShift, usual));
            }
        }
        if let (Some(level), Some(last)) = (local_level(point.recent), point.recent.last()) {
            if let Some(finding) = self.step.observe(index, value - level, &precedents, bar) {
                raise(Alarm::jump(finding, level));
            }
            let step = (value - last).abs();
            if let Some(finding) = self.roughness.observe(index, step, &precedents, bar) {
                raise(Alarm::new(finding, Reason::Volatility, point.forecast));
            }
        }
        // The level between bursts. It must not be zero, as distances are scaled by it below.
        let ordinary = self.baseline.centre().abs().max(point.magnitude / 10.0);
        let [sharp, smooth] = &mut self.daily;
        // A weekend differs from the days before it, but no more than the last one did.
        let patterns = [
            (sharp, &earlier.days, earlier.last_week),
            (smooth, &earlier.days, earlier.last_week),
            (&mut self.weekly, &earlier.weeks, None),
        ];
        for ((view, samples, precedent), fit) in patterns.into_iter().zip(&mut self.fits) {
            let Some(usual) = samples.median() else {
                continue;
            };
            // With only one earlier day, an incident on that day would raise an alarm today.
            let trusted = samples.len() > 1 && fit.holds();
            // A burst that comes on time may differ a little in size.
            let leeway = (bar.limits.over_record - 1.0) * (usual - self.baseline.centre()).abs();
            let matters = (value - usual).abs() > leeway;
            fit.observe(value - usual, off_level);
            // Busy hours are noisier in proportion.
            let damping = if usual.abs() > ordinary {
                ordinary / usual.abs()
            } else {
                1.0
            };
            let extra = if view.is_smoothed() { 1.0 } else { CAUTION };
            let bar = Bar {
                caution: bar.caution * extra,
                ..*bar
            };
            if let Some(finding) =
                view.observe(index, damping * (value - usual), &[precedent], &bar)
                && trusted
                && matters
            {
                // Its wider limit must not let a vaguer view name the reason.
                let finding = Finding {
                    severity: finding.severity * extra,
                    ..finding
                };
                raise(match (fit.is_cyclic(), view.is_smoothed()) {
                    (true, _) => Alarm::new(finding, Reason::PatternBreak, usual),
                    (false, true) => Alarm::new(finding, Reason::LevelShift, usual),
                    (false, false) => Alarm::jump(finding, usual),
                });
            }
        }
        // The shape is the vaguest view. It speaks only if no other does, and never escalates.
        if self.is_new_shape(point, earlier, bar) && worst.is_none() {
            let finding = Finding {
                above: true,
                severity: 1.0,
            };
            worst = Some(if self.baseline.is_at_extreme() {
                Alarm::new(finding, Reason::LevelShift, self.baseline.centre())
            } else {
                Alarm::new(finding, Reason::PatternBreak, point.forecast)
            });
        }
        // A value out of range is the plainest explanation, whatever else it upset.
        let Some(finding) = self.value.observe(index, value, &precedents, bar) else {
            return worst;
        };
        Some(Alarm {
            severity: finding.severity.max(worst.map_or(0.0, |w| w.severity)),
            out_of_range: true,
            ..Alarm::jump(finding, point.forecast)
        })
    }

    /// Shows the point to the views of the shape, and says whether one of them finds it new.
    fn is_new_shape(&mut self, point: &Point, earlier: &Earlier, bar: &Bar) -> bool {
        let bar = Bar {
            floor: bar.floor.max(SMALLEST_SHAPE * self.value.range()),
            ..*bar
        };
        let precedents = [earlier.yesterday, earlier.last_week];
        let mut is_new = false;
        for (shape, view) in &mut self.shapes {
            let Some(distance) = shape.add(point.value) else {
                continue;
            };
            let finding = view.observe(point.index, distance, &precedents, &bar);
            // Points from both sides of a gap make a shape that the series never had.
            let is_whole = point.index - earlier.run_start >= shape.points();
            is_new |= is_whole && finding.is_some_and(|finding| finding.above);
        }
        is_new
    }
}

/// How well a pattern describes the series. On a steady climb every day is unlike
/// the last, and that is no break.
#[derive(Clone, Copy)]
struct Fit {
    off_pattern: Average,
    off_level: Average,
}

impl Fit {
    fn new() -> Self {
        Self {
            off_pattern: Average::new(1000),
            off_level: Average::new(1000),
        }
    }

    fn observe(&mut self, off_pattern: f64, off_level: f64) {
        self.off_pattern.add(off_pattern.abs());
        self.off_level.add(off_level.abs());
    }

    /// A series with no cycle has no pattern to break, and its alarms get a plainer reason.
    fn is_cyclic(&self) -> bool {
        self.off_pattern.value() < self.off_level.value()
    }

    /// Unless the pattern misses by far more than a plain moving average does.
    fn holds(&self) -> bool {
        self.off_pattern.value() <= 3.0 * self.off_level.value()
    }
}
