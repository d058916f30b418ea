//! One pass over a DorisBackup or a DorisRestore.

use std::sync::Arc;
use std::time::Duration;

use common::retry::{Failure, Outcome};
use common::{Key, lock, status, timetable};
use jiff::Timestamp;
use kube::Api;

use super::Backups;
use crate::api::DorisCluster;
use crate::backup::admission::{ClusterState, Ticket};
use crate::backup::api::{DorisBackup, JobPhase, RestoreSpec};
use crate::backup::apply;
use crate::backup::bucket::Bucket;
use crate::backup::model::{Job, JobResource, Location, Task, repository_of_guest};
use crate::backup::observe::{Storage, observe, read_job, read_keys};
use crate::backup::plan::{self as plan, Step};
use crate::doris::Fe;
use crate::leader::lead;
use crate::names::is_object_name;
use crate::reason::Reason;

/// The pause between two steps. It keeps a statement that has no effect from becoming a hot loop.
const NEXT_STEP: Duration = Duration::from_millis(100);

const WHILE_QUEUED: Duration = Duration::from_secs(300);

/// Why a pass ends before it has a connection to Doris.
enum Halt {
    Step(Step),
    Failure(Failure),
}

impl Backups {
    pub(super) async fn job_pass<K: JobResource>(
        self: Arc<Self>,
        key: Key,
    ) -> Result<Outcome, Failure> {
        let api = Api::<K>::namespaced(self.process.client.clone(), &key.namespace);
        let job = read_job(&api, &key.name).await?;
        // A deleted job gives up its turn at once. That frees a cluster whose FE needs a rollout to answer.
        let active = job
            .as_ref()
            .filter(|job| !job.status.phase().has_ended() && !job.is_deleted());
        self.leave::<K>(&key, active.map(Ticket::of).as_ref());
        let Some(mut job) = job else {
            return Ok(Outcome::Settled);
        };
        let old = job.status.clone();
        let step = match old.phase() {
            JobPhase::Running => self.go_on(&mut job).await,
            JobPhase::Pending if !job.is_deleted() => self.begin(&api, &mut job).await,
            _ => Ok(Step::Release),
        };
        let step = match step {
            Ok(step) | Err(Halt::Step(step)) => step,
            Err(Halt::Failure(failure)) => return Err(failure),
        };

        let news = plan::report(&mut job, &step, status::now());
        apply::store(&api, &mut job, &old).await?;
        let events = &self.process.events;
        match news {
            Some((note, true)) => events.warning::<K>(&job.meta, note.reason, &note.message),
            Some((note, false)) => events.normal::<K>(&job.meta, note.reason, &note.message),
            None => {}
        }
        Ok(match step {
            Step::Complete(_) | Step::Fail(_) | Step::Release => {
                self.leave::<K>(&key, None);
                apply::set_finalizer(&api, &mut job, false).await?;
                Outcome::Settled
            }
            // A job is woken when its turn comes, so a long queue costs no more for each job than a
            // short one.
            Step::Wait(note) if note.reason == Reason::Queued => {
                let deadline = plan::deadline(&job).map(timetable::wait_until);
                Outcome::LookAgain(
                    deadline
                        .unwrap_or(WHILE_QUEUED)
                        .clamp(NEXT_STEP, WHILE_QUEUED),
                )
            }
            Step::Wait(_) | Step::Stall(_) | Step::Yield => Outcome::LookAgain(poll_interval(&job)),
            _ => Outcome::LookAgain(NEXT_STEP),
        })
    }

    /// A pending job asks for its turn only when it has all else that it needs.
    async fn begin<K: JobResource>(&self, api: &Api<K>, job: &mut Job) -> Result<Step, Halt> {
        let named = match &job.task {
            Task::Restore(RestoreSpec {
                backup_name: Some(name),
                ..
            }) => {
                let backups = Api::<DorisBackup>::namespaced(
                    self.process.client.clone(),
                    &job.cluster().namespace,
                );
                read_job(&backups, name).await.map_err(Halt::Failure)?
            }
            _ => None,
        };
        let named_backup = named.is_some();
        let needs = async {
            let (source, location) =
                plan::source(job, named.as_ref()).map_err(|step| Halt::Step(*step))?;
            let storage = self.storage(job, location).await?;
            if !lock(&self.admission).is_behind(&job.cluster(), &Ticket::of(job)) {
                self.connect(job).await?.0.close().await;
            }
            Ok((source, storage))
        };
        let needs: Result<_, Halt> = needs.await;
        if let Some(step) = plan::overdue(job, Timestamp::now()) {
            return Ok(step);
        }
        let (mut source, storage) =
            needs.inspect_err(|_| self.leave::<K>(&Key::of(&job.meta), None))?;
        if let Err(note) = lock(&self.admission).ask(&job.cluster(), Ticket::of(job)) {
            self.clusters.push(job.cluster());
            return Ok(Step::Wait(note));
        }
        let is_guest = self.cluster_state(job).await?.is_guest;
        let own = is_guest.then(|| repository_of_guest(&job.cluster()));
        source.repository = match (&job.task, source.repository.take(), &storage.bucket) {
            (Task::Backup(_), ..) => own,
            (_, named, _) if named.is_some() || named_backup => named,
            (.., Ok(bucket)) => bucket.find_repository(&source.backup).await.or(own),
            (.., Err(_)) => own,
        };
        apply::set_finalizer(api, job, true)
            .await
            .map_err(Halt::Failure)?;
        Ok(plan::begin(&mut job.status, source, status::now()))
    }

    async fn go_on(&self, job: &mut Job) -> Result<Step, Halt> {
        let (_, location) = plan::source(job, None).map_err(|step| Halt::Step(*step))?;
        let (mut fe, master) = self.connect(job).await?;
        let storage = self.storage(job, location).await?;
        let step = match self.repositories.hold(&master) {
            Some(_hold) => match self.take_step(&mut fe, job, &storage).await? {
                // The repository is used at once, before another cluster's job can replace it.
                Step::CreateRepository => self.take_step(&mut fe, job, &storage).await?,
                step => step,
            },
            None => Step::Yield,
        };
        fe.close().await;
        Ok(step)
    }

    async fn take_step(&self, fe: &mut Fe, job: &mut Job, storage: &Storage) -> Result<Step, Halt> {
        let keys = storage.keys.as_ref();
        let step = match observe(fe, job, storage).await {
            Ok(view) => plan::plan(job, &view, Timestamp::now()),
            Err(error) => return Ok(plan::after_error(job, None, &error, keys, Timestamp::now())),
        };
        lead(&self.process.fence).map_err(Halt::Failure)?;
        Ok(
            match apply::send(fe, &step, job, storage, &self.repositories).await {
                Ok(()) => step,
                Err(error) => plan::after_error(job, Some(&step), &error, keys, Timestamp::now()),
            },
        )
    }

    async fn storage(&self, job: &Job, location: Location) -> Result<Storage, Halt> {
        // A cancellation needs no keys, and says nothing that could hold one.
        if job.is_deleted() {
            return Ok(Storage {
                location,
                keys: None,
                bucket: Err(String::new()),
            });
        }
        let keys = read_keys(&self.process.client, &job.cluster().namespace, &location).await;
        let keys = keys.map_err(|failure| Halt::Step(Step::Stall(failure.into())))?;
        let bucket = Bucket::open(location.clone(), keys.clone(), &self.role_endpoints);
        Ok(Storage {
            location,
            keys,
            bucket,
        })
    }

    /// Connects to the master, with the login that the cluster's last pass found. Gives its host too.
    async fn connect(&self, job: &Job) -> Result<(Fe, String), Halt> {
        let cluster = job.cluster();
        let state = self.cluster_state(job).await?;
        let login = state.login.map_err(|why| {
            Halt::Step(Step::stall(
                Reason::NoLogin,
                format!("cluster {}: {why}", cluster.name),
            ))
        })?;
        match Fe::master(&login, self.fe_address.as_ref()).await {
            Ok((fe, frontends)) => {
                let master = frontends.into_iter().find(|node| node.master);
                Ok((fe, master.unwrap_or_default().address.host))
            }
            Err(error) => Err(Halt::Step(Step::stall(error.reason(), error.to_string()))),
        }
    }

    async fn cluster_state(&self, job: &Job) -> Result<ClusterState, Halt> {
        let cluster = job.cluster();
        let (name, known) = (&cluster.name, || lock(&self.admission).state(&cluster));
        if let Some(state) = known() {
            return Ok(state);
        }
        if !is_object_name(name) {
            return Err(Halt::Step(Step::fail(
                Reason::InvalidSpec,
                "spec.clusterName must be the name of a DorisCluster",
            )));
        }
        let api = Api::<DorisCluster>::namespaced(self.process.client.clone(), &cluster.namespace);
        let found = api.get_metadata_opt(name).await;
        let found = found.map_err(|error| {
            Halt::Failure(Failure::api(format!("reading DorisCluster {name}"), &error))
        })?;
        if found.is_none_or(|cluster| cluster.metadata.deletion_timestamp.is_some()) {
            return Err(Halt::Step(match job.status.phase() {
                JobPhase::Pending => Step::stall(
                    Reason::ClusterNotFound,
                    format!("spec.clusterName: DorisCluster {name} does not exist"),
                ),
                _ => Step::fail(
                    Reason::ClusterNotFound,
                    format!("DorisCluster {name} was deleted"),
                ),
            }));
        }
        // The operator has usually just started, and the cluster's first pass is about to end.
        for _ in 0..50 {
            tokio::time::sleep(NEXT_STEP).await;
            if let Some(state) = known() {
                return Ok(state);
            }
        }
        Err(Halt::Step(Step::wait(
            Reason::WaitingForCluster,
            format!("cluster {name} has not been examined yet: see its conditions"),
        )))
    }

    fn leave<K: JobResource>(&self, key: &Key, keep: Option<&Ticket>) {
        let freed = lock(&self.admission).leave(K::KIND, key, keep);
        freed
            .into_iter()
            .for_each(|cluster| self.clusters.push(cluster));
    }
}

/// A young job is looked at every second, and one that has taken minutes every 15 seconds.
fn poll_interval(job: &Job) -> Duration {
    let since = job
        .meta
        .deletion_timestamp
        .as_ref()
        .or(job.status.start_time.as_ref())
        .or(job.meta.creation_timestamp.as_ref());
    let age = since.map(|time| Timestamp::now().duration_since(time.0).unsigned_abs());
    (age.unwrap_or_default() / 20).clamp(Duration::from_secs(1), Duration::from_secs(15))
}
