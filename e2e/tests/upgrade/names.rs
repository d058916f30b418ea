//! Every flag, variable, CRD field, chart value and metric of an earlier release is still there,
//! unless the changelog names it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use e2e::harness::{Cluster, each, read_yaml, wait_until};
use e2e::{CONTROLLERS, root, tools};
use serde_json::Value;

use crate::from_commit::old_tree;

type Names = BTreeSet<String>;

#[test]
#[ignore = "needs an earlier commit's build"]
fn upgrade_from_a_commit_keeps_every_name() {
    let changelog = fs::read_to_string(root().join("CHANGELOG.md")).unwrap();
    for controller in CONTROLLERS {
        let released = names(
            controller,
            &old_tree(),
            &old_tree().join("bin").join(controller),
        );
        let today = names(controller, root(), &tools::binary(controller));
        let is_announced =
            |name: &&String| changelog.contains(&format!("`{}`", name.rsplit(' ').next().unwrap()));
        let lost = Vec::from_iter(
            released
                .difference(&today)
                .filter(|name| !is_announced(name)),
        );
        assert!(
            released.len() > 50 && lost.is_empty(),
            "{controller} has lost {lost:#?}"
        );
    }
}

fn names(controller: &str, tree: &Path, program: &Path) -> Names {
    let (mut names, chart) = (
        metrics(controller, program),
        tree.join("charts").join(controller),
    );
    flags(&e2e::manual::help(controller, program, &[]), &mut names);
    fields(
        "value ",
        &read_yaml(chart.join("values.schema.json"))[0],
        &mut names,
    );
    let crds = chart.join("files/crds.yaml");
    for crd in crds.exists().then(|| read_yaml(crds)).into_iter().flatten() {
        for version in each(&crd["spec"]["versions"]) {
            let start = format!(
                "field {}/{} ",
                crd["spec"]["names"]["kind"], version["name"]
            );
            fields(&start, &version["schema"]["openAPIV3Schema"], &mut names);
        }
    }
    names
}

/// From the log of a running controller, as `/metrics` leaves out a metric that has no series.
fn metrics(controller: &str, program: &Path) -> Names {
    let ns = Cluster::shared().namespace("names");
    let launch = Cluster::shared()
        .controller(controller)
        .program(program)
        .watching(&ns);
    let running = launch
        .args(["--log-level=debug", "--log-format=json"])
        .start();
    wait_until("its queues to run", || {
        running.metrics().contains("_backlog ")
    });
    assert!(running.terminate().success());
    let prefix = format!("{}_", controller.replace('-', "_"));
    let name = |line: &str| {
        let entry: Value = serde_json::from_str(line).ok()?;
        Some(format!(
            "metric {}",
            entry["metric"].as_str()?.trim_start_matches(&prefix)
        ))
    };
    running.logs().lines().filter_map(name).collect()
}

fn flags(help: &str, names: &mut Names) {
    let mut command = "";
    for line in help.lines().map(str::trim) {
        if let Some(title) = line.strip_prefix("## ") {
            command = title.trim_matches('`');
        }
        let is_flag = |word: &&str| word.starts_with('-') && word.len() > 1;
        for flag in line
            .split([' ', ',', '['])
            .filter(|it| !it.is_empty())
            .take_while(is_flag)
        {
            names.insert(format!("flag {command} {}", flag.trim_end_matches('.')));
        }
        if let Some((_, rest)) = line.split_once("[env: ") {
            names.insert(format!(
                "variable {command} {}",
                rest.split(['=', ']']).next().unwrap()
            ));
        }
    }
}

/// Each field with its type. Kubernetes' own types, which have no descriptions here, count as one.
fn fields(path: &str, schema: &Value, names: &mut Names) {
    let schema = schema.get("items").unwrap_or(schema);
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        if path.starts_with("value")
            || field["description"].is_string()
            || name == "spec"
            || name == "status"
        {
            names.insert(format!(
                "{path}{name} {}",
                field["type"].as_str().unwrap_or("any")
            ));
            fields(&format!("{path}{name}."), field, names);
        }
    }
}
