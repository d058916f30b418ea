//! Reads CSV, as spreadsheets, Grafana and ClickHouse export it.
//!
//! Where a cell can be read in two ways (`01/02/2024`, `1,234`), the other rows or a flag must
//! settle it for the whole file. Otherwise it is an error.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, ensure};
use csv::StringRecord;
use jiff::tz::TimeZone;

use super::columns::Columns;
use super::time::Form;
use super::{Input, InputArgs, number, quote};

pub(super) fn read(text: &str, args: &InputArgs) -> Result<Input> {
    let (skipped, mut rows) = rows(text, args)?;
    let line = |row: &StringRecord| skipped + row.position().map_or(0, |it| it.line() as usize);
    let first = rows.first().context("the file has no rows")?.clone();
    let is_time = |cell| Form::Standard.parse(cell, &TimeZone::UTC).is_ok();
    let header = (!first.iter().any(is_time)).then_some(&first);
    // Joined files repeat the header, and ClickHouse can put a row of types below it.
    let is_types = |row: &StringRecord| row.iter().any(|cell| cell.starts_with("DateTime"));
    rows.retain(|row| header.is_none() || (row != &first && !is_types(row)));
    ensure!(!rows.is_empty(), "there are no rows below the header");
    let columns = Columns::choose(header, &rows, args)?;

    let times = Vec::from_iter(rows.iter().map(|row| joined(row, &columns.time)));
    let form = match &args.time_format {
        Some(format) => Form::Given(format.clone()),
        None => Form::of(times.iter().map(|time| &**time), args.date_order)?,
    };
    let zone = args.time_zone.clone().unwrap_or(TimeZone::UTC);
    let cells =
        || (rows.iter()).flat_map(|row| columns.values.iter().filter_map(|it| row.get(it.0)));
    let decimal = args.decimal.or_else(|| cells().find_map(number::evidence));
    let mut input = Input::default();
    let mut blanks = None;
    for (row, time) in rows.iter().zip(&times) {
        let mut add = || -> Result<()> {
            let is_too_long = row.iter().skip(columns.width).any(|cell| !cell.is_empty());
            let (found, expected) = (row.len(), columns.width);
            ensure!(
                !is_too_long && found >= expected,
                "expected {expected} cells, found {found}"
            );
            ensure!(
                !row.as_slice().contains('\n'),
                "a cell has a line break: is a quote never closed?"
            );
            let time = (form.parse(time, &zone))
                .with_context(|| format!("cannot read the time {}", quote(time)))?;
            let key = joined(row, &columns.series);
            for (at, label) in &columns.values {
                let value = number::parse(&row[*at], decimal).map_err(|problem| {
                    anyhow!("cannot read the value {}: {problem}", quote(&row[*at]))
                })?;
                let name = match label.is_empty() {
                    true => Cow::Borrowed(&*key),
                    false => format!("{key} {label}").trim_start().to_owned().into(),
                };
                match (value, input.series.get_mut(&*name)) {
                    (None, _) => blanks.get_or_insert((line(row), 0)).1 += 1,
                    (Some(value), Some(points)) => points.push((time, value)),
                    (Some(value), None) => {
                        drop(input.series.insert(name.into(), vec![(time, value)]))
                    }
                }
            }
            Ok(())
        };
        add().with_context(|| format!("line {}", line(row)))?;
    }
    ensure!(!input.series.is_empty(), "no row has a value");
    let unit = cells().map(number::unit).find(|unit| !unit.is_empty());
    input.unit = unit.map_or(columns.unit.clone(), str::to_owned);
    input.warnings.extend(columns.note);
    (input.warnings).extend(
        blanks.map(|(line, count)| {
            format!("skipped missing values: {count}, the first on line {line}")
        }),
    );
    Ok(input)
}

/// How many lines stand above the rows, and each row that is not empty.
fn rows(text: &str, args: &InputArgs) -> Result<(usize, Vec<StringRecord>)> {
    // Excel may name its delimiter in a first line, and some programs start with comments.
    let is_preamble = |line: &str| {
        let line = line.trim().trim_start_matches('"');
        line.is_empty() || line.starts_with("sep=") || line.starts_with('#')
    };
    let lines = text.split_inclusive('\n').enumerate();
    let above =
        Vec::from_iter(lines.take_while(|(at, line)| *at < args.skip_lines || is_preamble(line)));
    let text = &text[above.iter().map(|(_, line)| line.len()).sum()..];
    let unquoted = String::from_iter(
        text.lines()
            .next()
            .unwrap_or_default()
            .split('"')
            .step_by(2),
    );
    let delimiter = (*b"\t;|")
        .into_iter()
        .find(|mark| unquoted.contains(char::from(*mark)));
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter.unwrap_or(b','))
        .from_reader(text.as_bytes());
    let mut rows: Vec<_> = reader.into_records().collect::<csv::Result<_>>()?;
    rows.retain(|row| !row.as_slice().is_empty());
    Ok((above.len(), rows))
}

/// The cells of `columns`, with blanks between them.
fn joined<'a>(row: &'a StringRecord, columns: &[usize]) -> Cow<'a, str> {
    let cells = columns
        .iter()
        .map(|at| Cow::Borrowed(row.get(*at).unwrap_or_default()));
    cells
        .reduce(|all, cell| format!("{all} {cell}").into())
        .unwrap_or_default()
}
