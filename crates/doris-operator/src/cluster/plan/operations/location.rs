//! Giving a pool's backends its `tag.location`. A backend always registers in the default one.

use super::planner::{OperationsPlan, RunningGroup};
use crate::doris::Change;

/// A pool that names no location leaves the tags to the user.
pub(super) fn tag(group: RunningGroup, plan: &mut OperationsPlan) {
    let Some(location) = &group.spec().location else {
        return;
    };
    let staying = group.target();
    for (ordinal, member) in group.members() {
        if ordinal < staying && member.node.location != *location && !member.node.decommissioning {
            let change = Change::SetLocation(member.node.clone(), location.clone());
            group.send(plan, change);
        }
    }
}
