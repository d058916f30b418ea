//! What the controller writes in a job's metadata, and what it remembers of a job.

use std::hash::{DefaultHasher, Hash, Hasher};

use common::Key;
use kube::{Resource, ResourceExt};

use crate::api::{Job, JobId, Schedule, State};
use crate::plan::Engine;
use crate::spark::application::Application;

/// Release 0.1 put this finalizer on each job. It is removed, as it would outlive the controller.
pub const FINALIZER: &str = "crd.theia.antrea.io/results";
/// The engine that a job was given. It is not in the status, because Theia's CRD would drop it.
pub const ENGINE: &str = "crd.theia.antrea.io/engine";
/// Set on a job that was accepted while theia-manager ran. See [`application_key`].
pub const BESIDE_THEIA: &str = "crd.theia.antrea.io/beside-theia";

/// The engine that the job was given. It has none if it is new, or if Theia started it.
pub fn engine(job: &Job) -> Option<Engine> {
    Engine::parse(job.annotations().get(ENGINE)?)
}

pub fn has_finalizer(job: &Job) -> bool {
    job.finalizers().iter().any(|name| name == FINALIZER)
}

pub fn is_beside_theia(job: &Job) -> bool {
    job.annotations().contains_key(BESIDE_THEIA)
}

/// Our jobs store their start time before they write any row.
pub fn may_have_rows(job: &Job) -> bool {
    let start = job.status.as_ref().and_then(|it| it.start_time.as_ref());
    start.is_some() || engine(job).is_none()
}

/// Whether the job needs no more work. Theia stores COMPLETED first, and the end time later.
pub fn is_over(job: &Job) -> bool {
    let end = job.status.as_ref().and_then(|it| it.end_time.as_ref());
    job.state() == State::Failed || (job.state() == State::Completed && end.is_some())
}

/// Where the job's SparkApplication is.
///
/// theia-manager follows the application `tad-<id>` of every job, in every namespace. It overwrites
/// the job's status, and deletes the application. So beside it, ours is called `tadc-<id>`.
pub fn application_key(job: &Job, id: &JobId) -> Key {
    let prefix = if is_beside_theia(job) { "tadc" } else { "tad" };
    let namespace = job.namespace().unwrap_or_default();
    Key::new(namespace, format!("{prefix}-{id}"))
}

/// The id in the name of a SparkApplication.
pub fn application_id(key: &Key) -> Option<JobId> {
    Application::job_id(key).or_else(|| JobId::parse(key.name.strip_prefix("tadc-")?))
}

/// What the cache holds of a job. Its size does not depend on the job's.
#[derive(Clone, Debug)]
pub struct Outline {
    pub uid: Option<String>,
    pub generation: Option<i64>,
    pub state: State,
    /// The id in the job's status.
    pub id: Option<JobId>,
    /// The id that the job asks for.
    pub natural_id: Option<JobId>,
    pub application: Option<Key>,
    /// The name of the schedule that owns it.
    pub schedule: Option<String>,
    pub error_hash: u64,
    /// Whether we gave the job an engine.
    pub is_accepted: bool,
    pub is_over: bool,
    pub is_deleted: bool,
    pub has_finalizer: bool,
    pub may_have_rows: bool,
}

impl Outline {
    pub fn of(job: &Job) -> Self {
        let mut error = DefaultHasher::new();
        (job.status.as_ref().map_or("", |status| &status.error_msg)).hash(&mut error);
        let mut owners = job.owner_references().iter();
        let schedule = owners.find(|owner| owner.kind == Schedule::kind(&()));
        Self {
            uid: job.uid(),
            generation: job.metadata.generation,
            state: job.state(),
            id: job.id(),
            natural_id: job.natural_id(),
            application: job.id().map(|id| application_key(job, &id)),
            // The API server does not limit the length of an owner's name, but no object has more.
            schedule: schedule.map(|owner| owner.name.chars().take(253).collect()),
            error_hash: error.finish(),
            is_accepted: engine(job).is_some(),
            is_over: is_over(job),
            is_deleted: job.metadata.deletion_timestamp.is_some(),
            has_finalizer: has_finalizer(job),
            may_have_rows: may_have_rows(job),
        }
    }
}
