//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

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
    let mut letters = bytes.iter().filter(|byte| !byte.is_ascii());
    let first = letters.next().copied();
    let encoding = match (legacy, bytes) {
        // `cmd /u` writes no byte order mark.
        (Legacy::Guess, [1..0x80, 0, ..]) => UTF_16LE,
        (Legacy::Guess, [0, 1..0x80, ..]) => UTF_16BE,
        (Legacy::Guess, _) if is_mostly_utf8(bytes) => UTF_8,
        // One letter is too little to go by: `chardetng` takes `µs` for a Chinese character.
        (Legacy::Guess, _) if letters.all(|&letter| Some(letter) == first) => WINDOWS_1252,
        (Legacy::Guess, _) => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            // With little to go by, such as `£ €`, a Western country's encoding wins.
            detector.guess(Some(b"uk"), Utf8Detection::Deny)
        }
        (Legacy::Refuse, _) => UTF_8,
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
    fn a_few_letters_are_enough_to_tell_the_encoding() {
        use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251};
        let western = [
            "£ €",
            "°C",
            "Zürich",
            "São Paulo",
            "naïve",
            "ø",
            "m²",
            "5 µs",
            "½h",
            "µg/m³",
            "a – b",
        ];
        let western = western.map(|name| (WINDOWS_1252, name));
        let others = [
            (GBK, "订单服务"),
            (SHIFT_JIS, "注文サービス"),
            (WINDOWS_1251, "заказы"),
        ];
        for (encoding, name) in western.into_iter().chain(others) {
            let text = format!("series,time,value\n{name},0,1\n{name},60,2\n");
            let bytes = encoding.encode(&text).0;
            assert_eq!(decode(&bytes, Legacy::Guess).unwrap(), text);
        }
    }

    #[test]
    fn utf16_with_no_mark_keeps_its_letters() {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter("time,订单".encode_utf16().flat_map(order));
            assert_eq!(decode(&bytes, Legacy::Guess).as_deref(), Ok("time,订单"));
        }
    }

    #[test]
    fn utf8_with_one_bad_byte_is_refused_and_not_misread() {
        let error = decode(b"caf\xC3\xA9\nb\nc\xFF", Legacy::Guess).unwrap_err();
        assert_eq!((error.line, error.encoding), (3, "UTF-8"));
    }
}
