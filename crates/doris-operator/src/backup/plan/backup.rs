//! The steps of a backup. Its labels are unique, so Doris refuses a statement that is sent twice.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Step, causes, fail_database, in_progress, size, some_of};
use crate::backup::api::{BackupSpec, DatabaseState, DatabaseStatus, JobStatus, MAX_DATABASES};
use crate::backup::definitions::Kind;
use crate::backup::model::Label;
use crate::backup::observe::{DatabaseView, Tables};
use crate::backup::sql::{Direction, JobChange, JobRow};
use crate::doris::Error;
use crate::problem::Cause;
use crate::reason::Reason;

const MAX_ATTEMPTS: u8 = 3;
/// How long a temporary partition may hold up a database.
const PARTITION_PATIENCE: SignedDuration = SignedDuration::from_mins(10);
const MAX_LEFT_OUT: usize = 100;

/// Fixes the list of databases. Doris cannot back up one that has no tables.
pub fn choose(spec: &BackupSpec, status: &mut JobStatus, found: &Tables) -> Step {
    let missing: Vec<_> = spec
        .databases
        .iter()
        .filter(|name| !found.contains_key(*name))
        .collect();
    if !missing.is_empty() {
        return Step::fail(
            Reason::DatabaseNotFound,
            format!(
                "spec.databases: the cluster has no database {}",
                some_of(missing)
            ),
        );
    }
    if found.len() > MAX_DATABASES {
        let message = format!(
            "the cluster has more than {MAX_DATABASES} databases: split them over several backups with spec.databases"
        );
        return Step::fail(Reason::TooManyDatabases, message);
    }
    let (empty, filled): (Vec<_>, Vec<_>) = found.iter().partition(|(name, tables)| {
        let excluded = excluded(spec, name);
        tables.iter().all(|table| excluded.contains(table))
    });
    if filled.is_empty() {
        return Step::fail(Reason::NothingToBackUp, "no database has a table");
    }
    let backup = status.backup().to_owned();
    let entry = |(index, (name, _)): (usize, &(&String, _))| DatabaseStatus {
        name: (*name).clone(),
        snapshot: Label {
            backup: backup.clone(),
            number: index + 1,
            total: filled.len(),
            attempt: 1,
        }
        .to_string(),
        ..DatabaseStatus::default()
    };
    status.databases = filled.iter().enumerate().map(entry).collect();
    leave_out(
        status,
        empty
            .iter()
            .map(|(name, _)| format!("{name} (it has no tables)")),
    );
    Step::Record
}

/// The tables of `database` that the spec leaves out.
fn excluded(spec: &BackupSpec, database: &str) -> Vec<String> {
    let all = spec
        .exclude_tables
        .iter()
        .filter_map(|name| name.split_once('.'));
    all.filter(|(its, _)| *its == database)
        .map(|(_, table)| table.to_owned())
        .collect()
}

pub fn advance(
    spec: &BackupSpec,
    status: &mut JobStatus,
    index: usize,
    view: &DatabaseView,
    row: Option<&JobRow>,
) -> Step {
    let database = &mut status.databases[index];
    match (row, &view.snapshot) {
        (Some(row), _) if row.is_running() && row.lost_its_files() => {
            // The cancellation will replace the cause in Doris's row.
            match database.message.replace(causes(row)) {
                Some(_) => Step::Send(JobChange::Cancel(Direction::Backup, database.name.clone())),
                None => Step::Record,
            }
        }
        (Some(row), _) if row.is_running() => in_progress(database, row),
        (Some(row), _) if !row.is_finished() => match database.message.take() {
            Some(cause) => try_again(database, &cause),
            None if row.lost_its_files() => try_again(database, &causes(row)),
            None => fail_database(
                database,
                &format!("Doris cancelled the job: {}", causes(row)),
            ),
        },
        _ if !view.has_repository => Step::CreateRepository,
        (_, Some(_)) if view.saved.is_some() && !view.lacking.is_empty() => {
            let cause = format!(
                "these partitions changed during the snapshot, which lacks them: {}",
                some_of(&view.lacking)
            );
            try_again(database, &cause)
        }
        (_, Some(snapshot)) => {
            database.state = DatabaseState::Complete;
            database.message = None;
            database.timestamp = Some(snapshot.name.timestamp.clone());
            database.tables = snapshot.tables.len().try_into().ok();
            let name = database.name.clone();
            let excluded = excluded(spec, &name);
            let is_rebuilt = |table: &String| {
                let saved = view.saved.as_ref().and_then(|it| it.objects.get(table));
                saved.is_some_and(|it| it.kind == Kind::MaterializedView && !it.create.is_empty())
            };
            let tables = view.tables.difference(&snapshot.tables);
            let tables = tables.filter(|table| !excluded.contains(table) && !is_rebuilt(table));
            leave_out(
                status,
                tables
                    .chain(&view.lacking)
                    .map(|table| format!("{name}.{table}")),
            );
            Step::Record
        }
        _ if view.is_busy() => Step::wait(
            Reason::DorisBusy,
            format!("another backup of database {} is running", database.name),
        ),
        (Some(_), None) => fail_database(
            database,
            "Doris finished the job, but the snapshot is not in the bucket",
        ),
        (None, None) if !view.exists => fail_database(database, "the database was dropped"),
        (None, None) => Step::Send(JobChange::Backup {
            database: database.name.clone(),
            label: database.snapshot.clone(),
            excluded: excluded(spec, &database.name),
        }),
    }
}

/// Starts the database again under a new label.
pub fn try_again(database: &mut DatabaseStatus, cause: &str) -> Step {
    match Label::parse(&database.snapshot).filter(|label| label.attempt < MAX_ATTEMPTS) {
        Some(label) => {
            database.snapshot = Label {
                attempt: label.attempt + 1,
                ..label
            }
            .to_string();
            database.state = DatabaseState::Pending;
            Step::Record
        }
        None => fail_database(
            database,
            &format!("{MAX_ATTEMPTS} attempts failed, the last with: {cause}"),
        ),
    }
}

/// `INSERT OVERWRITE` has a temporary partition while it runs. One that stays needs the user.
pub fn wait_for_partition(database: &mut DatabaseStatus, error: &Error, now: Timestamp) -> Step {
    let message = format!(
        "{error}. If it stays, drop it with ALTER TABLE … DROP TEMPORARY PARTITION, or list the table in spec.excludeTables"
    );
    let since = database
        .waiting_since
        .get_or_insert(Time(Timestamp::from_second(now.as_second()).unwrap_or(now)));
    match now.duration_since(since.0) > PARTITION_PATIENCE {
        true => fail_database(database, &message),
        false => Step::stall(Reason::TemporaryPartition, message),
    }
}

pub fn summary(status: &JobStatus) -> Cause {
    match status.left_out.as_slice() {
        [] => Cause::new(Reason::Complete, format!("backed up {}", size(status))),
        names => Cause::new(
            Reason::CompleteWithOmissions,
            format!("backed up {}. Left out: {}", size(status), some_of(names)),
        ),
    }
}

pub fn leave_out(status: &mut JobStatus, names: impl Iterator<Item = String>) {
    let room = MAX_LEFT_OUT.saturating_sub(status.left_out.len());
    status.left_out.extend(names.take(room));
}
