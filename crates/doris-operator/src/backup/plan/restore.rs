//! The steps of a restore. Doris overwrites tables without asking, so the check for that is here.

use std::collections::{BTreeMap, BTreeSet};

use super::{Step, causes, fail_database, in_progress, size, some_of};
use crate::backup::api::{
    BackupSource, DatabaseState, DatabaseStatus, JobPhase, JobStatus, RestoreSpec, RestoredDatabase,
};
use crate::backup::model::Job;
use crate::backup::observe::{BucketView, DatabaseView};
use crate::backup::sql::{JobChange, JobRow, SnapshotContents};
use crate::problem::Cause;

pub fn source(spec: &RestoreSpec, named: Option<&Job>) -> Result<BackupSource, Step> {
    let mut targets = BTreeSet::new();
    if let Some(twice) = spec
        .databases
        .iter()
        .find(|database| !targets.insert(database.target()))
    {
        return Err(Step::fail(
            "InvalidSpec",
            format!("spec.databases restores into {} twice", twice.target()),
        ));
    }
    if let Some(source) = &spec.source {
        return Ok(source.clone());
    }
    let name = spec.backup_name.as_deref().unwrap_or_default();
    let Some(backup) = named else {
        return Err(Step::stall(
            "BackupNotFound",
            format!("spec.backupName: DorisBackup {name} does not exist"),
        ));
    };
    match (backup.status.phase(), &backup.status.source) {
        (JobPhase::Pending | JobPhase::Running, _) => Err(Step::wait(
            "WaitingForBackup",
            format!("DorisBackup {name} has not ended"),
        )),
        (JobPhase::Expired, _) => Err(Step::fail(
            "BackupNotFound",
            format!("DorisBackup {name} has expired"),
        )),
        (_, None) => Err(Step::fail(
            "BackupNotFound",
            format!("DorisBackup {name} failed before it began"),
        )),
        (_, Some(source)) => Ok(source.clone()),
    }
}

/// Fixes the list of snapshots, and checks all of them before anything is restored.
pub fn choose(spec: &RestoreSpec, status: &mut JobStatus, bucket: &BucketView) -> Step {
    let wanted = status.backup();
    let ids: BTreeSet<_> = bucket
        .named
        .iter()
        .map(|(label, _)| &label.backup)
        .collect();
    let Some((label, _)) = bucket.named.first() else {
        let message = format!(
            "the bucket has no backup {wanted:?}. Its complete backups, newest first: {}",
            some_of(complete_backups(bucket))
        );
        return Step::fail("BackupNotFound", message);
    };
    if ids.len() > 1 {
        return Step::fail(
            "BackupAmbiguous",
            format!(
                "several backups had the name {wanted}. Use one of these IDs: {}",
                some_of(ids)
            ),
        );
    }
    let by_name: BTreeMap<_, _> = (bucket.named.iter())
        .map(|(_, snapshot)| (&snapshot.database, snapshot))
        .collect();
    let held = some_of(by_name.keys());
    if spec.databases.is_empty() && by_name.len() < label.total {
        let message = format!(
            "backup {} has only {} of its {} databases: {held}. To restore these, list them in spec.databases",
            label.backup,
            by_name.len(),
            label.total
        );
        return Step::fail("BackupIncomplete", message);
    }
    let all = by_name.keys().map(|&name| RestoredDatabase {
        name: name.clone(),
        ..RestoredDatabase::default()
    });
    let chosen = if spec.databases.is_empty() {
        all.collect()
    } else {
        spec.databases.clone()
    };

    let (mut databases, mut in_the_way) = (Vec::new(), Vec::new());
    for database in &chosen {
        let Some(snapshot) = by_name.get(&database.name) else {
            return Step::fail(
                "DatabaseNotFound",
                format!(
                    "spec.databases: the backup has no database {}. It has: {held}",
                    database.name
                ),
            );
        };
        if let Some(table) = database
            .tables
            .iter()
            .find(|table| !snapshot.tables.contains(*table))
        {
            return Step::fail(
                "TableNotFound",
                format!(
                    "spec.databases: the backup has no table {}.{table}",
                    database.name
                ),
            );
        }
        let (target, tables) = (database.target(), tables(spec, database.target(), snapshot));
        if let Some(existing) = bucket.existing.get(target) {
            in_the_way.extend(clashes(target, &tables, existing));
        }
        databases.push(DatabaseStatus {
            name: target.to_owned(),
            snapshot: snapshot.name.label.clone(),
            timestamp: Some(snapshot.name.timestamp.clone()),
            tables: tables.len().try_into().ok(),
            ..DatabaseStatus::default()
        });
    }
    if !in_the_way.is_empty() && spec.overwrite != Some(true) {
        return Step::fail("TablesExist", refusal_to_overwrite(&in_the_way));
    }
    status.databases = databases;
    if let Some(source) = &mut status.source {
        source.backup.clone_from(&label.backup);
    }
    Step::Record
}

pub fn advance(
    spec: &RestoreSpec,
    database: &mut DatabaseStatus,
    view: &DatabaseView,
    row: Option<&JobRow>,
) -> Step {
    match row {
        Some(row) if row.is_running() => in_progress(database, row),
        Some(row) if row.is_finished() => {
            database.state = DatabaseState::Complete;
            Step::Record
        }
        Some(row) => fail_database(
            database,
            &format!(
                "Doris cancelled the job: {}{}",
                causes(row),
                advice(&row.error)
            ),
        ),
        // Sending it again could overwrite what was written after it finished.
        None if database.state == DatabaseState::Running => fail_database(
            database,
            "Doris no longer lists the job, so its outcome is unknown: check the tables",
        ),
        None if view.is_busy() => Step::wait(
            "DorisBusy",
            format!("another restore into database {} is running", database.name),
        ),
        None if !view.has_repository => Step::CreateRepository,
        None => submit(spec, database, view),
    }
}

fn submit(spec: &RestoreSpec, database: &mut DatabaseStatus, view: &DatabaseView) -> Step {
    let Some(snapshot) = &view.snapshot else {
        return fail_database(database, "the snapshot is no longer in the bucket");
    };
    let in_the_way = clashes(
        &database.name,
        &tables(spec, &database.name, snapshot),
        &view.tables,
    );
    if !in_the_way.is_empty() && spec.overwrite != Some(true) {
        return fail_database(database, &refusal_to_overwrite(&in_the_way));
    }
    if !view.exists {
        return Step::Send(JobChange::CreateDatabase(database.name.clone()));
    }
    if database.state == DatabaseState::Pending {
        let previous = view.last_job(&database.snapshot);
        database.previous_job = previous.map(|row| row.id.clone());
        database.state = DatabaseState::Submitting;
        return Step::Record;
    }
    Step::Send(JobChange::Restore {
        database: database.name.clone(),
        snapshot: snapshot.name.clone(),
        tables: listed_tables(spec, &database.name).to_vec(),
        replicas: spec.replicas,
        atomic: !in_the_way.is_empty(),
    })
}

pub fn summary(status: &JobStatus) -> Cause {
    Cause::new(
        "Complete",
        format!(
            "restored {}. Doris restores tables with dynamic partitioning off and without colocation",
            size(status)
        ),
    )
}

fn listed_tables<'a>(spec: &'a RestoreSpec, target: &str) -> &'a [String] {
    let entry = spec
        .databases
        .iter()
        .find(|database| database.target() == target);
    entry.map_or(&[], |database| &database.tables)
}

/// The tables that will be restored into `target`.
fn tables<'a>(
    spec: &'a RestoreSpec,
    target: &str,
    snapshot: &'a SnapshotContents,
) -> Vec<&'a String> {
    match listed_tables(spec, target) {
        [] => snapshot.tables.iter().collect(),
        listed => listed.iter().collect(),
    }
}

/// Case is ignored, because a cluster may be set to ignore it.
fn clashes(database: &str, restored: &[&String], existing: &BTreeSet<String>) -> Vec<String> {
    let restored: BTreeSet<_> = restored.iter().map(|name| name.to_lowercase()).collect();
    let clashing = existing
        .iter()
        .filter(|name| restored.contains(&name.to_lowercase()));
    clashing
        .map(|table| format!("{database}.{table}"))
        .collect()
}

fn refusal_to_overwrite(tables: &[String]) -> String {
    format!(
        "these tables exist: {}. Restore into another database, or set spec.overwrite",
        some_of(tables)
    )
}

fn advice(cause: &str) -> &'static str {
    if cause.contains("replication num") || cause.contains("enough backend") {
        ". Add backends, or lower spec.replicas"
    } else if cause.contains("different schema") {
        ". Drop that table first, or restore into another database"
    } else {
        ""
    }
}

/// As in `nightly_1f0c2b7a (2026-05-04-02-00-01)`, newest first.
fn complete_backups(bucket: &BucketView) -> Vec<String> {
    let mut backups = BTreeMap::new();
    for (label, snapshot) in &bucket.all {
        let (numbers, _, started) = backups.entry(&label.backup).or_insert((
            BTreeSet::new(),
            label.total,
            &snapshot.timestamp,
        ));
        numbers.insert(label.number);
        *started = (*started).min(&snapshot.timestamp);
    }
    let complete = backups
        .into_iter()
        .filter(|(_, (numbers, total, _))| numbers.len() == *total);
    let by_time: BTreeSet<_> = complete.map(|(id, (.., started))| (started, id)).collect();
    by_time
        .into_iter()
        .rev()
        .map(|(started, id)| format!("{id} ({started})"))
        .collect()
}
