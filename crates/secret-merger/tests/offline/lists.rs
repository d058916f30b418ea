//! Lists and documents of the tree formats.

use secret_merger::merge::Format::*;
use secret_merger::merge::{Arrays, Documents, Options, Problem, merge};

use crate::{merged, try_merge};

#[test]
fn a_source_that_is_null_or_an_empty_map_adds_nothing() {
    for arrays in [
        Arrays::Replace,
        Arrays::Append,
        Arrays::Unique,
        Arrays::Merge,
    ] {
        for blank in ["null", "{}"] {
            assert_eq!(
                try_merge(Json, arrays, &[blank, "[1]", blank]).unwrap(),
                "[1]"
            );
            assert_eq!(
                try_merge(Yaml, arrays, &["a: 1", blank, "~", "[]"]).unwrap(),
                "a: 1\n"
            );
        }
    }
    assert_eq!(merged(Json, &["[1]", "[]"]), "[]");
}

#[test]
fn items_with_the_same_name_merge_at_any_depth() {
    let inputs = [
        r#"[{"name":"a","env":[{"name":"X","v":1}],"p":1},{"name":"b"},7]"#,
        r#"[7,{"n":1},{"name":"a","env":[{"name":"Y"},{"name":"X","v":2}]}]"#,
        r#"[{"name":"a","p":2},{"n":1}]"#,
    ];
    let expected =
        r#"[{"name":"a","env":[{"name":"X","v":2},{"name":"Y"}],"p":2},{"name":"b"},7,{"n":1}]"#;
    assert_eq!(try_merge(Json, Arrays::Merge, &inputs).unwrap(), expected);

    let tables = ["[[r]]\nname = 'a'\nx = 1", "[[r]]\nname = \"a\"\ny = 2"];
    assert_eq!(
        try_merge(Toml, Arrays::Merge, &tables).unwrap(),
        "[[r]]\nname = \"a\"\nx = 1\ny = 2\n"
    );
}

#[test]
fn other_fields_can_name_an_item() {
    let mut options = Options::default();
    (options.arrays, options.array_keys) = (Arrays::Merge, vec!["job".into(), "id".into()]);
    let inputs: [&[u8]; 2] = [
        b"[{job: a, x: 1}, {id: a}]",
        b"[{job: 'a', x: 2}, {id: a, y: 3}]",
    ];
    assert_eq!(
        merge(Yaml, &options, &inputs).unwrap(),
        b"- job: 'a'\n  x: 2\n- id: a\n  y: 3\n"
    );
}

#[test]
fn kept_documents_stay_apart_and_in_order() {
    let mut options = Options::default();
    options.documents = Some(Documents::Keep);
    let inputs: [&[u8]; 3] = [
        b"---\nport: 1\n---\nprofile: dev\nport: 2\n---\n",
        b"null",
        b"port: 3",
    ];
    assert_eq!(
        merge(Yaml, &options, &inputs).unwrap(),
        b"port: 1\n---\nprofile: dev\nport: 2\n---\nport: 3\n"
    );
}

/// With a pass over the list after each document, this would be 400 million steps.
#[test]
fn a_long_list_followed_by_many_documents_merges() {
    let list: String = (0..20_000).map(|n| format!("- {n}\n")).collect();
    let input = list.clone() + &"--- [0]\n".repeat(20_000);
    for arrays in [Arrays::Unique, Arrays::Merge] {
        let mut options = Options::default();
        (options.arrays, options.documents) = (arrays, Some(Documents::Merge));
        assert!(merge(Yaml, &options, &[input.as_bytes()]).unwrap() == list.as_bytes());
    }
}

#[test]
fn a_tag_prefix_cannot_expand_past_the_limit() {
    let tagged = |count| {
        format!(
            "%TAG !e! tag:{}\n---\n{}",
            "x".repeat(900),
            "- !e!a 1\n".repeat(count)
        )
    };
    assert!(merged(Yaml, &[tagged(1)]).starts_with("- !<tag:xxx"));
    let error = try_merge(Yaml, Arrays::Replace, &[tagged(100_000)]).unwrap_err();
    assert_eq!(error.problem, Problem::TagsTooLarge);
    assert!(error.line < Some(1200));
}
