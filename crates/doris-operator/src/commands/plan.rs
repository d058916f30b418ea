//! `plan`: what the operator would do to each live cluster. It only reads.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use anyhow::{Context, bail};
use common::{Key, process};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::ListParams;
use kube::core::PartialObjectMeta;
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::crd::{Component, DorisCluster};
use crate::decide::{Plan, decide, own_set, wanted_replicas};
use crate::live::*;
use crate::render::budget;
use crate::{disaggregated, login};

#[derive(clap::Args)]
pub struct Args {
    /// Look only at this namespace [default: all]
    #[arg(short, long)]
    namespace: Option<String>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let client = process::connect().await?;
    let api = match &args.namespace {
        Some(namespace) => Api::<RawCluster>::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    };
    let listed = match api.list(&ListParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => {
            bail!("the DorisCluster CRD is not installed, so there is no cluster to plan for")
        }
        listed => listed.context("cannot list DorisClusters")?,
    };
    let mut by_namespace: BTreeMap<String, Vec<LiveCluster>> = BTreeMap::new();
    for raw in listed {
        by_namespace
            .entry(raw.namespace().unwrap_or_default())
            .or_default()
            .push(LiveCluster::of(raw));
    }
    let (mut clusters, mut disturbed) = (0, 0);
    for (namespace, found) in by_namespace {
        let snapshot = snapshot(&client, &namespace).await?;
        let name_only = |_: PartialObjectMeta<PodDisruptionBudget>| Some(());
        let budgets = list(&client, &namespace, &ListParams::default(), name_only).await?;
        for LiveCluster {
            cluster,
            unreadable,
        } in found
        {
            let (lines, restarting) = match unreadable {
                Some(why) => (vec![format!("blocked: {why}")], Vec::new()),
                None if cluster.metadata.deletion_timestamp.is_some() => {
                    (vec!["it is being deleted".into()], Vec::new())
                }
                None => {
                    let references =
                        references(&client, &namespace, Needs::of(&cluster.spec)).await?;
                    describe(
                        &cluster,
                        &World::look(cluster.name(), &snapshot, &references),
                        &budgets,
                    )
                }
            };
            let verdict = match &restarting[..] {
                [] => "no pod would restart".to_owned(),
                components => format!("pods would restart: {}", components.join(", ")),
            };
            let lines: String = lines.iter().map(|line| format!("  {line}\n")).collect();
            process::print(&format!(
                "{}: {verdict}\n{lines}",
                Key::of(&cluster.metadata)
            ))?;
            clusters += 1;
            disturbed += usize::from(!restarting.is_empty());
        }
    }
    if let Some(warning) = disaggregated::warning(&client, args.namespace.as_slice()).await {
        process::print(&format!("warning: {warning}\n"))?;
    }
    process::print(&format!(
        "Clusters: {clusters}. With pods that would restart: {disturbed}.\n"
    ))
}

/// A line for each change and problem, and the components whose pods would restart.
fn describe(
    cluster: &DorisCluster,
    world: &World,
    budgets: &ByName<()>,
) -> (Vec<String>, Vec<String>) {
    let Plan {
        changes,
        mut problems,
        components,
    } = decide(cluster, world, Timestamp::now(), true);
    let fe = components
        .get(&Component::Fe)
        .and_then(|fe| fe.conf.as_ref());
    let _ = login::resolve(
        cluster,
        fe.map(|conf| &conf.settings),
        world.references,
        &mut problems,
    );
    let mut lines: Vec<String> = changes
        .iter()
        .map(|change| format!("{:?} {}: {}", change.kind, change.name, change.summary))
        .collect();
    let mut restarting = Vec::new();
    for (&component, verdict) in components.iter().filter(|(_, verdict)| !verdict.frozen) {
        let name = component.stateful_set(cluster.name());
        let Some(set) = own_set(cluster, world, component) else {
            lines.extend(
                verdict
                    .waits_for_fe
                    .then(|| format!("StatefulSet {name}: create once FE is ready")),
            );
            continue;
        };
        if budget::COMPONENTS.contains(&component) && !budgets.contains_key(&name) {
            lines.push(format!(
                "PodDisruptionBudget {name}: create, unless another covers its pods"
            ));
        }
        let (live, wanted) = (set.replicas, wanted_replicas(cluster, component, Some(set)));
        if wanted != live {
            let terms = if wanted < live {
                ", as far as Doris allows"
            } else {
                ""
            };
            lines.push(format!(
                "StatefulSet {name}: scale from {live} to {wanted} pods{terms}"
            ));
        }
        // Undoing a manual edit brings back the revision that the pods may still have.
        let is_edited = set
            .record
            .as_ref()
            .is_some_and(|record| record.template != set.template);
        let pods = &world.of(component).pods;
        let outdated = pods
            .iter()
            .filter(|pod| {
                set.revision
                    .as_ref()
                    .is_some_and(|r| (*r != pod.revision) != is_edited)
            })
            .count();
        if outdated > 0 {
            lines.push(format!(
                "StatefulSet {name}: restart {outdated} pods that have another template"
            ));
        }
        if verdict.held {
            lines.push(format!("StatefulSet {name}: a new pod template waits for its turn in the upgrade, or is refused"));
        }
        if verdict.restarts || verdict.held || outdated > 0 {
            restarting.push(component.to_string());
        }
    }
    if cluster.spec.paused {
        lines.insert(
            0,
            "spec.paused is set, so none of this would be done yet".to_owned(),
        );
    }
    let severity = |blocks| if blocks { "blocked" } else { "warning" };
    lines.extend(
        problems
            .iter()
            .map(|problem| format!("{}: {}", severity(problem.blocks), problem.message)),
    );
    if lines.is_empty() {
        lines.push("nothing to change".to_owned());
    }
    (lines, restarting)
}

async fn snapshot(client: &Client, namespace: &str) -> anyhow::Result<Snapshot> {
    let all = ListParams::default();
    Ok(Snapshot {
        sets: list(client, namespace, &all, |wire| LiveSet::of(wire, None)).await?,
        services: list(client, namespace, &all, LiveService::of).await?,
        autoscalers: list(client, namespace, &all, LiveAutoscaler::of).await?,
        claims: list(client, namespace, &all, LiveClaim::of).await?,
        pods: list(
            client,
            namespace,
            &all.clone().labels(POD_SELECTOR),
            LivePod::of,
        )
        .await?,
    })
}

async fn list<K, V>(
    client: &Client,
    namespace: &str,
    params: &ListParams,
    summarize: fn(K) -> Option<V>,
) -> anyhow::Result<ByName<V>>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + DeserializeOwned
        + Debug,
{
    let listed = Api::<K>::namespaced(client.clone(), namespace)
        .list(params)
        .await;
    let listed =
        listed.with_context(|| format!("cannot list {} in {namespace}", K::plural(&())))?;
    Ok(listed
        .into_iter()
        .filter_map(|object| Some((object.name_any(), Arc::new(summarize(object)?))))
        .collect())
}

async fn references(client: &Client, namespace: &str, needs: Needs) -> anyhow::Result<References> {
    let (reader, mut found) = (Reader::new(client, namespace), References::default());
    for name in needs.config_maps {
        found.config_maps.extend(
            reader
                .config_map(name.clone())
                .await?
                .map(|files| (name, Arc::new(files))),
        );
    }
    for name in needs.secrets {
        found.secrets.extend(
            reader
                .secret_exists(name.clone())
                .await?
                .map(|data| (name, Arc::new(data))),
        );
    }
    for name in needs.secret_data {
        found.secrets.extend(
            reader
                .secret(name.clone())
                .await?
                .map(|data| (name, Arc::new(data))),
        );
    }
    Ok(found)
}
