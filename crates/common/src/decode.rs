//! Bytes to text.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// Bytes that are not valid in their encoding. The error holds none of them.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding}: save the file as UTF-8")]
pub struct NotText {
    pub line: usize,
    pub encoding: &'static str,
}

/// `bytes` as UTF-8, or as the UTF-16 that a byte order mark names. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    decode_as(bytes, encoding_rs::UTF_8)
}

/// `bytes` as text in `encoding`, unless a byte order mark names another.
pub fn decode_as<'a>(
    bytes: &'a [u8],
    encoding: &'static Encoding,
) -> Result<Cow<'a, str>, NotText> {
    match encoding.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, used, true) => {
            let valid = text.split(char::REPLACEMENT_CHARACTER).next();
            Err(NotText {
                line: valid.unwrap_or_default().split('\n').count(),
                encoding: used.name(),
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1252;

    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
        for bytes in [
            &b"\xEF\xBB\xBF\xC3\xA9"[..],
            b"\xFF\xFE\xE9\0",
            b"\xFE\xFF\0\xE9",
        ] {
            assert_eq!(decode(bytes).as_deref(), Ok("é"));
            assert_eq!(decode_as(bytes, WINDOWS_1252).as_deref(), Ok("é"));
        }
    }

    #[test]
    fn an_older_encoding_is_read_only_when_it_is_named() {
        let bytes = b"name\ncaf\xE9 cr\xE8me";
        let text = decode_as(bytes, WINDOWS_1252);
        assert_eq!(text.as_deref(), Ok("name\ncafé crème"));
        let error = decode(bytes).unwrap_err();
        assert_eq!((error.line, error.encoding), (2, "UTF-8"));
    }
}
