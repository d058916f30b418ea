//! `retrieve`: prints a job's rows from ClickHouse, and plots them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use kube::ResourceExt;

use super::cluster::{ClusterArgs, Jobs, NameArgs};
use super::output::{Cell, Format, Printer, note};
use super::show::{causes, progress, sentence};
use crate::api::{Finding, Job, Scope, State};
use crate::detect::Detector;
use crate::plan::Plan;
use crate::report::{Mark, Plot, Report, anomalies};
use crate::store::{ResultRow, Series, SeriesKey, Store, StoreArgs};

/// `series` is the key as one text. The last two come from the job's status, so only the worst
/// anomalies have them. The others are the results table's.
const COLUMNS: [&str; 22] = [
    "series",
    "flowEndSeconds",
    "throughput",
    "algoCalc",
    "throughputStandardDeviation",
    "anomaly",
    "id",
    "aggType",
    "algoType",
    "sourceIP",
    "sourceTransportPort",
    "destinationIP",
    "destinationTransportPort",
    "protocolIdentifier",
    "flowStartSeconds",
    "podNamespace",
    "podLabels",
    "podName",
    "destinationServicePortName",
    "direction",
    "reason",
    "contributors",
];

/// How many of the columns fit a terminal.
const TABLE_COLUMNS: usize = 4;

#[derive(clap::Args)]
pub struct RetrieveArgs {
    #[command(flatten)]
    name: NameArgs,
    /// Write to this file instead of standard output
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// How to print the anomalies [default: table; with --file, json, or csv for a .csv file]
    #[arg(short, long, value_enum)]
    output: Option<Format>,
    /// Also write a web page that plots the worst series
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

/// The stored anomalies of each series.
type Anomalies = BTreeMap<Arc<SeriesKey>, Vec<Mark>>;

pub(super) async fn execute(args: &RetrieveArgs) -> Result<()> {
    let name = args.name.get()?;
    let job = Jobs::connect(&args.cluster).await?.get(name).await?;
    ensure!(
        job.state() == State::Completed,
        "job {name} has no results, as it is {}",
        progress(&job)
    );
    let id = job
        .id()
        .with_context(|| format!("job {name} has no id in its status"))?;
    let store = Store::new(&args.store)
        .context("the results are in ClickHouse, which `kubectl port-forward` can reach")?;
    let mut rows = store.results(&id)?;
    // The first row is read before the file is touched. Only a schedule's run that found nothing has no
    // row.
    let is_quiet_run =
        job.spec.incremental.is_some() && job.summary().is_some_and(|it| it.anomalies == 0);
    let mut next = rows.next().await?;
    ensure!(
        next.is_some() || is_quiet_run,
        "this ClickHouse has no rows of job {name}: they have expired, or it is not the controller's"
    );

    let format = args.output.unwrap_or(match &args.file {
        Some(file) if file.extension().is_some_and(|extension| extension == "csv") => Format::Csv,
        Some(_) => Format::Json,
        None => Format::Table,
    });
    let columns = format.columns(&COLUMNS, TABLE_COLUMNS);
    let mut printer = Printer::new(format, columns, args.file.as_deref())?;
    let (mut marks, mut found) = (Anomalies::new(), 0);
    while let Some(row) = next {
        if row.is_anomaly {
            found += 1;
            print(&mut printer, id.as_str(), &row, finding(&job, &row));
            if args.report.is_some() {
                marks.entry(row.key.clone()).or_default().push(mark(&row));
            }
        }
        next = rows.next().await?;
    }
    printer.finish()?;
    if let (Format::Table, None, Some(summary)) = (format, &args.file, job.summary()) {
        common::process::print(&causes(summary))?;
    }

    let summary = match job.summary() {
        Some(summary) if summary.anomalies.unsigned_abs() == found => sentence(summary),
        Some(summary) => format!(
            "{} in ClickHouse, where the job found {}.",
            anomalies(found),
            summary.anomalies
        ),
        None => format!("{}.", anomalies(found)),
    };
    note(&summary);
    match &args.report {
        Some(path) => report(&store, &job, marks, path, &summary).await,
        None => Ok(()),
    }
}

fn time(seconds: u32) -> Timestamp {
    Timestamp::from_second(seconds.into()).unwrap_or_default()
}

/// What the job's status says about this row, if it is among the worst.
fn finding<'a>(job: &'a Job, row: &ResultRow) -> Option<&'a Finding> {
    let summary = job.summary()?;
    // A series' name can end with its cluster. Rows do not hold that, so the rate tells them apart.
    let is_of_series = |name: &str| {
        let rest = name.strip_prefix(&row.key.to_string());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" @"))
    };
    summary.worst.iter().find(|it| {
        it.throughput == row.throughput
            && it.time.0 == time(row.flow_end_seconds)
            && is_of_series(&it.series)
    })
}

fn print(printer: &mut Printer, id: &str, row: &ResultRow, finding: Option<&Finding>) {
    let key = &*row.key;
    let peers = finding.iter().flat_map(|finding| &finding.contributors);
    let peers = peers
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("; ");
    let reason = finding.and_then(|finding| finding.reason.as_deref());
    printer.row(&[
        Cell::Text(&key.to_string()),
        Cell::Time(time(row.flow_end_seconds)),
        Cell::Number(row.throughput),
        Cell::Number(row.algo_calc),
        Cell::Number(row.throughput_standard_deviation),
        Cell::Flag(row.is_anomaly),
        Cell::Text(id),
        Cell::Text(&row.agg_type),
        Cell::Text(&row.algo_type),
        Cell::Text(&key.source_ip),
        Cell::Number(key.source_transport_port.into()),
        Cell::Text(&key.destination_ip),
        Cell::Number(key.destination_transport_port.into()),
        Cell::Number(key.protocol_identifier.into()),
        if key.flow_start_seconds == 0 {
            Cell::Empty
        } else {
            Cell::Time(time(key.flow_start_seconds))
        },
        Cell::Text(&key.pod_namespace),
        Cell::Text(&key.pod_labels),
        Cell::Text(&key.pod_name),
        Cell::Text(&key.destination_service_port_name),
        Cell::Text(&key.direction),
        reason.map_or(Cell::Empty, Cell::Text),
        if peers.is_empty() {
            Cell::Empty
        } else {
            Cell::Text(&peers)
        },
    ]);
}

fn mark(row: &ResultRow) -> Mark {
    let deviations = (row.throughput - row.algo_calc).abs() / row.throughput_standard_deviation;
    Mark {
        time: row.flow_end_seconds.into(),
        value: row.throughput,
        expected: row.algo_calc,
        reason: None,
        severity: if deviations.is_finite() {
            deviations
        } else {
            0.0
        },
    }
}

/// Only anomalies are stored, so the lines and the reasons come from judging the flows again.
/// The marks are always the job's own.
async fn report(
    store: &Store,
    job: &Job,
    mut marks: Anomalies,
    path: &Path,
    summary: &str,
) -> Result<()> {
    let plan = Plan::new(&job.spec);
    let mut plan = plan.context("cannot plot the job, as its spec is no longer valid")?;
    if job
        .status
        .as_ref()
        .is_some_and(|it| it.scope == Some(Scope::OwnNamespace))
    {
        plan.selection.tenant = job.namespace();
    }
    let mut report = Report::new(format!("job {}", job.name_any()), plan.detector.algorithm());
    for finding in job.summary().iter().flat_map(|summary| &summary.worst) {
        report.add_contributors(
            &finding.series,
            finding.time.0.as_second(),
            &finding.contributors,
        );
    }
    let mut all_series = store.series(&plan.selection).await?;
    while let Some(group) = all_series.next().await? {
        for series in group.series() {
            match marks.remove(&series.key) {
                Some(marks) => report.offer(plot(&plan.detector, series, marks)),
                None if report.has_room() => report.offer(plot(&plan.detector, series, Vec::new())),
                None => {}
            }
        }
    }
    for (key, marks) in marks {
        report.offer(Plot {
            name: key.to_string(),
            marks,
            ..Plot::default()
        });
    }
    report.write(path, summary)
}

fn plot(detector: &Detector, series: Series, mut marks: Vec<Mark>) -> Plot {
    let detection = crate::engine::detect(detector, &series, None, None).0;
    for anomaly in &detection.anomalies {
        if let Ok(at) = marks.binary_search_by_key(&series.times[anomaly.index], |mark| mark.time) {
            (marks[at].reason, marks[at].severity) = (Some(anomaly.reason), anomaly.severity);
        }
    }
    Plot {
        name: series.name(),
        times: series.times,
        values: series.values,
        expected: detection.expected,
        marks,
    }
}
