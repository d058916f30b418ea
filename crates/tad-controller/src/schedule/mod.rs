//! Schedules. Each pass reads one schedule and its runs from the API server, and has four steps:
//! observe, plan, apply and report.

mod apply;
mod incidents;
mod meters;
mod observe;
mod plan;
mod report;
mod runs;
mod settings;
mod status;

use std::sync::Arc;
use std::time::Duration;

use common::process::Process;
use common::retry::{Failure, Limits, Outcome, Queue, warn_if_cut_off};
use common::watch::Watch;
use common::{Key, timetable};
use kube::core::PartialObjectMeta;

use self::observe::observe;
pub use self::plan::Policy;
use self::plan::plan;
use self::report::Reporter;
use crate::api::{Job, Schedule};

#[derive(Clone)]
pub struct Scheduler {
    process: Process,
    policy: Arc<Policy>,
    queue: Queue<Key>,
    reporter: Arc<Reporter>,
}

impl Scheduler {
    pub fn new(process: &Process, policy: Policy) -> Self {
        Self {
            process: process.clone(),
            policy: Arc::new(policy),
            queue: Queue::new("schedule", Limits::default()),
            reporter: Arc::new(Reporter::new(process)),
        }
    }

    /// Starts a pass over this schedule.
    pub fn wake(&self, key: Key) {
        self.queue.push(key);
    }

    /// Runs until shutdown. Jobs work without the CRD of schedules, so this waits for it. It looks
    /// in the namespaces of `granted`, where we are known to have rights.
    pub async fn run(&self, granted: Option<&Process>) {
        let Process {
            metrics, shutdown, ..
        } = &self.process;
        let mut has_warned = false;
        while let Some(granted) = granted
            && let Err(error) = granted.require::<Schedule>().await
        {
            if !std::mem::replace(&mut has_warned, true) {
                tracing::warn!("schedules are not served yet: {error}");
            }
            let pause = tokio::time::sleep(Duration::from_secs(10));
            if shutdown.run_until_cancelled(pause).await.is_none() {
                return;
            }
        }
        let queue = self.queue.clone();
        let watch = Watch::<PartialObjectMeta<Schedule>>::new(&self.process);
        watch.page_size(observe::PAGE).start(
            |schedule| Some((schedule.metadata.uid, schedule.metadata.generation)),
            move |key, old, new| {
                if old != new {
                    queue.push(key.clone());
                }
            },
        );
        let pass = |key| self.clone().pass(key);
        self.queue.run(metrics, shutdown, pass).await;
    }

    async fn pass(self, key: Key) -> Result<Outcome, Failure> {
        let client = &self.process.client;
        let Some((schedule, runs)) = observe(client, &key).await? else {
            self.reporter.forget(&key);
            return Ok(Outcome::Settled);
        };
        let events = &self.process.events;
        let warn =
            |why: &str, note: &str| events.warning::<Schedule>(&schedule.metadata, why, note);
        warn_if_cut_off(warn, self.advance(&key, &schedule, &runs)).await
    }

    async fn advance(
        &self,
        key: &Key,
        schedule: &Schedule,
        runs: &[Job],
    ) -> Result<Outcome, Failure> {
        let client = &self.process.client;
        let mut actions = plan(schedule, runs, &self.policy, common::status::now().0);
        let started = apply::start(client, key, actions.start.as_ref()).await;
        (self.reporter)
            .report(schedule, &mut actions, started.as_ref().err())
            .await?;
        // A run may be deleted only after the status has recorded its result.
        apply::delete(client, key, &actions.expired).await?;
        started?;
        let wait = actions.next.map(timetable::wait_until);
        Ok(wait.map_or(Outcome::Settled, Outcome::LookAgain))
    }
}
