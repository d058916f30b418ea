//! One try at merging a set of sources.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Origin;
use super::recipe::{Recipe, recipes};
use super::task::Task;
use super::values::{Values, values};
use crate::merge::Work;
use crate::rules::annotation::{ONLY, ORDER};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::{Id, Object};
use crate::rules::offer::Offer;

pub(super) struct Attempt {
    pub sources: Vec<(Id, i64)>,
    pub origins: BTreeMap<String, Option<Origin>>,
    /// The merged values, or at least one fault.
    pub values: Result<Values, Vec<Fault>>,
}

impl Task<'_> {
    pub(super) fn attempt(&self, sources: &[&Object], work: &mut Work) -> Attempt {
        let (offers, mut faults) = self.offers(sources);
        let used: BTreeSet<&str> = self
            .templates
            .iter()
            .flat_map(|it| &it.names)
            .map(String::as_str)
            .collect();
        let recipes = recipes(self, &offers, &used);
        let values = match values(self, &recipes, work) {
            Ok(mut values) if faults.is_empty() => {
                values
                    .warnings
                    .extend(offers.iter().filter_map(|offer| offer.warning.clone()));
                values.warnings.extend(self.demoted(&offers));
                Ok(values)
            }
            Ok(_) => Err(faults),
            Err(first) => {
                // A merge stops at its first bad value, but every owner is to be told.
                if first.source().is_some() {
                    faults.extend(
                        recipes
                            .iter()
                            .flat_map(|(key, recipe)| recipe.faults(key, work)),
                    );
                }
                faults.push(first);
                Err(faults)
            }
        };
        Attempt {
            sources: offers
                .iter()
                .map(|offer| (offer.source.clone(), offer.order))
                .collect(),
            origins: self.origins(&offers, &recipes),
            values,
        }
    }

    /// What the sources give, in the order in which they merge, and the faults of those whose
    /// annotations are wrong.
    fn offers<'s>(&self, sources: &[&'s Object]) -> (Vec<Offer<'s>>, Vec<Fault>) {
        let mut sources = sources.to_vec();
        sources.sort_by(|one, other| by_name(&one.head.id, &other.head.id));
        let (mut offers, mut faults) = (Vec::new(), Vec::new());
        for source in sources {
            match Offer::of(source) {
                Ok(offer) => offers.push(offer),
                Err(fault) => faults.push(fault),
            }
        }
        offers.sort_by_key(|offer| self.rank(offer));
        (offers, faults)
    }

    /// A warning for each ConfigMap whose order would have put it after a Secret.
    fn demoted(&self, offers: &[Offer]) -> Vec<Notice> {
        let (maps, trusted) = offers.split_at(offers.partition_point(|offer| !self.rank(offer).0));
        let is_demoted =
            |map: &&Offer| trusted.first().is_some_and(|first| first.order < map.order);
        let what = format!(
            "{ORDER}: a ConfigMap comes before every Secret, unless the primary's {ONLY} names it"
        );
        let warning =
            |map: &Offer| Notice::of_source("IgnoredAnnotation", map.source, what.clone());
        maps.iter().filter(is_demoted).map(warning).collect()
    }

    fn origins(
        &self,
        offers: &[Offer],
        recipes: &BTreeMap<&str, Recipe>,
    ) -> BTreeMap<String, Option<Origin>> {
        let supplies = recipes.values().flat_map(|recipe| &recipe.supplies);
        let taken: HashSet<(&Id, &str)> =
            supplies.map(|supply| (supply.source, supply.key)).collect();
        let offered = offers.iter().flat_map(|offer| &offer.values);
        let passed_over =
            offered.filter(|(_, supply)| !taken.contains(&(supply.source, supply.key)));
        let merged = recipes.iter().map(|(key, recipe)| {
            let (format, sources, is_written) =
                (recipe.format, recipe.sources(), recipe.is_written);
            (
                *key,
                Some(Origin::Merge {
                    format,
                    sources,
                    is_written,
                }),
            )
        });
        let templated = self
            .templates
            .iter()
            .map(|it| (it.key, Some(Origin::Template)));
        let all = passed_over
            .map(|(key, _)| (*key, None))
            .chain(merged)
            .chain(templated);
        let mut origins = BTreeMap::new();
        origins.extend(all.map(|(key, origin)| (key.to_owned(), origin)));
        origins
    }
}

/// kmerge compares namespace and name with nothing between them.
pub(in crate::rules) fn by_name(one: &Id, other: &Id) -> Ordering {
    fn joined(id: &Id) -> impl Iterator<Item = u8> {
        id.key.namespace.bytes().chain(id.key.name.bytes())
    }
    joined(one).cmp(joined(other)).then_with(|| one.cmp(other))
}
