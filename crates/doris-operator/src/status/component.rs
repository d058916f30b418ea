//! One component's status, in the fields and phases of Apache's operator.

use common::status::now;

use super::Facts;
use crate::crd::{
    Component, ComponentCondition, ComponentStatus, HorizontalScaler, OperationStatus,
};
use crate::decide::{Verdict, own_set, wanted_replicas};
use crate::live::{LivePod, Parts, PodState};
use crate::names;

pub const AVAILABLE: &str = "available";
const INITIALIZING: &str = "initializing";

pub struct State {
    pub phase: &'static str,
    pub reason: String,
    pub message: String,
    /// It will not get better by itself.
    pub stuck: bool,
}

impl State {
    fn new(phase: &'static str, reason: &str, message: String) -> Self {
        Self {
            phase,
            reason: reason.to_owned(),
            message,
            stuck: false,
        }
    }
}

pub fn state(
    facts: &Facts,
    component: Component,
    verdict: &Verdict,
    old: Option<&ComponentStatus>,
) -> State {
    let (cluster, parts) = (facts.cluster, facts.world.of(component));
    let old_phase = old.map_or(INITIALIZING, |old| &old.component_condition.phase);
    let waiting = match component {
        Component::Fe | Component::Be if old_phase == INITIALIZING => INITIALIZING,
        _ => "reconciling",
    };
    let Some(set) = own_set(cluster, facts.world, component) else {
        return match verdict.problems.blocking().next() {
            Some(problem) => State::new(waiting, problem.reason, problem.message.clone()),
            None if verdict.waits_for_fe => {
                State::new(waiting, "WaitingForFE", "no frontend is ready yet".into())
            }
            None => State::new(
                waiting,
                "NotCreated",
                "its StatefulSet does not exist yet".into(),
            ),
        };
    };
    if let Some(state) = parts
        .pods
        .iter()
        .filter_map(|pod| trouble(pod, parts))
        .min_by_key(|s| !s.stuck)
    {
        return state;
    }
    let operation = facts.report.operation.as_ref();
    if let Some(operation) = operation.filter(|operation| operation.component == component.name()) {
        let phase = match &*operation.kind {
            OperationStatus::RESTART => "restarting",
            OperationStatus::UPGRADE => "upgrading",
            _ => "scaling",
        };
        return State::new(phase, &operation.kind, operation.message.clone());
    }
    let wanted = wanted_replicas(cluster, component, Some(set));
    if wanted != set.replicas {
        return State::new(
            "scaling",
            "Scaling",
            format!("it has {} pods, and should have {wanted}", set.replicas),
        );
    }
    let outdated = |pod: &LivePod| {
        set.revision
            .as_ref()
            .is_some_and(|revision| *revision != pod.revision)
    };
    if verdict.restarts || verdict.held || parts.pods.iter().any(|pod| outdated(pod)) {
        return State::new(
            "restarting",
            "PodsOutdated",
            "some pods have yet to restart".into(),
        );
    }
    let ready = parts
        .pods
        .iter()
        .filter(|pod| pod.state == PodState::Ready)
        .count();
    // Until the StatefulSet controller has seen our last write, the pods may turn out to be old.
    let is_current = set.revision.is_some() || old_phase == AVAILABLE;
    if is_current && ready == parts.pods.len() && usize::try_from(wanted) == Ok(ready) {
        return State::new(AVAILABLE, "", String::new());
    }
    let mut message = format!("{ready} of {wanted} pods are ready");
    if parts.pods.is_empty() {
        message += &format!(
            "; if none appears, see the events of StatefulSet {}",
            set.meta.name
        );
    }
    State::new(waiting, "PodsNotReady", message)
}

fn trouble(pod: &LivePod, parts: &Parts) -> Option<State> {
    let name = &pod.name;
    let is_its_own = |claim: &str| {
        claim
            .strip_suffix(name)
            .is_some_and(|volume| volume.ends_with('-'))
    };
    let unbound = || {
        parts
            .claims
            .iter()
            .find(|claim| !claim.bound && is_its_own(&claim.meta.name))
    };
    let (phase, reason, cause) = match (&pod.state, unbound()) {
        (PodState::Failing(reason, message), _) => ("haveMemberFailed", &**reason, message.clone()),
        (PodState::Ready, _) | (PodState::Busy, None) => return None,
        (PodState::Busy, Some(claim)) => (
            "waitScheduling",
            "ClaimUnbound",
            format!("claim {} is not bound", claim.meta.name),
        ),
        (PodState::Unschedulable(why), Some(claim)) => (
            "waitScheduling",
            "ClaimUnbound",
            format!("claim {} is not bound: {why}", claim.meta.name),
        ),
        (PodState::Unschedulable(why), None) => ("waitScheduling", "Unschedulable", why.clone()),
    };
    let message = format!(
        "pod {name}: {}",
        if cause.is_empty() { reason } else { &cause }
    );
    Some(State {
        stuck: pod.state != PodState::Busy,
        ..State::new(phase, reason, message)
    })
}

pub fn status(
    facts: &Facts,
    (component, verdict): (Component, &Verdict),
    state: &State,
    old: Option<&ComponentStatus>,
) -> ComponentStatus {
    let cluster = facts.cluster;
    let has_set = own_set(cluster, facts.world, component).is_some();
    let pods = |wanted: fn(&PodState) -> bool| {
        let pods = facts
            .world
            .of(component)
            .pods
            .iter()
            .filter(|pod| has_set && wanted(&pod.state));
        pods.map(|pod| pod.name.clone()).collect()
    };
    let unchanged = old
        .map(|old| &old.component_condition)
        .filter(|old| old.phase == state.phase);
    let digest = match &verdict.conf {
        Some(conf) if conf.settings.custom && component.restart_annotation().is_some() => {
            conf.digest.clone()
        }
        Some(_) => String::new(),
        None => old
            .map(|old| old.core_config_map_hash_value.clone())
            .unwrap_or_default(),
    };
    let policy = cluster.spec.autoscaling_of(component);
    ComponentStatus {
        access_service: names::access_service(cluster.name(), component),
        running_instances: pods(|state| *state == PodState::Ready),
        creating_instances: pods(|state| {
            matches!(state, PodState::Busy | PodState::Unschedulable(_))
        }),
        failed_instances: pods(|state| matches!(state, PodState::Failing(..))),
        component_condition: ComponentCondition {
            sub_resource_name: component.stateful_set(cluster.name()),
            phase: state.phase.to_owned(),
            reason: state.reason.clone(),
            message: common::truncate(&state.message, 1024),
            last_transition_time: unchanged
                .and_then(|old| old.last_transition_time.clone())
                .or_else(|| Some(now())),
        },
        core_config_map_hash_value: digest,
        horizontal_scaler: policy.map(|policy| HorizontalScaler {
            name: names::autoscaler(cluster.name()),
            version: if policy.version == "v1" { "v1" } else { "v2" }.to_owned(),
        }),
    }
}
