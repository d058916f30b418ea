//! `cargo xtask test --upgrade-from COMMIT`: that commit's charts and binaries leave work behind,
//! and today's take it over. `UPGRADE_FROM` is the folder with its `charts` and `bin`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use e2e::backup::{Catalog, S3};
use e2e::doris::{self, KIND};
use e2e::fe::Doris;
use e2e::fe::rig::{self, NAME, settled};
use e2e::harness::{
    Cluster, Controller, Fate, Launch, Namespace, Nodes, PATIENCE, lock, name_of, wait_until,
    wait_within,
};
use e2e::manual::blocks;
use e2e::merger::{ERROR, Secret, Secrets, annotation, value};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::{self, ClickHouse, JOB, SCHEDULE, completed, id_of};
use e2e::tools::output;
use serde_json::{Value, json};

pub fn old_tree() -> PathBuf {
    PathBuf::from(std::env::var_os("UPGRADE_FROM").expect("run it through xtask"))
}

/// One controller's release, which serves one namespace.
struct Release<'a> {
    name: &'static str,
    cluster: &'a Cluster,
    launch: Launch<'a>,
    running: Controller,
}

impl<'a> Release<'a> {
    fn install(cluster: &'a Cluster, name: &'static str, launch: Launch<'a>) -> Self {
        let old = old_tree();
        let mut helm = cluster.helm();
        helm.args([
            "upgrade",
            "--install",
            "--create-namespace",
            "--namespace",
            name,
            name,
        ]);
        output(helm.arg(old.join("charts").join(name)));
        for crd in cluster.list("CustomResourceDefinition", "") {
            cluster.wait_for_crd(name_of(&crd));
        }
        let launch = launch.account(name, name);
        let running = launch.clone().program(&old.join("bin").join(name)).start();
        Self {
            name,
            cluster,
            launch,
            running,
        }
    }

    /// As in a real upgrade, the old process runs on for a moment under the new chart.
    fn upgrade(self) -> Controller {
        (self.cluster).install_in(self.name, self.name, &["--reset-then-reuse-values"]);
        assert!(self.running.terminate().success());
        let new = self.launch.start();
        wait_until("its queue to run", || new.metrics().contains("_backlog "));
        new
    }
}

fn field_of_each(ns: &Namespace, kind: &str, field: &str) -> Vec<Value> {
    let all = ns.list(kind, "").into_iter();
    all.map(|mut object| object["metadata"][field].take())
        .collect()
}

/// Runs the first two steps of the migration page.
fn pin(cluster: &Cluster) {
    blocks("secret-merger/migration.md")[..2]
        .iter()
        .for_each(|block| _ = block.run(cluster));
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_changes_no_secrets_data_with_pin_or_without() {
    let cluster = Cluster::start();
    let (ns, pki, name) = (
        cluster.namespace("team"),
        cluster.namespace("pki"),
        "secret-merger",
    );
    let old = Release::install(&cluster, name, cluster.controller(name));
    for example in ["ca-bundle", "config", "pull-secret"] {
        ns.apply_file(old_tree().join(format!("examples/secret-merger/{example}.yaml")));
    }
    // Across namespaces with no consent, and joined inside a line.
    let leave = |group: &str, far: &Namespace| {
        Secret::source(&format!("{group}-a"), group)
            .with("k", "a")
            .apply(far);
        Secret::source(&format!("{group}-b"), group)
            .with("k", "b")
            .apply(&ns);
        Secret::primary(group, group).with("k", "").apply(&ns);
        ns.wait_for_value(group, "k", "ab");
        old.running.wait_until_quiet(Duration::from_secs(1));
    };
    leave("pinned", &pki);
    let data = || {
        Vec::from_iter(
            cluster
                .list("Secret", "!owner")
                .into_iter()
                .map(|mut it| it["data"].take()),
        )
    };
    let unpinned = data();
    pin(&cluster);
    old.running.wait_until_quiet(Duration::from_secs(1));
    assert!(data() == unpinned);
    leave("skipped", &cluster.namespace("other"));
    let (before, watch) = (data(), ns.watch("Secret"));

    let new = old.upgrade();
    ns.wait_for_error("skipped", "`secret-merger pin`");
    new.wait_until_quiet(Duration::from_secs(1));
    let failing = cluster
        .list("Secret", "")
        .into_iter()
        .filter(|it| annotation(it, ERROR).is_some());
    assert!(failing.count() == 1 && data() == before);
    pin(&cluster);
    ns.wait_for_value("skipped", "k", "ab");
    assert!(
        watch
            .drain()
            .iter()
            .all(|change| before.contains(&change.object["data"]))
    );

    pki.set("pinned-a", "k", "c");
    ns.wait("Secret", "pinned", "the next merge", |it| {
        value(it, "k").unwrap() == "cb"
    });
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_loses_and_doubles_no_row() {
    let (cluster, db) = (Cluster::start(), ClickHouse::shared().database());
    let (ns, name) = (cluster.namespace("team"), tad::CONTROLLER);
    let old = Release::install(&cluster, name, db.connect(cluster.controller(name)));
    db.insert(spiky(&connection(1)));
    let job = |name| ns.create(tad::job(name, json!({"jobType": "DBSCAN"})));
    job("done");
    let done = completed(&ns, "done");
    let rows = db.rows(id_of(&done));
    assert_eq!(rows.len(), 1);
    let example = old_tree().join("examples/tad-controller/schedule.yaml");
    let mut schedule = e2e::harness::read_yaml(example).remove(0);
    schedule["spec"]["schedule"] = "* * * * *".into();
    let schedule = ns.create(schedule);
    let last_success =
        || ns.get(SCHEDULE, name_of(&schedule))["status"]["lastSuccessfulTime"].take();
    let run_after = |before: Value| {
        let next = || {
            Some(last_success())
                .filter(|it| *it != before)
                .ok_or_else(String::new)
        };
        wait_within(PATIENCE + Duration::from_secs(60), "a run", next)
    };
    let first = run_after(Value::Null);
    job("in-flight");

    let _new = old.upgrade();
    assert_eq!(db.rows(id_of(&completed(&ns, "in-flight"))), rows);
    run_after(last_success().as_str().map_or(first, Value::from));
    assert_eq!(ns.get(JOB, "done")["status"], done["status"]);
    assert_eq!(db.rows(id_of(&done)), rows);
}

/// Gives the namespace, its stand-ins, and the old operator with a cluster that has data.
fn doris_cluster(cluster: &Cluster) -> (Namespace, Nodes, Doris, Release<'_>) {
    let ns = cluster.namespace("team");
    let (nodes, fe) = (Nodes::start(&ns), Doris::start(&ns, NAME));
    let launch = cluster
        .controller(doris::OPERATOR)
        .env("FE_ADDRESS", fe.address());
    let old = Release::install(cluster, doris::OPERATOR, launch);
    ns.apply(doris::config_map("conf", "be.conf", "mem_limit = 80%"));
    let extra = json!({
        "enableRestartWhenConfigChange": true,
        "generatePasswords": null,
        "feSpec": {"ephemeral": null},
        "beSpec": {"ephemeral": null, "configMapInfo": {"configMapName": "conf"}},
    });
    ns.apply(rig::manifest(3, 4, extra));
    settle(&ns, "fe 3/3, be 4/4");
    fe.load(4, 8, 2);
    (ns, nodes, fe, old)
}

fn settle(ns: &Namespace, alive: &str) {
    wait_within(PATIENCE, alive, || settled(ns, alive));
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_restarts_no_pod() {
    let cluster = Cluster::start();
    let (ns, _nodes, _fe, old) = doris_cluster(&cluster);
    let other = cluster.namespace("every-field");
    let _other_nodes = Nodes::start(&other);
    let applied = other.apply_file(old_tree().join("e2e/tests/doris/every_field.yaml"));
    let every_field = applied
        .iter()
        .find(|object| object["kind"] == KIND)
        .unwrap();
    other.wait(KIND, name_of(every_field), "its brokers", |db| {
        db["status"]["brokerStatus"]["componentCondition"]["phase"] == "available"
    });
    old.running.wait_until_quiet(Duration::from_secs(2));
    let state = || {
        [&ns, &other].map(|ns| {
            (
                doris::fingerprint(ns),
                field_of_each(ns, "StatefulSet", "generation"),
            )
        })
    };
    let before = state();

    old.upgrade().assert_at_rest();
    assert!(state() == before);
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_finishes_a_decommission() {
    let cluster = Cluster::start();
    let (ns, _nodes, fe, old) = doris_cluster(&cluster);
    fe.set(|settings| settings.pace = 0);
    doris::edit(&ns, NAME, json!({"beSpec": {"replicas": 3}}));
    ns.wait(KIND, NAME, "the drain", |db| {
        db["status"]["operation"]["tabletsLeft"].as_u64() > Some(0)
    });
    let pods = field_of_each(&ns, "Pod", "uid");

    let _new = old.upgrade();
    fe.set(|settings| settings.pace = 1);
    settle(&ns, "fe 3/3, be 3/3");
    assert!(fe.is_healthy());
    assert!(
        field_of_each(&ns, "Pod", "uid")
            .iter()
            .all(|pod| pods.contains(pod))
    );
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_finishes_a_rollout_and_restarts_each_pod_once() {
    let cluster = Cluster::start();
    let (ns, nodes, fe, old) = doris_cluster(&cluster);
    fe.clear_history();
    nodes.set_policy(|pod| {
        match (
            name_of(pod),
            pod["metadata"]["annotations"]["new"].is_string(),
        ) {
            ("db-be-2", true) => Fate::Unready,
            _ => Fate::Ready,
        }
    });
    doris::edit(
        &ns,
        NAME,
        json!({"beSpec": {"annotations": {"new": "yes"}}}),
    );
    ns.wait("Pod", "db-be-2", "its restart", |pod| {
        pod["metadata"]["annotations"]["new"].is_string()
    });

    let _new = old.upgrade();
    nodes.set_policy(|_| Fate::Ready);
    settle(&ns, "fe 3/3, be 4/4");
    let mut stops = fe.history();
    stops.retain(|entry| entry.starts_with("stop"));
    assert_eq!(stops, ["stop be-3", "stop be-2", "stop be-1", "stop be-0"]);
}

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_restores_its_backups_and_keeps_its_passwords() {
    if !old_tree().join("docs/doris-operator/backups.md").exists() {
        return println!("skipped: that release had no backups or passwords");
    }
    let (cluster, catalog) = (Cluster::start(), Arc::<Mutex<Catalog>>::default());
    let (ns, _nodes, fe, old) = doris_cluster(&cluster);
    let (shared, data) = (Arc::clone(&catalog), json!({"shop": {"orders": "1 2 3"}}));
    lock(&catalog).databases = serde_json::from_value(data.clone()).unwrap();
    fe.extend(move |request| lock(&shared).answer(request.statement, true));
    let run = |kind: &str, spec: Value| {
        ns.create(doris::object(kind, "job", spec));
        ns.wait(kind, "job", "its end", |job| {
            job["status"]["phase"] == "Complete"
        });
    };
    let set_root = |password: &str| {
        ns.apply(doris::secret("root", json!({"password": password})));
        doris::edit(&ns, NAME, json!({"rootPasswordSecret": "root"}));
        wait_until("root's password", || {
            let mut stored = String::new();
            fe.set(|settings| stored.clone_from(&settings.users["root"]));
            e2e::fe::wire::hash(&stored) == e2e::fe::wire::hash(password)
        });
        settle(&ns, "fe 3/3, be 4/4");
    };
    set_root("first");
    ns.apply(S3::shared().keys.secret("s3"));
    run("DorisBackup", json!({"s3": S3::shared().spec("upgraded")}));

    let pods = field_of_each(&ns, "Pod", "uid");
    let _new = old.upgrade();
    lock(&catalog).databases.clear();
    run("DorisRestore", json!({"backupName": "job"}));
    assert_eq!(json!(lock(&catalog).databases), data);
    set_root("second");
    assert_eq!(field_of_each(&ns, "Pod", "uid"), pods);
}
