//! The peaks that a view remembers: the highest reading of each stretch of points.

use crate::detect::stats::SortedWindow;

/// How many peaks are remembered.
const MEMORY: usize = 500;

/// The common peak is higher than this share of all peaks.
const COMMON: f64 = 0.8;

/// A height is a habit once this many peaks, and one peak in so many, were within [`SIMILAR`]
/// times of it. The share keeps a long series from getting used to its rare incidents.
const HABIT: usize = 3;
const ONE_IN: usize = 50;
const SIMILAR: f64 = 1.3;

/// A stretch lasts this many seconds. Each view remembers one peak of each stretch, and an
/// incident ends after a stretch with no unusual point.
const STRETCH: f64 = 5.0 * 3600.0;

/// The points in a stretch after `count` points that are `interval` seconds apart. A young series
/// has shorter stretches, or it would have no peaks, and one incident would cover most of it.
pub(super) fn stretch(count: usize, interval: f64) -> usize {
    (count / 8).min((STRETCH / interval) as usize).clamp(5, 60)
}

pub(super) struct Peaks {
    finished: SortedWindow,
    /// The stretch under way. It does not count yet, or an incident would excuse itself.
    peak: f64,
    length: usize,
    /// The highest of `finished` and `peak`, kept because every reading is compared with it.
    extreme: f64,
}

impl Peaks {
    pub(super) fn new() -> Self {
        Self {
            finished: SortedWindow::new(MEMORY),
            peak: f64::NEG_INFINITY,
            length: 0,
            extreme: f64::NEG_INFINITY,
        }
    }

    /// The highest peak.
    pub(super) fn record(&self) -> f64 {
        (self.finished.sorted().last().copied()).unwrap_or(f64::NEG_INFINITY)
    }

    /// The highest reading, including the stretch under way.
    pub(super) fn extreme(&self) -> f64 {
        self.extreme
    }

    /// A height that is reached often. A few incidents do not move it, so they do not hide
    /// the next one.
    pub(super) fn common(&self) -> f64 {
        let peaks = self.finished.sorted();
        let rank = (peaks.len() as f64 * COMMON) as usize;
        peaks.get(rank).copied().unwrap_or(f64::NEG_INFINITY)
    }

    /// The highest height that several peaks have reached.
    pub(super) fn repeated(&self) -> f64 {
        let peak = self.finished.sorted().iter().nth_back(HABIT - 1);
        peak.copied().unwrap_or(f64::NEG_INFINITY)
    }

    /// Whether several peaks were about `height` above `centre`. With `or_higher`, higher peaks
    /// count too: an average passes through every height on the way to its peak.
    pub(super) fn is_habit(&self, centre: f64, height: f64, or_higher: bool) -> bool {
        let peaks = self.finished.sorted();
        let below = |height: f64| peaks.partition_point(|&peak| peak < centre + height);
        let end = if or_higher {
            peaks.len()
        } else {
            below(height * SIMILAR)
        };
        end >= below(height / SIMILAR) + HABIT.max(peaks.len() / ONE_IN)
    }

    /// Adds a reading, and ends the stretch once it is longer than `stretch`.
    pub(super) fn observe(&mut self, reading: f64, stretch: usize) {
        if reading > self.peak {
            self.peak = reading;
            self.extreme = self.extreme.max(reading);
        }
        self.length += 1;
        if self.length > stretch {
            self.finished.add(self.peak);
            self.extreme = self.record();
            (self.peak, self.length) = (f64::NEG_INFINITY, 0);
        }
    }
}
