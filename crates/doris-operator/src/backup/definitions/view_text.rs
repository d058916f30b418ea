//! The text of a view: pointing it at renamed databases, and whether it is safe to send.
//!
//! Doris replaces the old name wherever it stands, in strings and column names too. Here only a name
//! that stands for a database changes.

use std::collections::BTreeMap;

use crate::doris::grants::INTERNAL;
use crate::doris::identifier;

/// A quoted text, a comment, a word, or one other character.
fn first_token(text: &str) -> &str {
    let is_word = |c: char| c.is_alphanumeric() || "_$".contains(c);
    let mut chars = text.char_indices();
    let end = match chars.next() {
        Some((_, quote @ ('\'' | '"' | '`'))) => loop {
            match chars.next() {
                Some((_, '\\')) if quote != '`' => _ = chars.next(),
                Some((at, c)) if c == quote && text[at + 1..].starts_with(quote) => {
                    _ = chars.next()
                }
                Some((at, c)) if c == quote => break Some(at + 1),
                Some(_) => {}
                None => break None,
            }
        },
        _ if text.starts_with("--") => text.find('\n'),
        _ if text.starts_with("/*") => text[2..].find("*/").map(|at| at + 4),
        Some((_, c)) if is_word(c) => text.find(|c| !is_word(c)),
        other => other.map(|(_, c)| c.len_utf8()),
    };
    &text[..end.unwrap_or(text.len())]
}

fn tokens(mut text: &str) -> Vec<&str> {
    let next = || {
        let token = Some(first_token(text)).filter(|token| !token.is_empty())?;
        text = &text[token.len()..];
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

fn unquoted(token: &str) -> String {
    let inner = token
        .strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'));
    inner.map_or(token.to_owned(), |inner| inner.replace("``", "`"))
}

/// `renamed` has the new name of each database by its old one.
pub fn rename(text: &str, renamed: &BTreeMap<&str, &str>) -> String {
    let tokens = tokens(text);
    let mut result: Vec<String> = tokens.iter().map(|it| (*it).to_owned()).collect();
    let is_blank =
        |token: &str| token.trim().is_empty() || token.starts_with("--") || token.starts_with("/*");
    let places: Vec<usize> = (0..tokens.len())
        .filter(|&at| !is_blank(tokens[at]))
        .collect();
    let token = |index: usize| places.get(index).map_or("", |&at| tokens[at]);
    // For each open parenthesis, whether a comma there is followed by a table.
    let (mut in_from, mut is_table, mut index) = (vec![false], false, 0);
    while index < places.len() {
        let parts = 1
            + (0..)
                .take_while(|part| token(index + 2 * part + 1) == ".")
                .count();
        let has_catalog = unquoted(token(index)) == INTERNAL;
        let database = match (parts, is_table) {
            (3.., _) if has_catalog => Some(index + 2),
            (2, true) | (3, false) => Some(index),
            _ => None,
        };
        if let Some(part) = database
            && let Some(name) = renamed.get(unquoted(token(part)).as_str())
        {
            result[places[part]] = identifier(name);
        }
        let word = if parts == 1 {
            token(index).to_uppercase()
        } else {
            String::new()
        };
        match (word.as_str(), in_from.last_mut()) {
            ("(", _) => in_from.push(is_table),
            (")", _) => _ = in_from.pop(),
            ("FROM", Some(last)) => *last = true,
            ("SELECT" | "WHERE" | "GROUP" | "HAVING" | "ORDER" | "LIMIT" | "WITH", Some(last)) => {
                *last = false
            }
            _ => {}
        }
        is_table = matches!(word.as_str(), "FROM" | "JOIN")
            || (matches!(word.as_str(), "," | "(") && in_from.last() == Some(&true));
        index += 2 * parts - 1;
    }
    result.concat()
}

/// Doris shows a view's comment without escaping the quotes in it.
pub fn escape_comment(text: &str) -> String {
    let escaped = || {
        let (head, query) = text.split_once("' AS ")?;
        let (before, comment) = head.split_once(" COMMENT '")?;
        let comment = comment.replace("\\'", "'").replace('\'', "\\'");
        (!before.contains(" AS ")).then(|| format!("{before} COMMENT '{comment}' AS {query}"))
    };
    escaped().unwrap_or_else(|| text.to_owned())
}

/// Whether Doris is sure to read `text` as one statement. Any user can write a view, and the operator
/// sends it as an administrator. Escapes and comments are where two readers could disagree.
pub fn is_one_statement(text: &str) -> bool {
    let is_plain = || {
        let is_doubtful = |token: &&str| {
            matches!(*token, ";" | "#") || token.starts_with("--") || token.starts_with("/*")
        };
        !text.contains('\\') && !tokens(text).iter().any(is_doubtful)
    };
    !text.contains(';') || is_plain()
}
