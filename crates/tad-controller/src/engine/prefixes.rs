//! Decides whether an address or its prefix raises an alarm. Pure.
//!
//! An address raises it if its prefix changed with it, and mostly because of it. So a stream whose
//! address rotates raises none, and an upload that is spread over many addresses raises one.

use crate::detect::{Detection, Incident};
use crate::store::Series;

/// A series with its verdicts.
pub(super) struct Judged {
    pub series: Series,
    pub detection: Detection,
}

impl Judged {
    /// How far the rate was from the expected one at `time`, and whether that was an incident.
    fn change_at(&self, time: i64) -> Option<(f64, bool)> {
        let at = self.series.times.binary_search(&time).ok()?;
        let change = self.series.values[at] - self.detection.expected[at];
        Some((change, self.detection.incident_at(at).is_some()))
    }

    /// Whether this address speaks for itself in `incident`.
    pub(super) fn owns(&self, incident: &Incident, prefix: &Self) -> bool {
        let Some(((own, _), (all, is_incident))) =
            (self.change_at(incident.time)).zip(prefix.change_at(incident.time))
        else {
            return true;
        };
        let is_bytes = incident.measure == crate::detect::Measure::Total;
        !is_bytes || all / own >= 0.5 && (own / all >= 0.5 || !is_incident)
    }

    /// The alarms of `prefix` that an incident of this address accounts for.
    pub(super) fn explains<'a>(&'a self, prefix: &'a Self) -> impl Iterator<Item = i64> + 'a {
        let is_explained = |incident: &&Incident| {
            let both = self
                .change_at(incident.time)
                .zip(prefix.change_at(incident.time));
            let is_bytes = incident.measure == crate::detect::Measure::Total;
            both.is_some_and(|((own, is_open), (all, _))| {
                is_open && (!is_bytes || own / all >= 0.5)
            })
        };
        (prefix.detection.incidents.iter().filter(is_explained)).map(|incident| incident.time)
    }

    /// Takes out the incidents that `is_muffled`. One that began before these buckets was decided
    /// then, and is out if its alarm is `muffled`. Gives the latest such alarm before `bookmark`.
    pub(super) fn muffle(
        &mut self,
        muffled: Option<i64>,
        bookmark: i64,
        is_muffled: impl Fn(&Self, &Incident) -> bool,
    ) -> Option<i64> {
        let start = self.series.times.first().map_or(i64::MAX, |time| *time);
        let is_out = |it: &&Incident| match it.time < start {
            true => muffled == Some(it.time),
            false => is_muffled(self, it),
        };
        let out = Vec::from_iter(
            self.detection
                .incidents
                .iter()
                .filter(is_out)
                .map(|it| it.time),
        );
        let Self { series, detection } = self;
        detection.incidents.retain(|it| !out.contains(&it.time));
        (detection.anomalies).retain(|it| !out.contains(&series.times[it.index]));
        out.into_iter().rfind(|time| *time <= bookmark).or(muffled)
    }
}
