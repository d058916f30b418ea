//! One Secret in 2,000 namespaces. The peer is mittwald's kubernetes-replicator.

use std::collections::HashSet;
use std::path::Path;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::QUIET;
use crate::harness::bench::{Row, Target, median};
use crate::harness::{Cluster, name_of};
use crate::merger::{CONTROLLER, Secret, Secrets, value};

const NAMESPACES: usize = 2_000;
/// As many as the controller has.
const WRITERS: usize = 16;

fn namespace(number: usize) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("team-{number}")}})
}

pub fn run(peer: Option<&Path>) -> Vec<Row> {
    let cluster = Cluster::start();
    let home = cluster.namespace_named("home");
    cluster.create_all((0..NAMESPACES).map(namespace));
    let text = |round: usize| format!("{round:1000}");
    let watch = cluster.watch("Secret");
    // The time until `count` copies called `name` hold the text of `round`.
    let spread = |name: &str, round: usize, count: usize, start: Instant| {
        let mut reached = HashSet::new();
        loop {
            let change = watch.next(Duration::from_secs(600)).expect("a copy");
            let namespace = change.object["metadata"]["namespace"]
                .as_str()
                .unwrap()
                .to_owned();
            let is_new =
                name_of(&change.object) == name && value(&change.object, "k") == Some(text(round));
            if is_new && namespace != "home" && reached.insert(namespace) && reached.len() == count
            {
                return (change.at - start).as_secs_f64();
            }
        }
    };

    let launch = cluster.controller(CONTROLLER);
    let (controller, written) = if let Some(peer) = peer {
        let to = "replicator.v1.mittwald.de/replicate-to";
        Secret::plain("login")
            .annotated(to, "team-.*")
            .with("k", text(0))
            .apply(&home);
        let launch = launch
            .peer(peer)
            .arg(format!("-kubeconfig={}", cluster.kubeconfig().display()));
        (
            launch
                .args(["-status-addr=127.0.0.1:0", "-log-level=warn"])
                .start(),
            "login",
        )
    } else {
        cluster.install_in(CONTROLLER, "home", &["--set=copyFromNamespaces={home}"]);
        Secret::source("source", "g")
            .with("k", text(0))
            .apply(&home);
        Secret::joining("login", "g")
            .annotated("kmerge.io/copy-to", "team-*")
            .apply(&home);
        (
            launch
                .account("home", CONTROLLER)
                .arg("--copy-from-namespaces=home")
                .start(),
            "source",
        )
    };
    spread("login", 0, NAMESPACES, Instant::now());
    sleep(QUIET);

    let start = Instant::now();
    home.set(written, "k", text(1));
    let change = spread("login", 1, NAMESPACES, start);
    sleep(QUIET);
    let memory = controller.peak_rss();
    let new_namespaces = Vec::from_iter((NAMESPACES..NAMESPACES + 5).map(|number| {
        let start = Instant::now();
        cluster.create(namespace(number));
        spread("login", 1, 1, start)
    }));
    let mut rows = vec![
        (
            "A change reaches every copy",
            "s",
            change,
            Target::Share(0.5),
        ),
        ("Peak memory", "MiB", memory, Target::AtMost(30.0)),
        (
            "A new namespace gets its copy",
            "s",
            median(&new_namespaces),
            Target::AtMost(1.0),
        ),
    ];
    let (beside, at_rest) = if peer.is_some() {
        (f64::NAN, f64::NAN)
    } else {
        Secret::source("other", "h").with("k", "0").apply(&home);
        Secret::joining("merged", "h").apply(&home);
        home.set(written, "k", text(2));
        sleep(Duration::from_millis(200));
        let start = Instant::now();
        home.set("other", "k", "1");
        let seen = watch.until("another group's change", |it| {
            name_of(&it.object) == "merged" && value(&it.object, "k").is_some_and(|it| it == "1")
        });
        let settled = controller.wait_until_quiet(QUIET);
        controller.kill();
        controller.restart();
        sleep(5 * QUIET);
        (
            (seen.at - start).as_secs_f64() * 1000.0,
            (controller.wait_until_quiet(QUIET) - settled) as f64,
        )
    };
    controller.kill();
    watch.drain();
    let start = Instant::now();
    scope(|scope| {
        for first in 0..WRITERS {
            let (cluster, text) = (&cluster, text(3));
            let numbers = (first..NAMESPACES).step_by(WRITERS);
            scope.spawn(move || {
                numbers.for_each(|n| {
                    cluster
                        .within(&format!("team-{n}"))
                        .set("login", "k", &text)
                })
            });
        }
    });
    let bare = spread("login", 3, NAMESPACES, start);
    rows.extend([
        (
            "The same writes with no controller",
            "s",
            bare,
            Target::None,
        ),
        (
            "A change, in bare writes",
            "",
            change / bare,
            Target::AtMost(1.5),
        ),
        (
            "Another group's change meanwhile",
            "ms",
            beside,
            Target::None,
        ),
        (
            "Writes at rest and after a restart",
            "",
            at_rest,
            Target::AtMost(0.0),
        ),
    ]);
    rows
}
