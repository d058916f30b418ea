//! Seeded random merges, judged by programs that share no code with ours: jq and PyYAML.

use std::fs;
use std::process::Command;

use e2e::harness::{name_of, parse_yaml, scratch};
use e2e::merger::{CONTROLLER, Secret, value};
use e2e::{root, tools};
use fastrand::Rng;
use serde_json::{Value, json};

const CASES: u64 = 300;

/// Merges each list of sources with `preview`.
fn merge(format: &str, cases: &[Vec<String>]) -> Vec<String> {
    let folder = scratch("cases");
    let mut files = Vec::new();
    for (number, sources) in cases.iter().enumerate() {
        let group = format!("case-{number:04}");
        let source = |(n, text)| {
            Secret::source(&format!("{group}-{n}"), &group)
                .with("k", text)
                .0
        };
        let mut items: Vec<Value> = sources.iter().enumerate().map(source).collect();
        items.push(
            Secret::primary(&group, &group)
                .annotated("kmerge.io/type", format)
                .annotated("kmerge.io/arrays", "replace")
                .annotated("kmerge.io/documents", "merge")
                .with("k", "")
                .0,
        );
        files.push(folder.join(&group));
        fs::write(
            folder.join(group),
            json!({"kind": "List", "items": items}).to_string(),
        )
        .unwrap();
    }
    let printed = tools::try_output(
        Command::new(tools::binary(CONTROLLER))
            .arg("preview")
            .args(files),
    );
    let primaries = parse_yaml(
        &printed.unwrap_or_else(|all| panic!("{}", &all[all.find("error: ").unwrap_or(0)..])),
    );
    assert!(primaries.len() == cases.len() && primaries.is_sorted_by_key(name_of));
    primaries
        .iter()
        .map(|primary| value(primary, "k").unwrap())
        .collect()
}

fn cases(document: fn(&mut Rng) -> String) -> Vec<Vec<String>> {
    let case = |mut rng: Rng| (0..rng.usize(1..=4)).map(|_| document(&mut rng)).collect();
    (0..CASES).map(Rng::with_seed).map(case).collect()
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

/// One spelling each of some of `keys`, at least one, in any order.
fn some_of(rng: &mut Rng, keys: &[&[&'static str]]) -> Vec<&'static str> {
    let mut keys = Vec::from_iter(keys.iter().map(|spellings| pick(rng, spellings)));
    rng.shuffle(&mut keys);
    keys[..rng.usize(1..=4)].to_vec()
}

/// A key always has an object or never, since text that replaces an object is an error.
fn json_object(rng: &mut Rng, depth: usize) -> String {
    const KEYS: &[&[&str]] = &[
        &[r#""b""#],
        &[r#""a""#, r#""\u0061""#],
        &[r#""""#],
        &[r#""é\"""#],
        &[r#""1""#],
    ];
    let keys = some_of(rng, KEYS);
    let entry = |key| match key {
        r#""a""# | r#""\u0061""# | r#""""# if depth > 0 => {
            format!("{key} :{}", json_object(rng, depth - 1))
        }
        _ => format!("{key} :{}", json_value(rng, depth)),
    };
    format!(
        "{{{}\r\n}}",
        Vec::from_iter(keys.into_iter().map(entry)).join(",\t")
    )
}

fn json_value(rng: &mut Rng, depth: usize) -> String {
    const SCALARS: &[&str] = &[
        "null",
        "true",
        "-0",
        "1.10",
        "1E+3",
        "12345678901234567890123",
        "0.1000000000000000000001",
        "{}",
        "[]",
        r#""\\""#,
        r#""}],: \ud83d\ude00\n""#,
    ];
    match rng.u8(..4) {
        0 if depth > 0 => format!("[{}, {}]", json_object(rng, depth - 1), json_value(rng, 0)),
        _ => pick(rng, SCALARS).to_owned(),
    }
}

#[test]
fn json_merges_as_jq_multiplies_with_key_order_and_digits_kept() {
    let cases = cases(|rng| json_object(rng, 3));
    let file = scratch("jq").join("input");
    let jq = |program: &str, lines: Vec<String>| {
        fs::write(&file, lines.join("\n")).unwrap();
        tools::output(
            Command::new(tools::program("jq", "jq"))
                .args(["-c", program])
                .arg(&file),
        )
    };
    let lists = cases
        .iter()
        .map(|sources| format!("[{}]", sources.join(",")));
    let expected = jq("reduce .[] as $source ({}; . * $source)", lists.collect());
    let actual = jq(".", merge("json", &cases));
    assert_eq!(expected.lines().count(), cases.len());
    for (seed, (actual, expected)) in actual.lines().zip(expected.lines()).enumerate() {
        assert_eq!(actual, expected, "seed {seed}");
    }
}

/// Scalars that are valid in block and flow style, and that YAML readers are known to disagree on.
const YAML_SCALARS: &[&str] = &[
    "no",
    "\"no\"",
    "'on'",
    "On",
    "y",
    "0755",
    "\"0755\"",
    "0o17",
    "0x1F",
    "1e3",
    "1.0e+3",
    "1_000",
    "12:30:45",
    "2024-01-01",
    "'2024-01-01'",
    "2024-01-01T10:00:00Z",
    "~",
    "null",
    "\"null\"",
    "''",
    ".inf",
    ".NaN",
    "-.5",
    "1.10",
    "12345678901234567890123",
    "!!str 5",
    "!!float 1",
    "!!binary aGk=",
    "two words",
    "é😀",
    "'it''s # not: a comment'",
    "\"\\t\\x01\\u2028\\\\ \\n\"",
    "\" padded \"",
    "'- x'",
    "\"<<\"",
    "'---'",
    "{}",
    "[]",
];
const YAML_KEYS: &[&[&str]] = &[
    &["a", "\"a\""],
    &["b", "'b'"],
    &["c d"],
    &["no"],
    &["\"no\""],
    &["7"],
    &["\"7\""],
    &["~"],
    &["2024-01-01"],
];

fn yaml_flow(rng: &mut Rng, depth: usize) -> String {
    match rng.u8(..4) {
        0 if depth > 0 => format!(
            "{{{}: {}}}",
            some_of(rng, YAML_KEYS)[0],
            yaml_flow(rng, depth - 1)
        ),
        1 if depth > 0 => format!("[{}, {}]", yaml_flow(rng, depth - 1), yaml_flow(rng, 0)),
        _ => pick(rng, YAML_SCALARS).to_owned(),
    }
}

/// The lines of a block mapping. `anchors` counts the mappings so far that an alias may name.
fn yaml_mapping(rng: &mut Rng, level: usize, anchors: &mut usize) -> String {
    let pad = "   ".repeat(level);
    let mut text = String::new();
    if *anchors > 0 && rng.bool() {
        text += &format!(
            "{pad}<<: [*m{}, *m{}]\n",
            rng.usize(..*anchors),
            rng.usize(..*anchors)
        );
    }
    for key in some_of(rng, YAML_KEYS) {
        // A key always has a mapping or never, and likewise a list.
        let shape = match key {
            "a" | "\"a\"" | "no" | "7" => rng.u8(..4),
            "b" | "'b'" => 5,
            _ => [4, 6, 7][rng.usize(..3)],
        };
        let value = match shape {
            0..=2 if level < 3 => {
                let nested = yaml_mapping(rng, level + 1, anchors);
                *anchors += 1;
                format!("&m{}\n{nested}", *anchors - 1)
            }
            3 if *anchors > 0 => format!("*m{}\n", rng.usize(..*anchors)),
            0..=3 => "{}\n".to_owned(),
            4 => {
                let header = pick(rng, &["|", "|-", "|+", ">", ">-", ">+"]);
                format!(
                    "{header}\n{pad}  no\n{pad}    # more\n\n{pad}  0755 \n{}",
                    pick(rng, &["", "\n"])
                )
            }
            5 => format!(
                "\n{pad}- {}\n{pad}-\n{pad}- a: {}\n",
                yaml_flow(rng, 1),
                yaml_flow(rng, 1)
            ),
            6 => pick(rng, &["~ # nothing\n", "1\n                  2\n"]).to_owned(),
            _ => format!("{} # note\n", yaml_flow(rng, 0)),
        };
        text += &format!("{pad}{key}: {value}");
    }
    text
}

#[test]
fn yaml_means_to_pyyaml_what_its_sources_meant() {
    let cases = cases(|rng| {
        let documents: Vec<_> = (0..rng.usize(1..=2))
            .map(|_| yaml_mapping(rng, 0, &mut 0))
            .collect();
        documents
            .join("---\n")
            .replace('\n', pick(rng, &["\n", "\r\n"]))
    });
    let file = scratch("pyyaml").join("cases.json");
    fs::write(
        &file,
        json!(cases.iter().zip(merge("yaml", &cases)).collect::<Vec<_>>()).to_string(),
    )
    .unwrap();
    let script = root().join("e2e/tests/merger/pyyaml_check.py");
    let printed = tools::output(
        Command::new(tools::program("yaml", "python"))
            .arg(script)
            .arg(file),
    );
    assert_eq!(printed, format!("{CASES} agree\n"));
}
