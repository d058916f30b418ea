//! Prints rows as a table, JSON or CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use common::printable;
use csv::StringRecord;
use jiff::Timestamp;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Table,
    Json,
    Csv,
}

impl Format {
    /// The columns to print: `all`, or for a table only the first `in_table`.
    pub(super) fn columns<'a>(
        self,
        all: &'a [&'static str],
        in_table: usize,
    ) -> &'a [&'static str] {
        match self {
            Self::Table => &all[..in_table],
            Self::Json | Self::Csv => all,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Text(&'a str),
    Number(f64),
    Time(Timestamp),
    Flag(bool),
    Empty,
}

impl Cell<'_> {
    /// Writes the value with no quotes. What JSON calls `null` is nothing here.
    fn write_plain(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Text(text) => out.write_all(text.as_bytes()),
            // An integer prints the same, and several times as fast.
            Self::Number(number) if number == f64::from(number as u32) => {
                write!(out, "{}", number as u32)
            }
            Self::Number(number) if number.is_finite() => write!(out, "{number}"),
            Self::Time(time) => write!(out, "{time}"),
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Number(_) | Self::Empty => Ok(()),
        }
    }

    fn write_json(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Text(text) => Ok(serde_json::to_writer(out, text)?),
            Self::Time(time) => write!(out, "\"{time}\""),
            Self::Number(number) if !number.is_finite() => out.write_all(b"null"),
            Self::Empty => out.write_all(b"null"),
            Self::Number(_) | Self::Flag(_) => self.write_plain(out),
        }
    }

    fn write_csv(self, out: &mut impl Write) -> io::Result<()> {
        let Self::Text(text) = self else {
            return self.write_plain(out);
        };
        // A spreadsheet would run a cell with such a start as a formula.
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
        let guard = if is_formula { "'" } else { "" };
        if text
            .bytes()
            .any(|byte| matches!(byte, b',' | b';' | b'"' | b'\t' | b'\n' | b'\r'))
        {
            return write!(out, "\"{guard}{}\"", text.replace('"', "\"\""));
        }
        out.write_all(guard.as_bytes())?;
        self.write_plain(out)
    }

    fn for_table(self) -> String {
        match self {
            Self::Text("") | Self::Empty => "-".to_owned(),
            Self::Text(text) => printable(text),
            Self::Number(number) => rounded(number).to_string(),
            Self::Time(time) => time.to_string(),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}

/// Rounds to a whole number or to four significant digits, whichever keeps more.
fn rounded(number: f64) -> f64 {
    if number.abs() >= 1000.0 {
        return number.round();
    }
    format!("{number:.3e}").parse().unwrap_or(number)
}

/// Tells the user something, on standard error so that the output stays parseable.
pub(super) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// Streams JSON and CSV. A table is held until the end, to size its columns.
pub(super) struct Printer {
    out: BufWriter<Box<dyn Write + Send>>,
    format: Format,
    columns: Vec<&'static str>,
    /// A table's cells, row after row, from its heading on.
    table: StringRecord,
    rows: usize,
    is_list: bool,
    /// The first failure, after which nothing more is written.
    result: io::Result<()>,
}

impl Printer {
    /// Prints to `file`, or to standard output.
    pub(super) fn new(
        format: Format,
        columns: &[&'static str],
        file: Option<&Path>,
    ) -> Result<Self> {
        let out: Box<dyn Write + Send> = match file {
            Some(path) => Box::new(
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
            ),
            None => Box::new(io::stdout()),
        };
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let result = match format {
            Format::Table | Format::Json => Ok(()),
            Format::Csv => writeln!(out, "{}", columns.join(",")),
        };
        Ok(Self {
            out,
            format,
            columns: columns.to_vec(),
            table: columns.iter().collect(),
            rows: 0,
            is_list: true,
            result,
        })
    }

    /// JSON is then an object, and not a list of one.
    pub(super) fn for_one_row(self) -> Self {
        Self {
            is_list: false,
            ..self
        }
    }

    /// Cells beyond the columns are left out.
    pub(super) fn row(&mut self, cells: &[Cell]) {
        if self.result.is_ok() {
            self.result = self.write_row(&cells[..self.columns.len()]);
            self.rows += 1;
        }
    }

    fn write_row(&mut self, cells: &[Cell]) -> io::Result<()> {
        let out = &mut self.out;
        let comma = |at| if at > 0 { "," } else { "" };
        match self.format {
            Format::Table => self.table.extend(cells.iter().map(|cell| cell.for_table())),
            Format::Json => {
                let before = match (self.is_list, self.rows) {
                    (false, _) => "",
                    (true, 0) => "[\n  ",
                    (true, _) => ",\n  ",
                };
                write!(out, "{before}{{")?;
                for (at, (column, cell)) in self.columns.iter().zip(cells).enumerate() {
                    for part in [comma(at), "\"", column, "\":"] {
                        out.write_all(part.as_bytes())?;
                    }
                    cell.write_json(out)?;
                }
                write!(out, "}}")?;
            }
            Format::Csv => {
                for (at, cell) in cells.iter().enumerate() {
                    out.write_all(comma(at).as_bytes())?;
                    cell.write_csv(out)?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    /// A reader that left early, such as `head`, is no error.
    pub(super) fn finish(mut self) -> Result<()> {
        let written = std::mem::replace(&mut self.result, Ok(()));
        match written.and_then(|()| self.write_end()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the output")
            }
            _ => Ok(()),
        }
    }

    fn write_end(&mut self) -> io::Result<()> {
        match self.format {
            Format::Json if !self.is_list => writeln!(self.out)?,
            Format::Json if self.rows == 0 => writeln!(self.out, "[]")?,
            Format::Json => writeln!(self.out, "\n]")?,
            Format::Table if self.rows > 0 => self.write_table()?,
            Format::Table | Format::Csv => {}
        }
        self.out.flush()
    }

    fn write_table(&mut self) -> io::Result<()> {
        let mut widths = vec![0; self.columns.len()];
        let cells = || self.table.iter().zip((0..self.columns.len()).cycle());
        for (cell, at) in cells() {
            widths[at] = cell.chars().count().max(widths[at]);
        }
        let mut line = String::new();
        for (cell, at) in cells() {
            line += cell;
            if at + 1 < widths.len() {
                line.extend(std::iter::repeat_n(
                    ' ',
                    widths[at] + 3 - cell.chars().count(),
                ));
            } else {
                writeln!(self.out, "{}", line.trim_end())?;
                line.clear();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_written_in_full_on_both_sides_of_the_integers() {
        for (number, csv, json) in [
            (443.0, "443", "443"),
            (-7.0, "-7", "-7"),
            (0.5, "0.5", "0.5"),
            (4_294_967_295.0, "4294967295", "4294967295"),
            (4_294_967_296.0, "4294967296", "4294967296"),
            (f64::NAN, "", "null"),
            (f64::INFINITY, "", "null"),
        ] {
            let (mut as_csv, mut as_json) = (Vec::new(), Vec::new());
            Cell::Number(number).write_csv(&mut as_csv).unwrap();
            Cell::Number(number).write_json(&mut as_json).unwrap();
            assert_eq!((as_csv, as_json), (csv.into(), json.into()), "{number}");
        }
    }
}
