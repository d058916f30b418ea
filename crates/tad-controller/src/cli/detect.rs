//! `detect`: runs a detector on a file, with no cluster.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::algorithm::AlgorithmArgs;
use super::input::{self, InputArgs};
use super::output::{Cell, Format, Printer, note};
use crate::detect::{Algorithm, Anomaly, Detection};
use crate::report::{Mark, Plot, Report, Totals};

/// The last is for people, and only the table has it.
const COLUMNS: [&str; 6] = [
    "series",
    "timestamp",
    "throughput",
    "algoCalc",
    "anomaly",
    "reason",
];

#[derive(clap::Args, Debug)]
pub struct DetectArgs {
    #[command(flatten)]
    algorithm: AlgorithmArgs,
    /// A CSV file with a time column and a value column, a reply of Prometheus's query_range,
    /// or - for standard input
    #[arg(short, long, value_name = "FILE")]
    input: PathBuf,
    /// Print every point, not only the anomalies
    #[arg(long)]
    all: bool,
    /// How to print the points
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    /// Also write a web page that plots the worst series
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The unit to show in the report, such as B/s [default: the one that the file names]
    #[arg(long, requires = "report")]
    unit: Option<String>,
    #[command(flatten)]
    reading: InputArgs,
}

pub(super) fn execute(args: &DetectArgs) -> Result<()> {
    let detector = args.algorithm.detector()?;
    if let Some(report) = args
        .report
        .as_ref()
        .and_then(|path| path.canonicalize().ok())
    {
        ensure!(
            args.input.canonicalize().ok() != Some(report),
            "--report would overwrite the input"
        );
    }
    let (source, bytes) = load(&args.input);
    let bytes = bytes.with_context(|| format!("cannot read {source}"))?;
    let input = input::read(&bytes, &args.reading).with_context(|| source.clone())?;
    let (bits, negative) = (
        input.bits(),
        input.series.values().flatten().any(|it| it.1 < 0.0),
    );
    ensure!(
        !negative || detector.algorithm() != Algorithm::Auto,
        "{source} has negative values, and AUTO judges rates: choose another detector with --algo"
    );
    for warning in &input.warnings {
        note(&format!("warning: {warning}"));
    }

    let columns = &COLUMNS[..COLUMNS.len() - usize::from(args.output != Format::Table)];
    let mut printer = Printer::new(args.output, columns, None)?;
    let mut report = Report::new(source, detector.algorithm());
    report.set_unit(args.unit.as_ref().unwrap_or(&input.unit));
    let mut totals = Totals::default();
    for (name, points) in input.series {
        let (times, values): (Vec<i64>, Vec<f64>) = points
            .iter()
            .map(|(time, value)| (time.as_second(), *value))
            .unzip();
        let detection = detector.run_in(bits, &times, &values);
        print(&mut printer, &name, &points, &detection, args.all);
        totals.series += 1;
        totals.points += points.len() as u64;
        totals.anomalies += detection.anomalies.len() as u64;
        totals.too_short += u64::from(detection.too_short);
        if args.report.is_some() {
            let mark = |anomaly: &Anomaly| Mark {
                time: times[anomaly.index],
                value: values[anomaly.index],
                expected: detection.expected[anomaly.index],
                reason: Some(anomaly.reason),
                severity: anomaly.severity,
            };
            let marks = detection.anomalies.iter().map(mark).collect();
            report.offer(Plot {
                name,
                times,
                values,
                expected: detection.expected,
                marks,
            });
        }
    }
    printer.finish()?;
    note(&totals.to_string());
    match &args.report {
        Some(path) => report.write(path, &totals.to_string()),
        None => Ok(()),
    }
}

fn load(path: &Path) -> (String, std::io::Result<Vec<u8>>) {
    if path != Path::new("-") {
        return (path.display().to_string(), std::fs::read(path));
    }
    let mut bytes = Vec::new();
    let result = std::io::stdin().read_to_end(&mut bytes);
    ("standard input".to_owned(), result.map(|_| bytes))
}

fn print(
    printer: &mut Printer,
    name: &str,
    points: &[(Timestamp, f64)],
    detection: &Detection,
    all: bool,
) {
    let mut anomalies = detection.anomalies.iter().peekable();
    for (index, (&(time, value), &expected)) in points.iter().zip(&detection.expected).enumerate() {
        let anomaly = anomalies.next_if(|anomaly| anomaly.index == index);
        if all || anomaly.is_some() {
            printer.row(&[
                Cell::Text(name),
                Cell::Time(time),
                Cell::Number(value),
                Cell::Number(expected),
                Cell::Flag(anomaly.is_some()),
                anomaly.map_or(Cell::Empty, |anomaly| Cell::Text(anomaly.reason.as_str())),
            ]);
        }
    }
}
