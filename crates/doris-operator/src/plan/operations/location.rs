//! Giving a pool's backends its `tag.location`. A backend always registers in the default one.

use super::planner::{OperationsPlan, RunningGroup};
use super::step::Step;
use crate::doris::Change;

/// A pool that names no location leaves the tags to the user.
pub(super) fn tag(group: RunningGroup, plan: &mut OperationsPlan) {
    let (Some(location), Ok(doris)) = (&group.spec().location, group.planner.doris) else {
        return;
    };
    let staying = group.spec().size.target(group.set.replicas);
    for (ordinal, member) in doris.of(group.id) {
        if ordinal < staying && member.node.location != *location && !member.node.decommissioning {
            let change = Change::SetLocation(member.node.clone(), location.clone());
            group.push(plan, Step::Sql(change));
        }
    }
}
