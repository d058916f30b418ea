//! A schedule's open incidents. Each is one alert. Pure.
//!
//! A series has at most one. It opens when a run reports the series, and stays open for as long as
//! runs say that it goes on.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use wildmatch::WildMatch;

use crate::api::{Incident, Summary};

/// Each incident is a series in Prometheus, so their number is limited.
const MOST: usize = 20;

/// An incident can be over before a run finds it. Its alert must still last long enough to pass a
/// scrape, a rule's evaluation and Alertmanager's grouping.
const SHORTEST: SignedDuration = SignedDuration::from_mins(5);

/// Applies the result of `run`. Anomalies from before the schedule was `created` open nothing.
pub fn update(
    incidents: &mut Vec<Incident>,
    run: &str,
    summary: &Summary,
    created: Timestamp,
    now: Timestamp,
) {
    let latest = |series: &str| summary.ongoing.iter().find(|it| it.series == series);
    for incident in incidents.iter_mut() {
        let known = &mut incident.finding;
        let latest = latest(&known.series);
        incident.ongoing = latest.is_some();
        // The reason is one of the alert's labels. If it changed, the alert would fire again.
        if let Some(latest) = latest {
            (known.throughput, known.algo_calc) = (latest.throughput, latest.algo_calc);
            if known.contributors.is_empty() {
                known.contributors = latest.contributors.clone();
            }
        } else if summary.worst.iter().any(|it| it.series == known.series) {
            // The series has a new, short anomaly, so the alert goes on.
            (incident.run, incident.report_time) = (run.to_owned(), Time(now));
        }
    }
    close(incidents, &[], now);
    for finding in summary.worst.iter().chain(&summary.ongoing) {
        let is_open = (incidents.iter()).any(|open| open.finding.series == finding.series);
        if !is_open && finding.time.0 >= created && incidents.len() < MOST {
            incidents.push(Incident {
                finding: finding.clone(),
                run: run.to_owned(),
                report_time: Time(now),
                ongoing: latest(&finding.series).is_some(),
            });
        }
    }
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
        let (mut open, old) = (Vec::new(), [finding("web", -1, "Silence", 0.0)]);
        run(&mut open, 1, &old, &old);
        assert_eq!(open, []);
        let flood: Vec<_> = (0..99)
            .map(|n| finding(&format!("s{n}"), 1, "Spike", 99.0))
            .collect();
        run(&mut open, 2, &flood[50..55], &flood);
        assert_eq!((open.len(), &*open[0].finding.series), (MOST, "s50"));
        close(&mut open, &["s?".to_owned(), "s1*".to_owned()], at(2));
        assert_eq!(open.len(), 5);
    }
}
