//! What a detector says about a series.

use std::fmt;

use super::rates::Measure;

/// The verdicts on one series.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detection {
    /// The `algoCalc` of each point. Always finite.
    pub expected: Vec<f64>,
    /// The flagged points, in order. Every other point is normal.
    pub anomalies: Vec<Anomaly>,
    /// The sample standard deviation of the series, which one point does not have.
    pub std_dev: Option<f64>,
    /// The series has too few points for the verdicts to mean anything.
    pub too_short: bool,
    /// The incidents that the anomalies belong to, in order.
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

    /// Moves each position to where `place` puts it, in a series that has these `expected` values.
    pub(super) fn reindex(&mut self, expected: Vec<f64>, place: impl Fn(usize) -> usize) {
        self.expected = expected;
        (self.anomalies.iter_mut()).for_each(|it| it.index = place(it.index));
        for it in &mut self.incidents {
            (it.onset, it.alarm, it.end) =
                (place(it.onset), place(it.alarm), place(it.end - 1) + 1);
        }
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
    /// The Unix time of `onset`. An incident that began before the first point has it from there.
    pub since: i64,
    /// The Unix time of `alarm`, likewise.
    pub time: i64,
    /// The series ends before the incident does.
    pub ongoing: bool,
    /// The reason of the first anomaly.
    pub reason: Reason,
    /// The highest severity of any of its points.
    pub severity: f64,
    /// What was unusual.
    pub measure: Measure,
    /// The value of that measure which was expected at the incident's latest point.
    pub usual: f64,
}

/// One flagged point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anomaly {
    /// The point's position in the series.
    pub index: usize,
    /// Why the point was flagged.
    pub reason: Reason,
    /// Ranks the anomalies of one algorithm: finite, and larger is worse. For AUTO it is the bits a
    /// second that are gained or lost.
    pub severity: f64,
}

/// Why a point was flagged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Far above what was expected.
    Spike,
    /// Far below what was expected.
    Drop,
    /// The direction that usually carries less has grown.
    OneWay,
    /// The values are usual for the series, but not at this time.
    PatternBreak,
    /// Many connections get no answer.
    HalfOpen,
    /// A network policy has begun to refuse connections.
    Refused,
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
            Self::OneWay => "OneWay",
            Self::PatternBreak => "PatternBreak",
            Self::HalfOpen => "HalfOpen",
            Self::Refused => "Refused",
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
            Self::OneWay => "far more in one direction",
            Self::PatternBreak => "unlike the earlier pattern",
            Self::HalfOpen => "many connections get no answer",
            Self::Refused => "a network policy refuses connections",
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
