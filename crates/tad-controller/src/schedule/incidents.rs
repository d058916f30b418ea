//! A schedule's open incidents. Each is one alert. Pure.
//!
//! A series has at most one. It opens when a run reports the series, and stays open for as long as
//! runs say that it goes on.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use wildmatch::WildMatch;

use super::services::Fate;
use crate::api::{Finding, Incident, ScheduleStatus, Summary};

/// Each incident is a series in Prometheus, so their number is limited.
const MOST: usize = 50;

/// How many deleted Services a schedule remembers. The oldest are forgotten first.
const MOST_DELETED: usize = 500;

/// An incident can be over before a run finds it. Its alert must still last long enough to pass a
/// scrape, a rule's evaluation and Alertmanager's grouping.
const SHORTEST: SignedDuration = SignedDuration::from_mins(5);

/// Applies the result of `run`. Anomalies from before the schedule was `created` open nothing,
/// unless traffic is still missing.
pub fn update(
    incidents: &mut Vec<Incident>,
    run: &str,
    summary: &Summary,
    created: Timestamp,
    now: Timestamp,
) {
    let latest = |series: &str| summary.ongoing.iter().find(|it| it.series == series);
    let is_news = |it: &Finding| {
        summary
            .worst
            .iter()
            .any(|new| (&new.series, &new.time) == (&it.series, &it.time))
    };
    // Another kind of incident, such as a silence after a surge, is another alert.
    incidents.retain(|Incident { finding: known, .. }| {
        latest(&known.series)
            .is_none_or(|it| it.reason == known.reason || it.time <= known.time && !is_news(it))
    });
    for incident in incidents.iter_mut() {
        let known = &mut incident.finding;
        let latest = latest(&known.series);
        incident.ongoing = latest.is_some();
        // The rest of the incident stays as it is. If one of the alert's labels changed, it would fire
        // again.
        if let Some(latest) = latest {
            (known.throughput, known.algo_calc) = (latest.throughput, latest.algo_calc);
        } else if summary.worst.iter().any(|it| it.series == known.series) {
            // The series has a new, short anomaly, so the alert goes on.
            (incident.run, incident.report_time) = (run.to_owned(), Time(now));
        }
    }
    close(incidents, &[], now);
    for finding in summary.ongoing.iter().chain(&summary.worst) {
        let is_open = (incidents.iter()).any(|open| open.finding.series == finding.series);
        let ongoing = latest(&finding.series).is_some();
        let is_outage = ongoing && finding.throughput < 0.75 * finding.algo_calc;
        if !is_open && (finding.time.0 >= created || is_outage) {
            incidents.push(Incident {
                finding: finding.clone(),
                run: run.to_owned(),
                report_time: Time(now),
                ongoing,
            });
        }
    }
    // An incident that is over never keeps out one that goes on.
    incidents.sort_by_key(|incident| !incident.ongoing);
    incidents.truncate(MOST);
}

/// Closes the incidents of Services that are known to be deleted, and notes those Services for the
/// next runs. One that exists again is judged again.
pub fn close_deleted(status: &mut ScheduleStatus, fate: &dyn Fn(&str) -> Fate) {
    let deleted = &mut status.deleted_services;
    deleted.retain(|service| fate(service) != Fate::Exists);
    status.incidents.retain(|Incident { finding, .. }| {
        // A name with a blank is that of a workload, or names one of several clusters.
        let service = finding
            .series
            .split(':')
            .next()
            .filter(|_| !finding.series.contains(' '));
        let Some(service) = service.map(str::to_owned) else {
            return true;
        };
        if !deleted.contains(&service) && fate(&service) == Fate::Deleted {
            deleted.push(service.clone());
        }
        !deleted.contains(&service)
    });
    deleted.drain(..deleted.len().saturating_sub(MOST_DELETED));
}

/// Removes the incidents that are over, and those whose series matches a glob in `mute`.
pub fn close(incidents: &mut Vec<Incident>, mute: &[String], now: Timestamp) {
    let globs: Vec<_> = mute.iter().map(|glob| WildMatch::new(glob)).collect();
    incidents.retain(|incident| {
        let is_muted = (globs.iter()).any(|glob| glob.matches(&incident.finding.series));
        !is_muted && closes_at(incident).is_none_or(|time| now < time)
    });
}

/// When the incident's alert ends, if the incident is over.
pub fn closes_at(incident: &Incident) -> Option<Timestamp> {
    let end = incident.report_time.0.checked_add(SHORTEST);
    (!incident.ongoing).then(|| end.unwrap_or(Timestamp::MIN))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + 60 * minute).unwrap()
    }

    fn finding(series: &str, minute: i64, reason: &str, rate: f64) -> Value {
        json!({"series": series, "time": at(minute), "reason": reason, "throughput": rate, "algoCalc": 9.0})
    }

    fn run(incidents: &mut Vec<Incident>, minute: i64, worst: &[Value], ongoing: &[Value]) {
        let summary = json!({"anomalies": worst.len(), "worst": worst, "ongoing": ongoing});
        let summary = serde_json::from_value(summary).unwrap();
        update(
            incidents,
            &format!("run-{minute}"),
            &summary,
            at(0),
            at(minute),
        );
    }

    #[test]
    fn an_incident_keeps_its_reason_and_run_while_it_lasts_and_then_closes() {
        let (mut open, drop) = (Vec::new(), [finding("web", 1, "Drop", 1.0)]);
        run(&mut open, 2, &drop, &drop);
        run(&mut open, 60, &[], &[finding("web", 1, "Silence", 0.0)]);
        let [
            Incident {
                finding,
                run: first,
                ..
            },
        ] = &open[..]
        else {
            panic!("{open:?}");
        };
        assert_eq!(
            (finding.reason.as_deref(), finding.throughput),
            (Some("Drop"), 0.0)
        );
        assert_eq!(first, "run-2");
        run(&mut open, 61, &[], &[]);
        assert_eq!(open, []);
    }

    #[test]
    fn a_silence_after_a_surge_is_its_own_alert_and_an_old_one_opens_too() {
        let (mut open, surge) = (Vec::new(), [finding("web", 1, "Spike", 99.0)]);
        run(&mut open, 2, &surge, &surge);
        run(
            &mut open,
            9,
            &[],
            &[
                finding("web", 8, "Silence", 0.0),
                finding("db", -9, "Silence", 0.0),
            ],
        );
        let reasons = Vec::from_iter(open.iter().map(|it| it.finding.reason.as_deref()));
        assert_eq!(reasons, [Some("Silence"); 2]);
    }

    #[test]
    fn an_incident_that_was_over_when_it_was_found_lasts_five_minutes() {
        let mut open = Vec::new();
        run(&mut open, 10, &[finding("web", 3, "Spike", 99.0)], &[]);
        run(&mut open, 14, &[], &[]);
        assert_eq!(
            open.iter().map(closes_at).collect::<Vec<_>>(),
            [Some(at(15))]
        );
        close(&mut open, &[], at(15));
        assert_eq!(open, []);
    }

    #[test]
    fn the_past_opens_nothing_and_a_flood_opens_no_more_than_the_limit() {
        let (mut open, old) = (Vec::new(), [finding("web", -1, "Spike", 99.0)]);
        run(&mut open, 1, &old, &old);
        assert_eq!(open, []);
        let flood: Vec<_> = (0..99)
            .map(|n| finding(&format!("s{n}"), 1, "Spike", 99.0))
            .collect();
        run(&mut open, 2, &flood[50..55], &flood);
        assert_eq!((open.len(), &*open[0].finding.series), (MOST, "s0"));
        close(&mut open, &["s?".to_owned(), "s1*".to_owned()], at(2));
        assert_eq!(open.len(), 30);
    }
}
