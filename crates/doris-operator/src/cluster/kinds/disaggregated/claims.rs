//! Which claims a spec asks for. Their names and order are those of Apache's operator.

use std::collections::BTreeMap;

use super::section::Section;
use super::template::program;
use crate::api::disaggregated::Claims;
use crate::cluster::kinds::pod::claims::{endings, trimmed};
use crate::cluster::model::{Mount, Role, Volume};
use crate::names::disaggregated::CLAIM_MANAGER;
use crate::problem::Problems;
use crate::reason::Reason;

/// Where a conf file has Doris write.
#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub log: &'a str,
    /// FE's metadata, or a backend's caches.
    pub data: &'a [String],
}

pub fn wanted(section: &Section, paths: Paths, problems: &mut Problems) -> Vec<Volume> {
    let (spec, field) = (section.common, &section.field);
    let Some(entry) = &spec.persistent_volume else {
        return from_list(section, paths, problems);
    };
    if !spec.persistent_volumes.is_empty() {
        let message =
            format!("{field}.persistentVolumes: persistentVolume is set, and overrides it");
        problems.warn(Reason::FieldIgnored, message);
    }
    let without_log = spec.log_not_store || entry.log_not_store;
    let mut data = paths.data.to_vec();
    for path in &entry.mount_paths {
        let is_logged = path == paths.log && !without_log;
        if section.role != Role::CacheBe {
            let message =
                format!("{field}.persistentVolume.mountPaths: use persistentVolumes for these");
            problems.warn(Reason::FieldIgnored, message);
        } else if !data.contains(path) && !is_logged {
            data.push(path.clone());
        }
    }
    let mounts = fixed_mounts(section.role, paths.log, &data);
    (mounts.into_iter().skip(without_log.into()))
        .map(|mount| volume(entry, mount, format!("{field}.persistentVolume"), problems))
        .collect()
}

/// The names that emptyDirs and the claims of `persistentVolume` have. The log comes first.
pub fn fixed_mounts(role: Role, log: &str, data: &[String]) -> Vec<Mount> {
    let log = Mount {
        name: format!("{}-log", program(role)),
        path: log.to_owned(),
    };
    let data = data.iter().enumerate().map(|(index, path)| Mount {
        name: match role {
            Role::Fe => "fe-meta".to_owned(),
            _ => format!("be-storage{index}"),
        },
        path: path.clone(),
    });
    [log].into_iter().chain(data).collect()
}

fn from_list(section: &Section, paths: Paths, problems: &mut Problems) -> Vec<Volume> {
    let entries = &section.common.persistent_volumes;
    let without_log =
        section.common.log_not_store || entries.iter().any(|entry| entry.log_not_store);
    let listed = entries.iter().flat_map(|entry| &entry.mount_paths);
    let all = paths.data.iter().chain(listed).map(String::as_str);
    let all: Vec<&str> = all.chain((!without_log).then_some(paths.log)).collect();
    let mut names = claim_names(&all);
    let mut volumes = Vec::new();
    for &path in all.iter().rev() {
        let naming = entries.iter().rposition(|entry| {
            entry
                .mount_paths
                .iter()
                .any(|it| trimmed(it) == trimmed(path))
        });
        let index = naming.or(entries
            .iter()
            .rposition(|entry| entry.mount_paths.is_empty()));
        if let (Some(index), Some(name)) = (index, names.remove(trimmed(path))) {
            let field = format!("{}.persistentVolumes[{index}]", section.field);
            let path = path.to_owned();
            volumes.push(volume(
                &entries[index],
                Mount { name, path },
                field,
                problems,
            ));
        }
    }
    volumes
}

/// Each path is named by its fewest last folders that make a new name. A path that is listed twice
/// is named twice, and the longer name counts.
fn claim_names<'a>(paths: &[&'a str]) -> BTreeMap<&'a str, String> {
    // A name holds 63 characters, so more folders than this are of no use.
    let names = endings(paths, 32).map(|ending| ending.trim_matches('-').to_owned());
    paths.iter().map(|path| trimmed(path)).zip(names).collect()
}

fn volume(entry: &Claims, mount: Mount, field: String, problems: &mut Problems) -> Volume {
    let (created_by_operator, mut annotations) =
        (entry.provisioner == "operator", entry.annotations.clone());
    if created_by_operator {
        (annotations.entry(CLAIM_MANAGER.into())).or_insert_with(|| "operator".into());
    } else if !entry.provisioner.is_empty() {
        let message = format!("{field}.provisioner: its only value is operator, in lower case");
        problems.warn(Reason::FieldIgnored, message);
    }
    Volume {
        mount,
        field,
        spec: entry.persistent_volume_claim_spec.clone(),
        annotations,
        created_by_operator,
        // No name comes from the spec, so a claim is always known by its path.
        follows_conf: true,
    }
}
