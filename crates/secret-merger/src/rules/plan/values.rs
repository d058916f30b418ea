//! The values that a set of valid sources gives: merged keys first, then templates.

use std::collections::BTreeMap;

use super::overlap::overlap;
use super::recipe::Recipe;
use super::task::Task;
use crate::merge::{self, MAX_BYTES, Work};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::Data;
use crate::rules::ownership;
use crate::rules::template::Rendered;

#[derive(Default)]
pub(super) struct Values {
    /// What the primary is to hold.
    pub written: Data,
    pub warnings: Vec<Notice>,
    pub changes_at: Option<i64>,
    /// The value for `kmerge.io/certificates`.
    pub certificates: Option<String>,
}

impl Values {
    fn changes_by(&mut self, time: Option<i64>) {
        self.changes_at = self.changes_at.into_iter().chain(time).min();
    }
}

pub(super) fn values(
    task: &Task,
    recipes: &BTreeMap<&str, Recipe>,
    work: &mut Work,
) -> Result<Values, Fault> {
    let (mut values, mut unwritten) = (Values::default(), Data::new());
    let (mut written_bytes, mut unwritten_bytes) = (0, 0);
    for (&key, recipe) in recipes {
        let (mut merged, findings) = recipe.merge(key, work)?;
        if let Some(current) = task.primary.data.get(key).filter(|_| findings.is_blank) {
            merged = merge::emptied(work, recipe.format, current);
        }
        if values.warnings.len() < super::MAX_WARNINGS * 2 {
            values.warnings.extend(recipe.warnings(&findings));
        }
        values.changes_by(findings.changes_at);
        let (place, bytes) = if recipe.is_written {
            (&mut values.written, &mut written_bytes)
        } else {
            (&mut unwritten, &mut unwritten_bytes)
        };
        *bytes += merged.len();
        check_size(*bytes)?;
        place.insert(key.to_owned(), merged);
    }
    if let Some(seconds) = task.settings.keep_removed {
        let overlap = overlap(task, seconds, recipes, &mut values.written, work)?;
        values.changes_by(overlap.changes_at);
        values.certificates = overlap.record;
    }
    if !task.templates.is_empty() {
        render(task, &mut values, &unwritten, work)?;
    }
    Ok(values)
}

fn render(
    task: &Task,
    values: &mut Values,
    unwritten: &Data,
    work: &mut Work,
) -> Result<(), Fault> {
    let is_built = |key: &str| task.templates.iter().any(|template| template.key == key);
    // An empty key of the primary is a placeholder, and one that was merged is about to be revoked.
    let merged_before = ownership::read(task.primary);
    let own = task.primary.data.iter().filter(|(key, value)| {
        !(merge::is_empty(value) || merged_before.contains_key(key.as_str()) || is_built(key))
    });
    let mut readable = BTreeMap::new();
    readable.extend(
        own.chain(&values.written)
            .chain(unwritten)
            .map(|(key, value)| (&**key, &**value)),
    );
    let (mut built, mut bytes) = (Data::new(), 0);
    for template in &task.templates {
        match template.render(&readable, work)? {
            Rendered::Incomplete(warning) => values.warnings.push(warning),
            Rendered::Text(text) => {
                bytes += text.len();
                check_size(bytes)?;
                built.insert(template.key.to_owned(), text.into_bytes());
            }
        }
    }
    values.written.retain(|key, _| !is_built(key));
    values.written.extend(built);
    Ok(())
}

pub(super) fn check_size(bytes: usize) -> Result<(), Fault> {
    if bytes > MAX_BYTES {
        let message = "the result is too large: its keys together pass the size limit of 1 MiB";
        return Err(Fault::new("TooLarge", message));
    }
    Ok(())
}
