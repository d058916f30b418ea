//! What must hold before a pod is restarted.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{RunningGroup, START_PATIENCE, is_majority};
use crate::doris::Kind;
use crate::model::{Cause, Role};
use crate::observe::{DorisState, LivePod, Member};

/// Seconds by which `Alive` no longer speaks of a pod's predecessor.
const HEARTBEAT_LAG: i64 = 60;

pub(super) fn member<'a>(group: RunningGroup<'a>, ordinal: u32) -> Option<&'a Member> {
    group.planner.doris.ok()?.at(group.id, ordinal)
}

/// Passes once the pod that was replaced last is ready, and Doris has heard from its new process.
pub(super) fn check_last_is_back(group: RunningGroup) -> Result<(), Progress> {
    let Some(last) = group
        .set
        .operation
        .rollout
        .as_ref()
        .filter(|last| last.ordinal < group.set.replicas)
    else {
        return Ok(());
    };
    let pod = group.pod(last.ordinal);
    if pod.is_some_and(|pod| pod.uid == last.uid && !pod.terminating)
        || group.set.operation.leaving.contains(&last.ordinal)
    {
        return Ok(());
    }
    let going = |what: &str| {
        Progress::Going(format!(
            "waiting for {} {what}",
            group.pod_name(last.ordinal)
        ))
    };
    if group.planner.open == Some(Gate::Health) {
        let starting = pod
            .is_none_or(|pod| pod.terminating || (!pod.is_ready() && stuck(group, pod).is_none()));
        return if starting {
            Err(going("to start"))
        } else {
            Ok(())
        };
    }
    check_up(group, last.ordinal)?;
    let same_process = member(group, last.ordinal)
        .is_some_and(|member| !last.started.is_empty() && member.node.started == last.started);
    if same_process && pod.is_some_and(|pod| group.planner.now - pod.created < HEARTBEAT_LAG) {
        return Err(going("to be alive in Doris"));
    }
    Ok(())
}

/// Why `pod`, which is not up, will not get there by waiting.
fn stuck(group: RunningGroup, pod: &LivePod) -> Option<String> {
    let late = !pod.terminating && group.planner.now - pod.created > START_PATIENCE;
    pod.trouble().map(str::to_owned).or_else(|| {
        late.then(|| match member(group, pod.ordinal) {
            _ if !pod.is_ready() => "it is not ready".to_owned(),
            Some(member) => format!("Doris lists it as dead. {}", member.node.error)
                .trim_end()
                .to_owned(),
            None => "Doris does not list it".to_owned(),
        })
    })
}

pub(super) fn check_up(group: RunningGroup, ordinal: u32) -> Result<(), Progress> {
    let pod = group.pod(ordinal);
    let ready = pod.is_some_and(|pod| pod.is_ready());
    if ready && !group.role.is_member() {
        return Ok(());
    }
    if ready && let Err(why) = group.planner.doris {
        return Err(match group.expects_election() {
            true => Progress::Going("waiting for a master".to_owned()),
            false => Progress::gated(Gate::Health, why.clone()),
        });
    }
    if ready && member(group, ordinal).is_some_and(|member| member.node.alive) {
        return Ok(());
    }
    let name = group.pod_name(ordinal);
    Err(match pod.and_then(|pod| stuck(group, pod)) {
        Some(cause) => {
            let message = format!("the rollout has stopped, as {name} is not up: {cause}");
            Progress::gated(Gate::Health, Cause::new("PodNotUp", message))
        }
        None if ready => Progress::Going(format!("waiting for {name} to be alive in Doris")),
        None => Progress::Going(format!("waiting for {name} to start")),
    })
}

/// Returns the number of unhealthy tablets, if it is no more than before the rollout.
pub(super) fn check_tablets(
    group: RunningGroup,
    doris: &DorisState,
    next: Option<&LivePod>,
) -> Result<u64, Progress> {
    let planner = group.planner;
    let other_holder_down = doris.members.iter().find(|member| {
        let in_other_set = member.place.is_some_and(|(id, ordinal)| {
            id != group.id
                && planner
                    .group(id)
                    .is_some_and(|other| ordinal < other.set.replicas)
        });
        in_other_set && member.node.tablets > 0 && !planner.is_up(member)
    });
    if let (Some((id, ordinal)), Some(_)) =
        (other_holder_down.and_then(|member| member.place), next)
    {
        planner
            .group(id)
            .map_or(Ok(()), |other| check_up(other, ordinal))?;
    }
    let now = (doris.unhealthy_tablets.clone())
        .map_err(|cause| Progress::gated(Gate::Health, Cause::new("HealthUnknown", cause)))?;
    let recorded = group
        .set
        .operation
        .rollout
        .as_ref()
        .and_then(|rollout| rollout.unhealthy);
    // With no volume, a restart discards replicas, so every tablet needs its others.
    let before = if group.is_persistent() {
        recorded.unwrap_or(now)
    } else {
        0
    };
    let holds = doris
        .of(group.id)
        .any(|(_, member)| member.node.tablets > 0);
    if holds && now > before {
        let message = format!(
            "waiting for tablets to recover: {now} are unhealthy, and at most {before} may be"
        );
        let last = group
            .set
            .operation
            .rollout
            .as_ref()
            .and_then(|last| group.pod(last.ordinal));
        return Err(
            if last.is_some_and(|pod| planner.now - pod.created <= START_PATIENCE) {
                Progress::Going(message)
            } else {
                Progress::gated(Gate::Health, Cause::new("TabletsUnhealthy", message))
            },
        );
    }
    Ok(now)
}

pub(super) fn check_majority(
    group: RunningGroup,
    doris: &DorisState,
    member: &Member,
) -> Result<(), Progress> {
    let (registered, up) = group.planner.followers_without(doris, member);
    // One or two followers have no majority to keep: their restart is an outage whenever it comes.
    if member.node.kind == Kind::Observer || is_majority(up, registered) || up + 1 == registered {
        return Ok(());
    }
    let message = format!(
        "while {} restarts, only {up} of {registered} followers would be up",
        member.name(group.planner.cluster)
    );
    Err(Progress::gated(
        Gate::Health,
        Cause::new("NoMajority", message),
    ))
}

/// A pod with no volume loses its data with a restart, so that must not be the only copy.
pub(super) fn check_storage(group: RunningGroup, ordinal: u32) -> Result<(), Progress> {
    if group.is_persistent()
        || matches!(group.role, Role::Broker | Role::MetaService | Role::CacheBe)
    {
        return Ok(());
    }
    let has_single_replicas = |doris: &DorisState| {
        let holders = doris.members.iter().filter(|other| other.node.tablets > 0);
        holders.count() < 2 || doris.copies.is_some_and(|copies| copies.some_single)
    };
    let lost = match (group.planner.doris, member(group, ordinal)) {
        // Few CNs have a volume, and two gates cannot be open at once.
        (Err(_), _) if group.role != Role::Cn || group.planner.open != Some(Gate::Health) => {
            "data that Doris cannot be asked about"
        }
        (Ok(doris), Some(member))
            if member.node.kind == Kind::Follower
                && group.planner.followers_without(doris, member).0 < 3 =>
        {
            "the cluster's metadata"
        }
        (Ok(doris), Some(member)) if member.node.tablets > 0 && has_single_replicas(doris) => {
            "tablets that have one replica"
        }
        (Ok(doris), Some(member)) if member.node.tablets > 0 && doris.copies.is_none() => {
            "tablets whose replicas Doris will not count"
        }
        _ => return Ok(()),
    };
    let message = format!(
        "{} has no persistent volume, so restarting it would lose {lost}",
        group.pod_name(ordinal)
    );
    Err(Progress::gated(
        Gate::Storage,
        Cause::new("NoPersistentVolume", message),
    ))
}
