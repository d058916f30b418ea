//! One operator, ours or Apache's, with its clusters on a fresh control plane.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::frontends::{self, with_login};
use crate::doris::*;
use crate::harness::*;

/// Apache's operator is nudged once it has made no cluster available for this long.
const STALL: Duration = Duration::from_secs(10);

pub struct Fleet {
    pub operator: Controller,
    metrics: SocketAddr,
    is_peer: bool,
    size: usize,
    nodes: Nodes,
    _frontend: Listener,
    ns: Namespace,
    pub cluster: Cluster,
}

fn milliseconds(from: Instant, to: Instant) -> f64 {
    to.saturating_duration_since(from).as_secs_f64() * 1e3
}

fn name(number: usize) -> String {
    format!("db{number}")
}

/// Pods like an ordinary Deployment's, in a namespace with no nodes.
pub fn add_unrelated_pods(cluster: &Cluster, count: usize) {
    let env: Value = (0..8)
        .map(|n| json!({"name": format!("SETTING_{n}"), "value": "some value"}))
        .collect();
    let container = json!({
        "name": "app", "image": "registry.invalid/app:1", "env": env,
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    });
    let pod = |n| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("app-{n}"), "labels": {"app": "other"}}, "spec": {"containers": [container]}});
    cluster
        .namespace_named("others")
        .create_all((0..count).map(pod));
}

impl Fleet {
    pub fn start(peer: Option<&Path>, unrelated_pods: usize) -> Self {
        let cluster = Cluster::start();
        add_unrelated_pods(&cluster, unrelated_pods);
        let frontend = frontends::start("doris");
        let (operator, metrics) = match peer {
            Some(program) => apache::start(&cluster, program, ""),
            None => {
                let launch = cluster.controller(OPERATOR);
                let ours = launch.env("FE_ADDRESS", frontend.address).start();
                let metrics = ours.metrics_address;
                (ours, metrics)
            }
        };
        let ns = cluster.namespace_named("doris");
        Self {
            operator,
            metrics,
            is_peer: peer.is_some(),
            size: 0,
            nodes: Nodes::start(&ns),
            _frontend: frontend,
            ns,
            cluster,
        }
    }

    /// Creates `size` clusters of one FE and one BE. Gives the seconds until all are available,
    /// and how many had to be nudged.
    pub fn converge(&mut self, size: usize) -> (f64, usize) {
        self.size = size;
        let (changes, start) = (self.ns.watch(KIND), Instant::now());
        self.ns.create_all((0..size).map(|n| with_login(&name(n))));
        let (mut late, mut nudged) = (
            (0..size).map(name).collect::<BTreeSet<_>>(),
            BTreeSet::new(),
        );
        let (mut phases_seen, mut end) = (BTreeMap::new(), start);
        let mut progress = Instant::now();
        while !late.is_empty() {
            assert!(
                start.elapsed() < PATIENCE * 10,
                "{} clusters never became available",
                late.len()
            );
            if let Some(Change { object, at, .. }) = changes.next(Duration::from_secs(1)) {
                let phases = ["feStatus", "beStatus"]
                    .map(|part| object["status"][part]["componentCondition"]["phase"].clone());
                if phases_seen.insert(name_of(&object).to_owned(), phases.clone()) != Some(phases) {
                    progress = at;
                }
                if apache::is_available(&object) && late.remove(name_of(&object)) {
                    end = at;
                }
            }
            if self.is_peer && progress.elapsed() > STALL {
                late.iter()
                    .for_each(|name| apache::nudge(&self.ns, &self.ns.get(KIND, name)));
                nudged.extend(late.iter().cloned());
                progress = Instant::now();
            }
        }
        (milliseconds(start, end) / 1e3, nudged.len())
    }

    /// The requests other than watches, and the writes among them, that it makes in `period`.
    pub fn requests_during(&self, period: Duration) -> (usize, usize) {
        let before = self.operator.requests().len();
        std::thread::sleep(period);
        let mut requests = self.operator.requests().split_off(before);
        requests.retain(|request| request.verb != "watch" && request.resource != "leases");
        (
            requests.len(),
            requests.iter().filter(|request| request.is_write()).count(),
        )
    }

    /// Milliseconds from sending an edit of `feSpec.service.annotations` to seeing it on the
    /// Service. Edits go `together` at a time. With `bare`, the Service is edited directly.
    pub fn latencies(&self, count: usize, together: usize, bare: bool) -> Vec<f64> {
        let (changes, mark) = (
            self.ns.watch("Service"),
            json!({"mark": fastrand::u64(..).to_string()}),
        );
        let service = |n| format!("{}-fe-service", name(n));
        let send = |n| {
            let sent = Instant::now();
            match bare {
                true => self.ns.patch(
                    "Service",
                    &service(n),
                    json!({"metadata": {"annotations": mark}}),
                ),
                false => self.ns.patch(
                    KIND,
                    &name(n),
                    json!({"spec": {"feSpec": {"service": {"annotations": mark}}}}),
                ),
            };
            (service(n), sent)
        };
        let mut samples = Vec::new();
        for batch in (0..count).collect::<Vec<_>>().chunks(together) {
            // Alone means alone: the last edit's status is written first.
            std::thread::sleep(Duration::from_millis(100));
            let mut pending: BTreeMap<String, Instant> = std::thread::scope(|scope| {
                let share = |part: &[usize]| part.iter().copied().map(send).collect::<Vec<_>>();
                let senders: Vec<_> = batch
                    .chunks(batch.len().div_ceil(8))
                    .map(|part| scope.spawn(move || share(part)))
                    .collect();
                senders
                    .into_iter()
                    .flat_map(|sender| sender.join().unwrap())
                    .collect()
            });
            while !pending.is_empty() {
                let change = changes.until("an edit to arrive", |change| {
                    change.object["metadata"]["annotations"]["mark"] == mark["mark"]
                });
                samples.extend(
                    pending
                        .remove(name_of(&change.object))
                        .map(|sent| milliseconds(sent, change.at)),
                );
            }
        }
        samples
    }

    /// For each of `count` new clusters, milliseconds from seeing FE's pod ready to seeing BE's
    /// StatefulSet, or `None` if it is not there after five seconds.
    pub fn backend_delays(&self, count: usize) -> Vec<Option<f64>> {
        let (pods, sets) = (self.ns.watch("Pod"), self.ns.watch("StatefulSet"));
        let delay = |n| {
            let (name, fe, be) = (
                format!("late{n}"),
                format!("late{n}-fe-0"),
                format!("late{n}-be"),
            );
            self.nodes.set_fate(&fe, Fate::Unready);
            self.ns.create(with_login(&name));
            self.ns.wait("Pod", &fe, "FE to start", |pod| {
                pod["status"]["phase"] == "Running"
            });
            std::thread::sleep(Duration::from_millis(300));
            self.nodes.clear_fate(&fe);
            let is_ready =
                |pod: &Value| name_of(pod) == fe && condition(pod, "Ready")["status"] == "True";
            let ready = pods
                .until("FE to be ready", |change| is_ready(&change.object))
                .at;
            let next = || sets.next(Duration::from_secs(5).checked_sub(ready.elapsed())?);
            let created = std::iter::from_fn(next).find(|change| name_of(&change.object) == be)?;
            Some(milliseconds(ready, created.at))
        };
        (0..count).map(delay).collect()
    }

    /// Restarts it. Gives the seconds until it has reconciled as many times as there are clusters,
    /// and its writes by a second after that.
    pub fn restart(&self) -> (f64, usize) {
        let series = if self.is_peer {
            "controller_runtime_reconcile_total{"
        } else {
            "doris_operator_reconcile_runs_total"
        };
        self.operator.kill();
        let (writes, start) = (self.operator.writes().len(), Instant::now());
        self.operator.restart();
        let runs = || -> Option<f64> {
            let text = http_get(self.metrics, "/metrics")?.1;
            let value = |line: &str| {
                line.strip_prefix(series)?
                    .rsplit(' ')
                    .next()?
                    .parse::<f64>()
                    .ok()
            };
            Some(text.lines().filter_map(value).sum())
        };
        while runs().is_none_or(|runs| runs < self.size as f64) {
            assert!(
                start.elapsed() < PATIENCE * 3,
                "it never checked every cluster"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        let seconds = start.elapsed().as_secs_f64();
        std::thread::sleep(Duration::from_secs(1));
        (seconds, self.operator.writes().len() - writes)
    }
}
