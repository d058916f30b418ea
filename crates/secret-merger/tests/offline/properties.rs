//! What holds for any input, on seeded random documents. The e2e tests ask jq and PyYAML as well.

use std::collections::BTreeMap;

use fastrand::Rng;
use secret_merger::merge::{Arrays, Format};
use serde_json::{Value, json};

use crate::{merged, try_merge};

const SEEDS: u64 = 300;
const WORDS: &[&str] = &[
    "a", "b", "no", "0755", "1e3", "", " x ", "a: b", "# c", "é\"\\", "l1\nl2\n", "- d", "<<",
];

fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn object(rng: &mut Rng, depth: usize) -> Value {
    (0..rng.usize(..5))
        .map(|_| (word(rng), value(rng, depth)))
        .collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..6) {
        0 | 1 if depth > 0 => object(rng, depth - 1),
        2 if depth > 0 => (0..rng.usize(..3)).map(|_| value(rng, depth - 1)).collect(),
        3 => json!(rng.i64(..)),
        4 => json!(rng.bool()),
        _ => json!(word(rng)),
    }
}

fn inline_toml(value: &Value) -> String {
    match value {
        Value::Object(entries) => format!("{{{}}}", toml_entries(entries).join(",")),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(inline_toml).collect::<Vec<_>>().join(",")
        ),
        scalar => scalar.to_string(),
    }
}

fn toml_entries(entries: &serde_json::Map<String, Value>) -> Vec<String> {
    entries
        .iter()
        .map(|(key, value)| format!("{} = {}", json!(key), inline_toml(value)))
        .collect()
}

fn from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::*;
    match value {
        InlineTable(table) => table
            .iter()
            .map(|(key, value)| (key, from_toml(value)))
            .collect(),
        Array(items) => items.iter().map(from_toml).collect(),
        Integer(n) => json!(n.value()),
        Boolean(b) => json!(b.value()),
        other => json!(other.as_str()),
    }
}

fn write(format: Format, document: &Value) -> String {
    match format {
        Format::Yaml => serde_saphyr::to_string(document).unwrap(),
        Format::Toml => toml_entries(document.as_object().unwrap()).join("\n"),
        _ => format!("{document:#}"),
    }
}

fn read(format: Format, text: &str) -> Value {
    match format {
        Format::Yaml => serde_saphyr::from_str(text).unwrap(),
        Format::Toml => {
            let document: toml_edit::DocumentMut = text.parse().unwrap();
            from_toml(&document.into_item().into_value().unwrap())
        }
        _ => serde_json::from_str(text).unwrap(),
    }
}

/// The rule, stated as simply as it can be. `None` is an error.
fn model(earlier: Value, later: Value, arrays: Arrays) -> Option<Value> {
    Some(match (earlier, later) {
        (Value::Object(mut all), Value::Object(later)) => {
            for (key, value) in later {
                let earlier = all.remove(&key).unwrap_or_default();
                all.insert(key, model(earlier, value, arrays)?);
            }
            all.into()
        }
        (Value::Array(earlier), Value::Array(later)) if arrays != Arrays::Replace => {
            let mut all = Vec::new();
            for item in earlier.into_iter().chain(later) {
                if arrays == Arrays::Append || !all.contains(&item) {
                    all.push(item);
                }
            }
            all.into()
        }
        (Value::Object(lost), _) if !lost.is_empty() => return None,
        (Value::Array(lost), _) if arrays != Arrays::Replace && !lost.is_empty() => return None,
        (_, later) => later,
    })
}

#[test]
fn a_merge_is_deterministic_parses_and_means_what_the_rule_says() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let documents: Vec<Value> = (0..rng.usize(1..5)).map(|_| object(&mut rng, 3)).collect();
        let arrays = [Arrays::Replace, Arrays::Append, Arrays::Unique][rng.usize(..3)];
        let expected = documents
            .iter()
            .cloned()
            .try_fold(json!({}), |all, next| model(all, next, arrays));
        for format in [Format::Json, Format::Yaml, Format::Toml] {
            let inputs: Vec<String> = documents
                .iter()
                .map(|document| write(format, document))
                .collect();
            let result = try_merge(format, arrays, &inputs);
            assert_eq!(
                result.as_ref().ok().map(|it| read(format, it)),
                expected,
                "{format:?}, seed {seed}"
            );
            assert_eq!(
                try_merge(format, arrays, &inputs),
                result,
                "{format:?}, seed {seed}"
            );
        }
    }
}

#[test]
fn one_source_keeps_its_meaning() {
    for seed in 0..SEEDS {
        let document = object(&mut Rng::with_seed(seed), 4);
        for format in [Format::Json, Format::Yaml, Format::Toml] {
            let result = merged(format, &[write(format, &document)]);
            assert_eq!(read(format, &result), document, "{format:?}, seed {seed}");
        }
    }
}

#[test]
fn a_shell_reads_merged_variables_as_it_reads_the_sources_in_turn() {
    const VALUES: &[&str] = &[
        "",
        "x",
        "'a b' # c",
        "\"l1\nB=l2\"",
        "'it'\\''s'",
        "\"q\\\"\\\\\"",
        "a=b#c",
        "'#'",
        "$A",
        "${B}x",
        "\"${C:-d}$A\"",
    ];
    let shell = |script: String| {
        let done = std::process::Command::new("sh")
            .env_clear()
            .args(["-ec", &script])
            .output()
            .unwrap();
        assert!(done.status.success());
        String::from_utf8(done.stdout).unwrap()
    };
    let (mut in_turn, mut at_once) = (String::new(), String::new());
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut line = || {
            let start = ["", "export ", "  ", "# A='\n"][rng.usize(..4)];
            format!(
                "{start}{}={}",
                rng.char('A'..='C'),
                VALUES[rng.usize(..VALUES.len())]
            )
        };
        let inputs = [(); 3].map(|()| [line(), line()].join("\n"));
        let show = format!("\nprintf '%s|' {seed} \"$A\" \"$B\" \"$C\"; export -p; unset A B C\n");
        in_turn += &(inputs.join("\n") + &show);
        at_once += &(merged(Format::Env, &inputs) + &show);
    }
    assert_eq!(shell(at_once), shell(in_turn));
}

#[test]
fn each_registry_has_exactly_its_last_login() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut logins = || -> BTreeMap<_, _> {
            (0..3)
                .map(|_| {
                    (
                        word(&mut rng),
                        json!({"auth": rng.u8(..), "more": object(&mut rng, 1)}),
                    )
                })
                .collect()
        };
        let sources = [logins(), logins(), logins()];
        let inputs = sources
            .each_ref()
            .map(|auths| json!({"auths": auths}).to_string());
        let expected: BTreeMap<_, _> = sources.into_iter().flatten().collect();
        let result = merged(Format::DockerConfigJson, &inputs);
        assert_eq!(
            read(Format::Json, &result),
            json!({"auths": expected}),
            "seed {seed}"
        );
    }
}
