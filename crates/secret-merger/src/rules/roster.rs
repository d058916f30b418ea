//! The sources or the primaries of one group, by namespace. Thousands of tenants may use one name
//! for their groups, and each must cost only its own members.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::consent::Consent;
use super::object::{Head, Id};

/// An object that names more namespaces than this is filed as if it named all.
const MOST_NAMED: usize = 8;
const ANYWHERE: &str = "*";

pub struct Roster<T> {
    consent: Consent,
    members: BTreeMap<Id, T>,
    /// By namespace: the objects that are in it, and those that ask to merge with it.
    living: HashMap<String, BTreeSet<Id>>,
    asking: HashMap<String, BTreeSet<Id>>,
}

/// The sources among `all`, by group.
pub fn rosters<'a, T: Clone>(
    consent: Consent,
    all: impl Iterator<Item = (&'a Head, T)>,
) -> HashMap<String, Roster<T>> {
    let mut groups = HashMap::new();
    for (head, member) in all.filter(|(head, _)| head.is_source()) {
        for name in head.groups() {
            let group = groups
                .entry(name.to_owned())
                .or_insert_with(|| Roster::new(consent));
            group.insert(head, member.clone());
        }
    }
    groups
}

impl<T> Roster<T> {
    pub fn new(consent: Consent) -> Self {
        Self {
            consent,
            members: BTreeMap::new(),
            living: HashMap::new(),
            asking: HashMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn contains(&self, id: &Id) -> bool {
        self.members.contains_key(id)
    }

    pub fn insert(&mut self, head: &Head, member: T) {
        self.members.insert(head.id.clone(), member);
        for namespace in self.asked(head) {
            self.asking
                .entry(namespace)
                .or_default()
                .insert(head.id.clone());
        }
        let home = self.living.entry(head.id.namespace().to_owned());
        home.or_default().insert(head.id.clone());
    }

    pub fn remove(&mut self, head: &Head) {
        self.members.remove(&head.id);
        let (asked, home) = (self.asked(head), vec![head.id.namespace().to_owned()]);
        for (shelves, namespaces) in [(&mut self.asking, asked), (&mut self.living, home)] {
            for namespace in namespaces {
                if shelves
                    .get_mut(&namespace)
                    .is_some_and(|it| it.remove(&head.id) && it.is_empty())
                {
                    shelves.remove(&namespace);
                }
            }
        }
    }

    /// The members of which `other` may ask, or that may ask for it. No other merges with it.
    pub fn near(&self, other: &Head) -> Vec<&T> {
        let Some(reach) = self.consent.reach(other) else {
            return self.members.values().collect();
        };
        let home = other.id.namespace();
        let living = reach
            .iter()
            .map(String::as_str)
            .chain([home])
            .filter_map(|it| self.living.get(it));
        let asking = [home, ANYWHERE]
            .into_iter()
            .filter_map(|it| self.asking.get(it));
        let near: BTreeSet<&Id> = living.chain(asking).flatten().collect();
        near.into_iter()
            .filter_map(|id| self.members.get(id))
            .collect()
    }

    fn asked(&self, head: &Head) -> Vec<String> {
        let named = self.consent.reach(head).filter(|it| it.len() <= MOST_NAMED);
        named.unwrap_or_else(|| vec![ANYWHERE.to_owned()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::annotation::{FROM, ONLY, TO};
    use crate::rules::testing::{primary, source};

    #[test]
    fn it_finds_each_source_that_is_merged_or_told_and_no_stranger() {
        let lists = ["", "app", "a*", "x", "a,b,c,d,e,f,g,h,app"];
        let mut sources = vec![source("app/own", &[], &[]), source("team/own", &[], &[])];
        sources.extend(
            (0..)
                .zip(lists)
                .map(|(n, to)| source(&format!("n{n}/s"), &[(TO, to)], &[])),
        );
        for consent in [Consent::Required, Consent::Assumed] {
            let mut roster = Roster::new(consent);
            sources
                .iter()
                .for_each(|it| roster.insert(&it.head, it.head.id.clone()));
            for asks in [
                &[][..],
                &[(FROM, "team")],
                &[(FROM, "n*")],
                &[(ONLY, "n3/s")],
            ] {
                let head = primary(asks, &[]).head;
                let near = roster.near(&head);
                for source in sources.iter().map(|it| &it.head) {
                    let matters = consent
                        .admit(&head, source)
                        .err()
                        .is_none_or(|why| why.is_told());
                    assert!(
                        near.contains(&&source.id) || !matters,
                        "{asks:?} {}",
                        source.id
                    );
                }
            }
            assert_eq!(roster.near(&primary(&[(FROM, "")], &[]).head).len(), 4);
            sources.iter().for_each(|it| roster.remove(&it.head));
            assert!(roster.is_empty() && roster.asking.is_empty() && roster.living.is_empty());
        }
    }
}
