//! Bytes in and bytes out: the text format, and the decoding and size limit that the others share.

use std::borrow::Cow;

use super::{Error, MAX_BYTES, Problem};

pub(super) fn concatenate(inputs: &[&[u8]], separator: &[u8]) -> Result<Vec<u8>, Error> {
    let values: usize = inputs.iter().map(|input| input.len()).sum();
    if values + separator.len() * inputs.len().saturating_sub(1) > MAX_BYTES {
        return Err(Error::TOO_LARGE);
    }
    Ok(inputs.join(separator))
}

/// Decodes each input and hands it to `read` with its index. An error names that input.
pub(super) fn for_each(
    inputs: &[&[u8]],
    mut read: impl FnMut(usize, &str) -> Result<(), Error>,
) -> Result<(), Error> {
    inputs.iter().enumerate().try_for_each(|(index, input)| {
        let done = decode(input)
            .and_then(|text| read(index, &text).map_err(|error| with_hint(error, &text)));
        done.map_err(|error| error.in_input(index))
    })
}

/// A no-break space comes from pasting out of a web page, and cannot be seen in an editor.
fn with_hint(error: Error, text: &str) -> Error {
    let line = error
        .line
        .and_then(|line| text.lines().nth(line.checked_sub(1)?));
    match error.problem {
        Problem::Malformed(_) if line.is_some_and(|line| line.contains('\u{a0}')) => Error {
            problem: Problem::Malformed(
                "not valid; the line has a no-break space, which may be the cause",
            ),
            ..error
        },
        _ => error,
    }
}

/// Text as editors save it, without its byte-order mark and with `\n` ending its lines.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let text = common::decode(bytes)
        .map_err(|error| Error::malformed(error.line, "not UTF-8 text; save it as UTF-8"))?;
    if let Some(offset) = text.find('\0') {
        let line = line_at(text.as_bytes(), offset);
        return Err(Error::malformed(line, "not text: it has a NUL byte"));
    }
    Ok(match (text.contains('\r'), text.contains('\n')) {
        (false, _) => text,
        // A file that was converted twice ends its lines in `\r\r\n`.
        (true, true) => {
            let lines: Vec<_> = text
                .split('\n')
                .map(|line| line.trim_end_matches('\r'))
                .collect();
            lines.join("\n").into()
        }
        (true, false) => text.replace('\r', "\n").into(),
    })
}

/// The lines of `text` with their numbers. Files that `cat` has joined may have a byte-order mark
/// at the start of any line, which is dropped.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split(['\n', '\r']);
    (1..).zip(lines.map(|line| line.trim_start_matches('\u{feff}')))
}

/// The line, from 1, that holds the byte at `offset`.
pub(super) fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&b| b == b'\n').count()
}

/// A result in the making. It refuses to grow past the limit, so that indentation or repeated
/// table names cannot turn a small input into a huge allocation.
#[derive(Default)]
pub(super) struct Output(String);

impl Output {
    pub(super) fn push(&mut self, text: &str) -> Result<(), Error> {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(Error::TOO_LARGE);
        }
        self.0.push_str(text);
        Ok(())
    }

    pub(super) fn push_all(&mut self, parts: &[&str]) -> Result<(), Error> {
        parts.iter().try_for_each(|part| self.push(part))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn finish(self) -> String {
        self.0
    }
}
