//! Decides a job's next step. Pure.

use std::time::Duration;

use common::retry::Failure;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::api::{Job, JobId, State};
use crate::controller::metadata::{self, BESIDE_THEIA, ENGINE};
use crate::controller::record::Step;
use crate::plan::{Engine, Plan, check_spark_memory};
use crate::spark::application::{Application, Phase};

/// How often a job on Spark is looked at.
pub const POLL: Duration = Duration::from_secs(10);

/// A job that has not started after this long says what it waits for.
const USUAL_START: SignedDuration = SignedDuration::from_secs(30);

pub struct Observed {
    pub job: Job,
    /// The job's SparkApplication, or why it could not be read.
    pub application: Result<Option<Application>, Failure>,
    /// Why the pod that the application waits for does not run.
    pub pod_trouble: Option<String>,
    pub now: Timestamp,
    pub policy: Policy,
}

/// The controller's settings that bear on a plan.
pub struct Policy {
    pub default_engine: Engine,
    pub is_beside_theia: bool,
    pub spark_start_timeout: Option<SignedDuration>,
}

pub enum Action {
    Nothing,
    /// Only store this step in the status.
    Record(Step),
    /// Show why the job cannot go on, and try again later.
    Wait(Failure),
    /// Give a new job its id, and store `metadata`, which names its engine.
    Accept {
        id: JobId,
        engine: Engine,
        metadata: Value,
    },
    /// Put the job in the embedded engine's queue.
    Enqueue,
    Submit(JobId, Box<Plan>),
    /// Delete the application that an earlier job of this name left.
    Replace(Application),
    /// Ask the Spark driver at this address how far it is.
    AskProgress(Option<String>),
    /// Read the summary of a job whose application has completed.
    Summarise(JobId),
    /// Delete the job's rows and this application, and store the step, which fails the job.
    Abandon(JobId, Option<Box<Application>>, Step),
    /// Delete the application of a completed job, and the notes that its workers left.
    Tidy(JobId, Application),
    RemoveFinalizer,
}

pub fn plan(seen: &Observed) -> Action {
    let job = &seen.job;
    if metadata::has_finalizer(job) {
        return Action::RemoveFinalizer;
    }
    let found = match &seen.application {
        Ok(found) => found.as_ref(),
        Err(failure) => return Action::Wait(failure.clone()),
    };
    let own = found.filter(|application| !application.is_foreign_to(job));
    if job.metadata.deletion_timestamp.is_some() {
        return Action::Nothing;
    }
    if metadata::is_over(job) {
        // The application of a failed job stays, for its logs.
        let completed = own.filter(|_| job.state() == State::Completed);
        return (job.id().zip(completed))
            .map_or(Action::Nothing, |(id, it)| Action::Tidy(id, it.clone()));
    }
    match job.id() {
        None if job.state() == State::New => accept(job, own.is_some(), &seen.policy),
        None => Action::Record(Step::failed(
            "IdMissing",
            "status.sparkApplication does not hold the job's id: create the job again",
        )),
        Some(_) if metadata::engine(job) == Some(Engine::Embedded) => Action::Enqueue,
        Some(id) => on_spark(seen, id, found),
    }
}

fn accept(job: &Job, has_application: bool, policy: &Policy) -> Action {
    let engine = match Plan::new(&job.spec).map(|plan| plan.engine) {
        Ok(Some(engine)) => engine,
        Ok(None) if has_application => Engine::Spark,
        Ok(None) => policy.default_engine,
        Err(invalid) => return Action::Record(Step::invalid(&invalid)),
    };
    let Some(id) = job.natural_id() else {
        return Action::Nothing;
    };
    let mut metadata = json!({"annotations": {ENGINE: engine.as_str()}});
    if policy.is_beside_theia {
        metadata["annotations"][BESIDE_THEIA] = json!("true");
    }
    Action::Accept {
        id,
        engine,
        metadata,
    }
}

fn on_spark(seen: &Observed, id: JobId, found: Option<&Application>) -> Action {
    let job = &seen.job;
    let is_old =
        |it: &Application| it.is_foreign_to(job) || it.metadata.deletion_timestamp.is_some();
    let application = match (job.state(), found) {
        (State::Completed, _) => return Action::Summarise(id),
        (State::New, None) => {
            return match check_spark_memory(&job.spec).and_then(|()| Plan::new(&job.spec)) {
                Ok(plan) => Action::Submit(id, Box::new(plan)),
                Err(invalid) => Action::Record(Step::invalid(&invalid)),
            };
        }
        (State::New, Some(old)) if is_old(old) => return Action::Replace(old.clone()),
        (State::New, Some(_)) => return Action::Record(Step::Submitted),
        (_, Some(application)) => application,
        (_, None) => {
            let message = "the SparkApplication was deleted before it completed";
            return Action::Abandon(id, None, Step::failed("ApplicationDeleted", message));
        }
    };
    match application.phase() {
        Phase::Completed => Action::Summarise(id),
        Phase::Failed(cause) => Action::Abandon(id, None, Step::failed("SparkFailed", cause)),
        Phase::Running if application.awaited_pod().is_some() => {
            wait_for_start(seen, id, application)
        }
        Phase::Running => Action::AskProgress(application.ui_address().map(str::to_owned)),
        Phase::Other if job.state() == State::Running => Action::Record(Step::Running(None)),
        Phase::Other => wait_for_start(seen, id, application),
    }
}

/// The application exists, but no operator has taken it up, or its pods do not run.
fn wait_for_start(seen: &Observed, id: JobId, application: &Application) -> Action {
    let created = application.creation_timestamp().map_or(seen.now, |it| it.0);
    let waited = seen.now.duration_since(created);
    let (reason, cause) = match (application.state(), application.awaited_pod()) {
        ("", _) => (
            "SparkOperatorSilent",
            format!(
                "no Spark operator has taken up the job: check that the operator runs and serves \
                 namespace {}, or use the Embedded engine",
                seen.job.namespace().unwrap_or_default()
            ),
        ),
        (_, Some(pod)) => {
            let trouble = seen
                .pod_trouble
                .as_deref()
                .unwrap_or("see `kubectl describe pod`");
            (
                "SparkPending",
                format!("Spark's pod {pod} has not started: {trouble}"),
            )
        }
        (state, None) => (
            "SparkPending",
            format!("the SparkApplication stays {state}, with no driver"),
        ),
    };
    match seen.policy.spark_start_timeout {
        // Delete the application too. It would otherwise run later, for a failed job.
        Some(timeout) if waited >= timeout => {
            let message = format!("after {timeout:#}, {cause}");
            Action::Abandon(
                id,
                Some(application.clone().into()),
                Step::failed(reason, message),
            )
        }
        _ if waited >= USUAL_START => Action::Wait(Failure::look_again(POLL, reason, cause)),
        _ if seen.job.state() == State::Running => Action::Record(Step::Running(None)),
        _ => Action::Record(Step::Submitted),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "00000000-0000-4000-8000-000000000001";

    fn observed(metadata: Value, state: &str) -> Observed {
        let status = json!({"state": state, "sparkApplication": ID});
        let job = json!({"metadata": metadata, "spec": {"jobType": "EWMA"}, "status": status});
        Observed {
            job: serde_json::from_value(job).unwrap(),
            application: Ok(None),
            pod_trouble: None,
            now: Timestamp::UNIX_EPOCH,
            policy: Policy {
                default_engine: Engine::Embedded,
                is_beside_theia: false,
                spark_start_timeout: Some(SignedDuration::from_mins(30)),
            },
        }
    }

    #[test]
    fn a_job_that_no_operator_takes_up_says_so_and_then_fails() {
        let after = |seconds, state: &str| {
            let mut seen = observed(json!({"namespace": "shop"}), "SCHEDULED");
            let application = json!({
                "metadata": {"creationTimestamp": seen.now},
                "status": {"applicationState": {"state": state}},
            });
            seen.application = Ok(serde_json::from_value(application).unwrap());
            seen.now += SignedDuration::from_secs(seconds);
            plan(&seen)
        };
        assert!(matches!(after(29, ""), Action::Record(Step::Submitted)));
        assert!(
            matches!(after(30, ""), Action::Wait(why) if why.message.contains("namespace shop"))
        );
        assert!(matches!(after(1800, ""), Action::Abandon(_, Some(_), _)));
        assert!(
            matches!(after(30, "SUBMITTED"), Action::Wait(why) if why.reason == "SparkPending")
        );
        assert!(matches!(
            after(1800, "SUBMITTED"),
            Action::Abandon(_, Some(_), _)
        ));
    }
}
