//! New clusters, and the commands and objects that come with them.

use e2e::doris::{OPERATOR, is_ready, wait_for_pods};
use e2e::harness::{Cluster, Fate, name_of, parse_yaml};
use serde_json::json;

use crate::rig::*;

const EXAMPLE: &str = "examples/doris-operator/disaggregated.yaml";

#[test]
fn each_part_waits_for_the_one_before_and_all_come_to_rest() {
    let rig = Rig::empty();
    rig.nodes.set_policy(|_| Fate::Unready);
    rig.apply(manifest(json!({})));
    rig.wait("Pod", "db-ms-0", "the meta service", |_| true);
    rig.until("a status", |cluster| {
        cluster["status"]["clusterHealth"]["health"] == "red"
    });
    assert_eq!(names(&rig, "StatefulSet"), ["db-ms"]);
    rig.nodes.set_fate("db-ms-0", Fate::Ready);
    rig.wait("Pod", "db-fe-0", "FE", |_| true);
    assert_eq!(names(&rig, "StatefulSet"), ["db-fe", "db-ms"]);
    rig.nodes.set_policy(|_| Fate::Ready);
    rig.settle(&["cg1-0", "fe-0"]);

    let services = [
        "db-cg1",
        "db-cg1-external",
        "db-fe",
        "db-fe-internal",
        "db-ms",
    ];
    assert_eq!(names(&rig, "Service"), services);
    assert_eq!(
        names(&rig, "PodDisruptionBudget"),
        ["db-cg1", "db-fe", "db-ms"]
    );
    rig.reports_alive("fe 1/1, cg1 1/1");
    let mut kubectl = Cluster::shared().kubectl();
    let table = e2e::tools::output(kubectl.args(["get", "ddc", "-n", &rig.name]));
    let cells: Vec<Vec<&str>> = table
        .lines()
        .map(|line| line.split_whitespace().take(7).collect())
        .collect();
    assert_eq!(
        cells[0].join(" "),
        "NAME CLUSTERHEALTH MSPHASE FEPHASE CGCOUNT CGAVAILABLECOUNT CGFULLAVAILABLECOUNT"
    );
    assert_eq!(cells[1].join(" "), "db green Ready Ready 1 1 1");
    let metrics = rig.operator.metrics();
    assert!(
        metrics
            .lines()
            .any(|line| line.contains("members") && line.contains("\"cg1\"")),
        "{metrics}"
    );
    rig.operator.assert_at_rest();

    rig.delete(KIND, NAME);
    rig.wait_until_gone("StatefulSet", "db-fe");
    assert_eq!(rig.claimed(), ["cg1-0", "fe-0"]);
}

#[test]
fn the_example_runs_with_the_objects_that_render_prints() {
    let rig = Rig::empty();
    let cluster = rig.apply_file(EXAMPLE).pop().unwrap();
    rig.wait(KIND, name_of(&cluster), "the example to be ready", is_ready);
    let rendered = parse_yaml(&command(&["render", EXAMPLE]));
    for kind in [
        "StatefulSet",
        "Service",
        "PodDisruptionBudget",
        "HorizontalPodAutoscaler",
    ] {
        let printed = rendered.iter().filter(|object| object["kind"] == kind);
        let mut printed: Vec<_> = printed.map(name_of).collect();
        printed.sort_unstable();
        assert!(!printed.is_empty());
        assert_eq!(printed, names(&rig, kind));
    }
}

#[test]
fn plan_tells_which_pods_an_edit_would_restart() {
    let rig = Rig::start(json!({}));
    wait_for_pods(&rig);
    let plan = || command(&["plan", "-n", &rig.name]);
    assert!(
        plan()
            .trim_end()
            .ends_with("With pods that would restart: 0."),
        "{}",
        plan()
    );
    let mut spec = one_group(1, json!({"envVars": [{"name": "TZ", "value": "UTC"}]}));
    spec["paused"] = true.into();
    rig.edit(spec);
    let plan = plan();
    assert!(
        plan.contains("StatefulSet db-cg1") && !plan.contains("StatefulSet db-fe"),
        "{plan}"
    );
}

#[test]
fn any_field_of_a_pod_or_service_can_be_set_but_the_selector() {
    let pod = json!({"spec": {
        "terminationGracePeriodSeconds": 77,
        "containers": [{"name": "metaservice", "imagePullPolicy": "Always"}, {"name": "logs", "image": "shipper:1"}],
    }});
    let service = json!({"type": "NodePort", "spec": {"externalTrafficPolicy": "Local"}});
    let rig = Rig::start(json!({"metaService": {"podTemplate": pod, "service": service}}));
    let pod = rig.template("ms")["spec"].take();
    assert_eq!(pod["terminationGracePeriodSeconds"], 77);
    assert_eq!(pod["containers"][0]["imagePullPolicy"], "Always");
    assert_eq!(pod["containers"][0]["image"], image("ms", "4.0.1"));
    assert_eq!(pod["containers"][1]["name"], "logs");
    assert_eq!(
        rig.get("Service", "db-ms")["spec"]["externalTrafficPolicy"],
        "Local"
    );
    assert_eq!(
        rig.reported("Warning", "spec.metaService.service.type"),
        "MetaServiceExposed"
    );

    let labels = json!({"app.doris.disaggregated.type": "fe"});
    rig.edit(one_group(
        1,
        json!({"podTemplate": {"metadata": {"labels": labels}}}),
    ));
    rig.reported("Degraded", "app.doris.disaggregated.type");
}

#[test]
fn a_doris_cluster_of_the_same_name_keeps_its_objects() {
    let rig = Rig::empty();
    rig.apply(e2e::doris::manifest(NAME, json!({})));
    let before = rig.wait("StatefulSet", "db-fe", "the other kind's FE", |_| true);
    rig.apply(manifest(json!({})));
    assert_eq!(
        rig.reported("Degraded", "an older DorisCluster has this name"),
        "NameTaken"
    );
    assert_eq!(rig.set("fe")["spec"], before["spec"]);
    assert!(rig.find("StatefulSet", "db-ms").is_none());

    rig.delete(e2e::doris::KIND, NAME);
    rig.wait("StatefulSet", "db-cg1", "the name to be free", |_| true);
}

#[test]
fn without_the_crd_the_operator_serves_the_other_kind_and_then_this_one_too() {
    let cluster = Cluster::start();
    cluster.install(OPERATOR);
    cluster.delete("CustomResourceDefinition", CRD);
    cluster.wait_until_gone("CustomResourceDefinition", CRD);
    let ns = cluster.namespace("no-crd");
    let operator = cluster.controller(OPERATOR).watching(&ns).start();
    ns.apply(e2e::doris::manifest(NAME, json!({})));
    ns.wait(
        "StatefulSet",
        "db-fe",
        "the other kind to be served",
        |_| true,
    );
    assert!(
        operator
            .logs()
            .contains(&format!("the CRD {CRD} is not installed"))
    );

    cluster.install_in(OPERATOR, &format!("{OPERATOR}-system"), &[]);
    let mut late = manifest(json!({}));
    late["metadata"]["name"] = "late".into();
    // A client of its own, since the first remembers which kinds there were.
    e2e::tools::output(
        cluster
            .kubectl()
            .args(["apply", "--namespace", &ns.name, "-f"])
            .arg(e2e::harness::values_file(&late)),
    );
    ns.wait(
        "StatefulSet",
        "late-ms",
        "the late kind to be served",
        |_| true,
    );
}

#[test]
fn by_default_a_cluster_has_passwords_and_a_claim_for_write_ahead_logs() {
    let rig = Rig::empty();
    let mut spec = one_group(1, json!({"ephemeral": null}));
    spec["generatePasswords"] = json!(null);
    rig.apply(manifest(spec));
    let passwords = e2e::doris::secret_texts(&rig, "db-generated-passwords");
    rig.wait(
        "PersistentVolumeClaim",
        "doris-wal-db-cg1-0",
        "the claim",
        |_| true,
    );
    assert_eq!(
        e2e::doris::secret_texts(&rig, "db-pod-login")["password"],
        passwords["doris_operator"]
    );
    let [fe, group] = ["fe", "cg1"].map(|part| rig.template(part).to_string());
    assert!(
        fe.contains("initial_root_password")
            && fe.contains("db-pod-login")
            && group.contains("db-pod-login")
    );
}
