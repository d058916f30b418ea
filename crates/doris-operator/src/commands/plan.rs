//! `plan`: what the operator would do to each live cluster. It only reads.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use common::{Key, printable, process};
use jiff::Timestamp;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};

use crate::api::DorisCluster;
use crate::api::disaggregated::DorisDisaggregatedCluster;
use crate::cluster::kinds::{ClusterKind, Raw, Stored};
use crate::cluster::observe::{Observation, live};
use crate::cluster::plan::{self, Plan};
use crate::passwords::model::generated_name;

#[derive(clap::Args)]
pub struct Args {
    /// Look only at this namespace [default: all]
    #[arg(short, long)]
    namespace: Option<String>,
}

#[derive(Default)]
struct Totals {
    installed_kinds: usize,
    clusters: usize,
    disturbed: usize,
    unknown_fields: usize,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (client, mut totals) = (process::connect().await?, Totals::default());
    print::<DorisCluster>(&client, &args, &mut totals).await?;
    print::<DorisDisaggregatedCluster>(&client, &args, &mut totals).await?;
    let Totals {
        installed_kinds,
        clusters,
        disturbed,
        unknown_fields,
    } = totals;
    ensure!(
        installed_kinds > 0,
        "the DorisCluster CRD is not installed, so there is no cluster to plan for"
    );
    process::print(&format!(
        "Clusters: {clusters}. With pods that would restart: {disturbed}.\n"
    ))?;
    ensure!(
        unknown_fields == 0,
        "this operator does not know {unknown_fields} of the fields in use, and its CRD would drop them: remove them first"
    );
    Ok(())
}

async fn print<K: ClusterKind>(
    client: &Client,
    args: &Args,
    totals: &mut Totals,
) -> anyhow::Result<()> {
    let api = match &args.namespace {
        Some(namespace) => Api::<Raw<K>>::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    };
    let listed = match api.list(&ListParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => return Ok(()),
        listed => listed.with_context(|| format!("cannot list {}s", K::kind(&())))?,
    };
    totals.installed_kinds += 1;
    let mut by_namespace: BTreeMap<String, Vec<Stored<K>>> = BTreeMap::new();
    for raw in listed {
        let namespace = raw.namespace().unwrap_or_default();
        by_namespace
            .entry(namespace)
            .or_default()
            .push(Stored::of(raw));
    }
    let schema = K::spec_schema();
    for (namespace, found) in by_namespace {
        let snapshot = live::snapshot(client, &namespace).await?;
        for stored in found {
            let unknown = stored.unknown_fields(&schema);
            let (spec, meta) = (stored.spec(), stored.meta);
            let (mut lines, restarting) = match spec {
                Err(why) => (vec![format!("blocked: {why}")], Vec::new()),
                Ok(_) if meta.deletion_timestamp.is_some() => {
                    (vec!["it is being deleted".into()], Vec::new())
                }
                Ok(spec) => {
                    let mut snapshot = snapshot.clone();
                    snapshot.references =
                        live::references(client, &namespace, K::needs(&Key::of(&meta).name, &spec))
                            .await?;
                    let observation = Observation::new(K::model(&meta, &spec, &snapshot), snapshot);
                    describe(&plan::plan(&observation, Timestamp::now()))
                }
            };
            totals.unknown_fields += unknown.len();
            lines.extend(
                unknown
                    .iter()
                    .map(|field| format!("unknown field: {field}")),
            );
            let verdict = match &restarting[..] {
                [] => "no pod would restart".to_owned(),
                groups => format!("pods would restart: {}", printable(&groups.join(", "))),
            };
            let lines: String = lines
                .iter()
                .map(|line| format!("  {}\n", printable(line)))
                .collect();
            process::print(&format!("{}: {verdict}\n{lines}", Key::of(&meta)))?;
            totals.clusters += 1;
            totals.disturbed += usize::from(!restarting.is_empty());
        }
    }
    Ok(())
}

/// A line for each write and problem, and the groups whose pods would restart.
fn describe(plan: &Plan) -> (Vec<String>, Vec<String>) {
    let mut lines: Vec<String> = (plan.writes.iter())
        .map(|(_, write)| format!("{:?} {}: {}", write.kind, write.name, write.summary))
        .collect();
    if plan.cluster().lacks_passwords {
        lines.insert(
            0,
            format!("Secret {}: create", generated_name(plan.cluster().name())),
        );
    }
    let mut restarting = Vec::new();
    for state in plan.groups.iter().filter(|state| !state.is_frozen()) {
        let name = &state.group.set_name;
        let Some(set) = state.set() else {
            if let Some(first) = state.group.starts_after.filter(|_| state.waits_to_start) {
                let first = plan.groups[first].group.role;
                lines.push(format!("StatefulSet {name}: create once {first} is ready"));
            }
            continue;
        };
        let (live, wanted) = (set.replicas, state.wanted_replicas());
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
        let pods = &state.live.pods;
        let outdated = pods
            .iter()
            .filter(|pod| {
                set.revision
                    .as_ref()
                    .is_some_and(|r| (*r != pod.revision) != is_edited)
            })
            .count();
        let half_drained = state.half_drained_pod();
        if let Some(pod) = half_drained {
            let pod = &pod.name;
            lines.push(format!(
                "StatefulSet {name}: restart {pod}, which Apache's operator was draining"
            ));
        }
        if outdated > 0 {
            lines.push(format!(
                "StatefulSet {name}: restart {outdated} pods that have another template"
            ));
        }
        if state.held {
            lines.push(format!("StatefulSet {name}: a new pod template waits for its turn in the upgrade, or is refused"));
        }
        if state.restarts || state.held || outdated > 0 || half_drained.is_some() {
            restarting.push(state.group.title());
        }
    }
    if plan.cluster().paused {
        lines.insert(
            0,
            "spec.paused is set, so none of this would be done yet".to_owned(),
        );
    }
    let severity = |blocks| if blocks { "blocked" } else { "warning" };
    lines.extend(
        plan.problems()
            .iter()
            .map(|problem| format!("{}: {}", severity(problem.blocks), problem.message)),
    );
    if lines.is_empty() {
        lines.push("nothing to change".to_owned());
    }
    (lines, restarting)
}
