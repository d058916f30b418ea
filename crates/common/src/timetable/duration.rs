//! Durations as people type them, in a spec or a flag.

use jiff::{SignedDuration, Span, SpanRelativeTo};

/// What [`parse`] takes, for an error message.
pub const FORM: &str = "in s, m, h, d or w, such as 90m, 1h30m or 7d";

/// A day is 24 hours. Months and years have no fixed length, and are refused.
pub fn parse(text: &str) -> Option<SignedDuration> {
    // The parser takes any comma in a number for a decimal mark, even that of `1,440m`.
    let is_group = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count() == 3;
    if text.split(',').skip(1).any(is_group) {
        return None;
    }
    let words: Vec<&str> = text.split_whitespace().collect();
    let span: Span = words.join(" ").parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_as_it_was_meant() {
        let cases: [(i64, &[&str]); 3] = [
            (
                90,
                &[
                    "90m",
                    "90 m",
                    "90  min",
                    " 90m ",
                    "90\tm",
                    "90m\n",
                    "90m\r\n",
                    "90\u{a0}m",
                    "90m\u{a0}",
                    "1h30m",
                    "1h 30m",
                    "1 hour, 30 minutes",
                    "1.5h",
                    "1,5h",
                    "5400s",
                    "01:30:00",
                    "PT1H30M",
                    "pt90m",
                ],
            ),
            (24 * 60, &["1d", "1 day", "24h", "1440m", "P1D"]),
            (7 * 24 * 60, &["1w", "7d", "6d24h"]),
        ];
        for (minutes, texts) in cases {
            for text in texts {
                assert_eq!(
                    parse(text),
                    Some(SignedDuration::from_mins(minutes)),
                    "{text:?}"
                );
            }
        }
    }

    #[test]
    fn a_duration_that_could_be_misread_is_refused() {
        for text in [
            "", "90", "1h30", "1:30", "1,440m", "3,600 s", "1 440m", "1M", "12H", "7D", "1.5d",
            "1mo", "P1M", "1y", "30m1h", "@daily",
        ] {
            assert_eq!(parse(text), None, "{text:?}");
        }
    }
}
