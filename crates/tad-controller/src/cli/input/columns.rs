//! Gives each column of a table its part. None is left out in silence.

use anyhow::{Context, Result, bail, ensure};

use super::number::{self, Decimal};
use super::sheet::Row;
use super::{InputArgs, quote};

/// The usual names of a time column, in order of preference, as [`simplify`] spells them.
const TIME_NAMES: [&[&str]; 6] = [
    &["timestamp"],
    &["flowendseconds"],
    &["datetime"],
    &["date", "time"],
    &["time"],
    &["date"],
];

pub(super) struct Columns {
    /// How many cells a row has.
    pub(super) width: usize,
    pub(super) time: Vec<usize>,
    pub(super) series: Vec<usize>,
    /// The value columns, each with its part of a series' name, which is empty if it is the only one.
    pub(super) values: Vec<(usize, String)>,
    /// The unit that the name of the value column gives.
    pub(super) unit: String,
    /// Names the columns that are left out.
    pub(super) note: Option<String>,
}

impl Columns {
    /// Without flags, a column of numbers holds values, and a column of text names series.
    pub(super) fn choose(header: Option<Row>, rows: &[Row], args: &InputArgs) -> Result<Self> {
        let filled = |row: Row| row.cells().rposition(|cell| !cell.is_empty());
        let width = header
            .or(rows.first().copied())
            .and_then(filled)
            .map_or(0, |last| last + 1);
        let name = |at: usize| {
            header.map_or_else(|| format!("column {}", at + 1), |it| it.cell(at).to_owned())
        };
        let list = |columns: &[usize]| {
            Vec::from_iter(columns.iter().take(60).map(|at| quote(&name(*at)))).join(", ")
        };
        let all = Vec::from_iter(0..width);
        let named = |wanted: &str| {
            all.iter()
                .copied()
                .find(|at| simplify(&name(*at)) == wanted)
        };
        let given = |wanted: &[String], flag: &str| -> Result<Vec<usize>> {
            let find = |wanted: &String| {
                let by_name = all
                    .iter()
                    .copied()
                    .find(|at| name(*at).to_lowercase() == wanted.trim().to_lowercase());
                let by_number = wanted
                    .parse::<usize>()
                    .ok()
                    .filter(|it| (1..=width).contains(it));
                (by_name.or(by_number.map(|it| it - 1))).with_context(|| {
                    format!(
                        "{flag}: there is no column {}. The columns are {}",
                        quote(wanted),
                        list(&all)
                    )
                })
            };
            wanted.iter().map(find).collect()
        };
        let mut time = given(&args.time_column, "--time-column")?;
        let mut values = given(&args.value_column, "--value-column")?;
        let mut series = given(&args.series_column, "--series-column")?;
        if time.is_empty() {
            let usual = TIME_NAMES
                .iter()
                .find_map(|names| names.iter().map(|it| named(it)).collect());
            let Some(usual) = usual.or((header.is_none() && width == 2).then(|| vec![0])) else {
                bail!(
                    "cannot tell which column holds the time: pass --time-column, or --skip-lines if \
                     titles stand above the header. The columns are {}",
                    list(&all)
                );
            };
            time = usual;
        }
        let cells = |at: usize| rows.iter().map(move |row| row.cell(at));
        let is_number = |cell: &str| {
            [Decimal::Point, Decimal::Comma]
                .iter()
                .any(|it| matches!(number::parse(cell, Some(*it)), Ok(Some(_))))
        };
        let mut left_out = Vec::new();
        for &at in &all {
            let is_taken = [&time, &values, &series].iter().any(|it| it.contains(&at));
            if is_taken || cells(at).all(str::is_empty) {
                continue;
            }
            let holds_values = match &*simplify(&name(at)) {
                "value" | "throughput" => true,
                "series" | "metric" => false,
                // A stray word among numbers is then an error on its line, and names no series.
                _ => {
                    let filled = cells(at).filter(|cell| number::parse(cell, None) != Ok(None));
                    let (numbers, words): (Vec<_>, Vec<_>) =
                        filled.take(100).partition(|it| is_number(it));
                    numbers.len() >= words.len()
                }
            };
            match holds_values {
                true if args.value_column.is_empty() => values.push(at),
                false if args.series_column.is_empty() => series.push(at),
                _ => left_out.push(at),
            }
        }
        ensure!(
            !values.is_empty(),
            "cannot tell which column holds the values: pass --value-column. The columns are {}",
            list(&all)
        );
        let labels = Vec::from_iter(values.iter().map(|at| {
            if values.len() > 1 {
                name(*at)
            } else {
                String::new()
            }
        }));
        let is_repeated = |(at, label)| labels[..at].contains(label);
        ensure!(
            !labels.iter().enumerate().any(is_repeated),
            "two value columns have one name: choose by number with --value-column"
        );
        Ok(Self {
            width,
            time,
            series,
            unit: if values.len() == 1 {
                unit(&name(values[0]))
            } else {
                String::new()
            },
            values: values.into_iter().zip(labels).collect(),
            note: (!left_out.is_empty())
                .then(|| format!("columns that are left out: {}", list(&left_out))),
        })
    }
}

/// Lets `Flow End Seconds`, `flow_end_seconds` and `Value (bytes)` match.
fn simplify(name: &str) -> String {
    let letters = name.chars().take_while(|c| !"([".contains(*c));
    (letters
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase))
    .collect()
}

/// The unit in a column's name, as in `Value (B/s)`. Antrea's `throughput` is in bits a second.
fn unit(name: &str) -> String {
    let of_antrea = if simplify(name) == "throughput" {
        "bit/s"
    } else {
        ""
    };
    let given = name.split(['(', '[', ')', ']']).nth(1);
    given.unwrap_or(of_antrea).trim().to_owned()
}
