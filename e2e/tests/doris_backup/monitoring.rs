//! The PodMonitor, the chart's alerts and dashboard, and the health checks for Argo CD.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::{Arc, Mutex};

use e2e::doris::KIND;
use e2e::fe::rig::{NAME, Rig};
use e2e::harness::{Cluster, Listener, Prometheus, each, lock, parse_yaml, read_yaml, wait_until};
use e2e::{chart, tools};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::bed::*;

fn template(file: &str) -> Value {
    let mut helm = Command::new(tools::program("kubernetes", "helm"));
    helm.arg("template").arg(chart("doris-operator"));
    helm.args([
        "--set=prometheusRule.enabled=true,grafanaDashboard.enabled=true,crds.enabled=false",
        "--kube-version=1.34.0",
    ]);
    helm.arg(format!("--show-only=templates/{file}.yaml"));
    parse_yaml(&tools::output(&mut helm)).remove(0)
}

pub fn rules() -> Value {
    template("prometheusrule")["spec"].take()
}

/// The labels that the PodMonitor gives to a pod's series.
pub fn labels(namespace: &str, component: &str, ordinal: u32) -> Value {
    let pod = format!("{NAME}-{component}-{ordinal}");
    json!({"job": "doris", "namespace": namespace, "cluster": NAME, "component": component, "pod": pod})
}

/// Waits until every query of the dashboard has data.
pub fn assert_dashboard_has_data(prometheus: &Prometheus, namespace: &str) {
    let dashboard: Value = serde_json::from_str(
        template("dashboard")["data"]["doris.json"]
            .as_str()
            .unwrap(),
    )
    .unwrap();
    let targets: Vec<_> = each(&dashboard["panels"])
        .flat_map(|panel| each(&panel["targets"]))
        .collect();
    assert!(targets.len() > 10);
    for target in targets {
        let query = (target["expr"]
            .as_str()
            .unwrap()
            .replace("$namespace", namespace))
        .replace("$cluster", NAME)
        .replace("$__rate_interval", "1m");
        wait_until(&query, || !prometheus.query(&query).is_empty());
    }
}

/// Serves a text as `/metrics`.
pub struct Exporter {
    text: Arc<Mutex<String>>,
    listener: Listener,
}

impl Exporter {
    pub fn start(text: String) -> Self {
        let text = Arc::new(Mutex::new(text));
        let shared = Arc::clone(&text);
        let listener = Listener::start(move |mut stream| {
            let reply = format!(
                "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n{}\n",
                lock(&shared)
            );
            async move {
                let _request = stream.read(&mut [0; 4096]).await.ok()?;
                stream.write_all(reply.as_bytes()).await.ok()
            }
        });
        Self { text, listener }
    }

    pub fn set(&self, text: String) {
        *lock(&self.text) = text;
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }
}

/// What a BE serves, by Doris's source. No real one has been scraped.
pub fn backend_metrics(free_percent: u32) -> String {
    format!(
        "doris_be_disks_total_capacity{{path=\"/storage\"}} 100\n\
         doris_be_disks_avail_capacity{{path=\"/storage\"}} {free_percent}\n\
         doris_be_memory_allocated_bytes 1"
    )
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_alerts_and_the_dashboard_work_on_the_reference_metrics() {
    let path = format!(
        "{}/doris/recordings/metrics.json",
        std::env::var("REFERENCE_DIR").unwrap()
    );
    let recorded: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let page = |index: usize| {
        each(&recorded[index]["lines"])
            .map(|line| line.as_str().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let bed = Bed::new();
    bed.start(
        SCHEDULE,
        "daily",
        json!({"schedule": "@daily", "immediate": true}),
    );
    let namespace = bed.s3["path"].as_str().unwrap();
    let [master, follower, backend] = [page(0), page(1), backend_metrics(16)].map(Exporter::start);
    let targets = [
        (master.address(), labels(namespace, "fe", 0)),
        (follower.address(), labels(namespace, "fe", 1)),
        (backend.address(), labels(namespace, "be", 0)),
        (bed.operator.metrics_address, json!({})),
    ];
    let prometheus = Prometheus::start(&targets, &rules());
    assert_dashboard_has_data(&prometheus, namespace);
    wait_until("no alert", || prometheus.alerts().is_empty());

    master.set(page(0).replace("journal_id 534", "journal_id 5340"));
    assert_eq!(
        prometheus.wait_for_alerts("DorisJournalLag", 1)[0]["labels"]["pod"],
        "db-fe-1"
    );
    master.set(page(2));
    let summary = &prometheus.wait_for_alerts("DorisBackendDead", 1)[0]["annotations"]["summary"];
    assert!(
        summary
            .as_str()
            .unwrap()
            .ends_with("has 2 dead backend(s)."),
        "{summary}"
    );
    backend.set(backend_metrics(14));
    assert!(
        prometheus.wait_for_alerts("DorisDiskNearlyFull", 1)[0]
            .to_string()
            .contains("86% full")
    );
    drop(master);
    prometheus.wait_for_alerts("DorisNoMaster", 1);
}

#[test]
fn a_blocked_operation_and_a_missing_operator_raise_alerts() {
    let rig = Rig::start(1, 3, json!({}));
    let prometheus = Prometheus::start(&[(rig.operator.metrics_address, json!({}))], &rules());
    wait_until("a scrape", || {
        !prometheus.query("doris_operator_leader").is_empty()
    });
    wait_until("no alert", || prometheus.alerts().is_empty());
    rig.doris.load(3, 6, 3);
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    assert_eq!(
        prometheus.wait_for_alerts("DorisOperationBlocked", 1)[0]["labels"]["cluster"],
        NAME
    );
    rig.operator.kill();
    prometheus.wait_for_alerts("DorisOperatorAbsent", 1);
}

#[test]
fn the_pod_monitor_follows_the_spec_and_selects_the_pods_ports() {
    let rig = Rig::start(
        1,
        1,
        json!({"monitoring": {"labels": {"release": "prom"}, "interval": "20s"}}),
    );
    assert!(
        rig.ns
            .wait_for_event(NAME, "MonitoringFailed")
            .contains("CRD")
    );
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    Cluster::shared().apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "podmonitors.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "names": {"kind": "PodMonitor", "plural": "podmonitors"},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    }));
    Cluster::shared().wait_for_crd("podmonitors.monitoring.coreos.com");
    let monitor = rig
        .ns
        .wait("PodMonitor", "db-doris", "the PodMonitor", |_| true);
    assert_eq!(monitor["metadata"]["labels"]["release"], "prom");
    assert_eq!(
        monitor["metadata"]["ownerReferences"][0]["uid"],
        rig.ns.get(KIND, NAME)["metadata"]["uid"]
    );

    let selector = monitor["spec"]["selector"]["matchLabels"]
        .as_object()
        .unwrap()
        .iter();
    let selector: Vec<_> = selector
        .map(|(key, value)| format!("{key}={}", value.as_str().unwrap()))
        .collect();
    let mut scraped = Vec::new();
    for pod in rig.ns.list("Pod", &selector.join(",")) {
        for port in each(&pod["spec"]["containers"][0]["ports"]) {
            for endpoint in each(&monitor["spec"]["podMetricsEndpoints"])
                .filter(|endpoint| endpoint["port"] == port["name"])
            {
                let mut series = json!({"namespace": "n", "pod": pod["metadata"]["name"]});
                for rule in each(&endpoint["relabelings"]) {
                    series[rule["targetLabel"].as_str().unwrap()] = rule["replacement"].clone();
                }
                scraped.push(json!([series, port["containerPort"], endpoint["interval"]]));
            }
        }
    }
    assert_eq!(
        scraped,
        [
            json!([labels("n", "be", 0), 8040, "20s"]),
            json!([labels("n", "fe", 0), 8030, "20s"])
        ]
    );

    rig.edit(json!({"monitoring": {"labels": null}}));
    rig.ns
        .wait("PodMonitor", "db-doris", "the label to go", |monitor| {
            monitor["metadata"]["labels"]["release"].is_null()
        });
    rig.operator.kill();
    rig.edit(json!({"monitoring": null}));
    rig.operator.restart();
    rig.ns.wait_until_gone("PodMonitor", "db-doris");
}

fn lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(","));
    match value {
        Value::Null => "nil".into(),
        Value::Array(items) => table(items.iter().map(lua).collect()),
        Value::Object(fields) => table(
            fields
                .iter()
                .map(|(key, value)| format!("[{}]={}", json!(key), lua(value)))
                .collect(),
        ),
        plain => plain.to_string(),
    }
}

/// What the health check for its kind says of `object`.
fn health(object: &Value) -> String {
    let patch = read_yaml(chart("doris-operator").join("files/argocd-health.yaml")).remove(0);
    let key = format!(
        "resource.customizations.health.doris.selectdb.com_{}",
        object["kind"].as_str().unwrap()
    );
    let script = format!(
        "obj = {} io.write((function() {} end)().status)",
        lua(object),
        patch["data"][key].as_str().unwrap()
    );
    tools::output(Command::new(tools::program("lua", "lua")).args(["-e", &script]))
}

#[test]
fn argo_cd_sees_the_health_of_each_kind() {
    let bed = Bed::new();
    let becomes = |kind, name, wanted: &str| {
        drop(
            bed.ns
                .wait(kind, name, wanted, |object| health(object) == wanted),
        )
    };
    becomes(KIND, NAME, "Healthy");
    bed.start(BACKUP, "b", json!({"databases": ["shop"]}));
    becomes(BACKUP, "b", "Healthy");
    assert_eq!(
        health(
            &bed.ns
                .create(object(RESTORE, "r", json!({"backupName": "b"})))
        ),
        "Progressing"
    );
    becomes(RESTORE, "r", "Degraded");
    bed.start(SCHEDULE, "s", json!({"schedule": "0 0 29 2 *"}));
    becomes(SCHEDULE, "s", "Healthy");
    bed.ns.patch(
        SCHEDULE,
        "s",
        json!({"spec": {"immediate": true, "databases": ["missing"]}}),
    );
    becomes(SCHEDULE, "s", "Degraded");

    let edited = bed
        .ns
        .patch(KIND, NAME, json!({"spec": {"authSecret": "missing"}}));
    assert_eq!(health(&edited), "Progressing");
    becomes(KIND, NAME, "Degraded");
    bed.edit(json!({"authSecret": null, "paused": true}));
    becomes(KIND, NAME, "Suspended");
}
