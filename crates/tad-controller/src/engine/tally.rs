//! What some series held. Tallies add up to the same whole in any order.

use std::cmp::Ordering;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};

use crate::api::{Finding, Summary, Warning};
use crate::detect::Measure;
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
    pub cluster: String,
    pub measure: Measure,
    /// For [`Measure::OneWay`], whether that way is the replies.
    pub is_of_replies: bool,
    pub is_rise: bool,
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
    /// All incidents that go on, also those that `ongoing` has no room for.
    pub all_ongoing: u64,
    pub outlook: Outlook,
}

impl Tally {
    /// Adds `other` to this tally, which keeps its own outlook.
    pub fn add(&mut self, other: Self) {
        self.series += other.series;
        self.points += other.points;
        self.short_series += other.short_series;
        self.cut_series += other.cut_series;
        self.guessed_series += other.guessed_series;
        self.anomalies += other.anomalies;
        self.muted += other.muted;
        self.all_ongoing += other.all_ongoing;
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
        let more = self.all_ongoing.saturating_sub(ONGOING as u64);
        let stopped = self.outlook.stopped_clusters.iter().take(ONGOING);
        let stopped = stopped.map(|(cluster, since)| Finding {
            reason: Some("ClusterSilent".to_owned()),
            detail: Some("its flows have stopped, while those of other clusters arrive".to_owned()),
            ..finding(&format!("cluster {cluster}"), *since, 0.0, 0.0)
        });
        Summary {
            more_ongoing: (more > 0).then_some(more as i64),
            series: Some(self.series as i64),
            points: Some(self.points as i64),
            short_series: Some(self.short_series as i64),
            anomalies: self.anomalies as i64,
            muted: (self.muted > 0).then_some(self.muted as i64),
            worst: self.worst.findings(),
            ongoing: stopped.chain(self.ongoing.findings()).collect(),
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

pub fn finding(series: &str, second: i64, seen: f64, expected: f64) -> Finding {
    // Theia's ARIMA can store a forecast that is not finite, which a status cannot hold.
    let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
    Finding {
        series: common::truncate(series, 300),
        time: time(second),
        throughput: finite(seen),
        algo_calc: finite(expected),
        namespace: String::new(),
        reason: None,
        detail: None,
        since: None,
        contributors: Vec::new(),
    }
}
