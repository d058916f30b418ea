//! Rollouts by zone, backups, users and the commands, at a usual size and at ten times that.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{KIND, OPERATOR, apache, manifest, object, zones};
use crate::backup::{Catalog, S3};
use crate::fe::rig::{self, Rig};
use crate::harness::bench::{Target, beside, figure, time};
use crate::harness::*;
use crate::tools;

/// How long a new pod takes to be ready.
const POD_START: Duration = Duration::from_secs(10);
const LONG: Duration = Duration::from_secs(1800);

pub fn bench(options: &BenchOptions) {
    if options.wants("zones: an upgrade of 60 backends") {
        beside(options, |peer| {
            vec![(
                "Until all run the new image",
                "s",
                upgrade(peer),
                Target::Share(0.1),
            )]
        });
    }
    if options.wants("features: backups, users, render and plan") {
        [10, 100].into_iter().for_each(queued_backups);
        [80, 800].into_iter().for_each(kept_backups);
        [20, 200].into_iter().for_each(users);
        [20, 200]
            .into_iter()
            .for_each(|count| commands(count, options.runs));
    }
}

/// Apache's operator has no pools, so its backends are one StatefulSet.
fn upgrade(peer: Option<&Path>) -> f64 {
    let Some(peer) = peer else {
        let rig = zones::start(20);
        return roll(
            &rig.ns,
            &rig.nodes,
            json!({"bePools": zones::pools(20, "2.1.9")}),
        );
    };
    let ns = Cluster::shared().namespace("apache");
    let (nodes, _operator) = (
        Nodes::start(&ns),
        apache::start(Cluster::shared(), peer, &ns.name),
    );
    ns.apply(rig::manifest(1, 60, json!({})));
    wait_within(LONG, "Apache's cluster", || {
        let cluster = ns.get(KIND, "db");
        apache::nudge(&ns, &cluster);
        std::thread::sleep(Duration::from_secs(1));
        apache::is_available(&cluster)
            .then_some(())
            .ok_or(String::new())
    });
    roll(
        &ns,
        &nodes,
        json!({"beSpec": {"image": "apache/doris:be-2.1.9"}}),
    )
}

fn roll(api: &Api, nodes: &Nodes, edit: Value) -> f64 {
    let is_new = |pod: &Value| text(&pod["spec"]["containers"][0]["image"]).ends_with("2.1.9");
    let seen = Arc::new(Mutex::new(HashMap::new()));
    let policy = move |pod: &Value| {
        let since = *lock(&seen)
            .entry(pod["metadata"]["uid"].to_string())
            .or_insert_with(Instant::now);
        if is_new(pod) && since.elapsed() < POD_START {
            Fate::Unready
        } else {
            Fate::Ready
        }
    };
    nodes.set_policy(policy.clone());
    let (pods, mut done, start) = (
        api.watch("Pod"),
        std::collections::BTreeSet::new(),
        Instant::now(),
    );
    api.patch(KIND, "db", json!({"spec": edit}));
    while done.len() < 60 {
        assert!(start.elapsed() < LONG, "the upgrade never ended");
        std::thread::sleep(Duration::from_millis(200));
        // This makes the nodes look at every pod again.
        nodes.set_policy(policy.clone());
        let changed = pods.drain().into_iter().map(|change| change.object);
        let ready =
            changed.filter(|pod| is_new(pod) && condition(pod, "Ready")["status"] == "True");
        done.extend(ready.map(|pod| name_of(&pod).to_owned()));
    }
    start.elapsed().as_secs_f64()
}

/// Creates `objects`, and gives the seconds until `condition` is true on all.
fn settle(api: &Api, objects: Vec<Value>, kind_of_condition: &str) -> f64 {
    let (changes, start) = (api.watch(text(&objects[0]["kind"])), Instant::now());
    let mut late: std::collections::BTreeSet<_> =
        objects.iter().map(|it| name_of(it).to_owned()).collect();
    api.create_all(objects);
    while !late.is_empty() {
        let change = changes.until("the next one", |it| {
            condition(&it.object, kind_of_condition)["status"] == "True"
        });
        late.remove(name_of(&change.object));
    }
    start.elapsed().as_secs_f64()
}

fn queued_backups(count: usize) {
    let (rig, mut catalog) = (Rig::start(1, 1, json!({})), Catalog::default());
    catalog.databases = serde_json::from_value(json!({"shop": {"orders": "1"}})).unwrap();
    rig.doris
        .extend(move |request| catalog.answer(request.statement, true));
    rig.ns.apply(S3::shared().keys.secret("s3"));
    let backup = |n| {
        object(
            "DorisBackup",
            &format!("b{n}"),
            json!({"s3": S3::shared().spec(&rig.ns.name)}),
        )
    };
    let counts = || {
        [
            rig.operator.writes().len(),
            rig.doris.received("SHOW FRONTENDS"),
        ]
    };
    let before = counts();
    figure(
        &format!("{count} queued backups"),
        &[settle(
            &rig.ns,
            (0..count).map(backup).collect(),
            "Complete",
        )],
        "s",
    );
    for ((name, now), before) in ["  writes", "  logins to FE, at most"]
        .into_iter()
        .zip(counts())
        .zip(before)
    {
        figure(name, &[(now - before) as f64], "");
    }
}

/// Each is of 500 databases.
fn kept_backups(count: usize) {
    let rig = Rig::start(1, 1, json!({}));
    rig.operator.kill();
    let s3 =
        json!({"bucket": "backups", "endpoint": "http://127.0.0.1:1", "credentialsSecret": "s3"});
    let spec = json!({"s3": s3, "schedule": "0 0 29 2 *"});
    let uid = rig
        .ns
        .create(object("DorisScheduledBackup", "nightly", spec))["metadata"]["uid"]
        .take();
    for day in 0..count {
        let time = jiff::Timestamp::from_second(1_600_000_000 + 86_400 * day as i64).unwrap();
        let name = time.strftime("nightly-%Y%m%d-%H%M%S").to_string();
        let mut backup = object("DorisBackup", &name, json!({"s3": s3}));
        backup["metadata"]["labels"] = json!({"doris.selectdb.com/schedule": "nightly", "doris.selectdb.com/schedule-uid": uid});
        rig.ns.create(backup);
        let database = |n| json!({"name": format!("tenant_{n}"), "state": "Complete", "snapshot": format!("{name}_1f0c2b7a_{n}of500"), "timestamp": "2026-01-01-02-00-00", "tables": 40});
        let databases: Value = (1..=500).map(database).collect();
        let status = json!({"phase": "Complete", "startTime": time.to_string(), "source": {"s3": s3, "backup": name}, "databases": databases});
        rig.ns.patch_status("DorisBackup", &name, status);
    }
    rig.operator.restart();
    rig.ns
        .wait("DorisScheduledBackup", "nightly", "its pass", |it| {
            it["status"]["lastSuccessfulBackup"].is_string()
        });
    rig.operator.wait_until_quiet(Duration::from_secs(3));
    figure(
        &format!("Peak memory with {count} kept backups"),
        &[rig.operator.peak_rss()],
        "MiB",
    );
}

fn users(count: usize) {
    let rig = Rig::start(1, 1, json!({}));
    let users = (0..count).map(|n| object("DorisUser", &format!("app{n}"), json!({})));
    figure(
        &format!("{count} new users"),
        &[settle(&rig.ns, users.collect(), "Ready")],
        "s",
    );
}

fn commands(count: usize, runs: u32) {
    let (cluster, file) = (Cluster::start(), scratch("manifests").join("all.json"));
    let ns = cluster.namespace("planned");
    let clusters = Vec::from_iter((0..count).map(|n| {
        manifest(
            &format!("db{n}"),
            json!({"bePools": zones::pools(1, "2.1.8")}),
        )
    }));
    std::fs::write(
        &file,
        json!({"kind": "List", "items": clusters}).to_string(),
    )
    .unwrap();
    let command = || cluster.command(tools::binary(OPERATOR));
    time(
        &format!("render on {count} clusters"),
        command().arg("render").arg(&file),
        runs,
    );

    let (operator, _nodes) = (
        cluster.controller(OPERATOR).watching(&ns).start(),
        Nodes::start(&ns),
    );
    let simple = (0..count).map(|n| manifest(&format!("db{n}"), json!({})));
    settle(&ns, simple.collect(), "Ready");
    drop(operator);
    time(
        &format!("plan on {count} clusters"),
        command().arg("plan"),
        runs,
    );
}
