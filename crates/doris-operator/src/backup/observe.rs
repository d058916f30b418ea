//! What a backup or a restore reads before its next step. Jobs are few, and must never act on an
//! old status, so their objects are read from the API server and not from a cache.

use std::collections::{BTreeMap, BTreeSet};

use common::retry::Failure;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client};

use crate::backup::api::{DatabaseStatus, MAX_DATABASES};
use crate::backup::bucket::Bucket;
use crate::backup::definitions::{self, Definitions};
use crate::backup::model::{Job, JobResource, Keys, Label, Location, SCRATCH, Task};
use crate::backup::sql::{self as sql, Direction, JobRow, SnapshotContents, SnapshotName};
use crate::doris::{Error, Fe, Node};
use crate::names::is_object_name;
use crate::reason::Reason;

/// Tables and views by database.
pub type Tables = BTreeMap<String, BTreeSet<String>>;

pub enum JobView {
    /// The databases that a backup could take, while it has not chosen any.
    Databases(Tables),
    /// The repository is not yet that of the restore, which has not chosen its snapshots.
    NoRepository,
    /// What the bucket holds, for a restore that has its repository and has not chosen its snapshots.
    Bucket(BucketView),
    /// The state of the database that the job works on.
    Database(Box<DatabaseView>),
    /// One scratch database of a verification that is over.
    Scratch(String),
    /// There is nothing to see, as all of the job's databases have ended.
    Nothing,
}

#[derive(Default)]
pub struct BucketView {
    /// Every whole snapshot that this operator made.
    pub all: Vec<(Label, SnapshotName)>,
    /// The snapshots of the backup that the restore names.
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
    /// Read only with `snapshot`: our file beside it, if that can be had.
    pub saved: Option<Definitions>,
    /// In a backup: the partitions that exist and are not in `snapshot`, as `table (partition)`. With
    /// `saved`, only those that existed before it too.
    pub lacking: Vec<String>,
    /// The cluster's backends. Only a restore reads them.
    pub backends: Vec<Node>,
    /// After Doris has refused to overwrite a colocated table: each such table, with its group.
    pub colocated: BTreeMap<String, String>,
}

/// How a job reaches its bucket.
pub struct Storage {
    pub location: Location,
    pub keys: Option<Keys>,
    /// The operator's own way there, or why it has none. Doris may have one all the same.
    pub bucket: Result<Bucket, String>,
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
            Reason::SecretNotFound,
            format!("s3.credentialsSecret: Secret {name} does not exist"),
        )
    })?;
    let keys = Keys::new(name, &secret.data.unwrap_or_default());
    keys.map(Some)
        .map_err(|why| Failure::retry(Reason::SecretInvalid, why))
}

pub async fn observe(fe: &mut Fe, job: &Job, storage: &Storage) -> Result<JobView, Error> {
    let (keys, name) = (storage.keys.as_ref(), &storage.location.repository);
    // The question for the repository comes first because it needs ADMIN_PRIV. Without that, Doris
    // hides databases in silence.
    let repository = sql::repository_id(fe, name).await?;
    let has_repository = repository.is_some() && repository == job.status.repository_id;
    let databases = sql::databases(fe).await?;
    let scratch = job
        .scratch()
        .and_then(|start| databases.iter().find(|it| it.starts_with(&start)));

    if let Some(index) = job.status.current() {
        let database = &job.status.databases[index];
        let mut view = DatabaseView {
            exists: databases.contains(&database.name),
            // A cancellation must not depend on the bucket.
            has_repository: has_repository && !job.is_deleted(),
            ..DatabaseView::default()
        };
        fill(&mut view, fe, direction(job), database, storage).await?;
        if let Some(name) = scratch.filter(|_| job.is_deleted() && !view.is_busy()) {
            return Ok(JobView::Scratch(name.clone()));
        }
        for (row, keys) in view.jobs.iter_mut().filter_map(|row| Some((row, keys?))) {
            keys.withhold(&mut row.error);
            keys.withhold(&mut row.task_error);
        }
        return Ok(JobView::Database(Box::new(view)));
    }
    if let Some(name) = scratch.filter(|_| job.is_deleted() || job.status.differences.is_some()) {
        return Ok(JobView::Scratch(name.clone()));
    }
    Ok(match &job.task {
        _ if !job.status.databases.is_empty() || job.is_deleted() => JobView::Nothing,
        Task::Backup(spec) => {
            let wanted = |name: &&String| match spec.databases.is_empty() {
                true => !name.starts_with(SCRATCH),
                false => spec.databases.contains(name),
            };
            // One more than the limit is enough to refuse.
            let names = databases.iter().filter(wanted).take(MAX_DATABASES + 1);
            JobView::Databases(tables_of(fe, names.collect()).await?)
        }
        Task::Restore(_) if !has_repository => JobView::NoRepository,
        Task::Restore(spec) => {
            let wanted = job.status.backup();
            let mut view = BucketView::default();
            let repository = name;
            for name in sql::snapshots(fe, repository, None).await? {
                let Some(label) = Label::parse(&name.label) else {
                    continue;
                };
                if label.belongs_to(wanted) {
                    view.named
                        .push((label.clone(), sql::contents(fe, repository, &name).await?));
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
    storage: &Storage,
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
    if last.is_some_and(|row| sql::is_colocated(&row.error)) {
        view.colocated = definitions::colocated(fe, &database.name).await?;
    }
    let repository = &storage.location.repository;
    let Some(name) = sql::snapshots(fe, repository, Some(&database.snapshot))
        .await?
        .pop()
    else {
        return Ok(());
    };
    let snapshot = sql::contents(fe, repository, &name).await?;
    if let Ok(bucket) = &storage.bucket {
        view.saved = bucket.read_definitions(&name.label).await.ok().flatten();
    }
    if view.exists {
        view.tables = sql::tables(fe, &database.name).await?;
    }
    match direction {
        Direction::Backup => view.lacking = lacking(fe, &snapshot, view.saved.as_ref()).await?,
        Direction::Restore => view.backends = fe.backends().await?,
    }
    view.snapshot = Some(snapshot);
    Ok(())
}

/// Doris leaves out a partition that is truncated or replaced during the snapshot, and still finishes.
async fn lacking(
    fe: &mut Fe,
    snapshot: &SnapshotContents,
    saved: Option<&Definitions>,
) -> Result<Vec<String>, Error> {
    let mut lacking = Vec::new();
    for (table, held) in &snapshot.partitions {
        let before = saved.map(|it| it.objects.get(table).map(|table| &table.partitions));
        let is_due = |name: &String| {
            !held.contains(name)
                && before.is_none_or(|it| it.is_some_and(|it| it.contains_key(name)))
        };
        if before.is_some_and(|it| !it.is_some_and(|it| it.keys().any(is_due))) {
            continue;
        }
        match definitions::partitions(fe, &snapshot.database, table).await {
            Err(error) if error.is_gone() => {}
            now => lacking.extend(
                now?.into_keys()
                    .filter(is_due)
                    .map(|name| format!("{table} ({name})")),
            ),
        }
    }
    Ok(lacking)
}

async fn tables_of(fe: &mut Fe, databases: Vec<&String>) -> Result<Tables, Error> {
    let mut tables = Tables::new();
    for database in databases {
        tables.insert(database.clone(), sql::tables(fe, database).await?);
    }
    Ok(tables)
}
