//! Finds the delimiter, the header and the columns that matter.

use std::borrow::Cow;

use anyhow::{Result, anyhow, bail, ensure};

use super::sheet::{Row, Sheet};
use super::{InputArgs, quote, time};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// How many rows of titles and notes may stand above the header.
const PREAMBLE: usize = 30;

/// In order of preference, as [`simplify`] spells them. If `date` and `time` are both there, they
/// are read together.
const TIME_NAMES: [&str; 5] = ["timestamp", "flowendseconds", "datetime", "time", "date"];
const VALUE_NAMES: [&str; 2] = ["value", "throughput"];
const SERIES_NAMES: [&str; 2] = ["series", "metric"];

pub(super) struct Layout {
    /// Empty if the file has no header.
    header: Vec<String>,
    time: Vec<usize>,
    series: Vec<usize>,
    /// Each with its name, if that is part of the series' name.
    pub(super) values: Vec<(usize, Option<String>)>,
    pub(super) width: usize,
    pub(super) needed_width: usize,
}

/// The rows below the header, and how to read them.
pub(super) fn find<'a>(text: &'a str, args: &InputArgs) -> Result<(Sheet<'a>, Layout)> {
    // If no row will do, the complaint about the likeliest header is the useful one.
    let mut complaint = (
        0,
        anyhow!("found no header with a time column and a value column"),
    );
    for delimiter in DELIMITERS {
        let sheet = Sheet {
            text,
            start: 0,
            delimiter,
        };
        let (mut seen, mut found) = (0, None);
        let scanned = sheet.scan(|row| {
            let is_data = |layout: &Layout| time::is_time(&layout.time(row));
            let has_time = (0..row.len()).any(|at| time::is_time(row.cell(at)));
            let attempt = match Layout::new(row, false, args) {
                Ok(layout) if !is_data(&layout) => {
                    found = Some((row.end, layout));
                    return Ok(Some(()));
                }
                _ if has_time && seen == 0 => Layout::new(row, true, args),
                other => other,
            };
            match attempt {
                // A title may hold a date too, so a header further down still wins.
                Ok(layout) if seen == 0 && is_data(&layout) => found = Some((row.offset, layout)),
                Err(error) if row.filled_len() > complaint.0.max(1) && (seen == 0 || !has_time) => {
                    complaint = (row.filled_len(), error);
                }
                _ => {}
            }
            seen += 1;
            Ok((seen > PREAMBLE).then_some(()))
        });
        match (found, scanned) {
            (Some((start, layout)), _) => return Ok((Sheet { start, ..sheet }, layout)),
            (None, Err(error)) if complaint.0 == 0 => complaint.1 = error,
            (None, _) => {}
        }
    }
    Err(complaint.1)
}

impl Layout {
    fn new(row: &Row, headerless: bool, args: &InputArgs) -> Result<Self> {
        let width = row.filled_len();
        let names = (0..width)
            .filter(|_| !headerless)
            .map(|at| row.cell(at).to_owned());
        let columns = Columns {
            names: names.collect(),
            width,
        };
        let mut time = columns.given(&args.time_column, "--time-column")?;
        let mut values = columns.given(&args.value_column, "--value-column")?;
        let mut series = columns.given(&args.series_column, "--series-column")?;
        if time.is_empty() {
            time = columns.usual_time()?;
        }
        if series.is_empty() {
            series.extend(
                columns
                    .first_of(&SERIES_NAMES)?
                    .filter(|at| !values.contains(at)),
            );
        }
        let mut named = values.len() > 1;
        if values.is_empty() {
            values.extend(columns.first_of(&VALUE_NAMES)?);
        }
        if values.is_empty() {
            let is_free = |at: &usize| {
                !time.contains(at)
                    && !series.contains(at)
                    && (headerless || !row.cell(*at).is_empty())
            };
            values = (0..width).filter(is_free).collect();
            // Grafana's export: `Time`, then a column for each series.
            named = row.cell(0) == "Time" && series.is_empty();
            if values.is_empty() || (values.len() > 1 && !named) {
                bail!("cannot tell which column holds the values: pass --value-column. {columns}");
            }
        }
        let label = |at: usize| {
            columns
                .names
                .get(at)
                .cloned()
                .unwrap_or_else(|| format!("column {}", at + 1))
        };
        let last = time.iter().chain(&values).chain(&series).max();
        Ok(Self {
            needed_width: last.map_or(0, |at| at + 1),
            values: values
                .iter()
                .map(|&at| (at, named.then(|| label(at))))
                .collect(),
            header: columns.names,
            time,
            series,
            width,
        })
    }

    /// The unit that the value column's name gives, as in `Value (B/s)`. Antrea's `throughput`
    /// is in bits a second.
    pub(super) fn unit(&self) -> &str {
        let name = match &self.values[..] {
            [(at, None)] => self.header.get(*at).map_or("", String::as_str),
            _ => "",
        };
        match name.split(['(', '[', ')', ']']).nth(1) {
            Some(unit) => unit.trim(),
            None if simplify(name) == "throughput" => "bit/s",
            None => "",
        }
    }

    pub(super) fn time<'a>(&self, row: &'a Row) -> Cow<'a, str> {
        join(self.time.iter().map(|&at| row.cell(at)))
    }

    pub(super) fn series_name<'a>(&self, row: &'a Row, label: Option<&'a str>) -> Cow<'a, str> {
        join(self.series.iter().map(|&at| row.cell(at)).chain(label))
    }

    /// The header again, where files were joined, or ClickHouse's row of types.
    pub(super) fn is_heading(&self, row: &Row) -> bool {
        let is_type = |&at: &usize| {
            ["DateTime", "Nullable(DateTime"]
                .iter()
                .any(|name| row.cell(at).starts_with(name))
        };
        let repeats = |(at, name): (usize, &String)| row.cell(at) == name;
        !self.header.is_empty()
            && (self.time.iter().all(is_type) || self.header.iter().enumerate().all(repeats))
    }
}

fn join<'a>(parts: impl Iterator<Item = &'a str>) -> Cow<'a, str> {
    parts
        .map(Cow::Borrowed)
        .reduce(|all, part| Cow::Owned(format!("{all} {part}")))
        .unwrap_or_default()
}

/// Lets `Flow End Seconds`, `flow_end_seconds` and `Value (bytes)` match.
fn simplify(name: &str) -> String {
    let before_unit = name.split(['(', '[']).next().unwrap_or(name);
    before_unit
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

struct Columns {
    names: Vec<String>,
    width: usize,
}

impl Columns {
    fn matching(&self, is_match: impl Fn(&str) -> bool) -> Result<Option<usize>> {
        let mut matches = self
            .names
            .iter()
            .enumerate()
            .filter(|(_, name)| is_match(name));
        let first = matches.next();
        if let (Some((_, one)), Some((_, other))) = (first, matches.next()) {
            bail!(
                "the columns {} and {} are alike: choose by number with --time-column, --value-column or --series-column",
                quote(one),
                quote(other)
            );
        }
        Ok(first.map(|(at, _)| at))
    }

    fn first_of(&self, usual: &[&str]) -> Result<Option<usize>> {
        usual
            .iter()
            .find_map(|usual| self.matching(|name| simplify(name) == *usual).transpose())
            .transpose()
    }

    fn given(&self, wanted: &[String], flag: &str) -> Result<Vec<usize>> {
        let find = |wanted: &String| {
            if let Some(at) =
                self.matching(|name| name.to_lowercase() == wanted.trim().to_lowercase())?
            {
                return Ok(at);
            }
            let number = wanted
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=self.width).contains(number));
            number
                .map(|number| number - 1)
                .ok_or_else(|| anyhow!("{flag}: there is no column {}. {self}", quote(wanted)))
        };
        wanted.iter().map(find).collect()
    }

    fn usual_time(&self) -> Result<Vec<usize>> {
        if self.names.is_empty() && self.width == 2 {
            return Ok(vec![0]);
        }
        let (whole, parts) = TIME_NAMES.split_at(3);
        if let Some(at) = self.first_of(whole)? {
            return Ok(vec![at]);
        }
        let date_then_time = [self.first_of(&parts[1..])?, self.first_of(&parts[..1])?];
        let found: Vec<usize> = date_then_time.into_iter().flatten().collect();
        ensure!(
            !found.is_empty(),
            "cannot tell which column holds the time: pass --time-column. {self}"
        );
        Ok(found)
    }
}

impl std::fmt::Display for Columns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.names.is_empty() {
            return write!(
                f,
                "The file has no header, so number its columns from 1 to {}",
                self.width
            );
        }
        let names: Vec<String> = self.names.iter().take(60).map(|name| quote(name)).collect();
        write!(f, "The columns are {}", names.join(", "))
    }
}
