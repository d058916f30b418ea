//! TOML. `toml_edit` parses; values keep their spelling, while comments and layout go.

use toml_edit::{Document, Item, Key, TableLike, Value};
use toml_parser::lexer::TokenKind;

use super::budget::{Budget, COLLECTION, SCALAR};
use super::text::{Output, line_at};
use super::tree::{Map, Node, Scalar};
use super::{Error, MAX_DEPTH, Problem};

/// Tables below this depth are written inline, as parsers limit the length of a header.
const MAX_HEADER_DEPTH: usize = 64;

pub(super) fn read(text: &str) -> Result<Option<Node>, Error> {
    weigh(text)?;
    let document = Document::parse(text).map_err(|error| Error {
        input: None,
        line: error
            .span()
            .map(|span| line_at(text.as_bytes(), span.start)),
        problem: match error.message() {
            message if message.contains("recurs") => Problem::TooDeep,
            message => Problem::Malformed(words(message)),
        },
    })?;
    Reader { text }.table(document.as_table(), 1).map(Some)
}

/// Our words for the parser's error. Some of its own quote the input.
fn words(message: &str) -> &'static str {
    const WORDS: &[(&str, &str)] = &[
        ("duplicate key", "not valid TOML: a key is defined twice"),
        (
            "cannot extend",
            "not valid TOML: a key is both a value and a table",
        ),
        (
            "must be quoted",
            "not valid TOML: expected quotes around a string",
        ),
        (
            "escape",
            "not valid TOML: expected an escape such as \\n after a backslash; single quotes need none",
        ),
        ("basic string", "not valid TOML: expected a closing quote"),
        ("literal string", "not valid TOML: expected a closing quote"),
        ("`=`", "not valid TOML: expected '=' after a key"),
        ("expected `]", "not valid TOML: expected ']'"),
        ("expected `}", "not valid TOML: expected '}'"),
        ("expected `,", "not valid TOML: expected ','"),
        (
            "expected newline",
            "not valid TOML: expected the end of the line",
        ),
        (
            "key",
            "not valid TOML: expected a key of letters, digits, '-' and '_', or one in quotes",
        ),
        (
            "",
            "not valid TOML: expected a value, such as a number or a string in quotes",
        ),
    ];
    let words = WORDS.iter().find(|(part, _)| message.contains(part));
    words.map_or("not valid TOML", |(_, words)| words)
}

/// `toml_edit` builds a tree of its own, four times as heavy as ours, so its cost is estimated from
/// the tokens first. Each dot in a key may open a table.
fn weigh(text: &str) -> Result<(), Error> {
    let mut budget = Budget::default();
    toml_parser::Source::new(text).lex().try_for_each(|token| {
        let units = match token.kind() {
            TokenKind::Dot | TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                COLLECTION
            }
            TokenKind::Comma | TokenKind::Equals => SCALAR,
            _ => 0,
        };
        budget
            .spend(4 * units)
            .map_err(|problem| Error::at(line_at(text.as_bytes(), token.span().start()), problem))
    })
}

struct Reader<'a> {
    text: &'a str,
}

impl Reader<'_> {
    fn table(&self, table: &dyn TableLike, depth: usize) -> Result<Node, Error> {
        check(depth)?;
        let mut entries = Map::new();
        for (name, item) in table.iter() {
            let node = match item {
                Item::None => continue,
                Item::Value(value) => self.value(value, depth + 1)?,
                Item::Table(table) => self.table(table, depth + 1)?,
                Item::ArrayOfTables(tables) => {
                    let tables = tables.iter().map(|table| self.table(table, depth + 2));
                    Node::list(tables.collect::<Result<_, _>>()?)
                }
            };
            entries.insert(Scalar::string(&Key::new(name).display_repr(), name), node);
        }
        Ok(Node::map(entries))
    }

    fn value(&self, value: &Value, depth: usize) -> Result<Node, Error> {
        let spelling = || {
            let span = value.span().and_then(|span| self.text.get(span));
            span.map_or_else(|| value.to_string(), str::to_owned)
        };
        Ok(match value {
            Value::InlineTable(table) => self.table(table, depth)?,
            Value::Array(items) => {
                check(depth)?;
                let items = items.iter().map(|item| self.value(item, depth + 1));
                Node::list(items.collect::<Result<_, _>>()?)
            }
            Value::String(string) => Node::Scalar(Scalar::string(&spelling(), string.value())),
            Value::Integer(n) => Node::Scalar(Scalar::new(&spelling(), &n.value().to_string())),
            _ => Node::Scalar(Scalar::verbatim(&spelling())),
        })
    }
}

fn check(depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(Error::without_line(Problem::TooDeep));
    }
    Ok(())
}

pub(super) fn write(root: &Node) -> Result<String, Error> {
    let mut out = Output::default();
    write_table(&mut out, root, &mut Vec::new())?;
    Ok(out.finish())
}

/// Writes a table's values and then its tables, the only order that TOML can express.
fn write_table<'a>(
    out: &mut Output,
    table: &'a Node,
    path: &mut Vec<&'a str>,
) -> Result<(), Error> {
    let Node::Map(entries) = table else {
        return Ok(());
    };
    let (sections, values): (Vec<_>, Vec<_>) = entries
        .iter()
        .partition(|(_, node)| path.len() < MAX_HEADER_DEPTH && is_section(node));
    for (key, value) in values {
        out.push_all(&[&key.spelling, " = "])?;
        write_inline(out, value)?;
        out.push("\n")?;
    }
    for (key, section) in sections {
        path.push(&key.spelling);
        let (tables, open, close) = match section {
            Node::List(tables) => (tables.as_slice(), "[[", "]]\n"),
            table => (std::slice::from_ref(table), "[", "]\n"),
        };
        for table in tables {
            let gap = if out.is_empty() { "" } else { "\n" };
            out.push_all(&[gap, open, &path.join("."), close])?;
            write_table(out, table, path)?;
        }
        path.pop();
    }
    Ok(())
}

fn is_section(node: &Node) -> bool {
    let is_table = |node: &Node| matches!(node, Node::Map(_));
    match node {
        Node::List(items) => !items.is_empty() && items.iter().all(is_table),
        other => is_table(other),
    }
}

fn write_inline(out: &mut Output, node: &Node) -> Result<(), Error> {
    let comma = |index| if index == 0 { "" } else { ", " };
    match node {
        Node::Scalar(scalar) => out.push(&scalar.spelling),
        Node::Tagged(_, node) => write_inline(out, node),
        Node::List(items) | Node::Joined(items) => {
            out.push("[")?;
            for (index, item) in items.iter().enumerate() {
                out.push(comma(index))?;
                write_inline(out, item)?;
            }
            out.push("]")
        }
        Node::Map(entries) => {
            out.push("{")?;
            for (index, (key, value)) in entries.iter().enumerate() {
                out.push_all(&[comma(index), &key.spelling, " = "])?;
                write_inline(out, value)?;
            }
            out.push("}")
        }
    }
}
