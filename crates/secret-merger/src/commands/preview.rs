//! `preview`: merges manifests without a cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use common::{printable, process};
use serde_json::Value;

use super::manifest;
use super::outlook::{Outlook, untouched};
use crate::rules::annotation::PRIMARY;
use crate::rules::{self, Consent, Edit, Exclusion, Id, Kind, Object};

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

pub fn run(args: &Args, consent: Consent, kinds: &[Kind]) -> anyhow::Result<()> {
    let manifests = common::manifest::read(&args.files)?;
    let objects = read(&manifests, &args.namespace, kinds)?;
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (object, _) in objects
        .values()
        .filter(|(object, _)| !object.head.is_primary())
    {
        for mistake in rules::mistakes(&object.head) {
            note(format!("warning: {}: {mistake}", object.head.id));
        }
        for group in object.head.groups().collect::<BTreeSet<_>>() {
            groups.entry(group).or_default().push(object);
        }
    }

    let (mut merged, mut changes, mut total, mut failures) = (Vec::new(), Vec::new(), 0, 0);
    for (primary, manifest) in objects
        .values()
        .filter(|(object, _)| object.head.is_primary())
    {
        let sources = primary.head.group().and_then(|group| groups.get(group));
        total += 1;
        match merge(primary, sources.map_or(&[], Vec::as_slice), consent) {
            Some(edit) if args.changes => changes.extend(changes_of(primary, &edit)),
            Some(edit) => merged.push(manifest::write(manifest, primary, &edit, args.decode)),
            None => failures += 1,
        }
    }
    if total == 0 {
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

fn read<'a>(
    manifests: &'a [Value],
    namespace: &str,
    kinds: &[Kind],
) -> anyhow::Result<BTreeMap<Id, (Object, &'a Value)>> {
    let mut objects = BTreeMap::new();
    for manifest in manifests {
        let Some(kind) = manifest::kind(manifest).filter(|kind| kinds.contains(kind)) else {
            continue;
        };
        let object = manifest::read(manifest, kind, namespace)?;
        if let Some((earlier, _)) = objects.insert(object.head.id.clone(), (object, manifest)) {
            note(format!(
                "warning: {} is given twice; the last one counts",
                earlier.head.id
            ));
        }
    }
    Ok(objects)
}

/// Prints all that there is to say about a primary, and returns its edit unless it has a fault.
fn merge(primary: &Object, sources: &[&Object], consent: Consent) -> Option<Edit> {
    let id = &primary.head.id;
    let Outlook {
        admitted,
        refused,
        mut plan,
    } = Outlook::of(primary, sources.iter().copied(), consent);
    if rules::is_paused(&primary.head) {
        note(format!("warning: {id} is paused, so it stays as it is"));
        plan = untouched(primary, &admitted);
    }
    for (source, why) in refused
        .iter()
        .filter(|(_, why)| *why != Exclusion::OutOfScope)
    {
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

fn note(line: String) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", printable(&line));
}
