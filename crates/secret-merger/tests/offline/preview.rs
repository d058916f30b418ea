//! `secret-merger preview`, as a pipeline runs it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const PRIMARY: &str = "\
apiVersion: v1
kind: Secret
metadata:
  name: all
  labels: {app: shop}
  annotations: {kmerge.io/name: g, kmerge.io/primary: '', kmerge.io/type: json}
stringData: {k: '', own: mine}
";

pub struct Run {
    pub code: i32,
    pub output: String,
    pub primaries: Vec<Value>,
    pub messages: String,
}

pub fn preview(arguments: &[&str], input: &str) -> Run {
    run(&[&["preview"], arguments].concat(), input)
}

pub fn run(arguments: &[&str], input: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_secret-merger"));
    command.env_clear().args(arguments);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let done = child.wait_with_output().unwrap();
    let output = String::from_utf8(done.stdout).unwrap();
    Run {
        code: done.status.code().unwrap(),
        primaries: match arguments.contains(&"--changes") || arguments[0] == "pin" {
            true => Vec::new(),
            false => common::manifest::parse("output", &output).unwrap(),
        },
        output,
        messages: String::from_utf8(done.stderr).unwrap(),
    }
}

fn source(address: &str, fields: &str) -> String {
    let (namespace, name) = address.split_once('/').unwrap();
    let metadata =
        json!({"name": name, "namespace": namespace, "annotations": {"kmerge.io/name": "g"}});
    format!("---\napiVersion: v1\nkind: Secret\nmetadata: {metadata}\n{fields}\n")
}

#[test]
fn files_lists_documents_and_standard_input_merge_together() {
    let list = json!({"kind": "List", "items": [
        {"kind": "ConfigMap", "metadata": {"name": "skipped", "annotations": {"kmerge.io/name": "g"}}, "data": {"k": "!"}},
        {"kind": "Secret", "metadata": {"name": "sealed"}, "data": {"k": "ENC[not base64]"}},
        {"kind": "Secret", "metadata": {"name": "a", "annotations": {"kmerge.io/name": "g"}}, "data": {"k": "eyJh\nIjoxfQ=="}},
    ]});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, list.to_string()).unwrap();
    let input =
        PRIMARY.to_owned() + &source("team/b", "data: {k: IQ==}\nstringData: {k: '{\"b\": 2}'}");

    let run = preview(
        &[
            file.path().to_str().unwrap(),
            "-",
            "-n",
            "shop",
            "--require-consent=false",
        ],
        &input,
    );
    assert_eq!((run.code, run.primaries.len(), &*run.messages), (0, 1, ""));
    let primary = &run.primaries[0];
    assert_eq!(
        primary["data"],
        json!({"k": "eyJhIjoxLCJiIjoyfQ==", "own": "bWluZQ=="})
    );
    assert_eq!(
        primary["metadata"]["annotations"]["kmerge.io/sources"],
        "shop/a,team/b"
    );
    assert!(primary["metadata"]["labels"]["app"] == "shop" && primary["stringData"].is_null());
}

#[test]
fn a_merge_error_fails_the_run_and_the_good_primaries_are_still_printed() {
    let text = PRIMARY
        .replace("name: all", "name: text")
        .replace("json}", "text}");
    let run = preview(
        &["--decode", "-"],
        &format!(
            "{PRIMARY}---\n{text}{}",
            source("default/a", "stringData: {k: hunter2}")
        ),
    );
    assert_eq!(run.code, 1);
    assert_eq!(
        run.messages,
        "error: default/all: source default/a, key k, line 1: not valid JSON: expected a value, such as a string in double quotes\nerror: 1 of 2 primaries cannot be merged\n"
    );
    assert_eq!(
        run.primaries[0]["stringData"],
        json!({"k": "hunter2", "own": "mine"})
    );
}

#[test]
fn a_refused_source_is_a_warning_only_if_somebody_asked_for_it() {
    let input = PRIMARY.to_owned() + &source("team/a", "stringData: {k: '1'}");
    assert!(!preview(&["-"], &input).messages.contains("team"));
    let input = input.replace("json}", "json, namespace.kmerge.io/from: team}");
    let run = preview(&["--decode", "-"], &input);
    assert_eq!(
        (run.code, &run.primaries[0]["stringData"]["k"]),
        (0, &json!(""))
    );
    assert!(
        run.messages
            .starts_with("warning: default/all: source team/a is refused")
    );
}

#[test]
fn a_manifest_that_the_api_server_would_refuse_is_named_but_not_quoted() {
    for (fields, message) in [
        ("data: {k: hunter2!}", "Secret n/a: data.k is not base64"),
        (
            "stringData: {k: {hunter2: 1}}",
            "Secret n/a: stringData.k is not a string",
        ),
        (
            "stringData: hunter2",
            "Secret n/a: stringData is not a mapping",
        ),
        ("stringData: {'k,hunter2': x}", "a key may have only"),
        (
            "stringData: {k: 'hunter2",
            "standard input: not valid YAML or JSON at line",
        ),
    ] {
        let run = preview(&["-"], &source("n/a", fields));
        assert!(
            run.code == 1 && run.messages.contains(message),
            "{}",
            run.messages
        );
        assert!(!run.messages.contains("hunter2"));
    }
}

#[test]
fn input_without_a_primary_says_so() {
    let run = preview(&["-"], "# nothing\n");
    assert!(
        run.code == 0
            && run
                .messages
                .contains("no Secret has the annotation kmerge.io/primary")
    );
}

#[test]
fn changes_lists_keys_without_values_and_fails_until_there_are_none() {
    let annotations = json!({
        "kmerge.io/name": "g", "kmerge.io/primary": "", "kmerge.io/keys": "all",
        "kmerge.io/merged-keys": "changed,emptied,+removed,same",
    });
    let data = json!({"changed": "hunter1", "emptied": "hunter2", "removed": "hunter3", "same": "1", "own": "x"});
    let primary = json!({"kind": "Secret", "metadata": {"name": "all", "annotations": annotations}, "stringData": data});
    let source = source(
        "default/a",
        "stringData: {added: hunter4, changed: hunter5, same: '1'}",
    );
    let run = preview(&["--changes", "-"], &format!("{primary}\n{source}"));
    let lines = ["added", "changed", "emptied", "removed"]
        .map(|key| format!("default/all: key {key} would be {key}\n"));
    assert_eq!((run.code, run.output), (1, lines.concat()));
    assert!(!run.messages.contains("hunter"));

    let merged = preview(&["-"], &format!("{primary}\n{source}")).output;
    let run = preview(&["--changes", "-"], &(merged + &source));
    assert_eq!((run.code, &*run.output, &*run.messages), (0, "", ""));
}

#[test]
fn config_maps_feed_both_kinds_and_a_secret_feeds_only_secrets() {
    let input = "\
{kind: ConfigMap, metadata: {name: a, annotations: {kmerge.io/groups: 'g, h'}}, data: {k: open}, binaryData: {b: /w==}}
--- {kind: Secret, metadata: {name: a, annotations: {kmerge.io/name: g}}, stringData: {s: hunter2}}
--- {kind: Secret, metadata: {name: p, annotations: {kmerge.io/name: g, kmerge.io/primary: '', kmerge.io/keys: all}}}
--- {kind: ConfigMap, metadata: {name: q, annotations: {kmerge.io/name: g, kmerge.io/primary: '', kmerge.io/keys: all}}}
";
    let run = preview(&["--config-maps", "--decode", "-"], input);
    let [secret, config_map] = &run.primaries[..] else {
        panic!("{}", run.messages)
    };
    assert_eq!(secret["stringData"], json!({"k": "open", "s": "hunter2"}));
    assert_eq!(
        secret["metadata"]["annotations"]["kmerge.io/sources"],
        "configmap/default/a,default/a"
    );
    assert_eq!(
        (&config_map["data"], &config_map["binaryData"]),
        (&json!({"k": "open"}), &json!({"b": "/w=="}))
    );
    assert!(run.messages.contains("a Secret never feeds a ConfigMap"));
}

#[test]
fn control_characters_in_names_are_escaped() {
    let named = |annotations: Value, data: Value| {
        json!({"kind": "Secret", "metadata": {"name": "a\u{1b}[2J\nb", "annotations": annotations}, "data": data}).to_string()
    };
    for input in [
        named(json!({"kmerge.io/\u{1b}\n": ""}), json!({})),
        named(json!({"kmerge.io/primary": ""}), json!({})),
        named(json!({"kmerge.io/name": "g"}), json!({"\u{1b}": "!"})),
    ] {
        let messages = preview(&["-"], &input).messages;
        assert!(
            messages.contains(r"a\u{1b}[2J\nb") && !messages.contains('\u{1b}'),
            "{messages}"
        );
    }
}

#[test]
fn copies_follow_their_primary_into_the_namespaces_of_the_input() {
    let primary = PRIMARY.replace("json}", "json, kmerge.io/copy-to-selector: env=prod}");
    let namespace = |name, env| {
        format!("--- {{kind: Namespace, metadata: {{name: {name}, labels: {{env: {env}}}}}}}\n")
    };
    let input = [
        primary,
        source("default/a", "stringData: {k: '1'}"),
        namespace("shop", "prod"),
        namespace("test", "dev"),
    ]
    .concat();
    let run = preview(&["--copy-from-namespaces=default", "--decode", "-"], &input);
    let [primary, copy] = &run.primaries[..] else {
        panic!("{}", run.output)
    };
    assert!(copy["metadata"]["namespace"] == "shop" && copy["stringData"] == primary["stringData"]);
    let off = preview(&["-"], &input);
    assert!(off.primaries.len() == 1 && off.messages.contains("copyFromNamespaces"));
}
