//! The watches and queues of DorisBackups, DorisRestores and DorisScheduledBackups.
//!
//! ```text
//! schedule ──creates──▶ backup ─┐                ┌── held_by, before its pass plans
//!                       restore ┴─▶ Admission ◀──┴── cluster_passed, when its pass ends
//! ```

mod admission;
pub mod api;
mod apply;
mod bucket;
mod bucket_client;
mod definitions;
mod gauges;
mod job;
mod model;
mod observe;
mod plan;
mod repository;
mod schedule;
mod sql;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use common::process::{Process, kind};
use common::retry::{Limits, Queue};
use common::watch::{Cache, Watch};
use common::{Key, lock};
use kube::core::{DeserializeGuard, PartialObjectMeta};

pub use self::admission::ClusterState;
use self::admission::{Admission, Ticket};
use self::api::{DorisBackup, DorisRestore, DorisScheduledBackup, JobPhase};
use self::gauges::Gauges;
use self::model::{Job, JobKind, JobResource};
use self::plan::schedule::{outline, schedule_of};
use crate::doris::Address;

#[derive(clap::Args)]
#[group(id = "backup")]
pub struct Args {
    /// An S3 endpoint besides Amazon's at which retention may use the operator's own AWS role; repeatable
    #[arg(long, value_name = "URL", value_parser = parse_endpoint)]
    role_endpoint: Vec<String>,
}

fn parse_endpoint(text: &str) -> Result<String, &'static str> {
    model::origin(text).ok_or("it must be a URL such as https://s3.example.com, with no path")
}

pub struct Backups {
    role_endpoints: Vec<String>,
    process: Process,
    fe_address: Option<Address>,
    admission: Mutex<Admission>,
    repositories: repository::Repositories,
    clusters: Queue<Key>,
    backups: Queue<Key>,
    restores: Queue<Key>,
    schedules: Queue<Key>,
    /// Set once the watches run.
    known_restores: OnceLock<Cache<Summary>>,
    gauges: Gauges,
}

/// What is cached of a job.
struct Summary {
    phase: JobPhase,
    /// The whole job, which is kept only while it has not ended.
    unended: Option<Box<Job>>,
    has_finalizers: bool,
    schedule: Option<String>,
}

impl Backups {
    /// Returns once every running job holds its cluster again. Call it before any cluster's pass.
    pub async fn start(
        process: &Process,
        args: Args,
        fe_address: Option<Address>,
        clusters: &Queue<Key>,
    ) -> Arc<Self> {
        let limits = Limits {
            concurrency: 256,
            per_namespace: 16,
            // Doris lists the whole repository for some statements.
            deadline: Duration::from_secs(1800),
            longest_retry: Duration::from_secs(30),
            ..Limits::default()
        };
        let backups = Arc::new(Self {
            role_endpoints: args.role_endpoint,
            process: process.clone(),
            fe_address,
            admission: Mutex::default(),
            repositories: repository::Repositories::default(),
            clusters: clusters.clone(),
            backups: Queue::new("backup", limits),
            restores: Queue::new("restore", limits),
            // A pass that is cut off in a long deletion goes on from there.
            schedules: Queue::new(
                "backup_schedule",
                Limits {
                    concurrency: 32,
                    per_namespace: 4,
                    ..Limits::default()
                },
            ),
            known_restores: OnceLock::new(),
            gauges: Gauges::register(&process.metrics),
        });
        let kinds = vec![
            kind::<DorisBackup>(),
            kind::<DorisRestore>(),
            kind::<DorisScheduledBackup>(),
        ];
        let watch = Arc::clone(&backups).watch();
        process.when_served(kinds, watch).await;
        backups
    }

    /// Runs until shutdown.
    pub async fn run(self: &Arc<Self>) {
        let (process, this) = (&self.process, || Arc::clone(self));
        let backup = |key| this().job_pass::<DorisBackup>(key);
        let restore = |key| this().job_pass::<DorisRestore>(key);
        let schedule = |key| this().schedule_pass(key);
        tokio::join!(
            (self.backups).run(process, |_| vec![kind::<DorisBackup>()], backup),
            (self.restores).run(process, |_| vec![kind::<DorisRestore>()], restore),
            (self.schedules).run(process, |_| vec![kind::<DorisScheduledBackup>()], schedule),
        );
    }

    /// Why `cluster` may begin no scale-in or rollout.
    pub fn held_by(&self, cluster: &Key) -> Option<String> {
        lock(&self.admission).held_by(cluster)
    }

    /// Tells what a pass over `cluster` found. Jobs are admitted only here.
    pub fn cluster_passed(&self, cluster: &Key, state: ClusterState) {
        if let Some(ticket) = lock(&self.admission).cluster_passed(cluster, state) {
            self.queue(ticket.kind).push(ticket.job);
        }
    }

    pub fn cluster_gone(&self, cluster: &Key) {
        lock(&self.admission).cluster_gone(cluster);
        self.repositories.forget(cluster);
    }

    fn queue(&self, kind: JobKind) -> &Queue<Key> {
        match kind {
            JobKind::Backup => &self.backups,
            JobKind::Restore => &self.restores,
        }
    }

    async fn watch(self: Arc<Self>) {
        let queue = self.schedules.clone();
        let watch = Watch::<PartialObjectMeta<DorisScheduledBackup>>::new(&self.process);
        let version = |schedule: PartialObjectMeta<_>| {
            Some((schedule.metadata.uid, schedule.metadata.generation))
        };
        watch.start(version, move |key, old, new| {
            if old != new {
                queue.push(key.clone());
            }
        });
        let (_, restores) = tokio::join!(
            self.watch_jobs::<DorisBackup>(),
            self.watch_jobs::<DorisRestore>()
        );
        let _ = self.known_restores.set(restores);
    }

    async fn watch_jobs<K: JobResource>(&self) -> Cache<Summary> {
        let (queue, schedules) = (self.queue(K::KIND).clone(), self.schedules.clone());
        let summary = |object: DeserializeGuard<K>| {
            let unreadable = |error: &_| tracing::warn!("a {} cannot be read: {error}", K::KIND);
            let job: Job = object.0.inspect_err(unreadable).ok()?.into();
            Some(Summary {
                phase: job.status.phase(),
                has_finalizers: job.meta.finalizers.iter().flatten().next().is_some(),
                schedule: schedule_of(&job).cloned(),
                unended: (!job.status.phase().has_ended()).then(|| Box::new(outline(job))),
            })
        };
        let cache = Watch::new(&self.process).start(summary, move |key, old, new| {
            let both = || old.into_iter().chain(new);
            let has_work = |job: &Summary| !job.phase.has_ended() || job.has_finalizers;
            // A job's own writes need no pass: each pass says when the next is due.
            let identity = |job: &Summary| {
                job.unended
                    .as_ref()
                    .map(|job| (job.meta.uid.clone(), job.is_deleted()))
            };
            if both().any(has_work) && old.map(identity) != new.map(identity) {
                queue.push(key.clone());
            }
            if old.map(|job| (job.phase.has_ended(), &job.schedule))
                != new.map(|job| (job.phase.has_ended(), &job.schedule))
            {
                for name in both().filter_map(|job| job.schedule.as_ref()) {
                    schedules.push(Key::new(&key.namespace, name));
                }
            }
        });
        cache.ready().await;
        for (_, summary) in cache.all() {
            if let Some(job) = summary
                .unended
                .as_ref()
                .filter(|job| summary.phase == JobPhase::Running && !job.is_deleted())
            {
                lock(&self.admission).resume(&job.cluster(), Ticket::of(job));
            }
        }
        cache
    }
}
