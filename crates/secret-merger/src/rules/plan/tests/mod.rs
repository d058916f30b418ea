mod bundles;
mod recovery;
mod sharing;
mod templates;
mod warnings;

use super::*;
use crate::rules::annotation::*;
use crate::rules::testing::{edited, inputs, primary, source};

fn planned(primary: &Object, sources: &[Object]) -> Plan {
    let sources: Vec<_> = sources.iter().collect();
    plan(
        primary,
        &Settings::of(primary).unwrap(),
        &inputs(&sources),
        &mut Work::large(),
    )
}

fn attempt(primary: &Object, sources: &[Object]) -> Result<Edit, Fault> {
    Settings::of(primary)?;
    let plan = planned(primary, sources);
    plan.fault.map_or(Ok(plan.edit), Err)
}

/// The primary after a merge, which a second merge must leave alone.
fn merged(primary: &Object, sources: &[Object]) -> Object {
    let after = edited(primary, &attempt(primary, sources).unwrap());
    assert!(attempt(&after, sources).unwrap().is_empty());
    after
}

fn fault(primary: &Object, sources: &[Object]) -> String {
    let fault = attempt(primary, sources).err().unwrap();
    format!("{}: {fault}", fault.reason)
}

fn shown(secret: &Object) -> String {
    let pair =
        |(key, value): (&String, &Vec<u8>)| format!("{key}={}", str::from_utf8(value).unwrap());
    secret.data.iter().map(pair).collect::<Vec<_>>().join(" ")
}

/// A primary as kmerge leaves it.
fn from_kmerge(annotations: &[(&str, &str)], data: &[(&str, &str)]) -> Object {
    let hash = ownership::hash(data.iter().map(|(_, value)| value.as_bytes()));
    primary(&[annotations, &[(HASH, &hash)]].concat(), data)
}

#[test]
fn sources_sort_by_order_then_joined_name_then_namespace() {
    let sources = [
        source("a/c", &[], &[("k", "4")]),
        source("z/z", &[(ORDER, " -1 ")], &[("k", "0")]),
        source("ab/a", &[], &[("k", "2")]),
        source("a/a", &[(ORDER, "10")], &[("k", "6")]),
        source("a/b", &[(ORDER, "+9")], &[("k", "5")]),
        source("a/ba", &[(ORDER, "0")], &[("k", "1")]),
    ];
    let after = merged(&primary(&[(SEPARATOR, "|")], &[("k", "")]), &sources);
    assert_eq!(shown(&after), "k=0|1|2|4|5|6");
    assert_eq!(
        after.head.annotation(SOURCES),
        Some("z/z,a/ba,ab/a,a/c,a/b,a/a")
    );
}

#[test]
fn the_hash_covers_every_value_in_key_order() {
    let sources = [source(
        "a/a",
        &[],
        &[("B", "a"), ("a", "b"), ("extra", "x")],
    )];
    let after = merged(
        &primary(&[], &[("a", ""), ("B", ""), ("own", "c")]),
        &sources,
    );
    assert_eq!(shown(&after), "B=a a=b own=c");
    // The MD5 of "abc", from RFC 1321.
    assert_eq!(
        after.head.annotation(HASH),
        Some("900150983cd24fb0d6963f7d28e17f72")
    );
}

#[test]
fn a_revoked_key_is_emptied_or_removed_and_the_users_key_stays() {
    let keys = [
        ("a.json", "{\"a\":1}"),
        ("b.yaml", "b: 1\n"),
        ("c", "c"),
        ("new", "n"),
    ];
    let declared = [("a.json", ""), ("b.yaml", ""), ("c", ""), ("own", "mine")];
    let fed = merged(
        &primary(&[(TYPE, "auto"), (KEYS, "all")], &declared),
        &[source("a/a", &[], &keys)],
    );
    assert_eq!(
        fed.head.annotation(MERGED_KEYS),
        Some("a.json,b.yaml,c,+new")
    );
    let mut revoked = merged(&fed, &[]);
    assert_eq!(shown(&revoked), "a.json={} b.yaml={}\n c= own=mine");

    revoked.data.insert("c".into(), "reclaimed".into());
    assert_eq!(merged(&revoked, &[]).data["c"], b"reclaimed");
}

#[test]
fn a_typed_secret_is_emptied_to_what_the_api_server_accepts() {
    for (type_, key, empty) in [
        ("dockerconfigjson", ".dockerconfigjson", "{\"auths\":{}}"),
        ("dockercfg", ".dockercfg", "{}"),
        ("ssh-auth", "ssh-privatekey", "\n"),
    ] {
        let mut typed = primary(&[(TYPE, "text"), (MERGED_KEYS, key)], &[(key, "revoked")]);
        typed.type_ = format!("kubernetes.io/{type_}");
        assert_eq!(merged(&typed, &[]).data[key], empty.as_bytes());
    }
}

#[test]
fn a_merged_key_that_the_user_deletes_stays_deleted() {
    let sources = [source("a/a", &[], &[("k", "v")])];
    let mut fed = merged(&primary(&[], &[("k", "")]), &sources);
    fed.data.clear();
    assert_eq!(shown(&merged(&fed, &sources)), "");
}

#[test]
fn every_key_of_kmerges_counts_as_merged_only_if_its_hash_matches() {
    let unpinned = from_kmerge(&[], &[("k", "revoked")]);
    assert!(fault(&unpinned, &[]).starts_with("NotPinned"));
    let mut taken = from_kmerge(&[(RULES, "2")], &[("k", "revoked")]);
    assert_eq!(shown(&merged(&taken, &[])), "k=");
    taken.data.insert("k".into(), "edited".into());
    assert_eq!(shown(&merged(&taken, &[])), "k=edited");

    let lost_its_record = from_kmerge(&[(SOURCES, "")], &[("own", "mine")]);
    assert_eq!(shown(&merged(&lost_its_record, &[])), "own=mine");
}

#[test]
fn kmerges_layout_stays_until_the_meaning_changes() {
    let theirs = "a:\n    - x\nb: text\n";
    let sources = |text| [source("a/a", &[], &[("k", text)])];
    let taken = merged(
        &from_kmerge(&[(TYPE, "yaml")], &[("k", theirs)]),
        &sources("b: 'text'\na: [x]"),
    );
    assert_eq!(taken.data["k"], theirs.as_bytes());
    assert_eq!(
        shown(&merged(&taken, &sources("b: 2\na: [x]"))),
        "k=b: 2\na:\n  - x\n"
    );

    let login = [(
        ".dockerconfigjson",
        "{\n  \"auths\": {\"r\": {\"auth\": \"x\"}}\n}\n",
    )];
    let mut pull = from_kmerge(&[], &login);
    pull.type_ = "kubernetes.io/dockerconfigjson".into();
    assert_eq!(merged(&pull, &[source("a/a", &[], &login)]).data, pull.data);
}

#[test]
fn a_fault_names_the_source_the_key_and_the_line() {
    let json = primary(&[(TYPE, "json")], &[("k", "")]);
    let sources = [
        source("a/a", &[], &[]),
        source("a/b", &[], &[("k", "{\n hunter2}")]),
    ];
    assert_eq!(
        fault(&json, &sources),
        "InvalidSource: source a/b, key k, line 2: not valid JSON: expected a key in double quotes"
    );
    assert_eq!(
        fault(&json, &[source("a/a", &[(ORDER, "1.5")], &[])]),
        "InvalidAnnotation: source a/a: kmerge.io/order must be an integer"
    );
    assert!(fault(&primary(&[(NAME, "")], &[]), &[]).contains("in no group"));
}

#[test]
fn the_size_limit_counts_the_users_keys_too() {
    let half = "x".repeat(crate::merge::MAX_BYTES / 2);
    let sources = [source("a/a", &[], &[("k", &half)])];
    assert_eq!(
        merged(&primary(&[], &[("k", ""), ("own", &half)]), &sources)
            .data
            .values()
            .map(Vec::len)
            .sum::<usize>(),
        crate::merge::MAX_BYTES
    );
    let over = primary(&[], &[("k", ""), ("own", &half), ("z", "1")]);
    assert!(fault(&over, &sources).starts_with("TooLarge"));
}

#[test]
fn an_immutable_primary_is_at_fault_only_when_it_would_change() {
    let mut frozen = primary(&[(ERROR, "old"), (MERGED_KEYS, "k")], &[("k", "v")]);
    frozen.immutable = true;
    assert!(fault(&frozen, &[source("a/a", &[], &[("k", "w")])]).starts_with("Immutable"));
    assert_eq!(
        merged(&frozen, &[source("a/a", &[], &[("k", "v")])])
            .head
            .annotation(ERROR),
        None
    );
}

#[test]
fn the_list_of_sources_is_bounded_and_counts_the_rest() {
    let sources: Vec<_> = (0..500)
        .map(|n| source(&format!("team/s{n:03}"), &[], &[]))
        .collect();
    let after = merged(&primary(&[], &[]), &sources);
    let list = after.head.annotation(SOURCES).unwrap();
    assert!(
        list.len() <= ownership::MAX_SOURCES_BYTES && list.ends_with(",team/s200,+299 more"),
        "{list}"
    );
}

#[test]
fn a_value_of_the_primarys_own_is_overwritten_only_if_it_says_so() {
    let sources = [source("a/a", &[], &[("k", "new")])];
    assert!(fault(&primary(&[], &[("k", "mine")]), &sources).starts_with("OwnValue"));
    for (annotations, value) in [
        (&[][..], "{ \"auths\": {} }\n"),
        (&[], "new"),
        (&[(OVERWRITE, "true")], "mine"),
    ] {
        assert_eq!(
            shown(&merged(&primary(annotations, &[("k", value)]), &sources)),
            "k=new"
        );
    }
}

#[test]
fn a_primary_of_the_last_release_follows_a_new_value_but_loses_no_source() {
    let old = from_kmerge(
        &[(SOURCES, "a/a,b/b"), (MERGED_KEYS, "k")],
        &[("k", "a\nb\n")],
    );
    let sources = [
        source("a/a", &[], &[("k", "a\n")]),
        source("b/b", &[], &[("k", "c\n")]),
    ];
    assert_eq!(shown(&merged(&old, &sources)), "k=a\nc\n");
    assert!(fault(&old, &sources[..1]).contains("`secret-merger pin`"));
}

#[test]
fn a_former_primary_and_a_copy_feed_nothing() {
    for annotation in [HASH, COPY_OF] {
        let head = source("a/a", &[(annotation, "x"), (GROUPS, "h")], &[]).head;
        assert!(!head.is_source() && mistakes(&head).len() == 1);
    }
    assert!(!primary(&[(COPY_OF, "x")], &[]).head.is_primary());
}
