//! The status that a reconcile ends with. The same facts always give the same status.

mod component;

use common::retry::Failure;
use common::status::set_condition;

use self::component::{AVAILABLE, State};
use crate::crd::{Component, DorisCluster, DorisClusterStatus};
use crate::decide::Plan;
use crate::live::World;
use crate::ops::{Note, Report};
use crate::problem::Problem;

pub struct Facts<'a> {
    pub cluster: &'a DorisCluster,
    /// As it is after the plan's changes.
    pub world: &'a World<'a>,
    pub plan: &'a Plan,
    pub report: &'a Report,
}

/// A condition's reason and message.
type Cause = (String, String);

pub fn compute(facts: &Facts, old: &DorisClusterStatus) -> DorisClusterStatus {
    let Facts {
        cluster,
        plan,
        report,
        ..
    } = facts;
    let mut status = DorisClusterStatus {
        observed_generation: cluster.metadata.generation,
        conditions: old.conditions.clone(),
        doris: report.doris.clone(),
        operation: report.operation.clone(),
        ..DorisClusterStatus::default()
    };
    let mut states: Vec<(Component, State)> = Vec::new();
    for (&component, verdict) in &plan.components {
        let before = old.component(component);
        let state = component::state(facts, component, verdict, before);
        *status.component_mut(component) = Some(component::status(
            facts,
            (component, verdict),
            &state,
            before,
        ));
        states.push((component, state));
    }

    let of_state = |(component, state): &(Component, State)| {
        (
            state.reason.clone(),
            format!("{component}: {}", state.message),
        )
    };
    let of_note = |note: &Note| (note.reason.to_owned(), note.message.clone());
    let invalid = summary(plan.problems.blocking());
    let stuck = states.iter().find(|(_, state)| state.stuck).map(of_state);
    let refused = report.blocked.as_ref().map(of_note);
    let degraded = invalid.or(stuck).or(refused);

    let operation = report
        .operation
        .as_ref()
        .map(|op| (op.kind.to_string(), op.message.clone()));
    let is_under_way = |(component, state): &&(Component, State)| {
        state.phase != AVAILABLE
            && plan
                .components
                .get(component)
                .is_some_and(|verdict| !verdict.frozen)
    };
    let under_way = operation.or(states.iter().find(is_under_way).map(of_state));
    let paused = cluster.spec.paused.then(|| {
        (
            "Paused".to_owned(),
            "spec.paused stops all changes".to_owned(),
        )
    });
    let unready = (degraded.clone())
        .or(under_way.clone())
        .or(states
            .iter()
            .find(|(_, state)| state.phase != AVAILABLE)
            .map(of_state))
        .or(paused.clone().filter(|_| !plan.changes.is_empty()));

    // With a cause, the condition's status is `holds`. With none it is the opposite, and takes the
    // last argument as its reason and message.
    let mut set =
        |type_: &str, cause: Option<Cause>, holds: bool, (reason, message): (&str, &str)| {
            let holds = holds == cause.is_some();
            let (reason, message) = cause.as_ref().map_or((reason, message), |c| (&c.0, &c.1));
            set_condition(
                &mut status.conditions,
                type_,
                holds,
                reason,
                message,
                cluster.metadata.generation,
            );
        };
    set(
        "Ready",
        unready,
        false,
        ("Available", "every component is available"),
    );
    match paused {
        Some(paused) => set("Progressing", Some(paused), false, ("", "")),
        None => set("Progressing", under_way, true, ("Idle", "")),
    }
    set("Degraded", degraded, true, ("AsExpected", ""));
    let unreachable = report.unreachable.as_ref().map(of_note);
    set("Connected", unreachable, false, ("Connected", ""));
    set(
        "Warning",
        summary(plan.problems.warnings()),
        true,
        ("NoWarnings", ""),
    );
    status
}

/// The status of a cluster whose spec or ConfigMaps and Secrets cannot be read.
pub fn undecided(
    old: &DorisClusterStatus,
    generation: Option<i64>,
    why: &Failure,
) -> DorisClusterStatus {
    let mut status = DorisClusterStatus {
        observed_generation: generation,
        ..old.clone()
    };
    for (type_, holds) in [("Ready", false), ("Progressing", false), ("Degraded", true)] {
        set_condition(
            &mut status.conditions,
            type_,
            holds,
            why.reason,
            &why.message,
            generation,
        );
    }
    status
}

fn summary<'a>(problems: impl Iterator<Item = &'a Problem>) -> Option<Cause> {
    let problems: Vec<&Problem> = problems.collect();
    let messages: Vec<&str> = problems.iter().map(|problem| &*problem.message).collect();
    Some((problems.first()?.reason.to_owned(), messages.join(". ")))
}
