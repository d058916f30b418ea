//! The stand-in FE's databases, repositories and jobs. Snapshots go to a real bucket, in Doris's
//! layout. A table holds one line of text. A job moves one state each time that it is shown.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Keys, Store};
use crate::fe::replies::{self, Cells, denied, split, table};
use crate::fe::wire::Reply;

/// By database and table, what the table holds.
pub type Databases = BTreeMap<String, BTreeMap<String, String>>;

const MD5: &str = "b93127594c2485e76bbc02d5f1ad0c18";
const TIMESTAMP: &str = "2026-12-25-14-54-26";

#[derive(Default)]
pub struct Catalog {
    /// A table whose name starts with `mv_` is a materialized view, which no snapshot holds.
    pub databases: Databases,
    /// Jobs stay in `UPLOADING` or `DOWNLOADING`.
    pub hold: bool,
    /// The same, with this error from every backend.
    pub task_error: Option<String>,
    /// So many of the next snapshots lack every partition, as if it had been truncated meanwhile.
    pub truncations: usize,
    /// Every change that was accepted, as its verb and its first name.
    pub changes: Vec<String>,
    repositories: BTreeMap<String, Repository>,
    jobs: Vec<Job>,
    last_id: u64,
}

#[derive(Clone)]
struct Repository {
    id: u64,
    name: String,
    folder: String,
    store: Store,
}

struct Job {
    id: u64,
    label: String,
    database: String,
    repository: Repository,
    /// What a restore will write. `None` for a backup.
    restored: Option<BTreeMap<String, String>>,
    excluded: Vec<String>,
    state: &'static str,
    error: Option<String>,
}

impl Job {
    fn is_running(&self) -> bool {
        !matches!(self.state, "FINISHED" | "CANCELLED")
    }

    fn cancel(&mut self, cause: &str) {
        (self.state, self.error) = ("CANCELLED", Some(cause.to_owned()));
    }
}

impl Repository {
    fn files(&self, label: &str) -> Result<Vec<String>, String> {
        self.store.list(&format!("{}/__ss_{label}", self.folder))
    }

    fn info(&self, label: &str, timestamp: &str) -> Result<Value, String> {
        let path = format!("{}/__ss_{label}/__info_{timestamp}", self.folder);
        if !self.files(label)?.contains(&format!("{path}.{MD5}")) {
            return Err(format!(
                "Expected one file with path: s3://backups/{path}. get: 0"
            ));
        }
        Ok(serde_json::from_str(&self.store.get(&format!("{path}.{MD5}"))?).unwrap())
    }

    fn content(&self, label: &str, table: &str) -> String {
        format!(
            "{}/__ss_{label}/__ss_content/__db_1/__tbl_{table}/0.dat",
            self.folder
        )
    }

    fn upload(
        &self,
        job: &Job,
        tables: &BTreeMap<String, String>,
        whole: bool,
    ) -> Result<(), String> {
        let mut names = Vec::new();
        let is_taken = |name: &String| !name.starts_with("mv_") && !job.excluded.contains(name);
        for (name, rows) in tables.iter().filter(|(name, _)| is_taken(name)) {
            self.store.put(&self.content(&job.label, name), rows)?;
            names.push(
                json!({"name": name, "partition_names": Vec::from_iter(whole.then_some(name))}),
            );
        }
        let folder = format!("{}/__ss_{}", self.folder, job.label);
        self.store.put(&format!("{folder}/__meta.{MD5}"), "")?;
        let info = json!({"name": job.label, "database": job.database, "olap_table_list": names, "view_list": []});
        self.store.put(
            &format!("{folder}/__info_{TIMESTAMP}.{MD5}"),
            &info.to_string(),
        )
    }

    fn show(&self, only: Option<&str>) -> Result<Reply, String> {
        let files = self.store.list(&self.folder)?;
        let labels = files
            .iter()
            .filter_map(|file| file.split_once("/__ss_")?.1.split('/').next());
        let mut labels: Vec<_> = only.map_or_else(|| labels.collect(), |label| vec![label]);
        labels.dedup();
        Ok(table(
            replies::SNAPSHOTS,
            labels.into_iter().map(|label| {
                let is_whole = files
                    .iter()
                    .any(|file| file.contains(&format!("/__ss_{label}/__info_")));
                let status = if is_whole {
                    "OK"
                } else {
                    "ERROR: No info file found"
                };
                let mut cells = vec![("Snapshot", label.into()), ("Status", status.into())];
                cells.extend(is_whole.then(|| ("Timestamp", TIMESTAMP.into())));
                cells
            }),
        ))
    }

    fn describe(&self, label: &str, timestamp: &str) -> Reply {
        let mut cells = vec![("Snapshot", label.into()), ("Timestamp", timestamp.into())];
        match self.info(label, timestamp) {
            Ok(info) => cells.extend([
                ("Database", info["database"].as_str().unwrap().into()),
                ("Details", format!("{info:#}")),
                ("Status", "OK".into()),
            ]),
            Err(cause) => cells.push(("Status", format!("Failed to get info: {cause}"))),
        }
        table(replies::SNAPSHOT, [cells])
    }
}

impl Catalog {
    /// Whether a job runs in Doris.
    pub fn is_busy(&self) -> bool {
        self.jobs.iter().any(Job::is_running)
    }

    /// What a new master does to a backup at its last step: the files for that step are not on its disk.
    pub fn lose_local_files(&mut self) {
        for job in self.jobs.iter_mut().filter(|job| job.is_running()) {
            job.repository
                .store
                .put(&job.repository.content(&job.label, "partial"), "")
                .unwrap();
            job.cancel("file is invalid: /opt/apache-doris/fe/temp_dir/backup/__meta");
        }
    }

    /// `None` for a statement that is not about backups.
    pub fn answer(&mut self, statement: &str, is_admin: bool) -> Option<Reply> {
        let (words, names) = split(statement);
        let verb = words.split(' ').take(2).collect::<Vec<_>>().join(" ");
        let reply = match (verb.as_str(), names.as_slice()) {
            ("SHOW REPOSITORIES" | "SHOW SNAPSHOT", _) if !is_admin => Err(denied("Admin_priv")),
            ("CREATE REPOSITORY" | "DROP REPOSITORY", _) if !is_admin => Err(denied("ADMIN")),
            ("BACKUP SNAPSHOT" | "RESTORE SNAPSHOT", _) if !is_admin => Err(denied("LOAD")),
            ("SHOW DATABASES", []) => {
                let own = self
                    .databases
                    .keys()
                    .map(String::as_str)
                    .filter(|_| is_admin);
                let all = ["__internal_schema", "information_schema", "mysql"]
                    .into_iter()
                    .chain(own);
                Ok(table(
                    "Database",
                    all.map(|name| vec![("Database", name.into())]),
                ))
            }
            ("SHOW CREATE", [.., name]) => {
                let engine = if name.starts_with("mv_") {
                    ""
                } else {
                    ") ENGINE=OLAP"
                };
                Ok(table(
                    "Name Text",
                    [vec![("Text", format!("CREATE {engine}"))]],
                ))
            }
            ("SHOW PARTITIONS", [_, name]) => Ok(table(
                "PartitionName",
                [vec![("PartitionName", (*name).into())]],
            )),
            ("SHOW GLOBAL", []) => Ok(table("Name", [])),
            ("DROP DATABASE", [name]) => {
                self.databases.remove(*name);
                Ok(Reply::Done)
            }
            ("SHOW TABLES" | "SHOW FULL", [database]) => (self.database(database)).map(|tables| {
                table(
                    "Tables",
                    tables.keys().map(|name| vec![("Tables", name.clone())]),
                )
            }),
            ("CREATE DATABASE", [name]) => {
                self.databases.entry((*name).into()).or_default();
                Ok(Reply::Done)
            }
            ("SHOW REPOSITORIES", []) => {
                let row = |repository: &Repository| {
                    vec![
                        ("RepoId", repository.id.to_string()),
                        ("RepoName", repository.name.clone()),
                    ]
                };
                Ok(table(
                    replies::REPOSITORIES,
                    self.repositories.values().map(row),
                ))
            }
            ("CREATE REPOSITORY", [name, url, properties @ ..]) => {
                self.create_repository(name, url, properties)
            }
            ("DROP REPOSITORY", [name]) => self.drop_repository(name),
            ("SHOW SNAPSHOT", [name, label, timestamp]) => self
                .repository(name)
                .map(|found| found.describe(label, timestamp)),
            ("SHOW SNAPSHOT", [name, label @ ..]) => self
                .repository(name)
                .and_then(|found| found.show(label.first().copied())),
            ("BACKUP SNAPSHOT", [database, label, name, excluded @ ..]) => {
                self.submit(database, label, name, None).inspect(|_| {
                    self.jobs.last_mut().unwrap().excluded =
                        excluded.iter().map(|&it| it.into()).collect();
                })
            }
            ("RESTORE SNAPSHOT", [database, label, name, rest @ ..]) => {
                self.submit(database, label, name, Some(rest))
            }
            ("SHOW BACKUP" | "SHOW RESTORE", [database, ..]) => {
                self.show_jobs(database, verb.ends_with("RESTORE"))
            }
            ("CANCEL BACKUP" | "CANCEL RESTORE", [database]) => {
                self.cancel(database, verb.ends_with("RESTORE"))
            }
            _ => return None,
        };
        if let Ok(Reply::Done) = reply {
            self.changes.push(format!("{verb} {}", names[0]));
        }
        Some(reply.unwrap_or_else(Reply::Error))
    }

    fn database(&self, name: &str) -> Result<&BTreeMap<String, String>, String> {
        self.databases
            .get(name)
            .ok_or(format!("Unknown database '{name}'"))
    }

    fn repository(&self, name: &str) -> Result<Repository, String> {
        self.repositories
            .get(name)
            .cloned()
            .ok_or(format!("Repository {name} does not exist"))
    }

    fn create_repository(
        &mut self,
        name: &str,
        url: &str,
        properties: &[&str],
    ) -> Result<Reply, String> {
        let failed = |cause| format!("Failed to create repository: {cause}");
        if self.repositories.contains_key(name) {
            return Err(failed(format!(
                "repository with same name already exist: {name}"
            )));
        }
        let properties: BTreeMap<_, _> = properties
            .chunks(2)
            .map(|pair| (pair[0], pair[1]))
            .collect();
        let (bucket, path) = url.trim_start_matches("s3://").split_once('/').unwrap();
        // With no keys, the pods' role is taken to be a user with all rights.
        let keys = match (
            properties.get("s3.access_key"),
            properties.get("s3.secret_key"),
        ) {
            (Some(&access), Some(&secret)) => Keys {
                access: access.into(),
                secret: secret.into(),
            },
            _ => super::S3::shared().keys.clone(),
        };
        let (store, folder) = (
            Store::new(properties["s3.endpoint"], bucket, &keys),
            format!("{path}/__palo_repository_{name}"),
        );
        store
            .put(&format!("{folder}/__repo_info"), name)
            .map_err(failed)?;
        self.last_id += 1;
        self.repositories.insert(
            name.into(),
            Repository {
                id: self.last_id,
                name: name.into(),
                folder,
                store,
            },
        );
        Ok(Reply::Done)
    }

    fn drop_repository(&mut self, name: &str) -> Result<Reply, String> {
        if self
            .jobs
            .iter()
            .any(|job| job.is_running() && job.repository.name == name)
        {
            return Err(
                "Backup or restore job is running on this repository. Can not drop it".into(),
            );
        }
        self.repositories
            .remove(name)
            .map(|_| Reply::Done)
            .ok_or("Repository does not exist".into())
    }

    /// `restore` is the tables and then the properties of a `RESTORE`.
    fn submit(
        &mut self,
        database: &str,
        label: &str,
        name: &str,
        restore: Option<&[&str]>,
    ) -> Result<Reply, String> {
        let repository = self.repository(name)?;
        self.database(database)?;
        if let Some(job) = self
            .jobs
            .iter()
            .find(|job| job.is_running() && job.database == database)
        {
            return Err(format!(
                "Can only run one backup or restore job of a database at same time , current running: label = {} jobId = {}, to run label = {label}",
                job.label, job.id
            ));
        }
        if restore.is_none() && !repository.files(label)?.is_empty() {
            return Err(format!(
                "Snapshot with name '{label}' already exist in repository"
            ));
        }
        let restored = restore
            .map(|rest| download(&repository, label, rest))
            .transpose()?;
        self.last_id += 1;
        self.jobs.push(Job {
            id: self.last_id,
            label: label.into(),
            database: database.into(),
            repository,
            restored,
            excluded: Vec::new(),
            state: "PENDING",
            error: None,
        });
        Ok(Reply::Done)
    }

    fn cancel(&mut self, database: &str, restore: bool) -> Result<Reply, String> {
        let last = self.jobs.iter_mut().rfind(|job| job.database == database);
        let none = if restore {
            "No restore is currently running"
        } else {
            "No backup job is currently running"
        };
        let job = last
            .filter(|job| job.restored.is_some() == restore)
            .ok_or(none)?;
        if !job.is_running() {
            return Err(format!(
                "Failed to cancel job: Job with label {} can not be cancelled. state: {}",
                job.label, job.state
            ));
        }
        job.cancel("user cancelled");
        Ok(Reply::Done)
    }

    fn show_jobs(&mut self, database: &str, restore: bool) -> Result<Reply, String> {
        self.database(database)?;
        let tables = self.databases.get_mut(database).unwrap();
        let mut rows = Vec::new();
        for job in self
            .jobs
            .iter_mut()
            .filter(|job| job.database == database && job.restored.is_some() == restore)
        {
            match (job.state, &job.restored) {
                ("FINISHED" | "CANCELLED", _) => {}
                ("PENDING", None) if tables.is_empty() => {
                    job.cancel("no valid tables found for backup")
                }
                ("PENDING", _) => job.state = if restore { "DOWNLOADING" } else { "UPLOADING" },
                _ if self.hold || self.task_error.is_some() => {}
                (_, Some(restored)) => {
                    tables.extend(restored.clone());
                    job.state = "FINISHED";
                }
                (_, None) => match job.repository.upload(job, tables, self.truncations == 0) {
                    Ok(()) => {
                        (job.state, self.truncations) =
                            ("FINISHED", self.truncations.saturating_sub(1))
                    }
                    Err(cause) => job.cancel(&cause),
                },
            }
            let cells: Cells = vec![
                ("JobId", job.id.to_string()),
                (
                    if restore { "Label" } else { "SnapshotName" },
                    job.label.clone(),
                ),
                ("DbName", job.database.clone()),
                ("State", job.state.into()),
                (
                    "TaskErrMsg",
                    self.task_error
                        .as_ref()
                        .map_or(String::new(), |error| format!("[1: {error}], [2: {error}]")),
                ),
                (
                    "Status",
                    job.error.as_ref().map_or("[OK]".into(), |cause| {
                        format!("[COMMON_ERROR, msg: {cause}]")
                    }),
                ),
            ];
            rows.push(cells);
        }
        Ok(table(
            if restore {
                replies::RESTORES
            } else {
                replies::BACKUPS
            },
            rows,
        ))
    }
}

fn download(
    repository: &Repository,
    label: &str,
    rest: &[&str],
) -> Result<BTreeMap<String, String>, String> {
    let at = rest
        .iter()
        .position(|&name| name == "backup_timestamp")
        .ok_or("Missing backup_timestamp property")?;
    let info = repository.info(label, rest[at + 1]);
    let info = info.map_err(|cause| format!("Failed to get info of snapshot '{label}' because: {cause}. Maybe specified wrong backup timestamp"))?;
    let names =
        crate::harness::each(&info["olap_table_list"]).map(|table| table["name"].as_str().unwrap());
    let wanted = names.filter(|name| at == 0 || rest[..at].contains(name));
    wanted
        .map(|name| {
            Ok((
                name.to_owned(),
                repository.store.get(&repository.content(label, name))?,
            ))
        })
        .collect()
}
