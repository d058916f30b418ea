//! PodDisruptionBudgets: a drain takes one pod of each group at a time.
//!
//! That keeps a majority of three or more followers, and a replica of every tablet that has two.
//! It also lets the pod of a one-pod group go, where a `minAvailable` would block for ever.

use k8s_openapi::api::policy::v1::PodDisruptionBudgetSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::core::{Selector, SelectorExt};
use serde_json::{Value, json};

use super::edit::Edit;
use super::manifests;
use crate::model::{Cluster, Group, Size};
use crate::observe::{LiveBudget, Ownership, Snapshot};
use crate::plan::state::GroupState;
use crate::plan::write::{ObjectKind, Write};

const KIND: ObjectKind = ObjectKind::PodDisruptionBudget;

fn spec(group: &Group) -> PodDisruptionBudgetSpec {
    PodDisruptionBudgetSpec {
        max_unavailable: Some(IntOrString::Int(1)),
        min_available: None,
        selector: Some(LabelSelector {
            match_labels: Some(group.selector.clone()),
            match_expressions: None,
        }),
        // A pod that is down protects nothing, and must not hold up a drain.
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
    }
}

pub fn manifest(cluster: &Cluster, group: &Group) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": manifests::metadata(cluster, &group.set_name, &group.labels),
        "spec": spec(group),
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
        state.problems.warn("BudgetsUnavailable", message.into());
        return None;
    };
    let is_wanted = state.set().is_some_and(|set| {
        // Kubernetes refuses to evict a pod that two budgets cover, so ours gives way.
        let covers = |other: &LiveBudget| {
            let selector = || Selector::try_from(other.spec.selector.clone()?).ok();
            !other.meta.is_owned_by_a_cluster()
                && other.meta.name != group.set_name
                && selector().is_some_and(|selector| selector.matches(&set.pod_labels))
        };
        group.role.has_budget()
            && (group.size != Size::Removed || set.replicas > 0)
            && !budgets.values().any(|other| covers(other))
    });
    let Some(live) = &state.live.budget else {
        let is_free = !budgets.contains_key(&group.set_name);
        return (is_wanted && is_free).then(|| Write::create(KIND, manifest(cluster, group)));
    };
    if !is_wanted {
        let is_ours = live.meta.ownership(cluster) == Ownership::Ours;
        return (is_ours && !live.meta.deleting).then(|| Write::delete(KIND, &live.meta));
    }
    let mut edit = Edit::new(cluster, &live.meta, &group.labels);
    if live.spec != spec(group) {
        edit.set_spec(&json!(live.spec), &json!(spec(group)));
    }
    edit.finish(KIND)
}
