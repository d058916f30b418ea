//! For each key: which values go into it, in which format, and what they give.

use std::collections::{BTreeMap, BTreeSet};

use crate::merge::{self, Findings, Format, Options, Problem, Remark, Work};
use crate::rules::annotation::{DOCUMENTS, SEPARATOR, TYPES};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::Object;
use crate::rules::offer::{Offer, Supply};
use crate::rules::settings::{Settings, Type};

/// The keys under which registry logins are found. Each feeds the others.
const LOGIN_KEYS: [&str; 3] = [".dockercfg", "config.json", ".dockerconfigjson"];

pub(super) struct Recipe<'a> {
    pub format: Format,
    /// In the order of their sources.
    pub supplies: Vec<Supply<'a>>,
    /// Whether the primary gets this key. If not, only a template reads it.
    pub is_written: bool,
    /// Whether the user has named this format, rather than got it by default or through `auto`.
    is_chosen: bool,
}

/// A recipe for each key that some source has, and that the primary or a template wants.
pub(super) fn recipes<'a>(
    primary: &Object,
    settings: &Settings,
    offers: &[Offer<'a>],
    used_by_templates: &BTreeSet<String>,
) -> BTreeMap<&'a str, Recipe<'a>> {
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
        let recipe = Recipe {
            format,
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
    pub(super) fn merge(
        &self,
        key: &str,
        options: &Options,
        work: &mut Work,
    ) -> Result<(Vec<u8>, Findings), Fault> {
        merge(key, self.format, &self.supplies, options, work)
    }

    /// The fault of each value that does not parse on its own.
    pub(super) fn faults(&self, key: &str, options: &Options, work: &mut Work) -> Vec<Fault> {
        let fault = |supply: &Supply| merge(key, self.format, &[*supply], options, work).err();
        self.supplies
            .iter()
            .filter_map(fault)
            .filter(|fault| fault.source().is_some())
            .collect()
    }

    pub(super) fn warnings(
        &self,
        key: &str,
        options: &Options,
        findings: &Findings,
    ) -> Vec<Notice> {
        let remarks = findings
            .remarks
            .iter()
            .filter(|(_, remark)| *remark != Remark::PrivateKey || self.may_be_bundle(key));
        let warning = |&(input, remark): &(usize, Remark)| {
            let (reason, what) = words(remark, key);
            match self.supplies.get(input) {
                Some(supply) => {
                    Notice::of_value(reason, supply.source, &format!("key {}", supply.key), &what)
                }
                None => Notice::new(reason, format!("key {key}: {what}")),
            }
        };
        let mut warnings: Vec<Notice> = remarks.map(warning).collect();
        let filled = self
            .supplies
            .iter()
            .filter(|supply| !supply.value.is_empty());
        if self.format == Format::Text
            && !self.is_chosen
            && options.separator.is_empty()
            && filled.count() > 1
        {
            let message = format!(
                "key {key}: the values of several sources are joined end to end. Choose a type, such as \
                 {TYPES}: {key}=replace for the last one to win. To keep joining them, choose text or set {SEPARATOR}"
            );
            warnings.push(Notice::new("ValuesJoined", message));
        }
        warnings
    }

    /// Whether a private key is unexpected here. It is expected in `haproxy.pem=pem`.
    fn may_be_bundle(&self, key: &str) -> bool {
        let key = key.to_ascii_lowercase();
        let mut words = key.split(['.', '-', '_']);
        !self.is_chosen
            || words.any(|word| {
                ["crt", "cer", "ca", "cacert", "cacerts", "bundle", "trust"].contains(&word)
            })
    }
}

fn merge(
    key: &str,
    format: Format,
    supplies: &[Supply],
    options: &Options,
    work: &mut Work,
) -> Result<(Vec<u8>, Findings), Fault> {
    let inputs: Vec<&[u8]> = supplies.iter().map(|supply| supply.value).collect();
    merge::merge_within(work, format, options, &inputs).map_err(|error| {
        let reason = match error.problem {
            Problem::TooLarge | Problem::TooMuchWork => "TooLarge",
            _ => "InvalidSource",
        };
        let Some(supply) = error.input.and_then(|index| supplies.get(index)) else {
            return Fault::new(reason, format!("key {key}: {}", error.problem));
        };
        let line = error.line.map(|line| format!(", line {line}"));
        let place = format!("key {}{}", supply.key, line.unwrap_or_default());
        Fault::of_value(reason, supply.source, &place, &error.problem.to_string())
    })
}

fn words(remark: Remark, key: &str) -> (&'static str, String) {
    let advice = format!("The primary can refuse that with {TYPES}: {key}=certificates");
    match remark {
        Remark::DocumentsFlattened => (
            "DocumentsFlattened",
            format!("its YAML documents are merged into one. Set {DOCUMENTS} on the primary to keep, or to merge if that is right"),
        ),
        Remark::ShapeChanged => (
            "ValueReplaced",
            "a list or a whole document of an earlier source is replaced by a value of another kind, such as null".to_owned(),
        ),
        Remark::PrivateKey => ("PrivateKeyMerged", format!("a private key is passed on. {advice}")),
        Remark::DamagedCertificate => ("DamagedCertificate", format!("a block that is not a valid certificate is passed on. {advice}")),
        Remark::ExpiredCertificateDropped => ("CertificateExpired", "an expired certificate is left out".to_owned()),
    }
}
