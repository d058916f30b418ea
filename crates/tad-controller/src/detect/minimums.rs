//! What an incident must reach to be reported.

use std::time::Duration;

use super::rates::Measure;
use super::verdict::{Anomaly, Incident};

/// The minimums apply to every algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minimums {
    /// The seen or the expected value must be at least this.
    pub throughput: Option<f64>,
    /// The incident must have lasted this long. Its first anomaly is at that moment.
    pub duration: Option<Duration>,
}

impl Minimums {
    pub(super) fn are_met(&self, size: f64, seconds: u64) -> bool {
        self.throughput.is_none_or(|least| size >= least)
            && (self.duration).is_none_or(|least| Duration::from_secs(seconds) >= least)
    }

    /// Makes an incident of each run of neighbouring anomalies, and keeps what meets the minimums.
    pub(super) fn report(
        &self,
        flagged: &[Anomaly],
        times: &[i64],
        values: &[f64],
        expected: &[f64],
    ) -> (Vec<Anomaly>, Vec<Incident>) {
        let (mut anomalies, mut incidents) = (Vec::new(), Vec::new());
        for run in flagged.chunk_by(|a, b| a.index + 1 == b.index) {
            let (onset, before) = (run[0].index, anomalies.len());
            anomalies.extend(run.iter().filter(|&&Anomaly { index, .. }| {
                // A point stands for the time since the point before it.
                let seconds = times[index].abs_diff(times[onset.saturating_sub(1)]);
                self.are_met(values[index].abs().max(expected[index].abs()), seconds)
            }));
            let Some(&Anomaly { index, reason, .. }) = anomalies.get(before) else {
                continue;
            };
            let end = onset + run.len();
            incidents.push(Incident {
                onset,
                alarm: index,
                end,
                since: times[onset],
                time: times[index],
                ongoing: end == values.len(),
                reason,
                severity: run.iter().map(|it| it.severity).fold(0.0, f64::max),
                measure: Measure::Total,
                usual: expected[end - 1],
            });
        }
        (anomalies, incidents)
    }
}
