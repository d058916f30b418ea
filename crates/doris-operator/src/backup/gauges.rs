//! The metrics behind the alert for a backup that is too old.

use common::Key;
use common::metrics::Metrics;
use jiff::Timestamp;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

type BySchedule = Family<[(&'static str, String); 2], Gauge>;

pub struct Gauges {
    last_success: BySchedule,
    deadline: BySchedule,
}

impl Gauges {
    pub fn register(metrics: &Metrics) -> Self {
        let register = |name, help| metrics.register(name, help, BySchedule::default());
        Self {
            last_success: register(
                "backup_last_success_timestamp_seconds",
                "When the schedule's last good backup started",
            ),
            deadline: register(
                "backup_deadline_timestamp_seconds",
                "When the schedule's last good backup is too old",
            ),
        }
    }

    /// `None` removes a series.
    pub fn set(
        &self,
        schedule: &Key,
        last_success: Option<Timestamp>,
        deadline: Option<Timestamp>,
    ) {
        let labels = [
            ("namespace", schedule.namespace.clone()),
            ("schedule", schedule.name.clone()),
        ];
        for (family, time) in [
            (&self.last_success, last_success),
            (&self.deadline, deadline),
        ] {
            if let Some(time) = time {
                family.get_or_create(&labels).set(time.as_second());
            } else {
                family.remove(&labels);
            }
        }
    }
}
