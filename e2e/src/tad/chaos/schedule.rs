//! The scenario `schedule`: two spikes, one of them late, must each be reported exactly once.

use serde_json::{Value, json};

use super::{Set, ensure};
use crate::chaos::{Play, Stage};
use crate::harness::{Launch, condition};
use crate::tad::{JOB, SCHEDULE, flows, has_ended, now, schedule};

const NAME: &str = "watch";

struct Story {
    set: Set,
    start: i64,
    /// The source ports of the anomalies, when they were last looked at.
    reported: Vec<Value>,
}

pub fn set_up(stage: &Stage) -> Box<dyn Play> {
    Box::new(Story {
        set: Set::new(stage),
        start: now() - 3600,
        reported: Vec::new(),
    })
}

impl Story {
    fn spiky(&self, port: u16) -> Vec<Value> {
        flows::spiky(&flows::with(
            &flows::connection(port),
            json!({"flowStartSeconds": self.start}),
        ))
    }

    fn anomalies(&self) -> Vec<Value> {
        let rows = self.set.db.rows_where("anomaly = 'true'");
        rows.iter()
            .map(|row| row["sourceTransportPort"].clone())
            .collect()
    }
}

impl Play for Story {
    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        self.set.launch(launch)
    }

    fn steps(&self) -> usize {
        3
    }

    fn act(&mut self, step: usize) {
        let Set { ns, db, .. } = &self.set;
        match step {
            0 => {
                db.insert(self.spiky(1));
                let template = json!({"spec": {"jobType": "DBSCAN"}});
                let spec = json!({"schedule": "*/3 * * * * *", "successfulJobsHistoryLimit": 1000, "template": template});
                ns.create(schedule(NAME, spec));
            }
            1 => {
                let late = |record: &Value| flows::with(record, json!({"timeInserted": now()}));
                db.insert(self.spiky(2).iter().map(late));
            }
            _ => {
                let spec = json!({"suspend": true, "successfulJobsHistoryLimit": 0, "keepAnomaliesFor": "0s"});
                ns.patch(SCHEDULE, NAME, json!({"spec": spec}));
            }
        }
    }

    fn settled(&mut self, step: usize) -> Result<(), String> {
        let Set { ns, db, .. } = &self.set;
        let schedule = ns.get(SCHEDULE, NAME);
        let status = &schedule["status"];
        if step < 2 {
            let runs = ns.list(JOB, "");
            let found = runs
                .iter()
                .filter_map(|run| run["status"]["summary"]["anomalies"].as_u64());
            let is_reported =
                found.sum::<u64>() > step as u64 && !status["lastAnomalyTime"].is_null();
            self.reported = self.anomalies();
            return ensure(is_reported, || {
                format!("{:?} are reported: {status}", self.reported)
            });
        }
        let (runs, rows) = (
            ns.list(JOB, "").len(),
            db.sql("SELECT count() FROM $db.tadetector"),
        );
        let is_idle =
            condition(&schedule, "Ready")["reason"] == "Suspended" && status["active"].is_null();
        ensure(is_idle && runs == 0 && rows == "0", || {
            format!("{runs} runs and {rows} rows: {status}")
        })
    }

    fn check(&mut self) -> Result<(), String> {
        let mut anomalies = self.anomalies();
        let count = anomalies.len();
        anomalies.dedup();
        ensure(anomalies.len() == count, || {
            "an anomaly is reported twice".to_owned()
        })?;
        let runs = self.set.ns.list(JOB, "");
        let active = runs.iter().filter(|run| !has_ended(run)).count();
        ensure(active <= 1, || format!("{active} runs overlap"))?;
        let mut starts: Vec<_> = runs
            .iter()
            .map(|run| run["spec"]["incremental"]["since"].to_string())
            .collect();
        starts.sort();
        starts.dedup();
        ensure(starts.len() == runs.len(), || {
            "two runs have the same window".to_owned()
        })
    }

    fn outcome(&mut self) -> Value {
        let schedule = self.set.ns.get(SCHEDULE, NAME);
        json!([
            self.reported,
            condition(&schedule, "LastRunSucceeded")["status"]
        ])
    }

    fn rotate_password(&mut self) {
        self.set.rotate_password();
    }
}
