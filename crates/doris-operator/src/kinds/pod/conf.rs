//! Which conf a group's pods will read.

use super::checks::FieldNames;
use super::inputs::{Inputs, conf_config_map};
use crate::api::BaseSpec;
use crate::conf::{self, Conf, Settings};
use crate::model::{Group, Problems};
use crate::observe::{Files, LiveSet, References};

/// Reads the conf of a group. Whatever would give defaults by accident blocks.
pub fn read(
    group: &Group,
    field_names: &FieldNames,
    spec: &BaseSpec,
    references: &References,
    set: Option<&LiveSet>,
    problems: &mut Problems,
) -> Conf {
    let (none, role, field) = (Files::new(), group.role, &group.field);
    let Some(name) = conf_config_map(spec) else {
        return conf::read(role, &none, &[], field, problems);
    };
    let origin = format!("{field}.{}: ConfigMap {name}", field_names.config_maps);
    let main_file = role.conf_files()[0];
    let files = references.config_maps.get(name);
    match files {
        None => problems.block("ConfigMapGetFailed", format!("{origin} does not exist")),
        Some(files) if files.contains_key(main_file) => {}
        Some(_) if set.is_some_and(had_conf) => problems.block(
            "ConfigMapGetFailed",
            format!("{origin} has no key {main_file}, which the pods have been using; add it, or stop mounting the ConfigMap there"),
        ),
        Some(_) => problems.warn(
            "ConfSuspect",
            format!("{origin} has no key {main_file}, so Doris uses the image's own file"),
        ),
    }
    conf::read(
        role,
        files.map_or(&none, |files| files),
        &spec.env_vars,
        &origin,
        problems,
    )
}

fn had_conf(set: &LiveSet) -> bool {
    let recorded = set
        .record
        .as_ref()
        .and_then(|record| record.inputs::<Inputs>(&Settings::default()));
    recorded.is_some_and(|inputs| inputs.conf.custom)
}
