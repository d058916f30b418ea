//! Who may read and feed a group, and what the controller itself may do.

use e2e::harness::{Cluster, Namespace, wait_until};
use e2e::merger::{CONTROLLER, FROM, Secret, Secrets, TO, annotation, value};
use e2e::tools;
use serde_json::json;

use crate::{merger, reads, start};

fn namespaces<const N: usize>(hints: [&str; N]) -> [Namespace; N] {
    hints.map(|hint| Cluster::shared().namespace(hint))
}

#[test]
fn by_default_a_stranger_can_neither_read_nor_feed_a_group() {
    let [app, stranger, team] = namespaces(["app", "stranger", "team"]);
    Secret::source("shared", "g")
        .annotated(TO, "app-*")
        .with("k", "shared")
        .apply(&team);
    Secret::source("withheld", "g")
        .with("k", "withheld")
        .apply(&team);
    Secret::source("planted", "g")
        .annotated(TO, "*")
        .with("k", "planted")
        .apply(&stranger);
    Secret::joining("all", "g")
        .annotated(FROM, &team.name)
        .apply(&app);
    Secret::joining("thief", "g")
        .annotated(FROM, "*")
        .apply(&stranger);
    let controller = merger(&[&app, &stranger, &team]).start();

    let primary = app.wait_for_value("all", "k", "shared");
    let thief = stranger.wait_for_value("thief", "k", "planted");
    assert!(
        team.wait_for_event("withheld", "SourceRefused")
            .contains("has no namespace.kmerge.io/to")
    );
    assert!(
        team.wait_for_event("shared", "SourceRefused")
            .contains(&stranger.name)
    );
    assert!(
        stranger
            .wait_for_event("planted", "SourceRefused")
            .contains(FROM)
    );

    let told = json!([primary, app.events("all")]).to_string();
    assert!(
        !told.contains("withheld") && !told.contains("planted"),
        "{told}"
    );
    assert!(
        !json!([thief, stranger.events("thief")])
            .to_string()
            .contains(&team.name)
    );
    assert!(!reads(&controller).contains(&"withheld".to_owned()));

    team.annotate("withheld", TO, Some(&app.name));
    app.wait_for_value("all", "k", "sharedwithheld");
    app.annotate("all", FROM, None);
    app.wait_for_value("all", "k", "");
}

#[test]
fn to_is_honoured_with_consent_off_and_withdrawing_it_revokes() {
    let [app, team] = namespaces(["app", "team"]);
    let _controller = merger(&[&app, &team])
        .arg("--require-consent=false")
        .start();
    Secret::source("a", "g").with("k", "a").apply(&team);
    for ns in [&app, &team] {
        Secret::primary("all", "g").with("k", "").apply(ns);
        ns.wait_for_value("all", "k", "a");
    }
    team.annotate("a", TO, Some(""));
    let primary = app.wait_for_value("all", "k", "");
    assert_eq!(annotation(&primary, "kmerge.io/sources"), Some(""));
    team.wait_for_event("a", "SourceRefused");
    team.set("a", "k", "b");
    team.wait_for_value("all", "k", "b");
}

fn token(secret: Secret) -> Secret {
    secret
        .field("type", "kubernetes.io/service-account-token")
        .annotated("kubernetes.io/service-account.name", "default")
        .with("token", "token")
}

#[test]
fn a_service_account_token_is_never_a_source_or_a_primary() {
    let (ns, _controller) = start("token");
    token(Secret::source("a", "g")).apply(&ns);
    Secret::source("b", "g").with("token", "b").apply(&ns);
    let before = token(Secret::primary("overwritten", "g")).apply(&ns);
    Secret::primary("all", "g").with("token", "").apply(&ns);

    ns.wait_for_value("all", "token", "b");
    assert!(
        ns.wait_for_event("a", "SourceRefused")
            .contains("service account token")
    );
    ns.wait_for_event("overwritten", "ServiceAccountToken");
    assert_eq!(ns.get("Secret", "overwritten"), before);
}

#[test]
fn it_works_on_roles_alone_and_may_not_create_or_delete() {
    let (cluster, [ns]) = (Cluster::shared(), namespaces(["confined"]));
    let _controller = cluster.controller(CONTROLLER).confined_to(&ns).start();
    Secret::source("a", "g").with("k", "a").apply(&ns);
    Secret::primary("all", "g").with("k", "").apply(&ns);
    ns.wait_for_value("all", "k", "a");

    let may = |verb, namespace| cluster.may((&ns.name, CONTROLLER), verb, "secrets", namespace);
    assert!(may("patch", &ns.name));
    assert!(!may("create", &ns.name) && !may("delete", &ns.name) && !may("get", "default"));
}

#[test]
fn a_source_that_cannot_be_read_is_not_taken_for_deleted() {
    let [ns] = namespaces(["unreadable"]);
    let rbac = "rbac.authorization.k8s.io";
    let may_read = |names: &[&str]| {
        ns.apply(json!({
            "apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": {"name": "merger"},
            "rules": [
                {"apiGroups": [""], "resources": ["secrets"], "verbs": ["list", "watch", "patch"]},
                {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"], "resourceNames": names},
                {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]},
            ],
        }))
    };
    may_read(&["all", "a"]);
    ns.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "merger"}}));
    ns.apply(json!({
        "apiVersion": format!("{rbac}/v1"), "kind": "RoleBinding", "metadata": {"name": "merger"},
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "merger"},
        "subjects": [{"kind": "ServiceAccount", "name": "merger", "namespace": ns.name}],
    }));
    for name in ["a", "b"] {
        Secret::source(name, "g").with("k", name).apply(&ns);
    }
    Secret::joining("all", "g")
        .annotated("kmerge.io/overwrite", "true")
        .with("k", "old")
        .apply(&ns);
    wait_until("the Role to count", || {
        Cluster::shared().may((&ns.name, "merger"), "list", "secrets", &ns.name)
    });
    let controller = merger(&[&ns]).account(&ns.name, "merger").start();

    assert!(
        ns.wait_for_event("all", "SourceUnreadable")
            .contains(&format!("{}/b", ns.name))
    );
    wait_until("a retry", || {
        reads(&controller)
            .iter()
            .filter(|name| *name == "b")
            .count()
            > 1
    });
    assert_eq!(value(&ns.get("Secret", "all"), "k").unwrap(), "old");
    may_read(&["all", "a", "b"]);
    ns.wait_for_value("all", "k", "ab");
}

#[test]
fn explain_shows_order_refusals_and_keys_but_no_value() {
    let [app, team] = namespaces(["app", "team"]);
    let secret = "hunter2";
    Secret::source("z", "g")
        .annotated("kmerge.io/order", "-1")
        .annotated(TO, "*")
        .with("a.env", "A=hunter2")
        .apply(&team);
    Secret::source("closed", "g")
        .annotated(TO, "")
        .with("a.env", secret)
        .apply(&team);
    Secret::source("local", "g")
        .with("a.env", "B=hunter2")
        .with("extra", secret)
        .apply(&app);
    token(Secret::source("token", "g")).apply(&app);
    Secret::primary("all", "g")
        .annotated("kmerge.io/type", "auto")
        .annotated(FROM, "team-*")
        .with("a.env", "")
        .with("own", secret)
        .apply(&app);
    let _controller = merger(&[&app, &team]).start();
    app.wait_for_value("all", "a.env", "A=hunter2\nB=hunter2\n");

    let explain = |name: &str, flags: &[&str]| {
        let mut command = Cluster::shared().command(tools::binary(CONTROLLER));
        command
            .args(["explain", &format!("{}/{name}", app.name)])
            .args(flags);
        let printed =
            tools::try_output(command.arg(format!("--namespace={},{}", app.name, team.name)));
        printed.map(|text| text.replace(&app.name, "app").replace(&team.name, "team"))
    };
    let expected = "\
Primary:  app/all
Group:    \"g\"
Consent:  required
State:    up to date

Sources, in order (later ones win):
  1. team/z  (order -1)
  2. app/local

Refused:
  app/token: a service account token is never a source
  team/closed: the source's namespace.kmerge.io/to does not list the primary's namespace

Keys:
  a.env (env): team/z, app/local
  extra: not merged, as the primary does not have it
  own: no source has it; left alone
";
    assert_eq!(explain("all", &[]).unwrap(), expected);
    assert!(
        explain("local", &[])
            .unwrap_err()
            .contains("is not a primary")
    );
    assert!(
        explain("missing", &[])
            .unwrap_err()
            .contains("there is no Secret")
    );

    app.set("local", "a.env", secret);
    let broken = explain("all", &[]).unwrap();
    assert!(
        broken.contains("source app/local, key a.env, line 1") && !broken.contains(secret),
        "{broken}"
    );
}

#[test]
fn tenants_with_one_manifest_neither_mix_nor_hear_of_each_other() {
    let tenants = namespaces(["prod", "staging", "test"]);
    for ns in &tenants {
        Secret::source("db", "config").with("k", &ns.name).apply(ns);
        Secret::primary("all", "config").with("k", "").apply(ns);
    }
    let controller = merger(&tenants.each_ref()).start();
    for ns in &tenants {
        ns.wait_for_value("all", "k", &ns.name);
    }
    // One patch each, and no event.
    assert_eq!(crate::assert_at_rest(&tenants[0], &controller), 3);
}
