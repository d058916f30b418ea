//! For each key: which values go into it, in which format, and what they give.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::bundles::is_bundle;
use super::task::Task;
use crate::merge::{self, Findings, Format, Options, Problem, Remark, Work};
use crate::rules::annotation::{ARRAYS, ORDER, SHARE_KEYS, TYPES};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::Id;
use crate::rules::offer::{Offer, Supply};
use crate::rules::settings::Type;

/// The keys under which registry logins are found. Each feeds the others.
const LOGIN_KEYS: [&str; 3] = [".dockercfg", "config.json", ".dockerconfigjson"];

pub(super) struct Recipe<'a> {
    pub format: Format,
    /// The values, in the order of their sources.
    pub supplies: Vec<Supply<'a>>,
    /// Whether the primary gets this key. If not, only a template reads it.
    pub is_written: bool,
    /// Whether the user has named this format, rather than got it by default or through `auto`.
    is_chosen: bool,
    /// How many of the last supplies have the same order, so that only their names tell them apart.
    tied: usize,
    options: Options,
}

/// A recipe for each key that some source has, and that the primary or a template wants.
pub(super) fn recipes<'a>(
    task: &Task,
    offers: &[Offer<'a>],
    used_by_templates: &BTreeSet<&str>,
) -> BTreeMap<&'a str, Recipe<'a>> {
    let (primary, settings) = (task.primary, task.settings);
    let ranks: HashMap<&Id, _> = offers
        .iter()
        .map(|offer| (offer.source, task.rank(offer)))
        .collect();
    let is_written = |key: &str| settings.all_keys || primary.data.contains_key(key);
    let is_wanted = |key: &str| is_written(key) || used_by_templates.contains(key);
    let mut supplies = BTreeMap::<&str, Vec<Supply>>::new();
    for (&key, &supply) in offers.iter().flat_map(|offer| &offer.values) {
        if is_wanted(key) {
            supplies.entry(key).or_default().push(supply);
        }
    }
    for key in LOGIN_KEYS
        .into_iter()
        .filter(|key| primary.data.contains_key(*key))
    {
        supplies.entry(key).or_default();
    }
    let recipe = |(key, mut supplies): (&'a str, Vec<Supply<'a>>)| {
        let type_ = settings.type_of(key);
        let format = match (type_, settings.format_of(key)) {
            (Some(Type::Auto), _)
                if key == "config.json"
                    && supplies.iter().any(|s| merge::holds_logins(s.value)) =>
            {
                Format::DockerConfigJson
            }
            // One file needs no merge, so it keeps its comments and its encoding.
            (Some(Type::Auto), Format::Properties | Format::Ini) if supplies.len() == 1 => {
                Format::Text
            }
            (_, format) => format,
        };
        if matches!(format, Format::DockerConfigJson | Format::DockerCfg)
            && LOGIN_KEYS.contains(&key)
        {
            supplies = offers.iter().flat_map(|offer| logins(offer, key)).collect();
        }
        let is_chosen = matches!(type_, Some(Type::Fixed(_)));
        let top = supplies.last().map(|last| ranks[last.source]);
        let recipe = Recipe {
            format,
            tied: supplies
                .iter()
                .filter(|it| Some(ranks[it.source]) == top)
                .count(),
            options: settings.options(key, task.inputs.now),
            supplies,
            is_written: is_written(key),
            is_chosen,
        };
        (!recipe.supplies.is_empty()).then_some((key, recipe))
    };
    supplies.into_iter().filter_map(recipe).collect()
}

/// A source's logins for the key `wanted`. That key comes last, so that it wins.
fn logins<'a>(offer: &Offer<'a>, wanted: &str) -> Vec<Supply<'a>> {
    let other = |key: &str| {
        let supply = offer.values.get(key).filter(|_| key != wanted)?;
        (key != "config.json" || merge::holds_logins(supply.value)).then_some(supply)
    };
    LOGIN_KEYS
        .into_iter()
        .filter_map(other)
        .chain(offer.values.get(wanted))
        .copied()
        .collect()
}

impl Recipe<'_> {
    pub(super) fn sources(&self) -> Vec<Id> {
        let mut sources: Vec<Id> = self.supplies.iter().map(|it| it.source.clone()).collect();
        sources.dedup();
        sources
    }

    pub(super) fn merge(&self, key: &str, work: &mut Work) -> Result<(Vec<u8>, Findings), Fault> {
        let merged = self.merge_as(key, self.format, &self.supplies, work)?;
        match self.format {
            Format::Replace => self.check_tie(key)?,
            Format::Text if !self.is_chosen && self.options.separator.is_empty() => {
                self.check_bundle(key, work)?;
                self.check_join(key, &merged.0, work)?;
            }
            _ => {}
        }
        Ok(merged)
    }

    /// The fault of each value that is wrong on its own.
    pub(super) fn faults(&self, key: &str, work: &mut Work) -> Vec<Fault> {
        let fault = |supply: &Supply| self.merge_as(key, self.format, &[*supply], work).err();
        let faults = self.supplies.iter().filter_map(fault);
        faults.filter(|fault| fault.source().is_some()).collect()
    }

    pub(super) fn warnings(&self, findings: &Findings) -> Vec<Notice> {
        let warning = |it| {
            of_supply(
                "CertificateExpired",
                it,
                None,
                "an expired certificate is left out",
            )
        };
        remarked(findings, Remark::ExpiredCertificateDropped, &self.supplies)
            .map(warning)
            .collect()
    }

    fn merge_as(
        &self,
        key: &str,
        format: Format,
        supplies: &[Supply],
        work: &mut Work,
    ) -> Result<(Vec<u8>, Findings), Fault> {
        let inputs: Vec<&[u8]> = supplies.iter().map(|supply| supply.value).collect();
        let merged = merge::merge_within(work, format, &self.options, &inputs).map_err(|error| {
            let (problem, supply) = (error.problem, error.input.and_then(|index| supplies.get(index)));
            match (problem, supply) {
                (Problem::ListReplaced, Some(supply)) => {
                    let what = format!("{problem}. Set {ARRAYS} on the primary to merge, append, unique or replace");
                    self.clash(key, of_supply("ListReplaced", supply, error.line, &what))
                }
                (Problem::Conflict(what), Some(supply)) => self.clash(key, of_supply("ValueReplaced", supply, error.line, what)),
                (_, Some(supply)) => of_supply("InvalidSource", supply, error.line, &problem.to_string()),
                (_, None) => Fault::new("TooLarge", format!("key {key}: {problem}")),
            }
        })?;
        // A private key is expected in `haproxy.pem=pem`, and in a file that is only passed on.
        let is_public = is_bundle(key) || !self.is_chosen && self.supplies.len() > 1;
        let private = remarked(&merged.1, Remark::PrivateKey, supplies).find(|_| is_public);
        let what = format!(
            "a private key would get into a bundle. Take it out, or leave this key out of {SHARE_KEYS}"
        );
        private.map_or(Ok(merged), |supply| {
            Err(of_supply("InvalidSource", supply, None, &what))
        })
    }

    fn check_tie(&self, key: &str) -> Result<(), Fault> {
        let [rivals @ .., last] = &self.supplies[self.supplies.len() - self.tied..] else {
            return Ok(());
        };
        rivals.iter().find(|rival| rival.value != last.value).map_or(Ok(()), |rival| {
            let what = format!("another source has another value at the same order. Set a higher {ORDER} on the one that is to win");
            let mut fault = of_supply("SameOrder", last, None, &what);
            fault.message += &format!(" (the other is {})", rival.source);
            Err(self.clash(key, fault))
        })
    }

    /// A CA bundle with no type is checked as `pem`, if it has PEM in it.
    fn check_bundle(&self, key: &str, work: &mut Work) -> Result<(), Fault> {
        if Format::of_file(key) == Format::Pem && is_bundle(key) {
            let is_pem = |it: &&Supply| it.value.windows(10).any(|part| part == b"-----BEGIN");
            let supplies = Vec::from_iter(self.supplies.iter().filter(is_pem).copied());
            self.merge_as(key, Format::Pem, &supplies, work)?;
        }
        Ok(())
    }

    /// With no type, only whole lines are joined, and only into what the key's name promises.
    fn check_join(&self, key: &str, joined: &[u8], work: &mut Work) -> Result<(), Fault> {
        let filled = Vec::from_iter(
            self.supplies
                .iter()
                .filter(|it| !it.value.is_empty())
                .copied(),
        );
        let [_, .., last] = &filled[..] else {
            return Ok(());
        };
        let refuse = |supply: &Supply, result: &str, format: Format| {
            let better = format.name();
            let what = format!(
                "joined to an earlier source's value, it would {result}. Set {TYPES} on the primary to \
                 {key}={better}, or to {key}=text to join them anyway"
            );
            Err(self.clash(key, of_supply("ValuesJoined", supply, None, &what)))
        };
        let promised = Some(Format::of_file(key)).filter(|format| *format != Format::Text);
        let is_glued =
            |pair: &&[Supply]| !pair[0].value.ends_with(b"\n") && !pair[1].value.starts_with(b"\n");
        if let Some(pair) = filled.windows(2).find(is_glued) {
            return refuse(
                &pair[1],
                "start inside a line",
                promised.unwrap_or(Format::Replace),
            );
        }
        let Some(format) = promised else {
            let lines = self.merge_as(key, Format::Lines, &filled, work);
            let hidden = lines
                .ok()
                .and_then(|it| remarked(&it.1, Remark::LoginReplaced, &filled).next());
            return hidden.map_or(Ok(()), |it| {
                refuse(it, "be hidden by that one's login", Format::Lines)
            });
        };
        match merge::merge_within(work, format, &self.options, &[joined]) {
            Ok(_) => Ok(()),
            Err(_) => refuse(last, &format!("not be valid {}", format.name()), format),
        }
    }

    fn clash(&self, key: &str, fault: Fault) -> Fault {
        Fault {
            clash: Some(Box::new((key.to_owned(), self.sources()))),
            ..fault
        }
    }
}

fn remarked<'s, 'a>(
    findings: &Findings,
    remark: Remark,
    supplies: &'s [Supply<'a>],
) -> std::vec::IntoIter<&'s Supply<'a>> {
    let inputs = findings
        .remarks
        .iter()
        .filter(|(_, found)| *found == remark);
    Vec::from_iter(inputs.filter_map(|(input, _)| supplies.get(*input))).into_iter()
}

fn of_supply(reason: &'static str, supply: &Supply, line: Option<usize>, what: &str) -> Notice {
    let line = line
        .map(|line| format!(", line {line}"))
        .unwrap_or_default();
    Notice::of_value(
        reason,
        supply.source,
        &format!("key {}{line}", supply.key),
        what,
    )
}
