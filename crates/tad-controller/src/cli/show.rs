//! How a job is printed.

use std::fmt::Write;

use anyhow::Result;
use common::printable;
use common::process::print;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use super::output::{Cell, Format, Printer};
use crate::api::{Job, JobStatus, Scope, State, Summary};
use crate::report::{Totals, anomalies, rate};

const COLUMNS: [&str; 14] = [
    "namespace",
    "name",
    "jobType",
    "state",
    "anomalies",
    "creationTime",
    "endTime",
    "startTime",
    "completedStages",
    "totalStages",
    "series",
    "points",
    "shortSeries",
    "errorMsg",
];

/// How many of the columns fit a terminal.
const TABLE_COLUMNS: usize = 7;

/// Prints a row for each job.
pub(super) fn many(jobs: &[Job], format: Format) -> Result<()> {
    let columns = format.columns(&COLUMNS, TABLE_COLUMNS);
    let mut printer = Printer::new(format, columns, None)?;
    jobs.iter().for_each(|job| print_row(&mut printer, job));
    printer.finish()
}

/// Prints one job: as a row, or for a terminal as sentences and its worst anomalies.
pub(super) fn one(job: &Job, format: Format) -> Result<()> {
    if format != Format::Table {
        let mut printer = Printer::new(format, &COLUMNS, None)?.for_one_row();
        print_row(&mut printer, job);
        return printer.finish();
    }
    let mut text = format!(
        "{} job {} is {}\n",
        printable(&job.spec.job_type),
        job.name_any(),
        progress(job)
    );
    let Some(summary) = job.summary() else {
        return print(&text);
    };
    writeln!(text, "{}", sentence(summary))?;
    if job
        .status
        .as_ref()
        .is_some_and(|status| status.scope == Some(Scope::OwnNamespace))
    {
        writeln!(
            text,
            "It saw only the flows with one end in its own namespace."
        )?;
    }
    for warning in &summary.warnings {
        writeln!(text, "Warning: {}", printable(&warning.message))?;
    }
    if !summary.worst.is_empty() {
        writeln!(text, "\nThe worst:")?;
    }
    print(&text)?;
    let mut printer = Printer::new(
        format,
        &["series", "time", "throughput", "algoCalc", "reason"],
        None,
    )?;
    for finding in &summary.worst {
        printer.row(&[
            Cell::Text(&finding.series),
            Cell::Time(finding.time.0),
            Cell::Number(finding.throughput),
            Cell::Number(finding.algo_calc),
            finding.reason.as_deref().map_or(Cell::Empty, Cell::Text),
        ]);
    }
    printer.finish()?;
    print(&causes(summary))
}

/// Who caused each of the worst anomalies, as text for a terminal. Empty if that is not known.
pub(super) fn causes(summary: &Summary) -> String {
    let mut text = String::new();
    for finding in summary
        .worst
        .iter()
        .filter(|it| !it.contributors.is_empty())
    {
        let (series, time) = (printable(&finding.series), finding.time.0);
        text += &format!("\nContributors to {series} at {time}:\n");
        for peer in &finding.contributors {
            let [seen, usual] = [peer.throughput, peer.usual].map(rate);
            let peer = peer.to_string();
            text += &format!("  {} ({seen}, usually {usual})\n", printable(&peer));
        }
    }
    text
}

/// The state, with the stages of a running job and the cause of a failed or waiting one.
pub(super) fn progress(job: &Job) -> String {
    let mut text = job.state().as_str().to_owned();
    let Some(status) = &job.status else {
        return text;
    };
    if let (State::Running, Some(total @ 1..)) = (job.state(), status.total_stages) {
        text += &format!(
            ", {} of {total} stages done",
            status.completed_stages.unwrap_or(0)
        );
    }
    if !status.error_msg.is_empty() {
        text += &format!(": {}", printable(&status.error_msg));
    }
    text
}

pub(super) fn sentence(summary: &Summary) -> String {
    let found = summary.anomalies.unsigned_abs();
    let (Some(series), Some(points)) = (summary.series, summary.points) else {
        return format!("{}.", anomalies(found));
    };
    let totals = Totals {
        series: series.unsigned_abs(),
        points: points.unsigned_abs(),
        anomalies: found,
        too_short: summary.short_series.unwrap_or(0).unsigned_abs(),
    };
    totals.to_string()
}

fn print_row(printer: &mut Printer, job: &Job) {
    let none = JobStatus::default();
    let status = job.status.as_ref().unwrap_or(&none);
    let summary = job.summary();
    let count = |count: Option<i64>| count.map_or(Cell::Empty, |count| Cell::Number(count as f64));
    let time = |time: &Option<Time>| time.as_ref().map_or(Cell::Empty, |time| Cell::Time(time.0));
    printer.row(&[
        Cell::Text(&job.namespace().unwrap_or_default()),
        Cell::Text(&job.name_any()),
        Cell::Text(&job.spec.job_type),
        Cell::Text(job.state().as_str()),
        count(summary.map(|summary| summary.anomalies)),
        time(&job.metadata.creation_timestamp),
        time(&status.end_time),
        time(&status.start_time),
        count(status.completed_stages),
        count(status.total_stages),
        count(summary.and_then(|summary| summary.series)),
        count(summary.and_then(|summary| summary.points)),
        count(summary.and_then(|summary| summary.short_series)),
        Cell::Text(&status.error_msg),
    ]);
}
