//! tad-controller's part of `cargo xtask stress`.

use std::time::Instant;

use serde_json::{Value, json};

use super::flows::{self, START, connection, spiky};
use super::{CONTROLLER, ClickHouse, JOB, error_of, has_ended, job, rfc3339, state_of};
use crate::harness::{Cluster, Controller, Namespace, Watch, name_of};
use crate::stress::{Offline, Tenants, beside_a_flood};

pub fn stress() -> bool {
    let (cluster, clickhouse) = (Cluster::start(), ClickHouse::start());
    let db = clickhouse.database();
    db.insert(spiky(&connection(1)));
    db.sql(&flows::one_series(5_000_000));
    let launch = db.connect(cluster.controller(CONTROLLER));
    let controller = launch.arg("--leader-elect").start();
    let ordinary = cluster.namespace_named("ordinary");
    let mut tenants = Jobs {
        controller,
        changes: ordinary.watch(JOB),
        ordinary,
        heavy: cluster.namespace_named("heavy"),
        count: 0,
    };
    beside_a_flood(CONTROLLER, &mut tenants)
}

struct Jobs {
    controller: Controller,
    ordinary: Namespace,
    changes: Watch,
    heavy: Namespace,
    count: usize,
}

/// A job for the hour that has one short series.
fn small() -> Value {
    let [start, end] = [START, START + 3600].map(rfc3339);
    json!({"jobType": "DBSCAN", "startInterval": start, "endInterval": end})
}

impl Tenants for Jobs {
    fn controller(&self) -> &Controller {
        &self.controller
    }

    fn change(&mut self) -> f64 {
        self.count += 1;
        let (name, sent) = (format!("job-{}", self.count), Instant::now());
        self.ordinary.create(job(&name, small()));
        let end = self.changes.until("the job to end", |change| {
            name_of(&change.object) == name && has_ended(&change.object)
        });
        assert_eq!(end.object["status"]["summary"]["anomalies"], 1);
        (end.at - sent).as_secs_f64() * 1e3
    }

    fn flood(&mut self) {
        self.controller.terminate();
        let long = json!({"jobType": "EWMA", "parameters": {"threshold": 10}});
        let long = flows::with(&long, json!({"endInterval": "9999-12-31T23:59:59Z"}));
        let names = Value::from_iter((0..10_000).map(|n| format!("namespace-{n}")));
        let ignoring = flows::with(&small(), json!({"nsIgnoreList": names}));
        for n in 0..4 {
            self.heavy.create(job(&format!("long-{n}"), long.clone()));
            self.heavy
                .create(job(&format!("ignoring-{n}"), ignoring.clone()));
        }
        for n in 0..40 {
            let mut padded = job(&format!("padded-{n}"), small());
            padded["metadata"]["annotations"] = json!({"padding": "x".repeat(250_000)});
            self.heavy.create(padded);
        }
        self.heavy
            .create_all((0..200).map(|n| job(&format!("many-{n}"), small())));
    }

    fn unfinished(&self) -> Option<String> {
        // Listing these jobs is itself heavy, so it is done only now and then.
        if !self.count.is_multiple_of(20) {
            return Some("it was not asked".to_owned());
        }
        let jobs = self.heavy.list(JOB, "");
        let failed = jobs.iter().find(|job| state_of(job) == "FAILED");
        assert_eq!(failed.map(error_of), None);
        let left = jobs.iter().filter(|job| !has_ended(job)).count();
        (left > 0).then(|| format!("{left} jobs are left"))
    }
}

pub fn growth() -> bool {
    let points = |count: usize| {
        let mut noise = fastrand::Rng::with_seed(1);
        (0..count as i64).map(move |n| (START + 60 * n, noise.u32(1000..1100)))
    };
    let csv = |count| {
        let rows = points(count).map(|(time, value)| format!("{},{value}\n", rfc3339(time)));
        format!("timestamp,value\n{}", String::from_iter(rows))
    };
    let many_series = |count| {
        let row = |(time, value)| format!("s{},{time},{value}\n", time / 600);
        let rows = String::from_iter(points(count).map(row));
        format!("series,timestamp,value\n{rows}")
    };
    let prometheus = |count| {
        let values = points(count).map(|(time, value)| json!([time, value.to_string()]));
        let result = json!([{"metric": {}, "values": Value::from_iter(values)}]);
        json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string()
    };
    type Input<'a> = &'a dyn Fn(usize) -> String;
    let cases: [(&str, &str, Input); 6] = [
        ("AUTO", "CSV", &csv),
        ("EWMA", "CSV", &csv),
        ("ARIMA", "CSV", &csv),
        ("DBSCAN", "CSV", &csv),
        ("AUTO", "CSV of short series", &many_series),
        ("AUTO", "Prometheus's JSON", &prometheus),
    ];
    let results = cases.map(|(algorithm, format, input)| {
        let detect = Offline {
            controller: CONTROLLER,
            arguments: &["detect", "--algo", algorithm, "--input"],
            prints: " points",
        };
        detect.grows_in_step(&format!("{algorithm} on {format}"), 500_000, input)
    });
    !results.contains(&false)
}
