//! The queue of clusters, of both kinds. A pass has four steps, which `pass.rs` shows on one screen.
//!
//! ```text
//! observe ─▶ plan ─▶ apply ─▶ report
//! ```
//!
//! Each module imports only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `model` | A cluster as a list of groups of pods, whichever resource describes it |
//! | `observe` | Kubernetes objects and Doris's members, as one summary |
//! | `conf` | Doris's conf files |
//! | `plan` | Pure: the next writes and steps |
//! | `report` | Health, conditions, events and metrics |
//! | `kinds` | Each resource to the model, its pod templates, and its status back |
//! | `apply` | The writes, to the API server and to Doris |
//! | `pass` | The four steps. `other_queues` hands work on, and `load` limits large passes |

mod apply;
mod conf;
pub mod kinds;
mod load;
pub mod model;
pub mod observe;
mod other_queues;
mod pass;
pub mod plan;
mod report;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use common::Key;
use common::process::{Process, kind};
use common::retry::{Failure, Limits, Outcome, Queue};

use self::apply::StatusWriter;
use self::kinds::{ClusterKind, Raw, Stored};
use self::observe::{Caches, Fresh, Needs, Surveyor};
use self::report::{Announcer, Gauges};
use crate::api::disaggregated::DorisDisaggregatedCluster;
use crate::api::{DorisCluster, cluster_kinds};
use crate::backup::{self, Backups};
use crate::doris::{Client, Route};
use crate::passwords::PasswordQueue;
use crate::pod_monitor::PodMonitors;
use crate::reason::Reason;
use crate::users::Users;

struct Context {
    process: Process,
    caches: Caches,
    surveyor: Surveyor,

    gauges: Gauges,
    announcer: Announcer,
    backups: Arc<Backups>,
    passwords: Arc<PasswordQueue>,
    users: Arc<Users>,
    pod_monitors: Arc<PodMonitors>,
    clusters: Served<DorisCluster>,
    /// The disaggregated clusters. Empty until their CRD is installed and may be listed.
    disaggregated: Arc<OnceLock<Served<DorisDisaggregatedCluster>>>,
}

/// The resources of one kind of cluster.
struct Served<K: ClusterKind> {
    resources: Fresh<Stored<K>>,
    status: StatusWriter<K>,
}

impl<K: ClusterKind> Served<K> {
    /// Returns once all are listed.
    async fn start(process: &Process, queue: &Queue<Key>) -> Self {
        let wake = queue.clone();
        let keep = |raw: Raw<K>, _: Option<&Stored<K>>| Some(Stored::of(raw));
        let resources = Fresh::start(process, keep, move |key, _, _, is_news| {
            if is_news {
                wake.push(key.clone());
            }
        });
        resources.cache.ready().await;
        let status = StatusWriter::start(process, &resources, queue);
        Self { resources, status }
    }

    fn get(&self, key: &Key) -> Option<Arc<Stored<K>>> {
        let stored = self.resources.get(key);
        let stored = stored.filter(|stored| stored.meta.deletion_timestamp.is_none());
        if stored.is_none() {
            self.status.forget(key);
        }
        stored
    }
}

impl Context {
    async fn reconcile(&self, key: &Key) -> Result<Outcome, Failure> {
        let other = (self.disaggregated.get()).and_then(|kind| Some((kind, kind.get(key)?)));
        match (self.clusters.get(key), other) {
            (None, None) => self.forget(key).await,
            (Some(stored), None) => self.serve(&self.clusters, &stored).await,
            (None, Some((kind, other))) => match self.check_cluster_id(kind, &other).await {
                Ok(()) => self.serve(kind, &other).await,
                Err(refusal) => self.give_up(kind, &other, refusal).await,
            },
            // Two clusters of one name would both make the StatefulSet `<name>-fe`, so only the older
            // is served.
            (Some(stored), Some((kind, other))) => {
                if stored.meta.creation_timestamp <= other.meta.creation_timestamp {
                    self.refuse_name(kind, &other, "DorisCluster").await?;
                    self.serve(&self.clusters, &stored).await
                } else {
                    let holder = "DorisDisaggregatedCluster";
                    self.refuse_name(&self.clusters, &stored, holder).await?;
                    self.serve(kind, &other).await
                }
            }
        }
    }

    /// `shop/prod-lake` and `shop-prod/lake` have one `CLUSTER_ID`, under which a meta service keeps
    /// all of a cluster. The newer is not started.
    async fn check_cluster_id(
        &self,
        served: &Served<DorisDisaggregatedCluster>,
        stored: &Stored<DorisDisaggregatedCluster>,
    ) -> Result<(), Failure> {
        let key = Key::of(&stored.meta);
        let joined = format!("{}-{}", key.namespace, key.name);
        let splits = joined.match_indices('-');
        let mut namesakes = splits.map(|(at, _)| Key::new(&joined[..at], &joined[at + 1..]));
        let age = |it: &Stored<_>| (it.meta.creation_timestamp.clone(), Key::of(&it.meta));
        let is_older = |other: &Key| {
            let other = served.resources.get(other);
            other.is_some_and(|other| age(&other) < age(stored))
        };
        let Some(older) = namesakes.find(is_older) else {
            return Ok(());
        };
        let snapshot = self.caches.snapshot(&key, Needs::default()).await?;
        if snapshot.sets.contains_key(&format!("{}-fe", key.name)) {
            return Ok(());
        }
        let message =
            format!("metadata.name: it gives the same CLUSTER_ID as {older}; choose another");
        Err(Failure::retry(Reason::NameTaken, message))
    }

    async fn refuse_name<K: ClusterKind>(
        &self,
        served: &Served<K>,
        stored: &Stored<K>,
        holder: &str,
    ) -> Result<(), Failure> {
        let message = format!("metadata.name: an older {holder} has this name; choose another");
        let refusal = Failure::wait_for_user(Reason::NameTaken, message);
        match self.give_up(served, stored, refusal).await {
            Err(failure) if Reason::of(&failure) != Reason::NameTaken => Err(failure),
            _ => Ok(()),
        }
    }
}

/// Serves clusters, and runs the queues that they hand work to, until shutdown.
pub async fn run(process: &Process, route: Route, backup: backup::Args) -> anyhow::Result<()> {
    let fe_address = route.fe_address.first().cloned();
    let limits = Limits {
        concurrency: 16,
        first_retry: Duration::from_millis(50),
        longest_retry: Duration::from_secs(30),
        ..Limits::default()
    };
    let queue = Queue::new("reconcile", limits);
    let disaggregated = Arc::new(OnceLock::new());
    let serve_disaggregated = process.when_served(vec![kind::<DorisDisaggregatedCluster>()], {
        let (process, queue, slot) = (process.clone(), queue.clone(), Arc::clone(&disaggregated));
        async move {
            let served: Served<DorisDisaggregatedCluster> = Served::start(&process, &queue).await;
            let served = slot.get_or_init(|| served);
            // Passes that ran during the list did not see this kind.
            for (key, _) in served.resources.cache.all() {
                queue.push(key);
            }
        }
    });
    let start = async {
        let users = Users::start(process, fe_address.clone()).await;
        let told = Arc::clone(&users);
        tokio::join!(
            Caches::start(process, &queue, move |secret| told.secret_changed(secret)),
            async { users },
            Backups::start(process, backup, fe_address.clone(), &queue),
            Served::start(process, &queue),
            serve_disaggregated
        )
    };
    let Some((caches, users, backups, clusters, ())) =
        process.shutdown.run_until_cancelled(start).await
    else {
        return Ok(());
    };
    let context = Arc::new(Context {
        process: process.clone(),
        caches,
        users,
        backups,
        passwords: PasswordQueue::new(process, fe_address, &queue),
        pod_monitors: PodMonitors::new(process, &queue),
        surveyor: Surveyor::new(Arc::new(Client::new(route)), &process.client, &queue),

        gauges: Gauges::register(&process.metrics),
        announcer: Announcer::default(),
        clusters,
        disaggregated,
    });
    let reconcile = |key| {
        let context = Arc::clone(&context);
        async move { context.reconcile(&key).await }
    };
    tokio::join!(
        queue.run(process, cluster_kinds, reconcile),
        context.backups.run(),
        context.passwords.run(),
        context.users.run(),
        context.pod_monitors.run()
    );
    Ok(())
}
