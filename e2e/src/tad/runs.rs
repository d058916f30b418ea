//! A schedule's runs at times that the caller chooses, so that days pass in seconds.

use serde_json::{Value, json};

use super::flows::with;
use super::traffic::DAY;
use super::{Bed, JOB, SCHEDULE, completed, has_ended, job, rfc3339, schedule};
use crate::harness::PATIENCE;

/// Starts runs as a schedule does.
pub struct Runs<'a> {
    bed: &'a Bed,
    owner: Value,
    template: Value,
    number: u32,
    pub since: Value,
    pub report_from: Value,
}

impl<'a> Runs<'a> {
    /// `created` is the schedule's creation, in Unix seconds.
    pub fn new(bed: &'a Bed, template: Value, created: i64) -> Self {
        let spec = json!({"schedule": "@yearly", "suspend": true, "template": {"spec": template}});
        bed.ns.create(schedule("owner", spec));
        Self {
            owner: bed.ns.get(SCHEDULE, "owner"),
            bed,
            template,
            number: 0,
            since: Value::Null,
            report_from: json!(rfc3339(created)),
        }
    }

    /// A run at `now` whose end the schedule never hears of.
    pub fn lost(&mut self, now: i64) -> Value {
        self.number += 1;
        let (name, uid) = (
            format!(
                "run-{:.5}-{}",
                self.owner["metadata"]["uid"].as_str().unwrap(),
                self.number
            ),
            &self.owner["metadata"]["uid"],
        );
        let incremental = json!({
            "learnFrom": rfc3339(now - DAY / 2), "since": self.since, "reportFrom": self.report_from,
            "until": {"insertedBefore": rfc3339(now), "endedBefore": rfc3339(now)}, "memory": {"id": uid},
        });
        let mut run = job(
            &name,
            with(&self.template, json!({"incremental": incremental})),
        );
        run["metadata"]["ownerReferences"] = json!([{"apiVersion": self.owner["apiVersion"], "kind": SCHEDULE, "name": "owner", "uid": uid}]);
        self.bed.ns.create(run);
        // The benchmark's first runs read weeks of history.
        crate::harness::wait_within(10 * PATIENCE, "the run to end", || {
            let run = self.bed.ns.get(JOB, &name);
            assert_eq!(super::error_of(&run), "");
            has_ended(&run).then_some(()).ok_or_else(String::new)
        });
        completed(&self.bed.ns, &name)
    }

    pub fn at(&mut self, now: i64) -> Value {
        let run = self.lost(now);
        self.since = run["spec"]["incremental"]["until"].clone();
        self.report_from = run["status"]["summary"]["judgedUntil"].clone();
        run
    }
}
