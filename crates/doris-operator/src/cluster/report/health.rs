//! How one group is doing.

use crate::api::OperationStatus;
use crate::cluster::model::Role;
use crate::cluster::observe::{GroupObjects, LivePod, PodState};
use crate::cluster::plan::GroupState;
use crate::reason::Reason;

const STOPPED: &str = "its pods are stopped, as the spec asks";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Available,
    /// The group's StatefulSet or some of its pods are yet to come.
    Waiting,
    PodFailed,
    Unscheduled,
    Scaling,
    Restarting,
    Upgrading,
    Stopped,
}

pub struct Health<'a> {
    pub state: &'a GroupState<'a>,
    pub phase: Phase,
    /// Why the group is not available.
    pub reason: String,
    pub message: String,
    /// The group will not get better by itself.
    pub stuck: bool,
}

/// `operation` is the one that the cluster's status shows.
pub(super) fn of<'a>(
    state: &'a GroupState,
    operation: Option<&OperationStatus>,
    was_available: bool,
) -> Health<'a> {
    let health = |phase, reason: &dyn AsRef<str>, message: String| Health {
        state,
        phase,
        reason: reason.as_ref().to_owned(),
        message,
        stuck: false,
    };
    let (live, waiting) = (&state.live, Phase::Waiting);
    let Some(set) = state.set() else {
        let (phase, reason, message) = match state.problems.blocking().next() {
            Some(problem) => (waiting, problem.reason, &*problem.message),
            None if state.group.stopped => (Phase::Stopped, Reason::Stopped, STOPPED),
            None if !state.waits_to_start => (
                waiting,
                Reason::NotCreated,
                "its StatefulSet does not exist yet",
            ),
            None if state.group.role == Role::Fe => (
                waiting,
                Reason::WaitingForMS,
                "no meta service is ready yet",
            ),
            None => (waiting, Reason::WaitingForFE, "no frontend is ready yet"),
        };
        return health(phase, &reason, message.to_owned());
    };
    let troubles = live.pods.iter().filter_map(|pod| trouble(pod, live));
    if let Some((stuck, phase, reason, message)) = troubles.min_by_key(|(stuck, ..)| !stuck) {
        return Health {
            stuck,
            ..health(phase, &reason, message)
        };
    }
    if let Some(operation) = operation.filter(|operation| operation.component == state.group.name) {
        let phase = match &*operation.kind {
            OperationStatus::RESTART => Phase::Restarting,
            OperationStatus::UPGRADE => Phase::Upgrading,
            _ => Phase::Scaling,
        };
        return health(phase, &operation.kind, operation.message.clone());
    }
    let wanted = state.wanted_replicas();
    if wanted != set.replicas {
        let message = format!("it has {} pods, and should have {wanted}", set.replicas);
        return health(Phase::Scaling, &Reason::Scaling, message);
    }
    if state.group.stopped && live.pods.is_empty() {
        return health(Phase::Stopped, &Reason::Stopped, STOPPED.into());
    }
    let outdated = |pod: &LivePod| (set.revision.as_ref()).is_some_and(|it| *it != pod.revision);
    if state.restarts || state.held || live.pods.iter().any(|pod| outdated(pod)) {
        return health(
            Phase::Restarting,
            &Reason::PodsOutdated,
            "some pods have yet to restart".into(),
        );
    }
    let ready = state.ready_pods();
    // Until the StatefulSet controller has seen our last write, the pods may turn out to be old.
    let is_current = set.revision.is_some() || was_available;
    if is_current && ready == live.pods.len() && usize::try_from(wanted) == Ok(ready) {
        return health(Phase::Available, &"", String::new());
    }
    let mut message = format!("{ready} of {wanted} pods are ready");
    if live.pods.is_empty() {
        message += &format!(
            "; if none appears, see the events of StatefulSet {}",
            set.meta.name
        );
    }
    health(waiting, &Reason::PodsNotReady, message)
}

/// Whether the pod is stuck, and its phase, reason and message.
fn trouble<'a>(pod: &'a LivePod, live: &GroupObjects) -> Option<(bool, Phase, &'a str, String)> {
    let name = &pod.name;
    let is_its_own = |claim: &str| {
        claim
            .strip_suffix(name)
            .is_some_and(|volume| volume.ends_with('-'))
    };
    let unbound = || {
        live.claims
            .iter()
            .find(|claim| !claim.bound && is_its_own(&claim.meta.name))
    };
    let (phase, reason, cause) = match (&pod.state, unbound()) {
        (PodState::Failing(reason, message), _) => (Phase::PodFailed, &**reason, message.clone()),
        (PodState::Ready, _) | (PodState::Busy, None) => return None,
        (state, Some(claim)) => {
            let mut cause = format!("claim {} is not bound", claim.meta.name);
            if let PodState::Unschedulable(why) = state {
                cause = format!("{cause}: {why}");
            }
            (Phase::Unscheduled, Reason::ClaimUnbound.as_str(), cause)
        }
        (PodState::Unschedulable(why), None) => (Phase::Unscheduled, "Unschedulable", why.clone()),
    };
    let message = format!(
        "pod {name}: {}",
        if cause.is_empty() { reason } else { &cause }
    );
    Some((pod.state != PodState::Busy, phase, reason, message))
}
