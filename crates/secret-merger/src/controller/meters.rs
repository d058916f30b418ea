//! The controller's own metrics. The queue serves runs and failures by reason.

use common::metrics::Metrics;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use super::index::Index;
use crate::rules::Id;

type Labels = [(&'static str, String); 2];

pub struct Meters {
    pub merges: Counter,
    pub latency: Histogram,
    pub failing: Gauge,
    pub held_revocations: Gauge,
    pub waiting: Gauge,
    pub copies: Gauge,
    pub failing_copies: Gauge,
    first_expiry: Family<Labels, Gauge>,
    primaries: Gauge,
    sources: Gauge,
}

impl Meters {
    pub fn register(metrics: &Metrics) -> Self {
        let gauge = |name, help| metrics.register(name, help, Gauge::default());
        Self {
            merges: metrics.register(
                "merges",
                "Merges that changed a primary's data",
                Counter::default(),
            ),
            latency: metrics.register(
                "merge_latency_seconds",
                "Time from seeing a change to having written its result",
                Histogram::new(exponential_buckets(0.001, 3.0, 11)),
            ),
            failing: gauge("failing_primaries", "Primaries whose last merge failed"),
            held_revocations: gauge(
                "held_revocations",
                "Primaries that still hold something that was taken back",
            ),
            waiting: gauge(
                "waiting_primaries",
                "Primaries that wait for their turn at a large merge",
            ),
            copies: gauge("copies", "Copies of primaries"),
            failing_copies: gauge(
                "failing_copies",
                "Copies that cannot be made, updated or removed",
            ),
            first_expiry: metrics.register(
                "first_expiry_timestamp_seconds",
                "When the first certificate in a primary's bundles expires",
                Family::default(),
            ),
            primaries: gauge("primaries", "Objects marked as primaries"),
            sources: gauge("sources", "Objects marked as sources"),
        }
    }

    pub fn show_expiry(&self, primary: &Id, time: i64) -> Shown {
        let labels = [
            ("primary_namespace", primary.namespace().to_owned()),
            ("primary", primary.to_string()),
        ];
        self.first_expiry.get_or_create(&labels).set(time);
        Shown(self.first_expiry.clone(), labels)
    }

    pub fn count(&self, index: &Index) {
        let (primaries, sources) = index.counts();
        self.primaries.set(primaries as i64);
        self.sources.set(sources as i64);
    }
}

/// A series that is served until this is dropped.
pub struct Shown(Family<Labels, Gauge>, Labels);

impl Drop for Shown {
    fn drop(&mut self) {
        self.0.remove(&self.1);
    }
}

/// Adds one to a gauge until it is dropped.
pub struct Counted(Gauge);

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
