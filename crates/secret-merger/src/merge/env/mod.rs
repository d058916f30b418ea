//! `KEY=value` files.
//!
//! Shells, Docker and the dotenv libraries disagree on quotes, escapes and trailing comments. So
//! no value is interpreted: assignments are copied as they were written.
//!
//! The result means what reading the inputs in order means. An assignment is dropped only if a
//! later one replaces it and nothing in between uses it. In `PATH=/a`, `PATH=$PATH:/b`, both stay.

mod read;

use std::collections::{HashMap, HashSet};

use self::read::Assignment;
use super::Error;
use super::budget::{Budget, COLLECTION};
use super::text::{self, Output};

/// Where a variable is assigned, as places in the list of all assignments.
struct Places {
    first: usize,
    last: usize,
    first_export: Option<usize>,
}

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut texts = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        texts.push(text::decode(input).map_err(|error| error.in_input(index))?);
    }
    let (mut all, mut budget) = (Vec::new(), Budget::default());
    for (index, text) in texts.iter().enumerate() {
        let read = read::assignments(text).map_err(|error| error.in_input(index))?;
        let spent = budget.spend(read.len() * COLLECTION / 2);
        spent.map_err(|problem| Error::without_line(problem).in_input(index))?;
        all.extend(read);
    }

    let variables = places(&all);
    let mut kept = needed(&all, &variables);
    if can_take_first_places(&all, &kept, &variables) {
        kept.sort_by_key(|&place| variables[all[place].name].first);
    }
    let mut out = Output::default();
    for place in kept {
        let assignment = &all[place];
        // In a shell, a variable stays exported when it is assigned again.
        let was_exported = variables[assignment.name]
            .first_export
            .is_some_and(|first| first < place);
        let export = if was_exported && !assignment.is_exported {
            "export "
        } else {
            ""
        };
        out.push_all(&[export, assignment.text, "\n"])?;
    }
    Ok(out.finish())
}

fn places<'a>(all: &[Assignment<'a>]) -> HashMap<&'a str, Places> {
    let mut variables = HashMap::new();
    for (place, assignment) in all.iter().enumerate() {
        let new = Places {
            first: place,
            last: place,
            first_export: None,
        };
        let places = variables.entry(assignment.name).or_insert(new);
        places.last = place;
        if assignment.is_exported {
            places.first_export.get_or_insert(place);
        }
    }
    variables
}

/// The places of each variable's last assignment, and of those that a kept one uses.
fn needed(all: &[Assignment], variables: &HashMap<&str, Places>) -> Vec<usize> {
    let mut used = HashSet::new();
    let mut kept = Vec::new();
    for (place, assignment) in all.iter().enumerate().rev() {
        if used.remove(assignment.name) || variables[assignment.name].last == place {
            used.extend(
                assignment
                    .uses()
                    .filter(|name| variables.contains_key(name)),
            );
            kept.push(place);
        }
    }
    kept.reverse();
    kept
}

/// Whether each assignment can move up to where its variable was first assigned, without passing
/// one that it uses or that uses it. An override then leaves the order of the lines alone.
fn can_take_first_places(
    all: &[Assignment],
    kept: &[usize],
    variables: &HashMap<&str, Places>,
) -> bool {
    kept.len() == variables.len()
        && kept.iter().all(|&place| {
            let user = &variables[all[place].name];
            let mut used = all[place].uses().filter_map(|name| variables.get(name));
            used.all(|used| (used.first < user.first) == (used.last < user.last))
        })
}
