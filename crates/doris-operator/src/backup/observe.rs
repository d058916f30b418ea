//! What a backup or a restore reads before its next step. Jobs are few, and must never act on an
//! old status, so their objects are read from the API server and not from a cache.

use std::collections::{BTreeMap, BTreeSet};

use common::retry::Failure;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client};

use crate::backup::api::{DatabaseStatus, MAX_DATABASES};
use crate::backup::model::{Job, JobResource, Keys, Label, Location, Task};
use crate::backup::sql::{self as sql, Direction, JobRow, SnapshotContents, SnapshotName};
use crate::doris::{Error, Fe};
use crate::names::is_object_name;

/// Tables and views by database.
pub type Tables = BTreeMap<String, BTreeSet<String>>;

pub enum JobView {
    /// For a backup that has not chosen its databases: those that it could take.
    Databases(Tables),
    /// For a restore that has not chosen its snapshots, while the repository is not its own.
    NoRepository,
    /// For such a restore once it is.
    Bucket(BucketView),
    /// For a job that works on a database.
    Database(DatabaseView),
    /// For a job whose databases have all ended.
    Nothing,
}

#[derive(Default)]
pub struct BucketView {
    /// Every whole snapshot that this operator made.
    pub all: Vec<(Label, SnapshotName)>,
    /// Those of the backup that the restore names.
    pub named: Vec<(Label, SnapshotContents)>,
    /// What exists in the databases that they could be restored into.
    pub existing: Tables,
}

#[derive(Default)]
pub struct DatabaseView {
    pub exists: bool,
    /// Whether the repository is the one that this job created.
    pub has_repository: bool,
    pub jobs: Vec<JobRow>,
    /// Read only with the repository, and while none of `jobs` runs.
    pub snapshot: Option<SnapshotContents>,
    /// Read only with `snapshot`.
    pub tables: BTreeSet<String>,
}

impl DatabaseView {
    pub fn last_job(&self, label: &str) -> Option<&JobRow> {
        self.jobs.iter().rfind(|row| row.label == label)
    }

    pub fn is_busy(&self) -> bool {
        self.jobs.iter().any(JobRow::is_running)
    }
}

pub async fn read_job<K: JobResource>(api: &Api<K>, name: &str) -> Result<Option<Job>, Failure> {
    if !is_object_name(name) {
        return Ok(None);
    }
    let found = api.get_opt(name).await;
    let found =
        found.map_err(|error| Failure::api(format!("reading {} {name}", K::KIND), &error))?;
    Ok(found.map(Into::into))
}

/// The keys for `location`, or `None` if it names no Secret.
pub async fn read_keys(
    client: &Client,
    namespace: &str,
    location: &Location,
) -> Result<Option<Keys>, Failure> {
    let Some(name) = &location.secret else {
        return Ok(None);
    };
    let found = Api::<Secret>::namespaced(client.clone(), namespace)
        .get_opt(name)
        .await;
    let found = found.map_err(|error| Failure::api(format!("reading Secret {name}"), &error))?;
    let secret = found.ok_or_else(|| {
        Failure::retry(
            "SecretNotFound",
            format!("s3.credentialsSecret: Secret {name} does not exist"),
        )
    })?;
    let keys = Keys::new(name, &secret.data.unwrap_or_default());
    keys.map(Some)
        .map_err(|why| Failure::retry("SecretInvalid", why))
}

pub async fn observe(fe: &mut Fe, job: &Job, keys: Option<&Keys>) -> Result<JobView, Error> {
    // This comes first because it needs ADMIN_PRIV. Without that, Doris hides databases in silence.
    let repository = sql::repository_id(fe).await?;
    let has_repository = repository.is_some() && repository == job.status.repository_id;
    let databases = sql::databases(fe).await?;

    if let Some(index) = job.status.current() {
        let database = &job.status.databases[index];
        let mut view = DatabaseView {
            exists: databases.contains(&database.name),
            // A cancellation must not depend on the bucket.
            has_repository: has_repository && !job.is_deleted(),
            ..DatabaseView::default()
        };
        fill(&mut view, fe, direction(job), database).await?;
        for (row, keys) in view.jobs.iter_mut().filter_map(|row| Some((row, keys?))) {
            keys.withhold(&mut row.error);
            keys.withhold(&mut row.task_error);
        }
        return Ok(JobView::Database(view));
    }
    Ok(match &job.task {
        _ if !job.status.databases.is_empty() || job.is_deleted() => JobView::Nothing,
        Task::Backup(spec) => {
            let wanted =
                |name: &&String| spec.databases.is_empty() || spec.databases.contains(name);
            // One more than the limit is enough to refuse.
            let names = databases.iter().filter(wanted).take(MAX_DATABASES + 1);
            JobView::Databases(tables_of(fe, names.collect()).await?)
        }
        Task::Restore(_) if !has_repository => JobView::NoRepository,
        Task::Restore(spec) => {
            let wanted = job.status.backup();
            let mut view = BucketView::default();
            for name in sql::snapshots(fe, None).await? {
                let Some(label) = Label::parse(&name.label) else {
                    continue;
                };
                if label.belongs_to(wanted) {
                    view.named
                        .push((label.clone(), sql::contents(fe, &name).await?));
                }
                view.all.push((label, name));
            }
            let renamed = spec.databases.iter().map(|database| database.target());
            let named = view.named.iter().map(|(_, snapshot)| &*snapshot.database);
            let targets: BTreeSet<&str> = renamed.chain(named).collect();
            let is_target = |name: &&String| targets.contains(name.as_str());
            view.existing = tables_of(fe, databases.iter().filter(is_target).collect()).await?;
            JobView::Bucket(view)
        }
    })
}

pub fn direction(job: &Job) -> Direction {
    match job.task {
        Task::Backup(_) => Direction::Backup,
        Task::Restore(_) => Direction::Restore,
    }
}

async fn fill(
    view: &mut DatabaseView,
    fe: &mut Fe,
    direction: Direction,
    database: &DatabaseStatus,
) -> Result<(), Error> {
    if view.exists {
        view.jobs = sql::jobs(fe, direction, &database.name).await?;
    }
    if !view.has_repository || view.is_busy() {
        return Ok(());
    }
    // A job that was cancelled has its cause in its row. The bucket may well be unreadable then.
    let last = view.last_job(&database.snapshot);
    if direction == Direction::Backup && last.is_some_and(|row| !row.is_finished()) {
        return Ok(());
    }
    if let Some(name) = sql::snapshots(fe, Some(&database.snapshot)).await?.first() {
        view.snapshot = Some(sql::contents(fe, name).await?);
        if view.exists {
            view.tables = sql::tables(fe, &database.name).await?;
        }
    }
    Ok(())
}

async fn tables_of(fe: &mut Fe, databases: Vec<&String>) -> Result<Tables, Error> {
    let mut tables = Tables::new();
    for database in databases {
        tables.insert(database.clone(), sql::tables(fe, database).await?);
    }
    Ok(tables)
}
