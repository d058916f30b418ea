//! Install, upgrade, rollback and uninstall, with a user's objects in the cluster.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use e2e::harness::{Cluster, name_of, read_yaml, scratch, wait_until};
use e2e::tools::output;
use e2e::{CONTROLLERS, chart};
use serde_json::{Value, json};

use crate::release::{
    CRD, Release, admitted_pod, assert_kept, container, crds, create_example, spec_fields,
};

/// The chart as a later version might be, with one more field in each CRD.
fn next_version(controller: &str) -> PathBuf {
    let next = scratch("next").join(controller);
    output(
        Command::new("cp")
            .arg("-RL")
            .arg(chart(controller))
            .arg(&next),
    );
    let mut about = read_yaml(next.join("Chart.yaml")).remove(0);
    (about["version"], about["appVersion"]) = (json!("99.0.0"), json!("99.0.0"));
    fs::write(next.join("Chart.yaml"), about.to_string()).unwrap();
    let mut text = String::new();
    for mut crd in crds(controller) {
        spec_fields(&mut crd)["addedLater"] = json!({"type": "string"});
        text += &format!("---\n{crd}\n");
    }
    fs::write(next.join("files/crds.yaml"), text).unwrap();
    next
}

fn has_new_field(cluster: &Cluster, crd: &Value) -> bool {
    !spec_fields(&mut cluster.get(CRD, name_of(crd)))["addedLater"].is_null()
}

#[test]
fn each_chart_alone_is_installed_upgraded_rolled_back_and_removed_without_loss() {
    let cluster = Cluster::start();
    for controller in CONTROLLERS {
        let (release, users) = (
            Release::new(&cluster, controller),
            cluster.namespace("user"),
        );
        let (crds, next) = (crds(controller), next_version(controller));
        let image = || container(&release.deployment())["image"].clone();

        release.deploy(json!({}));
        admitted_pod(&release.ns, controller);
        let first_image = image();
        let create = |crd| create_example(&users, controller, crd);
        let objects: Vec<Value> = crds.iter().map(create).collect();
        let assert_all_kept = || objects.iter().for_each(|it| assert_kept(&users, it));

        release.try_deploy(&next, json!({}), &[]).unwrap();
        assert_eq!(image(), format!("localhost/{controller}:99.0.0"));
        assert!(crds.iter().all(|crd| has_new_field(&cluster, crd)));
        assert_all_kept();

        output(release.helm("rollback").arg("1"));
        assert_eq!(image(), first_image);
        assert!(!crds.iter().any(|crd| has_new_field(&cluster, crd)));
        assert_all_kept();

        output(&mut release.helm("uninstall"));
        let labelled = format!("app.kubernetes.io/name={controller}");
        for kind in [
            "Deployment",
            "ServiceAccount",
            "Role",
            "ClusterRole",
            "ClusterRoleBinding",
        ] {
            wait_until(&format!("no {kind}"), || {
                cluster.list(kind, &labelled).is_empty()
            });
        }
        assert_all_kept();
        if crds.is_empty() {
            continue;
        }

        // A release of the same name takes up the CRDs that it left, and can let go of them.
        release.try_deploy(&next, json!({}), &[]).unwrap();
        assert!(crds.iter().all(|crd| has_new_field(&cluster, crd)));
        release.deploy(json!({"crds": {"enabled": false}}));
        output(&mut release.helm("uninstall"));
        assert_all_kept();
    }
}
