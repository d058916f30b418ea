//! The values that a set of valid sources gives: merged keys first, then templates.

use std::collections::BTreeMap;

use super::recipe::Recipe;
use crate::merge::{self, MAX_BYTES, Options, Work};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::Object;
use crate::rules::ownership;
use crate::rules::template::{self, Rendered, Variables};

#[derive(Default)]
pub(super) struct Values<'a> {
    /// What the primary is to hold.
    pub written: BTreeMap<&'a str, Vec<u8>>,
    pub warnings: Vec<Notice>,
    pub changes_at: Option<i64>,
}

pub(super) fn values<'a>(
    primary: &'a Object,
    recipes: &BTreeMap<&'a str, Recipe>,
    options: &Options,
    work: &mut Work,
) -> Result<Values<'a>, Fault> {
    let mut values = Values::default();
    let mut unwritten = BTreeMap::new();
    let (mut written_bytes, mut unwritten_bytes) = (0, 0);
    for (&key, recipe) in recipes {
        let (mut merged, findings) = recipe.merge(key, options, work)?;
        if let Some(current) = primary.data.get(key).filter(|_| findings.is_blank) {
            merged = merge::emptied(work, recipe.format, current);
        }
        if values.warnings.len() < super::MAX_WARNINGS * 2 {
            values
                .warnings
                .extend(recipe.warnings(key, options, &findings));
        }
        values.changes_at = values
            .changes_at
            .into_iter()
            .chain(findings.changes_at)
            .min();
        let (place, bytes) = if recipe.is_written {
            (&mut values.written, &mut written_bytes)
        } else {
            (&mut unwritten, &mut unwritten_bytes)
        };
        *bytes += merged.len();
        check_size(*bytes)?;
        place.insert(key, merged);
    }

    let templates: BTreeMap<&str, &str> = primary.head.templates().collect();
    if templates.is_empty() {
        return Ok(values);
    }
    // An empty key of the primary is a placeholder, and one that was merged is about to be revoked.
    let merged_before = ownership::read(primary);
    let own = primary
        .data
        .iter()
        .map(|(key, value)| (key.as_str(), value));
    let own = own.filter(|(key, value)| {
        !(merge::is_empty(value) || merged_before.contains_key(key) || templates.contains_key(key))
    });
    let merged = values
        .written
        .iter()
        .chain(&unwritten)
        .map(|(key, value)| (*key, value));
    let variables = Variables::new(
        &own.chain(merged)
            .map(|(key, value)| (key, value.as_slice()))
            .collect(),
    );
    values.written.retain(|key, _| !templates.contains_key(key));
    let mut bytes = 0;
    for (key, text) in templates {
        match template::render(key, text, &variables, work)? {
            Rendered::Incomplete(warning) => values.warnings.push(warning),
            Rendered::Text(text) => {
                bytes += text.len();
                check_size(bytes)?;
                values.written.insert(key, text.into_bytes());
            }
        }
    }
    Ok(values)
}

pub(super) fn check_size(bytes: usize) -> Result<(), Fault> {
    if bytes > MAX_BYTES {
        let message = "the result is too large: its keys together pass the size limit of 1 MiB";
        return Err(Fault::new("TooLarge", message));
    }
    Ok(())
}
