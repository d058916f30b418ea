//! What must hold before a pod is restarted.

use super::{Part, Progress, START_PATIENCE, is_majority};
use crate::doris::Kind;
use crate::ops::facts::{PodFacts, Role};
use crate::ops::gate::Gate;
use crate::ops::report::Note;
use crate::ops::view::{Member, View};

/// Seconds by which `Alive` no longer speaks of a pod's predecessor.
const HEARTBEAT_LAG: i64 = 60;

pub(super) fn member<'a>(part: Part<'a>, ordinal: u32) -> Option<&'a Member> {
    part.scene.doris.ok()?.at(part.role, ordinal)
}

/// Passes once the pod that was replaced last is ready, and Doris has heard from its new process.
pub(super) fn check_last_is_back(part: Part) -> Result<(), Progress> {
    let Some(last) = part
        .set
        .memo
        .rollout
        .as_ref()
        .filter(|last| last.ordinal < part.set.replicas)
    else {
        return Ok(());
    };
    let pod = part.component.pod(last.ordinal);
    if pod.is_some_and(|pod| pod.uid == last.uid && !pod.terminating)
        || part.set.memo.leaving.contains(&last.ordinal)
    {
        return Ok(());
    }
    let going = |what: &str| {
        Progress::Going(format!(
            "waiting for {} {what}",
            part.pod_name(last.ordinal)
        ))
    };
    if part.scene.open == Some(Gate::Health) {
        let starting =
            pod.is_none_or(|pod| pod.terminating || (!pod.ready && stuck(part, pod).is_none()));
        return if starting {
            Err(going("to start"))
        } else {
            Ok(())
        };
    }
    check_up(part, last.ordinal)?;
    let same_process = member(part, last.ordinal)
        .is_some_and(|member| !last.started.is_empty() && member.node.started == last.started);
    if same_process && pod.is_some_and(|pod| part.scene.now - pod.created < HEARTBEAT_LAG) {
        return Err(going("to be alive in Doris"));
    }
    Ok(())
}

/// Why `pod`, which is not up, will not get there by waiting.
fn stuck(part: Part, pod: &PodFacts) -> Option<String> {
    let late = !pod.terminating && part.scene.now - pod.created > START_PATIENCE;
    pod.trouble.clone().or_else(|| {
        late.then(|| match member(part, pod.ordinal) {
            _ if !pod.ready => "it is not ready".to_owned(),
            Some(member) => format!("Doris lists it as dead. {}", member.node.error)
                .trim_end()
                .to_owned(),
            None => "Doris does not list it".to_owned(),
        })
    })
}

pub(super) fn check_up(part: Part, ordinal: u32) -> Result<(), Progress> {
    let pod = part.component.pod(ordinal);
    let ready = pod.is_some_and(|pod| pod.ready);
    if ready && let Err(why) = part.scene.doris {
        return Err(match part.expects_election() {
            true => Progress::Going("waiting for a master".to_owned()),
            false => Progress::gated(Gate::Health, why.clone()),
        });
    }
    if ready && member(part, ordinal).is_some_and(|member| member.node.alive) {
        return Ok(());
    }
    let name = part.pod_name(ordinal);
    Err(match pod.and_then(|pod| stuck(part, pod)) {
        Some(cause) => {
            let message = format!("the rollout has stopped, as {name} is not up: {cause}");
            Progress::gated(Gate::Health, Note::new("PodNotUp", message))
        }
        None if ready => Progress::Going(format!("waiting for {name} to be alive in Doris")),
        None => Progress::Going(format!("waiting for {name} to start")),
    })
}

/// Returns the number of unhealthy tablets, if it is no more than before the rollout.
pub(super) fn check_tablets(
    part: Part,
    view: &View,
    next: Option<&PodFacts>,
) -> Result<u64, Progress> {
    let scene = part.scene;
    let other_holder_down = view.members.iter().find(|member| {
        let in_other_set = member.place.is_some_and(|(role, ordinal)| {
            role != part.role
                && scene
                    .part(role)
                    .is_some_and(|other| ordinal < other.set.replicas)
        });
        in_other_set && member.node.tablets > 0 && !scene.is_up(member)
    });
    if let (Some((role, ordinal)), Some(_)) =
        (other_holder_down.and_then(|member| member.place), next)
    {
        scene
            .part(role)
            .map_or(Ok(()), |other| check_up(other, ordinal))?;
    }
    let now = (view.unhealthy_tablets.clone())
        .map_err(|cause| Progress::gated(Gate::Health, Note::new("HealthUnknown", cause)))?;
    let recorded = part
        .set
        .memo
        .rollout
        .as_ref()
        .and_then(|rollout| rollout.unhealthy);
    // With no volume, a restart discards replicas, so every tablet needs its others.
    let before = if part.set.is_persistent() {
        recorded.unwrap_or(now)
    } else {
        0
    };
    let holds = view
        .of(part.role)
        .any(|(_, member)| member.node.tablets > 0);
    if holds && now > before {
        let message = format!(
            "waiting for tablets to recover: {now} are unhealthy, and at most {before} may be"
        );
        let last = part
            .set
            .memo
            .rollout
            .as_ref()
            .and_then(|last| part.component.pod(last.ordinal));
        return Err(
            if last.is_some_and(|pod| scene.now - pod.created <= START_PATIENCE) {
                Progress::Going(message)
            } else {
                Progress::gated(Gate::Health, Note::new("TabletsUnhealthy", message))
            },
        );
    }
    Ok(now)
}

pub(super) fn check_majority(part: Part, view: &View, member: &Member) -> Result<(), Progress> {
    let (registered, up) = part.scene.followers_without(view, member);
    // One or two followers have no majority to keep: their restart is an outage whenever it comes.
    if member.node.kind == Kind::Observer || is_majority(up, registered) || up + 1 == registered {
        return Ok(());
    }
    let message = format!(
        "while {} restarts, only {up} of {registered} followers would be up",
        member.name(part.scene.cluster)
    );
    Err(Progress::gated(
        Gate::Health,
        Note::new("NoMajority", message),
    ))
}

/// A pod with no volume loses its data with a restart, so that must not be the only copy.
pub(super) fn check_storage(part: Part, ordinal: u32) -> Result<(), Progress> {
    if part.set.is_persistent() || part.role == Role::Broker {
        return Ok(());
    }
    let has_single_replicas = |view: &View| {
        let holders = view.members.iter().filter(|other| other.node.tablets > 0);
        holders.count() < 2 || view.copies.is_some_and(|copies| copies.some_single)
    };
    let lost = match (part.scene.doris, member(part, ordinal)) {
        // Few CNs have a volume, and two gates cannot be open at once.
        (Err(_), _) if part.role != Role::Cn || part.scene.open != Some(Gate::Health) => {
            "data that Doris cannot be asked about"
        }
        (Ok(view), Some(member))
            if member.node.kind == Kind::Follower
                && part.scene.followers_without(view, member).0 < 3 =>
        {
            "the cluster's metadata"
        }
        (Ok(view), Some(member)) if member.node.tablets > 0 && has_single_replicas(view) => {
            "tablets that have one replica"
        }
        (Ok(view), Some(member)) if member.node.tablets > 0 && view.copies.is_none() => {
            "tablets whose replicas Doris will not count"
        }
        _ => return Ok(()),
    };
    let message = format!(
        "{} has no persistent volume, so restarting it would lose {lost}",
        part.pod_name(ordinal)
    );
    Err(Progress::gated(
        Gate::Storage,
        Note::new("NoPersistentVolume", message),
    ))
}
