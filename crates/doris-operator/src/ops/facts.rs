//! What Kubernetes says of a cluster, cut down to what the planner reads.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Pod, PodSpec, PodStatus};
use kube::api::ObjectMeta;

use super::memo::Memo;
use super::version;
pub(super) use crate::crd::Component as Role;

/// A DorisCluster and its children.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub meta: ObjectMeta,
    pub paused: bool,
    /// Every role that is in the spec or still has a StatefulSet.
    pub components: BTreeMap<Role, Component>,
}

impl Cluster {
    pub(super) fn name(&self) -> &str {
        self.meta.name.as_deref().unwrap_or_default()
    }

    pub(super) fn namespace(&self) -> &str {
        self.meta.namespace.as_deref().unwrap_or_default()
    }

    pub(super) fn set_name(&self, role: Role) -> String {
        role.stateful_set(self.name())
    }

    pub(super) fn pod_name(&self, role: Role, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.set_name(role))
    }

    /// A component that has a StatefulSet, with it.
    pub(super) fn running(&self, role: Role) -> Option<(&Component, &SetFacts)> {
        let component = self.components.get(&role)?;
        Some((component, component.set.as_ref()?))
    }
}

/// How many pods the spec asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Replicas(u32),
    Autoscaled { max: u32 },
    Removed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    pub wanted: Wanted,
    /// The image that the template has or is due to get. An adopted one may lack the spec's.
    pub image: String,
    pub set: Option<SetFacts>,
    pub pods: Vec<PodFacts>,
    pub claims: Vec<ClaimFacts>,
    /// Its spec is invalid or not applied yet, so it is neither scaled nor restarted.
    pub frozen: bool,
    /// `deleteClaimsOnScaleIn`. FE's claims are deleted without it.
    pub delete_claims: bool,
}

impl Component {
    pub(super) fn pod(&self, ordinal: u32) -> Option<&PodFacts> {
        self.pods.iter().find(|pod| pod.ordinal == ordinal)
    }

    /// The size to reach from `replicas`.
    pub(super) fn target(&self, replicas: u32) -> u32 {
        match self.wanted {
            Wanted::Replicas(wanted) => wanted,
            Wanted::Autoscaled { max } => replicas.min(max),
            Wanted::Removed => 0,
        }
    }

    /// Whether a rollout is due, or has begun and not ended.
    pub(super) fn is_rolling(&self) -> bool {
        let begun = self
            .set
            .as_ref()
            .is_some_and(|set| set.memo.rollout.is_some());
        begun || self.outdated().next().is_some()
    }

    /// The pods that run an earlier template, as far as the StatefulSet controller has told.
    pub(super) fn outdated(&self) -> impl Iterator<Item = &PodFacts> {
        self.pods.iter().filter(|pod| {
            self.set.as_ref().is_some_and(|set| {
                pod.ordinal < set.replicas
                    && set
                        .revision
                        .as_ref()
                        .is_some_and(|revision| *revision != pod.revision)
            })
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SetFacts {
    pub replicas: u32,
    pub(super) uid: String,
    pub(super) resource_version: String,
    pub(super) image: String,
    /// The revision of its template. `None` until its controller has seen the last edit.
    pub(super) revision: Option<String>,
    /// The names of its claim templates.
    pub(super) claim_templates: Vec<String>,
    pub(super) pod_labels: BTreeMap<String, String>,
    pub(super) memo: Memo,
}

impl SetFacts {
    pub fn of(set: &StatefulSet) -> Self {
        let Some(spec) = &set.spec else {
            return Self::default();
        };
        let status = set.status.as_ref();
        let template = &spec.template;
        Self {
            replicas: spec.replicas.unwrap_or(1).try_into().unwrap_or(0),
            uid: set.metadata.uid.clone().unwrap_or_default(),
            resource_version: set.metadata.resource_version.clone().unwrap_or_default(),
            image: main_image(template.spec.as_ref()).to_owned(),
            revision: status
                .filter(|status| status.observed_generation >= set.metadata.generation)
                .and_then(|status| status.update_revision.clone()),
            claim_templates: (spec.volume_claim_templates.iter().flatten())
                .map(|claim| claim.metadata.name.clone().unwrap_or_default())
                .collect(),
            pod_labels: template
                .metadata
                .as_ref()
                .and_then(|meta| meta.labels.clone())
                .unwrap_or_default(),
            memo: Memo::of(&set.metadata),
        }
    }

    /// Whether a pod's data outlives the pod.
    pub(super) fn is_persistent(&self) -> bool {
        !self.claim_templates.is_empty()
    }

    /// The size under which an autoscaler would remove a CN that holds tablets.
    pub fn floor(&self) -> i32 {
        self.memo.floor.try_into().unwrap_or(i32::MAX)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodFacts {
    pub(super) ordinal: u32,
    pub(super) uid: String,
    /// In seconds since 1970.
    pub(super) created: i64,
    pub(super) revision: String,
    pub(super) tag: String,
    pub(super) ip: Option<String>,
    /// Never true while it terminates.
    pub(super) ready: bool,
    pub(super) terminating: bool,
    /// Whether Doris has ever run in it.
    pub(super) ran: bool,
    /// Why it will not start by waiting.
    pub(super) trouble: Option<String>,
}

impl PodFacts {
    pub fn of(pod: &Pod) -> Option<Self> {
        let (meta, no_status) = (&pod.metadata, PodStatus::default());
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let terminating = meta.deletion_timestamp.is_some();
        let ready = (status.conditions.iter().flatten())
            .any(|condition| condition.type_ == "Ready" && condition.status == "True");
        let ran = status.container_statuses.iter().flatten().any(|container| {
            let state = container.state.as_ref();
            container.restart_count > 0
                || state.is_some_and(|state| state.running.is_some() || state.terminated.is_some())
        });
        let revision = meta
            .labels
            .as_ref()
            .and_then(|labels| labels.get("controller-revision-hash"));
        Some(Self {
            ordinal: ordinal(meta)?,
            uid: meta.uid.clone().unwrap_or_default(),
            created: meta
                .creation_timestamp
                .as_ref()
                .map_or(0, |time| time.0.as_second()),
            revision: revision.cloned().unwrap_or_default(),
            tag: version::tag(main_image(pod.spec.as_ref())).to_owned(),
            ip: status.pod_ip.clone(),
            ready: ready && !terminating,
            terminating,
            ran: ran || ready,
            trouble: if ready { None } else { trouble(status) },
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClaimFacts {
    pub(super) ordinal: u32,
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) terminating: bool,
}

impl ClaimFacts {
    pub fn of(meta: &ObjectMeta) -> Option<Self> {
        Some(Self {
            ordinal: ordinal(meta)?,
            name: meta.name.clone()?,
            uid: meta.uid.clone().unwrap_or_default(),
            terminating: meta.deletion_timestamp.is_some(),
        })
    }
}

fn ordinal(meta: &ObjectMeta) -> Option<u32> {
    meta.name.as_ref()?.rsplit_once('-')?.1.parse().ok()
}

/// By name, since a mesh may put its sidecar first.
fn main_image(spec: Option<&PodSpec>) -> &str {
    (spec.iter().flat_map(|spec| &spec.containers))
        .find(|container| Role::ALL.iter().any(|role| role.name() == container.name))
        .and_then(|container| container.image.as_deref())
        .unwrap_or_default()
}

fn trouble(status: &PodStatus) -> Option<String> {
    let containers = [&status.init_container_statuses, &status.container_statuses];
    let waiting = (containers.into_iter().flatten().flatten())
        .filter_map(|container| {
            container
                .state
                .as_ref()?
                .waiting
                .as_ref()?
                .reason
                .as_deref()
        })
        .find(|reason| !matches!(*reason, "ContainerCreating" | "PodInitializing"));
    let unscheduled = (status.conditions.iter().flatten())
        .find(|condition| condition.type_ == "PodScheduled" && condition.status == "False")
        .and_then(|condition| condition.reason.as_deref());
    let failed = status.phase.as_deref().filter(|phase| *phase == "Failed");
    waiting.or(unscheduled).or(failed).map(str::to_owned)
}
