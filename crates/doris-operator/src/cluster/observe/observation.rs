//! All that a plan rests on.

use super::members::DorisState;
use super::snapshot::{GroupObjects, Snapshot};
use crate::cluster::model::{Cluster, Group};
use crate::problem::Cause;

pub struct Observation {
    pub cluster: Cluster,
    pub snapshot: Snapshot,
    /// Each group's objects, in the order of [`Cluster::groups`].
    pub objects: Vec<GroupObjects>,
    /// What Doris says, or why it cannot be asked. `None` while it has not answered.
    pub doris: Option<Result<DorisState, Cause>>,
}

impl Observation {
    pub fn new(cluster: Cluster, snapshot: Snapshot) -> Self {
        let objects = cluster
            .groups
            .iter()
            .map(|group| snapshot.of(&cluster, group));
        Self {
            objects: objects.collect(),
            cluster,
            snapshot,
            doris: None,
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = (&Group, &GroupObjects)> {
        self.cluster.groups.iter().zip(&self.objects)
    }

    /// Takes in Doris's answer, and matches each member to its pod.
    pub(super) fn hear(&mut self, answer: Result<DorisState, Cause>) {
        self.doris = Some(answer.and_then(|state| state.placed(&self.cluster, &self.objects)));
    }
}
