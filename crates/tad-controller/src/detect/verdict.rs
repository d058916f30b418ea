//! What a detector says about a series.

use std::fmt;

/// The verdicts on one series.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// The `algoCalc` of each point. Always finite.
    pub expected: Vec<f64>,
    /// The flagged points, in order. Every other point is normal.
    pub anomalies: Vec<Anomaly>,
    /// The sample standard deviation of the series, which one point does not have.
    pub std_dev: Option<f64>,
    /// The series has too few points for the verdicts to mean anything.
    pub too_short: bool,
}

/// One flagged point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anomaly {
    /// The point's position in the series.
    pub index: usize,
    /// Why it was flagged.
    pub reason: Reason,
    /// Ranks the anomalies of one algorithm: finite, free of units, larger is worse.
    pub severity: f64,
}

/// Why a point was flagged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Far above what was expected.
    Spike,
    /// Far below what was expected.
    Drop,
    /// The recent average has moved to a new level.
    LevelShift,
    /// Usual for the series, but not at this time of day.
    PatternBreak,
    /// The series swings much more, or much less, than it did.
    Volatility,
    /// Too few points have a similar value.
    Isolated,
}

impl Reason {
    /// One word, for machines and narrow columns.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Spike => "Spike",
            Self::Drop => "Drop",
            Self::LevelShift => "LevelShift",
            Self::PatternBreak => "PatternBreak",
            Self::Volatility => "Volatility",
            Self::Isolated => "Isolated",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Spike => "far above the expected value",
            Self::Drop => "far below the expected value",
            Self::LevelShift => "the recent average has moved to a new level",
            Self::PatternBreak => "unlike this time on earlier days",
            Self::Volatility => "swings much more, or much less, than before",
            Self::Isolated => "too few points have a similar value",
        })
    }
}

/// The points that lie more than `threshold` standard deviations from `expected`.
pub(super) fn deviations(
    values: &[f64],
    expected: &[f64],
    std_dev: f64,
    threshold: f64,
) -> Vec<Anomaly> {
    let limit = threshold * std_dev;
    let errors = values.iter().zip(expected).map(|(x, e)| x - e);
    errors
        .enumerate()
        .filter(|(_, error)| error.abs() > limit)
        .map(|(index, error)| Anomaly {
            index,
            reason: if error > 0.0 {
                Reason::Spike
            } else {
                Reason::Drop
            },
            // EWMA flags the start of a constant series. That is no incident, and
            // must not outrank those that are.
            severity: if std_dev > 0.0 {
                (error.abs() / std_dev).min(f64::MAX)
            } else {
                0.0
            },
        })
        .collect()
}
