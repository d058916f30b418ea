//! What an image says about where it came from. None of it depends on when or where it was built.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use oci_spec::image::{
    ANNOTATION_CREATED, ANNOTATION_DESCRIPTION, ANNOTATION_LICENSES, ANNOTATION_REVISION,
    ANNOTATION_TITLE, ANNOTATION_VERSION,
};
use serde_json::Value;
use xtask::{cargo, output, root};

const EPOCH: &str = "1970-01-01T00:00:00Z";

/// The standard labels of a controller's image.
pub fn of(controller: &str) -> Result<HashMap<String, String>> {
    let metadata = output(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let package = (metadata["packages"].as_array().into_iter().flatten())
        .find(|package| package["name"] == controller)
        .with_context(|| format!("the workspace has no crate named {controller}"))?;
    let field = |name: &str| package[name].as_str().map(str::to_owned);

    let created = git(&["log", "-1", "--no-show-signature", "--format=%cd", UTC_DATE]);
    let revision = git(&[
        "describe",
        "--always",
        "--abbrev=40",
        "--exclude=*",
        "--dirty",
    ]);
    let labels = [
        (ANNOTATION_TITLE, field("name")),
        (ANNOTATION_DESCRIPTION, field("description")),
        (ANNOTATION_VERSION, field("version")),
        (ANNOTATION_LICENSES, field("license")),
        (ANNOTATION_CREATED, created.or(Some(EPOCH.into()))),
        (ANNOTATION_REVISION, revision),
    ];
    Ok(labels
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect())
}

const UTC_DATE: &str = "--date=format-local:%Y-%m-%dT%H:%M:%SZ";

/// `None` without git or a repository, as in a source archive.
fn git(args: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.current_dir(root()).env("TZ", "UTC");
    let output = command.args(args).stderr(Stdio::null()).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
