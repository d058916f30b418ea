//! The manual's page on permissions says what the charts grant.

use e2e::harness::read_yaml;
use e2e::{CONTROLLERS, chart};
use serde_json::Value;

fn listed(words: &Value) -> String {
    let words = words.as_array().unwrap().iter();
    let words: Vec<&str> = words.map(|word| word.as_str().unwrap()).collect();
    words.join(", ")
}

#[test]
fn the_manual_has_a_row_for_each_rule_and_no_other() {
    let page = std::fs::read_to_string(e2e::root().join("docs/permissions.md")).unwrap();
    for controller in CONTROLLERS {
        let (_, rest) = page.split_once(&format!("\n## {controller}\n")).unwrap();
        let section = rest.split("\n## ").next().unwrap();
        let rows: Vec<String> = (section.lines())
            .filter(|line| line.starts_with("| `"))
            .map(|line| {
                line.replace('`', "")
                    .split(" | ")
                    .take(2)
                    .collect::<Vec<_>>()
                    .join(" | ")
            })
            .collect();

        let file = read_yaml(chart(controller).join("files/rules.yaml")).remove(0);
        let rules: Vec<String> = (["namespaced", "cluster"].iter())
            .flat_map(|scope| file[scope].as_array().unwrap())
            .map(|rule| {
                format!(
                    "| {} | {}",
                    listed(&rule["resources"]),
                    listed(&rule["verbs"])
                )
            })
            .collect();
        assert_eq!(rows, rules, "update docs/permissions.md for {controller}");
    }
}
