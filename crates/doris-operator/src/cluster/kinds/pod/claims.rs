//! Which claims a spec asks for, and where they are mounted.

use std::collections::BTreeSet;

use crate::api::{BaseSpec, PersistentVolume};
use crate::cluster::conf::Conf;
use crate::cluster::model::{Group, Mount, Role, Volume};
use crate::names;
use crate::problem::Problems;
use crate::reason::Reason;

/// `path` without its final slashes.
pub fn trimmed(path: &str) -> &str {
    path.trim_end_matches('/')
}

/// The volumes that `spec` asks for. A shared claim at the same path takes a volume's place.
pub fn wanted(
    group: &Group,
    spec: &BaseSpec,
    conf: &Conf,
    shared: &[Mount],
    problems: &mut Problems,
) -> Vec<Volume> {
    let role = group.role;
    let field = |index| format!("{}.persistentVolumes[{index}]", group.field);
    let volume = |index, entry: &PersistentVolume, name, path| {
        let (created_by_operator, mut annotations) =
            (entry.provisioner == "Operator", entry.annotations.clone());
        if created_by_operator {
            (annotations.entry(names::CLAIM_MANAGER.into())).or_insert_with(|| "operator".into());
        }
        Volume {
            mount: Mount { name, path },
            field: field(index),
            spec: entry.persistent_volume_claim_spec.clone(),
            annotations,
            created_by_operator,
            follows_conf: entry.mount_path.is_empty(),
        }
    };
    for (index, entry) in spec.persistent_volumes.iter().enumerate() {
        if !matches!(&*entry.provisioner, "" | "StatefulSet" | "Operator") {
            problems.warn(
                Reason::FieldIgnored,
                format!(
                    "{}.provisioner: it is neither StatefulSet nor Operator",
                    field(index)
                ),
            );
        }
    }
    let (placed, mut pathless): (Vec<_>, Vec<_>) = spec
        .persistent_volumes
        .iter()
        .enumerate()
        .partition(|(_, entry)| !entry.mount_path.is_empty());
    let mut volumes: Vec<Volume> = placed
        .into_iter()
        .map(|(index, entry)| volume(index, entry, entry.name.clone(), entry.mount_path.clone()))
        .collect();
    if role != Role::Broker
        && let Some((index, entry)) = pathless.pop()
    {
        match &conf.data_paths {
            Ok(paths) => {
                let named = claim_names(&entry.name, paths)
                    .into_iter()
                    .zip(paths.clone());
                volumes.extend(named.map(|(name, path)| volume(index, entry, name, path)));
            }
            Err(why) => problems.block(Reason::PVCExplainFailed, why.clone()),
        }
    }
    for (index, _) in pathless {
        problems.warn(
            Reason::FieldIgnored,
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
pub fn claim_names(stem: &str, paths: &[String]) -> Vec<String> {
    if paths.len() == 1 {
        return vec![stem.to_owned()];
    }
    let name = |ending: String| format!("{stem}-{}", ending.trim_end_matches('-'));
    endings(paths, usize::MAX).map(name).collect()
}

/// For each path, the fewest last folders that tell it from those before, in the characters of a
/// name. If `most` folders do not, it is all of them.
pub fn endings(paths: &[impl AsRef<str>], most: usize) -> impl Iterator<Item = String> {
    let mut used = BTreeSet::new();
    paths.iter().map(move |path| {
        let folders = path.as_ref().split('/');
        let folders: Vec<&str> = folders.filter(|folder| !folder.is_empty()).collect();
        let starts = (0..folders.len()).rev().take(most);
        let mut endings = starts.map(|from| folders[from..].join("-"));
        let ending = endings.find(|ending| !used.contains(ending));
        let ending = ending.unwrap_or_else(|| folders.join("-"));
        let legal =
            (ending.to_ascii_lowercase()).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        used.insert(ending);
        legal
    })
}
