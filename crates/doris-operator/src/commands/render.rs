//! `render`: the objects that manifests would make, with no cluster at hand.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use common::{Key, manifest, printable, process};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::ObjectMeta;
use serde::Deserialize;
use serde_json::Value;

use crate::api::disaggregated::DorisDisaggregatedCluster;
use crate::api::{DorisCluster, Findings};
use crate::cluster::kinds::{ClusterKind, Raw, Stored};
use crate::cluster::model::Role;
use crate::cluster::observe::{
    Files, Needs, Observation, References, SecretData, Snapshot, conf_files,
};
use crate::cluster::plan::objects::budget;
use crate::cluster::plan::{self, Action};
use crate::doris::users::{ADMIN, ROOT};
use crate::names;
use crate::passwords::model::{MANAGER, generated_name};
use crate::problem::Problems;
use crate::reason::Reason;

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON with clusters, the ConfigMaps of their conf files, and the Secret of `tls`; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Default)]
struct Rendered {
    clusters: usize,
    objects: Vec<Value>,
    budgets: Vec<Value>,
    problems: Problems,
}

type ConfigMaps = BTreeMap<Key, Arc<Files>>;

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (documents, mut config_maps) = (manifest::read(&args.files)?, ConfigMaps::new());
    for document in documents.iter().filter(|it| it["kind"] == "ConfigMap") {
        let name = &document["metadata"]["name"];
        let map = ConfigMap::deserialize(document).ok();
        let map = map.with_context(|| {
            format!("ConfigMap {name} is malformed: its values must be strings")
        })?;
        config_maps.insert(Key::of(&map.metadata), Arc::new(conf_files(map)));
    }
    let mut rendered = Rendered::default();
    render::<DorisCluster>(&documents, &config_maps, &mut rendered)?;
    render::<DorisDisaggregatedCluster>(&documents, &config_maps, &mut rendered)?;
    ensure!(
        rendered.clusters > 0,
        "the files hold no DorisCluster or DorisDisaggregatedCluster"
    );
    for problem in rendered.problems.warnings() {
        eprintln!("warning: {}", printable(&problem.message));
    }
    let errors: Vec<&str> = rendered
        .problems
        .blocking()
        .map(|it| &*it.message)
        .collect();
    ensure!(errors.is_empty(), "{}", printable(&errors.join(". ")));
    process::print(&manifest::to_yaml(
        &[rendered.objects, rendered.budgets].concat(),
    )?)
}

/// Adds what the clusters of kind `K` make, and what is wrong with them.
fn render<K: ClusterKind>(
    documents: &[Value],
    config_maps: &ConfigMaps,
    all: &mut Rendered,
) -> anyhow::Result<()> {
    let (kind, schema) = (K::kind(&()), K::spec_schema());
    for document in documents.iter().filter(|it| it["kind"] == *kind) {
        let raw = Raw::<K>::deserialize(document).ok();
        let stored = Stored::of(raw.with_context(|| format!("a {kind}'s metadata is malformed"))?);
        let (spec, meta) = (stored.spec(), stored.meta);
        let name = meta
            .name
            .as_deref()
            .with_context(|| format!("a {kind} has no metadata.name"))?;
        let spec = spec.map_err(|why| anyhow!("{}", printable(&format!("{name}: {why}"))))?;

        let (mut findings, mut problems) = (Findings::default(), Problems::default());
        findings.check("spec", &document["spec"], &schema);
        for field in findings.dropped {
            problems.warn(
                Reason::FieldIgnored,
                format!("{field}: there is no such field"),
            );
        }
        (findings.refused.into_iter()).for_each(|why| problems.block(Reason::InvalidSpec, why));
        let mut snapshot = Snapshot::default();
        snapshot.budgets = Some(BTreeMap::new());
        let namespace = Key::of(&meta).namespace;
        snapshot.references = references::<K>(name, &spec, &namespace, config_maps);
        let secrets = documents.iter().filter(|it| it["kind"] == "Secret");
        (snapshot.references.secrets).extend(secrets.filter_map(secret_data));
        let mut cluster = K::model(&meta, &spec, &snapshot);
        if cluster.lacks_passwords {
            let passwords =
                [ROOT, ADMIN, MANAGER].map(|user| (user.to_owned(), b"unknown".to_vec()));
            (snapshot.references.secrets).insert(generated_name(name), Arc::new(passwords.into()));
            cluster = K::model(&meta, &spec, &snapshot);
        }
        if meta.namespace.is_none() && cluster.groups.iter().any(|it| it.role == Role::MetaService)
        {
            let message = "metadata.namespace: it is not set, so the addresses and CLUSTER_ID that are printed are for the namespace default";
            problems.warn(Reason::NoNamespace, message.into());
            let namespace = Some("default".to_owned());
            cluster = K::model(
                &ObjectMeta {
                    namespace,
                    ..meta.clone()
                },
                &spec,
                &snapshot,
            );
            cluster.meta.namespace = None;
        }
        (cluster.groups.iter_mut()).for_each(|group| group.starts_after = None);
        let observation = Observation::new(cluster, snapshot);
        let plan = plan::plan(&observation, Timestamp::now());
        // Without a cluster there is no telling whether a shared claim exists.
        problems
            .extend((plan.problems().into_iter()).filter(|it| it.reason != Reason::CheckSharePVC));
        for mut problem in problems {
            problem.message = format!("{name}: {}", problem.message);
            all.problems.add(problem);
        }
        (all.budgets).extend(budget::all(&observation.cluster).map(without_bookkeeping));
        for (_, write) in plan.writes {
            if let Action::Create(object) = write.action {
                all.objects.push(without_bookkeeping(object));
            }
        }
        all.clusters += 1;
    }
    Ok(())
}

/// Only the ConfigMaps with conf files shape the objects. The rest is taken to exist.
fn references<K: ClusterKind>(
    name: &str,
    spec: &K::Spec,
    namespace: &str,
    given: &ConfigMaps,
) -> References {
    let mut needs = K::needs(name, spec).checked();
    needs.secret_data.remove(&generated_name(name));
    // Every Secret is taken to hold a password that agrees with the spec's.
    let password = Some(K::password(spec)).filter(|it| !it.is_empty());
    let secret = [("password".to_owned(), password.unwrap_or("unknown").into())];
    let config_map = |name: String| {
        // A manifest with no namespace goes wherever it is applied.
        let wanted = Needs::key(namespace, &name);
        let fits = |key: &Key| {
            key.name == wanted.name && (key.namespace.is_empty() || wanted.namespace.is_empty())
        };
        let found = given.get(&wanted);
        let found = found.or_else(|| {
            given
                .iter()
                .find(|(key, _)| fits(key))
                .map(|(_, files)| files)
        });
        let holds_conf = needs.conf.contains(&name);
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
            .iter()
            .cloned()
            .filter_map(config_map)
            .collect(),
        secrets: needs
            .secrets
            .into_iter()
            .chain(needs.secret_data)
            .map(|name| (name, Arc::new(secret.clone().into())))
            .collect(),
    }
}

fn secret_data(document: &Value) -> Option<(String, Arc<SecretData>)> {
    let secret = Secret::deserialize(document).ok()?;
    let bytes = (secret.data.into_iter().flatten()).map(|(key, value)| (key, value.0));
    let texts = (secret.string_data.into_iter().flatten()).map(|(key, text)| (key, text.into()));
    Some((
        secret.metadata.name?,
        Arc::new(bytes.chain(texts).collect()),
    ))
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
