//! Ours beside Apache's operator, whose binary `PEER` names. With `REFERENCE_DIR`, its own nine
//! examples are among the manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use e2e::doris::apache::{differences, edit_each, made_objects, without_our_defaults};
use e2e::doris::*;
use e2e::harness::{Cluster, Controller, Namespace, name_of, parse_yaml, wait_until};
use serde_json::{Value, json};

use crate::{plan, start_operator, unmanaged};

/// The node ports that the manifests ask for. The API server chooses any other.
const NODE_PORTS: &[u16] = &[30031];

fn manifests() -> Vec<Value> {
    let mut all = parse_yaml(include_str!("every_field.yaml"));
    let Some(folder) = std::env::var_os("REFERENCE_DIR") else {
        return all;
    };
    let folder = Path::new(&folder).join("upstream/doris-operator/examples");
    let read = |file: &Path| std::fs::read_to_string(folder.join(file)).unwrap();
    for (name, file) in [
        ("fe-configmap", "fe.conf"),
        ("be-configmap", "be.conf"),
        ("cn-configmap", "be.conf"),
    ] {
        all.push(config_map(name, file, &read(file.as_ref())));
    }
    let files = std::fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: BTreeSet<PathBuf> = files
        .filter(|file| file.extension().is_some_and(|e| e == "yaml"))
        .collect();
    assert_eq!(files.len(), 9);
    for (number, file) in files.iter().enumerate() {
        for mut object in parse_yaml(&read(file)) {
            if object["kind"] == KIND {
                // Several of them have one name.
                object["metadata"]["name"] = format!("{}-{number}", name_of(&object)).into();
            }
            all.push(object);
        }
    }
    all
}

/// Lets Apache's operator run until every cluster is available, and stops it.
fn run_apache(ns: &Namespace) {
    let program = PathBuf::from(std::env::var_os("PEER").expect("set PEER to Apache's operator"));
    // As the manual says: it would take our conf digest for a change, and restart the pods.
    ns.list(KIND, "").iter().for_each(|cluster| {
        drop(ns.patch(
            KIND,
            &format!("{}/status", name_of(cluster)),
            json!({"status": null}),
        ))
    });
    let (apache, _) = apache::start(Cluster::shared(), &program, &ns.name);
    wait_until("Apache's operator to finish", || {
        std::thread::sleep(Duration::from_secs(2));
        let late: Vec<Value> = ns
            .list(KIND, "")
            .into_iter()
            .filter(|c| !apache::is_available(c))
            .collect();
        let logs = apache.logs();
        for cluster in &late {
            let name = format!("\"{}\"", name_of(cluster));
            // Release 25.8.0 panics on the two examples that have a CN.
            if logs
                .lines()
                .any(|line| line.contains("panic") && line.contains(&name))
            {
                println!("left out, since the peer panics on it: {name}");
                ns.try_delete(
                    KIND,
                    name_of(cluster),
                    json!({"propagationPolicy": "Foreground"}),
                )
                .unwrap();
                ns.wait_until_gone(KIND, name_of(cluster));
            } else {
                apache::nudge(ns, cluster);
            }
        }
        late.is_empty()
    });
    wait_for_pods(ns);
}

fn run_ours(ns: &Namespace) -> Controller {
    let operator = start_operator(ns);
    for cluster in ns.list(KIND, "") {
        wait_until_ready(ns, name_of(&cluster));
    }
    operator
}

#[test]
#[ignore = "needs PEER"]
fn clusters_that_the_peer_made_are_adopted_and_handed_back_untouched() {
    let (ns, _nodes) = unmanaged("peer-adopt");
    Cluster::shared().install(OPERATOR);
    for mut object in manifests() {
        // The other test has this node port.
        if object["kind"] == KIND && name_of(&object) == "every" {
            object["spec"]["feSpec"]["service"]["servicePorts"][0]["nodePort"] = 30032.into();
            object["metadata"]["annotations"] = json!({"apache.doris.fe/restartedAt": LONG_AGO});
        }
        ns.apply(object);
    }
    run_apache(&ns);
    let before = fingerprint(&ns);
    let forecast = plan(&ns);
    assert!(
        forecast
            .trim_end()
            .ends_with("With pods that would restart: 0."),
        "{forecast}"
    );
    // Several of Apache's examples have no volume.
    let is_unexpected = |line: &str| line.contains("warning:") && !line.contains("no volume holds");
    assert!(
        !forecast.contains("blocked:") && !forecast.lines().any(is_unexpected),
        "{forecast}"
    );

    let operator = run_ours(&ns);
    operator.assert_at_rest();
    assert_eq!(differences(&before, &fingerprint(&ns)), [""; 0]);
    drop(operator);
    run_apache(&ns);
    assert_eq!(differences(&before, &fingerprint(&ns)), [""; 0]);
}

#[test]
#[ignore = "needs PEER, of release 26.0.0"]
fn our_objects_equal_the_peers_but_for_the_documented_differences() {
    let (ns, _nodes) = unmanaged("peer-compare");
    Cluster::shared().install(OPERATOR);
    let apply = || {
        manifests()
            .into_iter()
            .for_each(|object| drop(ns.apply(object)))
    };
    apply();
    run_apache(&ns);
    let mut theirs = made_objects(&ns, NODE_PORTS);

    ns.list(KIND, "")
        .iter()
        .for_each(|cluster| ns.delete(KIND, name_of(cluster)));
    wait_until("the objects to go", || {
        ["StatefulSet", "Service", "Pod", "HorizontalPodAutoscaler"]
            .iter()
            .all(|kind| ns.list(kind, "").is_empty())
    });
    let operator = start_operator(&ns);
    for claim in ns.list("PersistentVolumeClaim", "") {
        ns.delete("PersistentVolumeClaim", name_of(&claim));
    }
    wait_until("the claims to go", || {
        ns.list("PersistentVolumeClaim", "").is_empty()
    });
    drop(operator);
    apply();
    apache::decline_passwords_and_claims(&ns, KIND);
    let _operator = run_ours(&ns);
    let mut ours = made_objects(&ns, NODE_PORTS);

    assert!(!differences(&theirs, &ours).is_empty());
    theirs
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(without_deliberate_differences);
    ours.as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(without_deliberate_differences);
    assert_eq!(differences(&theirs, &ours), [""; 0]);
    println!("{} objects compared", ours.as_object().unwrap().len());
}

/// The list in `docs/doris-operator/migration.md`, as far as these manifests reach it.
fn without_deliberate_differences(object: &mut Value) {
    let bookkeeping =
        json!({"metadata": {"annotations": {"app.doris.components/hash": null, APPLIED: null}}});
    merge(object, &bookkeeping);
    edit_each(object, "/spec/volumeClaimTemplates", &|claim| {
        merge(claim, &bookkeeping)
    });
    edit_each(object, "/metadata/ownerReferences", &|owner| {
        owner["controller"] = Value::Null
    });
    merge(object, &json!({"spec": {"updateStrategy": null}}));
    without_our_defaults(object);
    if let Some(Value::Array(finalizers)) = object.pointer_mut("/metadata/finalizers") {
        finalizers.retain(|name| name != "selectdb.doris.com/pvc-finalizer");
    }
    for kind in ["podAffinity", "podAntiAffinity"] {
        let terms = format!(
            "/spec/template/spec/affinity/{kind}/preferredDuringSchedulingIgnoredDuringExecution"
        );
        edit_each(object, &terms, &|term| {
            if let Some(Value::Array(all)) =
                term.pointer_mut("/podAffinityTerm/labelSelector/matchExpressions")
            {
                all.retain(|expression| expression["key"] != "app.doris.ownerreference/name");
            }
        });
    }
}
