//! A group in one pass: what it should be, what exists, and what the plan has found.

use crate::cluster::model::{Cluster, Group, GroupId, Size};
use crate::cluster::observe::{GroupObjects, LivePod, LiveSet};
use crate::problem::Problems;

pub struct GroupState<'a> {
    pub id: GroupId,
    pub group: &'a Group,
    pub live: GroupObjects,
    /// The image that the group's template has or is due to get.
    pub image: String,
    pub problems: Problems,
    /// The group's StatefulSet is not created yet, as the group that it starts after has no ready pod.
    pub waits_to_start: bool,
    /// The group's StatefulSet is written in this pass, so it is scaled or restarted only in the next.
    pub is_written: bool,
    /// The group's StatefulSet is getting a template that its pods do not have.
    pub restarts: bool,
    /// The group needs a new template, which must wait for another group or is refused.
    pub held: bool,
}

impl<'a> GroupState<'a> {
    /// `objects` has an entry for each of the cluster's groups.
    pub fn all(cluster: &'a Cluster, objects: Vec<GroupObjects>) -> Vec<Self> {
        let state = |(id, (group, live)): (GroupId, (&'a Group, GroupObjects))| {
            let image = match (&group.workload, &live.set) {
                (Some(workload), Some(set)) if !workload.image_is_edited => set.image.clone(),
                (Some(workload), _) => workload.image.clone(),
                (None, _) => String::new(),
            };
            Self {
                id,
                group,
                live,
                image,
                problems: group.problems.clone(),
                waits_to_start: false,
                is_written: false,
                restarts: false,
                held: false,
            }
        };
        (cluster.groups.iter().zip(objects).enumerate().map(state)).collect()
    }

    pub fn set(&self) -> Option<&LiveSet> {
        self.live.set.as_deref()
    }

    pub fn ready_pods(&self) -> usize {
        self.live.pods.iter().filter(|pod| pod.is_ready()).count()
    }

    /// The pod that Apache's operator was draining when it stopped.
    pub fn half_drained_pod(&self) -> Option<&LivePod> {
        let action = self.set()?.graceful_action.as_ref()?;
        let action: serde_json::Value = serde_json::from_str(action).ok()?;
        let mut pods = self.live.pods.iter().map(|pod| &**pod);
        pods.find(|pod| action["initialPodUID"] == *pod.uid)
    }

    /// Whether the group is in the spec or still has a StatefulSet.
    pub fn exists(&self) -> bool {
        self.group.size != Size::Removed || self.set().is_some()
    }

    /// Whether nothing of the group may be changed.
    pub fn is_frozen(&self) -> bool {
        let is_unadopted = |set: &LiveSet| self.group.workload.is_none() && set.record.is_none();
        self.problems.blocks()
            || (self.set()).is_some_and(|set| set.meta.deleting || is_unadopted(set))
    }

    /// Whether the group's pods are stopped, or have been and are not all back.
    pub fn is_stopped(&self) -> bool {
        self.group.stopped
            || self
                .set()
                .is_some_and(|set| set.operation.stopped.is_some())
    }

    /// The number of pods that it should have, as of now.
    pub fn wanted_replicas(&self) -> u32 {
        match (self.group.size, self.set()) {
            _ if self.group.stopped => 0,
            (Size::Autoscaled { .. }, Some(set)) => set.replicas,
            (size, _) => size.target(0),
        }
    }
}
