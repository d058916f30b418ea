//! `render`: the objects that manifests would make, with no cluster at hand.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use common::{Key, manifest, process};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Deserialize;
use serde_json::Value;

use crate::conf::Files;
use crate::crd::{Component, DorisCluster, definition};
use crate::decide::{Action, Kind, decide};
use crate::live::{LiveCluster, Needs, RawCluster, References, Snapshot, World, conf_files};
use crate::names;
use crate::problem::Problems;
use crate::render::{self, budget};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON with DorisClusters and the ConfigMaps of their conf files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (objects, problems) = objects(&manifest::read(&args.files)?)?;
    for problem in problems.warnings() {
        eprintln!("warning: {}", problem.message);
    }
    let errors: Vec<&str> = problems
        .blocking()
        .map(|problem| &*problem.message)
        .collect();
    ensure!(errors.is_empty(), "{}", errors.join(". "));
    process::print(&manifest::to_yaml(&objects)?)
}

/// What the clusters among `documents` make, and what is wrong with them.
fn objects(documents: &[Value]) -> anyhow::Result<(Vec<Value>, Problems)> {
    let of_kind = |kind: &'static str| {
        documents
            .iter()
            .filter(move |document| document["kind"] == kind)
    };
    let mut config_maps = BTreeMap::new();
    for document in of_kind("ConfigMap") {
        let map = ConfigMap::deserialize(document).ok();
        let map = map.with_context(|| {
            format!(
                "ConfigMap {} is malformed: its values must be strings",
                document["metadata"]["name"]
            )
        })?;
        config_maps.insert(Key::of(&map.metadata), Arc::new(conf_files(map)));
    }
    ensure!(
        of_kind("DorisCluster").next().is_some(),
        "the files hold no DorisCluster"
    );
    let (mut objects, mut budgets, mut problems) = (Vec::new(), Vec::new(), Problems::default());
    let crd = definition();
    for document in of_kind("DorisCluster") {
        let raw = RawCluster::deserialize(document)
            .ok()
            .context("a DorisCluster's metadata is malformed")?;
        let LiveCluster {
            cluster,
            unreadable,
        } = LiveCluster::of(raw);
        let name = cluster.name();
        ensure!(!name.is_empty(), "a DorisCluster has no metadata.name");
        if let Some(why) = unreadable {
            bail!("{name}: {why}");
        }
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        for field in unknown_fields("spec", &document["spec"], schema) {
            problems.warn(
                "FieldIgnored",
                format!("{name}: {field}: there is no such field"),
            );
        }
        let (nothing, references) = (Snapshot::default(), references(&cluster, &config_maps));
        let plan = decide(
            &cluster,
            &World::look(name, &nothing, &references),
            Timestamp::now(),
            false,
        );
        // Without a cluster there is no telling whether a shared claim exists.
        for mut problem in plan
            .problems
            .into_iter()
            .filter(|problem| problem.reason != "CheckSharePVC")
        {
            problem.message = format!("{name}: {}", problem.message);
            problems.add(problem);
        }
        for change in plan.changes {
            if change.kind == Kind::StatefulSet && budget::COMPONENTS.contains(&change.component) {
                let budget = budget::object(&cluster.metadata, change.component);
                budgets.push(without_bookkeeping(serde_json::to_value(budget)?));
            }
            if let Action::Create(object) = change.action {
                objects.push(without_bookkeeping(object));
            }
        }
    }
    Ok(([objects, budgets].concat(), problems))
}

/// What the API server would drop or refuse, and the decoder passes over.
fn unknown_fields(path: &str, value: &Value, schema: &Value) -> Vec<String> {
    match (value, schema.get("properties")) {
        (Value::Array(items), _) => (0..)
            .zip(items)
            .flat_map(|(index, item)| {
                unknown_fields(&format!("{path}[{index}]"), item, &schema["items"])
            })
            .collect(),
        (Value::Object(fields), Some(known)) => fields
            .iter()
            .flat_map(|(name, field)| match known.get(name) {
                Some(schema) => unknown_fields(&format!("{path}.{name}"), field, schema),
                None => vec![format!("{path}.{name}")],
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Only the ConfigMaps with conf files shape the objects. The rest is taken to exist.
fn references(cluster: &DorisCluster, given: &BTreeMap<Key, Arc<Files>>) -> References {
    let (needs, namespace) = (
        Needs::of(&cluster.spec),
        Key::of(&cluster.metadata).namespace,
    );
    let specs = || {
        Component::ALL
            .into_iter()
            .filter_map(|component| cluster.spec.component(component))
    };
    let config_map = |name: String| {
        // A manifest with no namespace goes wherever it is applied.
        let fits =
            |key: &Key| key.name == name && (key.namespace.is_empty() || namespace.is_empty());
        let found = given.get(&Key::new(&namespace, &name));
        let found = found.or_else(|| {
            given
                .iter()
                .find(|(key, _)| fits(key))
                .map(|(_, files)| files)
        });
        let holds_conf = specs().any(|spec| render::conf_config_map(spec) == Some(&name));
        Some((
            name,
            found
                .cloned()
                .or_else(|| (!holds_conf).then(Arc::default))?,
        ))
    };
    References {
        config_maps: needs
            .config_maps
            .into_iter()
            .filter_map(config_map)
            .collect(),
        secrets: needs
            .secrets
            .into_iter()
            .chain(needs.secret_data)
            .map(|name| (name, Arc::default()))
            .collect(),
    }
}

fn without_bookkeeping(mut object: Value) -> Value {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("ownerReferences");
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove(names::APPLIED);
        }
        metadata.retain(|_, value| value.as_object().is_none_or(|fields| !fields.is_empty()));
    }
    object
}
