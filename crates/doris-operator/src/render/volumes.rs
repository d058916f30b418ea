//! Which claims a spec asks for, and where they are mounted.

use super::Mount;
use crate::conf::Conf;
use crate::crd::{BaseSpec, Component, PersistentVolume};
use crate::problem::Problems;

/// One claim template.
#[derive(Clone, Debug)]
pub struct Volume<'a> {
    pub mount: Mount,
    pub entry: &'a PersistentVolume,
    /// The entry's path in the spec.
    pub field: String,
}

/// `path` without its final slashes.
pub fn trimmed(path: &str) -> &str {
    path.trim_end_matches('/')
}

/// Whether `path` is `folder` or lies in it.
pub fn contains(folder: &str, path: &str) -> bool {
    path.strip_prefix(trimmed(folder))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The volumes that `spec` asks for. A shared claim at the same path takes a volume's place.
pub fn wanted<'a>(
    component: Component,
    spec: &'a BaseSpec,
    conf: &Conf,
    shared: &[Mount],
    problems: &mut Problems,
) -> Vec<Volume<'a>> {
    let field = |index| format!("{}.persistentVolumes[{index}]", component.field());
    let volume = |index, entry, name, path| Volume {
        mount: Mount { name, path },
        entry,
        field: field(index),
    };
    let (placed, mut pathless): (Vec<_>, Vec<_>) = spec
        .persistent_volumes
        .iter()
        .enumerate()
        .partition(|(_, entry)| !entry.mount_path.is_empty());
    let mut volumes: Vec<Volume> = placed
        .into_iter()
        .map(|(index, entry)| volume(index, entry, entry.name.clone(), entry.mount_path.clone()))
        .collect();
    if component != Component::Broker
        && let Some((index, entry)) = pathless.pop()
    {
        match &conf.data_paths {
            Ok(paths) => {
                let named = claim_names(&entry.name, paths)
                    .into_iter()
                    .zip(paths.clone());
                volumes.extend(named.map(|(name, path)| volume(index, entry, name, path)));
            }
            Err(why) => problems.block("PVCExplainFailed", why.clone()),
        }
    }
    for (index, _) in pathless {
        problems.warn(
            "FieldIgnored",
            format!(
                "{}: it needs a mountPath; only the last entry of FE, BE or CN may have none",
                field(index)
            ),
        );
    }
    volumes.retain(|volume| shared.iter().all(|s| s.path != trimmed(&volume.mount.path)));
    volumes
}

/// With several paths, each name ends in the fewest last folders that tell it from those before.
fn claim_names(stem: &str, paths: &[String]) -> Vec<String> {
    if paths.len() == 1 {
        return vec![stem.to_owned()];
    }
    let mut suffixes: Vec<String> = Vec::new();
    for path in paths {
        let folders: Vec<&str> = path
            .split('/')
            .filter(|folder| !folder.is_empty())
            .collect();
        let mut endings = (0..folders.len())
            .rev()
            .map(|from| folders[from..].join("-"));
        let suffix = endings.find(|ending| !suffixes.contains(ending));
        suffixes.push(suffix.unwrap_or_else(|| folders.join("-")));
    }
    let name = |suffix: &String| {
        let legal = suffix
            .to_ascii_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!("{stem}-{}", legal.trim_end_matches('-'))
    };
    suffixes.iter().map(name).collect()
}
