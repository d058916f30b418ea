//! Reads time series from a file: CSV, or a reply of Prometheus.

mod columns;
mod counter;
#[cfg(test)]
mod fuzzing;
mod number;
mod prometheus;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod time;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use encoding_rs::Encoding;
use jiff::{Timestamp, tz::TimeZone};

use number::Decimal;
use time::DateOrder;
pub(super) use time::parse_flag as parse_time;

/// How to read the file, where it does not speak for itself.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading the file")]
pub(super) struct InputArgs {
    /// The time column, by name or number. Give it twice for a date and a time column
    /// [default: timestamp, flowEndSeconds, time or date]
    #[arg(long, value_name = "COLUMN")]
    time_column: Vec<String>,
    /// The value column. Repeat it to read each of several columns as a series
    /// [default: every column of numbers]
    #[arg(long, value_name = "COLUMN")]
    value_column: Vec<String>,
    /// The column that names each row's series. Repeat it for a key of several columns
    /// [default: every column of text]
    #[arg(long, value_name = "COLUMN")]
    series_column: Vec<String>,
    /// The zone of times that name none, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
    /// The form of the times, as for strftime, such as '%d %B %Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// How many lines of titles stand above the header
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    skip_lines: usize,
    /// The encoding of a file that has no byte order mark, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// How to read 01/02/2024, if no date in the file settles it
    #[arg(long, value_enum)]
    date_order: Option<DateOrder>,
    /// The decimal mark, if no number in the file settles it
    #[arg(long, value_enum)]
    decimal: Option<Decimal>,
    /// The values are readings of a counter that only grows: judge its growth a second
    #[arg(long)]
    counter: bool,
}

/// What a file holds.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Input {
    /// The points of each series in order of time. Without a series column, the name is empty.
    pub(super) series: BTreeMap<String, Vec<(Timestamp, f64)>>,
    /// What the user should know about how it was read.
    pub(super) warnings: Vec<String>,
    /// The unit of the values, or empty if the file does not say.
    pub(super) unit: String,
}

pub(super) fn read(bytes: &[u8], args: &InputArgs) -> Result<Input> {
    let text = common::decode_as(bytes, args.encoding.unwrap_or(encoding_rs::UTF_8))
        .map_err(|error| anyhow!("{error} (a workbook as CSV), or pass --encoding"))?;
    ensure!(!text.trim().is_empty(), "the file is empty");
    let mut input = if prometheus::is_json(&text) {
        let columns = [&args.time_column, &args.value_column, &args.series_column];
        ensure!(
            columns.iter().all(|given| given.is_empty()),
            "a reply of Prometheus has no columns to choose"
        );
        prometheus::read(&text)?
    } else {
        table::read(&text, args)?
    };
    input.sort()?;
    if args.counter {
        input.turn_into_rates()?;
    } else {
        input.warn_of(
            counter::looks_like_one,
            "only grows, as a counter does. To judge its rate, pass --counter",
        );
    }
    Ok(input)
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label(name.as_bytes()).ok_or("expected a name such as windows-1252 or gbk")
}

impl Input {
    /// Several series that are taken for one show as times that repeat.
    fn sort(&mut self) -> Result<()> {
        let (mut repeats, mut rows) = (0, 0);
        for points in self.series.values_mut() {
            points.sort_by_key(|&(time, _)| time);
            repeats += points
                .windows(2)
                .filter(|pair| pair[0].0 == pair[1].0)
                .count();
            rows += points.len();
        }
        let problem = format!("rows that repeat a time in their series: {repeats}");
        ensure!(
            3 * repeats < rows,
            "{problem}. Name the column that tells them apart with --series-column"
        );
        (self.warnings).extend((repeats > 0).then(|| format!("{problem}. Each counts as a point")));
        Ok(())
    }

    /// The bits a second that a value of 1 stands for. AUTO leaves out changes that are small as
    /// traffic, so values that cannot be traffic are taken to have a median of 10 Mbit/s.
    pub(super) fn bits(&self) -> f64 {
        let values = self.series.values().flatten().map(|point| point.1);
        match self.unit.as_str() {
            "b/s" | "bps" => 1.0,
            "B/s" | "Bps" | "Bs" => 8.0,
            "" | "/s" | "bit/s" if values.clone().any(|value| value >= 1e5) => 1.0,
            _ => {
                let mut positive = Vec::from_iter(values.filter(|value| *value > 0.0));
                positive.sort_unstable_by(f64::total_cmp);
                positive
                    .get(positive.len() / 2)
                    .map_or(1.0, |median| 1e7 / median)
            }
        }
    }

    fn turn_into_rates(&mut self) -> Result<()> {
        self.warn_of(
            counter::falls_too_often,
            "often falls, so it may be no counter. Each fall is taken for a reset",
        );
        for points in self.series.values_mut() {
            *points = counter::rates(points);
        }
        let has_rates = self.series.values().any(|points| !points.is_empty());
        ensure!(
            has_rates,
            "--counter needs two readings of a series, with no reset between them"
        );
        self.unit = if self.unit.ends_with("/s") {
            "/s".to_owned()
        } else {
            format!("{}/s", self.unit)
        };
        Ok(())
    }

    /// One warning for all the series that `applies` to.
    fn warn_of(&mut self, applies: fn(&[(Timestamp, f64)]) -> bool, problem: &str) {
        let mut found = self.series.iter().filter(|(_, points)| applies(points));
        let subject = match (found.next(), found.count()) {
            (None, _) => return,
            (Some((name, _)), 0) if name.is_empty() => "the series".to_owned(),
            (Some((name, _)), 0) => quote(name),
            (Some((name, _)), others) => format!("{}, like {others} more,", quote(name)),
        };
        self.warnings.push(format!("{subject} {problem}"));
    }
}

/// A cell for a message: escaped, and cut if it is long.
fn quote(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
