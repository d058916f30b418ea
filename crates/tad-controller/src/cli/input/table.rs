//! Reads CSV, as spreadsheets, Grafana and ClickHouse export it.
//!
//! Where a cell can be read in two ways (`01/02/2024`, `1,234`), the other rows or a flag must
//! settle it for the whole file. Otherwise it is an error.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::tz::TimeZone;

use super::columns::Columns;
use super::sheet::{Row, Sheet};
use super::time::Form;
use super::{Input, InputArgs, number, quote};

pub(super) fn read(text: &str, args: &InputArgs) -> Result<Input> {
    let sheet = Sheet::read(text, args.skip_lines)?;
    let first = sheet.rows().next().context("the file has no rows")?;
    let is_time = |cell| Form::Standard.parse(cell, &TimeZone::UTC).is_ok();
    let header = (!first.cells().any(is_time)).then_some(first);
    // Joined files repeat the header, and ClickHouse can put a row of types below it.
    let is_heading = |row: &Row| {
        row.cells().eq(first.cells()) || row.cells().any(|cell| cell.starts_with("DateTime"))
    };
    let rows = Vec::from_iter(
        sheet
            .rows()
            .filter(|row| header.is_none() || !is_heading(row)),
    );
    ensure!(!rows.is_empty(), "there are no rows below the header");
    let columns = Columns::choose(header, &rows, args)?;

    let times = Vec::from_iter(rows.iter().map(|row| joined(*row, &columns.time)));
    let form = match &args.time_format {
        Some(format) => Form::Given(format.clone()),
        None => Form::of(times.iter().map(|time| &**time), args.date_order)?,
    };
    let zone = args.time_zone.clone().unwrap_or(TimeZone::UTC);
    let cells = || (rows.iter()).flat_map(|row| columns.values.iter().map(|it| row.cell(it.0)));
    let decimal = args.decimal.or_else(|| cells().find_map(number::evidence));
    let mut input = Input::default();
    let mut blanks = None;
    for (&row, time) in rows.iter().zip(&times) {
        let mut add = || -> Result<()> {
            let is_too_long = row.cells().skip(columns.width).any(|cell| !cell.is_empty());
            let (found, expected) = (row.cells().len(), columns.width);
            ensure!(
                !is_too_long && found >= expected,
                "expected {expected} cells, found {found}"
            );
            ensure!(
                !row.cells().any(|cell| cell.contains('\n')),
                "a cell has a line break: is a quote never closed?"
            );
            let time = (form.parse(time, &zone))
                .with_context(|| format!("cannot read the time {}", quote(time)))?;
            let key = joined(row, &columns.series);
            for (at, label) in &columns.values {
                let value = number::parse(row.cell(*at), decimal).map_err(|problem| {
                    anyhow!("cannot read the value {}: {problem}", quote(row.cell(*at)))
                })?;
                let name = match label.is_empty() {
                    true => Cow::Borrowed(&*key),
                    false => format!("{key} {label}").trim_start().to_owned().into(),
                };
                match (value, input.series.get_mut(&*name)) {
                    (None, _) => blanks.get_or_insert((row.line(), 0)).1 += 1,
                    (Some(value), Some(points)) => points.push((time, value)),
                    (Some(value), None) => {
                        drop(input.series.insert(name.into(), vec![(time, value)]))
                    }
                }
            }
            Ok(())
        };
        add().with_context(|| format!("line {}", row.line()))?;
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

/// The cells of `columns`, with blanks between them.
fn joined<'a>(row: Row<'a>, columns: &[usize]) -> Cow<'a, str> {
    let cells = columns.iter().map(|at| Cow::Borrowed(row.cell(*at)));
    cells
        .reduce(|all, cell| format!("{all} {cell}").into())
        .unwrap_or_default()
}
