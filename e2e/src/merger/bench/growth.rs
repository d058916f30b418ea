//! The CPU time of `preview` for an input, and for ten times as much.

use std::process::Command;

use serde_json::json;

use crate::harness::bench::at_most;
use crate::harness::scratch;
use crate::merger::{CONTROLLER, Secret, heavy};
use crate::tools;

const LARGE_BYTES: usize = 400_000;
/// Each merges the same sources, so that merging takes longer than starting and reading the file.
const PRIMARIES: usize = 40;
/// A tenfold rise, with room for the processor's caches.
const LIMIT: f64 = 15.0;

/// Lines of about `bytes` together, in which `#` stands for the line's number.
fn lines(line: &str, bytes: usize) -> String {
    let numbered = |n: usize| line.replace('#', &format!("{n:06}"));
    (0..bytes / numbered(0).len()).map(numbered).collect()
}

pub fn run() {
    type Input = fn(usize) -> String;
    let cases: [(&str, &str, Input); 11] = [
        ("json", "unique", |bytes| {
            format!("[{}0]", lines("{\"k#\":1},", bytes))
        }),
        ("yaml", "replace", |bytes| lines("k#: {a: b}\n", bytes)),
        ("yaml", "unique", heavy::list_and_documents),
        ("yaml", "merge", |bytes| {
            lines("--- [{name: a, l: [x#]}]\n", bytes)
        }),
        ("toml", "append", |bytes| {
            lines("[table-number-#]\nkey = 1\n", bytes)
        }),
        ("env", "replace", |bytes| lines("A#=$B\nB=$A#\n", bytes)),
        ("properties", "replace", |bytes| lines("k#=v\n", bytes)),
        ("ini", "replace", |bytes| lines("[s#]\nk=v\n", bytes)),
        ("lines", "replace", |bytes| lines("#\n", bytes)),
        ("pem", "replace", |bytes| {
            lines("-----BEGIN A-----\n#AA\n-----END A-----\n", bytes)
        }),
        ("dockerconfigjson", "replace", |bytes| {
            format!("{{\"auths\":{{{}\"z\":{{}}}}}}", lines("\"r#\":{},", bytes))
        }),
    ];
    for (type_, arrays, input) in cases {
        let [small, large] =
            [LARGE_BYTES / 10, LARGE_BYTES].map(|bytes| cpu_seconds(type_, arrays, &input(bytes)));
        at_most(
            &format!("{type_}, arrays: {arrays}, from {small:.3} s"),
            large / small,
            LIMIT,
        );
    }
}

fn cpu_seconds(type_: &str, arrays: &str, input: &str) -> f64 {
    let sources = ["a", "b"].map(|name| Secret::source(name, "g").with("k", input).0);
    let primary = |n| {
        let primary = Secret::primary(&format!("p{n}"), "g").of_type(type_);
        primary
            .annotated("kmerge.io/arrays", arrays)
            .with("k", "")
            .0
    };
    let items: Vec<_> = sources
        .into_iter()
        .chain((0..PRIMARIES).map(primary))
        .collect();
    let file = scratch("growth").join("input.json");
    std::fs::write(&file, json!({"kind": "List", "items": items}).to_string()).unwrap();
    let mut bash = Command::new("bash");
    bash.args([
        "-c",
        r#"TIMEFORMAT='%U %S'; { time "$0" preview --changes "$1"; } 2>&1 | tail -n 2"#,
    ]);
    let printed = tools::output(bash.arg(tools::binary(CONTROLLER)).arg(file));
    let (outcome, times) = printed.split_once('\n').unwrap();
    assert_eq!(
        outcome,
        format!("error: keys that would change: {PRIMARIES}"),
        "{type_}"
    );
    times
        .split_whitespace()
        .map(|time| time.parse::<f64>().unwrap())
        .sum()
}
