//! Ours beside Apache's operator 26.0.0, whose binary `PEER` names, on its own six examples and on
//! a cluster that sets every field.

use std::path::PathBuf;
use std::time::Duration;

use e2e::doris::apache::{self, differences, edit_each};
use e2e::doris::{OPERATOR, fingerprint, is_ready, merge, wait_for_pods};
use e2e::harness::{
    Cluster, Controller, Namespace, Nodes, PATIENCE, name_of, parse_yaml, wait_until, wait_within,
};
use serde_json::{Value, json};

use crate::reference::examples;
use crate::rig::{KIND, command};

fn apply_all(ns: &Namespace) {
    let every_field = parse_yaml(include_str!("every_field.yaml"));
    for object in examples(&ns.name).into_iter().chain(every_field) {
        // Kubernetes may give any port above 30085 to another Service first.
        let text = (object.to_string()).replace(r#""nodePort":310"#, r#""nodePort":300"#);
        ns.apply(serde_json::from_str(&text).unwrap());
    }
}

/// Lets Apache's operator run until every cluster is green, and stops it.
fn run_apache(ns: &Namespace) {
    let program = PathBuf::from(std::env::var_os("PEER").expect("set PEER to Apache's operator"));
    let apache = apache::start_disaggregated(Cluster::shared(), &program, ns);
    // It limits itself to 20 requests a second, and makes many for each of the seven clusters.
    wait_within(PATIENCE * 5, "Apache's operator to finish", || {
        std::thread::sleep(Duration::from_secs(2));
        assert!(
            !apache.logs().contains("dial tcp"),
            "it has tried to reach an FE"
        );
        let mut late = ns.list(KIND, "");
        late.retain(|cluster| cluster["status"]["clusterHealth"]["health"] != "green");
        match late.first() {
            None => Ok(()),
            Some(cluster) => Err(format!("{}: {}", name_of(cluster), cluster["status"])),
        }
    });
    wait_for_pods(ns);
}

fn run_ours(ns: &Namespace) -> Controller {
    let operator = Cluster::shared().controller(OPERATOR).watching(ns).start();
    for cluster in ns.list(KIND, "") {
        ns.wait(KIND, name_of(&cluster), "the cluster to be ready", is_ready);
    }
    operator
}

fn delete_all(ns: &Namespace, kind: &str) {
    for object in ns.list(kind, "") {
        ns.delete(kind, name_of(&object));
    }
}

/// One test, since the examples' node ports exist only once.
#[test]
#[ignore = "needs PEER, of release 26.0.0, and REFERENCE_DIR"]
fn the_peers_clusters_are_adopted_and_handed_back_untouched_and_ours_equal_them() {
    let ns = Cluster::shared().namespace("peer");
    let _nodes = Nodes::start(&ns);
    Cluster::shared().install(OPERATOR);
    apply_all(&ns);
    run_apache(&ns);
    let (before, mut theirs) = (fingerprint(&ns), made_objects(&ns));
    let their_statuses = statuses(&ns);

    let forecast = command(&["plan", "-n", &ns.name]);
    assert!(
        forecast
            .trim_end()
            .ends_with("With pods that would restart: 0."),
        "{forecast}"
    );
    assert!(!forecast.contains("blocked:"), "{forecast}");
    let operator = run_ours(&ns);
    operator.assert_at_rest();
    assert_eq!(differences(&before, &fingerprint(&ns)), [""; 0]);
    assert_eq!(differences(&their_statuses, &statuses(&ns)), [""; 0]);
    drop(operator);
    run_apache(&ns);
    assert_eq!(differences(&before, &fingerprint(&ns)), [""; 0]);

    // Now the same clusters from nothing.
    let operator = run_ours(&ns);
    delete_all(&ns, KIND);
    let is_gone = |kind: &&str| ns.list(kind, "").is_empty();
    wait_until("the objects to go", || {
        ["StatefulSet", "Service", "Pod"].iter().all(is_gone)
    });
    delete_all(&ns, "PersistentVolumeClaim");
    wait_until("the claims to go", || is_gone(&"PersistentVolumeClaim"));
    drop(operator);
    apply_all(&ns);
    apache::decline_passwords_and_claims(&ns, KIND);
    let _operator = run_ours(&ns);
    let mut ours = made_objects(&ns);
    for objects in [&mut theirs, &mut ours] {
        let objects = objects.as_object_mut().unwrap().values_mut();
        objects.for_each(without_deliberate_differences);
    }
    assert_eq!(differences(&theirs, &ours), [""; 0]);
    println!("{} objects compared", ours.as_object().unwrap().len());
}

/// The fields that both operators set, but for the token. A group's phase is left out: Apache's
/// operator keeps starting rollouts that have no pod to replace.
fn statuses(ns: &Namespace) -> Value {
    let mut all = json!({});
    for cluster in ns.list(KIND, "") {
        let mut status = cluster["status"].clone();
        merge(
            &mut status,
            &json!({"conditions": null, "observedGeneration": null, "clusterHealth": {"cgFullAvailableCount": null}, "metaServiceStatus": {"msToken": null}}),
        );
        edit_each(&mut status, "/computeGroupStatuses", &|group| {
            merge(group, &json!({"availableStatus": null, "phase": null}))
        });
        all[name_of(&cluster)] = status;
    }
    all
}

fn made_objects(ns: &Namespace) -> Value {
    let asked_for = [
        30001, 30002, 30003, 30004, 30011, 30012, 30013, 30014, 30040,
    ];
    apache::made_objects(ns, &asked_for)
}

/// The list in `docs/doris-operator/disaggregated.md`, as far as these manifests reach it.
fn without_deliberate_differences(object: &mut Value) {
    let bookkeeping = json!({"metadata": {"annotations": {
        "doris.disaggregated.cluster/hash": null, "doris.disaggregated.cluster/generation": null,
        "doris.disaggregated.cluster/graceful-action": null,
        "app.doris.components/hash": null, e2e::doris::APPLIED: null,
    }}});
    merge(object, &bookkeeping);
    apache::without_our_defaults(object);
    edit_each(object, "/spec/volumeClaimTemplates", &|claim| {
        merge(claim, &bookkeeping)
    });
    edit_each(object, "/metadata/ownerReferences", &|owner| {
        owner["controller"] = Value::Null
    });
    merge(object, &json!({"spec": {"updateStrategy": null}}));
    if let Some(Value::Array(finalizers)) = object.pointer_mut("/metadata/finalizers") {
        finalizers.retain(|name| name != "apache.doris.org/pvc-finalizer");
    }
    // The user's labels are in no selector of ours, and so on no claim.
    for labels in ["/spec/selector/matchLabels", "/metadata/labels"] {
        if let Some(labels) = object.pointer_mut(labels) {
            merge(labels, &json!({"team": null}));
        }
    }
    edit_each(object, "/spec/template/spec/containers", &|container| {
        if container["name"] == "metaservice" {
            container["ports"] = Value::Null;
        }
    });
}
