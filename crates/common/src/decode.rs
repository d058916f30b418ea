//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// What to do with a file that is neither UTF-8 nor marked as UTF-16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legacy {
    Refuse,
    /// Let `chardetng` name its encoding, such as Windows-1252 or GBK.
    Guess,
}

/// Bytes that are not valid in their encoding. It holds none of them.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding}: save the file as UTF-8")]
pub struct NotText {
    pub line: usize,
    pub encoding: &'static str,
}

/// `bytes` as text, without a byte order mark.
pub fn decode(bytes: &[u8], legacy: Legacy) -> Result<Cow<'_, str>, NotText> {
    let encoding = match legacy {
        Legacy::Guess if !is_mostly_utf8(bytes) => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Deny)
        }
        _ => UTF_8,
    };
    // A byte order mark wins over `encoding`.
    match Encoding::decode(encoding, bytes) {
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

/// One bad byte makes `chardetng` rule UTF-8 out, and then every good `é` would be misread.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += chunk.invalid().len();
    }
    good >= bad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
        for bytes in [
            &b"\xEF\xBB\xBF\xC3\xA9"[..],
            b"\xFF\xFE\xE9\0",
            b"\xFE\xFF\0\xE9",
        ] {
            for legacy in [Legacy::Refuse, Legacy::Guess] {
                assert_eq!(decode(bytes, legacy).as_deref(), Ok("é"));
            }
        }
    }

    #[test]
    fn a_legacy_encoding_is_read_only_where_it_is_accepted() {
        let bytes = b"name\ncaf\xE9 cr\xE8me";
        let text = decode(bytes, Legacy::Guess);
        assert_eq!(text.as_deref(), Ok("name\ncafé crème"));
        assert_eq!(decode(bytes, Legacy::Refuse).unwrap_err().line, 2);
    }

    #[test]
    fn utf8_with_one_bad_byte_is_refused_and_not_misread() {
        let error = decode(b"caf\xC3\xA9\nb\nc\xFF", Legacy::Guess).unwrap_err();
        assert_eq!((error.line, error.encoding), (3, "UTF-8"));
    }
}
