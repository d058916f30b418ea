//! The document tree that JSON, YAML and TOML share, and the rule that merges two of them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::rc::Rc;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use super::budget::{COLLECTION, SCALAR};
use super::{Arrays, Error, Problem};

const MAPPING_REPLACED: &str = "text or a list would replace a mapping from an earlier source; \
                                check for a missing space after a colon, or write null to empty it";
const LIST_LOST: &str = "a value that is no list would replace a list that is to grow";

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
    /// Lists that a merge has put end to end. They may still have repeats.
    Joined(Rc<Vec<Node>>),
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

    pub(super) fn get(&self, key: &Scalar) -> Option<&Self> {
        match self {
            Self::Map(entries) => entries.get(key),
            _ => None,
        }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.meaning() == "null")
    }

    /// `null` or `{}`, which is what a template prints when it has nothing to say.
    pub(super) fn is_blank(&self) -> bool {
        self.is_null() || matches!(self, Self::Map(entries) if entries.is_empty())
    }

    pub(super) fn is_empty_list(&self) -> bool {
        matches!(self, Self::List(items) if items.is_empty())
    }

    fn is_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::Joined(_))
    }

    /// Whether `later` can follow this document without wiping out one of another kind.
    pub(super) fn has_shape_of(&self, later: &Self) -> bool {
        discriminant(self) == discriminant(later) || self.is_list() && later.is_list()
    }

    /// Nothing stands after the key, as when all of its entries are commented out.
    fn is_missing(&self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.spelling.is_empty())
    }

    /// Lays `later` over this node. Call [`Self::remove_repeats`] after the last merge.
    pub(super) fn merge(&mut self, later: Node, arrays: Arrays) -> Result<(), Error> {
        let joins_lists = !matches!(arrays, Arrays::Unchosen | Arrays::Replace);
        match (&mut *self, later) {
            (Self::Map(earlier), Self::Map(later)) => {
                return merge_maps(Rc::make_mut(earlier), Rc::unwrap_or_clone(later), arrays);
            }
            (
                Self::List(earlier) | Self::Joined(earlier),
                Self::List(later) | Self::Joined(later),
            ) if joins_lists => {
                Rc::make_mut(earlier).extend(Rc::unwrap_or_clone(later));
                *self = Self::Joined(Rc::clone(earlier));
            }
            (Self::Tagged(tag, earlier), Self::Tagged(later_tag, later)) if *tag == later_tag => {
                return earlier.merge(*later, arrays);
            }
            (Self::Map(_) | Self::List(_) | Self::Joined(_), later) if later.is_missing() => {}
            (Self::Map(earlier), later) if !earlier.is_empty() && !later.is_null() => {
                return Err(Error::conflict(MAPPING_REPLACED));
            }
            (Self::List(earlier) | Self::Joined(earlier), _)
                if joins_lists && !earlier.is_empty() =>
            {
                return Err(Error::conflict(LIST_LOST));
            }
            (earlier, later) => {
                let is_mapping = |item: &Self| matches!(item, Self::Map(_) | Self::Tagged(..));
                let has_mappings =
                    matches!(earlier, Self::List(items) if items.iter().any(is_mapping));
                if arrays == Arrays::Unchosen
                    && has_mappings
                    && !later.is_null()
                    && *earlier != later
                {
                    return Err(Error::without_line(Problem::ListReplaced));
                }
                *earlier = later;
            }
        }
        Ok(())
    }

    /// Turns each joined list into a plain one, without the repeats that `arrays` forbids. Doing
    /// that after every document would take time in proportion to documents times items.
    ///
    /// `names` are the fields that name an item.
    pub(super) fn remove_repeats(&mut self, arrays: Arrays, names: &[Scalar]) -> Result<(), Error> {
        match self {
            Self::Joined(items) => {
                let mut items = Rc::unwrap_or_clone(std::mem::take(items));
                if arrays != Arrays::Append {
                    let names = if arrays == Arrays::Merge { names } else { &[] };
                    items = distinct(items, arrays, names)?;
                }
                for item in &mut items {
                    item.remove_repeats(arrays, names)?;
                }
                *self = Self::list(items);
            }
            // A map that is still shared has not been merged into, so it has no joined list.
            Self::Map(entries) => {
                for value in Rc::get_mut(entries).into_iter().flat_map(Map::values_mut) {
                    value.remove_repeats(arrays, names)?;
                }
            }
            Self::Tagged(_, node) => node.remove_repeats(arrays, names)?,
            Self::Scalar(_) | Self::List(_) => {}
        }
        Ok(())
    }

    /// A cluster, a user or a context of a kubeconfig. kubectl never mixes two of these, or a new
    /// server would inherit the old one's `insecure-skip-tls-verify`.
    fn is_of_kubeconfig(&self) -> bool {
        let is_body = |(key, value): (&Scalar, &Self)| {
            matches!(key.meaning(), "\"cluster\"" | "\"user\"" | "\"context\"")
                && matches!(value, Self::Map(_))
        };
        matches!(self, Self::Map(entries) if entries.len() == 2 && entries.iter().any(is_body))
    }

    /// What the node costs of a [budget](super::budget).
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Scalar(_) => SCALAR,
            Self::List(items) | Self::Joined(items) => {
                COLLECTION + items.iter().map(Self::weight).sum::<usize>()
            }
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

fn merge_maps(earlier: &mut Map, later: Map, arrays: Arrays) -> Result<(), Error> {
    for (key, value) in later {
        match earlier.entry(key) {
            Entry::Occupied(mut entry) => entry.get_mut().merge(value, arrays)?,
            Entry::Vacant(entry) => _ = entry.insert(value),
        }
    }
    Ok(())
}

/// Merges the items that have the same name, and keeps the first of other equal items.
fn distinct(items: Vec<Node>, arrays: Arrays, names: &[Scalar]) -> Result<Vec<Node>, Error> {
    let mut kept = Vec::<Node>::new();
    // An item is known by a field and its value, or else by all that it holds.
    let mut known = IndexSet::<(Option<&Scalar>, Node)>::new();
    for item in items {
        let name = names.iter().find_map(|field| {
            let value = item
                .get(field)
                .filter(|value| matches!(value, Node::Scalar(_)) && !value.is_null())?;
            Some((Some(field), value.clone()))
        });
        let is_named = name.is_some();
        match known.insert_full(name.unwrap_or_else(|| (None, item.clone()))) {
            (_, true) => kept.push(item),
            (place, false) if is_named && item.is_of_kubeconfig() => kept[place] = item,
            (place, false) if is_named => kept[place].merge(item, arrays)?,
            _ => {}
        }
    }
    Ok(kept)
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Scalar(scalar) => scalar.hash(state),
            Self::List(items) | Self::Joined(items) => items.hash(state),
            Self::Tagged(tag, node) => (tag, node).hash(state),
            // Maps are equal in any order, so the hash must not depend on the order.
            Self::Map(entries) => state.write_u64(entries.iter().fold(0, |all, entry| {
                let mut hasher = DefaultHasher::new();
                entry.hash(&mut hasher);
                all ^ hasher.finish()
            })),
        }
    }
}
