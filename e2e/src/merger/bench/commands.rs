//! The commands, at a usual size and at ten times that.

use std::process::Command;

use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::templates::TEMPLATE;
use crate::harness::bench::time;
use crate::harness::{BenchOptions, Cluster, scratch};
use crate::merger::{CONTROLLER, Secret};
use crate::tools;

const CONFIG: &str = "database:\n  host: db.internal\n  port: 5432\nlog: info\n";

/// Every tenant has the same manifest, with a config and a template.
fn tenant(number: usize) -> [Value; 3] {
    let login = Secret::source("login", "g")
        .with("user", "shop")
        .with("password", number.to_string());
    let primary = Secret::primary("all", "g")
        .of_type("auto")
        .annotated("template.kmerge.io/url", TEMPLATE);
    let all = [
        Secret::source("base", "g").with("app.yaml", CONFIG),
        login,
        primary.with("app.yaml", ""),
    ];
    all.map(|secret| within(secret, number))
}

/// As kmerge left it, with a source in another namespace.
fn earlier_tenant(number: usize) -> [Value; 2] {
    let group = format!("g{number}");
    let primary = Secret::primary("all", &group)
        .annotated("kmerge.io/hash", &hex::encode(Md5::digest(CONFIG)));
    [
        within(primary.with("k", CONFIG), number),
        Secret::source(&group, &group).with("k", CONFIG).0,
    ]
}

fn within(mut secret: Secret, tenant: usize) -> Value {
    secret.0["metadata"]["namespace"] = format!("tenant-{tenant}").into();
    secret.0
}

pub fn run(options: &BenchOptions) {
    let file = scratch("manifests").join("all.json");
    for count in [300, 3_000] {
        let inputs = [
            ("preview", Vec::from_iter((0..count).flat_map(tenant))),
            ("pin", Vec::from_iter((0..count).flat_map(earlier_tenant))),
        ];
        for (name, items) in inputs {
            std::fs::write(&file, json!({"kind": "List", "items": items}).to_string()).unwrap();
            let mut command = Command::new(tools::binary(CONTROLLER));
            time(
                &format!("{name} on {count} tenants"),
                command.arg(name).arg(&file),
                options.runs,
            );
        }
    }
    let cluster = Cluster::start();
    for count in [50, 500] {
        let ns = cluster.namespace("explained");
        ns.create_all(
            (0..count).map(|n| Secret::source(&format!("s{n}"), "g").with("k", CONFIG).0),
        );
        Secret::joining("all", "g").apply(&ns);
        let mut command = cluster.command(tools::binary(CONTROLLER));
        command.args(["explain", &format!("{}/all", ns.name)]);
        time(
            &format!("explain on {count} sources"),
            &mut command,
            options.runs,
        );
    }
}
