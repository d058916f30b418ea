//! What must hold before a pod is restarted.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{RunningGroup, START_PATIENCE, is_majority};
use crate::cluster::observe::{DorisState, LivePod, Member, Replaced, Rollout};
use crate::doris::Kind;
use crate::reason::Reason;

/// Seconds by which `Alive` no longer speaks of a pod's predecessor.
const HEARTBEAT_LAG: i64 = 60;

/// Passes once each pod that was replaced last is ready, and Doris has heard from its new process.
pub(super) fn check_last_is_back(group: RunningGroup) -> Result<(), Progress> {
    let last = group.record.rollout.iter().flat_map(Rollout::last);
    (last.filter(|it| it.ordinal < group.set.replicas)).try_for_each(|it| check_back(group, &it))
}

fn check_back(group: RunningGroup, last: &Replaced) -> Result<(), Progress> {
    let pod = group.pod(last.ordinal);
    if pod.is_some_and(|pod| pod.uid == last.uid && !pod.terminating)
        || group.record.leaving.contains(&last.ordinal)
    {
        return Ok(());
    }
    let going = |what| Progress::waiting_for(&group.pod_name(last.ordinal), what);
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
    let same_process = group
        .member(last.ordinal)
        .is_some_and(|member| !last.started.is_empty() && member.node.started == last.started);
    if same_process && pod.is_some_and(|pod| group.planner.now - pod.created < HEARTBEAT_LAG) {
        return Err(going("to be alive in Doris"));
    }
    Ok(())
}

/// Why `pod`, which is not up, will not get there by waiting.
fn stuck(group: RunningGroup, pod: &LivePod) -> Option<String> {
    let since = pod.unready_since.unwrap_or(pod.created);
    let late = !pod.terminating && group.planner.now - since > START_PATIENCE;
    pod.trouble().map(str::to_owned).or_else(|| {
        late.then(|| match group.member(pod.ordinal) {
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
    if ready
        && group
            .member(ordinal)
            .is_some_and(|it| it.node.alive && !it.node.shutting_down)
    {
        return Ok(());
    }
    let name = group.pod_name(ordinal);
    Err(match pod.and_then(|pod| stuck(group, pod)) {
        Some(cause) => {
            let message = format!("the rollout has stopped, as {name} is not up: {cause}");
            Gate::Health.refuse(Reason::PodNotUp, message)
        }
        None if ready => Progress::waiting_for(&name, "to be alive in Doris"),
        None => Progress::waiting_for(&name, "to start"),
    })
}

/// Passes if the backends with tablets in other groups and other clusters are up.
fn check_other_holders(group: RunningGroup, doris: &DorisState) -> Result<(), Progress> {
    let planner = group.planner;
    let is_down = |member: &&Member| member.node.tablets > 0 && !planner.is_up(member);
    for member in doris.members.iter().filter(is_down) {
        let Some((id, ordinal)) = member.place else {
            let message = format!(
                "Doris lists {} as dead, and it holds tablets. It is not a pod of this cluster. \
                 Start it, or drop it from Doris",
                member.node.address
            );
            return Err(Gate::Health.refuse(Reason::OtherBackendDown, message));
        };
        if let Some(other) = planner
            .group(id)
            .filter(|other| id != group.id && ordinal < other.set.replicas)
        {
            check_up(other, ordinal)?;
        }
    }
    Ok(())
}

/// A backend with no volume starts empty. FE counts its old replicas as healthy until it reports.
fn check_reports(group: RunningGroup, doris: &DorisState, next: &LivePod) -> Result<(), Progress> {
    let planner = group.planner;
    for other in planner
        .running()
        .filter(|other| other.role.is_backend() && !other.is_persistent())
    {
        let is_unheard = |(ordinal, member): &(u32, &Member)| {
            (other.id, *ordinal) != (group.id, next.ordinal)
                && member.node.tablets > 0
                && !member.node.has_reported()
        };
        let mut unheard = doris.of(other.id).filter(is_unheard);
        if let Some(pod) = unheard.find_map(|(ordinal, _)| other.pod(ordinal)) {
            let message = format!(
                "waiting for {} to report its tablets",
                other.pod_name(pod.ordinal)
            );
            return Err(match planner.now - pod.created > START_PATIENCE {
                true => Gate::Health.refuse(Reason::TabletsUnhealthy, message),
                false => Progress::Going(message),
            });
        }
    }
    Ok(())
}

/// Returns the number of unhealthy tablets, if it is no more than before the rollout.
pub(super) fn check_tablets(
    group: RunningGroup,
    doris: &DorisState,
    next: Option<&LivePod>,
) -> Result<u64, Progress> {
    let planner = group.planner;
    if let Some(next) = next {
        check_other_holders(group, doris)?;
        check_reports(group, doris, next)?;
    }
    let now = match &doris.answers.health {
        Some(Ok(health)) => health.unhealthy,
        Some(Err(cause)) => {
            return Err(Gate::Health.refuse(Reason::HealthUnknown, cause));
        }
        None => {
            return Err(Progress::Going(
                "waiting for FE to count the unhealthy tablets".to_owned(),
            ));
        }
    };
    let rollout = group.record.rollout.as_ref();
    let recorded = rollout.and_then(|rollout| rollout.unhealthy);
    // With no volume, a restart discards replicas, so every tablet needs its others.
    let before = if group.is_persistent() {
        recorded.unwrap_or(now)
    } else {
        0
    };
    let holds = group.members().any(|(_, member)| member.node.tablets > 0);
    if holds && now > before {
        let message = format!(
            "waiting for tablets to recover: {now} are unhealthy, and at most {before} may be"
        );
        let last = rollout.and_then(|last| group.pod(last.ordinal));
        return Err(
            if last.is_some_and(|pod| planner.now - pod.created <= START_PATIENCE) {
                Progress::Going(message)
            } else {
                Gate::Health.refuse(Reason::TabletsUnhealthy, message)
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
    Err(Gate::Health.refuse(Reason::NoMajority, message))
}
