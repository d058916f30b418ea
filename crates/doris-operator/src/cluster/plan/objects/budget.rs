//! PodDisruptionBudgets: a drain takes one pod of each group at a time, and one of all BE pools.
//!
//! That keeps a majority of three or more followers, and a replica of every tablet that has two.
//! It also lets the pod of a one-pod group go, where a `minAvailable` would block for ever.

use k8s_openapi::api::policy::v1::PodDisruptionBudgetSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::core::{Selector, SelectorExt};
use serde_json::{Value, json};

use super::edit::Edit;
use super::manifests;
use crate::cluster::model::{Cluster, Group, Role, Size};
use crate::cluster::observe::{LiveBudget, Ownership, Snapshot};
use crate::cluster::plan::state::GroupState;
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names;
use crate::reason::Reason;

const KIND: ObjectKind = ObjectKind::PodDisruptionBudget;

/// The groups that the budget named after `group` is for.
fn members<'a>(cluster: &'a Cluster, group: &'a Group) -> Vec<&'a Group> {
    // The replicas of a tablet may lie in any pools, so the first BE group's budget covers all.
    let pools: Vec<_> = cluster
        .groups
        .iter()
        .filter(|it| it.role == Role::Be)
        .collect();
    match pools.first() {
        Some(first) if first.name == group.name => pools,
        _ if group.role == Role::Be || !group.role.has_budget() => Vec::new(),
        _ => vec![group],
    }
}

fn spec(covered: &[&Group]) -> PodDisruptionBudgetSpec {
    let mut selector = LabelSelector::default();
    match covered {
        [only] => selector.match_labels = Some(only.selector.clone()),
        pools => {
            selector.match_expressions = Some(vec![LabelSelectorRequirement {
                key: names::OWNER.to_owned(),
                operator: "In".to_owned(),
                values: Some(pools.iter().map(|pool| pool.set_name.clone()).collect()),
            }]);
        }
    }
    PodDisruptionBudgetSpec {
        max_unavailable: Some(IntOrString::Int(1)),
        min_available: None,
        selector: Some(selector),
        // A pod that is down protects nothing, and must not hold up a drain.
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
    }
}

fn manifest(cluster: &Cluster, group: &Group, covered: &[&Group]) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": manifests::metadata(cluster, &group.set_name, &group.labels),
        "spec": spec(covered),
    })
}

/// The budgets that a new cluster gets.
pub fn all(cluster: &Cluster) -> impl Iterator<Item = Value> {
    cluster.groups.iter().filter_map(|group| {
        let mut covered = members(cluster, group);
        covered.retain(|member| member.size != Size::Removed);
        (!covered.is_empty()).then(|| manifest(cluster, group, &covered))
    })
}

pub(super) fn write(
    cluster: &Cluster,
    snapshot: &Snapshot,
    state: &mut GroupState,
) -> Option<Write> {
    let group = state.group;
    let Some(budgets) = &snapshot.budgets else {
        let message = "the operator cannot list PodDisruptionBudgets, so it keeps none and a drain \
                       may take several pods at once; see the operator's log";
        state
            .problems
            .warn(Reason::BudgetsUnavailable, message.into());
        return None;
    };
    let mut covered = members(cluster, group);
    covered.retain(|member| {
        snapshot
            .own_set(cluster, &member.set_name)
            .is_some_and(|set| {
                // Kubernetes refuses to evict a pod that two budgets cover, so ours gives way.
                let covers = |other: &LiveBudget| {
                    let selector = || Selector::try_from(other.spec.selector.clone()?).ok();
                    let is_ours =
                        other.meta.name == group.set_name && !other.meta.is_foreign_to(cluster);
                    !is_ours
                        && !other.meta.is_owned_by_a_cluster()
                        && selector().is_some_and(|selector| selector.matches(&set.pod_labels))
                };
                (member.size != Size::Removed || set.replicas > 0)
                    && !budgets.values().any(|it| covers(it))
            })
    });
    let is_wanted = !covered.is_empty();
    let Some(live) = &state.live.budget else {
        let is_free = !budgets.contains_key(&group.set_name);
        return (is_wanted && is_free)
            .then(|| Write::create(KIND, manifest(cluster, group, &covered)));
    };
    if !is_wanted {
        let is_ours = live.meta.ownership(cluster) == Ownership::Ours;
        return (is_ours && !live.meta.deleting).then(|| Write::delete(KIND, &live.meta));
    }
    let mut edit = Edit::new(cluster, &live.meta, &group.labels);
    if live.spec != spec(&covered) {
        edit.set_spec(&json!(live.spec), &json!(spec(&covered)));
    }
    edit.finish(KIND)
}
