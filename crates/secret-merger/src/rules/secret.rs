//! The parts of a Secret that the rules read.

use std::collections::BTreeMap;

use common::Key;

use super::annotation;
use super::namespaces::Namespaces;

pub type Data = BTreeMap<String, Vec<u8>>;

/// What a Secret's metadata tells.
#[derive(Clone, Debug)]
pub struct Head {
    pub key: Key,
    pub uid: String,
    /// The resourceVersion.
    pub version: String,
    /// `None` for a Secret that takes no part.
    pub role: Option<Role>,
    annotations: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Primary,
    Source { to: Option<Namespaces> },
}

impl Head {
    pub fn new<'a>(key: Key, annotations: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let ours = |(name, value): (&str, &str)| Some((annotation::known(name)?, value.to_owned()));
        let mut head = Self {
            key,
            uid: String::new(),
            version: String::new(),
            role: None,
            annotations: annotations.into_iter().filter_map(ours).collect(),
        };
        head.role = if head.annotation(annotation::PRIMARY).is_some() {
            Some(Role::Primary)
        } else {
            head.group().map(|_| Role::Source {
                to: head.annotation(annotation::TO).map(Namespaces::parse),
            })
        };
        head
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        let found = self.annotations.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| value.as_str())
    }

    /// An empty name joins no group.
    pub fn group(&self) -> Option<&str> {
        self.annotation(annotation::NAME)
            .filter(|name| !name.is_empty())
    }

    pub fn is_primary(&self) -> bool {
        self.role == Some(Role::Primary)
    }

    pub fn is_source_of(&self, group: &str) -> bool {
        matches!(self.role, Some(Role::Source { .. })) && self.group() == Some(group)
    }
}

/// A Secret with its values. It has no `Debug`, so that it cannot be logged.
#[derive(Clone)]
pub struct Secret {
    pub head: Head,
    pub type_: String,
    pub immutable: bool,
    pub data: Data,
}

impl Secret {
    /// A service account's token is never a source or a primary.
    pub fn is_token(&self) -> bool {
        self.type_ == "kubernetes.io/service-account-token"
    }

    pub fn size(&self) -> usize {
        self.data.values().map(Vec::len).sum()
    }
}
