//! Finds where each assignment starts and ends, and which variables it uses.

use crate::merge::Error;

const BLANK: [char; 2] = [' ', '\t'];

pub(super) struct Assignment<'a> {
    pub name: &'a str,
    /// The whole statement, as written.
    pub text: &'a str,
    pub is_exported: bool,
    /// `A+=x` and `export A` build on the value that `A` has.
    uses_itself: bool,
}

impl<'a> Assignment<'a> {
    /// The variables that some reader may expand in the value. Naming too many does no harm, so
    /// quotes are ignored.
    pub(super) fn uses(&self) -> impl Iterator<Item = &'a str> {
        let word = |text: &'a str, allowed: fn(char) -> bool| text.split(|c| !allowed(c)).next();
        let after_dollar = self.text.split('$').skip(1).flat_map(move |rest| {
            let rest = rest.trim_start_matches(['{', '#', '!']);
            // `${A-B}` is `A` with a default to a shell, and the variable `A-B` to others.
            [word(rest, in_shell_name), word(rest, in_name)]
        });
        // Arithmetic needs no `$` before a name: `$((PORT + 1))`.
        let command = self
            .text
            .split_once("$(")
            .map_or("", |(_, command)| command);
        let itself = self.uses_itself.then_some(self.name);
        after_dollar
            .flatten()
            .chain(command.split(|c| !in_shell_name(c)))
            .chain(itself)
    }
}

/// What `\'` means inside single quotes.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// A backslash, and the end of the quotes.
    Shell,
    /// A quote.
    Dotenv,
}

pub(super) fn assignments(text: &str) -> Result<Vec<Assignment<'_>>, Error> {
    read(text, Dialect::Shell).or_else(|error| read(text, Dialect::Dotenv).map_err(|_| error))
}

fn read(mut rest: &str, dialect: Dialect) -> Result<Vec<Assignment<'_>>, Error> {
    let (mut assignments, mut line) = (Vec::new(), 1);
    while !rest.is_empty() {
        rest = rest.trim_start_matches([' ', '\t', '\u{feff}']);
        let mut written = first_line(rest);
        if !(written.trim().is_empty() || written.starts_with('#')) {
            let assignment =
                assignment(rest, dialect).map_err(|why| Error::malformed(line, why))?;
            written = assignment.text;
            assignments.push(assignment);
        }
        line += 1 + written.matches('\n').count();
        rest = rest.get(written.len() + 1..).unwrap_or_default();
    }
    Ok(assignments)
}

/// The assignment that `text` starts with.
fn assignment(text: &str, dialect: Dialect) -> Result<Assignment<'_>, &'static str> {
    let line = first_line(text);
    let exported = line
        .strip_prefix("export")
        .filter(|rest| rest.starts_with(BLANK))
        .map(|rest| rest.trim_start_matches(BLANK))
        .filter(|rest| rest.starts_with(in_name));
    let start = exported.unwrap_or(line);
    let (name, rest) = start.split_at(start.find(|c| !in_name(c)).unwrap_or(start.len()));
    let (value, uses_itself) = match rest.trim_start_matches(BLANK).split_at_checked(1) {
        _ if name.is_empty() => return Err("expected KEY=value"),
        Some(("=", value)) => (value, false),
        Some(("+", value)) if value.starts_with('=') => (&value[1..], true),
        // `KEY:` alone is refused, because it is the start of nested YAML.
        Some((":", value)) if value.starts_with(BLANK) && !value.trim().is_empty() => {
            (value, false)
        }
        _ if exported.is_some() && rest.trim().is_empty() => ("", true),
        _ if line.contains('=') => {
            return Err("expected KEY=value, with only letters, digits, '_', '.' and '-' in KEY");
        }
        _ => return Err("expected KEY=value"),
    };
    let value = &text[line.len() - value.trim_start_matches(BLANK).len()..];
    let after = match value.chars().next() {
        Some('"' | '\'') => Some(skip_quoted(value, dialect)?),
        // Only some readers take backticks for quotes, and a password may start with one.
        Some('`') => value[1..]
            .split_once('`')
            .map(|(_, after)| after)
            .filter(|after| ends_statement(after)),
        _ => None,
    };
    let length = match after {
        Some(after) if ends_statement(after) => text.len() - after.len() + first_line(after).len(),
        Some(_) => return Err("expected the end of the line, or a comment, after a quoted value"),
        None => line.len(),
    };
    Ok(Assignment {
        name,
        text: &text[..length],
        is_exported: exported.is_some(),
        uses_itself,
    })
}

fn ends_statement(after: &str) -> bool {
    matches!(
        first_line(after).trim_start().chars().next(),
        None | Some('#')
    )
}

fn first_line(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(line, _)| line)
}

fn in_shell_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn in_name(c: char) -> bool {
    in_shell_name(c) || matches!(c, '.' | '-')
}

/// Skips one word, such as `"a b"` or `'it'\''s'`. Quotes may span lines.
fn skip_quoted(value: &str, dialect: Dialect) -> Result<&str, &'static str> {
    let mut quote = None;
    let mut chars = value.char_indices();
    while let Some((offset, c)) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t' | '\n' | '#') => return Ok(&value[offset..]),
            (None, '"' | '\'') => quote = Some(c),
            (_, '\\') if quote != Some('\'') || dialect == Dialect::Dotenv => {
                // At the very end, a backslash would swallow the next input's first line.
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
