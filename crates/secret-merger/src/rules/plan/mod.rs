//! From a primary and its sources to the smallest edit that makes the primary right, and to what
//! users are told about it.

mod edit;
mod recipe;
mod revocation;
mod update;
mod values;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

pub use self::edit::Edit;
use self::recipe::{Recipe, recipes};
use self::values::{Values, values};
use super::annotation::{ERROR, REQUIRE, SOURCES, WARNINGS};
use super::mistakes::mistakes;
use super::notice::{Fault, Notice};
use super::object::{Head, Id, Object};
use super::offer::Offer;
use super::settings::Settings;
use super::{ownership, template};
use crate::merge::{Format, Work};

/// The most that the sources of one primary may [weigh](Object::weight) together.
pub const MAX_SOURCE_BYTES: usize = 32 << 20;
const MAX_WARNINGS: usize = 32;

pub fn too_much_to_read() -> Fault {
    Fault::new(
        "TooLarge",
        "the sources together pass the limit of 32 MiB; split the group",
    )
}

/// Where the value of a key comes from.
pub enum Origin {
    Merge {
        format: Format,
        sources: Vec<Id>,
        is_written: bool,
    },
    Template,
}

/// What to do to a primary, and what to say. It has no `Debug`, so that it cannot be logged.
#[derive(Default)]
pub struct Plan {
    pub edit: Edit,
    /// If there is one, `edit` only shows it and leaves the data alone.
    pub fault: Option<Fault>,
    /// They last as long as their causes, and are kept in `kmerge.io/warnings`.
    pub warnings: Vec<Notice>,
    /// One for each key that `edit` empties or removes.
    pub cleared: Vec<Notice>,
    /// What is taken back by `edit`, and so is held back if the data is not written.
    pub revocation: Option<Notice>,
    /// The sources in order, each with its `kmerge.io/order`.
    pub sources: Vec<(Id, i64)>,
    /// The keys that the sources give. `None` for one that the primary does not take.
    pub origins: BTreeMap<String, Option<Origin>>,
    /// Equal for two plans that have merged the same values from the same sources.
    pub fingerprint: u64,
    /// The Unix time at which to plan again, because a certificate expires.
    pub changes_at: Option<i64>,
}

/// `sources` are all that the primary may read, in any order. `now` is a Unix time.
pub fn plan(
    primary: &Object,
    settings: &Settings,
    sources: &[&Object],
    now: i64,
    work: &mut Work,
) -> Plan {
    let present: Vec<&Id> = sources.iter().map(|source| &source.head.id).collect();
    let mut plan = Plan::untouched(&primary.head, &present);
    plan.warnings = mistakes(&primary.head);
    match plan.merge(primary, settings, sources, now, work) {
        Ok(()) => plan.show(&primary.head),
        Err(fault) => plan.refuse(&primary.head, fault),
    }
    plan
}

impl Plan {
    /// Writes nothing. `present` are the sources that the primary may read.
    pub fn untouched(primary: &Head, present: &[&Id]) -> Self {
        let revocation = revocation::of_sources(primary, present);
        let warnings = revocation
            .iter()
            .cloned()
            .chain(mistakes(primary))
            .collect();
        Self {
            revocation,
            warnings,
            ..Self::default()
        }
    }

    /// Drops the change to the data, and shows `fault` instead.
    pub fn refuse(&mut self, primary: &Head, fault: Fault) {
        self.warnings
            .retain(|warning| Some(warning) != self.revocation.as_ref());
        self.warnings.splice(..0, self.revocation.clone());
        (self.edit, self.fault) = (Edit::default(), Some(fault));
        self.cleared.clear();
        self.show(primary);
    }

    /// The fault and the warnings that `primary` does not show yet. Only these become events, so
    /// a restart repeats none.
    pub fn news(&self, primary: &Head) -> impl Iterator<Item = &Notice> {
        let shown: HashSet<&str> = [ERROR, WARNINGS]
            .iter()
            .filter_map(|name| primary.annotation(name))
            .flat_map(str::lines)
            .collect();
        self.fault
            .iter()
            .chain(&self.warnings)
            .filter(move |notice| !shown.contains(notice.message.as_str()))
    }

    fn show(&mut self, primary: &Head) {
        if self.warnings.len() > MAX_WARNINGS {
            self.warnings.truncate(MAX_WARNINGS);
            let message =
                format!("there are more than {MAX_WARNINGS} warnings; fix these to see the rest");
            self.warnings.push(Notice::new("MoreWarnings", message));
        }
        let lines: Vec<&str> = self
            .warnings
            .iter()
            .map(|warning| warning.message.as_str())
            .collect();
        let error = self.fault.as_ref().map(|fault| fault.message.clone());
        self.edit.annotate(
            primary,
            WARNINGS,
            (!lines.is_empty()).then(|| lines.join("\n")),
        );
        self.edit.annotate(primary, ERROR, error);
    }

    fn merge(
        &mut self,
        primary: &Object,
        settings: &Settings,
        sources: &[&Object],
        now: i64,
        work: &mut Work,
    ) -> Result<(), Fault> {
        if sources.iter().map(|source| source.weight()).sum::<usize>() > MAX_SOURCE_BYTES {
            return Err(too_much_to_read());
        }
        let (mut offers, mut invalid) = offers(sources);
        self.sources = offers
            .iter()
            .map(|offer| (offer.source.clone(), offer.order))
            .collect();
        let mut used = BTreeSet::new();
        for (key, text) in primary.head.templates() {
            used.extend(template::names(key, text, work)?);
        }
        let options = settings.options_at(now);

        let mut recipes = recipes(primary, settings, &offers, &used);
        self.trace(primary, &offers, &recipes);
        if invalid.is_empty() && self.revocation.is_none() {
            let is_gone = |key: &&str| {
                primary.data.contains_key(*key) && !matches!(self.origins.get(*key), Some(Some(_)))
            };
            self.revocation = ownership::read(primary)
                .into_keys()
                .find(is_gone)
                .map(revocation::of_key);
        }
        let mut merged = values(primary, &recipes, &options, work);
        if let Some(first) = merged
            .as_ref()
            .err()
            .filter(|fault| fault.source().is_some())
        {
            // A merge stops at its first bad value, but every owner is to be told.
            invalid.push(first.clone());
            invalid.extend(
                recipes
                    .iter()
                    .flat_map(|(key, recipe)| recipe.faults(key, &options, work)),
            );
        }
        if !invalid.is_empty() {
            let skipped = self.skip(primary, settings, invalid)?;
            offers.retain(|offer| !skipped.contains(offer.source));
            self.sources.retain(|(source, _)| !skipped.contains(source));
            recipes = self::recipes(primary, settings, &offers, &used);
            self.trace(primary, &offers, &recipes);
            merged = values(primary, &recipes, &options, work);
        }
        self.check_required(settings)?;
        self.warnings
            .extend(offers.iter().filter_map(|offer| offer.warning.clone()));
        self.write(primary, settings, merged?, work)
    }

    /// Warns about each invalid source and returns them, if the primary may do without them.
    fn skip(
        &mut self,
        primary: &Object,
        settings: &Settings,
        mut invalid: Vec<Fault>,
    ) -> Result<HashSet<Id>, Fault> {
        let mut sources = HashSet::new();
        invalid.retain(|fault| {
            fault
                .source()
                .is_some_and(|source| sources.insert(source.clone()))
        });
        let needed = invalid.iter().position(|fault| {
            !settings.skips_invalid
                || fault
                    .source()
                    .is_some_and(|source| settings.required.contains(source))
        });
        let namespace = primary.head.id.namespace();
        let Some(needed) = needed else {
            let effect = format!("A primary in namespace {namespace} leaves this source out");
            self.warnings
                .extend(invalid.into_iter().map(|fault| Notice {
                    reason: "SourceSkipped",
                    message: format!("skipped {}", fault.message),
                    ..fault.with_effect(&effect)
                }));
            return Ok(sources);
        };
        let effect =
            format!("A primary in namespace {namespace} is not updated until this is fixed");
        let fault = invalid.remove(needed).with_effect(&effect);
        self.warnings
            .extend(invalid.into_iter().map(|fault| fault.with_effect(&effect)));
        Err(fault)
    }

    /// The words are the same for a source that is missing and one that is refused, because the
    /// primary's owner may not know which Secrets other namespaces have.
    fn check_required(&self, settings: &Settings) -> Result<(), Fault> {
        let present: HashSet<&Id> = self.sources.iter().map(|(source, _)| source).collect();
        let missing = settings
            .required
            .iter()
            .filter(|source| !present.contains(source));
        let missing: Vec<String> = missing.map(Id::to_string).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let missing = common::truncate(&missing.join(", "), 600);
        let message = format!(
            "{REQUIRE}: waiting for {missing} to exist, be in this group, and be shared with this primary"
        );
        Err(Fault::new("SourceMissing", message))
    }

    fn trace(&mut self, primary: &Object, offers: &[Offer], recipes: &BTreeMap<&str, Recipe>) {
        let taken: HashSet<(&Id, &str)> = recipes
            .values()
            .flat_map(|recipe| &recipe.supplies)
            .map(|supply| (supply.source, supply.key))
            .collect();
        let offered = offers.iter().flat_map(|offer| &offer.values);
        let passed_over =
            offered.filter(|(_, supply)| !taken.contains(&(supply.source, supply.key)));
        self.origins = passed_over
            .map(|(key, _)| ((*key).to_owned(), None))
            .collect();
        for (key, recipe) in recipes {
            let mut sources: Vec<Id> = recipe
                .supplies
                .iter()
                .map(|supply| supply.source.clone())
                .collect();
            sources.dedup();
            let origin = Origin::Merge {
                format: recipe.format,
                sources,
                is_written: recipe.is_written,
            };
            self.origins.insert((*key).to_owned(), Some(origin));
        }
        let templated = primary
            .head
            .templates()
            .map(|(key, _)| (key.to_owned(), Some(Origin::Template)));
        self.origins.extend(templated);
    }

    fn write<'a>(
        &mut self,
        primary: &'a Object,
        settings: &Settings,
        values: Values<'a>,
        work: &mut Work,
    ) -> Result<(), Fault> {
        let sources = ownership::write_sources(self.sources.iter().map(|(source, _)| source));
        let mut hasher = DefaultHasher::new();
        (&values.written, &sources).hash(&mut hasher);
        self.fingerprint = hasher.finish();
        self.changes_at = values.changes_at;
        self.warnings.extend(values.warnings);

        let (edit, cleared) = update::update(primary, settings, values.written, work)?;
        self.edit = edit;
        self.edit.annotate(&primary.head, SOURCES, Some(sources));
        let notice = |key: &str| {
            let verb = if self.edit.data.get(key) == Some(&None) {
                "removed"
            } else {
                "emptied"
            };
            Notice::new(
                "KeyEmptied",
                format!("key {key} is {verb}, because no source gives it a value any more"),
            )
        };
        self.cleared = cleared.into_iter().take(MAX_WARNINGS).map(notice).collect();
        Ok(())
    }
}

/// What the sources give, in the order in which they merge, and the faults of those whose
/// annotations are wrong.
fn offers<'a>(sources: &[&'a Object]) -> (Vec<Offer<'a>>, Vec<Fault>) {
    let mut sources = sources.to_vec();
    sources.sort_by(|one, other| by_name(&one.head.id, &other.head.id));
    let (mut offers, mut faults) = (Vec::new(), Vec::new());
    for source in sources {
        match Offer::of(source) {
            Ok(offer) => offers.push(offer),
            Err(fault) => faults.push(fault),
        }
    }
    offers.sort_by_key(|offer| offer.order);
    (offers, faults)
}

/// kmerge compares namespace and name with nothing between them.
fn by_name(one: &Id, other: &Id) -> Ordering {
    fn joined(id: &Id) -> impl Iterator<Item = u8> {
        id.key.namespace.bytes().chain(id.key.name.bytes())
    }
    joined(one).cmp(joined(other)).then_with(|| one.cmp(other))
}

#[cfg(test)]
mod tests;
