//! Replies as FE gives them: named columns whose values are all text.

use std::str::FromStr;

use common::truncate;

/// One row. NULL reads as empty text.
#[derive(Debug, Default)]
pub struct Row(pub Vec<(String, String)>);

impl Row {
    /// Makes a row from `Name=value|Name=value`.
    #[cfg(test)]
    pub fn of(cells: &str) -> Self {
        let cells = cells.split('|').filter_map(|cell| cell.split_once('='));
        Self(
            cells
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    fn find(&self, column: &str) -> Option<&str> {
        let (_, value) = self
            .0
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(column))?;
        Some(value.trim())
    }

    /// A column that only informs, and that some releases lack.
    pub fn text(&self, column: &str) -> &str {
        self.find(column).unwrap_or_default()
    }

    /// A column that a decision rests on. A guess could lose data, so it must be there and parse.
    pub fn read<T>(&self, column: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, String> {
        let value = self
            .find(column)
            .ok_or_else(|| format!("column {column} is missing"))?;
        parse(value).ok_or_else(|| format!("column {column} holds {:?}", truncate(value, 64)))
    }

    pub fn number<T: FromStr>(&self, column: &str) -> Result<T, String> {
        self.read(column, |text| text.parse().ok())
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    if is("true") || is("yes") {
        Some(true)
    } else {
        (is("false") || is("no")).then_some(false)
    }
}

/// Reads `31.558 GB` or `0.000 `. The units are powers of 1024, and the decimal mark follows FE's
/// locale.
pub fn bytes(text: &str) -> Option<u64> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => 0,
        "KB" => 1,
        "MB" => 2,
        "GB" => 3,
        "TB" => 4,
        "PB" => 5,
        _ => return None,
    };
    let number: f64 = number.trim().replace(',', ".").parse().ok()?;
    (number >= 0.0).then(|| (number * 1024_f64.powi(power)) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_every_unit() {
        assert_eq!(bytes("0.000 "), Some(0));
        assert_eq!(bytes("1.000 B"), Some(1));
        assert_eq!(bytes("1.500 KB"), Some(1536));
        assert_eq!(bytes("1,500 KB"), Some(1536));
        assert_eq!(bytes("2.000 TB"), Some(2 << 40));
    }

    #[test]
    fn what_is_no_size_is_not_read_as_zero() {
        for text in [
            "",
            "GB",
            "-1.000 GB",
            "NaN",
            "inf",
            "1 parsec",
            "1e3",
            "88.98 %",
        ] {
            assert_eq!(bytes(text), None, "{text}");
        }
    }
}
