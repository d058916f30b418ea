//! `cargo xtask bench secret-merger`.

mod burst;
mod commands;
mod copies;
mod templates;
mod work;

use std::time::Duration;

use super::world::{World, group_name};
use super::{CONTROLLER, Secret, Secrets};
use crate::harness::bench::{at_most, beside, figure, median};
use crate::harness::{BenchOptions, Cluster};

const GROUPS: usize = 200;
const UNRELATED: usize = 5_000;
const UNRELATED_BYTES: usize = 20_000;
/// With 50,000 Secrets of `UNRELATED_BYTES`, etcd and the API server take over 20 GiB.
const SMALL_BYTES: usize = 2_000;
const QUIET: Duration = Duration::from_secs(2);

pub fn bench(options: &BenchOptions) {
    if options.wants("work: 200 groups among 5,000 unrelated Secrets") {
        beside(options, work::run);
    }
    if options.wants("burst: lone changes, and 200 changes to one source") {
        beside(options, burst::run);
    }
    if options.wants("group: one change among 500 sources") {
        large_group();
    }
    if options.wants("scale: 100 and 1,000 settled primaries") {
        scale(options);
    }
    if options.wants("start: time and memory among 5,000 and 50,000 small Secrets") {
        memory(options);
    }
    if options.wants("servers: what a start among 96 MiB of Secrets costs them") {
        servers();
    }
    if options.wants("copies: one change in 2,000 namespaces") {
        beside(options, copies::run);
    }
    if options.wants("templates: a change to a primary with 6 templates, and with 60") {
        templates::run();
    }
    if options.wants("commands: preview, pin and explain") {
        commands::run(options);
    }
}

/// Both servers are restarted first, so that neither has freed memory to spare.
fn servers() {
    let mut world = World::new();
    world.add_groups(GROUPS);
    world.add_unrelated(UNRELATED, UNRELATED_BYTES);
    let controller = world.cluster.controller(CONTROLLER).start();
    world.wait_until_merged();
    controller.kill();
    let start = || _ = world.restart(&controller, false).expect("a start");
    let list = || _ = world.bare_list();
    for (name, work) in [("a start", &start as &dyn Fn()), ("a bare list", &list)] {
        world.cluster.restart_etcd();
        world.cluster.restart_api_server();
        std::thread::sleep(5 * QUIET);
        let before = world.cluster.servers_memory();
        work();
        let after = world.cluster.servers_memory();
        controller.kill();
        for (place, server) in ["The API server", "etcd"].iter().enumerate() {
            figure(
                &format!("{server} grows in {name} by"),
                &[after[place] - before[place]],
                "MiB",
            );
        }
    }
}

fn large_group() {
    let cluster = Cluster::start();
    let ns = cluster.namespace("large");
    ns.create_all((0..500).map(|n| Secret::source(&format!("s{n:03}"), "g").with("k", "a").0));
    Secret::joining("all", "g").apply(&ns);
    let controller = cluster.controller(CONTROLLER).start();
    ns.wait_for_value("all", "k", &"a".repeat(500));
    controller.wait_until_quiet(QUIET);
    let before = controller.requests().len();
    ns.set("s499", "k", "b");
    ns.wait_for_value("all", "k", &("a".repeat(499) + "b"));
    controller.wait_until_quiet(QUIET);
    at_most(
        "Requests for one change",
        (controller.requests().len() - before) as f64,
        2.0,
    );
}

fn scale(options: &BenchOptions) {
    let mut world = World::new();
    let [small, large] = [100, 1_000].map(|groups| {
        world.add_groups(groups);
        let controller = world.cluster.controller(CONTROLLER).start();
        world.wait_until_merged();
        let settled = controller.wait_until_quiet(QUIET);
        let restart = |_| {
            world
                .restart(&controller, false)
                .expect("a start")
                .as_secs_f64()
        };
        let times: Vec<f64> = (0..options.runs).map(restart).collect();
        figure(&format!("Start to {groups} primaries checked"), &times, "s");
        let writes = controller.wait_until_quiet(QUIET) - settled;
        at_most(
            &format!("Writes after a restart over {groups}"),
            writes as f64,
            0.0,
        );
        let changes: Vec<f64> = (0..100).map(|n| world.change(&group_name(n))).collect();
        figure(&format!("Change to effect among {groups}"), &changes, "ms");
        median(&times)
    });
    at_most(
        "Time for ten times the primaries, as a multiple",
        large / small,
        10.0,
    );
}

fn memory(options: &BenchOptions) {
    let mut world = World::new();
    world.add_groups(GROUPS);
    let controller = world.cluster.controller(CONTROLLER).start();
    world.wait_until_merged();
    let [small, large] = [UNRELATED, 10 * UNRELATED].map(|count| {
        controller.kill();
        world.add_unrelated(count, SMALL_BYTES);
        let mut lists = Vec::new();
        let restart = |_| {
            lists.push(world.bare_list().as_secs_f64());
            let took = world.restart(&controller, false).expect("a start");
            (took.as_secs_f64(), controller.peak_rss())
        };
        let (starts, peaks): (Vec<f64>, Vec<f64>) = (0..options.runs).map(restart).unzip();
        figure(&format!("Start to all checked with {count}"), &starts, "s");
        figure(&format!("One unpaged list of {count}"), &lists, "s");
        if count > UNRELATED {
            at_most(
                "The start, in unpaged lists",
                median(&starts) / median(&lists),
                2.0,
            );
        }
        figure(&format!("Peak memory with {count}"), &peaks, "MiB");
        median(&peaks)
    });
    at_most("Peak memory with 5,000, MiB", small, 30.0);
    at_most("Peak memory with 50,000, MiB", large, 30.0);
    at_most("Peak memory with 50,000, as a multiple", large / small, 1.2);
}
