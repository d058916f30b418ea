use common::status::now;
use jiff::ToSpan;
use serde_json::{Value, json};

use super::*;
use crate::backup::api::{DorisBackup, DorisRestore, DorisScheduledBackup};
use crate::backup::model::Label;
use crate::backup::observe::{BucketView, DatabaseView};
use crate::backup::sql::{Direction, SnapshotContents, SnapshotName};

const LABEL: &str = "b_12345678_1of1";

fn at(text: &str) -> Timestamp {
    format!("2026-01-{text}:00:00Z").parse().unwrap()
}

fn meta(name: &str) -> Value {
    json!({"name": name, "namespace": "n", "uid": "12345678-9", "creationTimestamp": at("01T00")})
}

fn status(databases: Value) -> Value {
    json!({"phase": "Running", "source": {"s3": {"bucket": "x"}, "backup": "b"}, "databases": databases})
}

fn backup() -> Job {
    let databases = json!([{"name": "shop", "state": "Running", "snapshot": LABEL}]);
    let object = json!({"metadata": meta("b"), "spec": {"clusterName": "db", "s3": {"bucket": "x"}}, "status": status(databases)});
    serde_json::from_value::<DorisBackup>(object)
        .unwrap()
        .into()
}

fn restore(mut spec: Value, databases: Value) -> Job {
    spec["clusterName"] = "db".into();
    let object = json!({"metadata": meta("r"), "spec": spec, "status": status(databases)});
    serde_json::from_value::<DorisRestore>(object)
        .unwrap()
        .into()
}

fn row(id: &str, state: &str, error: &str) -> JobRow {
    JobRow {
        id: id.into(),
        label: LABEL.into(),
        state: state.into(),
        error: error.into(),
        ..JobRow::default()
    }
}

fn snapshot(label: &str, database: &str) -> SnapshotContents {
    let name = SnapshotName {
        label: label.into(),
        timestamp: "t".into(),
    };
    SnapshotContents {
        name,
        database: database.into(),
        tables: ["orders".into()].into(),
        ..SnapshotContents::default()
    }
}

fn view(jobs: &[JobRow], has_snapshot: bool, tables: &[&str]) -> JobView {
    JobView::Database(Box::new(DatabaseView {
        exists: true,
        has_repository: true,
        jobs: jobs.to_vec(),
        snapshot: has_snapshot.then(|| snapshot(LABEL, "shop")),
        tables: tables.iter().map(|&name| name.into()).collect(),
        ..DatabaseView::default()
    }))
}

/// The next step, an hour after the job was created.
fn next(job: &mut Job, view: &JobView) -> Step {
    plan(job, view, at("01T01"))
}

fn failure(step: Step) -> String {
    match step {
        Step::Fail(note) => format!("{}: {}", note.reason, note.message),
        step => panic!("{step:?}"),
    }
}

#[test]
fn a_backup_that_doris_has_forgotten_is_found_in_the_bucket_even_after_its_timeout() {
    let mut job = backup();
    assert_eq!(
        plan(&mut job, &view(&[], true, &["orders", "mv"]), at("09T00")),
        Step::Record
    );
    assert_eq!(job.status.left_out, ["shop.mv"]);
    assert!(matches!(
        plan(&mut job, &JobView::Nothing, at("09T00")),
        Step::Complete(_)
    ));
}

#[test]
fn a_finished_job_without_a_snapshot_is_no_backup() {
    let mut job = backup();
    next(&mut job, &view(&[row("1", "FINISHED", "")], false, &[]));
    assert!(failure(next(&mut job, &JobView::Nothing)).ends_with("not in the bucket"));
}

#[test]
fn a_backup_whose_files_went_with_the_old_master_starts_again_under_a_new_label() {
    let cancel = Step::Send(JobChange::Cancel(Direction::Backup, "shop".into()));
    let (mut job, stuck) = (
        backup(),
        view(
            &[row("1", "UPLOAD_INFO", "file is invalid: /x")],
            false,
            &[],
        ),
    );
    assert_eq!(
        [(); 2].map(|()| next(&mut job, &stuck)),
        [Step::Record, cancel]
    );
    let mut other = backup();
    for (job, cause) in [
        (&mut job, "user cancelled"),
        (&mut other, "file is invalid: /x"),
    ] {
        let cancelled = view(&[row("1", "CANCELLED", cause)], false, &[]);
        assert_eq!(next(job, &cancelled), Step::Record);
        let again = JobChange::Backup {
            database: "shop".into(),
            label: format!("{LABEL}_try2"),
            excluded: Vec::new(),
        };
        assert_eq!(next(job, &cancelled), Step::Send(again));
        assert_eq!(
            schedule::labels_of(job),
            [LABEL.to_owned(), format!("{LABEL}_try2")]
        );
    }
}

#[test]
fn a_bucket_that_fails_in_the_middle_of_a_backup_is_tried_again_until_the_timeout() {
    let mut job = backup();
    job.status.repository_id = Some("1".into());
    let (statement, cause) = ("SHOW SNAPSHOT".to_owned(), "403".to_owned());
    let error = Error::Unreadable { statement, cause };
    for attempted in [None, Some(&Step::CreateRepository)] {
        let step = after_error(&mut job, attempted, &error, None, now().0);
        assert!(report(&mut job, &step, now()).is_some_and(|(_, warns)| warns));
        assert_eq!(
            (job.status.phase(), &job.status.repository_id),
            (JobPhase::Running, &None)
        );
    }
    let view = JobView::Database(Box::default());
    assert_eq!(next(&mut job, &view), Step::CreateRepository);
    let message = failure(plan(&mut job, &view, at("02T01")));
    assert!(
        message.starts_with("TimedOut") && message.ends_with("403"),
        "{message}"
    );
}

#[test]
fn a_bucket_that_fails_before_the_first_database_ends_the_backup() {
    let mut job = backup();
    job.status.databases[0].state = DatabaseState::Pending;
    let (statement, cause) = ("CREATE REPOSITORY".to_owned(), "403".to_owned());
    let error = Error::Unreadable { statement, cause };
    let step = after_error(
        &mut job,
        Some(&Step::CreateRepository),
        &error,
        None,
        now().0,
    );
    assert!(failure(step).starts_with("BucketUnusable"));
}

#[test]
fn only_a_jobs_own_row_is_cancelled() {
    let mut job = backup();
    job.meta.deletion_timestamp = Some(now());
    let other = JobRow {
        label: "other".into(),
        ..row("2", "UPLOADING", "")
    };
    assert_eq!(
        next(
            &mut job,
            &view(&[row("1", "FINISHED", ""), other], false, &[])
        ),
        Step::Release
    );
}

#[test]
fn an_earlier_restore_of_the_same_snapshot_is_not_taken_for_this_one() {
    let mut job = restore(
        json!({"overwrite": true}),
        json!([{"name": "shop", "state": "Pending", "snapshot": LABEL}]),
    );
    let earlier = row("1", "FINISHED", "");
    let before = view(std::slice::from_ref(&earlier), true, &["orders"]);
    assert_eq!(next(&mut job, &before), Step::Record);
    assert!(matches!(
        next(&mut job, &before),
        Step::Send(JobChange::Restore { atomic: true, .. })
    ));
    next(
        &mut job,
        &view(&[earlier, row("2", "FINISHED", "")], true, &["orders"]),
    );
    assert_eq!(job.status.databases[0].state, DatabaseState::Complete);
}

#[test]
fn a_restore_is_not_sent_again_once_it_has_run_or_when_a_table_has_appeared() {
    for (state, overwrite, cause) in [
        ("Running", true, "outcome is unknown"),
        ("Submitting", false, "shop.ORDERS"),
    ] {
        let mut job = restore(
            json!({"overwrite": overwrite}),
            json!([{"name": "shop", "state": state, "snapshot": LABEL}]),
        );
        assert_eq!(next(&mut job, &view(&[], true, &["ORDERS"])), Step::Record);
        assert_eq!(next(&mut job, &JobView::Nothing), Step::Compare);
        job.status.differences = Some(Vec::new());
        assert!(failure(next(&mut job, &JobView::Nothing)).contains(cause));
    }
}

#[test]
fn a_table_that_left_its_group_for_a_restore_joins_it_again_however_that_ends() {
    for (end, is_deleted) in [
        ("FINISHED", false),
        ("CANCELLED", false),
        ("CANCELLED", true),
    ] {
        let databases = json!([{"name": "shop", "state": "Running", "snapshot": LABEL}]);
        let mut job = restore(json!({"overwrite": true}), databases);
        let refusal = row(
            "1",
            "CANCELLED",
            "Not support to restore to local table orders with colocate group.",
        );
        let JobView::Database(mut refused) =
            view(std::slice::from_ref(&refusal), true, &["orders"])
        else {
            unreachable!()
        };
        refused.colocated = [("orders".into(), "g".into()), ("other".into(), "g".into())].into();
        let refused = JobView::Database(refused);
        let steps = [(); 3].map(|()| next(&mut job, &refused));
        assert!(matches!(
            steps,
            [
                Step::Record,
                Step::Record,
                Step::Send(JobChange::Restore { .. })
            ]
        ));
        assert_eq!(
            json!(job.status.databases[0].uncolocated),
            json!({"orders": "g"})
        );

        job.meta.deletion_timestamp = is_deleted.then(now);
        let ended = view(&[refusal, row("2", end, "")], true, &["orders"]);
        next(&mut job, &ended);
        assert_eq!(next(&mut job, &ended), Step::RejoinGroups(0), "{end}");
    }
}

#[test]
fn a_restore_takes_part_of_a_backup_only_when_asked() {
    let choose = |labels: &[&str], spec: Value| {
        let entry = |label: &&str| (Label::parse(label).unwrap(), snapshot(label, "shop"));
        let bucket = BucketView {
            named: labels.iter().map(entry).collect(),
            ..BucketView::default()
        };
        next(&mut restore(spec, json!([])), &JobView::Bucket(bucket))
    };
    let only = |database: Value| json!({"databases": [database]});
    let part = ["b_1_1of2"];
    assert!(failure(choose(&part, json!({}))).starts_with("BackupIncomplete"));
    assert_eq!(choose(&part, only(json!({"name": "shop"}))), Step::Record);
    assert!(failure(choose(&part, only(json!({"name": "crm"})))).ends_with("It has: shop"));
    assert!(failure(choose(&["b_1_1of1", "b_2_1of1"], json!({}))).ends_with("b_1, b_2"));
    let missing_table = only(json!({"name": "shop", "tables": ["x"]}));
    assert!(failure(choose(&[LABEL], missing_table)).ends_with("shop.x"));
}

fn daily(fields: Value) -> DorisScheduledBackup {
    let mut spec = json!({"clusterName": "db", "s3": {"bucket": "x"}, "schedule": "0 2 * * *"});
    spec.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    serde_json::from_value(json!({"metadata": meta("daily"), "spec": spec})).unwrap()
}

/// One backup a day from 1 January: Complete, Failed, failed in Part, or Running.
fn history(days: &str) -> Vec<Job> {
    let job = |(day, letter): (usize, char)| {
        let mut job = backup();
        job.meta.name = Some(format!("daily-202601{:02}-020000", day + 1));
        job.meta.labels = Some([(schedule::SCHEDULE_UID.into(), "12345678-9".into())].into());
        job.status.start_time = Some(Time(at("01T02") + (24 * day as i64).hours()));
        (job.status.phase, job.status.databases[0].state) = match letter {
            'C' => (Some(JobPhase::Complete), DatabaseState::Complete),
            'P' => (Some(JobPhase::Failed), DatabaseState::Complete),
            'F' => (Some(JobPhase::Failed), DatabaseState::Failed),
            _ => (Some(JobPhase::Running), DatabaseState::Running),
        };
        job
    };
    days.chars().enumerate().map(job).collect()
}

/// The days of the backups that have expired on 10 January.
fn expired(retention: Value, backups: &[Job], restores: &[Job]) -> String {
    let plan = schedule::plan(
        &daily(json!({"retention": retention})),
        backups,
        restores,
        at("10T00"),
    );
    plan.expired.iter().map(|job| &job.name()[13..14]).collect()
}

#[test]
fn retention_never_takes_the_last_good_copy() {
    for (retention, days, gone) in [
        (json!(null), "CFCC", ""),
        (json!({"count": 2}), "CCFCR", "13"),
        (json!({"maxAge": "7d"}), "CCCC", "12"),
        (json!({"maxAge": "1h"}), "CCFF", "1"),
        (json!({"count": 9, "maxAge": "1h"}), "C", ""),
        (json!({"count": 1}), "CPPFFFF", "24"),
        (json!({"maxAge": "soon"}), "CCC", ""),
    ] {
        assert_eq!(
            expired(retention.clone(), &history(days), &[]),
            gone,
            "{retention} {days}"
        );
    }
}

#[test]
fn retention_spares_copies_other_schedules_backups_and_what_a_restore_needs() {
    let mut backups = history("CCCCC");
    backups[0].meta.name = Some("daily-20260101-020000-copy".into());
    backups[1].meta.labels = Some([(schedule::SCHEDULE_UID.into(), "other".into())].into());
    let needing = restore(json!({"backupName": backups[2].name()}), json!([]));
    assert_eq!(expired(json!({"count": 1}), &backups, &[needing]), "4");
    // Its status names the snapshot of another backup.
    assert_eq!(schedule::labels_of(&backups[3]), [""; 0]);
}

#[test]
fn retention_spares_what_another_namespace_is_restoring_from_the_same_bucket() {
    let backups = history("CCC");
    let gone = |bucket, phase| {
        let source = json!({"backup": backups[0].name(), "s3": {"bucket": bucket}});
        let mut other = restore(json!({"source": source}), json!([]));
        (other.meta.namespace, other.status.phase) = (Some("other".into()), Some(phase));
        expired(json!({"count": 1}), &backups, &[other])
    };
    assert_eq!(gone("x", JobPhase::Running), "2");
    assert_eq!(gone("y", JobPhase::Running), "12");
    assert_eq!(gone("x", JobPhase::Pending), "12");
}

#[test]
fn a_clock_that_was_once_ahead_neither_stops_a_schedule_nor_costs_its_newest_backup() {
    let mut backups = history("CCC");
    backups[0].meta.name = Some("daily-20360101-020000".into());
    let mut schedule = daily(json!({"retention": {"count": 1}}));
    let ahead = json!({"lastScheduleTime": "2036-01-01T02:00:00Z"});
    schedule.status = serde_json::from_value(ahead).unwrap();
    let plan = schedule::plan(&schedule, &backups, &[], at("04T03"));
    let started = plan.start.unwrap().metadata.name.unwrap();
    assert_eq!(started, "daily-20260104-020000");
    assert_eq!(plan.last_good.unwrap().name(), "daily-20260103-020000");
    assert_eq!(plan.expired.len(), 2);
}

#[test]
fn one_backup_stands_for_all_that_were_missed_and_none_overlaps() {
    let start = |fields, days, now| {
        schedule::plan(&daily(fields), &history(days), &[], at(now))
            .start
            .and_then(|backup| backup.metadata.name)
    };
    assert_eq!(
        start(json!({}), "C", "09T03").unwrap(),
        "daily-20260109-020000"
    );
    assert_eq!(
        start(json!({"immediate": true}), "", "01T01").unwrap(),
        "daily-20260101-000000"
    );
    assert_eq!(start(json!({}), "C", "02T01"), None);
    assert_eq!(start(json!({}), "R", "09T03"), None);
    assert_eq!(start(json!({"suspend": true}), "C", "09T03"), None);
}

#[test]
fn the_deadline_follows_the_last_good_backup() {
    let deadline =
        |fields, days| schedule::plan(&daily(fields), &history(days), &[], at("09T00")).deadline;
    assert_eq!(deadline(json!({}), "CCFF"), Some(at("04T02")));
    assert_eq!(deadline(json!({}), "FF"), Some(at("02T02")));
    assert_eq!(
        deadline(json!({"alertAfter": "26h"}), "C"),
        Some(at("02T04"))
    );
    assert_eq!(
        deadline(json!({"schedule": "never"}), "C"),
        Some(at("01T02"))
    );
    assert_eq!(deadline(json!({"suspend": true}), "C"), None);
}
