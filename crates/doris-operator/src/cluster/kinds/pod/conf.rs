//! Which conf a group's pods will read.

use super::checks::Subject;
use super::inputs::{Inputs, conf_config_map};
use crate::cluster::conf::{self, Conf, Settings};
use crate::cluster::observe::{Files, LiveSet};
use crate::problem::Problems;
use crate::reason::Reason;

/// Reads the conf of a group. Whatever would give defaults by accident blocks.
pub fn read(subject: &Subject, set: Option<&LiveSet>, problems: &mut Problems) -> Conf {
    let conf = load(subject, set, problems);
    let limit = subject.spec.resources.limits.get("memory");
    let limit = limit.and_then(|it| common::quantity::ceiling(&it.0));
    if let Some((heap, _)) = conf
        .heap_bytes
        .zip(limit)
        .filter(|(heap, limit)| heap > limit)
    {
        let message = format!(
            "{}.limits.memory: FE's heap may grow to {} MiB, and the pod would be killed first; raise the limit, or lower -Xmx in fe.conf",
            subject.group.field,
            heap >> 20
        );
        problems.block_if_new(set.is_some(), Reason::HeapTooLarge, message);
    }
    conf
}

fn load(subject: &Subject, set: Option<&LiveSet>, problems: &mut Problems) -> Conf {
    let (role, field, spec) = (subject.group.role, &subject.group.field, subject.spec);
    let none = Files::new();
    let Some(name) = conf_config_map(spec) else {
        return conf::read(role, &none, &[], field, problems);
    };
    let config_maps = subject.field_names.config_maps;
    let origin = format!("{field}.{config_maps}: ConfigMap {name}");
    let main_file = role.conf_files()[0];
    let files = subject.snapshot.references.config_maps.get(name);
    match files {
        None => problems.block(Reason::ConfigMapGetFailed, format!("{origin} does not exist")),
        Some(files) if files.contains_key(main_file) => {}
        Some(_) if set.is_some_and(had_conf) => problems.block(
            Reason::ConfigMapGetFailed,
            format!("{origin} has no key {main_file}, which the pods have been using; add it, or stop mounting the ConfigMap there"),
        ),
        Some(_) => problems.warn(
            Reason::ConfSuspect,
            format!("{origin} has no key {main_file}, so Doris uses the image's own file"),
        ),
    }
    let files = files.map_or(&none, |files| files);
    conf::read(role, files, &spec.env_vars, &origin, problems)
}

fn had_conf(set: &LiveSet) -> bool {
    let recorded = set
        .record
        .as_ref()
        .and_then(|record| record.inputs::<Inputs>(&Settings::default()));
    recorded.is_some_and(|inputs| inputs.conf.custom)
}
