//! Builds trees from the parser's events, resolving aliases and `<<` on the way.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, Span, Tag};

use super::scalar;
use super::syntax::describe;
use crate::merge::budget::{Budget, COLLECTION, SCALAR};
use crate::merge::tree::{Map, Node, Scalar};
use crate::merge::{Error, MAX_BYTES, MAX_DEPTH, Problem};

/// The documents of `text`, without the empty ones.
pub(in crate::merge) fn read(text: &str) -> Result<Vec<Node>, Error> {
    let options = granit_parser::options! {
        emit_comments: false,
        // A block scalar may end without a line feed, as in libyaml and its many bindings.
        block_scalar_eof_without_line_feed: true,
    };
    let mut builder = Builder::default();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| describe(&error, text))?;
        builder
            .accept(event, is_tilde(text, span))
            .map_err(|problem| Error::at(span.start.line(), problem))?;
    }
    Ok(builder.documents)
}

/// The parser reports a missing value as `~`; only the text tells the two apart.
fn is_tilde(text: &str, span: Span) -> bool {
    let range = span.start.byte_offset().zip(span.end.byte_offset());
    range.and_then(|(start, end)| text.get(start..end)) == Some("~")
}

/// A finished node, with what it would measure if its aliases were copied out.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    levels: usize,
}

/// A collection whose end has not come yet.
struct Open {
    items: Items,
    anchor: usize,
    tag: Option<String>,
    /// The keys that came through `<<`, and that the mapping may still set itself.
    inherited: HashSet<Scalar>,
    bytes: usize,
    levels: usize,
}

enum Items {
    List(Vec<Node>),
    /// The entries so far, and the key that awaits its value.
    Map(Map, Option<Scalar>),
}

#[derive(Default)]
struct Builder {
    documents: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    aliased_bytes: usize,
    tag_prefix_bytes: usize,
    budget: Budget,
}

impl Builder {
    fn accept(&mut self, event: Event, is_tilde: bool) -> Result<(), Problem> {
        // A `%TAG` prefix is written once, but stored with every node that uses it.
        let prefix = event
            .tag()
            .map(Tag::handle)
            .filter(|prefix| *prefix != scalar::CORE_PREFIX);
        self.tag_prefix_bytes += prefix.map_or(0, str::len);
        if self.tag_prefix_bytes > MAX_BYTES {
            return Err(Problem::TagsTooLarge);
        }
        match event {
            Event::Scalar(value, style, anchor, tag) => {
                self.budget.spend(SCALAR)?;
                let missing = style == ScalarStyle::Plain && value == "~" && !is_tilde;
                let value = if missing { "" } else { &value };
                let scalar = scalar::from_source(value, style, tag.as_deref());
                let measured = Measured {
                    bytes: scalar.spelling.len() + 2,
                    levels: 0,
                    node: Node::Scalar(scalar),
                };
                self.place(measured, anchor)
            }
            Event::Alias(anchor) => self.alias(anchor),
            Event::SequenceStart(_, anchor, tag) => {
                self.start(Items::List(Vec::new()), anchor, tag.as_deref())
            }
            Event::MappingStart(_, anchor, tag) => {
                self.start(Items::Map(Map::new(), None), anchor, tag.as_deref())
            }
            Event::SequenceEnd | Event::MappingEnd => self.end(),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, anchor: usize) -> Result<(), Problem> {
        let target = self.anchors.get(&anchor).cloned();
        let target = target.ok_or(Problem::Malformed("an alias is inside its own anchor"))?;
        self.aliased_bytes += target.bytes;
        if self.aliased_bytes > MAX_BYTES {
            return Err(Problem::AliasesTooLarge);
        }
        if self.open.len() + target.levels > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.place(target, 0)
    }

    fn start(&mut self, items: Items, anchor: usize, tag: Option<&Tag>) -> Result<(), Problem> {
        if self.open.len() == MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.budget.spend(COLLECTION)?;
        let says_nothing = |tag: &String| matches!(tag.as_str(), "!" | "!!map" | "!!seq");
        let tag = tag.map(scalar::spell_tag).filter(|tag| !says_nothing(tag));
        self.open.push(Open {
            items,
            anchor,
            bytes: 2 + tag.as_ref().map_or(0, String::len),
            tag,
            inherited: HashSet::new(),
            levels: 1,
        });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Problem> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let mut node = match open.items {
            Items::List(items) => Node::list(items),
            Items::Map(entries, _) => Node::map(entries),
        };
        if let Some(tag) = open.tag {
            node = Node::Tagged(tag.into(), Box::new(node));
        }
        let measured = Measured {
            node,
            bytes: open.bytes,
            levels: open.levels,
        };
        self.place(measured, open.anchor)
    }

    /// Puts a finished node into its parent. The parser numbers anchors from 1.
    fn place(&mut self, child: Measured, anchor: usize) -> Result<(), Problem> {
        if anchor != 0 {
            self.anchors.insert(anchor, child.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            if !matches!(&child.node, Node::Scalar(scalar) if scalar.spelling.is_empty()) {
                self.documents.push(child.node);
            }
            return Ok(());
        };
        parent.bytes += child.bytes;
        parent.levels = parent.levels.max(child.levels + 1);
        match &mut parent.items {
            Items::List(items) => items.push(child.node),
            Items::Map(entries, pending) => match (pending.take(), child.node) {
                (Some(key), value) if scalar::is_merge_key(&key) => {
                    let own = entries.len();
                    inherit(entries, &value)?;
                    parent.inherited.extend(entries[own..].keys().cloned());
                }
                (Some(key), value) => {
                    entries.insert(key, value);
                }
                (None, Node::Scalar(key))
                    if entries.contains_key(&key) && !parent.inherited.remove(&key) =>
                {
                    return Err(Problem::KEY_TWICE);
                }
                (None, Node::Scalar(key)) => *pending = Some(key),
                // In practice a mapping as a key is a template's `{{ name }}` that was never filled in.
                (None, _) => {
                    return Err(Problem::Malformed(
                        "a key is a list or a mapping; quote a value that starts with {{",
                    ));
                }
            },
        }
        Ok(())
    }
}

/// Applies `<<`: a mapping's own keys win, then those of the first mapping listed.
fn inherit(entries: &mut Map, value: &Node) -> Result<(), Problem> {
    let parents = match value {
        Node::List(parents) => parents.as_slice(),
        parent => std::slice::from_ref(parent),
    };
    for parent in parents {
        let Node::Map(inherited) = parent else {
            return Err(Problem::Malformed(
                "<< needs a mapping or a list of mappings",
            ));
        };
        for (key, value) in inherited.iter() {
            entries.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
    Ok(())
}
