//! Talks to registries, through `crane`, which knows Docker's credentials and their helpers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use xtask::{output, tool};

use super::platform::Platform;

/// The user's own if there is one, so that pushing needs neither Python nor a download.
fn crane() -> Result<Command> {
    match Command::new("crane").arg("version").output() {
        Ok(answer) if answer.status.success() => Ok(Command::new("crane")),
        _ => tool("crane", "crane"),
    }
}

/// Pushes the one image or index of the OCI layout at `layout`.
pub fn push(layout: &Path, reference: &str) -> Result<()> {
    eprintln!("Pushing {reference}");
    let mut crane = crane()?;
    output(crane.arg("push").arg(layout).arg(reference))
        .with_context(|| format!("cannot push {reference}"))?;
    Ok(())
}

/// Writes one platform's image as an OCI layout.
pub fn pull(reference: &str, platform: Platform, layout: &Path) -> Result<()> {
    eprintln!("Pulling {reference} for {platform}");
    let mut crane = crane()?;
    crane.args(["pull", "--format=oci", &format!("--platform={platform}")]);
    output(crane.args(["--", reference]).arg(layout))
        .with_context(|| format!("cannot pull {reference}"))?;
    Ok(())
}

/// A name with no registry would mean Docker Hub, and a private image must not go there by a slip.
pub fn parse_prefix(text: &str) -> Result<String, &'static str> {
    let prefix = text.trim_end_matches('/');
    let (registry, path) = prefix.split_once('/').unwrap_or((prefix, ""));
    let is_path = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-' | '/');
    if prefix.contains("://") {
        Err("leave out the scheme, as in registry.example.com/platform")
    } else if prefix.starts_with('-') || !(registry.contains(['.', ':']) || registry == "localhost")
    {
        Err("start with the registry's host, as in registry.example.com/platform or docker.io/USER")
    } else if !path.chars().all(is_path) {
        Err("after the host, use lower-case letters, digits and . _ - /; a tag goes in --tag")
    } else {
        Ok(prefix.to_owned())
    }
}

pub fn parse_tag(text: &str) -> Result<String, &'static str> {
    let is_tag = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    if (1..=128).contains(&text.len()) && text.chars().all(is_tag) && !text.starts_with(['.', '-'])
    {
        Ok(text.to_owned())
    } else {
        Err("a tag has up to 128 letters, digits and _ . -, and does not start with . or -")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_must_name_its_registry() {
        for good in ["localhost:5000", "localhost/a", "r.example.com/a/b-c"] {
            assert_eq!(parse_prefix(&format!("{good}/")).unwrap(), good);
        }
        for bad in [
            "",
            "team",
            "team/a.b",
            "https://r.io",
            "r.io/a:v1",
            "r.io/Team",
        ] {
            assert!(parse_prefix(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_tag_is_what_a_registry_accepts() {
        assert!(parse_tag("v1.2_rc-3").is_ok());
        for bad in ["", "-x", "1.0+build", "a/b", &"x".repeat(129)] {
            assert!(parse_tag(bad).is_err(), "{bad}");
        }
    }
}
