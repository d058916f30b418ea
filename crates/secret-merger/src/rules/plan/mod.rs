//! From a primary and its sources to the smallest edit that makes the primary right, and to what
//! users are told about it.

mod attempt;
mod bundles;
mod edit;
mod overlap;
mod recipe;
mod recovery;
mod revocation;
mod task;
mod update;
mod upgrade;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use self::attempt::Attempt;
pub(super) use self::attempt::by_name;
pub use self::edit::Edit;
use self::recovery::Recovery;
use self::task::Task;
pub(super) use self::upgrade::is_unreviewed;
use self::values::Values;
use super::annotation::{
    CERTIFICATES, COPY_TO, ERROR, FROM, HELD, KEYS, NAME, REQUIRE, RULES, SOURCES, TO, WARNINGS,
};
use super::consent::Consent;
use super::mistakes::mistakes;
use super::notice::{Fault, Notice};
use super::object::{Head, Id, Object};
use super::ownership;
use super::settings::Settings;
use crate::merge::{self, Format, Work};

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

/// What a plan is made from, besides the primary.
pub struct Inputs<'a> {
    /// All that the primary may read, in any order.
    pub sources: Vec<&'a Object>,
    /// The group's sources that the primary asks for and may not read.
    pub refused: Vec<&'a Id>,
    /// Sources as they were in the last merge, as far as that is known.
    pub last_good: Vec<&'a Object>,
    pub consent: Consent,
    /// Whether primaries of this namespace may have copies.
    pub may_copy: bool,
    /// A Unix time.
    pub now: i64,
}

/// What to do to a primary, and what to say. It has no `Debug`, so that it cannot be logged.
#[derive(Default)]
pub struct Plan {
    pub edit: Edit,
    /// Whether `edit` brings the data up to date. If not, it only shows the fault.
    pub is_merged: bool,
    /// The broken sources that are merged as they were before.
    pub held_sources: HashSet<Id>,
    /// While a source is broken, the hash of what the others give.
    others: Option<String>,
    pub fault: Option<Fault>,
    /// Warnings last as long as their causes, and are kept in `kmerge.io/warnings`.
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
    /// The Unix time at which to plan again, because a certificate is to go.
    pub changes_at: Option<i64>,
    /// The Unix time at which the first certificate of any of its bundles expires.
    pub first_expiry: Option<i64>,
}

pub fn plan(primary: &Object, settings: &Settings, inputs: &Inputs, work: &mut Work) -> Plan {
    let present: Vec<&Id> = inputs
        .sources
        .iter()
        .map(|source| &source.head.id)
        .collect();
    let mut plan = Plan::untouched(&primary.head, &present);
    plan.warnings = mistakes(&primary.head);
    if settings.copying.is_some() && !inputs.may_copy {
        let message = format!(
            "{COPY_TO}: no copy is made, because the chart value copyFromNamespaces does not list this namespace"
        );
        plan.warnings
            .push(Notice::new("CopyingNotAllowed", message));
    }
    match plan.merge(primary, settings, inputs, work) {
        Ok(()) => plan.show(&primary.head),
        Err(fault) => plan.refuse(&primary.head, upgrade::with_advice(&primary.head, fault)),
    }
    plan.first_expiry = bundles::first_expiry(&plan.edit.applied(primary), settings);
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
        self.is_merged = false;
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
        self.edit.annotate(primary, HELD, self.others.clone());
    }

    fn merge(
        &mut self,
        primary: &Object,
        settings: &Settings,
        inputs: &Inputs,
        work: &mut Work,
    ) -> Result<(), Fault> {
        if inputs
            .sources
            .iter()
            .map(|source| source.weight())
            .sum::<usize>()
            > MAX_SOURCE_BYTES
        {
            return Err(too_much_to_read());
        }
        let task = Task::new(primary, settings, inputs, work)?;
        let whole = self.adopt(task.attempt(&inputs.sources, work));
        if self.sources.len() == inputs.sources.len() && self.revocation.is_none() {
            let is_gone = |key: &&str| {
                primary.data.contains_key(*key) && !matches!(self.origins.get(*key), Some(Some(_)))
            };
            self.revocation = ownership::read(primary)
                .into_keys()
                .find(is_gone)
                .map(revocation::of_key);
        }
        let values = match whole {
            Ok(values) => values,
            Err(faults) => {
                let Recovery {
                    fault,
                    warnings,
                    held,
                    others,
                    attempt,
                } = recovery::recover(&task, faults, self.revocation.is_some(), work);
                self.warnings.extend(warnings);
                (self.fault, self.held_sources, self.others) = (fault, held, others);
                match attempt.map(|attempt| self.adopt(attempt)) {
                    Some(Ok(values)) => values,
                    _ => return self.fault.take().map_or(Ok(()), Err),
                }
            }
        };
        let written = self
            .check_required(settings)
            .and_then(|()| self.write(primary, settings, values, work));
        // A broken source is the first cause of whatever else is wrong.
        written.map_err(|fault| self.fault.take().unwrap_or(fault))
    }

    fn adopt(&mut self, attempt: Attempt) -> Result<Values, Vec<Fault>> {
        (self.sources, self.origins) = (attempt.sources, attempt.origins);
        attempt.values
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

    /// Says so if the merge gives the primary nothing.
    fn idleness(&self, primary: &Object, settings: &Settings) -> Option<Notice> {
        let has_data = primary.data.values().any(|value| !merge::is_empty(value));
        if self.sources.is_empty() {
            let message = format!(
                "no source feeds this primary. A source has the same {NAME}. In another namespace it \
                 also needs {TO}, and the primary needs {FROM}"
            );
            // A Secret may be a primary only to have copies.
            return (!has_data || settings.copying.is_none())
                .then(|| Notice::new("NoSource", message));
        }
        let message = format!(
            "the sources share no key that this primary has. Add one with an empty value, or set {KEYS}: all"
        );
        self.origins
            .values()
            .all(Option::is_none)
            .then(|| Notice::new("NoKey", message))
    }

    fn write(
        &mut self,
        primary: &Object,
        settings: &Settings,
        values: Values,
        work: &mut Work,
    ) -> Result<(), Fault> {
        let sources = ownership::write_sources(self.sources.iter().map(|(source, _)| source));
        let mut hasher = DefaultHasher::new();
        (&values.written, &sources).hash(&mut hasher);
        self.fingerprint = hasher.finish();
        self.changes_at = values.changes_at;
        self.warnings.extend(values.warnings);

        let (edit, cleared) = update::update(primary, settings, &values.written, work)?;
        if values.written.keys().any(|key| key.starts_with("tls.")) {
            bundles::check_key_pair(&edit.applied(primary))?;
        }
        upgrade::check(primary, &edit, &sources, &self.origins)?;
        let keys = Vec::from_iter(edit.applied(primary).into_keys());
        let doubt = settings
            .copying
            .as_ref()
            .and_then(|it| it.doubt(&keys, settings));
        self.warnings
            .extend(doubt.map(|doubt| Notice::new("IgnoredAnnotation", doubt)));
        self.warnings.extend(self.idleness(primary, settings));
        (self.edit, self.is_merged) = (edit, true);
        self.edit.annotate(&primary.head, SOURCES, Some(sources));
        self.edit
            .annotate(&primary.head, RULES, Some(upgrade::VERSION.to_owned()));
        self.edit
            .annotate(&primary.head, CERTIFICATES, values.certificates);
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
        self.cleared = cleared
            .iter()
            .take(MAX_WARNINGS)
            .map(|key| notice(key))
            .collect();
        Ok(())
    }
}

#[cfg(test)]
mod tests;
