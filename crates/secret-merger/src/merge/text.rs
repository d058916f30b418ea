//! Bytes in and bytes out: the text format, and the decoding and size limit that the others share.

use std::borrow::Cow;

use super::{Error, MAX_BYTES};

pub(super) fn concatenate(inputs: &[&[u8]], separator: &[u8]) -> Result<Vec<u8>, Error> {
    let values: usize = inputs.iter().map(|input| input.len()).sum();
    if values + separator.len() * inputs.len().saturating_sub(1) > MAX_BYTES {
        return Err(Error::TOO_LARGE);
    }
    Ok(inputs.join(separator))
}

/// Decodes each input and hands it to `read`, blaming that input for any error but a full result.
pub(super) fn for_each(
    inputs: &[&[u8]],
    mut read: impl FnMut(&str) -> Result<(), Error>,
) -> Result<(), Error> {
    for (index, input) in inputs.iter().enumerate() {
        match decode(input).and_then(|text| read(&text)) {
            Ok(()) => {}
            Err(Error::TOO_LARGE) => return Err(Error::TOO_LARGE),
            Err(error) => return Err(error.in_input(index)),
        }
    }
    Ok(())
}

/// Text as editors save it, without its byte-order mark and with `\n` ending its lines.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => Cow::Owned(utf16(rest, u16::from_le_bytes)?),
        [0xFE, 0xFF, rest @ ..] => Cow::Owned(utf16(rest, u16::from_be_bytes)?),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Cow::Borrowed(utf8(rest)?),
    };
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

fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes)
        .map_err(|error| Error::malformed(line_at(bytes, error.valid_up_to()), "not UTF-8 text"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let why = "not UTF-16 text, despite its byte-order mark";
    common::utf16(bytes, unit).ok_or(Error::malformed(1, why))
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
