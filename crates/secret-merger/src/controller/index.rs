//! The members of every group, so that one change costs its group's size and not the cluster's.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::lock;
use common::watch::Change;
use tokio::sync::OnceCell;

use super::kept::Kept;
use crate::rules::{self, Consent, Head, Id, Notice, Roster};

/// One version of a source gets this many events of one reason, however many primaries it has.
const MAX_TOLD: usize = 16;

/// A deleted object has this long to come back, as it does in `kubectl replace --force`.
pub const GRACE: Duration = Duration::from_secs(5);

/// One version of a source, a primary or a copy, as the watch reported it.
pub struct Member {
    /// The head has only the annotations that say who feeds whom.
    pub head: Head,
    pub seen: Instant,
    /// Empty for a primary, whose pass reports them.
    pub mistakes: Vec<Notice>,
    /// A source's values, read when a primary first needs them. They may be of a later version.
    pub values: OnceCell<Arc<Kept>>,
    /// What the values weighed when they were read, even if they were not kept. Until then, 0.
    pub weight: AtomicUsize,
    /// The reasons of the source's events, and the hashes of their notes.
    told: Mutex<Vec<(&'static str, u64)>>,
}

impl Member {
    /// An object that is in no group is kept only if it has a mistake, such as `kmerge.io/nmae`.
    pub fn of(mut head: Head) -> Option<Self> {
        let mistakes = if head.is_primary() {
            Vec::new()
        } else {
            rules::mistakes(&head)
        };
        head.shrink();
        (head.is_primary() || head.is_source() || head.is_copy() || !mistakes.is_empty()).then(
            || Self {
                head,
                seen: Instant::now(),
                mistakes,
                values: OnceCell::new(),
                weight: AtomicUsize::new(0),
                told: Mutex::default(),
            },
        )
    }

    /// Whether this source has yet to get this event.
    pub fn is_news(&self, reason: &'static str, note: &str) -> bool {
        let event = (
            reason,
            BuildHasherDefault::<DefaultHasher>::new().hash_one(note),
        );
        let mut told = lock(&self.told);
        let is_news = !told.contains(&event)
            && told.iter().filter(|(of, _)| *of == reason).count() < MAX_TOLD;
        told.extend(is_news.then_some(event));
        is_news
    }

    /// Takes over what still holds from the member that this one replaces.
    fn inherit(&self, earlier: &Self) {
        let is_current = |kept: &&Arc<Kept>| kept.object.head.version == self.head.version;
        let values = earlier.values.get().filter(is_current);
        if let Some(values) = values {
            let _ = self.values.set(Arc::clone(values));
        }
        let is_same = self.head.version == earlier.head.version;
        if is_same || values.is_some() {
            self.weight.store(earlier.weight.load(Relaxed), Relaxed);
        }
        if is_same {
            *lock(&self.told) = std::mem::take(&mut lock(&earlier.told));
        }
    }
}

struct Group {
    sources: Roster<Arc<Member>>,
    primaries: Roster<Id>,
    /// The sources that have just gone, oldest first.
    departed: VecDeque<(Instant, Head)>,
    revision: u64,
    changed: Option<Instant>,
}

pub struct Index {
    consent: Consent,
    primaries: HashMap<Id, Arc<Member>>,
    groups: HashMap<String, Group>,
    sources: usize,
    /// Counts every change. A new group's revision starts here, so that it never repeats one of an
    /// earlier group with the same name.
    clock: u64,
}

impl Index {
    pub fn new(consent: Consent) -> Self {
        Self {
            consent,
            primaries: HashMap::new(),
            groups: HashMap::new(),
            sources: 0,
            clock: 0,
        }
    }

    /// Takes in what the watch saw, and returns the primaries that it concerns.
    pub fn apply(&mut self, changes: &[Change<Member>]) -> BTreeSet<Id> {
        let mut due = BTreeSet::new();
        let mut changed_sources = Vec::new();
        for (_, old, new) in changes {
            let mut is_change = true;
            if let (Some(old), Some(new)) = (old, new) {
                new.inherit(old);
                is_change = old.head.version != new.head.version;
            }
            old.iter().for_each(|old| self.remove(&old.head));
            new.iter().for_each(|new| self.insert(new));
            let mut groups = BTreeSet::new();
            for member in old.iter().chain(new).filter(|_| is_change) {
                if member.head.is_primary() {
                    due.insert(member.head.id.clone());
                } else {
                    groups.extend(member.head.groups());
                    changed_sources.push(&member.head);
                }
            }
            for name in groups {
                self.count_change(name, old.as_ref().filter(|_| new.is_none()));
            }
        }
        for source in changed_sources {
            // After a list, every primary is due already.
            if due.len() >= self.primaries.len() && self.primaries.keys().all(|id| due.contains(id))
            {
                break;
            }
            let groups = source.groups().filter_map(|name| self.groups.get(name));
            due.extend(
                groups
                    .flat_map(|group| group.primaries.near(source))
                    .cloned(),
            );
        }
        for name in changes
            .iter()
            .flat_map(|(_, old, _)| old)
            .flat_map(|old| old.head.groups())
        {
            let is_empty = |group: &Group| group.sources.is_empty() && group.primaries.is_empty();
            if self.groups.get(name).is_some_and(is_empty) {
                self.groups.remove(name);
            }
        }
        due
    }

    fn insert(&mut self, member: &Arc<Member>) {
        let (head, revision, consent) = (&member.head, self.clock, self.consent);
        if head.is_primary() {
            self.primaries.insert(head.id.clone(), Arc::clone(member));
        }
        self.sources += usize::from(head.is_source());
        for name in head.groups() {
            let new = || Group {
                sources: Roster::new(consent),
                primaries: Roster::new(consent),
                departed: VecDeque::new(),
                revision,
                changed: None,
            };
            let group = self.groups.entry(name.to_owned()).or_insert_with(new);
            if head.is_primary() {
                group.primaries.insert(head, head.id.clone());
            } else {
                group.sources.insert(head, Arc::clone(member));
            }
        }
    }

    fn remove(&mut self, head: &Head) {
        self.primaries.remove(&head.id);
        self.sources -= usize::from(head.is_source());
        for name in head.groups() {
            if let Some(group) = self.groups.get_mut(name) {
                match head.is_primary() {
                    true => group.primaries.remove(head),
                    false => group.sources.remove(head),
                }
            }
        }
    }

    fn count_change(&mut self, name: &str, gone: Option<&Arc<Member>>) {
        self.clock += 1;
        if let Some(group) = self.groups.get_mut(name) {
            group.revision += 1;
            group.changed = Some(Instant::now());
            let past = group
                .departed
                .partition_point(|(at, _)| at.elapsed() >= GRACE);
            group.departed.drain(..past);
            group
                .departed
                .extend(gone.map(|it| (Instant::now(), it.head.clone())));
        }
    }

    pub fn primary(&self, id: &Id) -> Option<Arc<Member>> {
        self.primaries.get(id).cloned()
    }

    fn group(&self, name: Option<&str>) -> Option<&Group> {
        self.groups.get(name?)
    }

    /// Rises by one with each change to a source of the group.
    pub fn revision(&self, group: Option<&str>) -> u64 {
        self.group(group).map_or(0, |group| group.revision)
    }

    /// When a source of the group last changed.
    pub fn changed(&self, group: Option<&str>) -> Option<Instant> {
        self.group(group)?.changed
    }

    /// The sources that may concern `primary` at this moment, and its group's revision.
    pub fn sources(&self, primary: &Head) -> (Vec<Arc<Member>>, u64) {
        let near = self
            .group(primary.group())
            .map(|group| group.sources.near(primary));
        (
            near.into_iter().flatten().cloned().collect(),
            self.revision(primary.group()),
        )
    }

    /// How much longer a deleted source of `primary` has to come back.
    pub fn grace(&self, primary: &Head) -> Option<Duration> {
        let group = self.group(primary.group())?;
        let is_awaited = |head: &Head| {
            !group.sources.contains(&head.id) && self.consent.admit(primary, head).is_ok()
        };
        let recent = group
            .departed
            .iter()
            .rev()
            .map_while(|(at, head)| Some((GRACE.checked_sub(at.elapsed())?, head)));
        recent
            .filter(|(_, head)| is_awaited(head))
            .map(|(left, _)| left)
            .next()
    }

    /// How many primaries and sources there are.
    pub fn counts(&self) -> (usize, usize) {
        (self.primaries.len(), self.sources)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::annotation::{NAME, PRIMARY};

    fn member(name: &str, group: &str, version: u8) -> Option<Arc<Member>> {
        let primary = name.starts_with('p').then_some((PRIMARY, ""));
        let mut head = Head::new(
            Id::parse(&format!("n/{name}")).unwrap(),
            primary.into_iter().chain([(NAME, group)]),
        );
        head.version = version.to_string();
        Member::of(head).map(Arc::new)
    }

    fn change(
        index: &mut Index,
        old: &Option<Arc<Member>>,
        new: &Option<Arc<Member>>,
    ) -> Vec<String> {
        let key = old.as_ref().or(new.as_ref()).unwrap().head.id.key.clone();
        let due = index.apply(&[(key, old.clone(), new.clone())]);
        due.into_iter().map(|id| id.key.name).collect()
    }

    #[test]
    fn a_source_that_moves_wakes_the_primaries_of_both_groups_and_no_others() {
        let mut index = Index::new(Consent::Required);
        for (name, group) in [("p1", "a"), ("p2", "b"), ("p3", "c")] {
            assert_eq!(change(&mut index, &None, &member(name, group, 1)), [name]);
        }
        let (before, after) = (member("s", "a", 1), member("s", "b", 2));
        assert_eq!(change(&mut index, &None, &before), ["p1"]);
        assert_eq!(change(&mut index, &before, &after), ["p1", "p2"]);
        assert!(
            index
                .sources(&member("p", "a", 1).unwrap().head)
                .0
                .is_empty()
        );
        assert_eq!(index.counts(), (3, 1));
    }

    #[test]
    fn a_relist_wakes_nobody_for_an_unchanged_source_and_keeps_its_values() {
        let mut index = Index::new(Consent::Required);
        let (before, relisted) = (member("s", "a", 1), member("s", "a", 1));
        change(&mut index, &None, &member("p", "a", 1));
        change(&mut index, &None, &before);
        let mut body = crate::rules::testing::source("n/s", &[], &[]);
        body.head.version = "1".into();
        let kept = crate::controller::kept::MemoryLimit::default()
            .keep(&Arc::new(body))
            .unwrap();
        assert!(before.as_ref().unwrap().values.set(Arc::new(kept)).is_ok());
        assert!(change(&mut index, &before, &relisted).is_empty());
        assert!(
            index.sources(&member("p", "a", 1).unwrap().head).0[0]
                .values
                .initialized()
        );

        assert_eq!(change(&mut index, &relisted, &member("s", "a", 2)), ["p"]);
        assert!(
            !index.sources(&member("p", "a", 1).unwrap().head).0[0]
                .values
                .initialized()
        );
    }

    #[test]
    fn an_emptied_group_is_forgotten_and_never_repeats_a_revision() {
        let (mut index, source) = (Index::new(Consent::Required), member("s", "a", 1));
        change(&mut index, &None, &source);
        let first = index.revision(Some("a"));
        change(&mut index, &source, &None);
        assert!(index.groups.is_empty());
        change(&mut index, &None, &source);
        assert!(index.revision(Some("a")) > first);
    }
}
