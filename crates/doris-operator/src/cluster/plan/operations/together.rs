//! `maxUnavailable`: which more pods may restart along with the one that has passed every check.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup};
use super::storage;
use crate::cluster::model::Role;
use crate::cluster::observe::LivePod;
use crate::reason::Reason;

/// The record of a rollout names each of them.
const MOST_TOGETHER: u32 = 500;

/// The pods that go with `first`, or why none does.
pub(super) type Others<'a> = Result<Vec<&'a LivePod>, String>;

/// `unhealthy` is the number of such tablets. The outer error is a wait.
pub(super) fn others<'a>(
    group: RunningGroup<'a>,
    first: &LivePod,
    unhealthy: Option<u64>,
) -> Result<Others<'a>, Progress> {
    let location = |pod: &LivePod| group.member(pod.ordinal).map(|it| &it.node.location);
    let mut others: Vec<_> = group.outdated().collect();
    others.retain(|pod| {
        pod.ordinal != first.ordinal && !pod.terminating && location(pod) == location(first)
    });
    others.reverse();
    others.truncate(group.spec().max_unavailable.clamp(1, MOST_TOGETHER) as usize - 1);
    let doris = (group.planner.doris.ok()).filter(|_| group.planner.open != Some(Gate::Health));
    let (Some(doris), Some(location), false) = (doris, location(first), others.is_empty()) else {
        return Ok(Ok(Vec::new()));
    };
    if group.role == Role::CacheBe {
        return Ok(Ok(others));
    }
    let counting = || Progress::Going("waiting for FE to count the replicas".to_owned());
    Ok(
        match doris.answers.replication.as_ref().ok_or_else(counting)? {
            _ if !group.is_persistent() => Err("its pods have no volume for their data".to_owned()),
            _ if unhealthy != Some(0) => Err("some tablets are unhealthy".to_owned()),
            Err(error) => Err(format!("the replicas cannot be counted: {error}")),
            Ok(replication) => match replication.relying_on(location) {
                Some(tables) => Err(format!(
                    "these tables have no majority of their replicas outside the location {location}: {tables}"
                )),
                None => {
                    others.retain(|pod| storage::check(group, pod.ordinal).is_ok());
                    Ok(others)
                }
            },
        },
    )
}

pub(super) fn warn(group: RunningGroup, plan: &mut OperationsPlan) {
    if let Some(rollout) = group
        .record
        .rollout
        .as_ref()
        .filter(|it| !it.alone.is_empty())
    {
        let (field, why) = (&group.spec().field, &rollout.alone);
        let message = format!("{field}.maxUnavailable: pods restart one at a time, because {why}");
        plan.warnings.warn(Reason::OneAtATime, message);
    }
}
