//! The statements about backups and users: taking them apart, and the tables that FE gives.

use crate::fe::wire::Reply;

pub const REPOSITORIES: &str = "RepoId RepoName CreateTime IsReadOnly Location Broker Type ErrMsg";
pub const SNAPSHOTS: &str = "Snapshot Timestamp Status";
pub const SNAPSHOT: &str = "Snapshot Timestamp Database Details Status";
pub const BACKUPS: &str = "JobId SnapshotName DbName State BackupObjs CreateTime SnapshotFinishedTime \
    UploadFinishedTime FinishedTime UnfinishedTasks Progress TaskErrMsg Status Timeout";
pub const RESTORES: &str = "JobId Label Timestamp DbName State AllowLoad ReplicationNum ReplicaAllocation \
    ReserveReplica ReserveDynamicPartitionEnable RestoreObjs CreateTime MetaPreparedTime SnapshotFinishedTime \
    DownloadFinishedTime FinishedTime UnfinishedTasks Progress TaskErrMsg Status Timeout";
pub const GRANTS: &str = "UserIdentity Comment Password Roles GlobalPrivs CatalogPrivs DatabasePrivs TablePrivs \
    ColPrivs ResourcePrivs CloudClusterPrivs CloudStagePrivs StorageVaultPrivs WorkloadGroupPrivs ComputeGroupPrivs";

/// A row's cells by column. The others are NULL.
pub type Cells = Vec<(&'static str, String)>;

pub fn table(columns: &'static str, rows: impl IntoIterator<Item = Cells>) -> Reply {
    let columns: Vec<_> = columns.split(' ').collect();
    let row = |cells: Cells| {
        let cell = |column: &&str| Some(cells.iter().find(|(name, _)| name == column)?.1.clone());
        columns.iter().map(cell).collect()
    };
    Reply::Table {
        rows: rows.into_iter().map(row).collect(),
        columns,
    }
}

pub fn denied(privilege: &str) -> String {
    format!(
        "Access denied; you need (at least one of) the ({privilege}) privilege(s) for this operation"
    )
}

/// The words of `statement` outside quotes, and the texts inside them.
pub fn split(statement: &str) -> (String, Vec<&str>) {
    let parts: Vec<_> = statement.split(['"', '\'', '`']).collect();
    let words = parts
        .iter()
        .step_by(2)
        .flat_map(|part| part.split(|c: char| !c.is_ascii_alphabetic() && c != '_'));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (
        words.join(" ").to_uppercase(),
        parts.into_iter().skip(1).step_by(2).collect(),
    )
}
