//! The statements for backups and restores, and the meaning of their replies.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use common::truncate;
use serde::Deserialize;

use crate::doris::{Allocation, Error, Fe, Row, Statement, allocation_text, identifier, literal};

const SYSTEM_DATABASES: [&str; 3] = ["__internal_schema", "information_schema", "mysql"];

/// The time limit for a statement that FE answers only after it has talked to the bucket.
pub const BUCKET_TIMEOUT: Duration = Duration::from_secs(600);

/// Which way a job copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Backup,
    Restore,
}

impl Direction {
    fn keyword(self) -> &'static str {
        match self {
            Self::Backup => "BACKUP",
            Self::Restore => "RESTORE",
        }
    }
}

/// A row of `SHOW BACKUP` or `SHOW RESTORE`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobRow {
    /// Tells apart jobs that have ended, even if they have the same label.
    pub id: String,
    pub label: String,
    pub state: String,
    /// Why Doris's job was cancelled, or what holds it up. Empty if all is well.
    pub error: String,
    /// What one of the failing backends says. Doris tries their tasks again until its timeout.
    pub task_error: String,
}

impl JobRow {
    pub fn is_finished(&self) -> bool {
        self.state == "FINISHED"
    }

    pub fn is_running(&self) -> bool {
        !self.is_finished() && self.state != "CANCELLED"
    }

    /// A backup's last step needs files on the master's disk, and a new master does not have them.
    pub fn lost_its_files(&self) -> bool {
        self.error.contains("file is invalid")
    }

    fn read(row: &Row, direction: Direction) -> Result<Self, String> {
        let label = match direction {
            Direction::Backup => "SnapshotName",
            Direction::Restore => "Label",
        };
        let status = row.read("Status", word)?;
        let error = status.split_once("msg: ").map_or("", |(_, text)| text);
        let error = error.strip_suffix(']').unwrap_or(error);
        // The list is `[task: message], [task: message]`, in no fixed order.
        let tasks = row.text("TaskErrMsg").trim_end_matches(']').split("], [");
        let task_error = tasks
            .filter_map(|task| Some(task.split_once(": ")?.1))
            .min();
        Ok(Self {
            // A job that is cancelled before it begins never gets an ID.
            id: match row.number::<i64>("JobId")? {
                -1 => row.read("CreateTime", word)?,
                id => id.to_string(),
            },
            label: row.read(label, word)?,
            state: row.read("State", word)?,
            error: error
                .rsplit("detailMessage = ")
                .next()
                .unwrap_or(error)
                .to_owned(),
            task_error: task_error.unwrap_or_default().to_owned(),
        })
    }
}

/// A snapshot that is whole in the bucket.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SnapshotName {
    pub label: String,
    pub timestamp: String,
}

/// What a snapshot holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SnapshotContents {
    pub name: SnapshotName,
    pub database: String,
    /// Views too.
    pub tables: BTreeSet<String>,
    pub views: BTreeSet<String>,
    /// The partitions in the snapshot, by table.
    pub partitions: BTreeMap<String, BTreeSet<String>>,
}

/// The ID of the repository `name`, if it exists. This needs `ADMIN_PRIV`.
pub async fn repository_id(fe: &mut Fe, name: &str) -> Result<Option<String>, Error> {
    let show = Statement::new("SHOW REPOSITORIES");
    fe.ask(&show, |rows| read_repository_id(rows, name)).await
}

/// The databases that the user may see, without Doris's own.
pub async fn databases(fe: &mut Fe) -> Result<BTreeSet<String>, Error> {
    let mut names = fe
        .ask(&Statement::new("SHOW DATABASES"), read_names)
        .await?;
    names.retain(|name| !SYSTEM_DATABASES.contains(&name.as_str()));
    Ok(names)
}

/// Tables and views.
pub async fn tables(fe: &mut Fe, database: &str) -> Result<BTreeSet<String>, Error> {
    let show = Statement::new(format!("SHOW TABLES FROM {}", identifier(database)));
    fe.ask(&show, read_names).await
}

/// The jobs that Doris remembers for `database`, oldest first.
pub async fn jobs(fe: &mut Fe, direction: Direction, database: &str) -> Result<Vec<JobRow>, Error> {
    let show = Statement::new(format!(
        "SHOW {} FROM {}",
        direction.keyword(),
        identifier(database)
    ));
    fe.ask(&show, |rows| {
        rows.iter()
            .map(|row| JobRow::read(row, direction))
            .collect()
    })
    .await
}

/// The whole snapshots in our repository: all of them, or the one with `label`.
pub async fn snapshots(
    fe: &mut Fe,
    repository: &str,
    label: Option<&str>,
) -> Result<Vec<SnapshotName>, Error> {
    let filter = label.map(|label| format!(" WHERE SNAPSHOT = {}", literal(label)));
    fe.ask(
        &show_snapshot(repository, &filter.unwrap_or_default()),
        read_snapshots,
    )
    .await
}

pub async fn contents(
    fe: &mut Fe,
    repository: &str,
    name: &SnapshotName,
) -> Result<SnapshotContents, Error> {
    let (label, timestamp) = (literal(&name.label), literal(&name.timestamp));
    let show = show_snapshot(
        repository,
        &format!(" WHERE SNAPSHOT = {label} AND TIMESTAMP = {timestamp}"),
    );
    fe.ask(&show, read_contents).await
}

fn show_snapshot(repository: &str, filter: &str) -> Statement {
    Statement::new(format!(
        "SHOW SNAPSHOT ON {}{filter}",
        identifier(repository)
    ))
    .timeout(BUCKET_TIMEOUT)
}

/// A statement that starts or stops a job, or prepares for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobChange {
    Backup {
        database: String,
        label: String,
        excluded: Vec<String>,
    },
    /// The statement fails if the name is taken by a database that `SHOW DATABASES` does not give us.
    CreateDatabase(String),
    Restore {
        database: String,
        snapshot: SnapshotName,
        /// Empty means all.
        tables: Vec<String>,
        /// `None` keeps the replicas of each partition as they were.
        placement: Option<Allocation>,
        /// Load a copy, and then swap it for the table that exists.
        atomic: bool,
    },
    /// Cancels whichever job is running in the database.
    Cancel(Direction, String),
    /// The drop skips the recycle bin, in which the copy would take space and hold up decommissions.
    DropScratch(String),
}

impl JobChange {
    /// No `timeout` property is sent: some builds fail on it.
    pub fn statement(&self, repository: &str) -> Statement {
        let repository = identifier(repository);
        let sql = match self {
            Self::Backup {
                database,
                label,
                excluded,
            } => {
                format!(
                    "BACKUP SNAPSHOT {}.{} TO {repository}{}",
                    identifier(database),
                    identifier(label),
                    clause("EXCLUDE", excluded)
                )
            }
            Self::DropScratch(name) => {
                format!("DROP DATABASE IF EXISTS {} FORCE", identifier(name))
            }
            Self::CreateDatabase(name) => {
                format!("CREATE DATABASE {}", identifier(name))
            }
            Self::Restore {
                database,
                snapshot,
                tables,
                placement,
                atomic,
            } => {
                let mut properties = vec![
                    ("backup_timestamp", snapshot.timestamp.clone()),
                    match placement {
                        Some(allocation) => ("replication_allocation", allocation_text(allocation)),
                        None => ("reserve_replica", "true".to_owned()),
                    },
                ];
                properties.extend(atomic.then(|| ("atomic_restore", "true".to_owned())));
                let only = clause("ON", tables);
                format!(
                    "RESTORE SNAPSHOT {}.{} FROM {repository}{only} PROPERTIES ({})",
                    identifier(database),
                    identifier(&snapshot.label),
                    list(&properties)
                )
            }
            Self::Cancel(direction, database) => {
                format!(
                    "CANCEL {} FROM {}",
                    direction.keyword(),
                    identifier(database)
                )
            }
        };
        Statement::new(sql).timeout(BUCKET_TIMEOUT)
    }
}

fn clause(keyword: &str, tables: &[String]) -> String {
    match Vec::from_iter(tables.iter().map(|table| identifier(table))).join(", ") {
        list if list.is_empty() => list,
        list => format!(" {keyword} ({list})"),
    }
}

/// Whether Doris refuses a backup for a temporary partition, as `INSERT OVERWRITE` has while it runs.
pub fn is_temporary_partition(cause: &str) -> bool {
    cause.contains("temp partitions")
}

/// Whether Doris refuses to overwrite a table because it is colocated, as Doris 4 does.
pub fn is_colocated(cause: &str) -> bool {
    cause.contains("with colocate group")
}

/// Whether Doris's refusal only means "not now".
pub fn is_busy(cause: &str) -> bool {
    [
        "Can only run one backup or restore job",
        "Another backup or restore job",
        "job is running on this repository",
        "repository with same name already exist",
    ]
    .iter()
    .any(|words| cause.contains(words))
}

/// Whether Doris refuses a label because the bucket has files under it.
pub fn is_label_taken(cause: &str) -> bool {
    cause.contains("already exist in repository")
}

pub fn list(properties: &[(&str, String)]) -> String {
    let pair = |(name, value): &(&str, String)| format!("{}={}", literal(name), literal(value));
    properties.iter().map(pair).collect::<Vec<_>>().join(", ")
}

fn word(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn read_repository_id(rows: &[Row], name: &str) -> Result<Option<String>, String> {
    let ours = rows.iter().find(|row| row.text("RepoName") == name);
    ours.map(|row| row.read("RepoId", word)).transpose()
}

fn read_names(rows: &[Row]) -> Result<BTreeSet<String>, String> {
    let first = |row: &Row| Some(row.0.first()?.1.clone());
    rows.iter()
        .map(|row| first(row).ok_or("it has no columns".to_owned()))
        .collect()
}

fn read_snapshots(rows: &[Row]) -> Result<Vec<SnapshotName>, String> {
    let mut whole = Vec::new();
    for row in rows {
        match row.text("Status") {
            "OK" => {
                // One line for each info file. An upload that was cut short leaves an invalid one.
                let lines = row.text("Timestamp").lines();
                let valid =
                    lines.filter(|line| line.bytes().all(|b| b.is_ascii_digit() || b == b'-'));
                if let Some(timestamp) = valid.max() {
                    whole.push(SnapshotName {
                        label: row.read("Snapshot", word)?,
                        timestamp: timestamp.to_owned(),
                    });
                }
            }
            status if status.contains("No info file found") => {}
            status => return Err(truncate(status, 1024)),
        }
    }
    Ok(whole)
}

fn read_contents(rows: &[Row]) -> Result<SnapshotContents, String> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
        #[serde(default)]
        partition_names: BTreeSet<String>,
    }
    #[derive(Deserialize)]
    struct Odbc {
        doris_table_name: String,
    }
    #[derive(Deserialize)]
    struct Details {
        olap_table_list: Vec<Named>,
        #[serde(default)]
        view_list: Vec<Named>,
        #[serde(default)]
        odbc_table_list: Vec<Odbc>,
    }
    let row = rows.first().ok_or("it has no rows")?;
    if row.text("Status") != "OK" {
        return Err(truncate(row.text("Status"), 1024));
    }
    let details: Details = row.read("Details", |text| serde_json::from_str(text).ok())?;
    let views = details
        .view_list
        .iter()
        .map(|view| view.name.clone())
        .collect();
    let of_table = |table: &Named| (table.name.clone(), table.partition_names.clone());
    let partitions = details.olap_table_list.iter().map(of_table).collect();
    let named = details.olap_table_list.into_iter().chain(details.view_list);
    let odbc = details
        .odbc_table_list
        .into_iter()
        .map(|table| table.doris_table_name);
    let database = row.read("Database", word)?;
    Ok(SnapshotContents {
        name: SnapshotName {
            label: row.read("Snapshot", word)?,
            timestamp: row.read("Timestamp", word)?,
        },
        // Doris 2.0 puts `default_cluster:` before every database's name.
        database: database.trim_start_matches("default_cluster:").to_owned(),
        tables: named.map(|table| table.name).chain(odbc).collect(),
        views,
        partitions,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doris::recordings::recorded;

    #[test]
    fn names_stay_names_in_a_restore() {
        let restore = JobChange::Restore {
            database: "a`b".into(),
            snapshot: SnapshotName {
                label: "l".into(),
                timestamp: "t\"".into(),
            },
            tables: vec!["x) y".into()],
            placement: None,
            atomic: false,
        };
        assert_eq!(
            restore.statement("doris_operator").sql,
            r#"RESTORE SNAPSHOT `a``b`.`l` FROM `doris_operator` ON (`x) y`) PROPERTIES ("backup_timestamp"="t\"", "reserve_replica"="true")"#
        );
    }

    #[test]
    fn a_bucket_that_cannot_be_read_is_not_an_empty_one() {
        let read = |timestamp, status| {
            let cells = format!("Snapshot=l|Timestamp={timestamp}|Status={status}");
            read_snapshots(&[Row::of(&cells)])
        };
        assert_eq!(read("", "ERROR: No info file found"), Ok(Vec::new()));
        assert_eq!(read("Invalid: __info_1.part", "OK"), Ok(Vec::new()));
        assert_eq!(
            read("Invalid: x\n2026-01-02-03-04-05", "OK").unwrap()[0].timestamp,
            "2026-01-02-03-04-05"
        );
        assert!(
            read("", "ERROR: Failed to get info: 403")
                .unwrap_err()
                .contains("403")
        );
    }

    #[test]
    #[ignore = "needs REFERENCE_DIR"]
    fn every_reference_job_is_read_with_its_cause() {
        let mut causes = BTreeSet::new();
        for (file, direction) in [
            ("backup", Direction::Backup),
            ("restore", Direction::Restore),
        ] {
            for (_, rows) in recorded(file, &format!("SHOW {}", direction.keyword())) {
                for row in &rows {
                    let job = JobRow::read(row, direction).unwrap();
                    assert_eq!(job.is_running(), row.text("FinishedTime").is_empty());
                    causes.extend([job.error, job.task_error]);
                }
            }
        }
        assert_eq!(
            Vec::from_iter(causes),
            [
                "",
                "Table orders already exist but with different schema",
                "mock failure",
                "no valid tables found for backup",
                "replication num should be less than the number of available backends. replication num is 5, available backend num is 3",
                "user cancelled",
                "user cancelled, current state: DOWNLOADING",
            ]
        );
    }

    #[test]
    #[ignore = "needs REFERENCE_DIR"]
    fn every_reference_job_and_snapshot_of_doris_2_1_is_read() {
        for (file, direction) in [
            ("backup", Direction::Backup),
            ("restore", Direction::Restore),
        ] {
            let replies = recorded(
                &format!("../recordings-2.1/{file}"),
                &format!("SHOW {}", direction.keyword()),
            );
            let rows = replies.iter().flat_map(|(_, rows)| rows);
            let jobs = Vec::from_iter(rows.map(|row| JobRow::read(row, direction).unwrap()));
            assert!(jobs.iter().any(JobRow::is_finished), "{file}");
        }
        let replies = recorded("../recordings-2.1/backup", "SHOW SNAPSHOT");
        let detailed = replies.iter().filter(|(sql, _)| sql.contains("TIMESTAMP"));
        let snapshots = Vec::from_iter(detailed.map(|(_, rows)| read_contents(rows).unwrap()));
        assert!(
            snapshots
                .iter()
                .any(|it| !it.views.is_empty() && it.partitions.values().any(|it| it.len() > 1))
        );
    }

    #[test]
    #[ignore = "needs REFERENCE_DIR"]
    fn every_reference_snapshot_and_repository_is_read() {
        let (detailed, listed): (Vec<_>, Vec<_>) = (recorded("backup", "SHOW SNAPSHOT")
            .into_iter())
        .partition(|(statement, _)| statement.contains("TIMESTAMP"));
        let counts: Vec<_> = listed
            .iter()
            .map(|(_, rows)| read_snapshots(rows).unwrap().len())
            .collect();
        assert_eq!(counts, [0, 1, 1, 0, 1, 0]);
        let contents = read_contents(&detailed[0].1).unwrap();
        assert_eq!(
            (&*contents.database, &*contents.name.timestamp),
            ("shop", "2026-12-25-14-54-26")
        );
        assert_eq!(
            contents.tables,
            read_names(&recorded("restore", "SHOW TABLES")[0].1).unwrap()
        );
        assert!(
            read_contents(&detailed[1].1)
                .unwrap_err()
                .contains("Expected one file")
        );
        let repositories = recorded("repository", "SHOW REPOSITORIES");
        assert_eq!(read_repository_id(&repositories[0].1, "r"), Ok(None));
        assert_eq!(
            read_repository_id(&repositories[1].1, "r"),
            Ok(Some("1798209631184".into()))
        );
    }
}
