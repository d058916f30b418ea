//! Matching the volumes of a spec to the claim templates that its StatefulSet already has.

use super::claims::trimmed;
use super::inputs::Inputs;
use crate::cluster::model::{Mount, Volume};
use crate::cluster::observe::LiveSet;
use crate::problem::Problems;
use crate::reason::Reason;

/// Where Apache's operator mounts a data path: it cuts it at the first dot.
fn cut_at_dot(path: &str) -> &str {
    trimmed(path.split('.').next().unwrap_or(path))
}

/// Fits `wanted` to the StatefulSet, if there is one, since its claim templates cannot change.
/// `recorded` are the inputs in its record. A claim stays with the data path that it holds, and is
/// never unmounted for having left the spec.
///
/// Returns the wanted volumes that exist or will, under their templates' names, and all the mounts.
pub fn fit(
    field: &str,
    wanted: Vec<Volume>,
    set: Option<&LiveSet>,
    recorded: Option<&Inputs>,
    shared: &[Mount],
    problems: &mut Problems,
) -> (Vec<Volume>, Vec<Mount>) {
    const WHY: &str = "a StatefulSet's claim templates cannot change";
    let mounts_of = |volumes: &[Volume]| volumes.iter().map(|it| it.mount.clone()).collect();
    let Some(set) = set else {
        let mounts = mounts_of(&wanted);
        return (wanted, mounts);
    };
    let mounted = recorded.map_or_else(|| set.claim_mounts(), |old| old.data.clone());
    let at_its_path = |volume: &Volume| {
        let path = trimmed(&volume.mount.path);
        let exact = mounted.iter().find(|m| trimmed(&m.path) == path);
        let is_its_cut = |m: &&Mount| {
            let is_wanted = |other: &Volume| trimmed(&other.mount.path) == m.path;
            volume.follows_conf && m.path == cut_at_dot(path) && !wanted.iter().any(is_wanted)
        };
        let old = exact.or_else(|| mounted.iter().find(is_its_cut))?;
        // A cut that left a parent folder still put the data on the claim, one level down.
        let path = if old.holds(path) {
            &old.path
        } else {
            &volume.mount.path
        };
        Some(Mount {
            name: old.name.clone(),
            path: path.clone(),
        })
    };
    let by_its_name = |volume: &Volume| {
        (set.claim_templates.iter())
            .any(|claim| claim.name == volume.mount.name)
            .then(|| volume.mount.clone())
    };
    let by_data_path = |volume: &Volume| at_its_path(volume).filter(|_| volume.follows_conf);
    type Rule<'r> = &'r dyn Fn(&Volume) -> Option<Mount>;
    let rules: [Rule; 3] = [&by_data_path, &by_its_name, &at_its_path];

    let mut found: Vec<Option<Mount>> = vec![None; wanted.len()];
    for rule in rules {
        for (index, volume) in wanted.iter().enumerate() {
            if found[index].is_none() {
                found[index] =
                    rule(volume).filter(|m| found.iter().flatten().all(|f| f.name != m.name));
            }
        }
    }
    let mut volumes = Vec::new();
    for (volume, found) in wanted.into_iter().zip(found) {
        let (field, path) = (&volume.field, &volume.mount.path);
        let Some(mount) = found else {
            problems.warn(
                Reason::ImmutableField,
                format!("{field}: no claim can be added for {path}: {WHY}"),
            );
            continue;
        };
        if !volume.follows_conf && mount.name != volume.mount.name {
            problems.warn(
                Reason::ImmutableField,
                format!("{field}.name stays {}: {WHY}", mount.name),
            );
        }
        volumes.push(Volume { mount, ..volume });
    }
    let mut mounts: Vec<Mount> = mounts_of(&volumes);
    for (index, old) in mounted.iter().enumerate() {
        let displaces = |m: &Mount| m.name == old.name || trimmed(&m.path) == trimmed(&old.path);
        if !mounts.iter().chain(shared).any(displaces) {
            let Mount { name, path } = old;
            problems.warn(
                Reason::ImmutableField,
                format!("{field}.persistentVolumes: {name} stays mounted at {path}: {WHY}"),
            );
            mounts.insert(index.min(mounts.len()), old.clone());
        }
    }
    (volumes, mounts)
}
