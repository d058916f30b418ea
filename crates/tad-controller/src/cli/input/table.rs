//! Reads CSV, as spreadsheets, Grafana and ClickHouse export it.
//!
//! Where a cell can be read in two ways (`01/02/2024`, `1,234`), the other rows or a flag must
//! settle it for the whole file. Otherwise it is an error.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::{Timestamp, tz::TimeZone};

use super::layout::{self, Layout};
use super::number::{self, Decimal};
use super::sheet::{Row, Sheet};
use super::time::{self, TimeFormat};
use super::{Input, InputArgs, quote};

pub(super) fn read(text: &str, args: &InputArgs) -> Result<Input> {
    let (sheet, layout) = layout::find(text, args)?;
    let mut reader = Reader {
        time: time_format(&sheet, &layout, args)?,
        decimal: decimal_mark(&sheet, &layout, args)?,
        layout: &layout,
        series: BTreeMap::new(),
        blanks: None,
        unit: None,
    };
    sheet.scan(|row| reader.add(row).map(|()| None::<()>))?;

    let Reader {
        series,
        blanks,
        unit,
        ..
    } = reader;
    let mut warnings = Vec::new();
    if let Some((offset, count)) = blanks {
        let line = sheet.line_at(offset);
        ensure!(
            !series.is_empty(),
            "no row has a value, from line {line} on"
        );
        warnings.push(format!(
            "skipped missing values: {count}, the first on line {line}"
        ));
    }
    ensure!(!series.is_empty(), "there are no rows below the header");
    Ok(Input {
        series,
        warnings,
        unit: unit
            .filter(|unit| !unit.is_empty())
            .unwrap_or_else(|| layout.unit().to_owned()),
    })
}

fn time_format(sheet: &Sheet, layout: &Layout, args: &InputArgs) -> Result<TimeFormat> {
    let mut survey = time::Survey::default();
    sheet.scan(|row| Ok(survey.settled_by(&layout.time(row)).then_some(())))?;
    Ok(survey.format(
        args.date_order,
        args.time_zone.clone().unwrap_or(TimeZone::UTC),
    ))
}

fn decimal_mark(sheet: &Sheet, layout: &Layout, args: &InputArgs) -> Result<Option<Decimal>> {
    if args.decimal.is_some() {
        return Ok(args.decimal);
    }
    let evidence = |row: &Row| {
        layout
            .values
            .iter()
            .find_map(|(at, _)| number::evidence(row.cell(*at)))
    };
    sheet.scan(|row| Ok(evidence(row)))
}

struct Reader<'a> {
    layout: &'a Layout,
    time: TimeFormat,
    decimal: Option<Decimal>,
    series: BTreeMap<String, Vec<(Timestamp, f64)>>,
    /// Where the first missing value is, and how many there are.
    blanks: Option<(usize, usize)>,
    /// The unit of the first value.
    unit: Option<String>,
}

impl Reader<'_> {
    fn add(&mut self, row: &Row) -> Result<()> {
        let layout = self.layout;
        if layout.is_heading(row) {
            return Ok(());
        }
        let (cells, columns) = (row.len(), layout.width);
        if row.filled_len() > columns || cells < layout.needed_width {
            bail!("expected {columns} cells, found {cells}");
        }
        let time = layout.time(row);
        let time = self
            .time
            .parse(&time)
            .with_context(|| format!("cannot read the time {}", quote(&time)))?;
        for (at, label) in &layout.values {
            let cell = row.cell(*at);
            let value = number::parse(cell, self.decimal)
                .map_err(|problem| anyhow!("cannot read the value {}: {problem}", quote(cell)))?;
            let Some(value) = value else {
                self.blanks.get_or_insert((row.offset, 0)).1 += 1;
                continue;
            };
            self.unit
                .get_or_insert_with(|| number::unit(cell).to_owned());
            let name = layout.series_name(row, label.as_deref());
            match self.series.get_mut(&*name) {
                Some(points) => points.push((time, value)),
                None => drop(self.series.insert(name.into_owned(), vec![(time, value)])),
            }
        }
        Ok(())
    }
}
