//! The parts of a Secret or a ConfigMap that the rules read.

use std::collections::BTreeMap;
use std::fmt;

use common::Key;

use super::annotation::{
    self, COPY_IN, COPY_OF, COPY_TO, COPY_TO_SELECTOR, FROM, GROUPS, HASH, MAX_GROUPS, NAME, ONLY,
    PRIMARY, TEMPLATE, TO, WRITTEN,
};
use super::list::entries;
use super::spelling::{self, Guess};

/// An object is told of this many misspelt annotations.
const MAX_MISSPELT: usize = 8;

pub type Data = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Secret,
    ConfigMap,
}

impl Kind {
    /// The kind's name, as kubectl takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::ConfigMap => "configmap",
        }
    }
}

/// An object's address. A Secret is written `namespace/name`, and a ConfigMap
/// `configmap/namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub key: Key,
    pub kind: Kind,
}

impl Id {
    pub fn parse(text: &str) -> Option<Self> {
        let allowed = |b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
        let is_name = |name: &str| {
            name.len() <= 253
                && name.starts_with(char::is_alphanumeric)
                && name.bytes().all(allowed)
        };
        let (kind, namespace, name) = match text.splitn(3, '/').collect::<Vec<_>>()[..] {
            [namespace, name] | ["secret", namespace, name] => (Kind::Secret, namespace, name),
            ["configmap", namespace, name] => (Kind::ConfigMap, namespace, name),
            _ => return None,
        };
        (is_name(namespace) && is_name(name)).then(|| Self {
            key: Key::new(namespace, name),
            kind,
        })
    }

    pub fn parse_namespace(text: &str) -> Result<String, &'static str> {
        let id = Self::parse(&format!("secret/{text}/name"));
        id.map(|id| id.key.namespace)
            .ok_or("a name has only lower-case letters, digits, '-' and '.'")
    }

    /// An entry of a list on an object in `namespace`. A name alone is a Secret there.
    pub(super) fn parse_in(namespace: &str, entry: &str) -> Option<Self> {
        match entry.contains('/') {
            true => Self::parse(entry),
            false => Self::parse(&format!("{namespace}/{entry}")),
        }
    }

    pub fn namespace(&self) -> &str {
        &self.key.namespace
    }
}

impl AsRef<Key> for Id {
    fn as_ref(&self) -> &Key {
        &self.key
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Secret => write!(f, "{}", self.key),
            Kind::ConfigMap => write!(f, "configmap/{}", self.key),
        }
    }
}

/// What an object's metadata tells.
#[derive(Clone, Debug)]
pub struct Head {
    pub id: Id,
    pub uid: String,
    /// The resourceVersion.
    pub version: String,
    /// Sorted by name.
    annotations: Vec<(Box<str>, Box<str>)>,
    /// The annotations whose values were too long to keep.
    pub(super) oversized: Vec<Box<str>>,
    pub(super) misspelt: Vec<Box<str>>,
    /// A source with a misspelt annotation that may have been meant to limit who gets it.
    pub(super) stays_home: bool,
}

impl Head {
    pub fn new<'a>(id: Id, annotations: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut head = Self {
            id,
            uid: String::new(),
            version: String::new(),
            annotations: Vec::new(),
            oversized: Vec::new(),
            misspelt: Vec::new(),
            stays_home: false,
        };
        for (name, value) in annotations
            .into_iter()
            .filter(|(name, _)| spelling::is_ours(name))
        {
            if !annotation::is_known(name) {
                head.misspelt.push(name.into());
            } else if name == PRIMARY {
                head.annotations
                    .push((name.into(), common::truncate(value, 16).into()));
            } else if value.len() > annotation::MAX_BYTES && !WRITTEN.contains(&name) {
                head.oversized.push(name.into());
            } else {
                head.annotations.push((name.into(), value.into()));
            }
        }
        head.annotations.sort_by(|one, other| one.0.cmp(&other.0));
        head.annotations.dedup_by(|one, other| one.0 == other.0);
        head.stays_home = head.misspelt.len() > MAX_MISSPELT;
        head.misspelt.truncate(MAX_MISSPELT);
        head.misspelt.shrink_to_fit();
        let has_to = head.annotation(TO).is_some();
        head.stays_home |= head
            .misspelt
            .iter()
            .any(|name| Guess::of(name).may_limit_sharing(has_to));
        head
    }

    /// Drops all but what says who feeds whom, for an index of every member of every group.
    pub fn shrink(&mut self) {
        let needed = [
            NAME,
            PRIMARY,
            GROUPS,
            TO,
            FROM,
            ONLY,
            HASH,
            COPY_TO,
            COPY_TO_SELECTOR,
            COPY_OF,
            COPY_IN,
        ];
        self.annotations
            .retain(|(name, _)| needed.contains(&&**name));
        self.annotations.shrink_to_fit();
    }

    pub fn set(&mut self, name: &str, value: &str) {
        match self
            .annotations
            .binary_search_by(|(known, _)| (**known).cmp(name))
        {
            Ok(place) => self.annotations[place].1 = value.into(),
            Err(place) => self.annotations.insert(place, (name.into(), value.into())),
        }
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        let place = self
            .annotations
            .binary_search_by(|(known, _)| (**known).cmp(name));
        place.ok().map(|place| &*self.annotations[place].1)
    }

    pub fn annotations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.annotations
            .iter()
            .map(|(name, value)| (&**name, &**value))
    }

    /// An option's trimmed value. An empty one, as a Helm template leaves it, counts as absent.
    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.annotation(name)
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    /// Each templated key with its template.
    pub(super) fn templates(&self) -> impl Iterator<Item = (&str, &str)> {
        self.annotations()
            .filter_map(|(name, text)| Some((name.strip_prefix(TEMPLATE)?, text)))
    }

    pub(super) fn is_oversized(&self, name: &str) -> bool {
        self.oversized.iter().any(|oversized| **oversized == *name)
    }

    /// The group in `kmerge.io/name`. An empty name joins no group.
    pub fn group(&self) -> Option<&str> {
        self.annotation(NAME).filter(|name| !name.is_empty())
    }

    /// A primary's group, or all that a source feeds. A name may come twice.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        let more = self.annotation(GROUPS).filter(|_| !self.is_primary());
        let all = self
            .group()
            .into_iter()
            .chain(entries(more.unwrap_or_default()).take(MAX_GROUPS));
        all.filter(|_| !self.was_primary() && !self.is_copy())
    }

    /// A former primary holds an old merge, and as a source it would feed back what has been revoked
    /// since.
    pub(super) fn was_primary(&self) -> bool {
        self.annotation(PRIMARY).is_none() && self.annotation(HASH).is_some()
    }

    /// A copy is neither a source nor a primary, even if somebody has cloned it.
    pub fn is_copy(&self) -> bool {
        self.annotation(COPY_OF).is_some()
    }

    /// The primary of which we made this copy. A clone in another namespace is not ours.
    pub fn original(&self) -> Option<Id> {
        let original = Id::parse(self.annotation(COPY_OF)?)?;
        let is_ours = self.annotation(COPY_IN)? == self.id.namespace()
            && original.key.name == self.id.key.name;
        is_ours.then_some(original)
    }

    pub fn is_primary(&self) -> bool {
        self.annotation(PRIMARY).is_some() && !self.is_copy()
    }

    pub fn is_source(&self) -> bool {
        !self.is_primary() && self.groups().next().is_some()
    }

    pub fn is_source_of(&self, group: &str) -> bool {
        !self.is_primary() && self.groups().any(|name| name == group)
    }

    /// Whether two versions of a source may feed the same primaries.
    pub fn has_reach_of(&self, other: &Self) -> bool {
        let same = |name| self.annotation(name) == other.annotation(name);
        [NAME, PRIMARY, GROUPS, TO].into_iter().all(same)
            && self.is_source() == other.is_source()
            && self.stays_home == other.stays_home
            && self.oversized == other.oversized
    }
}

/// An object with its values. It has no `Debug`, so that it cannot be logged.
#[derive(Clone)]
pub struct Object {
    pub head: Head,
    /// A Secret's type. Empty for a ConfigMap.
    pub type_: String,
    pub immutable: bool,
    pub data: Data,
}

impl Object {
    /// A service account's token is never a source or a primary.
    pub fn is_token(&self) -> bool {
        self.type_ == "kubernetes.io/service-account-token"
    }

    /// About how many bytes of memory its keys, values and annotations take.
    pub fn weight(&self) -> usize {
        // A plan holds several small records for each key.
        const PER_ENTRY: usize = 512;
        let data = self.data.iter().map(|(key, value)| key.len() + value.len());
        let annotations = self
            .head
            .annotations()
            .map(|(name, value)| name.len() + value.len());
        data.chain(annotations).map(|bytes| bytes + PER_ENTRY).sum()
    }
}
