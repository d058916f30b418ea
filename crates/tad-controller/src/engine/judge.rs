//! From series to rows and a tally. Pure, and the only part of a job that needs much CPU.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use wildmatch::WildMatch;

use super::checkpoints::{Checkpoint, Paused};
use super::news;
use super::prefixes::Judged;
use super::tally::{Candidate, Tally, finding, time};
use crate::api::Finding;
use crate::detect::{Algorithm, Anomaly, Detector, Incident, Measure, Reason};
use crate::plan::Plan;
use crate::store::{Group, ResultRow, Series, SeriesId, SeriesKey};

/// A schedule forgets a series that has had no traffic for this many seconds, unless it is a
/// Service with an outage.
const FORGOTTEN_AFTER: i64 = 2 * 24 * 3600;

/// Makes the rows of one job.
#[derive(Clone)]
pub struct Judge {
    detector: Detector,
    agg_type: Arc<str>,
    algo_type: Arc<str>,
    muted: Arc<[WildMatch]>,
    deleted_services: Arc<HashSet<String>>,
    is_run: bool,
    /// Where the series go on from.
    pub(super) checkpoint: Option<Arc<Checkpoint>>,
    /// The time at which to keep AUTO's progress.
    pub(super) bookmark: Option<i64>,
}

/// What some series gave.
#[derive(Default)]
pub(super) struct Verdicts {
    pub rows: Vec<ResultRow>,
    pub tally: Tally,
    /// Falls that are held back, until it is known that no node is their cause.
    pub falls: Vec<Fall>,
    pub paused: Vec<(SeriesId, Paused)>,
}

/// A drop or a silence that is news, or that goes on.
pub(super) struct Fall {
    pub candidate: Candidate,
    /// The fall's row, if it is news.
    pub row: Option<ResultRow>,
    /// The fall's unusual seconds.
    pub span: Range<i64>,
    /// The seen and the expected rate of the last bucket, if it goes on.
    pub ongoing: Option<[f64; 2]>,
}

impl Verdicts {
    pub(super) fn report(&mut self, fall: Fall) {
        if let Some(row) = fall.row {
            self.tally.anomalies += 1;
            self.tally.worst.offer(fall.candidate.clone());
            self.rows.push(row);
        }
        if let Some(rates) = fall.ongoing {
            self.report_ongoing(fall.candidate, rates);
        }
    }

    fn report_ongoing(&mut self, mut candidate: Candidate, [seen, expected]: [f64; 2]) {
        (candidate.finding.throughput, candidate.finding.algo_calc) = (seen, expected);
        self.tally.all_ongoing += 1;
        self.tally.ongoing.offer(candidate);
    }
}

impl Judge {
    pub fn new(plan: &Plan) -> Self {
        let run = plan.selection.incremental.as_ref();
        let globs = run.iter().flat_map(|run| &run.mute);
        let deleted = run.iter().flat_map(|run| run.deleted_services.clone());
        Self {
            detector: plan.detector,
            agg_type: plan.selection.grouping.agg_type().into(),
            algo_type: plan.detector.algorithm().as_str().into(),
            muted: globs.map(|glob| WildMatch::new(glob)).collect(),
            deleted_services: Arc::new(deleted.collect()),
            is_run: run.is_some(),
            checkpoint: None,
            bookmark: None,
        }
    }

    pub(super) fn judge(&self, batch: Vec<Group>) -> Verdicts {
        let mut verdicts = Verdicts::default();
        for group in batch {
            self.judge_group(group.series(), &mut verdicts);
        }
        verdicts
    }

    fn judge_group(&self, group: impl Iterator<Item = Series>, verdicts: &mut Verdicts) {
        let (mut prefix, mut explained) = (None::<(Judged, _)>, Vec::new());
        let bookmark = self.bookmark.unwrap_or(0);
        for series in group {
            let Some((mut judged, mut paused)) = self.detect(series) else {
                continue;
            };
            if judged.series.key.is_prefix() {
                prefix = Some((judged, paused));
                continue;
            }
            if let Some((prefix, _)) = &prefix {
                let before = self.paused(&judged.series).and_then(|it| it.muffled);
                let muffled = judged.muffle(before, bookmark, |own, it| !own.owns(it, prefix));
                paused.iter_mut().for_each(|it| it.muffled = muffled);
                explained.extend(judged.explains(prefix));
            }
            count(&judged, &mut verdicts.tally);
            self.report(&judged, paused, verdicts);
        }
        if let Some((mut prefix, mut paused)) = prefix {
            let before = self.paused(&prefix.series).and_then(|it| it.muffled);
            let muffled = prefix.muffle(before, bookmark, |_, it| explained.contains(&it.time));
            paused.iter_mut().for_each(|it| it.muffled = muffled);
            self.report(&prefix, paused, verdicts);
        }
    }

    fn paused(&self, series: &Series) -> Option<&Paused> {
        self.checkpoint.as_ref()?.series.get(&series.id())
    }

    /// Gives nothing for a series that is forgotten.
    fn detect(&self, series: Series) -> Option<(Judged, Option<Paused>)> {
        let before = self.paused(&series);
        let busy = series.values.iter().rposition(|rate| *rate > 0.0);
        let last_traffic = busy
            .map(|at| series.times[at])
            .max(before.map(|it| it.last_traffic));
        let last_traffic = last_traffic.or(series.times.first().copied())?;
        let is_old = |now: &i64| self.is_run && now - last_traffic > FORGOTTEN_AFTER;
        let is_old = series.buckets.is_some() && series.times.last().is_some_and(is_old);
        if is_old && (series.key.service().is_none() || self.is_deleted(&series.key)) {
            return None;
        }
        let from = before.map(|it| &it.progress);
        let (detection, progress) = news::detect(&self.detector, &series, from, self.bookmark);
        let paused = progress.map(|progress| Paused {
            progress,
            muffled: None,
            last_traffic,
        });
        let goes_on = detection.incidents.last().is_some_and(|last| last.ongoing);
        (!is_old || goes_on).then_some((Judged { series, detection }, paused))
    }

    fn report(&self, judged: &Judged, paused: Option<Paused>, verdicts: &mut Verdicts) {
        let Judged { series, detection } = judged;
        verdicts.paused.extend(paused.map(|it| (series.id(), it)));
        let from = self.paused(series).map(|it| &it.progress);
        let news = news::among(&self.detector, series, from, detection);
        if self.is_muted(series) {
            verdicts.tally.muted += news.len() as u64;
            return;
        }
        let last = detection.incidents.last();
        let mut ongoing = last.filter(|last| last.ongoing && series.buckets.is_some());
        let key = (!news.is_empty()).then(|| Arc::new(series.key.clone()));
        for (anomaly, key) in news.iter().zip(key.iter().cycle()) {
            let row = ResultRow {
                flow_end_seconds: series.times[anomaly.index] as u32,
                throughput_standard_deviation: detection.std_dev.unwrap_or(0.0),
                algo_calc: detection.expected[anomaly.index],
                throughput: series.values[anomaly.index],
                is_anomaly: true,
                ..self.blank_row(Arc::clone(key))
            };
            let incident = detection.incident_at(anomaly.index);
            if let Some(incident) = incident.filter(|it| self.is_fall(series, it)) {
                let goes_on = ongoing.take_if(|it| it.time == incident.time).is_some();
                verdicts
                    .falls
                    .push(fall(judged, incident, Some(row), goes_on));
                continue;
            }
            verdicts.tally.anomalies += 1;
            verdicts.rows.push(row);
            if verdicts.tally.worst.has_room_for(anomaly.severity) {
                (verdicts.tally.worst).offer(candidate(judged, anomaly, incident, true));
            }
        }
        match ongoing {
            Some(it) if self.is_fall(series, it) => {
                verdicts.falls.push(fall(judged, it, None, true))
            }
            Some(it) => {
                let is_new = news.iter().any(|new| new.index == it.alarm);
                verdicts.report_ongoing(of_incident(judged, it, is_new), present(judged));
            }
            None => {}
        }
    }

    fn is_fall(&self, series: &Series, incident: &Incident) -> bool {
        self.detector.algorithm() == Algorithm::Auto
            && series.buckets.is_some()
            && matches!(incident.reason, Reason::Silence | Reason::Drop)
    }

    /// A glob need not name the cluster.
    fn is_muted(&self, series: &Series) -> bool {
        let names = || [series.name(), series.key.to_string()];
        (!self.muted.is_empty() && names().iter().any(|name| self.mutes(name)))
            || (!series.names_cluster && self.is_deleted(&series.key))
    }

    pub(super) fn mutes(&self, name: &str) -> bool {
        self.muted.iter().any(|glob| glob.matches(name))
    }

    fn is_deleted(&self, key: &SeriesKey) -> bool {
        key.service()
            .is_some_and(|it| self.deleted_services.contains(it))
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

fn count(Judged { series, detection }: &Judged, tally: &mut Tally) {
    tally.series += 1;
    tally.points += series.values.iter().filter(|x| !x.is_nan()).count() as u64;
    tally.short_series += u64::from(detection.too_short);
    tally.cut_series += u64::from(series.is_cut);
    tally.guessed_series += u64::from(
        series
            .buckets
            .as_ref()
            .is_some_and(|it| it.is_mostly_guessed),
    );
}

/// The seen and the expected rate of the last bucket that is known.
fn present(Judged { series, detection }: &Judged) -> [f64; 2] {
    let last = series.values.iter().rposition(|rate| !rate.is_nan());
    let seen = last.map_or(0.0, |at| series.values[at]);
    [seen, detection.expected.last().map_or(0.0, |it| *it)]
}

fn fall(judged: &Judged, incident: &Incident, row: Option<ResultRow>, goes_on: bool) -> Fall {
    let width = judged.series.buckets.as_ref().map_or(0, |it| it.width);
    Fall {
        candidate: of_incident(judged, incident, row.is_some()),
        row,
        span: incident.since - width..judged.series.times[incident.end - 1],
        ongoing: goes_on.then(|| present(judged)),
    }
}

/// The alarm of `incident`, which may lie before the series' first bucket.
fn of_incident(judged: &Judged, incident: &Incident, is_new: bool) -> Candidate {
    let alarm = Anomaly {
        index: incident.alarm,
        reason: incident.reason,
        severity: incident.severity,
    };
    let mut candidate = candidate(judged, &alarm, Some(incident), is_new);
    candidate.finding.time = time(incident.time);
    candidate
}

fn candidate(
    judged: &Judged,
    anomaly: &Anomaly,
    incident: Option<&Incident>,
    is_new: bool,
) -> Candidate {
    let (Judged { series, detection }, at) = (judged, anomaly.index);
    let buckets = series.buckets.as_ref();
    let since = buckets.map(|it| time(incident.map_or(series.times[at], |it| it.since) - it.width));
    let (seen, expected) = (series.values[at], detection.expected[at]);
    Candidate {
        severity: anomaly.severity,
        finding: Finding {
            namespace: common::truncate(series.key.namespace(), 63),
            reason: Some(anomaly.reason.as_str().to_owned()),
            detail: incident.and_then(|it| detail(series, it)),
            since,
            ..finding(&series.name(), series.times[at], seen, expected)
        },
        key: series.key.clone(),
        cluster: series.cluster.clone(),
        measure: incident.map_or(Measure::Total, |it| it.measure),
        is_of_replies: buckets.is_some_and(|it| it.has_fewer_replies),
        is_rise: seen >= expected || incident.is_some_and(|it| it.measure != Measure::Total),
        is_new,
    }
}

/// The figures of an incident that is not about the total rate, at its highest.
fn detail(series: &Series, incident: &Incident) -> Option<String> {
    let (buckets, usual) = (series.buckets.as_ref()?, incident.usual);
    let rates = news::rates(series, buckets, &series.values);
    let values = (incident.alarm..incident.end).filter_map(|at| rates.get(incident.measure, at));
    let seen = values.fold(0.0, f64::max);
    let in_a_minute = |what| {
        format!(
            "{:.0} {what} connections a minute, usually {:.0}",
            60.0 * seen,
            60.0 * usual
        )
    };
    Some(match incident.measure {
        Measure::Total => return None,
        Measure::OneWay => {
            let way = if buckets.has_fewer_replies {
                "replies"
            } else {
                "uploads"
            };
            let [seen, usual] = [seen, usual].map(crate::report::rate);
            format!("{way} of at least {seen}, usually {usual}")
        }
        Measure::HalfOpen => in_a_minute("half-open"),
        Measure::Refused => in_a_minute("refused"),
    })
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

    fn judge(judge: &Judge, all: Vec<Series>) -> (Vec<ResultRow>, Tally) {
        let mut verdicts = Verdicts::default();
        judge.judge_group(all.into_iter(), &mut verdicts);
        (verdicts.rows, verdicts.tally)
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
            let (rows, _) = judge(&dbscan(&[]), vec![series]);
            assert_eq!(rows.len(), usize::from(is_reported), "{as_seen_before:?}");
        }
    }

    #[test]
    fn the_summary_does_not_depend_on_the_order_of_the_series() {
        let summary = |order: [u8; 7]| {
            let mut total = Tally::default();
            for number in order {
                total.add(judge(&dbscan(&[]), vec![series(&number.to_string())]).1);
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
        let (rows, tally) = judge(&dbscan(&["192.*"]), both);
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
