//! Reads time series from a file: CSV, or a reply of Prometheus.

mod counter;
#[cfg(test)]
mod fuzzing;
mod layout;
mod number;
mod prometheus;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod time;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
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
    /// [default: value or throughput]
    #[arg(long, value_name = "COLUMN")]
    value_column: Vec<String>,
    /// The column that names each row's series. Repeat it for a key of several columns
    /// [default: series or metric, if there is one]
    #[arg(long, value_name = "COLUMN")]
    series_column: Vec<String>,
    /// The zone of times that name none, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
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

pub(super) fn read(bytes: Vec<u8>, args: &InputArgs) -> Result<Input> {
    let text = text(&bytes)?;
    drop(bytes);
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
    input.sort();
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

/// The text of a file, with `\n` for line ends.
fn text(bytes: &[u8]) -> Result<String> {
    match bytes {
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            bail!("this is a workbook or an archive: save it as CSV")
        }
        [0x1F, 0x8B, ..] => bail!("this is compressed: pipe it through `gunzip` to `--input -`"),
        _ => {}
    }
    let mut text = common::decode(bytes)?.into_owned();
    // Joined files have byte order marks inside, exports pad with NUL, and DOS ends with Ctrl-Z.
    const FILLERS: [char; 3] = ['\u{feff}', '\0', '\u{1a}'];
    if text.contains(FILLERS) {
        text = text.replace(FILLERS, "");
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    ensure!(!text.trim().is_empty(), "the file is empty");
    Ok(text)
}

impl Input {
    fn sort(&mut self) {
        let mut repeats = 0;
        for points in self.series.values_mut() {
            points.sort_by_key(|&(time, _)| time);
            repeats += (points.windows(2))
                .filter(|pair| pair[0].0 == pair[1].0)
                .count();
        }
        if repeats > 0 {
            self.warnings.push(format!(
                "rows that repeat a time in their series: {repeats}. Each counts as a point; if they belong to different series, pass --series-column"
            ));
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
