//! PodDisruptionBudgets: a drain takes one FE, one BE and one CN of a cluster at a time.
//!
//! One at a time keeps a majority of three or more followers, and a replica of every tablet that has
//! two. It also lets the pod of a one-pod component go, where a `minAvailable` would block for ever.

use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta, OwnerReference};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::Resource;

use crate::crd::{Component, DorisCluster};
use crate::names;

/// The components that get a budget. Brokers keep no data.
pub const COMPONENTS: [Component; 3] = [Component::Fe, Component::Be, Component::Cn];

pub fn spec(cluster: &str, component: Component) -> PodDisruptionBudgetSpec {
    PodDisruptionBudgetSpec {
        max_unavailable: Some(IntOrString::Int(1)),
        min_available: None,
        selector: Some(LabelSelector {
            match_labels: Some(names::selector(cluster, component)),
            match_expressions: None,
        }),
        // A pod that is down protects nothing, and must not hold up a drain.
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
    }
}

/// The budget of `component` in the DorisCluster that has the metadata `cluster`.
pub fn object(cluster: &ObjectMeta, component: Component) -> PodDisruptionBudget {
    let name = cluster.name.as_deref().unwrap_or_default();
    let owner = OwnerReference {
        api_version: DorisCluster::api_version(&()).into_owned(),
        kind: DorisCluster::kind(&()).into_owned(),
        name: name.to_owned(),
        uid: cluster.uid.clone().unwrap_or_default(),
        ..OwnerReference::default()
    };
    PodDisruptionBudget {
        metadata: ObjectMeta {
            name: Some(component.stateful_set(name)),
            namespace: cluster.namespace.clone(),
            labels: Some(names::labels(name, component.name())),
            owner_references: Some(vec![owner]),
            ..ObjectMeta::default()
        },
        spec: Some(spec(name, component)),
        status: None,
    }
}
