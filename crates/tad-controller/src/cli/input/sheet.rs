//! The cells of a CSV file, trimmed and in one buffer.

use std::ops::Range;

use anyhow::Result;
use csv::StringRecord;

/// A buffer for each row would take most of the time that reading a long file takes.
pub(super) struct Sheet {
    cells: StringRecord,
    /// Each row's line in the file, and its place in `cells`.
    rows: Vec<(usize, Range<usize>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    sheet: &'a Sheet,
    index: usize,
}

impl Sheet {
    /// Leaves out the first `skip_lines` lines, and each row that is empty.
    pub(super) fn read(text: &str, skip_lines: usize) -> Result<Self> {
        // Excel may name its delimiter in a first line, and some programs start with comments.
        let is_preamble = |line: &str| {
            let line = line.trim().trim_start_matches('"');
            line.is_empty() || line.starts_with("sep=") || line.starts_with('#')
        };
        let lines = text.split_inclusive('\n').enumerate();
        let above =
            Vec::from_iter(lines.take_while(|(at, line)| *at < skip_lines || is_preamble(line)));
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
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter.unwrap_or(b','))
            .from_reader(text.as_bytes());
        let (mut cells, mut rows, mut row) = (StringRecord::new(), Vec::new(), StringRecord::new());
        while reader.read_record(&mut row)? {
            if !row.as_slice().trim().is_empty() {
                let (line, first) = (
                    row.position().map_or(0, |it| it.line() as usize),
                    cells.len(),
                );
                cells.extend(row.iter().map(str::trim));
                rows.push((above.len() + line, first..cells.len()));
            }
        }
        Ok(Self { cells, rows })
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.rows.len()).map(|index| Row { sheet: self, index })
    }
}

impl<'a> Row<'a> {
    pub(super) fn line(self) -> usize {
        self.sheet.rows[self.index].0
    }

    pub(super) fn cells(self) -> impl ExactSizeIterator<Item = &'a str> + DoubleEndedIterator {
        let places = self.sheet.rows[self.index].1.clone();
        places.map(move |at| &self.sheet.cells[at])
    }

    /// A cell beyond the row's end is empty.
    pub(super) fn cell(self, column: usize) -> &'a str {
        let place = self.sheet.rows[self.index].1.clone().nth(column);
        place.map_or("", |at| &self.sheet.cells[at])
    }
}
