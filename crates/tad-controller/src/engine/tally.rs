//! What some series held. Tallies add up to the same whole in any order.

use std::cmp::Ordering;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};

use crate::api::{Finding, Summary, Warning};
use crate::store::{MOST_POINTS, Outlook, SeriesKey};

/// How many anomalies a summary names, and how many incidents that go on.
pub const WORST: usize = 5;
const ONGOING: usize = 20;

/// A finding, with what it takes to rank it and to look for its contributors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub severity: f64,
    pub finding: Finding,
    pub key: SeriesKey,
    pub cluster: Option<String>,
    /// No earlier run has reported it.
    pub is_new: bool,
}

impl Candidate {
    /// The worst first. Ties go by time and key, as series arrive in no fixed order.
    fn rank(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other].map(|c| (c.finding.time.0, &c.key, &c.cluster));
        (other.severity.total_cmp(&self.severity)).then_with(|| ours.cmp(&theirs))
    }
}

/// The worst `N` candidates, in order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Worst<const N: usize>(pub Vec<Candidate>);

impl<const N: usize> Worst<N> {
    /// Spares the making of a candidate that would not get in.
    pub fn has_room_for(&self, severity: f64) -> bool {
        (self.0.get(N - 1)).is_none_or(|last| severity >= last.severity)
    }

    pub fn offer(&mut self, candidate: Candidate) {
        let place = (self.0).partition_point(|other| other.rank(&candidate).is_lt());
        self.0.insert(place, candidate);
        self.0.truncate(N);
    }

    fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|one| self.offer(one));
    }

    fn findings(self) -> Vec<Finding> {
        self.0.into_iter().map(|one| one.finding).collect()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub series: u64,
    pub points: u64,
    pub short_series: u64,
    /// Series that had more points than the limit.
    pub cut_series: u64,
    /// Series in which most records' counts could not be used.
    pub guessed_series: u64,
    pub anomalies: u64,
    pub muted: u64,
    pub worst: Worst<WORST>,
    pub ongoing: Worst<ONGOING>,
    pub outlook: Outlook,
}

impl Tally {
    /// Keeps its own outlook.
    pub fn add(&mut self, other: Self) {
        self.series += other.series;
        self.points += other.points;
        self.short_series += other.short_series;
        self.cut_series += other.cut_series;
        self.guessed_series += other.guessed_series;
        self.anomalies += other.anomalies;
        self.muted += other.muted;
        self.worst.add(other.worst);
        self.ongoing.add(other.ongoing);
    }

    pub fn summary(self) -> Summary {
        let mut warnings = self.outlook.warnings;
        if self.cut_series > 0 {
            let message = format!(
                "{} series had more than {MOST_POINTS} points, and only the newest were judged: \
                 set startInterval or interval",
                self.cut_series
            );
            warnings.push(Warning::new("SeriesTooLong", message));
        }
        if self.guessed_series > 0 {
            let message = format!(
                "in {} series most records cover more time than expected, so their bytes were not \
                 counted: set --flow-record-interval to the flow aggregator's activeFlowRecordTimeout",
                self.guessed_series
            );
            warnings.push(Warning::new("RecordsTooLong", message));
        }
        Summary {
            series: Some(self.series as i64),
            points: Some(self.points as i64),
            short_series: Some(self.short_series as i64),
            anomalies: self.anomalies as i64,
            muted: (self.muted > 0).then_some(self.muted as i64),
            worst: self.worst.findings(),
            ongoing: self.ongoing.findings(),
            judged_until: self.outlook.judged_until.map(time),
            flows_arriving: self.outlook.flows_arriving,
            last_flow_time: self.outlook.last_flow_time.map(time),
            warnings,
        }
    }
}

pub fn time(second: i64) -> Time {
    Time(Timestamp::from_second(second).unwrap_or_default())
}
