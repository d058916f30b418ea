//! Each way in which kmerge goes wrong, and what we do instead. Who may join a group is in
//! `consent`, and errors and their retries are in `bad_input`.

use e2e::harness::Cluster;
use e2e::merger::{FROM, Secret, Secrets, TO, annotation, value};

use crate::{assert_at_rest, catch_up, merger, reads, start};

#[test]
fn an_empty_name_joins_no_group() {
    let (ns, controller) = start("empty");
    Secret::plain("private").with("k", "private").apply(&ns);
    Secret::source("unnamed", "")
        .with("k", "unnamed")
        .apply(&ns);
    Secret::primary("all", "").with("k", "own").apply(&ns);

    let primary = ns.wait_for_error("all", "kmerge.io/name is empty");
    assert_eq!(value(&primary, "k").unwrap(), "own");
    assert!(
        ns.wait_for_event("all", "InvalidAnnotation")
            .contains("in no group")
    );
    assert_at_rest(&ns, &controller);
    assert!(reads(&controller).iter().all(|name| name == "all"));
}

#[test]
fn merging_goes_on_after_any_secret_is_deleted() {
    let (ns, _controller) = start("delete");
    Secret::plain("unrelated").apply(&ns);
    for name in ["a", "b"] {
        Secret::source(name, "g").with("k", name).apply(&ns);
    }
    for name in ["all", "other"] {
        Secret::joining(name, "g").apply(&ns);
        ns.wait_for_value(name, "k", "ab");
    }
    for name in ["unrelated", "other", "a"] {
        ns.delete("Secret", name);
    }
    ns.wait_for_value("all", "k", "b");
    Secret::joining("other", "g").apply(&ns);
    ns.wait_for_value("other", "k", "b");
}

#[test]
fn json_and_yaml_merge_from_one_source_or_several() {
    let (ns, _controller) = start("formats");
    for format in ["json", "yaml"] {
        Secret::primary(format, "g")
            .annotated("kmerge.io/type", format)
            .with("k", "")
            .apply(&ns);
    }
    Secret::source("a", "g")
        .with("k", r#"{"db": {"host": "a", "port": 1}}"#)
        .apply(&ns);
    ns.wait_for_value("json", "k", r#"{"db":{"host":"a","port":1}}"#);
    Secret::source("b", "g")
        .with("k", r#"{"db": {"host": "b"}}"#)
        .apply(&ns);
    ns.wait_for_value("json", "k", r#"{"db":{"host":"b","port":1}}"#);
    ns.wait_for_value("yaml", "k", "\"db\":\n  \"host\": \"b\"\n  \"port\": 1\n");
}

#[test]
fn a_key_that_no_source_has_is_left_alone() {
    let (ns, _controller) = start("own");
    Secret::source("a", "g")
        .with("k", "ab")
        .with("undeclared", "x")
        .apply(&ns);
    Secret::primary("all", "g")
        .with("k", "")
        .with("own", "c")
        .apply(&ns);

    let primary = ns.wait_for_value("all", "k", "ab");
    assert_eq!(value(&primary, "own").unwrap(), "c");
    assert_eq!(value(&primary, "undeclared"), None);
    // The MD5 of "abc".
    assert_eq!(
        annotation(&primary, "kmerge.io/hash"),
        Some("900150983cd24fb0d6963f7d28e17f72")
    );
}

#[test]
fn two_primaries_of_one_group_do_not_feed_each_other() {
    let (ns, controller) = start("twins");
    Secret::source("a", "g").with("k", "a").apply(&ns);
    for name in ["one", "two"] {
        Secret::primary(name, "g").with("k", "").apply(&ns);
        ns.wait_for_value(name, "k", "a");
    }
    assert_eq!(assert_at_rest(&ns, &controller), 2);
}

#[test]
fn a_manual_edit_is_repaired_even_if_made_while_the_controller_was_down() {
    let (ns, controller) = start("edit");
    Secret::source("a", "g").with("k", "a").apply(&ns);
    Secret::primary("all", "g").with("k", "").apply(&ns);
    ns.wait_for_value("all", "k", "a");
    ns.set("all", "k", "edited");
    ns.wait_for_value("all", "k", "a");

    controller.kill();
    ns.set("all", "k", "edited");
    controller.restart();
    ns.wait_for_value("all", "k", "a");
}

#[test]
fn from_shrinks_a_source_leaves_and_an_unknown_type_is_an_error() {
    let [app, team] = ["app", "team"].map(|hint| Cluster::shared().namespace(hint));
    let _controller = merger(&[&app, &team]).start();
    Secret::source("a", "g").with("k", "a").apply(&app);
    for name in ["b", "c"] {
        Secret::source(name, "g")
            .annotated(TO, "*")
            .with("k", name)
            .apply(&team);
    }
    let both = format!("elsewhere , {}", team.name);
    Secret::joining("all", "g")
        .annotated(FROM, &both)
        .apply(&app);
    app.wait_for_value("all", "k", "abc");

    team.annotate("b", "kmerge.io/name", Some("another"));
    app.wait_for_value("all", "k", "ac");
    app.annotate("all", FROM, Some("elsewhere"));
    app.wait_for_value("all", "k", "a");
    app.annotate("all", "kmerge.io/type", Some("xml"));
    app.wait_for_error("all", "kmerge.io/type must be text, json");
}

#[test]
fn only_a_groups_secrets_are_read_and_merges_at_once_do_not_mix() {
    let ns = Cluster::shared().namespace("many");
    let text = |n: usize| format!("{n:02}").repeat(5_000);
    ns.create_all((0..30).flat_map(|n| {
        let group = format!("g{n}");
        let source = |name| {
            Secret::source(&format!("{group}-{name}"), &group)
                .with("k", text(n))
                .0
        };
        let unrelated = Secret::plain(&format!("unrelated-{n}")).with("k", "x").0;
        let unwanted = Secret::source(&format!("unrelated-source-{n}"), "no primary").0;
        [
            source("a"),
            source("b"),
            Secret::primary(&group, &group)
                .of_type("text")
                .with("k", "")
                .0,
            unrelated,
            unwanted,
        ]
    }));
    let controller = merger(&[&ns]).start();
    for n in 0..30 {
        ns.wait_for_value(&format!("g{n}"), "k", &text(n).repeat(2));
    }
    catch_up(&ns, &controller);
    assert_eq!(controller.writes().len(), 30);
    let reads = reads(&controller);
    assert!(
        reads.len() == 90 && reads.iter().all(|name| name.starts_with('g')),
        "{reads:?}"
    );
}
