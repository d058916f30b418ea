//! The annotations that keep primaries as kmerge or release 0.1 has merged them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::annotation::{ARRAYS, DOCUMENTS, FROM, ONLY, ORDER, SOURCES, TO, TYPES};
use super::consent::Consent;
use super::list::{Namespaces, entries};
use super::object::{Head, Id, Kind, Object};
use super::plan::{Inputs, Plan, by_name, is_unreviewed, plan};
use super::settings::{Settings, is_paused};
use super::{Fault, Roster, ownership, rosters};
use crate::merge::Work;

/// Each round cures one fault of a primary, such as the type of one key.
const MOST_ROUNDS: usize = 100;

#[derive(Default)]
pub struct Pins {
    pub annotations: BTreeMap<Id, BTreeMap<&'static str, String>>,
    /// The primaries that no annotation keeps as they are.
    pub unkept: Vec<(Id, Fault)>,
}

struct World {
    objects: BTreeMap<Id, Object>,
    consent: Consent,
    now: i64,
    pins: Pins,
}

pub fn pin(objects: impl Iterator<Item = Object>, consent: Consent, now: i64) -> Pins {
    let objects = objects.map(|it| (it.head.id.clone(), it)).collect();
    let mut world = World {
        objects,
        consent,
        now,
        pins: Pins::default(),
    };
    let fed = world.sources_today();
    for (primary, sources) in &fed {
        world.connect(primary, sources);
    }
    let groups = world.groups(consent);
    for (primary, sources) in &fed {
        let near = near(&groups, world.head(primary));
        world.close(primary, sources, &near);
        let mut fault = world.fault(primary, &near);
        for _ in 0..MOST_ROUNDS {
            if !fault
                .as_ref()
                .is_some_and(|fault| world.cure(primary, &near, fault, &fed))
            {
                break;
            }
            fault = world.fault(primary, &near);
        }
        world
            .pins
            .unkept
            .extend(fault.map(|fault| (primary.clone(), fault)));
    }
    world.pins
}

fn near(groups: &HashMap<String, Roster<Id>>, primary: &Head) -> Vec<Id> {
    let group = primary.group().and_then(|group| groups.get(group));
    group
        .into_iter()
        .flat_map(|it| it.near(primary))
        .cloned()
        .collect()
}

impl World {
    fn head(&self, id: &Id) -> &Head {
        &self.objects[id].head
    }

    fn groups(&self, consent: Consent) -> HashMap<String, Roster<Id>> {
        rosters(
            consent,
            self.objects
                .values()
                .map(|it| (&it.head, it.head.id.clone())),
        )
    }

    /// The sources of each primary that is to be pinned: those that it names, or else those that
    /// its `from` lets in.
    fn sources_today(&self) -> BTreeMap<Id, Vec<Id>> {
        let groups = self.groups(Consent::Assumed);
        let sources = |primary: &Head| {
            let (named, unnamed) = ownership::last_sources(primary);
            let is_ours = primary.annotation(SOURCES).is_some();
            if is_ours && unnamed == 0 {
                return named
                    .into_iter()
                    .filter(|id| self.objects.contains_key(id))
                    .collect();
            }
            let from = primary
                .annotation(FROM)
                .filter(|from| entries(from).next().is_some());
            let mut sources = near(&groups, primary);
            sources.retain(|id| {
                from.is_none_or(|from| Namespaces(from).contains(id.namespace()))
                    && !self.objects[id].is_token()
                    && (!is_ours || Consent::Assumed.admit(primary, self.head(id)).is_ok())
            });
            sources
        };
        let heads = self.objects.values().map(|it| &it.head);
        let due = heads.filter(|head| head.is_primary() && is_unreviewed(head));
        due.map(|head| (head.id.clone(), sources(head))).collect()
    }

    /// Gives both sides' consent to what is merged today.
    fn connect(&mut self, primary: &Id, sources: &[Id]) {
        for source in sources
            .iter()
            .filter(|it| it.namespace() != primary.namespace())
        {
            for (id, list, other) in [(primary, FROM, source), (source, TO, primary)] {
                let allows = match self.head(id).annotation(list) {
                    Some(list) => Namespaces(list).contains(other.namespace()),
                    None => self.consent == Consent::Assumed,
                };
                // Earlier controllers, which may still run, take only what `from` lists.
                if !allows && list == FROM && self.head(id).option(FROM).is_none() {
                    self.append(id, FROM, id.namespace());
                }
                if !allows {
                    self.append(id, list, other.namespace());
                }
            }
        }
    }

    /// Names the sources if others would join, or if a ConfigMap would lose its place.
    fn close(&mut self, primary: &Id, sources: &[Id], near: &[Id]) {
        let joins = |id: &Id| {
            let is_admitted = self
                .consent
                .admit(self.head(primary), self.head(id))
                .is_ok();
            let from = self
                .head(primary)
                .annotation(FROM)
                .filter(|from| entries(from).next().is_some());
            is_admitted
                && !sources.contains(id)
                && from.is_some_and(|from| !Namespaces(from).contains(id.namespace()))
        };
        let overrides = sources
            .windows(2)
            .any(|pair| (pair[0].kind, pair[1].kind) == (Kind::Secret, Kind::ConfigMap));
        if overrides || near.iter().any(joins) {
            self.set(
                primary,
                ONLY,
                Vec::from_iter(sources.iter().map(Id::to_string)).join(","),
            );
        }
    }

    /// Why today's rules do not leave the primary as it is.
    fn fault(&self, primary: &Id, near: &[Id]) -> Option<Fault> {
        let primary = Some(&self.objects[primary]).filter(|it| !is_paused(&it.head))?;
        let is_admitted =
            |it: &&Object| !it.is_token() && self.consent.admit(&primary.head, &it.head).is_ok();
        let inputs = Inputs {
            sources: near
                .iter()
                .map(|id| &self.objects[id])
                .filter(is_admitted)
                .collect(),
            refused: Vec::new(),
            last_good: Vec::new(),
            consent: self.consent,
            may_copy: true,
            now: self.now,
        };
        let planned =
            Settings::of(primary).map(|it| plan(primary, &it, &inputs, &mut Work::large()));
        planned.map_or_else(Some, |Plan { fault, .. }| fault)
    }

    /// Sets the annotation that makes the earlier default explicit. Says whether there was one.
    fn cure(
        &mut self,
        primary: &Id,
        near: &[Id],
        fault: &Fault,
        fed: &BTreeMap<Id, Vec<Id>>,
    ) -> bool {
        let lacks = |name| self.head(primary).option(name).is_none();
        match (fault.reason, fault.clash.as_deref()) {
            ("ValuesJoined", Some((key, _))) => {
                self.prepend(primary, TYPES, &format!("{key}=text"))
            }
            ("ListReplaced", _) if lacks(ARRAYS) => self.set(primary, ARRAYS, "replace".to_owned()),
            ("SameOrder", Some((_, rivals))) => self.number(rivals, fed),
            ("NotPinned", _) if lacks(DOCUMENTS) => {
                let mut trial = self.objects[primary].clone();
                trial.head.set(DOCUMENTS, "merge");
                let before = self.objects.insert(primary.clone(), trial);
                let helps = self.fault(primary, near).as_ref() != Some(fault);
                self.objects.extend(before.map(|it| (primary.clone(), it)));
                if !helps {
                    return false;
                }
                self.set(primary, DOCUMENTS, "merge".to_owned());
            }
            _ => return false,
        }
        true
    }

    /// Gives `rivals`, and all that share a primary with them, orders that differ and that keep
    /// their sequence.
    fn number(&mut self, rivals: &[Id], fed: &BTreeMap<Id, Vec<Id>>) {
        let (mut all, mut count) = (BTreeSet::from_iter(rivals), 0);
        while all.len() > std::mem::replace(&mut count, all.len()) {
            for sources in fed.values() {
                if sources.iter().any(|id| all.contains(id)) {
                    all.extend(sources);
                }
            }
        }
        let order = |id: &Id| {
            self.head(id)
                .option(ORDER)
                .and_then(|it| it.parse().ok())
                .unwrap_or(0_i64)
        };
        let mut all = Vec::from_iter(all.into_iter().map(|id| (order(id), id)));
        all.sort_by(|one, other| one.0.cmp(&other.0).then_with(|| by_name(one.1, other.1)));
        let mut least = i64::MIN;
        for (order, id) in all {
            if order < least {
                self.set(id, ORDER, least.to_string());
            }
            least = order.max(least).saturating_add(1);
        }
    }

    fn append(&mut self, id: &Id, name: &'static str, entry: &str) {
        let list = entries(self.head(id).annotation(name).unwrap_or_default()).chain([entry]);
        self.set(id, name, Vec::from_iter(list).join(","));
    }

    fn prepend(&mut self, id: &Id, name: &'static str, entry: &str) {
        let list = [entry]
            .into_iter()
            .chain(entries(self.head(id).annotation(name).unwrap_or_default()));
        self.set(id, name, Vec::from_iter(list).join(","));
    }

    fn set(&mut self, id: &Id, name: &'static str, value: String) {
        if let Some(object) = self.objects.get_mut(id) {
            object.head.set(name, &value);
        }
        self.pins
            .annotations
            .entry(id.clone())
            .or_default()
            .insert(name, value);
    }
}
