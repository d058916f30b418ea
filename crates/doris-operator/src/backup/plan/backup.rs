//! The steps of a backup. Its labels are unique, so Doris refuses a statement that is sent twice.

use super::{Step, causes, fail_database, in_progress, size, some_of};
use crate::backup::api::{BackupSpec, DatabaseState, DatabaseStatus, JobStatus, MAX_DATABASES};
use crate::backup::model::Label;
use crate::backup::observe::{DatabaseView, Tables};
use crate::backup::sql::{Direction, JobChange, JobRow};
use crate::problem::Cause;

const MAX_ATTEMPTS: u8 = 3;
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
            "DatabaseNotFound",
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
        return Step::fail("TooManyDatabases", message);
    }
    let (empty, filled): (Vec<_>, Vec<_>) = found.iter().partition(|(_, tables)| tables.is_empty());
    if filled.is_empty() {
        return Step::fail("NothingToBackUp", "no database has a table");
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

pub fn advance(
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
        (_, Some(snapshot)) => {
            database.state = DatabaseState::Complete;
            database.message = None;
            database.timestamp = Some(snapshot.name.timestamp.clone());
            database.tables = snapshot.tables.len().try_into().ok();
            let name = database.name.clone();
            leave_out(
                status,
                view.tables
                    .difference(&snapshot.tables)
                    .map(|table| format!("{name}.{table}")),
            );
            Step::Record
        }
        _ if view.is_busy() => Step::wait(
            "DorisBusy",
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

pub fn summary(status: &JobStatus) -> Cause {
    match status.left_out.as_slice() {
        [] => Cause::new("Complete", format!("backed up {}", size(status))),
        names => Cause::new(
            "CompleteWithOmissions",
            format!("backed up {}. Left out: {}", size(status), some_of(names)),
        ),
    }
}

fn leave_out(status: &mut JobStatus, names: impl Iterator<Item = String>) {
    let room = MAX_LEFT_OUT.saturating_sub(status.left_out.len());
    status.left_out.extend(names.take(room));
}
