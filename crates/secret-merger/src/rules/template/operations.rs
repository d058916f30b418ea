//! The filters and operators. Each takes time in proportion to its arguments and its result, and
//! those that can multiply a size work it out first.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::machinery::ast::BinOpKind;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::merge::MAX_BYTES;

/// `None` means that the operation cannot use these values. The parser has checked their number.
pub(super) type Operation = fn(&[Value]) -> Option<Value>;

const MAX_ITEMS: usize = 10_000;

/// All but RFC 3986's unreserved characters. A `/` would end the password of a URL.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The filter `name`, and how many arguments it takes.
pub(super) fn filter(name: &str) -> Option<(RangeInclusive<usize>, Operation)> {
    let plain = |operation: Operation| Some((0..=0, operation));
    match name {
        "b64encode" => plain(|it| Some(STANDARD.encode(text(&it[0])?).into())),
        "b64decode" => plain(|it| {
            Some(
                String::from_utf8(STANDARD.decode(it[0].as_str()?.trim()).ok()?)
                    .ok()?
                    .into(),
            )
        }),
        "urlencode" => plain(|it| {
            Some(
                utf8_percent_encode(&text(&it[0])?, IN_URL)
                    .to_string()
                    .into(),
            )
        }),
        "tojson" => plain(|it| Some(json(&it[0]).into())),
        "string" => plain(|it| Some(text(&it[0])?.into())),
        "int" => plain(|it| Some(text(&it[0])?.trim().parse::<i64>().ok()?.into())),
        "trim" => plain(|it| Some(text(&it[0])?.trim().into())),
        "lower" => plain(|it| Some(text(&it[0])?.to_lowercase().into())),
        "upper" => plain(|it| Some(text(&it[0])?.to_uppercase().into())),
        "length" => plain(|it| {
            Some(
                it[0]
                    .as_array()
                    .map(Vec::len)
                    .or(it[0].as_str().map(|it| it.chars().count()))?
                    .into(),
            )
        }),
        "first" => plain(|it| item(&[it[0].clone(), 0.into()])),
        "last" => plain(|it| item(&[it[0].clone(), (-1).into()])),
        "lines" => plain(|it| items(it[0].as_str()?.lines())),
        "split" => Some((0..=1, |it| match it.get(1) {
            Some(mark) => items(it[0].as_str()?.split(mark.as_str()?)),
            None => items(it[0].as_str()?.split_whitespace()),
        })),
        "join" => Some((0..=1, |it| {
            let parts: Option<Vec<_>> = it[0].as_array()?.iter().map(text).collect();
            join(&parts?, it.get(1).map_or(Some(""), Value::as_str)?)
        })),
        "replace" => Some((2..=2, |it| {
            let (whole, old, new) = (it[0].as_str()?, it[1].as_str()?, it[2].as_str()?);
            let added = whole.matches(old).count().checked_mul(new.len())?;
            (added <= MAX_BYTES).then(|| whole.replace(old, new).into())
        })),
        "indent" => Some((0..=2, indent)),
        _ => None,
    }
}

pub(super) fn operator(kind: &BinOpKind) -> Option<Operation> {
    fn order(sides: &[Value]) -> Option<Ordering> {
        sides[0].as_f64()?.partial_cmp(&sides[1].as_f64()?)
    }
    Some(match kind {
        BinOpKind::Eq => |it| Some((it[0] == it[1]).into()),
        BinOpKind::Ne => |it| Some((it[0] != it[1]).into()),
        BinOpKind::Lt => |it| Some(order(it)?.is_lt().into()),
        BinOpKind::Lte => |it| Some(order(it)?.is_le().into()),
        BinOpKind::Gt => |it| Some(order(it)?.is_gt().into()),
        BinOpKind::Gte => |it| Some(order(it)?.is_ge().into()),
        BinOpKind::Concat => |it| Some((text(&it[0])? + &text(&it[1])?).into()),
        BinOpKind::Add => |it| Some([it[0].as_str()?, it[1].as_str()?].concat().into()),
        BinOpKind::In => |it| match &it[1] {
            Value::Array(items) => Some(items.contains(&it[0]).into()),
            whole => Some(whole.as_str()?.contains(it[0].as_str()?).into()),
        },
        _ => return None,
    })
}

pub(super) fn not(it: &[Value]) -> Option<Value> {
    Some((!is_true(&it[0])).into())
}

pub(super) fn negate(it: &[Value]) -> Option<Value> {
    Some(it[0].as_i64()?.checked_neg()?.into())
}

pub(super) fn list(items: &[Value]) -> Option<Value> {
    Some(items.into())
}

pub(super) fn mapping(pairs: &[Value]) -> Option<Value> {
    let entry = |pair: &[Value]| Some((pair[0].as_str()?.to_owned(), pair[1].clone()));
    pairs
        .chunks_exact(2)
        .map(entry)
        .collect::<Option<_>>()
        .map(Value::Object)
}

/// The result is null if the list has no such item.
pub(super) fn item(it: &[Value]) -> Option<Value> {
    let (items, index) = (it[0].as_array()?, it[1].as_i64()?);
    let place = usize::try_from(if index < 0 {
        index + items.len() as i64
    } else {
        index
    });
    Some(
        place
            .ok()
            .and_then(|place| items.get(place))
            .cloned()
            .into(),
    )
}

pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(is) => Some(if *is { "True" } else { "False" }.to_owned()),
        _ => None,
    }
}

pub(super) fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is) => *is,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
    }
}

/// About how many bytes a value takes in memory.
pub(super) fn size(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(entries) => entries.iter().map(|(key, it)| key.len() + size(it)).sum(),
        _ => 0,
    }
}

fn items<'a>(parts: impl Iterator<Item = &'a str>) -> Option<Value> {
    let parts = Vec::from_iter(parts.take(MAX_ITEMS + 1));
    (parts.len() <= MAX_ITEMS).then(|| parts.into())
}

fn join(parts: &[String], mark: &str) -> Option<Value> {
    (parts.len().checked_mul(mark.len())? <= MAX_BYTES).then(|| parts.join(mark).into())
}

/// Indents each line that is not empty. The first is left out, unless the second argument is true.
fn indent(it: &[Value]) -> Option<Value> {
    let width = it
        .get(1)
        .map_or(Some(4), Value::as_u64)
        .filter(|width| *width <= 64)?;
    let (spaces, skipped) = (
        " ".repeat(width as usize),
        usize::from(!it.get(2).is_some_and(is_true)),
    );
    let lines = items(it[0].as_str()?.lines())?;
    let line = |(number, line): (usize, &Value)| match line.as_str()? {
        line if number < skipped || line.is_empty() => Some(line.to_owned()),
        line => Some(format!("{spaces}{line}")),
    };
    let lines: Option<Vec<_>> = lines.as_array()?.iter().enumerate().map(line).collect();
    join(&lines?, "\n")
}

/// JSON as Jinja writes it: with spaces, and safe inside HTML and single quotes.
fn json(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(json)).join(", ")),
        Value::Object(entries) => {
            let entry = |(key, it): (&String, &Value)| {
                format!("{}: {}", json(&key.as_str().into()), json(it))
            };
            format!(
                "{{{}}}",
                Vec::from_iter(entries.iter().map(entry)).join(", ")
            )
        }
        plain => "<>&'".chars().fold(plain.to_string(), |text, c| {
            text.replace(c, &format!("\\u{:04x}", c as u32))
        }),
    }
}
