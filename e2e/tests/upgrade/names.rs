//! Every released flag, variable, CRD field, chart value and metric is still there.
//!
//! `released/` lists them. At a release, run this test with `RECORD_RELEASE=1` to add today's.

use std::collections::BTreeSet;
use std::fs;

use e2e::harness::{Cluster, each, read_yaml, wait_until};
use e2e::{CONTROLLERS, chart, root};
use serde_json::Value;

type Names = BTreeSet<String>;

#[test]
fn every_released_name_is_still_served() {
    let pages = e2e::manual::pages();
    for controller in CONTROLLERS {
        let mut today = metrics(controller);
        let help = root().join("docs").join(controller).join("flags.md");
        flags(
            &pages.iter().find(|(path, _)| *path == help).unwrap().1,
            &mut today,
        );
        let schema = read_yaml(chart(controller).join("values.schema.json")).remove(0);
        fields("value ", &schema, &mut today);
        let crds = chart(controller).join("files/crds.yaml");
        for crd in crds.exists().then(|| read_yaml(crds)).into_iter().flatten() {
            for version in each(&crd["spec"]["versions"]) {
                let (kind, name) = (&crd["spec"]["names"]["kind"], &version["name"]);
                let start = format!(
                    "field {}/{} ",
                    kind.as_str().unwrap(),
                    name.as_str().unwrap()
                );
                fields(&start, &version["schema"]["openAPIV3Schema"], &mut today);
            }
        }

        let file = root().join(format!("e2e/tests/upgrade/released/{controller}.txt"));
        let released = fs::read_to_string(&file).unwrap();
        let missing: Vec<_> = released.lines().filter(|it| !today.contains(*it)).collect();
        assert!(missing.is_empty(), "{controller} has lost {missing:#?}");
        if std::env::var_os("RECORD_RELEASE").is_some() {
            fs::write(
                file,
                today.into_iter().map(|it| it + "\n").collect::<String>(),
            )
            .unwrap();
        }
    }
}

/// From the log of a running controller, as `/metrics` leaves out a metric that has no series.
fn metrics(controller: &str) -> Names {
    let ns = Cluster::shared().namespace("names");
    let launch = Cluster::shared().controller(controller).watching(&ns);
    let running = launch
        .args(["--log-level=debug", "--log-format=json"])
        .start();
    wait_until("its queues to run", || {
        running.metrics().contains("_backlog ")
    });
    assert!(running.terminate().success());
    let name = |line: &str| {
        let entry: Value = serde_json::from_str(line).ok()?;
        Some(format!("metric {}", entry["metric"].as_str()?))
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
