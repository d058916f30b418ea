//! The controller: its watches, its queue, and one short file for each kind of pass.

mod backups;
mod cluster;
mod errands;
mod extras;
mod load;
mod passwords;
mod pod_monitor;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use common::Key;
use common::process::{Process, ProcessArgs, kind};
use common::retry::{Failure, Limits, Outcome, Queue};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service};

use self::backups::Backups;
use self::errands::Errands;
use crate::api::disaggregated::DorisDisaggregatedCluster;
use crate::api::{DorisCluster, cluster_kinds};
use crate::apply::StatusWriter;
use crate::doris::{Address, Client, Route};
use crate::kinds::{ClusterKind, Raw, Stored};
use crate::observe::{Caches, Fresh, Surveyor};
use crate::report::{Announcer, Gauges};

/// Apache's operator's, so that the two never act at once.
const LEASE: &str = "e1370669.selectdb.com";

struct Context {
    process: Process,
    caches: Caches,
    surveyor: Surveyor,
    large_passes: load::Turns,
    gauges: Gauges,
    announcer: Announcer,
    fe_address: Option<Address>,
    backups: Arc<Backups>,
    passwords: Errands<passwords::Request>,
    pod_monitors: Errands<pod_monitor::Request>,
    monitored: pod_monitor::Monitored,
    clusters: Served<DorisCluster>,
    /// Empty until its CRD is installed and may be listed.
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
        let resources = Fresh::start(process, 50, keep, move |key, _, _, is_news| {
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
            (None, Some((kind, other))) => self.serve(kind, &other).await,
            // Both would make the StatefulSet `<name>-fe`, so only the older is served.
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

    async fn refuse_name<K: ClusterKind>(
        &self,
        served: &Served<K>,
        stored: &Stored<K>,
        holder: &str,
    ) -> Result<(), Failure> {
        let message = format!("metadata.name: an older {holder} has this name; choose another");
        let refusal = Failure::wait_for_user("NameTaken", message);
        match self.give_up(served, stored, refusal).await {
            Err(failure) if failure.reason != "NameTaken" => Err(failure),
            _ => Ok(()),
        }
    }
}

/// Runs until shutdown.
pub async fn run(args: &ProcessArgs, route: Route) -> anyhow::Result<()> {
    let process = Process::start("doris-operator", LEASE, args).await?;
    process.require::<DorisCluster>().await?;
    tokio::try_join!(
        process.require::<StatefulSet>(),
        process.require::<Service>(),
        process.require::<Pod>(),
        process.require::<PersistentVolumeClaim>(),
        process.require::<HorizontalPodAutoscaler>(),
        process.require::<ConfigMap>(),
        process.require::<Secret>(),
    )?;
    process.lead(lead(&process, route)).await
}

async fn lead(process: &Process, route: Route) -> anyhow::Result<()> {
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
        tokio::join!(
            Caches::start(process, &queue),
            Backups::start(process, fe_address.clone(), &queue),
            Served::start(process, &queue),
            serve_disaggregated
        )
    };
    let Some((caches, backups, clusters, ())) = process.shutdown.run_until_cancelled(start).await
    else {
        return Ok(());
    };
    let context = Arc::new(Context {
        process: process.clone(),
        caches,
        fe_address,
        backups,
        passwords: Errands::new("password", &queue),
        pod_monitors: Errands::new("pod_monitor", &queue),
        monitored: pod_monitor::Monitored::default(),
        surveyor: Surveyor::new(Arc::new(Client::new(route)), &process.client, &queue),
        large_passes: load::Turns::default(),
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
        context.run_extras()
    );
    Ok(())
}
