//! What a primary is told.

use super::*;

/// The reasons of the fault and the warnings, for sources that each have `key`.
fn reasons(annotations: &[(&str, &str)], key: &str, values: &[&str]) -> Vec<&'static str> {
    let source = |(n, value): (usize, &&str)| source(&format!("a/s{n}"), &[], &[(key, value)]);
    let sources: Vec<_> = values.iter().enumerate().map(source).collect();
    let plan = planned(&primary(annotations, &[(key, "")]), &sources);
    plan.fault
        .iter()
        .chain(&plan.warnings)
        .map(|it| it.reason)
        .collect()
}

const NONE: [&str; 0] = [];

#[test]
fn with_no_type_only_whole_lines_are_joined_and_only_into_a_valid_file() {
    for (key, values) in [
        ("k", ["old", "new"]),
        ("a.json", ["{}\n", "{}\n"]),
        ("a.yaml", ["a: 1\n", "a: 2\n"]),
        (".pgpass", ["db:5432:*:a:old\n", "db:5432:*:a:new\n"]),
    ] {
        assert_eq!(reasons(&[], key, &values), ["ValuesJoined"], "{key}");
        for chosen in [(TYPE, "text"), (SEPARATOR, ",")] {
            assert_eq!(reasons(&[chosen], key, &values), NONE);
        }
    }
    for (key, values) in [
        ("k", ["a", ""]),
        ("k", ["a\n", "b"]),
        ("a.yaml", ["a: 1\n", "b: 2"]),
    ] {
        assert_eq!(reasons(&[], key, &values), NONE);
    }
    let sources = ["old", "new"].map(|it| source(&format!("a/{it}"), &[], &[("pw", it)]));
    assert!(
        fault(
            &primary(&[("template.kmerge.io/url", "{{ pw }}")], &[]),
            &sources
        )
        .starts_with("ValuesJoined")
    );
}

#[test]
fn a_name_never_settles_which_value_replaces_the_other() {
    assert_eq!(
        reasons(&[(TYPE, "replace")], "k", &["old", "new"]),
        ["SameOrder"]
    );
    assert_eq!(reasons(&[(TYPE, "replace")], "k", &["same", "same"]), NONE);
}

#[test]
fn a_list_that_is_to_grow_is_replaced_by_nothing() {
    let appending = [(TYPE, "yaml"), (ARRAYS, "append")];
    assert_eq!(
        reasons(&appending, "k", &["a: [1]", "a: ~"]),
        ["ValueReplaced"]
    );
    assert_eq!(
        reasons(&appending, "k", &["[1]", "null", "{}", "[2]"]),
        NONE
    );
}

#[test]
fn a_primary_that_gets_nothing_says_so_once() {
    let fresh = primary(&[], &[("k", "")]);
    assert_eq!(
        planned(&fresh, &[])
            .news(&fresh.head)
            .next()
            .unwrap()
            .reason,
        "NoSource"
    );
    let warned = merged(&fresh, &[]);
    assert_eq!(planned(&warned, &[]).news(&warned.head).count(), 0);
    assert_eq!(
        planned(&warned, &[source("a/a", &[], &[("j", "1")])]).warnings[0].reason,
        "NoKey"
    );
    assert_eq!(
        merged(&warned, &[source("a/a", &[], &[("k", "1")])])
            .head
            .annotation(WARNINGS),
        None
    );
}

#[test]
fn a_mistake_in_a_primarys_annotations_warns_and_one_that_may_lose_data_stops_it() {
    assert_eq!(
        reasons(&[("kmerge.io/tpye", "json")], "k", &["1"]),
        ["UnknownAnnotation"]
    );
    assert_eq!(
        reasons(&[(SHARE_KEYS, "k")], "k", &["1"]),
        ["IgnoredAnnotation"]
    );
    for (annotation, why) in [
        (("namespace.kmerge.io/form", "a"), "from is misspelt"),
        (("kmerge.io/onyl", "a"), "only is misspelt"),
        ((PRIMARY, "False"), "cannot be \"false\""),
    ] {
        assert!(fault(&primary(&[annotation], &[]), &[]).contains(why));
    }
}

#[test]
fn an_emptied_list_stays_a_list_and_is_reported_once() {
    for (type_, empty) in [("json", "[]"), ("yaml", "[]\n")] {
        let fed = merged(
            &primary(&[(TYPE, type_)], &[("k", "")]),
            &[source("a/a", &[], &[("k", "[1]")])],
        );
        let blank = ["", "null", "{}"].map(|value| vec![source("a/a", &[], &[("k", value)])]);
        for sources in blank.iter().chain([&Vec::new()]) {
            assert_eq!(
                planned(&fed, sources).cleared[0].message,
                "key k is emptied, because no source gives it a value any more"
            );
            let after = merged(&fed, sources);
            assert_eq!(after.data["k"], empty.as_bytes());
            assert!(planned(&after, sources).cleared.is_empty());
        }
    }
}
