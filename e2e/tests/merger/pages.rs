//! Runs the shell blocks of the manual's pages, in order, on a control plane of their own.
//!
//! There is no node, so the controller runs as a process, with the account and the rules that the
//! page's `helm` commands have given it.

use std::fs;

use e2e::harness::{Cluster, Controller, each, name_of, scratch};
use e2e::manual::{Block, blocks};
use e2e::merger::{CONTROLLER, Secret, Secrets, annotation, value};
use e2e::tools;
use md5::{Digest, Md5};

struct Reader {
    cluster: Cluster,
    controller: Option<(Controller, Vec<String>)>,
}

impl Reader {
    fn follow_deployment(&mut self) {
        let deployment = self
            .cluster
            .within(CONTROLLER)
            .find("Deployment", CONTROLLER);
        let flags = deployment.map(|deployment| {
            let all = each(&deployment["spec"]["template"]["spec"]["containers"][0]["args"]);
            let is_of_rules =
                |flag: &&str| flag.starts_with("--require") || flag.starts_with("--copy");
            Vec::from_iter(
                all.filter_map(|it| it.as_str())
                    .filter(is_of_rules)
                    .map(str::to_owned),
            )
        });
        if flags.as_ref() != self.controller.as_ref().map(|(_, flags)| flags) {
            self.controller = None;
            self.controller = flags.map(|flags| {
                let launch = self
                    .cluster
                    .controller(CONTROLLER)
                    .account(CONTROLLER, CONTROLLER);
                (launch.args(&flags).start(), flags)
            });
        }
    }

    fn run_all(&mut self, blocks: &[Block]) {
        for block in blocks {
            block.run(&self.cluster);
            self.follow_deployment();
        }
    }
}

#[test]
fn the_first_page_and_the_pull_secret_recipe_run_as_written() {
    let mut reader = Reader {
        cluster: Cluster::start(),
        controller: None,
    };
    reader.run_all(&blocks("secret-merger/README.md"));
    reader.run_all(&blocks("secret-merger/copies.md"));
    let login = value(
        &reader.cluster.within("registry").get("Secret", "login"),
        ".dockerconfigjson",
    );
    for namespace in reader.cluster.list("Namespace", "") {
        let copy = reader.cluster.within(name_of(&namespace));
        copy.wait("Secret", "registry-login", "the login", |copy| {
            value(copy, ".dockerconfigjson") == login
        });
    }
}

#[test]
fn the_migration_page_runs_as_written_and_stops_at_a_change() {
    let mut reader = Reader {
        cluster: Cluster::start(),
        controller: None,
    };
    let (cluster, chart) = (&reader.cluster, scratch("kmerge"));
    fs::write(
        chart.join("Chart.yaml"),
        "{apiVersion: v2, name: kmerge, version: 1.0.0}",
    )
    .unwrap();
    tools::output(
        cluster
            .helm()
            .args([
                "install",
                "kmerge",
                "--namespace=kmerge",
                "--create-namespace",
            ])
            .arg(chart),
    );
    let default = cluster.within("default");
    let as_kmerge_left = |name| {
        Secret::primary(name, name)
            .with("k", "ab")
            .annotated("kmerge.io/hash", &hex::encode(Md5::digest("ab")))
    };
    for name in ["a", "b"] {
        Secret::source(name, "config")
            .with("k", name)
            .apply(&cluster.namespace_named(name));
    }
    as_kmerge_left("config").apply(&default);
    as_kmerge_left("stale").apply(&default);

    let blocks = blocks("secret-merger/migration.md");
    assert!(
        blocks[0]
            .try_run(&reader.cluster)
            .unwrap_err()
            .contains("default/stale: key k would change")
    );
    default.delete("Secret", "stale");
    let (take_over, go_back) = blocks.split_at(3);
    reader.run_all(take_over);
    assert_eq!(
        reader.controller.as_ref().unwrap().1,
        ["--require-consent=true"]
    );
    default.wait_for_value("config", "k", "ab");
    reader.run_all(go_back);
    let left = default.get("Secret", "config");
    assert_eq!(
        (
            value(&left, "k").as_deref(),
            annotation(&left, "kmerge.io/sources")
        ),
        (Some("ab"), None)
    );
}
