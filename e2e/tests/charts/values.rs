//! What the charts make of their values, with no server.

use std::fs;
use std::process::Command;

use e2e::harness::{parse_yaml, read_yaml, values_file};
use e2e::tools::{output, program, try_output};
use e2e::{CONTROLLERS, chart};
use serde_json::{Value, json};

use crate::release::container;

fn helm() -> Command {
    Command::new(program("kubernetes", "helm"))
}

fn render(controller: &str, values: Value) -> Result<Vec<Value>, String> {
    let mut helm = helm();
    helm.args(["template", controller]).arg(chart(controller));
    // The CRDs are most of the text, and no value but this one affects them.
    let has_crds = chart(controller).join("templates/crds.yaml").exists();
    helm.args(has_crds.then_some("--set=crds.enabled=false"));
    try_output(helm.arg("--values").arg(values_file(&values))).map(|text| parse_yaml(&text))
}

#[track_caller]
fn deployment(controller: &str, values: Value) -> Value {
    let mut objects = render(controller, values).unwrap().into_iter();
    objects.find(|o| o["kind"] == "Deployment").unwrap()
}

#[test]
fn the_charts_pass_helms_strict_lint() {
    output(
        helm()
            .args(["lint", "--strict"])
            .args(CONTROLLERS.map(chart)),
    );
}

#[test]
fn a_chart_asks_for_the_tag_that_the_image_gets() {
    for controller in CONTROLLERS {
        let image = format!("localhost/{controller}:{}", env!("CARGO_PKG_VERSION"));
        assert_eq!(
            container(&deployment(controller, json!({})))["image"],
            image
        );
    }
}

#[test]
fn a_typo_is_refused_by_name() {
    for controller in CONTROLLERS {
        for (values, word) in [
            (json!({"replicas": 2}), "replicas"),
            (json!({"image": {"repo": "r.example.com/a"}}), "repo"),
            (
                json!({"image": {"repository": "r.example.com/a:v1"}}),
                "repository",
            ),
            (json!({"resources": {"limit": {"cpu": 1}}}), "limit"),
            (json!({"watchNamespaces": "team-a"}), "watchNamespaces"),
            (json!({"logLevel": "verbose"}), "logLevel"),
        ] {
            let refusal = render(controller, values).unwrap_err();
            assert!(
                refusal.contains("schema") && refusal.contains(word),
                "{refusal}"
            );
        }
    }
}

#[test]
fn every_value_has_a_comment_and_the_schema_knows_no_other() {
    for controller in CONTROLLERS {
        let file = chart(controller).join("values.yaml");
        let schema = fs::read(chart(controller).join("values.schema.json")).unwrap();
        let mut schema: Value = serde_json::from_slice(&schema).unwrap();
        // Helm sets these for a chart that is a dependency, or has one.
        let known = schema["properties"].as_object_mut().unwrap();
        known.retain(|name, _| !["global", "enabled", "library"].contains(&name.as_str()));
        let text = fs::read_to_string(&file).unwrap();
        check_values(&schema, &read_yaml(&file)[0], &text, "");
    }
}

/// `text` starts at the mapping that `values` came from, whose keys have this `indent`.
fn check_values(schema: &Value, values: &Value, text: &str, indent: &str) {
    for (name, schema) in schema["properties"].as_object().unwrap() {
        let at = text.find(&format!("\n{indent}{name}:"));
        let at = at.or(text.starts_with(&format!("{name}:")).then_some(0));
        let (before, rest) = text.split_at(at.unwrap_or_else(|| panic!("{name} has no default")));
        let is_filled = values[name].as_object().is_some_and(|map| !map.is_empty());
        if is_filled && schema["properties"].is_object() {
            check_values(schema, &values[name], rest, &format!("{indent}  "));
        } else {
            let above = before.lines().last().unwrap_or_default();
            assert!(above.trim().starts_with('#'), "{name} has no comment");
        }
    }
}

#[test]
fn several_replicas_need_leader_election() {
    let values = json!({"replicaCount": 2, "leaderElection": {"enabled": false}});
    let refusal = render("secret-merger", values).unwrap_err();
    assert!(
        refusal.contains("needs leaderElection.enabled"),
        "{refusal}"
    );
}

#[test]
fn a_password_cannot_be_given_as_a_value() {
    for clickhouse in [
        json!({"password": "x"}),
        json!({"credentials": {"password": "x"}}),
        json!({"url": "http://user:x@clickhouse:8123"}),
    ] {
        let refusal = render("tad-controller", json!({"clickhouse": clickhouse})).unwrap_err();
        assert!(refusal.contains("schema"), "{refusal}");
    }
}

#[test]
fn the_spark_image_follows_the_controllers() {
    let values = json!({"image": {"repository": "r.example.com/tad-controller", "tag": "7"}});
    let deployment = deployment("tad-controller", values);
    let expected = json!("--spark-image=r.example.com/tad-controller-spark:7");
    let arguments = container(&deployment)["args"].as_array().unwrap();
    assert!(arguments.contains(&expected), "{arguments:?}");
}

#[test]
fn the_values_of_apaches_chart_shape_the_doris_operators_pod() {
    let expression = json!({"key": "disk", "operator": "Exists"});
    let terms = json!({"nodeSelectorTerms": [{"matchExpressions": [expression]}]});
    let theirs = json!({
        "image": {
            "repository": "r.example.com/operator", "tag": "7",
            "imagePullSecret": "login", "imagePullPolicy": "Always",
        },
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"key": "system", "operator": "Exists"}],
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms},
        "resources": {"requests": {"cpu": 4, "memory": "4Gi"}},
    });
    let made = deployment("doris-operator", json!({"dorisOperator": theirs}));
    let pod = &made["spec"]["template"]["spec"];
    assert_eq!(container(&made)["image"], "r.example.com/operator:7");
    assert_eq!(container(&made)["imagePullPolicy"], "Always");
    assert_eq!(container(&made)["resources"], theirs["resources"]);
    assert_eq!(pod["imagePullSecrets"], json!([{"name": "login"}]));
    assert_eq!(pod["nodeSelector"]["pool"], "system");
    assert_eq!(pod["tolerations"], theirs["tolerations"]);
    assert_eq!(pod["affinity"]["nodeAffinity"], theirs["nodeAffinity"]);

    let both = json!({"dorisOperator": theirs, "image": {"repository": "r.example.com/ours"}});
    let image = format!("r.example.com/ours:{}", env!("CARGO_PKG_VERSION"));
    assert_eq!(
        container(&deployment("doris-operator", both))["image"],
        image
    );
}
