//! The metrics of schedules. Each has one series for each schedule that exists, and no more.

use common::Key;
use common::metrics::Metrics;
use jiff::Timestamp;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};

use super::decide::Decision;

type Labels = [(&'static str, String); 2];

pub struct Meters {
    anomalies: Family<Labels, Counter>,
    last_anomaly: Family<Labels, Gauge>,
    last_success: Family<Labels, Gauge>,
    success_deadline: Family<Labels, Gauge>,
}

/// Not `namespace`, which Prometheus sets to the namespace of the controller's pod.
fn labels(key: &Key) -> Labels {
    [
        ("schedule_namespace", key.namespace.clone()),
        ("schedule", key.name.clone()),
    ]
}

impl Meters {
    pub fn register(metrics: &Metrics) -> Self {
        let time = |name: &str, help| {
            metrics.register(
                &format!("schedule_{name}_timestamp_seconds"),
                help,
                Family::default(),
            )
        };
        Self {
            anomalies: metrics.register(
                "schedule_anomalies",
                "Anomalies that runs reported",
                Family::default(),
            ),
            last_anomaly: time("last_anomaly", "When a run last completed with anomalies"),
            last_success: time("last_success", "When a run last completed"),
            success_deadline: time(
                "success_deadline",
                "When the third run since the last success is due",
            ),
        }
    }

    pub fn count(&self, key: &Key, anomalies: i64) {
        self.anomalies
            .get_or_create(&labels(key))
            .inc_by(anomalies.max(0) as u64);
    }

    /// The times come from the status, so a restart or a new leader loses none.
    pub fn show(&self, key: &Key, decision: &Decision) {
        self.count(key, 0);
        let status = &decision.status;
        let [anomaly, success] = [&status.last_anomaly_time, &status.last_successful_time]
            .map(|time| time.as_ref().map(|time| time.0));
        self.set(key, [anomaly, success, decision.success_deadline]);
    }

    pub fn forget(&self, key: &Key) {
        self.anomalies.remove(&labels(key));
        self.set(key, [None; 3]);
    }

    fn set(&self, key: &Key, times: [Option<Timestamp>; 3]) {
        let gauges = [
            &self.last_anomaly,
            &self.last_success,
            &self.success_deadline,
        ];
        for (gauge, time) in gauges.into_iter().zip(times) {
            if let Some(time) = time {
                gauge.get_or_create(&labels(key)).set(time.as_second());
            } else {
                gauge.remove(&labels(key));
            }
        }
    }
}
