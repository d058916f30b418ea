//! Each format's rules, by example.

use secret_merger::merge::Format::*;
use secret_merger::merge::{Arrays, Format, MAX_BYTES, MAX_DEPTH, Options, Problem, merge};

use crate::{merged, try_merge};

const BLOCK: &str = "-----BEGIN X509 CRL-----\nYWJj\nZGVm\n-----END X509 CRL-----\n";

#[track_caller]
fn refusal(format: Format, input: &str) -> String {
    let error = try_merge(format, Arrays::Replace, &["", input]).unwrap_err();
    assert_eq!(error.input, Some(1));
    error.to_string()
}

#[test]
fn text_is_joined_byte_for_byte() {
    let inputs: [&[u8]; 3] = [b"\xEF\xBB\xBFa\r\n", b"", b"\0\xFF"];
    let mut options = Options::default();
    assert_eq!(merge(Text, &options, &inputs).unwrap(), inputs.concat());
    options.separator = "|".into();
    assert_eq!(merge(Text, &options, &inputs).unwrap(), inputs.join(&b'|'));
}

#[test]
fn json_keeps_key_order_and_digits_and_replaces_all_but_objects() {
    let inputs = [
        r#"{"z": 1.10, "a": {"x": [1], "y": {}, "n": 1}}"#,
        r#"{"a": {"y": 2, "x": [2], "n": null}, "big": 123456789012345678901234567890e-0}"#,
    ];
    let expected =
        r#"{"z":1.10,"a":{"x":[2],"y":2,"n":null},"big":123456789012345678901234567890e-0}"#;
    assert_eq!(merged(Json, &inputs), expected);
}

#[test]
fn arrays_append_or_keep_the_first_of_equal_items() {
    for (format, inputs, append, unique) in [
        (
            Json,
            [r#"[1,{"a":1,"b":2}]"#, r#"["1",{"b":2,"a":1},1]"#],
            r#"[1,{"a":1,"b":2},"1",{"b":2,"a":1},1]"#,
            r#"[1,{"a":1,"b":2},"1"]"#,
        ),
        (
            Yaml,
            ["[x, no]", "['x', 'no']"],
            "- x\n- no\n- 'x'\n- 'no'\n",
            "- x\n- no\n- 'no'\n",
        ),
        (
            Toml,
            ["a = ['x', 16]", "a = [\"x\", 0x10, 2]"],
            "a = ['x', 16, \"x\", 0x10, 2]\n",
            "a = ['x', 16, 2]\n",
        ),
    ] {
        assert_eq!(try_merge(format, Arrays::Append, &inputs).unwrap(), append);
        assert_eq!(try_merge(format, Arrays::Unique, &inputs).unwrap(), unique);
    }
}

#[test]
fn yaml_scalars_keep_their_style() {
    let text = "a: \"no\"\nb: no\nc: 0755\nd: \"0755\"\ne: 1e3\nf: 2024-01-01\ng:\nh: ~\ni: |\n  x\n\n  y\nj: !Ref k\n";
    assert_eq!(merged(Yaml, &[text]), text);
}

#[test]
fn yaml_aliases_resolve_before_documents_merge() {
    let text = "base: &b {x: 1, y: 2}\ncopy:\n  y: 3\n  <<: *b\n---\n---\n";
    assert_eq!(
        merged(Yaml, &[text, "base: {x: 9}"]),
        "base:\n  x: 9\n  y: 2\ncopy:\n  y: 3\n  x: 1\n"
    );
}

#[test]
fn toml_tables_merge_however_they_are_written() {
    let inputs = [
        "db = { host = 'a', port = 0x1F }\n[[job]]\nn = 1\n",
        "\"a b\" = 1979-05-27T07:32:00Z\ndb.tls.on = true\ndb.host = \"b\" # note\n",
    ];
    let expected = "\"a b\" = 1979-05-27T07:32:00Z\n\n[db]\nhost = \"b\"\nport = 0x1F\n\n[db.tls]\non = true\n\n[[job]]\nn = 1\n";
    assert_eq!(merged(Toml, &inputs), expected);
}

#[test]
fn the_last_assignment_of_a_variable_wins_as_written() {
    let inputs = [
        "# c\nA=1\nexport B = 'x'\nC=\"one\nA=inside\"\n",
        "  export A='it'\\''s' # why\nB=a=b#c\nD=",
    ];
    assert_eq!(
        merged(Env, &inputs),
        "export A='it'\\''s' # why\nexport B=a=b#c\nC=\"one\nA=inside\"\nD=\n"
    );
}

#[test]
fn no_carriage_return_stays_at_the_end_of_a_variable() {
    assert_eq!(merged(Env, &["A=1\r\r\nB='2'\r"]), "A=1\nB='2'\n");
}

#[test]
fn pem_blocks_keep_their_order_without_duplicates() {
    let key = "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nYWJjZGVm\n-----END RSA PRIVATE KEY-----\n";
    let rewrapped_and_glued = format!("subject=x\n{}{key}", BLOCK.replace("j\nZ", "jZ").trim_end());
    assert_eq!(
        merged(Pem, &[BLOCK, &rewrapped_and_glued]),
        [BLOCK, key].concat()
    );
}

#[test]
fn two_logins_for_one_registry_never_mix() {
    let inputs = [
        r#"{"auths": {"r": {"username": "a", "password": "p"}, "s": {"auth": "s"}}}"#,
        r#"{"auths": null, "credsStore": "x"}"#,
        r#"{"auths": {"r": {"auth": "b"}}}"#,
    ];
    let expected = r#"{"auths":{"r":{"auth":"b"},"s":{"auth":"s"}}}"#;
    assert_eq!(merged(DockerConfigJson, &inputs), expected);
}

#[test]
fn files_as_editors_save_them_are_ordinary_input() {
    for (format, text) in [
        (Json, "{\n\"a\": \"é\"\n}\n"),
        (Yaml, "a: |\n  é\nb: 1\n"),
        (Toml, "a = '''\né\n'''\n"),
        (Env, "A=é\nB='1\n2'\n"),
        (Properties, "a=é\\\n  x\nb 1\n"),
        (Ini, "[s]\na = é\n  x\n"),
        (Pem, BLOCK),
        (DockerConfigJson, "{\"auths\":\n{\"r\": {}}}\n"),
    ] {
        let expected = merged(format, &[text]);
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let saved = [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.trim_end().to_owned(),
        ];
        for variant in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(merged(format, &[variant]), expected, "{format:?}");
        }
        for nothing in [
            "",
            " \n",
            "\u{feff}",
            "# a comment",
            "\u{feff}# one\r\n\r\n# two\r\n",
        ] {
            assert_eq!(
                merged(format, &[nothing, text, nothing]),
                expected,
                "{format:?} {nothing:?}"
            );
            assert_eq!(merged(format, &[nothing]), merged(format, &[""; 0]));
        }
    }
}

#[test]
fn a_refusal_gives_the_line_and_the_cause() {
    for (format, input, expected) in [
        (
            Json,
            "{\n\"a\": 1,\n}",
            "line 3: not valid JSON: expected no ',' after the last item",
        ),
        (
            Json,
            "{\n\"a\": 1\n",
            "line 2: not valid JSON: it ends too early",
        ),
        (
            Json,
            "{}\n{}",
            "line 2: not valid JSON: expected nothing after the first value",
        ),
        (
            Yaml,
            "a: 1\nb: {{ unfilled }}\n",
            "line 2: a key is a list or a mapping; quote a value that starts with {{",
        ),
        (
            Yaml,
            "a: &a\n  b: *a\n",
            "line 2: an alias is inside its own anchor",
        ),
        (
            Yaml,
            "a:\n  <<: 1\n",
            "line 2: << needs a mapping or a list of mappings",
        ),
        (
            Toml,
            "a = 1\na = 2\n",
            "line 2: not valid TOML: a key is defined twice",
        ),
        (Env, "A='1\n2'\nB=\"x\n", "line 3: a quote is never closed"),
        (
            Json,
            "{\"a\" 1}",
            "line 1: not valid JSON: expected ':' after a key",
        ),
        (Json, "[1 2]", "line 1: not valid JSON: expected ',' or ']'"),
        (
            Yaml,
            "a: 1\nb\nc: 2",
            "line 2: not valid YAML: expected ':' after a key",
        ),
        (
            Yaml,
            "a:\n  b: 1\n c: 2",
            "line 3: not valid YAML: expected a key, indented like the keys above it",
        ),
        (
            Toml,
            "a = b",
            "line 1: not valid TOML: expected quotes around a string",
        ),
        (
            Toml,
            "a",
            "line 1: not valid TOML: expected '=' after a key",
        ),
        (Toml, "[a", "line 1: not valid TOML: expected ']'"),
        (
            Toml,
            "a = \"b",
            "line 1: not valid TOML: expected a closing quote",
        ),
        (
            Ini,
            "[a\nb=1",
            "line 1: expected ] at the end of a section's name",
        ),
        (
            Ini,
            "[a]\njust some words",
            "line 2: expected key = value, or [section]",
        ),
        (
            Properties,
            "a=1\nb=C:\\users",
            "line 2: expected four hex digits after \\u; write a backslash as \\\\",
        ),
        (Env, "db:\n  host: x", "line 1: expected KEY=value"),
        (
            Json,
            "{\n  // why\n}",
            "line 2: not valid JSON: it cannot have comments",
        ),
        (
            Toml,
            "a =\u{a0}1",
            "line 1: not valid; the line has a no-break space, which may be the cause",
        ),
        (Env, "A=1\n\0", "line 2: not text: it has a NUL byte"),
        (Pem, "# c\nMIIB\n", "line 2: no PEM block found"),
        (
            Pem,
            "-----BEGIN A-----\n!\n-----END A-----",
            "line 1: a PEM block does not hold base64",
        ),
        (
            Pem,
            "-----BEGIN A-----\nYQ==\n-----END B-----",
            "line 3: a PEM END line matches no BEGIN line",
        ),
        (
            DockerConfigJson,
            r#"{"auths": []}"#,
            "not a registry config: auths is no object",
        ),
    ] {
        assert_eq!(refusal(format, input), expected);
    }
}

#[test]
fn nesting_is_allowed_up_to_the_limit_and_no_further() {
    let brackets = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let block = |depth| "- ".repeat(depth) + "x";
    for (format, nest) in [
        (Json, brackets as fn(usize) -> String),
        (Yaml, brackets),
        (Yaml, block),
    ] {
        merged(format, &[nest(MAX_DEPTH)]);
        for depth in [MAX_DEPTH + 1, 400_000] {
            assert_eq!(
                refusal(format, &nest(depth)),
                "line 1: the nesting is too deep"
            );
        }
    }
    let through_aliases: String = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    assert!(refusal(Yaml, &format!("a0: &a0 x\n{through_aliases}")).ends_with("too deep"));
    for text in [
        format!("a = {}", brackets(10_000)),
        "a.".repeat(10_000) + "a = 1",
    ] {
        assert!(refusal(Toml, &text).ends_with("too deep"));
    }
}

#[test]
fn aliases_and_merge_keys_cannot_expand_past_the_limit() {
    for shape in ["[*aP, *aP, *aP]", "{x: {<<: *aP}, y: {<<: *aP}}"] {
        let level =
            |n: usize| format!("a{n}: &a{n} {}\n", shape.replace('P', &(n - 1).to_string()));
        let bomb = "a0: &a0 {}\n".to_owned() + &(1..60).map(level).collect::<String>();
        assert!(refusal(Yaml, &bomb).ends_with("aliases expand past the size limit of 1 MiB"));
    }
}

#[test]
fn only_the_result_must_fit_the_size_limit() {
    let large = "x".repeat(MAX_BYTES * 3 / 4);
    for (format, shape) in [
        (Json, "{\"K\": \"V\"}"),
        (Yaml, "K: V"),
        (Toml, "K = 'V'"),
        (Env, "K=V"),
    ] {
        let entry = |key| shape.replace('K', key).replace('V', &large);
        assert!(merged(format, &["a"; 8].map(entry)).len() < MAX_BYTES);
        let error = try_merge(format, Arrays::Replace, &["a", "b"].map(entry)).unwrap_err();
        assert_eq!((error.problem, error.input), (Problem::TooLarge, None));
    }
}

#[test]
fn a_flood_of_tiny_values_is_refused_but_a_full_ordinary_document_is_not() {
    let flood = |count| format!("[{}]", vec!["{}"; count].join(","));
    let too_many = "there are too many values to hold in memory";
    for (format, text) in [
        (Json, flood(200_000)),
        (Yaml, flood(200_000)),
        (Toml, format!("a = {}", flood(40_000))),
    ] {
        assert_eq!(refusal(format, &text), format!("line 1: {too_many}"));
    }
    let together = try_merge(Json, Arrays::Append, &[flood(100_000), flood(100_000)]);
    assert_eq!(together.unwrap_err().to_string(), too_many);

    let hosts = |line: &str| {
        (0..28_000)
            .map(|n| line.replace('N', &n.to_string()))
            .collect::<String>()
    };
    let json = format!("[{}0]", hosts(r#"{"host":"10.0.0.N","port":1},"#));
    for (format, text) in [
        (Json, json),
        (Toml, hosts("host-N = '10.0.0.1:8080,a=b'\n")),
    ] {
        assert!(text.len() > MAX_BYTES * 3 / 4);
        assert_eq!(merged(format, &[&text]), text);
    }
}
