//! `--config-maps`, on the rights that the chart grants for it.

use e2e::harness::{Cluster, wait_until};
use e2e::merger::{CONTROLLER, Secret, Secrets, annotation};
use e2e::tools;
use serde_json::json;

use crate::{assert_at_rest, merger};

fn config_map(secret: Secret) -> Secret {
    secret.field("kind", "ConfigMap")
}

#[test]
fn a_config_map_feeds_both_kinds_and_a_secret_never_reaches_one() {
    let (cluster, ns) = (
        Cluster::shared(),
        Cluster::shared().namespace("config-maps"),
    );
    let may_patch = || cluster.may((&ns.name, CONTROLLER), "patch", "configmaps", &ns.name);
    let confined = format!("--set=watchNamespaces={{{}}}", ns.name);
    cluster.install_in(CONTROLLER, &ns.name, &[&confined]);
    assert!(!may_patch());
    cluster.install_in(CONTROLLER, &ns.name, &[&confined, "--set=configMaps=true"]);
    wait_until("the Role to count", may_patch);
    assert!(
        ns.get("Deployment", CONTROLLER)
            .to_string()
            .contains("--config-maps")
    );

    // The two kinds may share a name.
    let all = Secret::primary("all", "g")
        .of_type("text")
        .annotated("kmerge.io/keys", "all");
    config_map(all.clone()).apply(&ns);
    all.apply(&ns);
    Secret::source("a", "g").with("k", "hunter2").apply(&ns);
    config_map(Secret::source("a", "g"))
        .field("data", json!({"k": "é"}))
        .apply(&ns);
    let controller = merger(&[&ns])
        .account(&ns.name, CONTROLLER)
        .arg("--config-maps")
        .start();
    let versions = ns.watch("ConfigMap");

    ns.wait_for_value("all", "k", "éhunter2");
    let merged = ns.wait("ConfigMap", "all", "the merge", |all| {
        all["data"] == json!({"k": "é"})
    });
    assert_eq!(
        annotation(&merged, "kmerge.io/sources").unwrap(),
        format!("configmap/{}/a", ns.name)
    );
    assert!(
        ns.wait_for_event("a", "SourceRefused")
            .contains("a Secret never feeds a ConfigMap")
    );
    let mut explain = cluster.command(tools::binary(CONTROLLER));
    let explained = tools::output(explain.args([
        "explain",
        &format!("configmap/{}/all", ns.name),
        "--namespace",
        &ns.name,
    ]));
    assert!(explained.contains("State:    up to date"), "{explained}");

    ns.patch(
        "ConfigMap",
        "a",
        json!({"data": null, "binaryData": {"k": "/w=="}}),
    );
    ns.wait("ConfigMap", "all", "bytes", |all| {
        all["binaryData"]["k"] == "/w==" && all["data"].is_null()
    });
    ns.delete("ConfigMap", "a");
    ns.wait("ConfigMap", "all", "the revocation", |all| {
        all["binaryData"].is_null()
    });
    ns.wait_for_value("all", "k", "hunter2");
    assert!(
        versions
            .drain()
            .iter()
            .all(|change| !change.object.to_string().contains("hunter2"))
    );
    ns.delete("Secret", "a");
    ns.wait("Secret", "all", "the revocation", |all| {
        all["data"].is_null()
    });
    assert_at_rest(&ns, &controller);
}
