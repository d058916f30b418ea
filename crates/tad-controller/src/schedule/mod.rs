//! Schedules. Each pass reads one schedule and its runs from the API server, and has four steps:
//! observe, plan, apply and report.

mod apply;
mod incidents;
mod meters;
mod observe;
mod plan;
mod report;
mod runs;
mod services;
mod settings;
mod status;

use std::sync::Arc;

use common::process::{Process, kind};
use common::retry::{Failure, Limits, Outcome, Queue};
use common::watch::Watch;
use common::{Key, timetable};
use kube::core::PartialObjectMeta;

use self::observe::observe;
pub use self::plan::Policy;
use self::plan::plan;
use self::report::Reporter;
use self::services::Services;
use crate::api::Schedule;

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
        let (queue, services) = (self.queue.clone(), Arc::new(Services::watch(&self.process)));
        let watch = Watch::<PartialObjectMeta<Schedule>>::new(&self.process);
        let start = async move {
            watch.start(
                |schedule| Some((schedule.metadata.uid, schedule.metadata.generation)),
                move |key, old, new| {
                    if old != new {
                        queue.push(key.clone());
                    }
                },
            );
        };
        match granted {
            Some(granted) => granted.when_served(vec![kind::<Schedule>()], start).await,
            None => start.await,
        }
        let (kinds, pass) = (
            |_: &Key| vec![kind::<Schedule>()],
            |key| self.clone().pass(Arc::clone(&services), key),
        );
        self.queue.run(&self.process, kinds, pass).await;
    }

    async fn pass(self, services: Arc<Services>, key: Key) -> Result<Outcome, Failure> {
        let client = &self.process.client;
        let Some((schedule, runs)) = observe(client, &key).await? else {
            self.reporter.forget(&key);
            return Ok(Outcome::Settled);
        };
        let mut actions = plan(
            &schedule,
            &runs,
            &self.policy,
            &|name| services.fate(name),
            common::status::now().0,
        );
        let started = apply::start(client, &key, actions.start.as_ref()).await;
        (self.reporter)
            .report(&schedule, &mut actions, started.as_ref().err())
            .await?;
        // A run may be deleted only after the status has recorded its result.
        apply::delete(client, &key, &actions.expired).await?;
        started?;
        let wait = actions.next.map(timetable::wait_until);
        Ok(wait.map_or(Outcome::Settled, Outcome::LookAgain))
    }
}
