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
    /// The incidents that the anomalies belong to, in order. They do not overlap.
    pub incidents: Vec<Incident>,
}

impl Detection {
    /// The incident that is going on at point `index`: its alarm has been raised, and it has
    /// not ended.
    pub fn incident_at(&self, index: usize) -> Option<&Incident> {
        let raised = self.incidents.partition_point(|i| i.alarm <= index);
        let latest = self.incidents[..raised].last()?;
        (latest.ongoing || index < latest.end).then_some(latest)
    }
}

/// A stretch of unusual points that deserves one alert. Positions are indexes into the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Incident {
    /// The first unusual point.
    pub onset: usize,
    /// The point at which the detector was sure. It is the incident's first [`Anomaly`].
    pub alarm: usize,
    /// One past the last unusual point.
    pub end: usize,
    /// The series ends before the incident does.
    pub ongoing: bool,
    /// The reason of the first anomaly.
    pub reason: Reason,
    /// The highest severity of any of its points.
    pub severity: f64,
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
    /// The values are usual for the series, but not at this time or in this order.
    PatternBreak,
    /// The series swings much more, or much less, than it did.
    Volatility,
    /// Too few points have a similar value.
    Isolated,
    /// The traffic has stopped.
    Silence,
    /// Much traffic in a series that had none before.
    NewTraffic,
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
            Self::Silence => "Silence",
            Self::NewTraffic => "NewTraffic",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Spike => "far above the expected value",
            Self::Drop => "far below the expected value",
            Self::LevelShift => "the recent average has moved to a new level",
            Self::PatternBreak => "unlike the earlier pattern",
            Self::Volatility => "swings much more, or much less, than before",
            Self::Isolated => "too few points have a similar value",
            Self::Silence => "the traffic has stopped",
            Self::NewTraffic => "much traffic where there was none before",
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
