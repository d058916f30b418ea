//! Schedules: each reconcile reads a schedule and its runs live, and carries out a decision.

mod decide;
mod meters;
mod settings;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::process::Process;
use common::retry::{Failure, Limits, Outcome, Queue};
use common::status::{self, set_condition};
use common::watch::Watch;
use common::{Key, lock};
use kube::api::{Api, ListParams, PostParams};
use kube::core::PartialObjectMeta;
use kube::{Resource, ResourceExt};

use self::decide::{Decision, OWNER, decide, outcome};
use self::meters::Meters;
use crate::api::{Job, Schedule, State};

#[derive(Clone)]
pub struct Scheduler {
    process: Process,
    queue: Queue<Key>,
    meters: Arc<Meters>,
    announced: Arc<Mutex<Announced>>,
}

/// For each schedule, its uid and the number of the latest run that has been announced.
#[derive(Default)]
struct Announced(HashMap<Key, (String, i64)>);

impl Announced {
    /// True once for each run, however often the status that takes it in fails to be stored.
    fn is_news(&mut self, key: &Key, uid: String, number: i64) -> bool {
        let is_known =
            matches!(self.0.get(key), Some((of, latest)) if *of == uid && number <= *latest);
        if !is_known {
            self.0.insert(key.clone(), (uid, number));
        }
        !is_known
    }
}

impl Scheduler {
    pub fn new(process: &Process) -> Self {
        Self {
            process: process.clone(),
            queue: Queue::new("schedule", Limits::default()),
            meters: Arc::new(Meters::register(&process.metrics)),
            announced: Arc::default(),
        }
    }

    pub fn on_job_change(&self, old: Option<&Job>, new: Option<&Job>) {
        let outline = |job: &Job| {
            let error = job.status.as_ref().map(|status| status.error_msg.clone());
            (
                job.uid(),
                job.state().has_ended(),
                error.unwrap_or_default(),
            )
        };
        if old.map(outline) == new.map(outline) {
            return;
        }
        for job in [old, new].into_iter().flatten() {
            let owners = job.owner_references().iter();
            for owner in owners.filter(|owner| owner.kind == Schedule::kind(&())) {
                self.queue
                    .push(Key::new(job.namespace().unwrap_or_default(), &owner.name));
            }
        }
    }

    /// Runs until shutdown. Jobs work without the CRD of schedules, so this waits for it.
    pub async fn run(&self) {
        let Process {
            metrics, shutdown, ..
        } = &self.process;
        let mut has_warned = false;
        while let Err(error) = self.process.require::<Schedule>().await {
            if !std::mem::replace(&mut has_warned, true) {
                tracing::warn!("schedules are not served yet: {error}");
            }
            let pause = tokio::time::sleep(Duration::from_secs(10));
            if shutdown.run_until_cancelled(pause).await.is_none() {
                return;
            }
        }
        let queue = self.queue.clone();
        Watch::<PartialObjectMeta<Schedule>>::new(&self.process).start(
            |schedule| Some((schedule.metadata.uid, schedule.metadata.generation)),
            move |key, old, new| {
                if old != new {
                    queue.push(key.clone());
                }
            },
        );
        self.queue
            .run(metrics, shutdown, |key| self.clone().reconcile(key))
            .await;
    }

    async fn reconcile(self, key: Key) -> Result<Outcome, Failure> {
        let schedules = Api::<Schedule>::namespaced(self.process.client.clone(), &key.namespace);
        let jobs = Api::<Job>::namespaced(self.process.client.clone(), &key.namespace);
        let schedule = schedules.get_opt(&key.name).await;
        let schedule = schedule.map_err(|error| Failure::api("reading the schedule", &error))?;
        let Some(schedule) = schedule.filter(|found| found.metadata.deletion_timestamp.is_none())
        else {
            self.meters.forget(&key);
            lock(&self.announced).0.remove(&key);
            return Ok(Outcome::Settled);
        };
        let selector = format!("{OWNER}={}", schedule.uid().unwrap_or_default());
        let runs = jobs.list(&ListParams::default().labels(&selector)).await;
        let runs = runs
            .map_err(|error| Failure::api("listing the runs", &error))?
            .items;

        let mut decision = decide(&schedule, &runs, status::now().0);
        self.announce(&key, &schedule, &decision);
        self.meters.show(&key, &decision);
        // The next reconcile, which the new run causes, puts it into the status.
        let started = match &decision.start {
            Some(run) => self.create(&key, run).await,
            None => Ok(()),
        };
        if let Some(failure) = started
            .as_ref()
            .err()
            .filter(|failure| !failure.is_conflict())
        {
            let generation = schedule.metadata.generation;
            // From the stored conditions, so that the time of the transition stays.
            let mut conditions = schedule.status.clone().unwrap_or_default().conditions;
            conditions.retain(|condition| condition.type_ == "Ready");
            set_condition(
                &mut conditions,
                "Ready",
                false,
                "CannotStart",
                &failure.message,
                generation,
            );
            let ready = decision
                .status
                .conditions
                .iter_mut()
                .filter(|condition| condition.type_ == "Ready");
            ready.zip(conditions).for_each(|(old, new)| *old = new);
        }
        let (meta, old) = (&schedule.metadata, schedule.status.as_ref());
        let stored = status::patch(&schedules, meta, old, &decision.status).await;
        if stored
            .map_err(|error| Failure::api("storing the schedule's status", &error))?
            .is_some()
        {
            self.warn_of_trouble(&schedule, &decision);
        }
        for run in &decision.expired {
            delete(&jobs, run).await?;
        }
        started?;
        Ok(decision.next.map_or(Outcome::Settled, |next| {
            Outcome::LookAgain(common::timetable::wait_until(next))
        }))
    }

    /// This comes before the status is stored: after a crash, an alarm twice is better than none.
    fn announce(&self, key: &Key, schedule: &Schedule, decision: &Decision) {
        let (events, meta) = (&self.process.events, &schedule.metadata);
        for &(number, run) in &decision.ended {
            let uid = schedule.uid().unwrap_or_default();
            if !lock(&self.announced).is_news(key, uid, number) {
                continue;
            }
            let anomalies = run.summary().map_or(0, |summary| summary.anomalies);
            self.meters.count(key, anomalies);
            if run.state() == State::Failed {
                events.warning::<Schedule>(meta, "RunFailed", &outcome(run));
            } else if anomalies > 0 {
                events.warning::<Schedule>(meta, "AnomaliesFound", &outcome(run));
            }
        }
    }

    fn warn_of_trouble(&self, schedule: &Schedule, decision: &Decision) {
        for condition in &decision.status.conditions {
            if ["InvalidSpec", "CannotStart"].contains(&condition.reason.as_str()) {
                let events = &self.process.events;
                events.warning::<Schedule>(
                    &schedule.metadata,
                    &condition.reason,
                    &condition.message,
                );
            }
        }
    }

    /// Creates a run with strict validation. Theia's CRD would otherwise drop the run's window
    /// without a word, and every run would report the same anomalies again.
    async fn create(&self, key: &Key, run: &Job) -> Result<(), Failure> {
        let send = async {
            let body = serde_json::to_vec(run).map_err(kube::Error::SerdeError)?;
            let jobs = kube::core::Request::new(Job::url_path(&(), Some(&key.namespace)));
            let mut request = jobs
                .create(&PostParams::default(), body)
                .map_err(kube::Error::BuildRequest)?;
            let strict = format!("{}?fieldValidation=Strict", request.uri().path());
            *request.uri_mut() = strict
                .parse()
                .map_err(|error| kube::Error::HttpError(http::Error::from(error)))?;
            self.process.client.request::<Job>(request).await
        };
        send.await.map(drop).map_err(|error| {
            let mut failure = Failure::api("creating a run", &error);
            if failure.message.contains("unknown field") {
                failure.message +=
                    ": schedules need this controller's CRD of jobs (the chart's crds.adopt)";
            }
            failure
        })
    }
}

async fn delete(jobs: &Api<Job>, run: &Job) -> Result<(), Failure> {
    common::delete(jobs, &run.name_any(), &run.uid().unwrap_or_default()).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_is_announced_once_while_the_status_lags_behind_several() {
        let (mut announced, key) = (Announced::default(), Key::new("shop", "hourly"));
        let news = [1, 1, 2, 1, 2].map(|number| announced.is_news(&key, "a".into(), number));
        assert_eq!(news, [true, false, true, false, false]);
        assert!(announced.is_news(&key, "namesake".into(), 1));
    }
}
