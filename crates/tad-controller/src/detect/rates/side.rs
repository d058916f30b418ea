//! Rises and falls obey the same rules, mirrored.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Rise,
    Fall,
}

impl Side {
    /// Whether `rate` is strictly beyond `limit`: above it for a rise, and below it for a fall.
    pub(super) fn is_beyond(self, rate: f64, limit: f64) -> bool {
        match self {
            Self::Rise => rate > limit,
            Self::Fall => rate < limit,
        }
    }

    /// `rate`, moved `factor` times further to this side.
    pub(super) fn stretch(self, rate: f64, factor: f64) -> f64 {
        match self {
            Self::Rise => rate * factor,
            Self::Fall => rate / factor,
        }
    }

    /// The one of two rates that is further to this side. NaN loses.
    pub(super) fn further(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Rise => a.max(b),
            Self::Fall => a.min(b),
        }
    }

    /// The rate that all of `rates` reach: the lowest for a rise, and the highest for a fall.
    pub(super) fn held(self, rates: &[f64]) -> f64 {
        let nearer = match self {
            Self::Rise => f64::min,
            Self::Fall => f64::max,
        };
        rates.iter().copied().fold(f64::NAN, nearer)
    }

    /// The furthest rate that was held for `buckets` in a row. NaN if no rate is known.
    pub(super) fn record(self, rates: &[f64], buckets: usize) -> f64 {
        let held = rates.windows(buckets).map(|run| self.held(run));
        held.fold(f64::NAN, |a, b| self.further(a, b))
    }
}

/// A rule's finding that the latest buckets are the start of an incident.
pub(super) struct Change {
    pub(super) side: Side,
    /// The rate that was expected.
    pub(super) usual: f64,
    /// The rate that the latest buckets went beyond.
    pub(super) limit: f64,
    /// How many of the latest buckets are beyond it.
    pub(super) buckets: usize,
    /// Fewer unusual buckets in a row than this are normal for the series.
    pub(super) run: usize,
    /// It was found against the pattern of earlier days, and not against the last hour.
    pub(super) breaks_pattern: bool,
}
