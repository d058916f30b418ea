//! JSON. `serde_json` judges the syntax; the tree is then cut from the text itself, because
//! `serde_json::Value` would round numbers and sort keys.

use serde::de::IgnoredAny;

use super::budget::{Budget, COLLECTION, SCALAR};
use super::text::{Output, line_at};
use super::tree::{Map, Node, Scalar};
use super::{Error, MAX_DEPTH, Problem};

pub(super) fn read(text: &str) -> Result<Option<Node>, Error> {
    if only_comments(text) {
        return Ok(None);
    }
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(describe(&error, text));
    }
    Cursor {
        text,
        rest: text,
        budget: Budget::default(),
    }
    .value(1)
    .map(Some)
}

/// Our words for the parser's error, so that no later version of it can quote the input.
fn describe(error: &serde_json::Error, text: &str) -> Error {
    const WORDS: &[(&str, &str)] = &[
        ("expected `:`", "not valid JSON: expected ':' after a key"),
        ("expected `,` or `]`", "not valid JSON: expected ',' or ']'"),
        ("expected `,` or `}`", "not valid JSON: expected ',' or '}'"),
        (
            "key must be",
            "not valid JSON: expected a key in double quotes",
        ),
        (
            "trailing characters",
            "not valid JSON: expected nothing after the first value",
        ),
        (
            "invalid escape",
            "not valid JSON: expected an escape such as \\n or \\\\ after a backslash",
        ),
        (
            "invalid number",
            "not valid JSON: expected a number such as 7 or -0.5",
        ),
        (
            "control character",
            "not valid JSON: expected a closing quote; write a line break as \\n",
        ),
        (
            "expected",
            "not valid JSON: expected a value, such as a string in double quotes",
        ),
    ];
    if error.is_eof() {
        let line = text.trim_end().lines().count();
        return Error::malformed(line, "not valid JSON: it ends too early");
    }
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let offset = (line_start + error.column()).saturating_sub(1);
    match text.split_at_checked(offset) {
        Some((_, rest)) if rest.starts_with(['/', '#']) => {
            return Error::malformed(error.line(), "not valid JSON: it cannot have comments");
        }
        Some((before, rest))
            if before.trim_end().ends_with(',') && rest.starts_with([']', '}']) =>
        {
            return Error::malformed(
                error.line(),
                "not valid JSON: expected no ',' after the last item",
            );
        }
        _ => {}
    }
    let message = error.to_string();
    let words = WORDS.iter().find(|(start, _)| message.starts_with(start));
    Error::malformed(
        error.line(),
        words.map_or("not valid JSON", |(_, words)| words),
    )
}

/// JSON has no comments, but a template that renders to nothing else is taken as empty.
fn only_comments(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        if text.starts_with('#') || text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some((_, rest)) = text.strip_prefix("/*").and_then(|t| t.split_once("*/")) {
            text = rest;
        } else {
            return text.is_empty();
        }
    }
}

/// Walks text that is known to be valid, so it can skip commas and colons like spaces.
struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
    budget: Budget,
}

impl Cursor<'_> {
    fn value(&mut self, depth: usize) -> Result<Node, Error> {
        if self.eat('[') {
            self.open(depth)?;
            let mut items = Vec::new();
            while !self.eat(']') {
                items.push(self.value(depth + 1)?);
            }
            Ok(Node::list(items))
        } else if self.eat('{') {
            self.open(depth)?;
            let mut entries = Map::new();
            while !self.eat('}') {
                let key = self.scalar()?;
                if entries.contains_key(&key) {
                    return Err(self.here(Problem::KEY_TWICE));
                }
                entries.insert(key, self.value(depth + 1)?);
            }
            Ok(Node::map(entries))
        } else {
            Ok(Node::Scalar(self.scalar()?))
        }
    }

    fn open(&mut self, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(self.here(Problem::TooDeep));
        }
        self.budget
            .spend(COLLECTION)
            .map_err(|problem| self.here(problem))
    }

    fn here(&self, problem: Problem) -> Error {
        Error::at(
            line_at(self.text.as_bytes(), self.text.len() - self.rest.len()),
            problem,
        )
    }

    fn eat(&mut self, bracket: char) -> bool {
        self.rest = self.rest.trim_start_matches(is_filler);
        let after = self.rest.strip_prefix(bracket);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn scalar(&mut self) -> Result<Scalar, Error> {
        self.budget
            .spend(SCALAR)
            .map_err(|problem| self.here(problem))?;
        let length = if self.rest.starts_with('"') {
            let mut escaped = true; // The opening quote does not close the string.
            let closing = self.rest.bytes().position(|byte| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            });
            closing.map(|offset| offset + 1)
        } else {
            self.rest.find(|c| is_filler(c) || c == ']' || c == '}')
        };
        let (token, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;
        if !token.contains('\\') {
            return Ok(Scalar::verbatim(token));
        }
        Ok(match serde_json::from_str::<String>(token) {
            Ok(value) => Scalar::string(token, &value),
            // Half a surrogate pair is valid JSON but no Rust string.
            Err(_) => Scalar::new(token, &format!("\\{token}")),
        })
    }
}

fn is_filler(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r' | ',' | ':')
}

/// Writes without spaces, so that a result is never larger than its inputs together.
pub(super) fn write(node: &Node) -> Result<String, Error> {
    let mut out = Output::default();
    write_node(&mut out, node)?;
    Ok(out.finish())
}

fn write_node(out: &mut Output, node: &Node) -> Result<(), Error> {
    let comma = |index| if index == 0 { "" } else { "," };
    match node {
        Node::Scalar(scalar) => out.push(&scalar.spelling),
        Node::Tagged(_, node) => write_node(out, node),
        Node::List(items) | Node::Joined(items) => {
            out.push("[")?;
            for (index, item) in items.iter().enumerate() {
                out.push(comma(index))?;
                write_node(out, item)?;
            }
            out.push("]")
        }
        Node::Map(entries) => {
            out.push("{")?;
            for (index, (key, value)) in entries.iter().enumerate() {
                out.push_all(&[comma(index), &key.spelling, ":"])?;
                write_node(out, value)?;
            }
            out.push("}")
        }
    }
}
