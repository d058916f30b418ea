//! Which keys the controller changes, across revocations, restarts and a takeover from kmerge.

use e2e::harness::Cluster;
use e2e::merger::{Secret, Secrets, annotation, value, values};
use md5::{Digest, Md5};
use serde_json::json;

use crate::{assert_at_rest, catch_up, merger, start};

#[test]
fn a_source_deleted_while_the_controller_is_down_is_revoked() {
    let (ns, controller) = start("revoke");
    let source = Secret::source("a", "g")
        .with("a.json", "[1]")
        .with("b.yaml", "b: 1")
        .with("c", "c");
    source.with("added", [0, 255]).apply(&ns);
    let primary = Secret::primary("all", "g")
        .annotated("kmerge.io/type", "auto")
        .annotated("kmerge.io/keys", "all");
    primary
        .with("a.json", "")
        .with("b.yaml", "")
        .with("c", "")
        .with("own", "mine")
        .apply(&ns);
    assert_eq!(ns.wait_for_value("all", "c", "c")["data"]["added"], "AP8=");

    controller.kill();
    ns.delete("Secret", "a");
    ns.set("all", "own", "still mine");
    controller.restart();
    let revoked = values(&ns.wait_for_value("all", "c", ""));
    assert_eq!(
        json!(revoked),
        json!({"a.json": "[]", "b.yaml": "{}\n", "c": "", "own": "still mine"})
    );
    ns.wait_for_event("all", "KeyEmptied");
    assert_at_rest(&ns, &controller);
}

#[test]
fn a_deleted_source_is_revoked_while_a_finalizer_still_holds_it() {
    let (ns, _controller) = start("finalizer");
    let mut source = Secret::source("a", "g").with("k", "a");
    source.0["metadata"]["finalizers"] = json!(["example.com/hold"]);
    source.apply(&ns);
    Secret::primary("all", "g").with("k", "").apply(&ns);
    ns.wait_for_value("all", "k", "a");
    ns.delete("Secret", "a");
    ns.wait_for_value("all", "k", "");
}

#[test]
fn the_api_server_accepts_every_typed_secret_once_revoked() {
    let (ns, _controller) = start("typed");
    for (kind, key, fed, emptied) in [
        (
            "dockerconfigjson",
            ".dockerconfigjson",
            r#"{"auths":{"r":{"auth":"x"}}}"#,
            r#"{"auths":{}}"#,
        ),
        ("dockercfg", ".dockercfg", r#"{"r":{"auth":"x"}}"#, "{}"),
        ("ssh-auth", "ssh-privatekey", "key", "\n"),
        ("basic-auth", "password", "password", ""),
    ] {
        Secret::source("source", kind).with(key, fed).apply(&ns);
        Secret::primary(kind, kind)
            .field("type", format!("kubernetes.io/{kind}"))
            .with(key, "{ }")
            .apply(&ns);
        ns.wait_for_value(kind, key, fed);
        ns.delete("Secret", "source");
        ns.wait_for_value(kind, key, emptied);
    }
}

#[test]
fn taking_over_from_kmerge_changes_no_right_value_and_knows_its_keys() {
    let ns = Cluster::shared().namespace("takeover");
    let as_kmerge_left = |name: &str, merged: &str| {
        Secret::primary(name, name)
            .with("k", merged)
            .annotated("kmerge.io/hash", &hex::encode(Md5::digest(merged)))
    };
    Secret::source("text-a", "text").with("k", "a").apply(&ns);
    Secret::source("text-b", "text").with("k", "b").apply(&ns);
    as_kmerge_left("text", "ab").of_type("text").apply(&ns);
    let sorted = "a:\n    - x\nb: 1\n";
    Secret::source("yaml-a", "yaml")
        .with("k", "b: 1\na: [x]")
        .apply(&ns);
    as_kmerge_left("yaml", sorted)
        .annotated("kmerge.io/type", "yaml")
        .apply(&ns);
    as_kmerge_left("revoked", "from a deleted source").apply(&ns);
    as_kmerge_left("edited", "")
        .with("k", "the user's")
        .apply(&ns);

    let controller = merger(&[&ns]).start();
    for (name, expected) in [("text", "ab"), ("yaml", sorted), ("edited", "the user's")] {
        let primary = ns.wait_for_value(name, "k", expected);
        assert_eq!(
            annotation(&primary, "kmerge.io/hash").unwrap(),
            hex::encode(Md5::digest(expected))
        );
    }
    let kept = ns.wait_for_error("revoked", "`secret-merger pin`");
    assert_eq!(value(&kept, "k").unwrap(), "from a deleted source");
    // One patch for each primary, an event for `edited`, and two for `revoked`.
    assert_eq!(assert_at_rest(&ns, &controller), 7);
    ns.annotate("revoked", "kmerge.io/rules", Some("2"));
    ns.wait_for_value("revoked", "k", "");
    ns.delete("Secret", "yaml-a");
    ns.wait_for_value("yaml", "k", "{}\n");
}

#[test]
fn a_paused_primary_gets_no_write_and_catches_up_afterwards() {
    let (ns, controller) = start("paused");
    Secret::source("a", "g").with("k", "a").apply(&ns);
    for name in ["paused", "running"] {
        Secret::primary(name, "g").with("k", "").apply(&ns);
        ns.wait_for_value(name, "k", "a");
    }
    ns.annotate("paused", "kmerge.io/paused", Some(" True "));
    ns.set("paused", "k", "by hand");
    let before = ns.get("Secret", "paused");
    ns.set("a", "k", "b");
    ns.wait_for_value("running", "k", "b");
    catch_up(&ns, &controller);
    assert_eq!(ns.get("Secret", "paused"), before);
    assert_eq!(value(&before, "k").unwrap(), "by hand");

    ns.annotate("paused", "kmerge.io/paused", None);
    ns.wait_for_value("paused", "k", "b");
}

#[test]
fn a_source_that_is_replaced_by_force_never_uncovers_the_base() {
    let (ns, controller) = start("force");
    let login = |password| {
        Secret::source("login", "g")
            .annotated("kmerge.io/order", "1")
            .with("k", password)
    };
    Secret::source("base", "g")
        .with("k", "change-me")
        .apply(&ns);
    login("old").apply(&ns);
    Secret::primary("all", "g")
        .of_type("replace")
        .with("k", "")
        .apply(&ns);
    ns.wait_for_value("all", "k", "old");
    let watch = ns.watch("Secret");
    ns.delete("Secret", "login");
    e2e::harness::wait_until("the deletion to be seen", || {
        controller.metric("secret_merger_sources") == Some(1.0)
    });
    login("new").apply(&ns);
    watch.until("the new password", |change| {
        let held =
            value(&change.object, "k").filter(|_| change.object["metadata"]["name"] == "all");
        assert_ne!(held.as_deref(), Some("change-me"));
        held.as_deref() == Some("new")
    });
}
