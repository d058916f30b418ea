//! The plan: a pure function from what a cluster should be and what exists to the next steps.
//!
//! [`objects`] keeps Services, templates, claims, budgets and autoscalers as the spec asks.
//! [`operations`] does all that could cost data or the quorum: scaling, restarts and upgrades.
//! StatefulSets use the `OnDelete` strategy, so a new template restarts nothing by itself.

pub mod objects;
pub mod operations;
mod state;
mod write;

use jiff::Timestamp;

use self::operations::OperationsPlan;
pub use self::state::GroupState;
pub use self::write::{Action, ObjectKind, Write};
use crate::cluster::model::{Cluster, GroupId};
use crate::cluster::observe::Observation;
use crate::problem::Problems;

/// What one pass is to do. Nothing of it is done while the cluster is paused.
pub struct Plan<'a> {
    pub observation: &'a Observation,
    /// Each group's state, in the order of [`Cluster::groups`].
    pub groups: Vec<GroupState<'a>>,
    /// The writes to make, in order, and before any step of an operation.
    pub writes: Vec<(GroupId, Write)>,
    /// Empty until Doris has answered, or has failed to.
    pub operations: OperationsPlan,
    /// Writes that the API server refused, and that stop nothing else.
    pub refusals: Problems,
}

pub fn plan(observation: &Observation, now: Timestamp) -> Plan<'_> {
    let cluster = &observation.cluster;
    let mut groups = GroupState::all(cluster, observation.objects.clone());
    let writes = objects::plan(cluster, &observation.snapshot, &mut groups, now);
    let operations = (observation.doris.as_ref())
        .map(|doris| operations::plan(cluster, &groups, doris.as_ref(), now.as_second()));
    Plan {
        observation,
        groups,
        writes,
        refusals: Problems::default(),
        operations: operations.unwrap_or_default(),
    }
}

impl<'a> Plan<'a> {
    pub fn cluster(&self) -> &'a Cluster {
        &self.observation.cluster
    }

    /// The problems of the cluster and of all its groups.
    pub fn problems(&self) -> Problems {
        let mut all = self.cluster().problems.clone();
        for state in &self.groups {
            all.extend(state.problems.clone());
        }
        all.extend(self.refusals.clone());
        all.extend(self.operations.warnings.clone());
        all
    }
}
