//! Mutated sources and annotations.

use fuzz::{Rng, mutant, mutant_text};

use crate::merge::{Format, Options, Work, merge};
use crate::rules::testing::{edited, inputs, primary, source};
use crate::rules::{self, Consent, Settings, annotation};

const MARKER: &str = "S3CR3T";

/// A merge never panics; an error blames an input and a line that exist; and a result is valid
/// input that merges to itself, so no source's text can spill into another's.
fn fuzz_format(format: Format, samples: &[&str]) {
    fuzz::rounds(|rng| {
        let inputs = [mutant(rng, samples), mutant(rng, samples)];
        let shown = inputs
            .each_ref()
            .map(|input| String::from_utf8_lossy(input));
        match merge(format, &Options::default(), &[&inputs[0], &inputs[1]]) {
            Ok(result) => {
                let again = merge(format, &Options::default(), &[&result]);
                let again = again.map(|bytes| String::from_utf8(bytes).unwrap());
                assert_eq!(again, Ok(String::from_utf8(result).unwrap()), "{shown:?}");
            }
            Err(error) => {
                let lines = shown[error.input.unwrap()].split(['\n', '\r']).count();
                assert!(
                    error.line.is_none_or(|line| (1..=lines).contains(&line)),
                    "{error}: {shown:?}"
                );
            }
        }
    });
}

#[test]
fn env_survives_fuzzing() {
    fuzz_format(
        Format::Env,
        &[
            "A=1\nexport B='x y' # c\n",
            "# c\nA=\"l1\nl2 \\\" \"\nC = 'it'\\''s'",
            "B=$A\nA+=`x`\nexport B\nD: ${C}\n",
        ],
    );
}

#[test]
fn properties_survive_fuzzing() {
    fuzz_format(
        Format::Properties,
        &["a=1\nb\\ c : x\\\n  y\n! c\n", "\\u0061 2\n#---\nd"],
    );
}

#[test]
fn ini_and_lines_survive_fuzzing() {
    let samples = [
        "top=1\n[a] ; c\nk = 1\n  more\nk = 2\n",
        "[b]\n\tx: y\n\tflag\n!include z\n",
    ];
    fuzz_format(Format::Ini, &samples);
    fuzz_format(Format::Lines, &samples);
}

#[test]
fn pem_survives_fuzzing() {
    fuzz_format(
        Format::Pem,
        &[
            "x\n-----BEGIN A-----\nYWJj\nZA==\n-----END A-----\n",
            "-----BEGIN B C-----\nH: v\n\nYQ==\n-----END B C----------BEGIN A-----\nYg\n-----END A-----",
        ],
    );
}

#[test]
fn json_survives_fuzzing() {
    let samples = [
        r#"{"auths": {"r": {"a\u0062": "\\\"\ud800"}}, "n": [1.0e3, null, {}]}"#,
        "// c\n",
        "[]",
    ];
    fuzz_format(Format::Json, &samples);
    fuzz_format(Format::DockerConfigJson, &samples);
}

#[test]
fn yaml_survives_fuzzing() {
    fuzz_format(
        Format::Yaml,
        &[
            "a: &a {x: no, 'y': [1, \"\\t\"]}\nb:\n  <<: *a\n  z: |\n    l1\n\n    l2\n",
            "- ? k\n  : !t v\n- >-\n  f\n  g\n-\n---\na: !!set {p, q}\n",
            "a: b\n  c\n",
        ],
    );
}

#[test]
fn toml_survives_fuzzing() {
    fuzz_format(
        Format::Toml,
        &[
            "a = 1\n'b c'.d = [1.0, {e = \"f\"}]\n[[t]]\nx = '''\ny'''\n",
            "[a]\nb = 1979-05-27\n",
        ],
    );
}

/// No annotation panics or is quoted, only a listed namespace is let in, and one edit settles.
#[test]
fn annotations_survive_fuzzing() {
    const SAMPLES: &[&str] = &[
        "",
        "app, te*",
        "team",
        " JSON",
        "k=env, *.crt=pem",
        "all",
        "unique",
        "false",
        "-10",
        "\\n-\\\\",
        "k,+j,~own",
        "{{ k | urlencode }}{% if j %}x{% endif %}",
        "k=j2",
        MARKER,
        "k=S3CR3T",
    ];
    let written = annotation::WRITTEN
        .iter()
        .copied()
        .chain(["template.kmerge.io/t", "kmerge.io/typo"]);
    let names: Vec<&str> = annotation::settable().skip(2).chain(written).collect();
    fuzz::rounds(|rng| {
        let mut annotations = || -> Vec<(&str, String)> {
            let name = |rng: &mut Rng| names[rng.usize(..names.len())];
            let text = |rng: &mut Rng| mutant_text(rng, SAMPLES);
            (0..2).map(|_| (name(rng), text(rng))).collect()
        };
        let (ours, theirs) = (annotations(), annotations());
        let [ours, theirs] = [&ours, &theirs].map(|all| {
            all.iter()
                .map(|(name, text)| (*name, &**text))
                .collect::<Vec<_>>()
        });
        let (primary, source) = (
            primary(&ours, &[("k", ""), ("own", "x")]),
            source("team/s", &theirs, &[("k", "1"), ("j", "2")]),
        );
        let planned = Settings::of(&primary).and_then(|settings| {
            if Consent::Required.admit(&primary.head, &source.head).is_ok() {
                let to = source.head.annotation(annotation::TO).unwrap();
                assert!(to.contains("app") || to.contains('*'));
            }
            let plan =
                |primary| rules::plan(primary, &settings, &inputs(&[&source]), &mut Work::large());
            let first = plan(&primary);
            let after = edited(&primary, &first.edit);
            assert!(plan(&after).edit.is_empty());
            first.fault.map_or(Ok(()), Err)
        });
        assert!(
            planned
                .err()
                .is_none_or(|fault| !fault.message.contains(MARKER))
        );
    });
}
