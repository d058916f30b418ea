//! A component's spec, resolved against its ConfigMaps and its live StatefulSet.

use serde_json::Value;

use super::volumes::fit;
use crate::conf::{self, Conf, Files};
use crate::crd::{BaseSpec, Component, DorisCluster};
use crate::live::{LiveSet, References};
use crate::problem::Problems;
use crate::render::volumes::{self, Volume};
use crate::render::{self, Inputs, Mount};

pub struct Desired<'a> {
    pub component: Component,
    pub spec: &'a BaseSpec,
    pub conf: Conf,
    pub inputs: Inputs,
    /// The inputs in the StatefulSet's record, if it has one that can be read.
    pub recorded: Option<Inputs>,
    /// The claim templates that are wanted and exist, or will.
    pub volumes: Vec<Volume<'a>>,
}

/// Reads the conf of `component`. Whatever would give defaults by accident blocks.
pub fn read_conf(
    component: Component,
    spec: &BaseSpec,
    references: &References,
    set: Option<&LiveSet>,
    problems: &mut Problems,
) -> Conf {
    let (none, field) = (Files::new(), component.field());
    let Some(name) = render::conf_config_map(spec) else {
        return conf::read(component, &none, &[], field, problems);
    };
    let origin = format!("{field}.configMapInfo: ConfigMap {name}");
    let main_file = conf::file_names(component)[0];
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
        component,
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
        .and_then(|record| record.inputs(&Inputs::default()));
    recorded.is_some_and(|inputs| inputs.conf.custom)
}

impl<'a> Desired<'a> {
    pub fn new(
        cluster: &'a DorisCluster,
        (component, spec): (Component, &'a BaseSpec),
        conf: Conf,
        query_port: u16,
        set: Option<&LiveSet>,
        problems: &mut Problems,
    ) -> Self {
        let settings = conf.settings.clone();
        let mut inputs = Inputs::new(
            cluster.name(),
            &cluster.spec,
            component,
            settings,
            query_port,
        );
        let mut volumes = volumes::wanted(component, spec, &conf, &inputs.shared, problems);
        let recorded = set.and_then(|set| set.record.as_ref()?.inputs(&inputs));
        match set {
            None => inputs.data = volumes.iter().map(|volume| volume.mount.clone()).collect(),
            Some(set) => {
                let templates: Vec<&str> = set
                    .claim_templates
                    .iter()
                    .map(|claim| &*claim.name)
                    .collect();
                let (mounted, spread) = match &recorded {
                    Some(recorded) => (recorded.data.clone(), recorded.spread_within_cluster),
                    None => as_found(set, &templates),
                };
                inputs.spread_within_cluster = spread;
                (volumes, inputs.data) = fit(
                    component,
                    volumes,
                    &templates,
                    &mounted,
                    &inputs.shared,
                    problems,
                );
            }
        }
        Self {
            component,
            spec,
            conf,
            inputs,
            recorded,
            volumes,
        }
    }
}

/// What only the template can tell of a StatefulSet that has no record: where its claims are
/// mounted, and whether it was we who made its anti-affinity.
fn as_found(set: &LiveSet, templates: &[&str]) -> (Vec<Mount>, bool) {
    let template: Value = serde_json::from_str(&set.template).unwrap_or_default();
    let mut mounted = mounts(&template);
    mounted.retain(|mount| templates.contains(&&*mount.name));
    let spread = "/spec/affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution\
                  /0/podAffinityTerm/labelSelector/matchExpressions/1";
    (mounted, template.pointer(spread).is_some())
}

/// The mounts of a template's Doris container.
pub fn mounts(template: &Value) -> Vec<Mount> {
    let mount = |mount: &Value| {
        Some(Mount {
            name: mount["name"].as_str()?.to_owned(),
            path: mount["mountPath"].as_str()?.to_owned(),
        })
    };
    let listed = template["spec"]["containers"][0]["volumeMounts"].as_array();
    listed.into_iter().flatten().filter_map(mount).collect()
}
