//! `preview`: merges manifests without a cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use common::{printable, process};

use super::manifest::{self, note};
use super::outlook::{Outlook, untouched};
use crate::api;
use crate::rules::annotation::PRIMARY;
use crate::rules::{self, Copying, Edit, Id, Labels, Object, Policy};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON manifests; `-` is standard input. Objects of other kinds are skipped
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The namespace of manifests that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,

    /// Print text values as stringData instead of base64
    #[arg(long)]
    decode: bool,

    /// Print no values, only the keys that would change; fail if there are any
    #[arg(long, conflicts_with = "decode")]
    changes: bool,
}

pub fn run(args: &Args, policy: &Policy) -> anyhow::Result<()> {
    let manifests = common::manifest::read(&args.files)?;
    let objects = manifest::read_all(&manifests, &args.namespace, policy.kinds)?;
    let all = || objects.values().map(|(object, _)| object);
    for head in all().map(|it| &it.head).filter(|head| !head.is_primary()) {
        for mistake in rules::mistakes(head) {
            note(format!("warning: {}: {mistake}", head.id));
        }
    }
    let groups = rules::rosters(policy.consent, all().map(|it| (&it.head, it)));
    let namespaces = manifest::namespaces(&manifests);

    let (mut merged, mut changes, mut total, mut failures) = (Vec::new(), Vec::new(), 0, 0);
    for (primary, manifest) in objects
        .values()
        .filter(|(object, _)| object.head.is_primary())
    {
        let group = primary.head.group().and_then(|group| groups.get(group));
        let sources = group
            .into_iter()
            .flat_map(|group| group.near(&primary.head))
            .copied();
        total += 1;
        match merge(primary, sources, policy) {
            Some(edit) if args.changes => changes.extend(changes_of(primary, &edit)),
            Some(edit) => {
                merged.push(manifest::write(manifest, primary, &edit, args.decode));
                if policy.may_copy(&primary.head) {
                    merged.extend(copies(
                        &edit.result(primary),
                        &namespaces,
                        &objects,
                        args.decode,
                    ));
                }
            }
            None => failures += 1,
        }
    }
    if total == 0 {
        // A `kubectl get` that was refused gives such input.
        ensure!(!args.changes, "no Secret has the annotation {PRIMARY}");
        note(format!("warning: no Secret has the annotation {PRIMARY}"));
    }
    process::print(&(common::manifest::to_yaml(&merged)? + &changes.concat()))?;
    ensure!(
        failures == 0,
        "{failures} of {total} primaries cannot be merged"
    );
    ensure!(
        changes.is_empty(),
        "keys that would change: {}",
        changes.len()
    );
    Ok(())
}

/// The manifests of the copies in the namespaces that the input tells of.
fn copies(
    primary: &Object,
    namespaces: &BTreeMap<String, Labels>,
    objects: &BTreeMap<Id, (Object, &serde_json::Value)>,
    as_text: bool,
) -> Vec<serde_json::Value> {
    let Ok(Some((copying, Some(content)))) = Copying::with_content(primary) else {
        return Vec::new();
    };
    let copy = |id: Id| {
        if objects
            .get(&id)
            .is_some_and(|(other, _)| other.head.original().as_ref() != Some(&content.original))
        {
            note(format!(
                "warning: {}: {id} is not a copy, so it is left alone",
                content.original
            ));
            return None;
        }
        let manifest = api::copy_manifest(&id, &content);
        let head = rules::Head::new(id, []);
        let object = Object {
            head,
            type_: String::new(),
            immutable: false,
            data: content.data.clone(),
        };
        Some(manifest::write(
            &manifest,
            &object,
            &Edit::default(),
            as_text,
        ))
    };
    let targets = namespaces
        .iter()
        .filter_map(|(name, labels)| copying.target(name, labels));
    targets.filter_map(copy).collect()
}

/// Prints all that there is to say about a primary, and returns its edit unless it has a fault.
fn merge<'a>(
    primary: &Object,
    sources: impl Iterator<Item = &'a Object>,
    policy: &Policy,
) -> Option<Edit> {
    let id = &primary.head.id;
    let Outlook {
        admitted,
        refused,
        mut plan,
    } = Outlook::of(primary, sources, policy);
    if rules::is_paused(&primary.head) {
        note(format!("warning: {id} is paused, so it stays as it is"));
        plan = untouched(primary, &admitted);
    }
    for (source, why) in refused.iter().filter(|(_, why)| why.is_told()) {
        note(format!(
            "warning: {id}: source {} is refused: {why}",
            source.id
        ));
    }
    for warning in plan.warnings.iter().chain(&plan.cleared) {
        note(format!("warning: {id}: {warning}"));
    }
    if let Some(fault) = plan.fault {
        note(format!("error: {id}: {fault}"));
        return None;
    }
    Some(plan.edit)
}

/// A line for each key that `edit` touches.
fn changes_of(primary: &Object, edit: &Edit) -> Vec<String> {
    let line = |(key, value): (&String, &Option<Vec<u8>>)| {
        let verb = match value {
            None => "removed",
            Some(_) if !primary.data.contains_key(key) => "added",
            Some(value) if crate::merge::is_empty(value) => "emptied",
            Some(_) => "changed",
        };
        printable(&format!("{}: key {key} would be {verb}", primary.head.id)) + "\n"
    };
    edit.data.iter().map(line).collect()
}
