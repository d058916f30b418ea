//! The document tree that JSON, YAML and TOML share, and the rule that merges two of them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use super::budget::{COLLECTION, LIMIT, SCALAR};
use super::{Arrays, Error, Problem, text};

/// A key or a leaf. It is never converted to a number, so no digit or quote can be lost.
#[derive(Clone)]
pub(super) struct Scalar {
    /// What is written out.
    pub spelling: Rc<str>,
    /// What is compared, so that `"a"` and `'a'` are one key.
    meaning: Rc<str>,
}

impl Scalar {
    pub(super) fn new(spelling: &str, meaning: &str) -> Self {
        let spelling: Rc<str> = spelling.into();
        let meaning = if *spelling == *meaning {
            spelling.clone()
        } else {
            meaning.into()
        };
        Self { spelling, meaning }
    }

    /// A scalar that equals only those spelt the same.
    pub(super) fn verbatim(spelling: &str) -> Self {
        Self::new(spelling, spelling)
    }

    /// A string, which equals no number or keyword.
    pub(super) fn string(spelling: &str, value: &str) -> Self {
        Self::new(spelling, &["\"", value, "\""].concat())
    }

    pub(super) fn meaning(&self) -> &str {
        &self.meaning
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.meaning == other.meaning
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.meaning.hash(state);
    }
}

pub(super) type Map = IndexMap<Scalar, Node>;

/// Collections are shared, so a YAML alias costs nothing until a merge changes what it points at.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Node {
    Scalar(Scalar),
    List(Rc<Vec<Node>>),
    Map(Rc<Map>),
    /// A YAML collection with a tag of the application's, such as `!Ref`.
    Tagged(Rc<str>, Box<Node>),
}

impl Node {
    pub(super) fn list(mut items: Vec<Node>) -> Self {
        items.shrink_to_fit();
        Self::List(Rc::new(items))
    }

    pub(super) fn map(mut entries: Map) -> Self {
        entries.shrink_to_fit();
        Self::Map(Rc::new(entries))
    }

    /// Lays `later` over this node.
    pub(super) fn merge(&mut self, later: Node, arrays: Arrays) {
        match (self, later) {
            (Self::Map(earlier), Self::Map(later)) => {
                merge_maps(Rc::make_mut(earlier), Rc::unwrap_or_clone(later), arrays);
            }
            (Self::List(earlier), Self::List(later)) if arrays != Arrays::Replace => {
                let items = Rc::make_mut(earlier);
                items.extend(Rc::unwrap_or_clone(later));
                if arrays == Arrays::Unique {
                    let distinct: IndexSet<Node> = items.drain(..).collect();
                    items.extend(distinct);
                }
            }
            (Self::Tagged(tag, earlier), Self::Tagged(later_tag, later)) if *tag == later_tag => {
                earlier.merge(*later, arrays);
            }
            (earlier, later) => *earlier = later,
        }
    }

    /// What the node costs of a [budget](super::budget).
    fn weight(&self) -> usize {
        match self {
            Self::Scalar(_) => SCALAR,
            Self::List(items) => COLLECTION + items.iter().map(Self::weight).sum::<usize>(),
            Self::Map(entries) => {
                COLLECTION
                    + entries
                        .values()
                        .map(|value| SCALAR + value.weight())
                        .sum::<usize>()
            }
            Self::Tagged(_, node) => node.weight(),
        }
    }
}

fn merge_maps(earlier: &mut Map, later: Map, arrays: Arrays) {
    for (key, value) in later {
        match earlier.entry(key) {
            Entry::Occupied(mut entry) => entry.get_mut().merge(value, arrays),
            Entry::Vacant(entry) => {
                entry.insert(value);
            }
        }
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Scalar(scalar) => scalar.hash(state),
            Self::List(items) => items.hash(state),
            Self::Tagged(tag, node) => (tag, node).hash(state),
            // Maps are equal in any order, so their entries' hashes are combined in none.
            Self::Map(entries) => state.write_u64(entries.iter().fold(0, |all, entry| {
                let mut hasher = DefaultHasher::new();
                entry.hash(&mut hasher);
                all ^ hasher.finish()
            })),
        }
    }
}

/// Merges every document of every input. With none, the result is an empty map.
pub(super) fn fold<Documents: IntoIterator<Item = Node>>(
    inputs: &[&[u8]],
    arrays: Arrays,
    read: impl Fn(&str) -> Result<Documents, Error>,
) -> Result<Node, Error> {
    let mut merged = Node::map(Map::new());
    // An upper bound, so that the whole tree is weighed only when it may be too heavy.
    let mut weight = 0;
    text::for_each(inputs, |text| {
        for document in read(text)? {
            weight += document.weight();
            merged.merge(document, arrays);
        }
        if weight > LIMIT {
            weight = merged.weight();
        }
        if weight > LIMIT {
            return Err(Error::without_line(Problem::TooManyValues));
        }
        Ok(())
    })?;
    Ok(merged)
}
