//! Several teams share one primary.

use e2e::harness::{Cluster, Prometheus, parse_yaml, scratch, wait_until};
use e2e::merger::{CONTROLLER, FROM, Secret, Secrets, TO, WARNINGS, annotation, value};
use e2e::{chart, tools};
use serde_json::json;

use crate::{assert_at_rest, catch_up, merger, start};

#[test]
fn a_broken_source_tells_its_owner_and_only_a_pause_holds_back_a_revocation() {
    let [app, team] = ["app", "team"].map(|hint| Cluster::shared().namespace(hint));
    let controller = merger(&[&app, &team]).start();
    let mut helm = Cluster::shared().helm();
    helm.args([
        "template",
        "--set=prometheusRule.enabled=true",
        "--show-only=templates/prometheusrule.yaml",
    ]);
    let rule = parse_yaml(&tools::output(helm.arg(chart(CONTROLLER)))).remove(0);
    let prometheus = Prometheus::start(&[(controller.metrics_address, json!({}))], &rule["spec"]);

    Secret::source("login", "g")
        .with("k", "PASSWORD=hunter2")
        .apply(&app);
    Secret::source("theirs", "g")
        .annotated(TO, "*")
        .with("k", "LOG=1")
        .apply(&team);
    Secret::primary("all", "g")
        .of_type("env")
        .annotated(FROM, "*")
        .with("k", "")
        .apply(&app);
    app.wait_for_value("all", "k", "PASSWORD=hunter2\nLOG=1\n");
    team.set("theirs", "k", "oops");
    let told = team.wait_for_event("theirs", "InvalidSource");
    assert!(
        told.starts_with("key k, line 1: expected KEY=value") && told.contains(&app.name),
        "{told}"
    );
    prometheus.wait_for_alerts("SecretMergerPrimaryFailing", 1);
    prometheus.wait_for_alerts("SecretMergerAbsent", 0);
    assert_eq!(
        controller.metric("secret_merger_held_revocations"),
        Some(0.0)
    );

    app.delete("Secret", "login");
    let held = app.wait("Secret", "all", "the revocation", |all| {
        value(all, "k").unwrap() == "LOG=1\n"
    });
    assert!(
        annotation(&held, "kmerge.io/error")
            .unwrap()
            .contains("/theirs")
    );
    assert_at_rest(&app, &controller);

    app.annotate("all", "kmerge.io/on-invalid", Some("skip"));
    let skipped = app.wait_for_value("all", "k", "");
    assert!(
        annotation(&skipped, WARNINGS)
            .unwrap()
            .starts_with("skipped source")
    );
    team.wait_for_event("theirs", "SourceSkipped");
    app.wait_for_event("all", "KeyEmptied");
    team.set("theirs", "k", "LOG=2");
    assert_eq!(
        annotation(&app.wait_for_value("all", "k", "LOG=2\n"), WARNINGS),
        None
    );

    app.annotate("all", "kmerge.io/paused", Some("true"));
    catch_up(&app, &controller);
    team.delete("Secret", "theirs");
    prometheus.wait_for_alerts("SecretMergerRevocationHeld", 1);
    controller.kill();
    prometheus.wait_for_alerts("SecretMergerAbsent", 1);
}

#[test]
fn a_misspelt_annotation_is_an_event_and_keeps_its_source_at_home() {
    let [app, pki] = ["app", "pki"].map(|hint| Cluster::shared().namespace(hint));
    let _controller = merger(&[&app, &pki]).start();
    let typo = "namespace.kmerge.io/too";
    Secret::source("token", "g")
        .annotated(typo, "billing")
        .with("k", "t")
        .apply(&pki);
    Secret::plain("lost")
        .annotated("kmerge.io/nmae", "g")
        .apply(&pki);
    Secret::primary("all", "g")
        .annotated(FROM, "*")
        .with("k", "")
        .apply(&app);

    assert!(
        pki.wait_for_event("token", "UnknownAnnotation")
            .contains("did you mean namespace.kmerge.io/to?")
    );
    assert!(
        pki.wait_for_event("lost", "UnknownAnnotation")
            .contains("did you mean kmerge.io/name?")
    );
    app.wait_for_event("all", "NoSource");
    pki.wait_for_event("token", "SourceRefused");
    assert_eq!(value(&app.get("Secret", "all"), "k").unwrap(), "");
    pki.annotate("token", TO, Some(&app.name));
    app.wait_for_value("all", "k", "t");
}

#[test]
fn a_source_feeds_each_of_its_groups_until_it_leaves_one() {
    let (ns, _controller) = start("groups");
    Secret::source("s", "a")
        .annotated("kmerge.io/groups", "b, c, a")
        .with("k", "v")
        .apply(&ns);
    for group in ["a", "b", "c"] {
        Secret::primary(group, group).with("k", "").apply(&ns);
        ns.wait_for_value(group, "k", "v");
    }
    ns.annotate("s", "kmerge.io/groups", Some("c"));
    ns.wait_for_value("b", "k", "");
    ns.set("s", "k", "w");
    ns.wait_for_value("a", "k", "w");
    ns.wait_for_value("c", "k", "w");
}

#[test]
fn explain_says_what_its_user_cannot_see_and_does_not_guess() {
    let cluster = Cluster::shared();
    let [app, pki] = ["app", "pki"].map(|hint| cluster.namespace(hint));
    let _controller = merger(&[&app, &pki]).start();
    Secret::source("ca", "seen")
        .annotated(TO, "*")
        .with("ca", "c")
        .apply(&pki);
    for name in ["a", "b"] {
        Secret::source(name, "seen")
            .annotated(TO, "")
            .with("k", name)
            .apply(&app);
    }
    Secret::joining("all", "seen")
        .annotated(FROM, "pki-*")
        .with("ca", "")
        .apply(&app);
    app.wait_for_value("all", "k", "ab");

    let kubectl = |arguments: &str| {
        tools::output(
            cluster
                .kubectl()
                .args(["-n", &app.name])
                .args(arguments.split(' ')),
        )
    };
    kubectl("create serviceaccount dev");
    kubectl("create role dev --verb=get,list --resource=secrets");
    kubectl(&format!(
        "create rolebinding dev --role=dev --serviceaccount={}:dev",
        app.name
    ));
    wait_until("the Role to count", || {
        cluster.may((&app.name, "dev"), "list", "secrets", &app.name)
    });
    let kubeconfig = scratch("dev").join("kubeconfig");
    let server = json!({"server": format!("https://{}", cluster.address()), "certificate-authority": cluster.ca_file()});
    let config = json!({
        "current-context": "c",
        "clusters": [{"name": "c", "cluster": server}],
        "users": [{"name": "c", "user": {"token": cluster.token(&app.name, "dev")}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
    });
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    let explain = |flags: &[&str]| {
        let mut command = cluster.command(tools::binary(CONTROLLER));
        tools::output(
            command
                .env("KUBECONFIG", &kubeconfig)
                .args(["explain", &format!("{}/all", app.name)])
                .args(flags),
        )
    };

    for printed in [explain(&[]), explain(&["--namespace", &app.name])] {
        let unseen = format!("--config-maps):\n  {}/ca\n", pki.name);
        let parts = [
            "State:    not known",
            &unseen,
            "ca: no source in sight has it",
        ];
        assert!(
            parts.iter().all(|part| printed.contains(part)) && !printed.contains("cleared"),
            "{printed}"
        );
    }
    pki.delete("Secret", "ca");
    app.wait_for_value("all", "ca", "");
    let printed = explain(&[]);
    let parts = [&format!("Searched: {} (", app.name), "State:    up to date"];
    assert!(parts.iter().all(|part| printed.contains(part)), "{printed}");
}
