//! The scenarios `run` and `delete`.

use serde_json::{Value, json};

use super::{Set, ensure};
use crate::chaos::{Play, Stage};
use crate::harness::{Launch, name_of};
use crate::tad::spark::{self, APPLICATION};
use crate::tad::{JOB, flows, has_ended, id_of, job, state_of};

/// A name like Theia's, so that a namesake has the same id.
const REUSED: &str = "tad-00000000-0000-4000-8000-000000000001";

enum Act {
    Create(&'static str, Value),
    Delete(&'static str),
}

struct Jobs {
    set: Set,
    steps: Vec<Vec<Act>>,
    /// The jobs that should exist.
    wanted: Vec<&'static str>,
}

/// Jobs that find something, find nothing, are invalid, and run on Spark.
pub fn run(stage: &Stage) -> Box<dyn Play> {
    let nothing = json!({"jobType": "DBSCAN", "nsIgnoreList": ["shop"]});
    let embedded = vec![
        Act::Create("finds", json!({"jobType": "DBSCAN"})),
        Act::Create("quiet", nothing),
        Act::Create("invalid", json!({"jobType": "LSTM"})),
    ];
    let on_spark = vec![Act::Create(
        "spark",
        json!({"jobType": "DBSCAN", "engine": "Spark"}),
    )];
    play(stage, vec![embedded, on_spark])
}

/// A job is replaced by a namesake with other results, and then jobs of both engines are deleted.
pub fn delete(stage: &Stage) -> Box<dyn Play> {
    let steps = vec![
        vec![
            Act::Create(REUSED, json!({"jobType": "EWMA"})),
            Act::Create("kept", json!({"jobType": "DBSCAN"})),
            Act::Create("deleted", json!({"jobType": "DBSCAN"})),
        ],
        vec![
            Act::Delete(REUSED),
            Act::Create(REUSED, json!({"jobType": "DBSCAN"})),
        ],
        vec![Act::Create(
            "stuck",
            json!({"jobType": "EWMA", "engine": "Spark"}),
        )],
        vec![Act::Delete("deleted"), Act::Delete("stuck")],
    ];
    play(stage, steps)
}

fn play(stage: &Stage, steps: Vec<Vec<Act>>) -> Box<dyn Play> {
    let set = Set::new(stage);
    spark::install_crd(stage.cluster);
    set.db
        .insert((1..=3).flat_map(|port| flows::spiky(&flows::connection(port))));
    Box::new(Jobs {
        set,
        steps,
        wanted: Vec::new(),
    })
}

impl Jobs {
    /// Stands for Spark: writes one row, and then completes unless the job is `stuck`.
    fn operate(&self) {
        let Set { ns, db, .. } = &self.set;
        for application in ns
            .list(APPLICATION, "")
            .iter()
            .filter(|found| found["status"].is_null())
        {
            let name = name_of(application);
            db.insert_into(
                "tadetector",
                [json!({"id": name["tad-".len()..], "anomaly": "true"})],
            );
            let is_stuck = application["metadata"]["ownerReferences"][0]["name"] == "stuck";
            spark::report(ns, name, if is_stuck { "RUNNING" } else { "COMPLETED" }, "");
        }
    }
}

impl Play for Jobs {
    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        self.set.launch(launch)
    }

    fn steps(&self) -> usize {
        self.steps.len()
    }

    fn act(&mut self, step: usize) {
        let ns = &self.set.ns;
        for act in &self.steps[step] {
            match act {
                Act::Create(name, spec) => {
                    ns.create(job(name, spec.clone()));
                    self.wanted.push(name);
                }
                Act::Delete(name) => {
                    ns.delete(JOB, name);
                    self.wanted.retain(|wanted| wanted != name);
                }
            }
        }
    }

    fn settled(&mut self, _: usize) -> Result<(), String> {
        self.operate();
        let jobs = self.set.ns.list(JOB, "");
        for job in &jobs {
            let is_done = has_ended(job) || (name_of(job) == "stuck" && state_of(job) == "RUNNING");
            let name = name_of(job);
            ensure(is_done && self.wanted.contains(&name), || {
                format!("{name} is {}", job["status"])
            })?;
        }
        let ids = self.set.db.sql("SELECT DISTINCT id FROM $db.tadetector");
        let orphan = ids
            .lines()
            .find(|id| jobs.iter().all(|job| id_of(job) != *id));
        ensure(orphan.is_none(), || {
            format!("{orphan:?} has rows and no job")
        })?;
        let applications = self.set.ns.list(APPLICATION, "").len();
        let expected = usize::from(self.wanted.contains(&"stuck"));
        ensure(applications == expected, || {
            format!("there are {applications} applications")
        })
    }

    fn check(&mut self) -> Result<(), String> {
        self.set.check_no_row_is_doubled()?;
        let is_kept =
            |job: &&Value| state_of(job) == "COMPLETED" && self.wanted.contains(&name_of(job));
        let jobs = self.set.ns.list(JOB, "");
        let counts = self
            .set
            .db
            .sql("SELECT id, count() FROM $db.tadetector GROUP BY id");
        for job in jobs.iter().filter(is_kept) {
            let rows = job["status"]["summary"]["anomalies"]
                .as_u64()
                .unwrap()
                .max(1);
            let is_whole = counts
                .lines()
                .any(|line| line == format!("{}\t{rows}", id_of(job)));
            ensure(is_whole, || {
                format!("{} should have {rows} rows: {counts}", name_of(job))
            })?;
        }
        Ok(())
    }

    fn outcome(&mut self) -> Value {
        let describe = |job: &Value| {
            let mut rows = self.set.db.rows(id_of(job));
            // The row of a job that found nothing holds the time at which it was written.
            rows.iter_mut()
                .for_each(|row| drop(row["flowStartSeconds"].take()));
            let status = &job["status"];
            json!([
                name_of(job),
                state_of(job),
                status["errorMsg"],
                status["summary"],
                rows
            ])
        };
        let jobs: Vec<_> = self.set.ns.list(JOB, "").iter().map(describe).collect();
        json!({"jobs": jobs, "rows in all": self.set.db.sql("SELECT count() FROM $db.tadetector")})
    }

    fn rotate_password(&mut self) {
        self.set.rotate_password();
    }
}
