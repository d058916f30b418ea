//! The process's Prometheus registry.

use std::sync::{Arc, Mutex};

use prometheus_client::registry::{Metric, Registry};

use crate::lock;

/// A shared registry whose metric names all start with the controller's name.
#[derive(Clone)]
pub struct Metrics(Arc<Mutex<Registry>>);

impl Metrics {
    pub(crate) fn new(controller: &str) -> Self {
        Self(Arc::new(Mutex::new(Registry::with_prefix(
            controller.replace('-', "_"),
        ))))
    }

    /// Serves `metric` as `<controller>_<name>` (a counter gains `_total`) and hands it back.
    pub fn register<M: Metric + Clone>(&self, name: &str, help: &str, metric: M) -> M {
        tracing::debug!(metric = name, "serving a metric");
        lock(&self.0).register(name, help, metric.clone());
        metric
    }

    /// Every metric in the OpenMetrics text format.
    pub(crate) fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &lock(&self.0))?;
        Ok(text)
    }
}
