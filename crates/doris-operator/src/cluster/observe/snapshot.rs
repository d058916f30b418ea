//! One look at the objects that may belong to one cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::meta::Meta;
use super::objects::{LiveAutoscaler, LiveBudget, LiveClaim, LiveService};
use super::pod::LivePod;
use super::references::References;
use super::stateful_set::LiveSet;
use crate::cluster::model::{Cluster, Group};

pub type ByName<V> = BTreeMap<String, Arc<V>>;
type FindClaim = dyn Fn(&str) -> Option<Arc<LiveClaim>> + Send + Sync;

/// A snapshot has at least the objects whose names start with the cluster's, whoever owns them.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub sets: ByName<LiveSet>,
    pub services: ByName<LiveService>,
    pub autoscalers: ByName<LiveAutoscaler>,
    pub pods: ByName<LivePod>,
    /// The claims that have the labels of such a StatefulSet.
    pub claims: ByName<LiveClaim>,
    /// The cluster's budgets, and those of its namespace that no cluster owns. `None` if budgets cannot
    /// be listed.
    pub budgets: Option<ByName<LiveBudget>>,
    pub references: References,
    /// Finds any claim of the namespace.
    pub(super) find_claim: Option<Arc<FindClaim>>,
}

/// One group's objects. Those that belong to someone else are left out.
#[derive(Clone, Default)]
pub struct GroupObjects {
    pub set: Option<Arc<LiveSet>>,
    pub services: Vec<Arc<LiveService>>,
    pub autoscaler: Option<Arc<LiveAutoscaler>>,
    pub budget: Option<Arc<LiveBudget>>,
    /// The group's pods, by ordinal. With no StatefulSet, only those that the next one will take in.
    pub pods: Vec<Arc<LivePod>>,
    pub claims: Vec<Arc<LiveClaim>>,
}

impl Snapshot {
    pub fn claim(&self, name: &str) -> Option<Arc<LiveClaim>> {
        let known = self.claims.get(name).cloned();
        known.or_else(|| self.find_claim.as_ref()?(name))
    }

    /// The StatefulSet called `name`, unless it is someone else's.
    pub fn own_set(&self, cluster: &Cluster, name: &str) -> Option<&Arc<LiveSet>> {
        let set = self.sets.get(name);
        set.filter(|set| !set.meta.is_foreign_to(cluster))
    }

    /// The pods that are named after the StatefulSet `set`.
    pub fn pods_of<'a>(&'a self, set: &'a str) -> impl Iterator<Item = &'a Arc<LivePod>> {
        let named = self.pods.range(format!("{set}-")..format!("{set}."));
        named
            .map(|(_, pod)| pod)
            .filter(move |pod| pod.set() == set)
    }

    pub fn of(&self, cluster: &Cluster, group: &Group) -> GroupObjects {
        let is_own = |meta: &Meta| !meta.is_foreign_to(cluster);
        let name = &group.set_name;
        let set = self.own_set(cluster, name).cloned();
        let pods = self.pods_of(name).filter(|pod| set.is_some() || pod.orphan);
        let mut pods: Vec<_> = pods.cloned().collect();
        pods.sort_by_key(|pod| pod.ordinal);
        let services = (group.service_names()).filter_map(|name| self.services.get(name));
        let autoscaler = self.autoscalers.get(&group.autoscaler_name());
        let budget = self.budgets.as_ref().and_then(|all| all.get(name));
        let claims = self.claims.values();
        GroupObjects {
            set,
            services: services.filter(|it| is_own(&it.meta)).cloned().collect(),
            autoscaler: autoscaler.filter(|it| is_own(&it.meta)).cloned(),
            budget: budget.filter(|it| is_own(&it.meta)).cloned(),
            pods,
            claims: (claims.filter(|claim| claim.meta.has_labels(&group.selector)))
                .cloned()
                .collect(),
        }
    }
}

impl GroupObjects {
    pub fn pod(&self, ordinal: u32) -> Option<&LivePod> {
        let index = self.pods.binary_search_by_key(&ordinal, |pod| pod.ordinal);
        Some(&self.pods[index.ok()?])
    }

    /// The pods that run an earlier template, as far as the StatefulSet controller has told.
    pub fn outdated(&self) -> impl Iterator<Item = &LivePod> {
        self.pods.iter().map(Arc::as_ref).filter(|pod| {
            self.set.as_ref().is_some_and(|set| {
                let revision = set.revision.as_ref();
                pod.ordinal < set.replicas && revision.is_some_and(|it| *it != pod.revision)
            })
        })
    }

    /// Whether a rollout is due, or has begun and not ended.
    pub fn is_rolling(&self) -> bool {
        let set = self.set.as_ref();
        set.is_some_and(|set| set.operation.rollout.is_some()) || self.outdated().next().is_some()
    }
}
