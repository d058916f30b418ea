//! Values as SQL.
//!
//! Server-side parameters would not do: the client sends them as a multipart form, and the hosts
//! of an `ON CLUSTER` statement need the values in its text.

use std::fmt::Write;
use std::ops::Range;

use jiff::Timestamp;

/// A string literal.
pub(in crate::store) fn text(value: &str) -> String {
    quote('\'', value)
}

pub(in crate::store) fn table(database: &str, name: &str) -> String {
    format!("{}.{}", self::name(database), self::name(name))
}

/// An identifier.
pub(in crate::store) fn name(name: &str) -> String {
    quote('`', name)
}

pub(in crate::store) fn on_cluster(cluster: Option<&str>) -> String {
    cluster.map_or_else(String::new, |name| format!(" ON CLUSTER {}", text(name)))
}

/// Holds where the DateTime `column` is in a span of Unix seconds.
pub(in crate::store) fn within(column: &str, span: &Range<i64>) -> String {
    format!(
        "({column} >= {} AND {column} < {})",
        second(span.start),
        second(span.end)
    )
}

/// The /24 or /64 of an address, or of such a prefix, as text. Other text has one of its own.
pub(in crate::store) fn prefix(address: &str) -> String {
    format!("cutIPv6(toIPv6OrDefault(splitByChar('/', toString({address}))[1]), 8, 1)")
}

/// A DateTime, whatever the server's zone. A time beyond the type's range becomes its nearer end.
pub(in crate::store) fn time(value: Timestamp) -> String {
    second(value.as_second())
}

/// The same from Unix seconds.
pub(in crate::store) fn second(value: i64) -> String {
    format!("toDateTime({})", value.clamp(0, u32::MAX.into()))
}

/// Holds where each of `conditions` does.
pub(in crate::store) fn all(conditions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let parts = conditions
        .into_iter()
        .map(|one| format!("({})", one.as_ref()));
    parts
        .reduce(|all, one| format!("{all} AND {one}"))
        .unwrap_or_else(|| "1".to_owned())
}

pub(in crate::store) fn union(queries: impl IntoIterator<Item = String>) -> String {
    queries.into_iter().collect::<Vec<_>>().join(" UNION ALL ")
}

pub(in crate::store) fn comma(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

fn quote(mark: char, value: &str) -> String {
    let mut quoted = String::from(mark);
    for c in value.chars() {
        if c == mark || c == '\\' || c.is_ascii_control() {
            let _ = write!(quoted, "\\x{:02X}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted.push(mark);
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_value_can_end_its_quotes() {
        assert_eq!(text("a'\\\n`?%{é}"), r"'a\x27\x5C\x0A`?%{é}'");
        assert_eq!(table("a.b", "c`'"), r"`a.b`.`c\x60'`");
    }

    #[test]
    fn a_time_out_of_range_does_not_wrap() {
        assert_eq!(time(Timestamp::MIN), "toDateTime(0)");
        assert_eq!(time(Timestamp::MAX), "toDateTime(4294967295)");
    }
}
