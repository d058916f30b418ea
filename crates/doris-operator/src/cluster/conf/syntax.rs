//! The two syntaxes of Doris's conf files. Neither has inline comments or quoting.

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

/// As BE reads it: each line trimmed, and split at its first `=`.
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

const BLANK: [char; 3] = [' ', '\t', '\x0c'];

/// As FE and Broker read it: `java.util.Properties`, with values trimmed.
pub fn properties(text: &str) -> Result<Vec<Entry>, BadEscape> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..).zip(
        text.split(['\n', '\r'])
            .map(|l| l.trim_start_matches(BLANK)),
    );
    let mut entries = Vec::new();
    while let Some((line, mut part)) = lines.next() {
        if part.is_empty() || part.starts_with(['#', '!']) {
            continue;
        }
        let mut whole = String::new();
        while (part.len() - part.trim_end_matches('\\').len()) % 2 == 1 {
            whole.push_str(&part[..part.len() - 1]);
            part = lines.next().map_or("", |(_, next)| next);
        }
        whole.push_str(part);
        if whole.is_empty() {
            continue;
        }
        let (key, value) = split(&whole);
        let value = unescape(value).ok_or(BadEscape(line))?;
        entries.push(Entry {
            key: unescape(key).ok_or(BadEscape(line))?,
            value: value.trim_matches(|c| c <= ' ').to_owned(),
            line,
        });
    }
    Ok(entries)
}

fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let ends_key = |c: char| {
        let ends = !escaped && (c == '=' || c == ':' || BLANK.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    };
    let (key, rest) = line.split_at(line.find(ends_key).unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANK);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest))
}

fn unescape(text: &str) -> Option<String> {
    if !text.contains('\\') {
        return Some(text.to_owned());
    }
    // Java's escapes are UTF-16 units, and two of them may make one character.
    let (mut units, mut chars) = (Vec::new(), text.chars());
    while let Some(c) = chars.next() {
        let c = match (c == '\\').then(|| chars.next()) {
            None => c,
            Some(None) => break,
            Some(Some('t')) => '\t',
            Some(Some('n')) => '\n',
            Some(Some('r')) => '\r',
            Some(Some('f')) => '\x0c',
            Some(Some('u')) => {
                let unit =
                    (0..4).try_fold(0, |sum, _| Some(sum * 16 + chars.next()?.to_digit(16)?));
                units.push(unit? as u16);
                continue;
            }
            Some(Some(other)) => other,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}
