//! From the unusual points that a detector found to the incidents that are reported.

use std::time::Duration;

use super::parameters::{ParameterError, require};
use super::verdict::{Anomaly, Incident};

/// Unusual points that belong together. It becomes an [`Incident`] if it meets the [`Minimums`].
pub(super) struct Episode {
    onset: usize,
    /// The unusual points from the first alarm on, each with whether it deserves a row.
    points: Vec<(Anomaly, bool)>,
    pub(super) ongoing: bool,
}

impl Episode {
    pub(super) fn starting_at(onset: usize) -> Self {
        Self {
            onset,
            points: Vec::new(),
            ongoing: true,
        }
    }

    /// Adds an unusual point. The first always gets a row, and a later one if it `is_news`.
    pub(super) fn add(&mut self, anomaly: Anomaly, is_news: bool) {
        self.points.push((anomaly, is_news));
    }

    /// One episode for each run of neighbouring anomalies, in a series of `len` points.
    pub(super) fn from_runs(anomalies: Vec<Anomaly>, len: usize) -> Vec<Self> {
        let runs = anomalies.chunk_by(|a, b| a.index + 1 == b.index);
        runs.map(|run| Self {
            onset: run[0].index,
            points: run.iter().map(|&anomaly| (anomaly, true)).collect(),
            ongoing: run[0].index + run.len() == len,
        })
        .collect()
    }
}

/// What an incident must reach to be reported. They apply to every algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minimums {
    /// The seen or the expected value must be at least this.
    pub throughput: Option<f64>,
    /// The incident must have lasted this long. Its first anomaly is at that moment.
    pub duration: Option<Duration>,
}

impl Minimums {
    pub(super) fn check(&self) -> Result<(), ParameterError> {
        let least = self.throughput.unwrap_or(0.0);
        let in_range = least >= 0.0 && least.is_finite();
        require("minThroughput", least, in_range, "a number, 0 or more")
    }

    /// The anomalies and incidents to report. `seconds` gives the time that the points from a
    /// first to a last one cover.
    pub(super) fn report(
        &self,
        episodes: Vec<Episode>,
        values: &[f64],
        expected: &[f64],
        seconds: impl Fn(usize, usize) -> u64,
    ) -> (Vec<Anomaly>, Vec<Incident>) {
        let is_large = |index: usize| {
            let size = values[index].abs().max(expected[index].abs());
            self.throughput.is_none_or(|least| size >= least)
        };
        let (mut anomalies, mut incidents) = (Vec::new(), Vec::new());
        for Episode {
            onset,
            points,
            ongoing,
        } in episodes
        {
            let has_lasted = |index| {
                let lasted = Duration::from_secs(seconds(onset, index));
                self.duration.is_none_or(|least| lasted >= least)
            };
            let mut counted = (points.iter())
                .filter(|(point, _)| is_large(point.index) && has_lasted(point.index));
            let Some(&(first, _)) = counted.next() else {
                continue;
            };
            anomalies.push(first);
            anomalies.extend(counted.filter_map(|&(point, is_news)| is_news.then_some(point)));
            incidents.push(Incident {
                onset,
                alarm: first.index,
                end: points.last().map_or(first.index, |(last, _)| last.index) + 1,
                ongoing,
                reason: first.reason,
                severity: points
                    .iter()
                    .map(|(point, _)| point.severity)
                    .fold(0.0, f64::max),
            });
        }
        (anomalies, incidents)
    }
}
