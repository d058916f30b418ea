//! The metrics of schedules. They come from the status, so a restart or a new leader loses none.
//! A series is removed when its schedule or its incident goes.

use std::collections::HashMap;
use std::sync::Mutex;

use common::metrics::Metrics;
use common::{Key, lock, printable};
use jiff::Timestamp;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};

use super::plan::Actions;
use super::status::FLOWS_ARRIVING;
use crate::api::{Finding, Schedule, ScheduleStatus};

type Labels = Vec<(&'static str, String)>;

/// The longest label, in characters. The labels of a pod, which name some series, can be much longer.
const LONGEST_LABEL: usize = 200;

pub struct Meters {
    anomalies: Family<Labels, Counter>,
    more_incidents: Family<Labels, Gauge>,
    last_success: Family<Labels, Gauge>,
    success_deadline: Family<Labels, Gauge>,
    incident_rate: Family<Labels, Gauge>,
    incident_expected_rate: Family<Labels, Gauge>,
    flows_arriving: Family<Labels, Gauge>,
    /// The labels of the incidents that each schedule has in the metrics.
    incidents: Mutex<HashMap<Key, Vec<Labels>>>,
    flow_checks: Mutex<HashMap<Key, FlowCheck>>,
}

/// What a schedule's latest run saw of one Antrea cluster's flows.
#[derive(Clone, PartialEq)]
struct FlowCheck {
    cluster: String,
    time: Timestamp,
    are_arriving: bool,
}

impl Meters {
    pub fn register(metrics: &Metrics) -> Self {
        let gauge = |name: &str, help| metrics.register(name, help, Family::default());
        let time = |name: &str, help| gauge(&format!("schedule_{name}_timestamp_seconds"), help);
        Self {
            anomalies: metrics.register(
                "schedule_anomalies",
                "Anomalies that runs reported",
                Family::default(),
            ),
            more_incidents: gauge(
                "schedule_more_incidents",
                "Incidents that go on, and have no alert of their own",
            ),
            last_success: time("last_success", "When a run last completed"),
            success_deadline: time(
                "success_deadline",
                "When the third run since the last success is due",
            ),
            incident_rate: gauge(
                "schedule_incident_bits_per_second",
                "The rate of a series that has an open incident",
            ),
            incident_expected_rate: gauge(
                "schedule_incident_expected_bits_per_second",
                "The rate that was expected of that series",
            ),
            flows_arriving: gauge(
                "flows_arriving",
                "Whether the latest run of any schedule saw flows arriving in ClickHouse",
            ),
            incidents: Mutex::default(),
            flow_checks: Mutex::default(),
        }
    }

    pub fn count(&self, key: &Key, anomalies: i64) {
        let counter = self.anomalies.get_or_create(&labels(key));
        counter.inc_by(anomalies.max(0).unsigned_abs());
    }

    pub fn show(&self, key: &Key, schedule: &Schedule, actions: &Actions) {
        let status = &actions.status;
        let success = status.last_successful_time.as_ref().map(|time| time.0);
        self.show_times(key, [success, actions.success_deadline]);
        set(&self.more_incidents, &labels(key), status.more_incidents);
        self.show_incidents(key, status.incidents.iter().map(|open| &open.finding));
        self.show_flows(key, flow_check(schedule, status));
        // Last, because the alert takes this series to mean that the incidents are complete.
        self.count(key, 0);
    }

    pub fn forget(&self, key: &Key) {
        self.anomalies.remove(&labels(key));
        self.more_incidents.remove(&labels(key));
        self.show_times(key, [None; 2]);
        self.show_incidents(key, std::iter::empty());
        self.show_flows(key, None);
    }

    fn show_times(&self, key: &Key, times: [Option<Timestamp>; 2]) {
        let gauges = [&self.last_success, &self.success_deadline];
        for (gauge, time) in gauges.into_iter().zip(times) {
            set(gauge, &labels(key), time.map(Timestamp::as_second));
        }
    }

    fn show_incidents<'a>(&self, key: &Key, findings: impl Iterator<Item = &'a Finding>) {
        let mut shown = Vec::new();
        for finding in findings {
            let mut labels = labels(key);
            let reason = finding.reason.as_deref().unwrap_or("Anomaly");
            labels.extend([
                ("series", label(&finding.series)),
                ("reason", label(reason)),
                ("series_namespace", label(&finding.namespace)),
                (
                    "contributor",
                    label(finding.contributors.first().map_or("", |it| it.name())),
                ),
            ]);
            set(
                &self.incident_expected_rate,
                &labels,
                Some(finding.algo_calc as i64),
            );
            set(
                &self.incident_rate,
                &labels,
                Some(finding.throughput as i64),
            );
            shown.push(labels);
        }
        let mut incidents = lock(&self.incidents);
        for old in incidents.remove(key).iter().flatten() {
            if !shown.contains(old) {
                self.incident_rate.remove(old);
                self.incident_expected_rate.remove(old);
            }
        }
        if !shown.is_empty() {
            incidents.insert(key.clone(), shown);
        }
    }

    /// One series for each Antrea cluster, however many schedules watch it. The newest run decides.
    fn show_flows(&self, key: &Key, new: Option<FlowCheck>) {
        let mut checks = lock(&self.flow_checks);
        let old = checks.remove(key);
        checks.extend(new.clone().map(|check| (key.clone(), check)));
        for changed in old.iter().chain(&new).filter(|_| old != new) {
            let of_cluster = checks.values().filter(|it| it.cluster == changed.cluster);
            let newest = of_cluster.max_by_key(|it| (it.time, it.are_arriving));
            let labels = vec![("cluster_uuid", changed.cluster.clone())];
            set(
                &self.flows_arriving,
                &labels,
                newest.map(|it| it.are_arriving.into()),
            );
        }
    }
}

fn flow_check(schedule: &Schedule, status: &ScheduleStatus) -> Option<FlowCheck> {
    let flows = status
        .conditions
        .iter()
        .find(|it| it.type_ == FLOWS_ARRIVING);
    let flows = flows.filter(|_| schedule.spec.suspend != Some(true))?;
    Some(FlowCheck {
        // `*` and no value both mean all clusters.
        cluster: label(schedule.spec.template.spec.cluster_uuid.trim_matches('*')),
        time: status.last_successful_time.as_ref()?.0,
        are_arriving: flows.status == "True",
    })
}

fn set(gauge: &Family<Labels, Gauge>, labels: &Labels, value: Option<i64>) {
    if let Some(value) = value {
        gauge.get_or_create(labels).set(value);
    } else {
        gauge.remove(labels);
    }
}

/// The label is not `namespace`, because Prometheus sets that to the controller's own.
fn labels(key: &Key) -> Labels {
    vec![
        ("schedule_namespace", key.namespace.clone()),
        ("schedule", key.name.clone()),
    ]
}

/// Shortens a long text in the middle, with `*`, so that the label still works as a glob in `mute`.
fn label(text: &str) -> String {
    let chars: Vec<char> = printable(text).chars().collect();
    if chars.len() <= LONGEST_LABEL {
        return chars.into_iter().collect();
    }
    let (head, tail) = (&chars[..LONGEST_LABEL - 41], &chars[chars.len() - 40..]);
    head.iter().chain(&['*']).chain(tail).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends_and_still_mutes_its_series() {
        let name = format!("shop/{} inbound", "é".repeat(5000));
        let short = label(&name);
        assert_eq!(short.chars().count(), LONGEST_LABEL);
        assert!(short.starts_with("shop/") && short.ends_with(" inbound"));
        assert!(wildmatch::WildMatch::new(&short).matches(&name));
    }
}
