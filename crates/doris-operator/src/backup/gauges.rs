//! The metrics behind the alerts for a backup that is too old, or that failed its verification.

use common::Key;
use common::metrics::Metrics;
use jiff::Timestamp;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

type BySchedule = Family<[(&'static str, String); 2], Gauge>;

pub struct Gauges {
    last_success: BySchedule,
    deadline: BySchedule,
    verified: BySchedule,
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
            verified: register(
                "backup_verified",
                "1 if the schedule's last verification passed, and 0 if it failed",
            ),
        }
    }

    /// `None` removes a series.
    pub fn set(
        &self,
        schedule: &Key,
        last_success: Option<Timestamp>,
        deadline: Option<Timestamp>,
        verified: Option<bool>,
    ) {
        let labels = [
            ("namespace", schedule.namespace.clone()),
            ("schedule", schedule.name.clone()),
        ];
        for (family, value) in [
            (&self.last_success, last_success.map(Timestamp::as_second)),
            (&self.deadline, deadline.map(Timestamp::as_second)),
            (&self.verified, verified.map(i64::from)),
        ] {
            if let Some(value) = value {
                family.get_or_create(&labels).set(value);
            } else {
                family.remove(&labels);
            }
        }
    }
}
