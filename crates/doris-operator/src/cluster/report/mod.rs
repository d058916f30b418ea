//! What a pass tells the user. The same plan always gives the same status.

mod announce;
mod health;
mod metrics;

use common::retry::Failure;
use common::status::set_condition;

pub use self::announce::Announcer;
pub use self::health::{Health, Phase};
pub use self::metrics::Gauges;
use crate::api::{CommonStatus, OperationStatus};
use crate::cluster::model::{Group, Role};
use crate::cluster::observe::DorisState;
use crate::cluster::plan::Plan;
use crate::problem::{Cause, Problem, Problems};
use crate::reason::Reason;

pub struct Report<'a> {
    /// The plan, as it is after it was applied.
    pub plan: &'a Plan<'a>,
    pub doris: Result<&'a DorisState, &'a Cause>,
    pub problems: Problems,
    pub operation: Option<OperationStatus>,
    /// Why that operation is refused or has stopped.
    pub blocked: Option<Cause>,
}

/// Leaves room in a condition's message for the cause of a blocked operation.
const MAX_FAULT_BYTES: usize = 2048;

/// A condition's reason and message.
type Words = (String, String);

impl<'a> Report<'a> {
    /// `None` while Doris has not answered.
    pub fn of(plan: &'a Plan<'a>) -> Option<Self> {
        let (cluster, operation) = (plan.cluster(), plan.operations.operations.first());
        Some(Self {
            plan,
            doris: plan.observation.doris.as_ref()?.as_ref(),
            problems: plan.problems(),
            operation: operation.map(|operation| operation.status(cluster)),
            blocked: operation
                .and_then(|it| it.blocked())
                .filter(|_| !cluster.paused),
        })
    }

    /// The health of each group that exists. `was_available` tells from the status before.
    pub fn health(&self, was_available: impl Fn(&Group) -> bool) -> Vec<Health<'a>> {
        (self.plan.groups.iter().filter(|state| state.exists()))
            .map(|state| health::of(state, self.operation.as_ref(), was_available(state.group)))
            .collect()
    }

    /// The conditions and the other fields that every kind's status has.
    pub fn common(&self, healths: &[Health], old: &CommonStatus) -> CommonStatus {
        let (plan, cluster) = (self.plan, self.plan.cluster());
        let mut status = CommonStatus {
            observed_generation: cluster.meta.generation,
            conditions: old.conditions.clone(),
            doris: self.doris.ok().map(|doris| doris.status(cluster)),
            operation: self.operation.clone(),
        };
        let of_group = |health: &Health| {
            (
                health.reason.clone(),
                format!("{}: {}", health.state.group.title(), health.message),
            )
        };
        let of_cause = |cause: &Cause| (cause.reason.to_string(), cause.message.clone());
        let words = |reason: &str, message: &str| (reason.to_owned(), message.to_owned());
        let fault = summary(self.problems.blocking())
            .or(healths.iter().find(|health| health.stuck).map(of_group));
        let degraded = both(fault, self.blocked.as_ref());
        let mut unavailable =
            (healths.iter()).filter(|it| !matches!(it.phase, Phase::Available | Phase::Stopped));
        let under_way = (self
            .operation
            .as_ref()
            .map(|it| words(&it.kind, &it.message)))
        .or(unavailable
            .clone()
            .find(|health| !health.state.is_frozen())
            .map(of_group));
        let paused = (cluster.paused)
            .then(|| words(Reason::Paused.as_str(), "spec.paused stops all changes"));
        // A suspended compute group leaves the rest of its cluster serving.
        let hibernated = (healths.iter())
            .any(|it| it.phase == Phase::Stopped && it.state.group.role != Role::CacheBe)
            .then(|| {
                words(
                    Reason::Hibernated.as_str(),
                    "spec.hibernate has stopped the pods",
                )
            });
        let unready = (degraded.clone())
            .or(under_way.clone())
            .or(unavailable.next().map(of_group))
            .or(hibernated)
            .or(plan.operations.not_ready.as_ref().map(of_cause))
            .or(paused.clone().filter(|_| !plan.writes.is_empty()));

        // With a cause, the condition's status is `holds`. With none it is the opposite, and takes the
        // last argument as its reason and message.
        let (conditions, generation) = (&mut status.conditions, cluster.meta.generation);
        let mut set = |type_: &str, cause: Option<Words>, holds: bool, otherwise: (&str, &str)| {
            let holds = holds == cause.is_some();
            let (reason, message) = cause.as_ref().map_or(otherwise, |c| (&c.0, &c.1));
            set_condition(conditions, type_, holds, reason, message, generation);
        };
        let available = ("Available", "every component is available");
        set("Ready", unready, false, available);
        match paused {
            Some(paused) => set("Progressing", Some(paused), false, ("", "")),
            None => set("Progressing", under_way, true, ("Idle", "")),
        }
        set("Degraded", degraded, true, ("AsExpected", ""));
        let unreachable = self.doris.err().map(of_cause);
        set("Connected", unreachable, false, ("Connected", ""));
        let warnings = summary(self.problems.warnings());
        set("Warning", warnings, true, ("NoWarnings", ""));
        status
    }
}

/// Sets the status of a cluster whose spec or ConfigMaps and Secrets cannot be read.
pub fn unplanned(status: &mut CommonStatus, generation: Option<i64>, why: &Failure) {
    status.observed_generation = generation;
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
}

/// A condition has one reason, so the cause of a blocked operation follows the fault's message.
fn both(fault: Option<Words>, blocked: Option<&Cause>) -> Option<Words> {
    let Some(Cause { reason, message }) = blocked else {
        return fault;
    };
    Some(match fault {
        None => (reason.to_string(), message.clone()),
        Some((first, words)) => {
            let words = common::truncate(&words, MAX_FAULT_BYTES);
            let words = words.trim_end_matches('.');
            let both = format!("{words}. The operation is blocked by {reason}: {message}");
            (first, both)
        }
    })
}

fn summary<'a>(problems: impl Iterator<Item = &'a Problem>) -> Option<Words> {
    let problems: Vec<&Problem> = problems.collect();
    let messages: Vec<&str> = problems.iter().map(|problem| &*problem.message).collect();
    Some((problems.first()?.reason.to_string(), messages.join(". ")))
}
