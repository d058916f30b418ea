//! From series to rows and a tally. Pure, and the only part of a job that needs much CPU.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::api::{Finding, Summary};
use crate::detect::{Anomaly, Detector, Reason};
use crate::plan::Plan;
use crate::store::{ResultRow, Series, SeriesKey};

/// How many anomalies a summary names.
pub const WORST: usize = 5;

/// Makes the rows of one job.
#[derive(Clone)]
pub struct Judge {
    detector: Detector,
    agg_type: Arc<str>,
    algo_type: Arc<str>,
}

impl Judge {
    pub fn new(plan: &Plan) -> Self {
        Self {
            detector: plan.detector,
            agg_type: plan.selection.grouping.agg_type().into(),
            algo_type: plan.detector.algorithm().as_str().into(),
        }
    }

    pub fn judge(&self, batch: Vec<Series>) -> (Vec<ResultRow>, Tally) {
        let (mut rows, mut tally) = (Vec::new(), Tally::default());
        for series in batch {
            let mut detection = self.detector.run(&series.times, &series.values);
            self.keep_news(&series, &mut detection.anomalies);
            tally.series += 1;
            tally.points += series.values.len() as u64;
            tally.short_series += u64::from(detection.too_short);
            tally.anomalies += detection.anomalies.len() as u64;
            let key = Arc::new(series.key);
            for anomaly in detection.anomalies {
                let row = ResultRow {
                    key: Arc::clone(&key),
                    flow_end_seconds: series.times[anomaly.index] as u32,
                    throughput_standard_deviation: detection.std_dev.unwrap_or(0.0),
                    agg_type: Arc::clone(&self.agg_type),
                    algo_type: Arc::clone(&self.algo_type),
                    algo_calc: detection.expected[anomaly.index],
                    throughput: series.values[anomaly.index],
                    is_anomaly: true,
                };
                tally.consider(anomaly.severity, anomaly.reason, &row);
                rows.push(row);
            }
        }
        (rows, tally)
    }

    /// Drops the anomalies that were an earlier run's to report. A point that a late flow has
    /// changed is news only if it was normal without that flow.
    fn keep_news(&self, series: &Series, anomalies: &mut Vec<Anomaly>) {
        let Some(earlier) = &series.earlier else {
            return;
        };
        anomalies.retain(|a| earlier[a.index] != Some(series.values[a.index]));
        if anomalies.iter().all(|a| earlier[a.index].is_none()) {
            return;
        }
        let seen = series.times.iter().zip(earlier);
        let (times, values): (Vec<i64>, Vec<f64>) = seen
            .filter_map(|(&time, &value)| Some((time, value?)))
            .unzip();
        let before = self.detector.run(&times, &values).anomalies;
        let reported: Vec<i64> = before.iter().map(|a| times[a.index]).collect();
        anomalies.retain(|a| reported.binary_search(&series.times[a.index]).is_err());
    }

    /// The row by which Theia's readers tell a job that found nothing from one that never ran.
    pub fn nothing_found(&self, now: Timestamp) -> ResultRow {
        let none = || "None".to_owned();
        let key = SeriesKey {
            source_ip: none(),
            destination_ip: none(),
            flow_start_seconds: now.as_second() as u32,
            pod_namespace: none(),
            pod_labels: none(),
            pod_name: none(),
            destination_service_port_name: none(),
            direction: none(),
            ..SeriesKey::default()
        };
        ResultRow {
            key: key.into(),
            flow_end_seconds: 0,
            throughput_standard_deviation: 0.0,
            agg_type: Arc::clone(&self.agg_type),
            algo_type: Arc::clone(&self.algo_type),
            algo_calc: 0.0,
            throughput: 0.0,
            is_anomaly: false,
        }
    }
}

/// What some series held.
#[derive(Debug, Default)]
pub struct Tally {
    pub series: u64,
    points: u64,
    short_series: u64,
    pub anomalies: u64,
    worst: Vec<(f64, Reason, ResultRow)>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.series += other.series;
        self.points += other.points;
        self.short_series += other.short_series;
        self.anomalies += other.anomalies;
        for (severity, reason, row) in &other.worst {
            self.consider(*severity, *reason, row);
        }
    }

    /// Ties go by time and key, as the order in which series arrive differs from run to run.
    fn consider(&mut self, severity: f64, reason: Reason, row: &ResultRow) {
        let place = self.worst.partition_point(|(theirs, _, other)| {
            let tie =
                || (other.flow_end_seconds, &other.key).cmp(&(row.flow_end_seconds, &row.key));
            severity.total_cmp(theirs).then_with(tie).is_lt()
        });
        if place < WORST {
            self.worst.insert(place, (severity, reason, row.clone()));
            self.worst.truncate(WORST);
        }
    }

    pub fn summary(&self) -> Summary {
        let worst = self.worst.iter();
        Summary {
            series: Some(self.series as i64),
            points: Some(self.points as i64),
            short_series: Some(self.short_series as i64),
            anomalies: self.anomalies as i64,
            worst: worst
                .map(|(_, reason, row)| finding(row, Some(*reason)))
                .collect(),
            ..Summary::default()
        }
    }
}

pub fn finding(row: &ResultRow, reason: Option<Reason>) -> Finding {
    // Theia's ARIMA can store a forecast that is not finite, which a status cannot hold.
    let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
    Finding {
        series: common::truncate(&row.key.to_string(), 300),
        time: Time(Timestamp::from_second(row.flow_end_seconds.into()).unwrap_or_default()),
        throughput: finite(row.throughput),
        algo_calc: finite(row.algo_calc),
        reason: reason.map(|reason| reason.as_str().to_owned()),
        since: None,
        contributors: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::JobSpec;

    const SPIKE: f64 = 9e9;

    fn dbscan() -> Judge {
        let spec = JobSpec {
            job_type: "DBSCAN".into(),
            ..JobSpec::default()
        };
        Judge::new(&Plan::new(&spec).unwrap())
    }

    /// Ten quiet points, and one more.
    fn series(last: f64) -> Series {
        Series {
            times: (0..11).collect(),
            values: [vec![1.0; 10], vec![last]].concat(),
            ..Series::default()
        }
    }

    #[test]
    fn a_later_run_reports_a_point_only_if_its_verdict_is_news() {
        for (as_seen_before, is_reported) in [
            (None, true),
            (Some(SPIKE), false),
            (Some(1.0), true),
            (Some(SPIKE - 1.0), false),
        ] {
            let mut series = series(SPIKE);
            series.earlier = Some([vec![Some(1.0); 10], vec![as_seen_before]].concat());
            let (rows, _) = dbscan().judge(vec![series]);
            assert_eq!(rows.len(), usize::from(is_reported), "{as_seen_before:?}");
        }
    }

    #[test]
    fn the_summary_does_not_depend_on_the_order_of_the_series() {
        let summary = |order: [u8; 7]| {
            let mut total = Tally::default();
            for number in order {
                let mut series = series(SPIKE);
                series.key.destination_ip = number.to_string();
                total.add(dbscan().judge(vec![series]).1);
            }
            total.summary()
        };
        let forwards = summary([1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(forwards, summary([7, 3, 5, 1, 6, 2, 4]));
        assert_eq!((forwards.anomalies, forwards.worst.len()), (7, WORST));
    }

    #[test]
    fn a_stored_number_that_is_not_finite_gives_a_finding_that_json_can_hold() {
        let mut row = dbscan().judge(vec![series(SPIKE)]).0.remove(0);
        for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            (row.throughput, row.algo_calc) = (odd, odd);
            let json = serde_json::json!(finding(&row, None));
            assert!(
                json["throughput"] == 0.0 && json["algoCalc"] == 0.0,
                "{json}"
            );
        }
    }
}
