//! `KEY=value` files.
//!
//! Shells, Docker and the dotenv libraries disagree on quotes, escapes and trailing comments. So
//! no value is interpreted: the parser only finds where an assignment ends, and the winning one is
//! copied as it was written.

use indexmap::IndexMap;

use super::text::{self, Output};
use super::{Error, MAX_BYTES};

const BLANK: [char; 2] = [' ', '\t'];

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut assignments = IndexMap::<String, String>::new();
    let mut held = 0;
    text::for_each(inputs, |mut rest| {
        let mut line = 1;
        while !rest.is_empty() {
            rest = rest.trim_start_matches([' ', '\t', '\u{feff}']);
            let (name, length) = statement(rest).map_err(|why| Error::malformed(line, why))?;
            let (written, after) = rest.split_at(length);
            if let Some(name) = name {
                held += written.len();
                held -= assignments
                    .insert(name.to_owned(), written.to_owned())
                    .map_or(0, |replaced| replaced.len());
            }
            line += 1 + written.matches('\n').count();
            rest = after.strip_prefix('\n').unwrap_or(after);
        }
        // A later input can still shorten a value, so only a hopeless size ends the merge early.
        if held > 4 * MAX_BYTES {
            return Err(Error::TOO_LARGE);
        }
        Ok(())
    })?;
    let mut out = Output::default();
    for assignment in assignments.values() {
        out.push_all(&[assignment, "\n"])?;
    }
    Ok(out.finish())
}

/// The variable that `text` starts by assigning, if any, and the length of that statement.
fn statement(text: &str) -> Result<(Option<&str>, usize), &'static str> {
    let line = first_line(text);
    if line.trim().is_empty() || line.starts_with('#') {
        return Ok((None, line.len()));
    }
    let (left, _) = line.split_once('=').ok_or("expected KEY=value")?;
    let name = match left.trim_end_matches(BLANK).split_once(BLANK) {
        Some(("export", name)) => name.trim_start_matches(BLANK),
        _ => left.trim_end_matches(BLANK),
    };
    if !is_name(name) {
        return Err("expected KEY=value, with only letters, digits, '_', '.' and '-' in KEY");
    }
    let value = text[left.len() + 1..].trim_start_matches(BLANK);
    if !value.starts_with(['"', '\'']) {
        return Ok((Some(name), line.len()));
    }
    let after = skip_quoted(value)?;
    let tail = first_line(after);
    if !(tail.trim().is_empty() || tail.trim_start().starts_with('#')) {
        return Err("text follows a quoted value");
    }
    Ok((Some(name), text.len() - after.len() + tail.len()))
}

fn first_line(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(line, _)| line)
}

fn is_name(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '-');
    !name.is_empty() && name.chars().all(allowed)
}

/// Skips one word as a shell reads it, such as `"a b"` or `'it'\''s'`. Quotes may span lines.
fn skip_quoted(value: &str) -> Result<&str, &'static str> {
    let mut quote = None;
    let mut chars = value.char_indices();
    while let Some((offset, c)) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t' | '\n' | '#') => return Ok(&value[offset..]),
            (None, '"' | '\'') => quote = Some(c),
            (None | Some('"'), '\\') => {
                // At the very end, it would swallow the next input's first line.
                chars.next().ok_or("a backslash ends the value")?;
            }
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    match quote {
        None => Ok(""),
        Some(_) => Err("a quote is never closed"),
    }
}
