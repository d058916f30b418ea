//! What several teams need to share one primary.

use super::*;

#[test]
fn a_source_gives_only_the_keys_that_it_shares_under_their_new_names() {
    let all = primary(&[(KEYS, "all")], &[]);
    let data = [("ca.crt", "ca"), ("tls.key", "private"), ("a.pem", "a")];
    let given = |annotations| shown(&merged(&all, &[source("a/a", annotations, &data)]));
    assert_eq!(given(&[(SHARE_KEYS, "ca.crt, *.pem")]), "a.pem=a ca.crt=ca");
    assert_eq!(given(&[(SHARE_KEYS, "")]), "");
    assert_eq!(
        given(&[
            (SHARE_KEYS, "ca.crt"),
            (RENAME, "ca.crt=bundle.crt, tls.key=ca.crt")
        ]),
        "bundle.crt=ca"
    );
    assert_eq!(
        given(&[(SHARE_KEYS, "*a*"), (RENAME, "ca.crt=a.pem\na.pem=ca.crt")]),
        "a.pem=ca ca.crt=a"
    );
    for (annotation, value, why) in [
        (RENAME, "ca.crt=a.pem", "gives two keys the name a.pem"),
        (RENAME, "ca.crt", "entry 1 is not OLD=NEW"),
        (
            RENAME,
            "ca.crt=x,ca.crt=y",
            "entry 2 renames a key a second time",
        ),
        (SHARE_KEYS, "ca.crt;a.pem", "entry 1 is not a key"),
        (SHARE_KEYS, &"a,".repeat(9000), "longer than the limit"),
    ] {
        let fault = fault(&all, &[source("a/a", &[(annotation, value)], &data)]);
        assert!(fault.contains(why), "{fault}");
    }
}

#[test]
fn nothing_is_written_until_every_required_source_is_there() {
    let waiting = primary(&[(REQUIRE, "pki/root, db"), (KEYS, "all")], &[]);
    let sources = [
        source("pki/root", &[], &[("ca", "1")]),
        source("app/db", &[], &[("url", "2")]),
    ];
    assert!(
        fault(&waiting, &sources[..1])
            .starts_with("SourceMissing: kmerge.io/require: waiting for app/db to")
    );
    let whole = merged(&waiting, &sources);
    assert_eq!(shown(&whole), "ca=1 url=2");

    let plan = planned(&whole, &sources[1..]);
    assert!(plan.edit.data.is_empty() && plan.warnings[0].reason == "RevocationHeld");
}

fn teams() -> [Object; 4] {
    [
        source("a/good", &[], &[("k", "[1]")]),
        source("b/broken", &[], &[("j", "[0]"), ("k", "[2")]),
        source("c/broken", &[], &[("k", "x")]),
        source("d/order", &[(ORDER, "x")], &[("k", "[4]")]),
    ]
}

#[test]
fn every_owner_of_a_broken_source_is_told() {
    let plan = planned(&primary(&[(TYPE, "json")], &[("k", "")]), &teams());
    let told: Vec<_> = plan
        .fault
        .iter()
        .chain(&plan.warnings)
        .map(|notice| notice.for_source.as_deref().unwrap())
        .collect();
    assert_eq!(
        told.iter()
            .map(|(id, _)| id.to_string())
            .collect::<Vec<_>>(),
        ["d/order", "b/broken", "c/broken"]
    );
    assert_eq!(
        told[1].1,
        "key k, line 1: not valid JSON: it ends too early. A primary in namespace app does not follow this source until that is fixed"
    );
}

#[test]
fn a_skipped_source_gives_no_key_at_all_unless_it_is_required() {
    let skipping = [
        (TYPE, "json"),
        (ARRAYS, "append"),
        (KEYS, "all"),
        (ON_INVALID, "skip"),
    ];
    let after = merged(&primary(&skipping, &[]), &teams());
    assert_eq!(
        (shown(&after).as_str(), after.head.annotation(SOURCES)),
        ("k=[1]", Some("a/good"))
    );
    assert_eq!(
        after
            .head
            .annotation(WARNINGS)
            .unwrap()
            .matches("skipped source")
            .count(),
        3
    );

    let requiring = primary(&[&skipping[..], &[(REQUIRE, "c/broken")]].concat(), &[]);
    assert!(fault(&requiring, &teams()).starts_with("InvalidSource: source c/broken"));
}

#[test]
fn a_config_map_overrides_a_secret_only_if_the_primary_names_it() {
    let sources = [
        source("app/db", &[], &[("k", "secret")]),
        source("configmap/app/z", &[(ORDER, "9")], &[("k", "open")]),
    ];
    let unnamed = merged(&primary(&[(TYPE, "replace"), (KEYS, "all")], &[]), &sources);
    assert!(
        shown(&unnamed) == "k=secret" && unnamed.head.annotation(WARNINGS).unwrap().contains(ONLY)
    );
    let named = primary(
        &[
            (TYPE, "replace"),
            (KEYS, "all"),
            (ONLY, "db, configmap/app/z"),
        ],
        &[],
    );
    assert_eq!(shown(&merged(&named, &sources)), "k=open");
}

#[test]
fn logins_under_any_of_dockers_three_names_feed_each_other() {
    let sources = [
        source(
            "a/a",
            &[],
            &[(".dockerconfigjson", r#"{"auths":{"a":{"auth":"1"}}}"#)],
        ),
        source(
            "a/b",
            &[],
            &[("config.json", r#"{"auths":{"b":{"auth":"2"}}}"#)],
        ),
        source("a/c", &[], &[(".dockercfg", r#"{"c":{"auth":"3"}}"#)]),
        source(
            "a/d",
            &[],
            &[("config.json", r#"{"password":"an application's"}"#)],
        ),
    ];
    let logins = r#"{"a":{"auth":"1"},"b":{"auth":"2"},"c":{"auth":"3"}}"#;
    for (type_, expected) in [
        ("dockerconfigjson", format!(r#"{{"auths":{logins}}}"#)),
        ("dockercfg", logins.into()),
    ] {
        let mut pull = primary(&[], &[(&format!(".{type_}"), "{}")]);
        pull.type_ = format!("kubernetes.io/{type_}");
        assert_eq!(
            shown(&merged(&pull, &sources)),
            format!(".{type_}={expected}")
        );
    }
    let auto = primary(&[(TYPE, "auto")], &[("config.json", "")]);
    assert_eq!(
        shown(&merged(&auto, &sources[..3])),
        format!(r#"config.json={{"auths":{logins}}}"#)
    );
    assert_eq!(
        shown(&merged(&auto, &sources[3..])),
        r#"config.json={"password":"an application's"}"#
    );
}

#[test]
fn auto_copies_a_lone_properties_file_and_merges_two() {
    let auto = primary(&[(TYPE, "auto")], &[("a.properties", "")]);
    let sources = ["a", "b"].map(|name| {
        source(
            &format!("a/{name}"),
            &[],
            &[("a.properties", &format!("# c\nk={name}"))],
        )
    });
    assert_eq!(
        shown(&merged(&auto, &sources[..1])),
        "a.properties=# c\nk=a"
    );
    assert_eq!(shown(&merged(&auto, &sources)), "a.properties=k=b\n");
}

#[test]
fn work_is_limited_over_all_keys_together() {
    let level = |n: usize| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1);
    let expanding = "a0: &a0 x\n".to_owned() + &(1..13).map(level).collect::<String>();
    let keys = ["a", "b", "c", "d"].map(|key| (key, expanding.as_str()));
    let (all, source) = (
        primary(&[(TYPE, "yaml"), (KEYS, "all")], &[]),
        source("a/a", &[], &keys),
    );
    let overridden: String = (0..13).map(|n| format!("a{n}: 0\n")).collect();
    let later = super::source("b/b", &[], &keys.map(|(key, _)| (key, overridden.as_str())));
    let mut work = Work::small();
    let plan = plan(
        &all,
        &Settings::of(&all).unwrap(),
        &inputs(&[&source, &later]),
        &mut work,
    );
    assert!(work.has_run_out() && plan.fault.unwrap().reason == "TooLarge");
    assert_eq!(merged(&all, &[source, later]).data.len(), 4);

    let globs = "*.a=json,".repeat(101);
    assert!(
        fault(&primary(&[(TYPES, &globs)], &[]), &[]).contains("more than 100 entries with a *")
    );
}
