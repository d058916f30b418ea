//! Copies, on the rights that the chart grants for them.

use std::time::{Duration, SystemTime};

use e2e::harness::{Cluster, Controller, Namespace, Prometheus, parse_yaml, wait_until};
use e2e::merger::{CONTROLLER, FROM, Secret, Secrets, TO, annotation, value, values};
use e2e::{chart, tools};
use serde_json::{Value, json};

use crate::{assert_at_rest, catch_up, merger, recipes::certificate};

const COPY_ERROR: &str = "kmerge.io/copy-error";

/// The first namespace may have copies in the others.
fn start<const N: usize>(hints: [&str; N]) -> ([Namespace; N], Controller) {
    let cluster = Cluster::shared();
    let all = hints.map(|hint| cluster.namespace(hint));
    let (home, names) = (&all[0].name, all.each_ref().map(|ns| &*ns.name).join(","));
    let values = format!("--set=watchNamespaces={{{names}}},copyFromNamespaces={{{home}}}");
    cluster.install_in(CONTROLLER, home, &[&values]);
    wait_until("the roles to count", || {
        let may = |verb, resource, ns| cluster.may((home, CONTROLLER), verb, resource, ns);
        may("list", "namespaces", "") && all.iter().all(|ns| may("create", "secrets", &ns.name))
    });
    let launch = merger(&all.each_ref()).account(home, CONTROLLER);
    let controller = launch.arg(format!("--copy-from-namespaces={home}")).start();
    (all, controller)
}

#[track_caller]
fn wait_for_copy(ns: &Namespace, expected: &str) -> Value {
    ns.wait("Secret", "all", expected, |copy| {
        json!(values(copy)) == json!({"k": expected})
    })
}

#[test]
fn a_copy_follows_its_primary_and_its_namespace_and_is_repaired() {
    let ([home, a, b], controller) = start(["home", "team", "team"]);
    let label = |ns: &Namespace, env| {
        Cluster::shared().patch(
            "Namespace",
            &ns.name,
            json!({"metadata": {"labels": {"env": env}}}),
        )
    };
    label(&a, "prod");
    Secret::source("s", "g").with("k", "1").apply(&home);
    let primary = Secret::joining("all", "g").field("type", "example.com/login");
    let primary = primary
        .annotated("kmerge.io/copy-to", "team-*")
        .annotated("kmerge.io/copy-to-selector", "env=prod");
    primary.apply(&home);
    assert_eq!(wait_for_copy(&a, "1")["type"], "example.com/login");
    assert_eq!(b.find("Secret", "all"), None);
    label(&b, "prod");
    wait_for_copy(&b, "1");

    a.patch(
        "Secret",
        "all",
        json!({"metadata": {"labels": {"mine": "1"}}, "stringData": {"k": "x", "more": "x"}}),
    );
    assert_eq!(wait_for_copy(&a, "1")["metadata"]["labels"]["mine"], "1");
    a.patch("Secret", "all", json!({"immutable": true}));
    b.delete("Secret", "all");
    wait_for_copy(&b, "1");
    home.set("s", "k", "2");
    _ = [&a, &b].map(|ns| wait_for_copy(ns, "2"));
    assert_at_rest(&home, &controller);

    let mut explain = Cluster::shared().command(tools::binary(CONTROLLER));
    explain.args(["explain", &format!("{}/all", home.name), "--namespace"]);
    let explained = tools::output(explain.arg([&*home.name, &a.name].join(",")));
    assert!(
        explained.ends_with(&format!("Copies:\n  {}/all: up to date\n", a.name)),
        "{explained}"
    );

    // A typo removes nothing.
    home.annotate("all", "kmerge.io/copy-to-selector", Some("env: prod"));
    home.wait_for_error("all", "not a label selector");
    let before = a.get("Secret", "all");
    home.annotate("all", "kmerge.io/copy-to-selector", Some("env=prod"));
    label(&b, "test");
    b.wait_until_gone("Secret", "all");
    assert_eq!(a.get("Secret", "all"), before);

    controller.kill();
    home.delete("Secret", "all");
    controller.restart();
    a.wait_until_gone("Secret", "all");
}

#[test]
fn what_we_did_not_make_is_left_alone_and_a_tenant_plants_nothing() {
    let ([home, taken, cloned, free], controller) = start(["home", "taken", "cloned", "free"]);
    let own = Secret::plain("all").with("k", "theirs").apply(&taken);
    Secret::source("s", "g").with("k", "1").apply(&home);
    let targets = [&*taken.name, &free.name].join(",");
    Secret::joining("all", "g")
        .annotated("kmerge.io/copy-to", &targets)
        .apply(&home);
    let mut clone = Secret::plain("all").with("k", "clone");
    clone.0["metadata"]["annotations"] =
        wait_for_copy(&free, "1")["metadata"]["annotations"].take();
    let clone = clone.apply(&cloned);
    Secret::joining("planted", "h")
        .annotated("kmerge.io/copy-to", "*")
        .apply(&free);

    assert!(
        home.wait_for_event("all", "CopyFailed")
            .contains(&format!("{}/all: it exists", taken.name))
    );
    free.wait_for_event("planted", "CopyingNotAllowed");
    assert_at_rest(&home, &controller);
    wait_until("the failure to be counted", || {
        controller.metric("secret_merger_failing_copies") == Some(1.0)
    });
    assert_eq!(
        [taken.get("Secret", "all"), cloned.get("Secret", "all")],
        [own, clone.clone()]
    );
    assert_eq!(home.find("Secret", "planted"), None);

    taken.delete("Secret", "all");
    wait_for_copy(&taken, "1");
    home.wait("Secret", "all", "the error to go", |all| {
        annotation(all, COPY_ERROR).is_none()
    });
    home.delete("Secret", "all");
    free.wait_until_gone("Secret", "all");
    catch_up(&home, &controller);
    assert_eq!(cloned.get("Secret", "all"), clone);
}

#[test]
fn a_bundle_goes_out_as_a_config_map_overlaps_across_a_restart_and_alerts_before_it_expires() {
    let ([home, pki], controller) = start(["home", "pki"]);
    let mut helm = Cluster::shared().helm();
    helm.args([
        "template",
        "--set=prometheusRule.enabled=true",
        "--show-only=templates/prometheusrule.yaml",
    ]);
    let rule = parse_yaml(&tools::output(helm.arg(chart(CONTROLLER)))).remove(0);
    let prometheus = Prometheus::start(&[(controller.metrics_address, json!({}))], &rule["spec"]);
    let [(old, key), (new, _)] =
        [1, 400].map(|days| certificate(Duration::from_secs(days * 86_400)));
    Secret::source("root", "g")
        .annotated(TO, &home.name)
        .with("ca.crt", &old)
        .with("ca.key", key)
        .apply(&pki);
    let settings = [
        (FROM, &*pki.name),
        ("kmerge.io/keys", "all"),
        ("kmerge.io/types", "ca.crt=certificates"),
        ("kmerge.io/keep-removed", "1h"),
        ("kmerge.io/copy-to", "*"),
        ("kmerge.io/copy-as", "configmap"),
    ];
    settings
        .iter()
        .fold(Secret::primary("trust", "g"), |it, (name, value)| {
            it.annotated(name, value)
        })
        .apply(&home);
    let holds = |expected: &[&String]| {
        pki.wait("ConfigMap", "trust", "the bundle", |copy| {
            let bundle = copy["data"]["ca.crt"].as_str().unwrap_or_default();
            assert_eq!(copy["data"]["ca.key"], Value::Null);
            bundle.matches("BEGIN").count() == expected.len()
                && expected.iter().all(|it| bundle.contains(*it))
        })
    };
    holds(&[&old]);
    let alert = prometheus
        .wait_for_alerts("SecretMergerCertificateExpiring", 1)
        .remove(0);
    assert_eq!(alert["labels"]["primary"], format!("{}/trust", home.name));

    pki.set("root", "ca.crt", &new);
    let (left, both) = (SystemTime::now(), holds(&[&old, &new]));
    assert_at_rest(&home, &controller);
    assert_eq!(pki.get("ConfigMap", "trust"), both);
    let soon = format!("{}s", left.elapsed().unwrap().as_secs() + 3);
    home.annotate("trust", "kmerge.io/keep-removed", Some(&soon));
    holds(&[&new]);
    prometheus.wait_for_alerts("SecretMergerCertificateExpiring", 0);

    home.annotate("trust", "kmerge.io/keep-removed", Some("1h"));
    pki.annotate("root", TO, None);
    holds(&[]);
    assert_eq!(value(&home.get("Secret", "trust"), "ca.crt"), None);
}
