//! Each cluster's state as gauges. A series goes when its subject does.

use std::collections::HashMap;
use std::sync::Mutex;

use common::metrics::Metrics;
use common::{Key, lock};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use super::Report;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    Connected,
    Master,
    Alive,
    Registered,
    Operation,
    Blocked,
    TabletsLeft,
    Paused,
    Ready,
}

/// Each metric's name and help, in the order of [`Metric`].
const METRICS: [(&str, &str); 9] = [
    ("cluster_connected", "1 if FE answers and has a master"),
    (
        "cluster_master",
        "1, labelled with the master and its version",
    ),
    ("cluster_members_alive", "Members that Doris lists as alive"),
    ("cluster_members", "Members that Doris lists"),
    (
        "cluster_operation",
        "1, labelled with the running operation",
    ),
    (
        "cluster_operation_blocked",
        "1, labelled with why the operation is refused or has stopped",
    ),
    (
        "cluster_tablets_left",
        "Tablets on the backends that are being decommissioned",
    ),
    ("cluster_paused", "1 if spec.paused is set"),
    (
        "cluster_ready",
        "1 while the cluster's Ready condition is true",
    ),
];

pub struct Gauges {
    families: [Family<Labels, Gauge>; 9],
    shown: Mutex<HashMap<Key, Vec<(Metric, Labels)>>>,
}

impl Gauges {
    pub fn register(metrics: &Metrics) -> Self {
        Self {
            families: METRICS.map(|(name, help)| metrics.register(name, help, Family::default())),
            shown: Mutex::default(),
        }
    }

    pub fn set(&self, report: &Report, is_ready: bool) {
        let (cluster, doris) = (report.plan.cluster(), report.doris.ok());
        let mut series = Vec::new();
        let mut show = |metric: Metric, extra: &[(&'static str, &str)], value: i64| {
            let own = [
                ("namespace", cluster.namespace()),
                ("cluster", cluster.name()),
            ];
            let labels: Labels = own
                .iter()
                .chain(extra)
                .map(|&(name, value)| (name, label(value)))
                .collect();
            self.families[metric as usize]
                .get_or_create(&labels)
                .set(value);
            series.push((metric, labels));
        };
        show(Metric::Ready, &[], is_ready.into());
        show(Metric::Connected, &[], doris.is_some().into());
        if cluster.paused {
            show(Metric::Paused, &[], 1);
        }
        if let Some(doris) = doris.map(|doris| doris.status(cluster)) {
            show(
                Metric::Master,
                &[("master", &doris.master), ("version", &doris.version)],
                1,
            );
        }
        for (group, alive, registered) in doris.into_iter().flat_map(|it| it.counts(cluster)) {
            show(Metric::Alive, &[("component", group)], alive as i64);
            show(
                Metric::Registered,
                &[("component", group)],
                registered as i64,
            );
        }
        if let Some(operation) = &report.operation {
            show(
                Metric::Operation,
                &[
                    ("kind", &operation.kind),
                    ("component", &operation.component),
                ],
                1,
            );
            if let Some(tablets) = operation.tablets_left {
                show(Metric::TabletsLeft, &[], tablets);
            }
        }
        if let Some(note) = &report.blocked {
            show(Metric::Blocked, &[("reason", note.reason.as_str())], 1);
        }
        let mut shown = lock(&self.shown);
        let shown = shown.entry(Key::of(&cluster.meta)).or_default();
        let before = std::mem::replace(shown, series);
        self.hide(before.iter().filter(|series| !shown.contains(series)));
    }

    /// Marks a cluster that cannot be observed as not ready. Its other gauges stay as they are.
    pub fn set_unready(&self, key: &Key) {
        let labels = vec![
            ("namespace", key.namespace.clone()),
            ("cluster", key.name.clone()),
        ];
        self.families[Metric::Ready as usize]
            .get_or_create(&labels)
            .set(0);
        let mut shown = lock(&self.shown);
        let shown = shown.entry(key.clone()).or_default();
        shown.retain(|(metric, _)| *metric != Metric::Ready);
        shown.push((Metric::Ready, labels));
    }

    pub fn remove(&self, key: &Key) {
        self.hide(lock(&self.shown).remove(key).iter().flatten());
    }

    fn hide<'a>(&self, series: impl Iterator<Item = &'a (Metric, Labels)>) {
        for (metric, labels) in series {
            self.families[*metric as usize].remove(labels);
        }
    }
}

/// FE's text must not be able to end a label.
fn label(text: &str) -> String {
    text.replace(|c: char| c == '"' || c == '\\' || c.is_control(), "_")
}
