//! Shows what a schedule's pass found: in events, in metrics and in the status.

use std::collections::HashMap;
use std::sync::Mutex;

use common::process::Process;
use common::retry::Failure;
use common::status::{self, Condition, set_condition};
use common::{Key, lock};
use kube::{Api, ResourceExt};

use super::meters::Meters;
use super::plan::Actions;
use super::runs;
use super::status::{READY, WARNING};
use crate::api::{Schedule, ScheduleStatus, State};

pub struct Reporter {
    process: Process,
    meters: Meters,
    announced: Mutex<Announced>,
}

/// For each schedule, its uid and the number of the latest run that has been announced.
#[derive(Default)]
struct Announced(HashMap<Key, (String, i64)>);

impl Announced {
    /// True once for each run, even if storing the status fails and the pass is repeated.
    fn is_new(&mut self, key: &Key, uid: String, number: i64) -> bool {
        let is_known =
            matches!(self.0.get(key), Some((of, latest)) if *of == uid && number <= *latest);
        if !is_known {
            self.0.insert(key.clone(), (uid, number));
        }
        !is_known
    }
}

impl Reporter {
    pub fn new(process: &Process) -> Self {
        Self {
            process: process.clone(),
            meters: Meters::register(&process.metrics),
            announced: Mutex::default(),
        }
    }

    /// `not_started` says why the run that was due could not be created.
    pub async fn report(
        &self,
        schedule: &Schedule,
        actions: &mut Actions<'_>,
        not_started: Option<&Failure>,
    ) -> Result<(), Failure> {
        let key = Key::of(&schedule.metadata);
        if let Some(failure) = not_started.filter(|failure| !failure.is_conflict()) {
            show_cannot_start(schedule, &mut actions.status, failure);
        }
        // Announce before storing. After a crash, a second event is better than none.
        self.announce_runs(&key, schedule, actions);
        self.meters.show(&key, schedule, actions);
        let api = Api::<Schedule>::namespaced(self.process.client.clone(), &key.namespace);
        let old = schedule.status.as_ref();
        let stored = status::patch(&api, &schedule.metadata, old, &actions.status).await;
        stored.map_err(|error| Failure::api("storing the schedule's status", &error))?;
        self.announce_trouble(schedule, &actions.status);
        Ok(())
    }

    pub fn forget(&self, key: &Key) {
        self.meters.forget(key);
        lock(&self.announced).0.remove(key);
    }

    fn announce_runs(&self, key: &Key, schedule: &Schedule, actions: &Actions) {
        let (events, meta) = (&self.process.events, &schedule.metadata);
        for &(number, run) in &actions.ended {
            let uid = schedule.uid().unwrap_or_default();
            if !lock(&self.announced).is_new(key, uid, number) {
                continue;
            }
            self.meters.count(key, runs::anomalies(run));
            if run.state() == State::Failed {
                events.warning::<Schedule>(meta, "RunFailed", &runs::outcome(run));
            } else if runs::anomalies(run) > 0 {
                events.warning::<Schedule>(meta, "AnomaliesFound", &runs::outcome(run));
            }
        }
    }

    /// Records one event for each condition that has newly gone wrong.
    fn announce_trouble(&self, schedule: &Schedule, status: &ScheduleStatus) {
        const REASONS: [&str; 5] = [
            "InvalidSpec",
            "CannotStart",
            "TheiasNamespace",
            "ClockWentBack",
            "NoFlows",
        ];
        let was_stored = |new: &Condition| {
            let mut stored = schedule.status.iter().flat_map(|it| &it.conditions);
            let generation = new.observed_generation;
            stored.any(|old| old.reason == new.reason && old.observed_generation == generation)
        };
        for new in &status.conditions {
            if (new.type_ == WARNING || REASONS.contains(&&*new.reason)) && !was_stored(new) {
                let events = &self.process.events;
                events.warning::<Schedule>(&schedule.metadata, &new.reason, &new.message);
            }
        }
    }
}

/// The plan expected the run to start, and set `Ready` to true. This takes that back.
fn show_cannot_start(schedule: &Schedule, status: &mut ScheduleStatus, failure: &Failure) {
    // Start from the stored condition, so that its transition time stays.
    let stored = schedule.status.iter().flat_map(|it| &it.conditions);
    let mut ready: Vec<_> = stored.filter(|it| it.type_ == READY).cloned().collect();
    let generation = schedule.metadata.generation;
    set_condition(
        &mut ready,
        READY,
        false,
        "CannotStart",
        &failure.message,
        generation,
    );
    let planned = status.conditions.iter_mut().filter(|it| it.type_ == READY);
    planned.zip(ready).for_each(|(old, new)| *old = new);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_is_announced_once_while_the_status_lags_behind_several() {
        let (mut announced, key) = (Announced::default(), Key::new("shop", "hourly"));
        let new = [1, 1, 2, 1, 2].map(|number| announced.is_new(&key, "a".into(), number));
        assert_eq!(new, [true, false, true, false, false]);
        assert!(announced.is_new(&key, "namesake".into(), 1));
    }
}
