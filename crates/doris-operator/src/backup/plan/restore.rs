//! The steps of a restore. Doris overwrites tables without asking, so the check for that is here.

use std::collections::{BTreeMap, BTreeSet};

use super::{Step, causes, fail_database, in_progress, size, some_of};
use crate::backup::api::{
    BackupSource, DatabaseState, DatabaseStatus, JobPhase, JobStatus, RestoreSpec, RestoredDatabase,
};
use crate::backup::definitions::placement;
use crate::backup::model::Job;
use crate::backup::observe::{BucketView, DatabaseView};
use crate::backup::sql::{JobChange, JobRow, SnapshotContents, is_colocated};
use crate::problem::Cause;
use crate::reason::Reason;

pub fn source(spec: &RestoreSpec, named: Option<&Job>) -> Result<BackupSource, Box<Step>> {
    if spec.is_verification() && !spec.databases.is_empty() {
        return Err(Step::fail(
            Reason::InvalidSpec,
            "spec.verify tests a whole backup, so leave out spec.databases",
        )
        .into());
    }
    let mut targets = BTreeSet::new();
    if let Some(twice) = spec
        .databases
        .iter()
        .find(|database| !targets.insert(database.target()))
    {
        return Err(Step::fail(
            Reason::InvalidSpec,
            format!("spec.databases restores into {} twice", twice.target()),
        )
        .into());
    }
    if let Some(source) = &spec.source {
        return Ok(source.clone());
    }
    let name = spec.backup_name.as_deref().unwrap_or_default();
    let Some(backup) = named else {
        return Err(Step::stall(
            Reason::BackupNotFound,
            format!("spec.backupName: DorisBackup {name} does not exist"),
        )
        .into());
    };
    match (backup.status.phase(), &backup.status.source) {
        (JobPhase::Pending | JobPhase::Running, _) => Err(Step::wait(
            Reason::WaitingForBackup,
            format!("DorisBackup {name} has not ended"),
        )
        .into()),
        (JobPhase::Expired, _) => Err(Step::fail(
            Reason::BackupNotFound,
            format!("DorisBackup {name} has expired"),
        )
        .into()),
        (_, None) => Err(Step::fail(
            Reason::BackupNotFound,
            format!("DorisBackup {name} failed before it began"),
        )
        .into()),
        (_, Some(source)) => Ok(source.clone()),
    }
}

/// Fixes the list of snapshots, and checks all of them before anything is restored. In a
/// verification, the names of the databases start with `scratch`.
pub fn choose(
    spec: &RestoreSpec,
    status: &mut JobStatus,
    bucket: &BucketView,
    scratch: Option<String>,
) -> Step {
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
        return Step::fail(Reason::BackupNotFound, message);
    };
    if ids.len() > 1 {
        return Step::fail(
            Reason::BackupAmbiguous,
            format!(
                "several backups had the name {wanted}. Use one of these IDs: {}",
                some_of(ids)
            ),
        );
    }
    // Of two attempts at one database, the later counts.
    let mut named: Vec<_> = bucket.named.iter().collect();
    named.sort_by_key(|(label, _)| label.attempt);
    let by_name: BTreeMap<_, _> = named
        .into_iter()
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
        return Step::fail(Reason::BackupIncomplete, message);
    }
    let all = by_name
        .keys()
        .enumerate()
        .map(|(index, &name)| RestoredDatabase {
            name: name.clone(),
            into: scratch.as_ref().map(|start| format!("{start}{index}")),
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
                Reason::DatabaseNotFound,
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
                Reason::TableNotFound,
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
            from: Some(database.name.clone()).filter(|name| name != target),
            snapshot: snapshot.name.label.clone(),
            timestamp: Some(snapshot.name.timestamp.clone()),
            tables: tables.len().try_into().ok(),
            ..DatabaseStatus::default()
        });
    }
    if !in_the_way.is_empty() && spec.overwrite != Some(true) {
        return Step::fail(Reason::TablesExist, refusal_to_overwrite(&in_the_way));
    }
    status.databases = databases;
    if let Some(source) = &mut status.source {
        source.backup.clone_from(&label.backup);
    }
    Step::Record
}

pub fn advance(
    spec: &RestoreSpec,
    (index, database): (usize, &mut DatabaseStatus),
    view: &DatabaseView,
    row: Option<&JobRow>,
) -> Step {
    match row {
        Some(row) if row.is_running() => in_progress(database, row),
        Some(row) if row.is_finished() => {
            database.state = DatabaseState::Complete;
            Step::MendTables(index)
        }
        Some(row) if is_colocated(&row.error) && !view.has_repository => Step::CreateRepository,
        Some(_) if database.uncolocated.is_empty() && !view.colocated.is_empty() => {
            let restored = view
                .snapshot
                .iter()
                .flat_map(|it| tables(spec, &database.name, it));
            let groups = restored
                .filter_map(|table| Some((table.clone(), view.colocated.get(table)?.clone())));
            database.uncolocated = groups.collect();
            if database.uncolocated.is_empty() {
                return fail_database(database, "Doris overwrites no colocated table");
            }
            database.state = DatabaseState::Pending;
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
        // Sending the restore again could overwrite what was written after it finished.
        None if database.state == DatabaseState::Running => fail_database(
            database,
            "Doris no longer lists the job, so its outcome is unknown: check the tables",
        ),
        None if view.is_busy() => Step::wait(
            Reason::DorisBusy,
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
    // Under a new name, Doris would garble the text of views. It may also refuse to replace one.
    let is_made_by_us = |name: &String| {
        let saved = view.saved.as_ref().and_then(|it| it.objects.get(name));
        let is_replaced =
            view.tables.contains(name) && saved.is_some_and(|it| !it.create.is_empty());
        snapshot.views.contains(name) && (snapshot.database != database.name || is_replaced)
    };
    let all = tables(spec, &database.name, snapshot).into_iter().cloned();
    let sent: Vec<_> = all.filter(|name| !is_made_by_us(name)).collect();
    if sent.is_empty() {
        database.state = DatabaseState::Complete;
        return Step::Record;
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
        tables: if sent.len() == snapshot.tables.len() {
            Vec::new()
        } else {
            sent
        },
        placement: (spec.placement()).or_else(|| placement(view.saved.as_ref()?, &view.backends)),
        atomic: !in_the_way.is_empty(),
    })
}

pub fn summary(spec: &RestoreSpec, status: &JobStatus) -> Step {
    let (differences, size) = (
        status.differences.as_deref().unwrap_or_default(),
        size(status),
    );
    let Some(first) = differences.first() else {
        let verb = if spec.is_verification() {
            "verified"
        } else {
            "restored"
        };
        return Step::Complete(Cause::new(Reason::Complete, format!("{verb} {size}")));
    };
    let message = format!(
        "restored {size}, with {} difference(s) in status.differences. The first: {}",
        differences.len(),
        first.what
    );
    match spec.is_verification() {
        true => Step::fail(Reason::VerificationFailed, message),
        false => Step::Complete(Cause::new(Reason::CompleteWithDifferences, message)),
    }
}

/// The tables that will be restored into `target`.
fn tables<'a>(
    spec: &'a RestoreSpec,
    target: &str,
    snapshot: &'a SnapshotContents,
) -> Vec<&'a String> {
    match spec.tables_of(target) {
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

pub fn advice(cause: &str) -> &'static str {
    if cause.contains("replication num") || cause.contains("enough backend") {
        ". Add backends, or lower spec.replicas"
    } else if cause.contains("different schema") {
        ". Drop that table first, or restore into another database"
    } else {
        ""
    }
}

/// The complete backups in a bucket, as in `nightly_1f0c2b7a (2026-05-04-02-00-01)`, newest first.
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
