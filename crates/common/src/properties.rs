//! The syntax of Java properties, as `java.util.Properties.load` reads them.

const BLANK: [char; 3] = [' ', '\t', '\u{c}'];

/// The entry that starts at `line`, joined with the lines of `rest` that continue it. A comment or a
/// blank line has none.
pub fn entry<'a>(line: &'a str, mut rest: impl Iterator<Item = &'a str>) -> Option<String> {
    let is_comment = |text: &str| text.starts_with(['#', '!']);
    let is_continued = |text: &str| (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
    let (mut entry, mut part) = (String::new(), line.trim_start_matches(BLANK));
    while is_continued(part) && !(entry.is_empty() && is_comment(part)) {
        entry.push_str(&part[..part.len() - 1]);
        part = rest.next().unwrap_or_default().trim_start_matches(BLANK);
    }
    entry.push_str(part);
    (!entry.is_empty() && !is_comment(&entry)).then_some(entry)
}

/// An entry's key and value, in UTF-16, because one `\u` escape may be half of a character. `None` if
/// four hex digits do not follow a `\u`. Java then refuses the whole file.
pub fn key_and_value(entry: &str) -> Option<[Vec<u16>; 2]> {
    let mut escaped = false;
    let ends_key = |c: char| {
        let ends = !escaped && (c == '=' || c == ':' || BLANK.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    };
    let (key, rest) = entry.split_at(entry.find(ends_key).unwrap_or(entry.len()));
    let rest = rest.trim_start_matches(BLANK);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest);
    Some([unescape(key)?, unescape(value.trim_start_matches(BLANK))?])
}

fn unescape(text: &str) -> Option<Vec<u16>> {
    let (mut units, mut chars) = (Vec::with_capacity(text.len()), text.chars());
    while let Some(c) = chars.next() {
        let c = match (c == '\\').then(|| chars.next()) {
            None => c,
            Some(None) => break,
            Some(Some('t')) => '\t',
            Some(Some('n')) => '\n',
            Some(Some('r')) => '\r',
            Some(Some('f')) => '\u{c}',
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
    Some(units)
}
