//! How a scalar is spelt in the result, and which scalars are equal.
//!
//! A spelling is valid anywhere in block context. Only a literal block has several lines, which
//! the writer indents.

use std::fmt::Write;

use granit_parser::{ScalarStyle, Tag};

use crate::merge::tree::Scalar;

/// What `!!` stands for.
pub(super) const CORE_PREFIX: &str = "tag:yaml.org,2002:";

pub(super) fn from_source(value: &str, style: ScalarStyle, tag: Option<&Tag>) -> Scalar {
    let spelling = spell(value, style);
    let untagged = match typed_meaning(value).filter(|_| style == ScalarStyle::Plain) {
        Some(meaning) => Scalar::new(&spelling, meaning),
        None => Scalar::string(&spelling, value),
    };
    let Some(tag) = tag.map(spell_tag) else {
        return untagged;
    };
    let body = if spelling.is_empty() {
        "\"\""
    } else {
        &spelling
    };
    let spelling = format!("{tag} {body}");
    if tag == "!!str" {
        Scalar::string(&spelling, value)
    } else {
        Scalar::new(&spelling, &format!("{tag} {value}"))
    }
}

pub(super) fn is_merge_key(key: &Scalar) -> bool {
    matches!(key.meaning(), "<<" | "!!merge <<")
}

/// What to compare a plain scalar by, if a YAML 1.1 or 1.2 reader may take it for other than a
/// string. In doubt it says yes. At worst, `1a` and `"1a"` then count as two keys.
fn typed_meaning(plain: &str) -> Option<&str> {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => return Some("null"),
        "true" | "True" | "TRUE" => return Some("true"),
        "false" | "False" | "FALSE" => return Some("false"),
        _ => {}
    }
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(plain);
    let keyword = ["yes", "no", "on", "off", ".inf", ".nan", "<<", "="]
        .iter()
        .any(|word| unsigned.eq_ignore_ascii_case(word));
    let number_or_time = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && unsigned.contains(|c: char| c.is_ascii_digit())
        && unsigned.matches('.').count() <= 1
        && unsigned
            .chars()
            .all(|c| c.is_ascii_hexdigit() || "xXoO_.:+-tTZ ".contains(c));
    (keyword || number_or_time).then_some(plain)
}

/// The source's style where that is safe in any position, and double quotes otherwise. Whatever
/// cannot stay plain is a string to every reader, so the quotes change nothing.
fn spell(value: &str, style: ScalarStyle) -> String {
    match style {
        ScalarStyle::Plain if can_be_plain(value) => value.to_owned(),
        ScalarStyle::SingleQuoted if !value.contains(needs_escape) => {
            format!("'{}'", value.replace('\'', "''"))
        }
        ScalarStyle::Literal | ScalarStyle::Folded if can_be_literal(value) => {
            match value.strip_suffix('\n') {
                Some(lines) => format!("|\n{lines}"),
                None => format!("|-\n{value}"),
            }
        }
        _ => double_quoted(value),
    }
}

/// The value was plain in its source, but perhaps over several lines, inside brackets, or
/// indented where it now starts a line.
fn can_be_plain(value: &str) -> bool {
    let starts_with_indicator = ["---", "...", "- ", "? ", "%", "|", ">"]
        .iter()
        .any(|indicator| value.starts_with(indicator));
    !(starts_with_indicator
        || matches!(value, "-" | "?")
        || value.ends_with(':')
        || value.contains(": ")
        || value.contains(" #")
        || value.contains(needs_escape))
}

/// Rules out the blocks that need an indentation or a keep indicator.
fn can_be_literal(value: &str) -> bool {
    value.starts_with(|c: char| !c.is_whitespace())
        && !value.ends_with("\n\n")
        && !value.contains(|c| needs_escape(c) && c != '\n' && c != '\t')
        && value
            .split('\n')
            .all(|line| line.is_empty() || !line.trim().is_empty())
}

/// Control characters, and those that some readers take for a line break or refuse.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn double_quoted(value: &str) -> String {
    let mut quoted = String::from('"');
    for c in value.chars() {
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            c if needs_escape(c) => {
                let _ = write!(quoted, "\\u{:04X}", u32::from(c));
            }
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

/// A tag in a form that needs no `%TAG` directive.
pub(super) fn spell_tag(tag: &Tag) -> String {
    const IN_SHORTHAND: &str = "-;/?:@&=+$_.~*'()";
    let name = [tag.handle(), tag.suffix()].concat();
    match (name.strip_prefix(CORE_PREFIX), name.strip_prefix('!')) {
        (Some(core), _) if !core.is_empty() => format!("!!{}", percent_encode(core, IN_SHORTHAND)),
        (_, Some(local)) => format!("!{}", percent_encode(local, IN_SHORTHAND)),
        _ => format!("!<{}>", percent_encode(&name, "-;/?:@&=+$_.~*'(),")),
    }
}

fn percent_encode(text: &str, allowed: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || allowed.as_bytes().contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            let _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
