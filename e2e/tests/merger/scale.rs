//! What a change costs, counted in the API server's audit log. Times are the benchmark's job.

use e2e::harness::{Cluster, Signal};
use e2e::merger::{Secret, Secrets};

use crate::{assert_at_rest, catch_up, merger, reads, start};

#[test]
fn one_change_among_500_sources_reads_one_and_primaries_share_reads() {
    let ns = Cluster::shared().namespace("large");
    ns.create_all((0..500).map(|n| Secret::source(&format!("s{n:03}"), "g").with("k", "a").0));
    let primaries = ["one", "two"];
    ns.create_all(primaries.map(|name| Secret::joining(name, "g").0));
    let controller = merger(&[&ns]).start();
    let merged = |last: &str| {
        for name in primaries {
            ns.wait_for_value(name, "k", &("a".repeat(499) + last));
        }
        catch_up(&ns, &controller);
        reads(&controller)
    };
    assert_eq!(merged("a").len(), 502);
    ns.set("s499", "k", "b");
    assert_eq!(merged("b")[502..], ["s499"]);
}

#[test]
fn a_burst_of_200_changes_folds_into_far_fewer_writes() {
    let (ns, controller) = start("burst");
    Secret::source("a", "g").with("k", "").apply(&ns);
    Secret::primary("all", "g").with("k", "").apply(&ns);
    ns.wait_for_value("all", "k", "");
    // However slow the machine is, the changes then reach the controller faster than it merges.
    controller.signal(Signal::STOP);
    for n in 1..=200 {
        ns.set("a", "k", n.to_string());
    }
    controller.signal(Signal::CONT);
    ns.wait_for_value("all", "k", "200");
    catch_up(&ns, &controller);
    let writes = controller.writes().len();
    assert!(writes < 100, "{writes} writes");
}

#[test]
fn a_restart_over_settled_and_failing_primaries_writes_nothing() {
    let ns = Cluster::shared().namespace("restart");
    Secret::source("a", "g").with("k", "a").apply(&ns);
    Secret::primary("failing", "g")
        .annotated("kmerge.io/type", "json")
        .with("k", "")
        .apply(&ns);
    ns.create_all((0..100).map(|n| Secret::primary(&format!("p{n}"), "g").with("k", "").0));
    let controller = merger(&[&ns]).start();
    e2e::harness::wait_until("every merge", || {
        controller.metric("secret_merger_merges_total") == Some(100.0)
    });
    ns.wait_for_event("failing", "InvalidSource");

    // A patch for each primary, and an event each for the failing one and its source.
    assert_eq!(assert_at_rest(&ns, &controller), 103);
    e2e::harness::wait_until("every check", || {
        controller.metric("secret_merger_reconcile_runs_total") == Some(101.0)
    });
}

#[test]
fn a_start_lists_once_however_many_secrets_there_are() {
    let ns = Cluster::shared().namespace("listed");
    ns.create_all((0..120).map(|n| Secret::plain(&format!("u{n}")).0));
    let controller = merger(&[&ns]).start();
    catch_up(&ns, &controller);
    let lists = controller
        .requests()
        .into_iter()
        .filter(|request| request.verb == "list");
    // Two are of a single Secret: one checks the permission, and one gives the latest version.
    assert_eq!(lists.count(), 3);
}
