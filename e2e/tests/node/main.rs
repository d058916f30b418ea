//! `cargo xtask test --node`: the images and charts on a real kubelet, in a virtual machine.

mod doris;
mod jobs;
mod machine;
mod policies;
mod release;
mod site;
mod steps;
mod tokens;
mod toolbox;

use std::env::var_os;
use std::path::PathBuf;

use e2e::CONTROLLERS;
use e2e::doris::merge;
use serde_json::json;

use crate::release::Release;
use crate::site::{Site, assert_never_restarted};
use crate::steps::Steps;
use crate::tokens::Witness;

#[test]
#[ignore = "boots a virtual machine: cargo xtask test --node"]
fn the_controllers_do_their_jobs_on_a_node() {
    machine::check_programs();
    let binaries = var_os("NODE_BINARIES").map(PathBuf::from);
    let plugin = var_os("POLICY_PLUGIN").map(PathBuf::from);
    let site = &Site::start(plugin.as_deref());
    let releases = &CONTROLLERS.map(|name| Release::of(site, name));
    let [_, operator, tad] = releases;
    let mut steps = Steps::on(&site.cluster);

    println!("As the README installs them:");
    let values = [json!({}), json!({}), jobs::prepare_clickhouse(tad)];
    for (release, values) in releases.iter().zip(values) {
        steps.run(
            &format!("{} starts and passes its probes", release.name),
            || {
                release.install(binaries.as_deref(), values);
                release.passes_its_probes();
            },
        );
    }
    steps.run("a merged Secret reaches a mounted file", || {
        jobs::merge_into_a_file(site, "first")
    });
    steps.run("a job reads ClickHouse through its Service", || {
        jobs::find_the_spike(tad, "first")
    });
    steps.run(
        "Doris's pods start, and FE answers through its Service",
        || doris::create(operator),
    );

    println!("With two replicas, NetworkPolicies and ten-minute tokens:");
    steps.run("helm upgrade replaces the pods", || upgrade(releases));
    let witness = Witness::of(site, releases);
    for release in releases {
        let name = release.name;
        steps.run(&format!("{name} stops cleanly and hands over"), || {
            release.hands_over()
        });
        if plugin.is_none() {
            println!("skipped {name}'s NetworkPolicy, as there is no --policy-plugin");
            continue;
        }
        steps.run(&format!("{name}'s NetworkPolicy is enforced"), || {
            policies::admits_only_scrapers(release);
            policies::lets_out_only_listed_ports(release);
        });
    }
    steps.run("Doris rolls out a new image", || doris::roll_out(site));
    steps.run("the controllers outlive their first tokens", || {
        witness.expire(site, releases);
        jobs::merge_into_a_file(site, "second");
        jobs::find_the_spike(tad, "second");
        doris::repair(site);
    });
    steps.run("no container has restarted", || {
        assert_never_restarted(&site.cluster)
    });
    steps.run("a drain keeps to the disruption budgets", || {
        doris::drain(site)
    });
    steps.finish();
}

fn upgrade(releases: &[Release]) {
    for release in releases {
        assert_never_restarted(&release.ns);
        let mut values = json!({"replicaCount": 2});
        merge(&mut values, &policies::values(release.name));
        merge(&mut values, &tokens::values());
        release.upgrade(&values);
    }
    for release in releases {
        release.wait_for_pods(2);
    }
}
