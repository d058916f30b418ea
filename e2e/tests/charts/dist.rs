//! What `cargo xtask dist` writes, used from a folder outside the checkout.

use std::fs;
use std::process::Command;

use e2e::CONTROLLERS;
use e2e::harness::{Cluster, name_of, scratch};
use e2e::tools::{binary, output};
use serde_json::Value;

use crate::release::{CRD, Release, admitted_pod, assert_kept, crds, create_example, restrict};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn the_packaged_charts_and_the_plain_manifests_install() {
    let (cluster, folder) = (Cluster::start(), scratch("dist"));
    let mut dist = Command::new(binary("pack"));
    output(
        dist.args(["dist", "--registry=localhost:5000/team", "--output"])
            .arg(&folder),
    );

    for controller in CONTROLLERS {
        let kubectl = |verb: &[&str], file: &str| {
            let file = format!("--filename={controller}.{file}");
            output(cluster.kubectl().current_dir(&folder).args(verb).arg(file))
        };
        let (ns, crds) = (cluster.namespace_named(controller), crds(controller));
        restrict(&cluster, &ns);
        if !crds.is_empty() {
            kubectl(&["apply", "--server-side"], "crds.yaml");
        }
        kubectl(&["apply"], "yaml");
        let image = format!("localhost:5000/team/{controller}:{VERSION}");
        let pod = admitted_pod(&ns, controller);
        assert_eq!(pod["spec"]["containers"][0]["image"], image);
        let manifest = fs::read_to_string(folder.join(format!("{controller}.yaml"))).unwrap();
        assert!(!manifest.to_lowercase().contains("helm"), "{manifest}");

        let create = |crd| create_example(&ns, controller, crd);
        let objects: Vec<Value> = crds.iter().map(create).collect();
        kubectl(&["delete"], "yaml");
        objects.iter().for_each(|object| assert_kept(&ns, object));
        for crd in &crds {
            cluster.delete(CRD, name_of(crd));
            cluster.wait_until_gone(CRD, name_of(crd));
        }

        let release = Release::new(&cluster, controller);
        let package = format!("{controller}-{VERSION}.tgz");
        output(release.helm("install").current_dir(&folder).arg(package));
        admitted_pod(&release.ns, controller);
        let kinds: Vec<Value> = release
            .objects()
            .iter()
            .map(|it| it["kind"].clone())
            .collect();
        assert_eq!(kinds.iter().filter(|kind| *kind == CRD).count(), crds.len());
        assert!(kinds.contains(&"ClusterRole".into()));
    }
}

/// Flux leaves links out of a checkout, and then builds the dependencies.
#[test]
fn a_chart_renders_from_a_checkout_without_its_link() {
    let checkout = scratch("checkout");
    output(
        Command::new("cp")
            .arg("-r")
            .arg(e2e::root().join("charts"))
            .arg(&checkout),
    );
    for controller in CONTROLLERS {
        let chart = checkout.join("charts").join(controller);
        fs::remove_file(chart.join("charts/library")).unwrap();
        output(
            Cluster::shared()
                .helm()
                .args(["dependency", "build"])
                .arg(&chart),
        );
        assert!(
            output(Cluster::shared().helm().arg("template").arg(&chart))
                .contains("kind: Deployment")
        );
    }
}
