//! From text to rows of cells, each of which knows its line.

use anyhow::{Context, Result, ensure};

/// The rows of a text from some offset on.
#[derive(Clone, Copy)]
pub(super) struct Sheet<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) delimiter: u8,
}

impl Sheet<'_> {
    /// Visits each row that is neither empty nor a `#` comment, until `visit` has an
    /// answer. An error gains the row's line.
    pub(super) fn scan<T>(
        &self,
        mut visit: impl FnMut(&Row) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .from_reader(&self.text.as_bytes()[self.start..]);
        let mut row = Row {
            cells: csv::StringRecord::new(),
            offset: self.start,
            end: self.start,
        };
        while reader.read_record(&mut row.cells)? {
            (row.offset, row.end) = (row.end, self.start + reader.position().byte() as usize);
            let is_comment = row.cell(0).starts_with('#') && row.filled_len() == 1;
            if is_comment || row.filled_len() == 0 {
                continue;
            }
            let answer = self.check_quotes(&row).and_then(|()| visit(&row));
            if let Some(answer) =
                answer.with_context(|| format!("line {}", self.line_at(row.offset)))?
            {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// A stray quote makes one cell of all the rows below it, and the parser allows that.
    fn check_quotes(&self, row: &Row) -> Result<()> {
        if row.cells.as_slice().contains('\n') {
            let quotes = self.text.as_bytes()[row.offset..row.end]
                .iter()
                .filter(|&&byte| byte == b'"');
            ensure!(quotes.count() % 2 == 0, "a quote is never closed");
        }
        Ok(())
    }

    /// The line of the row that starts at `offset`, or after the blank lines there.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        let (before, after) = self.text.as_bytes().split_at(offset);
        let is_break = |byte: &&u8| **byte == b'\n';
        1 + before.iter().filter(is_break).count() + after.iter().take_while(is_break).count()
    }
}

pub(super) struct Row {
    cells: csv::StringRecord,
    pub(super) offset: usize,
    pub(super) end: usize,
}

impl Row {
    /// Without padding, and empty if the row is too short.
    pub(super) fn cell(&self, at: usize) -> &str {
        let cell = self.cells.get(at).unwrap_or("");
        // The parser sees no quoting in `a, "b"`.
        let padded_quote = cell
            .strip_prefix(' ')
            .and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
        padded_quote.unwrap_or(cell).trim()
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The length without the empty cells at the end.
    pub(super) fn filled_len(&self) -> usize {
        (0..self.len())
            .rfind(|&at| !self.cell(at).is_empty())
            .map_or(0, |at| at + 1)
    }
}
