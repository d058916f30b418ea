//! Installing where the controller that we replace was there first.

use std::fs;
use std::path::{Path, PathBuf};

use e2e::chart;
use e2e::harness::{Cluster, name_of, read_yaml, scratch};
use e2e::tools::output;
use serde_json::{Value, json};

use crate::release::{CRD, Release, admitted_pod, assert_kept, crds, create_example, spec_fields};

/// `theirs` is left alone by an install, and replaced by the command that the notes give.
fn install_over(cluster: &Cluster, controller: &str, theirs: Value) {
    let name = name_of(&theirs).to_owned();
    let ours = crds(controller).into_iter().find(|it| name_of(it) == name);
    let mut ours = ours.expect("our CRD of the same name");
    let before = cluster.create(theirs);
    let (release, users) = (Release::new(cluster, controller), cluster.namespace("user"));
    let object = create_example(&users, controller, &before);

    let notes = release.deploy(json!({}));
    admitted_pod(&release.ns, controller);
    assert_eq!(cluster.get(CRD, &name)["spec"], before["spec"]);
    assert!(notes.contains(&name), "{notes}");

    let advice = notes.lines().find(|line| line.contains("crds.adopt=true"));
    let flags: Vec<&str> = advice.unwrap().split_whitespace().collect();
    (release.try_deploy(&chart(controller), json!({}), &flags)).unwrap();
    let names = |crd: &mut Value| -> Vec<String> {
        spec_fields(crd)
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect()
    };
    assert_eq!(names(&mut cluster.get(CRD, &name)), names(&mut ours));
    assert_kept(&users, &object);

    // From then on it is the release's, with no flag. Going back to before keeps it too.
    assert!(!release.deploy(json!({})).contains("crds.adopt"));
    output(release.helm("rollback").arg("1"));
    output(&mut release.helm("uninstall"));
    assert_kept(&users, &object);
}

#[test]
fn a_crd_that_someone_else_installed_is_left_alone_until_it_is_adopted() {
    let cluster = Cluster::start();
    for controller in ["doris-operator", "tad-controller"] {
        let mut theirs = crds(controller).remove(0);
        spec_fields(&mut theirs)["onlyTheirs"] = json!({"type": "string"});
        install_over(&cluster, controller, theirs);
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_reference_crds_are_left_alone_until_they_are_adopted() {
    let upstream = Path::new(&std::env::var("REFERENCE_DIR").unwrap()).join("upstream");
    let cluster = Cluster::start();
    for (controller, file) in [
        (
            "doris-operator",
            "doris-operator/doris.selectdb.com_dorisclusters.yaml",
        ),
        ("tad-controller", "theia/anomaly-detector-crd.yaml"),
    ] {
        install_over(
            &cluster,
            controller,
            read_yaml(upstream.join(file)).remove(0),
        );
    }
}

/// Has what matters of Apache's chart: its names, its selector, and a container of another name.
fn chart_like_apaches() -> PathBuf {
    let (folder, name) = (scratch("apache"), "doris-operator");
    let labels = json!({"control-plane": name});
    let container = json!({"name": "dorisoperator", "image": "localhost/old", "command": ["/old"]});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    fs::create_dir(folder.join("templates")).unwrap();
    for (file, content) in [
        (
            "Chart.yaml",
            json!({"apiVersion": "v2", "name": name, "version": "25.8.0"}),
        ),
        (
            "templates/account.yaml",
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}),
        ),
        (
            "templates/deployment.yaml",
            json!({
                "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
                "spec": {"selector": {"matchLabels": labels}, "template": pod},
            }),
        ),
    ] {
        fs::write(folder.join(file), content.to_string()).unwrap();
    }
    folder
}

#[test]
fn a_release_of_apaches_chart_is_upgraded_in_place_and_can_go_back() {
    let release = Release::new(Cluster::shared(), "doris-operator");
    let containers = || release.deployment()["spec"]["template"]["spec"]["containers"].clone();
    (release.try_deploy(&chart_like_apaches(), json!({}), &[])).unwrap();
    let theirs = containers();

    let values = json!({
        "crds": {"enabled": false},
        "dorisOperator": {"image": {"repository": "apache/doris", "tag": "operator-latest"}},
    });
    assert!(
        release
            .deploy(values.clone())
            .contains("holds Apache's operator")
    );
    let mut values = values;
    values["image"] = json!({"repository": "localhost/ours"});
    assert!(!release.deploy(values).contains("holds Apache's operator"));
    admitted_pod(&release.ns, release.name);
    assert_eq!(containers().as_array().unwrap().len(), 1);
    assert_eq!(containers()[0]["command"], Value::Null);

    output(release.helm("rollback").arg("1"));
    assert_eq!(containers(), theirs);
}
