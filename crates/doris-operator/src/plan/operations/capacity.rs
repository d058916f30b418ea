//! Whether the backends that stay can take over from those that leave. Doris never checks the
//! bytes, and older builds do not check the replicas either: their decommission just never ends.

use super::planner::Planner;
use crate::doris::{Kind, Node};
use crate::model::Cause;
use crate::observe::{DorisState, Member};

/// Doris moves no tablet to a disk that is fuller than this, by default.
const HIGH_WATER_PERCENT: u64 = 85;

/// `with_bytes` is for the start only: while tablets move, the sizes count some of them twice.
pub(super) fn check(planner: Planner, doris: &DorisState, with_bytes: bool) -> Result<(), Cause> {
    let leaves = |member: &Member| {
        let unwanted = member.place.and_then(|(id, ordinal)| {
            let group = planner.group(id)?;
            Some(ordinal >= group.spec().size.target(group.set.replicas))
        });
        member.node.decommissioning || unwanted == Some(true)
    };
    let backends = doris
        .members
        .iter()
        .filter(|member| member.node.kind == Kind::Backend);
    let (leaving, mut staying): (Vec<_>, Vec<_>) = backends.partition(|member| leaves(member));
    staying.retain(|member| member.node.alive && !member.node.compute_only);

    let needed = doris.copies.map_or(1, |copies| copies.most.max(1));
    if (staying.len() as u64) < needed {
        let message = format!(
            "tables keep {needed} replicas of each tablet, and {} live backends would remain: \
             raise replicas, or lower the tables' replication first",
            staying.len()
        );
        return Err(Cause::new("NotEnoughBackends", message));
    }
    for source in leaving.iter().filter(|member| member.node.tablets > 0) {
        let location = &source.node.location;
        let sum = |members: &[&Member], measure: fn(&Node) -> u64| {
            let here = members
                .iter()
                .filter(|member| member.node.location == *location);
            here.map(|member| measure(&member.node))
                .reduce(u64::saturating_add)
        };
        let Some(room) = sum(&staying, room) else {
            let message = format!("no live backend would remain in location {location:?}");
            return Err(Cause::new("NotEnoughBackends", message));
        };
        let data = sum(&leaving, |node| node.data_bytes).unwrap_or(0);
        if with_bytes && data > room {
            let message = format!(
                "{:.1} GiB must move, and the remaining backends in location {location:?} have room \
                 for {:.1} GiB before they are {HIGH_WATER_PERCENT}% full",
                gibibytes(data),
                gibibytes(room)
            );
            return Err(Cause::new("NotEnoughSpace", message));
        }
    }
    Ok(())
}

fn room(node: &Node) -> u64 {
    node.free_bytes
        .saturating_sub(node.total_bytes / 100 * (100 - HIGH_WATER_PERCENT))
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
