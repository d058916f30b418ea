//! secret-merger's part of `cargo xtask stress`.

use serde_json::json;

use super::world::{World, group_name};
use super::{CONTROLLER, Secret, heavy};
use crate::harness::Controller;
use crate::stress::{Offline, Tenants, beside_a_flood, lines};

const GROUPS: usize = 20;
/// Each merges the same sources, so that merging takes longer than starting and reading the file.
const PRIMARIES: usize = 10;

pub fn stress() -> bool {
    let mut world = World::new();
    world.add_groups(GROUPS);
    let launch = world.cluster.controller(CONTROLLER).arg("--leader-elect");
    // As the chart sets it.
    let controller = launch.env("MALLOC_MMAP_THRESHOLD_", 131_072).start();
    world.wait_until_merged();
    beside_a_flood(CONTROLLER, &mut Groups { controller, world })
}

struct Groups {
    controller: Controller,
    world: World,
}

impl Tenants for Groups {
    fn controller(&self) -> &Controller {
        &self.controller
    }

    fn change(&mut self) -> f64 {
        self.world.change(&group_name(fastrand::usize(..GROUPS)))
    }

    fn flood(&mut self) {
        self.controller.terminate();
        let ns = self.world.cluster.namespace_named("heavy");
        heavy::fill(&ns, 300);
        // The largest trees that are accepted, over as many sources as are accepted.
        let numbers = format!("k: [{}0]", "0,".repeat(499_000));
        for n in 0..32 {
            let source = Secret::source(&format!("trees-{n}"), "trees");
            source.with("k", &numbers).apply(&ns);
        }
        let primary = Secret::primary("trees", "trees").of_type("yaml");
        primary.with("k", "").apply(&ns);
    }

    fn unfinished(&self) -> Option<String> {
        let metric = |name| self.controller.metric(&format!("secret_merger_{name}"));
        let Some(backlog) = metric("reconcile_backlog") else {
            return Some("it is listing".to_owned());
        };
        let left = backlog + metric("waiting_primaries").unwrap_or(0.0);
        (left > 0.0).then(|| format!("{left} primaries are left"))
    }
}

pub fn growth() -> bool {
    type Input = fn(usize) -> String;
    let cases: [(&str, &str, Input); 11] = [
        ("json", "unique", |bytes| {
            format!("[{}0]", lines("{\"k#\":1},", bytes))
        }),
        ("yaml", "replace", |bytes| lines("k#: {a: b}\n", bytes)),
        ("yaml", "unique", heavy::list_and_documents),
        ("yaml", "merge", |bytes| {
            lines("--- [{name: a, l: [x#]}]\n", bytes)
        }),
        ("toml", "append", |bytes| {
            lines("[table-number-#]\nkey = 1\n", bytes)
        }),
        ("env", "replace", |bytes| lines("A#=$B\nB=$A#\n", bytes)),
        ("properties", "replace", |bytes| lines("k#=v\n", bytes)),
        ("ini", "replace", |bytes| {
            lines("[section-number-#]\nkey = value\n", bytes)
        }),
        ("lines", "replace", |bytes| lines("#\n", bytes)),
        ("pem", "replace", |bytes| {
            lines("-----BEGIN A-----\n#AA\n-----END A-----\n", bytes)
        }),
        ("dockerconfigjson", "replace", |bytes| {
            format!(
                "{{\"auths\":{{{}\"z\":{{}}}}}}",
                lines("\"r#\":{\"auth\":1},", bytes)
            )
        }),
    ];
    let preview = Offline {
        controller: CONTROLLER,
        arguments: &["preview", "--changes"],
        prints: &format!("error: keys that would change: {PRIMARIES}"),
    };
    let results = cases.map(|(type_, arrays, input)| {
        let file = |bytes| manifest(type_, arrays, &input(bytes));
        preview.grows_in_step(&format!("{type_}, arrays: {arrays}"), 400_000, file)
    });
    !results.contains(&false)
}

fn manifest(type_: &str, arrays: &str, input: &str) -> String {
    let sources = ["a", "b"].map(|name| Secret::source(name, "g").with("k", input).0);
    let primary = |n| {
        let primary = Secret::primary(&format!("p{n}"), "g").of_type(type_);
        primary
            .annotated("kmerge.io/arrays", arrays)
            .annotated("kmerge.io/documents", "merge")
            .with("k", "")
            .0
    };
    let items: Vec<_> = sources
        .into_iter()
        .chain((0..PRIMARIES).map(primary))
        .collect();
    json!({"kind": "List", "items": items}).to_string()
}
