//! secret-merger, as a process on its chart's ServiceAccount, against a real API server.

mod bad_input;
mod config_maps;
mod consent;
mod copies;
mod defects;
mod keys;
mod limits;
mod manual;
mod pages;
mod readers;
mod recipes;
mod scale;
mod teams;
mod writers;

use e2e::chaos::{Fault, suite};
use e2e::harness::{Cluster, Controller, Launch, Namespace, wait_until};
use e2e::merger::{CONTROLLER, Secret, scenarios};

/// A controller, not yet started, for these namespaces only.
fn merger(namespaces: &[&Namespace]) -> Launch<'static> {
    let launch = Cluster::shared().controller(CONTROLLER);
    namespaces
        .iter()
        .fold(launch, |launch, ns| launch.watching(ns))
}

/// A new namespace with a controller of its own.
fn start(hint: &str) -> (Namespace, Controller) {
    let ns = Cluster::shared().namespace(hint);
    let controller = merger(&[&ns]).start();
    (ns, controller)
}

/// The names of the Secrets whose values the controller has asked for, in order.
fn reads(controller: &Controller) -> Vec<String> {
    let requests = controller.requests().into_iter();
    let reads = requests.filter(|request| request.verb == "get" && request.resource == "secrets");
    reads
        .map(|request| request.name)
        .filter(|name| name != "marker")
        .collect()
}

/// Waits until the controller has dealt with all that has happened in `ns`. A watch keeps the order
/// of changes, so once it has counted a new primary, it has seen everything before it.
fn catch_up(ns: &Namespace, controller: &Controller) {
    let metric = |name| controller.metric(&format!("secret_merger_{name}"));
    wait_until("the first list", || metric("reconcile_backlog").is_some());
    let (before, name) = (metric("primaries"), "marker");
    // A paused primary is counted, but gets no write.
    Secret::primary(name, name)
        .annotated("kmerge.io/paused", "true")
        .apply(ns);
    wait_until("the marker to be seen", || metric("primaries") > before);
    ns.delete("Secret", name);
    wait_until("the marker to go", || metric("primaries") == before);
    wait_until("the queue to be empty", || {
        metric("reconcile_backlog") == Some(0.0)
    });
}

/// Fails if a restart, which checks every primary, writes anything. Returns the count of writes.
#[track_caller]
fn assert_at_rest(ns: &Namespace, controller: &Controller) -> usize {
    let [before, after] = [(); 2].map(|()| {
        catch_up(ns, controller);
        // It sends the events that are waiting before it exits.
        controller.terminate();
        let writes = controller.writes();
        controller.restart();
        writes
    });
    assert_eq!(before.len(), after.len(), "{:#?}", &after[before.len()..]);
    after.len()
}

fn under_faults(name: &str, faults: &[Fault]) {
    let scenario = scenarios()
        .into_iter()
        .find(|scenario| scenario.name == name);
    suite::quick(scenario.unwrap(), faults);
}

#[test]
fn merging_survives_lost_replies_and_errors() {
    under_faults("merge", &[Fault::LostReplies, Fault::Errors]);
}

#[test]
fn revoking_survives_kills_and_missed_events() {
    under_faults("revoke", &[Fault::Kills, Fault::HiddenEvents]);
}

#[test]
fn regrouping_survives_a_stale_cache() {
    under_faults("regroup", &[Fault::DelayedWatches]);
}
