//! What a cluster should be, whichever custom resource describes it: a list of groups of pods.

mod normalize;
mod role;
mod workload;

use kube::api::{ApiResource, ObjectMeta};

pub use self::normalize::normalize;
pub use self::role::Role;
pub use self::workload::*;
use crate::doris::Login;
use crate::names::Labels;
use crate::passwords::model::Passwords;
use crate::problem::Problems;

pub struct Cluster {
    /// The kind of the cluster's custom resource, and the resource's metadata.
    pub resource: ApiResource,
    pub meta: ObjectMeta,
    /// The label that holds the cluster's name on its StatefulSets and Services.
    pub owner_label: &'static str,
    pub paused: bool,
    /// The cluster joins the Doris of another cluster, through `feAddress`.
    pub is_guest: bool,
    /// Why no scale-in or rollout may begin, as in "DorisBackup nightly is running".
    pub held_by: Option<String>,
    /// The groups in the spec, and those that have left it and may still have objects or members.
    pub groups: Vec<Group>,
    /// How the operator logs in to FE, or why it cannot.
    pub login: Result<Login, String>,
    /// The passwords that Doris should have, if the operator is to set them.
    pub passwords: Option<Passwords>,
    /// The cluster is new, and its passwords must be generated before anything of it is created.
    pub lacks_passwords: bool,
    pub monitoring: Option<crate::api::monitoring::Monitoring>,
    /// What is wrong with the spec, outside any one group.
    pub problems: Problems,
}

impl Cluster {
    /// A cluster with no groups yet.
    pub fn new(resource: ApiResource, meta: ObjectMeta, owner_label: &'static str) -> Self {
        Self {
            resource,
            meta,
            owner_label,
            paused: false,
            is_guest: false,
            held_by: None,
            groups: Vec::new(),
            login: Err("the spec names no frontend".to_owned()),
            passwords: None,
            lacks_passwords: false,
            monitoring: None,
            problems: Problems::default(),
        }
    }

    pub fn name(&self) -> &str {
        self.meta.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.meta.namespace.as_deref().unwrap_or_default()
    }
}

/// A group's index in [`Cluster::groups`].
pub type GroupId = usize;

/// The pods of one StatefulSet. They all have the same role.
#[derive(Default)]
pub struct Group {
    pub role: Role,
    /// The group's name in status and metrics, as in `fe` or `be-hot`.
    pub name: String,
    /// The path of the group's spec, for messages, as in `spec.beSpec`.
    pub field: String,
    /// The name of the group's StatefulSet and disruption budget.
    pub set_name: String,
    /// The Service that gives the group's pods their host names.
    pub headless_service: String,
    /// The Service for clients. Brokers have none.
    pub access_service: Option<String>,
    /// The labels of the group's StatefulSet, budget and autoscaler.
    pub labels: Labels,
    /// The labels that all the group's pods and claims have.
    pub selector: Labels,
    /// The group that must have a ready pod before this group's StatefulSet is created.
    pub starts_after: Option<GroupId>,
    pub size: Size,
    /// The group's pods are to stop, and keep their claims and their places in Doris.
    pub stopped: bool,
    /// Whether a scale-in deletes the claims of the pods that it removes.
    pub delete_claims: bool,
    /// Whether a scale-in of a compute group hands over the tablets before it stops the pods.
    pub decommission_first: bool,
    /// The `tag.location` that the group's backends should have.
    pub location: Option<String>,
    /// How many of the group's pods may restart together. 0 counts as 1.
    pub max_unavailable: u32,
    /// Whether the group's pods take their login from a Secret that the operator writes.
    pub mounts_pod_login: bool,
    /// What the group should run. `None` once the group has left the spec.
    pub workload: Option<Workload>,
    /// The faults of the group's spec. If any of them blocks, nothing of the group is changed.
    pub problems: Problems,
}

impl Group {
    /// What messages call the group: `FE` for the only group of its role, else its name.
    pub fn title(&self) -> String {
        match self.name == self.role.name() {
            true => self.role.to_string(),
            false => self.name.clone(),
        }
    }

    pub fn pod_name(&self, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.set_name)
    }

    pub fn autoscaler_name(&self) -> String {
        format!("{}-autoscaler", self.set_name)
    }

    pub fn service_names(&self) -> impl Iterator<Item = &String> {
        let access = self.access_service.as_ref();
        let access = access.filter(|name| **name != self.headless_service);
        [&self.headless_service].into_iter().chain(access)
    }
}

/// How many pods the spec asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Size {
    Replicas(u32),
    /// An autoscaler sets the number.
    Autoscaled {
        max: u32,
    },
    #[default]
    Removed,
}

impl Size {
    /// Decided from the spec's `replicas` and autoscaling policy, and the size of the live StatefulSet.
    pub fn of(
        replicas: Option<i32>,
        autoscaling: Option<&crate::api::AutoScalingPolicy>,
        live: Option<u32>,
    ) -> Self {
        let count = |number: i32| number.max(0).unsigned_abs();
        match autoscaling {
            Some(policy) if live > Some(0) => Self::Autoscaled {
                max: count(policy.max_replicas),
            },
            // An autoscaler does nothing for a StatefulSet with no pods.
            Some(policy) => Self::Replicas(replicas.or(policy.min_replicas).map_or(1, count)),
            None => Self::Replicas(replicas.map(count).or(live).unwrap_or(1)),
        }
    }

    /// The number of pods to reach from `replicas`.
    pub fn target(self, replicas: u32) -> u32 {
        match self {
            Self::Replicas(wanted) => wanted,
            Self::Autoscaled { max } => replicas.min(max),
            Self::Removed => 0,
        }
    }
}
