//! The costliest input is merged or refused, and the ordinary tenant is still served. Time and
//! memory are the benchmark's job.

use e2e::harness::Cluster;
use e2e::merger::{FROM, Secret, Secrets, TO, annotation, heavy, value};

use crate::{catch_up, merger, reads};

#[test]
fn each_heavy_input_is_merged_or_refused_on_its_object() {
    let [ns, calm] = ["heavy", "calm"].map(|hint| Cluster::shared().namespace(hint));
    heavy::fill(&ns, 3);
    Secret::source("a", "to")
        .annotated(TO, "")
        .with("k", "a")
        .apply(&calm);
    Secret::primary("all", "to")
        .annotated(FROM, "*")
        .with("k", "")
        .apply(&calm);
    let controller = merger(&[&ns, &calm]).start();

    calm.wait_for_value("all", "k", "a");
    assert!(
        ns.wait_for_event("to-0", "SourceRefused")
            .contains("longer than the limit of 16 KiB")
    );
    ns.wait_for_value("to", "k", &"1".repeat(40));
    ns.wait_for_value("globs", "key-1999", "1");
    ns.wait_for_value(
        "unique",
        "k",
        heavy::list_and_documents(64_000)
            .split("---")
            .next()
            .unwrap(),
    );
    ns.wait_for_error("tags", "%TAG prefixes expand past the size limit");
    ns.wait_for_error("template", "only keys, filters, defaults and conditions");
    ns.wait_for_error("crowd", "the sources together pass the limit of 32 MiB");
    let is_merged = |name| {
        ns.wait("Secret", name, "the merge", |secret| {
            value(secret, "k").is_some_and(|k| k.len() == 1_000_000)
        })
    };
    _ = ["large0", "large1", "large2"].map(is_merged);

    // The sizes are remembered, so the next refusal reads no source.
    catch_up(&ns, &controller);
    let before = reads(&controller).len();
    ns.annotate("crowd", "example.com/touched", Some("1"));
    catch_up(&ns, &controller);
    assert_eq!(reads(&controller)[before..], ["crowd"]);

    // What is left is more than the controller keeps in memory, and still merges.
    (30..heavy::CROWD).for_each(|n| ns.delete("Secret", &format!("crowd-{n}")));
    ns.wait("Secret", "crowd", "a merge of 30 sources", |crowd| {
        annotation(crowd, "kmerge.io/sources").is_some_and(|list| list.split(',').count() == 30)
    });
    is_merged("crowd");
    ns.annotate("crowd-9", "kmerge.io/order", Some("1"));
    ns.set("crowd-9", "k", "last");
    ns.wait_for_value("crowd", "k", "last");
}
