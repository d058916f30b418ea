//! The two syntaxes of Doris's conf files. Neither has inline comments or quoting.

use common::properties;

/// A key and its value, with the line on which they start.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub value: String,
    pub line: usize,
}

/// The line of a `\u` that four hex digits do not follow. Java refuses the whole file.
#[derive(Debug, PartialEq)]
pub struct BadEscape(pub usize);

/// Reads a conf file as BE does: each line trimmed, and split at its first `=`.
pub fn backend(text: &str) -> Vec<Entry> {
    let trim = |text: &str| {
        text.trim_matches([' ', '\t', '\r', '\x0b', '\x0c'])
            .to_owned()
    };
    (1..)
        .zip(text.split('\n').map(trim))
        .filter(|(_, text)| !text.is_empty() && !text.starts_with('#'))
        .map(|(line, text)| {
            let (key, value) = text.split_once('=').unwrap_or((&text, ""));
            Entry {
                key: trim(key),
                value: trim(value),
                line,
            }
        })
        .collect()
}

/// Reads a conf file as FE and Broker do: `java.util.Properties`, with values trimmed.
pub fn properties(text: &str) -> Result<Vec<Entry>, BadEscape> {
    let text = text.replace("\r\n", "\n");
    let (mut lines, mut entries) = ((1..).zip(text.split(['\n', '\r'])), Vec::new());
    while let Some((line, first)) = lines.next() {
        if let Some(entry) = properties::entry(first, lines.by_ref().map(|(_, next)| next)) {
            let parts = properties::key_and_value(&entry).ok_or(BadEscape(line))?;
            let [key, value] = parts.map(|units| String::from_utf16_lossy(&units));
            let value = value.trim_matches(|c| c <= ' ').to_owned();
            entries.push(Entry { key, value, line });
        }
    }
    Ok(entries)
}
