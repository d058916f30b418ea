//! The lines that `explain` prints. None holds a value.

use std::collections::BTreeSet;

use super::outlook::{Outlook, untouched};
use super::search::Found;
use crate::rules::annotation::{ERROR, NAME, SOURCES, WARNINGS};
use crate::rules::{self, Consent, Object, Origin, Plan, Policy};

pub fn describe(primary: &Object, found: &Found, policy: &Policy) -> Vec<String> {
    let head = &primary.head;
    let Outlook {
        admitted,
        refused,
        plan,
    } = Outlook::of(primary, &found.sources, policy);
    let (is_whole, is_paused) = (found.unseen.is_empty(), rules::is_paused(head));
    let mut lines = vec![
        format!("Primary:  {}", head.id),
        format!("Group:    {:?}", head.annotation(NAME).unwrap_or_default()),
        match policy.consent {
            Consent::Required => "Consent:  required",
            Consent::Assumed => "Consent:  not required",
        }
        .to_owned(),
    ];
    if let Some(namespaces) = &found.only_in {
        let namespaces = if namespaces.is_empty() {
            "no namespace".to_owned()
        } else {
            joined(namespaces)
        };
        lines.push(format!(
            "Searched: {namespaces} (you may not list the others, so there may be more sources)"
        ));
    }
    lines.extend(
        head.annotation(ERROR)
            .map(|error| format!("Error:    {error}")),
    );
    let state = if is_whole {
        state(primary, &plan)
    } else {
        "not known, because some sources are out of sight".to_owned()
    };
    lines.push(format!(
        "State:    {}{state}",
        if is_paused { "paused; " } else { "" }
    ));

    let expiry = plan
        .first_expiry
        .and_then(|it| jiff::Timestamp::from_second(it).ok());
    lines.extend(expiry.map(|time| format!("Expires:  {time} (the first of its certificates)")));

    let numbered = (1..)
        .zip(&plan.sources)
        .map(|(place, (id, order))| match order {
            0 => format!("{place}. {id}"),
            _ => format!("{place}. {id}  (order {order})"),
        });
    section(&mut lines, "Sources, in order (later ones win)", numbered);
    if !is_whole {
        let title = "Sources out of sight (check your permissions, --namespace and --config-maps)";
        section(&mut lines, title, found.unseen.iter().cloned());
    }
    section(
        &mut lines,
        "Refused",
        refused
            .iter()
            .map(|(head, why)| format!("{}: {why}", head.id)),
    );
    section(
        &mut lines,
        "Keys",
        keys(primary, &plan, is_whole).into_iter(),
    );

    let mut warnings: Vec<String> = if is_whole {
        let held = untouched(primary, &admitted)
            .revocation
            .filter(|_| is_paused && plan.fault.is_none());
        held.iter()
            .chain(&plan.warnings)
            .chain(&plan.cleared)
            .map(ToString::to_string)
            .collect()
    } else {
        head.annotation(WARNINGS)
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    };
    for source in found.sources.iter().map(|source| &source.head) {
        warnings.extend(
            rules::mistakes(source)
                .iter()
                .map(|mistake| format!("source {}: {mistake}", source.id)),
        );
    }
    if !warnings.is_empty() {
        section(&mut lines, "Warnings", warnings.into_iter());
    }
    lines
}

fn state(primary: &Object, plan: &Plan) -> String {
    match &plan.fault {
        Some(fault) => format!("cannot be merged: {fault}"),
        None if plan.edit.is_empty() => "up to date".to_owned(),
        None if plan.edit.annotations.contains_key(SOURCES)
            && primary.head.annotation(SOURCES).is_some() =>
        {
            "last merged from other sources: the controller is behind, or has other flags"
                .to_owned()
        }
        None => "not yet merged as shown here".to_owned(),
    }
}

fn keys(primary: &Object, plan: &Plan, is_whole: bool) -> Vec<String> {
    let keys: BTreeSet<&String> = primary.data.keys().chain(plan.origins.keys()).collect();
    keys.into_iter()
        .map(move |key| match plan.origins.get(key) {
            Some(Some(Origin::Template)) => format!("{key}: built by its template"),
            Some(Some(Origin::Merge {
                format,
                sources,
                is_written,
            })) => {
                let use_ = if *is_written {
                    ""
                } else {
                    ", only for templates"
                };
                format!("{key} ({}{use_}): {}", format.name(), joined(sources))
            }
            Some(None) => format!("{key}: not merged, as the primary does not have it"),
            None if !is_whole => format!("{key}: no source in sight has it"),
            None if plan.fault.is_some() => {
                format!("{key}: stays as it is until the error is fixed")
            }
            None if plan.edit.data.contains_key(key) => {
                format!("{key}: its last source has gone, so it is to be cleared")
            }
            None => format!("{key}: no source has it; left alone"),
        })
        .collect()
}

fn joined(names: impl IntoIterator<Item: ToString>) -> String {
    names
        .into_iter()
        .map(|name| name.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

fn section(lines: &mut Vec<String>, title: &str, entries: impl Iterator<Item = String>) {
    lines.extend([String::new(), format!("{title}:")]);
    let start = lines.len();
    lines.extend(entries.map(|entry| format!("  {entry}")));
    if lines.len() == start {
        lines.push("  none".to_owned());
    }
}
