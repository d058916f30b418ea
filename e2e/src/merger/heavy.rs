//! The costliest Secrets that a tenant can create.

use super::{Secret, TO};
use crate::harness::Api;

/// How many sources of a megabyte [`fill`] puts into one group. It is just over the limit.
pub const CROWD: usize = 36;

/// A long YAML list and then many documents, of about `bytes` together.
pub fn list_and_documents(bytes: usize) -> String {
    let list: String = (0..bytes / 16).map(|n| format!("- {n}\n")).collect();
    list + &"--- [0]\n".repeat(bytes / 16)
}

/// A `%TAG` prefix of 1 kB that every item uses.
pub fn long_tags(bytes: usize) -> String {
    format!(
        "%TAG !e! tag:{}\n---\n{}",
        "x".repeat(1000),
        "- !e!a 1\n".repeat(bytes / 9)
    )
}

/// Creates one of each kind, and `groups` groups that have a source of a megabyte.
pub fn fill(ns: &Api, groups: usize) {
    let primary = |group: &str| Secret::primary(group, group).annotated("kmerge.io/keys", "all");
    let source = |group: &str, n: usize| Secret::source(&format!("{group}-{n}"), group);
    let megabyte = "x".repeat(1_000_000);

    source("unique", 0)
        .with("k", list_and_documents(64_000))
        .apply(ns);
    primary("unique")
        .of_type("yaml")
        .annotated("kmerge.io/arrays", "unique")
        .annotated("kmerge.io/documents", "merge")
        .apply(ns);
    let endless =
        "{{ [1] | tojson(indent=99999999999) }}{{ range(99999) | list == range(99999) | list }}";
    primary("template")
        .annotated("template.kmerge.io/k", endless)
        .apply(ns);
    source("tags", 0).with("k", long_tags(1_000_000)).apply(ns);
    primary("tags").of_type("yaml").apply(ns);

    let keys = (0..2000).fold(source("globs", 0), |secret, n| {
        secret.with(&format!("key-{n}"), "1")
    });
    keys.apply(ns);
    let globs: String = (0..100).map(|n| format!("*e*y*x{n}*=json,")).collect();
    primary("globs")
        .annotated("kmerge.io/types", &globs)
        .apply(ns);

    let namespaces = "a,".repeat(125_000);
    ns.create_all((0..40).map(|n| source("to", n).annotated(TO, &namespaces).with("k", "1").0));
    primary("to").of_type("text").apply(ns);

    // One at a time, because etcd on a slow machine times out on many megabytes at once.
    for n in 0..CROWD {
        source("crowd", n).with("k", &megabyte).apply(ns);
    }
    primary("crowd").of_type("replace").apply(ns);
    for group in (0..groups).map(|n| format!("large{n}")) {
        source(&group, 0).with("k", &megabyte).apply(ns);
        primary(&group).apply(ns);
    }
}
