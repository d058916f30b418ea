//! A broken source holds back only its own part.

use super::*;

fn env(name: &str, text: &str) -> Object {
    source(&format!("{name}/s"), &[], &[("k", text)])
}

/// The primary after a pass that remembers `last_good`. It must show an error, and be at rest.
fn after(primary: &Object, sources: &[&Object], last_good: &[&Object]) -> Object {
    let inputs = Inputs {
        last_good: last_good.to_vec(),
        ..inputs(sources)
    };
    let pass = |primary: &Object| {
        plan(
            primary,
            &Settings::of(primary).unwrap(),
            &inputs,
            &mut Work::large(),
        )
    };
    let after = edited(primary, &pass(primary).edit);
    assert!(after.head.annotation(ERROR).is_some() && pass(&after).edit.is_empty());
    after
}

#[test]
fn its_last_good_value_stands_in_and_without_that_revoking_wins() {
    let (a, b, broken, smaller) = (
        env("a", "A=1"),
        env("b", "B=1\nPW=1"),
        env("a", "oops"),
        env("b", "B=1"),
    );
    let fed = merged(
        &primary(&[(TYPE, "env")], &[("k", "")]),
        &[a.clone(), b.clone()],
    );
    assert_eq!(
        shown(&after(&fed, &[&broken, &smaller], &[&a, &b])),
        "k=A=1\nB=1\n"
    );
    assert_eq!(shown(&after(&fed, &[&broken], &[&a, &b])), "k=A=1\n");

    let restarted = after(&fed, &[&broken, &b], &[]);
    assert_eq!(restarted.data, fed.data);
    assert_eq!(
        shown(&after(&restarted, &[&broken, &smaller], &[])),
        "k=B=1\n"
    );
    assert_eq!(shown(&after(&restarted, &[&broken], &[])), "k=");
}

#[test]
fn a_first_merge_writes_nothing_while_a_source_is_broken() {
    let fresh = primary(&[(TYPE, "env")], &[("k", "")]);
    assert_eq!(
        shown(&after(
            &fresh,
            &[&env("a", "PW=change-me"), &env("b", "oops")],
            &[]
        )),
        "k="
    );
}

#[test]
fn a_newcomer_that_clashes_pushes_nobody_out_and_holds_nobody_up() {
    let (old, newcomer) = (env("b", "r: [{n: b}]\npw: 1"), env("a", "r: [{n: a}]"));
    let fed = merged(
        &primary(&[(TYPE, "yaml"), (ON_INVALID, "skip")], &[("k", "")]),
        std::slice::from_ref(&old),
    );
    let clashing = after(&fed, &[&newcomer, &old], &[]);
    assert_eq!(clashing.data, fed.data);
    assert_eq!(
        shown(&after(
            &clashing,
            &[&newcomer, &env("b", "r: [{n: b}]")],
            &[]
        )),
        "k=r:\n  - n: b\n"
    );
}
