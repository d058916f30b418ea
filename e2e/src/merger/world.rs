//! A fresh control plane, filled with groups and with Secrets that are in none.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::sleep;
use std::time::{Duration, Instant};

use kube::config::Kubeconfig;

use crate::harness::{Cluster, Controller, Namespace, Watch, http_get, name_of};
use crate::merger::{FROM, Secret, Secrets, value};

const SOURCES: [&str; 3] = ["a", "b", "c"];
const LONG_WAIT: Duration = Duration::from_secs(300);
/// A change that has had no effect for this long counts as lost, at this latency.
pub const LOST: Duration = Duration::from_secs(5);

pub struct World {
    watch: Watch,
    ns: Namespace,
    /// For bare writes. kmerge merges every primary again when a Secret that is in no group changes
    /// in a namespace that they take from, and that is not what is being measured.
    aside: (Namespace, Watch),
    pub cluster: Cluster,
    groups: usize,
    merged: BTreeSet<String>,
    unrelated: usize,
    /// The last number written to any Secret. Sources end in theirs, so a primary's end tells
    /// which changes it has taken in.
    serial: u64,
}

pub fn group_name(number: usize) -> String {
    format!("g{number:04}")
}

impl World {
    pub fn new() -> Self {
        let cluster = Cluster::start();
        let ns = cluster.namespace_named("groups");
        let aside = cluster.namespace_named("aside");
        Secret::plain("bare").apply(&aside);
        let aside = (aside.clone(), aside.watch("Secret"));
        Self {
            watch: ns.watch("Secret"),
            ns,
            aside,
            cluster,
            groups: 0,
            merged: BTreeSet::new(),
            unrelated: 0,
            serial: 0,
        }
    }

    /// Fills up to `total` groups, each of three sources of 1 kB and a primary, as text.
    ///
    /// Primaries name their namespace in `from`. Without it kmerge copies every Secret of the
    /// cluster for each merge, all at once, which could exhaust the machine's memory.
    pub fn add_groups(&mut self, total: usize) {
        self.ns
            .create_all((self.groups..total).map(group_name).flat_map(|group| {
                let source =
                    |name| Secret::source(&format!("{group}-{name}"), &group).with("k", text(0));
                let primary = Secret::primary(&group, &group)
                    .annotated(FROM, "groups")
                    .of_type("text")
                    .with("k", "");
                SOURCES
                    .map(source)
                    .into_iter()
                    .chain([primary])
                    .map(|secret| secret.0)
            }));
        self.groups = total;
    }

    /// Fills up to `total` Secrets of `size` bytes. A tenth are as `kubectl apply` leaves them, with
    /// their data again in an annotation. Those have a namespace of their own, so that a list has
    /// them side by side.
    pub fn add_unrelated(&mut self, total: usize, size: usize) {
        for (namespace, is_applied) in [("created", false), ("applied", true)] {
            let numbers = (self.unrelated..total).filter(|n| (n % 10 == 0) == is_applied);
            self.cluster
                .namespace_named(namespace)
                .create_all(numbers.map(|n| {
                    let mut bytes = vec![0; size];
                    fastrand::Rng::with_seed(n as u64).fill(&mut bytes);
                    let secret = Secret::plain(&format!("u{n}")).with("k", bytes);
                    if !is_applied {
                        return secret.0;
                    }
                    let copy = secret.0.to_string();
                    secret
                        .annotated("kubectl.kubernetes.io/last-applied-configuration", &copy)
                        .0
                }));
        }
        self.unrelated = total;
    }

    /// Waits until the watch has shown every primary merged.
    pub fn wait_until_merged(&mut self) {
        while self.merged.len() < self.groups {
            let is_merged = |merged: String| merged.len() == SOURCES.len() * text(0).len();
            let change = self.watch.until("the first merges", |change| {
                value(&change.object, "k").is_some_and(is_merged)
            });
            self.merged.insert(name_of(&change.object).to_owned());
        }
    }

    /// The time from a start to having checked every primary, by our metrics or the peer's log.
    /// `None` if it hung on the way.
    pub fn restart(&self, controller: &Controller, is_peer: bool) -> Option<Duration> {
        controller.kill();
        let (logged, start) = (controller.logs().len(), Instant::now());
        controller.restart();
        let checked = || {
            if is_peer {
                let log = controller.logs().split_off(logged);
                let names = log
                    .lines()
                    .filter_map(|line| line.split_once("update secret ")?.1.split(',').next());
                return Some(names.collect::<BTreeSet<_>>().len());
            }
            let (_, metrics) = http_get(controller.metrics_address, "/metrics")?;
            metrics
                .lines()
                .find_map(|line| line.strip_prefix("secret_merger_reconcile_runs_total "))?
                .parse()
                .ok()
        };
        let (mut count, mut progressed) = (0, start);
        while count < self.groups {
            // Before its first check, it is listing.
            if progressed.elapsed() > if count == 0 { LONG_WAIT } else { 2 * LOST } {
                return None;
            }
            sleep(Duration::from_millis(10));
            if let Some(now) = checked().filter(|now| *now > count) {
                (count, progressed) = (now, Instant::now());
            }
        }
        Some(start.elapsed())
    }

    /// The time for one unpaged list of every Secret's metadata, read to its end and not decoded.
    pub fn bare_list(&self) -> Duration {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime.unwrap().block_on(async {
            let file = Kubeconfig::read_from(self.cluster.kubeconfig()).unwrap();
            let config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await;
            let client = kube::Client::try_from(config.unwrap()).unwrap();
            let request =
                kube::core::Request::new("/api/v1/secrets").list_metadata(&Default::default());
            let start = Instant::now();
            let body = client.request_stream(request.unwrap()).await.unwrap();
            futures::io::copy_buf(body, &mut futures::io::sink())
                .await
                .unwrap();
            start.elapsed()
        })
    }

    /// Milliseconds from writing a Secret that is in no group to a watcher seeing it.
    pub fn bare_write(&mut self) -> f64 {
        let (ns, watch) = &self.aside;
        self.serial += 1;
        let (written, sent) = (text(self.serial), Instant::now());
        ns.set("bare", "k", &written);
        let seen = watch.until("a bare write", |change| {
            value(&change.object, "k").as_ref() == Some(&written)
        });
        (seen.at - sent).as_secs_f64() * 1000.0
    }

    /// Milliseconds from writing a source to a watcher seeing its primary follow.
    pub fn change(&mut self, group: &str) -> f64 {
        self.burst(&[group.to_owned()])[0]
    }

    /// The same for one change to each of `groups`, written in turn with no wait between.
    pub fn burst(&mut self, groups: &[String]) -> Vec<f64> {
        self.watch.drain();
        let mut pending = BTreeMap::new();
        for group in groups {
            self.serial += 1;
            pending.insert((group.clone(), self.serial), Instant::now());
            self.ns.set(&format!("{group}-c"), "k", text(self.serial));
        }
        let mut times = Vec::new();
        while !pending.is_empty()
            && let Some(change) = self.watch.next(LOST)
        {
            let name = name_of(&change.object).to_owned();
            let serial =
                value(&change.object, "k").and_then(|text| text.rsplit(' ').next()?.parse().ok());
            let reached = (name.clone(), 0)..=(name, serial.unwrap_or(0));
            times.extend(
                pending
                    .extract_if(reached, |_, _| true)
                    .map(|(_, sent)| change.at - sent),
            );
        }
        times.resize(groups.len(), LOST);
        times
            .iter()
            .map(|time| time.as_secs_f64() * 1000.0)
            .collect()
    }
}

fn text(serial: u64) -> String {
    format!("{serial:1000}")
}
