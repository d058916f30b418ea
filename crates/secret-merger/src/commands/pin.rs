//! `pin`: the upgrade step from kmerge and from release 0.1.

use std::path::PathBuf;

use anyhow::ensure;
use common::{printable, process};
use jiff::Timestamp;

use super::manifest::{self, note};
use crate::rules::annotation::PRIMARY;
use crate::rules::{self, Policy};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON manifests; `-` is standard input. Objects of other kinds are skipped
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args, policy: &Policy) -> anyhow::Result<()> {
    let manifests = common::manifest::read(&args.files)?;
    let objects = manifest::read_all(&manifests, "default", policy.kinds)?;
    ensure!(
        objects.values().any(|(object, _)| object.head.is_primary()),
        "no Secret of the input has the annotation {PRIMARY}"
    );
    let objects = objects.into_values().map(|(object, _)| object);
    let pins = rules::pin(objects, policy.consent, Timestamp::now().as_second());
    let mut script = String::new();
    for (id, annotations) in &pins.annotations {
        let kind = id.kind.name();
        let (namespace, name) = (quoted(id.namespace()), quoted(&id.key.name));
        script += &format!("kubectl annotate --overwrite --namespace={namespace} -- {kind} {name}");
        script.extend(
            annotations
                .iter()
                .map(|(name, value)| format!(" {name}={}", quoted(value))),
        );
        script.push('\n');
    }
    process::print(&script)?;
    for (id, fault) in &pins.unkept {
        note(format!("error: {id}: {fault}"));
    }
    ensure!(
        pins.unkept.is_empty(),
        "no annotation keeps {} of the primaries as they are. Each keeps its data until you mend or accept it",
        pins.unkept.len()
    );
    Ok(())
}

/// One word for a shell. Any tenant may have written `text`.
fn quoted(text: &str) -> String {
    let is_plain = text
        .bytes()
        .all(|b| b.is_ascii_alphanumeric() || b"-_.,=/".contains(&b));
    match is_plain {
        true => text.to_owned(),
        false => format!("'{}'", printable(text).replace('\'', r"'\''")),
    }
}
