//! Writes a tree as one document in block style.

use crate::merge::Error;
use crate::merge::text::Output;
use crate::merge::tree::{Node, Scalar};

/// YAML allows 1,024 characters in a key that has no `?` before it.
const MAX_SIMPLE_KEY: usize = 1000;

pub(super) fn write(root: &Node) -> Result<String, Error> {
    let mut writer = Writer(Output::default());
    writer.node(root, 0, After::Nothing)?;
    writer.0.push("\n")?;
    Ok(writer.0.finish())
}

/// What stands before a node on its line.
#[derive(Clone, Copy)]
enum After {
    Nothing,
    /// A collection may start on the same line.
    Dash,
    /// A collection starts on the next line.
    KeyOrTag,
}

struct Writer(Output);

impl Writer {
    /// Writes `node` without a last newline. Any further lines are indented by `level`.
    fn node(&mut self, node: &Node, level: usize, after: After) -> Result<(), Error> {
        let space = if matches!(after, After::Nothing) {
            ""
        } else {
            " "
        };
        match node {
            Node::Scalar(scalar) => self.scalar(scalar, level, space),
            Node::List(items) if items.is_empty() => self.0.push_all(&[space, "[]"]),
            Node::Map(entries) if entries.is_empty() => self.0.push_all(&[space, "{}"]),
            Node::Tagged(tag, node) => {
                self.0.push_all(&[space, tag])?;
                self.node(node, level, After::KeyOrTag)
            }
            Node::List(items) | Node::Joined(items) => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    self.start_entry(index, level, after)?;
                    self.0.push("-")?;
                    self.node(item, level + 1, After::Dash)
                })
            }
            Node::Map(entries) => {
                entries
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, (key, value))| {
                        self.start_entry(index, level, after)?;
                        self.key(key, level)?;
                        self.node(value, level + 1, After::KeyOrTag)
                    })
            }
        }
    }

    fn start_entry(&mut self, index: usize, level: usize, after: After) -> Result<(), Error> {
        match (index, after) {
            (0, After::Nothing) => Ok(()),
            (0, After::Dash) => self.0.push(" "),
            _ => self.new_line(level),
        }
    }

    fn key(&mut self, key: &Scalar, level: usize) -> Result<(), Error> {
        if (1..=MAX_SIMPLE_KEY).contains(&key.spelling.len()) && !key.spelling.contains('\n') {
            return self.0.push_all(&[&key.spelling, ":"]);
        }
        self.0.push("?")?;
        self.scalar(key, level + 1, " ")?;
        self.new_line(level)?;
        self.0.push(":")
    }

    fn scalar(&mut self, scalar: &Scalar, level: usize, space: &str) -> Result<(), Error> {
        for (index, line) in scalar.spelling.split('\n').enumerate() {
            match (index, line) {
                (0, "") => {}
                (0, _) => self.0.push(space)?,
                (_, "") => self.new_line(0)?,
                _ => self.new_line(level.max(1))?,
            }
            self.0.push(line)?;
        }
        Ok(())
    }

    fn new_line(&mut self, level: usize) -> Result<(), Error> {
        self.0.push("\n")?;
        (0..level).try_for_each(|_| self.0.push("  "))
    }
}
