//! A merge that may not be what its owner meant says so, until the owner chooses.

use super::*;

fn reasons(annotations: &[(&str, &str)], key: &str, values: &[&str]) -> Vec<&'static str> {
    let source = |(n, value): (usize, &&str)| source(&format!("a/s{n}"), &[], &[(key, value)]);
    let sources: Vec<_> = values.iter().enumerate().map(source).collect();
    let plan = planned(&primary(annotations, &[(key, "")]), &sources);
    assert_eq!(plan.fault, None);
    plan.warnings.iter().map(|warning| warning.reason).collect()
}

const NONE: [&str; 0] = [];

#[test]
fn joined_values_warn_until_a_type_or_a_separator_is_chosen() {
    assert_eq!(reasons(&[], "k", &["a", "b"]), ["ValuesJoined"]);
    assert_eq!(
        reasons(&[(TYPE, "auto")], "k", &["a", "b"]),
        ["ValuesJoined"]
    );
    assert_eq!(reasons(&[], "k", &["a", ""]), NONE);
    for chosen in [(TYPE, "text"), (TYPES, "k=replace"), (SEPARATOR, ",")] {
        assert_eq!(reasons(&[chosen], "k", &["a", "b"]), NONE);
    }
}

#[test]
fn flattened_documents_warn_until_that_is_chosen() {
    let several = ["a: 1\n---\na: 2\n"];
    assert_eq!(
        reasons(&[(TYPE, "yaml")], "k", &several),
        ["DocumentsFlattened"]
    );
    assert_eq!(
        reasons(&[(TYPE, "yaml")], "k", &["---\na: 1\n---\n", "b: 1"]),
        NONE
    );
    for choice in ["keep", "merge"] {
        assert_eq!(
            reasons(&[(TYPE, "yaml"), (DOCUMENTS, choice)], "k", &several),
            NONE
        );
    }
}

#[test]
fn a_value_that_wipes_out_a_list_or_a_document_warns() {
    let appending = [(TYPE, "yaml"), (ARRAYS, "append")];
    assert_eq!(
        reasons(&appending, "k", &["a: [1]", "a:"]),
        ["ValueReplaced"]
    );
    assert_eq!(
        reasons(&appending[..1], "k", &["a: 1", "oops"]),
        ["ValueReplaced"]
    );
    assert_eq!(reasons(&appending[..1], "k", &["a: [1]", "a:"]), NONE);
    assert_eq!(
        reasons(&appending, "k", &["[1]", "null", "{}", "[2]"]),
        NONE
    );
}

#[test]
fn pem_warns_of_a_damaged_certificate_and_of_a_private_key_in_a_bundle() {
    let block = |label| format!("-----BEGIN {label}-----\nYWJj\n-----END {label}-----\n");
    let (damaged, key) = (block("CERTIFICATE"), block("EC PRIVATE KEY"));
    assert_eq!(
        reasons(&[(TYPE, "pem")], "ca.crt", &[&damaged, &key]),
        ["DamagedCertificate", "PrivateKeyMerged"]
    );
    assert_eq!(
        reasons(&[(TYPE, "auto")], "all.pem", &[&key]),
        ["PrivateKeyMerged"]
    );
    assert_eq!(reasons(&[(TYPE, "pem")], "haproxy.pem", &[&key]), NONE);
}

#[test]
fn a_mistake_in_a_primarys_annotations_warns_and_a_misspelt_from_stops_it() {
    assert_eq!(
        reasons(&[("kmerge.io/tpye", "json")], "k", &[]),
        ["UnknownAnnotation"]
    );
    assert_eq!(
        reasons(&[(PRIMARY, "False")], "k", &[]),
        ["IgnoredAnnotation"]
    );
    assert_eq!(
        reasons(&[(SHARE_KEYS, "k")], "k", &[]),
        ["IgnoredAnnotation"]
    );
    assert!(
        fault(&primary(&[("namespace.kmerge.io/form", "a")], &[]), &[])
            .contains("from is misspelt")
    );
}

#[test]
fn a_warning_is_news_once_and_goes_with_its_cause() {
    let sources = ["a", "b"].map(|name| source(&format!("a/{name}"), &[], &[("k", name)]));
    let fresh = primary(&[], &[("k", "")]);
    assert_eq!(planned(&fresh, &sources).news(&fresh.head).count(), 1);
    let warned = merged(&fresh, &sources);
    assert_eq!(planned(&warned, &sources).news(&warned.head).count(), 0);
    assert_eq!(
        merged(&warned, &sources[..1]).head.annotation(WARNINGS),
        None
    );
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
