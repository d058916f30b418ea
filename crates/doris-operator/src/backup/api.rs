//! `DorisBackup`, `DorisRestore` and `DorisScheduledBackup`. Backups and restores are both jobs,
//! and share one status.

use std::collections::BTreeMap;

use common::status::{Condition, conditions_schema};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::schema::{age_column, column, condition, finish, message_column};
use crate::doris::{Allocation, DEFAULT_LOCATION};

/// The most databases in one job. More would not fit in its status.
pub const MAX_DATABASES: usize = 500;

/// What to back up, and where to.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "doris.selectdb.com",
    version = "v1alpha1",
    kind = "DorisBackup"
)]
#[kube(namespaced, status = "JobStatus", derive = "Default")]
#[kube(doc = "One full backup of some or all databases of a DorisCluster.")]
#[serde(rename_all = "camelCase")]
pub struct BackupSpec {
    /// The DorisCluster, in this namespace.
    pub cluster_name: String,
    /// The databases to back up. The default is all of them, without Doris's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_DATABASES), inner(length(min = 1, max = 256)))]
    pub databases: Vec<String>,
    /// Tables and views to leave out, each as `database.table`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 512), pattern(r"^[^.]+\..+$")))]
    pub exclude_tables: Vec<String>,
    /// Where the backup goes.
    pub s3: S3,
    /// How long a backup may take, with its waiting, such as `6h`. The default is `24h`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<String>,
}

/// A folder in an S3 bucket.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3 {
    /// The bucket's name. It must exist.
    pub bucket: String,
    /// A folder in the bucket, such as `doris/prod`. The default is the top of the bucket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3 in `region`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    /// The bucket's region. The default is `us-east-1`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Put the bucket's name in the URL's path, not in the host name. The default is true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a dot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path_style: Option<bool>,
    /// A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials_secret: Option<String>,
    /// An IAM role that Doris assumes to reach the bucket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role_arn: Option<String>,
}

/// What to restore, and where to.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "doris.selectdb.com",
    version = "v1alpha1",
    kind = "DorisRestore"
)]
#[kube(namespaced, status = "JobStatus", derive = "Default")]
#[kube(doc = "Restores a backup into a DorisCluster, once.")]
#[serde(rename_all = "camelCase")]
pub struct RestoreSpec {
    /// The DorisCluster to restore into, in this namespace.
    pub cluster_name: String,
    /// A DorisBackup in this namespace. Set either this or `source`.
    pub backup_name: Option<String>,
    /// A backup in a bucket. It needs no DorisBackup object.
    pub source: Option<BackupSource>,
    /// The databases to restore. The default is all that the backup has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_DATABASES))]
    pub databases: Vec<RestoredDatabase>,
    /// Replace tables that exist. Without it, the restore fails if one does.
    pub overwrite: Option<bool>,
    /// The number of replicas of each restored table. The default is the number that it had.
    #[schemars(range(min = 1, max = 32767))]
    pub replicas: Option<i32>,
    /// Only test the backup: restore it into scratch databases, compare them, and drop them.
    pub verify: Option<bool>,
}

/// A backup in a bucket.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct BackupSource {
    /// Where the backup is.
    pub s3: S3,
    /// The backup's ID, or the name that its DorisBackup had. Without it, the restore fails and lists the backups in the bucket.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub backup: String,
    /// The Doris repository that made it. The default is to look for it in the bucket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^doris_operator(_[0-9a-f]{12})?$"))]
    pub repository: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct RestoredDatabase {
    /// The database's name in the backup.
    #[schemars(length(min = 1, max = 256))]
    pub name: String,
    /// The database to restore into. It is created if needed. The default is `name`.
    #[schemars(length(min = 1, max = 256))]
    pub into: Option<String>,
    /// The tables and views to restore. The default is all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
}

impl RestoreSpec {
    pub fn is_verification(&self) -> bool {
        self.verify == Some(true)
    }

    /// The tables to restore into `target`. None stands for all.
    pub fn tables_of(&self, target: &str) -> &[String] {
        let entry = self.databases.iter().find(|it| it.target() == target);
        entry.map_or(&[], |database| &database.tables)
    }

    /// The replicas that the restore asks for. A scratch copy needs only one.
    pub fn placement(&self) -> Option<Allocation> {
        let replicas = self.replicas.or(self.is_verification().then_some(1))?;
        Some([(DEFAULT_LOCATION.to_owned(), replicas.unsigned_abs())].into())
    }
}

impl RestoredDatabase {
    pub fn target(&self) -> &str {
        self.into.as_ref().unwrap_or(&self.name)
    }
}

/// How far the job is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    /// `Pending`, `Running`, `Complete` or `Failed`. A backup is `Expired` while its schedule deletes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<JobPhase>,
    /// When the job stopped waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    /// When the job ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
    /// Where the backup is. It can be copied to a DorisRestore's `spec.source`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<BackupSource>,
    /// Doris's ID of the repository that this job uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository_id: Option<String>,
    /// One entry for each database, in the order of work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<DatabaseStatus>,
    /// The first 100 databases, tables and views that the backup does not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// The first 100 things that a restore did not give back as they were. Absent until it has compared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differences: Option<Vec<Difference>>,
    /// `Progressing`, `Complete` and `Failed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions_schema")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum JobPhase {
    #[default]
    Pending,
    Running,
    Complete,
    Failed,
    Expired,
}

impl JobPhase {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

impl JobStatus {
    pub fn phase(&self) -> JobPhase {
        self.phase.unwrap_or_default()
    }

    /// The ID or name of the job's backup. Empty until the job has begun.
    pub fn backup(&self) -> &str {
        self.source.as_ref().map_or("", |source| &source.backup)
    }

    /// The index of the first database that has not ended.
    pub fn current(&self) -> Option<usize> {
        use DatabaseState::{Complete, Failed};
        (self.databases.iter()).position(|database| !matches!(database.state, Complete | Failed))
    }

    /// The condition that says what the job does, or how it ended.
    pub fn progress(&self) -> Option<&Condition> {
        (self.conditions.iter()).find(|condition| condition.type_ == "Progressing")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DatabaseStatus {
    /// The database in the cluster.
    pub name: String,
    /// In a restore: the database's name in the backup, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// `Pending`, `Submitting`, `Running`, `Complete` or `Failed`.
    pub state: DatabaseState,
    /// The snapshot's label in Doris.
    pub snapshot: String,
    /// The snapshot's timestamp, as `RESTORE` needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// The number of tables and views.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tables: Option<i64>,
    /// Why the database failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Doris's last restore of the same snapshot before this one. It tells the two apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_job: Option<String>,
    /// Since when a temporary partition has held up its backup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// The live tables that have left their colocation group for the restore, each with that group.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uncolocated: BTreeMap<String, String>,
    /// The tables that Doris did not let back into their colocation group, each with that group.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub not_rejoined: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Difference {
    /// What differs, and why.
    pub what: String,
    /// The SQL that mends the difference, if any can.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub statement: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum DatabaseState {
    #[default]
    Pending,
    Submitting,
    Running,
    Complete,
    Failed,
}

/// When to back up, and how long to keep each backup.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "doris.selectdb.com",
    version = "v1alpha1",
    kind = "DorisScheduledBackup"
)]
#[kube(namespaced, status = "ScheduleStatus", derive = "Default")]
#[kube(doc = "Creates DorisBackups on a schedule, and deletes old ones.")]
#[serde(rename_all = "camelCase")]
pub struct ScheduleSpec {
    /// A cron line, such as `0 2 * * *` or `@daily`. With six fields, the first is seconds.
    pub schedule: String,
    /// The IANA time zone of `schedule`, such as `Europe/Paris`. The default is UTC.
    pub time_zone: Option<String>,
    /// Make the first backup at once.
    pub immediate: Option<bool>,
    /// Start and delete no backups. One that has started goes on.
    pub suspend: Option<bool>,
    /// Restore each new backup into scratch databases, compare them, and drop them.
    pub verify: Option<bool>,
    /// Which backups to delete from the bucket. Without it, none is.
    pub retention: Option<Retention>,
    /// The age of the last good backup at which the alert fires, such as `26h`. By default it fires when two more backups have come due.
    pub alert_after: Option<String>,
    #[serde(flatten)]
    pub backup: BackupSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retention {
    /// Keep at most this many complete backups.
    #[schemars(range(min = 1, max = 100_000))]
    pub count: Option<i32>,
    /// Delete backups older than this, such as `30d`. The last complete one is always kept.
    pub max_age: Option<String>,
}

/// What has run, and what comes next.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleStatus {
    /// The DorisBackup that has not ended yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub active: Option<String>,
    /// When the latest backup was due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_schedule_time: Option<Time>,
    /// When the next backup is due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_schedule_time: Option<Time>,
    /// The latest DorisBackup that is complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_successful_backup: Option<String>,
    /// When that backup started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_successful_time: Option<Time>,
    /// `Ready`, `LastBackupSucceeded` once a backup has ended, and `Verified` once a verification has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions_schema")]
    pub conditions: Vec<Condition>,
}

/// The three CRDs.
pub fn definitions() -> [Value; 3] {
    let text = |name, path: &str| column(name, "string", path);
    let job_columns = json!([
        text("Cluster", ".spec.clusterName"),
        text("Phase", ".status.phase"),
        text("Reason", &condition("Progressing", "reason")),
        text("Backup ID", ".status.source.backup"),
        message_column("Progressing"),
        age_column(),
    ]);
    let schedule_columns = json!([
        text("Cluster", ".spec.clusterName"),
        text("Schedule", ".spec.schedule"),
        text("Ready", &condition("Ready", "status")),
        text("Reason", &condition("Ready", "reason")),
        column("Last Success", "date", ".status.lastSuccessfulTime"),
        message_column("Ready"),
        age_column(),
    ]);
    let rule = |rule: &str, message: &str| json!({"rule": rule, "message": message});
    let fixed = rule(
        "self.spec == oldSelf.spec",
        "the spec cannot change: create another object",
    );
    let one_source = rule(
        "has(self.spec.backupName) != has(self.spec.source)",
        "set either spec.backupName or spec.source",
    );
    let short_name = rule(
        "size(self.metadata.name) <= 63",
        "the name must have at most 63 characters",
    );
    let define = |crd, columns: &Value, rules: &[&Value]| {
        let mut crd = json!(crd);
        finish(&mut crd, columns.clone())["x-kubernetes-validations"] = json!(rules);
        crd
    };
    [
        define(DorisBackup::crd(), &job_columns, &[&fixed]),
        define(DorisRestore::crd(), &job_columns, &[&fixed, &one_source]),
        define(
            DorisScheduledBackup::crd(),
            &schedule_columns,
            &[&short_name],
        ),
    ]
}
