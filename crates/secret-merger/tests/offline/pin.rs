//! `secret-merger pin`, on primaries as earlier controllers left them.

use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::preview::{preview, run};

fn secret(address: &str, mut annotations: Value, value: &str) -> Value {
    let (namespace, name) = address.split_once('/').unwrap();
    annotations["kmerge.io/name"] = name.split('-').next().into();
    json!({"kind": "Secret", "metadata": {"name": name, "namespace": namespace, "annotations": annotations}, "stringData": {"k": value}})
}

fn merged(address: &str, mut annotations: Value, value: &str) -> Value {
    annotations["kmerge.io/primary"] = "".into();
    annotations["kmerge.io/hash"] = hex::encode(Md5::digest(value)).into();
    secret(address, annotations, value)
}

fn by_us(address: &str, type_: &str, sources: &str, value: &str) -> Value {
    let annotations = json!({"kmerge.io/type": type_, "kmerge.io/sources": sources, "kmerge.io/merged-keys": "k"});
    merged(address, annotations, value)
}

fn list(items: &[Value]) -> String {
    json!({"kind": "List", "items": items}).to_string()
}

#[test]
fn its_annotations_keep_every_primary_and_without_them_none_is_written() {
    let mut items = vec![
        merged("app/join", json!({}), "oldnew"),
        secret("app/join-a", json!({}), "old"),
        secret("pki/join-b", json!({"namespace.kmerge.io/to": "x*"}), "new"),
        merged(
            "app/far",
            json!({"namespace.kmerge.io/from": "pki"}),
            "far\n",
        ),
        secret("app/far-near", json!({}), "near\n"),
        secret("pki/far-a", json!({}), "far\n"),
        by_us("app/tie", "replace", "app/tie-a,app/tie-b", "b"),
        secret("app/tie-a", json!({}), "a"),
        secret("app/tie-b", json!({}), "b"),
        by_us("app/list", "yaml", "app/list-a", "a:\n  - n: 2\n"),
        secret("app/list-a", json!({}), "a: [{n: 1}]\n---\na: [{n: 2}]"),
    ];
    let unpinned = preview(&["--changes", "-"], &list(&items));
    assert_eq!((unpinned.code, &*unpinned.output), (1, ""));
    assert_eq!(
        unpinned.messages.matches("`secret-merger pin`").count(),
        4,
        "{}",
        unpinned.messages
    );

    let pinned = run(&["pin"], &list(&items));
    assert_eq!((pinned.code, &*pinned.messages), (0, ""));
    let lines = pinned
        .output
        .replace("kubectl annotate --overwrite --namespace=", "")
        .replace(" -- secret ", " ");
    assert_eq!(
        lines,
        "app far kmerge.io/only=pki/far-a\n\
         app join kmerge.io/types=k=text namespace.kmerge.io/from=app,pki\n\
         app list kmerge.io/arrays=replace kmerge.io/documents=merge\n\
         app tie-b kmerge.io/order=1\n\
         pki far-a namespace.kmerge.io/to=app\n\
         pki join-b namespace.kmerge.io/to='x*,app'\n"
    );
    for words in lines.lines().map(|line| Vec::from_iter(line.split(' '))) {
        let item = items
            .iter_mut()
            .find(|it| it["metadata"]["name"] == words[1])
            .unwrap();
        for (name, value) in words[2..].iter().map(|word| word.split_once('=').unwrap()) {
            item["metadata"]["annotations"][name] = value.trim_matches('\'').into();
        }
    }
    let after = preview(&["--changes", "-"], &list(&items));
    assert_eq!((after.code, &*after.output, &*after.messages), (0, "", ""));
}

#[test]
fn it_names_a_primary_that_nothing_keeps_and_fails_on_empty_input() {
    let stale = run(
        &["pin"],
        &list(&[merged("app/stale", json!({}), "hunter2")]),
    );
    assert!(
        stale.code == 1
            && stale.messages.contains("stale kmerge.io/rules=2")
            && !stale.messages.contains("hunter2")
    );
    assert_eq!(
        [
            run(&["pin"], "").code,
            preview(&["--changes", "-"], "").code
        ],
        [1, 1]
    );
}
