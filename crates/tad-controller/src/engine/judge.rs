//! From series to rows and a tally. Pure, and the only part of a job that needs much CPU.

use std::sync::Arc;

use jiff::Timestamp;
use wildmatch::WildMatch;

use super::news;
use super::tally::{Candidate, Tally, time};
use crate::api::Finding;
use crate::detect::{Anomaly, Detection, Detector};
use crate::plan::Plan;
use crate::store::{ResultRow, Series, SeriesKey};

/// Makes the rows of one job.
#[derive(Clone)]
pub struct Judge {
    detector: Detector,
    agg_type: Arc<str>,
    algo_type: Arc<str>,
    muted: Arc<[WildMatch]>,
}

impl Judge {
    pub fn new(plan: &Plan) -> Self {
        let globs = plan.selection.incremental.iter().flat_map(|run| &run.mute);
        Self {
            detector: plan.detector,
            agg_type: plan.selection.grouping.agg_type().into(),
            algo_type: plan.detector.algorithm().as_str().into(),
            muted: globs.map(|glob| WildMatch::new(glob)).collect(),
        }
    }

    pub fn judge(&self, batch: Vec<Series>) -> (Vec<ResultRow>, Tally) {
        let (mut rows, mut tally) = (Vec::new(), Tally::default());
        for series in batch {
            let detection = news::detect(&self.detector, &series);
            let news = news::among(&self.detector, &series, &detection);
            let buckets = series.buckets.as_ref();
            tally.series += 1;
            tally.points += series.values.iter().filter(|x| !x.is_nan()).count() as u64;
            tally.short_series += u64::from(detection.too_short);
            tally.cut_series += u64::from(series.is_cut);
            tally.guessed_series += u64::from(buckets.is_some_and(|b| b.is_mostly_guessed));
            if self.is_muted(&series) {
                tally.muted += news.len() as u64;
                continue;
            }
            tally.anomalies += news.len() as u64;
            for anomaly in &news {
                if tally.worst.has_room_for(anomaly.severity) {
                    (tally.worst).offer(candidate(&series, &detection, anomaly, true));
                }
            }
            if let Some(alarm) = ongoing(&detection).filter(|_| buckets.is_some()) {
                let is_new = news.iter().any(|new| new.index == alarm.index);
                (tally.ongoing).offer(candidate(&series, &detection, &alarm, is_new));
            }
            let key = Arc::new(series.key);
            rows.extend(news.iter().map(|anomaly| ResultRow {
                flow_end_seconds: series.times[anomaly.index] as u32,
                throughput_standard_deviation: detection.std_dev.unwrap_or(0.0),
                algo_calc: detection.expected[anomaly.index],
                throughput: series.values[anomaly.index],
                is_anomaly: true,
                ..self.blank_row(Arc::clone(&key))
            }));
        }
        (rows, tally)
    }

    /// A glob need not name the cluster.
    fn is_muted(&self, series: &Series) -> bool {
        !self.muted.is_empty()
            && [series.name(), series.key.to_string()]
                .iter()
                .any(|name| self.muted.iter().any(|glob| glob.matches(name)))
    }

    pub fn blank_row(&self, key: Arc<SeriesKey>) -> ResultRow {
        ResultRow {
            key,
            flow_end_seconds: 0,
            throughput_standard_deviation: 0.0,
            agg_type: Arc::clone(&self.agg_type),
            algo_type: Arc::clone(&self.algo_type),
            algo_calc: 0.0,
            throughput: 0.0,
            is_anomaly: false,
        }
    }

    /// The row by which Theia's readers tell a job that found nothing from one that never ran.
    pub fn nothing_found(&self, now: Timestamp) -> ResultRow {
        let none = || "None".to_owned();
        self.blank_row(Arc::new(SeriesKey {
            source_ip: none(),
            destination_ip: none(),
            flow_start_seconds: now.as_second() as u32,
            pod_namespace: none(),
            pod_labels: none(),
            pod_name: none(),
            destination_service_port_name: none(),
            direction: none(),
            ..SeriesKey::default()
        }))
    }
}

/// The alarm of the incident that the series ends in.
fn ongoing(detection: &Detection) -> Option<Anomaly> {
    let incident = detection.incidents.last().filter(|last| last.ongoing)?;
    Some(Anomaly {
        index: incident.alarm,
        reason: incident.reason,
        severity: incident.severity,
    })
}

fn candidate(series: &Series, detection: &Detection, anomaly: &Anomaly, is_new: bool) -> Candidate {
    let at = anomaly.index;
    let since = series.buckets.as_ref().map(|buckets| {
        let onset = detection.incident_at(at).map_or(at, |found| found.onset);
        time(series.times[onset] - buckets.width)
    });
    let (seen, expected) = (series.values[at], detection.expected[at]);
    Candidate {
        severity: anomaly.severity,
        finding: Finding {
            reason: Some(anomaly.reason.as_str().to_owned()),
            since,
            ..finding(&series.name(), series.times[at], seen, expected)
        },
        key: series.key.clone(),
        cluster: series.cluster.clone(),
        is_new,
    }
}

pub fn finding(series: &str, second: i64, seen: f64, expected: f64) -> Finding {
    // Theia's ARIMA can store a forecast that is not finite, which a status cannot hold.
    let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
    Finding {
        series: common::truncate(series, 300),
        time: time(second),
        throughput: finite(seen),
        algo_calc: finite(expected),
        reason: None,
        since: None,
        contributors: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tally::WORST;
    use super::*;
    use crate::api::{Incremental, JobSpec};

    const SPIKE: f64 = 9e9;

    fn dbscan(muted: &[&str]) -> Judge {
        let spec = JobSpec {
            job_type: "DBSCAN".into(),
            incremental: Some(Incremental {
                mute: muted.iter().map(ToString::to_string).collect(),
                ..Incremental::default()
            }),
            ..JobSpec::default()
        };
        Judge::new(&Plan::new(&spec).unwrap())
    }

    /// Ten quiet points, and a spike.
    fn series(address: &str) -> Series {
        let mut series = Series {
            times: (0..11).collect(),
            values: [vec![1.0; 10], vec![SPIKE]].concat(),
            ..Series::default()
        };
        series.key.destination_ip = address.to_owned();
        series
    }

    #[test]
    fn a_later_run_reports_a_point_only_if_its_verdict_is_news() {
        for (as_seen_before, is_reported) in [
            (None, true),
            (Some(SPIKE), false),
            (Some(1.0), true),
            (Some(SPIKE - 1.0), false),
        ] {
            let mut series = series("");
            series.earlier = Some([vec![Some(1.0); 10], vec![as_seen_before]].concat());
            let (rows, _) = dbscan(&[]).judge(vec![series]);
            assert_eq!(rows.len(), usize::from(is_reported), "{as_seen_before:?}");
        }
    }

    #[test]
    fn the_summary_does_not_depend_on_the_order_of_the_series() {
        let summary = |order: [u8; 7]| {
            let mut total = Tally::default();
            for number in order {
                total.add(dbscan(&[]).judge(vec![series(&number.to_string())]).1);
            }
            total.summary()
        };
        let forwards = summary([1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(forwards, summary([7, 3, 5, 1, 6, 2, 4]));
        assert_eq!((forwards.anomalies, forwards.worst.len()), (7, WORST));
    }

    #[test]
    fn a_muted_series_is_only_counted() {
        let both = vec![series("192.0.2.1"), series("198.18.0.1")];
        let (rows, tally) = dbscan(&["192.*"]).judge(both);
        let summary = tally.summary();
        assert_eq!(
            (rows.len(), summary.anomalies, summary.muted),
            (1, 1, Some(1))
        );
        assert_eq!(summary.worst[0].series, "198.18.0.1");
    }

    #[test]
    fn a_stored_number_that_is_not_finite_gives_a_finding_that_json_can_hold() {
        for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            let json = serde_json::json!(finding("", 0, odd, odd));
            assert!(
                json["throughput"] == 0.0 && json["algoCalc"] == 0.0,
                "{json}"
            );
        }
    }
}
