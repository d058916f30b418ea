//! Stores each step of a job in its status, and announces it in events, logs and metrics.

use common::retry::Failure;
use common::status::{self, now, set_condition};
use common::{Key, truncate};

use super::context::Context;
use super::{access, metadata};
use crate::api::{Job, JobId, JobStatus, Scope, State, Summary};
use crate::plan::{Engine, Invalid};

const LONGEST_ERROR: usize = 2048;

/// What has happened to a job.
pub enum Step {
    /// The job has its id, and waits for the embedded engine or to be submitted.
    Queued(JobId, State),
    Submitted,
    /// The job runs. This holds the number of stages that are done and of all stages, if they are
    /// known.
    Running(Option<(i64, i64)>),
    /// The job stays in this state until a retry succeeds.
    Delayed(State, Failure),
    Completed(Summary),
    Failed {
        reason: &'static str,
        message: String,
    },
}

impl Step {
    pub fn failed(reason: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::Failed { reason, message }
    }

    pub fn invalid(invalid: &Invalid) -> Self {
        Self::failed("InvalidSpec", format!("spec.{invalid}"))
    }
}

/// The status after `step`, for the spec of `generation`.
fn after(mut status: JobStatus, step: &Step, generation: Option<i64>) -> JobStatus {
    let found;
    let (state, reason, message) = match step {
        Step::Queued(id, state) => {
            status.spark_application = id.to_string();
            (*state, "Queued", "waiting for its turn")
        }
        Step::Submitted => (
            State::Scheduled,
            "Submitted",
            "waiting for the Spark operator",
        ),
        Step::Running(stages) => {
            if let Some((done, all)) = *stages {
                (status.completed_stages, status.total_stages) = (Some(done), Some(all));
            }
            (State::Running, "Running", "looking for anomalies")
        }
        Step::Delayed(state, failure) => (*state, failure.reason, failure.message.as_str()),
        Step::Completed(summary) => {
            status.completed_stages = status.total_stages;
            status.summary = Some(summary.clone());
            found = summary.to_string();
            (State::Completed, "Completed", found.as_str())
        }
        Step::Failed { reason, message } => (State::Failed, *reason, message.as_str()),
    };
    status.state = state.as_str().to_owned();
    status.error_msg = match step {
        Step::Delayed(..) | Step::Failed { .. } => truncate(message, LONGEST_ERROR),
        _ => String::new(),
    };
    if matches!(step, Step::Submitted | Step::Running(_)) {
        status.start_time.get_or_insert_with(now);
    }
    if state.has_ended() {
        status.end_time.get_or_insert_with(now);
    }
    let conditions = &mut status.conditions;
    set_condition(
        conditions,
        "Complete",
        state == State::Completed,
        reason,
        message,
        generation,
    );
    if state == State::Failed {
        set_condition(conditions, "Failed", true, reason, message, generation);
    }
    status
}

/// Stores `step`, and updates `job`. If only the job's metadata has changed since it was read, this
/// tries again. If the job has a new spec or state, or was deleted or replaced, that is a conflict.
pub async fn record(context: &Context, job: &mut Job, step: &Step) -> Result<(), Failure> {
    let key = Key::of(&job.metadata);
    let api = context.jobs(&key.namespace);
    let failure = |error| Failure::api("storing the job's status", &error);
    let was = job.state();
    let mut tries = 0;
    loop {
        tries += 1;
        let old = job.status.as_ref();
        let mut new = after(
            old.cloned().unwrap_or_default(),
            step,
            job.metadata.generation,
        );
        if matches!(step, Step::Submitted | Step::Running(_)) && metadata::engine(job).is_some() {
            let tenant = access::tenant(context, job);
            let scope = tenant.map_or(Scope::AllNamespaces, |_| Scope::OwnNamespace);
            // A Spark job keeps what it was given. An embedded one starts again after a restart.
            let is_fixed = metadata::engine(job) == Some(Engine::Spark) && was != State::New;
            new.scope = if is_fixed { new.scope } else { Some(scope) };
        }
        let conflict = match status::patch(&api, &job.metadata, old, &new).await {
            Ok(None) => return Ok(()),
            Ok(Some(stored)) => break *job = stored,
            Err(error) => failure(error),
        };
        if !conflict.is_conflict() || tries == 3 {
            return Err(conflict);
        }
        let live = api.get(&key.name).await.map_err(failure)?;
        let essence = |job: &Job| {
            (
                job.metadata.uid.clone(),
                job.metadata.generation,
                job.state(),
            )
        };
        if essence(&live) != essence(job) || live.metadata.deletion_timestamp.is_some() {
            return Err(conflict);
        }
        *job = live;
    }
    announce(context, job, step, was);
    Ok(())
}

/// Tries to show a failure in the status of a job that will be retried. Returns the failure.
pub async fn delay(context: &Context, job: &mut Job, state: State, failure: Failure) -> Failure {
    if !failure.is_conflict() {
        let _ = record(context, job, &Step::Delayed(state, failure.clone())).await;
    }
    failure
}

fn announce(context: &Context, job: &Job, step: &Step, was: State) {
    let (events, meta) = (&context.process.events, &job.metadata);
    match step {
        Step::Completed(summary) => {
            tracing::info!(job = %Key::of(meta), "completed: {summary}");
            events.normal::<Job>(meta, "Completed", &summary.to_string());
            // A schedule shows the warnings of its runs once, not on every run.
            for warning in summary
                .warnings
                .iter()
                .filter(|_| job.spec.incremental.is_none())
            {
                events.warning::<Job>(meta, &warning.reason, &warning.message);
            }
        }
        Step::Failed { reason, message } => {
            tracing::warn!(job = %Key::of(meta), reason, "failed: {message}");
            events.warning::<Job>(meta, reason, message);
        }
        Step::Delayed(_, failure) => events.warning::<Job>(meta, failure.reason, &failure.message),
        _ => {}
    }
    if job.state().has_ended() && !was.has_ended() {
        let engine = metadata::engine(job).map_or("None", |engine| engine.as_str());
        let labels = [("engine", engine), ("state", job.state().as_str())];
        context.ended.get_or_create(&labels).inc();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_that_is_over_leaves_no_error_behind() {
        let failure = Failure::retry("ClickHouseUnavailable", "down");
        let delayed = after(
            JobStatus::default(),
            &Step::Delayed(State::Scheduled, failure),
            None,
        );
        assert_eq!(
            (delayed.error_msg.as_str(), &delayed.start_time),
            ("down", &None)
        );

        let running = after(delayed, &Step::Running(Some((1, 10))), None);
        let done = after(running, &Step::Completed(Summary::default()), None);
        assert_eq!(
            (done.error_msg.as_str(), done.completed_stages),
            ("", Some(10))
        );
        assert!(done.start_time.is_some() && done.end_time.is_some());
        assert_eq!(done.conditions[0].status, "True");
    }
}
